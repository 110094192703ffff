//! Rewrites the operations that a shader model has no instruction for.

use std::borrow::Cow;

use ferrofx_base::{Diagnostic, Features, Profile};
use ferrofx_ir::{Body, Builder, Inst, Kind, Op, Operand, Rewrite, Settings, Value, rebuild};

type Expansion = fn(&mut Builder, &[Operand]) -> Operand;

struct Expander {
    has_bit_instructions: bool,
}

pub(super) fn expand(body: &Body, profile: Profile) -> Result<Cow<'_, Body>, Diagnostic> {
    let mut expander =
        Expander { has_bit_instructions: profile.has(Features::EXTENDED_ARITHMETIC) };
    if body.insts.iter().all(|inst| expander.expansion(inst.op).is_none()) {
        return Ok(Cow::Borrowed(body));
    }
    let mut expanded = rebuild(body, Settings::BYTECODE, &mut expander)?;
    expanded.prune();
    Ok(Cow::Owned(expanded))
}

impl Expander {
    fn expansion(&self, op: Op) -> Option<Expansion> {
        Some(match op {
            Op::SDiv => signed_quotient,
            Op::SRem => signed_remainder,
            _ if self.has_bit_instructions => return None,
            Op::CountBits => |b, args| count_bits(b, args[0]),
            Op::FirstBitLow => first_bit_low,
            Op::FirstBitHigh => |b, args| first_bit_high(b, args[0]),
            Op::FirstBitSigned => first_bit_signed,
            Op::ReverseBits => reverse_bits,
            Op::F32ToF16 => float_to_half,
            Op::F16ToF32 => half_to_float,
            _ => return None,
        })
    }
}

impl Rewrite for Expander {
    fn rewrite(
        &mut self,
        b: &mut Builder,
        _: Value,
        inst: &Inst,
        args: &[Operand],
    ) -> Option<Operand> {
        Some(self.expansion(inst.op)?(b, args))
    }
}

fn with(b: &mut Builder, op: Op, x: Operand, constant: u32) -> Operand {
    let constant = b.uint(constant);
    b.binary(op, x, constant)
}

fn magnitude(b: &mut Builder, x: Operand) -> Operand {
    let negated = b.unary(Op::INeg, x);
    b.binary(Op::SMax, x, negated)
}

/// `op` of the magnitudes, negated where `sign` is negative.
fn divide_signed(b: &mut Builder, op: Op, args: &[Operand], sign: Operand) -> Operand {
    let (dividend, divisor) = (magnitude(b, args[0]), magnitude(b, args[1]));
    let unsigned = b.binary(op, dividend, divisor);
    let sign = with(b, Op::SShr, sign, 31);
    let flipped = b.binary(Op::Xor, unsigned, sign);
    b.subtract(flipped, sign)
}

fn signed_quotient(b: &mut Builder, args: &[Operand]) -> Operand {
    let is_positive = |at| b.body().constant(args[1], at).is_some_and(|bits| bits as i32 > 0);
    let by_positive = (0..args[1].width()).all(is_positive);
    let sign = if by_positive { args[0] } else { b.binary(Op::Xor, args[0], args[1]) };
    divide_signed(b, Op::UDiv, args, sign)
}

fn signed_remainder(b: &mut Builder, args: &[Operand]) -> Operand {
    divide_signed(b, Op::URem, args, args[0])
}

/// `(x >> count) & mask`.
fn field(b: &mut Builder, x: Operand, count: u32, mask: u32) -> Operand {
    let shifted = with(b, Op::UShr, x, count);
    with(b, Op::And, shifted, mask)
}

fn count_bits(b: &mut Builder, x: Operand) -> Operand {
    let odd = field(b, x, 1, 0x5555_5555);
    let pairs = b.subtract(x, odd);
    let (high, low) = (field(b, pairs, 2, 0x3333_3333), with(b, Op::And, pairs, 0x3333_3333));
    let nibbles = b.binary(Op::IAdd, high, low);
    let high = with(b, Op::UShr, nibbles, 4);
    let bytes = b.binary(Op::IAdd, high, nibbles);
    let bytes = with(b, Op::And, bytes, 0x0f0f_0f0f);
    let sums = with(b, Op::IMul, bytes, 0x0101_0101);
    with(b, Op::UShr, sums, 24)
}

/// The biased exponent of `x` as a float.
fn exponent(b: &mut Builder, x: Operand) -> Operand {
    let float = b.convert(Op::UToF, x, Kind::Float);
    let bits = b.bitcast(float, Kind::Int);
    with(b, Op::UShr, bits, 23)
}

fn or_all_ones_for_zero(b: &mut Builder, x: Operand, position: Operand) -> Operand {
    let (has_bit, none) = (b.is_nonzero(x), b.uint(u32::MAX));
    b.select(has_bit, position, none)
}

fn first_bit_low(b: &mut Builder, args: &[Operand]) -> Operand {
    let negated = b.unary(Op::INeg, args[0]);
    let lowest = b.binary(Op::And, args[0], negated);
    let exponent = exponent(b, lowest);
    let position = with(b, Op::IAdd, exponent, 127u32.wrapping_neg());
    or_all_ones_for_zero(b, args[0], position)
}

fn first_bit_high(b: &mut Builder, x: Operand) -> Operand {
    // Without the bit below the highest, rounding cannot carry into the exponent.
    let below = with(b, Op::UShr, x, 1);
    let others = b.unary(Op::Not, below);
    let sparse = b.binary(Op::And, x, others);
    let (top, exponent) = (b.uint(127 + 31), exponent(b, sparse));
    let position = b.subtract(top.splat(x.width()), exponent);
    or_all_ones_for_zero(b, x, position)
}

fn first_bit_signed(b: &mut Builder, args: &[Operand]) -> Operand {
    let sign = with(b, Op::SShr, args[0], 31);
    let differing = b.binary(Op::Xor, args[0], sign);
    first_bit_high(b, differing)
}

fn reverse_bits(b: &mut Builder, args: &[Operand]) -> Operand {
    let steps =
        [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)];
    steps.into_iter().fold(args[0], |x, (count, mask)| {
        let (high, low) = (field(b, x, count, mask), with(b, Op::And, x, mask));
        let low = with(b, Op::Shl, low, count);
        b.binary(Op::IAdd, high, low)
    })
}

/// The difference between the exponent biases of a float and a half, in a float's bits.
const REBIAS: u32 = (127 - 15) << 23;
const HALF_INFINITY: u32 = 0x7c00;
/// The step between denormal halves.
const HALF_STEP: f32 = 1.0 / (1 << 24) as f32;

fn float_to_half(b: &mut Builder, args: &[Operand]) -> Operand {
    let bits = b.bitcast(args[0], Kind::Int);
    let size = with(b, Op::And, bits, 0x7fff_ffff);
    let rebiased = with(b, Op::IAdd, size, REBIAS.wrapping_neg());
    let normal = with(b, Op::UShr, rebiased, 13);
    let normal = with(b, Op::UMin, normal, HALF_INFINITY - 1);
    let (absolute, scale) = (b.unary(Op::FAbs, args[0]), b.float(1.0 / HALF_STEP));
    let steps = b.binary(Op::FMul, absolute, scale);
    let denormal = b.unary(Op::FToU, steps);
    let is_denormal = with(b, Op::ULt, size, REBIAS + (1 << 23));
    let finite = b.select(is_denormal, denormal, normal);
    let is_infinite = with(b, Op::IEq, size, f32::INFINITY.to_bits());
    let (infinity, nan) = (b.uint(HALF_INFINITY), b.uint(0x7fff));
    let special = b.select(is_infinite, infinity, nan);
    let is_finite = with(b, Op::ULt, size, f32::INFINITY.to_bits());
    let (size, sign) = (b.select(is_finite, finite, special), field(b, bits, 16, 0x8000));
    b.binary(Op::Or, size, sign)
}

fn half_to_float(b: &mut Builder, args: &[Operand]) -> Operand {
    let size = with(b, Op::And, args[0], 0x7fff);
    let is_finite = with(b, Op::ULt, size, HALF_INFINITY);
    let (finite, special) = (b.uint(REBIAS), b.uint(2 * REBIAS));
    let (shifted, bias) = (with(b, Op::Shl, size, 13), b.select(is_finite, finite, special));
    let normal = b.binary(Op::IAdd, shifted, bias);
    let (steps, step) = (b.convert(Op::UToF, size, Kind::Float), b.float(HALF_STEP));
    let denormal = b.binary(Op::FMul, steps, step);
    let denormal = b.bitcast(denormal, Kind::Int);
    let is_denormal = with(b, Op::ULt, size, 0x400);
    let (size, sign) = (b.select(is_denormal, denormal, normal), with(b, Op::And, args[0], 0x8000));
    let sign = with(b, Op::Shl, sign, 16);
    let bits = b.binary(Op::IAdd, size, sign);
    b.bitcast(bits, Kind::Float)
}
