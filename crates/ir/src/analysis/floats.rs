//! The facts of each float operation.
//!
//! Where floats are taken to be finite, these are the facts that FXC works with, since they decide which NaN tests
//! and clamps survive, and so what a pixel shows.

use super::{Facts, InstLane, May, Walk};
use crate::{Flags, Kind, Op, Operand, Traits};

/// The greatest float below 1.
const BELOW_ONE: f64 = 1.0 - 1.0 / (1 << 24) as f64;
/// More than the error that Direct3D allows any approximated operation.
const TOLERANCE: f64 = 0.001;

impl Walk<'_> {
    pub(super) fn float(&mut self, site: InstLane) -> Facts {
        let mut facts = self.unrounded(site);
        if facts.is_unbounded() && !self.is_thorough {
            return Facts::ANY_FLOAT;
        } else if site.inst.ty.kind() == Kind::Float {
            facts = facts.rising(|bound| (bound as f32).into());
        }
        if facts.low.is_finite() && facts.high.is_finite() {
            facts.may -= May::BE_INFINITE;
        } else if !self.of.assumes_finite {
            facts.may |= May::BE_INFINITE;
        }
        if self.of.assumes_finite && site.inst.flags.contains(Flags::D3D9) {
            facts.may -= May::BE_ANY_NAN;
        }
        facts
    }

    fn unrounded(&mut self, site: InstLane) -> Facts {
        let is_legacy = self.of.is_legacy;
        match site.inst.op {
            Op::FNeg => self.arg(site, 0).negated(),
            Op::FAbs => self.arg(site, 0).magnitude(),
            Op::FConvert => self.arg(site, 0),
            Op::Saturate => {
                let a = self.arg(site, 0);
                let low = if may_be_any_nan(a) { 0.0 } else { a.low.clamp(0.0, 1.0) };
                Facts::between(low, a.high.clamp(0.0, 1.0)).with(a.may & May::HAVE_FRACTION)
            }
            Op::FAdd => {
                // The later operand is seldom a long chain, so it is the quicker to give up at.
                let b = self.arg(site, 1);
                if self.gives_up_at(b) { b } else { sum(self.arg(site, 0), b) }
            }
            Op::FMul => self.product(self.source(site, 0), self.source(site, 1)),
            Op::FMad | Op::Fma => {
                let product = self.product(self.source(site, 0), self.source(site, 1));
                if self.gives_up_at(product) { product } else { sum(product, self.arg(site, 2)) }
            }
            Op::Dot => self.dot(site),
            Op::FDiv => {
                let a = self.arg(site, 0);
                if self.gives_up_at(a) {
                    return a;
                }
                let b = self.arg(site, 1);
                self.approximate(quotient(a, b))
            }
            Op::FMin => self.extreme(site, f64::min),
            Op::FMax => self.extreme(site, f64::max),
            Op::Rcp | Op::Rsq | Op::Sqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos => {
                let a = self.arg(site, 0);
                self.approximate(self.function(site.inst.op, a))
            }
            Op::Frac => {
                let high = if self.of.assumes_finite { BELOW_ONE } else { 1.0 };
                Facts::between(0.0, high).with(May::all())
            }
            Op::Floor => rounded(self.arg(site, 0), f64::floor),
            Op::Ceil => rounded(self.arg(site, 0), f64::ceil),
            Op::Trunc => rounded(self.arg(site, 0), f64::trunc),
            Op::RoundEven => rounded(self.arg(site, 0), f64::round_ties_even),
            Op::SToF | Op::UToF if self.of.body.kind_of(site.inst.words[0]) != Kind::Int => {
                self.arg(site, 0)
            }
            Op::SToF => self.arg(site, 0).signed(is_legacy).rising(|bound| bound),
            Op::UToF => self.arg(site, 0).unsigned(is_legacy).rising(|bound| bound),
            op => {
                let given = |op: Op| {
                    op.is(Traits::FETCH) || matches!(op, Op::Input | Op::LoadConstant | Op::Builtin)
                };
                let is_given = given(op)
                    || (op == Op::Bitcast && given(self.of.body[self.source(site, 0)].op));
                match is_given && self.of.assumes_finite {
                    true => Facts::ANY_FLOAT.with(May::HAVE_FRACTION),
                    false => Facts::ANY_FLOAT,
                }
            }
        }
    }

    fn product(&mut self, a: Operand, b: Operand) -> Facts {
        let first = self.lane(a, 0);
        let (second, mut product) = if a == b {
            (first, first.magnitude().times(first.magnitude()))
        } else if self.is_negation_of(a, b) || self.is_negation_of(b, a) {
            (first, first.magnitude().times(first.magnitude()).negated())
        } else if self.gives_up_at(first) {
            return first;
        } else {
            let second = self.lane(b, 0);
            (second, first.times(second))
        };
        let is_infinity_by_zero =
            |a: Facts, b: Facts| a.may.contains(May::BE_INFINITE) && b.may_be_zero();
        if is_infinity_by_zero(first, second) || is_infinity_by_zero(second, first) {
            product.may |= May::BE_NAN;
        }
        product
    }

    fn dot(&mut self, site: InstLane) -> Facts {
        let (body, [a, b, ..]) = (self.of.body, site.inst.words);
        let mut total = Facts::between(0.0, 0.0);
        for at in 0..a.width() {
            total = sum(total, self.product(body.origin(a, at), body.origin(b, at)));
            // A sum of squares without an upper bound gets none from the rest.
            if self.gives_up_at(total) || (a == b && !self.is_thorough && total.high.is_infinite())
            {
                return total.with(May::all());
            }
        }
        total
    }

    fn extreme(&mut self, site: InstLane, choose: fn(f64, f64) -> f64) -> Facts {
        let (a, b) = (self.arg(site, 0), self.arg(site, 1));
        let mut picked = a.pick(b, choose);
        for (side, other) in [(a, b), (b, a)] {
            if may_be_any_nan(side) {
                picked = picked.join(other);
            }
        }
        picked.may -= May::BE_ANY_NAN;
        if may_be_any_nan(a) && may_be_any_nan(b) {
            picked.may |= May::BE_OVERLOOKED_NAN | (a.may & b.may);
        }
        picked
    }

    fn function(&self, op: Op, mut a: Facts) -> Facts {
        if self.of.is_legacy && matches!(op, Op::Rsq | Op::Sqrt | Op::Log2) {
            a = a.magnitude();
        }
        let when = |condition: bool, may: May| if condition { may } else { May::empty() };
        let overlooked = if self.of.assumes_finite { May::BE_OVERLOOKED_NAN } else { May::BE_NAN };
        let root = || a.rising(|bound| bound.max(0.0).sqrt());
        let (range, new) = match op {
            Op::Rcp => (Facts::ANY_FLOAT, when(a.may_be_zero(), May::BE_INFINITE)),
            Op::Sqrt => (root(), when(a.low < 0.0, May::BE_NAN)),
            Op::Rsq => (reciprocal(root()), when(a.low <= 0.0, overlooked)),
            Op::Exp2 => (a.rising(libm::exp2), May::BE_INFINITE),
            Op::Log2 => (a.rising(|bound| libm::log2(bound.max(0.0))), May::all()),
            _ => (Facts::between(-1.0, 1.0), when(a.may.contains(May::BE_INFINITE), overlooked)),
        };
        range.with(a.may | new | May::HAVE_FRACTION)
    }

    /// Hardware may overshoot the true bounds, but keeps the sign.
    fn approximate(&self, facts: Facts) -> Facts {
        if self.of.assumes_finite {
            return facts;
        }
        let slack = |bound: f64| if bound.is_finite() { bound.abs() * TOLERANCE } else { 0.0 };
        Facts { low: facts.low - slack(facts.low), high: facts.high + slack(facts.high), ..facts }
    }
}

/// A clamp of such a value may give its other operand.
fn may_be_any_nan(a: Facts) -> bool {
    a.may.intersects(May::BE_ANY_NAN)
}

fn sum(a: Facts, b: Facts) -> Facts {
    let both_infinite = (a.may & b.may).contains(May::BE_INFINITE);
    let sum = a.plus(b);
    if both_infinite { sum.with(sum.may | May::BE_NAN) } else { sum }
}

fn reciprocal(a: Facts) -> Facts {
    if a.low >= 0.0 {
        Facts::between(1.0 / a.high.abs(), 1.0 / a.low.abs())
    } else if a.high <= 0.0 {
        reciprocal(a.negated()).negated()
    } else {
        Facts::ANY_FLOAT
    }
}

fn quotient(a: Facts, b: Facts) -> Facts {
    let mut may = a.may | (b.may - May::BE_INFINITE) | May::HAVE_FRACTION;
    if b.may_be_zero() {
        may |= if a.may_be_zero() { May::BE_INFINITE | May::BE_NAN } else { May::BE_INFINITE };
    }
    if (a.may & b.may).contains(May::BE_INFINITE) {
        may |= May::BE_NAN;
    }
    a.times(reciprocal(b)).with(may)
}

fn rounded(a: Facts, round: fn(f64) -> f64) -> Facts {
    a.rising(round).with(a.may - May::HAVE_FRACTION)
}
