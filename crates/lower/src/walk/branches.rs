//! The `if`s, switches and loop bodies that the walk is inside.

use ferrofx_ir::{Hint, Label, Operand, Value, Var};
use ferrofx_sema::hir::{List, LoopId, StmtId};
use smallvec::SmallVec;

use crate::journal::journaled;

journaled! {
    /// The open statements that control can leave in more than one way, innermost last.
    #[derive(Default)]
    pub(crate) struct Branches {
        rewound {
            pub(super) targets: Vec<JumpTarget>,
            pub(super) chains: Vec<Chain>,
            pub(super) switches: Vec<OpenSwitch>,
            pub(super) refuted: Vec<Refuted>,
            /// The finished ones in which some arm leaves a variable without a value.
            pub(super) incomplete: Vec<Value>,
        }
    }
}

impl Branches {
    pub(super) fn depth(&self) -> usize {
        self.chains.len()
    }
}

/// Where `break` and `continue` go in a loop or switch.
#[derive(Clone, Copy)]
pub(crate) struct JumpTarget {
    pub(super) end: Label,
    pub(super) next: Next,
}

/// What `continue` does.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// What it does around this switch.
    Outer,
    /// Leaves the block around the loop's body.
    Leave(Label),
    Repeat(LoopId),
}

/// An `if` with its `else if`s.
pub(crate) struct Chain {
    /// How many branches of the IR are open.
    pub(super) open: u32,
    /// Whether no arm of the present run was taken. A lone `if` has no use for it.
    pub(super) goes_on: Option<Var>,
    pub(super) conditions: u32,
    /// Where its own conditions start in [`Branches::refuted`].
    pub(super) first_refuted: usize,
}

/// A condition that is false wherever the walk is now.
#[derive(Clone, Copy)]
pub(crate) struct Refuted {
    pub(super) condition: Operand,
    /// Whether its arm never ends, so that it is false after the chain too, and not only in the later arms.
    pub(super) lasts: bool,
}

pub(crate) struct OpenSwitch {
    pub(super) selector: Operand,
    pub(super) arms: Vec<Arm>,
    /// The hint of its branches, if it becomes a chain of those.
    pub(super) as_branches: Option<Hint>,
    pub(super) conditions: u32,
}

/// The labels that share one body.
pub(super) struct Arm {
    pub(super) body: List<StmtId>,
    pub(super) values: SmallVec<[u32; 4]>,
    pub(super) is_default: bool,
}
