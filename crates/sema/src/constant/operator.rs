//! Operators on constants.

use ferrofx_ir::types::Scalar;

use super::{Number, limits};
use crate::hir::{BinaryOp, UnaryOp};

/// What becomes of a signed result that does not fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overflow {
    Wraps,
    /// As FXC has it for scalars.
    GivesLeast,
}

/// `scalar` is the type of the operand and of the result.
pub fn unary(op: UnaryOp, scalar: Scalar, a: Number) -> Number {
    match op {
        UnaryOp::Not => Number::Bool(!a.is_true()),
        UnaryOp::Negate if scalar.is_float() => Number::Float(-a.as_float()),
        UnaryOp::Negate => Number::wrapped(scalar, -a.as_integer()),
        UnaryOp::Complement => Number::wrapped(scalar, !a.as_integer()),
    }
}

/// `scalar` is the type of both operands. An integer division by zero has no value: it is an error only if it is
/// reached.
pub fn binary(
    op: BinaryOp,
    scalar: Scalar,
    [a, b]: [Number; 2],
    overflow: Overflow,
) -> Option<Number> {
    use BinaryOp::*;
    let [x, y] = [a, b].map(Number::as_float);
    let [i, j] = [a, b].map(|it| Number::wrapped(scalar, it.as_integer()).as_integer());
    let order = if scalar.is_float() { x.partial_cmp(&y) } else { Some(i.cmp(&j)) };
    let count = (j as u32) % scalar.width();
    let whole = match op {
        Less => return Some(order.is_some_and(|it| it.is_lt()).into()),
        LessEqual => return Some(order.is_some_and(|it| it.is_le()).into()),
        Greater => return Some(order.is_some_and(|it| it.is_gt()).into()),
        GreaterEqual => return Some(order.is_some_and(|it| it.is_ge()).into()),
        Equal => return Some(order.is_some_and(|it| it.is_eq()).into()),
        NotEqual => return Some(order.is_none_or(|it| it.is_ne()).into()),
        And => return Some((a.is_true() && b.is_true()).into()),
        Or => return Some((a.is_true() || b.is_true()).into()),
        Add if scalar.is_float() => return Some((x + y).into()),
        Subtract if scalar.is_float() => return Some((x - y).into()),
        Multiply if scalar.is_float() => return Some((x * y).into()),
        Divide if scalar.is_float() => return Some((x / y).into()),
        Remainder if scalar.is_float() => return Some((x % y).into()),
        Add => i + j,
        Subtract => i - j,
        Multiply => i.wrapping_mul(j),
        Divide => i.checked_div(j)?,
        Remainder => i.checked_rem(j)?,
        ShiftLeft => i << count,
        ShiftRight => i >> count,
        BitAnd => i & j,
        BitOr => i | j,
        BitXor => i ^ j,
    };
    let (least, greatest) = limits(scalar);
    let gives_least = overflow == Overflow::GivesLeast
        && matches!(op, Add | Subtract | Multiply)
        && scalar.is_signed_integer()
        && !(least..=greatest).contains(&whole);
    Some(Number::wrapped(scalar, if gives_least { least } else { whole }))
}
