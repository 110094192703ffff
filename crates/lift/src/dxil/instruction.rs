//! LLVM's own instructions.

use ferrofx_bitcode::{
    BinaryOp, CastOp, InstId, MetaKind, Op as Llvm, OpFlags, Predicate, TypeId, Value,
};
use ferrofx_d3d::dxil::ShaderFlags;
use ferrofx_ir::{Flags, Kind, Op, Operand, Precision, Ty};

use super::Lifter;
use super::values::{Lifted, Reference, Scalars};
use crate::Result;

impl Lifter<'_> {
    /// Any but a phi, a terminator, or a call of a function that has a body.
    #[inline(never)]
    pub(super) fn instruction(&mut self, id: InstId) -> Result<Lifted> {
        let (body, ty) = (self.frame.body, self.frame.body[id].ty);
        match body[id].op {
            Llvm::Call { callee, arguments, .. } => {
                self.set_mode(ty, self.is_marked(id, self.program.precise));
                self.call(callee, &body[arguments])
            }
            Llvm::ExtractValue { aggregate, index } => self.extract_member(aggregate, index),
            Llvm::Binary { op, flags, lhs, rhs } => {
                self.set_mode(ty, op.is_float() && !flags.contains(OpFlags::UNSAFE_ALGEBRA));
                self.lanewise(ty, [lhs, rhs], |this, ty, _, [a, b]| Ok(this.binary(op, ty, a, b)))
            }
            Llvm::Compare { predicate, flags, lhs, rhs } => {
                self.set_mode(ty, predicate.is_float() && !flags.contains(OpFlags::UNSAFE_ALGEBRA));
                self.lanewise(ty, [lhs, rhs], |this, _, from, [a, b]| {
                    Ok(match predicate.is_float() {
                        true => this.compare_floats(predicate, a, b),
                        false => this.compare_integers(predicate, from, a, b),
                    })
                })
            }
            Llvm::Cast { op: CastOp::Bitcast | CastOp::AddrSpaceCast, value }
                if self.program.module.types.pointee(ty).is_some() =>
            {
                self.value(value)
            }
            Llvm::Cast { op, value } => {
                self.set_mode(TypeId::VOID, false);
                self.lanewise(ty, [value], |this, to, from, [x]| this.cast(op, x, from, to))
            }
            Llvm::Select { condition, if_true, if_false } => {
                self.set_mode(TypeId::VOID, false);
                self.select(ty, condition, [if_true, if_false])
            }
            Llvm::Gep { pointer, indices, .. } => {
                let base = self.value(pointer)?;
                let mut element =
                    self.element_pointer(base, self.type_of(pointer), &body[indices])?;
                if let Lifted::Reference(reference) = &mut element {
                    reference.is_non_uniform |= self.is_marked(id, self.program.non_uniform);
                }
                Ok(element)
            }
            op => {
                self.set_mode(TypeId::VOID, false);
                self.rare_instruction(op, ty)
            }
        }
    }

    fn rare_instruction(&mut self, op: Llvm, ty: TypeId) -> Result<Lifted> {
        match op {
            Llvm::Alloca { count, .. } => self.allocate(ty, count),
            Llvm::Load { pointer, .. } => self.load(pointer, ty),
            Llvm::Store { pointer, value, .. } => self.store(pointer, value),
            Llvm::AtomicRmw { op, pointer, value, .. } => self.modify(op, pointer, value),
            Llvm::CmpXchg { pointer, expected, value, .. } => {
                self.exchange(pointer, expected, value)
            }
            Llvm::InsertValue { aggregate, value, index } => {
                let (mut scalars, member) = (self.scalars(aggregate)?, self.scalars(value)?);
                let first = self.member(aggregate, index)?.1;
                scalars[first..][..member.len()].copy_from_slice(&member);
                Ok(self.parts(scalars))
            }
            Llvm::ExtractElement { vector, index } => {
                let (lanes, index) = (self.scalars(vector)?, self.index(index)?);
                let mut chosen = Operand::undefined(Ty::new(self.kind(ty)?, 1));
                for (at, lane) in (0..).zip(lanes) {
                    chosen = if at == 0 { lane } else { self.if_equal(index, at, lane, chosen) };
                }
                Ok(Lifted::Scalar(chosen))
            }
            Llvm::InsertElement { vector, value, index } => {
                let (mut lanes, value) = (self.scalars(vector)?, self.scalar(value)?);
                let index = self.index(index)?;
                (0..)
                    .zip(&mut lanes)
                    .for_each(|(at, it)| *it = self.if_equal(index, at, value, *it));
                Ok(self.parts(lanes))
            }
            Llvm::ShuffleVector { lhs, rhs, mask } => {
                let mut both = self.scalars(lhs)?;
                both.extend(self.scalars(rhs)?);
                let picks = self.scalars(mask)?.into_iter();
                let lanes = picks.map(|it| both.get(self.known(it).unwrap_or(0) as usize).copied());
                let lanes = lanes.collect::<Option<Scalars>>();
                Ok(self.parts(lanes.ok_or_else(|| self.error("a shuffle names no lane"))?))
            }
            _ => Err(self.error("a terminator or phi is out of place")),
        }
    }

    fn is_marked(&self, id: InstId, kind: Option<MetaKind>) -> bool {
        kind.is_some_and(|kind| self.frame.body.attachment(id, kind).is_some())
    }

    #[inline]
    fn set_mode(&mut self, result: TypeId, is_precise: bool) {
        self.b.set_flags(if is_precise || self.program.has(ShaderFlags::NO_REFACTORING) {
            Flags::PRECISE
        } else if result == TypeId::HALF && !self.program.has(ShaderFlags::NATIVE_LOW_PRECISION) {
            Flags::empty().with_precision(Precision::Float16)
        } else {
            Flags::empty()
        });
    }

    pub(super) fn if_equal(
        &mut self,
        index: Operand,
        to: u32,
        then: Operand,
        other: Operand,
    ) -> Operand {
        let to = self.b.uint(to);
        let is_equal = self.b.binary(Op::IEq, index, to);
        self.b.select(is_equal, then, other)
    }

    /// A member's type, and the number of its first scalar.
    fn member(&self, aggregate: Value, index: u32) -> Result<(TypeId, usize)> {
        let member = self.program.layouts.member(self.type_of(aggregate), index);
        let (ty, start) = member.ok_or_else(|| self.error("a value has no such member"))?;
        Ok((ty, start.scalar as usize))
    }

    fn extract_member(&mut self, aggregate: Value, index: u32) -> Result<Lifted> {
        let (ty, first) = self.member(aggregate, index)?;
        let layout = self.program.layouts.get(ty);
        match self.value(aggregate)? {
            Lifted::Parts { start, .. } if layout.kind.is_some() => {
                Ok(Lifted::Scalar(self.parts[start as usize + first]))
            }
            Lifted::Parts { start, .. } => {
                Ok(Lifted::Parts { start: start + first as u32, count: layout.scalars })
            }
            Lifted::Undefined => Ok(Lifted::Undefined),
            _ => Err(self.error("a resource or handle is taken apart")),
        }
    }

    /// Applies `each` to scalars, or to each lane of vectors. It gets the scalar types of the result and the operands.
    #[inline]
    fn lanewise<const N: usize>(
        &mut self,
        ty: TypeId,
        values: [Value; N],
        each: impl Fn(&mut Self, TypeId, TypeId, [Operand; N]) -> Result<Operand>,
    ) -> Result<Lifted> {
        let (types, from) = (&self.program.module.types, self.type_of(values[0]));
        let (Some(element), Some(from_element)) = (types.member(ty, 0), types.member(from, 0))
        else {
            let mut operands = [Operand::NONE; N];
            for (operand, value) in operands.iter_mut().zip(values) {
                *operand = self.scalar(value)?;
            }
            return each(self, ty, from, operands).map(Lifted::Scalar);
        };
        let vectors = values.iter().map(|&it| self.scalars(it)).collect::<Result<Vec<_>>>()?;
        if vectors[0].len() != self.program.layouts.get(ty).scalars as usize {
            return Err(self.program.not_implemented("a cast between vectors of two lengths"));
        }
        let lanes = (0..vectors[0].len()).map(|lane| {
            each(self, element, from_element, std::array::from_fn(|at| vectors[at][lane]))
        });
        let lanes = lanes.collect::<Result<Scalars>>()?;
        Ok(self.parts(lanes))
    }

    fn binary(&mut self, op: BinaryOp, ty: TypeId, a: Operand, b: Operand) -> Operand {
        use BinaryOp::*;
        let kind = self.kind_of(a);
        if kind == Kind::Bool && !matches!(op, And | Or | Xor) {
            let [a, b] = [a, b].map(|it| self.resized(it, Kind::Int, false));
            let result = self.binary(op, ty, a, b);
            return self.lowest_bit(result);
        }
        // With the sign by which its operands are extended, where that matters.
        let (op, sign) = match op {
            FSub if self.b.body().constant(a, 0) == Some(1 << (kind.width() - 1)) => {
                return self.b.unary(Op::FNeg, b);
            }
            Sub | FSub => return self.b.subtract(a, b),
            Xor if self.b.body().constant(b, 0) == Some(kind.ones()) => return self.b.exact_not(a),
            FAdd => (Op::FAdd, None),
            FMul => (Op::FMul, None),
            FDiv => (Op::FDiv, None),
            FRem => (Op::FRem, None),
            Add => (Op::IAdd, None),
            Mul => (Op::IMul, None),
            And => (Op::And, None),
            Or => (Op::Or, None),
            Xor => (Op::Xor, None),
            Shl => (Op::Shl, None),
            UDiv => (Op::UDiv, Some(false)),
            URem => (Op::URem, Some(false)),
            LShr => (Op::UShr, Some(false)),
            SDiv => (Op::SDiv, Some(true)),
            SRem => (Op::SRem, Some(true)),
            AShr => (Op::SShr, Some(true)),
        };
        let [a, b] = [a, b].map(|it| sign.map_or(it, |is_signed| self.extended(it, ty, is_signed)));
        self.b.binary(op, a, b)
    }

    fn lowest_bit(&mut self, x: Operand) -> Operand {
        let one = self.b.number_like(x, 1.0);
        let bit = self.b.binary(Op::And, x, one);
        self.b.is_nonzero(bit)
    }

    fn compare_integers(
        &mut self,
        predicate: Predicate,
        ty: TypeId,
        a: Operand,
        b: Operand,
    ) -> Operand {
        use Predicate::*;
        let (op, a, b) = match predicate {
            Eq => (Op::IEq, a, b),
            Ult => (Op::ULt, a, b),
            Ugt => (Op::ULt, b, a),
            Uge => (Op::UGe, a, b),
            Ule => (Op::UGe, b, a),
            Slt => (Op::SLt, a, b),
            Sgt => (Op::SLt, b, a),
            Sge => (Op::SGe, a, b),
            Sle => (Op::SGe, b, a),
            _ => (Op::INe, a, b),
        };
        let is_signed = matches!(op, Op::SLt | Op::SGe);
        let [a, b] = [a, b].map(|it| match ty {
            TypeId::I1 => self.resized(it, Kind::Int, is_signed),
            _ => self.extended(it, ty, is_signed),
        });
        self.b.binary(op, a, b)
    }

    fn compare_floats(&mut self, predicate: Predicate, a: Operand, b: Operand) -> Operand {
        use Predicate::*;
        // Each unordered comparison is the opposite of an ordered one.
        let ordered = match predicate {
            FUne => return self.b.binary(Op::FNe, a, b),
            FOeq => self.b.binary(Op::FEq, a, b),
            FOlt | FUge => self.b.binary(Op::FLt, a, b),
            FOgt | FUle => self.b.binary(Op::FLt, b, a),
            FOge | FUlt => self.b.binary(Op::FGe, a, b),
            FOle | FUgt => self.b.binary(Op::FGe, b, a),
            FOne | FUeq | FOrd | FUno => {
                let other = match predicate {
                    FOne | FUeq => self.b.binary(Op::FLt, b, a),
                    _ => self.b.binary(Op::FGe, a, b),
                };
                let less = self.b.binary(Op::FLt, a, b);
                self.b.binary(Op::Or, less, other)
            }
            _ => self.b.bool(false),
        };
        if predicate as u8 >= FUno as u8 { self.b.exact_not(ordered) } else { ordered }
    }

    pub(super) fn cast(
        &mut self,
        op: CastOp,
        x: Operand,
        from: TypeId,
        to: TypeId,
    ) -> Result<Operand> {
        use CastOp::*;
        let (own, kind) = (self.kind_of(x), self.kind(to)?);
        let is_signed = matches!(op, SExt | SiToFp | FpToSi);
        Ok(match op {
            Trunc if kind == Kind::Bool => self.lowest_bit(x),
            Trunc | FpTrunc | FpExt => self.resized(x, kind, false),
            ZExt | SExt => {
                let x = self.extended(x, from, is_signed);
                self.resized(x, kind, is_signed)
            }
            UiToFp | SiToFp if own == Kind::Bool => {
                let like = Operand::undefined(Ty::new(kind, 1));
                let truth = self.b.number_like(like, if is_signed { -1.0 } else { 1.0 });
                let zero = self.b.number_like(like, 0.0);
                self.b.select(x, truth, zero)
            }
            UiToFp | SiToFp => {
                let x = self.extended(x, from, is_signed);
                self.b.convert(if is_signed { Op::SToF } else { Op::UToF }, x, kind)
            }
            FpToUi | FpToSi => {
                // Only the conversion to 32 bits clamps in every target, and 16-bit floats lack its bounds.
                let x = if own == Kind::Float16 { self.resized(x, Kind::Float, false) } else { x };
                let wide = if kind == Kind::Int64 { kind } else { Kind::Int };
                let whole = self.b.convert(if is_signed { Op::FToS } else { Op::FToU }, x, wide);
                self.resized(whole, kind, is_signed)
            }
            Bitcast => match (from, to, kind) {
                (TypeId::HALF, TypeId::I16, Kind::Int) => self.b.unary(Op::F32ToF16, x),
                (TypeId::I16, TypeId::HALF, Kind::Float) => self.b.unary(Op::F16ToF32, x),
                _ if own.width() == kind.width() => self.b.bitcast(x, kind),
                _ => return Err(self.error("a bit cast changes the width")),
            },
            PtrToInt | IntToPtr | AddrSpaceCast => {
                return Err(self.error("DXIL has no casts between pointers and numbers"));
            }
        })
    }

    fn select(&mut self, ty: TypeId, condition: Value, arms: [Value; 2]) -> Result<Lifted> {
        if self.program.layouts.get(ty).kind.is_some() {
            let (condition, one) = (self.scalar(condition)?, self.scalar(arms[0])?);
            let other = self.scalar(arms[1])?;
            return Ok(Lifted::Scalar(self.b.select(condition, one, other)));
        }
        let (one, other) = (self.value(arms[0])?, self.value(arms[1])?);
        match (self.joinable(one, other)?, self.joinable(other, one)?) {
            (Lifted::Undefined, only) | (only, Lifted::Undefined) => Ok(only),
            (Lifted::Reference(one), Lifted::Reference(other)) => {
                let condition = self.scalar(condition)?;
                let index = self.b.select(condition, one.index, other.index);
                Ok(Lifted::Reference(Reference { index, ..one }))
            }
            _ => {
                let (conditions, one) = (self.scalars(condition)?, self.scalars(arms[0])?);
                let pairs = one.into_iter().zip(self.scalars(arms[1])?);
                let lanes = conditions.iter().cycle().zip(pairs);
                let lanes = Scalars::from_iter(lanes.map(|(&it, (a, b))| self.b.select(it, a, b)));
                Ok(self.parts(lanes))
            }
        }
    }
}
