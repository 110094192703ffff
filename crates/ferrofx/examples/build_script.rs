//! A `build.rs` that compiles a shader, with `ferrofx` among the `[build-dependencies]`. The crate
//! then has it as `include_bytes!(concat!(env!("OUT_DIR"), "/tint.cso"))`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use ferrofx::{FileIncludes, Options, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/tint.hlsl");
    let (name, text) = (path.to_string_lossy(), fs::read(&path)?);
    let mut includes = FileIncludes::new(&path);
    let compiled = ferrofx::compile(
        Source::new(&name, &text).includes(&mut includes),
        &Options::new("ps_5_0")?,
    )?;

    println!("cargo::rerun-if-changed={name}");
    for inclusion in includes.inclusions() {
        println!("cargo::rerun-if-changed={}", inclusion.path.display());
    }
    for message in &compiled.messages {
        println!("cargo::warning={message}");
    }
    let directory = env::var_os("OUT_DIR").map_or_else(env::temp_dir, PathBuf::from);
    Ok(fs::write(directory.join("tint.cso"), compiled.value)?)
}
