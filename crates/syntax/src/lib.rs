//! Internal to ferrofx: HLSL text to a syntax tree.
//!
//! [`preprocess`] turns bytes into tokens, and [`parse`] turns those into an [`ast::Ast`]. Uses `base`, and the
//! names of types from `ir`. The tree is a set of arenas, and all recursion is bounded by the parser's depth budget.

pub mod ast;
mod parse;
pub mod preprocess;

pub use parse::{Dialect, parse};
