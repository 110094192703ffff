//! The outside programs that judge our output.

use std::io::{Seek, Write};
use std::process::Command;

use ferrofx::spirv::Module;

use crate::Result;

/// Says that a test is skipped.
///
/// # Panics
/// Under `CI`, where nothing may be.
pub fn skip(what: &str, why: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI may not skip {what}: {why}");
    eprintln!("Skipped {what}: {why}");
}

/// Whether a program is installed. If not, what needs it is reported as skipped.
pub fn has_tool(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output();
    found.map_err(|error| skip(&format!("the checks by {program}"), &error.to_string())).is_ok()
}

/// Passes `input` through a command line, and gives what it prints.
pub fn filter(command: &str, input: &[u8]) -> Result<String> {
    let mut words = command.split(' ');
    let program = words.next().unwrap_or_default();
    let run = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        Command::new(program).args(words).stdin(file).output()
    };
    let output = run().map_err(|error| format!("cannot run {program}: {error}"))?;
    let [printed, errors] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    if output.status.success() {
        Ok(printed)
    } else {
        Err(format!("{program}: {}{}", errors.trim(), printed.trim()))
    }
}

/// Has `spirv-val` check a module for Vulkan 1.1.
pub fn validate(module: &Module) -> Result {
    filter("spirv-val --target-env vulkan1.1 -", &module.to_bytes()).map(drop)
}
