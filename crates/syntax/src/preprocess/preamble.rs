//! The preprocessor's part of a [preamble](crate::preamble): what the file needs of the state before it, and what it
//! leaves behind.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{Chains, Id, Name, SourceMap, Span, Symbol, limits};
use rustc_hash::FxHashSet;

use super::Preprocessor;
use super::handler::{Answer, IncludeRequest, IncludedFile};
use super::include::Protection;
use super::macros::SavedMacro;
use super::runs::Event;
use super::token::Token;
use crate::ast::DefPragma;
use crate::cache::{FileId, Key, Keys};
use crate::preamble::{Place, Preamble, Variant};
use crate::warnings::WarningRules;

/// Offsets that stay free before a preamble, for a later compile whose own files are longer.
const GAP: u32 = 4 << 20;

/// Bounds the gaps, and the layers of an arena.
const LONGEST_CHAIN: usize = 16;

/// How far a compile is with the preamble that it makes, after those that it skips.
pub(crate) enum Progress {
    None,
    Recording(Box<Recording>),
    /// The parser has yet to come to its end. With it is how many messages there were at its start.
    Preprocessed(Box<Preprocessed>, usize),
    Over,
}

/// A call of the include handler.
enum Call {
    Open { spelling: Box<[u8]>, name: Name, bytes: Arc<[u8]> },
    Close,
}

/// A file that the preamble includes, or its own.
struct Met {
    text: Arc<[u8]>,
    before: Protection,
    after: Protection,
}

/// A macro from before the preamble, which that has asked about.
struct Needed {
    name: Symbol,
    /// Its definition, if that has mattered.
    key: Option<Key>,
    span: Span,
}

/// What pragmas and built-in macros carry from one line to the next.
#[derive(Clone, Copy, PartialEq)]
struct Settings {
    pack_matrix: Option<Majority>,
    counter: u32,
}

#[derive(Default)]
struct SymbolSet(Vec<u64>);

impl SymbolSet {
    #[inline]
    fn insert(&mut self, symbol: Symbol) {
        let word = symbol.index() / 64;
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (symbol.index() % 64);
    }

    fn contains(&self, symbol: Symbol) -> bool {
        self.0.get(symbol.index() / 64).is_some_and(|word| word >> (symbol.index() % 64) & 1 != 0)
    }
}

/// The state at the start of the file, and what has been noted since.
pub(crate) struct Recording {
    place: Place,
    start: u32,
    settings: Settings,
    warning_rules: WarningRules,
    /// The places in their history of the macros that held.
    outer_macros: Vec<usize>,
    macro_count: usize,
    macro_tokens: usize,
    def_pragmas: usize,
    conditionals: usize,
    messages: usize,
    work: usize,
    words: SymbolSet,
    calls: Vec<Call>,
    files: Vec<Met>,
    opened: FxHashSet<FileId>,
    depth: usize,
}

pub(crate) struct Preprocessed {
    pub place: Place,
    pub offsets: Range<u32>,
    sources: SourceMap,
    calls: Vec<Call>,
    files: Vec<Met>,
    /// The most files that were open at an `#include`.
    depth: usize,
    /// Every word of which it mattered whether it is a macro.
    words: SymbolSet,
    /// In the order of their spans.
    needed: Vec<Needed>,
    undefined: Vec<Symbol>,
    defined: Vec<SavedMacro>,
    /// The bodies of those, and where they were among the macros' tokens.
    tokens: Vec<Token>,
    first_token: usize,
    before: Settings,
    after: Settings,
    /// If it has any such pragma. Then there must be none before it.
    warning_rules: Option<WarningRules>,
    def_pragmas: Vec<DefPragma>,
    /// What its macros count towards the limit on expansion.
    work: usize,
}

impl Preprocessed {
    pub fn size(&self) -> usize {
        // For the uses of macros and the indices of lines.
        self.sources.size()
            + size_of_val(&self.words.0[..])
            + size_of_val(&self.defined[..])
            + size_of_val(&self.tokens[..])
            + 2 * size_of_val(&self.calls[..])
    }

    fn opens(&self) -> usize {
        self.calls.len() / 2
    }
}

impl Progress {
    #[inline]
    pub(super) fn note_words(&mut self, words: impl IntoIterator<Item = Symbol>) {
        if let Progress::Recording(recording) = self {
            words.into_iter().for_each(|word| recording.words.insert(word));
        }
    }
}

impl Preprocessor<'_> {
    fn settings(&self) -> Settings {
        Settings { pack_matrix: self.pack_matrix, counter: self.counter }
    }

    /// For a file that is about to be read: finds the preamble that may stand for it, or else may start to record one.
    pub(super) fn seek_preamble(&mut self, file: &IncludedFile<'_>) -> Option<Arc<Preamble>> {
        let is_possible = self.is_before_tokens && self.is_tracking && self.error_count() == 0;
        let is_open = matches!(self.preamble, Progress::None) && self.skipped.len() < LONGEST_CHAIN;
        if !is_possible || !is_open {
            return None;
        }
        let cache = self.cache.take()?;
        let (options, parent) = (cache.scope, self.skipped.last().map(|it| it.id));
        let place = cache.find_file(&file.text).map(|file| Place { options, parent, file });
        let found = place.and_then(|place| {
            cache.preambles.find(place, |it| self.fits(it, &file.name, &mut cache.keys))
        });
        if let (Some(place), None) = (place, &found)
            && cache.preambles.note_miss(place, |other| self.variant(other))
        {
            self.start_recording(place);
        }
        self.cache = Some(cache);
        found
    }

    /// The macros that hold now, and that a preamble has asked about.
    fn asked_about(&self, read: &Preprocessed) -> impl Iterator<Item = Symbol> {
        self.macros.current(0).map(|(_, it)| it.name).filter(|&name| read.words.contains(name))
    }

    fn variant(&self, read: &Preprocessed) -> Variant {
        self.asked_about(read).fold(0, |hash, name| hash ^ Chains::mix(name.0.into(), 0))
    }

    /// Whether all but the included files is as it was.
    fn fits(&mut self, read: &Preprocessed, name: &Name, keys: &mut Keys) -> bool {
        // Near a limit, the text is read so that the error has its usual place.
        let is_within_limits = self.sources.has_room_for(&read.sources)
            && self.expansions.work + read.work < limits::MACRO_EXPANSION / 2
            && self.include_count + read.opens() < limits::INCLUDES
            && self.suspended.len() + read.depth < limits::INCLUDE_DEPTH;
        is_within_limits
            && matches!(&read.calls[0], Call::Open { name: first, .. } if first == name)
            && self.settings() == read.before
            && (read.warning_rules.is_none() || self.warning_rules == WarningRules::default())
            && read.files.iter().all(|file| self.protected.get(&file.text) == file.before)
            && read.needed.iter().all(|it| self.macros.has(it.name))
            && self.asked_about(read).count() == read.needed.len()
            && (read.needed.iter())
                .all(|it| it.key.is_none_or(|key| self.macros.key(it.name, keys) == key))
    }

    /// Does what reading the preamble would, once its first file is open. Returns false if another file has changed;
    /// then all is as it was before the first was opened.
    pub(super) fn skip_preamble(&mut self, preamble: Arc<Preamble>, site: Span) -> bool {
        let read = &preamble.preprocessed;
        let is_same = self.repeat_calls(&read.calls);
        let Some(cache) = self.cache.as_deref_mut() else { return false };
        if !is_same {
            cache.preambles.remove(preamble.id);
            self.preamble = Progress::Over;
            return false;
        }
        cache.preambles.note_hit(read.place);
        self.sources.add_part(&read.sources, site.start, |definition| {
            let found = read.needed.binary_search_by_key(&definition.start, |it| it.span.start);
            found.ok().and_then(|at| self.macros.span(read.needed[at].name)).unwrap_or(Span::NONE)
        });
        read.files.iter().for_each(|file| self.protected.add(&file.text, file.after));
        read.undefined.iter().for_each(|&name| self.macros.undefine(name));
        self.macros.define_again(&read.defined, &read.tokens, read.first_token);
        Settings { pack_matrix: self.pack_matrix, counter: self.counter } = read.after;
        if let Some(rules) = &read.warning_rules {
            self.warning_rules = rules.clone();
        }
        self.def_pragmas.extend_from_slice(&read.def_pragmas);
        self.expansions.work += read.work;
        self.include_count += read.opens() - 1;
        self.skipped.push(preamble);
        true
    }

    /// Makes the calls after the first, up to one that has another answer. Then the handler keeps all the answers.
    fn repeat_calls(&mut self, calls: &[Call]) -> bool {
        let Some(handler) = &mut self.includes else { return false };
        for (index, call) in calls.iter().enumerate().skip(1) {
            let Call::Open { spelling, name, bytes } = call else {
                handler.close();
                continue;
            };
            let other = match handler.open(&IncludeRequest::of(spelling)) {
                Ok(file) if file.name == *name && *file.text == **bytes => continue,
                other => other.map(IncludedFile::into_owned),
            };
            let same = calls[..index].iter().map(|call| match call {
                Call::Open { name, bytes, .. } => {
                    Answer::Opened(Ok(IncludedFile::new(name, bytes.to_vec())))
                }
                Call::Close => Answer::Closed,
            });
            handler.answers = same.chain([Answer::Opened(other)]).collect();
            return false;
        }
        true
    }

    fn start_recording(&mut self, place: Place) {
        self.take_lexer_messages();
        // Headers without tokens may have come first, and one gap serves for all.
        self.sources.skip_to(self.sources.size() as u32 + (self.skipped.len() as u32 + 1) * GAP);
        self.preamble = Progress::Recording(Box::new(Recording {
            place,
            start: self.sources.next_offset(),
            settings: self.settings(),
            warning_rules: self.warning_rules.clone(),
            outer_macros: self.macros.current(0).map(|(place, _)| place).collect(),
            macro_count: self.macros.history().len(),
            macro_tokens: self.macros.tokens.len(),
            def_pragmas: self.def_pragmas.len(),
            conditionals: self.conditionals.len(),
            messages: self.diagnostics.len(),
            work: self.expansions.work,
            words: SymbolSet::default(),
            calls: Vec::new(),
            files: Vec::new(),
            opened: FxHashSet::default(),
            depth: 0,
        }));
    }

    /// The file that is being recorded depends on something that a preamble cannot hold.
    pub(super) fn spoil_preamble(&mut self) {
        if matches!(self.preamble, Progress::Recording(_)) {
            self.preamble = Progress::Over;
        }
    }

    #[inline]
    pub(super) fn note_event(&mut self, event: Event) {
        let Progress::Recording(recording) = &mut self.preamble else { return };
        match event {
            Event::Read(word) | Event::Expanded(word, _) | Event::Changed(word, _) => {
                recording.words.insert(word);
            }
            // These belong to an `#if` outside the file.
            Event::Else | Event::Endif if self.conditionals.len() <= recording.conditionals => {
                self.spoil_preamble();
            }
            Event::If | Event::Else | Event::Endif | Event::Work(_) | Event::Effect => {}
        }
    }

    pub(super) fn note_opened(&mut self, spelling: &[u8], opened: &IncludedFile<'_>) {
        let (Progress::Recording(recording), Some(cache)) = (&mut self.preamble, &mut self.cache)
        else {
            return;
        };
        let Some(file) = cache.find_file(&opened.text) else { return self.spoil_preamble() };
        let (text, bytes) = (&cache.files[file].text, cache.files[file].bytes.clone());
        if recording.opened.insert(file) {
            let before = self.protected.get(text);
            before.guard.into_iter().for_each(|guard| recording.words.insert(guard));
            recording.files.push(Met { text: text.clone(), before, after: before });
        }
        let (spelling, name) = (spelling.into(), opened.name.clone());
        recording.calls.push(Call::Open { spelling, name, bytes });
        recording.depth = recording.depth.max(self.suspended.len());
    }

    pub(super) fn note_closed(&mut self) {
        if let Progress::Recording(recording) = &mut self.preamble {
            recording.calls.push(Call::Close);
        }
    }

    /// At the end of a file, with no macro under way.
    pub(super) fn end_preamble(&mut self) {
        if !matches!(&self.preamble, Progress::Recording(it) if it.start == self.lexer.base()) {
            return;
        }
        self.take_lexer_messages();
        self.note_closed();
        match mem::replace(&mut self.preamble, Progress::None) {
            // A header of macros alone leaves the chance to the next.
            Progress::Recording(_) if self.is_before_tokens => {}
            Progress::Recording(recording) => {
                let messages = recording.messages;
                let read = self.effects(*recording).map(Box::new);
                self.preamble =
                    read.map_or(Progress::Over, |it| Progress::Preprocessed(it, messages));
            }
            other => self.preamble = other,
        }
    }

    fn effects(&mut self, recording: Recording) -> Option<Preprocessed> {
        let Recording { place, start, mut words, calls, mut files, outer_macros, .. } = recording;
        let has_rules = self.warning_rules != recording.warning_rules;
        if has_rules && recording.warning_rules != WarningRules::default()
            || self.conditionals.len() != recording.conditionals
        {
            return None;
        }
        // Whether FXC expands a macro at all depends on each word in its body.
        self.macros.tokens.iter().for_each(|token| words.insert(token.symbol));
        files.iter_mut().for_each(|file| file.after = self.protected.get(&file.text));
        let keys = &mut self.cache.as_deref_mut()?.keys;
        let mut needed = Vec::new();
        for place in outer_macros {
            let outer = &self.macros.history()[place];
            let (name, span, has_mattered) = (outer.name, outer.span, outer.has_mattered());
            if words.contains(name) {
                let key = has_mattered.then(|| self.macros.make_key(place, keys));
                needed.push(Needed { name, key, span });
            }
        }
        needed.sort_unstable_by_key(|it| it.span.start);
        let names = needed.iter().map(|it| it.name);
        Some(Preprocessed {
            place,
            offsets: start..self.sources.next_offset(),
            sources: self.sources.part_from(start)?,
            calls,
            files,
            depth: recording.depth,
            words,
            undefined: names.filter(|&name| !self.macros.has(name)).collect(),
            needed,
            defined: self.macros.save_from(recording.macro_count),
            tokens: self.macros.tokens[recording.macro_tokens..].to_vec(),
            first_token: recording.macro_tokens,
            before: recording.settings,
            after: self.settings(),
            warning_rules: has_rules.then(|| self.warning_rules.clone()),
            def_pragmas: self.def_pragmas[recording.def_pragmas..].to_vec(),
            work: self.expansions.work - recording.work,
        })
    }
}
