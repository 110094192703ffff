//! Assignments, and what may be assigned.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span};
use ferrofx_ir::types::{Scalar, Type, TypeId};

use super::expr::{Node, Operand};
use super::{Checked, Checker, refuse};
use crate::hir::{
    BinaryOp, Conversion, ExprId, ExprKind, GlobalId, LocalId, Modifiers, Storage, Write,
};
use ferrofx_syntax::ast;

pub(super) const CAST_PLACE: &str = "a place cannot be cast to another scalar type";

/// What a place is a part of.
#[derive(Clone, Copy)]
pub(super) enum PlaceRoot {
    Local(LocalId),
    Global(GlobalId),
    /// An element of a resource of this type.
    Resource(TypeId),
    /// A swizzle names a component twice.
    Repeated,
    /// It is no place.
    Value,
}

impl Checker<'_> {
    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: ast::ExprId,
        value: ast::ExprId,
        span: Span,
    ) -> Checked<Operand> {
        let (target, value) = (self.expr(target), self.expr(value));
        let (target, value) = (target?, value?);
        if self.unit.is_like_dxc {
            self.check_newer_assignment(target, value)?;
        }
        match op {
            Some(op) => self.update(op, target, value, false, span),
            None => self.assign(target, value, span),
        }
    }

    pub(super) fn assign(
        &mut self,
        target: Operand,
        value: Operand,
        span: Span,
    ) -> Checked<Operand> {
        if let Some(field) = self.as_bit_field(target) {
            return self.store_bit_field(field, None, value, false);
        } else if self.is_scattered(target) {
            return self.scatter(target, value);
        }
        if let Some((first, inner)) = self.assigned_variable(target) {
            let second = self.assign(self.operand(inner), value, span)?;
            let second = self.id(second);
            return Ok(self.node(ExprKind::Sequence(first, second), target.ty, span));
        }
        let value = self.convert(value, target.ty)?;
        let target = self.place(target)?;
        let ty = self.unit[target].ty;
        let value = self.coerce(value, ty);
        let value = self.id(value);
        Ok(self.node(ExprKind::Assign { target, value }, ty, span))
    }

    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        target: Operand,
        value: Operand,
        yields_old: bool,
        span: Span,
    ) -> Checked<Operand> {
        if let Some(field) = self.as_bit_field(target) {
            return self.store_bit_field(field, Some(op), value, yields_old);
        }
        let is_logical = || {
            matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor)
                && !self.dialect.is_fxc()
        };
        if target.ty.numeric_scalar() == Some(Scalar::Bool) && !is_logical() {
            return refuse!(
                self,
                Code::TypeMismatch,
                span,
                "a `bool` can only be assigned with a plain `=`"
            );
        }
        if self.is_scattered(target) && !yields_old {
            let result = self.binary(op, target, value, span)?;
            return self.scatter(target, result);
        }
        if let Some((first, inner)) = self.assigned_variable(target) {
            let second = self.update(op, self.operand(inner), value, yields_old, span)?;
            let second = self.id(second);
            return Ok(self.node(ExprKind::Sequence(first, second), target.ty, span));
        }
        let (element, shape) = self.operation_type(op, &target, &value)?;
        let ty = shape.with(element.scalar);
        // DXC does not warn of `half *= 2.0f`.
        let may_warn = self.dialect.is_fxc() || matches!(value.node, Node::Expr(_));
        let value = self.narrowed_count(op, value, element.scalar);
        let value = self.converted(value, ty)?;
        if ty != target.ty {
            let result = Operand { ty, span, ..target };
            if !self.converts(ty, target.ty) {
                return self.cannot_convert(result, target.ty);
            }
            if may_warn {
                self.warn_of_loss(result, target.ty);
            }
        }
        let target = self.place(target)?;
        let kind = ExprKind::Update { op, target, value, yields_old };
        Ok(self.node(kind, self.unit[target].ty, span))
    }

    /// An assignment is itself a place. Gives it, and its variable.
    fn assigned_variable(&self, operand: Operand) -> Option<(ExprId, ExprId)> {
        let Node::Expr(whole) = operand.node else { return None };
        let last =
            if let ExprKind::Sequence(_, last) = self.unit[whole].kind { last } else { whole };
        match self.unit[last].kind {
            ExprKind::Assign { target, .. }
            | ExprKind::Update { target, yields_old: false, .. } => {
                self.is_fixed_part(target).then_some((whole, target))
            }
            _ => None,
        }
    }

    /// Whether a place is a variable or, in the newer dialects, a part of one that no value chooses.
    fn is_fixed_part(&self, mut place: ExprId) -> bool {
        loop {
            place = match self.unit[place].kind {
                ExprKind::Local(_) | ExprKind::Global(_) => return true,
                _ if self.dialect.is_fxc() => return false,
                ExprKind::Field { object, .. } | ExprKind::Swizzle { object, .. } => object,
                ExprKind::Index { object, index } if self.unit.constant(index).is_some() => object,
                _ => return false,
            };
        }
    }

    /// The operand of a field, index, swizzle or cast that is a place if its operand is.
    fn whole_of(&self, part: ExprId) -> Option<ExprId> {
        match self.unit[part].kind {
            ExprKind::Field { object, .. }
            | ExprKind::Index { object, .. }
            | ExprKind::Swizzle { object, .. } => Some(object),
            ExprKind::Convert(object) => {
                let (from, to) = (self.unit[object].ty, self.unit[part].ty);
                let is_view = match Conversion::between(&self.unit.types, from, to) {
                    Conversion::Prefix => true,
                    Conversion::Splat => self.count(to) == 1 || to.numeric().is_some(),
                    Conversion::Submatrix | Conversion::ToInterface => false,
                };
                is_view.then_some(object)
            }
            _ => None,
        }
    }

    pub(super) fn root(&self, operand: Operand) -> PlaceRoot {
        let Node::Expr(mut id) = operand.node else { return PlaceRoot::Value };
        loop {
            match self.unit[id].kind {
                ExprKind::Index { object, .. }
                    if matches!(self.unit.types.get(self.unit[object].ty), Type::Patch { .. }) =>
                {
                    return PlaceRoot::Resource(self.unit[object].ty);
                }
                ExprKind::Local(local) => return PlaceRoot::Local(local),
                ExprKind::Global(global) => return PlaceRoot::Global(global),
                ExprKind::Element { resource, .. } | ExprKind::Contents(resource) => {
                    return PlaceRoot::Resource(self.unit[resource].ty);
                }
                ExprKind::Swizzle { components, .. } => {
                    let positions = components.as_slice();
                    let seen = positions.iter().fold(0u32, |seen, position| seen | 1 << position);
                    if seen.count_ones() as usize != positions.len() {
                        return PlaceRoot::Repeated;
                    }
                }
                _ => {}
            }
            let Some(whole) = self.whole_of(id) else { return PlaceRoot::Value };
            id = whole;
        }
    }

    pub(super) fn is_assignable(&self, root: PlaceRoot) -> bool {
        match root {
            PlaceRoot::Local(local) => !self.unit[local].modifiers.contains(Modifiers::CONST),
            PlaceRoot::Global(id) => {
                let global = &self.unit[id];
                !global.declaration.modifiers.contains(Modifiers::CONST)
                    && (global.storage != Storage::Uniform
                        || self.flags.allows_legacy_code()
                            && !self.flags.contains(CompileFlags::CONST_UNIFORMS))
            }
            PlaceRoot::Resource(ty) => {
                matches!(self.unit.types.get(ty), Type::Uav { .. })
                    || self.unit.types.pointee(ty).is_some()
            }
            PlaceRoot::Repeated | PlaceRoot::Value => false,
        }
    }

    pub(super) fn note_write(&mut self, root: PlaceRoot) {
        let write = match root {
            PlaceRoot::Local(local) => Write::Local(local),
            PlaceRoot::Global(global) => {
                self.unit.globals[global].is_assigned = true;
                Write::Global(global)
            }
            _ => return,
        };
        self.unit.pools.writes.push(write);
    }

    /// Checks that the operand may be assigned, and notes that it is.
    pub(super) fn place(&mut self, operand: Operand) -> Checked<ExprId> {
        let root = self.root(operand);
        if let (PlaceRoot::Value, Node::Expr(id)) = (root, operand.node)
            && let Some(parts) = self.constructed_place(id)
        {
            for part in parts {
                let expr = self.unit[part];
                self.place(Operand {
                    node: Node::Expr(part),
                    ty: expr.ty,
                    span: expr.span,
                    ..operand
                })?;
            }
            return Ok(id);
        }
        if !self.is_assignable(root) {
            let error = self.why_not_assignable(root, operand.span);
            return Err(self.report(error));
        }
        self.reads_variable = true;
        self.note_write(root);
        if let PlaceRoot::Local(local) = root {
            self.body.changes_object |= self.unit[local].name == self.this;
        }
        let id = self.id(operand);
        self.see_through_casts(id, operand.span)?;
        Ok(id)
    }

    /// The arguments of a constructor that is assigned to, as in `float4(a, b) = c`.
    fn constructed_place(&self, place: ExprId) -> Option<Vec<ExprId>> {
        let whole = std::iter::successors(Some(place), |&part| self.whole_of(part)).last()?;
        let ExprKind::Construct(parts) = self.unit[whole].kind else { return None };
        let scalar = self.unit[whole].ty.numeric_scalar()?;
        let is_alike = |&part: &ExprId| self.unit[part].ty.numeric_scalar() == Some(scalar);
        self.unit[parts].iter().all(is_alike).then(|| self.unit[parts].to_vec())
    }

    /// Direct3D 9 allows a cast to another scalar type in a place, and stores past it.
    fn see_through_casts(&mut self, place: ExprId, span: Span) -> Checked<()> {
        let parts = || std::iter::successors(Some(place), |&part| self.whole_of(part));
        let changes_components = |&part: &ExprId| match self.unit[part].kind {
            ExprKind::Convert(whole) => {
                let (from, to) = (self.runs(self.unit[whole].ty), self.runs(self.unit[part].ty));
                // The last run of the part may be shorter than the whole's.
                let last = to.len().saturating_sub(1);
                let is_repeated = self.count(self.unit[whole].ty) == 1;
                let mut pairs = from.iter().zip(&to).enumerate();
                pairs.any(|(index, (a, b))| {
                    a.0 != b.0 || a.1 < b.1 && !is_repeated || a.1 > b.1 && index != last
                })
            }
            _ => false,
        };
        let Some(innermost) = parts().filter(changes_components).last() else { return Ok(()) };
        let stored = self.whole_of(innermost).unwrap_or(innermost);
        let above: Vec<ExprId> = parts().take_while(|&part| part != stored).collect();
        let are_numeric = above.iter().all(|&part| self.unit[part].ty.numeric().is_some());
        let (Some(scalar), true) = (self.unit[stored].ty.numeric_scalar(), are_numeric) else {
            return refuse!(self, Code::BadElementShape, span, "{CAST_PLACE}");
        };
        if !self.profile.has(Features::UNBOUNDED_INTEGERS) {
            self.defer(Diagnostic::error(Code::BadElementShape, span, CAST_PLACE));
        }
        for part in above {
            self.unit.exprs[part].ty = self.unit[part].ty.with_scalar(scalar);
        }
        Ok(())
    }

    #[cold]
    fn why_not_assignable(&self, root: PlaceRoot, span: Span) -> Diagnostic {
        let error = |message: String| Diagnostic::error(Code::NotAssignable, span, message);
        let constant =
            |name| error(format!("cannot assign `{}`, which is `const`", self.unit.name(name)));
        match root {
            PlaceRoot::Local(local) => constant(self.unit[local].name),
            PlaceRoot::Global(global) => {
                let declaration = &self.unit[global].declaration;
                if declaration.modifiers.contains(Modifiers::CONST) {
                    return constant(declaration.name);
                }
                let name = self.unit.name(declaration.name);
                error(format!("cannot assign `{name}`, which is a uniform")).with_help(
                    "declare it `static`, or compile with backwards compatibility (/Gec)",
                )
            }
            PlaceRoot::Resource(ty) => {
                let name = self.spell(ty);
                let error = error(format!("cannot store to a read-only `{name}`"));
                match self.unit.types.get(ty) {
                    Type::ConstantBuffer { .. } | Type::Patch { .. } => error,
                    _ => error.with_help(format!("declare it as `RW{name}`")),
                }
            }
            PlaceRoot::Repeated => error("cannot assign a swizzle that repeats a component".into()),
            PlaceRoot::Value => error("cannot assign this, as it is a constant or a result".into()),
        }
    }

    /// Whether it is a local with no value yet. Only recent writes are searched, which errs towards accepting.
    fn is_unset(&self, root: PlaceRoot) -> bool {
        const RECENT: usize = 256;
        let PlaceRoot::Local(id) = root else { return false };
        self.unit[id].initialiser.is_none()
            && !self.unit[id].modifiers.contains(Modifiers::IN)
            && !self
                .unit
                .pools
                .writes
                .iter()
                .rev()
                .take(RECENT)
                .any(|&write| write == Write::Local(id))
    }

    /// Checks the argument of an `out` or `inout` parameter of this type.
    pub(super) fn output(
        &mut self,
        mut argument: Operand,
        ty: TypeId,
        is_read: bool,
    ) -> Checked<Operand> {
        if !self.converts(ty, argument.ty) || self.count(ty) != self.count(argument.ty) {
            let (from, to) = (self.spell(ty), self.spell(argument.ty));
            return refuse!(
                self,
                Code::CannotConvert,
                argument.span,
                "cannot store a `{from}` output in a `{to}`"
            );
        }
        if self.unit.is_like_dxc {
            self.check_cast_place(argument)?;
        }
        if self.dialect.is_fxc() {
            self.warn_of_loss(Operand { ty, ..argument }, argument.ty);
        } else if let Some((assignment, place)) = self.assigned_variable(argument) {
            self.evaluate_before_call(self.operand(assignment));
            argument = self.operand(place);
        }
        let is_cast = matches!(self.kind_of(argument), Some(ExprKind::Convert(inner))
            if self.count(self.unit[inner].ty) == self.count(ty)
                && !matches!(self.unit[inner].kind, ExprKind::Convert(_))
                && (self.converts(argument.ty, self.unit[inner].ty)
                    || self.runs(argument.ty) == self.runs(self.unit[inner].ty)));
        let is_uniform_object = self.is_object(self.innermost(ty).0)
            && matches!(self.root(argument), PlaceRoot::Global(id) if self.is_uniform(id));
        // FXC lets this cast pass for a variable that has no value yet.
        if is_cast
            && !self.profile.has(Features::UNBOUNDED_INTEGERS)
            && let Some(ExprKind::Convert(inner)) = self.kind_of(argument)
            && self.runs(argument.ty) != self.runs(self.unit[inner].ty)
            && !self.is_unset(self.root(argument))
        {
            self.defer(Diagnostic::error(Code::BadElementShape, argument.span, CAST_PLACE));
        }
        if is_cast
            || is_uniform_object
            || self.is_scattered(argument)
            || self.as_bit_field(argument).is_some()
        {
            argument = self.stand_in(argument, is_read)?;
        }
        let place = self.place(argument)?;
        Ok(self.operand(place))
    }
}
