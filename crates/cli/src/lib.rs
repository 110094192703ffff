//! The `ferrofx`, `fxc` and `dxc` programs. This library is what they share, and no API.
//!
//! It compiles through the `ferrofx` crate alone. An output file is replaced whole or not at all, and never if it
//! is an input.

mod build;
mod depfile;
pub mod dxc;
mod extras;
mod files;
pub mod fxc;
mod header;
mod interface;
mod isa;
mod job;
mod lsp;
mod output_format;
mod pair;
pub mod program;
mod reflect;
mod report;
mod targets;
mod words;

use std::sync::LazyLock;

use ferrofx::{Compiler, Error, Message, Severity};

type Result<T = ()> = std::result::Result<T, Error>;

/// One for the process, which all the jobs of a build share.
static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::new);

fn refusal(text: impl Into<String>) -> Error {
    Message::new(Severity::Error, text).into()
}

/// Splits the `NAME=VALUE` or `NAME` of a `-D`.
fn define(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.into(), value.into())
}
