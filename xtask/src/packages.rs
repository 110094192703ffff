//! Installing what a task needs: from Debian, rustup or conda-forge.

use std::path::Path;
use std::process::Command;

use crate::{Result, shell};

/// Installs those of `packages` that are absent, and returns those that still are.
pub fn install<'a>(packages: &[&'a str]) -> Vec<&'a str> {
    let mut absent = packages.to_vec();
    absent.retain(|package| !is_installed(package));
    if !absent.is_empty() {
        eprintln!("Installing {}", absent.join(" "));
        // A stale or unreachable index is no reason not to try.
        let _ = apt_get(&["update"]);
        let arguments = [&["install", "--yes", "--no-install-recommends"], &absent[..]].concat();
        if let Err(error) = apt_get(&arguments) {
            eprintln!("Cannot install them: {error}");
        }
        absent.retain(|package| !is_installed(package));
    }
    absent
}

/// A failure is only reported, as the caller has other ways to try.
pub fn add_component(name: &str) {
    if let Err(error) = shell::run(Command::new("rustup").args(["component", "add", name])) {
        eprintln!("Cannot get {name} from rustup: {error}");
    }
}

/// A failure is only reported, as in [`add_component`].
pub fn install_from_conda(package: &str, prefix: &Path, options: &[&str]) {
    let mut command = Command::new("micromamba");
    command.args(["create", "--quiet", "--yes", "--channel", "conda-forge"]).args(options);
    if let Err(error) = shell::run(command.arg("--prefix").arg(prefix).arg(package)) {
        eprintln!("Cannot get {package} from conda-forge: {error}");
    }
}

fn is_installed(package: &str) -> bool {
    Command::new("dpkg-query")
        .args(["--show", "--showformat=${db:Status-Status}", package])
        .output()
        .is_ok_and(|output| output.stdout.starts_with(b"installed"))
}

fn apt_get(arguments: &[&str]) -> Result {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    if !is_root {
        command.arg("--non-interactive");
    }
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    // A machine that has just started may still be updating itself.
    command.args(["-o", "DPkg::Lock::Timeout=300"]).args(arguments);
    shell::run(command.stdout(std::io::stderr()))
}
