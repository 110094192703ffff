//! Exits across several levels: `return` from an inlined call, or `continue` from within a `switch`.
//!
//! The IR can leave only the innermost loop or switch. Any other exit sets its label's *flag*, a `Bool` variable, and
//! then either breaks or, outside loops, skips the rest of its arm. Wherever paths meet, `settle` looks at the flags:
//! it breaks again, or opens a *guard*, an `if` around all that follows until the label's construct ends.
//!
//! ```text
//! block                       loop
//!     loop                        if c  break (true)  else  yield  end
//!         if c  exit block        …  break (false)
//!         …                   end
//!     end                     flag = result
//!     rest                    if not flag       the guard
//! end                             rest
//!                             end
//! ```
//!
//! Flags are ordinary variables, so one that is constant where paths meet costs nothing. For the common
//! `if (c) return;` no flag is tested at all: the branch's own `else` stays open as the guard.
//!
//! A run of early returns would nest guards without bound, so `limit_guards` closes a deep nest and opens one.

use smallvec::SmallVec;

use super::control::{ConstructKind, Label};
use super::frames::{Flow, FrameKind};
use super::vars::VarLanes;
use super::{Builder, Var};
use crate::{Hint, Op, Operand, Ty};

/// Guards nest at most this deep, well inside the 64 levels that Direct3D allows.
const GUARD_DEPTH: usize = 16;

/// The flags that a guard tests, with their values.
type Skipped = SmallVec<[(Var, Operand); 2]>;

impl Builder {
    /// Goes to `label`, from any depth within its construct.
    pub fn exit(&mut self, label: Label) {
        if !self.is_reachable() {
            return;
        }
        let target = self.control.constructs[label.construct as usize];
        if target.kind == ConstructKind::Real && self.innermost_breakable() == Some(target.depth) {
            return self.jump(if label.is_repeat { Op::Continue } else { Op::Break });
        }
        self.set_flag(self.flag_of(label), true);
        if !self.may_have_exited(label) {
            self.control.flagged.push(label);
        }
        if self.needs_break(label) {
            self.jump(Op::Break);
            let around = self.innermost_breakable().and_then(|frame| self.breakable_around(frame));
            let goes_further =
                !label.is_repeat && around.is_some_and(|frame| frame >= target.depth);
            self.control
                .edges
                .last_mut()
                .into_iter()
                .for_each(|edge| edge.goes_further = goes_further);
        } else {
            self.control.flow = Flow::Skipping;
        }
    }

    pub fn exit_if(&mut self, condition: Operand, label: Label) {
        self.begin_if(condition, Hint::None);
        self.exit(label);
        self.end_if();
    }

    pub(super) fn new_flag(&mut self) -> Var {
        let flag = self.declare(Ty::BOOL);
        self.set_flag(flag, false);
        flag
    }

    pub(super) fn set_flag(&mut self, flag: Var, value: bool) {
        let value = self.bool(value);
        self.vars.write(flag)[0] = value;
    }

    fn flag_of(&self, label: Label) -> Var {
        Var(self.control.constructs[label.construct as usize].flag.0 + u32::from(label.is_repeat))
    }

    /// Whether the way to `label` leads out of a loop or switch, or is its own.
    fn needs_break(&self, label: Label) -> bool {
        self.innermost_breakable()
            .is_some_and(|frame| frame >= self.control.constructs[label.construct as usize].depth)
    }

    /// Sends on their way the paths that have a flag set. Afterwards every flag is false on the live path.
    pub(super) fn settle(&mut self) {
        if self.control.flagged.is_empty() {
            return;
        }
        let (flagged, staying) =
            (self.control.flagged.clone(), std::mem::take(&mut self.control.staying));
        let mut skipped = Skipped::new();
        flagged
            .iter()
            .filter(|label| !label.is_repeat)
            .for_each(|&label| self.settle_label(label, &mut skipped));
        staying.into_iter().for_each(|(var, lane, value)| self.set_lanes(var, [lane], value));
        flagged
            .iter()
            .filter(|label| label.is_repeat)
            .for_each(|&label| self.settle_label(label, &mut skipped));
        if !self.is_reachable() {
            return;
        }
        if let Some(any) =
            skipped.iter().map(|flag| flag.1).reduce(|a, b| self.binary(Op::Or, a, b))
        {
            let none = self.exact_not(any);
            let only = (skipped.len() == 1).then(|| skipped[0].0);
            self.open_branch(FrameKind::Guard(only), none, Hint::None);
            skipped.iter().for_each(|&(flag, _)| self.set_flag(flag, false));
        }
    }

    fn settle_label(&mut self, label: Label, skipped: &mut Skipped) {
        let (flag, is_set) = (self.flag_of(label), self.lane(self.flag_of(label), 0));
        match self.body.constant(is_set, 0) {
            _ if !self.is_reachable() => {}
            Some(0) => {}
            Some(_) => self.exit(label),
            None if self.needs_break(label) => {
                self.open_branch(FrameKind::If, is_set, Hint::None);
                self.exit(label);
                self.close_branch(false);
                self.set_flag(flag, false);
            }
            None => skipped.push((flag, is_set)),
        }
    }

    pub(super) fn close_guards(&mut self, depth: usize) {
        while self.control.frames.len() > depth {
            self.close_branch(false);
        }
    }

    /// Replaces a deep nest of guards with one. Constants, such as an unrolled loop's counter, stay known in it.
    pub(super) fn limit_guards(&mut self) {
        let Some(around) = self.control.constructs.last() else { return };
        let floor =
            self.control.floor.max(around.depth + usize::from(around.kind == ConstructKind::Real));
        if self.control.frames.len().saturating_sub(floor) <= GUARD_DEPTH || !self.is_reachable() {
            return;
        }
        let mark = self.control.frames[floor].vars;
        let changed = self.vars.trail[mark.trail as usize..].iter().map(|change| change.var);
        let touched = changed.chain(self.vars.in_scope[mark.in_scope as usize..].iter().copied());
        let before: Vec<(Var, VarLanes)> =
            touched.map(|var| (var, self.vars.state(var).lanes)).collect();
        while self.control.frames.len() > floor {
            self.close_branch(true);
        }
        self.settle();
        for (var, lanes) in before {
            for (place, lane) in lanes.into_iter().enumerate() {
                if self.body[lane].op == Op::Const {
                    self.set_lanes(var, [place], lane);
                }
            }
        }
    }
}
