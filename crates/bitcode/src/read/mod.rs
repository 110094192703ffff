//! Reads bitcode into a module.
//!
//! Bitcode numbers its types, values and metadata in the order of their records. [`Reader`] keeps a
//! table from each kind of number to the module's ids, and each block has a file here that adds to them.

mod attributes;
mod constants;
mod debug;
mod function;
mod instruction;
mod metadata;
mod module;
mod reader;
mod record;
mod stream;
mod types;

use crate::{Module, Result};

/// Reads LLVM 3.7's bitcode, and drops its debug information.
///
/// In the module that this returns, every id is in range, each instruction's operands have the types
/// that it needs, phis lead their blocks, and each block ends at its only terminator. Blocks and
/// instructions are laid out in the order of their ids, and nothing branches to the entry block.
/// It does not check that definitions dominate their uses, or that a phi has a value for each edge.
pub fn read(bytes: &[u8]) -> Result<Module> {
    reader::Reader::new(bytes, false).module()
}

/// As [`read`], but keeps the debug information, which only the printer and the writer know.
pub fn read_with_debug(bytes: &[u8]) -> Result<Module> {
    reader::Reader::new(bytes, true).module()
}
