//! Tells the builder of the source's functions, scopes, statements and variables, for debug information.
//!
//! Nothing here makes an instruction or counts as work, so the code is the same without it.

use ferrofx_base::Span;
use ferrofx_ir::debug::{self, VariableKind};
use ferrofx_ir::is_steppable;
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_sema::hir::{Declaration, ExprId, FunctionId, List, StmtId, StmtKind};

use super::{Task, Walker};
use crate::place::Place;

/// A variable is recorded only if it has at most this many vectors, matrices, arrays and structs; and so on until the
/// copies of all variables have had that many. Past that they are left out, as debug information refuses no shader.
const MOST_PARTS: usize = 8192;
const MOST_PARTS_IN_ALL: usize = 1 << 20;

impl Walker<'_, '_> {
    #[inline]
    pub(super) fn is_debugging(&self) -> bool {
        self.places.values.builder.is_debugging()
    }

    pub(super) fn begin_debugging(&mut self, entry: FunctionId) {
        let values = &self.places.values;
        if self.unit.sources.is_some() || is_steppable(values.profile, values.flags) {
            let function = self.describe(entry);
            self.builder().begin_debugging(function);
        }
    }

    fn describe(&self, id: FunctionId) -> debug::Function {
        let (unit, result) = (self.unit, &self.unit[id].result);
        let last = unit[id].body.and_then(|body| unit[body].last());
        debug::Function {
            name: unit.name(result.name),
            span: last.map_or(result.span, |&last| result.span.to(self.head_of(last))),
            result: result.ty,
            parameters: unit.parameters(id).iter().map(|it| it.ty).collect(),
        }
    }

    #[cold]
    pub(super) fn record_statics(&mut self) {
        for (id, global) in self.unit.globals.enumerate() {
            if let Some(place) = self.places.static_place(id) {
                self.record_variable(&global.declaration, VariableKind::Static, &place);
            }
        }
    }

    /// The innermost call has its arguments, and its body is next.
    #[cold]
    pub(super) fn record_call(&mut self) {
        let call = self.calls.inlining.last().expect("a call is being inlined");
        let (id, site, first) = (call.function, call.site, call.first_local);
        if let Some(site) = site {
            let (function, span) = match self.debug_functions.get(&id) {
                Some(&known) => known,
                None => {
                    let described = self.describe(id);
                    let span = described.span;
                    (self.builder().add_function(described), span)
                }
            };
            self.debug_functions.insert(id, (function, span));
            self.builder().open_scope(span, Some((function, site)));
        }
        for (at, parameter) in self.unit.parameters(id).iter().enumerate() {
            if let Some(place) = self.locals[first + at].place {
                self.record_variable(parameter, VariableKind::Parameter(at as u32), &place);
            }
        }
    }

    /// The entry point's result lies on the stack from `start`.
    #[cold]
    pub(super) fn record_result(&mut self, result: &Declaration, start: usize) {
        if self.values().stack.len() > start && self.can_follow(result.ty) {
            let variable = self.variable_for(result, VariableKind::Result);
            self.places.record_value(variable, start);
        }
    }

    /// Opens a scope for the block, if it needs one.
    #[cold]
    pub(super) fn record_block(&mut self, statements: List<StmtId>, span: Span) {
        let declares = |&id: &StmtId| matches!(self.unit[id].kind, StmtKind::Declare(_));
        if self.unit[statements].iter().any(declares) {
            self.builder().open_scope(span, None);
            self.tasks.push(Task::CloseScope);
        }
    }

    /// A statement, without those that it holds. Its own span is only its first word.
    fn head_of(&self, id: StmtId) -> Span {
        let (unit, span) = (self.unit, self.unit[id].span);
        let last = match unit[id].kind {
            StmtKind::Declare(local) => unit[local].initialiser,
            StmtKind::Return(value) => value,
            StmtKind::Expr(last)
            | StmtKind::If { condition: last, .. }
            | StmtKind::Switch { selector: last, .. } => Some(last),
            _ => None,
        };
        last.map_or(span, |last| span.to(unit[last].span))
    }

    #[cold]
    pub(super) fn record_statement(&mut self, id: StmtId) {
        let (unit, span) = (self.unit, self.unit[id].span);
        match unit[id].kind {
            StmtKind::Declare(local) if unit[local].initialiser.is_none() => {}
            StmtKind::Loop(_) => self.builder().resume_statement(span),
            _ => {
                let head = self.head_of(id);
                self.builder().begin_statement(head);
            }
        }
    }

    /// The test or the step of a loop, or the first value of a static.
    #[inline]
    pub(super) fn record_clause(&mut self, clause: ExprId) {
        if self.is_debugging() {
            let span = self.unit[clause].span;
            self.builder().begin_statement(span);
        }
    }

    #[cold]
    pub(super) fn record_variable(&mut self, it: &Declaration, kind: VariableKind, place: &Place) {
        let variable = debug::Variable { ty: place.ty, ..self.variable_for(it, kind) };
        if self.can_follow(place.ty) {
            self.places.record_variable(variable, place);
        }
    }

    /// Counts the parts of a variable against the limits. A large array that is passed on costs the code nothing.
    fn can_follow(&mut self, ty: TypeId) -> bool {
        let (types, mut pending) = (&self.unit.types, vec![(ty, 1usize)]);
        let (mut parts, room) =
            (0usize, MOST_PARTS.min(MOST_PARTS_IN_ALL.saturating_sub(self.debug_parts)));
        while let Some((ty, count)) = pending.pop().filter(|_| parts <= room) {
            self.debug_parts += 1;
            parts = parts.saturating_add(count);
            match (types.get(ty), self.places.values.as_array(ty)) {
                (_, Some((element, length))) => {
                    pending.push((element, count.saturating_mul(length as usize)))
                }
                (Type::Struct(id), _) => {
                    pending.extend(types.structs[id].fields.iter().map(|it| (it.ty, count)))
                }
                _ => {}
            }
        }
        self.debug_parts += if parts <= room { parts } else { 0 };
        parts <= room
    }

    fn variable_for(&mut self, declaration: &Declaration, kind: VariableKind) -> debug::Variable {
        let &Declaration { name, span, ty, .. } = declaration;
        let (name, scope) = (self.unit.name(name), self.builder().scope());
        debug::Variable { name, span, ty, scope, kind, stored: Vec::new() }
    }
}
