//! `cargo xtask bench` and `cargo xtask differ`.

use std::ffi::OsString;

use crate::{Result, shell};

pub fn bench(arguments: &[OsString]) -> Result {
    run("bench", "release", arguments)
}

pub fn differ(arguments: &[OsString]) -> Result {
    run("differ", "checked", arguments)
}

fn run(program: &str, profile: &str, arguments: &[OsString]) -> Result {
    let mut command = shell::cargo("run");
    command.args([
        "--quiet",
        "--profile",
        profile,
        "--package",
        "ferrofx-lab",
        "--bin",
        program,
        "--",
    ]);
    shell::run(command.args(arguments))
}
