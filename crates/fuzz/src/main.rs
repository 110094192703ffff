//! libFuzzer's entry point. `cargo xtask fuzz` builds it with coverage, and names the target in
//! `FERROFX_FUZZ`. The first argument is the corpus, which gets the seeds.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use ferrofx_fuzz::{FuzzTarget, Seeds, TARGETS};

static TARGET: LazyLock<&FuzzTarget> = LazyLock::new(|| {
    let name = env::var("FERROFX_FUZZ").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    let target = TARGETS.iter().find(|target| target.name == name);
    target.unwrap_or_else(|| panic!("the targets are {names:?}"))
});

fn sow() {
    let corpus = std::path::PathBuf::from(env::args_os().nth(1).unwrap_or_default());
    if corpus.is_dir() && !corpus.join("seed-0").exists() {
        for (number, seed) in (TARGET.seeds)(Seeds::gather()).iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).expect("a corpus is writable");
        }
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| (TARGET.run)(bytes));
