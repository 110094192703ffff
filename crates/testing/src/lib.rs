//! A test harness in which a test can find out that it cannot run. Not published.
//!
//! Rust's own harness can only pass or fail a test that has started, so one that lacks a tool would
//! print `ok`. Here it calls [`need_tool`], [`corpus`] or [`skip`], which unwind to the harness, and
//! it is counted as `ignored`, with the reason. A test program opts in with `harness = false` in its
//! `Cargo.toml`, and these lines, the first of which replaces the `#[test]` attribute:
//!
//! ```text
//! #[macro_use]
//! extern crate ferrofx_testing;
//! use ferrofx_testing::main;
//! ```
//!
//! Under Rust's own harness a skip is a failure, so it can never pass unseen.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

pub use ferrofx_testing_macro::test;
#[doc(hidden)]
pub use inventory;
use libtest_mimic::{Arguments, Completion, Trial};

/// A function with `#[test]`, and its path.
#[doc(hidden)]
pub struct Registered(pub &'static str, pub fn());

inventory::collect!(Registered);

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($function:ident) => {
        $crate::inventory::submit! {
            $crate::Registered(concat!(module_path!(), "::", stringify!($function)), $function)
        }
    };
}

/// What a skipped test unwinds with.
struct Skipped(String);

pub struct Test(Trial);

impl Test {
    pub fn new(name: impl Into<String>, run: impl FnOnce() + Send + 'static) -> Test {
        Test(Trial::ignorable_test(name, || match catch_unwind(AssertUnwindSafe(run)) {
            Ok(()) => Ok(Completion::Completed),
            Err(payload) => match payload.downcast::<Skipped>() {
                Ok(skipped) => Ok(Completion::ignored_with(skipped.0)),
                Err(panic) => resume_unwind(panic),
            },
        }))
    }
}

/// Runs every function with `#[test]`.
pub fn main() -> ExitCode {
    main_with(Vec::new())
}

/// Runs those, and tests that were made at run time.
pub fn main_with(more: Vec<Test>) -> ExitCode {
    let registered = inventory::iter::<Registered>().map(|&Registered(path, function)| {
        Test::new(path.split_once("::").map_or(path, |(_program, name)| name), function)
    });
    let mut trials: Vec<_> = registered.chain(more).map(|test| test.0).collect();
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Ends the test as skipped, for want of something that even CI may lack, such as a GPU's feature.
pub fn skip(why: impl Into<String>) -> ! {
    resume_unwind(Box::new(Skipped(why.into())))
}

/// Ends the test as skipped, unless something that `cargo xtask test` installs is there. With `CI`
/// set, it fails instead.
pub fn need(is_there: bool, what: &str) {
    if !is_there {
        assert!(env::var_os("CI").is_none(), "CI needs {what}");
        skip(format!("needs {what}"));
    }
}

pub fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok()
}

pub fn need_tool(program: &str) {
    need(is_installed(program), program);
}

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is in `crates`")
}

/// The folder of the public corpus: the one that `FERROFX_CORPUS` names, the one that
/// `cargo xtask corpus` has filled, or a copy beside the checkout.
pub fn find_corpus() -> Option<PathBuf> {
    if let Some(named) = env::var_os("FERROFX_CORPUS") {
        return Some(root().join(named));
    }
    let (own, beside) = (root().join("corpus"), root().join("../shared/corpus"));
    let read = |name| fs::read(own.join(name)).ok();
    let is_current = read("laid-out.tsv").is_some_and(|it| Some(it) == read("origins.tsv"));
    if is_current { Some(own) } else { beside.is_dir().then_some(beside) }
}

/// The same, for a test that [needs](need) it.
pub fn corpus() -> PathBuf {
    let found = find_corpus();
    need(found.is_some(), "the corpus: run `cargo xtask corpus`");
    found.unwrap_or_default()
}
