//! Algebra on floats.
//!
//! The rules for relaxed instructions are FXC's. They are not exact: each one that removes an operation also removes
//! the NaN or the rounding that it could make, and shaders were tuned on those results. So a rule belongs here only
//! if FXC has it too. `tests/idioms.tsv` has its code for each.

use crate::analysis::May;
use crate::builder::Builder;
use crate::{Inst, Kind, Op, Operand};

impl Builder {
    pub(super) fn simplify_float(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let is_integral = |op| {
            matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::SToF | Op::UToF)
        };
        match (inst.op, self.body[a].op) {
            (Op::FNeg, Op::FNeg) => self.made_by(a, Op::FNeg).map(|[x]| x),
            (Op::FAbs, Op::FNeg) => self.made_by(a, Op::FNeg).map(|[x]| self.unary(Op::FAbs, x)),
            (Op::FAbs, Op::FAbs) | (Op::Saturate, Op::Saturate) => Some(a),
            (Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, inner) if is_integral(inner) => {
                Some(a)
            }
            (Op::FMin | Op::FMax, _) if a == b => Some(a),
            _ if self.is_relaxed(inst) => self.simplify_relaxed(inst),
            _ => None,
        }
    }

    fn simplify_relaxed(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, c, _] = inst.words;
        // Doubles are used for their rounding, and FXC leaves their sums and products alone.
        let is_single = inst.ty.kind() == Kind::Float;
        match inst.op {
            Op::FAbs | Op::Saturate | Op::FMin | Op::FMax => self.simplify_clamp(inst),
            Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::Frac => {
                self.simplify_rounding(inst)
            }
            Op::FAdd if is_single => self.cancel(inst).or_else(|| self.simplify_sum(inst)),
            Op::FMul => self.cancel(inst).or_else(|| self.simplify_product(inst)),
            Op::FDiv => self.simplify_quotient(inst),
            Op::FMad => {
                let product = self.binary(Op::FMul, a, b);
                Some(self.binary(Op::FAdd, product, c))
            }
            Op::DerivX | Op::DerivY => {
                self.analysis().is_made_of_uniforms(a).then(|| self.splat(inst.ty, 0))
            }
            Op::Rcp => self.relaxed_by(a, Op::Rcp).map(|[x]| x),
            Op::Exp2 => self.relaxed_by(a, Op::Log2).map(|[x]| x),
            Op::Log2 => self.relaxed_by(a, Op::Exp2).map(|[x]| x),
            Op::Sqrt => {
                let [x, _] = self.relaxed_by(a, Op::FMul).filter(|[x, y]| x == y)?;
                Some(self.unary(Op::FAbs, x))
            }
            _ => None,
        }
    }

    fn simplify_sum(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if self.are_opposite(a, b, Op::FNeg) {
            return Some(self.splat(inst.ty, 0));
        } else if self.body[b].op == Op::Const {
            return self.merge_constants(inst, Op::FAdd);
        }
        // `x * j + x * k` is `x * (j + k)`.
        let terms = [a, b].map(|term| self.as_multiple(term));
        if terms[0].base != terms[1].base || terms.iter().all(|term| term.factor.is_none()) {
            return None;
        }
        let [j, k] = terms.map(|term| {
            let factor = term.factor.unwrap_or_else(|| self.number_like(a, 1.0));
            if term.is_negated { self.unary(Op::FNeg, factor) } else { factor }
        });
        let factor = self.binary(Op::FAdd, j, k);
        Some(self.binary(Op::FMul, terms[0].base, factor))
    }

    fn as_multiple(&self, term: Operand) -> Multiple {
        let negated = self.made_by(term, Op::FNeg).map(|[x]| x);
        let term = negated.unwrap_or(term);
        let product = self.with_constant_made_by(term, Op::FMul);
        let (base, factor) = product.map_or((term, None), |[x, factor]| (x, Some(factor)));
        Multiple { base, factor, is_negated: negated.is_some() }
    }

    fn simplify_product(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if self.is_number(b, -1.0) {
            return Some(self.unary(Op::FNeg, a));
        } else if let Some([x]) = self.made_by(a, Op::FNeg)
            && matches!(self.body[b].op, Op::FNeg | Op::Const)
        {
            let y = self.unary(Op::FNeg, b);
            return Some(self.binary(Op::FMul, x, y));
        } else if a == b {
            return self.simplify_square(a);
        }
        if inst.ty.kind() == Kind::Float { self.merge_constants(inst, Op::FMul) } else { None }
    }

    fn simplify_square(&mut self, root: Operand) -> Option<Operand> {
        if let Some([x]) = self.relaxed_by(root, Op::Rsq).filter(|_| self.settings.bit_operations) {
            let one = self.number_like(x, 1.0);
            return Some(self.binary(Op::FDiv, one, x));
        }
        let [x] = self.relaxed_by(root, Op::Sqrt)?;
        x.lanes().all(|lane| self.analysis().bounds(lane).low >= 0.0).then_some(x)
    }

    fn simplify_quotient(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if let Some(one) = self.cancel(inst) {
            return Some(one);
        } else if self.body[b].op == Op::Const && inst.ty.kind() == Kind::Float {
            let reciprocal = self.unary(Op::Rcp, b);
            let is_normal = |at| {
                self.body
                    .constant(reciprocal, at)
                    .is_some_and(|bits| f32::from_bits(bits as u32).is_normal())
            };
            return (0..b.width()).all(is_normal).then(|| self.binary(Op::FMul, a, reciprocal));
        }
        let [one, x] = self.relaxed_by(b, Op::FDiv)?;
        (self.is_number(a, 1.0) && self.is_number(one, 1.0)).then_some(x)
    }

    /// Rounding leaves a whole number as it is, and `frac` makes 0 of it.
    fn simplify_rounding(&mut self, inst: &Inst) -> Option<Operand> {
        let a = inst.words[0];
        let is_whole = |lane| !self.analysis().facts(lane).may.contains(May::HAVE_FRACTION);
        if self.is_made_of_whole_numbers(a) && a.lanes().all(is_whole) {
            return Some(if inst.op == Op::Frac { self.splat(inst.ty, 0) } else { a });
        } else if inst.op == Op::Frac {
            let [x, offset] = self.with_constant_made_by(a, Op::FAdd)?;
            return offset.lanes().all(is_whole).then(|| self.unary(Op::Frac, x));
        }
        let is_in_unit =
            |lane| matches!(self.analysis().bounds(lane), it if it.low >= 0.0 && it.high < 1.0);
        (matches!(inst.op, Op::Floor | Op::Trunc) && a.lanes().all(is_in_unit))
            .then(|| self.splat(inst.ty, 0))
    }

    /// A quick look down the first operands for a rounding, which spares most values the full walk.
    fn is_made_of_whole_numbers(&self, operand: Operand) -> bool {
        let makers = std::iter::successors(Some(&self.body[operand]), |inst| {
            matches!(inst.op, Op::FAdd | Op::FMul | Op::FNeg | Op::FAbs | Op::FMin | Op::FMax)
                .then(|| &self.body[inst.words[0]])
        });
        makers.take(4).any(|inst| {
            matches!(
                inst.op,
                Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven | Op::SToF | Op::UToF
            )
        })
    }

    /// As `made_by`, for an instruction that may be taken apart.
    pub(super) fn relaxed_by<const N: usize>(
        &self,
        operand: Operand,
        op: Op,
    ) -> Option<[Operand; N]> {
        self.made_by(operand, op).filter(|_| !self.body[operand].is_precise())
    }
}

/// A term of a sum, as `base`, times a constant, perhaps negated.
#[derive(Clone, Copy)]
struct Multiple {
    base: Operand,
    factor: Option<Operand>,
    is_negated: bool,
}
