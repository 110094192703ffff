//! Inlined calls, and the call of the entry point.

use ferrofx_base::{Code, Diagnostic, Span};
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Kind, Label, Operand, Ty};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::place::{Place, Root};
use super::value::kind_of;
use super::variable::{Binding, Variable};
use super::{Lowerer, Result, uniforms};
use ferrofx_sema::hir::{
    Declaration, Expr, ExprId, FunctionId, GlobalId, LocalId, Modifiers, Owner, StmtKind, Write,
};

/// A call that is being inlined.
pub(super) struct Call {
    pub function: FunctionId,
    pub locals: std::ops::Range<usize>,
    /// Where its locals start in `Variables::bindings`.
    pub bindings: usize,
    /// For a function that returns early: the end of its body, and the place of its result.
    early_exit: Option<(Label, Place)>,
}

impl Call {
    #[inline]
    pub fn binding_of(&self, local: LocalId) -> Option<usize> {
        let local = local.0 as usize;
        self.locals.contains(&local).then(|| self.bindings + local - self.locals.start)
    }
}

/// What the pipeline gives to a parameter of an entry point.
pub(super) enum EntryArgument {
    Lanes(Vec<Operand>),
    Uniform(uniforms::Place),
    Expr(ExprId),
    Out,
}

impl Lowerer<'_, '_> {
    /// Runs the statics' initialisers and then `function`. Gives its result, and the last value of
    /// each `out` parameter.
    pub(super) fn run_entry(
        &mut self,
        function: FunctionId,
        arguments: Vec<EntryArgument>,
    ) -> Result<(Vec<Operand>, Vec<Vec<Operand>>)> {
        let (unit, span) = (self.unit, self.unit[function].result.span);
        self.initialise_statics()?;
        let call = self.open_call(function, span)?;
        for (at, (parameter, argument)) in
            unit[function].parameters.ids().zip(arguments).enumerate()
        {
            let variable = Variable::Local(parameter);
            let changes = self.changes(&call, parameter);
            let place = match argument {
                EntryArgument::Lanes(lanes) => {
                    self.stack.extend(lanes);
                    self.bind(variable, changes)?
                }
                EntryArgument::Uniform(uniform) => {
                    let place = Place::new(Root::Uniform(uniform), unit[parameter].ty);
                    match changes {
                        true => self.load(&place, span).and_then(|()| self.bind(variable, true))?,
                        false => place,
                    }
                }
                EntryArgument::Expr(value) => self.initialise(variable, Some(value), changes)?,
                EntryArgument::Out => self.initialise(variable, None, true)?,
            };
            self.variables.bindings[call.bindings + at].place = Some(place);
        }
        let bindings = call.bindings;
        self.inline(call)?;
        let result = std::mem::take(&mut self.stack);
        let mut outputs = Vec::with_capacity(unit[function].parameters.len());
        for (at, parameter) in unit.parameters(function).iter().enumerate() {
            let place = self.variables.bindings[bindings + at].place;
            if let Some(place) = place.filter(|_| parameter.modifiers.contains(Modifiers::OUT)) {
                self.load(&place, span)?;
            }
            outputs.push(std::mem::take(&mut self.stack));
        }
        self.builder.set_flags(self.mode);
        Ok((result, outputs))
    }

    pub(super) fn call(
        &mut self,
        expr: &Expr,
        function: FunctionId,
        arguments: &[ExprId],
    ) -> Result<()> {
        match self.unit[function].owner {
            Owner::Interface(_) => self.dispatch(expr, function, arguments),
            _ => self.call_with(expr, function, arguments, &[]),
        }
    }

    /// `places` are those of the first arguments, which have been evaluated already.
    pub(super) fn call_with(
        &mut self,
        expr: &Expr,
        function: FunctionId,
        arguments: &[ExprId],
        places: &[Place],
    ) -> Result<()> {
        let call = self.open_call(function, expr.span)?;
        let bindings = call.bindings;
        // After the call's own bindings comes one for the place of each `out` argument.
        self.variables
            .bindings
            .resize(bindings + call.locals.len() + arguments.len(), Binding::default());
        for (at, &argument) in arguments.iter().enumerate() {
            if !places.is_empty() || !self.pass_by_reference(&call, at, arguments)? {
                self.pass(&call, at, argument, places.get(at))?;
            }
        }
        self.inline(call)?;
        self.copy_outputs(expr, function, bindings)
    }

    fn open_call(&mut self, id: FunctionId, span: Span) -> Result<Call> {
        let (unit, function) = (self.unit, &self.unit[id]);
        let name = || unit.name(function.result.name);
        if function.body.is_none() {
            return Err(Diagnostic::error(
                Code::MissingResult,
                span,
                format!("`{}` has no body", name()),
            ));
        }
        if self.calls.iter().any(|open| open.function == id) {
            let message = format!("`{}` calls itself, and a shader has no stack", name());
            return Err(Diagnostic::error(Code::Recursion, span, message));
        }
        let (locals, bindings) = (function.locals.range(), self.variables.bindings.len());
        self.work += locals.len();
        self.variables.bindings.resize(bindings + locals.len(), Binding::default());
        let call = Call { function: id, locals, bindings, early_exit: None };
        for write in &unit[function.writes] {
            if let Write::Local(local) = *write
                && let Some(at) = call.binding_of(local)
            {
                self.variables.bindings[at].is_written = true;
            }
        }
        Ok(call)
    }

    /// Lowers the body, and pushes the result.
    fn inline(&mut self, mut call: Call) -> Result<()> {
        let (unit, start) = (self.unit, self.stack.len());
        let function = &unit[call.function];
        let body = function.body.map_or(&[][..], |body| &unit[body]);
        let ends_in_return =
            body.last().is_some_and(|&last| matches!(unit[last].kind, StmtKind::Return(_)));
        if function.returns_early || !ends_in_return {
            call.early_exit = Some(self.open_early_exit(call.function)?);
        }
        let loops = self.loops.kept;
        self.calls.push(call);
        self.statements(body)?;
        // A loop may return in a turn that it is sure to have.
        let falls_out = !ends_in_return && self.builder.is_reachable() && self.loops.kept == loops;
        if falls_out && function.result.ty != TypeId::VOID {
            return Err(self.missing_return(&function.result));
        }
        self.close_call(start)
    }

    #[cold]
    fn missing_return(&self, result: &Declaration) -> Diagnostic {
        let message =
            format!("some path through `{}` returns no value", self.unit.name(result.name));
        Diagnostic::error(Code::MissingResult, result.span, message)
    }

    fn open_early_exit(&mut self, function: FunctionId) -> Result<(Label, Place)> {
        let result = &self.unit[function].result;
        let place = self.blank_slots(result.ty, result.span)?;
        Ok((self.builder.begin_block(), place))
    }

    /// Variables for a result that several paths give.
    pub(super) fn blank_slots(&mut self, ty: TypeId, span: Span) -> Result<Place> {
        self.afford(ty, span)?;
        self.for_each_leaf(ty, &mut |this, leaf| {
            let kind = leaf.numeric_scalar().map_or(Kind::Int, kind_of);
            let lane = Operand::undefined(Ty::new(kind, 1));
            this.stack.resize(this.stack.len() + this.components(leaf), lane);
        });
        Ok(self.make_slots(ty, None))
    }

    fn close_call(&mut self, start: usize) -> Result<()> {
        let Some(call) = self.calls.pop() else { return Ok(()) };
        let result = &self.unit[call.function].result;
        if let Some((_, place)) = call.early_exit {
            self.builder.end_block();
            self.load(&place, result.span)?;
        } else if self.stack.len() == start && result.ty != TypeId::VOID {
            // Control does not reach the `return`.
            self.push_fault(
                result.ty,
                Diagnostic::error(Code::NeverEnds, result.span, "this function never returns"),
            );
        }
        if self.unit.uses_precise {
            self.mark_precise_parts(
                result.ty,
                result.modifiers.contains(Modifiers::PRECISE),
                start,
            );
        }
        Ok(())
    }

    pub(super) fn lower_return(&mut self, value: Option<ExprId>, span: Span) -> Result<()> {
        let start = self.stack.len();
        if let Some(value) = value {
            self.eval(value)?;
        }
        if let Some((label, result)) = self.calls.last().and_then(|call| call.early_exit) {
            if value.is_some() {
                self.store(&result, span)?;
            }
            self.stack.truncate(start);
            if self.calls.len() == 1
                && self.is_conditional()
                && let Some(pipeline) = &mut self.pipeline.0
            {
                let met = pipeline.uniforms.resource_count();
                pipeline.io.settings().resources_before_return.get_or_insert(met);
            }
            self.builder.exit(label);
        }
        Ok(())
    }

    /// The statics that `function`, or anything that it calls, may assign.
    pub(super) fn statics_written(&self, roots: &[Write]) -> SmallVec<[GlobalId; 4]> {
        let (unit, mut statics) = (self.unit, SmallVec::new());
        let mut seen = FxHashSet::default();
        let mut lists = SmallVec::<[&[Write]; 8]>::from_slice(&[roots]);
        while let Some(writes) = lists.pop() {
            for &write in writes {
                match write {
                    Write::Global(global) => statics.push(global),
                    Write::Call(function) if seen.insert(function) => {
                        lists.push(&unit[unit[function].writes]);
                        if let Owner::Interface(_) = unit[function].owner {
                            let pairs =
                                unit.structs.iter().flat_map(|class| &class.implementations);
                            let own = pairs.filter(|pair| pair.0 == function);
                            lists.extend(own.map(|pair| &unit[unit[pair.1].writes]));
                        }
                    }
                    Write::Call(_) | Write::Local(_) => {}
                }
            }
        }
        statics
    }
}
