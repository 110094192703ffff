//! Internal to ferrofx: the HLSL front end.
//!
//! [`syntax::parse`] makes a tree of the text, [`check`] makes a typed [`hir::Unit`] of the tree, and
//! lowering makes IR of one entry point of the unit. Uses `base` and `ir`. Trees are arenas, and
//! all recursion is bounded by the parser's depth budget.

mod check;
mod constant;
mod effect;
pub mod hir;
mod lower;
pub mod preprocess;
pub mod syntax;

pub use check::check;
pub use effect::effect;
pub use lower::{entry_point, lower};
