//! The form in which an open loop is being tried, and what is counted to judge it.

use ferrofx_ir::Value;

use crate::policy::{InlinedCopy, Progress, Reach};

pub(super) enum Attempt {
    None,
    Rolled(Before),
    Unrolled(Unrolled),
}

/// The running counts at the start of a loop of the IR. Their growth tells what it holds.
#[derive(Clone, Copy)]
pub(super) struct Before {
    pub opener: Value,
    /// How many loops of the IR are around it.
    pub depth: usize,
    pub cost: u32,
    pub gradients: u32,
    pub fetches: u32,
    pub kept_loops: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Unrolled {
    pub progress: Progress,
    pub copy: InlinedCopy,
    pub at_start: Counts,
    pub at_iteration: Counts,
}

/// Running counts, whose growth tells what the code since them holds.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub reach: Reach,
    pub cost: u32,
    pub fetches: u32,
    pub gradients: u32,
    pub deferred_errors: u32,
    pub overruns: usize,
}
