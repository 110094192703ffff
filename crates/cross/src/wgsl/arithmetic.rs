//! Gives arithmetic back the meaning that it had in SPIR-V.

use naga::{BinaryOperator, Expression, Scalar, ScalarKind, UnaryOperator};
use spirv::Op;

use super::Result;
use super::instruction::Instruction;
use super::operands::operands;
use super::rewrite::{Expr, Rewriter};

impl Rewriter<'_> {
    pub fn arithmetic(&mut self, expression: Expression, instruction: Instruction) -> Result<Expr> {
        use BinaryOperator::*;
        match (&expression, instruction.sign()) {
            (&Expression::As { expr, target }, Some(sign)) if target.kind == ScalarKind::Float => {
                let expr = self.convert(expr, sign)?;
                self.add(Expression::As { expr, target })
            }
            (&Expression::As { expr, target }, _) => self.convert(expr, target.kind),
            (&Expression::Bitcast { expr, ty }, _)
                if let Some(kind) = self.module.types[ty].inner.scalar_kind()
                    && [kind, self.scalar(expr).kind].into_iter().all(is_integer) =>
            {
                self.convert(expr, kind)
            }
            (&Expression::Binary { op: Add, left, right }, _)
                if let Expression::Unary { op: UnaryOperator::Negate, expr } =
                    self.new.expressions[right] =>
            {
                self.binary(Subtract, left, expr)
            }
            (
                Expression::Unary { .. } | Expression::Binary { .. } | Expression::Math { .. },
                Some(sign),
            ) => self.with_sign(expression, sign),
            // WGSL's `&&` and `||` take no vectors.
            (&Expression::Binary { op: LogicalAnd, left, right }, _) => {
                self.binary(And, left, right)
            }
            (&Expression::Binary { op: LogicalOr, left, right }, _) => {
                self.binary(InclusiveOr, left, right)
            }
            // wgpu makes every comparison of floats false for a NaN, even `!=`.
            (&Expression::Binary { left, right, .. }, _)
                if let Some(opposite) = instruction.op().and_then(ordered_opposite) =>
            {
                let expr = self.binary(opposite, left, right)?;
                self.add(Expression::Unary { op: UnaryOperator::LogicalNot, expr })
            }
            _ => self.add(expression),
        }
    }

    /// Does an operation on integers of one sign, and gives the result the type of the first operand.
    pub fn with_sign(&mut self, mut expression: Expression, sign: ScalarKind) -> Result<Expr> {
        let is_shift =
            matches!(expression, Expression::Binary { op: BinaryOperator::ShiftRight, .. });
        let mut operands = operands(&mut expression).unwrap_or_default();
        // A shift's count is always unsigned.
        operands.truncate(if is_shift { 1 } else { usize::MAX });
        let kind = operands.first().map_or(sign, |first| self.scalar(**first).kind);
        for operand in operands {
            *operand = self.convert(*operand, sign)?;
        }
        let result = self.add(expression)?;
        self.convert(result, kind)
    }

    /// Between integers, this keeps the bits.
    pub fn convert(&mut self, expr: Expr, kind: ScalarKind) -> Result<Expr> {
        let scalar = self.scalar(expr);
        match self.new.expressions[expr] {
            _ if scalar.kind == kind => Ok(expr),
            Expression::As { expr: before, .. }
                if self.scalar(before).kind == kind
                    && is_integer(kind)
                    && is_integer(scalar.kind) =>
            {
                Ok(before)
            }
            _ => self.add(Expression::As { expr, target: Scalar { kind, ..scalar } }),
        }
    }

    pub fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Result<Expr> {
        self.add(Expression::Binary { op, left, right })
    }
}

fn is_integer(kind: ScalarKind) -> bool {
    matches!(kind, ScalarKind::Sint | ScalarKind::Uint)
}

/// For a comparison that is true for a NaN, the one that is true whenever it is not.
fn ordered_opposite(op: Op) -> Option<BinaryOperator> {
    Some(match op {
        Op::FUnordNotEqual => BinaryOperator::Equal,
        Op::FUnordLessThan => BinaryOperator::GreaterEqual,
        Op::FUnordLessThanEqual => BinaryOperator::Greater,
        Op::FUnordGreaterThan => BinaryOperator::LessEqual,
        Op::FUnordGreaterThanEqual => BinaryOperator::Less,
        _ => return None,
    })
}
