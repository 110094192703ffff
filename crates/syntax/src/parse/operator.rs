//! The operators, and how tightly each binds.

use ferrofx_base::Span;

use crate::ast::{ArraySize, BinaryOp, ExprId, List, TypeSpecId, UnaryOp};
use crate::preprocess::Kind;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    /// A token that is no operator, and an open bracket.
    None,
    Comma,
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
}

/// An operator that waits for its last operand.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub level: Precedence,
    pub start: Span,
    pub operation: Operation,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Parenthesis,
    Unary(UnaryOp),
    Cast(TypeSpecId, List<ArraySize>),
    Binary(BinaryOp, ExprId),
    Assign(Option<BinaryOp>, ExprId),
    Comma(ExprId),
    Then(ExprId),
    Otherwise(ExprId, ExprId),
}

/// The level of an infix token, and the arithmetic that it does.
#[inline]
pub(super) fn infix(kind: Kind) -> (Precedence, Option<BinaryOp>) {
    use BinaryOp::*;
    let (level, op) = match kind {
        Kind::Star => (Precedence::Product, Multiply),
        Kind::Slash => (Precedence::Product, Divide),
        Kind::Percent => (Precedence::Product, Remainder),
        Kind::Plus => (Precedence::Sum, Add),
        Kind::Minus => (Precedence::Sum, Subtract),
        Kind::ShiftLeft => (Precedence::Shift, ShiftLeft),
        Kind::ShiftRight => (Precedence::Shift, ShiftRight),
        Kind::Less => (Precedence::Comparison, Less),
        Kind::Greater => (Precedence::Comparison, Greater),
        Kind::LessEqual => (Precedence::Comparison, LessEqual),
        Kind::GreaterEqual => (Precedence::Comparison, GreaterEqual),
        Kind::EqualEqual => (Precedence::Equality, Equal),
        Kind::BangEqual => (Precedence::Equality, NotEqual),
        Kind::Amp => (Precedence::BitAnd, BitAnd),
        Kind::Caret => (Precedence::BitXor, BitXor),
        Kind::Pipe => (Precedence::BitOr, BitOr),
        Kind::AmpAmp => (Precedence::And, And),
        Kind::PipePipe => (Precedence::Or, Or),
        Kind::StarEqual => (Precedence::Assignment, Multiply),
        Kind::SlashEqual => (Precedence::Assignment, Divide),
        Kind::PercentEqual => (Precedence::Assignment, Remainder),
        Kind::PlusEqual => (Precedence::Assignment, Add),
        Kind::MinusEqual => (Precedence::Assignment, Subtract),
        Kind::ShiftLeftEqual => (Precedence::Assignment, ShiftLeft),
        Kind::ShiftRightEqual => (Precedence::Assignment, ShiftRight),
        Kind::AmpEqual => (Precedence::Assignment, BitAnd),
        Kind::CaretEqual => (Precedence::Assignment, BitXor),
        Kind::PipeEqual => (Precedence::Assignment, BitOr),
        Kind::Equal => return (Precedence::Assignment, None),
        Kind::Question => return (Precedence::Conditional, None),
        Kind::Comma => return (Precedence::Comma, None),
        _ => return (Precedence::None, None),
    };
    (level, Some(op))
}
