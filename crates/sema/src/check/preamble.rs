//! The checker's part of a [preamble](ferrofx_syntax::preamble): its whole state after those items.

use std::mem;
use std::sync::Arc;

use ferrofx_base::Diagnostic;
use ferrofx_syntax::arena::Layered;
use ferrofx_syntax::ast::Ast;
use ferrofx_syntax::preamble::PreambleId;

use super::{Checker, State};
use crate::cache::ItemStart;

pub(crate) struct CheckedPreamble {
    /// Its unit is parked.
    state: State,
    /// These two have those of its ancestors too.
    warnings: Vec<Diagnostic>,
    items: Vec<ItemStart>,
}

/// All that the checking of an item takes from the text after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Outlook {
    has_coherent_type: bool,
}

impl Outlook {
    fn of(ast: &Ast) -> Outlook {
        Outlook { has_coherent_type: ast.has_coherent_type }
    }
}

impl Checker<'_> {
    /// Checks the items of the file. It starts after the last preamble that has been checked, and keeps the others.
    pub(super) fn file(&mut self) {
        let (ast, first_message) = (self.ast, self.diagnostics.len());
        let preambles = if ast.has_errors { &[] } else { &ast.preambles[..] };
        let known = preambles.iter().rev().find_map(|&(id, end)| {
            Some((self.cache.as_ref()?.preambles.get(&(id, Outlook::of(ast)))?.clone(), end))
        });
        let (items, skipped) = (&ast[ast.items], known.as_ref().map_or(0, |it| it.1));
        match known {
            Some((checked, _)) => self.restore(&checked),
            None => self.start_afresh(),
        }
        let mut start = skipped;
        for &(id, end) in preambles.iter().filter(|it| it.1 > skipped) {
            self.items(&items[mem::replace(&mut start, end)..end]);
            self.save(id, first_message);
        }
        self.items(&items[start..]);
    }

    fn start_afresh(&mut self) {
        let Checker { ast, unit, cache, .. } = self;
        cache.iter_mut().for_each(|cache| unit.resume(&mut cache.spare));
        unit.exprs.reserve(ast.exprs.len());
        unit.stmts.reserve(ast.stmts.len());
        unit.locals.reserve(ast.decls.len() + 2 * ast.functions.len());
        unit.pools.exprs.reserve(ast.exprs.len() / 2);
        unit.pools.stmts.reserve(ast.stmts.len());
        unit.pools.writes.reserve(ast.stmts.len());
        let functions = ast.functions.len() + ast.cached_count;
        unit.functions.reserve(functions);
        self.overloads.reserve(functions);
        self.scopes.reserve_members(ast.cached_count);
    }

    /// Runs `copy` while the checker lacks the tables that belong to the whole cache, and then resumes its unit.
    fn while_parked<T>(&mut self, copy: impl FnOnce(&mut Self) -> T) -> T {
        let (symbols, slots) = (mem::take(&mut self.unit.symbols), self.scopes.take_slots());
        let result = copy(self);
        self.unit.symbols = symbols;
        self.scopes.give_slots(slots);
        self.cache.iter_mut().for_each(|cache| self.unit.resume(&mut cache.spare));
        result
    }

    #[inline(never)]
    fn restore(&mut self, checked: &CheckedPreamble) {
        self.while_parked(|this| this.set_state(&checked.state));
        checked.warnings.iter().for_each(|warning| self.diagnostics.push(warning.clone()));
        if let Some(cache) = self.cache.as_deref_mut() {
            checked.items.iter().for_each(|&item| cache.add_item(item));
        }
    }

    #[inline(never)]
    fn save(&mut self, id: PreambleId, first_message: usize) {
        let Some(cache) = self.cache.as_deref_mut().filter(|_| !self.diagnostics.has_errors())
        else {
            return;
        };
        // The types and templates take about twice as much as the names that declare them.
        let copied = 3 * self.scopes.size() + self.unit.size_of_tables();
        cache.syntax.preambles.charge(id, self.unit.seal() + copied);
        self.unit.park(&mut cache.spare);
        let (warnings, items) =
            (self.diagnostics[first_message..].to_vec(), cache.items().to_vec());
        let state = self.while_parked(|this| this.copy_state());
        if let Some(cache) = self.cache.as_deref_mut() {
            let checked = Arc::new(CheckedPreamble { state, warnings, items });
            cache.preambles.insert((id, Outlook::of(self.ast)), checked);
        }
    }
}
