//! Debug information: the inlined call that each instruction belongs to, and the values of the source's variables.
//!
//! It lies beside the code and is never an operand, so it cannot change what is generated. A [`Note`] stands between
//! two instructions:
//!
//! ```text
//! float x = a;                    bind x = %1
//! if (c)                      if %2
//!     x = a * a;                  %3 = fmul %1, %1
//!                                 bind x = %3
//!                             else
//!                                 bind x = %1
//!                             end  %4 = result
//!                                 bind x = %4
//! ```
//!
//! Notes hold in the order of the instructions: whatever an arm has changed is bound anew in the next arm and after
//! the construct, so a reader needs no analysis of control flow. A value that dead-code removal takes leaves its
//! variable without one.

use ferrofx_base::{IdVec, Name, SourceMap, Span, ids};
use rustc_hash::FxHashMap;

use crate::types::{Type, TypeId, TypeTable};
use crate::{Body, LocalId, Mask, Op, Operand, Value};

ids! {
    pub struct FunctionId;
    pub struct ScopeId;
    pub struct VariableId;
}

/// What a shader was compiled from. Every position and span is an offset in `map`.
#[derive(Debug, Default)]
pub struct Sources {
    pub map: SourceMap,
    /// The macros that the caller defined, as names and values.
    pub defines: Vec<(String, String)>,
}

/// A function of the source, however often it is inlined.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    /// From its name to the end of its last statement.
    pub span: Span,
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
}

/// One inlined copy of a function, or of a block that declares variables. A scope comes after its parent.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// For a call, the caller's scope. Only [`ScopeId::ENTRY`] has none.
    pub parent: Option<ScopeId>,
    /// The function that it is, or is in.
    pub function: FunctionId,
    pub span: Span,
    /// If it is an inlined function, the call.
    pub call: Option<Span>,
}

impl ScopeId {
    /// The entry point's own. The initialisers of statics count as part of it.
    pub const ENTRY: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Local,
    /// With its position, from 0.
    Parameter(u32),
    Static,
    /// What the entry point returns. It has the function's name.
    Result,
}

/// One inlined copy of a variable. The copies of one declaration have the same span.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    /// Of its name.
    pub span: Span,
    /// In [`crate::Shader::types`].
    pub ty: TypeId,
    pub scope: ScopeId,
    pub kind: VariableKind,
    /// The components that live in a local array, and so are never bound.
    pub stored: Vec<Stored>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub component: u32,
    pub local: LocalId,
    pub row: u32,
    /// A number of 64 bits takes the next lane too.
    pub lane: u8,
}

/// With [`Body::positions`], where an instruction comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub scope: ScopeId,
    pub statement: Span,
}

/// One component of a variable gets a value. Components are counted as [`components`] lists them.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub variable: VariableId,
    pub component: u32,
    /// One lane, of any instruction but a `Compose` or an `Undefined`. A `bool` is a `Bool`.
    pub value: Option<Operand>,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// A statement starts, whether or not it has any instruction.
    Statement(Context),
    Bind(Binding),
}

#[derive(Clone, Copy, Debug)]
pub struct Note {
    /// The instruction that follows, or one past the last. It is one that could have other code before it: not an
    /// `Else`, `Case`, `Default`, `End`, `Param`, `Result` or `Unreachable`.
    pub before: Value,
    /// The statement that it is in.
    pub context: Context,
    pub event: Event,
}

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    pub functions: IdVec<FunctionId, Function>,
    pub scopes: IdVec<ScopeId, Scope>,
    pub variables: IdVec<VariableId, Variable>,
    pub contexts: IdVec<Value, Context>,
    /// In the order of the instructions.
    pub notes: Vec<Note>,
    /// Whether every value that is bound stays alive, as under `/Od`.
    pub keeps_values: bool,
}

impl DebugInfo {
    /// The notes that stand just before an instruction.
    pub fn notes_before(&self, value: Value) -> &[Note] {
        let rest = &self.notes[self.notes.partition_point(|note| note.before < value)..];
        &rest[..rest.partition_point(|note| note.before == value)]
    }

    /// `scope` and those around it, innermost first, through all inlined calls.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&inner| self.scopes[inner].parent)
    }

    /// The inlined call that `scope` is in, or [`ScopeId::ENTRY`].
    pub fn call_of(&self, scope: ScopeId) -> ScopeId {
        self.chain(scope).find(|&it| self.scopes[it].call.is_some()).unwrap_or(ScopeId::ENTRY)
    }

    /// Whether a binding only takes the value from a variable whose scope the instruction `next` has left.
    pub fn is_scope_end(&self, binding: Binding, next: Value) -> bool {
        let own = self.variables[binding.variable].scope;
        let is_inside = |context: &Context| self.chain(context.scope).any(|it| it == own);
        binding.value.is_none() && !self.contexts.get(next.0 as usize).is_some_and(is_inside)
    }

    pub fn bindings_mut(&mut self) -> impl Iterator<Item = &mut Binding> {
        self.notes.iter_mut().filter_map(|note| match &mut note.event {
            Event::Bind(binding) => Some(binding),
            Event::Statement(_) => None,
        })
    }

    /// The lanes that must stay alive for a debugger's sake.
    pub(crate) fn kept(&self) -> impl Iterator<Item = Operand> {
        let notes = if self.keeps_values { &self.notes[..] } else { &[] };
        notes.iter().filter_map(|note| match note.event {
            Event::Bind(binding) => binding.value,
            Event::Statement(_) => None,
        })
    }

    /// Moves each note past the markers that no code may precede, and drops the bindings that never take effect. Those
    /// could name a value of an arm that has ended.
    pub(crate) fn settle_notes(&mut self, body: &Body) {
        use Op::*;
        let is_marker = |at: Value| {
            let op = body.insts.get(at.0 as usize).map(|inst| inst.op);
            matches!(op, Some(Else | Case | Default | End | Param | Result | Unreachable))
        };
        let mut next = Value(0);
        for note in &mut self.notes {
            next = next.max(note.before);
            while is_marker(next) {
                next.0 += 1;
            }
            note.before = next;
        }
        // For each component, the last run of bindings that it was met in, going backwards.
        let (mut met, mut run) = (FxHashMap::default(), (Value(0), 0));
        self.notes.reverse();
        self.notes.retain(|note| {
            run = (note.before, run.1 + u32::from(matches!(note.event, Event::Statement(_))));
            let Event::Bind(binding) = note.event else { return true };
            met.insert((binding.variable, binding.component), run) != Some(run)
        });
        self.notes.reverse();
    }

    /// Follows the pruning of `body`, which is still whole. `new` has the place of each instruction, or of the next
    /// that stays.
    pub(crate) fn prune(&mut self, body: &Body, new: &[Value], kept: Value) {
        let mut loaded = vec![Mask::NONE; body.locals.len()];
        for (value, inst) in body.insts.enumerate().filter(|it| !body.live[it.0].is_empty()) {
            self.contexts[new[value.0 as usize]] = self.contexts[value];
            if inst.op == Op::LoadLocal {
                loaded[inst.imm as usize] |= body.live[value];
            }
        }
        self.contexts.truncate(kept.0 as usize);
        for variable in self.variables.iter_mut() {
            variable.stored.retain(|it| loaded[it.local.0 as usize].has(it.lane.into()));
        }
        let mut dead = DeadCode::default();
        self.notes.retain(|note| !dead.holds(body, note));
        for note in &mut self.notes {
            note.before = new.get(note.before.0 as usize).copied().unwrap_or(kept);
        }
        for binding in self.bindings_mut() {
            let live = binding.value.filter(|it| body.live[it.value()].has(it.source(0)));
            binding.value = live.map(|it| it.with_value(new[it.value().0 as usize]));
        }
    }
}

/// Finds the statements inside constructs that are dead, as the notes go by in order. They may never have run.
#[derive(Default)]
pub(crate) struct DeadCode {
    next: u32,
    /// The `End` of the last dead construct that starts before `next`.
    end: u32,
}

impl DeadCode {
    pub(crate) fn holds(&mut self, body: &Body, note: &Note) -> bool {
        for value in (self.next..note.before.0).map(Value) {
            let inst = &body[value];
            if matches!(inst.op, Op::If | Op::Loop | Op::Switch) && body.live[value].is_empty() {
                self.end = self.end.max(inst.link().0);
            }
        }
        self.next = note.before.0;
        matches!(note.event, Event::Statement(_)) && note.before.0 <= self.end
    }
}

/// The type of each component of a value: arrays and structs in order, and matrices row by row. An object is one.
pub fn components(types: &TypeTable, ty: TypeId) -> Vec<TypeId> {
    let (mut found, mut pending) = (Vec::new(), vec![ty]);
    while let Some(ty) = pending.pop() {
        let mut repeat = |scalar, count: u8| {
            found.extend(std::iter::repeat_n(TypeId::scalar(scalar), count.into()));
        };
        match types.get(ty) {
            Type::Void => {}
            Type::Vector(scalar, lanes) => repeat(scalar, lanes),
            Type::Matrix { scalar, rows, columns, .. } => repeat(scalar, rows * columns),
            Type::Array { element, length } | Type::Patch { element, points: length, .. } => {
                pending.extend(std::iter::repeat_n(element, length as usize));
            }
            Type::Struct(id) => {
                pending.extend(types.structs[id].fields.iter().rev().map(|it| it.ty))
            }
            _ => found.push(ty),
        }
    }
    found
}
