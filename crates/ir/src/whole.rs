//! Direct3D 9's integers, which are floats and so do not wrap.
//!
//! A constant that fits an `int` is its 32 bits, as anywhere else. A wider one has the nearest float above those
//! bits. The two halves together give it exactly, and operations on bits can read the low one as they always do.

use crate::{Kind, Op, eval};

#[inline]
pub fn is_wide(bits: u64) -> bool {
    bits > u64::from(u32::MAX)
}

pub fn encode(number: i128) -> u64 {
    let low = u64::from(number as u32);
    if i32::try_from(number).is_ok() { low } else { low | eval::float_bits(number as f32) << 32 }
}

pub fn decode(bits: u64) -> i128 {
    let nearest = f32::from_bits((bits >> 32) as u32) as i128;
    nearest.saturating_add((bits as i32).wrapping_sub(nearest as i32).into())
}

/// One lane of `op`, or None where [`eval::evaluate`] has the answer.
pub(crate) fn evaluate(op: Op, source: Kind, result: Kind, [a, b]: [u64; 2]) -> Option<u64> {
    if matches!(op, Op::FToS | Op::FToU) && result == Kind::Int {
        let number = eval::to_number(source, a);
        return (number > 0.0 || op == Op::FToS).then(|| encode(number as i128));
    } else if source != Kind::Int {
        return None;
    }
    let is_unsigned =
        matches!(op, Op::UToF | Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::ULt | Op::UGe);
    let [a, b] =
        [a, b].map(|bits| if is_unsigned && !is_wide(bits) { bits.into() } else { decode(bits) });
    Some(encode(match op {
        Op::SToF | Op::UToF => return Some(eval::from_number(result, a as f64)),
        // Of all the operations, FXC rounds only this one to a float.
        Op::INeg => -(a as f32) as i128,
        Op::IAdd => a.saturating_add(b),
        Op::IMul => a.saturating_mul(b),
        Op::SDiv | Op::UDiv => a.checked_div(b)?,
        // The machines take the fraction of the quotient, and a float this large has none.
        Op::SRem | Op::URem if a.checked_div(b)?.unsigned_abs() >= 1 << 23 => 0,
        Op::SRem | Op::URem => a % b,
        Op::SMin | Op::UMin => a.min(b),
        Op::SMax | Op::UMax => a.max(b),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::SLt | Op::ULt => (a < b).into(),
        Op::SGe | Op::UGe => (a >= b).into(),
        _ => return None,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_survives_its_encoding() {
        for number in [0, -1, i32::MIN.into(), 1 << 31, 0xffff_ffff, 1 << 32, -(1 << 50) + 3] {
            assert_eq!(decode(encode(number)), number);
            assert_eq!(encode(number) as u32, number as u32);
            assert_eq!(is_wide(encode(number)), i32::try_from(number).is_err());
        }
    }
}
