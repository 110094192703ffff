//! Giving locals, parameters and statics their places, and finding those again.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::debug::VariableKind;
use ferrofx_sema::hir::{ExprId, ExprKind, GlobalId, LocalId, Storage};
use smallvec::SmallVec;

use super::task::Home;
use super::{Task, Walker};
use crate::Result;
use crate::place::{Access, Place};
use crate::policy::{InlinedCopy, Owner, Variable};

impl Walker<'_, '_> {
    /// The place of the `Local` or `Global` that `id` is.
    #[inline]
    pub(super) fn variable(&mut self, id: ExprId) -> Result<Place> {
        let expr = &self.unit[id];
        match expr.kind {
            ExprKind::Local(local) => {
                match self.local_index(local).and_then(|at| self.locals[at].place) {
                    Some(place) => Ok(place),
                    None => self.unbound_local(id, local),
                }
            }
            ExprKind::Global(global) => self.places.global(global),
            _ => unreachable!("{:?} is no variable", expr.kind),
        }
    }

    #[cold]
    fn unbound_local(&mut self, id: ExprId, local: LocalId) -> Result<Place> {
        let declaration = &self.unit[local];
        if let Some(at) = self.local_index(local) {
            // A jump has passed over its declaration.
            let (home, changes) = (Home::Local(local), self.may_change(at));
            self.places.push_unset(Variable::Local(local))?;
            let place = self.places.bind(self.owner(home), changes)?;
            self.note_place(home, place);
            return Ok(place);
        }
        // The first value of a static may name the constants of its function.
        let not_constant =
            || Diagnostic::error(Code::NotConstant, declaration.span, "this is not a constant");
        let components = self.unit.components(id).ok_or_else(not_constant)?;
        self.values().push_components(&components);
        Ok(self.places.save(declaration.ty, None))
    }

    #[inline]
    pub(super) fn local_index(&self, local: LocalId) -> Option<usize> {
        self.calls.inlining.last()?.index_of(local)
    }

    /// The builder may close a guard, and then only its variables keep their values.
    fn may_change(&self, at: usize) -> bool {
        self.locals[at].is_written || self.places.values.builder.is_in_guard()
    }

    pub(super) fn unbind(&mut self, local: LocalId) {
        if let Some(at) = self.local_index(local) {
            self.locals.change(at).place = None;
        }
    }

    pub(super) fn declare(&mut self, local: LocalId) -> Result<()> {
        self.unbind(local);
        let changes = self.local_index(local).is_none_or(|at| self.may_change(at));
        self.initialise(Home::Local(local), self.unit[local].initialiser, changes)
    }

    /// A variable that never changes may share the place of its value.
    pub(super) fn initialise(
        &mut self,
        home: Home,
        value: Option<ExprId>,
        changes: bool,
    ) -> Result<()> {
        match value {
            Some(value) if !changes && self.unit[value].ty.numeric_scalar().is_none() => {
                self.tasks.push(Task::Share { home, value });
                self.place(value, Access::Read)
            }
            Some(value) => {
                self.then([Task::Value(value), Task::Bind { home, changes }]);
                Ok(())
            }
            None => {
                self.places.push_unset(self.owner(home).variable)?;
                self.bind(home, changes)
            }
        }
    }

    pub(super) fn share(&mut self, home: Home, value: ExprId) -> Result<()> {
        let place = self.pop_place();
        if self.places.can_share(self.owner(home).variable, &place) {
            self.note_place(home, place);
            return Ok(());
        }
        self.places.load(&place, self.unit[value].span)?;
        self.bind(home, false)
    }

    pub(super) fn bind(&mut self, home: Home, changes: bool) -> Result<()> {
        let place = self.places.bind(self.owner(home), changes)?;
        self.note_place(home, place);
        Ok(())
    }

    fn owner(&self, home: Home) -> Owner {
        match home {
            Home::Local(local) => Owner { variable: Variable::Local(local), copy: self.copy },
            Home::Parameter(local) => {
                Owner { variable: Variable::Local(local), copy: self.calls.callee().copy }
            }
            Home::Static(global) => {
                Owner { variable: Variable::Global(global), copy: InlinedCopy::default() }
            }
        }
    }

    pub(super) fn note_place(&mut self, home: Home, place: Place) {
        let at = match home {
            Home::Local(local) => self.local_index(local),
            Home::Parameter(local) => self.calls.callee().index_of(local),
            Home::Static(global) => return self.places.note_static(global, place),
        };
        if let Some(at) = at {
            self.locals.change(at).place = Some(place);
        }
        if let (Home::Local(local), true) = (home, self.is_debugging()) {
            self.record_variable(&self.unit[local], VariableKind::Local, &place);
        }
    }

    /// Gives the statics their first values, in order. Constants wait for their first use.
    pub fn initialise_statics(&mut self) -> Result<()> {
        let mut order = SmallVec::<[GlobalId; 8]>::new();
        for (id, global) in self.unit.globals.enumerate() {
            let value = global.declaration.initialiser;
            let is_plain = || value.is_none_or(|value| self.unit.constant(value).is_some());
            let is_uniform = global.storage == Storage::Uniform;
            if (!global.is_assigned && (is_uniform || is_plain()))
                || self.places.is_group_shared(id)
                || self.places.io.shares(self.unit, id)
                    && (is_plain() || self.places.io.role() == ferrofx_ir::Role::Function)
            {
                continue;
            }
            order.push(id);
        }
        if !self.unit.dialect.is_fxc() {
            // A member of a template is declared after the variable whose value first names it.
            order.sort_by_key(|&id| {
                self.unit[id].declaration.initialiser.filter(|&it| self.unit.constant(it).is_none())
            });
        }
        for id in order {
            let (global, value) = (&self.unit[id], self.unit[id].declaration.initialiser);
            if let Some(value) = value.filter(|_| global.storage == Storage::Static) {
                self.record_clause(value);
            }
            if let Some(value) = value.filter(|_| self.places.io.shares(self.unit, id)) {
                let (place, start) = (self.places.global(id)?, self.values().stack.len());
                self.run(|walker| walker.value(value))?;
                self.places.store(&place, global.declaration.span)?;
                self.values().stack.truncate(start);
                continue;
            }
            match global.storage == Storage::Uniform || value.is_none() {
                true => drop(self.places.initialise_plain_static(id)?),
                false => self
                    .run(|walker| walker.initialise(Home::Static(id), value, global.is_assigned))?,
            }
        }
        Ok(())
    }
}
