//! What every stage shares: sources and spans, diagnostics as data, typed ids, interning, targets,
//! compile flags and limits.
//!
//! Uses no other ferrofx crate. Nothing here touches a file or keeps global state.

mod capabilities;
mod chains;
mod code;
mod diagnostic;
mod dialect;
mod flags;
mod id;
mod intern;
pub mod limits;
mod lines;
mod profile;
mod range_set;
mod source;
mod subobject;
mod target;
pub mod type_names;

pub use capabilities::{Capabilities, ResourceLimits};
pub use chains::Chains;
pub use code::Code;
pub use diagnostic::{Diagnostic, DiagnosticPlace, Diagnostics, Severity};
pub use dialect::Dialect;
pub use flags::CompileFlags;
pub use id::{Id, IdVec};
pub use intern::{Interner, Symbol};
pub use profile::{Profile, Stage, Variant, Version};
pub use range_set::RangeSet;
pub use source::{Location, MacroUse, SourceMap, Span};
pub use subobject::{PayloadAccess, Subobject, SubobjectKind};
pub use target::{Features, Target};

/// A name that outlives the source text. Short ones need no allocation, and all clone cheaply.
pub type Name = smol_str::SmolStr;
