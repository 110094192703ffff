//! Calls of an interface's methods.
//!
//! If the object's class is known, its method is inlined like any other. Otherwise the application binds the class,
//! and the method of every class that it could bind is inlined, each in one arm of a switch.

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir::Hint;
use ferrofx_ir::types::{StructId, Type};
use ferrofx_sema::hir::{ExprId, ExprKind, FunctionId, Modifiers};

use super::{Task, Walker};
use crate::Result;
use crate::interface::{InterfaceSlot, UniformPart};
use crate::place::{Access, Place, Root};

/// An open switch over classes.
pub(crate) struct Dispatch {
    object: UniformPart,
    slot: InterfaceSlot,
    classes: Vec<StructId>,
    result: Place,
}

impl Walker<'_, '_> {
    pub(super) fn dispatch(&mut self, site: ExprId) -> Result<()> {
        let (span, first) = (self.unit[site].span, self.operands.len());
        let object = self.places.pop_instance(span)?;
        self.operands.push(object);
        self.tasks.push(Task::DropOperands(first as u32));
        if let Type::Struct(class) = self.unit.types.get(object.ty) {
            return self.call_with(site, self.implementation(class, site), first..first + 1);
        } else if !matches!(object.root, Root::Uniform(_)) || !self.has(Features::CLASS_LINKAGE) {
            let what = "a call through an interface whose class is not known";
            return Err(self.values().lacks(Code::ClassNotKnown, span, what));
        }
        self.tasks.push(Task::OpenDispatch(site));
        let parameters = self.unit.parameters(self.method_of(site));
        for (&argument, parameter) in self.arguments(site).iter().zip(parameters).skip(1).rev() {
            match parameter.modifiers.contains(Modifiers::OUT) {
                true => self.then([Task::Place(argument, Access::Write)]),
                false => self.then([Task::Value(argument), Task::Save(argument)]),
            }
        }
        Ok(())
    }

    /// The places of the object and the arguments are the last operands.
    pub(super) fn open_dispatch(&mut self, site: ExprId) -> Result<()> {
        let (unit, span) = (self.unit, self.unit[site].span);
        let Root::Uniform(object) =
            self.operands[self.operands.len() - self.arguments(site).len()].root
        else {
            unreachable!("only a uniform has a class that the application binds")
        };
        let (slot, classes) = self.places.uniforms.slot(&mut self.places.values.builder, object)?;
        let Some((_, others)) = classes.split_last() else {
            let message = format!(
                "no class implements `{}`",
                unit.name(unit[self.method_of(site)].result.name)
            );
            return Err(Diagnostic::error(Code::NoImplementingClass, span, message));
        };
        let result = self.places.blank(unit[site].ty, span)?;
        let values: Vec<u32> = others.iter().map(|class| class.0).collect();
        let selector = slot.class(self.builder());
        self.builder().begin_switch(selector, Hint::ForceCase, &values);
        self.calls.dispatches.push(Dispatch { object, slot, classes, result });
        self.call_class(site, 0)
    }

    /// Ends the arm of the class before `at`, and starts that of the next.
    pub(super) fn call_class(&mut self, site: ExprId, at: usize) -> Result<()> {
        let (span, open) =
            (self.unit[site].span, self.calls.dispatches.last().expect("a dispatch is open"));
        let &Dispatch { object, slot, result, .. } = open;
        let (class, is_last) = (open.classes.get(at).copied(), at + 1 == open.classes.len());
        if at > 0 {
            self.places.store(&result, span)?;
            self.values().drop_value(result.ty);
        }
        let Some(class) = class else {
            self.calls.dispatches.pop();
            self.builder().end_switch();
            return self.places.load(&result, span);
        };
        self.builder().begin_case(&[class.0][usize::from(is_last)..], is_last);
        let ty = self.unit.types.id_of_struct(class);
        let instance =
            self.places.uniforms.instance(&mut self.places.values.builder, slot, object, ty);
        let given = self.operands.len() - self.arguments(site).len()..self.operands.len();
        self.operands[given.start] = Place::new(Root::Uniform(instance), ty);
        self.tasks.push(Task::CallClass { site, at: at as u32 + 1 });
        self.call_with(site, self.implementation(class, site), given)
    }

    fn method_of(&self, site: ExprId) -> FunctionId {
        match self.unit[site].kind {
            ExprKind::Call { function, .. } => function,
            kind => unreachable!("{kind:?} is no call"),
        }
    }

    fn implementation(&self, class: StructId, site: ExprId) -> FunctionId {
        let method = self.method_of(site);
        let lineage =
            std::iter::successors(Some(class), |&class| self.unit.types.structs[class].base);
        let mut pairs = lineage.flat_map(|class| &self.unit[class].implementations);
        pairs.find(|pair| pair.0 == method).map_or(method, |pair| pair.1)
    }
}
