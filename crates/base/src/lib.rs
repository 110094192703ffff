//! What every stage shares: sources and spans, diagnostics as data, typed ids, interning, profiles,
//! compile flags, effect states and limits.
//!
//! Uses no other ferrofx crate. Nothing here touches a file or keeps global state.

mod chains;
mod diagnostic;
mod flags;
mod id;
mod intern;
pub mod limits;
mod profile;
mod source;
pub mod states;

pub use chains::Chains;
pub use diagnostic::{Diagnostic, Diagnostics, Place, Severity};
pub use flags::CompileFlags;
pub use id::{Id, IdVec};
pub use intern::{Interner, Symbol};
pub use profile::{Profile, Stage, Variant, Version};
pub use source::{Location, SourceMap, Span};

/// A name that outlives the source text. Short ones need no allocation, and all clone cheaply.
pub type Name = smol_str::SmolStr;
