//! Bounds on values, found by a short walk back from a lane.

use super::Builder;
use crate::{Kind, Op, Operand, eval, whole};

/// How far back to look. It bounds the cost of each question.
const DEPTH: u32 = 3;

/// The least and greatest that a lane can be. Float bounds take the lane to be no NaN.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const FLOATS: Range = Range::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const POSITIVE: Range = Range::new(0.0, f64::INFINITY);
    const UNSIGNED: Range = Range::new(0.0, u32::MAX as f64);

    pub const fn new(low: f64, high: f64) -> Range {
        Range { low, high }
    }

    pub fn join(self, other: Range) -> Range {
        Range::new(self.low.min(other.low), self.high.max(other.high))
    }
}

impl Builder {
    /// Bounds on every lane of `operand`. An `Int` is read as unsigned.
    pub(super) fn range(&self, operand: Operand) -> Range {
        let lanes =
            (1..operand.width()).map(|at| self.lane_range(self.body.origin(operand, at), DEPTH));
        lanes.fold(self.lane_range(self.body.origin(operand, 0), DEPTH), Range::join)
    }

    fn lane_range(&self, lane: Operand, depth: u32) -> Range {
        let inst = &self.body[lane];
        let kind = inst.ty.kind();
        if let Some(bits) = self.body.constant(lane, 0) {
            let number = match kind {
                Kind::Int if whole::is_wide(bits) => return Range::FLOATS,
                Kind::Int => bits as f64,
                _ => eval::to_number(kind, bits),
            };
            return if number.is_nan() { Range::FLOATS } else { Range::new(number, number) };
        }
        let whole = if kind == Kind::Int { Range::UNSIGNED } else { Range::FLOATS };
        let Some(depth) = depth.checked_sub(1) else { return whole };
        let source = |at: usize| self.body.origin(inst.words[at], lane.source(0));
        let arg = |at: usize| self.lane_range(source(at), depth);
        let both = |combine: fn(f64, f64) -> f64| {
            let (a, b) = (arg(0), arg(1));
            Range::new(combine(a.low, b.low), combine(a.high, b.high))
        };
        match inst.op {
            Op::Select => arg(1).join(arg(2)),
            Op::Saturate | Op::Frac => Range::new(0.0, 1.0),
            Op::Sin | Op::Cos => Range::new(-1.0, 1.0),
            Op::Sqrt | Op::Rsq | Op::Exp2 | Op::UToF => Range::POSITIVE,
            Op::FMul | Op::Dot if inst.words[0] == inst.words[1] => Range::POSITIVE,
            Op::FAbs => {
                let a = arg(0);
                Range::new(0.0, a.high.max(-a.low))
            }
            Op::FNeg => {
                let a = arg(0);
                Range::new(-a.high, -a.low)
            }
            Op::FMin | Op::UMin => both(f64::min),
            Op::FMax | Op::UMax => both(f64::max),
            Op::FAdd | Op::FMul if arg(0).low >= 0.0 && arg(1).low >= 0.0 => Range::POSITIVE,
            Op::And => Range::new(0.0, arg(0).high.min(arg(1).high)),
            Op::UShr => match self.body.constant(source(1), 0) {
                Some(count) => {
                    Range::new(0.0, f64::from((arg(0).high as u32).wrapping_shr(count as u32)))
                }
                None => whole,
            },
            Op::URem if arg(1).low > 0.0 => Range::new(0.0, arg(1).high - 1.0),
            Op::CountBits => Range::new(0.0, 32.0),
            Op::F32ToF16 => Range::new(0.0, 65535.0),
            _ => whole,
        }
    }
}
