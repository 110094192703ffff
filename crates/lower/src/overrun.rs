//! What an index past the end of an array says about the length of a loop that is being unrolled.
//!
//! No valid run gets to such an index. If every path through an iteration does, the loop must have
//! ended before it, and that is how FXC unrolls `for (i = 0; i < n; i++) sum += a[i];`. An index that
//! only some paths reach says nothing about the others, whose iterations still count.

use ferrofx_ir::Value;

use super::Lowerer;
use ferrofx_sema::hir::{Jumps, Loop};

/// All that decides whether a point in the code is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Reach {
    conditions: u32,
    calls: usize,
    loops: u32,
    /// The innermost branch of the IR, which may be the guard that follows an exit.
    branch: Option<Value>,
}

/// Which paths through an iteration index past an end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Overrun {
    Some,
    /// All that do not leave the loop first.
    AllThatStay,
    All,
}

impl Lowerer<'_, '_> {
    pub(super) fn reach(&self) -> Reach {
        Reach {
            conditions: self.conditions,
            calls: self.calls.len(),
            loops: self.loops.depth,
            branch: self.builder.innermost_opener(),
        }
    }

    pub(super) fn note_overrun(&mut self) {
        self.loops.overruns.push(self.reach());
    }

    /// Of the iteration that began at `start`, when there were `earlier` overruns.
    pub(super) fn overrun(&self, looping: &Loop, start: Reach, earlier: usize) -> Option<Overrun> {
        let has_continue = looping.jumps.contains(Jumps::CONTINUE);
        let kind = |site: &Reach| match site {
            _ if (site.conditions, site.branch) == (start.conditions, start.branch) => Overrun::All,
            _ if (Reach { branch: start.branch, ..*site }) == start && !has_continue => {
                Overrun::AllThatStay
            }
            _ => Overrun::Some,
        };
        self.loops.overruns[earlier..].iter().map(kind).max()
    }
}
