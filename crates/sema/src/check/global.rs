//! Declarations of globals, alone or in a constant buffer.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span, limits};
use ferrofx_ir::types::{Scalar, Type, TypeId};

use super::expr::Node;
use super::named::Named;
use super::scope::{Entity, NameKind};
use super::variable::half_global;
use super::{Checked, Checker, refuse};
use crate::hir::{Buffer, Declaration, Global, GlobalId, List, Modifiers, Storage};
use ferrofx_syntax::ast::{self, Declarator, Ident};

impl Checker<'_> {
    pub(super) fn global(&mut self, named: Named, declarator: &Declarator) -> Checked<()> {
        let name = declarator.name;
        let named = match self.unit.types.get(named.ty) {
            Type::Patch { element, points, .. } => Named {
                ty: self.unit.types_mut().intern(Type::Array { element, length: points }),
                ..named
            },
            _ => named,
        };
        let (ty, is_open) = self.dimensions(named.ty, declarator.dimensions, name.span)?;
        if !declarator.scopes.is_empty() {
            return self.define_static_member(ty, declarator);
        }
        self.check_global_modifiers(named.modifiers, name.span)?;
        if self.scopes.declared_here(name.symbol, NameKind::Values).is_some() {
            return self.redefinition(name);
        }
        self.check_global_type(ty, name.span)?;
        self.check_interface_variable(Named { ty, ..named }, declarator)?;
        let inner = self.unit.types.get(self.innermost(ty).0);
        if named.modifiers.contains(Modifiers::GLOBALLY_COHERENT)
            && !matches!(inner, Type::Uav { .. } | Type::Struct(_))
        {
            return refuse!(
                self,
                Code::MisplacedCoherent,
                name.span,
                "only a UAV can be `globallycoherent`"
            );
        }
        let is_half = ty.numeric_scalar() == Some(Scalar::Half) && !is_open;
        if is_half && !self.knows_model_6() && !self.flags.allows_legacy_code() && !self.is_effect()
        {
            self.report(half_global(name.span));
        }
        let specifiers = match self.buffer {
            Some(_) => self.member_specifiers(declarator.specifiers)?,
            None => self.specifiers(declarator.specifiers)?,
        };
        if self.unit.is_like_dxc {
            let has_default = declarator.init.is_some()
                && !named.modifiers.intersects(Modifiers::STATIC | Modifiers::GROUPSHARED);
            self.check_newer_global(ty, specifiers.registers, has_default, name.span)?;
        }
        let declaration = Declaration {
            name: self.qualify(name.symbol),
            semantic: specifiers.semantic,
            registers: specifiers.registers,
            ..Declaration::plain(name, Named { ty, ..named })
        };
        let id = self.define_global(declaration, is_open, declarator)?;
        self.unit.globals[id].pack_offset = specifiers.pack_offset;
        Ok(())
    }

    fn check_global_type(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        let profile = self.profile;
        match ty.numeric_scalar() {
            _ if self.is_effect() => Ok(()),
            Some(Scalar::Double) if !profile.has(Features::DOUBLES) => {
                refuse!(self, Code::DoubleVariable, span, "{profile} has no `double` variables")
            }
            Some(scalar)
                if !profile.has(Features::MINIMUM_PRECISION) && scalar.is_minimum_precision() =>
            {
                refuse!(
                    self,
                    Code::MinimumPrecisionUnsupported,
                    span,
                    "{profile} has no minimum-precision variables"
                )
            }
            None if matches!(self.unit.types.get(ty), Type::Stream { .. }) => {
                Err(self.report(super::placement::stray_stream(span)))
            }
            _ => Ok(()),
        }
    }

    fn check_global_modifiers(&mut self, modifiers: Modifiers, span: Span) -> Checked<()> {
        let mut forbidden = Modifiers::IN | Modifiers::OUT;
        forbidden.set(Modifiers::INLINE | Modifiers::VOLATILE, self.dialect.is_fxc());
        self.forbid(modifiers & forbidden, "a global variable", span)?;
        if modifiers.intersects(Modifiers::EXTERN | Modifiers::UNIFORM) {
            let storage = Modifiers::STATIC | Modifiers::GROUPSHARED;
            self.forbid(modifiers & storage, "a uniform", span)?;
        }
        Ok(())
    }

    /// Adds a global or a static local, binds its name and checks its initial value.
    pub(super) fn define_global(
        &mut self,
        mut declaration: Declaration,
        is_open: bool,
        declarator: &Declarator,
    ) -> Checked<GlobalId> {
        // A patch that is no parameter is an array like any other.
        if let Type::Patch { element, points: length, .. } = self.unit.types.get(declaration.ty) {
            declaration.ty = self.unit.types_mut().intern(Type::Array { element, length });
        }
        let storage = match declaration.modifiers {
            it if it.contains(Modifiers::GROUPSHARED) => Storage::GroupShared,
            it if it.contains(Modifiers::STATIC) => Storage::Static,
            _ => Storage::Uniform,
        };
        let annotations = self.annotations(declarator.annotations)?;
        let buffer = self.buffer.filter(|_| storage == Storage::Uniform);
        let id = self.unit.globals.push(Global {
            declaration,
            storage,
            buffer,
            pack_offset: None,
            is_assigned: false,
            texture: None,
            annotations,
            objects: List::EMPTY,
        });
        if let Some(buffer) = buffer {
            self.unit.buffers[buffer].members.push(id);
        }
        let name = declarator.name;
        self.scopes.bind(name.symbol, NameKind::Values, Entity::Global { id, is_literal: false });
        match declarator.init {
            Some(init) if self.dialect.is_fxc() && self.is_object_value(id, init) => {
                self.object_value(id, name, is_open, init)?
            }
            Some(init) => {
                let entity = self.initialise_global(id, name, is_open, init);
                // Its value or its length is unknown, which its uses would complain of.
                if entity.is_err() && (is_open || declaration.modifiers.contains(Modifiers::CONST))
                {
                    self.scopes.bind(name.symbol, NameKind::Values, Entity::Error);
                }
                if let Some(entity) = entity? {
                    self.scopes.bind(name.symbol, NameKind::Values, entity);
                }
            }
            None if is_open => self.unbounded_array(id, name)?,
            None if storage == Storage::Static
                && self.contains_objects(declaration.ty)
                && self.dialect.is_fxc() =>
            {
                self.empty_static_object(declaration, name)?;
            }
            None => {}
        }
        Ok(id)
    }

    fn empty_static_object(&mut self, declaration: Declaration, name: Ident) -> Checked<()> {
        if declaration.modifiers.contains(Modifiers::CONST) {
            return self.missing_value(name, false);
        }
        if self.runs(declaration.ty).iter().any(|run| run.0.numeric().is_some()) {
            let message = "a `static` with both numbers and resources needs an initial value";
            return refuse!(self, Code::MisplacedStatic, name.span, "{message}");
        }
        Ok(())
    }

    /// Returns a better meaning for the name, if the value is a constant.
    fn initialise_global(
        &mut self,
        id: GlobalId,
        name: Ident,
        is_open: bool,
        init: ast::ExprId,
    ) -> Checked<Option<Entity>> {
        let Global { declaration, storage, .. } = self.unit[id];
        let outer = std::mem::replace(&mut self.in_static_initialiser, true);
        let (value, is_literal) =
            self.watch(|it| it.initial_value(name, declaration.ty, is_open, init));
        self.in_static_initialiser = outer;
        let value = self.as_dxc_stores(value?, declaration, init)?;
        let is_const = declaration.modifiers.contains(Modifiers::CONST);
        if storage == Storage::Uniform {
            let is_known = match value.node {
                Node::Expr(id) => {
                    self.contains_objects(value.ty) || self.unit.constant(id).is_some()
                }
                Node::Constant(_) => true,
            };
            if !(is_literal && is_known || self.dialect.is_fxc()) {
                self.warn(
                    Code::ConstWithoutStatic,
                    name.span,
                    "this initial value is ignored, as the application sets a uniform",
                );
                self.unit.globals[id].declaration.ty =
                    if is_open { value.ty } else { declaration.ty };
                return Ok(None);
            } else if !is_literal || !is_known {
                return refuse!(
                    self,
                    Code::NotConstant,
                    value.span,
                    "a uniform's default must be a constant"
                );
            }
            self.count_default(value.ty, name.span)?;
            if is_const && !self.is_compatible() {
                let message = "without `static` this is a uniform, which the application must set";
                self.warn(Code::ConstWithoutStatic, name.span, message);
            }
        }
        self.unit.globals[id].declaration.initialiser = Some(self.id(value));
        if is_open {
            self.unit.globals[id].declaration.ty = value.ty;
        }
        Ok((storage == Storage::Static && is_const && is_literal).then_some(match value.node {
            Node::Constant(number) => {
                Entity::Constant { ty: value.ty, value: number, defined_at: name.span.start }
            }
            Node::Expr(_) => Entity::Global { id, is_literal },
        }))
    }

    /// One cast can fill a whole array, so the source's size is no bound on that of the defaults.
    pub(super) fn count_default(&mut self, ty: TypeId, span: Span) -> Checked<()> {
        let (before, limit) = (self.default_components, limits::DEFAULT_COMPONENTS);
        self.default_components = before.saturating_add(self.count(ty));
        if before <= limit && self.default_components > limit {
            return refuse!(
                self,
                Code::PastLimit,
                span,
                "the default values are past the limit of {limit} scalars"
            );
        }
        Ok(())
    }

    /// `static float S::x = 1;`
    fn define_static_member(&mut self, ty: TypeId, declarator: &Declarator) -> Checked<()> {
        let name = declarator.name;
        let scope = self.find_scope(false, &self.ast[declarator.scopes])?;
        let id = match self.scopes.own_member(scope, name.symbol, NameKind::Values) {
            Some(Entity::Global { id, .. }) if self.unit[id].declaration.initialiser.is_none() => {
                id
            }
            Some(_) => return self.redefinition(name),
            None => return self.undeclared(name),
        };
        let Some(init) = declarator.init else { return Ok(()) };
        let declared = self.unit[id].declaration.ty;
        if ty != declared && self.innermost(ty).0 != self.innermost(declared).0 {
            return self.redefinition(name);
        }
        let outer = self.scopes.enter(scope);
        let entity = self.initialise_global(id, name, false, init);
        self.scopes.enter(outer);
        if let Some(entity) = entity? {
            self.scopes.bind_member(scope, name.symbol, NameKind::Values, entity);
        }
        Ok(())
    }

    fn unbounded_array(&mut self, id: GlobalId, name: Ident) -> Checked<()> {
        let element = self.unit[id].declaration.ty;
        if !self.is_uniform(id) || !self.forms_ranges(element) {
            return self.missing_value(name, true);
        }
        self.unit.globals[id].declaration.ty =
            self.unit.types_mut().intern(Type::Array { element, length: 0 });
        if !self.flags.contains(CompileFlags::ENABLE_UNBOUNDED_DESCRIPTOR_TABLES)
            && !self.knows_model_6()
        {
            let error = Diagnostic::error(
                Code::UnboundedArraysDisabled,
                name.span,
                "unbounded arrays are not enabled",
            );
            let help = "pass /enable_unbounded_descriptor_tables, or its D3DCOMPILE_ flag";
            return Err(self.report(error.with_help(help)));
        }
        Ok(())
    }

    pub(super) fn constant_buffer(&mut self, buffer: &ast::ConstantBuffer) -> Checked<()> {
        let specifiers = self.buffer_specifiers(buffer.specifiers);
        let annotations = self.annotations(buffer.annotations);
        let name = self.qualify(buffer.name.symbol);
        let vulkan = self.vulkan_attributes(buffer.attributes, super::vulkan::Site::Buffer);
        let id = self.unit.buffers.push(Buffer {
            name,
            span: buffer.name.span,
            is_texture_buffer: buffer.is_texture_buffer,
            modifiers: buffer.modifiers,
            registers: specifiers.as_ref().map_or(List::EMPTY, |specifiers| specifiers.registers),
            annotations: annotations.unwrap_or(List::EMPTY),
            members: Vec::with_capacity(buffer.items.len()),
            vulkan: vulkan.unwrap_or_default(),
        });
        let outer = self.buffer.replace(id);
        self.items(&self.ast[buffer.items]);
        self.buffer = outer;
        specifiers.map(|_| ())
    }
}
