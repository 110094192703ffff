//! Running npm in the packages that are written in TypeScript.

use std::process::Command;
use std::{env, fs};

use crate::{Result, packages, shell};

/// Installs a package's dependencies as its lock file has them, and Node if it is absent.
pub fn install(directory: &str) -> Result {
    let has_npm = || command(directory).is_ok_and(|mut npm| npm.arg("--version").output().is_ok());
    if !has_npm() {
        // Debian 12's is too old for ESLint.
        packages::install_from_conda("nodejs>=22", &shell::target().join("node"), &[]);
    }
    if !has_npm() {
        return Err("this needs Node.js 20.19 or later, with npm".into());
    }
    npm(directory, &["ci", "--ignore-scripts", "--loglevel=error"])
}

/// `directory` starts at the top of the checkout.
pub fn npm(directory: &str, arguments: &[&str]) -> Result {
    shell::run(command(directory)?.args(arguments))
}

pub fn command(directory: &str) -> Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain([shell::target().join("node/bin")]))?;
    let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.env("PATH", path).current_dir(shell::root().join(directory));
    Ok(command)
}

/// Ours, then that of each package in the bundle.
pub fn licences(directory: &str) -> Result<String> {
    let mut text = String::new();
    for name in ["LICENSE-MIT", "LICENSE-APACHE"] {
        text += &(fs::read_to_string(shell::root().join(name))? + "\n");
    }
    let list = shell::output(command(directory)?.args(["ls", "--omit=dev", "--all", "-p"]))?;
    for directory in list.lines() {
        let Some((_, package)) = directory.rsplit_once("node_modules") else { continue };
        for file in fs::read_dir(directory)? {
            let file = file?;
            if file.file_name().to_string_lossy().to_lowercase().starts_with("licen") {
                text +=
                    &format!("\n== {} ==\n\n{}", &package[1..], fs::read_to_string(file.path())?);
            }
        }
    }
    Ok(text)
}
