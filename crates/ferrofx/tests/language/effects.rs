//! Each effect in `tests/effects/` has its listing beside it, less the code of its shaders. Set
//! `BLESS` to write the listings anew.

use ferrofx::{ListingOptions, Options, Source};
use ferrofx_d3d::effect::{fx2, fx4};
use ferrofx_lab::jobs;

use crate::{compile, files};

/// Of each `asm` block, only the line with the profile is kept, and that of a preshader.
fn outline(bytes: &[u8]) -> String {
    let listing = ferrofx::disassemble(bytes, &ListingOptions::default()).unwrap();
    let (mut kept, mut is_code) = (String::new(), false);
    for line in listing.lines() {
        let words = line.trim();
        is_code &= !words.starts_with('}');
        if !is_code || words == "preshader" || words.get(1..3) == Some("s_") {
            kept += &format!("{}\n", line.trim_end());
        }
        is_code |= words.ends_with("asm {");
    }
    kept
}

fn rewritten(bytes: &[u8]) -> Vec<u8> {
    match fx2::Effect::read(bytes) {
        Ok(effect) => effect.write().unwrap(),
        Err(_) => fx4::Effect::read(bytes).unwrap().write(),
    }
}

fn examples() -> impl Iterator<Item = (std::path::PathBuf, Vec<u8>)> {
    let built = |text: &str| compile(text).unwrap_or_else(|error| panic!("{error}")).value;
    files("effects", "fx").into_iter().map(move |(path, text)| (path, built(&text)))
}

#[test]
fn effects_have_their_listings() {
    for (path, bytes) in examples() {
        let (path, listing) = (path.with_extension("txt"), outline(&bytes));
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&path, &listing).unwrap();
        }
        assert_eq!(listing, std::fs::read_to_string(&path).unwrap(), "{}", path.display());
        assert!(rewritten(&bytes) == bytes, "{} changes when read and written", path.display());
    }
}

#[test]
fn a_damaged_effect_gets_an_error_with_its_offset() {
    let list = |bytes: &[u8]| ferrofx::disassemble(bytes, &ListingOptions::default());
    for (path, bytes) in examples() {
        for length in (8..bytes.len() - 4).step_by(29) {
            let error = list(&bytes[..length]).expect_err("a cut file was listed");
            assert!(error.messages[0].offset.is_some(), "{}: {error}", path.display());
        }
        for at in (4..bytes.len() - 4).step_by(52) {
            let mut damaged = bytes.clone();
            damaged[at..at + 4].copy_from_slice(&0x7fff_fff0u32.to_le_bytes());
            if let Err(error) = list(&damaged) {
                assert!(error.messages[0].offset.is_some(), "{}: {error}", path.display());
            }
        }
    }
}

#[test]
fn a_child_effect_takes_shared_variables_from_its_pool() {
    let text = "shared cbuffer Frame { float time = 1; } shared Texture2D sky; float own;";
    let names = |section: &fx4::Section| {
        let buffers = section.buffers.iter().map(|buffer| buffer.name.to_string());
        Vec::from_iter(buffers.chain(section.objects.iter().map(|object| object.name.to_string())))
    };
    let mut options = Options::new("fx_4_0").unwrap();
    for (flags, local, shared) in
        [(0, &["$Globals", "Frame", "sky"][..], &[][..]), (1, &["$Globals"], &["Frame", "sky"])]
    {
        options.effect_flags = flags;
        let bytes = ferrofx::compile(Source::new("child.fx", text), &options).unwrap().value;
        let effect = fx4::Effect::read(&bytes).unwrap();
        assert_eq!(names(&effect.local), local);
        assert_eq!(names(&effect.shared), shared);
    }
}

#[test]
fn slow_operations_let_a_state_object_follow_a_variable() {
    let source = || Source::new("slow.fx", "float bias; SamplerState s { MipLODBias = bias; };");
    let mut options = Options::new("fx_5_0").unwrap();
    assert!(ferrofx::compile(source(), &options).is_err());
    options.effect_flags = 2;
    let listing = outline(&ferrofx::compile(source(), &options).unwrap().value);
    assert!(listing.contains("MipLODBias = bias;"), "{listing}");
}

#[test]
fn the_corpus_of_effects_compiles_and_reads_back() {
    for mut job in jobs::corpus("effects.tsv") {
        let bytes = job.compile().unwrap_or_else(|error| panic!("{error}"));
        assert!(outline(&bytes).contains("FX Version"));
        assert!(rewritten(&bytes) == bytes, "{}", job.path.display());
    }
}
