//! Internal to ferrofx: HLSL's names, types, overloads and constant expressions.
//!
//! [`check`] makes a typed [`hir::Unit`] of a syntax tree. Uses `base`, `syntax`, `states`, and the type table and
//! evaluator of `ir`. It checks every function, called or not, and never calls lowering. It always returns a
//! unit, whatever errors the tree has; only one without errors may be lowered.

mod cache;
mod check;
pub mod constant;
pub mod hir;
mod references;

pub use cache::Cache;
pub use check::{Reuse, check, check_with_cache, check_with_references, half_global, too_large};
pub use references::{Access, Reference, References, Referent};
