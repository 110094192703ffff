//! Prints a module as LLVM 3.7 does, which is the second half of DXC's listing.

mod debug;
mod function;
mod module;
mod order;
mod text;

use crate::{Body, InstId, Module};

/// Appends a comment, with the spaces before it, to the line of an instruction.
pub type Annotator<'a> = &'a dyn Fn(&Body, InstId, &mut String);

/// Appends the module's text to `out`, from `target datalayout` on.
///
/// A small module can have a vast text, so this gives up and returns false once `out` is longer than
/// [`LISTING`](ferrofx_base::limits::LISTING).
#[must_use]
pub fn print(module: &Module, annotate: Annotator, out: &mut String) -> bool {
    text::Printer::new(module, out).module(annotate).is_ok()
}
