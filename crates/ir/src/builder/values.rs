//! The calls that make values and effects.

use super::Builder;
use crate::{
    Builtin, Flags, Inst, Kind, Op, Operand, Port, Resource, ResourceId, ResourceKind, Sampling,
    Traits, Ty, Yields,
};

impl Builder {
    /// Any instruction but a constant or control flow. Optional arguments at the end may be left out.
    /// The result of one that has none is `Operand::NONE`.
    pub fn emit(&mut self, mut inst: Inst, args: &[Operand]) -> Operand {
        let info = inst.op.info();
        debug_assert!(
            !info.traits.contains(Traits::CONTROL) && args.len() <= usize::from(info.arity),
            "{inst:?}"
        );
        if !self.is_reachable() {
            return match inst.ty.kind() {
                Kind::Void => Operand::NONE,
                Kind::Handle => Operand::undefined(Ty::INT),
                _ => Operand::undefined(inst.ty),
            };
        }
        inst.words = [Operand::NONE; 4];
        if info.arity > 4 {
            return self.emit_pooled(inst, args);
        }
        for (word, &arg) in inst.words.iter_mut().zip(args) {
            *word = if arg.is_none() { arg } else { self.look_through(arg) };
        }
        if info.traits.contains(Traits::LANEWISE) || inst.op == Op::Dot {
            let has_mode = info.traits.contains(Traits::FLOAT) || inst.op == Op::Not;
            inst.flags = if has_mode { self.flags } else { self.flags & Flags::PRECISION };
            return self.arithmetic(inst);
        }
        if info.traits.intersects(Traits::EFFECT | Traits::WRITES | Traits::PINNED) {
            return self.effect(inst);
        }
        match inst.op {
            Op::Compose => self.compose_as(inst.ty.kind(), &inst.words[..inst.ty.lanes()]),
            Op::LoadTable | Op::LoadConstant => self.indexed_constant(inst),
            _ => self.number(inst),
        }
    }

    /// An operation whose type follows from its arguments. A scalar beside a vector is repeated.
    #[inline]
    pub fn op(&mut self, op: Op, args: &[Operand]) -> Operand {
        let width = args.iter().map(|arg| arg.width()).max().unwrap_or(1);
        let mut wide = [Operand::NONE; 4];
        for (wide, &arg) in wide.iter_mut().zip(args) {
            debug_assert!(arg.width() == 1 || arg.width() == width, "{op:?} of {args:?}");
            *wide = if arg.width() == 1 { arg.splat(width) } else { arg };
        }
        let kind = self.body.kind_of(args[args.len() - 1]);
        let ty = match op.info().yields {
            Yields::Same => Ty::new(kind, width),
            Yields::Bool => Ty::new(Kind::Bool, width),
            Yields::Int => Ty::new(Kind::Int, width),
            Yields::Float => Ty::new(Kind::Float, width),
            Yields::Double => Ty::new(Kind::Double, width),
            Yields::Scalar => Ty::new(kind, 1),
            Yields::Nothing => Ty::VOID,
            Yields::Given => unreachable!("the type of {op:?} must be given"),
        };
        self.emit(Inst::new(op, ty), &wide[..args.len()])
    }

    pub fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.op(op, &[a])
    }

    pub fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.op(op, &[a, b])
    }

    pub fn select(&mut self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand {
        self.op(Op::Select, &[condition, if_true, if_false])
    }

    /// `a - b`, of any numeric kind.
    pub fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        let (negate, add) =
            if self.body.kind_of(b).is_int() { (Op::INeg, Op::IAdd) } else { (Op::FNeg, Op::FAdd) };
        let negated = self.unary(negate, b);
        self.binary(add, a, negated)
    }

    /// A conversion, such as `SToF` or `UConvert`, to `kind`.
    pub fn convert(&mut self, op: Op, a: Operand, kind: Kind) -> Operand {
        self.emit(Inst::new(op, Ty::new(kind, a.width())), &[a])
    }

    /// The same bits as another kind of that width.
    pub fn bitcast(&mut self, a: Operand, kind: Kind) -> Operand {
        if self.body.kind_of(a) == kind { a } else { self.convert(Op::Bitcast, a, kind) }
    }

    /// `Bool`s as all ones or zero. Comparing or masking with the result folds back to the `Bool`s.
    pub fn bool_to_mask(&mut self, condition: Operand) -> Operand {
        let (ones, zero) = (self.uint(u32::MAX), self.uint(0));
        self.select(condition, ones, zero)
    }

    /// Whether each lane differs from zero.
    pub fn is_nonzero(&mut self, a: Operand) -> Operand {
        let op = match self.body.kind_of(a) {
            Kind::Bool => return a,
            kind if kind.is_int() => Op::INe,
            _ => Op::FNe,
        };
        let zero = self.number_like(a, 0.0);
        self.binary(op, a, zero)
    }

    /// `Not`, which is never rewritten as the opposite comparison, so it is right for a NaN too.
    pub fn exact_not(&mut self, condition: Operand) -> Operand {
        let flags = self.set_flags(Flags::PRECISE);
        let opposite = self.unary(Op::Not, condition);
        self.flags = flags;
        opposite
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Operand {
        self.emit(Inst::new(Op::Builtin, builtin.ty()).with_imm(builtin as u32), &[])
    }

    /// `ty` is the element's; `point` and `index` may be `NONE`.
    pub fn input(&mut self, port: Port, ty: Ty, point: Operand, index: Operand) -> Operand {
        self.emit(Inst::new(Op::Input, ty).with_imm(port.bits()), &[point, index])
    }

    /// `value` has a lane for each in `lanes`; `index` may be `NONE`.
    pub fn output(&mut self, port: Port, lanes: crate::Mask, value: Operand, index: Operand) {
        self.emit(
            Inst::new(Op::Output, Ty::VOID).with_imm(port.bits()).with_aux(lanes.0),
            &[value, index],
        );
    }

    /// `index` is `NONE` unless the resource is an array.
    pub fn handle(
        &mut self,
        id: ResourceId,
        resource: &Resource,
        index: Operand,
        non_uniform: bool,
    ) -> Operand {
        let mut flags = Flags::empty();
        flags.set(
            Flags::WRITABLE,
            matches!(resource.kind, ResourceKind::Uav { .. } | ResourceKind::GroupShared { .. }),
        );
        flags.set(Flags::GROUP_SHARED, matches!(resource.kind, ResourceKind::GroupShared { .. }));
        flags.set(Flags::NON_UNIFORM, non_uniform);
        self.emit(Inst::new(Op::Handle, Ty::HANDLE).with_imm(id.0).with_flags(flags), &[index])
    }

    /// A sample, or a gather of channel 0.
    pub fn sample(&mut self, op: Op, ty: Ty, sampling: Sampling) -> Operand {
        self.emit(Inst::new(op, ty), &sampling.args())
    }

    pub fn discard(&mut self, condition: Operand) {
        self.emit(Inst::new(Op::Discard, Ty::VOID), &[condition]);
    }

    fn emit_pooled(&mut self, inst: Inst, args: &[Operand]) -> Operand {
        if inst.op.is(Traits::EFFECT) {
            let words = self.pool(args.iter().copied());
            return self.effect(Inst { words, ..inst });
        }
        let args: [Operand; 8] = std::array::from_fn(|at| {
            args.get(at)
                .and_then(|arg| arg.get())
                .map_or(Operand::NONE, |arg| self.look_through(arg))
        });
        self.number_pooled(inst, &args)
    }

    fn effect(&mut self, inst: Inst) -> Operand {
        if inst.op == Op::Discard && self.body.constant(inst.words[0], 0) == Some(0) {
            return Operand::NONE;
        }
        let value = self.push_counted(inst);
        if inst.op == Op::Discard {
            self.control.discards.push(value);
        } else if inst.op.is(Traits::WRITES) {
            self.numbers.note_write(inst.op, value);
        }
        if inst.ty == Ty::VOID { Operand::NONE } else { Operand::new(value, inst.ty.lanes()) }
    }

    /// A read of a table or constant buffer, whose index may have become a literal.
    fn indexed_constant(&mut self, mut inst: Inst) -> Operand {
        let index = inst.words[usize::from(inst.op == Op::LoadConstant)];
        let Some(index) = index.get().and_then(|index| self.body.constant(index, 0)) else {
            return self.number(inst);
        };
        if inst.op == Op::LoadTable {
            let row = self.body.tables[inst.table()]
                .rows
                .get(index as usize)
                .copied()
                .unwrap_or_default();
            return self.constant(inst.ty.kind(), &row.map(u64::from)[..inst.ty.lanes()]);
        }
        const REGISTERS: u32 = 4096;
        if let register @ ..REGISTERS = inst.imm.wrapping_add(index as u32) {
            (inst.imm, inst.words[1]) = (register, Operand::NONE);
        }
        self.number(inst)
    }
}
