//! Templates.
//!
//! A template's tree is checked anew for each instance, in a scope that binds its parameters, and detached
//! from the place that asked for it. As in C++, nothing is checked before it is needed:
//!
//! - To name `S<int>` only declares a struct. [`record`] completes it once its members or its size matter.
//! - A call instantiates signatures, to choose among them. The chosen body is checked after the whole file, so
//!   functions that instantiate each other take no stack.
//!
//! An item that uses a template is never cached, as which item made an instance differs from compile to compile.

mod declare;
mod deduce;
mod function;
mod instance;
mod record;

use ferrofx_base::{Code, Diagnostic, IdVec, Name, Span, Symbol, limits};
use ferrofx_ir::types::{StructId, TypeId};
use ferrofx_syntax::ast::{self, Ident};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::function::Given;
use super::named::Named;
use super::scope::{Entity, NameKind, ScopeId, TemplateId};
use super::{Checked, Checker, Reported};
use crate::hir::{FunctionId, Number, Owner};

#[derive(Clone, Copy)]
pub(super) enum TemplateArgument {
    Type(Named),
    Value(TypeId, Number),
    Template(TemplateId),
}

pub(super) type Arguments = SmallVec<[TemplateArgument; 2]>;

/// Equal for arguments that make the same instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Type(TypeId, u32, Option<Symbol>),
    Value(i128),
    Template(TemplateId),
}

type InstanceKey = (TemplateId, SmallVec<[Identity; 2]>);

/// The text of a template, and the scope that it stands in.
#[derive(Clone, Copy)]
struct Source {
    syntax: ast::TemplateId,
    scope: ScopeId,
}

#[derive(Clone)]
struct Template {
    name: Ident,
    /// Its first declaration, which has the default arguments.
    first: Source,
    definition: Source,
    /// That of a function, and the scope in which calls find it.
    owner: Owner,
    home: ScopeId,
    /// How many functions there were at its definition.
    horizon: usize,
    partial_specialisations: Vec<Source>,
    /// Those defined outside it, as in `template <class T> void S<T>::f() {}`.
    members: Vec<Source>,
}

#[derive(Clone, Default)]
pub(super) struct Templates {
    list: IdVec<TemplateId, Template>,
    instances: FxHashMap<InstanceKey, Entity>,
    specialisations: FxHashMap<InstanceKey, Source>,
    records: FxHashMap<StructId, record::Instance>,
    /// Those of `records` whose definitions have been read, in that order.
    completed: Vec<StructId>,
    bodies: FxHashMap<FunctionId, function::LazyBody>,
    /// The functions that are called and may lack their bodies, each with how many instances led to it.
    wanted: Vec<(FunctionId, usize)>,
    /// How many instances led to the current one.
    depth: usize,
    /// The levels of nesting that the open instantiations take on the stack.
    nesting: usize,
    /// Whether [`Checker::chain_of_instances`] is at work, and at which level of nesting.
    is_in_chain: bool,
    chain_base: usize,
    /// The instance that it must make first. Until then every other fails.
    postponed: Option<(TemplateId, Arguments)>,
    /// While an instance is checked: how many functions its template could see.
    pub horizon: Option<usize>,
    /// The instance that is being checked, for messages.
    pub current: Option<Name>,
    /// Counts the errors that are no mere failure to substitute.
    hard_errors: usize,
    substitutions: usize,
    is_exhausted: bool,
}

impl Templates {
    pub fn owner(&self, id: TemplateId) -> Owner {
        self.list[id].owner
    }

    /// Whether declarations are being made for an instance.
    pub fn is_instantiating(&self) -> bool {
        self.nesting > 0
    }
}

/// What an instantiation takes of the stack by itself, in levels of nesting.
const OWN_NESTING: usize = 6;

/// What a template declares.
struct Head {
    scopes: ast::List<Ident>,
    name: Ident,
    kind: NameKind,
}

impl Checker<'_> {
    /// Runs `check` in the scope of `source`, as if no function or buffer were open.
    fn detached<T>(
        &mut self,
        source: Source,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.leave_cache();
        let nesting = self.templates.nesting;
        if self.templates.is_exhausted || self.templates.postponed.is_some() {
            return Err(Reported);
        } else if nesting > limits::TEMPLATE_NESTING {
            return Err(self.exhaust(span, limits::TEMPLATE_NESTING, "levels of nesting"));
        }
        self.templates.nesting += self.ast[source.syntax].nesting + OWN_NESTING;
        let (blocks, scope) = (self.scopes.suspend_blocks(), self.scopes.enter(source.scope));
        let outer = (
            std::mem::take(&mut self.body),
            self.buffer.take(),
            self.reads_variable,
            self.in_static_initialiser,
        );
        self.in_static_initialiser = false;
        let outcome = check(self);
        (self.body, self.buffer, self.reads_variable, self.in_static_initialiser) = outer;
        self.scopes.enter(scope);
        self.scopes.resume_blocks(blocks);
        self.templates.nesting = nesting;
        if self.templates.postponed.is_some() { Err(Reported) } else { outcome }
    }

    /// Runs `check`, and takes back its messages if it fails, as a failure to substitute is no error.
    pub fn quietly<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let before = (self.diagnostics.len(), self.late_errors.len(), self.templates.hard_errors);
        let undeclared = self.body.undeclared.len();
        let outcome = check(self).ok();
        if outcome.is_none() && self.templates.hard_errors == before.2 {
            self.diagnostics.truncate(before.0);
            self.late_errors.truncate(before.1);
            self.body.undeclared.truncate(undeclared);
        }
        outcome
    }

    /// Reports a limit, after which nothing more is instantiated.
    #[cold]
    fn exhaust(&mut self, span: Span, limit: usize, what: &str) -> Reported {
        self.templates.hard_errors += 1;
        if !std::mem::replace(&mut self.templates.is_exhausted, true) {
            let message = format!("the templates are past the limit of {limit} {what}");
            self.report(Diagnostic::error(Code::PastLimit, span, message));
        }
        Reported
    }
}
