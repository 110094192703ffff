//! `cargo xtask lint`: the usual checks of what is not written in Rust.

use std::ffi::OsString;
use std::process::Command;

use crate::{Result, node, packages, shell, vsix, web};

const PACKAGES: &[&str] = &[vsix::EXTENSION, web::WEB];

pub fn lint(arguments: &[OsString]) -> Result {
    if !arguments.is_empty() {
        return Err("usage: cargo xtask lint".into());
    }
    for package in PACKAGES {
        node::install(package)?;
        node::npm(package, &["run", "lint"])?;
        node::npm(package, &["run", "typecheck"])?;
    }
    packages::install(&["lua-check"]);
    let mut luacheck = Command::new("luacheck");
    luacheck.args(["crates/cli/tests", "--std", "luajit", "--globals", "vim"]);
    shell::run(luacheck.current_dir(shell::root()))
}
