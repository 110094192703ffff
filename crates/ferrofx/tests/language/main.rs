//! What the compiler says of bad source, and what it makes of effects.

#[macro_use]
extern crate ferrofx_testing;

mod classes;
mod debugger;
mod debugging;
mod dialects;
mod dxil;
mod dxil_debug;
mod effect_limits;
mod effects;
mod errors;
mod forms;
mod inlining;
mod interface;
mod june_2010;
mod layout;
mod pixel1;
mod preshaders;
mod recovery;
mod threads;

use std::path::{Path, PathBuf};

use ferrofx::{CompileFlags, Error, Options, Output, Source};
use ferrofx_testing::main;

/// The project's `tests/` folder.
fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(name)
}

/// The name and text of each file in a folder that has this extension.
fn files(name: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder(name)).unwrap().map(|entry| entry.unwrap().path());
    let chosen = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    let files: Vec<_> =
        chosen.map(|it| (it.clone(), std::fs::read_to_string(it).unwrap())).collect();
    assert!(!files.is_empty(), "there are no tests in {name}");
    files
}

/// Compiles a file whose first line is `// PROFILE`, perhaps with flags in hexadecimal after it.
fn compile(text: &str) -> Result<Output<Vec<u8>>, Error> {
    let mut words = text.lines().next().unwrap().split_whitespace().skip(1);
    let options = Options::new(words.next().unwrap()).unwrap();
    let flags = words.next().map_or(0, |flags| u32::from_str_radix(flags, 16).unwrap());
    ferrofx::compile(
        Source::new("test", text),
        &options.flags(CompileFlags::from_bits_retain(flags)),
    )
}
