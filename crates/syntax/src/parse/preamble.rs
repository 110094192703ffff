//! The parser's part of a [preamble](crate::preamble): its whole state at the end of that file.

use std::mem;

use ferrofx_base::{Span, Symbol};
use rustc_hash::FxHashSet;

use super::parser::Parser;
use super::scopes::SavedScopes;
use super::template_state::Templates;
use crate::ast::{Ast, Item, Pooled};
use crate::cache::Key;
use crate::preamble::Preamble;
use crate::preprocess::{Preprocessed, Progress};

pub(crate) struct ParserState {
    ast: Ast,
    items: Vec<Item>,
    scopes: SavedScopes,
    templates: Templates,
    previous: Span,
    opened_namespaces: FxHashSet<Key>,
    declarations: Vec<(Symbol, Key)>,
}

impl ParserState {
    pub fn size(&self) -> usize {
        /// Its key, and its entries in the scopes.
        const PER_DECLARATION: usize = 64;
        self.ast.size() + size_of_val(&self.items[..]) + self.declarations.len() * PER_DECLARATION
    }
}

impl Parser<'_> {
    /// Between two items of the file: takes over a preamble that was skipped, or keeps one that ends here.
    #[inline]
    pub fn meet_preamble(&mut self) {
        let is_due = match &self.source.preamble {
            Progress::Skipped(_) => true,
            Progress::Preprocessed(read, _) => !read.offsets.contains(&self.token.span.start),
            Progress::None | Progress::Recording(_) | Progress::Over => false,
        };
        if is_due {
            match mem::replace(&mut self.source.preamble, Progress::Over) {
                Progress::Skipped(preamble) => self.restore(&preamble),
                Progress::Preprocessed(read, messages) => self.save(*read, messages),
                Progress::None | Progress::Recording(_) | Progress::Over => {}
            }
        }
    }

    #[inline(never)]
    fn restore(&mut self, Preamble { id, parsed, .. }: &Preamble) {
        let ParserState {
            ast,
            items,
            scopes,
            templates,
            previous,
            opened_namespaces,
            declarations,
        } = parsed;
        self.ast = ast.clone();
        self.ast.preamble = Some((*id, items.len()));
        Item::pool_mut(&mut self.unfinished).extend_from_slice(items);
        self.scopes.restore(scopes);
        (self.templates, self.previous) = (templates.clone(), *previous);
        self.tracker.opened_namespaces = opened_namespaces.clone();
        if let Some(cache) = self.source.cache.as_deref_mut() {
            declarations.iter().for_each(|&(name, key)| cache.declarations.set(name, key));
        }
    }

    #[inline(never)]
    fn save(&mut self, read: Preprocessed, messages_before: usize) {
        // Otherwise the last item ends after the file does.
        let is_whole = read.offsets.contains(&self.previous.start);
        let is_quiet = self.source.message_count() == messages_before;
        let can_keep = is_whole && is_quiet && self.source.is_tracking;
        let Some(cache) = self.source.cache.as_deref_mut().filter(|_| can_keep) else { return };
        let mut ast = self.ast.clone();
        ast.to_cache = Default::default();
        let parsed = ParserState {
            ast,
            items: Item::pool(&self.unfinished).clone(),
            scopes: self.scopes.save(),
            templates: self.templates.clone(),
            previous: self.previous,
            opened_namespaces: self.tracker.opened_namespaces.clone(),
            declarations: cache.declarations.all(),
        };
        let items = parsed.items.len();
        self.ast.preamble = Some((cache.preambles.add(read, parsed), items));
    }
}
