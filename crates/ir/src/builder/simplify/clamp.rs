//! `min`, `max`, `saturate` and `abs` of floats, where ranges decide them.
//!
//! A clamp turns a NaN into its bound, so removing one changes the result for a NaN. FXC removes it all the same:
//! `max(sqrt(x), 0)` is `sqrt(x)`, and `saturate(sqrt(x))` is `min(sqrt(x), 1)`, which gives 1 for a negative `x`
//! where `saturate` would give 0. These rules give the same pixels.

use crate::analysis::{Facts, May};
use crate::builder::Builder;
use crate::{Inst, Kind, Op, Operand};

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

    /// FXC decides for a whole vector, so one lane without a bound keeps the clamp on all.
    fn decide_clamp(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let Facts { low, high, .. } = self.bounds_of_all(a)?;
        match inst.op {
            Op::FAbs => (low >= 0.0).then_some(a),
            Op::Saturate if high <= 0.0 || low >= 1.0 => {
                Some(self.number_like(a, low.clamp(0.0, 1.0)))
            }
            Op::Saturate if low < 0.0 => None,
            Op::Saturate if high <= 1.0 => Some(a),
            // Without a NaN the two are the same, and `saturate` costs nothing.
            Op::Saturate if a.lanes().any(|lane| self.may_show_nan(lane)) => {
                let one = self.number_like(a, 1.0);
                Some(self.binary(Op::FMin, a, one))
            }
            Op::Saturate => None,
            _ => {
                let other = self.bounds_of_all(b)?;
                let is_lesser = high <= other.low;
                (is_lesser || other.high <= low).then_some(if is_lesser == (inst.op == Op::FMin) {
                    a
                } else {
                    b
                })
            }
        }
    }

    fn bounds_of_all(&self, operand: Operand) -> Option<Facts> {
        let mut bounds = operand
            .lanes()
            .map(|lane| Some(self.analysis().bounds(lane)).filter(|it| !it.is_unbounded()));
        let first = bounds.next()??;
        bounds.try_fold(first, |all, lane| Some(all.join(lane?)))
    }

    /// What Direct3D 9's hardware makes of a NaN is not defined.
    fn may_show_nan(&self, lane: Operand) -> bool {
        self.settings.bit_operations && self.analysis().facts(lane).may.intersects(May::BE_ANY_NAN)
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
            bounds => bounds.low >= 0.0 && !self.may_show_nan(lane),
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
