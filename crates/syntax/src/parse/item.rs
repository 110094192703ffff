//! Declarations: the members of files, namespaces, constant buffers and records.

use ferrofx_base::{Code, Dialect, Symbol};

use super::meaning::{Builtin, Keyword, Meaning};
use super::operator::Precedence;
use super::parser::{Parsed, Parser, Reported};
use super::scopes::Container;
use crate::ast::*;
use crate::preprocess::{Kind, NO_SYMBOL};

pub(super) const OF_VARIABLES: Modifiers =
    Modifiers::all().difference(Modifiers::OF_PARAMETERS_ONLY);

/// What stands between a function's name and its body.
#[derive(Default)]
struct Signature {
    dimensions: List<ArraySize>,
    is_const: bool,
    parameters: List<Parameter>,
    specifiers: List<Specifier>,
    annotations: List<DeclId>,
}

impl Parser<'_> {
    /// The items up to `close`, which is left unread.
    pub fn items(&mut self, close: Kind, container: Container) -> List<Item> {
        let is_top_level = close == Kind::End;
        let read = |this: &mut Self| {
            let is_file = container == Container::File;
            while is_file && this.skip_between_items(is_top_level) {}
            if this.at(close) || this.at(Kind::End) {
                return Ok(None);
            }
            if is_top_level {
                this.errors_before_item = this.errors;
            }
            let start = this.position();
            let item = if is_file { this.tracked_item() } else { this.member() };
            Ok(Some(item.unwrap_or_else(|_| {
                if is_top_level {
                    this.recover_top_level(start)
                } else {
                    this.recover(start)
                }
                Item::Error
            })))
        };
        // The file begins with the items of its preambles.
        let start = if is_top_level { 0 } else { Item::stack(&mut self.unfinished).len() };
        self.collect_from(start, read).0
    }

    /// Returns whether there was anything to skip.
    #[inline]
    fn skip_between_items(&mut self, is_top_level: bool) -> bool {
        if is_top_level {
            self.meet_preamble();
        }
        self.eat(Kind::Semicolon) || self.skip_cached()
    }

    fn member(&mut self) -> Parsed<Item> {
        if self.templates.deepest.is_none() {
            return self.item(Container::Record);
        }
        self.note_nesting(0);
        let (member, needs) = self.with_needs(|this| this.item(Container::Record));
        Item::stack(&mut self.unfinished).extend((!needs.is_empty()).then_some(Item::Needs(needs)));
        member
    }

    fn braced_items(&mut self, container: Container) -> Parsed<List<Item>> {
        let open = self.token.span;
        self.open_body()?;
        let levels = if container == Container::Record && !self.dialect.is_fxc() { 4 } else { 1 };
        let items = self.nested_by(levels, |this| Ok(this.items(Kind::CloseBrace, container)))?;
        self.note_braces(open);
        // A method may use members that the end of the file has cut off.
        if self.expect(Kind::CloseBrace).is_err() && container == Container::Record {
            return Err(Reported);
        }
        Ok(items)
    }

    /// Runs `read` among the members of `A::B`.
    #[inline]
    pub fn within<T>(&mut self, scopes: List<Ident>, read: impl FnOnce(&mut Self) -> T) -> T {
        for &scope in &self.ast[scopes] {
            self.scopes.enter_space(self.ast.split_name(scope).0.symbol);
        }
        let result = read(self);
        (0..scopes.len()).for_each(|_| self.scopes.leave_space());
        result
    }

    /// The body of a namespace or record.
    pub fn space(&mut self, name: Symbol, container: Container) -> Parsed<List<Item>> {
        self.scopes.enter_space(name);
        let items = self.braced_items(container);
        self.scopes.leave_space();
        items
    }

    pub fn item(&mut self, container: Container) -> Parsed<Item> {
        let is_newer = !self.dialect.is_fxc();
        if is_newer && let Some(item) = self.newer_item(container)? {
            return Ok(item);
        }
        if let (Meaning::Keyword(keyword), Container::File) = (self.meaning(), container) {
            match keyword {
                Keyword::Typedef => return self.typedef().map(Item::Decl),
                Keyword::Technique(_) => return self.technique().map(Item::Technique),
                Keyword::FxGroup => return self.group(),
                Keyword::Namespace => {
                    self.advance();
                    let name = self.name()?;
                    let read = |this: &mut Self| this.space(name.symbol, container);
                    // A namespace takes twice the stack of a block, so it counts as two levels.
                    let items = self.nested(|this| this.tracked_scope(Some(name), read))?;
                    return Ok(Item::Namespace { name, items });
                }
                _ => {}
            }
        }
        let attributes = self.attributes()?;
        let modifiers = self.modifiers(OF_VARIABLES)?;
        if container == Container::File
            && (attributes.is_empty() || !self.dialect.is_fxc())
            && matches!(self.meaning(), Meaning::Keyword(Keyword::CBuffer | Keyword::TBuffer))
        {
            return self.constant_buffer(attributes, modifiers);
        }
        let ty = match self.at_keyword(Keyword::Operator) {
            true => self.conversion_type(modifiers)?,
            false => self.type_after(modifiers)?,
        };
        let is_function =
            match is_newer && (self.may_be_newer_path() || self.at_keyword(Keyword::Operator)) {
                true => self.at_function_name(),
                false => self.peek(1).kind == Kind::OpenParen && !self.defines_record(ty),
            };
        if is_function || !attributes.is_empty() && self.dialect.is_fxc() {
            return self.function(attributes, ty, container).map(Item::Function);
        }
        if is_newer && container == Container::File && self.is_passed_over(ty) {
            return self.skip_declarators().map(|()| Item::Ignored);
        }
        let decl = self.declarators(ty, container)?;
        self.ast.decls[decl].attributes = attributes;
        Ok(Item::Decl(decl))
    }

    fn at_function_name(&mut self) -> bool {
        let name = self.scan_path();
        name.meaning == Meaning::Keyword(Keyword::Operator)
            || self.look(name.end).kind == Kind::OpenParen
    }

    fn defines_record(&self, ty: TypeSpecId) -> bool {
        matches!(self.ast[ty].kind, TypeSpecKind::Record(_) | TypeSpecKind::Enum(_))
    }

    #[inline(never)]
    fn constant_buffer(
        &mut self,
        attributes: List<Attribute>,
        modifiers: Modifiers,
    ) -> Parsed<Item> {
        let is_texture_buffer = self.at_keyword(Keyword::TBuffer);
        if !(Modifiers::SHARED | Modifiers::SINGLE).contains(modifiers) {
            self.error(
                Code::ConflictingModifiers,
                self.token.span,
                "a constant buffer takes no modifier but 'shared' and 'single'",
            );
        }
        self.advance();
        let (name, specifiers) = (self.name()?, self.specifiers()?);
        let annotations = if self.dialect.is_fxc() { self.annotations()? } else { List::EMPTY };
        let items = self.tracked_scope(None, |this| this.braced_items(Container::File))?;
        let buffer = ConstantBuffer {
            attributes,
            is_texture_buffer,
            modifiers,
            name,
            specifiers,
            annotations,
            items,
        };
        Ok(Item::Buffer(buffer))
    }

    #[inline(never)]
    fn function(
        &mut self,
        attributes: List<Attribute>,
        mut result: TypeSpecId,
        container: Container,
    ) -> Parsed<FunctionId> {
        let (Path { scopes, name, .. }, plain) = match self.dialect {
            Dialect::Fxc => self.path().map(|path| (path, path.name))?,
            _ => self.newer_function_name(container)?,
        };
        let is_free = scopes.is_empty() && container == Container::File;
        if is_free {
            self.declare_function(plain);
        } else if !scopes.is_empty() {
            self.note_declared(plain.symbol);
        }
        let function = self.within(scopes, |this| {
            this.scoped(|this| {
                let signature = this.signature().unwrap_or_else(|_| {
                    this.skip_signature();
                    result = this.error_type(name.span);
                    Signature::default()
                });
                let Signature { dimensions, is_const, parameters, specifiers, annotations } =
                    signature;
                if is_free {
                    this.end_signature();
                }
                let deepest = this.templates.deepest.take();
                let body = this.at(Kind::OpenBrace).then(|| this.block(List::EMPTY)).transpose();
                this.templates.deepest = deepest;
                let body = body?;
                if body.is_none() {
                    this.eat(Kind::Semicolon);
                }
                Ok(Function {
                    attributes,
                    result,
                    scopes,
                    name,
                    parameters,
                    specifiers,
                    annotations,
                    dimensions,
                    is_const,
                    body,
                    key: None,
                })
            })
        });
        Ok(self.ast.functions.push(function?))
    }

    /// `float f(float);` among statements.
    #[cold]
    pub fn local_prototype(&mut self, result: TypeSpecId) -> Parsed<StmtKind> {
        // A later definition must find it, which a cached one would not.
        self.source.is_tracking = false;
        let id = self.nested_by(4, |this| this.function(List::EMPTY, result, Container::Block))?;
        let Function { name, body, .. } = self.ast[id];
        if body.is_some() {
            return Err(self.error(
                Code::Syntax,
                name.span,
                "a function cannot be defined in another",
            ));
        }
        Ok(StmtKind::Prototype(id))
    }

    /// Also gives the name without its template arguments.
    fn newer_function_name(&mut self, container: Container) -> Parsed<(Path, Ident)> {
        self.forget_needs();
        if container == Container::File && self.at_keyword(Keyword::Operator) {
            self.error(
                Code::Syntax,
                self.token.span,
                "HLSL allows an overloaded operator only as a method",
            );
        }
        let path = self.newer_path()?;
        let plain = self.ast.split_name(path.name).0;
        if std::mem::take(&mut self.templates.is_head) {
            self.templates.functions.insert(plain.symbol);
        }
        Ok((path, plain))
    }

    fn signature(&mut self) -> Parsed<Signature> {
        let (parameters, mut dimensions, mut is_const) = (self.parameters()?, List::EMPTY, false);
        if !self.dialect.is_fxc() {
            dimensions = self.dimensions()?;
            is_const =
                self.meaning() == Meaning::Modifier(Modifiers::CONST) && self.eat(Kind::Word);
        }
        let specifiers = self.specifiers()?;
        let annotations = self.annotations()?;
        if !self.at(Kind::OpenBrace) && !self.at(Kind::Semicolon) && !self.missing_body() {
            return Err(Reported);
        }
        Ok(Signature { dimensions, is_const, parameters, specifiers, annotations })
    }

    fn declare_function(&mut self, name: Ident) {
        if self.scopes.is_global() && self.scopes.meaning(name.symbol).is_user_type() {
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
            let attributes = this.newer_attributes()?;
            let ty = this.type_spec(Modifiers::all())?;
            Ok(Parameter { attributes, ty, declarator: this.declarator(Container::Parameters)? })
        })?;

        // Before a body, the `)` is all that is missing.
        if self.expect(Kind::CloseParen).is_err() && !self.at(Kind::OpenBrace) {
            return Err(Reported);
        }
        Ok(parameters)
    }

    pub fn typedef(&mut self) -> Parsed<DeclId> {
        self.advance();
        let ty = self.type_spec(Modifiers::OF_TYPES)?;
        let declarators = self.separated(|this| {
            let (name, dimensions) = (this.name()?, this.dimensions()?);
            this.declare(name, Meaning::UserType);
            Ok(Declarator { dimensions, ..Declarator::plain(name) })
        })?;
        self.semicolon().inspect_err(|_| self.lose_declarators(ty, declarators))?;
        Ok(self.ast.decls.push(Decl { is_typedef: true, ..Decl::new(ty, declarators) }))
    }

    fn annotation(&mut self) -> Parsed<DeclId> {
        let ty = self.type_spec(OF_VARIABLES)?;
        self.declarators(ty, Container::Block)
    }

    pub fn declarators(&mut self, ty: TypeSpecId, container: Container) -> Parsed<DeclId> {
        if self.defines_record(ty) && self.ends_at_record() {
            if !self.eat(Kind::Semicolon) {
                self.missing_semicolon_after_record();
            }
            return Ok(self.ast.decls.push(Decl::new(ty, List::EMPTY)));
        }
        let mut is_first = true;
        let (declarators, outcome) = self.collect_until_error(|this| {
            let has_more = std::mem::take(&mut is_first) || this.eat(Kind::Comma);
            has_more.then(|| this.declarator(container)).transpose()
        });
        if outcome.is_err() || !self.eat(Kind::Semicolon) {
            self.lose_declarators(ty, declarators);
            let outcome = outcome.and_then(|()| self.missing_semicolon());
            outcome.inspect_err(|_| self.keep_declaration(ty, declarators))?;
        }
        Ok(self.ast.decls.push(Decl::new(ty, declarators)))
    }

    #[inline]
    fn declarator(&mut self, container: Container) -> Parsed<Declarator> {
        let path = match !self.at(Kind::Word) && self.may_lack_name(container) {
            true => Path {
                is_rooted: false,
                scopes: List::EMPTY,
                name: Ident { symbol: NO_SYMBOL, span: self.previous },
            },
            false => self.path()?,
        };
        self.declarator_after(path, container).inspect_err(|_| {
            self.ast.lost_names.insert(path.name.symbol);
        })
    }

    /// In the newer dialects a parameter may, and so may a bit-field.
    fn may_lack_name(&self, container: Container) -> bool {
        !self.dialect.is_fxc()
            && (container == Container::Parameters
                || container == Container::Record && self.at(Kind::Colon))
    }

    #[inline]
    fn declarator_after(&mut self, path: Path, container: Container) -> Parsed<Declarator> {
        let Path { scopes, name, .. } = path;
        let pack_matrix = self.token.pack_matrix;
        let (dimensions, specifiers) = (self.dimensions()?, self.specifiers()?);
        let annotations = self.annotations()?;
        if !scopes.is_empty() {
            self.note_declared(name.symbol);
        } else if self.dialect.is_fxc() {
            if container != Container::Record {
                self.declare(name, Meaning::Value);
            }
        } else {
            if std::mem::take(&mut self.templates.is_head) {
                self.declare(self.ast.split_name(name).0, Meaning::VariableTemplate);
            } else if container != Container::Record && name.symbol != NO_SYMBOL {
                self.declare(name, Meaning::Value);
            }
            if container != Container::Parameters && self.skip_states()? {
                let init = None;
                return Ok(Declarator {
                    scopes,
                    name,
                    pack_matrix,
                    dimensions,
                    specifiers,
                    annotations,
                    init,
                });
            }
        }
        let init = match self.token.kind {
            Kind::Equal => {
                self.advance();
                if container == Container::Parameters
                    && !self.dialect.is_fxc()
                    && self.at(Kind::OpenBrace)
                {
                    self.error(
                        Code::Syntax,
                        self.token.span,
                        "a default value is an expression, and not a list",
                    );
                }
                let so_far = || Declarator { dimensions, ..Declarator::plain(name) };
                Some(
                    self.initializer()
                        .inspect_err(|_| self.keep_declarator(so_far(), container))?,
                )
            }
            Kind::OpenBrace if container != Container::Parameters => {
                Some(self.bare_state_blocks()?)
            }
            _ => None,
        };
        Ok(Declarator { scopes, name, pack_matrix, dimensions, specifiers, annotations, init })
    }

    #[inline]
    fn specifiers(&mut self) -> Parsed<List<Specifier>> {
        if !self.at(Kind::Colon) {
            return Ok(List::EMPTY);
        }
        self.collect(|this| {
            if !this.eat(Kind::Colon) {
                return Ok(None);
            }
            let access = if this.dialect.is_fxc() { None } else { this.payload_access()? };
            access.map_or_else(|| this.specifier(), |it| Ok(Specifier::PayloadAccess(it))).map(Some)
        })
    }

    #[inline(never)]
    fn specifier(&mut self) -> Parsed<Specifier> {
        let read = match self.meaning() {
            Meaning::Keyword(Keyword::Register) => Self::register,
            Meaning::Keyword(Keyword::PackOffset) => Self::pack_offset,
            _ if !self.dialect.is_fxc()
                && matches!(self.token.kind, Kind::Int | Kind::OpenParen)
                || self.at_keyword(Keyword::SizeOf) =>
            {
                self.require(Dialect::Hlsl2021, "bit-fields");
                return self.expression(Precedence::Conditional).map(Specifier::Width);
            }
            _ => return self.name().map(Specifier::Semantic),
        };
        self.advance();
        self.expect(Kind::OpenParen)?;
        let specifier = read(self)?;
        self.expect(Kind::CloseParen)?;
        Ok(specifier)
    }

    fn register(&mut self) -> Parsed<Specifier> {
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
        Ok(Specifier::Register { profile, slot, offset, space })
    }

    fn register_offset(&mut self) -> Parsed<Option<ExprId>> {
        if !self.eat(Kind::OpenBracket) {
            return Ok(None);
        }
        let offset = self.expression(Precedence::Assignment)?;
        self.expect(Kind::CloseBracket)?;
        Ok(Some(offset))
    }

    fn pack_offset(&mut self) -> Parsed<Specifier> {
        let slot = self.name()?;
        let lane = self.eat(Kind::Dot).then(|| self.name()).transpose()?;
        Ok(Specifier::PackOffset { slot, lane })
    }

    #[inline]
    pub fn annotations(&mut self) -> Parsed<List<DeclId>> {
        if !self.eat(Kind::Less) {
            return Ok(List::EMPTY);
        }
        let annotations = self.nested(|this| {
            this.scoped(|this| {
                this.until(Kind::Greater, Self::annotation).inspect_err(|_| this.skip_annotations())
            })
        })?;
        Ok(if self.dialect.is_fxc() { annotations } else { List::EMPTY })
    }
}
