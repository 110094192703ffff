//! Declarations, and what only those of locals need.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{Scalar, Type, TypeId};

use super::expr::Node;
use super::named::Named;
use super::scope::{Entity, NameKind};
use super::{Checked, Checker, refuse};
use crate::hir::{Declaration, GlobalId, List, Modifiers, StmtKind, Storage};
use ferrofx_syntax::ast::{self, Declarator, ExprKind as Syntax, Ident, StateBlockKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeclarationSite {
    Global,
    Local,
    /// The first clause of a `for`. Its variables belong to the enclosing block.
    Loop,
}

/// FXC's code for each modifier in a place that does not allow it.
const MISPLACED: [(Modifiers, &str, Code); 9] = [
    (Modifiers::EXTERN, "extern", Code::MisplacedExtern),
    (Modifiers::STATIC, "static", Code::MisplacedStatic),
    (Modifiers::VOLATILE, "volatile", Code::MisplacedVolatile),
    (Modifiers::GROUPSHARED, "groupshared", Code::MisplacedGroupShared),
    (Modifiers::CONST, "const", Code::MisplacedConst),
    (Modifiers::UNIFORM, "uniform", Code::MisplacedUniform),
    (Modifiers::SHARED, "shared", Code::MisplacedShared),
    (Modifiers::INLINE, "inline", Code::MisplacedInline),
    (Modifiers::IN.union(Modifiers::OUT), "in` or `out", Code::Syntax),
];

pub fn half_global(span: Span) -> Diagnostic {
    let error = Diagnostic::error(Code::HalfGlobal, span, "a global variable cannot be `half`");
    error.with_help("use `float`, or backwards compatibility (/Gec)")
}

impl Declaration {
    pub(super) fn plain(name: Ident, named: Named) -> Declaration {
        Declaration {
            name: name.symbol,
            span: name.span,
            ty: named.ty,
            alias: named.alias,
            modifiers: named.modifiers,
            semantic: None,
            registers: List::EMPTY,
            initialiser: None,
            vulkan: Default::default(),
        }
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn forbid(&mut self, found: Modifiers, what: &str, span: Span) -> Checked<()> {
        if found.is_empty() {
            return Ok(());
        }
        match MISPLACED.iter().find(|row| found.intersects(row.0)) {
            Some(&(_, word, code)) => refuse!(self, code, span, "{what} cannot be `{word}`"),
            None => Ok(()),
        }
    }

    pub(super) fn is_uniform(&self, global: GlobalId) -> bool {
        self.unit[global].storage == Storage::Uniform
    }

    pub(super) fn declaration(&mut self, id: ast::DeclId, site: DeclarationSite) -> Checked<()> {
        let decl = self.ast[id];
        if let (Some(kind), DeclarationSite::Global) = (self.subobject_kind(&decl), site) {
            return self.ast[decl.declarators].iter().try_for_each(|it| self.subobject(kind, it));
        }
        let named =
            if decl.is_typedef { self.resolve_lazily(decl.ty) } else { self.resolve(decl.ty) };
        if let ast::TypeSpecKind::Record(record) = self.ast[decl.ty].kind
            && self.ast[record].name.is_none()
            && decl.declarators.is_empty()
        {
            return refuse!(
                self,
                Code::Syntax,
                self.ast[record].span,
                "this struct has no name and no variable"
            );
        }
        if let (Ok(named), ast::TypeSpecKind::Record(_)) = (named, self.ast[decl.ty].kind)
            && !decl.is_typedef
            && let Some(first) = self.ast[decl.declarators].first()
        {
            self.complete(named.ty, first.name.span)?;
        }
        let space = if decl.is_typedef { NameKind::Types } else { NameKind::Values };
        let mut outcome = named.map(|_| ());
        for declarator in &self.ast[decl.declarators] {
            let declared = named.and_then(|named| match site {
                _ if decl.is_typedef => self.typedef(named, declarator),
                DeclarationSite::Global if !decl.attributes.is_empty() => self.attributed_global(
                    decl.attributes,
                    named.packed(declarator.pack_matrix),
                    declarator,
                ),
                DeclarationSite::Global => {
                    self.global(named.packed(declarator.pack_matrix), declarator)
                }
                DeclarationSite::Local | DeclarationSite::Loop => {
                    self.vulkan_attributes(decl.attributes, super::vulkan::Site::Local)?;
                    self.local(named, declarator, site)
                }
            });
            let symbol = declarator.name.symbol;
            if declared.is_err() && self.scopes.declared_here(symbol, space).is_none() {
                self.scopes.bind(symbol, space, Entity::Error);
            }
            outcome = outcome.and(declared);
        }
        outcome
    }

    pub(super) fn typedef(&mut self, named: Named, declarator: &Declarator) -> Checked<()> {
        let name = declarator.name;
        let ty = match self.dialect.is_fxc() {
            true => self.sized_array(named.ty, declarator.dimensions, name.span)?,
            false => self.any_array(named.ty, declarator.dimensions, name.span)?,
        };
        if self.unit.is_like_dxc
            && self.bytes(name.symbol) == b"dword"
            && ty != TypeId::scalar(Scalar::Uint)
            && self.body.function.is_none()
        {
            return self.redefinition(name);
        }
        match self.scopes.declared_here(name.symbol, NameKind::Types) {
            Some(Entity::Type(old)) if old.ty == ty && !self.dialect.is_fxc() => return Ok(()),
            Some(_) => return self.redefinition(name),
            None => {}
        }
        let named =
            Named { ty, alias: self.distinct_alias(named.alias).or(Some(name.symbol)), ..named };
        self.note_type_definition(named, name.span);
        self.scopes.bind(name.symbol, NameKind::Types, Entity::Type(named));
        Ok(())
    }

    fn local(
        &mut self,
        named: Named,
        declarator: &Declarator,
        site: DeclarationSite,
    ) -> Checked<()> {
        const FORBIDDEN: Modifiers = Modifiers::EXTERN
            .union(Modifiers::UNIFORM)
            .union(Modifiers::SHARED)
            .union(Modifiers::GROUPSHARED)
            .union(Modifiers::INLINE)
            .union(Modifiers::IN)
            .union(Modifiers::OUT);
        let name = declarator.name;
        self.forbid(named.modifiers & FORBIDDEN, "a local variable", name.span)?;
        let is_ignored = |it: &ast::Specifier| {
            matches!(it, ast::Specifier::Register { .. }) && !self.dialect.is_fxc()
        };
        if !self.ast[declarator.specifiers].iter().all(is_ignored) {
            return refuse!(
                self,
                Code::MisplacedSemantic,
                name.span,
                "a local variable has no semantic or register"
            );
        }
        if !declarator.annotations.is_empty() {
            return refuse!(
                self,
                Code::MisplacedAnnotations,
                name.span,
                "a local variable has no annotations"
            );
        }
        if let Some(old) = self.scopes.declared_here(name.symbol, NameKind::Values) {
            self.redeclare(old, name, site)?;
        }
        self.forbid_string(named.ty, "a local variable", name.span)?;
        let (ty, is_open) = self.dimensions(named.ty, declarator.dimensions, name.span)?;
        self.check_interface_variable(Named { ty, ..named }, declarator)?;
        let named = self.local_type(Named { ty, ..named }, declarator.init)?;
        let (ty, declaration) = (named.ty, Declaration::plain(name, named));
        if named.modifiers.contains(Modifiers::STATIC) {
            if !self.dialect.is_fxc() && declarator.init.is_some() {
                return self.newer_static_local(declaration, is_open, declarator);
            }
            return self.define_global(declaration, is_open, declarator).map(|_| ());
        }
        let is_const = named.modifiers.contains(Modifiers::CONST);
        if !self.profile.has(Features::MINIMUM_PRECISION)
            && ty.numeric_scalar().is_some_and(Scalar::is_minimum_precision)
        {
            let message = "Direct3D 9 has no minimum-precision variables";
            self.defer(Diagnostic::error(Code::MinimumPrecisionUnsupported, name.span, message));
        }
        let id = self.unit.locals.push(declaration);
        self.scopes.bind(name.symbol, NameKind::Values, Entity::Local { id, is_literal: false });
        let is_states = |&init: &ast::ExprId| {
            matches!(self.ast[init].kind, Syntax::StateBlock(StateBlockKind::Bare, _))
        };
        if let Some(init) = declarator.init.filter(|init| !is_states(init)) {
            let (value, is_literal) =
                self.watch_value(is_const, |it| it.initial_value(name, ty, is_open, init));
            // Its value or its length is unknown, which its uses would complain of.
            if value.is_err() && (is_const || is_open) {
                self.scopes.bind(name.symbol, NameKind::Values, Entity::Error);
            }
            let value = self.as_dxc_stores(value?, declaration, init)?;
            if is_const && is_literal {
                let entity = match value.node {
                    Node::Constant(number) => Entity::Constant {
                        ty: value.ty,
                        value: number,
                        defined_at: name.span.start,
                    },
                    Node::Expr(_) => Entity::Local { id, is_literal },
                };
                self.scopes.bind(name.symbol, NameKind::Values, entity);
            }
            self.unit.locals[id].initialiser = Some(self.id(value));
            self.unit.locals[id].ty = if is_open { value.ty } else { ty };
        } else if is_open || is_const && self.dialect.is_fxc() {
            return self.missing_value(name, is_open);
        }
        self.emit(StmtKind::Declare(id), name.span);
        Ok(())
    }

    #[inline]
    pub(super) fn check_interface_variable(
        &mut self,
        named: Named,
        declarator: &Declarator,
    ) -> Checked<()> {
        if self.interface_scopes.is_empty()
            || !matches!(self.unit.types.get(self.innermost(named.ty).0), Type::Interface(_))
        {
            return Ok(());
        }
        let span = declarator.name.span;
        if self.depth(named.ty) > 1 {
            return refuse!(
                self,
                Code::InterfaceArrayDimensions,
                span,
                "an array of interfaces has only one dimension"
            );
        }
        if named.modifiers.contains(Modifiers::STATIC) && declarator.init.is_some() {
            return refuse!(
                self,
                Code::StaticInterfaceInitialiser,
                span,
                "a `static` interface cannot have an initial value"
            );
        }
        Ok(())
    }

    /// To FXC a local `ConstantBuffer<T>` is a `const T`, and a patch is `const` and may be an array.
    fn local_type(&mut self, named: Named, init: Option<ast::ExprId>) -> Checked<Named> {
        let ty = match self.unit.types.get(named.ty) {
            // An entry of a heap needs the type of a resource to become one.
            Type::ConstantBuffer { .. }
                if self.profile.has(Features::DXIL) || !self.dialect.is_fxc() =>
            {
                return Ok(named);
            }
            Type::ConstantBuffer { element, .. } => element,
            Type::Patch { element, points, .. } => {
                match init.map(|it| self.expr(it)).transpose()? {
                    Some(value) if value.ty == named.ty || self.unit.is_like_dxc => named.ty,
                    _ => self.unit.types_mut().intern(Type::Array { element, length: points }),
                }
            }
            _ => return Ok(named),
        };
        Ok(Named { ty, modifiers: named.modifiers | Modifiers::CONST, ..named })
    }

    #[cold]
    pub(super) fn missing_value<T>(&mut self, name: Ident, is_open: bool) -> Checked<T> {
        if is_open {
            self.scopes.bind(name.symbol, NameKind::Values, Entity::Error);
        }
        let text = self.unit.name(name.symbol);
        match is_open {
            true => refuse!(
                self,
                Code::LengthNotInferred,
                name.span,
                "`{text}` needs a length or an initial value"
            ),
            false => refuse!(
                self,
                Code::MissingInitialiser,
                name.span,
                "`{text}` needs an initial value"
            ),
        }
    }

    #[cold]
    fn redeclare(&mut self, old: Entity, name: Ident, site: DeclarationSite) -> Checked<()> {
        if let Entity::Error = old {
            return Ok(());
        }
        let text = self.unit.name(name.symbol);
        let is_parameter = matches!(old, Entity::Local { id, .. }
            if self.unit[id].modifiers.intersects(Modifiers::IN | Modifiers::OUT));
        if site == DeclarationSite::Loop {
            let message = format!("this `{text}` replaces the earlier one, even after the loop");
            if !is_parameter {
                self.warn(Code::LoopVariableConflict, name.span, message);
            }
            Ok(())
        } else if is_parameter {
            refuse!(
                self,
                Code::ParameterRedefined,
                name.span,
                "redefinition of the parameter `{text}`"
            )
        } else {
            self.redefinition(name)
        }
    }
}
