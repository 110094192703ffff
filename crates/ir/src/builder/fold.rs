//! Folding lane by lane: each lane of a result may be a constant, or a lane that exists already.
//!
//! A lane whose arguments are all constants goes to the evaluator. One with a single constant may meet an identity
//! (`x + 0`) or a zero (`x * 0`). What is left is emitted as a narrower instruction, and composed with the rest:
//! `v * float3(0, 2, 3)` is `compose(0, v.yz * (2, 3))`. That is how an unused lane of a uniform comes to be dead.

use super::{Builder, Folds};
use crate::{Flags, Inst, Kind, Mask, Op, Operand, Traits, Ty, eval, whole};

#[derive(Clone, Copy)]
enum FoldedLane {
    Constant(u64),
    Of(Operand),
}

fn is_denormal(kind: Kind, bits: u64) -> bool {
    kind == Kind::Float && f32::from_bits(bits as u32).is_subnormal()
}

impl Builder {
    /// Makes a lane-wise instruction or a dot product, or something simpler with its value.
    pub(super) fn arithmetic(&mut self, mut inst: Inst) -> Operand {
        if inst.op.is(Traits::COMMUTATIVE) {
            // Constants go last, so that rules need look on one side only.
            let rank = |arg: Operand| (self.body[arg].op == Op::Const, arg);
            if rank(inst.words[0]) > rank(inst.words[1]) {
                inst.words.swap(0, 1);
            }
        }
        if inst.op == Op::Dot {
            return self.fold_dot(inst);
        }
        let first = inst.words[0];
        if first.reads(Mask::ALL).count() < first.width()
            && let Some(narrowed) = self.drop_repeated_lanes(&inst)
        {
            return narrowed;
        }
        if let Some(folded) = self.fold_lanes(&inst) {
            return folded;
        }
        self.simplify(&inst).unwrap_or_else(|| self.number(inst))
    }

    /// `a.xyxy * b.zzzz` is `(a.xy * b.zz).xyxy`, so that what reads either half is known to read the same.
    #[inline(never)]
    fn drop_repeated_lanes(&mut self, inst: &Inst) -> Option<Operand> {
        let (args, width) = (&inst.words[..usize::from(inst.op.info().arity)], inst.ty.lanes());
        let (mut distinct, mut places) = (Mask::NONE, [0; 4]);
        for (at, place) in places[..width].iter_mut().enumerate() {
            let is_twin = |other| args.iter().all(|arg| arg.source(other) == arg.source(at));
            let twin = distinct.iter().position(is_twin);
            *place = twin.unwrap_or(distinct.count());
            distinct |= if twin.is_none() { Mask::lane(at) } else { Mask::NONE };
        }
        (distinct.count() < width)
            .then(|| self.emit_lanes(inst, distinct).swizzle(places[..width].iter().copied()))
    }

    /// The lane-wise `inst`, for some of its lanes.
    fn emit_lanes(&mut self, inst: &Inst, lanes: Mask) -> Operand {
        let args =
            inst.words.map(|arg| if arg.is_none() { arg } else { arg.swizzle(lanes.iter()) });
        let narrow = Inst { ty: Ty::new(inst.ty.kind(), lanes.count()), ..*inst };
        self.emit(narrow, &args[..usize::from(inst.op.info().arity)])
    }

    /// Whether `inst` may be folded as if its floats were finite.
    #[inline]
    pub(super) fn is_relaxed(&self, inst: &Inst) -> bool {
        self.settings.folds == Folds::Finite && !inst.is_precise()
    }

    fn fold_lanes(&mut self, inst: &Inst) -> Option<Operand> {
        let args = &inst.words[..usize::from(inst.op.info().arity)];
        let (mut is_pieced, mut has_literal) = (false, false);
        for &arg in args {
            is_pieced |= self.body[arg].op == Op::Compose;
            has_literal |= matches!(self.body[arg].op, Op::Const | Op::Undefined);
        }
        if is_pieced || has_literal { self.fold_each_lane(inst, args, is_pieced) } else { None }
    }

    fn fold_each_lane(
        &mut self,
        inst: &Inst,
        args: &[Operand],
        is_pieced: bool,
    ) -> Option<Operand> {
        let (kind, width) = (inst.ty.kind(), inst.ty.lanes());
        let mut lanes = [None; 4];
        let (mut folded, mut constant, mut bits) = (Mask::NONE, Mask::NONE, [0; 4]);
        for at in 0..width {
            lanes[at] = self.fold_lane(inst, args, at);
            // Beside plain vectors, a repeated constant that leaves one lane alone leaves them all.
            if lanes[at].is_none()
                && !is_pieced
                && args.iter().all(|&arg| self.body[arg].op != Op::Const || arg == arg.splat(width))
                && inst.op != Op::Select
            {
                return None;
            }
            folded |= if lanes[at].is_some() { Mask::lane(at) } else { Mask::NONE };
            if let Some(FoldedLane::Constant(value)) = lanes[at] {
                (constant, bits[at]) = (constant | Mask::lane(at), value);
            }
        }
        if constant == Mask::first(width) {
            return Some(self.constant(kind, &bits[..width]));
        }
        let rest = Mask::first(width) & !folded;
        // Splitting off lanes that pass through would trade nothing for a move.
        if folded.is_empty() || (!rest.is_empty() && constant.is_empty() && !is_pieced) {
            return None;
        }
        let mut parts = [Operand::NONE; 4];
        if !rest.is_empty() {
            let computed = self.emit_lanes(inst, rest);
            rest.iter().zip(computed.lanes()).for_each(|(at, lane)| parts[at] = lane);
        }
        for (part, lane) in parts.iter_mut().zip(lanes) {
            match lane {
                Some(FoldedLane::Constant(bits)) => *part = self.constant(kind, &[bits]),
                Some(FoldedLane::Of(lane)) => *part = lane,
                None => {}
            }
        }
        Some(self.compose_as(kind, &parts[..width]))
    }

    fn fold_lane(&self, inst: &Inst, args: &[Operand], at: usize) -> Option<FoldedLane> {
        let origin = |arg: usize| self.body.origin(args[arg], at);
        let (mut known, mut count) = ([None; 4], 0);
        for (known, &arg) in known.iter_mut().zip(args) {
            *known = self.body.constant(arg, at);
            count += usize::from(known.is_some());
        }
        let source = self.body.kind_of(args[args.len() - 1]);
        if count == args.len() {
            if inst.op.is(Traits::CONVERGENT) {
                return self.is_relaxed(inst).then_some(FoldedLane::Constant(0));
            }
            let bits = known.map(|bits| bits.unwrap_or(0));
            let (op, kind) = (inst.op, inst.ty.kind());
            if !self.settings.integers_wrap
                && let Some(number) = whole::evaluate(op, source, kind, [bits[0], bits[1]])
            {
                return Some(FoldedLane::Constant(number));
            }
            return eval::evaluate(op, inst.flags, source, kind, bits).map(FoldedLane::Constant);
        }
        match (inst.op, known[0], known[1]) {
            (Op::Select, Some(condition), _) => {
                Some(FoldedLane::Of(origin(if condition != 0 { 1 } else { 2 })))
            }
            (Op::Select, ..) => {
                let is_undefined = |arg| self.body[origin(arg)].op == Op::Undefined;
                if origin(1) == origin(2)
                    || (known[1].is_some() && known[1] == known[2])
                    || is_undefined(2)
                {
                    Some(FoldedLane::Of(origin(1)))
                } else {
                    is_undefined(1).then(|| FoldedLane::Of(origin(2)))
                }
            }
            _ if args.len() != 2 => None,
            (_, None, Some(right)) => self.with_constant(inst, source, origin(0), right),
            (op, Some(left), None) if op.is(Traits::COMMUTATIVE) => {
                self.with_constant(inst, source, origin(1), left)
            }
            (Op::Shl | Op::SShr | Op::UShr, Some(0), None) => Some(FoldedLane::Constant(0)),
            (Op::FDiv, Some(left), None) => (self.is_relaxed(inst)
                && eval::to_number(source, left) == 0.0)
                .then_some(FoldedLane::Constant(0)),
            _ => None,
        }
    }

    /// `x op constant`, where the constant is the operation's identity or swallows `x`.
    fn with_constant(
        &self,
        inst: &Inst,
        kind: Kind,
        x: Operand,
        constant: u64,
    ) -> Option<FoldedLane> {
        if inst.op.is(Traits::FLOAT) {
            let (number, is_relaxed) = (eval::to_number(kind, constant), self.is_relaxed(inst));
            return match inst.op {
                Op::FAdd if is_relaxed && number == 0.0 => Some(FoldedLane::Of(x)),
                Op::FMul | Op::FDiv if is_relaxed && number == 1.0 => Some(FoldedLane::Of(x)),
                // Direct3D reads a denormal as zero.
                Op::FMul if is_relaxed && is_denormal(kind, constant) => {
                    Some(FoldedLane::Constant(0))
                }
                Op::FMul if number == 0.0 && (is_relaxed || inst.flags.contains(Flags::D3D9)) => {
                    Some(FoldedLane::Constant(0))
                }
                _ => None,
            };
        }
        let ones = kind.ones();
        match (inst.op, constant) {
            (Op::IAdd | Op::Or | Op::Xor | Op::UMax, 0) | (Op::IMul | Op::SDiv | Op::UDiv, 1) => {
                Some(FoldedLane::Of(x))
            }
            (Op::Shl | Op::SShr | Op::UShr, count) if count & u64::from(kind.width() - 1) == 0 => {
                Some(FoldedLane::Of(x))
            }
            (Op::And | Op::UMin, _) if constant == ones => Some(FoldedLane::Of(x)),
            (Op::Or | Op::UMax, _) if constant == ones => Some(FoldedLane::Constant(ones)),
            (Op::IMul | Op::And | Op::UMin | Op::ULt, 0) | (Op::SRem | Op::URem, 1) => {
                Some(FoldedLane::Constant(0))
            }
            (Op::UGe, 0) => Some(FoldedLane::Constant(1)),
            _ => None,
        }
    }

    fn fold_dot(&mut self, inst: Inst) -> Operand {
        let [a, b, ..] = inst.words;
        let (kind, places) = (inst.ty.kind(), Mask::first(a.width()));
        if self.body.is_constant(a) && self.body.is_constant(b) {
            let pairs = places
                .iter()
                .filter_map(|at| self.body.constant(a, at).zip(self.body.constant(b, at)));
            let product = eval::dot(inst.flags, kind, pairs);
            return self.constant(kind, &[product]);
        }
        let is_zero = |arg, at| {
            self.body
                .constant(arg, at)
                .is_some_and(|bits| eval::to_number(kind, bits) == 0.0 || is_denormal(kind, bits))
        };
        let counts = |&at: &usize| !self.is_relaxed(&inst) || !(is_zero(a, at) || is_zero(b, at));
        let kept = places.iter().filter(counts).fold(Mask::NONE, |kept, at| kept | Mask::lane(at));
        match kept.count() {
            0 => self.constant(kind, &[0]),
            1 => self.binary(Op::FMul, a.swizzle(kept.iter()), b.swizzle(kept.iter())),
            _ if kept == places => self.number(inst),
            _ => self.binary(Op::Dot, a.swizzle(kept.iter()), b.swizzle(kept.iter())),
        }
    }
}
