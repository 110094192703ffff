//! What an index past the end of an array says about the length of a loop that is being unrolled.
//!
//! No valid run gets to such an index. If every path through an iteration does, the loop must have
//! ended before it, and that is how FXC unrolls `for (i = 0; i < n; i++) sum += a[i];`. An index that
//! only some paths reach says nothing about the others, whose iterations still count.

use ferrofx_ir::Value;
use ferrofx_sema::hir::{Jumps, Loop};

/// All that decides whether a point in the code is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reach {
    pub conditions: u32,
    pub calls: u32,
    pub loops: u32,
    /// The innermost branch of the IR, which may be the guard that follows an exit.
    pub branch: Option<Value>,
}

/// Which paths through an iteration index past an end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overrun {
    Some,
    /// All that do not leave the loop first.
    AllThatStay,
    All,
}

impl Overrun {
    /// Of the iteration that began at `start`, and indexed past an end at `sites`.
    pub fn of(looping: &Loop, start: Reach, sites: &[Reach]) -> Option<Overrun> {
        let has_continue = looping.jumps.contains(Jumps::CONTINUE);
        let kind = |site: &Reach| match site {
            _ if (site.conditions, site.branch) == (start.conditions, start.branch) => Overrun::All,
            _ if (Reach { branch: start.branch, ..*site }) == start && !has_continue => {
                Overrun::AllThatStay
            }
            _ => Overrun::Some,
        };
        sites.iter().map(kind).max()
    }
}
