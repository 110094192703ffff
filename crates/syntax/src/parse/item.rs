//! Declarations: the members of files, namespaces, constant buffers and records.

use ferrofx_base::{Code, Symbol};

use super::expr::Level;
use super::parser::{Parsed, Parser};
use super::words::{Builtin, Keyword, Meaning};
use crate::ast::*;
use crate::preprocess::Kind;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    /// Also a namespace or a constant buffer.
    File,
    Record,
    Block,
}

pub(super) const OF_VARIABLES: Modifiers =
    Modifiers::all().difference(Modifiers::OF_PARAMETERS_ONLY);

impl Parser<'_> {
    /// The items up to `close`, which is left unread.
    pub fn items(&mut self, close: Kind, home: Home) -> Parsed<List<Item>> {
        self.collect(|this| {
            while !this.at(close) && !this.at(Kind::End) {
                if home == Home::File && this.eat(Kind::Semicolon) {
                    continue;
                }
                if let Ok(item) = this.item(home) {
                    return Ok(Some(item));
                }
                this.recover();
                if close == Kind::End {
                    while this.eat(Kind::CloseBrace) {}
                }
            }
            Ok(None)
        })
    }

    fn braced_items(&mut self, home: Home) -> Parsed<List<Item>> {
        self.expect(Kind::OpenBrace)?;
        let items = self.nested(|this| this.items(Kind::CloseBrace, home))?;
        self.expect(Kind::CloseBrace)?;
        Ok(items)
    }

    /// The body of a namespace or record.
    pub fn space(&mut self, name: Symbol, home: Home) -> Parsed<List<Item>> {
        self.scopes.enter_space(name);
        let items = self.braced_items(home);
        self.scopes.leave_space();
        items
    }

    fn item(&mut self, home: Home) -> Parsed<Item> {
        if let (Meaning::Keyword(keyword), Home::File) = (self.meaning(), home) {
            match keyword {
                Keyword::Typedef => return self.typedef().map(Item::Decl),
                Keyword::Technique(_) => return self.technique().map(Item::Technique),
                Keyword::FxGroup => return self.group(),
                Keyword::Namespace => {
                    self.advance();
                    let name = self.name()?;
                    return Ok(Item::Namespace { name, items: self.space(name.symbol, home)? });
                }
                _ => {}
            }
        }
        let attributes = self.attributes()?;
        let modifiers = self.modifiers(OF_VARIABLES)?;
        if home == Home::File
            && attributes.is_empty()
            && matches!(self.meaning(), Meaning::Keyword(Keyword::CBuffer | Keyword::TBuffer))
        {
            return self.constant_buffer(modifiers);
        }
        let ty = self.type_after(modifiers)?;
        let is_function = self.peek(1).kind == Kind::OpenParen && !self.defines_record(ty);
        if is_function || !attributes.is_empty() {
            return self.function(attributes, ty, home).map(Item::Function);
        }
        self.declarators(ty, home).map(Item::Decl)
    }

    fn defines_record(&self, ty: TypeSpecId) -> bool {
        matches!(self.ast[ty].kind, TypeSpecKind::Record(_))
    }

    #[inline(never)]
    fn constant_buffer(&mut self, modifiers: Modifiers) -> Parsed<Item> {
        let is_texture_buffer = self.at_keyword(Keyword::TBuffer);
        if !(Modifiers::SHARED | Modifiers::SINGLE).contains(modifiers) {
            self.error(
                Code::ConflictingModifiers,
                self.token.span,
                "a constant buffer takes no modifier but 'shared' and 'single'",
            );
        }
        self.advance();
        let (name, bindings, annotations) = (self.name()?, self.bindings()?, self.annotations()?);
        let items = self.braced_items(Home::File)?;
        let buffer =
            ConstantBuffer { is_texture_buffer, modifiers, name, bindings, annotations, items };
        Ok(Item::Buffer(buffer))
    }

    #[inline(never)]
    fn function(
        &mut self,
        attributes: List<Attribute>,
        result: TypeSpecId,
        home: Home,
    ) -> Parsed<FunctionId> {
        let Path { scopes, name, .. } = self.path()?;
        if scopes.is_empty() && home == Home::File {
            self.declare_function(name);
        }
        for index in 0..scopes.len() {
            self.scopes.enter_space(self.ast[scopes][index].symbol);
        }
        let function = self.scoped(|this| {
            let (parameters, bindings) = (this.parameters()?, this.bindings()?);
            let annotations = this.annotations()?;
            let body = (!this.eat(Kind::Semicolon)).then(|| this.block(List::EMPTY)).transpose()?;

            Ok(Function {
                attributes,
                result,
                scopes,
                name,
                parameters,
                bindings,
                annotations,
                body,
            })
        });
        (0..scopes.len()).for_each(|_| self.scopes.leave_space());
        Ok(self.ast.functions.push(function?))
    }

    fn declare_function(&mut self, name: Ident) {
        if self.scopes.is_global() && self.scopes.meaning(name.symbol) == Meaning::UserType {
            let message = format!("'{}' is already a type", self.source.names.name(name.symbol));
            self.error(Code::Redefinition, name.span, message);
        } else {
            self.declare(name, Meaning::Value);
        }
    }

    fn parameters(&mut self) -> Parsed<List<Parameter>> {
        self.expect(Kind::OpenParen)?;
        let is_void = matches!(self.meaning(), Meaning::Builtin(Builtin::Void, _));
        if is_void && self.peek(1).kind == Kind::CloseParen {
            self.advance();
        }
        if self.eat(Kind::CloseParen) {
            return Ok(List::EMPTY);
        }
        let parameters = self.separated(|this| {
            let ty = this.type_spec(Modifiers::all())?;
            Ok(Parameter { ty, declarator: this.declarator(Some(Meaning::Value))? })
        })?;

        self.expect(Kind::CloseParen)?;
        Ok(parameters)
    }

    pub fn typedef(&mut self) -> Parsed<DeclId> {
        self.advance();
        let ty = self.type_spec(Modifiers::OF_TYPES)?;
        let declarators = self.separated(|this| {
            let (name, dimensions) = (this.name()?, this.dimensions()?);
            this.declare(name, Meaning::UserType);
            let (scopes, bindings, annotations) = (List::EMPTY, List::EMPTY, List::EMPTY);
            let (pack_matrix, init) = (None, None);
            Ok(Declarator { scopes, name, pack_matrix, dimensions, bindings, annotations, init })
        })?;
        self.expect(Kind::Semicolon)?;
        Ok(self.ast.decls.push(Decl { is_typedef: true, ty, declarators }))
    }

    fn annotation(&mut self) -> Parsed<DeclId> {
        let ty = self.type_spec(OF_VARIABLES)?;
        self.declarators(ty, Home::Block)
    }

    pub fn declarators(&mut self, ty: TypeSpecId, home: Home) -> Parsed<DeclId> {
        let meaning = (home != Home::Record).then_some(Meaning::Value);
        let declarators = match self.at(Kind::Semicolon) && self.defines_record(ty) {
            true => List::EMPTY,
            false => self.separated(|this| this.declarator(meaning))?,
        };
        self.expect(Kind::Semicolon)?;
        Ok(self.ast.decls.push(Decl { is_typedef: false, ty, declarators }))
    }

    #[inline]
    fn declarator(&mut self, meaning: Option<Meaning>) -> Parsed<Declarator> {
        let Path { scopes, name, .. } = self.path()?;
        let pack_matrix = self.token.pack_matrix;
        let (dimensions, bindings) = (self.dimensions()?, self.bindings()?);
        let annotations = self.annotations()?;
        if let (Some(meaning), true) = (meaning, scopes.is_empty()) {
            self.declare(name, meaning);
        }
        let init = match self.token.kind {
            Kind::Equal => {
                self.advance();
                Some(self.initializer()?)
            }
            Kind::OpenBrace => Some(self.bare_state_blocks()?),
            _ => None,
        };
        Ok(Declarator { scopes, name, pack_matrix, dimensions, bindings, annotations, init })
    }

    #[inline]
    fn bindings(&mut self) -> Parsed<List<Binding>> {
        if !self.at(Kind::Colon) {
            return Ok(List::EMPTY);
        }
        self.collect(|this| this.eat(Kind::Colon).then(|| this.binding()).transpose())
    }

    #[inline(never)]
    fn binding(&mut self) -> Parsed<Binding> {
        let read = match self.meaning() {
            Meaning::Keyword(Keyword::Register) => Self::register,
            Meaning::Keyword(Keyword::PackOffset) => Self::pack_offset,
            _ => return self.name().map(Binding::Semantic),
        };
        self.advance();
        self.expect(Kind::OpenParen)?;
        let binding = read(self)?;
        self.expect(Kind::CloseParen)?;
        Ok(binding)
    }

    fn register(&mut self) -> Parsed<Binding> {
        let (mut profile, mut slot) = (None, self.name()?);
        let mut offset = self.register_offset()?;
        let next = self.spelling(self.peek(1).symbol);
        let is_space = next.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"space"));
        if self.at(Kind::Comma) && !is_space && offset.is_none() {
            self.advance();
            profile = Some(std::mem::replace(&mut slot, self.name()?));
            offset = self.register_offset()?;
        }
        let space = self.eat(Kind::Comma).then(|| self.name()).transpose()?;
        Ok(Binding::Register { profile, slot, offset, space })
    }

    fn register_offset(&mut self) -> Parsed<Option<ExprId>> {
        if !self.eat(Kind::OpenBracket) {
            return Ok(None);
        }
        let offset = self.expression(Level::Assignment)?;
        self.expect(Kind::CloseBracket)?;
        Ok(Some(offset))
    }

    fn pack_offset(&mut self) -> Parsed<Binding> {
        let slot = self.name()?;
        let lane = self.eat(Kind::Dot).then(|| self.name()).transpose()?;
        Ok(Binding::PackOffset { slot, lane })
    }

    #[inline]
    pub fn annotations(&mut self) -> Parsed<List<DeclId>> {
        if !self.eat(Kind::Less) {
            return Ok(List::EMPTY);
        }
        self.nested(|this| this.scoped(|this| this.until(Kind::Greater, Self::annotation)))
    }

    #[inline]
    pub fn attributes(&mut self) -> Parsed<List<Attribute>> {
        if !self.at(Kind::OpenBracket) {
            return Ok(List::EMPTY);
        }
        self.collect(|this| this.eat(Kind::OpenBracket).then(|| this.attribute()).transpose())
    }

    #[inline(never)]
    fn attribute(&mut self) -> Parsed<Attribute> {
        let mut attribute = Attribute { name: self.name()?, arguments: List::EMPTY };
        if self.eat(Kind::OpenParen) {
            attribute.arguments = self.separated(|this| this.expression(Level::Assignment))?;
            self.expect(Kind::CloseParen)?;
        }
        self.expect(Kind::CloseBracket)?;
        Ok(attribute)
    }
}
