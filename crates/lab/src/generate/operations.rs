//! The lane-wise operations that programs use, each with its text and a meaning that shares no code with the compiler.

use Scalar::{Bool as B, Float as F, Int as I, Uint as U};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

/// What a profile must have. Each has all that come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    Any,
    /// Integers of 32 bits.
    Bits,
    /// Numbers of 16 bits, and integers of 64.
    Widths,
}

#[derive(Debug)]
pub struct Operation {
    /// `#0` to `#2` are the arguments, `#T` is the result's type, and `#N` its number of lanes, if more than one.
    pub text: &'static str,
    pub args: &'static [Scalar],
    pub result: Scalar,
    pub needs: Needs,
    /// On bits. None where the result is undefined.
    pub apply: fn([u32; 3]) -> Option<u32>,
}

impl Operation {
    /// The operator of `a op= b`, if this has one.
    pub fn compound(&self) -> Option<&'static str> {
        let operator = self.text.strip_prefix("(#0 ")?.strip_suffix(" #1)")?;
        (self.args == [self.result; 2] && self.result != B).then_some(operator)
    }
}

trait Bits: Sized {
    fn read(bits: u32) -> Self;
    fn bits(self) -> Option<u32>;
}

macro_rules! bits {
    ($($ty:ty: $read:expr, $write:expr;)*) => {$(
        impl Bits for $ty {
            fn read(bits: u32) -> Self {
                $read(bits)
            }

            fn bits(self) -> Option<u32> {
                Some($write(self))
            }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, u32::from;
    i32: u32::cast_signed, i32::cast_unsigned;
    u32: std::convert::identity, std::convert::identity;
    f32: f32::from_bits, f32::to_bits;
}

macro_rules! host {
    (B) => {
        bool
    };
    (I) => {
        i32
    };
    (U) => {
        u32
    };
    (F) => {
        f32
    };
}

macro_rules! operations {
    ($($needs:ident $text:literal ($($arg:ident: $ty:ident),*) -> $result:ident = $value:expr;)*) => {
        pub static OPERATIONS: &[Operation] = &[$(Operation {
            text: $text,
            args: &[$($ty),*],
            result: $result,
            needs: Needs::$needs,
            apply: |args| {
                let mut args = args.into_iter();
                $(let $arg = <host!($ty)>::read(args.next()?);)*
                <host!($result)>::bits($value)
            },
        },)*];
    };
}

/// The value, if 11 bits hold it whatever its fraction of 1/16.
fn exact_half(value: f32) -> Option<f32> {
    (value.abs() <= 128.0 && (value * 16.0).fract() == 0.0).then_some(value)
}

fn joined(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

operations! {
    Any  "(#0 + #1)" (a: F, b: F) -> F = a + b;
    Any  "(#0 - #1)" (a: F, b: F) -> F = a - b;
    Any  "(#0 * #1)" (a: F, b: F) -> F = a * b;
    Any  "(#0 * #1 + #2)" (a: F, b: F, c: F) -> F = a * b + c;
    Any  "(#0 / 2)" (a: F) -> F = a / 2.0;
    Any  "(-#0)" (a: F) -> F = -a;
    Any  "abs(#0)" (a: F) -> F = a.abs();
    Any  "saturate(#0)" (a: F) -> F = a.clamp(0.0, 1.0);
    Any  "min(#0, #1)" (a: F, b: F) -> F = a.min(b);
    Any  "max(#0, #1)" (a: F, b: F) -> F = a.max(b);
    Any  "clamp(#0, -3, 5)" (a: F) -> F = a.clamp(-3.0, 5.0);
    Any  "floor(#0)" (a: F) -> F = a.floor();
    Any  "ceil(#0)" (a: F) -> F = a.ceil();
    Any  "trunc(#0)" (a: F) -> F = a.trunc();
    Bits "round(#0)" (a: F) -> F = a.round_ties_even();
    Any  "frac(#0)" (a: F) -> F = a - a.floor();
    Any  "step(#0, #1)" (a: F, b: F) -> F = f32::from(b >= a);
    Any  "lerp(#0, #1, #2)" (a: F, b: F, t: F) -> F = a + t * (b - a);
    Any  "(#0 ? #1 : #2)" (c: B, a: F, b: F) -> F = if c { a } else { b };
    Any  "#T(#0)" (a: B) -> F = f32::from(a);
    Any  "#T(clamp(#0, -9, 9))" (a: I) -> F = a.clamp(-9, 9) as f32;
    Bits "#T(#0 % 13u)" (a: U) -> F = (a % 13) as f32;

    Any  "(#0 + #1)" (a: I, b: I) -> I = a.wrapping_add(b);
    Any  "(#0 - #1)" (a: I, b: I) -> I = a.wrapping_sub(b);
    Any  "(#0 * #1)" (a: I, b: I) -> I = a.wrapping_mul(b);
    Any  "(-#0)" (a: I) -> I = a.wrapping_neg();
    Any  "abs(#0)" (a: I) -> I = a.checked_abs()?;
    Any  "min(#0, #1)" (a: I, b: I) -> I = a.min(b);
    Any  "max(#0, #1)" (a: I, b: I) -> I = a.max(b);
    Any  "sign(#0)" (a: F) -> I = i32::from(a > 0.0) - i32::from(a < 0.0);
    Any  "(#0 / 4)" (a: I) -> I = a / 4;
    Bits "(#0 / ((#1 & 15) - 16))" (a: I, b: I) -> I = a.checked_div((b & 15) - 16)?;
    Bits "(#0 % ((#1 & 15) + 1))" (a: I, b: I) -> I = a % ((b & 15) + 1);
    Bits "(#0 % 8)" (a: I) -> I = a % 8;
    Bits "(#0 >> (#1 & 31))" (a: I, b: I) -> I = a >> (b & 31);
    Bits "(#0 & #1)" (a: I, b: I) -> I = a & b;
    Bits "(#0 ^ #1)" (a: I, b: I) -> I = a ^ b;
    Bits "((#0 << 7) >> 20)" (a: I) -> I = (a << 7) >> 20;
    Any  "(#0 ? #1 : #2)" (c: B, a: I, b: I) -> I = if c { a } else { b };
    Any  "#T(#0)" (a: F) -> I = a as i32;
    Any  "#T(#0)" (a: B) -> I = i32::from(a);
    Bits "#T(#0)" (a: U) -> I = a as i32;

    Bits "(#0 + #1)" (a: U, b: U) -> U = a.wrapping_add(b);
    Bits "(#0 - #1)" (a: U, b: U) -> U = a.wrapping_sub(b);
    Bits "(#0 * #1)" (a: U, b: U) -> U = a.wrapping_mul(b);
    Bits "mad(#0, #1, #2)" (a: U, b: U, c: U) -> U = a.wrapping_mul(b).wrapping_add(c);
    Bits "(#0 / (#1 | 1u))" (a: U, b: U) -> U = a / (b | 1);
    Bits "(#0 % max(#1, 1u))" (a: U, b: U) -> U = a % b.max(1);
    Bits "(#0 / 16u + #0 % 16u)" (a: U) -> U = a / 16 + a % 16;
    Bits "(#0 & #1)" (a: U, b: U) -> U = a & b;
    Bits "(#0 | #1)" (a: U, b: U) -> U = a | b;
    Bits "(#0 ^ #1)" (a: U, b: U) -> U = a ^ b;
    Bits "(~#0)" (a: U) -> U = !a;
    Bits "(#0 << (#1 & 31u))" (a: U, b: U) -> U = a << (b & 31);
    Bits "(#0 >> (#1 & 31u))" (a: U, b: U) -> U = a >> (b & 31);
    Bits "((#0 << 19) << (#1 & 31u))" (a: U, b: U) -> U = (a << 19) << (b & 31);
    Bits "((#0 >> (#1 & 31u)) >> 19)" (a: U, b: U) -> U = (a >> (b & 31)) >> 19;
    Bits "((#0 >> 5) & 63u)" (a: U) -> U = (a >> 5) & 63;
    Bits "(((#0 & 15u) << 4) | (#1 & ~240u))" (a: U, b: U) -> U = (a & 15) << 4 | b & !240;
    Bits "((#0 << 3) + #1)" (a: U, b: U) -> U = (a << 3).wrapping_add(b);
    Bits "min(#0, #1)" (a: U, b: U) -> U = a.min(b);
    Bits "max(#0, #1)" (a: U, b: U) -> U = a.max(b);
    Bits "countbits(#0)" (a: U) -> U = a.count_ones();
    Bits "reversebits(#0)" (a: U) -> U = a.reverse_bits();
    Bits "firstbitlow(#0)" (a: U) -> U = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    Bits "firstbithigh(#0)" (a: U) -> U = a.checked_ilog2().unwrap_or(u32::MAX);
    Bits "(#0 ? #1 : #2)" (c: B, a: U, b: U) -> U = if c { a } else { b };
    Bits "#T(#0)" (a: I) -> U = a as u32;
    Bits "#T(abs(#0))" (a: F) -> U = a.abs() as u32;
    Bits "asuint(abs(#0))" (a: F) -> U = a.abs().to_bits();

    Any  "(#0 < #1)" (a: F, b: F) -> B = a < b;
    Any  "(#0 <= #1)" (a: F, b: F) -> B = a <= b;
    Any  "(#0 > #1)" (a: F, b: F) -> B = a > b;
    Any  "(#0 == #1)" (a: F, b: F) -> B = a == b;
    Any  "(#0 < #1)" (a: I, b: I) -> B = a < b;
    Any  "(#0 >= #1)" (a: I, b: I) -> B = a >= b;
    Any  "(#0 != #1)" (a: I, b: I) -> B = a != b;
    Bits "(#0 > #1)" (a: U, b: U) -> B = a > b;
    Bits "((#0 & 2u) == 0u)" (a: U) -> B = a & 2 == 0;
    Any  "(#0 && #1)" (a: B, b: B) -> B = a && b;
    Any  "(#0 || #1)" (a: B, b: B) -> B = a || b;
    Any  "(#0 == #1)" (a: B, b: B) -> B = a == b;
    Any  "(!#0)" (a: B) -> B = !a;
    Any  "(#0 ? #1 : #2)" (c: B, a: B, b: B) -> B = if c { a } else { b };
    Any  "#T(#0)" (a: I) -> B = a != 0;
    Any  "#T(#0)" (a: F) -> B = a != 0.0;

    Widths "#T((float16_t#N)#0 + (float16_t#N)#1)" (a: F, b: F) -> F = exact_half(a + b)?;
    Widths "#T((float16_t#N)#0 * (float16_t#N)#1)" (a: F, b: F) -> F = exact_half(a * b)?;
    Widths "#T(max((float16_t#N)#0, -(float16_t#N)#1))" (a: F, b: F) -> F = a.max(-b);
    Widths "#T(floor((float16_t#N)#0))" (a: F) -> F = a.floor();
    Widths "#T((float16_t#N)((int16_t#N)#0 >> 10))" (a: I) -> F = f32::from(a as i16 >> 10);
    Widths "#T((double#N)#0 * #1 - #0)" (a: F, b: F) -> F = a * b - a;
    Widths "#T(((int64_t#N)#0 << 20) >> 47)" (a: I) -> F = ((i64::from(a) << 20) >> 47) as f32;

    Widths "#T((int16_t#N)#0)" (a: I) -> I = (a as i16).into();
    Widths "#T((int16_t#N)((uint16_t#N)#0 * (uint16_t#N)#1))" (a: I, b: I) -> I = (a as i16).wrapping_mul(b as i16).into();
    Widths "#T((int16_t#N)#0 >> (int16_t#N)(#1 & 15))" (a: I, b: I) -> I = (a as i16 >> (b & 15)).into();
    Widths "#T((int16_t#N)#0 / (int16_t#N)((#1 & 7) + 1))" (a: I, b: I) -> I = i32::from(a as i16) / ((b & 7) + 1);
    Widths "#T(min((int16_t#N)#0, (int16_t#N)#1))" (a: I, b: I) -> I = (a as i16).min(b as i16).into();
    Widths "#T((int16_t#N)(float16_t#N)#0)" (a: F) -> I = a as i32;
    Widths "#T(((int64_t#N)#0 * #1) >> 24)" (a: I, b: I) -> I = ((i64::from(a) * i64::from(b)) >> 24) as i32;
    Widths "#T(((int64_t#N)#0 << 9) / ((#1 & 255) - 300))" (a: I, b: I) -> I = ((i64::from(a) << 9) / i64::from((b & 255) - 300)) as i32;
    Widths "#T(abs((int64_t#N)#0 - #1) >> 1)" (a: I, b: I) -> I = (a.abs_diff(b) >> 1) as i32;
    Widths "#T(clamp((int64_t#N)#0 * 5, -7000000000, 70000) >> 3)" (a: I) -> I = ((i64::from(a) * 5).clamp(-7_000_000_000, 70_000) >> 3) as i32;

    Widths "#T((uint16_t#N)#0 + (uint16_t#N)#1)" (a: U, b: U) -> U = (a as u16).wrapping_add(b as u16).into();
    Widths "#T(~(uint16_t#N)#0 << (uint16_t#N)(#1 & 15u))" (a: U, b: U) -> U = (!(a as u16) << (b & 15)).into();
    Widths "#T((uint16_t#N)#0 % (uint16_t#N)(#1 | 1u))" (a: U, b: U) -> U = (a as u16 % (b | 1) as u16).into();
    Widths "countbits((uint16_t#N)#0)" (a: U) -> U = (a as u16).count_ones();
    Widths "#T(reversebits((uint16_t#N)#0))" (a: U) -> U = (a as u16).reverse_bits().into();
    Widths "#T(((uint64_t#N)#0 * #1) >> 32)" (a: U, b: U) -> U = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    Widths "#T((((uint64_t#N)#0 << 32) | #1) >> (#2 & 63u))" (a: U, b: U, c: U) -> U = (joined(a, b) >> (c & 63)) as u32;
    Widths "#T((((uint64_t#N)#0 << 32) | #1) % (#2 | 1u))" (a: U, b: U, c: U) -> U = (joined(a, b) % u64::from(c | 1)) as u32;
    Widths "countbits((uint64_t#N)#0 * #1)" (a: U, b: U) -> U = (u64::from(a) * u64::from(b)).count_ones();
    Widths "firstbitlow(((uint64_t#N)#0 << 32) | (#1 & 1u << 20))" (a: U, b: U) -> U = Some(joined(a, b & 1 << 20)).filter(|&it| it != 0).map_or(u32::MAX, u64::trailing_zeros);

    Widths "((int16_t#N)#0 < (int16_t#N)#1)" (a: I, b: I) -> B = (a as i16) < b as i16;
    Widths "((float16_t#N)#0 >= (float16_t#N)#1)" (a: F, b: F) -> B = a >= b;
    Widths "((int64_t#N)#0 * 3 < (int64_t#N)#1)" (a: I, b: I) -> B = i64::from(a) * 3 < b.into();
    Widths "((int64_t#N)#0 < (uint#N)#1)" (a: I, b: U) -> B = (i64::from(a) as u64) < b.into();
}
