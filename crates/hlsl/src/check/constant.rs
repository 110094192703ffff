//! Values that the checker must know: sizes, labels and attributes.
//!
//! FXC works out arithmetic on constants in double precision, whatever their type, and rounds only
//! the result. So an operand that is one number stays an `f64`, which holds every 32-bit integer
//! too, until it is used. Any other constant expression is left to lowering.

use ferrofx_ir::types::Scalar;

use super::expr::{Node, Operand};
use super::{Checked, Checker};
use crate::hir::{BinaryOp, Literal};
use crate::syntax::ast;

pub(super) fn literal(scalar: Scalar, value: f64) -> Literal {
    match scalar {
        Scalar::Bool => Literal::Bool(value != 0.0),
        Scalar::Int if value > i32::MAX.into() => Literal::Uint(value as u32),
        Scalar::Int | Scalar::Min16Int | Scalar::Min12Int => Literal::Int(value as i32),
        Scalar::Uint | Scalar::Min16Uint => Literal::Uint(value as u32),
        Scalar::Double => Literal::Double(value),
        Scalar::Half | Scalar::Float | Scalar::Min16Float | Scalar::Min10Float => {
            Literal::Float(value as f32)
        }
    }
}

pub(super) fn number(literal: Literal) -> f64 {
    match literal {
        Literal::Bool(value) => value.into(),
        Literal::Int(value) => value.into(),
        Literal::Uint(value) => value.into(),
        Literal::Float(value) => value.into(),
        Literal::Double(value) => value,
    }
}

/// The low 32 bits, as an integer of this type.
pub(super) fn wrap(scalar: Scalar, value: i64) -> f64 {
    if scalar.is_unsigned_integer() { (value as u32).into() } else { (value as i32).into() }
}

/// In FXC's constants, a signed result that does not fit is the least `int`.
fn overflow(scalar: Scalar, value: i64) -> f64 {
    match scalar.is_unsigned_integer() {
        true => wrap(scalar, value),
        false => i32::try_from(value).unwrap_or(i32::MIN).into(),
    }
}

/// Returns nothing for a float that the integer type cannot hold.
pub(super) fn convert(value: f64, from: Scalar, to: Scalar) -> Option<f64> {
    if to == Scalar::Bool {
        return Some((value != 0.0).into());
    }
    if to.is_float() {
        return Some(value);
    }
    if !from.is_float() {
        return Some(wrap(to, value as i64));
    }
    let whole = if from == Scalar::Double { value.trunc() } else { (value as f32).trunc().into() };
    let wrapped = wrap(to, whole as i64);
    (wrapped == whole).then_some(wrapped)
}

/// Returns nothing for a division by zero, which is only a fault if it is reached.
pub(super) fn binary(op: BinaryOp, scalar: Scalar, a: f64, b: f64) -> Option<f64> {
    use BinaryOp::*;
    let [a, b] = [a, b].map(|it| if scalar == Scalar::Int { wrap(scalar, it as i64) } else { it });
    let (i, j) = (a as i64, b as i64);
    Some(match op {
        Less => (a < b).into(),
        LessEqual => (a <= b).into(),
        Greater => (a > b).into(),
        GreaterEqual => (a >= b).into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        And => (a != 0.0 && b != 0.0).into(),
        Or => (a != 0.0 || b != 0.0).into(),
        Divide | Remainder if b == 0.0 => return None,
        Add if scalar.is_float() => a + b,
        Subtract if scalar.is_float() => a - b,
        Multiply if scalar.is_float() => a * b,
        Divide if scalar.is_float() => a / b,
        Remainder if scalar.is_float() => a % b,
        Add => overflow(scalar, i + j),
        Subtract => overflow(scalar, i - j),
        Multiply => overflow(scalar, i.wrapping_mul(j)),
        Divide => wrap(scalar, i / j),
        Remainder => wrap(scalar, i % j),
        ShiftLeft => wrap(scalar, i << (j & 31)),
        ShiftRight => wrap(scalar, i >> (j & 31)),
        BitAnd => wrap(scalar, i & j),
        BitOr => wrap(scalar, i | j),
        BitXor => wrap(scalar, i ^ j),
    })
}

impl Checker<'_> {
    /// Runs `check`, and also tells whether all that it saw is known at compile time.
    pub(super) fn watch<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = std::mem::replace(&mut self.reads_variable, false);
        let result = check(self);
        let is_literal = !self.reads_variable;
        self.reads_variable |= outer;
        (result, is_literal)
    }

    /// The expression's type and value, if it is one number known at compile time.
    pub(super) fn constant(&mut self, expr: ast::ExprId) -> Checked<Option<(Scalar, f64)>> {
        let (operand, is_literal) = self.watch(|checker| checker.expr(expr));
        Ok(self.value_of(operand?, is_literal))
    }

    pub(super) fn value_of(&self, operand: Operand, is_literal: bool) -> Option<(Scalar, f64)> {
        let (element, _) = operand.numeric().filter(|(_, shape)| shape.count() == 1)?;
        let value = match operand.node {
            Node::Constant(value) => value,
            Node::Expr(id) => match self.unit[id].kind {
                crate::hir::ExprKind::Literal(literal) if is_literal => number(literal),
                _ if is_literal => number(*crate::lower::evaluate(&self.unit, id)?.first()?),
                _ => return None,
            },
        };
        Some((element.scalar, value))
    }
}
