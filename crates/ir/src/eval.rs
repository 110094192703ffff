//! The one evaluator: what each lane-wise operation computes. The folder and the interpreter share it.
//!
//! A lane is its bits in a `u64`, with zeros above its kind's width. A true `Bool` is 1.

use crate::{Flags, Kind, Op};

/// Hosts disagree on the NaN that arithmetic makes, and our output may not.
const HALF_NAN: u64 = 0xfe00;
const NAN: u32 = 0xffc0_0000;
const DOUBLE_NAN: u64 = 0xfff8_0000_0000_0000;

/// What `D3DCOLORtoUBYTE4` multiplies by before it truncates. That is just over 255, so that each byte comes back.
pub const COLOUR_TO_BYTE: f64 = 255.001_953;

/// The bias that a sampler uses when it is given this one.
pub fn clamped_bias(bias: f32) -> f32 {
    const LEAST: f32 = -16.0;
    if bias.is_nan() { LEAST } else { bias.clamp(LEAST, 15.99) }
}

pub fn float_bits(value: f32) -> u64 {
    u64::from(if value.is_nan() { NAN } else { value.to_bits() })
}

pub fn double_bits(value: f64) -> u64 {
    if value.is_nan() { DOUBLE_NAN } else { value.to_bits() }
}

/// A float lane as a number, which is exact for every width.
#[inline]
pub fn to_number(kind: Kind, bits: u64) -> f64 {
    match kind {
        Kind::Double => f64::from_bits(bits),
        Kind::Float16 => f32::from_bits(half_to_float(bits as u32)).into(),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// A number, rounded to a float lane.
#[inline]
pub fn from_number(kind: Kind, number: f64) -> u64 {
    match kind {
        Kind::Double => double_bits(number),
        Kind::Float16 => nearest_half(number),
        _ => float_bits(number as f32),
    }
}

/// `a % b` as GPUs and DXC's folding have it, with each step rounded. So `1 % 0.1` is 0.
pub fn remainder(kind: Kind, a: f64, b: f64) -> f64 {
    let round = |number| to_number(kind, from_number(kind, number));
    match round(a - round(round(a / b).trunc() * b)) {
        0.0 => 0f64.copysign(a),
        rest if rest.is_finite() => rest,
        _ => libm::fmod(a, b),
    }
}

/// The least positive float of a kind that is not denormal.
pub fn least_normal(kind: Kind) -> f64 {
    match kind {
        Kind::Double => f64::MIN_POSITIVE,
        Kind::Float16 => 1.0 / 16384.0,
        _ => f32::MIN_POSITIVE.into(),
    }
}

/// An integer lane, read with a sign.
pub fn to_signed(kind: Kind, bits: u64) -> i64 {
    sign_extend(bits, kind.width())
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits.wrapping_shl(64 - width) as i64).wrapping_shr(64 - width)
}

/// One lane of `op`, or None if the lane's own arguments do not decide it. `source` is the kind of the last argument.
pub fn evaluate(op: Op, flags: Flags, source: Kind, result: Kind, args: [u64; 4]) -> Option<u64> {
    let [a, b, c, _] = args;
    let (ones, result_ones) = (source.ones(), result.ones());
    let sign = ones ^ ones >> 1;
    Some(match op {
        Op::Select => {
            if a != 0 {
                b
            } else {
                c
            }
        }
        Op::Bitcast => a,
        Op::FNeg => a ^ sign,
        Op::FAbs => a & !sign,
        // By way of a double, a 64-bit integer would be rounded twice.
        Op::SToF if result == Kind::Float => float_bits(to_signed(source, a) as f32),
        Op::UToF if result == Kind::Float => float_bits((a & ones) as f32),
        Op::SToF => from_number(result, to_signed(source, a) as f64),
        Op::UToF => from_number(result, (a & ones) as f64),
        Op::FToS => {
            let greatest = (result_ones >> 1) as i64;
            (to_number(source, a) as i64).clamp(!greatest, greatest) as u64 & result_ones
        }
        Op::FToU => (to_number(source, a) as u64).min(result_ones),
        Op::FConvert => from_number(result, to_number(source, a)),
        Op::SConvert => to_signed(source, a) as u64 & result_ones,
        Op::UConvert => a & ones & result_ones,
        Op::F32ToF16 => u64::from(float_to_half(a as u32)),
        Op::F16ToF32 => u64::from(half_to_float(a as u32)),
        Op::MakeDouble => a | b << 32,
        Op::DoubleLow => a & 0xffff_ffff,
        Op::DoubleHigh => a >> 32,
        _ if source.is_float() => float(op, flags, source, [a, b, c])?,
        _ => integer(op, source, args.map(|bits| bits & ones))? & result_ones,
    })
}

/// The dot product of float lanes, summed from the first.
pub fn dot(flags: Flags, kind: Kind, pairs: impl Iterator<Item = (u64, u64)>) -> u64 {
    let number = |bits| to_number(kind, bits);
    let products = pairs.map(|(a, b)| from_number(kind, multiply(flags, number(a), number(b))));
    products.reduce(|sum, product| from_number(kind, number(sum) + number(product))).unwrap_or(0)
}

fn multiply(flags: Flags, a: f64, b: f64) -> f64 {
    if flags.contains(Flags::D3D9) && (a == 0.0 || b == 0.0) { 0.0 } else { a * b }
}

/// A double has enough bits that rounding its sum, product, quotient or root to a narrower float gives that float's own.
fn float(op: Op, flags: Flags, kind: Kind, args: [u64; 3]) -> Option<u64> {
    let [a, b, c] = args.map(|bits| to_number(kind, bits));
    let number = match op {
        Op::FEq => return Some(u64::from(a == b)),
        Op::FNe => return Some(u64::from(a != b)),
        Op::FLt => return Some(u64::from(a < b)),
        Op::FGe => return Some(u64::from(a >= b)),
        Op::IsNan => return Some(u64::from(a.is_nan())),
        Op::IsInf => return Some(u64::from(a.is_infinite())),
        Op::IsFinite => return Some(u64::from(a.is_finite())),
        Op::IsNormal => return Some(u64::from(a.is_finite() && a.abs() >= least_normal(kind))),
        Op::Saturate => {
            if a > 0.0 {
                a.min(1.0)
            } else {
                0.0
            }
        }
        Op::FAdd => a + b,
        Op::FMul => multiply(flags, a, b),
        Op::FDiv if flags.contains(Flags::D3D9) && a == 0.0 => 0.0,
        Op::FDiv => a / b,
        Op::FMad => to_number(kind, from_number(kind, multiply(flags, a, b))) + c,
        Op::Fma if kind == Kind::Float => libm::fmaf(a as f32, b as f32, c as f32).into(),
        Op::Fma => libm::fma(a, b, c),
        Op::FMin => {
            if a < b || b.is_nan() {
                a
            } else {
                b
            }
        }
        Op::FMax => {
            if a >= b || b.is_nan() {
                a
            } else {
                b
            }
        }
        Op::Rcp => 1.0 / a,
        Op::Rsq => 1.0 / libm::sqrt(a),
        Op::Sqrt => libm::sqrt(a),
        Op::Exp2 => libm::exp2(a),
        Op::Log2 => libm::log2(a),
        Op::Sin => libm::sin(a),
        Op::Cos => libm::cos(a),
        Op::Tan => libm::tan(a),
        Op::Asin => libm::asin(a),
        Op::Acos => libm::acos(a),
        Op::Atan => libm::atan(a),
        Op::Sinh => libm::sinh(a),
        Op::Cosh => libm::cosh(a),
        Op::Tanh => libm::tanh(a),
        Op::FRem => remainder(kind, a, b),
        Op::Frac => a - a.floor(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::RoundEven => a.round_ties_even(),
        _ => return None,
    };
    Some(from_number(kind, number))
}

/// The caller drops the bits above the result's width.
fn integer(op: Op, kind: Kind, [a, b, c, d]: [u64; 4]) -> Option<u64> {
    let width = kind.width();
    let (signed_a, signed_b) = (to_signed(kind, a), to_signed(kind, b));
    let negate_if = |negative: bool, magnitude: u64| {
        if negative { magnitude.wrapping_neg() } else { magnitude }
    };
    let found = |bits: u64, place: u32| if bits == 0 { u64::MAX } else { place.into() };
    let from_top = |bits: u64| found(bits, bits.leading_zeros() - (64 - width));
    let (field, count) = (a as u32 & (width - 1), b as u32 & (width - 1));
    let field_mask = (1 << field) - 1;
    Some(match op {
        Op::INeg => a.wrapping_neg(),
        Op::IAdd => a.wrapping_add(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SDiv => {
            let magnitude = signed_a.unsigned_abs().checked_div(signed_b.unsigned_abs());
            negate_if(signed_a ^ signed_b < 0, magnitude.unwrap_or(u64::MAX))
        }
        Op::SRem => {
            let magnitude = signed_a.unsigned_abs().checked_rem(signed_b.unsigned_abs());
            negate_if(signed_a < 0, magnitude.unwrap_or(u64::MAX))
        }
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(u64::MAX),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::SShr => (signed_a >> count) as u64,
        Op::UShr => a >> count,
        Op::IEq => u64::from(a == b),
        Op::INe => u64::from(a != b),
        Op::SLt => u64::from(signed_a < signed_b),
        Op::SGe => u64::from(signed_a >= signed_b),
        Op::ULt => u64::from(a < b),
        Op::UGe => u64::from(a >= b),
        Op::CountBits => a.count_ones().into(),
        Op::FirstBitLow => found(a, a.trailing_zeros()),
        Op::FirstBitHigh => from_top(a),
        Op::FirstBitSigned => from_top((signed_a ^ signed_a >> 63) as u64),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::UBitExtract => c >> count & field_mask,
        Op::SBitExtract if field == 0 => 0,
        Op::SBitExtract => sign_extend((to_signed(kind, c) >> count) as u64, field) as u64,
        Op::BitInsert => (c & field_mask) << count | d & !(field_mask << count),
        Op::Msad => {
            let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            bytes
                .filter(|&(reference, _)| reference != 0)
                .fold(c, |sum, (x, y)| sum.wrapping_add(x.abs_diff(y).into()))
        }
        _ => return None,
    })
}

/// IEEE's rounding, straight from the double: by way of a float, some numbers would be rounded twice.
fn nearest_half(number: f64) -> u64 {
    if number.is_nan() {
        return HALF_NAN;
    }
    let exponent = libm::ilogb(number).clamp(-14, 16);
    // The leading 1 of a normal number, and any carry, add to the exponent's field.
    let significand = libm::scalbn(number.abs(), 10 - exponent).round_ties_even() as u64;
    let magnitude = significand.saturating_add(((exponent + 14) as u64) << 10).min(0x7c00);
    u64::from(number.is_sign_negative()) << 15 | magnitude
}

/// Direct3D rounds towards zero, so a finite float never becomes an infinity.
fn float_to_half(bits: u32) -> u32 {
    let (sign, magnitude) = (bits >> 16 & 0x8000, bits & 0x7fff_ffff);
    sign | match magnitude {
        0x7f80_0001.. => 0x7fff,
        0x7f80_0000 => 0x7c00,
        0x4780_0000.. => 0x7bff,
        0x3880_0000.. => (magnitude - 0x3800_0000) >> 13,
        _ => (f32::from_bits(magnitude) * 16_777_216.0) as u32,
    }
}

fn half_to_float(bits: u32) -> u32 {
    let (sign, magnitude) = ((bits & 0x8000) << 16, bits & 0x7fff);
    sign | match magnitude {
        0x7c00.. => 0x7f80_0000 | magnitude << 13,
        0x0400.. => (magnitude << 13) + 0x3800_0000,
        _ => (magnitude as f32 / 16_777_216.0).to_bits(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_follow_direct3d() {
        let cases = [
            (Op::UDiv, [7, 0, 0, 0], u32::MAX),
            (Op::SDiv, [-7i32 as u32, 2, 0, 0], -3i32 as u32),
            (Op::SDiv, [1 << 31, u32::MAX, 0, 0], 1 << 31),
            (Op::SRem, [-7i32 as u32, 2, 0, 0], u32::MAX),
            (Op::Shl, [1, 33, 0, 0], 2),
            (Op::FirstBitHigh, [1, 0, 0, 0], 31),
            (Op::FirstBitSigned, [u32::MAX, 0, 0, 0], u32::MAX),
            (Op::SBitExtract, [4, 4, 0xf0, 0], u32::MAX),
            (Op::SBitExtract, [8, 28, 1 << 31, 0], -8i32 as u32),
            (Op::BitInsert, [4, 8, 0xff, 0x1001], 0x1f01),
        ];
        for (op, args, expected) in cases {
            let actual = evaluate(op, Flags::empty(), Kind::Int, Kind::Int, args.map(u64::from));
            assert_eq!(actual, Some(expected.into()), "{op:?} {args:x?}");
        }
    }

    #[test]
    fn floats_follow_direct3d() {
        let run = |op, flags, a: f32, b: f32| {
            evaluate(op, flags, Kind::Float, Kind::Float, [float_bits(a), float_bits(b), 0, 0])
        };
        assert_eq!(run(Op::FMin, Flags::empty(), f32::NAN, 2.0), Some(float_bits(2.0)));
        assert_eq!(run(Op::FMax, Flags::empty(), 2.0, f32::NAN), Some(float_bits(2.0)));
        assert_eq!(run(Op::Saturate, Flags::empty(), f32::NAN, 0.0), Some(0));
        assert_eq!(run(Op::FMul, Flags::D3D9, 0.0, f32::INFINITY), Some(0));
        assert_eq!(run(Op::FToS, Flags::empty(), 1e20, 0.0), Some(0x7fff_ffff));
        assert_eq!(run(Op::FToU, Flags::empty(), f32::NAN, 0.0), Some(0));
    }

    #[test]
    fn every_finite_half_survives_a_float() {
        for half in (0..=0x7c00).chain(0x8000..=0xfc00) {
            assert_eq!(float_to_half(half_to_float(half)), half);
            assert_eq!(nearest_half(to_number(Kind::Float16, half.into())), half.into());
        }
        assert_eq!(half_to_float(0x3c00), 1f32.to_bits());
        assert_eq!(float_to_half(1e9f32.to_bits()), 0x7bff);
    }
}
