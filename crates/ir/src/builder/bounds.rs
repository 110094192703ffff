//! Whether a loop's test can still hold, from bounds that are carried through arithmetic.
//!
//! It looks further than `range`, which every comparison pays for, and reads integers as signed.

use super::Builder;
use super::range::Range;
use crate::{Kind, Op, Operand, whole};

const DEPTH: u32 = 8;
const INTS: Range = Range::new(i32::MIN as f64, i32::MAX as f64);

impl Builder {
    /// Whether the scalar `condition` is false for all finite inputs.
    pub fn never_holds(&self, condition: Operand) -> bool {
        self.fails(self.body.origin(condition, 0), DEPTH)
    }

    fn fails(&self, lane: Operand, depth: u32) -> bool {
        let inst = &self.body[lane];
        let source = |at: usize| self.body.origin(inst.words[at], lane.source(0));
        let sides = || [0, 1].map(|at| self.bounds(source(at), DEPTH));
        match inst.op {
            Op::And => depth > 0 && (0..2).any(|at| self.fails(source(at), depth / 2)),
            Op::ULt | Op::UGe if sides().iter().any(|side| side.low < 0.0) => false,
            Op::FLt | Op::SLt | Op::ULt => matches!(sides(), [a, b] if a.low >= b.high),
            Op::FGe | Op::SGe | Op::UGe => matches!(sides(), [a, b] if a.high < b.low),
            _ => false,
        }
    }

    fn bounds(&self, lane: Operand, depth: u32) -> Range {
        let inst = &self.body[lane];
        let is_int = inst.ty.kind() == Kind::Int;
        if let Some(bits) = self.body.constant(lane, 0).filter(|_| is_int) {
            return Range::new(whole::decode(bits) as f64, whole::decode(bits) as f64);
        }
        // Without bit operations, integers are floats.
        let wraps = is_int && self.settings.bit_operations;
        let unknown = if wraps { INTS } else { Range::FLOATS };
        let Some(depth) = depth.checked_sub(1) else { return unknown };
        let arg = |at: usize| self.bounds(self.body.origin(inst.words[at], lane.source(0)), depth);
        let found = match inst.op {
            Op::Select => arg(1).join(arg(2)),
            Op::FNeg | Op::INeg => arg(0).corners(Range::new(-1.0, -1.0), product),
            Op::FAdd | Op::IAdd => arg(0).corners(arg(1), |a, b| a + b),
            Op::FMul | Op::IMul => arg(0).corners(arg(1), product),
            Op::FMin | Op::SMin => arg(0).corners(arg(1), f64::min),
            Op::FMax | Op::SMax => arg(0).corners(arg(1), f64::max),
            Op::UMin => {
                let limit = |side: Range| if side.low >= 0.0 { side.high } else { f64::INFINITY };
                Range::new(0.0, limit(arg(0)).min(limit(arg(1))))
            }
            Op::SToF => arg(0),
            Op::UToF => Some(arg(0)).filter(|a| a.low >= 0.0).unwrap_or(Range::POSITIVE),
            Op::FToS | Op::Trunc => arg(0).map(f64::trunc),
            Op::FToU => arg(0).map(|x| x.trunc().max(0.0)),
            Op::Floor => arg(0).map(f64::floor),
            Op::Ceil | Op::RoundEven => arg(0).map(f64::floor).join(arg(0).map(f64::ceil)),
            _ if inst.ty.kind() == Kind::Float => self.range(lane),
            _ => unknown,
        };
        match inst.ty.kind() {
            Kind::Float => found.map(|bound| (bound as f32).into()),
            _ if found.low >= unknown.low && found.high <= unknown.high => found,
            _ => unknown,
        }
    }
}

/// An infinite bound stands for a finite number, so zero times it is zero.
fn product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

impl Range {
    /// Through a function that never falls.
    fn map(self, function: impl Fn(f64) -> f64) -> Range {
        Range::new(function(self.low), function(self.high))
    }

    /// Through a function that is least and greatest at the ends of its arguments.
    fn corners(self, other: Range, function: fn(f64, f64) -> f64) -> Range {
        let values = [self.low, self.high].map(|a| [other.low, other.high].map(|b| function(a, b)));
        let values = values.as_flattened().iter().copied();
        let (low, high) = (values.clone().reduce(f64::min), values.reduce(f64::max));
        low.zip(high).map_or(Range::FLOATS, |(low, high)| Range::new(low, high))
    }
}
