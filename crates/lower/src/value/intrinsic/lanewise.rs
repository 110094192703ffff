//! The intrinsics that work lane by lane.

use ferrofx_base::Features;
use ferrofx_ir::analysis::May;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Derivative, Inst, Kind, Op, Operand};

use super::Part;
use crate::value::Values;
use ferrofx_sema::hir::Intrinsic;

pub(crate) const EXPONENT_BITS: u32 = 0x7f80_0000;
pub(crate) const MANTISSA_BITS: u32 = 0x007f_ffff;
const MAGNITUDE_BITS: u32 = 0x7fff_ffff;

impl Values<'_> {
    /// `scalar` is that of the first argument.
    pub fn lanewise(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        [x, y, z]: [Operand; 3],
    ) -> Operand {
        use Intrinsic::*;
        if let Some(exact) = self.fold_exactly(intrinsic, x, y) {
            return exact;
        } else if self.profile.has(Features::DXIL)
            && let Some(value) = self.as_in_dxc(intrinsic, [x, y, z])
        {
            return value;
        } else if let Some(formula) = intrinsic.formula() {
            return self.formula(formula, &[x, y, z]);
        }
        match intrinsic {
            Single(op) => self.unary(op, x),
            Abs if scalar.is_float() => self.unary(Op::FAbs, x),
            Abs if scalar.is_unsigned_integer() => x,
            Abs => {
                let negated = self.unary(Op::INeg, x);
                self.binary(Op::SMax, x, negated)
            }
            Min => self.minimum(scalar, x, y),
            Max => self.maximum(scalar, x, y),
            Clamp => {
                let raised = self.maximum(scalar, x, y);
                self.minimum(scalar, raised, z)
            }
            Mad if scalar.is_float() => self.builder.op(Op::FMad, &[x, y, z]),
            Mad => {
                let product = self.binary(Op::IMul, x, y);
                self.binary(Op::IAdd, product, z)
            }
            Lerp => {
                let distance = self.sub(y, x);
                self.mad(z, distance, x)
            }
            SmoothStep => self.smooth_step(x, y, z),
            Sign => self.sign(scalar, x),
            Fmod => self.fmod(x, y),
            Rcp if self.profile.has(Features::EXTENDED_ARITHMETIC) => self.unary(Op::Rcp, x),
            Rcp => self.binary(Op::FDiv, 1.0, x),
            Acos => self.acos(x),
            Asin => self.asin(x),
            Atan => self.atan(x),
            Atan2 => self.atan2(x, y),
            Cosh | Sinh | Tanh => self.hyperbolic(intrinsic, x),
            Derive(op, derivative) => self.derivative(op, derivative, x),
            Fwidth => {
                let [across, down] = [Op::DerivX, Op::DerivY].map(|op| {
                    let change = self.derivative(op, Derivative::Any, x);
                    self.unary(Op::FAbs, change)
                });
                self.add(across, down)
            }
            IsNan | IsInf | IsFinite => self.classify(intrinsic, x),
            // Integers are floats in Direct3D 9.
            AsFloat if !self.profile.has(Features::INTEGERS) => {
                self.convert_vector(x, scalar, Scalar::Float)
            }
            AsFloat => self.bitcast(x, Kind::Float),
            AsInt | AsUint => self.bitcast(x, Kind::Int),
            FirstBitHigh => self.highest_bit(x, scalar.is_signed_integer()),
            _ => unreachable!("{intrinsic:?} does not work lane by lane"),
        }
    }

    /// One of the two values of `sincos`, `modf`, `frexp` or the `asuint` of a double.
    pub fn part(&mut self, intrinsic: Intrinsic, part: Part, x: Operand) -> Operand {
        match (intrinsic, part) {
            (Intrinsic::SinCos, Part::First) => self.unary(Op::Sin, x),
            (Intrinsic::SinCos, Part::Second) => self.unary(Op::Cos, x),
            (Intrinsic::SplitDouble, Part::First) => self.low_words(x),
            (Intrinsic::SplitDouble, Part::Second) => self.unary(Op::DoubleHigh, x),
            (Intrinsic::Modf, Part::First) => {
                let whole = self.unary(Op::Trunc, x);
                self.sub(x, whole)
            }
            (Intrinsic::Modf, Part::Second) => self.unary(Op::Trunc, x),
            _ if !self.profile.has(Features::INTEGERS) => self.frexp_by_logarithm(part, x),
            _ => self.frexp(part, x),
        }
    }

    fn minimum(&mut self, scalar: Scalar, x: Operand, y: Operand) -> Operand {
        self.by_class(scalar, [Op::FMin, Op::SMin, Op::UMin], x, y)
    }

    fn maximum(&mut self, scalar: Scalar, x: Operand, y: Operand) -> Operand {
        self.by_class(scalar, [Op::FMax, Op::SMax, Op::UMax], x, y)
    }

    fn smooth_step(&mut self, low: Operand, high: Operand, x: Operand) -> Operand {
        let (width, distance) = (self.sub(high, low), self.sub(x, low));
        let scale = self.binary(Op::FDiv, 1.0, width);
        let t = self.mul(scale, distance);
        self.hermite(t)
    }

    pub(super) fn hermite(&mut self, t: Operand) -> Operand {
        let t = self.unary(Op::Saturate, t);
        let (square, slope) = (self.mul(t, t), self.mad(t, -2.0, 3.0));
        self.mul(square, slope)
    }

    fn sign(&mut self, scalar: Scalar, x: Operand) -> Operand {
        let zero = self.zero(self.builder.body().type_of(x));
        let less = [Op::FLt, Op::SLt, Op::ULt];
        let above = self.by_class(scalar, less, zero, x);
        let below = self.by_class(scalar, less, x, zero);
        // All ones is how a comparison gives its truth, so these two cost nothing.
        let [above, below] = [above, below].map(|test| self.select(test, u32::MAX, 0));
        let above = self.unary(Op::INeg, above);
        self.binary(Op::IAdd, above, below)
    }

    fn fmod(&mut self, x: Operand, y: Operand) -> Operand {
        let quotient = self.binary(Op::FDiv, x, y);
        let size = self.unary(Op::FAbs, quotient);
        let fraction = self.unary(Op::Frac, size);
        let (is_positive, negated) =
            (self.binary(Op::FGe, quotient, 0.0), self.unary(Op::FNeg, fraction));
        let fraction = self.select(is_positive, fraction, negated);
        self.mul(fraction, y)
    }

    fn derivative(&mut self, op: Op, derivative: Derivative, x: Operand) -> Operand {
        let inst = Inst::new(op, self.builder.body().type_of(x)).with_aux(derivative as u8);
        self.builder.emit(inst, &[x])
    }

    /// Tests the bits, which no fold of floats can touch, unless FXC would know the answer.
    fn classify(&mut self, intrinsic: Intrinsic, x: Operand) -> Operand {
        let is_ordinary = |lane| {
            let facts = self.builder.analysis().facts(lane);
            match intrinsic {
                Intrinsic::IsInf => facts.low.is_finite() && facts.high.is_finite(),
                _ if !self.profile.has(Features::NANS) => true,
                Intrinsic::IsNan => !facts.may.contains(May::BE_NAN),
                _ => !facts.may.intersects(May::BE_NAN | May::BE_INFINITE),
            }
        };
        if x.lanes().all(is_ordinary) {
            let answer = u64::from(intrinsic == Intrinsic::IsFinite);
            return self.constant(Kind::Bool, answer).splat(x.width());
        }
        if !self.profile.has(Features::INTEGERS) {
            let inverse = self.binary(Op::FDiv, 1.0, x);
            return self.binary(Op::FEq, inverse, 0.0);
        }
        let bits = self.bitcast(x, Kind::Int);
        let magnitude = self.binary(Op::And, bits, MAGNITUDE_BITS);
        match intrinsic {
            Intrinsic::IsInf => self.binary(Op::IEq, magnitude, EXPONENT_BITS),
            Intrinsic::IsNan => self.binary(Op::ULt, EXPONENT_BITS, magnitude),
            _ => self.binary(Op::ULt, magnitude, EXPONENT_BITS),
        }
    }

    /// The mantissa has no sign, as in FXC.
    fn frexp(&mut self, part: Part, x: Operand) -> Operand {
        const HALF: u32 = 0.5f32.to_bits();
        let bits = self.bitcast(x, Kind::Int);
        let value = match part {
            Part::First => {
                let mantissa = self.binary(Op::And, bits, MANTISSA_BITS);
                let mantissa = self.binary(Op::Or, mantissa, HALF);
                self.bitcast(mantissa, Kind::Float)
            }
            Part::Second => {
                let exponent = self.binary(Op::And, bits, EXPONENT_BITS);
                let exponent = self.binary(Op::IAdd, exponent, HALF.wrapping_neg());
                let exponent = self.binary(Op::SShr, exponent, 23);
                self.convert_vector(exponent, Scalar::Int, Scalar::Float)
            }
        };
        let is_nonzero = self.binary(Op::FNe, x, 0.0);
        self.select(is_nonzero, value, 0.0)
    }

    fn frexp_by_logarithm(&mut self, part: Part, x: Operand) -> Operand {
        let (size, is_zero) = (self.unary(Op::FAbs, x), self.binary(Op::FEq, x, 0.0));
        let size = self.select(is_zero, 1.0, size);
        let logarithm = self.unary(Op::Log2, size);
        let exponent = self.unary(Op::Ceil, logarithm);
        match part {
            Part::First => {
                let scale = self.unary(Op::Exp2, exponent);
                self.binary(Op::FDiv, x, scale)
            }
            Part::Second => exponent,
        }
    }
}
