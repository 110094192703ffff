//! `vk::BufferPointer<T>`: the address of a `T` in the device's memory.
//!
//! A pointer is a struct of one `uint64_t` that has no name, so it is copied, stored and cast as any struct is. Its
//! alignment is checked and then dropped, as an access asks only for that of its own numbers.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_syntax::ast::{self, Ident};

use super::lacking;
use crate::check::expr::Operand;
use crate::check::template::TemplateArgument;
use crate::check::{Checked, Checker, refuse};
use crate::hir::ExprKind;

impl Checker<'_> {
    /// What it points to may be a struct that is not yet complete.
    pub(in crate::check) fn written_pointer(
        &mut self,
        pointee: TypeId,
        alignment: Option<ast::ExprId>,
        span: Span,
    ) -> Checked<Type> {
        if !self.profile.has(Features::DXIL) {
            return Err(self.report(lacking(
                self.profile,
                Features::INT64,
                "`vk::BufferPointer`",
                span,
            )));
        } else if !self.ast.is_for_spirv {
            let error = Diagnostic::error(
                Code::UnsupportedOperation,
                span,
                "only SPIR-V has `vk::BufferPointer`",
            );
            return Err(self.report(error));
        }
        let is_alignment =
            |(_, bytes): (Scalar, f64)| bytes == 0.0 || (bytes as u32).is_power_of_two();
        if let Some(alignment) = alignment
            && !self.constant(alignment)?.is_some_and(is_alignment)
        {
            return refuse!(
                self,
                Code::NotConstant,
                span,
                "an alignment is a constant power of two"
            );
        }
        let ty = self.pointer_to(pointee, span);
        Ok(self.unit.types.get(ty))
    }

    fn pointer_to(&mut self, pointee: TypeId, span: Span) -> TypeId {
        self.leave_cache();
        if let Some(&known) = self.model6.pointers.get(&pointee) {
            return known;
        }
        let name = format!("vk::BufferPointer<{}>", self.spell(pointee));
        let ty = self.builtin_struct(&name, &[("", TypeId::scalar(Scalar::Uint64))], span);
        self.unit.types_mut().pointees.insert(ty, pointee);
        *self.model6.pointers.entry(pointee).or_insert(ty)
    }

    /// `None` if the object is no pointer.
    pub(in crate::check) fn pointer_method(
        &mut self,
        pointer: Operand,
        name: Ident,
        arguments: &[Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        let Some(pointee) = self.unit.types.pointee(pointer.ty) else { return Ok(None) };
        if self.bytes(name.symbol) != b"Get" || !arguments.is_empty() {
            return self.no_method(pointer.ty, name).map(Some);
        }
        self.complete(pointee, span)?;
        if pointee == TypeId::VOID || self.contains_objects(pointee) {
            let name = self.spell(pointee);
            return refuse!(
                self,
                Code::BadElementType,
                span,
                "a buffer holds numbers, unlike `{name}`"
            );
        }
        let kind = ExprKind::Contents(self.id(pointer));
        Ok(Some(self.node(kind, pointee, span)))
    }

    /// `vk::reinterpret_pointer_cast<T>`; or `vk::static_pointer_cast<T>`, which goes only to a base.
    pub(in crate::check) fn pointer_cast(
        &mut self,
        pointer: Operand,
        is_static: bool,
        span: Span,
    ) -> Checked<Operand> {
        let explicit = std::mem::take(&mut self.explicit);
        let (Some(from), [TemplateArgument::Type(to)] | [TemplateArgument::Type(to), _]) =
            (self.unit.types.pointee(pointer.ty), &explicit[..])
        else {
            return refuse!(
                self,
                Code::NoMatchingOverload,
                span,
                "this cast takes a type and a `vk::BufferPointer`"
            );
        };
        let types = &self.unit.types;
        let base = |&ty: &TypeId| match types.get(ty) {
            Type::Struct(id) => types.structs[id].base.map(|base| types.id_of_struct(base)),
            _ => None,
        };
        if is_static && !std::iter::successors(Some(from), base).any(|it| it == to.ty) {
            let (from, to) = (self.spell(from), self.spell(to.ty));
            return refuse!(self, Code::CannotConvert, span, "`{to}` is no base of `{from}`");
        }
        let ty = self.pointer_to(to.ty, span);
        self.construct(ty, &mut [pointer], span)
    }
}
