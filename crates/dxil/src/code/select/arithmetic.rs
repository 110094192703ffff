//! The operations that work lane by lane, and dot products.

use ferrofx_bitcode::{BinaryOp, CastOp, Predicate, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::analysis::Analysis;
use ferrofx_ir::{Derivative, Inst, Kind, Op, Precision, Traits, eval};
use smallvec::SmallVec;

use super::{Selector, type_of};
use crate::code::scalar::width;

/// The greatest `half`.
const HALF_LIMIT: f64 = 65504.0;

/// The operations that are one call with the same arguments.
fn same_call(op: Op) -> Option<Operation> {
    use Operation as To;
    Some(match op {
        Op::Saturate => To::Saturate,
        Op::FMad => To::FMad,
        Op::Fma => To::Fma,
        Op::FMin => To::FMin,
        Op::FMax => To::FMax,
        Op::Rsq => To::Rsqrt,
        Op::Sqrt => To::Sqrt,
        Op::Exp2 => To::Exp,
        Op::Log2 => To::Log,
        Op::Sin => To::Sin,
        Op::Cos => To::Cos,
        Op::Tan => To::Tan,
        Op::Asin => To::Asin,
        Op::Acos => To::Acos,
        Op::Atan => To::Atan,
        Op::Sinh => To::Hsin,
        Op::Cosh => To::Hcos,
        Op::Tanh => To::Htan,
        Op::Frac => To::Frc,
        Op::Floor => To::RoundNi,
        Op::Ceil => To::RoundPi,
        Op::Trunc => To::RoundZ,
        Op::RoundEven => To::RoundNe,
        Op::IsNan => To::IsNaN,
        Op::IsInf => To::IsInf,
        Op::IsFinite => To::IsFinite,
        Op::IsNormal => To::IsNormal,
        Op::SMin => To::IMin,
        Op::SMax => To::IMax,
        Op::UMin => To::UMin,
        Op::UMax => To::UMax,
        Op::CountBits => To::Countbits,
        Op::FirstBitLow => To::FirstbitLo,
        Op::FirstBitHigh => To::FirstbitHi,
        Op::FirstBitSigned => To::FirstbitSHi,
        Op::ReverseBits => To::Bfrev,
        Op::UBitExtract => To::Ubfe,
        Op::SBitExtract => To::Ibfe,
        Op::BitInsert => To::Bfi,
        Op::Msad => To::Msad,
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<Predicate> {
    Some(match op {
        Op::FEq => Predicate::FOeq,
        Op::FNe => Predicate::FUne,
        Op::FLt => Predicate::FOlt,
        Op::FGe => Predicate::FOge,
        Op::IEq => Predicate::Eq,
        Op::INe => Predicate::Ne,
        Op::SLt => Predicate::Slt,
        Op::SGe => Predicate::Sge,
        Op::ULt => Predicate::Ult,
        Op::UGe => Predicate::Uge,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn lanewise(&mut self, inst: &Inst) {
        let (operands, kind) = (self.body.args(self.at), inst.ty.kind());
        let (source, ty) = (self.body.kind_of(operands[operands.len() - 1]), type_of(kind));
        self.each_lane(|this, lane| {
            let mut all = [Value::argument(0); 4];
            let args = &mut all[..operands.len()];
            args.iter_mut()
                .zip(operands)
                .for_each(|(arg, &operand)| *arg = this.lane(operand, lane));
            if args.iter().all(|arg| arg.as_const().is_some()) {
                let bits = std::array::from_fn(|at| {
                    args.get(at).and_then(|&arg| this.b.bits(arg)).unwrap_or(0)
                });
                match eval::evaluate(inst.op, inst.flags, source, kind, bits) {
                    Some(bits) => return this.b.module.scalar(ty, bits),
                    None if matches!(inst.op, Op::DerivX | Op::DerivY) => {
                        return this.b.float(ty, 0.0);
                    }
                    None => {}
                }
            }
            let is_narrowed = this.narrow(inst, args);
            let value = this.operation(inst, lane, args);
            if is_narrowed && kind == Kind::Float { this.b.resize_float(value, ty) } else { value }
        });
    }

    /// Makes `half`s of the arguments of a float operation that has minimum precision. Its result is widened again, and
    /// the next such operation takes that back. Integers keep their 32 bits, which minimum precision allows.
    fn narrow(&mut self, inst: &Inst, args: &mut [Value]) -> bool {
        if !matches!(inst.flags.precision(), Precision::Float16 | Precision::Float10)
            || !inst.op.is(Traits::FLOAT)
            || matches!(inst.op, Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal)
            || self.b.is_precise
            || self.b.ty(args[0]) != TypeId::FLOAT
        {
            return false;
        }
        // A conversion would cost more than these gain.
        let is_cheap = matches!(inst.op, Op::FNeg | Op::FAbs) || inst.ty.kind() == Kind::Bool;
        let fits = |&arg: &Value| match self
            .b
            .bits(arg)
            .map(|bits| eval::to_number(Kind::Float, bits).abs())
        {
            Some(size) => {
                size == 0.0 || (eval::least_normal(Kind::Float16)..=HALF_LIMIT).contains(&size)
            }
            None => !is_cheap || self.b.is_widened_half(arg),
        };
        let narrows = args.iter().all(fits);
        if narrows {
            args.iter_mut().for_each(|arg| *arg = self.b.resize_float(*arg, TypeId::HALF));
        }
        narrows
    }

    fn operation(&mut self, inst: &Inst, lane: usize, args: &mut [Value]) -> Value {
        let (op, result) = (inst.op, type_of(inst.ty.kind()));
        if op.is(Traits::COMMUTATIVE) {
            [args[0], args[1]] = self.b.ordered(args[0], args[1]);
        }
        let (x, y) = (args[0], args[args.len().min(2) - 1]);
        let (ty, b) = (self.b.ty(x), &mut self.b);
        match op {
            Op::FAdd => b.add_floats(x, y),
            Op::FMul => b.multiply_floats(x, y),
            Op::FDiv => b.divide_floats(x, y),
            Op::FRem => b.binary(BinaryOp::FRem, x, y),
            Op::FNeg | Op::INeg => b.negate(x),
            Op::FAbs => b.absolute(x),
            Op::Rcp => {
                let one = b.float(ty, 1.0);
                b.divide_floats(one, x)
            }
            Op::Select => b.select(x, y, args[2]),
            Op::IAdd => b.add(x, y),
            Op::IMul => b.multiply(x, y),
            Op::And => b.bitwise(BinaryOp::And, x, y),
            Op::Or => {
                self.wide_constant(x, y).unwrap_or_else(|| self.b.bitwise(BinaryOp::Or, x, y))
            }
            Op::Xor => b.bitwise(BinaryOp::Xor, x, y),
            Op::Not => b.not(x),
            Op::Shl => self.shift(BinaryOp::Shl, inst, lane, [x, y]),
            Op::SShr => self.shift(BinaryOp::AShr, inst, lane, [x, y]),
            Op::UShr => self.shift(BinaryOp::LShr, inst, lane, [x, y]),
            Op::SDiv | Op::SRem | Op::UDiv | Op::URem => self.divide(op, x, y),
            Op::SMulHigh | Op::UMulHigh => {
                let both = b.compute(
                    if op == Op::SMulHigh { Operation::IMul } else { Operation::UMul },
                    ty,
                    args,
                );
                b.extract(both, 0, ty)
            }
            Op::DerivX | Op::DerivY => {
                let operation = match (op, inst.derivative()) {
                    (Op::DerivX, Derivative::Fine) => Operation::DerivFineX,
                    (Op::DerivX, _) => Operation::DerivCoarseX,
                    (_, Derivative::Fine) => Operation::DerivFineY,
                    _ => Operation::DerivCoarseY,
                };
                b.read(operation, ty, args)
            }
            // These give an `i32` at any width.
            Op::CountBits | Op::FirstBitLow | Op::FirstBitHigh
                if let (TypeId::I64, Some(operation)) = (ty, same_call(op)) =>
            {
                let count = b.compute(operation, ty, args);
                b.resize_integer(count, ty, true)
            }
            _ if let Some(predicate) = predicate(op) => b.compare(predicate, x, y),
            _ if let Some(operation) = same_call(op) => b.compute(operation, ty, args),
            _ => self.convert(op, result, x, y),
        }
    }

    fn convert(&mut self, op: Op, ty: TypeId, x: Value, y: Value) -> Value {
        let b = &mut self.b;
        match op {
            Op::Bitcast => self.retyped_constant(x, ty).unwrap_or_else(|| self.b.bitcast(x, ty)),
            Op::FToS | Op::FToU => {
                let x = b.as_half(x).unwrap_or(x);
                b.cast(if op == Op::FToS { CastOp::FpToSi } else { CastOp::FpToUi }, x, ty)
            }
            Op::SToF => b.cast(CastOp::SiToFp, x, ty),
            Op::UToF => b.cast(CastOp::UiToFp, x, ty),
            Op::FConvert => b.resize_float(x, ty),
            Op::SConvert | Op::UConvert => self
                .narrow_constant(x, ty)
                .unwrap_or_else(|| self.b.resize_integer(x, ty, op == Op::SConvert)),
            Op::F32ToF16 => b.compute(Operation::LegacyF32ToF16, TypeId::VOID, &[x]),
            Op::F16ToF32 => b.compute(Operation::LegacyF16ToF32, TypeId::VOID, &[x]),
            Op::MakeDouble => self
                .constant_pair(x, y, ty)
                .unwrap_or_else(|| self.b.compute(Operation::MakeDouble, ty, &[x, y])),
            Op::DoubleLow | Op::DoubleHigh => {
                let words = b.compute(Operation::SplitDouble, TypeId::DOUBLE, &[x]);
                b.extract(words, usize::from(op == Op::DoubleHigh), ty)
            }
            _ => {
                self.refuse(format!("DXIL has no operation `{}`", op.info().name));
                self.b.module.scalar(ty, 0)
            }
        }
    }

    /// LLVM leaves a count past the width undefined, where HLSL takes its low bits.
    fn shift(
        &mut self,
        op: BinaryOp,
        inst: &Inst,
        lane: usize,
        [value, count]: [Value; 2],
    ) -> Value {
        let ty = self.b.ty(value);
        let mask = width(ty) - 1;
        if let Some(count) = self.b.bits(count) {
            return self.b.shift_by(op, value, count as u32 & mask);
        }
        let analysis = Analysis { body: self.body, assumes_finite: false, is_legacy: false };
        if ty == TypeId::I32 && analysis.unsigned(inst.arg(1).lane(lane)).high <= mask.into() {
            return self.b.binary(op, value, count);
        }
        let mask = self.b.module.scalar(ty, mask.into());
        let count = self.b.bitwise(BinaryOp::And, count, mask);
        self.b.binary(op, value, count)
    }

    /// The validator refuses a constant divisor of zero, so that has the value that it would have at run time.
    fn divide(&mut self, op: Op, a: Value, divisor: Value) -> Value {
        let (ty, b) = (self.b.ty(a), &mut self.b);
        let [zero, one, ones] = [0, 1, u64::MAX].map(|bits| b.module.scalar(ty, bits));
        match (op, b.bits(divisor)) {
            (Op::UDiv | Op::URem, Some(0)) => ones,
            (_, Some(0)) => {
                let is_negative = b.compare(Predicate::Slt, a, zero);
                b.select(is_negative, one, ones)
            }
            (Op::UDiv, Some(bits)) if bits.is_power_of_two() => {
                b.shift_by(BinaryOp::LShr, a, bits.trailing_zeros())
            }
            (Op::URem, Some(bits)) if bits.is_power_of_two() => {
                let mask = b.module.scalar(ty, bits - 1);
                b.bitwise(BinaryOp::And, a, mask)
            }
            (Op::UDiv, _) => b.binary(BinaryOp::UDiv, a, divisor),
            (Op::URem, _) => b.binary(BinaryOp::URem, a, divisor),
            (Op::SDiv, _) => b.binary(BinaryOp::SDiv, a, divisor),
            _ => b.binary(BinaryOp::SRem, a, divisor),
        }
    }

    pub(super) fn dot(&mut self, inst: &Inst) {
        let (count, ty) = (inst.arg(0).width(), type_of(inst.ty.kind()));
        let mut args: SmallVec<[_; 8]> =
            (0..2 * count).map(|at| self.lane(inst.arg(at / count), at % count)).collect();
        self.narrow(inst, &mut args);
        let operation = [Operation::Dot2, Operation::Dot3, Operation::Dot4][count - 2];
        let sum = self.b.compute(operation, self.b.ty(args[0]), &args);
        self.lanes[self.at][0] = self.b.resize_float(sum, ty);
    }

    pub(super) fn packed_dot(&mut self, inst: &Inst) {
        let operation =
            if inst.aux == 1 { Operation::Dot4AddI8Packed } else { Operation::Dot4AddU8Packed };
        let args = [2, 0, 1].map(|at| self.scalar(inst.arg(at)));
        self.lanes[self.at][0] = self.b.compute(operation, TypeId::I32, &args);
    }
}
