//! Internal to ferrofx: HLSL text to a syntax tree.
//!
//! [`preprocess`] turns bytes into tokens, and [`parse`] turns those into an [`ast::Ast`]. Uses only `base`, and knows
//! no types beyond their names. It always returns a tree, with error nodes where the text is wrong. The tree is a set
//! of arenas, and all recursion is bounded by the parser's depth budget.

pub mod arena;
pub mod ast;
pub mod cache;
mod language;
pub mod outline;
mod parse;
pub mod preamble;
pub mod preprocess;
mod warnings;

pub use language::Language;
pub use parse::{classify_word, parse, parse_with_cache, parse_with_outline};
