//! Arithmetic, with Direct3D's answers where SPIR-V leaves the result undefined.

use ferrofx_ir::analysis::May;
use ferrofx_ir::{Derivative, Flags, Inst, Kind, Op, Operand, Precision};
use spirv::{Capability, Decoration, GLOp, Op as Spv};

use crate::emitter::{Emitter, shape};
use crate::types::{Lanes, Num, Val, ValueType};
use crate::writer::Writer;
use crate::{Api, Features};

const SHIFT_MASK: u32 = 31;
const TWO_TO_31: f64 = 2_147_483_648.0;

enum Direct {
    Core(Spv),
    Glsl(GLOp),
}

/// The one instruction that does an operation exactly, if there is one.
fn direct(op: Op, kind: Kind) -> Option<Direct> {
    use Direct::{Core, Glsl};
    Some(match op {
        Op::Select => Core(Spv::Select),
        Op::FNeg => Core(Spv::FNegate),
        Op::FAbs => Glsl(GLOp::FAbs),
        Op::Fma => Glsl(GLOp::Fma),
        Op::FMin => Glsl(GLOp::NMin),
        Op::FMax => Glsl(GLOp::NMax),
        Op::Rsq => Glsl(GLOp::InverseSqrt),
        Op::Sqrt => Glsl(GLOp::Sqrt),
        Op::Exp2 => Glsl(GLOp::Exp2),
        Op::Log2 => Glsl(GLOp::Log2),
        Op::Sin => Glsl(GLOp::Sin),
        Op::Cos => Glsl(GLOp::Cos),
        Op::Tan => Glsl(GLOp::Tan),
        Op::Asin => Glsl(GLOp::Asin),
        Op::Acos => Glsl(GLOp::Acos),
        Op::Atan => Glsl(GLOp::Atan),
        Op::Sinh => Glsl(GLOp::Sinh),
        Op::Cosh => Glsl(GLOp::Cosh),
        Op::Tanh => Glsl(GLOp::Tanh),
        Op::FRem => Core(Spv::FRem),
        Op::Frac => Glsl(GLOp::Fract),
        Op::Floor => Glsl(GLOp::Floor),
        Op::Ceil => Glsl(GLOp::Ceil),
        Op::Trunc => Glsl(GLOp::Trunc),
        Op::RoundEven => Glsl(GLOp::RoundEven),
        Op::FEq => Core(Spv::FOrdEqual),
        Op::FNe => Core(Spv::FUnordNotEqual),
        Op::FLt => Core(Spv::FOrdLessThan),
        Op::FGe => Core(Spv::FOrdGreaterThanEqual),
        Op::INeg => Core(Spv::SNegate),
        Op::IAdd => Core(Spv::IAdd),
        Op::IMul => Core(Spv::IMul),
        Op::SMin => Glsl(GLOp::SMin),
        Op::SMax => Glsl(GLOp::SMax),
        Op::UMin => Glsl(GLOp::UMin),
        Op::UMax => Glsl(GLOp::UMax),
        Op::And if kind == Kind::Bool => Core(Spv::LogicalAnd),
        Op::Or if kind == Kind::Bool => Core(Spv::LogicalOr),
        Op::Xor if kind == Kind::Bool => Core(Spv::LogicalNotEqual),
        Op::Not if kind == Kind::Bool => Core(Spv::LogicalNot),
        Op::And => Core(Spv::BitwiseAnd),
        Op::Or => Core(Spv::BitwiseOr),
        Op::Xor => Core(Spv::BitwiseXor),
        Op::Not => Core(Spv::Not),
        Op::IEq => Core(Spv::IEqual),
        Op::INe => Core(Spv::INotEqual),
        Op::SLt => Core(Spv::SLessThan),
        Op::SGe => Core(Spv::SGreaterThanEqual),
        Op::ULt => Core(Spv::ULessThan),
        Op::UGe => Core(Spv::UGreaterThanEqual),
        Op::CountBits => Core(Spv::BitCount),
        Op::FirstBitLow => Glsl(GLOp::FindILsb),
        Op::ReverseBits => Core(Spv::BitReverse),
        Op::SToF => Core(Spv::ConvertSToF),
        Op::UToF => Core(Spv::ConvertUToF),
        Op::FConvert => Core(Spv::FConvert),
        _ => return None,
    })
}

impl Emitter<'_> {
    pub fn arithmetic(&mut self, inst: &Inst) -> Val {
        let args = self.body.args(self.at);
        let shape = shape(inst.ty);
        let result = match inst.op {
            Op::Bitcast => return self.operand_as(args[0], shape.num),
            Op::FDiv | Op::Rcp if let Some(square) = self.under_reciprocal_root(inst) => {
                let square = self.operand(square);
                self.w.glsl(GLOp::InverseSqrt, &[square])
            }
            Op::FAdd | Op::FMul | Op::FDiv | Op::FMad | Op::Dot => self.fusable(inst, args),
            Op::Shl => self.shift(Spv::ShiftLeftLogical, args),
            Op::SShr => self.shift(Spv::ShiftRightArithmetic, args),
            Op::UShr => self.shift(Spv::ShiftRightLogical, args),
            Op::SDiv | Op::SRem | Op::UDiv | Op::URem => self.divide(inst.op, args),
            Op::UBitExtract | Op::SBitExtract | Op::BitInsert => self.bit_field(inst.op, args),
            Op::FToS | Op::FToU => self.float_to_integer(inst.op, args[0]),
            Op::SMulHigh | Op::UMulHigh if self.options.api == Api::WebGpu => {
                self.multiply_high_by_halves(inst)
            }
            Op::DerivX | Op::DerivY => self.derivative(inst),
            // A driver may otherwise cancel this against the conversion before it, which rounds.
            Op::FConvert if self.is_rounded_half(args[0]) => {
                let half = self.operand(args[0]);
                let wide = self.w.op(Spv::FConvert, shape, &[half.id]);
                self.w.decorate(wide.id, Decoration::NoContraction, &[]);
                wide
            }
            op => {
                let operands = args;
                let args: Lanes = args.iter().map(|&arg| self.operand(arg)).collect();
                let ids: [_; 3] = std::array::from_fn(|at| args.get(at).map_or(0, |arg| arg.id));
                if let Some(result) =
                    self.on_bits(op, &args).or_else(|| self.extreme(op, operands, &args))
                {
                    return result;
                }
                match direct(op, inst.ty.kind()) {
                    Some(Direct::Core(op)) => self.w.op(op, shape, &ids[..args.len()]),
                    Some(Direct::Glsl(op)) => self.w.glsl(op, &args),
                    None => expand(&mut self.w, op, shape, &args).unwrap_or_else(|| {
                        self.fail_as_not_implemented(format!("`{}` in SPIR-V", op.info().name));
                        self.w.zero(shape)
                    }),
                }
            }
        };
        if shape.num == Num::Float && inst.flags.precision() != Precision::Full {
            self.w.decorate(result.id, Decoration::RelaxedPrecision, &[]);
        }
        result
    }

    fn is_rounded_half(&self, operand: Operand) -> bool {
        let is_converted = |at| self.body[self.body.origin(operand, at)].op == Op::FConvert;
        self.body.kind_of(operand) == Kind::Float16 && (0..operand.width()).any(is_converted)
    }

    /// The `x` of `1 / sqrt(x)`. A driver makes one instruction of that, but not once it is asked to keep NaNs.
    fn under_reciprocal_root(&self, inst: &Inst) -> Option<Operand> {
        let root = inst.arg(usize::from(inst.op == Op::FDiv));
        let maker = &self.body[root];
        let is_match = maker.op == Op::Sqrt
            && inst.ty.kind() == Kind::Float
            && !(inst.is_precise() || maker.is_precise())
            && (inst.op == Op::Rcp
                || self.is_constant_where(inst.arg(0), |it| it == 1f32.to_bits()));
        is_match.then(|| maker.arg(0).through(root))
    }

    /// The operations that `precise` and Direct3D 9's multiplication change.
    fn fusable(&mut self, inst: &Inst, args: &[Operand]) -> Val {
        let (mut a, mut b) = (self.operand(args[0]), self.operand(args[1]));
        let mut op = match inst.op {
            Op::FAdd => Spv::FAdd,
            Op::FDiv => Spv::FDiv,
            Op::Dot => Spv::Dot,
            _ => Spv::FMul,
        };
        let zero_wins = inst.flags.contains(Flags::D3D9) && !self.options.ieee_multiplication;
        let is_plain =
            |&arg: &Operand| self.is_constant_where(arg, |it| f32::from_bits(it).is_normal());
        if zero_wins && op != Spv::FAdd && !args[..2].iter().any(is_plain) {
            if op == Spv::FDiv {
                (op, b) = (Spv::FMul, reciprocal(&mut self.w, b));
            }
            let [a_counts, b_counts] =
                [b, a].map(|it| self.w.compare_with(Spv::FUnordNotEqual, it, 0));
            (a, b) = (self.w.zero_unless(Some(a_counts), a), self.w.zero_unless(Some(b_counts), b));
        }
        let result = self.unfused(inst, op, a, b);
        let Some(&addend) = args.get(2) else { return result };
        let addend = self.operand(addend);
        self.unfused(inst, Spv::FAdd, result, addend)
    }

    fn unfused(&mut self, inst: &Inst, op: Spv, a: Val, b: Val) -> Val {
        let result = self.w.op(op, shape(inst.ty), &[a.id, b.id]);
        // Doubles are used for their rounding, so a driver must not reorder them either.
        if inst.is_precise() || inst.ty.kind() == Kind::Double {
            self.w.decorate(result.id, Decoration::NoContraction, &[]);
        }
        result
    }

    fn is_constant_where(&self, operand: Operand, test: impl Fn(u32) -> bool) -> bool {
        (0..operand.width()).all(|at| self.constant(operand.lane(at)).is_some_and(&test))
    }

    fn low_five_bits(&mut self, operand: Operand) -> Val {
        let value = self.operand(operand);
        if self.greatest(operand) <= SHIFT_MASK.into() {
            return value;
        }
        self.w.binary_with(Spv::BitwiseAnd, value, SHIFT_MASK)
    }

    fn shift(&mut self, op: Spv, args: &[Operand]) -> Val {
        let (value, count) = (self.operand(args[0]), self.low_five_bits(args[1]));
        self.w.binary(op, value, count)
    }

    fn divide(&mut self, op: Op, args: &[Operand]) -> Val {
        let (a, b) = (self.operand(args[0]), self.operand(args[1]));
        let divisor = self.range(args[1]);
        let never_zero = divisor.low > 0.0;
        let has_no_sign =
            |this: &mut Self| divisor.high < TWO_TO_31 && this.range(args[0]).high < TWO_TO_31;
        let is_signed = matches!(op, Op::SDiv | Op::SRem) && !has_no_sign(self);
        let w = &mut self.w;
        let unsigned = |w: &mut Writer, a, b: Val| {
            let op = if matches!(op, Op::SDiv | Op::UDiv) { Spv::UDiv } else { Spv::UMod };
            if never_zero {
                return w.binary(op, a, b);
            }
            let (by_zero, ones) =
                (w.compare_with(Spv::IEqual, b, 0), w.splat(b.shape, u32::MAX.into()));
            let divisor = w.select(by_zero, ones, b);
            let result = w.binary(op, a, divisor);
            w.select(by_zero, ones, result)
        };
        let sign = match op {
            _ if !is_signed => return unsigned(w, a, b),
            Op::SDiv if never_zero && divisor.high < TWO_TO_31 => return w.binary(Spv::SDiv, a, b),
            Op::SDiv => w.binary(Spv::BitwiseXor, a, b),
            _ => a,
        };
        let [a, b] = [a, b].map(|value| w.glsl(GLOp::SAbs, &[value]));
        let magnitude = unsigned(w, a, b);
        let (negative, negated) =
            (w.compare_with(Spv::SLessThan, sign, 0), w.unary(Spv::SNegate, magnitude));
        w.select(negative, negated, magnitude)
    }

    /// Clamps, and makes 0 of a NaN, as far as the value may need it.
    fn float_to_integer(&mut self, op: Op, operand: Operand) -> Val {
        let (facts, value) = (self.ranges.float(operand), self.operand(operand));
        let (convert, num, least, most) = match op {
            Op::FToS => (Spv::ConvertFToS, Num::Int, -TWO_TO_31, i32::MAX as u32),
            _ => (Spv::ConvertFToU, Num::Uint, 0.0, u32::MAX),
        };
        let (w, limit) = (&mut self.w, f64::from(most) + 1.0);
        let (mut raised, may_be_nan) = (value, facts.may.intersects(May::BE_ANY_NAN));
        if may_be_nan && op == Op::FToS {
            let is_number = w.compare(Spv::FOrdEqual, value, value);
            raised = w.zero_unless(Some(is_number), value);
        }
        // Half the range leaves room for a driver that rounds in another way.
        if facts.low < least / 2.0 || (may_be_nan && op == Op::FToU) {
            let least = w.number(value.shape, least);
            raised = w.glsl(GLOp::NMax, &[raised, least]);
        }
        let converted = w.op(convert, value.shape.of(num), &[raised.id]);
        if facts.high < limit / 2.0 {
            return converted;
        }
        let (limit, most) = (w.number(value.shape, limit), w.splat(converted.shape, most.into()));
        let too_big = w.compare(Spv::FOrdGreaterThanEqual, value, limit);
        w.select(too_big, most, converted)
    }

    /// By shifts, since SPIR-V's bit-field instructions take one width for all lanes, and must fit.
    fn bit_field(&mut self, op: Op, args: &[Operand]) -> Val {
        let (width, offset) = (self.low_five_bits(args[0]), self.low_five_bits(args[1]));
        let (value, base) = (self.operand(args[2]), args.get(3).map(|&base| self.operand(base)));
        let w = &mut self.w;
        let ones = w.splat(value.shape, u32::MAX.into());
        let above = w.binary(Spv::ShiftLeftLogical, ones, width);
        let mask = w.unary(Spv::Not, above);
        if let Some(base) = base {
            let [mask, field] = [mask, value].map(|it| w.binary(Spv::ShiftLeftLogical, it, offset));
            let changes = w.binary(Spv::BitwiseXor, base, field);
            let changes = w.binary(Spv::BitwiseAnd, changes, mask);
            return w.binary(Spv::BitwiseXor, base, changes);
        }
        let shift =
            if op == Op::SBitExtract { Spv::ShiftRightArithmetic } else { Spv::ShiftRightLogical };
        let shifted = w.binary(shift, value, offset);
        let field = w.binary(Spv::BitwiseAnd, shifted, mask);
        if op == Op::UBitExtract {
            return field;
        }
        // Flipping the field's top bit and subtracting it extends the sign.
        let below_top = w.binary_with(Spv::ShiftRightLogical, mask, 1);
        let top = w.binary(Spv::BitwiseXor, mask, below_top);
        let flipped = w.binary(Spv::BitwiseXor, field, top);
        w.binary(Spv::ISub, flipped, top)
    }

    fn derivative(&mut self, inst: &Inst) -> Val {
        let kind = if self.has(Features::DERIVATIVE_CONTROL) {
            inst.derivative()
        } else {
            Derivative::Any
        };
        let [x, y] = match kind {
            Derivative::Any => [Spv::DPdx, Spv::DPdy],
            Derivative::Coarse => [Spv::DPdxCoarse, Spv::DPdyCoarse],
            Derivative::Fine => [Spv::DPdxFine, Spv::DPdyFine],
        };
        if kind != Derivative::Any {
            self.w.capability(Capability::DerivativeControl);
        }
        self.need_derivatives();
        let value = self.operand(inst.arg(0));
        let op = if inst.op == Op::DerivX { x } else { y };
        if value.shape.num == Num::Float {
            return self.w.unary(op, value);
        }
        // Vulkan derives only 32-bit floats.
        let wide = self.w.op(Spv::FConvert, value.shape.of(Num::Float), &[value.id]);
        let change = self.w.unary(op, wide);
        self.w.op(Spv::FConvert, value.shape, &[change.id])
    }
}

/// The operations that take several instructions, and need to know nothing of their arguments.
fn expand(w: &mut Writer, op: Op, shape: ValueType, args: &[Val]) -> Option<Val> {
    let &a = args.first()?;
    Some(match op {
        Op::Saturate => {
            let (zero, one) = (w.zero(shape), w.number(shape, 1.0));
            w.glsl(GLOp::NClamp, &[a, zero, one])
        }
        Op::Rcp => reciprocal(w, a),
        Op::SMulHigh => multiply_high(w, Spv::SMulExtended, Num::Int, args),
        Op::UMulHigh => multiply_high(w, Spv::UMulExtended, Num::Uint, args),
        Op::FirstBitHigh | Op::FirstBitSigned => {
            let find = if op == Op::FirstBitHigh { GLOp::FindUMsb } else { GLOp::FindSMsb };
            let from_bottom = w.glsl(find, &[a]);
            let from_top = w.binary_with(Spv::BitwiseXor, from_bottom, SHIFT_MASK);
            let none = w.compare_with(Spv::IEqual, from_bottom, u32::MAX);
            w.select(none, from_bottom, from_top)
        }
        Op::Msad => (0..4).fold(args[2], |sum, byte| masked_difference(w, sum, args, 8 * byte)),
        Op::F32ToF16 => w.per_lane(shape.lanes(), |w, lane| {
            let value = w.lane(a, lane);
            half_towards_zero(w, value)
        }),
        Op::F16ToF32 => w.per_lane(shape.lanes(), |w, lane| {
            let bits = w.lane(a, lane);
            let pair = w.glsl_to(GLOp::UnpackHalf2x16, Num::Float.by(2), &[bits]);
            w.lane(pair, 0)
        }),
        Op::MakeDouble => w.per_lane(shape.lanes(), |w, lane| {
            let halves = [a, args[1]].map(|half| w.lane(half, lane));
            let halves = w.join(&halves);
            w.glsl_to(GLOp::PackDouble2x32, Num::Double.into(), &[halves])
        }),
        Op::DoubleLow | Op::DoubleHigh => w.per_lane(shape.lanes(), |w, lane| {
            let value = w.lane(a, lane);
            let halves = w.glsl_to(GLOp::UnpackDouble2x32, Num::Uint.by(2), &[value]);
            w.lane(halves, usize::from(op == Op::DoubleHigh))
        }),
        Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal => classify(w, op, a),
        Op::IsResident => w.compare_with(Spv::INotEqual, a, 0),
        _ => return None,
    })
}

/// Tests the bits, since a driver may assume that a float is finite.
fn classify(w: &mut Writer, op: Op, mut value: Val) -> Val {
    const INFINITY: u32 = f32::INFINITY.to_bits();
    let kind = if value.shape.num == Num::Half { Kind::Float16 } else { Kind::Float };
    if kind == Kind::Float16 {
        value = w.op(Spv::FConvert, value.shape.of(Num::Float), &[value.id]);
    }
    let bits = w.cast(value, Num::Uint);
    let magnitude = w.binary_with(Spv::BitwiseAnd, bits, u32::MAX >> 1);
    match op {
        Op::IsNan => w.compare_with(Spv::UGreaterThan, magnitude, INFINITY),
        Op::IsInf => w.compare_with(Spv::IEqual, magnitude, INFINITY),
        Op::IsFinite => w.compare_with(Spv::ULessThan, magnitude, INFINITY),
        _ => {
            let least = (ferrofx_ir::eval::least_normal(kind) as f32).to_bits();
            let above = w.binary_with(Spv::ISub, magnitude, least);
            w.compare_with(Spv::ULessThan, above, INFINITY - least)
        }
    }
}

fn reciprocal(w: &mut Writer, value: Val) -> Val {
    let one = w.number(value.shape, 1.0);
    w.binary(Spv::FDiv, one, value)
}

fn multiply_high(w: &mut Writer, op: Spv, num: Num, args: &[Val]) -> Val {
    let (a, b) = (w.cast(args[0], num), w.cast(args[1], num));
    let half = w.ty(a.shape);
    let pair = w.shared_type(Spv::TypeStruct, &[half, half]);
    let product = w.result(op, pair, &[a.id, b.id]);
    w.op(Spv::CompositeExtract, a.shape, &[product, 1])
}

/// Adds the distance between one byte of the reference and of the source, unless the first is zero.
fn masked_difference(w: &mut Writer, sum: Val, args: &[Val], shift: u32) -> Val {
    let [reference, source] = [args[0], args[1]].map(|word| {
        let shifted = w.binary_with(Spv::ShiftRightLogical, word, shift);
        w.binary_with(Spv::BitwiseAnd, shifted, 0xff)
    });
    let difference = w.binary(Spv::ISub, reference, source);
    let (counts, distance) =
        (w.compare_with(Spv::INotEqual, reference, 0), w.glsl(GLOp::SAbs, &[difference]));
    let distance = w.zero_unless(Some(counts), distance);
    w.binary(Spv::IAdd, sum, distance)
}

/// A driver may round either way, so this steps back from a half that lies beyond the float.
fn half_towards_zero(w: &mut Writer, value: Val) -> Val {
    const MAGNITUDE: u32 = 0x7fff;
    let pair = w.resize(value, 2);
    let bits = w.glsl_to(GLOp::PackHalf2x16, Num::Uint.into(), &[pair]);
    // Some drivers fold an unpack of a pack to the float itself, so the sign is dropped in between.
    let magnitude = w.binary_with(Spv::BitwiseAnd, bits, MAGNITUDE);
    let rounded = w.glsl_to(GLOp::UnpackHalf2x16, pair.shape, &[magnitude]);
    let (rounded, exact) = (w.lane(rounded, 0), w.glsl(GLOp::FAbs, &[value]));
    let (is_beyond, one) = (w.compare(Spv::FOrdLessThan, exact, rounded), w.uint(1));
    let step = w.zero_unless(Some(is_beyond), one);
    w.binary(Spv::ISub, bits, step)
}
