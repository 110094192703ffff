//! Types and their modifiers.

use ferrofx_base::type_names::{Majority, Scalar};
use ferrofx_base::{Code, Span, Symbol, limits};

use super::meaning::{Builtin, Keyword, Meaning};
use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use super::scopes::Container;
use crate::ast::*;
use crate::preprocess::{Kind, NO_SYMBOL, Token};

impl Modifiers {
    pub(super) const OF_PARAMETERS_ONLY: Self = Self::IN
        .union(Self::OUT)
        .union(Self::POINT)
        .union(Self::LINE)
        .union(Self::TRIANGLE)
        .union(Self::LINE_ADJ)
        .union(Self::TRIANGLE_ADJ)
        .union(Self::VERTICES)
        .union(Self::PRIMITIVES)
        .union(Self::INDICES)
        .union(Self::PAYLOAD);
    const OF_ELEMENTS: Self =
        Self::ROW_MAJOR.union(Self::COLUMN_MAJOR).union(Self::UNORM).union(Self::SNORM);
    /// Those that a typedef or a cast may have.
    pub(super) const OF_TYPES: Self =
        Self::OF_ELEMENTS.union(Self::CONST).union(Self::VOLATILE).union(Self::PRECISE);
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Never,
    Optional,
    Always,
}

/// Whether a class takes an element type, and a count after it.
fn template_arguments(class: ObjectClass) -> (Need, Need) {
    use ObjectClass::*;
    match class {
        Texture(dimension) | RwTexture(dimension, _) if dimension.is_multisampled() => {
            (Need::Always, Need::Optional)
        }
        Model6(Model6Type::BufferPointer) => (Need::Always, Need::Optional),
        Texture(_) | Model6(_) => (Need::Optional, Need::Never),
        InputPatch | OutputPatch => (Need::Always, Need::Always),
        RwTexture(..)
        | StructuredBuffer
        | RwStructuredBuffer(_)
        | AppendStructuredBuffer
        | ConsumeStructuredBuffer
        | ConstantBuffer
        | TextureBuffer
        | Stream(_) => (Need::Always, Need::Never),
        String
        | Sampler(_)
        | UntypedTexture
        | ByteAddressBuffer
        | RwByteAddressBuffer(_)
        | State(_)
        | RenderTargetView
        | DepthStencilView
        | Shader(_) => (Need::Never, Need::Never),
    }
}

impl Parser<'_> {
    /// Whether a type, or a modifier before one, starts with `token`, which is the current one.
    #[inline]
    pub fn starts_type(&mut self, token: Token, next: Token) -> bool {
        let meaning = self.scopes.meaning(token.symbol);
        if self.may_be_newer_path()
            && meaning.can_be_name()
            && !matches!(meaning, Meaning::Builtin(..))
        {
            return self.scan_path().meaning.is_user_type();
        }
        match meaning {
            Meaning::Unknown | Meaning::Value | Meaning::VariableTemplate => false,
            Meaning::Builtin(..)
            | Meaning::UserType
            | Meaning::TypeTemplate
            | Meaning::Modifier(_) => true,
            Meaning::SoftModifier(_) => next.kind == Kind::Word,
            Meaning::Keyword(keyword) => matches!(
                keyword,
                Keyword::Record(_)
                    | Keyword::Unsigned
                    | Keyword::Enum
                    | Keyword::Typename
                    | Keyword::Decltype
            ),
            Meaning::Qualified => {
                let (is_rooted, scopes, name) = self.split_qualified(token.symbol);
                self.scopes.qualified_meaning(is_rooted, &scopes, name) == Meaning::UserType
            }
        }
    }

    #[inline]
    pub fn modifiers(&mut self, allowed: Modifiers) -> Parsed<Modifiers> {
        let mut modifiers = Modifiers::empty();
        loop {
            let (Meaning::Modifier(next) | Meaning::SoftModifier(next)) = self.meaning() else {
                return Ok(modifiers);
            };
            if !allowed.contains(next) {
                return Err(self.unexpected("a type"));
            }
            if modifiers.intersects(next) && self.dialect.is_fxc() {
                let message =
                    format!("{} repeats a modifier", self.token.describe(&self.source.names));
                self.error(Code::ConflictingModifiers, self.token.span, message);
            }
            modifiers |= next;
            self.advance();
        }
    }

    #[inline]
    pub fn type_spec(&mut self, allowed: Modifiers) -> Parsed<TypeSpecId> {
        let modifiers = self.modifiers(allowed)?;
        self.type_after(modifiers)
    }

    pub fn type_after(&mut self, mut modifiers: Modifiers) -> Parsed<TypeSpecId> {
        let Token { span, mut pack_matrix, .. } = self.token;
        let kind = match self.meaning() {
            Meaning::Builtin(builtin, _) => {
                let name = self.advance().symbol;
                self.builtin(builtin, name, &mut pack_matrix)?
            }
            Meaning::Keyword(Keyword::Unsigned) => self.unsigned()?,
            Meaning::Keyword(Keyword::Record(kind)) => self.nested(|this| this.record(kind))?,
            Meaning::Keyword(Keyword::Enum) => self.nested(Self::enumeration)?,
            Meaning::Keyword(Keyword::Decltype) => self.nested(Self::decltype)?,
            _ if self.may_be_newer_path()
                && let Some(ty) = self.vulkan_type(0) =>
            {
                let [.., name] = [(); 3].map(|()| self.advance().symbol);
                self.builtin(Builtin::Object(ObjectClass::Model6(ty)), name, &mut pack_matrix)?
            }
            _ if self.eat_keyword(Keyword::Typename)
                || self.starts_type(self.token, self.peek(1))
                || self.may_be_newer_path() && self.peek(1).kind != Kind::Less =>
            {
                TypeSpecKind::Named(self.path()?)
            }
            _ => self.unknown_type()?,
        };
        let span = self.since(span);
        // As in `float const x`.
        while !self.dialect.is_fxc()
            && let Meaning::Modifier(more) = self.meaning()
            && !matches!(kind, TypeSpecKind::Record(_) | TypeSpecKind::Enum(_))
        {
            modifiers |= more;
            self.advance();
        }
        self.ast.has_coherent_type |= modifiers.contains(Modifiers::GLOBALLY_COHERENT);
        Ok(self.ast.type_specs.push(TypeSpec { kind, modifiers, pack_matrix, span }))
    }

    /// `pack_matrix` becomes what the pragma says at the token that shows the type to be complete.
    #[inline]
    fn builtin(
        &mut self,
        builtin: Builtin,
        name: Symbol,
        pack_matrix: &mut Option<Majority>,
    ) -> Parsed<TypeSpecKind> {
        // `Texture2D<>` has the default arguments.
        if self.at(Kind::Less)
            && !self.dialect.is_fxc()
            && matches!(self.peek(1).kind, Kind::Greater | Kind::ShiftRight)
        {
            self.advance();
            self.close_angle()?;
        }
        Ok(match builtin {
            Builtin::Void => TypeSpecKind::Void,
            Builtin::Synonym(scalar, (rows, columns)) => {
                TypeSpecKind::Synonym { name, scalar, rows, columns }
            }
            Builtin::Scalar(scalar) => TypeSpecKind::Scalar(scalar),
            Builtin::Vector(scalar, lanes) => TypeSpecKind::Vector(scalar, lanes),
            Builtin::Matrix(scalar, rows, columns) => TypeSpecKind::Matrix(scalar, rows, columns),
            Builtin::VectorTemplate if !self.at(Kind::Less) => {
                TypeSpecKind::Vector(Scalar::Float, 4)
            }
            Builtin::MatrixTemplate if !self.at(Kind::Less) => {
                *pack_matrix = self.token.pack_matrix;
                TypeSpecKind::Matrix(Scalar::Float, 4, 4)
            }
            Builtin::VectorTemplate => self.template(|this, element| {
                Ok(TypeSpecKind::VectorOf { element, lanes: this.template_size()? })
            })?,
            Builtin::MatrixTemplate => self.template(|this, element| {
                let (rows, columns) = (this.template_size()?, this.template_size()?);
                *pack_matrix = this.token.pack_matrix;
                Ok(TypeSpecKind::MatrixOf { element, rows, columns })
            })?,
            Builtin::Object(ObjectClass::Model6(ty))
                if !matches!(ty, Model6Type::Subpass { .. } | Model6Type::BufferPointer) =>
            {
                self.model6_type(ty)?
            }
            Builtin::Object(class) => self.object(class)?,
        })
    }

    fn object(&mut self, class: ObjectClass) -> Parsed<TypeSpecKind> {
        let (element, count) = template_arguments(class);
        if !self.has_argument(element, Kind::Less) {
            return Ok(TypeSpecKind::Object { class, element: None, count: None });
        }
        self.template(|this, element| {
            let count = this.has_argument(count, Kind::Comma).then(|| this.template_count());
            Ok(TypeSpecKind::Object { class, element: Some(element), count: count.transpose()? })
        })
    }

    fn has_argument(&self, need: Need, lead: Kind) -> bool {
        need == Need::Always || need == Need::Optional && self.at(lead)
    }

    /// `<`, an element type, what `rest` reads, and `>`.
    #[inline(never)]
    fn template(
        &mut self,
        rest: impl FnOnce(&mut Self, TypeSpecId) -> Parsed<TypeSpecKind>,
    ) -> Parsed<TypeSpecKind> {
        self.expect(Kind::Less)?;
        let kind = self.nested(|this| {
            this.note_nesting(0);
            let allowed =
                if this.dialect.is_fxc() { Modifiers::OF_ELEMENTS } else { Modifiers::OF_TYPES };
            let mut element = this.type_spec(allowed)?;
            if this.at(Kind::OpenBracket) && !this.dialect.is_fxc() {
                element = this.array_type(element)?;
            }
            rest(this, element)
        })?;
        self.close_angle()?;
        Ok(kind)
    }

    #[cold]
    fn array_type(&mut self, element: TypeSpecId) -> Parsed<TypeSpecId> {
        let kind = TypeSpecKind::Array(element, self.dimensions()?);
        let span = self.since(self.ast[element].span);
        Ok(self.ast.type_specs.push(TypeSpec {
            kind,
            modifiers: Modifiers::empty(),
            pack_matrix: None,
            span,
        }))
    }

    fn template_count(&mut self) -> Parsed<ExprId> {
        self.expect(Kind::Comma)?;
        if self.dialect.is_fxc() { self.expression(Precedence::Sum) } else { self.template_value() }
    }

    /// A size of `vector` or `matrix`, which the newer dialects take as 4 if there is none.
    fn template_size(&mut self) -> Parsed<ExprId> {
        if self.dialect.is_fxc() || self.at(Kind::Comma) {
            return self.template_count();
        }
        Ok(self.node(ExprKind::Int(4, IntSuffix::None), self.previous))
    }

    fn unsigned(&mut self) -> Parsed<TypeSpecKind> {
        let start = self.advance().span;
        let signed = match self.meaning() {
            Meaning::Builtin(Builtin::Synonym(scalar, shape), _) => Builtin::shaped(scalar, shape),
            Meaning::Builtin(builtin, _) => builtin,
            Meaning::UserType => return self.path().map(TypeSpecKind::Unsigned),
            _ => return Err(self.unexpected("'int' after 'unsigned'")),
        };
        self.advance();
        let unsigned = |scalar| match scalar {
            Scalar::Int => Some(Scalar::Uint),
            _ if self.dialect.is_fxc() => None,
            Scalar::Int16 => Some(Scalar::Uint16),
            Scalar::Int64 => Some(Scalar::Uint64),
            Scalar::Min16Int | Scalar::Min12Int => Some(Scalar::Min16Uint),
            _ => Some(scalar).filter(|it| it.is_unsigned_integer()),
        };
        match signed {
            Builtin::Scalar(it) if let Some(it) = unsigned(it) => Ok(TypeSpecKind::Scalar(it)),
            Builtin::Vector(it, lanes) if let Some(it) = unsigned(it) => {
                Ok(TypeSpecKind::Vector(it, lanes))
            }
            Builtin::Matrix(it, rows, columns) if let Some(it) = unsigned(it) => {
                Ok(TypeSpecKind::Matrix(it, rows, columns))
            }
            _ => Err(self.error(
                Code::BadTypeModifier,
                self.since(start),
                "'unsigned' goes only with 'int' types",
            )),
        }
    }

    #[inline(never)]
    fn record(&mut self, kind: RecordKind) -> Parsed<TypeSpecKind> {
        let start = self.advance().span;
        let attributes = self.newer_attributes()?;
        if !self.dialect.is_fxc() && self.at(Kind::Word) {
            // As in `typedef struct Node Link;`, which also declares `Node`.
            let is_unknown = self.meaning() == Meaning::Unknown;
            let is_new = is_unknown
                && self.peek(1).kind == Kind::Word
                && self.peek(2).kind == Kind::Semicolon;
            let (needs_types, path) =
                (std::mem::take(&mut self.templates.needs_types), self.path());
            self.templates.needs_types = needs_types;
            let path = path?;
            if !is_new
                && !matches!(self.token.kind, Kind::OpenBrace | Kind::Colon | Kind::Semicolon)
            {
                let is_instance = self.ast.split_name(path.name).1.is_some();
                if is_unknown && !is_instance && path.scopes.is_empty() {
                    let meaning = self.type_meaning();
                    self.declare(path.name, meaning);
                }
                return Ok(if is_instance {
                    TypeSpecKind::Named(path)
                } else {
                    TypeSpecKind::Tagged(path)
                });
            }
            let record = self.within(path.scopes, |this| {
                this.record_after(attributes, kind, Some(path.name), start)
            })?;
            if let TypeSpecKind::Record(id) = record {
                self.ast.records[id].scopes = path.scopes;
            }
            return Ok(record);
        }
        // A first member straight after the name is a definition that lacks its `{`.
        let is_definition = matches!(
            (self.peek(1).kind, self.peek(2).kind),
            (Kind::OpenBrace | Kind::Colon, _) | (Kind::Word, Kind::Word)
        );
        if self.at(Kind::Word) && !is_definition {
            if self.peek(1).kind == Kind::Semicolon {
                self.advance();
                return Err(self.unexpected(
                    "'{' (FXC's HLSL has no forward declarations; `--hlsl 2021` has)",
                ));
            }
            return self.path().map(TypeSpecKind::Tagged);
        }
        let name = self.optional_name()?;
        self.record_after(attributes, kind, name, start).inspect_err(|_| {
            self.ast.lost_names.extend(name.map(|name| name.symbol));
        })
    }

    fn record_after(
        &mut self,
        attributes: List<Attribute>,
        kind: RecordKind,
        name: Option<Ident>,
        start: Span,
    ) -> Parsed<TypeSpecKind> {
        let (plain, meaning) = (name.map(|name| self.ast.split_name(name).0), self.type_meaning());
        // In the newer dialects a struct may be an argument of its own base.
        if let Some(name) = plain.filter(|_| !self.dialect.is_fxc()) {
            self.declare(name, meaning);
        }
        let (bases, needs) = match self.eat(Kind::Colon) {
            true => {
                self.with_needs(|this| this.separated(|this| this.type_spec(Modifiers::empty())))
            }
            false => (Ok(List::EMPTY), List::EMPTY),
        };
        let (bases, span) = (bases?, self.since(start));
        if let Some(name) = plain.filter(|_| self.dialect.is_fxc()) {
            self.declare(name, meaning);
        }
        let is_forward = matches!(self.token.kind, Kind::Semicolon | Kind::Word)
            && !self.dialect.is_fxc()
            && name.is_some();
        let members = match is_forward {
            true => List::EMPTY,
            false => self.space(plain.map_or(NO_SYMBOL, |name| name.symbol), Container::Record)?,
        };
        let record = Record {
            attributes,
            kind,
            scopes: List::EMPTY,
            name,
            bases,
            needs,
            is_forward,
            members,
            span,
        };
        Ok(TypeSpecKind::Record(self.ast.records.push(record)))
    }

    /// Any number of `[n]` and `[]`.
    #[inline]
    pub fn dimensions(&mut self) -> Parsed<List<ArraySize>> {
        if !self.at(Kind::OpenBracket) {
            return Ok(List::EMPTY);
        }
        let mut count = 0;
        self.collect(|this| {
            if !this.eat(Kind::OpenBracket) {
                return Ok(None);
            }
            count += 1;
            if count > limits::NESTING {
                return Err(this.too_deep(this.previous));
            }
            let size = (!this.at(Kind::CloseBracket))
                .then(|| this.nested(|this| this.expression(Precedence::Assignment)));
            let size = size.transpose()?;
            this.expect(Kind::CloseBracket)?;
            Ok(Some(ArraySize(size)))
        })
    }
}
