//! `min`, `max`, `saturate` and `abs` of floats, where ranges decide them.
//!
//! A clamp turns a NaN into its bound, so removing one changes the result for a NaN. FXC removes it all the same:
//! `max(sqrt(x), 0)` is `sqrt(x)`, and `saturate(sqrt(x))` is `min(sqrt(x), 1)`, which gives 1 for a negative `x`
//! where `saturate` would give 0. These rules give the same pixels.

use crate::analysis::May;
use crate::builder::Builder;
use crate::{Inst, Kind, Mask, Op, Operand};

/// What one lane of a clamp comes to.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Stays,
    Argument(usize),
    Number(f64),
    /// A `saturate` that loses its lower bound.
    AtMostOne,
}

impl Builder {
    pub(super) fn simplify_clamp(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if let Some(decided) = self.decide_clamp(inst) {
            return Some(decided);
        }
        match inst.op {
            Op::FMax if self.are_opposite(a, b, Op::FNeg) => Some(self.unary(Op::FAbs, a)),
            Op::FMin | Op::FMax if self.body[b].op == Op::Const => {
                self.as_saturate(inst).or_else(|| self.merge_constants(inst, inst.op))
            }
            Op::Saturate => {
                let inner =
                    [(Op::FMin, 1.0), (Op::FMax, 0.0)].into_iter().find_map(|(op, bound)| {
                        self.with_constant_made_by(a, op)
                            .filter(|&[_, it]| self.is_number(it, bound))
                    });
                inner.map(|[x, _]| self.unary(Op::Saturate, x))
            }
            _ => None,
        }
    }

    fn decide_clamp(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let first = self.outcome(inst, 0);
        // The lanes of one instruction's result are nearly always alike.
        let is_pieced =
            |arg: Operand| arg.get().is_some_and(|arg| self.body[arg].op == Op::Compose);
        if first == Outcome::Stays && !is_pieced(a) && !is_pieced(b) {
            return None;
        }
        let mut outcomes = [first; 4];
        (1..a.width()).for_each(|at| outcomes[at] = self.outcome(inst, at));
        if outcomes.iter().all(|&outcome| outcome == first) {
            return (first != Outcome::Stays).then(|| self.make_outcome(first, inst.words));
        }
        // Taking a vector apart costs instructions, and is worth them only where the result would differ.
        let matters = |&at: &usize| {
            outcomes[at] != Outcome::Stays
                && [a, b]
                    .iter()
                    .filter_map(|arg| arg.get())
                    .any(|arg| self.may_be_any_nan(arg.lane(at)))
        };
        let lanes =
            (0..a.width()).filter(matters).fold(Mask::NONE, |lanes, at| lanes | Mask::lane(at));
        let leader = outcomes[lanes.iter().next()?];
        let alike = lanes
            .iter()
            .filter(|&at| outcomes[at] == leader)
            .fold(Mask::NONE, |lanes, at| lanes | Mask::lane(at));
        let narrow = inst.words.map(|arg| arg.get().map_or(arg, |arg| arg.swizzle(alike.iter())));
        let made = self.make_outcome(leader, narrow);
        self.replace_lanes(inst, alike, |_, at| made.lane((alike & Mask::first(at)).count()))
    }

    fn outcome(&self, inst: &Inst, at: usize) -> Outcome {
        let lane = inst.words[0].lane(at);
        let a = self.analysis().bounds(lane);
        match inst.op {
            _ if a.is_unbounded() => Outcome::Stays,
            Op::FAbs if a.low >= 0.0 => Outcome::Argument(0),
            Op::Saturate if a.high <= 0.0 => Outcome::Number(0.0),
            Op::Saturate if a.low >= 1.0 => Outcome::Number(1.0),
            Op::Saturate if a.low >= 0.0 && a.high <= 1.0 => Outcome::Argument(0),
            Op::Saturate
                if a.low >= 0.0 && self.settings.bit_operations && self.may_be_any_nan(lane) =>
            {
                Outcome::AtMostOne
            }
            Op::FMin | Op::FMax => {
                let b = self.analysis().bounds(inst.words[1].lane(at));
                let (lesser, greater) = if a.high <= b.low {
                    (0, 1)
                } else if b.high <= a.low {
                    (1, 0)
                } else {
                    return Outcome::Stays;
                };
                Outcome::Argument(if inst.op == Op::FMin { lesser } else { greater })
            }
            _ => Outcome::Stays,
        }
    }

    fn make_outcome(&mut self, outcome: Outcome, args: [Operand; 4]) -> Operand {
        match outcome {
            Outcome::Argument(at) => args[at],
            Outcome::Number(number) => self.number_like(args[0], number),
            _ => {
                let one = self.number_like(args[0], 1.0);
                self.binary(Op::FMin, args[0], one)
            }
        }
    }

    fn may_be_any_nan(&self, lane: Operand) -> bool {
        self.analysis().facts(lane).may.intersects(May::BE_ANY_NAN)
    }

    /// A minimum with 1 or a maximum with 0, as the `saturate` that costs nothing.
    fn as_saturate(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let (opposite, outer, inner) =
            if inst.op == Op::FMin { (Op::FMax, 1.0, 0.0) } else { (Op::FMin, 0.0, 1.0) };
        if !self.is_number(b, outer) {
            return None;
        } else if let Some([x, bound]) = self.with_constant_made_by(a, opposite)
            && self.is_number(bound, inner)
        {
            return Some(self.unary(Op::Saturate, x));
        }
        let is_within = |lane| match self.analysis().bounds(lane) {
            bounds if inst.op == Op::FMax => bounds.high <= 1.0,
            bounds => {
                bounds.low >= 0.0 && !(self.settings.bit_operations && self.may_be_any_nan(lane))
            }
        };
        a.lanes().all(is_within).then(|| self.unary(Op::Saturate, a))
    }

    /// `a < b ? a : b` is `min(a, b)`, unless the value that a failed comparison gives may be NaN.
    pub(super) fn select_as_extreme(&mut self, inst: &Inst) -> Option<Operand> {
        let [condition, yes, no, _] = inst.words;
        let test = self.body[condition].op;
        if !matches!(test, Op::FLt | Op::FGe) || !self.analysis().assumes_finite {
            return None;
        }
        let sides = self.relaxed_by(condition, test)?;
        let picks_left = sides == [yes, no];
        let is_number = |lane| !self.analysis().facts(lane).may.contains(May::BE_NAN);
        // FXC makes a mask of a choice with zero.
        let has_zero = || inst.ty.kind() == Kind::Float && self.is_number(no, 0.0);
        if !(picks_left || sides == [no, yes]) || has_zero() || !no.lanes().all(is_number) {
            return None;
        }
        Some(self.binary(
            if picks_left == (test == Op::FLt) { Op::FMin } else { Op::FMax },
            yes,
            no,
        ))
    }
}
