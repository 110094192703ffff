//! The lane-wise operations that programs use, each with its text and a meaning that shares no code with the compiler.

use Scalar::{Bool as B, Float as F, Int as I, Uint as U};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

#[derive(Debug)]
pub struct Operation {
    /// `#0` to `#2` are the arguments, and `#T` is the result's type.
    pub text: &'static str,
    pub args: &'static [Scalar],
    pub result: Scalar,
    pub needs_bits: bool,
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
    ($($needs_bits:literal $text:literal ($($arg:ident: $ty:ident),*) -> $result:ident = $value:expr;)*) => {
        pub static OPERATIONS: &[Operation] = &[$(Operation {
            text: $text,
            args: &[$($ty),*],
            result: $result,
            needs_bits: $needs_bits,
            apply: |args| {
                let mut args = args.into_iter();
                $(let $arg = <host!($ty)>::read(args.next()?);)*
                <host!($result)>::bits($value)
            },
        },)*];
    };
}

operations! {
    false "(#0 + #1)" (a: F, b: F) -> F = a + b;
    false "(#0 - #1)" (a: F, b: F) -> F = a - b;
    false "(#0 * #1)" (a: F, b: F) -> F = a * b;
    false "(#0 * #1 + #2)" (a: F, b: F, c: F) -> F = a * b + c;
    false "(#0 / 2)" (a: F) -> F = a / 2.0;
    false "(-#0)" (a: F) -> F = -a;
    false "abs(#0)" (a: F) -> F = a.abs();
    false "saturate(#0)" (a: F) -> F = a.clamp(0.0, 1.0);
    false "min(#0, #1)" (a: F, b: F) -> F = a.min(b);
    false "max(#0, #1)" (a: F, b: F) -> F = a.max(b);
    false "clamp(#0, -3, 5)" (a: F) -> F = a.clamp(-3.0, 5.0);
    false "floor(#0)" (a: F) -> F = a.floor();
    false "ceil(#0)" (a: F) -> F = a.ceil();
    false "trunc(#0)" (a: F) -> F = a.trunc();
    true  "round(#0)" (a: F) -> F = a.round_ties_even();
    false "frac(#0)" (a: F) -> F = a - a.floor();
    false "step(#0, #1)" (a: F, b: F) -> F = f32::from(b >= a);
    false "lerp(#0, #1, #2)" (a: F, b: F, t: F) -> F = a + t * (b - a);
    false "(#0 ? #1 : #2)" (c: B, a: F, b: F) -> F = if c { a } else { b };
    false "#T(#0)" (a: B) -> F = f32::from(a);
    false "#T(clamp(#0, -9, 9))" (a: I) -> F = a.clamp(-9, 9) as f32;
    true  "#T(#0 % 13u)" (a: U) -> F = (a % 13) as f32;

    false "(#0 + #1)" (a: I, b: I) -> I = a.wrapping_add(b);
    false "(#0 - #1)" (a: I, b: I) -> I = a.wrapping_sub(b);
    false "(#0 * #1)" (a: I, b: I) -> I = a.wrapping_mul(b);
    false "(-#0)" (a: I) -> I = a.wrapping_neg();
    false "abs(#0)" (a: I) -> I = a.checked_abs()?;
    false "min(#0, #1)" (a: I, b: I) -> I = a.min(b);
    false "max(#0, #1)" (a: I, b: I) -> I = a.max(b);
    false "sign(#0)" (a: F) -> I = i32::from(a > 0.0) - i32::from(a < 0.0);
    false "(#0 / 4)" (a: I) -> I = a / 4;
    true  "(#0 / ((#1 & 15) - 16))" (a: I, b: I) -> I = a.checked_div((b & 15) - 16)?;
    true  "(#0 % ((#1 & 15) + 1))" (a: I, b: I) -> I = a % ((b & 15) + 1);
    true  "(#0 % 8)" (a: I) -> I = a % 8;
    true  "(#0 >> (#1 & 31))" (a: I, b: I) -> I = a >> (b & 31);
    true  "(#0 & #1)" (a: I, b: I) -> I = a & b;
    true  "(#0 ^ #1)" (a: I, b: I) -> I = a ^ b;
    true  "((#0 << 7) >> 20)" (a: I) -> I = (a << 7) >> 20;
    false "(#0 ? #1 : #2)" (c: B, a: I, b: I) -> I = if c { a } else { b };
    false "#T(#0)" (a: F) -> I = a as i32;
    false "#T(#0)" (a: B) -> I = i32::from(a);
    true  "#T(#0)" (a: U) -> I = a as i32;

    true  "(#0 + #1)" (a: U, b: U) -> U = a.wrapping_add(b);
    true  "(#0 - #1)" (a: U, b: U) -> U = a.wrapping_sub(b);
    true  "(#0 * #1)" (a: U, b: U) -> U = a.wrapping_mul(b);
    true  "mad(#0, #1, #2)" (a: U, b: U, c: U) -> U = a.wrapping_mul(b).wrapping_add(c);
    true  "(#0 / (#1 | 1u))" (a: U, b: U) -> U = a / (b | 1);
    true  "(#0 % max(#1, 1u))" (a: U, b: U) -> U = a % b.max(1);
    true  "(#0 / 16u + #0 % 16u)" (a: U) -> U = a / 16 + a % 16;
    true  "(#0 & #1)" (a: U, b: U) -> U = a & b;
    true  "(#0 | #1)" (a: U, b: U) -> U = a | b;
    true  "(#0 ^ #1)" (a: U, b: U) -> U = a ^ b;
    true  "(~#0)" (a: U) -> U = !a;
    true  "(#0 << (#1 & 31u))" (a: U, b: U) -> U = a << (b & 31);
    true  "(#0 >> (#1 & 31u))" (a: U, b: U) -> U = a >> (b & 31);
    true  "((#0 << 19) << (#1 & 31u))" (a: U, b: U) -> U = (a << 19) << (b & 31);
    true  "((#0 >> (#1 & 31u)) >> 19)" (a: U, b: U) -> U = (a >> (b & 31)) >> 19;
    true  "((#0 >> 5) & 63u)" (a: U) -> U = (a >> 5) & 63;
    true  "(((#0 & 15u) << 4) | (#1 & ~240u))" (a: U, b: U) -> U = (a & 15) << 4 | b & !240;
    true  "((#0 << 3) + #1)" (a: U, b: U) -> U = (a << 3).wrapping_add(b);
    true  "min(#0, #1)" (a: U, b: U) -> U = a.min(b);
    true  "max(#0, #1)" (a: U, b: U) -> U = a.max(b);
    true  "countbits(#0)" (a: U) -> U = a.count_ones();
    true  "reversebits(#0)" (a: U) -> U = a.reverse_bits();
    true  "firstbitlow(#0)" (a: U) -> U = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    true  "firstbithigh(#0)" (a: U) -> U = a.checked_ilog2().unwrap_or(u32::MAX);
    true  "(#0 ? #1 : #2)" (c: B, a: U, b: U) -> U = if c { a } else { b };
    true  "#T(#0)" (a: I) -> U = a as u32;
    true  "#T(abs(#0))" (a: F) -> U = a.abs() as u32;
    true  "asuint(abs(#0))" (a: F) -> U = a.abs().to_bits();

    false "(#0 < #1)" (a: F, b: F) -> B = a < b;
    false "(#0 <= #1)" (a: F, b: F) -> B = a <= b;
    false "(#0 > #1)" (a: F, b: F) -> B = a > b;
    false "(#0 == #1)" (a: F, b: F) -> B = a == b;
    false "(#0 < #1)" (a: I, b: I) -> B = a < b;
    false "(#0 >= #1)" (a: I, b: I) -> B = a >= b;
    false "(#0 != #1)" (a: I, b: I) -> B = a != b;
    true  "(#0 > #1)" (a: U, b: U) -> B = a > b;
    true  "((#0 & 2u) == 0u)" (a: U) -> B = a & 2 == 0;
    false "(#0 && #1)" (a: B, b: B) -> B = a && b;
    false "(#0 || #1)" (a: B, b: B) -> B = a || b;
    false "(#0 == #1)" (a: B, b: B) -> B = a == b;
    false "(!#0)" (a: B) -> B = !a;
    false "(#0 ? #1 : #2)" (c: B, a: B, b: B) -> B = if c { a } else { b };
    false "#T(#0)" (a: I) -> B = a != 0;
    false "#T(#0)" (a: F) -> B = a != 0.0;
}
