//! The parser's half of the [cache](crate::cache): gives each declaration of the file its key, skips the functions
//! and globals that an earlier compile has checked, and notes new ones for the checker to keep.
//!
//! It all stops at the first error, and after the main file's last `#include`.

use ferrofx_base::{Id, Span, Symbol};

use super::meaning::Meaning;
use super::parser::{Parsed, Parser};
use super::scopes::Container;
use super::tracker::{Recording, Tracker};
use crate::ast::{Ident, Item, Pooled};
use crate::cache::{CachedId, CachedItem, Key, KeyKind, Status};
use crate::preprocess::{Kind, Lookup, OpenRun, Seam};

impl Parser<'_> {
    fn is_tracking(&mut self) -> bool {
        if self.source.is_tracking
            && (self.source.error_count() > 0 || !self.source.may_include_after(self.token))
        {
            self.source.is_tracking = false;
            self.tracker = Tracker::default();
        }
        self.source.is_tracking
    }

    /// Skips the cached items from here on. Returns whether there were any.
    #[inline(never)]
    pub fn skip_cached(&mut self) -> bool {
        let position = self.position();
        self.tracker.recording.take_if(|recording| recording.position != position);
        if !self.is_tracking() || self.tracker.recording.is_some() {
            return false;
        }
        let Some(mut seam) = self.source.seam_before(self.token) else { return false };
        let mut has_skipped = false;
        loop {
            match self.source.look_up(seam) {
                Lookup::Hit(run) if let Some((items, next)) = self.source.replay(seam, run) => {
                    items.for_each(|item| self.add_cached(CachedId::new(item), seam));
                    (seam, has_skipped) = (next, true);
                }
                _ if has_skipped => break,
                Lookup::Miss => {
                    let run = OpenRun { seam, words: Default::default(), items: Vec::new() };
                    self.tracker.recording = Some(Recording { run, first: self.token, position });
                    return false;
                }
                _ => return false,
            }
        }
        self.source.resume(seam);
        self.restart();
        true
    }

    fn add_cached(&mut self, id: CachedId, seam: Seam) {
        let Some(cache) = self.source.cache.as_deref_mut() else { return };
        let CachedItem { name, key, .. } = cache.items[id];
        cache.declarations.set(name, key);
        self.scopes.declare(name, Meaning::Value);
        self.ast.cached_count += 1;
        Item::stack(&mut self.unfinished).push(Item::Cached { id, start: seam.start() });
    }

    /// Reads an item of the file, a namespace or a constant buffer.
    pub fn tracked_item(&mut self) -> Parsed<Item> {
        if !self.source.is_tracking {
            return self.item(Container::File);
        }
        let tracker = &mut self.tracker;
        tracker.declared.clear();
        tracker.parts.clear();
        tracker.key = None;
        self.tracker.item_start = Some(self.position());
        let item = self.item(Container::File);
        if let Ok(item) = item
            && self.source.is_tracking
            && self.source.error_count() == 0
        {
            self.finish_item(item);
        }
        self.tracker.item_start = None;
        item
    }

    #[inline(never)]
    fn finish_item(&mut self, item: Item) {
        let recording = self.tracker.recording.take();
        match item {
            Item::Error
            | Item::Cached { .. }
            | Item::Buffer(_)
            | Item::Namespace { .. }
            | Item::Needs(_) => return,
            Item::Technique(technique) => {
                self.tracker.declared.extend(technique.name.map(|name| name.symbol));
            }
            Item::Group { name, .. } => self.tracker.declared.push(name.symbol),
            Item::Decl(_)
            | Item::Function(_)
            | Item::Template(_)
            | Item::Directive(_)
            | Item::Ignored => {}
        }
        let is_free_function = self.tracker.key.is_some();
        let Some(key) = self.tracker.key.or_else(|| self.item_key()) else { return };
        let can_be_kept = match item {
            Item::Decl(id) => {
                self.ast.decls[id].key = Some(key);
                let decl = self.ast[id];
                !decl.is_typedef
                    && matches!(&self.ast[decl.declarators], [only] if only.scopes.is_empty())
            }
            Item::Function(id) => {
                self.ast.functions[id].key = Some(key);
                is_free_function
            }
            _ => false,
        };
        // An item that declares more than its own name defines a struct.
        if let (Some(recording), true, &[name]) =
            (recording, can_be_kept, &self.tracker.declared[..])
        {
            let item =
                CachedItem { name, key, is_function: is_free_function, status: Status::Unchecked };
            self.extend_run(recording, item);
        }
        if let Some(cache) = self.source.cache.as_deref_mut() {
            self.tracker.declared.iter().for_each(|&name| cache.declarations.set(name, key));
        }
    }

    /// Callers of a free function depend on its signature alone, which ends here.
    pub fn end_signature(&mut self) {
        if self.tracker.item_start.is_some() && self.source.error_count() == 0 {
            self.tracker.key = self.item_key();
            if self.tracker.recording.is_none() {
                self.tracker.item_start = None;
            }
        }
    }

    /// Notes a name that later items can see.
    #[inline]
    pub fn note_declared(&mut self, name: Symbol) {
        if self.tracker.item_start.is_some() && self.tracker.key.is_none() {
            self.tracker.declared.push(name);
        }
    }

    /// The key of the item's tokens so far.
    fn item_key(&mut self) -> Option<Key> {
        let range = self.tokens_since(self.tracker.item_start?);
        let cache = self.source.cache.as_deref_mut()?;
        let (keys, declarations) = (&mut cache.keys, &cache.declarations);
        keys.begin(KeyKind::Item);
        keys.add_pair(cache.scope.0, range.len() as u32);
        for token in &self.window[range] {
            keys.add_pair(token.form(), token.symbol.0);
            if token.kind == Kind::Word {
                keys.add(declarations.get(token.symbol).0);
            }
        }
        for &name in self.tracker.parts.iter().chain(&self.tracker.declared) {
            keys.add_pair(name.0, declarations.get(name).0);
        }
        Some(keys.finish())
    }

    fn extend_run(&mut self, mut recording: Recording, item: CachedItem) {
        // The checker looks this name up without its being written.
        let this = self.intern(b"this");
        let coherent = self.intern(b"globallycoherent");
        let (range, position) = (self.tokens_since(recording.position), self.position());
        let Some(cache) = self.source.cache.as_deref() else { return };
        let (tokens, scope) = (&self.window[range], cache.scope);
        let words = tokens.iter().filter(|it| it.kind == Kind::Word).map(|it| it.symbol);
        for word in words.chain(self.tracker.parts.iter().copied()).chain([this]) {
            recording.run.words.entry(word).or_insert_with(|| cache.declarations.get(word));
        }
        // This modifier, anywhere in the tree, decides how the descriptor heaps are declared.
        if recording.run.words.contains_key(&coherent) {
            return;
        }
        recording.run.items.push(item);
        let Some(last) = tokens.last().filter(|last| last.ends_text()) else {
            self.tracker.recording = Some(Recording { position, ..recording });
            return;
        };
        let Recording { run, first, .. } = recording;
        let text = Span::new(run.seam.start(), last.span.end);
        let keys: Vec<Key> = run.items.iter().map(|item| item.key).collect();
        if let Some(first_id) = self.source.close_run(run, text.end, scope, first) {
            let places = (first_id.0..).map(|id| (CachedId(id), text));
            self.ast.to_cache.extend(keys.into_iter().zip(places));
        }
    }

    /// Reads the items of a namespace, or of a constant buffer, which has no `name`.
    pub fn tracked_scope<T>(
        &mut self,
        name: Option<Ident>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.enter_tracked_scope(name);
        let items = read(self);
        if let (Some(cache), Some(outer)) = (self.source.cache.as_deref_mut(), outer) {
            cache.scope = outer;
        }
        items
    }

    #[inline(never)]
    fn enter_tracked_scope(&mut self, name: Option<Ident>) -> Option<Key> {
        // A struct that is defined in a buffer's head has no key.
        self.source.is_tracking &= self.tracker.declared.is_empty();
        (self.tracker.item_start, self.tracker.recording) = (None, None);
        let cache = self.source.cache.as_deref_mut().filter(|_| self.source.is_tracking)?;
        let outer = cache.scope;
        cache.keys.begin(if name.is_some() { KeyKind::Namespace } else { KeyKind::Buffer });
        cache.keys.add_pair(outer.0, name.map_or(0, |name| name.symbol.0));
        cache.scope = cache.keys.finish();
        // To open a namespace again declares nothing.
        if let Some(name) = name.filter(|_| self.tracker.opened_namespaces.insert(cache.scope)) {
            cache.keys.add(cache.declarations.get(name.symbol).0);
            cache.declarations.set(name.symbol, cache.keys.finish());
        }
        Some(outer)
    }
}
