//! DXC's rules for casts and bases, and the types and sizes of expressions.

use super::rounded;
use crate::check::expr::Operand;
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind, ScopeId};
use crate::check::{Checked, Checker, refuse};
use crate::hir::ExprKind;
use ferrofx_base::{Code, Dialect, Span};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_syntax::ast::{self, Ident};

impl Checker<'_> {
    /// A struct, and then its bases.
    pub fn lineage(&self, ty: TypeId) -> impl Iterator<Item = StructId> {
        let first = if let Type::Struct(id) = self.unit.types.get(ty) { Some(id) } else { None };
        std::iter::successors(first, |&id| self.unit.types.structs[id].base)
    }

    /// How far up the bases of `from` the struct `to` is.
    pub fn steps_to_base(&self, from: TypeId, to: TypeId) -> Option<u32> {
        let Type::Struct(base) = self.unit.types.get(to) else { return None };
        self.lineage(from).position(|id| id == base).map(|steps| steps as u32)
    }

    /// Whether it is a struct without a name.
    pub(super) fn is_unnamed(&self, ty: TypeId) -> bool {
        let name = self.lineage(ty).next().map(|id| &self.unit.types.structs[id].name);
        name.is_some_and(|name| name.is_empty() || name.ends_with("<unnamed>"))
    }

    /// Whether one array or struct converts to another, given whether they have the same components.
    pub fn newer_aggregate_converts(&self, from: TypeId, to: TypeId, are_alike: bool) -> bool {
        let is_same_kind = from == to || [from, to].iter().all(|&ty| self.innermost(ty).0 != ty);
        self.steps_to_base(from, to).is_some()
            || are_alike
                && (is_same_kind
                    || self.is_unnamed(from)
                    || self.is_unnamed(to)
                    || self.dialect < Dialect::Hlsl2021)
    }

    #[inline(never)]
    pub fn newer_cast(&mut self, operand: Operand, to: Named) -> Checked<Operand> {
        let (operand, span) = (self.contents(operand), operand.span);
        if to.ty == TypeId::VOID {
            let nothing = self.node(ExprKind::Null, TypeId::VOID, span);
            return Ok(self.sequence(operand, nothing));
        }

        let is_scalar = operand.numeric().is_some_and(|(_, shape)| shape.count() == 1);
        if is_scalar && self.has_bit_fields(to.ty) {
            return self.fill_bit_fields(to.ty, operand);
        }
        let result = rounded(self.cast_to(Operand { span, ..operand }, to.ty)?);
        Ok(self.with_enum(result, self.enum_alias(to.alias)))
    }

    /// The object of `object.Base::name` as that base, and the name.
    pub fn as_base(
        &mut self,
        object: ast::ExprId,
        parts: ast::List<Ident>,
    ) -> Checked<(Operand, Ident)> {
        let (&name, path) = self.ast[parts].split_last().expect("a path ends in a name");
        let object = self.expr(object)?;
        let (object, scope) = (self.contents(object), self.find_scope(false, path)?);
        Ok((self.base_with_scope(object, scope, name.span)?, name))
    }

    pub fn base_with_scope(
        &mut self,
        object: Operand,
        scope: ScopeId,
        span: Span,
    ) -> Checked<Operand> {
        let Some(base) = self.lineage(object.ty).find(|&id| self.records[id].scope == scope) else {
            return refuse!(
                self,
                Code::BadBase,
                span,
                "this scope is no base of `{}`",
                self.spell(object.ty)
            );
        };
        Ok(self.coerce(object, self.unit.types.id_of_struct(base)))
    }

    /// A member of a struct other than a plain field, if it has one of this name.
    #[inline(never)]
    pub fn newer_member(
        &mut self,
        object: Operand,
        name: Ident,
        span: Span,
    ) -> Option<Checked<Operand>> {
        Some(
            match self.scopes.member(self.scope_of(object.ty)?, name.symbol, NameKind::Values)? {
                Entity::BitField(at) => self.read_bit_field(object, at, span),
                Entity::InnerField(at) => {
                    self.field_at(object, at, span).and_then(|inner| self.field(inner, name, span))
                }
                entity @ (Entity::Global { .. }
                | Entity::Constant { .. }
                | Entity::Enumerator { .. }) => {
                    let member = self.use_entity(Some(entity), name);
                    if self.is_plain(object) {
                        member
                    } else {
                        member.map(|it| self.sequence(object, it))
                    }
                }
                _ => return None,
            },
        )
    }

    /// The type of an expression that is never evaluated.
    #[inline(never)]
    pub fn type_of(&mut self, expr: ast::ExprId) -> Checked<Named> {
        let (writes, reads_variable) = (self.unit.pools.writes.len(), self.reads_variable);
        let is_static = std::mem::take(&mut self.in_static_initialiser);
        let operand = self.expr(expr);
        self.unit.pools.writes.truncate(writes);
        (self.reads_variable, self.in_static_initialiser) = (reads_variable, is_static);
        operand.map(|it| Named { alias: self.enum_of(it), ..it.ty.into() })
    }

    #[inline(never)]
    pub fn size_of(
        &mut self,
        ty: ast::TypeSpecId,
        dimensions: ast::List<ast::ArraySize>,
        span: Span,
    ) -> Checked<Operand> {
        let element = self.resolve(ty)?.ty;
        let ty = self.sized_array(element, dimensions, span)?;
        if self.contains_objects(ty) {
            return refuse!(self, Code::NotNumeric, span, "a `{}` has no size", self.spell(ty));
        }
        Ok(Operand::constant(
            (self.size_and_alignment(ty).0 as u32).into(),
            TypeId::scalar(Scalar::Uint),
            span,
        ))
    }

    /// As in a structured buffer, in bytes.
    fn size_and_alignment(&self, ty: TypeId) -> (u64, u64) {
        let (inner, elements) = self.innermost(ty);
        let Type::Struct(id) = self.unit.types.get(inner) else {
            let each = inner.numeric_scalar().map_or(4, |it| u64::from(it.width()) / 8);
            return (each * self.count(ty), each);
        };
        let (mut size, mut widest) = (0u64, 1);
        for field in self.unit[id].fields.iter().filter(|field| self.count(field.ty) > 0) {
            let (own, alignment) = self.size_and_alignment(field.ty);
            (size, widest) = (size.next_multiple_of(alignment) + own, widest.max(alignment));
        }
        (size.next_multiple_of(widest) * elements, widest)
    }
}
