//! Names for the copies that inlining and unrolling make of a piece of source.

use std::hash::BuildHasher;

use ferrofx_sema::hir::{ExprId, FunctionId, GlobalId, LocalId, LoopId};
use rustc_hash::FxBuildHasher;

use crate::journal::Saved;

/// The way from the entry point to a copy, as a digest. It is the same each time that a body is lowered.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct InlinedCopy {
    calls: u64,
    /// Of the unrolled loops on the way.
    iterations: u64,
}

impl Saved for InlinedCopy {}

impl InlinedCopy {
    pub fn call(self, site: ExprId, function: FunctionId) -> InlinedCopy {
        InlinedCopy { calls: FxBuildHasher.hash_one((self.calls, site, function, 1u8)), ..self }
    }

    pub fn iteration(self, of: LoopId, number: u32) -> InlinedCopy {
        InlinedCopy {
            iterations: FxBuildHasher.hash_one((self.iterations, of, number, 1u8)),
            ..self
        }
    }

    /// One name for this copy in every iteration of the loops around it.
    pub fn in_any_iteration(self) -> InlinedCopy {
        InlinedCopy { iterations: u64::MAX, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

/// One copy of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub variable: Variable,
    pub copy: InlinedCopy,
}
