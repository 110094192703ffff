//! Compiles HLSL, and prints its warnings and its listing.

use ferrofx::{CompileFlags, ListingOptions, Options, Source};

fn main() -> Result<(), ferrofx::Error> {
    let source = Source::new("tint.hlsl", include_str!("tint.hlsl")).define("EXPOSURE", "1");
    let options = Options::new("ps_5_0")?.entry("main").flags(CompileFlags::ENABLE_STRICTNESS);
    let compiled = ferrofx::compile(source, &options)?;
    for message in &compiled.messages {
        eprintln!("{message}");
    }
    print!("{}", ferrofx::disassemble(&compiled.value, &ListingOptions::default())?);
    Ok(())
}
