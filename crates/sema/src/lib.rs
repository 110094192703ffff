//! Internal to ferrofx: HLSL's names, types, overloads and constant expressions.
//!
//! [`check`] makes a typed [`hir::Unit`] of a syntax tree. Uses `base`, `syntax`, `states`, and the type table and
//! evaluator of `ir`. It checks every function, called or not, and never calls lowering.

mod check;
pub mod constant;
pub mod hir;

pub use check::{check, half_global, too_large};
