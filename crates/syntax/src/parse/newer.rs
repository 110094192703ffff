//! The declarations that only the newer dialects have.

use ferrofx_base::PayloadAccess;
use ferrofx_base::{Code, Diagnostic, Dialect};

use super::meaning::{Keyword, Meaning};
use super::operator::{Precedence, infix};
use super::parser::{Parsed, Parser};
use super::scopes::Container;
use super::words::newer_keyword;
use crate::ast::*;
use crate::preprocess::{Kind, NO_SYMBOL, Token};

impl Parser<'_> {
    /// Reports `what` unless the dialect is `first` or a later one.
    pub fn require(&mut self, first: Dialect, what: &str) {
        if self.dialect < first {
            let message = format!("{what} need {first}, and this is {}", self.dialect);
            self.source.record(
                Diagnostic::error(Code::Syntax, self.token.span, message)
                    .with_help(format!("use `--hlsl {}`", first.name())),
            );
        }
    }

    /// Says so if a syntax error of FXC's dialect is at the syntax of a newer one.
    #[cold]
    pub fn with_dialect_help(&mut self, error: Diagnostic) -> Diagnostic {
        let is_bit_field = self.at(Kind::Int) && self.source.text(self.previous) == b":";
        let is_attribute = self.at(Kind::OpenBracket)
            && (self.source.text(self.previous) == b"[" || self.peek(1).kind == Kind::OpenBracket);
        let is_newer = is_bit_field
            || is_attribute
            || newer_keyword(self.spelling(self.token.symbol)).is_some();
        match self.dialect.is_fxc() && is_newer && error.help.is_none() {
            true => error.with_help("FXC's HLSL lacks this; `--hlsl 2021` has it"),
            false => error,
        }
    }

    /// Reads an item, unless it is one that FXC's dialect has too.
    #[inline(never)]
    pub fn newer_item(&mut self, container: Container) -> Parsed<Option<Item>> {
        let Meaning::Keyword(keyword) = self.meaning() else {
            return Ok(self.eat(Kind::Semicolon).then_some(Item::Ignored));
        };
        Ok(Some(match keyword {
            Keyword::Template => self.template_item(container)?,
            Keyword::Typedef => {
                self.forget_needs();
                Item::Decl(self.typedef()?)
            }
            Keyword::Using if self.peek(2).kind == Kind::Equal => Item::Decl(self.alias()?),
            Keyword::Using | Keyword::StaticAssert => Item::Directive(self.directive()?),
            Keyword::Namespace if container != Container::File => return Ok(None),
            Keyword::Namespace if self.peek(2).kind == Kind::Equal => {
                Item::Directive(self.directive()?)
            }
            Keyword::Namespace => self.newer_namespace()?,
            Keyword::Technique(_) => {
                while !matches!(self.token.kind, Kind::OpenBrace | Kind::End) {
                    self.advance();
                }
                self.skip_braces().map(|()| Item::Ignored)?
            }
            _ => return Ok(None),
        }))
    }

    /// From the keyword, or from a `::` between names. One without a name has [`NO_SYMBOL`].
    fn newer_namespace(&mut self) -> Parsed<Item> {
        let span = self.advance().span;
        let name = self.optional_name()?.unwrap_or(Ident { symbol: NO_SYMBOL, span });
        // The names of one without a name are found without their being written.
        self.source.is_tracking &= name.symbol != NO_SYMBOL;
        let read = |this: &mut Self| {
            if !this.at(Kind::ColonColon) {
                return this.space(name.symbol, Container::File);
            }
            this.scopes.enter_space(name.symbol);
            let inner = this.nested(Self::newer_namespace);
            this.scopes.leave_space();
            Ok(this.ast.list(&[inner?]))
        };
        // A namespace takes twice the stack of a block, so it counts as two levels.
        let items = self.nested(|this| this.tracked_scope(Some(name), read))?;
        Ok(Item::Namespace { name, items })
    }

    /// `using Name = Type;`, as a typedef.
    pub fn alias(&mut self) -> Parsed<DeclId> {
        self.advance();
        self.forget_needs();
        let (name, meaning) = (self.name()?, self.type_meaning());
        self.advance();
        let (ty, dimensions) = (self.type_spec(Modifiers::OF_TYPES)?, self.dimensions()?);
        self.declare(name, meaning);
        self.semicolon()?;
        let declarators = self.ast.list(&[Declarator { dimensions, ..Declarator::plain(name) }]);
        Ok(self.ast.decls.push(Decl { is_typedef: true, ..Decl::new(ty, declarators) }))
    }

    /// What the name of the type that is being declared means.
    pub fn type_meaning(&mut self) -> Meaning {
        if std::mem::take(&mut self.templates.is_head) {
            Meaning::TypeTemplate
        } else {
            Meaning::UserType
        }
    }

    #[inline(never)]
    pub fn directive(&mut self) -> Parsed<DirectiveId> {
        let keyword = self.meaning();
        self.advance();
        // It changes what names mean that it does not mention, which the cache's keys cannot say.
        self.source.is_tracking &=
            keyword == Meaning::Keyword(Keyword::StaticAssert) || self.scopes.is_in_block();
        let directive = match keyword {
            Meaning::Keyword(Keyword::StaticAssert) => {
                self.expect(Kind::OpenParen)?;
                let condition = self.expression(Precedence::Assignment)?;
                let message = self
                    .eat(Kind::Comma)
                    .then(|| self.expression(Precedence::Assignment))
                    .transpose()?;
                self.expect(Kind::CloseParen)?;
                Directive::StaticAssert { condition, message }
            }
            Meaning::Keyword(Keyword::Namespace) => {
                let name = self.name()?;
                self.advance();
                Directive::NamespaceAlias(name, self.path()?)
            }
            _ if self.eat_keyword(Keyword::Namespace) => Directive::UsingNamespace(self.path()?),
            _ => {
                self.eat_keyword(Keyword::Typename);
                let (meaning, path) = (self.scan_path().meaning, self.path()?);
                if meaning != Meaning::Unknown {
                    self.scopes.declare(path.name.symbol, meaning);
                }
                Directive::UsingName(path)
            }
        };
        self.semicolon()?;
        Ok(self.ast.directives.push(directive))
    }

    #[inline(never)]
    pub fn enumeration(&mut self) -> Parsed<TypeSpecKind> {
        self.require(Dialect::Hlsl2017, "enums");
        let span = self.advance().span;
        let is_scoped =
            matches!(self.meaning(), Meaning::Keyword(Keyword::Record(_))) && self.eat(Kind::Word);
        if self.at(Kind::Word)
            && !matches!(self.peek(1).kind, Kind::OpenBrace | Kind::Colon | Kind::Semicolon)
        {
            return self.path().map(TypeSpecKind::Named);
        }
        let name = self.optional_name()?;
        let underlying =
            self.eat(Kind::Colon).then(|| self.type_spec(Modifiers::CONST)).transpose()?;
        name.into_iter().for_each(|name| self.declare(name, Meaning::UserType));
        let enumerators = match name.is_some() && self.at(Kind::Semicolon) {
            true => List::EMPTY,
            false => self
                .expect(Kind::OpenBrace)
                .and_then(|()| self.until(Kind::CloseBrace, |this| this.enumerator(is_scoped)))?,
        };
        Ok(TypeSpecKind::Enum(self.ast.enums.push(Enum {
            name,
            is_scoped,
            underlying,
            enumerators,
            span,
        })))
    }

    fn enumerator(&mut self, is_scoped: bool) -> Parsed<Enumerator> {
        let name = self.name()?;
        let value =
            self.eat(Kind::Equal).then(|| self.expression(Precedence::Assignment)).transpose()?;
        if !is_scoped {
            self.declare(name, Meaning::Value);
        }
        if !self.at(Kind::CloseBrace) {
            self.expect(Kind::Comma)?;
        }
        Ok(Enumerator { name, value })
    }

    /// `operator+`, `operator()` and their like, as one symbol.
    pub fn operator_name(&mut self) -> Parsed<Ident> {
        self.require(Dialect::Hlsl2021, "overloaded operators");
        let start = self.advance().span;
        let Token { kind, span, .. } = self.token;
        let spelling = match (kind, self.peek(1).kind) {
            (Kind::OpenParen, Kind::CloseParen) => "()",
            (Kind::OpenBracket, Kind::CloseBracket) => "[]",
            (Kind::Bang | Kind::Tilde | Kind::Comma, _) => kind.fixed_spelling(),
            _ if infix(kind).0 > Precedence::Conditional => kind.fixed_spelling(),
            _ if infix(kind).0 == Precedence::Assignment
                || matches!(kind, Kind::PlusPlus | Kind::MinusMinus | Kind::Arrow) =>
            {
                self.error(
                    Code::Syntax,
                    span,
                    format!("HLSL does not allow overloading 'operator{}'", kind.fixed_spelling()),
                );
                kind.fixed_spelling()
            }
            _ => return Err(self.unexpected("an operator")),
        };
        self.advance();
        if matches!(kind, Kind::OpenParen | Kind::OpenBracket) {
            self.advance();
        }
        Ok(Ident {
            symbol: self.intern(format!("operator{spelling}").as_bytes()),
            span: self.since(start),
        })
    }

    /// The type of a conversion, as in `operator float()`. It leaves the keyword as the current token, to be the name.
    pub fn conversion_type(&mut self, modifiers: Modifiers) -> Parsed<TypeSpecId> {
        self.require(Dialect::Hlsl2021, "overloaded operators");
        let keyword = self.advance();
        let ty = self.type_after(modifiers)?;
        self.insert(Kind::Word);
        self.token = Token { symbol: self.intern(b"operator T"), ..keyword };
        Ok(ty)
    }

    #[inline(never)]
    pub fn size_of(&mut self) -> Parsed<ExprKind> {
        self.advance();
        if !self.eat(Kind::OpenParen) {
            let value = self.expression(Precedence::Prefix)?;
            return Ok(ExprKind::SizeOf(self.type_of(value), List::EMPTY));
        }
        let kind = if self.at_type_argument() {
            ExprKind::SizeOf(self.type_spec(Modifiers::OF_TYPES)?, self.dimensions()?)
        } else {
            let value = self.expression(Precedence::Comma)?;
            ExprKind::SizeOf(self.type_of(value), List::EMPTY)
        };
        self.expect(Kind::CloseParen).map(|()| kind)
    }

    fn type_of(&mut self, value: ExprId) -> TypeSpecId {
        let ty = self.error_type(self.ast[value].span);
        self.ast.type_specs[ty].kind = TypeSpecKind::Of(value);
        ty
    }

    #[inline(never)]
    pub fn decltype(&mut self) -> Parsed<TypeSpecKind> {
        self.advance();
        self.expect(Kind::OpenParen)?;
        let value = self.expression(Precedence::Comma)?;
        self.expect(Kind::CloseParen).map(|()| TypeSpecKind::Of(value))
    }

    /// What `if`, `switch` and the loops test, which may declare a variable.
    #[inline]
    pub fn condition(&mut self) -> Parsed<ExprId> {
        match !self.dialect.is_fxc()
            && self.at(Kind::Word)
            && self.peek(1).kind == Kind::Word
            && !self.at_keyword(Keyword::SizeOf)
        {
            true => self.declared_condition(),
            false => self.expression(Precedence::Comma),
        }
    }

    #[inline(never)]
    fn declared_condition(&mut self) -> Parsed<ExprId> {
        let (ty, name) = (self.type_spec(Modifiers::OF_TYPES)?, self.name()?);
        self.declare(name, Meaning::Value);
        self.expect(Kind::Equal)?;
        let init = Some(self.nested(|this| this.expression(Precedence::Assignment))?);
        let declarators = self.ast.list(&[Declarator { init, ..Declarator::plain(name) }]);
        let decl = self.ast.decls.push(Decl::new(ty, declarators));
        Ok(self.node(ExprKind::Declared(decl), name.span))
    }

    /// The type of the namespace `vk` whose name starts `at` tokens ahead, unless the source has declared that name.
    pub fn vulkan_type(&mut self, at: usize) -> Option<Model6Type> {
        let scope = self.look(at);
        if scope.kind != Kind::Word
            || self.spelling(scope.symbol) != b"vk"
            || self.look(at + 1).kind != Kind::ColonColon
        {
            return None;
        }
        let name = Some(self.look(at + 2)).filter(|it| it.kind == Kind::Word)?.symbol;
        let ty = match self.spelling(name) {
            b"BufferPointer" => Model6Type::BufferPointer,
            b"SpirvType" | b"SpirvOpaqueType" | b"ext_type" | b"ext_result_id" => {
                Model6Type::InlineSpirv
            }
            other if other.starts_with(b"SampledTexture") => Model6Type::SampledTexture,
            _ => return None,
        };
        (!self.scopes.meaning_anywhere(name).is_user_type()).then_some(ty)
    }

    /// `read(...)` or `write(...)` after a payload's member. They let a driver leave it out of some stages.
    pub(super) fn payload_access(&mut self) -> Parsed<Option<PayloadAccess>> {
        let word = (self.peek(1).kind == Kind::OpenParen).then(|| self.spelling(self.token.symbol));
        let is_write = match word {
            Some(b"read") => false,
            Some(b"write") => true,
            _ => return Ok(None),
        };
        self.advance();
        self.advance();
        let mut access = PayloadAccess::default();
        while !self.eat(Kind::CloseParen) {
            let word = self.spelling(self.token.symbol);
            let Some(stage) = PayloadAccess::STAGES.iter().position(|it| it.as_bytes() == word)
            else {
                return Err(self.unexpected("`caller`, `closesthit`, `miss` or `anyhit`"));
            };
            access = access.with(stage, is_write);
            self.advance();
            self.eat(Kind::Comma);
        }
        Ok(Some(access))
    }

    /// The template arguments after the name, unless they are an element type.
    pub fn model6_type(&mut self, ty: Model6Type) -> Parsed<TypeSpecKind> {
        let (class, mut count) = (ObjectClass::Model6(ty), None);
        if matches!(ty, Model6Type::RayQuery | Model6Type::SamplerFeedback { .. }) {
            self.expect(Kind::Less)?;
            let mut value = self.template_value()?;
            if ty == Model6Type::RayQuery && self.eat(Kind::Comma) {
                let second = self.template_value()?;
                let span = self.ast[value].span.to(self.ast[second].span);
                value = self.ast.exprs.push(Expr { kind: ExprKind::Comma(value, second), span });
            }
            count = Some(value);
            self.close_angle()?;
        } else if self.eat(Kind::Less) {
            // The checker refuses the type, whatever they are.
            while !self.eat(Kind::Greater) && !self.at(Kind::Semicolon) && !self.at(Kind::End) {
                self.advance();
            }
        }
        Ok(TypeSpecKind::Object { class, element: None, count })
    }
}
