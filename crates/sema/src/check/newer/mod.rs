//! What HLSL 2016 and later add to FXC's language, or decide otherwise, besides [templates](super::template).
//!
//! All of it becomes the nodes that FXC's dialect has too, but for the lazy `Select`. An enum is its integer, a
//! bit-field is shifts and masks, and an overloaded operator is a call.

mod bit_field;
mod call;
mod candidate;
mod convert;
mod declaration;
mod enumeration;
mod expr;
mod folding;
mod overload;
mod refusal;
mod stmt;
mod synonym;

use ferrofx_base::Symbol;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) use self::candidate::Candidate;
pub(super) use self::expr::rounded;
use super::scope::ScopeId;
use crate::hir::{ExprId, FunctionId};

/// The checker's tables that stay empty in FXC's dialect.
#[derive(Clone, Default)]
pub(super) struct Newer {
    /// The function templates of each scope and name, and the functions that `using` has brought there.
    candidates: FxHashMap<(ScopeId, Symbol), SmallVec<[Candidate; 2]>>,
    used_namespaces: FxHashSet<ScopeId>,
    /// The functions of each namespace and name that were first declared in a block.
    local_prototypes: FxHashMap<(ScopeId, Symbol), Vec<FunctionId>>,
    /// By the alias that declarations of its type have.
    enums: FxHashMap<Symbol, enumeration::Enum>,
    /// The enum of each expression that has one and names no declaration.
    enum_values: FxHashMap<ExprId, Symbol>,
    pub bit_fields: Vec<bit_field::BitField>,
    /// The reads of bit-fields, which may turn out to be assigned: each with its word, and its bit-field.
    bit_reads: FxHashMap<ExprId, (ExprId, u32)>,
    /// Where in the unit's pool the writes of each default argument are, if it has any.
    pub default_writes: FxHashMap<ExprId, std::ops::Range<usize>>,
    /// Each method that calls another on its own object, after that other.
    calls_on_this: Vec<(FunctionId, FunctionId)>,
}
