//! Records [`DebugInfo`] while code is built, and carries it through a rebuild.
//!
//! A component of a source variable that can change *watches* a lane of a [`Var`]. Whatever changes that lane, be it an
//! assignment, the end of an arm or a merge, then leaves a note. Scopes nest, so the components in scope are a stack.

use ferrofx_base::Span;

use super::vars::{Mark, VarLanes};
use super::{Builder, Var};
use crate::debug::{
    Binding, Context, DeadCode, DebugInfo, Event, Function, FunctionId, Note, Scope, ScopeId,
    Variable, VariableId,
};
use crate::{Body, Op, Operand, Value};

pub(super) struct Recorder {
    info: DebugInfo,
    context: Context,
    open: Vec<OpenScope>,
    in_scope: Vec<Component>,
    /// For each `Var`, the last of `in_scope` that watches it.
    watchers: Vec<Option<u32>>,
}

struct OpenScope {
    /// Where its components start in `Recorder::in_scope`.
    first: usize,
    outer: Context,
}

struct Component {
    variable: VariableId,
    component: u32,
    watched: Option<(Var, usize)>,
    /// The one before it that watches the same `Var`.
    earlier: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct DebugMark {
    context: Context,
    scopes: usize,
    variables: usize,
    notes: usize,
    open: usize,
    in_scope: usize,
}

impl Recorder {
    fn new(info: DebugInfo, context: Context) -> Box<Recorder> {
        let (open, in_scope, watchers) = Default::default();
        Box::new(Recorder { info, context, open, in_scope, watchers })
    }

    #[cold]
    pub fn locate_next(&mut self) {
        self.info.contexts.push(self.context);
    }

    pub fn mark(&self) -> DebugMark {
        DebugMark {
            context: self.context,
            scopes: self.info.scopes.len(),
            variables: self.info.variables.len(),
            notes: self.info.notes.len(),
            open: self.open.len(),
            in_scope: self.in_scope.len(),
        }
    }

    pub fn roll_back(&mut self, mark: DebugMark, instructions: usize) {
        self.context = mark.context;
        self.info.contexts.truncate(instructions);
        self.info.scopes.truncate(mark.scopes);
        self.info.variables.truncate(mark.variables);
        self.info.notes.truncate(mark.notes);
        self.open.truncate(mark.open);
        self.forget(mark.in_scope);
    }

    pub fn finish(mut self: Box<Self>, body: &Body) -> Box<DebugInfo> {
        self.info.settle_notes(body);
        Box::new(self.info)
    }

    fn forget(&mut self, first: usize) {
        for it in self.in_scope.drain(first..).rev() {
            it.watched.into_iter().for_each(|(var, _)| self.watchers[var.0 as usize] = it.earlier);
        }
    }

    fn note(&mut self, event: Event) {
        self.info.notes.push(Note {
            before: self.info.contexts.next_id(),
            context: self.context,
            event,
        });
    }

    fn bind(&mut self, body: &Body, variable: VariableId, component: u32, lane: Option<Operand>) {
        let value = lane.map(|it| body.origin(it, 0)).filter(|&it| body[it].op != Op::Undefined);
        self.note(Event::Bind(Binding { variable, component, value }));
    }

    fn watcher(&self, var: Var) -> Option<u32> {
        self.watchers.get(var.0 as usize).copied().flatten()
    }

    #[cold]
    pub fn changed(&mut self, body: &Body, var: Var, lane: usize, value: Operand) {
        let mut next = self.watcher(var);
        while let Some(at) = next {
            let Component { variable, component, watched, earlier } = self.in_scope[at as usize];
            if watched == Some((var, lane)) {
                self.bind(body, variable, component, Some(value));
            }
            next = earlier;
        }
    }
}

impl Builder {
    /// Starts to record debug information, in the scope of the entry point.
    pub fn begin_debugging(&mut self, entry: Function) {
        let (mut info, span) = (DebugInfo::default(), entry.span);
        let function = info.functions.push(entry);
        let scope = info.scopes.push(Scope { parent: None, function, span, call: None });
        let context = Context { scope, statement: Span::new(span.start, span.start + 1) };
        info.contexts = vec![context; self.body.insts.len()].into();
        self.body.positions.iter_mut().filter(|it| **it == 0).for_each(|it| *it = span.start);
        self.position = span.start;
        self.debug = Some(Recorder::new(info, context));
    }

    /// The calls below may be made only if this is true.
    #[inline]
    pub fn is_debugging(&self) -> bool {
        self.debug.is_some()
    }

    fn recorder(&mut self) -> (&mut Recorder, &Body) {
        (self.debug.as_mut().expect("debug information is being recorded"), &self.body)
    }

    /// It stays through a rollback.
    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.recorder().0.info.functions.push(function)
    }

    /// Enters a block, or with a `call` the function that it inlines.
    pub fn open_scope(&mut self, span: Span, call: Option<(FunctionId, Span)>) {
        let debug = self.recorder().0;
        let outer = debug.context;
        let function = call.map_or(debug.info.scopes[outer.scope].function, |call| call.0);
        let scope = Scope { parent: Some(outer.scope), function, span, call: call.map(|it| it.1) };
        debug.open.push(OpenScope { first: debug.in_scope.len(), outer });
        debug.context.scope = debug.info.scopes.push(scope);
        self.resume_statement(Span::new(span.start, span.start + 1));
    }

    /// The scope's variables lose their values.
    pub fn close_scope(&mut self) {
        let (debug, body) = self.recorder();
        let OpenScope { first, outer } = debug.open.pop().expect("a scope is open");
        for at in first..debug.in_scope.len() {
            debug.bind(body, debug.in_scope[at].variable, debug.in_scope[at].component, None);
        }
        debug.forget(first);
        let inner = debug.info.scopes[debug.context.scope];
        debug.context.scope = outer.scope;
        if let Some(call) = inner.call {
            debug.context = outer;
            self.position = call.start;
        }
    }

    /// Starts a statement that a debugger stops at.
    pub fn begin_statement(&mut self, span: Span) {
        self.resume_statement(span);
        let debug = self.recorder().0;
        debug.note(Event::Statement(debug.context));
    }

    /// The instructions to come belong to this statement, which is no place to stop.
    pub fn resume_statement(&mut self, span: Span) {
        self.recorder().0.context.statement = span;
        self.position = span.start;
    }

    pub fn scope(&self) -> ScopeId {
        self.debug.as_ref().map_or(ScopeId::ENTRY, |debug| debug.context.scope)
    }

    pub fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.recorder().0.info.variables.push(variable)
    }

    /// Gives a component the one lane that it has until the innermost scope closes.
    pub fn bind_component(&mut self, variable: VariableId, component: u32, lane: Operand) {
        let (debug, body) = self.recorder();
        debug.in_scope.push(Component { variable, component, watched: None, earlier: None });
        debug.bind(body, variable, component, Some(lane));
    }

    /// Has a component follow one lane of `var` until the innermost scope closes.
    pub fn watch(&mut self, variable: VariableId, component: u32, var: Var, lane: usize) {
        let value = self.lane(var, lane);
        let (debug, body) = self.recorder();
        debug.watchers.resize(debug.watchers.len().max(var.0 as usize + 1), None);
        let earlier = debug.watchers[var.0 as usize].replace(debug.in_scope.len() as u32);
        debug.in_scope.push(Component { variable, component, watched: Some((var, lane)), earlier });
        debug.bind(body, variable, component, Some(value));
    }

    /// Takes the variables back to the start of an arm, with a note for each watched lane that this changes.
    #[cold]
    pub(super) fn undo_watched(&mut self, mark: Mark) {
        let Some(debug) = &mut self.debug else { return };
        let changed = self.vars.trail[mark.trail as usize..].iter().map(|change| change.var);
        let touched = changed.chain(self.vars.in_scope[mark.in_scope as usize..].iter().copied());
        let mut before: Vec<(Var, VarLanes)> = touched
            .filter(|&var| debug.watcher(var).is_some())
            .map(|var| (var, self.vars.state(var).lanes))
            .collect();
        before.sort_unstable();
        before.dedup();
        self.vars.undo(mark);
        for (var, old) in before {
            let lanes = self.vars.state(var).lanes.into_iter().enumerate();
            for (lane, value) in lanes.filter(|&(lane, value)| value != old[lane]) {
                debug.changed(&self.body, var, lane, value);
            }
        }
    }
}

/// Carries the debug information of an old body over to the builder that makes it anew.
pub struct DebugReplay<'a> {
    old: &'a Body,
    info: &'a DebugInfo,
    notes: &'a [Note],
    dead: DeadCode,
}

impl<'a> DebugReplay<'a> {
    /// None if `old` has no debug information.
    pub fn new(old: &'a Body, builder: &mut Builder) -> Option<DebugReplay<'a>> {
        let info = old.debug.as_deref()?;
        let first = info.contexts[Value(0)];
        let copy = DebugInfo {
            functions: info.functions.clone(),
            scopes: info.scopes.clone(),
            variables: info.variables.clone(),
            contexts: vec![first; builder.body.insts.len()].into(),
            notes: Vec::with_capacity(info.notes.len()),
            keeps_values: info.keeps_values,
        };
        builder.debug = Some(Recorder::new(copy, first));
        Some(DebugReplay { old, info, notes: &info.notes, dead: DeadCode::default() })
    }

    /// Comes before the old instruction `next` is made anew, and once past the last. `map` gives the new lane for an
    /// old one, if there is any.
    pub fn advance(
        &mut self,
        builder: &mut Builder,
        next: Value,
        map: impl Fn(Operand) -> Option<Operand>,
    ) {
        let count = self.notes.iter().take_while(|note| note.before <= next).count();
        let (due, rest) = self.notes.split_at(count);
        let is_reachable = builder.is_reachable();
        let (debug, body) = builder.recorder();
        for note in due.iter().filter(|note| is_reachable && !self.dead.holds(self.old, note)) {
            debug.context = note.context;
            match note.event {
                Event::Bind(it) => {
                    debug.bind(body, it.variable, it.component, it.value.and_then(&map))
                }
                Event::Statement(_) => debug.note(note.event),
            }
        }
        self.notes = rest;
        if let Some(&context) = self.info.contexts.get(next.0 as usize) {
            debug.context = context;
        }
    }
}
