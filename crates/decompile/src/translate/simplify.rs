//! Exact rewrites that undo how a compiler spelt a comparison, a choice or a difference.

use ferrofx_ir::{Flags, Kind, Op, Yields, eval};

use super::Translator;
use crate::graph::{Function, Lane, Vector};

/// The comparison that is true where `op` is false. For floats, that holds only without a NaN.
pub(crate) fn opposite(op: Op) -> Option<Op> {
    use Op::*;
    let pairs = [(IEq, INe), (SLt, SGe), (ULt, UGe), (FEq, FNe), (FLt, FGe)];
    pairs.into_iter().find_map(|(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

impl Translator<'_, '_> {
    /// An operation whose kind follows from its operands.
    pub(super) fn op(&mut self, op: Op, args: &[Lane]) -> Lane {
        let kind = match op.info().yields {
            Yields::Bool => Kind::Bool,
            _ => self.graph.kind(args[args.len() - 1]),
        };
        self.apply(op, kind, args)
    }

    /// The same, with a constant of the operand's kind.
    pub(super) fn with(&mut self, op: Op, lane: Lane, number: i64) -> Lane {
        let constant = self.constant(self.graph.kind(lane), number as u64);
        self.op(op, &[lane, constant])
    }

    pub(super) fn apply(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Lane {
        let mut args = Vector::from_slice(args);
        if op.is(ferrofx_ir::Traits::COMMUTATIVE) && self.graph[args[0]].is_constant() {
            args.swap(0, 1);
        }
        if let Some(bits) = self.evaluate(op, kind, &args) {
            return self.constant(kind, bits);
        }
        let simpler = self.through_choice(op, kind, &args).or_else(|| match kind.is_float() {
            true => self.simpler_float(op, kind, &args),
            false => self.simpler_integer(op, kind, &args),
        });
        simpler.unwrap_or_else(|| self.plain(Function::Ir(op), kind, &args))
    }

    fn evaluate(&self, op: Op, kind: Kind, args: &[Lane]) -> Option<u64> {
        let mut bits = [0; 4];
        for (bits, &arg) in bits.iter_mut().zip(args) {
            *bits = self.graph.constant(arg)?;
        }
        eval::evaluate(op, Flags::PRECISE, self.graph.kind(args[args.len() - 1]), kind, bits)
    }

    /// `(c ? 1 : 0) != 0` is `c`, and `(float)(c ? 1 : 0)` is `c ? 1.0 : 0.0`.
    fn through_choice(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Option<Lane> {
        use Op::*;
        let is_cheap =
            matches!(op, FAbs | INeg | Not | And | SToF | UToF | FToS | FToU | SConvert | UConvert);
        let at = args.iter().position(|&arg| self.graph.constant(arg).is_none())?;
        let [condition, a, b] =
            self.graph.is(Select, args[at]).filter(|_| is_cheap || kind == Kind::Bool)?;
        let mut results = [0; 2];
        for (result, arm) in results.iter_mut().zip([a, b]) {
            let mut args = Vector::from_slice(args);
            args[at] = arm;
            *result = self.evaluate(op, kind, &args)?;
        }
        let [a, b] = results.map(|bits| self.constant(kind, bits));
        Some(self.select(condition, a, b))
    }

    pub(super) fn not(&mut self, condition: Lane) -> Lane {
        self.op(Op::Not, &[condition])
    }

    /// The condition for which `lane` is all ones, if it is that or zero.
    fn as_mask(&mut self, lane: Lane) -> Option<Lane> {
        let bits = |lane| self.graph.constant(lane);
        let (ones, zero) = (Some(self.graph.kind(lane).ones()), Some(0));
        match self.graph.is(Op::Select, lane) {
            _ if self.graph.kind(lane) != Kind::Int => None,
            Some([condition, a, b]) if (bits(a), bits(b)) == (ones, zero) => Some(condition),
            Some([condition, a, b]) if (bits(a), bits(b)) == (zero, ones) => {
                Some(self.not(condition))
            }
            _ => None,
        }
    }

    /// A `Select` of the IR, which keeps bits. It is done in integers unless both arms are floats.
    pub(super) fn select_bits(&mut self, condition: Lane, arms: [Lane; 2], kind: Kind) -> Lane {
        let kinds: &[Kind] = match kind {
            Kind::Float => &[Kind::Float, Kind::Int],
            Kind::Int => &[Kind::Int, Kind::Float],
            _ => &[],
        };
        let fitting = kinds.iter().find(|&&kind| self.both_fit(arms, kind, 0));
        let kind = fitting.copied().unwrap_or(if kinds.is_empty() { kind } else { Kind::Int });
        let [a, b] = arms.map(|arm| self.cast(arm, kind));
        self.select(condition, a, b)
    }

    pub(super) fn select(&mut self, condition: Lane, a: Lane, b: Lane) -> Lane {
        let (kind, known) = (self.graph.kind(a), [a, b].map(|arm| self.graph.constant(arm)));
        if let Some(truth) = self.graph.constant(condition) {
            return if truth != 0 { a } else { b };
        } else if let Some([opposite]) = self.graph.is(Op::Not, condition)
            && (known[1] != Some(0) || known[0].is_none())
        {
            return self.select(opposite, b, a);
        }
        match (kind, known) {
            _ if a == b => a,
            (Kind::Bool, [Some(1), _]) => self.op(Op::Or, &[condition, b]),
            (Kind::Bool, [_, Some(0)]) => self.op(Op::And, &[condition, a]),
            (Kind::Bool, [Some(_), _] | [_, Some(_)]) => {
                let opposite = self.not(condition);
                self.op(
                    if known[0].is_some() { Op::And } else { Op::Or },
                    &[opposite, if known[0].is_some() { b } else { a }],
                )
            }
            _ => self
                .select_masks(condition, [a, b])
                .or_else(|| self.integer_idiom(condition, a, b))
                .unwrap_or_else(|| self.plain(Function::Ir(Op::Select), kind, &[condition, a, b])),
        }
    }

    /// A choice between masks is the mask of a choice.
    fn select_masks(&mut self, condition: Lane, arms: [Lane; 2]) -> Option<Lane> {
        let masks = arms.map(|arm| self.as_mask(arm));
        masks[0].or(masks[1])?;
        let [a, b] = [0, 1].map(|at| match self.graph.constant(arms[at]) {
            Some(bits) if bits == 0 || bits == Kind::Int.ones() => {
                Some(self.constant(Kind::Bool, bits))
            }
            _ => masks[at],
        });
        let chosen = self.select(condition, a?, b?);
        Some(self.mask(chosen))
    }

    fn simpler_integer(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Option<Lane> {
        use Op::*;
        let (a, b) = (args[0], args[args.len() - 1]);
        let known = self.graph.constant(b);
        match op {
            IAdd | Or | Xor | Shl | SShr | UShr if known == Some(0) => Some(a),
            // A shift takes the low bits of its count by itself.
            Shl | SShr | UShr
                if let Some([count, mask]) = self.graph.is(And, b)
                    && self.graph.constant(mask) == Some(u64::from(kind.width() - 1)) =>
            {
                Some(self.apply(op, kind, &[a, count]))
            }
            IMul | UDiv if known == Some(1) => Some(a),
            And if known == Some(kind.ones()) => Some(a),
            And | IMul if known == Some(0) => Some(b),
            Or if known == Some(kind.ones()) => Some(b),
            And | Or | Xor if kind == Kind::Int => self.logic_of_masks(op, a, b),
            Not => self.negated(a),
            INeg => self.graph.is(INeg, a).map(|[it]| it),
            IAdd => self.integer_sum(kind, a, b),
            SMax | SMin | UMin => self.absolute(op, a, b).or_else(|| self.clamp(op, a, b)),
            UConvert | SConvert | UShr => self.part_of_joined(op, kind, args),
            FToS => self.whole_number(a),
            FNe | FEq if a == b => self.nan_test(op, a),
            FGe | FLt if self.globals.is_direct3d_9() => {
                self.test_of_flags(op, a, b).or_else(|| self.test_of_sign(op, a, b))
            }
            _ => None,
        }
    }

    fn negated(&mut self, lane: Lane) -> Option<Lane> {
        let Function::Ir(op) = self.graph[lane].function()? else { return None };
        let operands = Vector::from_iter(self.graph[lane].operands());
        let is_exact = !matches!(op, Op::FLt | Op::FGe) || self.globals.is_direct3d_9();
        match opposite(op).filter(|_| is_exact) {
            Some(opposite) => {
                let (scalar, marks) = (self.graph[lane].scalar, self.graph[lane].marks);
                Some(self.make(Function::Ir(opposite), scalar, marks, &operands))
            }
            None => (op == Op::Not).then(|| operands[0]),
        }
    }

    fn logic_of_masks(&mut self, op: Op, a: Lane, b: Lane) -> Option<Lane> {
        let (condition, other) = match (self.as_mask(a), self.as_mask(b)) {
            (Some(a), Some(b)) => {
                let both = self.op(op, &[a, b]);
                return Some(self.mask(both));
            }
            (Some(condition), None) => (condition, b),
            (None, condition) => (condition?, a),
        };
        let (ones, zero) = (self.int(-1), self.int(0));
        match op {
            Op::And => Some(self.select_bits(condition, [other, zero], Kind::Int)),
            Op::Or => Some(self.select(condition, ones, other)),
            _ => None,
        }
    }

    fn integer_sum(&mut self, kind: Kind, a: Lane, b: Lane) -> Option<Lane> {
        // A short shift in a sum was a product.
        for (term, other) in [(a, b), (b, a)] {
            if let Some([x, shift]) = self.graph.is(Op::Shl, term)
                && let Some(shift @ 1..=6) = self.graph.constant(shift)
            {
                let product = self.with(Op::IMul, x, 1 << shift);
                return Some(
                    self.op(Op::IAdd, &if term == a { [product, other] } else { [other, product] }),
                );
            }
        }
        if let Some([first, constant]) = self.graph.is(Op::IAdd, a)
            && let Some(bits) = self.evaluate(Op::IAdd, kind, &[constant, b])
        {
            return Some(self.with(Op::IAdd, first, bits as i64));
        }
        let (kept, taken) = [(a, b), (b, a)].into_iter().find_map(|(kept, other)| {
            let negative = self.graph.is(Op::INeg, other).map(|[it]| it);
            Some((
                kept,
                negative.or_else(|| self.as_mask(other).map(|_| self.op(Op::INeg, &[other])))?,
            ))
        })?;
        Some(self.plain(Function::Subtract, kind, &[kept, taken]))
    }

    /// Direct3D 9 holds an `int` as a float, and rounds that to index with it.
    fn whole_number(&mut self, float: Lane) -> Option<Lane> {
        let [rounded] = self.graph.is(Op::RoundEven, float).unwrap_or([float]);
        let [integer] =
            self.graph.is(Op::SToF, rounded).filter(|_| self.globals.is_direct3d_9())?;
        Some(integer)
    }

    /// The condition for which a float is 1, if it is that or 0.
    fn as_flag(&mut self, lane: Lane) -> Option<Lane> {
        let [condition, a, b] = self.graph.is(Op::Select, lane)?;
        match [a, b].map(|arm| self.graph.number(arm)) {
            [Some(1.0), Some(0.0)] => Some(condition),
            [Some(0.0), Some(1.0)] => Some(self.not(condition)),
            _ => None,
        }
    }

    /// Direct3D 9 has `a || b` as `0 < a + b`, and `a && b` as `0 < a * b`.
    fn test_of_flags(&mut self, op: Op, zero: Lane, joined: Lane) -> Option<Lane> {
        let mut ways = [(Op::FAdd, Op::Or), (Op::FMul, Op::And)]
            .into_iter()
            .filter(|_| self.graph.number(zero) == Some(0.0));
        let ([a, b], logic) =
            ways.find_map(|(arithmetic, logic)| Some((self.graph.is(arithmetic, joined)?, logic)))?;
        let conditions = [self.as_flag(a)?, self.as_flag(b)?];
        let condition = self.op(logic, &conditions);
        Some(if op == Op::FLt { condition } else { self.not(condition) })
    }

    /// Direct3D 9's pixel shaders compare only with zero.
    fn test_of_sign(&mut self, op: Op, a: Lane, zero: Lane) -> Option<Lane> {
        if let Some([negated]) =
            self.graph.is(Op::FNeg, a).filter(|_| self.graph.number(zero) == Some(0.0))
        {
            return Some(match self.graph.is(Op::FAbs, negated) {
                Some([number]) => {
                    self.op(if op == Op::FGe { Op::FEq } else { Op::FNe }, &[number, zero])
                }
                None => self.op(op, &[zero, negated]),
            });
        }
        let is_zero = |lane| self.graph.number(lane) == Some(0.0);
        let (difference, is_first) = if is_zero(zero) { (a, true) } else { (zero, false) };
        let [x, y] =
            self.as_difference(Some(difference).filter(|_| is_zero(zero) || is_zero(a))?)?;
        Some(self.plain(Function::Ir(op), Kind::Bool, &if is_first { [x, y] } else { [y, x] }))
    }

    /// `x - y`, where adding a constant takes away its negative.
    pub(super) fn as_difference(&mut self, lane: Lane) -> Option<[Lane; 2]> {
        self.graph.made_by(Function::Subtract, lane).or_else(|| {
            let [x, constant] = self.graph.is(Op::FAdd, lane)?;
            self.graph.constant(constant).map(|_| [x, self.op(Op::FNeg, &[constant])])
        })
    }

    fn simpler_float(&mut self, op: Op, kind: Kind, args: &[Lane]) -> Option<Lane> {
        let (a, b) = (args[0], args[args.len() - 1]);
        match op {
            Op::FNeg => self.graph.is(Op::FNeg, a).map(|[it]| it),
            Op::FAbs if self.graph[a].function() == Some(Function::Intrinsic("acos")) => Some(a),
            Op::FAbs if self.graph[a].is_modifier() => {
                Some(self.op(op, &[self.graph.unmodified(a)]))
            }
            Op::FMad if !self.is_precise => {
                let product = self.op(Op::FMul, &args[..2]);
                Some(self.op(Op::FAdd, &[product, b]))
            }
            Op::FMul if !self.is_precise && self.graph.number(b) == Some(1.0) => Some(a),
            Op::FMul if !self.is_precise && self.graph.number(b) == Some(-1.0) => {
                Some(self.op(Op::FNeg, &[a]))
            }
            Op::FMul if self.globals.is_direct3d_9() && self.graph.number(b) == Some(0.0) => {
                Some(b)
            }
            Op::FAdd if !self.is_precise && self.graph.number(b) == Some(0.0) => Some(a),
            Op::FMul => Some(self.product(kind, a, b)),
            Op::FAdd => Some(self.sum(kind, a, b)),
            Op::FMin => self.clamp(op, a, b),
            Op::RoundEven => self.graph.is::<1>(Op::Floor, a).map(|_| a),
            Op::FConvert => self.graph.is(op, a).map(|[it]| it).filter(|&it| {
                self.graph.kind(it) == kind && kind.width() < self.graph.kind(a).width()
            }),
            Op::Exp2 | Op::Sqrt | Op::Rcp | Op::Rsq | Op::Log2 => self.unary_idiom(op, kind, a),
            _ => None,
        }
    }

    /// A sign goes outside a product, where a sum can take it.
    fn product(&mut self, kind: Kind, a: Lane, b: Lane) -> Lane {
        if let Some(found) = self.product_idiom(kind, a, b) {
            return found;
        }
        let negated = [a, b].map(|factor| self.graph.is(Op::FNeg, factor).map(|[it]| it));
        if negated == [None; 2] {
            return self.plain(Function::Ir(Op::FMul), kind, &[a, b]);
        }
        let product = self.op(Op::FMul, &[negated[0].unwrap_or(a), negated[1].unwrap_or(b)]);
        if negated.contains(&None) { self.op(Op::FNeg, &[product]) } else { product }
    }

    /// `(x + big) - big` rounds `x`, and a compiler would cancel it.
    fn rounds(&self, sum: Lane, taken: Lane) -> bool {
        const LEAST_ROUNDING: f64 = (1 << 16) as f64;
        let added = self.graph.is(Op::FAdd, sum).and_then(|[_, added]| self.graph.number(added));
        added.is_some_and(|it| it.abs() >= LEAST_ROUNDING && self.graph.number(taken) == Some(-it))
    }

    fn sum(&mut self, kind: Kind, a: Lane, b: Lane) -> Lane {
        self.is_precise |= self.rounds(a, b);
        let products = self.products_of_sum(a, b);
        let found = products
            .as_ref()
            .and_then(|it| self.matrix_product(kind, it).or_else(|| self.sum_as_dot(kind, it)));
        let sum = found.or_else(|| self.sum_idiom(kind, a, b)).unwrap_or_else(|| {
            match [a, b].map(|term| self.graph.is(Op::FNeg, term)) {
                [_, Some([taken])] => self.difference(kind, a, taken),
                [Some([taken]), _] => self.difference(kind, b, taken),
                _ => self.plain(Function::Ir(Op::FAdd), kind, &[a, b]),
            }
        });
        self.matrices.sums.extend(products.map(|products| (sum, products)));
        sum
    }

    fn difference(&mut self, kind: Kind, a: Lane, b: Lane) -> Lane {
        match self.globals.is_direct3d_9() && self.graph.is(Op::Frac, b) == Some([a]) {
            true => self.op(Op::Floor, &[a]),
            false => self.plain(Function::Subtract, kind, &[a, b]),
        }
    }
}
