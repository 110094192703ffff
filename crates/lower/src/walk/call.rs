//! Inlined calls, and the call of the entry point.
//!
//! A call is first *being passed* its arguments, which are evaluated among the caller's locals, and then *being
//! inlined*. A `return` before the end of a body is an exit from a block around it, with the result in variables.

use std::ops::Range;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span, limits};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{Label, Operand};
use ferrofx_sema::hir::{
    ExprId, ExprKind, FunctionId, LocalId, Modifiers, Owner, StmtId, StmtKind, Write,
};

use super::dispatch::Dispatch;
use super::task::Home;
use super::{Task, Walker, past_limit};
use crate::Result;
use crate::interface::UniformPart;
use crate::journal::journaled;
use crate::place::{Place, Root};
use crate::policy::InlinedCopy;

journaled! {
    #[derive(Default)]
    pub(crate) struct Calls {
        rewound {
            pub(super) passing: Vec<Call>,
            pub(super) inlining: Vec<Call>,
            pub(super) dispatches: Vec<Dispatch>,
        }
    }
}

impl Calls {
    /// The call whose arguments are being passed, or whose outputs are being copied back.
    pub(super) fn callee(&self) -> &Call {
        self.passing.last().expect("a call is open")
    }
}

pub(crate) struct Call {
    pub(super) function: FunctionId,
    /// The call in the source, or none for the entry point's.
    pub(super) site: Option<Span>,
    pub(super) locals: Range<usize>,
    /// Where its locals start in `Walker::locals`. After them comes the place of each `out` argument.
    pub(super) first_local: usize,
    /// The places of its first arguments among `Walker::operands`, if they have been evaluated already.
    pub(super) given: Range<usize>,
    pub(super) copy: InlinedCopy,
    caller: InlinedCopy,
    kept_loops: u32,
    /// For a function that returns early: the end of its body, and the place of its result.
    early_exit: Option<(Label, Place)>,
    /// Where its own conditions start among those that are refuted.
    pub(super) first_refuted: usize,
    /// If it gives a value but does not end in a `return`: how many loops and switches are open around it.
    pub(super) open_ended_at: Option<usize>,
}

impl Call {
    #[inline]
    pub(super) fn index_of(&self, local: LocalId) -> Option<usize> {
        let local = local.0 as usize;
        self.locals.contains(&local).then(|| self.first_local + local - self.locals.start)
    }

    pub(super) fn parameter(&self, at: usize) -> LocalId {
        LocalId((self.locals.start + at) as u32)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LocalState {
    pub(super) place: Option<Place>,
    pub(super) is_written: bool,
}

/// What the pipeline gives to a parameter of an entry point.
pub(crate) enum EntryArgument {
    Lanes(Vec<Operand>),
    Uniform(UniformPart),
    Expr(ExprId),
    /// Storage outside the shader, which the parameter names.
    Place(Place),
    Out,
}

impl Walker<'_, '_> {
    /// Runs the statics' initialisers and then `function`. Gives its result, and the last value of
    /// each `out` parameter.
    pub fn run_entry(
        &mut self,
        function: FunctionId,
        arguments: Vec<EntryArgument>,
    ) -> Result<(Vec<Operand>, Vec<Vec<Operand>>)> {
        let (unit, span) = (self.unit, self.unit[function].result.span);
        for parameter in unit.parameters(function) {
            if self.has_no_length(parameter.ty) && !self.places.holds_objects(parameter.ty) {
                let message = "this array needs a length, as no call gives it one";
                return Err(Diagnostic::error(Code::MissingLength, parameter.span, message));
            }
        }
        self.begin_debugging(function);
        self.initialise_statics()?;
        if self.is_debugging() {
            self.record_statics();
        }
        self.open_call(function, None, self.copy, 0..0)?;
        for (parameter, argument) in unit[function].parameters.ids().zip(arguments) {
            self.run(|walker| walker.pass_to_entry(parameter, argument, span))?;
        }
        self.run(Walker::inline)?;
        let links = self.places.io.interface().links.as_ref();
        if let Some(record) = links.and_then(|links| links.prototype.result) {
            self.places.store(&Place::record(record, unit[function].result.ty), span)?;
        }
        let result = std::mem::take(&mut self.values().stack);
        let mut outputs = Vec::with_capacity(unit[function].parameters.len());
        for (at, parameter) in unit.parameters(function).iter().enumerate() {
            let place = self.locals[self.calls.callee().first_local + at].place;
            let is_written_at_once =
                |it: &Place| matches!(it.root, Root::Record { .. } | Root::MeshArray(_));
            if let Some(place) = place.filter(|it| {
                parameter.modifiers.contains(Modifiers::OUT) && !is_written_at_once(it)
            }) {
                self.places.load(&place, span)?;
            }
            outputs.push(std::mem::take(&mut self.values().stack));
        }
        self.values().reset_flags();
        Ok((result, outputs))
    }

    fn pass_to_entry(
        &mut self,
        parameter: LocalId,
        argument: EntryArgument,
        span: Span,
    ) -> Result<()> {
        let (home, changes) = (Home::Parameter(parameter), self.changes(parameter));
        match argument {
            EntryArgument::Lanes(lanes) => self.values().stack.extend(lanes),
            EntryArgument::Uniform(uniform) => {
                self.check_uniform_double(parameter)?;
                let place = Place::new(Root::Uniform(uniform), self.unit[parameter].ty);
                if !changes {
                    self.note_place(home, place);
                    return Ok(());
                }
                self.places.load(&place, span)?;
            }
            EntryArgument::Expr(value) => return self.initialise(home, Some(value), changes),
            // An input that the shader changes is its own copy.
            EntryArgument::Place(place)
                if changes && !self.unit[parameter].modifiers.contains(Modifiers::OUT) =>
            {
                self.places.load(&place, span)?
            }
            EntryArgument::Place(place) => {
                self.note_place(home, place);
                return Ok(());
            }
            EntryArgument::Out => return self.initialise(home, None, true),
        }
        self.bind(home, changes)
    }

    /// Since June 2010, shader models 1 to 3 can declare such a parameter but not name it.
    fn check_uniform_double(&self, parameter: LocalId) -> Result<()> {
        let values = &self.places.values;
        if self.unit[parameter].ty.numeric_scalar() == Some(Scalar::Double)
            && values.profile.has(Features::REGISTER_SETS)
            && !values.flags.contains(CompileFlags::JUNE_2010)
            && let Some(named) = self
                .unit
                .exprs
                .iter()
                .find(|it| matches!(it.kind, ExprKind::Local(id) if id == parameter))
        {
            return Err(values.lacks(Code::DoublesUnsupported, named.span, "doubles"));
        }
        Ok(())
    }

    pub(super) fn call(&mut self, site: ExprId, function: FunctionId) -> Result<()> {
        if let Owner::Interface(_) = self.unit[function].owner {
            self.then([Task::Value(self.arguments(site)[0]), Task::Dispatch(site)]);
            return Ok(());
        }
        self.call_with(site, function, 0..0)
    }

    /// See [`Call::given`].
    pub(super) fn call_with(
        &mut self,
        site: ExprId,
        function: FunctionId,
        given: Range<usize>,
    ) -> Result<()> {
        self.open_call(
            function,
            Some(self.unit[site].span),
            self.copy.call(site, function),
            given,
        )?;
        self.then([Task::Pass { site, at: 0 }, Task::CopyOutputs(site)]);
        Ok(())
    }

    fn open_call(
        &mut self,
        id: FunctionId,
        site: Option<Span>,
        copy: InlinedCopy,
        given: Range<usize>,
    ) -> Result<()> {
        let (unit, function) = (self.unit, &self.unit[id]);
        let (name, span) =
            (|| unit.name(function.result.name), site.unwrap_or(function.result.span));
        let is_import = function.owner == Owner::None && self.places.io.linking.is_some();
        if function.body.is_none() && !is_import {
            return Err(Diagnostic::error(
                Code::MissingResult,
                span,
                format!("`{}` has no body", name()),
            ));
        } else if self.calls.inlining.iter().any(|open| open.function == id) {
            let message = format!("`{}` calls itself, and a shader has no stack", name());
            return Err(Diagnostic::error(Code::Recursion, span, message));
        } else if self.calls.inlining.len() + self.loops.len() + self.branches.depth()
            >= limits::INLINED_NESTING
        {
            return Err(past_limit(
                span,
                limits::INLINED_NESTING,
                "levels of calls, branches and loops",
            ));
        }
        let (locals, first_local) = (function.locals.range(), self.locals.len());
        self.values().work += locals.len();
        self.locals.resize(first_local + locals.len() + function.parameters.len());
        let (caller, kept_loops) = (self.copy, 0);
        let call = Call {
            function: id,
            site,
            locals,
            first_local,
            given,
            copy,
            caller,
            kept_loops,
            early_exit: None,
            first_refuted: 0,
            open_ended_at: None,
        };
        for write in &unit[function.writes] {
            if let Write::Local(local) = *write
                && let Some(at) = call.index_of(local)
            {
                self.locals.change(at).is_written = true;
            }
        }
        self.calls.passing.push(call);
        Ok(())
    }

    /// Starts on the body of the call whose arguments have been passed.
    pub(super) fn inline(&mut self) -> Result<()> {
        let function = &self.unit[self.calls.callee().function];
        let Some(body) = function.body else { return self.call_import() };
        let mut call = self.calls.passing.pop().expect("a call is open");
        let is_open_ended = !self.ends_in_return(call.function);
        call.first_refuted = self.branches.refuted.len();
        if is_open_ended && function.result.ty != TypeId::VOID {
            call.open_ended_at = Some(self.open_loops_and_switches());
        }
        if function.returns_early || is_open_ended {
            let result = self.places.blank(function.result.ty, function.result.span)?;
            call.early_exit = Some((self.builder().begin_block(), result));
        }
        (call.kept_loops, self.copy) = (self.kept_loops, call.copy);
        self.calls.inlining.push(call);
        self.values().call_depth += 1;
        if self.is_debugging() {
            self.record_call();
        }
        self.then([Task::Statements(body), Task::Leave { start: self.stack_height() }]);
        Ok(())
    }

    fn ends_in_return(&self, function: FunctionId) -> bool {
        let last = self.unit[function].body.and_then(|body| self.unit[body].last());
        last.is_some_and(|&last| matches!(self.unit[last].kind, StmtKind::Return(_)))
    }

    pub(super) fn leave(&mut self, start: usize) -> Result<()> {
        let call = self.calls.inlining.pop().expect("a call is being inlined");
        let result = &self.unit[call.function].result;
        self.branches.refuted.truncate(call.first_refuted);
        // A loop may return in an iteration that it is sure to have.
        let falls_out = !self.ends_in_return(call.function)
            && self.is_reachable()
            && self.kept_loops == call.kept_loops;
        if falls_out && result.ty != TypeId::VOID {
            let message =
                format!("some path through `{}` returns no value", self.unit.name(result.name));
            return Err(Diagnostic::error(Code::MissingResult, result.span, message));
        } else if let Some((_, place)) = call.early_exit {
            self.builder().end_block();
            self.places.load(&place, result.span)?;
        } else if self.values().stack.len() == start && result.ty != TypeId::VOID {
            // Control does not reach the `return`.
            let error =
                Diagnostic::error(Code::NeverEnds, result.span, "this function never returns");
            self.values().push_deferred_error(result.ty, error);
        }
        self.values().mark_precise(result.ty, result.modifiers.contains(Modifiers::PRECISE), start);
        self.values().call_depth -= 1;
        match call.site {
            _ if !self.is_debugging() => {}
            Some(_) => self.builder().close_scope(),
            None => self.record_result(result, start),
        }
        self.copy = call.caller;
        self.calls.passing.push(call);
        Ok(())
    }

    /// The value of the `return` statement `id`, if it has one, lies from `start`.
    pub(super) fn finish_return(&mut self, id: StmtId, start: usize) -> Result<()> {
        let Some((end, result)) = self.calls.inlining.last().and_then(|call| call.early_exit)
        else {
            return Ok(());
        };
        if self.calls.inlining.len() == 1 && self.values().is_conditional() {
            let met = self.places.uniforms.resource_count();
            self.places.io.settings().resources_before_return.get_or_insert(met);
        }
        if let StmtKind::Return(Some(_)) = self.unit[id].kind {
            self.places.store(&result, self.unit[id].span)?;
        }
        self.values().stack.truncate(start);
        self.builder().exit(end);
        Ok(())
    }
}
