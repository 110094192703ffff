//! The LLVM 3.7 modules that DXIL is stored as: a model in memory, and its bitcode and text.
//!
//! Knows neither our IR nor what a DXIL operation means.
//!
//! Types, constants and metadata are interned, so equal ids mean equal things. Each of them names
//! only entries made before it, except that metadata may have cycles.

mod codes;
mod error;
pub mod limits;
mod model;
mod print;

mod read;
#[cfg(test)]
mod tests;
pub mod transform;
mod write;

pub use error::{Error, Result};
pub use model::*;
pub use print::{Annotator, print};
pub use read::{read, read_with_debug};
pub use write::{write, write_declarations};
