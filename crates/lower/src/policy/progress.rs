//! When one attempt at unrolling a loop stops.

use ferrofx_base::{Features, Profile, limits};

use super::Overrun;

/// How many more iterations a loop gets to end by itself, once some paths have run off an array.
const OVERRUN_LOOKAHEAD: u32 = 64;

/// How far unrolling may go.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(super) iterations: u32,
    pub(super) cost: u32,
    /// Whether the loop is cut off after `iterations`, as `[unroll(n)]` says.
    pub(super) cuts: bool,
    /// Whether it would do as a loop. Then it may gain no errors.
    pub(super) is_optional: bool,
    /// Whether every test must be decided.
    pub(super) needs_count: bool,
}

impl Budget {
    pub(super) const UNLIMITED: Budget = Budget {
        iterations: limits::UNROLLED_ITERATIONS as u32,
        cost: u32::MAX,
        cuts: false,
        is_optional: false,
        needs_count: false,
    };

    pub(super) fn optional(iterations: u32, cost: u32) -> Budget {
        Budget { iterations, cost, cuts: false, is_optional: true, needs_count: true }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Unrolled,
    /// Its condition is not known.
    Uncounted,
    OverBudget,
    /// It has more iterations than the budget, and nothing ends it sooner.
    TooLong,
    /// Its count is not known, but an array ends it after this many iterations.
    Overran(u32),
}

/// What lowering one more iteration showed.
pub(crate) struct Iteration {
    /// Of all the iterations so far.
    pub total_cost: u32,
    pub has_errors: bool,
    pub overrun: Option<Overrun>,
    /// Whether only run-time values can end the loop.
    pub is_open_ended: bool,
    /// Whether it reads a texture or buffer, and takes no gradient.
    pub only_fetches: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Progress {
    budget: Budget,
    has_breaks: bool,
    /// The iterations that are complete.
    pub done: u32,
    /// Whether some path may have left the loop before the present iteration.
    may_have_ended: bool,
    has_overrun: bool,
    /// Where the loop ends if it finds no end of its own.
    last_resort: Option<u32>,
}

impl Progress {
    pub fn new(budget: Budget, profile: Profile) -> Progress {
        let has_breaks = profile.has(Features::BREAKS);
        Progress {
            budget,
            has_breaks,
            done: 0,
            may_have_ended: false,
            has_overrun: false,
            last_resort: None,
        }
    }

    pub fn is_cut_off(&self) -> bool {
        self.budget.cuts && self.done == self.budget.iterations
    }

    pub fn after_unknown_test(&self) -> Option<Outcome> {
        self.budget.needs_count.then_some(Outcome::Uncounted)
    }

    /// None if the error stands.
    pub fn after_error(&self) -> Option<Outcome> {
        self.budget.is_optional.then_some(Outcome::OverBudget)
    }

    pub fn before_iteration(&mut self, may_have_ended: bool) -> Option<Outcome> {
        self.may_have_ended = may_have_ended;
        match self.last_resort {
            Some(count) if self.done == self.budget.iterations.min(count + OVERRUN_LOOKAHEAD) => {
                Some(Outcome::Overran(count))
            }
            _ if self.done < self.budget.iterations => None,
            _ => Some(if may_have_ended { Outcome::OverBudget } else { Outcome::TooLong }),
        }
    }

    pub fn after_iteration(&mut self, seen: &Iteration) -> Option<Outcome> {
        let (Progress { budget, done, .. }, is_open_ended) = (*self, seen.is_open_ended);
        let is_spoiled = seen.overrun.is_some() || seen.has_errors;
        if seen.total_cost > budget.cost || (budget.is_optional && is_spoiled) {
            return Some(Outcome::OverBudget);
        }
        match seen.overrun.filter(|_| self.may_have_ended && !budget.cuts) {
            Some(Overrun::All) if is_open_ended => return Some(Outcome::Overran(done)),
            Some(Overrun::AllThatStay) if is_open_ended || !self.has_breaks => {
                return Some(Outcome::Overran(done + 1));
            }
            // FXC ends the loop here too, unless a real branch guards the index. That can drop
            // iterations, so it is only for a loop that has no bound of its own.
            Some(Overrun::Some) if is_open_ended && !self.has_overrun && done > 0 => {
                self.last_resort = (!(self.has_breaks && seen.only_fetches)).then_some(done);
            }
            _ => {}
        }
        self.has_overrun |= seen.overrun.is_some();
        self.done += 1;
        None
    }
}
