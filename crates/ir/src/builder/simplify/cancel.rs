//! Operations that undo each other, found lane by lane: `(x - y) + y`, `(x / y) * y` and `x / x`.
//!
//! FXC works on single lanes, so it cancels in one lane of a vector while the others stay. That is how
//! `lerp(a, b, float2(1, t))` gives `b.x` even where `a.x` is NaN.

use crate::builder::Builder;
use crate::{Flags, Inst, Kind, Mask, Op, Operand, Ty, Value, eval};

/// What is left of a lane.
#[derive(Clone, Copy)]
enum Rest {
    Lane(Operand),
    Negated(Operand),
    /// The lane times a constant.
    Scaled(Operand, Operand),
    Number(f64),
}

impl Builder {
    /// `inst` is a relaxed `FAdd`, `FMul` or `FDiv`.
    pub(super) fn cancel(&mut self, inst: &Inst) -> Option<Operand> {
        let [a, b, ..] = inst.words;
        if !self.may_cancel(inst.op, a, b) && !self.may_cancel(inst.op, b, a) {
            return None;
        }
        let rests: [Option<Rest>; 4] = std::array::from_fn(|at| {
            let [a, b] = (at < a.width()).then(|| [a, b].map(|side| self.plain_lane(side, at)))?;
            match inst.op {
                Op::FAdd => self.rest_of_sum(a, b).or_else(|| self.rest_of_sum(b, a)),
                Op::FMul => {
                    self.rest_of_product(inst, a, b).or_else(|| self.rest_of_product(inst, b, a))
                }
                _ => (a == b).then_some(Rest::Number(1.0)),
            }
        });
        let cancelled = Mask((0..4).map(|at| u8::from(rests[at].is_some()) << at).sum());
        self.replace_lanes(inst, cancelled, |builder, at| match rests[at] {
            Some(Rest::Lane(lane)) => lane,
            Some(Rest::Negated(lane)) => builder.unary(Op::FNeg, lane),
            Some(Rest::Scaled(lane, factor)) => builder.binary(Op::FMul, lane, factor),
            Some(Rest::Number(number)) => builder.number_like(a.lane(0), number),
            None => unreachable!("the lane is in the mask"),
        })
    }

    /// The value of `inst`, with what `replacement` gives in `lanes`, if there are any.
    fn replace_lanes(
        &mut self,
        inst: &Inst,
        lanes: Mask,
        mut replacement: impl FnMut(&mut Builder, usize) -> Operand,
    ) -> Option<Operand> {
        if lanes.is_empty() {
            return None;
        }
        let (kind, width) = (inst.ty.kind(), inst.ty.lanes());
        let (mut parts, rest) = ([Operand::NONE; 4], Mask::first(width) & !lanes);
        lanes.iter().for_each(|at| parts[at] = replacement(self, at));
        if !rest.is_empty() {
            let narrow =
                inst.words.map(|arg| arg.get().map_or(arg, |arg| arg.swizzle(rest.iter())));
            let narrowed = Inst { ty: Ty::new(kind, rest.count()), ..*inst };
            let computed = self.emit(narrowed, &narrow[..inst.op.info().arity.into()]);
            rest.iter().zip(computed.lanes()).for_each(|(at, lane)| parts[at] = lane);
        }
        Some(self.compose_as(kind, &parts[..width]))
    }

    /// A test on whole values that rules out nearly every instruction.
    #[inline]
    fn may_cancel(&self, op: Op, outer: Operand, other: Operand) -> bool {
        let unsigned = |operand: Operand| -> Option<Value> {
            let inst = &self.body[operand];
            let operand = if inst.op == Op::FNeg { inst.words[0] } else { operand };
            (self.body[operand].op != Op::Compose).then_some(operand.value())
        };
        let meets = |operand| unsigned(operand).zip(unsigned(other)).is_none_or(|(a, b)| a == b);
        let mut inner = &self.body[outer];
        if inner.op == Op::FMul && self.body[inner.words[1]].op == Op::Const {
            inner = &self.body[inner.words[0]];
        }
        match (op, inner.op) {
            (_, Op::Compose) => true,
            (Op::FAdd, Op::FAdd) => meets(inner.words[0]) || meets(inner.words[1]),
            (Op::FAdd, Op::FNeg) | (Op::FDiv, _) => meets(outer),
            (Op::FMul, Op::FDiv) => meets(inner.words[1]),
            (Op::FMul, Op::Rcp) => meets(inner.words[0]),
            _ => false,
        }
    }

    /// One lane, looked at through a product with 1, which stays where other lanes have other factors.
    fn plain_lane(&self, operand: Operand, at: usize) -> Operand {
        let lane = self.body.origin(operand, at);
        match self.lane_made_by(lane, Op::FMul) {
            Some([x, one]) if self.is_number(one, 1.0) => x,
            _ => lane,
        }
    }

    fn lane_made_by<const N: usize>(&self, lane: Operand, op: Op) -> Option<[Operand; N]> {
        Some(self.relaxed_by(lane, op)?.map(|arg| self.body.origin(arg, 0)))
    }

    fn are_opposite_lanes(&self, a: Operand, b: Operand) -> bool {
        let number = |lane| Some(eval::to_number(Kind::Float, self.body.constant(lane, 0)?));
        self.lane_made_by(a, Op::FNeg) == Some([b])
            || self.lane_made_by(b, Op::FNeg) == Some([a])
            || number(a).zip(number(b)).is_some_and(|(a, b)| a == -b)
    }

    fn rest_of_sum(&self, sum: Operand, term: Operand) -> Option<Rest> {
        if self.lane_made_by(sum, Op::FNeg) == Some([term]) {
            return Some(Rest::Number(0.0));
        }
        let [x, y] = self.lane_made_by(sum, Op::FAdd)?;
        let mut orders = [(x, y), (y, x)].into_iter();
        orders
            .find(|&(_, gone)| self.are_opposite_lanes(gone, term))
            .map(|(kept, _)| Rest::Lane(kept))
    }

    fn rest_of_product(&self, inst: &Inst, quotient: Operand, factor: Operand) -> Option<Rest> {
        if self.lane_made_by(quotient, Op::Rcp) == Some([factor]) {
            return Some(Rest::Number(1.0));
        }
        let scaled = self
            .lane_made_by(quotient, Op::FMul)
            .filter(|&[_, scale]| self.body.is_constant(scale));
        let [x, divisor] = self.lane_made_by(scaled.map_or(quotient, |[x, _]| x), Op::FDiv)?;
        // In Direct3D 9 a quotient is a product with a reciprocal, and only a bare reciprocal cancels.
        if inst.flags.contains(Flags::D3D9) && !self.is_number(x, 1.0) {
            return None;
        }
        match scaled {
            Some([_, scale]) => (divisor == factor).then_some(Rest::Scaled(x, scale)),
            None if divisor == factor => Some(Rest::Lane(x)),
            None => {
                (self.lane_made_by(factor, Op::FNeg) == Some([divisor])).then_some(Rest::Negated(x))
            }
        }
    }
}
