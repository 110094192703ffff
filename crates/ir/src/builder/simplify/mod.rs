//! Algebra on whole operands. Each rule makes the code smaller or more canonical, so rewriting ends.

mod cancel;
mod clamp;
mod float;

use super::Builder;
use crate::{Inst, Kind, Op, Operand, Precision, Traits, Ty, eval};

impl Builder {
    /// Something simpler than the lane-wise `inst`, if a rule finds it. A constant argument stands last.
    pub(super) fn simplify(&mut self, inst: &Inst) -> Option<Operand> {
        if inst.op == Op::Select {
            return self.simplify_select(inst);
        }
        if self.body[self.body.origin(inst.words[0], 0)].op == Op::Select
            && let Some(folded) = self.over_constant_select(inst)
        {
            return Some(folded);
        }
        match inst.op {
            Op::Bitcast
            | Op::SToF
            | Op::FToS
            | Op::FToU
            | Op::FConvert
            | Op::SConvert
            | Op::UConvert
            | Op::MakeDouble
            | Op::DoubleLow
            | Op::DoubleHigh => self.simplify_conversion(inst),
            Op::FEq | Op::FNe | Op::FLt | Op::FGe if self.is_relaxed(inst) => {
                self.decide_comparison(inst).or_else(|| self.test_before_conversion(inst))
            }
            Op::IEq | Op::INe | Op::SLt | Op::SGe | Op::ULt | Op::UGe => {
                self.simplify_integer_comparison(inst)
            }
            Op::And | Op::Or | Op::Xor | Op::Not => self.simplify_logic(inst),
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal => None,
            op if op.is(Traits::FLOAT) => self.simplify_float(inst),
            _ => self.simplify_integer(inst),
        }
    }

    /// The arguments of the lane-wise `op` that makes `operand`, in its swizzle.
    #[inline]
    fn made_by<const N: usize>(&self, operand: Operand, op: Op) -> Option<[Operand; N]> {
        let inst = &self.body[operand];
        (inst.op == op).then(|| std::array::from_fn(|at| inst.words[at].through(operand)))
    }

    /// `x` and `k` of an `operand` that is `x op k`, and may be taken apart.
    fn with_constant_made_by(&self, operand: Operand, op: Op) -> Option<[Operand; 2]> {
        let [x, constant] = self.made_by(operand, op)?;
        // `x` may be too large for the minimum precision that its product fits.
        let precision = self.flags.precision();
        let fits =
            precision == Precision::Full || precision == self.body[operand].flags.precision();
        (self.body[constant].op == Op::Const && !self.body[operand].is_precise() && fits)
            .then_some([x, constant])
    }

    /// `(x op j) op k` is `x op (j combine k)`.
    fn merge_constants(&mut self, inst: &Inst, combine: Op) -> Option<Operand> {
        let [a, outer, ..] = inst.words;
        let [x, inner] =
            self.with_constant_made_by(a, inst.op).filter(|_| self.body[outer].op == Op::Const)?;
        let merged = self.binary(combine, inner, outer);
        Some(self.binary(inst.op, x, merged))
    }

    fn is_number(&self, operand: Operand, number: f64) -> bool {
        self.body
            .splat_constant(operand)
            .is_some_and(|bits| eval::to_number(self.body.kind_of(operand), bits) == number)
    }

    fn are_opposite(&self, a: Operand, b: Operand, negation: Op) -> bool {
        self.made_by(a, negation) == Some([b]) || self.made_by(b, negation) == Some([a])
    }

    /// The condition of an `Int` that is `Select(condition, all ones, 0)`.
    fn mask_condition(&mut self, operand: Operand) -> Option<Operand> {
        let [condition, ones, zero] = self.constant_select(operand)?;
        (self.body.kind_of(operand) == Kind::Int
            && self.body.splat_constant(ones) == Some(Kind::Int.ones())
            && self.body.splat_constant(zero) == Some(0))
        .then_some(condition)
    }

    /// The arguments of a `Select` of constants that gives `operand`, whose lanes may come from several.
    fn constant_select(&mut self, operand: Operand) -> Option<[Operand; 3]> {
        let arguments = |operand| {
            let [condition, yes, no] = self.made_by(operand, Op::Select)?;
            (self.body.is_constant(yes) && self.body.is_constant(no))
                .then_some([condition, yes, no])
        };
        if self.body[operand].op != Op::Compose {
            return arguments(operand);
        }
        let mut lanes = [[Operand::NONE; 4]; 3];
        for at in 0..operand.width() {
            let found = arguments(self.body.origin(operand, at))?;
            lanes.iter_mut().zip(found).for_each(|(lanes, lane)| lanes[at] = lane);
        }
        Some(lanes.map(|lanes| self.compose(&lanes[..operand.width()])))
    }

    /// An operation on a choice of constants is a choice of constants.
    fn over_constant_select(&mut self, inst: &Inst) -> Option<Operand> {
        let others = &inst.words[1..usize::from(inst.op.info().arity)];
        // Decompilers write a comparison as `-(a < b)`.
        let is_worthwhile = !inst.op.is(Traits::FREE | Traits::CONVERGENT)
            || matches!(inst.op, Op::Bitcast | Op::INeg);
        if !is_worthwhile || !others.iter().all(|&arg| self.body.is_constant(arg)) {
            return None;
        }
        let [condition, yes, no] = self.constant_select(inst.words[0])?;
        let [yes, no] = [yes, no].map(|arm| {
            let args = [arm, inst.words[1], inst.words[2], inst.words[3]];
            self.emit(*inst, &args[..=others.len()])
        });
        // Direct3D 9 can compute an infinity, but has no literal for one.
        let is_finite = |arm: Operand| {
            let mut lanes = (0..arm.width()).filter_map(|at| self.body.constant(arm, at));
            inst.ty.kind() != Kind::Float
                || lanes.all(|bits| f32::from_bits(bits as u32).is_finite())
        };
        (is_finite(yes) && is_finite(no)).then(|| self.select(condition, yes, no))
    }

    fn simplify_select(&mut self, inst: &Inst) -> Option<Operand> {
        let [condition, yes, no, _] = inst.words;
        if yes == no {
            return Some(yes);
        }
        if let Some([opposite]) = self.made_by(condition, Op::Not) {
            return Some(self.select(opposite, no, yes));
        }
        if let Some([inner, inner_yes, inner_no]) = self.made_by(yes, Op::Select) {
            if inner == condition {
                return Some(self.select(condition, inner_yes, no));
            }
            if inner_no == no && self.settings.bit_operations {
                let both = self.binary(Op::And, condition, inner);
                return Some(self.select(both, inner_yes, no));
            }
        }
        if let Some([inner, _, inner_no]) = self.made_by(no, Op::Select)
            && inner == condition
        {
            return Some(self.select(condition, yes, inner_no));
        }
        if inst.ty.kind() != Kind::Bool {
            return self.select_as_extreme(inst);
        }
        let (op, is_negated, other) =
            match (self.body.splat_constant(yes), self.body.splat_constant(no)) {
                (_, Some(0)) => (Op::And, false, yes),
                (Some(1), _) => (Op::Or, false, no),
                (Some(0), _) => (Op::And, true, no),
                (_, Some(1)) => (Op::Or, true, yes),
                _ if no == condition => (Op::And, false, yes),
                _ if yes == condition => (Op::Or, false, no),
                _ => return None,
            };
        let condition = if is_negated { self.exact_not(condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    fn simplify_conversion(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let kind = inst.ty.kind();
        match inst.op {
            Op::Bitcast | Op::FConvert | Op::SConvert | Op::UConvert
                if self.body.kind_of(a) == kind =>
            {
                Some(a)
            }
            Op::Bitcast => match self.body[a].op {
                Op::Bitcast => {
                    self.made_by(a, Op::Bitcast).map(|[original]| self.look_through(original))
                }
                Op::Compose => Some(self.compose_as(kind, &[a])),
                Op::Undefined => Some(self.retyped_undefined(a, kind)),
                // One cast of the whole value serves every swizzle of it.
                _ => {
                    let whole = self.body.whole(a.value());
                    let words = [whole, Operand::NONE, Operand::NONE, Operand::NONE];
                    Some(
                        self.number(Inst {
                            words,
                            ..Inst::new(Op::Bitcast, Ty::new(kind, whole.width()))
                        })
                        .through(a),
                    )
                }
            },
            // A trip through a wider kind loses nothing.
            Op::FConvert | Op::SConvert | Op::UConvert
                if self.body.kind_of(a).width() > kind.width() =>
            {
                let [original] = self.made_by(a, inst.op)?;
                (self.body.kind_of(original) == kind).then_some(original)
            }
            Op::FToS | Op::FToU => {
                // FXC takes an integer to survive a float, however large it is.
                let inverse = if inst.op == Op::FToS { Op::SToF } else { Op::UToF };
                let original = self.made_by(a, inverse).filter(|&[x]| {
                    self.analysis().assumes_finite
                        && [self.body.kind_of(x), kind] == [Kind::Int; 2]
                        && self.body.kind_of(a).width() >= 32
                });
                original.map(|[x]| x).or_else(|| {
                    self.made_by(a, Op::Trunc).map(|[x]| self.convert(inst.op, x, kind))
                })
            }
            Op::SToF
                if (self.body.kind_of(a), kind) == (Kind::Int, Kind::Float)
                    && self.analysis().assumes_finite
                    && self.settings.bit_operations =>
            {
                let [x] = self.made_by(a, Op::FToS).filter(|&[x]| self.body.kind_of(x) == kind)?;
                Some(self.unary(Op::Trunc, x))
            }
            Op::DoubleLow => self.made_by(a, Op::MakeDouble).map(|[low, _]| low),
            Op::DoubleHigh => self.made_by(a, Op::MakeDouble).map(|[_, high]| high),
            Op::MakeDouble => {
                let [whole] = self.made_by(a, Op::DoubleLow)?;
                (self.made_by(b, Op::DoubleHigh) == Some([whole])).then_some(whole)
            }
            _ => None,
        }
    }

    fn retyped_undefined(&mut self, undefined: Operand, kind: Kind) -> Operand {
        match self.body[undefined].imm {
            0 => Operand::undefined(Ty::new(kind, undefined.width())),
            error => {
                let value = self.push(Inst::new(Op::Undefined, Ty::new(kind, 1)).with_imm(error));
                undefined.with_value(value)
            }
        }
    }

    fn simplify_integer_comparison(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if self.body.kind_of(a) == Kind::Bool {
            let differ = self.binary(Op::Xor, a, b);
            return Some(if inst.op == Op::INe { differ } else { self.exact_not(differ) });
        }
        self.decide_comparison(inst)
    }

    /// The answer to a comparison, if the ranges of its operands give it for every lane.
    fn decide_comparison(&mut self, inst: &Inst) -> Option<Operand> {
        let ([a, b, ..], mut answers) = (inst.words, [0; 4]);
        let answers = &mut answers[..a.width()];
        for (at, answer) in answers.iter_mut().enumerate() {
            let (analysis, a, b) = (self.analysis(), a.lane(at), b.lane(at));
            let by_choices = || analysis.compare_choices(inst.op, a, b);
            *answer = analysis.compare(inst.op, a, b).or_else(by_choices)?.into();
        }
        Some(self.constant(Kind::Bool, answers))
    }

    /// An integer is zero just where its float is.
    fn test_before_conversion(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        let op = match inst.op {
            Op::FEq => Op::IEq,
            Op::FNe => Op::INe,
            _ => return None,
        };
        let [whole] = self.made_by(a, Op::SToF).or_else(|| self.made_by(a, Op::UToF))?;
        (self.settings.bit_operations && self.is_number(b, 0.0)).then(|| {
            let zero = self.splat(self.body.type_of(whole), 0);
            self.binary(op, whole, zero)
        })
    }

    fn simplify_logic(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if inst.op == Op::Not {
            return self.simplify_not(inst);
        }
        let ones = inst.ty.kind().ones();
        if a == b {
            return Some(if inst.op == Op::Xor { self.splat(inst.ty, 0) } else { a });
        }
        if self.are_opposite(a, b, Op::Not) {
            return Some(self.splat(inst.ty, if inst.op == Op::And { 0 } else { ones }));
        }
        if inst.op == Op::Xor && self.body.splat_constant(b) == Some(ones) {
            return Some(self.exact_not(a));
        }
        let conditions = (self.mask_condition(a), self.mask_condition(b));
        match conditions {
            (Some(first), Some(second)) => {
                let combined = self.binary(inst.op, first, second);
                Some(self.bool_to_mask(combined))
            }
            (Some(condition), None) | (None, Some(condition)) if inst.op == Op::And => {
                let (other, zero) = (if conditions.0.is_some() { b } else { a }, self.uint(0));
                Some(self.select(condition, other, zero))
            }
            _ if inst.op == Op::And
                && inst.ty.kind() == Kind::Int
                && self.keeps_every_bit(a, b) =>
            {
                Some(a)
            }
            _ => self.merge_constants(inst, inst.op),
        }
    }

    /// Whether the constant `mask` has every bit that `a` can have.
    fn keeps_every_bit(&self, a: Operand, mask: Operand) -> bool {
        (0..a.width()).all(|at| {
            let is_kept = |mask| self.analysis().bounds(a.lane(at)).zeros | mask as u32 == u32::MAX;
            self.body.constant(mask, at).is_some_and(is_kept)
        })
    }

    fn simplify_not(&mut self, inst: &Inst) -> Option<Operand> {
        let a = inst.words[0];
        let inner = self.body[a];
        // FXC turns a comparison of floats round whether or not they may be NaN, but never one of doubles.
        let is_relaxed = self.is_relaxed(inst)
            && self.is_relaxed(&inner)
            && inner.op.is(Traits::FLOAT)
            && self.body.kind_of(inner.words[0]) == Kind::Float;
        let opposite = match inner.op {
            Op::Not => return self.made_by(a, Op::Not).map(|[x]| x),
            // An exact `Not` mostly feeds a branch, where it is free and a second comparison is not.
            _ if inst.is_precise() => return None,
            Op::IEq => Op::INe,
            Op::INe => Op::IEq,
            Op::SLt => Op::SGe,
            Op::SGe => Op::SLt,
            Op::ULt => Op::UGe,
            Op::UGe => Op::ULt,
            Op::FEq if is_relaxed => Op::FNe,
            Op::FNe if is_relaxed => Op::FEq,
            Op::FLt if is_relaxed && self.settings.inverts_comparisons => Op::FGe,
            Op::FGe if is_relaxed && self.settings.inverts_comparisons => Op::FLt,
            _ => return None,
        };
        self.made_by(a, inner.op).map(|[x, y]| self.binary(opposite, x, y))
    }

    fn simplify_integer(&mut self, inst: &Inst) -> Option<Operand> {
        let ([a, b, ..], kind) = (inst.words, inst.ty.kind());
        match inst.op {
            Op::INeg => self.made_by(a, Op::INeg).map(|[x]| x),
            Op::IAdd if self.are_opposite(a, b, Op::INeg) => Some(self.splat(inst.ty, 0)),
            Op::IMul if self.body.splat_constant(b) == Some(kind.ones()) => {
                Some(self.unary(Op::INeg, a))
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax if a == b => Some(a),
            Op::IAdd | Op::IMul | Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                self.merge_constants(inst, inst.op)
            }
            Op::Shl | Op::UShr => {
                let [_, inner] = self.with_constant_made_by(a, inst.op)?;
                let total =
                    self.body.splat_constant(inner)?.saturating_add(self.body.splat_constant(b)?);
                if total < kind.width().into() {
                    self.merge_constants(inst, Op::IAdd)
                } else {
                    None
                }
            }
            Op::UDiv | Op::URem if self.settings.bit_operations => {
                self.divide_by_power_of_two(inst)
            }
            Op::SDiv | Op::SRem
                if kind == Kind::Int
                    && b.lanes()
                        .chain(a.lanes())
                        .all(|lane| self.analysis().signed(lane).low >= 0.0) =>
            {
                Some(self.binary(if inst.op == Op::SDiv { Op::UDiv } else { Op::URem }, a, b))
            }
            _ => None,
        }
    }

    fn divide_by_power_of_two(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if !(0..b.width()).all(|at| self.body.constant(b, at).is_some_and(u64::is_power_of_two)) {
            return None;
        }
        let (op, operand) = if inst.op == Op::UDiv {
            (Op::UShr, self.unary(Op::FirstBitLow, b))
        } else {
            let one = self.constant(inst.ty.kind(), &[1]);
            (Op::And, self.subtract(b, one))
        };
        Some(self.binary(op, a, operand))
    }
}
