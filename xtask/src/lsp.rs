//! `cargo xtask bench-lsp` and `cargo xtask replay-lsp`. Both are in `crates/cli/benches/lsp.rs`.

use std::ffi::OsString;

use crate::{Result, shell};

pub fn bench(arguments: &[OsString]) -> Result {
    let mut command = shell::cargo("bench");
    command.args(["--quiet", "--profile", "profiling", "--no-default-features"]);
    shell::run(command.args(["--package", "ferrofx-cli", "--bench", "lsp", "--"]).args(arguments))
}

pub fn replay(arguments: &[OsString]) -> Result {
    bench(&[&["replay".into()], arguments].concat())
}
