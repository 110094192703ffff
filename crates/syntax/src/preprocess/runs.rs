//! The preprocessor's half of the [cache](crate::cache): what a run of text needs of the macros, and jumping over it.
//!
//! The parser decides where runs start and end, but by then the preprocessor is a few tokens further on, perhaps
//! past a directive. So the preprocessor logs [`Event`]s with their offsets, and a run is judged by those inside it.

use std::ops::Range;

use ferrofx_base::{Id, MacroUse, Span, Symbol, limits};
use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::macros::{MacroForm, Macros};
use super::token::Token;
use crate::cache::{CachedId, CachedItem, FileId, Key, Run, RunId, Status, Word};

/// A longer log is cut short, and makes no run.
const MOST_EVENTS: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// It mattered whether this word is a macro.
    Read(Symbol),
    Expanded(Symbol, Span),
    Work(u32),
    If,
    Else,
    Endif,
    /// `#define` or `#undef`, with the name's slot before it.
    Changed(Symbol, u32),
    /// Anything else that outlasts the text, such as a pragma or a message.
    Effect,
}

/// A place in a cached file where the preprocessor has nothing under way.
#[derive(Clone, Copy)]
pub(crate) struct Seam {
    file: FileId,
    /// The source map's offset of the file.
    base: u32,
    /// In the file.
    offset: u32,
    /// The first of the file's starts that is not before it.
    index: usize,
}

impl Seam {
    /// In the source map.
    pub fn start(self) -> u32 {
        self.base + self.offset
    }
}

/// What the cache has for the text at a seam.
pub(crate) enum Lookup {
    Hit(RunId),
    /// Nothing, and the text is worth a run.
    Miss,
    Useless,
}

/// A run that the parser is reading.
pub(crate) struct OpenRun {
    pub seam: Seam,
    /// Each word so far, with its key at the start.
    pub words: FxHashMap<Symbol, Key>,
    pub items: Vec<CachedItem>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn log(&mut self, event: Event) {
        self.log_at(self.logged_offset, event);
    }

    #[inline]
    pub(super) fn log_at(&mut self, offset: u32, event: Event) {
        if self.is_tracking {
            self.note_event(event);
            if self.events.len() < MOST_EVENTS {
                self.events.push((offset, event));
            }
        }
    }

    /// Whether the rest of the input may include a file. Until then, declarations need their keys.
    pub fn may_include_after(&self, token: Token) -> bool {
        token.span.start < self.last_include || token.span.start >= self.main_end
    }

    /// The seam before the parser's current token, if nothing has been done since then that a jump would repeat.
    pub fn seam_before(&mut self, token: Token) -> Option<Seam> {
        let (file, cache) = (self.lexer.file?, self.cache.as_deref()?);
        let start = match token.mark & (Token::CONTINUES | Token::IS_DISPLACED) {
            0 => token.span.start,
            Token::IS_DISPLACED if self.displaced.0 == token.span => self.displaced.1,
            _ => return None,
        };
        let base = self.lexer.base();
        let is_undisturbed = (self.after_directive..self.lexer.offset()).contains(&start)
            && self.lexer.messages.is_empty();
        if !is_undisturbed || !cache.is_recurring(file) {
            return None;
        }
        if self.events.len() == MOST_EVENTS {
            self.events.push((start, Event::Effect));
        }
        let since = start..=self.lexer.offset();
        self.events.retain(|event| since.contains(&event.0));
        if self.events.iter().any(|event| matches!(event.1, Event::Effect)) {
            return None;
        }
        let offset = start - base;
        Some(Seam { file, base, offset, index: cache.files[file].first_start_from(offset) })
    }

    pub fn look_up(&mut self, seam: Seam) -> Lookup {
        let Some(cache) = self.cache.as_deref_mut() else { return Lookup::Useless };
        let start = cache.files[seam.file].starts.get_mut(seam.index);
        let Some(start) = start.filter(|start| start.offset == seam.offset) else {
            return Lookup::Miss;
        };
        let found = start.runs.iter().position(|&run| {
            let run = &cache.runs[run];
            let agrees = |word: &Word| {
                cache.declarations.get(word.symbol) == word.declaration
                    && self.macros.key(word.symbol, &mut cache.keys) == word.definition
            };
            (run.scope, run.pack_matrix) == (cache.scope, self.pack_matrix)
                && cache.words[run.words.clone()].iter().all(agrees)
        });
        let Some(found) = found else { return Lookup::Miss };
        if found > 0 {
            start.runs[..=found].rotate_right(1);
        }
        let run = start.runs[0];
        match cache.status(run) {
            // Near the limit, the text is read so that the error has its usual place.
            Status::Kept
                if self.expansions.work + cache.runs[run].work < limits::MACRO_EXPANSION / 2 =>
            {
                Lookup::Hit(run)
            }
            Status::Unchecked => Lookup::Miss,
            Status::Kept | Status::Refused => Lookup::Useless,
        }
    }

    /// Does what reading the run would. Returns its items, and the seam after it.
    pub fn replay(&mut self, seam: Seam, run: RunId) -> Option<(Range<usize>, Seam)> {
        let cache = self.cache.as_deref()?;
        let run = &cache.runs[run];
        for (_, event) in self.events.drain(..) {
            if let Event::Work(work) = event {
                self.expansions.work -= work as usize;
            }
        }
        self.expansions.work += run.work;
        self.preamble.note_words(cache.words[run.words.clone()].iter().map(|word| word.symbol));
        for &(site, name) in &cache.macro_uses[run.macro_uses.clone()] {
            let site = Span::new(seam.base + site.start, seam.base + site.end);
            let definition = self.macros.get(name).map_or(Span::NONE, |found| found.span);
            self.sources.add_macro_use(MacroUse { site, definition });
        }
        self.expansions.pending.clear();
        self.waiting = None;
        self.lexer.seek(run.end);
        let later = &cache.files[seam.file].starts[seam.index..];
        let index = seam.index + later.iter().take_while(|start| start.offset < run.next).count();
        Some((run.items.clone(), Seam { offset: run.next, index, ..seam }))
    }

    /// Makes the lexer pause at the next run from `offset` on, so that little is lexed of one that is skipped.
    pub(super) fn pause_from(&mut self, offset: u32) {
        let next = self.lexer.file.zip(self.cache.as_deref()).and_then(|(file, cache)| {
            let file = &cache.files[file];
            file.starts.get(file.first_start_from(offset))
        });
        self.lexer.pause = next.map_or(usize::MAX, |start| start.offset as usize);
    }

    /// The last byte that has been read or jumped over.
    pub fn last_byte(&self) -> Span {
        Span::new(self.lexer.offset() - 1, self.lexer.offset())
    }

    /// Goes on after a jump. The run at `seam`, if any, is known not to apply.
    pub fn resume(&mut self, seam: Seam) {
        self.pause_from(seam.offset + 1);
    }

    /// Adds a run that ends at the offset `end` to the cache, unless it has effects. Returns its first item.
    pub fn close_run(
        &mut self,
        open: OpenRun,
        end: u32,
        scope: Key,
        first: Token,
    ) -> Option<CachedId> {
        // The directives after the run have been obeyed, such as an `#undef` of the macro that made it.
        let swap = |macros: &mut Macros, event: &mut (u32, Event)| {
            if let Event::Changed(name, slot) = &mut event.1 {
                macros.swap_slot(*name, slot);
            }
        };
        self.events.iter_mut().rev().for_each(|event| swap(&mut self.macros, event));
        let first_item = self.add_run(open, end, scope, first);
        self.events.iter_mut().for_each(|event| swap(&mut self.macros, event));
        first_item
    }

    fn add_run(&mut self, open: OpenRun, end: u32, scope: Key, first: Token) -> Option<CachedId> {
        let OpenRun { seam, mut words, items } = open;
        let cache = self.cache.as_deref_mut().filter(|_| self.events.len() < MOST_EVENTS)?;
        let (mut depth, mut work, mut macro_uses) = (0usize, 0, Vec::new());
        let mut unread: Vec<Symbol> = Vec::new();
        for &(_, event) in self.events.iter().filter(|it| (seam.start()..end).contains(&it.0)) {
            match event {
                Event::Read(word) => unread.push(word),
                Event::Expanded(name, site) => {
                    let relative = |offset: u32| offset.checked_sub(seam.base);
                    macro_uses.push((Span::new(relative(site.start)?, relative(site.end)?), name));
                }
                Event::Work(more) => work += more as usize,
                Event::If => depth += 1,
                Event::Else if depth > 0 => {}
                Event::Endif => depth = depth.checked_sub(1)?,
                Event::Else | Event::Changed(..) | Event::Effect => return None,
            }
        }
        // Whether a macro is expanded at all depends on each macro that its body names.
        let mut definitions = FxHashMap::default();
        unread.extend(words.keys().filter(|&&word| self.macros.has(word)));
        while let Some(word) = unread.pop() {
            words.entry(word).or_insert_with(|| cache.declarations.get(word));
            let key = self.macros.key(word, &mut cache.keys);
            if let Some(found) = self.macros.get(word)
                && definitions.insert(word, key).is_none()
            {
                if matches!(found.form, MacroForm::Builtin(_)) {
                    return None;
                }
                unread.extend(self.macros.tokens[found.body.clone()].iter().map(|it| it.symbol));
            }
        }
        if depth > 0 {
            return None;
        }
        let words = words.into_iter().map(|(symbol, declaration)| Word {
            symbol,
            definition: definitions.get(&symbol).copied().unwrap_or(Key::NONE),
            declaration,
        });
        let (end, first_item) = (end - seam.base, cache.items.next_id());
        for item in items {
            cache.items.push(item);
        }
        let run = Run {
            scope,
            pack_matrix: first.pack_matrix,
            end,
            next: super::lexer::token_after(&cache.files[seam.file].text, end),
            words: append(&mut cache.words, words),
            macro_uses: append(&mut cache.macro_uses, macro_uses),
            work,
            items: first_item.index()..cache.items.len(),
        };
        cache.add_run(seam.file, seam.offset, run);
        Some(first_item)
    }
}

fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<usize> {
    let start = pool.len();
    pool.extend(items);
    start..pool.len()
}
