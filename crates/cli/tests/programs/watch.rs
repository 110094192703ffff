//! `ferrofx build --watch`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use super::*;

/// Ends the program if the test does not get that far.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
    }
}

#[test]
fn every_kind_of_change_starts_a_build() {
    let project = Project::with_include_directory();
    let manifest = "[[shader]]\nfile = 'src/*.hlsl'\nprofile = 'ps_5_0'\noutput = '{file}.cso'\ninclude = ['common']\n";
    project.write("shaders.toml", manifest);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = project.command(FERROFX, "build --watch --message-format short");
    let mut running =
        Running(command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    let says = |wanted: &str| {
        while !lines.recv_timeout(Duration::from_secs(120)).expect(wanted).contains(wanted) {}
    };
    // As editors do, so that no build sees half a file.
    let save = |name: &str, text: &str| {
        project.write("saving", text);
        fs::rename(project.path("saving"), project.path(name)).unwrap();
    };
    says("1 built");
    save("common/gain.hlsli", "#define GAIN 3");
    says("1 built");
    project.has_gain("build/a.cso", 3);
    save("src/GAIN.hlsli", "#include \"later.h\"");
    says("1 failed");
    save("common/later.h", "#define GAIN 4");
    says("1 built");
    project.has_gain("build/a.cso", 4);
    save("shaders.toml", "[[shader");
    says("shaders.toml");
    save("shaders.toml", manifest);
    says("1 up to date");
    fs::rename(project.path("src/a.hlsl"), project.path("src/b.hlsl")).unwrap();
    says("1 built, 0 up to date, 0 failed, 1 removed");
    Ended::from(
        project.command("sh", "-c").arg(format!("kill -INT {}", running.0.id())).output().unwrap(),
    )
    .ok();
    assert!(running.0.wait().unwrap().success());
}
