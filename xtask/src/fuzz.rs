//! `cargo xtask fuzz`: libFuzzer on one of the targets in `crates/fuzz`.

use std::ffi::OsString;
use std::process::Command;

use crate::{Result, packages, shell};

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// The time is generous, as the program counts its branches and verifies its work.
const DEFAULTS: [&str; 4] =
    ["-max_total_time=900", "-max_len=16384", "-timeout=30", "-rss_limit_mb=2048"];

/// Takes the target's name, and then any options of libFuzzer's.
pub fn fuzz(arguments: &[OsString]) -> Result {
    let [name, options @ ..] = arguments else {
        return Err("usage: cargo xtask fuzz TARGET [-max_total_time=SECONDS]".into());
    };
    packages::install(&["g++"]);
    // With a target named, build scripts are left without coverage, which they cannot link.
    let host = shell::output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let mut build = shell::cargo("build");
    build.args(["--profile", "checked", "-p", "ferrofx-fuzz", "--features", "libfuzzer-sys"]);
    shell::run(build.args(["--target", host.trim()]).env("RUSTFLAGS", COVERAGE))?;

    let folder = shell::target().join("fuzz").join(name);
    std::fs::create_dir_all(folder.join("corpus"))?;
    let mut run = Command::new(shell::target().join(host.trim()).join("checked/fuzz"));
    run.env("FERROFX_FUZZ", name).current_dir(folder);
    shell::run(run.arg("corpus").args(DEFAULTS).args(options))
}
