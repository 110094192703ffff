//! The table of macros.

use std::cell::Cell;
use std::ops::Range;

use ferrofx_base::{Id, Interner, Span, Symbol};

use super::token::Token;
use crate::ast::Ident;
use crate::cache::{Key, KeyKind, Keys};
use crate::outline::MacroDefinition;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MacroForm {
    Object,
    Function {
        parameters: u8,
    },
    /// The last of its parameters takes any number of arguments.
    Variadic {
        parameters: u8,
    },
    Builtin(Builtin),
}

/// A macro that has no body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    Line,
    File,
    Counter,
    Pragma,
    /// Only a condition gives it a meaning.
    HasInclude,
}

#[derive(Clone)]
pub(super) struct Macro {
    pub name: Symbol,
    pub form: MacroForm,
    /// A range of [`Macros::tokens`].
    pub body: Range<usize>,
    /// Its name in the `#define`.
    pub span: Span,
    /// The generation in which `is_circular` was found.
    checked_in: u32,
    is_circular: bool,
    /// Its last place among the macros that C's expansion is in the middle of.
    pub active_at: u32,
    /// Whether the table has handed it out.
    is_read: Cell<bool>,
    /// Made on first use.
    key: Key,
}

/// A definition that is kept for later compiles.
pub(super) struct SavedMacro {
    name: Symbol,
    form: MacroForm,
    body: Range<usize>,
    span: Span,
    key: Key,
}

impl Macro {
    /// Whether more has been asked than that it is defined.
    pub fn has_mattered(&self) -> bool {
        self.is_read.get() || self.key != Key::NONE || self.checked_in != 0
    }
}

#[derive(Default)]
pub(super) struct Macros {
    /// All bodies, end to end.
    pub tokens: Vec<Token>,
    /// For each symbol, one more than its place in `macros`, or 0.
    by_symbol: Vec<u32>,
    macros: Vec<Macro>,
    /// Counts the changes to the table.
    generation: u32,
    /// The macros whose bodies `is_circular` is in the middle of, and how far it has read each.
    path: Vec<(usize, usize)>,
}

impl Macros {
    /// `by_symbol` is blank, and of any length.
    pub fn new(by_symbol: Vec<u32>) -> Macros {
        let (tokens, macros) = (Vec::with_capacity(32), Vec::with_capacity(16));
        Macros { tokens, macros, by_symbol, ..Macros::default() }
    }

    #[inline]
    fn place(&self, name: Symbol) -> Option<usize> {
        (*self.by_symbol.get(name.index())? as usize).checked_sub(1)
    }

    #[inline]
    pub fn has(&self, name: Symbol) -> bool {
        self.place(name).is_some()
    }

    pub fn get(&self, name: Symbol) -> Option<&Macro> {
        self.place(name).map(|place| &self.macros[place]).inspect(|found| found.is_read.set(true))
    }

    pub fn get_mut(&mut self, name: Symbol) -> Option<&mut Macro> {
        self.place(name).map(|place| &mut self.macros[place]).inspect(|it| it.is_read.set(true))
    }

    /// The macros that are defined at these offsets, and whose bodies have mattered.
    pub fn read_among(&self, offsets: Range<u32>) -> impl Iterator<Item = Symbol> {
        let among = self.macros.iter().filter(move |it| offsets.contains(&it.span.start));
        among.filter(|it| it.has_mattered()).map(|it| it.name)
    }

    /// Every definition so far, also those that no longer hold.
    pub fn history(&self) -> &[Macro] {
        &self.macros
    }

    pub fn outline(&self, names: &Interner) -> Vec<MacroDefinition> {
        let describe = |it: &Macro| {
            let value = self.tokens[it.body.clone()].first().filter(|_| it.span == Span::NONE);
            MacroDefinition {
                name: Ident { symbol: it.name, span: it.span },
                has_parameters: !matches!(it.form, MacroForm::Object | MacroForm::Builtin(_)),
                value: value.map(|token| names.name(token.symbol)),
            }
        };
        self.macros.iter().map(describe).collect()
    }

    /// Those that hold now, from a place in the history on.
    pub fn current(&self, from: usize) -> impl Iterator<Item = (usize, &Macro)> {
        let all = self.macros.iter().enumerate().skip(from);
        all.filter(|(place, it)| self.place(it.name) == Some(*place))
    }

    /// Keeps those that hold now, from a place in the history on.
    pub fn save_from(&self, from: usize) -> Vec<SavedMacro> {
        let save = |(_, it): (_, &Macro)| {
            let Macro { name, form, span, key, .. } = *it;
            SavedMacro { name, form, body: it.body.clone(), span, key }
        };
        self.current(from).map(save).collect()
    }

    /// Defines macros of an earlier compile, in which their `tokens` came after `first_token` others.
    pub fn define_again(&mut self, saved: &[SavedMacro], tokens: &[Token], first_token: usize) {
        let shift = self.tokens.len().wrapping_sub(first_token);
        self.tokens.extend_from_slice(tokens);
        self.macros.reserve(saved.len());
        for SavedMacro { name, form, body, span, key } in saved {
            let body = body.start.wrapping_add(shift)..body.end.wrapping_add(shift);
            self.define(*name, *span, *form, body);
            self.macros.last_mut().into_iter().for_each(|defined| defined.key = *key);
        }
    }

    /// Where the name was defined, if it is a macro. This does not count as reading it.
    pub fn span(&self, name: Symbol) -> Option<Span> {
        self.place(name).map(|place| self.macros[place].span)
    }

    /// What the table has for the name, for [`Self::swap_slot`].
    pub fn slot(&self, name: Symbol) -> u32 {
        self.by_symbol.get(name.index()).copied().unwrap_or(0)
    }

    /// Gives a name an earlier definition for a moment. A second call puts it back.
    pub fn swap_slot(&mut self, name: Symbol, slot: &mut u32) {
        if let Some(current) = self.by_symbol.get_mut(name.index()) {
            std::mem::swap(current, slot);
        }
    }

    /// The table of symbols, blank again.
    pub fn into_table(mut self) -> Vec<u32> {
        self.macros.iter().for_each(|found| self.by_symbol[found.name.index()] = 0);
        self.by_symbol
    }

    #[inline(always)]
    pub fn key(&mut self, name: Symbol, keys: &mut Keys) -> Key {
        match self.place(name) {
            None => Key::NONE,
            Some(place) if self.macros[place].key == Key::NONE => self.make_key(place, keys),
            Some(place) => self.macros[place].key,
        }
    }

    /// The key of the definition at a place in the history.
    #[inline(never)]
    pub fn make_key(&mut self, place: usize, keys: &mut Keys) -> Key {
        let found = &mut self.macros[place];
        keys.begin(KeyKind::Macro);
        match found.form {
            MacroForm::Object => keys.add_pair(0, 0),
            MacroForm::Function { parameters } => keys.add_pair(1, parameters.into()),
            MacroForm::Variadic { parameters } => keys.add_pair(2, parameters.into()),
            MacroForm::Builtin(builtin) => keys.add_pair(3, builtin as u32),
        }
        for token in &self.tokens[found.body.clone()] {
            let form = [token.kind as u8, token.spacing as u8, token.mark, 0];
            keys.add_pair(u32::from_le_bytes(form), token.symbol.0);
        }
        found.key = keys.finish();
        found.key
    }

    /// What FXC's `defined` says, which does not count `__LINE__` and `__FILE__`.
    pub fn is_defined(&self, name: Symbol) -> bool {
        self.place(name).is_some_and(|at| !matches!(self.macros[at].form, MacroForm::Builtin(_)))
    }

    pub fn define(&mut self, name: Symbol, span: Span, form: MacroForm, body: Range<usize>) {
        if self.by_symbol.len() <= name.index() {
            self.by_symbol.resize((name.index() + 1).next_power_of_two().max(256), 0);
        }
        self.macros.push(Macro {
            name,
            form,
            body,
            span,
            checked_in: 0,
            is_circular: false,
            active_at: 0,
            is_read: Cell::new(false),
            key: Key::NONE,
        });
        self.by_symbol[name.index()] = self.macros.len() as u32;
        self.generation += 1;
    }

    pub fn undefine(&mut self, name: Symbol) {
        if self.is_defined(name) {
            self.by_symbol[name.index()] = 0;
            self.generation += 1;
        }
    }

    /// Whether `name` is defined otherwise than as `form` and `body`.
    pub fn differs(&self, name: Symbol, form: MacroForm, body: Range<usize>) -> bool {
        let meaning = |token: &Token| match token.mark {
            0 => (token.kind, token.symbol.0, 0),
            parameter => (token.kind, 0, parameter),
        };
        let meanings = |body: Range<usize>| self.tokens[body].iter().map(meaning);
        self.is_defined(name)
            && self.get(name).is_some_and(|old| {
                old.form != form || !meanings(old.body.clone()).eq(meanings(body))
            })
    }

    /// Whether following the words in the macro's body leads round in a circle. FXC does not
    /// expand such a macro at all, where C would expand it once. Adds the tokens read to `work`.
    pub fn is_circular(&mut self, name: Symbol, work: &mut usize) -> bool {
        let Some(root) = self.place(name) else { return false };
        self.enter(root);
        while let Some((current, next)) = self.path.pop() {
            if next == self.macros[current].body.end {
                self.macros[current].is_circular = false;
                continue;
            }
            *work += 1;
            self.path.push((current, next + 1));
            if let Some(inner) = self.place(self.tokens[next].symbol)
                && !self.enter(inner)
                && self.macros[inner].is_circular
            {
                self.path.clear();
            }
        }
        self.macros[root].is_circular
    }

    /// Starts on a macro unless its answer is current. It counts as circular until its end.
    fn enter(&mut self, place: usize) -> bool {
        let entered = &mut self.macros[place];
        let is_stale = entered.checked_in != self.generation;
        if is_stale {
            (entered.checked_in, entered.is_circular) = (self.generation, true);
            self.path.push((place, entered.body.start));
        }
        is_stale
    }
}
