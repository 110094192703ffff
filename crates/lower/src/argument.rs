//! Passing arguments to inlined calls, and their outputs back.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::Operand;
use ferrofx_ir::types::{Type, TypeId};

use super::call::Call;
use super::place::{Access, Place, Root};
use super::variable::Variable;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{Expr, ExprId, ExprKind, FunctionId, LocalId, Modifiers};

/// How deep an argument is searched for side effects.
const PLAIN_DEPTH: u32 = 4;

impl Lowerer<'_, '_> {
    /// A stream is `inout` in name only.
    pub(super) fn changes(&self, call: &Call, parameter: LocalId) -> bool {
        let is_written =
            call.binding_of(parameter).is_some_and(|at| self.variables.bindings[at].is_written);
        is_written && !self.is_stream(self.unit[parameter].ty)
    }

    fn is_stream(&self, ty: TypeId) -> bool {
        matches!(self.unit.types.get(ty), Type::Stream { .. })
    }

    /// Lets the callee work on the caller's own array or struct, where nothing can tell that from a copy.
    pub(super) fn pass_by_reference(
        &mut self,
        call: &Call,
        at: usize,
        arguments: &[ExprId],
    ) -> Result<bool> {
        let (unit, parameters) = (self.unit, self.unit.parameters(call.function));
        let ty = parameters[at].ty;
        if !matches!(unit.types.get(ty), Type::Array { .. } | Type::Struct(_))
            || !parameters[at].modifiers.contains(Modifiers::IN | Modifiers::OUT)
            || unit[arguments[at]].ty != ty
            || unit.uses_precise
        {
            return Ok(false);
        }
        let Some(local) = self.local_under(arguments[at]) else { return Ok(false) };
        let is_harmless = |(other, &argument): (usize, &ExprId)| {
            let is_output = parameters[other].modifiers.contains(Modifiers::OUT);
            let is_apart = || self.local_under(argument).is_some_and(|root| root != local);
            self.is_plain(argument, PLAIN_DEPTH) && (other == at || !is_output || is_apart())
        };
        if !arguments.iter().enumerate().all(is_harmless) {
            return Ok(false);
        }
        let place = self.place(arguments[at], Access::Write)?;
        let is_variable = match place.root {
            Root::Slots { .. } => true,
            Root::Memory(address) => !address.is_fixed,
            _ => false,
        };
        self.variables.bindings[call.bindings + at].place = is_variable.then_some(place);
        Ok(is_variable)
    }

    /// The local that a chain of fields and indices starts from.
    fn local_under(&self, mut place: ExprId) -> Option<LocalId> {
        loop {
            match self.unit[place].kind {
                ExprKind::Local(local) => return Some(local),
                ExprKind::Field { object, .. }
                | ExprKind::Index { object, .. }
                | ExprKind::Swizzle { object, .. } => place = object,
                _ => return None,
            }
        }
    }

    /// Whether an expression is shallow and changes nothing.
    fn is_plain(&self, id: ExprId, depth: u32) -> bool {
        let is_plain = |operand| depth > 0 && self.is_plain(operand, depth - 1);
        match self.unit[id].kind {
            ExprKind::Literal(_)
            | ExprKind::Constant(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_) => true,
            ExprKind::Field { object: operand, .. }
            | ExprKind::Swizzle { object: operand, .. }
            | ExprKind::Convert(operand)
            | ExprKind::Unary(_, operand) => is_plain(operand),
            ExprKind::Index { object: a, index: b } | ExprKind::Binary(_, a, b) => {
                is_plain(a) && is_plain(b)
            }
            _ => false,
        }
    }

    /// Binds parameter `at`. `object` is the argument's place, if that is known already.
    pub(super) fn pass(
        &mut self,
        call: &Call,
        at: usize,
        argument: ExprId,
        object: Option<&Place>,
    ) -> Result<()> {
        let parameter = LocalId((call.locals.start + at) as u32);
        let declaration = &self.unit[parameter];
        let is_output =
            declaration.modifiers.contains(Modifiers::OUT) && !self.is_stream(declaration.ty);
        let place = if is_output || object.is_some() {
            self.pass_place(call, at, argument, object)?
        } else if self
            .as_array(declaration.ty)
            .is_some_and(|(_, length)| length == 0 || self.unit[argument].ty != declaration.ty)
        {
            self.pass_range(call, parameter, argument)?
        } else {
            self.initialise(
                Variable::Local(parameter),
                Some(argument),
                self.changes(call, parameter),
            )?
        };
        self.variables.bindings[call.bindings + at].place = Some(place);
        Ok(())
    }

    fn pass_range(&mut self, call: &Call, parameter: LocalId, argument: ExprId) -> Result<Place> {
        let place = self.place(argument, Access::Read)?;
        if self.changes(call, parameter) || !matches!(place.root, Root::Uniform(_)) {
            let message = "an array of another length must be a uniform, and stay unchanged";
            return Err(Diagnostic::error(Code::CannotConvert, self.unit[argument].span, message));
        }
        Ok(Place { ty: self.unit[parameter].ty, ..place })
    }

    fn pass_place(
        &mut self,
        call: &Call,
        at: usize,
        argument: ExprId,
        object: Option<&Place>,
    ) -> Result<Place> {
        let parameter = LocalId((call.locals.start + at) as u32);
        let (declaration, variable) = (&self.unit[parameter], Variable::Local(parameter));
        let target = match object {
            Some(object) => *object,
            None => self.place(argument, Access::Write)?,
        };
        if declaration.modifiers.contains(Modifiers::IN) {
            self.load(&target, self.unit[argument].span)?;
            self.convert(target.ty, declaration.ty);
        } else {
            self.push_unset(variable)?;
        }
        let is_constant = matches!(target.root, Root::Saved { .. } | Root::Uniform(_));
        if declaration.modifiers.contains(Modifiers::OUT) && !is_constant {
            self.variables.bindings[call.bindings + call.locals.len() + at].place = Some(target);
        }
        self.bind(variable, true)
    }

    pub(super) fn copy_outputs(
        &mut self,
        call: &Expr,
        function: FunctionId,
        bindings: usize,
    ) -> Result<()> {
        let (targets, top) = (bindings + self.unit[function].locals.len(), self.stack.len());
        for (at, parameter) in self.unit.parameters(function).iter().enumerate() {
            let places = [bindings + at, targets + at].map(|at| self.variables.bindings[at].place);
            let [Some(source), Some(mut target)] = places else { continue };
            self.load(&source, call.span)?;
            let is_unset = |&lane: &Operand| self.is_unset(lane);
            if !parameter.modifiers.contains(Modifiers::IN)
                && parameter.ty.numeric_scalar().is_some()
                && self.builder.is_reachable()
                && self.stack[top..].iter().any(is_unset)
            {
                let name = self.unit.name(parameter.name);
                let message = format!("the `out` parameter `{name}` is not completely set");
                self.messages.push(Diagnostic::error(Code::OutputNotSet, parameter.span, message));
            }
            if parameter.ty.numeric_scalar().is_none()
                && self.components(target.ty) > self.stack.len() - top
            {
                // A base's method changes only the base's part.
                target.ty = parameter.ty;
            }
            self.convert(parameter.ty, target.ty);
            self.store(&target, call.span)?;
            self.stack.truncate(top);
        }
        self.variables.bindings.truncate(bindings);
        Ok(())
    }
}
