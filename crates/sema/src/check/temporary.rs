//! Rare forms that are rewritten as simpler ones, with the help of a hidden local variable.

use ferrofx_base::{Code, Span};
use ferrofx_ir::types::{Dimension, Scalar, TypeId};

use super::assign::CAST_PLACE;
use super::expr::{Operand, Operands};
use super::numeric::Shape;
use super::{Checked, Checker, refuse};
use crate::hir::{Argument, Components, Conversion, Declaration, ExprKind, Method, Role, StmtKind};
use ferrofx_syntax::ast::Ident;

/// The assignments around a call that give an `out` argument a plain place.
#[derive(Clone)]
pub(super) struct ArgumentCopy {
    before: Option<Operand>,
    after: Option<Operand>,
}

impl Checker<'_> {
    pub(super) fn temporary(&mut self, ty: TypeId, span: Span) -> Checked<Operand> {
        if self.body.function.is_none() || self.in_static_initialiser {
            return refuse!(
                self,
                Code::NotConstant,
                span,
                "this can only be done in a function's statements"
            );
        }
        let name = Ident { symbol: self.unit.intern(b"(temporary)"), span };
        let id = self.unit.locals.push(Declaration::plain(name, ty.into()));
        self.emit(StmtKind::Declare(id), span);
        self.reads_variable = true;
        Ok(self.node(ExprKind::Local(id), ty, span))
    }

    pub(super) fn sequence(&mut self, first: Operand, second: Operand) -> Operand {
        let kind = ExprKind::Sequence(self.id(first), self.id(second));
        self.node(kind, second.ty, first.span.to(second.span)).untyped_if(second.is_untyped)
    }

    /// Some components of a scalar, vector or matrix.
    pub(super) fn pick(&mut self, whole: Operand, positions: impl Iterator<Item = u8>) -> Operand {
        let add = |so_far: Components, position| so_far.with(position).unwrap_or(so_far);
        let components = positions.fold(Components::default(), add);
        let scalar = whole.ty.numeric_scalar().unwrap_or(Scalar::Float);
        let ty = Shape::lanes(components.as_slice().len()).with(scalar);
        let kind = ExprKind::Swizzle { object: self.id(whole), components };
        self.node(kind, ty, whole.span)
    }

    /// The scalar in a cast such as `(S)x`, which repeats it to fill a struct or an array.
    #[inline]
    pub(super) fn repeated_scalar(&self, cast: Operand) -> Option<Operand> {
        let ExprKind::Convert(scalar) = self.kind_of(cast)? else { return None };
        let scalar = self.operand(scalar);
        (scalar.numeric()?.1.count() == 1 && cast.numeric().is_none() && self.count(cast.ty) > 1)
            .then_some(scalar)
    }

    /// Every component of such a cast is the scalar, so the last one stored stays.
    fn store_last(&mut self, scalar: Operand, value: Operand) -> Checked<Operand> {
        let span = value.span;
        if self.runs(value.ty).iter().any(|run| run.0 != self.runs(scalar.ty)[0].0) {
            return refuse!(self, Code::BadElementShape, span, "{CAST_PLACE}");
        }
        let count = self.count(value.ty) as f64;
        let component = scalar.ty.numeric_scalar().map_or(scalar.ty, TypeId::scalar);
        let flat = self.array_of(component, count, span)?;
        let flat = self.coerce(value, flat);
        let last = Operand::constant((count as u32 - 1).into(), TypeId::scalar(Scalar::Uint), span);
        let kind = ExprKind::Index { object: self.id(flat), index: self.id(last) };
        let last = self.node(kind, component, span);
        self.assign(scalar, last, span)
    }

    /// Whether it is a constructor, a corner of a matrix or a repeated scalar, which are assigned
    /// piece by piece.
    pub(super) fn is_scattered(&self, target: Operand) -> bool {
        match self.kind_of(target) {
            Some(ExprKind::Construct(_)) => target.ty.numeric().is_some(),
            Some(ExprKind::Convert(whole)) => {
                Conversion::between(&self.unit.types, self.unit[whole].ty, target.ty)
                    == Conversion::Submatrix
                    || self.repeated_scalar(target).is_some()
            }
            _ => false,
        }
    }

    pub(super) fn scatter(&mut self, target: Operand, value: Operand) -> Checked<Operand> {
        let span = target.span;
        let temporary = self.temporary(target.ty, span)?;
        let mut steps = self.assign(temporary, value, span)?;
        if let Some(scalar) = self.repeated_scalar(target) {
            let store = self.store_last(scalar, temporary)?;
            steps = self.sequence(steps, store);
            return Ok(self.sequence(steps, temporary));
        }
        let mut next = 0u8;
        for piece in self.pieces(target) {
            let count = self.count(piece.ty) as u8;
            let mut parts: Operands =
                (next..next + count).map(|at| self.pick(temporary, [at].into_iter())).collect();
            next += count;
            let part = self.construct(piece.ty, &mut parts, span)?;
            let step = self.assign(piece, part, span)?;
            steps = self.sequence(steps, step);
        }
        Ok(self.sequence(steps, temporary))
    }

    fn pieces(&mut self, target: Operand) -> Operands {
        let mut whole = target;
        while let Some(ExprKind::Convert(inner)) = self.kind_of(whole)
            && self.is_scattered(whole)
        {
            whole = self.operand(inner);
        }
        if let Some(ExprKind::Construct(parts)) = self.kind_of(target) {
            // A constructor converts its arguments, but the places are the arguments themselves.
            let place = |&part: &crate::hir::ExprId| match self.unit[part].kind {
                ExprKind::Convert(inner) if self.unit[inner].span == self.unit[part].span => inner,
                _ => part,
            };
            return self.unit[parts].iter().map(|part| self.operand(place(part))).collect();
        }
        let size = |it: Operand| it.numeric().map_or((1, 1), |(_, shape)| shape.size());
        let ((rows, columns), (_, stride)) = (size(target), size(whole));
        (0..rows).map(|row| self.pick(whole, row * stride..row * stride + columns)).collect()
    }

    /// Stands in for an `out` argument that is no plain place, or for a uniform object.
    pub(super) fn stand_in(&mut self, argument: Operand, is_read: bool) -> Checked<Operand> {
        let span = argument.span;
        let temporary = self.temporary(argument.ty, span)?;
        let before = is_read.then(|| self.assign(temporary, argument, span)).transpose()?;
        let after = match self.kind_of(argument) {
            _ if self.contains_objects(argument.ty) => None,
            Some(ExprKind::Convert(inner))
                if !self.is_scattered(argument) && self.as_bit_field(argument).is_none() =>
            {
                let place = self.operand(inner);
                let is_implicit = self.converts(temporary.ty, place.ty);
                let value = if is_implicit { temporary } else { self.coerce(temporary, place.ty) };
                Some(self.assign(place, value, span)?)
            }
            _ => Some(self.assign(argument, temporary, span)?),
        };
        self.copies.push(ArgumentCopy { before, after });
        Ok(temporary)
    }

    /// Stands in for an `out` argument that has fewer components than its parameter's type `ty`.
    pub(super) fn wider_stand_in(
        &mut self,
        argument: Operand,
        ty: TypeId,
        is_read: bool,
    ) -> Checked<Operand> {
        let temporary = self.temporary(ty, argument.span)?;
        let before =
            is_read.then(|| self.assign(temporary, argument, argument.span)).transpose()?;
        let shortened = self.coerce(temporary, argument.ty);
        let after = Some(self.assign(argument, shortened, argument.span)?);
        self.copies.push(ArgumentCopy { before, after });
        Ok(temporary)
    }

    pub(super) fn evaluate_before_call(&mut self, effect: Operand) {
        self.copies.push(ArgumentCopy { before: Some(effect), after: None });
    }

    /// Puts the copies from `first` on around a call.
    #[cold]
    pub(super) fn with_copies(&mut self, first: usize, call: Operand) -> Checked<Operand> {
        let copies = self.copies.split_off(first);
        let temporary = (call.ty != TypeId::VOID).then(|| self.temporary(call.ty, call.span));
        let temporary = temporary.transpose()?;
        let call =
            temporary.map_or(Ok(call), |temporary| self.assign(temporary, call, call.span))?;
        let (before, after) = (copies.iter().map(|it| it.before), copies.iter().map(|it| it.after));
        let steps = before.chain([Some(call)]).chain(after).chain([temporary]).flatten();
        Ok(steps.reduce(|first, second| self.sequence(first, second)).unwrap_or(call))
    }

    /// `resource.Length`, by way of `GetDimensions`.
    pub(super) fn resource_length(
        &mut self,
        resource: Operand,
        dimension: Option<Dimension>,
        span: Span,
    ) -> Checked<Operand> {
        use Role::*;
        let roles: &[Role] = match dimension {
            None => &[Width, Stride],
            Some(Dimension::Buffer | Dimension::Texture1D) => &[Width],
            Some(Dimension::Texture1DArray) => &[Width, Depth],
            Some(Dimension::Texture2D) => &[Width, Height],
            Some(Dimension::Texture2DMs) => &[Width, Height, Samples],
            Some(Dimension::Texture2DMsArray) => &[Width, Height, Depth, Samples],
            Some(_) => &[Width, Height, Depth],
        };
        let temporary = self.temporary(TypeId::vector(Scalar::Uint, 4), span)?;
        let mut arguments = Vec::new();
        for (lane, &role) in (0..).zip(roles) {
            let place = self.pick(temporary, lane..=lane);
            arguments.push(Argument { role, value: self.place(place)? });
        }
        let (object, arguments) = (self.id(resource), self.unit.list(&arguments));
        let kind = ExprKind::Method { method: Method::GetDimensions, object, arguments };
        let query = self.node(kind, TypeId::VOID, span);
        let lanes = roles.iter().filter(|role| !matches!(role, Samples | Stride)).count();
        let length = self.pick(temporary, 0..lanes as u8);
        Ok(self.sequence(query, length))
    }
}
