//! `ferrofx build` never calls a stale output up to date, and keeps what it has done.

use std::io::Write;
use std::process::{Child, Stdio};

use super::*;

#[track_caller]
fn rebuilds_with(project: &Project, gain: u32) {
    assert_eq!(project.run(FERROFX, "build").ok(), "1 built, 0 up to date, 0 failed\n");
    project.has_gain("build/a.cso", gain);
    assert_eq!(project.run(FERROFX, "build").ok(), "0 built, 1 up to date, 0 failed\n");
}

fn edit_keeping_size_and_time(project: &Project, name: &str, edit: impl Fn(&mut [u8])) {
    let time = fs::metadata(project.path(name)).unwrap().modified().unwrap();
    let mut bytes = project.bytes(name);
    edit(&mut bytes);
    project.write(name, bytes);
    fs::File::open(project.path(name)).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_new_file_that_hides_an_include_is_seen() {
    let project = Project::with_include_directory();
    rebuilds_with(&project, 2);
    project.write("src/GAIN.HLSLI", "#define GAIN 3");
    rebuilds_with(&project, 3);
    project.write("src/gain.hlsli", "#define GAIN 4");
    rebuilds_with(&project, 4);
    fs::remove_file(project.path("src/gain.hlsli")).unwrap();
    rebuilds_with(&project, 3);
}

#[test]
fn every_search_for_a_file_counts_and_not_only_the_first() {
    let project = Project::with_include_directory();
    let source = project.text("src/a.hlsl").replace("\ncbuffer", "\n#include <lib/b.h>\ncbuffer");
    project.write("src/a.hlsl", source);
    project.write("src/lib/b.h", "#undef GAIN\n#include <gain.hlsli>");
    rebuilds_with(&project, 2);
    project.write("src/lib/gain.hlsli", "#define GAIN 5");
    rebuilds_with(&project, 5);
}

#[test]
fn size_and_time_do_not_hide_an_edit() {
    let project = Project::with_include_directory();
    rebuilds_with(&project, 2);
    let digit = GAIN.find('2').unwrap();
    edit_keeping_size_and_time(&project, "common/gain.hlsli", |text| text[digit] = b'7');
    rebuilds_with(&project, 7);
    edit_keeping_size_and_time(&project, "build/a.cso", |bytes| bytes[40] ^= 1);
    rebuilds_with(&project, 7);
}

#[test]
fn another_compiler_or_a_strange_state_builds_again() {
    let project = Project::with_include_directory();
    rebuilds_with(&project, 2);
    let state = project.text("build/.shaders.toml.state");
    let (_, rest) = state.split_once(",\"inputs\"").unwrap();
    for other in [&format!("{{\"compiler\":1,\"inputs\"{rest}"), "{\"records\":[]}", "\0"] {
        project.write("build/.shaders.toml.state", other);
        rebuilds_with(&project, 2);
    }
}

/// Starts a build on one thread, and waits until it is reading `source`, which comes from a pipe.
fn build_until_it_reads(project: &Project, source: &str) -> (Child, fs::File) {
    fs::rename(project.path(source), project.path("whole.hlsl")).unwrap();
    project.run("mkfifo", source).ok();
    let mut command = project.command(FERROFX, "build -j 1");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pipe = fs::File::options().write(true).open(project.path(source)).unwrap();
    fs::rename(project.path("whole.hlsl"), project.path(source)).unwrap();
    (child, pipe)
}

fn finish((child, mut pipe): (Child, fs::File), source: &str) -> Ended {
    pipe.write_all(source.as_bytes()).unwrap();
    drop(pipe);
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_header_that_changes_during_a_build_is_seen() {
    let project = Project::with_include_directory();
    let source = project.text("src/a.hlsl");
    let first = project.text("shaders.toml");
    project.write("shaders.toml", first.clone() + &first.replace("a.", "b."));
    project.write("src/b.hlsl", &source);
    let build = build_until_it_reads(&project, "src/b.hlsl");
    let digit = GAIN.find('2').unwrap();
    edit_keeping_size_and_time(&project, "common/gain.hlsli", |text| text[digit] = b'7');
    finish(build, &source).ok();
    // One build uses one version of the header.
    project.has_gain("build/b.cso", 2);
    assert_eq!(project.run(FERROFX, "build").ok(), "2 built, 0 up to date, 0 failed\n");
    project.has_gain("build/a.cso", 7);
    project.has_gain("build/b.cso", 7);
}

#[test]
fn a_signal_leaves_whole_files_and_the_next_build_goes_on() {
    for signal in ["INT", "TERM"] {
        let project = Project::new();
        let values: Vec<_> = (1..=20).collect();
        let entry =
            format!("[[shader]]\nfile='a.hlsl'\nprofile='ps_5_0'\nmatrix.GAIN={values:?}\n");
        project.write("shaders.toml", entry.clone() + &entry.replace("a.hlsl", "b.hlsl"));
        project.write("b.hlsl", SHADER);
        let build = build_until_it_reads(&project, "b.hlsl");
        let kill = format!("kill -{signal} {}", build.0.id());
        Ended::from(project.command("sh", "-c").arg(kill).output().unwrap()).ok();
        let errors = finish(build, SHADER).fails(1, "interrupted: ");
        let names = project.names("build");
        for name in &names[1..] {
            assert!(::ferrofx::reflect(&project.bytes(&format!("build/{name}"))).is_ok(), "{name}");
        }
        let done = names.len() - 1;
        assert!(done > 20 && errors.contains(&format!("{done} built")), "{errors}");
        let rest = format!("{} built, {done} up to date, 0 failed\n", 40 - done);
        assert_eq!(project.run(FERROFX, "build").ok(), rest);
    }
}
