//! Calls of an interface's methods.

use ferrofx_base::{Code, Diagnostic, Version};
use ferrofx_ir::Hint;
use ferrofx_ir::types::{StructId, Type};

use super::place::{Access, Place, Root};
use super::{Lowerer, Result, uniforms};
use ferrofx_sema::hir::{Expr, ExprId, FunctionId, Modifiers};

impl Lowerer<'_, '_> {
    pub(super) fn dispatch(
        &mut self,
        expr: &Expr,
        method: FunctionId,
        arguments: &[ExprId],
    ) -> Result<()> {
        self.eval(arguments[0])?;
        let object = self.pop_place(expr.span)?;
        match (self.unit.types.get(object.ty), object.root) {
            (Type::Struct(class), _) => {
                self.call_with(expr, self.implementation(class, method), arguments, &[object])
            }
            (_, Root::Uniform(slot)) if self.profile.version == Version(5, 0) => {
                self.dispatch_dynamically(expr, method, arguments, slot)
            }
            _ => Err(self.lacks(
                Code::ClassNotKnown,
                expr.span,
                "a call through an interface whose class is not known",
            )),
        }
    }

    fn implementation(&self, class: StructId, method: FunctionId) -> FunctionId {
        let lineage =
            std::iter::successors(Some(class), |&class| self.unit.types.structs[class].base);
        let mut pairs = lineage.flat_map(|class| &self.unit[class].implementations);
        pairs.find(|pair| pair.0 == method).map_or(method, |pair| pair.1)
    }

    /// Inlines the method of every class that the application could bind, each in one arm of a switch.
    fn dispatch_dynamically(
        &mut self,
        expr: &Expr,
        method: FunctionId,
        arguments: &[ExprId],
        place: uniforms::Place,
    ) -> Result<()> {
        let (unit, span) = (self.unit, expr.span);
        let (slot, classes) = self.pipeline.get(span)?.uniforms.slot(&mut self.builder, place)?;
        let Some((&last, others)) = classes.split_last() else {
            let message = format!("no class implements `{}`", unit.name(unit[method].result.name));
            return Err(Diagnostic::error(Code::NoImplementingClass, span, message));
        };
        let mut places = vec![Place::new(Root::Uniform(place), place.ty)];
        for (&argument, parameter) in arguments.iter().zip(unit.parameters(method)).skip(1) {
            places.push(match parameter.modifiers.contains(Modifiers::OUT) {
                true => self.place(argument, Access::Write)?,
                false => self.temporary(argument)?,
            });
        }
        let (result, start) = (self.blank_slots(expr.ty, span)?, self.stack.len());
        let values: Vec<u32> = others.iter().map(|class| class.0).collect();
        let selector = slot.class(&mut self.builder);
        self.builder.begin_switch(selector, Hint::ForceCase, &values);
        for &class in &classes {
            let is_last = class == last;
            self.builder.begin_case(&[class.0][usize::from(is_last)..], is_last);
            let ty = unit.types.id_of_struct(class);
            let instance =
                self.pipeline.get(span)?.uniforms.instance(&mut self.builder, slot, place, ty);
            places[0] = Place::new(Root::Uniform(instance), ty);
            self.call_with(expr, self.implementation(class, method), arguments, &places)?;
            self.store(&result, span)?;
            self.stack.truncate(start);
        }
        self.builder.end_switch();
        self.load(&result, span)
    }
}
