//! The expressions of `#if` and `#elif`. FXC's are unsigned, 32 bits wide, and have no `%`, `~` or shifts. C's are
//! 64 bits wide, and signed unless an operand is not.

use ferrofx_base::{Code, Diagnostic, limits};

use super::lexer::Lines;
use super::runs::Event;
use super::token::{Kind, Token};
use super::{Outcome, Preprocessor, literal};

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl Integer {
    fn value(self) -> i128 {
        if self.is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

/// Gives nothing for a division by zero.
type Operation = fn(i128, i128) -> Option<i128>;

/// An operator's precedence and meaning.
fn binary(kind: Kind, is_c: bool) -> Option<(u8, Operation)> {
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
        Kind::ShiftLeft if is_c => (8, |a, b| Some(a << b.clamp(0, 64))),
        Kind::ShiftRight if is_c => (8, |a, b| Some(a >> b.clamp(0, 64))),
        Kind::Plus => (9, |a, b| Some(a + b)),
        Kind::Minus => (9, |a, b| Some(a - b)),
        Kind::Star => (10, |a, b| Some(a.wrapping_mul(b))),
        Kind::Slash => (10, i128::checked_div),
        Kind::Percent if is_c => (10, i128::checked_rem),
        _ => return None,
    })
}

struct Evaluator<'p, 'a> {
    source: &'p mut Preprocessor<'a>,
    token: Token,
    depth: usize,
    /// Whether C would not evaluate this part, so that it may divide by zero.
    is_skipped: bool,
}

impl Preprocessor<'_> {
    /// Reads a condition and the end of its line.
    pub(super) fn condition(&mut self) -> Outcome<bool> {
        let token = self.next_expanded(Lines::Stop);
        let mut evaluator = Evaluator { source: self, token, depth: 0, is_skipped: false };
        let value = evaluator.conditional()?;
        evaluator.require(Kind::EndOfLine, "an operator or the end of the line")?;
        Ok(value.bits != 0)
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
            Kind::Percent | Kind::Tilde | Kind::ShiftLeft | Kind::ShiftRight
                if !self.source.is_c =>
            {
                error.with_help(
                    "FXC's '#if' has no '%', '~' or shifts; use '*', '/' and '&', or `--hlsl 2021`",
                )
            }
            _ => error,
        }
    }

    /// Steps over the current token, and reads what it opens.
    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Outcome<Integer>) -> Outcome<Integer> {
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

    /// Like [`Self::nested`], for an operand that counts only if `is_chosen`.
    fn branch(
        &mut self,
        is_chosen: bool,
        read: impl FnOnce(&mut Self) -> Outcome<Integer>,
    ) -> Outcome<Integer> {
        let was_skipped = self.is_skipped;
        self.is_skipped |= !is_chosen && self.source.is_c;
        let value = self.nested(read);
        self.is_skipped = was_skipped;
        value
    }

    fn integer(&self, value: i128, is_unsigned: bool) -> Integer {
        match self.source.is_c {
            true => Integer { bits: value as u64, is_unsigned },
            false => Integer { bits: (value as u32).into(), is_unsigned: true },
        }
    }

    fn conditional(&mut self) -> Outcome<Integer> {
        let condition = self.chain(0)?;
        if self.token.kind != Kind::Question {
            return Ok(condition);
        }
        let then = self.branch(condition.bits != 0, Self::conditional)?;
        self.require(Kind::Colon, "':'")?;
        let otherwise = self.branch(condition.bits == 0, Self::conditional)?;
        let bits = if condition.bits != 0 { then.bits } else { otherwise.bits };
        Ok(Integer { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn chain(&mut self, floor: u8) -> Outcome<Integer> {
        use Kind::*;
        let mut left = self.operand()?;
        while let Some((precedence, apply)) =
            binary(self.token.kind, self.source.is_c).filter(|op| op.0 > floor)
        {
            let Token { kind, span, .. } = self.token;
            let is_settled = kind == if left.bits == 0 { AmpAmp } else { PipePipe };
            let right = self.branch(!is_settled, |this| this.chain(precedence))?;
            let is_unsigned =
                left.is_unsigned || right.is_unsigned && !matches!(kind, ShiftLeft | ShiftRight);
            let [a, b] = [left, right].map(|it| Integer { is_unsigned, ..it }.value());
            let Some(value) = apply(a, b).or(self.is_skipped.then_some(0)) else {
                let message = "the condition divides by zero";
                return Err(Diagnostic::error(Code::ConditionDividesByZero, span, message));
            };
            let is_test = matches!(
                kind,
                PipePipe
                    | AmpAmp
                    | EqualEqual
                    | BangEqual
                    | Less
                    | Greater
                    | LessEqual
                    | GreaterEqual
            );
            left = self.integer(value, is_unsigned && !is_test);
        }
        Ok(left)
    }

    fn prefixed(&mut self, apply: fn(Integer) -> (i128, bool)) -> Outcome<Integer> {
        let (value, is_unsigned) = apply(self.nested(Self::operand)?);
        Ok(self.integer(value, is_unsigned))
    }

    fn operand(&mut self) -> Outcome<Integer> {
        let (spelling, is_c) = (self.source.names.bytes(self.token.symbol), self.source.is_c);
        let value = match self.token.kind {
            Kind::Plus => return self.nested(Self::operand),
            Kind::Minus => return self.prefixed(|it| (-it.value(), it.is_unsigned)),
            Kind::Tilde if is_c => return self.prefixed(|it| (!it.value(), it.is_unsigned)),
            Kind::Bang => return self.prefixed(|it| ((it.bits == 0).into(), false)),
            Kind::Int => {
                let literal::Integer { value, suffix, .. } = literal::int_value(spelling);
                let has_suffix = suffix.is_unsigned();
                self.integer(value.into(), has_suffix || i64::try_from(value).is_err())
            }
            Kind::Char => self.integer(literal::char_value(spelling).into(), false),
            Kind::Word if spelling == b"defined" => {
                let is_defined = self.defined()?;
                self.integer(is_defined.into(), false)
            }
            Kind::Word if is_c && spelling == b"__has_include" => {
                let exists = self.has_include()?;
                self.integer(exists.into(), false)
            }
            Kind::Word if is_c => self.integer((spelling == b"true").into(), false),
            Kind::Word if self.source.macros.has(self.token.symbol) => {
                let message =
                    format!("macro {} gives no number here", self.source.describe(self.token));
                return Err(Diagnostic::error(Code::BadCondition, self.token.span, message));
            }
            Kind::Word => self.integer(0, false),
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

    fn has_include(&mut self) -> Outcome<bool> {
        self.advance();
        self.require(Kind::OpenParen, "'('")?;
        self.source.log(Event::Effect);
        let (span, spelling) = self.source.header_name()?;
        self.advance();
        self.require(Kind::CloseParen, "')'")?;
        self.source.can_include(&spelling, span)
    }

    fn defined(&mut self) -> Outcome<bool> {
        self.token = self.source.next_unexpanded(Lines::Stop);
        let has_parentheses = self.token.kind == Kind::OpenParen;
        if has_parentheses {
            self.token = self.source.next_unexpanded(Lines::Stop);
        }
        self.require(Kind::Word, "the name of a macro")?;
        self.source.log(Event::Read(self.token.symbol));
        let is_defined = self.source.is_defined(self.token.symbol);
        if has_parentheses {
            self.advance();
            self.require(Kind::CloseParen, "')'")?;
        }
        Ok(is_defined)
    }
}
