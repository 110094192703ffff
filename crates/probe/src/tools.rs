//! The outside programs that judge our output.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use ferrofx::spirv::Module;

use crate::Result;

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
    const VERSION_1_4: u32 = 0x0001_0400;
    let version = if module.words[1] == VERSION_1_4 { "spv1.4" } else { "" };
    filter(&format!("spirv-val --target-env vulkan1.1{version} -"), &module.to_bytes()).map(drop)
}

/// Has a program with DXC's command line compile `source`.
pub fn dxc(program: &Path, arguments: &[&str], source: &str) -> Result<Vec<u8>> {
    let run = || {
        let folder = tempfile::tempdir()?;
        let (input, object) = (folder.path().join("source.hlsl"), folder.path().join("object"));
        std::fs::write(&input, source)?;
        let output =
            Command::new(program).args(arguments).arg("-Fo").arg(&object).arg(input).output()?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let error =
            messages.lines().find_map(|line| line.split_once("error: ")).unwrap_or_default().1;
        std::fs::read(object)
            .map_err(|_| std::io::Error::other(format!("{error} ({})", output.status)))
    };
    run().map_err(|error| format!("the other compiler failed: {error}"))
}
