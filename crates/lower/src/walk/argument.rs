//! Passing arguments to inlined calls, and their outputs back.

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_sema::hir::{Declaration, ExprId, ExprKind, LocalId, Modifiers, Owner};

use super::task::Home;
use super::{Task, Walker};
use crate::Result;
use crate::place::{Access, Place, Root};
use crate::policy::Variable;

/// How deep an argument is searched for side effects.
const PLAIN_DEPTH: u32 = 4;

impl<'a> Walker<'_, 'a> {
    pub(super) fn arguments(&self, site: ExprId) -> &'a [ExprId] {
        match self.unit[site].kind {
            ExprKind::Call { arguments, .. } => &self.unit[arguments],
            kind => unreachable!("{kind:?} is no call"),
        }
    }

    /// Of a parameter of the call that is being passed its arguments. A stream is `inout` in name only.
    pub(super) fn changes(&self, parameter: LocalId) -> bool {
        let is_written =
            self.calls.callee().index_of(parameter).is_some_and(|at| self.locals[at].is_written);
        is_written && !self.is_stream(self.unit[parameter].ty)
    }

    pub(super) fn has_no_length(&self, ty: TypeId) -> bool {
        matches!(self.unit.types.get(ty), Type::Array { length: 0, .. })
    }

    fn is_stream(&self, ty: TypeId) -> bool {
        matches!(self.unit.types.get(ty), Type::Stream { .. })
    }

    /// For DXIL, DXC evaluates a method's object, and then a call's arguments from right to left.
    pub(super) fn reverses_arguments(&self) -> bool {
        !self.unit.is_for_spirv && self.places.profile.has(Features::DXIL)
    }

    /// Whether it is sure to make no difference in which order these are evaluated.
    pub(super) fn are_independent(
        &self,
        mut arguments: impl ExactSizeIterator<Item = ExprId>,
    ) -> bool {
        arguments.len() < 2 || arguments.all(|it| self.is_plain(it, PLAIN_DEPTH))
    }

    /// `passed` arguments have been passed already.
    pub(super) fn pass(&mut self, site: ExprId, passed: usize) -> Result<()> {
        let arguments = self.arguments(site);
        if passed == arguments.len() {
            return self.inline();
        }
        self.tasks.push(Task::Pass { site, at: passed as u32 + 1 });
        let call = self.calls.callee();
        let objects = usize::from(matches!(self.unit[call.function].owner, Owner::Struct(_)));
        let at = match passed.checked_sub(objects) {
            Some(others) if self.reverses_arguments() => arguments.len() - 1 - others,
            _ => passed,
        };
        let argument = arguments[at];
        let (parameter, declaration) = (call.parameter(at), &self.unit[call.parameter(at)]);
        if let Some(given) = call.given.clone().nth(at) {
            self.operands.push(self.operands[given]);
            return self.pass_place(argument, at, false);
        }
        let is_range = |(_, length)| length == 0 || self.unit[argument].ty != declaration.ty;
        let is_object = at < objects;
        if declaration.modifiers.contains(Modifiers::GROUPSHARED)
            || is_object && !self.unit.dialect.is_fxc()
        {
            let is_output = declaration.modifiers.contains(Modifiers::OUT);
            self.tasks.push(Task::PassReference { argument, at: at as u32 });
            self.place(argument, if is_output { Access::Write } else { Access::Read })
        } else if declaration.modifiers.contains(Modifiers::OUT)
            && self.has_no_length(declaration.ty)
        {
            self.tasks.push(Task::PassRange { argument, at: at as u32 });
            self.place(argument, Access::Write)
        } else if declaration.modifiers.contains(Modifiers::OUT) && !self.is_stream(declaration.ty)
        {
            let may_refer = call.given.is_empty() && self.may_refer(self.arguments(site), at);
            self.tasks.push(Task::PassPlace { argument, at: at as u32, may_refer });
            self.place(argument, Access::Write)
        } else if self.places.values.as_array(declaration.ty).is_some_and(is_range) {
            self.tasks.push(Task::PassRange { argument, at: at as u32 });
            self.place(argument, Access::Read)
        } else {
            self.initialise(Home::Parameter(parameter), Some(argument), self.changes(parameter))
        }
    }

    /// Whether the callee can work on the caller's own array or struct, as nothing could tell that from a copy.
    fn may_refer(&self, arguments: &[ExprId], at: usize) -> bool {
        let (unit, parameters) = (self.unit, self.unit.parameters(self.calls.callee().function));
        let ty = parameters[at].ty;
        let is_candidate = matches!(unit.types.get(ty), Type::Array { .. } | Type::Struct(_))
            && parameters[at].modifiers & (Modifiers::IN | Modifiers::PRECISE) == Modifiers::IN
            && unit[arguments[at]].ty == ty
            && !self.places.rounds.needs_exact_floats();
        let Some(local) = self.local_under(arguments[at]).filter(|_| is_candidate) else {
            return false;
        };
        arguments.iter().enumerate().all(|(other, &argument)| {
            let is_output = parameters[other].modifiers.contains(Modifiers::OUT);
            let is_apart = || self.local_under(argument).is_some_and(|root| root != local);
            self.is_plain(argument, PLAIN_DEPTH) && (other == at || !is_output || is_apart())
        })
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

    /// The callee works on the argument's own place, which other threads may share. What is read-only is copied
    /// for a callee that changes it.
    pub(super) fn pass_reference(&mut self, argument: ExprId, at: usize) -> Result<()> {
        let (place, parameter) = (self.pop_place(), self.calls.callee().parameter(at));
        let is_writable =
            place.is_variable() || matches!(place.root, Root::Elements(_) | Root::Texel { .. });
        if place.ty == self.unit[parameter].ty && (is_writable || !self.changes(parameter)) {
            self.note_place(Home::Parameter(parameter), place);
            return Ok(());
        }
        self.operands.push(place);
        self.pass_place(argument, at, false)
    }

    pub(super) fn pass_range(&mut self, argument: ExprId, at: usize) -> Result<()> {
        let (place, parameter) = (self.pop_place(), self.calls.callee().parameter(at));
        let Declaration { ty, modifiers, .. } = self.unit[parameter];
        if self.has_no_length(ty) && !self.unit.dialect.is_fxc() {
            // The parameter has the length of its argument, and is a copy only if a change must not reach that.
            let is_copy = self.changes(parameter) && !modifiers.contains(Modifiers::OUT);
            if is_copy {
                let what = "a change of an `in` parameter that is an array without a length";
                return Err(Diagnostic::not_implemented(self.unit[argument].span, what));
            } else if !matches!(place.root, Root::Uniform(_)) || !self.places.holds_objects(ty) {
                self.note_place(Home::Parameter(parameter), place);
                return Ok(());
            }
        }
        if self.changes(parameter) || !matches!(place.root, Root::Uniform(_)) {
            let message = "an array of another length must be a uniform, and stay unchanged";
            return Err(Diagnostic::error(Code::CannotConvert, self.unit[argument].span, message));
        }
        self.note_place(Home::Parameter(parameter), Place { ty: self.unit[parameter].ty, ..place });
        Ok(())
    }

    pub(super) fn pass_place(
        &mut self,
        argument: ExprId,
        at: usize,
        may_refer: bool,
    ) -> Result<()> {
        let (target, call) = (self.pop_place(), self.calls.callee());
        let (parameter, output) = (call.parameter(at), call.first_local + call.locals.len() + at);
        let declaration = &self.unit[parameter];
        let is_write_only = matches!(target.root, Root::MeshArray(_));
        if may_refer && target.is_variable() || is_write_only {
            self.note_place(Home::Parameter(parameter), target);
            return Ok(());
        } else if declaration.modifiers.contains(Modifiers::IN) {
            self.places.load(&target, self.unit[argument].span)?;
            self.places.convert(target.ty, declaration.ty);
        } else {
            self.places.push_unset(Variable::Local(parameter))?;
        }
        let is_constant = matches!(target.root, Root::Saved { .. } | Root::Uniform(_));
        if declaration.modifiers.contains(Modifiers::OUT) && !is_constant {
            self.locals.change(output).place = Some(target);
        }
        self.bind(Home::Parameter(parameter), true)
    }

    pub(super) fn copy_outputs(&mut self, site: ExprId) -> Result<()> {
        let (call, span) =
            (self.calls.passing.pop().expect("a call has ended"), self.unit[site].span);
        let (targets, top) = (call.first_local + call.locals.len(), self.values().stack.len());
        for (at, parameter) in self.unit.parameters(call.function).iter().enumerate() {
            let Some(mut target) = self.locals[targets + at].place else { continue };
            let Some(source) = self.locals[call.first_local + at].place else { continue };
            self.places.load(&source, span)?;
            let values = &mut self.places.values;
            let is_numeric = parameter.ty.numeric_scalar().is_some();
            if is_numeric
                && values.follows_fxc()
                && !parameter.modifiers.contains(Modifiers::IN)
                && values.builder.is_reachable()
                && values.stack[top..].iter().any(|&lane| values.is_unset(lane))
            {
                let message = format!(
                    "the `out` parameter `{}` is not completely set",
                    self.unit.name(parameter.name)
                );
                values.messages.push(Diagnostic::error(
                    Code::OutputNotSet,
                    parameter.span,
                    message,
                ));
            }
            if !is_numeric && values.components(target.ty) > values.stack.len() - top {
                // A base's method changes only the base's part.
                target.ty = parameter.ty;
            }
            self.places.convert(parameter.ty, target.ty);
            self.places.store(&target, span)?;
            self.values().stack.truncate(top);
        }
        self.locals.resize(call.first_local);
        Ok(())
    }
}
