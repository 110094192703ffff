//! The expressions of `#if` and `#elif`. As in FXC, they are unsigned, 32 bits wide, and have no
//! `%`, `~` or shifts.

use ferrofx_base::{Code, Diagnostic, limits};

use super::directive::Outcome;
use super::lexer::Lines;
use super::runs::Event;
use super::token::{Kind, Token};
use super::{Preprocessor, literal};

type Operation = fn(u32, u32) -> Option<u32>;

/// An operator's precedence and meaning.
fn binary(kind: Kind) -> Option<(u8, Operation)> {
    Some(match kind {
        Kind::PipePipe => (1, |a, b| Some((a != 0 || b != 0).into())),
        Kind::AmpAmp => (2, |a, b| Some((a != 0 && b != 0).into())),
        Kind::Pipe => (3, |a, b| Some(a | b)),
        Kind::Caret => (4, |a, b| Some(a ^ b)),
        Kind::Amp => (5, |a, b| Some(a & b)),
        Kind::EqualEqual => (6, |a, b| Some((a == b).into())),
        Kind::BangEqual => (6, |a, b| Some((a != b).into())),
        Kind::Less => (7, |a, b| Some((a < b).into())),
        Kind::Greater => (7, |a, b| Some((a > b).into())),
        Kind::LessEqual => (7, |a, b| Some((a <= b).into())),
        Kind::GreaterEqual => (7, |a, b| Some((a >= b).into())),
        Kind::Plus => (8, |a, b| Some(a.wrapping_add(b))),
        Kind::Minus => (8, |a, b| Some(a.wrapping_sub(b))),
        Kind::Star => (9, |a, b| Some(a.wrapping_mul(b))),
        Kind::Slash => (9, u32::checked_div),
        _ => return None,
    })
}

struct Evaluator<'p, 'a> {
    source: &'p mut Preprocessor<'a>,
    token: Token,
    depth: usize,
}

impl Preprocessor<'_> {
    /// Reads a condition and the end of its line.
    pub(super) fn condition(&mut self) -> Outcome<bool> {
        let token = self.next_expanded(Lines::Stop);
        let mut evaluator = Evaluator { source: self, token, depth: 0 };
        let value = evaluator.conditional()?;
        evaluator.require(Kind::EndOfLine, "an operator or the end of the line")?;
        Ok(value != 0)
    }
}

impl Evaluator<'_, '_> {
    fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.token, self.source.next_expanded(Lines::Stop))
    }

    fn require(&self, kind: Kind, wanted: &str) -> Outcome {
        if self.token.kind == kind { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    fn unexpected(&self, wanted: &str) -> Diagnostic {
        let error = self.source.unexpected(self.token, wanted);
        match self.token.kind {
            Kind::Percent | Kind::Tilde | Kind::ShiftLeft | Kind::ShiftRight => {
                error.with_help("FXC's '#if' has no '%', '~' or shifts; use '*', '/' and '&'")
            }
            _ => error,
        }
    }

    /// Steps over the current token, and reads what it opens.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Outcome<u32>) -> Outcome<u32> {
        if self.depth == limits::NESTING {
            let message =
                format!("the condition is past the limit of {} levels of nesting", self.depth);
            return Err(Diagnostic::error(Code::PastLimit, self.token.span, message));
        }
        self.advance();
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Outcome<u32> {
        let condition = self.chain(0)?;
        if self.token.kind != Kind::Question {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.require(Kind::Colon, "':'")?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(if condition != 0 { then } else { otherwise })
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn chain(&mut self, floor: u8) -> Outcome<u32> {
        let mut value = self.operand()?;
        while let Some((precedence, apply)) = binary(self.token.kind).filter(|op| op.0 > floor) {
            let span = self.token.span;
            let right = self.nested(|this| this.chain(precedence))?;
            value = apply(value, right).ok_or_else(|| {
                Diagnostic::error(
                    Code::ConditionDividesByZero,
                    span,
                    "the condition divides by zero",
                )
            })?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Outcome<u32> {
        let spelling = self.source.names.bytes(self.token.symbol);
        let value = match self.token.kind {
            Kind::Plus => return self.nested(Self::operand),
            Kind::Minus => return self.nested(Self::operand).map(u32::wrapping_neg),
            Kind::Bang => return self.nested(Self::operand).map(|value| (value == 0).into()),
            Kind::Int => literal::int_value(spelling).value as u32,
            Kind::Char => literal::char_value(spelling).into(),
            Kind::Word if spelling == b"defined" => self.defined()?.into(),
            Kind::Word if self.source.macros.has(self.token.symbol) => {
                let message =
                    format!("macro {} gives no number here", self.source.describe(self.token));
                return Err(Diagnostic::error(Code::BadCondition, self.token.span, message));
            }
            Kind::Word => 0,
            Kind::OpenParen => {
                let value = self.nested(Self::conditional)?;
                self.require(Kind::CloseParen, "')'")?;
                value
            }
            _ => return Err(self.unexpected("an integer")),
        };
        self.advance();
        Ok(value)
    }

    fn defined(&mut self) -> Outcome<bool> {
        self.token = self.source.next_unexpanded(Lines::Stop);
        let has_parentheses = self.token.kind == Kind::OpenParen;
        if has_parentheses {
            self.token = self.source.next_unexpanded(Lines::Stop);
        }
        self.require(Kind::Word, "the name of a macro")?;
        self.source.log(Event::Read(self.token.symbol));
        let is_defined = self.source.macros.is_defined(self.token.symbol);
        if has_parentheses {
            self.advance();
            self.require(Kind::CloseParen, "')'")?;
        }
        Ok(is_defined)
    }
}
