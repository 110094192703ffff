//! `cargo xtask vsix`: the extension for VS Code, as one file.

use std::ffi::OsString;
use std::fs;

use crate::{Result, node, shell};

pub const EXTENSION: &str = "editors/vscode";

pub fn vsix(arguments: &[OsString]) -> Result {
    if !arguments.is_empty() {
        return Err("usage: cargo xtask vsix".into());
    }
    node::install(EXTENSION)?;
    shell::write(&shell::root().join(EXTENSION).join("LICENSE.txt"), node::licences(EXTENSION)?)?;
    let file = shell::target().join("ferrofx.vsix");
    fs::create_dir_all(shell::target())?;
    node::npm(EXTENSION, &["run", "package", "--", "--out", &file.to_string_lossy()])
}
