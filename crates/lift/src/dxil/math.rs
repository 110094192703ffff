//! DXIL's operations on values alone.

use ferrofx_bitcode::{CastOp, TypeId};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::{Derivative, Inst, Kind, Op, Operand, Ty};

use super::Lifter;
use super::call::Call;
use super::values::Lifted;
use crate::Result;

macro_rules! same_in_the_ir {
    ($($operation:ident => $op:ident;)*) => {
        /// The IR's operation, where it has one with the same arguments.
        fn counterpart(operation: Operation) -> Option<Op> {
            match operation {
                $(Operation::$operation => Some(Op::$op),)*
                _ => None,
            }
        }
    };
}

same_in_the_ir! {
    FAbs => FAbs;  Saturate => Saturate;  FMax => FMax;  FMin => FMin;  FMad => FMad;  Fma => Fma;
    IsNaN => IsNan;  IsInf => IsInf;  IsFinite => IsFinite;  IsNormal => IsNormal;
    Cos => Cos;  Sin => Sin;  Tan => Tan;  Acos => Acos;  Asin => Asin;  Atan => Atan;
    Hcos => Cosh;  Hsin => Sinh;  Htan => Tanh;
    Exp => Exp2;  Log => Log2;  Sqrt => Sqrt;  Rsqrt => Rsq;  Frc => Frac;
    RoundNe => RoundEven;  RoundNi => Floor;  RoundPi => Ceil;  RoundZ => Trunc;
    Bfrev => ReverseBits;  Countbits => CountBits;
    FirstbitLo => FirstBitLow;  FirstbitHi => FirstBitHigh;  FirstbitSHi => FirstBitSigned;
    IMax => SMax;  IMin => SMin;  UMax => UMax;  UMin => UMin;
    Msad => Msad;  Ibfe => SBitExtract;  Ubfe => UBitExtract;  Bfi => BitInsert;
    MakeDouble => MakeDouble;  LegacyF32ToF16 => F32ToF16;  LegacyF16ToF32 => F16ToF32;
    CheckAccessFullyMapped => IsResident;
}

/// How `Pack4x8` clamps, by its mode.
const PACKED_RANGES: [Option<[i32; 2]>; 3] = [None, Some([0, 255]), Some([-128, 127])];

impl Lifter<'_> {
    pub(super) fn arithmetic(&mut self, call: Call<'_>) -> Result<Operand> {
        let (mut args, count) = ([Operand::NONE; 4], call.args.len());
        for (arg, &value) in args.iter_mut().zip(call.args) {
            *arg = self.scalar(value)?;
        }
        let [a, b, c, _] = args;
        let (op, grain) = match (counterpart(call.operation), call.operation) {
            (Some(op @ (Op::SMax | Op::SMin | Op::UMax | Op::UMin)), _) => {
                let is_signed = matches!(op, Op::SMax | Op::SMin);
                let [a, b] = [a, b].map(|it| self.extended(it, call.overload, is_signed));
                return Ok(self.b.binary(op, a, b));
            }
            (Some(op), _) if matches!(call.overload, TypeId::I16 | TypeId::I64) => {
                return Ok(self.count_bits(op, a, call.overload));
            }
            (Some(op), _) => return Ok(self.b.op(op, &args[..count])),
            (_, Operation::DerivCoarseX) => (Op::DerivX, Derivative::Coarse),
            (_, Operation::DerivCoarseY) => (Op::DerivY, Derivative::Coarse),
            (_, Operation::DerivFineX) => (Op::DerivX, Derivative::Fine),
            (_, Operation::DerivFineY) => (Op::DerivY, Derivative::Fine),
            // `IMad` and `UMad`.
            _ => {
                let product = self.b.binary(Op::IMul, a, b);
                return Ok(self.b.binary(Op::IAdd, product, c));
            }
        };
        Ok(self.b.emit(Inst::new(op, Ty::new(self.kind_of(a), 1)).with_aux(grain as u8), &[a]))
    }

    /// `CountBits` and its family for 16 and 64 bits, by the operations on words.
    fn count_bits(&mut self, mut op: Op, mut x: Operand, ty: TypeId) -> Operand {
        let kind = self.kind_of(x);
        if op == Op::FirstBitSigned {
            x = self.extended(x, ty, true);
            let sign = self.with_constant(Op::SShr, x, kind.width() - 1);
            (op, x) = (Op::FirstBitHigh, self.b.binary(Op::Xor, x, sign));
        }
        let x = self.extended(x, ty, false);
        let words = self.words(x);
        if let [word] = words[..] {
            let is_from_top = matches!(op, Op::FirstBitHigh | Op::ReverseBits);
            let word = if is_from_top { self.with_constant(Op::Shl, word, 16) } else { word };
            let result = self.b.unary(op, word);
            return if op == Op::ReverseBits { self.resized(result, kind, false) } else { result };
        }
        let [low, high] = [words[0], words[1]].map(|word| self.b.unary(op, word));
        let (near, far) = match op {
            Op::CountBits => return self.b.binary(Op::IAdd, low, high),
            Op::ReverseBits => return self.join_halves(high, low, kind),
            Op::FirstBitLow => (low, high),
            _ => (high, low),
        };
        // For no bit at all, each gives all ones, which is the greatest number.
        let far = self.with_constant(Op::Or, far, 32);
        self.b.binary(Op::UMin, near, far)
    }

    pub(super) fn dot(&mut self, call: Call<'_>) -> Result<Operand> {
        let (sum, factors) = call.args.split_at(call.args.len() % 2);
        let (a, b) = factors.split_at(factors.len() / 2);
        let (a, b) = (self.vector(a)?, self.vector(b)?);
        let &[sum] = sum else { return Ok(self.b.binary(Op::Dot, a, b)) };
        let sum = self.scalar(sum)?;
        if call.operation == Operation::Dot2AddHalf {
            let [a, b] = [a, b].map(|it| self.resized(it, Kind::Float, false));
            let product = self.b.binary(Op::Dot, a, b);
            return Ok(self.b.binary(Op::FAdd, product, sum));
        }
        let is_signed = call.operation == Operation::Dot4AddI8Packed;
        Ok(self.b.emit(Inst::new(Op::PackedDot, Ty::INT).with_aux(is_signed.into()), &[a, b, sum]))
    }

    pub(super) fn legacy_cast(&mut self, call: Call<'_>) -> Result<Operand> {
        let op = match call.operation {
            Operation::LegacyDoubleToFloat => CastOp::FpTrunc,
            Operation::LegacyDoubleToSInt32 => CastOp::FpToSi,
            Operation::LegacyDoubleToUInt32 => CastOp::FpToUi,
            _ => CastOp::Bitcast,
        };
        let x = self.scalar(call.args[0])?;
        self.cast(op, x, self.type_of(call.args[0]), call.result)
    }

    pub(super) fn pack(&mut self, call: Call<'_>) -> Result<Operand> {
        let (range, mut packed) = (self.choice(call, 0, &PACKED_RANGES)?, self.b.uint(0));
        for (at, &lane) in (0..).zip(&call.args[1..]) {
            let mut lane = self.word(lane, true)?;
            if let Some([least, most]) = range {
                lane = self.with_constant(Op::SMax, lane, least as u32);
                lane = self.with_constant(Op::SMin, lane, most as u32);
            }
            let byte = self.with_constant(Op::And, lane, 0xff);
            let placed = self.with_constant(Op::Shl, byte, 8 * at);
            packed = self.b.binary(Op::Or, packed, placed);
        }
        Ok(packed)
    }

    pub(super) fn unpack(&mut self, call: Call<'_>) -> Result<Lifted> {
        let op = self.choice(call, 0, &[Op::UBitExtract, Op::SBitExtract])?;
        let (word, width, kind) =
            (self.scalar(call.args[1])?, self.b.uint(8), self.kind(call.overload)?);
        let lanes = [0, 8, 16, 24].map(|offset| {
            let offset = self.b.uint(offset);
            let byte = self.b.op(op, &[width, offset, word]);
            self.resized(byte, kind, false)
        });
        Ok(self.parts(lanes))
    }

    /// The operations with two results.
    pub(super) fn pair(&mut self, call: Call<'_>) -> Result<Lifted> {
        let mut args = [self.b.uint(0); 2];
        for (arg, &value) in args.iter_mut().zip(call.args) {
            *arg = self.scalar(value)?;
        }
        let [a, b] = args;
        let mut both = |ops: [Op; 2]| ops.map(|op| self.b.binary(op, a, b));
        let results = match call.operation {
            Operation::IMul => both([Op::SMulHigh, Op::IMul]),
            Operation::UMul => both([Op::UMulHigh, Op::IMul]),
            Operation::UDiv => both([Op::UDiv, Op::URem]),
            Operation::UAddc => {
                let sum = self.b.binary(Op::IAdd, a, b);
                [sum, self.b.binary(Op::ULt, sum, a)]
            }
            Operation::USubb => [self.b.subtract(a, b), self.b.binary(Op::ULt, a, b)],
            Operation::SplitDouble => [Op::DoubleLow, Op::DoubleHigh].map(|op| self.b.unary(op, a)),
            // Direct3D lets a device without the cycle counter give zero.
            _ => args,
        };
        Ok(self.parts(results))
    }
}
