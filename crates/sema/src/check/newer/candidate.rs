//! The functions that a name reaches, through scopes, bases, `using` and the types of the arguments.

use crate::check::expr::Operand;
use crate::check::scope::{Entity, NameKind, ScopeId, TemplateId};
use crate::check::{Checked, Checker, refuse};
use crate::hir::{FunctionId, Owner};
use ferrofx_base::{Code, Symbol, limits};
use ferrofx_ir::types::TypeId;
use ferrofx_syntax::ast::Ident;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::check) enum Candidate {
    Function(FunctionId),
    Template(TemplateId),
}

pub(super) type Candidates = SmallVec<[Candidate; 4]>;

impl Checker<'_> {
    pub fn extra_candidates(&self, scope: ScopeId, name: Symbol) -> &[Candidate] {
        self.newer.candidates.get(&(scope, name)).map_or(&[], |it| it)
    }

    pub(super) fn owner_of(&self, candidate: Candidate) -> Owner {
        match candidate {
            Candidate::Function(id) => self.unit[id].owner,
            Candidate::Template(id) => self.templates.owner(id),
        }
    }

    pub fn add_candidate(
        &mut self,
        scope: ScopeId,
        name: Ident,
        candidate: Candidate,
    ) -> Checked<()> {
        match self.scopes.own_member(scope, name.symbol, NameKind::Values) {
            None => self.scopes.bind_in(scope, name.symbol, NameKind::Values, Entity::Overloads),
            Some(Entity::Function(_) | Entity::Overloads | Entity::Error) => {}
            Some(_) => return self.redefinition(name),
        }
        let candidates = self.newer.candidates.entry((scope, name.symbol)).or_default();
        candidates.push(candidate);
        if candidates.len() > limits::OVERLOADS {
            let (text, limit) = (self.unit.name(name.symbol), limits::OVERLOADS);
            return refuse!(
                self,
                Code::PastLimit,
                name.span,
                "`{text}` is past the limit of {limit} overloads"
            );
        }
        Ok(())
    }

    fn add_own_candidates(&self, scope: ScopeId, name: Symbol, found: &mut Candidates) {
        if let Some(Entity::Function(last)) = self.scopes.own_member(scope, name, NameKind::Values)
        {
            found.extend(self.overloads_from(last).map(Candidate::Function));
        }
        found.extend_from_slice(self.extra_candidates(scope, name));
    }

    /// Adds those of the scope or of its nearest base that has any, and those of the namespaces that it uses.
    /// Returns whether there were any of the first kind.
    fn add_candidates(&self, scope: ScopeId, name: Symbol, found: &mut Candidates) -> bool {
        let before = found.len();
        let has_own = self.scopes.with_bases(scope).any(|scope| {
            self.add_own_candidates(scope, name, found);
            found.len() > before
        });
        for used in self.scopes.used_namespaces(scope) {
            self.add_own_candidates(used, name, found);
        }
        has_own
    }

    pub fn candidates_in(&self, scope: ScopeId, name: Symbol) -> Candidates {
        let mut found = Candidates::new();
        self.add_candidates(scope, name, &mut found);
        found
    }

    /// Those of the nearest scope, and those in the namespaces of the arguments' types.
    pub(super) fn visible_candidates(
        &mut self,
        name: Symbol,
        is_declared: bool,
        arguments: &[Operand],
    ) -> Candidates {
        let mut found = Candidates::new();
        if is_declared {
            self.scopes
                .outwards(self.scopes.current())
                .any(|scope| self.add_candidates(scope, name, &mut found));
        }
        let is_free = |it: &Candidate| !matches!(*it, Candidate::Function(id) if self.unit[id].owner != Owner::None);
        let mut has_struct = false;
        if found.iter().all(is_free) {
            for id in arguments
                .iter()
                .filter(|it| it.ty > TypeId::VOID)
                .flat_map(|it| self.lineage(it.ty))
            {
                self.add_own_candidates(
                    self.scopes.namespace_around(self.records[id].scope),
                    name,
                    &mut found,
                );
                has_struct = true;
            }
        }
        // An instance is checked after the whole file, and must not prefer what came after its template.
        if let Some(horizon) = self.templates.horizon.filter(|_| !has_struct && !found.is_empty()) {
            let is_early = |it: &Candidate| !matches!(*it, Candidate::Function(id) if id.0 as usize >= horizon && self.unit[id].owner == Owner::None);
            let early: Candidates = found.iter().copied().filter(is_early).collect();
            if !early.is_empty() || !self.intrinsic_rows(name).is_empty() {
                return early;
            }
        }
        found
    }
}
