//! The checker's part of a [preamble](ferrofx_syntax::preamble): its whole state after those items.

use std::mem;
use std::sync::Arc;

use ferrofx_base::Diagnostic;
use ferrofx_syntax::ast::{Ast, Item};
use ferrofx_syntax::preamble::PreambleId;

use super::{Checker, State};
use crate::cache::{self, ItemStart};

pub(crate) struct CheckedPreamble {
    state: State,
    outlook: Outlook,
    warnings: Vec<Diagnostic>,
    items: Vec<ItemStart>,
}

/// All that the checking of an item takes from the text after it.
#[derive(PartialEq)]
struct Outlook {
    has_coherent_type: bool,
}

impl Outlook {
    fn of(ast: &Ast) -> Outlook {
        Outlook { has_coherent_type: ast.has_coherent_type }
    }
}

impl Checker<'_> {
    /// Deals with those of the file's items that are its preamble, and returns the rest.
    pub(super) fn after_preamble<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        let (Some((id, count)), Some(cache), false) =
            (self.ast.preamble, &self.cache, self.ast.has_errors)
        else {
            return items;
        };
        let outlook = Outlook::of(self.ast);
        match cache.preambles.get(&id).cloned() {
            Some(checked) if checked.outlook == outlook => self.restore(&checked),
            Some(_) => return items,
            None => self.check_and_save(id, &items[..count], outlook),
        }
        &items[count..]
    }

    /// Runs `copy` while the checker lacks the tables that belong to the whole cache.
    fn without_symbols<T>(&mut self, copy: impl FnOnce(&mut Self) -> T) -> T {
        let (symbols, slots) = (mem::take(&mut self.unit.symbols), self.scopes.take_slots());
        let result = copy(self);
        self.unit.symbols = symbols;
        self.scopes.give_slots(slots);
        result
    }

    #[inline(never)]
    fn restore(&mut self, checked: &CheckedPreamble) {
        self.without_symbols(|this| this.set_state(&checked.state));
        checked.warnings.iter().for_each(|warning| self.diagnostics.push(warning.clone()));
        if let Some(cache) = self.cache.as_deref_mut() {
            checked.items.iter().for_each(|&item| cache.add_item(item));
        }
    }

    #[inline(never)]
    fn check_and_save(&mut self, id: PreambleId, items: &[Item], outlook: Outlook) {
        let first_message = self.diagnostics.len();
        for item in items {
            let _ = self.item(item);
        }
        if self.diagnostics.has_errors() {
            return;
        }
        let state = self.without_symbols(|this| this.copy_state());
        let Some(cache) = self.cache.as_deref_mut() else { return };
        // The scopes, types and templates take about as much as the nodes.
        cache.syntax.preambles.charge(id, 2 * cache::size(&state.unit));
        let (warnings, items) =
            (self.diagnostics[first_message..].to_vec(), cache.items().to_vec());
        cache.preambles.insert(id, Arc::new(CheckedPreamble { state, outlook, warnings, items }));
    }
}
