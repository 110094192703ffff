//! The evaluator of constant expressions: literals and `const` variables, through operators and intrinsics.
//!
//! FXC works these out in double precision, whatever their type, and rounds only the result: with
//! `static const float2 v = {0.1, 0.2}`, `v.x * 1e9 - 1e8` is 0. So a [`Number`] is exact until lowering gives it its
//! type's width. The checker folds each node as it makes it, from the numbers of its operands, so nothing here
//! walks a tree. Values that turn out to be constant later, as in an inlined call, are the IR's to fold, in floats.

mod intrinsic;
mod operator;

use ferrofx_ir::types::Scalar;
pub use intrinsic::{intrinsic, real_function};
pub use operator::{Overflow, binary, unary};

/// One component of a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f64),
}

impl Number {
    /// The low bits of `value`, as an integer of the type `scalar`.
    pub fn wrapped(scalar: Scalar, value: i128) -> Number {
        let unused = i128::BITS - scalar.width();
        match scalar.is_unsigned_integer() {
            true => Number::Uint(((value as u128) << unused >> unused) as u64),
            false => Number::Int((value << unused >> unused) as i64),
        }
    }

    pub fn as_float(self) -> f64 {
        match self {
            Number::Bool(value) => value.into(),
            Number::Int(value) => value as f64,
            Number::Uint(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    pub fn as_integer(self) -> i128 {
        match self {
            Number::Bool(value) => value.into(),
            Number::Int(value) => value.into(),
            Number::Uint(value) => value.into(),
            Number::Float(value) => value as i128,
        }
    }

    pub fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    /// The bits that a lane of the type `scalar` holds. A true `bool` is 1.
    pub fn bits(self, scalar: Scalar) -> u64 {
        match self {
            Number::Float(value) if scalar == Scalar::Double => {
                ferrofx_ir::eval::double_bits(value)
            }
            Number::Float(value) if scalar == Scalar::Float16 => {
                ferrofx_ir::eval::from_number(ferrofx_ir::Kind::Float16, value)
            }
            Number::Float(value) => ferrofx_ir::eval::float_bits(value as f32),
            _ => self.as_integer() as u64 & u64::MAX >> (u64::BITS - scalar.width()),
        }
    }

    /// A float that an integer type cannot hold gives the nearest that it can, and a NaN gives 0.
    pub fn convert(self, from: Scalar, to: Scalar) -> Number {
        match self {
            _ if to == Scalar::Bool => Number::Bool(self.is_true()),
            _ if to == Scalar::Float16 => {
                let bits = Number::Float(self.as_float()).bits(to);
                Number::Float(ferrofx_ir::eval::to_number(ferrofx_ir::Kind::Float16, bits))
            }
            _ if to.is_float() => Number::Float(self.as_float()),
            Number::Float(value) => {
                let whole =
                    if from == Scalar::Double { value as i128 } else { value as f32 as i128 };
                let (least, greatest) = limits(to);
                Number::wrapped(to, whole.clamp(least, greatest))
            }
            _ => Number::wrapped(to, self.as_integer()),
        }
    }

    /// Whether it is a float whose whole part the integer type `to` cannot hold.
    pub fn overflows(self, to: Scalar) -> bool {
        let (least, greatest) = limits(to);
        let is_integer = !to.is_float() && to != Scalar::Bool;
        matches!(self, Number::Float(value) if is_integer && !(least..=greatest).contains(&(value as f32 as i128)))
    }
}

fn limits(integer: Scalar) -> (i128, i128) {
    let count = 1 << integer.width();
    if integer.is_unsigned_integer() { (0, count - 1) } else { (-count / 2, count / 2 - 1) }
}

impl From<bool> for Number {
    fn from(value: bool) -> Number {
        Number::Bool(value)
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Number {
        Number::Int(value.into())
    }
}

impl From<u32> for Number {
    fn from(value: u32) -> Number {
        Number::Uint(value.into())
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Number {
        Number::Float(value)
    }
}
