//! The parser's part of a [preamble](crate::preamble): its whole state at the end of that file.

use std::mem;

use ferrofx_base::{Span, Symbol};
use rustc_hash::FxHashSet;

use super::parser::Parser;
use super::scopes::SavedScopes;
use super::template_state::Templates;
use crate::arena::Layered;
use crate::ast::{Ast, Item, Pooled};
use crate::cache::Key;
use crate::preamble::Preamble;
use crate::preprocess::{Preprocessed, Progress};

pub(crate) struct ParserState {
    /// It is parked.
    ast: Ast,
    items: Vec<Item>,
    scopes: SavedScopes,
    templates: Templates,
    previous: Span,
    opened_namespaces: FxHashSet<Key>,
    declarations: Vec<(Symbol, Key)>,
}

impl ParserState {
    /// Its bytes, besides those of the nodes.
    fn size(&self) -> usize {
        /// Its key, and its entries in the scopes.
        const PER_DECLARATION: usize = 64;
        size_of_val(&self.items[..]) + self.declarations.len() * PER_DECLARATION
    }
}

impl Parser<'_> {
    /// At the first token, which comes after all the preambles that are skipped.
    pub fn start_tree(&mut self) {
        if let Some(last) = self.source.skipped.last().cloned() {
            self.restore(&last);
        }
        if let Some(cache) = self.source.cache.as_deref_mut() {
            self.ast.resume(&mut cache.spare);
        }
        self.ast.make_room();
    }

    /// Between two items of the file: keeps a preamble that ends here.
    #[inline]
    pub fn meet_preamble(&mut self) {
        if let Progress::Preprocessed(read, _) = &self.source.preamble
            && !read.offsets.contains(&self.token.span.start)
            && let Progress::Preprocessed(read, messages) =
                mem::replace(&mut self.source.preamble, Progress::Over)
        {
            self.save(*read, messages);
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
        self.ast.preambles.push((*id, items.len()));
        let stack = Item::stack(&mut self.unfinished);
        stack.reserve(2 * items.len());
        stack.extend_from_slice(items);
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
        let node_bytes = self.ast.seal();
        self.ast.park(&mut cache.spare);
        let mut ast = self.ast.clone();
        self.ast.resume(&mut cache.spare);
        ast.to_cache = Default::default();
        let parsed = ParserState {
            ast,
            items: Item::stack(&mut self.unfinished).clone(),
            scopes: self.scopes.save(),
            templates: self.templates.clone(),
            previous: self.previous,
            opened_namespaces: self.tracker.opened_namespaces.clone(),
            declarations: cache.declarations.all(),
        };
        let (items, bytes) = (parsed.items.len(), node_bytes + parsed.size());
        self.ast.preambles.push((cache.preambles.add(read, parsed, bytes), items));
    }
}
