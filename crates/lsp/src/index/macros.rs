//! Macros by name. All the definitions of one name count as one thing, as `#ifdef` and `#undef` cannot tell them apart.

use std::ops::Range;

use ferrofx_syntax::outline::MacroDefinition;

use super::Index;
use super::scopes::Scope;
use super::view::View;
use crate::text::Text;
use crate::text::tokens::{Directive, Kind};

/// The parts of a `#define`, as tokens.
pub struct Define {
    pub name: usize,
    pub parameters: Option<Vec<usize>>,
    pub body: Range<usize>,
}

impl Define {
    pub fn of(text: &Text, directive: &Directive) -> Option<Define> {
        let (list, name, end) =
            (&text.tokens().list, directive.tokens.start + 2, directive.tokens.end);
        if name >= end || text.word(name - 1) != "define" {
            return None;
        } else if name + 1 == end
            || !list[name + 1].is(b'(')
            || list[name + 1].start() != list[name].end()
        {
            return Some(Define { name, parameters: None, body: name + 1..end });
        }
        let close = (name + 1..end).find(|&it| list[it].is(b')')).unwrap_or(end - 1);
        let parameters = (name + 1..=close).filter(|&it| list[it].kind == Kind::Word);
        Some(Define { name, parameters: Some(parameters.collect()), body: close + 1..end })
    }
}

impl Index {
    /// In the order in which they were read.
    pub fn macros_named(
        &self,
        word: &str,
    ) -> impl DoubleEndedIterator<Item = &MacroDefinition> + use<'_> {
        let symbol = self.symbol(word);
        self.source.outline.macros.iter().filter(move |it| Some(it.name.symbol) == symbol)
    }

    /// Whether a definition has been read by then, and not been undone.
    pub fn holds(&self, definition: &MacroDefinition, scope: &Scope<'_>) -> bool {
        let name = definition.name;
        let is_given = self.places.inclusion(name.span.start).is_none();
        let mut undone = self.source.outline.undefined.iter().filter(|it| it.symbol == name.symbol);
        (is_given || scope.is_after(name.span.start))
            && !undone.any(|it| {
                scope.is_after(it.span.start)
                    && (is_given || self.precedes(name.span.start, it.span.start))
            })
    }

    /// The definition that holds at an offset.
    pub fn macro_at(&self, word: &str, offset: u32) -> Option<&MacroDefinition> {
        let mut named = self.macros_named(word).rev().peekable();
        named.peek()?;
        let scope = self.scope_at(offset);
        named.find(|it| self.holds(it, &scope))
    }

    /// Its whole `#define`, as it is written.
    pub fn macro_text(&self, definition: &MacroDefinition) -> String {
        let name = definition.name;
        if let Some(place) = self.places.place(name.span) {
            let tokens = place.text.tokens();
            let Some(directive) = tokens.directive_at(place.bytes.start) else {
                return String::new();
            };
            let end = tokens.list[directive.tokens.end - 1].end();
            return place.text.as_str()[directive.bytes.start..end].replace('\r', "");
        }
        match self.source.sources.locate(name.span.start) {
            Some(given) => String::from_utf8_lossy(given.text).trim_end().into(),
            None => {
                let value = definition.value.as_deref().unwrap_or_default();
                format!("#define {} {value}", self.spelling(name.symbol)).trim_end().into()
            }
        }
    }
}

impl<'a> View<'a> {
    /// The definitions of the macro that a word names: the one that it is the name of or that holds there, then all.
    pub fn macro_definitions(
        &self,
        token: usize,
    ) -> impl Iterator<Item = &'a MacroDefinition> + use<'a> {
        let (index, word, offset) = (self.index, self.word(token), self.offset(token));
        let own = index.macros_named(word).find(|it| it.name.span.start == offset);
        own.or_else(|| index.macro_at(word, offset)).into_iter().chain(index.macros_named(word))
    }
}
