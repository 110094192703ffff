//! Installing Debian packages.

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
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(arguments);
    shell::run(command.stdout(std::io::stderr()))
}
