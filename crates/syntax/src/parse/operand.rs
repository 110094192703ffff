//! What stands between the operators of an expression.

use super::meaning::{Builtin, Keyword, Meaning, Standing};
use super::operator::Precedence;
use super::parser::{Parsed, Parser, Reported};
use crate::ast::*;
use crate::preprocess::{Kind, literal};
use ferrofx_base::{Code, Dialect};

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn word_operand(&mut self) -> Parsed<ExprId> {
        let (start, next) = (self.token.span, self.peek(1));
        let kind = match self.meaning() {
            meaning
                if self.may_be_newer_path()
                    && meaning.can_be_name()
                    && !matches!(meaning, Meaning::Builtin(..)) =>
            {
                self.path_operand()?
            }
            Meaning::Value
            | Meaning::Unknown
            | Meaning::SoftModifier(_)
            | Meaning::VariableTemplate => ExprKind::Name(self.advance().symbol),
            Meaning::Keyword(keyword) => self.keyword_operand(keyword)?,
            // A field of the enclosing class may have the name of a type.
            Meaning::UserType | Meaning::TypeTemplate if next.kind != Kind::OpenParen => {
                ExprKind::Name(self.advance().symbol)
            }
            Meaning::Qualified if !self.starts_type(self.token, next) => self.qualified()?,
            Meaning::Modifier(_) => return Err(self.unexpected("an expression")),
            Meaning::Builtin(Builtin::Object(ObjectClass::Model6(Model6Type::RayQuery)), _)
                if next.kind == Kind::Less =>
            {
                self.construction()?
            }
            Meaning::Builtin(_, Standing::Fallback) if next.kind != Kind::OpenParen => {
                ExprKind::Name(self.advance().symbol)
            }
            Meaning::Builtin(..)
                if !self.dialect.is_fxc() && !matches!(next.kind, Kind::OpenParen | Kind::Less) =>
            {
                ExprKind::Name(self.name()?.symbol)
            }
            Meaning::Builtin(..)
            | Meaning::UserType
            | Meaning::TypeTemplate
            | Meaning::Qualified => self.construction()?,
        };
        Ok(self.node(kind, start))
    }

    #[inline(always)]
    fn construction(&mut self) -> Parsed<ExprKind> {
        let ty = self.type_after(Modifiers::empty())?;
        Ok(ExprKind::Construct(ty, self.arguments()?))
    }

    #[inline(never)]
    fn path_operand(&mut self) -> Parsed<ExprKind> {
        let name = self.scan_path();
        match name.meaning.is_user_type() && self.look(name.end).kind == Kind::OpenParen {
            true => self.construction(),
            false => self.qualified(),
        }
    }

    fn keyword_operand(&mut self, keyword: Keyword) -> Parsed<ExprKind> {
        let kind = match keyword {
            Keyword::True => ExprKind::Bool(true),
            Keyword::False => ExprKind::Bool(false),
            Keyword::Null => ExprKind::Null,
            Keyword::CompileShader => ExprKind::Name(self.token.symbol),
            Keyword::SizeOf => return self.nested_by(2, Self::size_of),
            Keyword::Typename | Keyword::Decltype => return self.construction(),
            Keyword::Unsigned if !self.dialect.is_fxc() => return self.construction(),
            Keyword::Operator => return Ok(ExprKind::Name(self.operator_name()?.symbol)),
            _ => return self.nested(|this| this.effect_operand(keyword)),
        };
        self.advance();
        Ok(kind)
    }

    pub fn qualified(&mut self) -> Parsed<ExprKind> {
        let Path { is_rooted, scopes, name } = self.path()?;
        if !is_rooted && scopes.is_empty() {
            return Ok(ExprKind::Name(name.symbol));
        }
        let parts = [&self.ast[scopes], &[name]].concat();
        Ok(ExprKind::Qualified { is_rooted, parts: self.ast.list(&parts) })
    }

    #[inline(never)]
    pub(super) fn literal(&mut self) -> Parsed<ExprId> {
        let (start, spelling) = (self.token.span, self.spelling(self.token.symbol));
        let kind = match self.token.kind {
            Kind::Int => match literal::int_value(spelling) {
                integer if integer.overflows => return Err(self.too_large(integer.radix)),
                integer if !self.dialect.is_fxc() => self.newer_integer(integer),
                // To FXC, hexadecimal, octal and character literals are unsigned.
                integer
                    if integer.suffix == IntSuffix::None
                        && integer.radix != 10
                        && spelling != b"0" =>
                {
                    ExprKind::Int(integer.value, IntSuffix::Unsigned)
                }
                integer => ExprKind::Int(integer.value, integer.suffix),
            },
            Kind::Float => {
                let (value, suffix) = literal::float_value(spelling);
                ExprKind::Float(value, suffix)
            }
            Kind::Char if !self.dialect.is_fxc() => {
                ExprKind::Int(literal::char_value(spelling).into(), IntSuffix::None)
            }
            Kind::Char => ExprKind::Int(literal::char_value(spelling).into(), IntSuffix::Unsigned),
            Kind::String => return Ok(self.string()),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(self.node(kind, start))
    }

    /// By C's rules, a number that is not decimal is unsigned if only that holds it. Before HLSL 202x they apply
    /// only with an `l`, which then makes 32 bits.
    fn newer_integer(
        &self,
        literal::Integer { value, suffix, radix, .. }: literal::Integer,
    ) -> ExprKind {
        let is_unsigned = radix != 10
            && match (suffix, self.dialect >= Dialect::Hlsl202x) {
                (IntSuffix::None, true) => matches!(value.leading_zeros(), 0 | 32),
                (IntSuffix::Long, false) => (value as i32) < 0,
                _ => false,
            };
        ExprKind::Int(value, if is_unsigned { IntSuffix::Unsigned } else { suffix })
    }

    #[cold]
    fn too_large(&mut self, radix: u32) -> Reported {
        let code = match radix {
            16 => Code::HexadecimalTooLarge,
            8 => Code::OctalTooLarge,
            _ => Code::DecimalTooLarge,
        };
        self.error(code, self.token.span, "this integer does not fit in 64 bits")
    }

    fn string(&mut self) -> ExprId {
        let (start, mut value) = (self.token.span, Vec::new());
        while self.at(Kind::String) {
            if !self.dialect.is_fxc() && literal::has_wide_escape(self.spelling(self.token.symbol))
            {
                self.error(
                    Code::Syntax,
                    self.token.span,
                    "an escape in this string does not fit in a byte",
                );
            }
            literal::append_string(self.spelling(self.token.symbol), &mut value);
            self.source.check_length(&value);
            self.advance();
        }
        let symbol = self.intern(&value);
        self.node(ExprKind::String(symbol), start)
    }

    #[inline(always)]
    pub(super) fn postfixes(&mut self, mut operand: ExprId) -> Parsed<ExprId> {
        loop {
            let kind = match self.token.kind {
                Kind::Dot => {
                    let dot = self.advance().span;
                    let member = match self.dialect {
                        Dialect::Fxc => self.name().map(|name| ExprKind::Member(operand, name)),
                        _ => self.newer_member(operand),
                    };
                    member.inspect_err(|_| self.keep_member(operand, dot))?
                }
                Kind::OpenParen => self.call(operand)?,
                Kind::OpenBracket => {
                    self.advance();
                    let index = self.inner_expression(Precedence::Comma)?;
                    self.expect(Kind::CloseBracket)?;
                    ExprKind::Index(operand, index)
                }
                Kind::PlusPlus | Kind::MinusMinus => match self.advance().kind {
                    Kind::PlusPlus => ExprKind::Unary(UnaryOp::PostIncrement, operand),
                    _ => ExprKind::Unary(UnaryOp::PostDecrement, operand),
                },
                _ => return Ok(operand),
            };
            operand = self.node(kind, self.ast[operand].span);
        }
    }

    pub fn call(&mut self, callee: ExprId) -> Parsed<ExprKind> {
        match self.ast[callee].kind {
            ExprKind::Name(_) | ExprKind::Qualified { .. } | ExprKind::Member(..) => {
                Ok(ExprKind::Call(callee, self.arguments()?))
            }
            _ if !self.dialect.is_fxc() => Ok(ExprKind::Call(callee, self.arguments()?)),
            _ => Err(self.unexpected("an operator")),
        }
    }

    pub fn arguments(&mut self) -> Parsed<List<ExprId>> {
        self.expect(Kind::OpenParen)?;
        if self.eat(Kind::CloseParen) {
            return Ok(List::EMPTY);
        }
        let arguments = self.separated(|this| this.inner_expression(Precedence::Assignment))?;
        self.expect(Kind::CloseParen)?;
        Ok(arguments)
    }
}
