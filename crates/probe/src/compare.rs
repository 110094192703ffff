//! Compares texels with what a probe expects.

use crate::Result;
use crate::script::{Probe, Scalar};

/// Checks every texel in `words`, which has `texel_words` words for each.
pub(crate) fn check(probe: &Probe, words: &[u32], texel_words: usize) -> Result {
    let size = probe.scalar.words();
    if probe.expected.len() * size > texel_words {
        return Err("the probe has more components than a texel".into());
    }
    let mut passed: &[u32] = &[];
    for texel in words.chunks(texel_words) {
        // Most probes cover a whole target of one colour.
        if std::mem::replace(&mut passed, texel) == texel {
            continue;
        }
        let join =
            |words: &[u32]| words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word));
        let found: Vec<u64> = texel.chunks(size).take(probe.expected.len()).map(join).collect();
        let close = |(&found, &expected)| distance(probe.scalar, found, expected) <= probe.ulps;
        if !found.iter().zip(&probe.expected).all(close) {
            let (found, expected) =
                (show(probe.scalar, &found), show(probe.scalar, &probe.expected));
            return Err(format!("got ({found}), expected ({expected})"));
        }
    }
    Ok(())
}

/// How many steps lie between two numbers. The two zeros of a float are one number.
fn distance(scalar: Scalar, a: u64, b: u64) -> u64 {
    let sign = match scalar {
        Scalar::F32 => 1 << 31,
        Scalar::F64 => 1 << 63,
        Scalar::I32 | Scalar::U32 | Scalar::Int64 => return a.abs_diff(b),
    };
    let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) };
    rank(a).abs_diff(rank(b))
}

fn show(scalar: Scalar, values: &[u64]) -> String {
    let one = |&bits: &u64| match scalar {
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
        Scalar::I32 => (bits as i32).to_string(),
        Scalar::U32 | Scalar::Int64 => format!("{bits:#x}"),
    };
    values.iter().map(one).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_compared_by_steps() {
        let steps = |a: f32, b: f32| distance(Scalar::F32, a.to_bits().into(), b.to_bits().into());
        assert_eq!(steps(0.0, -0.0), 0);
        assert_eq!(steps(1.0, 1.0 + 2.0 * f32::EPSILON), 2);
        assert_eq!(steps(f32::from_bits(1), -f32::from_bits(1)), 2);
    }
}
