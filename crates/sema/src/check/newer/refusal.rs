//! What FXC takes and DXC refuses, so that a source which passes here also passes there.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{Scalar, Type, TypeId};

use crate::check::expr::{Node, Operand};
use crate::check::numeric::Shape;
use crate::check::{Checked, Checker, refuse};
use crate::hir::{Buffer, ExprKind, List, Register};

impl Checker<'_> {
    /// A string can only be a global, and no array.
    #[inline]
    pub(in crate::check) fn forbid_string(
        &mut self,
        ty: TypeId,
        what: &str,
        span: Span,
    ) -> Checked<()> {
        if self.unit.is_like_dxc
            && ty > TypeId::VOID
            && self.unit.types.get(self.innermost(ty).0) == Type::String
        {
            return refuse!(self, Code::TypeMismatch, span, "{what} cannot be a `string`");
        }
        Ok(())
    }

    /// For a global of the type `ty`.
    pub(in crate::check) fn check_newer_global(
        &mut self,
        ty: TypeId,
        registers: List<Register>,
        has_default: bool,
        span: Span,
    ) -> Checked<()> {
        let inner = self.innermost(ty).0;
        if inner != ty {
            self.forbid_string(ty, "an element", span)?;
        }
        let is_wrong =
            |it: &&Register| !b"bci".contains(&it.class) && it.class != Register::NO_CLASS;
        if inner.numeric().is_some()
            && let Some(wrong) = self.unit[registers].iter().find(is_wrong).copied()
        {
            return refuse!(
                self,
                Code::BadRegister,
                wrong.span,
                "expected a register such as `c0`"
            );
        }
        if has_default && self.unit.types.has_dxil_layout && self.is_unnamed(ty) {
            let message =
                "in DXIL, a uniform whose struct has no name cannot have an initial value";
            return refuse!(self, Code::MisplacedInitialiser, span, "{message}");
        }
        Ok(())
    }

    /// The shapes from and to which an operand is cast, if it is a cast of numbers.
    fn cast_shapes(&self, operand: Operand) -> Option<[(Scalar, Shape); 2]> {
        let ExprKind::Convert(inner) = self.kind_of(operand)? else { return None };
        if self.as_bit_field(operand).is_some() {
            return None;
        }
        Some([Shape::of(self.unit[inner].ty)?, Shape::of(operand.ty)?])
    }

    /// A cast is a place only if it does no more than cut its operand short.
    pub(in crate::check) fn check_cast_place(&mut self, place: Operand) -> Checked<()> {
        let Some([(from, have), (to, want)]) = self.cast_shapes(place) else { return Ok(()) };
        let keeps_form =
            want == Shape::Scalar || std::mem::discriminant(&have) == std::mem::discriminant(&want);
        if from != to || !keeps_form {
            return refuse!(
                self,
                Code::NotAssignable,
                place.span,
                "cannot assign this cast, as it is a new value"
            );
        }
        Ok(())
    }

    pub(in crate::check) fn check_newer_assignment(
        &mut self,
        target: Operand,
        value: Operand,
    ) -> Checked<()> {
        self.check_cast_place(target)?;
        let is_constant = match value.node {
            Node::Constant(_) => true,
            Node::Expr(id) => self.unit.constant(id).is_some(),
        };
        if let Some([(_, have), (_, want)]) = self.cast_shapes(target)
            && self.unit.types.has_dxil_layout
            && (2..have.count()).contains(&want.count())
            && (matches!(want, Shape::Matrix(..)) || !is_constant)
        {
            let message = "DXC cannot compile a store to a cast that cuts its operand short";
            let error = Diagnostic::error(Code::NotAssignable, target.span, message);
            self.defer(error.with_help("assign a swizzle instead"));
        }
        // Lowering finds the others, but only in code that can run.
        if let Some(ExprKind::Index { object, index }) = self.kind_of(target)
            && let Type::Array { length: length @ 1.., .. } =
                self.unit.types.get(self.unit[object].ty)
            && let Some((_, at)) = self.number_of(self.operand(index), true)
            && at.as_integer() >= length.into()
            && !self.body.may_have_dead_code
            && self.templates.current.is_none()
        {
            return refuse!(self, Code::IndexOutOfRange, target.span, "this index is out of range");
        }
        Ok(())
    }

    /// FXC minds only in a buffer that is used. DXC lets two members start at one place.
    pub(in crate::check) fn check_overlaps(&self, buffer: &Buffer) -> Result<(), Diagnostic> {
        let mut layout = Layout::new(Packing::Constant);
        let placed = buffer.members.iter().filter_map(|&id| {
            let (at, ty) = (self.unit[id].pack_offset?, self.unit[id].declaration.ty);
            let start = u64::from(at.register) * u64::from(REGISTER_BYTES) + u64::from(at.lane) * 4;
            Some((start, u64::from(layout.size(&self.unit.types, ty)), at.span))
        });
        let mut placed: Vec<_> = placed.collect();
        placed.sort_by_key(|it| it.0);
        match placed.windows(2).find(|it| it[0].0 < it[1].0 && it[1].0 < it[0].0 + it[0].1) {
            Some(pair) => Err(Diagnostic::error(
                Code::OverlappingConstants,
                pair[1].2,
                "this member overlaps another",
            )),
            None => Ok(()),
        }
    }
}
