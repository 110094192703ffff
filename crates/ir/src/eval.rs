//! The one evaluator: what each lane-wise operation computes. The folder and the interpreter share it.
//!
//! A lane is its bits in a `u64`. A true `Bool` is 1.

use crate::{Flags, Kind, Op};

/// Hosts disagree on the NaN that arithmetic makes, and our output may not.
const NAN: u32 = 0xffc0_0000;
const DOUBLE_NAN: u64 = 0xfff8_0000_0000_0000;

pub fn float_bits(value: f32) -> u64 {
    u64::from(if value.is_nan() { NAN } else { value.to_bits() })
}

pub fn double_bits(value: f64) -> u64 {
    if value.is_nan() { DOUBLE_NAN } else { value.to_bits() }
}

/// A `Float` or `Double` lane as a number.
pub fn to_number(kind: Kind, bits: u64) -> f64 {
    if kind == Kind::Double { f64::from_bits(bits) } else { f64::from(f32::from_bits(bits as u32)) }
}

/// A number, rounded to a `Float` or `Double` lane.
pub fn from_number(kind: Kind, number: f64) -> u64 {
    if kind == Kind::Double { double_bits(number) } else { float_bits(number as f32) }
}

/// One lane of `op`, or None if the lane's own arguments do not decide it. `source` is the kind of the last argument.
pub fn evaluate(op: Op, flags: Flags, source: Kind, result: Kind, args: [u64; 4]) -> Option<u64> {
    let [a, b, c, _] = args;
    let sign = if source == Kind::Double { 1 << 63 } else { 1 << 31 };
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
        Op::Not if source == Kind::Bool => a ^ 1,
        Op::SToF => from_number(result, f64::from(a as i32)),
        Op::UToF => from_number(result, f64::from(a as u32)),
        Op::FToS => u64::from(to_number(source, a) as i32 as u32),
        Op::FToU => u64::from(to_number(source, a) as u32),
        Op::FConvert => from_number(result, to_number(source, a)),
        Op::F32ToF16 => u64::from(float_to_half(a as u32)),
        Op::F16ToF32 => u64::from(half_to_float(a as u32)),
        Op::MakeDouble => a | b << 32,
        Op::DoubleLow => a & 0xffff_ffff,
        Op::DoubleHigh => a >> 32,
        _ if matches!(source, Kind::Float | Kind::Double) => float(op, flags, source, [a, b, c])?,
        _ => u64::from(integer(op, args.map(|bits| bits as u32))?),
    })
}

/// The dot product of `Float` lanes, summed from the first.
pub fn dot(flags: Flags, pairs: impl Iterator<Item = (u64, u64)>) -> u64 {
    let products = pairs
        .map(|(a, b)| multiply(flags, to_number(Kind::Float, a), to_number(Kind::Float, b)) as f32);
    float_bits(products.reduce(|sum, product| sum + product).unwrap_or(0.0))
}

fn multiply(flags: Flags, a: f64, b: f64) -> f64 {
    if flags.contains(Flags::D3D9) && (a == 0.0 || b == 0.0) { 0.0 } else { a * b }
}

/// A double holds enough bits that rounding its sum, product, quotient or root to a float gives the float's own.
fn float(op: Op, flags: Flags, kind: Kind, args: [u64; 3]) -> Option<u64> {
    let [a, b, c] = args.map(|bits| to_number(kind, bits));
    let number = match op {
        Op::FEq => return Some(u64::from(a == b)),
        Op::FNe => return Some(u64::from(a != b)),
        Op::FLt => return Some(u64::from(a < b)),
        Op::FGe => return Some(u64::from(a >= b)),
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
        Op::Frac => a - a.floor(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::RoundEven => a.round_ties_even(),
        _ => return None,
    };
    Some(from_number(kind, number))
}

fn integer(op: Op, [a, b, c, d]: [u32; 4]) -> Option<u32> {
    let (signed_a, signed_b) = (a as i32, b as i32);
    let negate_if = |negative: bool, magnitude: u32| {
        if negative { magnitude.wrapping_neg() } else { magnitude }
    };
    let found = |bits: u32, place: u32| if bits == 0 { u32::MAX } else { place };
    Some(match op {
        Op::INeg => a.wrapping_neg(),
        Op::IAdd => a.wrapping_add(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SMulHigh => ((i64::from(signed_a) * i64::from(signed_b)) >> 32) as u32,
        Op::UMulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Op::SDiv => {
            let magnitude = signed_a.unsigned_abs().checked_div(signed_b.unsigned_abs());
            negate_if(signed_a ^ signed_b < 0, magnitude.unwrap_or(u32::MAX))
        }
        Op::SRem => {
            let magnitude = signed_a.unsigned_abs().checked_rem(signed_b.unsigned_abs());
            negate_if(signed_a < 0, magnitude.unwrap_or(u32::MAX))
        }
        Op::UDiv => a.checked_div(b).unwrap_or(u32::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(u32::MAX),
        Op::SMin => signed_a.min(signed_b) as u32,
        Op::SMax => signed_a.max(signed_b) as u32,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a.wrapping_shl(b),
        Op::SShr => signed_a.wrapping_shr(b) as u32,
        Op::UShr => a.wrapping_shr(b),
        Op::IEq => u32::from(a == b),
        Op::INe => u32::from(a != b),
        Op::SLt => u32::from(signed_a < signed_b),
        Op::SGe => u32::from(signed_a >= signed_b),
        Op::ULt => u32::from(a < b),
        Op::UGe => u32::from(a >= b),
        Op::CountBits => a.count_ones(),
        Op::FirstBitLow => found(a, a.trailing_zeros()),
        Op::FirstBitHigh => found(a, a.leading_zeros()),
        Op::FirstBitSigned => {
            let differing = a ^ (signed_a >> 31) as u32;
            found(differing, differing.leading_zeros())
        }
        Op::ReverseBits => a.reverse_bits(),
        Op::UBitExtract => c.wrapping_shr(b) & field_mask(a),
        Op::SBitExtract => match a & 31 {
            0 => 0,
            width => ((c as i32).wrapping_shr(b) << (32 - width) >> (32 - width)) as u32,
        },
        Op::BitInsert => {
            let mask = field_mask(a).wrapping_shl(b);
            c.wrapping_shl(b) & mask | d & !mask
        }
        Op::Msad => {
            let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
            bytes
                .filter(|&(reference, _)| reference != 0)
                .fold(c, |sum, (x, y)| sum.wrapping_add(x.abs_diff(y).into()))
        }
        _ => return None,
    })
}

fn field_mask(width: u32) -> u32 {
    1u32.wrapping_shl(width) - 1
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
            assert_eq!(integer(op, args), Some(expected), "{op:?} {args:x?}");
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
        }
        assert_eq!(half_to_float(0x3c00), 1f32.to_bits());
        assert_eq!(float_to_half(1e9f32.to_bits()), 0x7bff);
    }
}
