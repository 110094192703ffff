//! Running other programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where Cargo puts what it builds.
pub fn target() -> PathBuf {
    let chosen =
        std::env::var_os("CARGO_TARGET_DIR").and_then(|path| std::path::absolute(path).ok());
    chosen.unwrap_or_else(|| root().join("target"))
}

/// `cargo VERB` on this workspace. The current directory stays the caller's.
pub fn cargo(verb: &str) -> Command {
    cargo_in(root(), verb)
}

pub fn cargo_in(workspace: &Path, verb: &str) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(verb).arg("--manifest-path").arg(workspace.join("Cargo.toml"));
    command
}

/// Runs a command to its end. It is an error if it fails.
pub fn run(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|error| format!("cannot run {program}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{program} failed ({status})").into()) }
}

/// What a command prints.
pub fn output(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(command.output()?.stdout)?)
}

/// Writes a file, and makes its directory.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(path, contents)?)
}

/// Copies a file or a whole directory, and makes the directory above the copy.
pub fn copy(from: &Path, to: &Path) -> Result {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    run(Command::new("cp").arg("-R").arg(from).arg(to))
}
