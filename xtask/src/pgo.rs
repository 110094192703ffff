//! Profile-guided optimisation, for the builds that we ship.
//!
//! An instrumented `ferrofx` compiles the shaders of [`crate::training`], and the counts that it leaves guide the real
//! build. LLVM finds a function's counts by its symbol, which has a hash of the target and features in it. So both
//! builds run `rustc` through this program, which gives our crates the same hash everywhere. One training run on this
//! machine then serves Windows too, where MinGW has no runtime for counting.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Result, packages, shell, training};

/// The name under which this program stands in for `rustc`. The flag to add is in `flag`, beside it.
const WRAPPER: &str = "rustc-wrapper";

/// Counts from a training run, as a `rustc` that obeys them.
pub struct Guide {
    wrapper: PathBuf,
}

impl Guide {
    pub fn train() -> Result<Guide> {
        let (merger, directory) = (profile_merger()?, shell::target().join("pgo"));
        let (work, counts) = (directory.join("training"), directory.join("counts.profdata"));
        let counting = format!("-Cprofile-generate={}", directory.join("stray").display());
        let mut build = shell::cargo("build");
        build.args(["--release", "--no-default-features", "-p", "ferrofx-cli", "--bin", "ferrofx"]);
        build.arg("--target-dir").arg(&directory);
        shell::run(Guide::new(&directory.join("counting"), &counting)?.apply(&mut build))?;

        training::lay_out(&work)?;
        let mut run = Command::new(directory.join("release/ferrofx"));
        run.args(["build", "--jobs", "1"])
            .current_dir(&work)
            .env("LLVM_PROFILE_FILE", "run.profraw");
        training::check(&run.output()?)?;
        shell::run(
            Command::new(merger).arg("merge").arg(work.join("run.profraw")).arg("-o").arg(&counts),
        )?;

        // Cargo rebuilds for another wrapper, but not for other counts.
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(fs::read(&counts)?);
        let flag = format!("-Cprofile-use={}", counts.display());
        Guide::new(&directory.join(format!("guided-{name:016x}")), &flag)
    }

    fn new(directory: &Path, flag: &str) -> Result<Guide> {
        let wrapper = directory.join(WRAPPER);
        shell::write(&directory.join("flag"), flag)?;
        shell::run(Command::new("ln").arg("-sf").arg(env::current_exe()?).arg(&wrapper))?;
        Ok(Guide { wrapper })
    }

    pub fn apply<'a>(&self, cargo: &'a mut Command) -> &'a mut Command {
        cargo.env("RUSTC_WORKSPACE_WRAPPER", &self.wrapper)
    }
}

/// Runs `rustc` for Cargo, if that is what this process was started for.
pub fn wrap_rustc() -> Option<Result> {
    let mut arguments = env::args_os();
    let wrapper = PathBuf::from(arguments.next()?);
    let rustc = arguments.next().filter(|_| wrapper.ends_with(WRAPPER))?;
    let fix = |argument: OsString| match argument.as_encoded_bytes().starts_with(b"metadata=") {
        true => "metadata=ferrofx".into(),
        false => argument,
    };
    let mut command = Command::new(rustc);
    // Only this scheme leaves the standard library's hash out of our functions' symbols.
    command.args(arguments.map(fix)).arg("-Csymbol-mangling-version=v0");
    // A function whose control flow differs on another system is only optimised as usual.
    command.arg("-Cllvm-args=-no-pgo-warn-mismatch");
    let flag = fs::read_to_string(wrapper.with_file_name("flag"));
    Some(flag.map_err(Into::into).and_then(|flag| shell::run(command.arg(flag))))
}

/// The `llvm-profdata` of `rustc`'s own LLVM: from the toolchain, from Debian or from conda-forge.
fn profile_merger() -> Result<PathBuf> {
    let rustc = |argument: &str| shell::output(Command::new("rustc").arg(argument));
    let about = rustc("-vV")?;
    let version = about.split_once("LLVM version: ").and_then(|(_, rest)| rest.split('.').next());
    let version = version.ok_or("rustc gave no LLVM version")?;
    let conda = shell::target().join(format!("llvm-tools-{version}"));
    let places = [
        Path::new(rustc("--print=target-libdir")?.trim()).with_file_name("bin"),
        format!("/usr/lib/llvm-{version}/bin").into(),
        conda.join("bin"),
    ];
    let found = || places.iter().map(|it| it.join("llvm-profdata")).find(|it| it.is_file());
    if found().is_none() {
        packages::add_component("llvm-tools");
    }
    if found().is_none() {
        packages::install(&[&format!("llvm-{version}")]);
    }
    if found().is_none() {
        packages::install_from_conda(&format!("llvm-tools={version}"), &conda, &[]);
    }
    Ok(found().ok_or(format!("llvm-profdata {version} is needed: install rustup's llvm-tools"))?)
}
