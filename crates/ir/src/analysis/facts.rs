//! What is known about one lane, and the interval arithmetic on it.

use bitflags::bitflags;

use crate::{Op, whole};

bitflags! {
    /// What a float cannot be shown not to do.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct May: u8 {
        const BE_NAN = 1 << 0;
        /// A NaN that FXC overlooks, as of `rsqrt(-1)` or `normalize(0)`. It folds the tests for these.
        const BE_OVERLOOKED_NAN = 1 << 1;
        const BE_INFINITE = 1 << 2;
        const HAVE_FRACTION = 1 << 3;
    }
}

impl May {
    pub const BE_ANY_NAN: May = May::BE_NAN.union(May::BE_OVERLOOKED_NAN);
}

/// An `Int` has no sign, so its range wraps: -1..=2 holds the bits 0xffffffff, 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    pub low: f64,
    pub high: f64,
    pub may: May,
    /// The bits of an `Int` that are known to be 0, and to be 1.
    pub zeros: u32,
    pub ones: u32,
}

const WORD: f64 = (1u64 << 32) as f64;

impl Facts {
    pub const ANY_FLOAT: Facts = Facts::between(f64::NEG_INFINITY, f64::INFINITY).with(May::all());
    pub(super) const BOOL: Facts = Facts::between(0.0, 1.0);

    /// Whole numbers, until [`Facts::with`] says more.
    pub(super) const fn between(low: f64, high: f64) -> Facts {
        Facts { low, high, may: May::empty(), zeros: 0, ones: 0 }
    }

    pub(super) const fn with(self, may: May) -> Facts {
        Facts { may, ..self }
    }

    pub(super) fn number(number: f64) -> Facts {
        if number.is_nan() {
            return Facts::ANY_FLOAT;
        }
        let mut may = May::empty();
        may.set(May::BE_INFINITE, number.is_infinite());
        may.set(May::HAVE_FRACTION, number as i64 as f64 != number);
        Facts::between(number, number).with(may)
    }

    pub(super) fn integer(bits: u64) -> Facts {
        let number =
            if whole::is_wide(bits) { whole::decode(bits) as f64 } else { (bits as i32).into() };
        Facts { zeros: !bits as u32, ones: bits as u32, ..Facts::between(number, number) }
    }

    pub(super) fn any_integer(is_legacy: bool) -> Facts {
        if is_legacy {
            Facts::between(f64::NEG_INFINITY, f64::INFINITY)
        } else {
            Facts::between(0.0, WORD - 1.0)
        }
    }

    pub fn is_unbounded(self) -> bool {
        self.low == f64::NEG_INFINITY && self.high == f64::INFINITY
    }

    pub fn only_value(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub(super) fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    /// Whether an `Int` may have these bits.
    pub fn allows(self, bits: u32) -> bool {
        let is_in_range = self.high - self.low >= WORD
            || (f64::from(bits) - self.low).rem_euclid(WORD) <= self.high - self.low;
        is_in_range && bits & self.zeros == 0 && !bits & self.ones == 0
    }

    /// Every value of an `Int`, if its range holds at most `limit`.
    pub fn values(self, limit: usize) -> Option<impl Iterator<Item = u32>> {
        let range =
            (self.high - self.low < limit as f64).then_some(self.low as i64..=self.high as i64)?;
        Some(range.map(|value| value as u32).filter(move |&bits| self.allows(bits)))
    }

    pub fn join(self, other: Facts) -> Facts {
        Facts {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            may: self.may | other.may,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    pub(super) fn unsigned(self, is_legacy: bool) -> Facts {
        match is_legacy {
            true if self.low >= 0.0 => self,
            true => Facts::between(0.0, f64::INFINITY),
            false => self.within_word_from(0.0),
        }
    }

    pub(super) fn signed(self, is_legacy: bool) -> Facts {
        if is_legacy { self } else { self.within_word_from(i32::MIN.into()) }
    }

    pub(super) fn within_word_from(self, least: f64) -> Facts {
        let shift = if self.low < least {
            WORD
        } else if self.low >= least + WORD {
            -WORD
        } else {
            0.0
        };
        let (low, high) = (self.low + shift, self.high + shift);
        let fits = low >= least && high < least + WORD;
        let (low, high) = if fits { (low, high) } else { (least, least + WORD - 1.0) };
        Facts { low, high, ..self }
    }

    pub(super) fn differs_in_a_bit(self, other: Facts) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
    }

    /// The answer to a comparison of numbers in these two ranges.
    pub(super) fn compare(self, op: Op, other: Facts) -> Option<bool> {
        let is_below = |a: Facts, b: Facts| a.high < b.low;
        let is_less = || match is_below(self, other) {
            true => Some(true),
            false => (self.low >= other.high).then_some(false),
        };
        match op {
            Op::FLt | Op::SLt | Op::ULt => is_less(),
            Op::FGe | Op::SGe | Op::UGe => is_less().map(|is_less| !is_less),
            _ => (is_below(self, other) || is_below(other, self))
                .then_some(matches!(op, Op::FNe | Op::INe)),
        }
    }

    /// Through a function that never falls.
    pub(super) fn rising(self, function: impl Fn(f64) -> f64) -> Facts {
        Facts::between(function(self.low), function(self.high)).with(self.may)
    }

    pub(super) fn negated(self) -> Facts {
        Facts::between(-self.high, -self.low).with(self.may)
    }

    pub(super) fn magnitude(self) -> Facts {
        Facts::between(self.low.max(-self.high).max(0.0), self.high.max(-self.low)).with(self.may)
    }

    pub(super) fn plus(self, other: Facts) -> Facts {
        // `max` and `min` drop the NaN that opposite infinities make.
        let low = (self.low + other.low).max(f64::NEG_INFINITY);
        Facts::between(low, (self.high + other.high).min(f64::INFINITY)).with(self.may | other.may)
    }

    pub(super) fn times(self, other: Facts) -> Facts {
        // Zero times an infinite bound stands for zero times a large number.
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b] =
            [self.low, self.high].map(|end| [product(end, other.low), product(end, other.high)]);
        let (low, high) = (a[0].min(a[1]).min(b[0].min(b[1])), a[0].max(a[1]).max(b[0].max(b[1])));
        Facts::between(low, high).with(self.may | other.may)
    }

    /// The lesser or the greater of two numbers.
    pub(super) fn pick(self, other: Facts, choose: fn(f64, f64) -> f64) -> Facts {
        Facts::between(choose(self.low, other.low), choose(self.high, other.high))
            .with(self.may | other.may)
    }
}
