//! The facts of each integer operation. A range and known bits each sharpen the other.

use super::{Facts, InstLane, May, Walk};
use crate::{Builtin, Kind, Op};

/// The longest table whose entries are looked at.
const LONGEST_TABLE: usize = 256;
/// Sums and products are exact in an `f64` well past this.
const LARGEST_BOUND: f64 = (1u64 << 33) as f64;
/// A dispatch has at most 65,535 groups along an axis, and FXC allows for one more.
const GROUP_IDS: u32 = 1 << 16;

impl Walk<'_> {
    pub(super) fn integer(&mut self, site: InstLane) -> Facts {
        let anything = self.anything(Kind::Int);
        let Some(facts) = self.unwrapped(site) else { return anything };
        if self.of.is_legacy {
            return facts;
        }
        let fits = facts.high - facts.low < anything.high && facts.magnitude().high < LARGEST_BOUND;
        let facts =
            if fits { facts } else { Facts { low: anything.low, high: anything.high, ..facts } };
        facts.with(May::empty()).sharpened()
    }

    fn unwrapped(&mut self, site: InstLane) -> Option<Facts> {
        let op = site.inst.op;
        Some(match op {
            Op::INeg => self.arg(site, 0).negated(),
            Op::IAdd => {
                let b = self.bounded(site, 1)?;
                self.arg(site, 0).plus(b)
            }
            Op::IMul => self.integer_product(site),
            // That is `abs`.
            Op::SMax if self.is_negation_of(self.source(site, 1), self.source(site, 0)) => {
                self.signed(site, 0).magnitude()
            }
            Op::SMin => self.signed(site, 0).pick(self.signed(site, 1), f64::min),
            Op::SMax => self.signed(site, 0).pick(self.signed(site, 1), f64::max),
            Op::UMin => self.unsigned(site, 0).pick(self.unsigned(site, 1), f64::min),
            Op::UMax => self.unsigned(site, 0).pick(self.unsigned(site, 1), f64::max),
            Op::UDiv | Op::URem => {
                let divisor = Some(self.unsigned(site, 1)).filter(|divisor| divisor.low > 0.0)?;
                divided(self.unsigned(site, 0), divisor, op == Op::URem)
            }
            Op::SDiv | Op::SRem => {
                let divisor = Some(self.signed(site, 1)).filter(|divisor| divisor.low > 0.0)?;
                divided(self.signed(site, 0), divisor, op == Op::SRem)
            }
            Op::FToS | Op::FToU => self.truncated(site),
            Op::Builtin => self.builtin(site)?,
            Op::LoadTable if self.is_thorough => {
                let rows = &self.of.body.tables[site.inst.table()].rows;
                let entries = rows.iter().map(|row| Facts::integer(row[site.lane].into()));
                (rows.len() <= LONGEST_TABLE)
                    .then(|| entries.fold(Facts::integer(0), Facts::join))?
            }
            _ if self.of.is_legacy => return None,
            _ => self.bitwise(site)?,
        })
    }

    fn bitwise(&mut self, site: InstLane) -> Option<Facts> {
        let op = site.inst.op;
        Some(match op {
            Op::Not => {
                let a = self.arg(site, 0);
                Facts {
                    zeros: a.ones,
                    ones: a.zeros,
                    ..a.negated().plus(Facts::integer(u32::MAX.into()))
                }
            }
            Op::And | Op::Or | Op::Xor => {
                let (a, b) = (self.unsigned(site, 0), self.unsigned(site, 1));
                let (zeros, ones) = match op {
                    Op::And => (a.zeros | b.zeros, a.ones & b.ones),
                    Op::Or => (a.zeros & b.zeros, a.ones | b.ones),
                    _ => (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
                };
                let high = if op == Op::And { a.high.min(b.high) } else { u32::MAX.into() };
                Facts { zeros, ones, ..Facts::between(0.0, high) }
            }
            Op::Shl | Op::UShr | Op::SShr => self.shifted(site)?,
            Op::UBitExtract => {
                let width = self.unsigned(site, 0).only_value()? as u32 % 32;
                Facts::between(0.0, ((1u32 << width) - 1).into())
            }
            Op::CountBits => {
                let a = self.arg(site, 0);
                Facts::between(a.ones.count_ones().into(), a.zeros.count_zeros().into())
            }
            Op::FirstBitLow | Op::FirstBitHigh => {
                let ones = self.arg(site, 0).ones;
                let latest = if op == Op::FirstBitLow {
                    ones.trailing_zeros()
                } else {
                    ones.leading_zeros()
                };
                Facts::between(if ones == 0 { -1.0 } else { 0.0 }, latest.min(31).into())
            }
            Op::F32ToF16 => Facts::between(0.0, u16::MAX.into()),
            _ => return None,
        })
    }

    fn unsigned(&mut self, site: InstLane, at: usize) -> Facts {
        self.arg(site, at).unsigned(self.of.is_legacy)
    }

    fn signed(&mut self, site: InstLane, at: usize) -> Facts {
        self.arg(site, at).signed(self.of.is_legacy)
    }

    fn bounded(&mut self, site: InstLane, at: usize) -> Option<Facts> {
        Some(self.arg(site, at)).filter(|facts| facts.high - facts.low < u32::MAX.into())
    }

    fn integer_product(&mut self, site: InstLane) -> Facts {
        let (a, b) = (self.arg(site, 0), self.arg(site, 1));
        let low_zeros = a.zeros.trailing_ones() + b.zeros.trailing_ones();
        Facts { zeros: !u32::MAX.unbounded_shl(low_zeros), ..a.times(b) }
    }

    fn shifted(&mut self, site: InstLane) -> Option<Facts> {
        let op = site.inst.op;
        let Some(count) = self.unsigned(site, 1).only_value().map(|count| count as u32 % 32) else {
            return (op == Op::UShr).then(|| Facts::between(0.0, self.unsigned(site, 0).high));
        };
        let scale = f64::from(1u32 << count);
        let a = if op == Op::SShr { self.signed(site, 0) } else { self.unsigned(site, 0) };
        Some(match op {
            Op::Shl => Facts {
                zeros: !(!a.zeros << count),
                ones: a.ones << count,
                ..a.rising(|end| end * scale)
            },
            Op::UShr => Facts {
                zeros: !(!a.zeros >> count),
                ones: a.ones >> count,
                ..a.rising(|end| (end / scale).floor())
            },
            _ => a.rising(|end| (end / scale).floor()),
        })
    }

    /// The conversion clamps, and makes 0 of a NaN.
    fn truncated(&mut self, site: InstLane) -> Facts {
        let (a, anything) = (self.arg(site, 0), self.anything(Kind::Int));
        let is_legacy = self.of.is_legacy;
        let limits = if site.inst.op == Op::FToS {
            anything.signed(is_legacy)
        } else {
            anything.unsigned(is_legacy)
        };
        let whole = a.rising(|end| end.trunc().clamp(limits.low, limits.high)).with(May::empty());
        if a.may.intersects(May::BE_ANY_NAN) { whole.join(Facts::integer(0)) } else { whole }
    }

    fn builtin(&self, site: InstLane) -> Option<Facts> {
        let size = self.of.body.group_size;
        let count = match site.inst.builtin() {
            Builtin::GroupThreadId => size[site.lane],
            Builtin::GroupIndex | Builtin::OutputControlPointId | Builtin::GsInstanceId => {
                size.iter().product()
            }
            Builtin::GroupId if self.limits_groups => GROUP_IDS,
            Builtin::DispatchThreadId if self.limits_groups => {
                GROUP_IDS.checked_mul(size[site.lane])?
            }
            Builtin::DispatchThreadId | Builtin::GroupId => 1 << 31,
            _ => 0,
        };
        Some(Facts::between(0.0, count.checked_sub(1)?.into()))
    }
}

/// The quotient or remainder, by a positive divisor.
fn divided(a: Facts, divisor: Facts, is_remainder: bool) -> Facts {
    if is_remainder {
        let largest = divisor.high - 1.0;
        return Facts::between(a.low.clamp(-largest, 0.0), a.high.clamp(0.0, largest));
    }
    let by = |by: f64| {
        if by.is_finite() { a.rising(|end| (end / by).trunc()) } else { Facts::integer(0) }
    };
    by(divisor.low).join(by(divisor.high))
}

impl Facts {
    /// Takes known high bits from the range, and a narrower range from the known bits.
    fn sharpened(mut self) -> Facts {
        let unsigned = self.unsigned(false);
        let (low, high) = (unsigned.low as u32, unsigned.high as u32);
        let shared = !u32::MAX.unbounded_shr((low ^ high).leading_zeros());
        (self.zeros, self.ones) = (self.zeros | !low & shared, self.ones | low & shared);
        let (low, high) = (f64::from(low.max(self.ones)), f64::from(high.min(!self.zeros)));
        if high - low < self.high - self.low { Facts { low, high, ..self } } else { self }
    }
}
