//! Tests of the compiler as a whole. They share one program, to keep the build short.

mod budgets;
mod cases;
mod corpus;
mod idioms;
mod limits;
mod random;

use std::path::{Path, PathBuf};

use ferrofx_lab::on_small_stack;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
