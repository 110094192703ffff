//! What one compile leaves for the next: the files that it included, and the macros, functions and globals
//! that it found in them.
//!
//! Most of a game's shader is functions in headers that the last shader included too. A function means the same
//! again if its text is the same, and if each word in it is the same macro, or none, and names the same
//! declarations. So the cache keeps a [`Run`] for it, which lists those words with what they stood for. When the
//! parser comes to that place in the same file and every word still agrees, it jumps over the text and leaves an
//! [`Item::Cached`](crate::ast::Item::Cached), for which the checker has the checked form.
//!
//! "The same" is always exact. Files are compared byte by byte. A macro's definition, or a declaration's tokens
//! together with the keys of the words among them, is interned as a [`Key`]. A name's key is that of its last
//! declaration in any scope, which in turn contains the key that the name had before:
//!
//! ```hlsl
//! struct S { float x; };                // S: 1
//! float f(S s) { return s.x * GAIN; }   // f: 2, made of the signature and S: 1
//! float g(S s) { return f(s); }         // needs S: 1 and f: 2
//! ```
//!
//! With another `GAIN`, `f` is read again. It keeps its key, as callers see only its signature, so `g` is skipped.
//! With another `S`, both are read again. Names are not resolved here: a local `f` would also count as a use of the
//! global one, which costs a miss and never a wrong hit.
//!
//! One compile has the cache to itself. Symbols last as long as the cache does, so nothing needs translating.

use std::ops::Range;
use std::sync::Arc;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{Id, IdVec, Interner, Profile, Span, Symbol, ids};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Language;
use crate::arena::Layered;
use crate::ast::Ast;
use crate::parse::Vocabulary;
use crate::preamble::Preambles;
use crate::preprocess::{Definitions, Predefined};

ids! {
    /// Equal for two declarations, macros or scopes only if they mean the same.
    pub struct Key;
    /// A function or a global in a run.
    pub struct CachedId;
    pub(crate) struct FileId;
    pub(crate) struct RunId;
}

impl Key {
    /// Of a word that is no macro, or that nothing declares.
    pub(crate) const NONE: Key = Key(0);
}

/// How many files of one length, or runs at one place, are told apart. The one unused for longest makes way.
const VARIANTS: usize = 32;

#[derive(Default)]
pub struct Cache {
    /// The checker hands these back, with the names that it has added.
    pub names: Arc<Interner>,
    pub items: IdVec<CachedId, CachedItem>,
    pub(crate) keys: Keys,
    pub(crate) files: IdVec<FileId, CachedFile>,
    files_by_length: FxHashMap<usize, SmallVec<[FileId; 2]>>,
    file_bytes: usize,
    pub(crate) runs: IdVec<RunId, Run>,
    pub(crate) words: Vec<Word>,
    pub(crate) definitions: Definitions,
    pub(crate) predefined: Predefined,
    /// The site of each expansion, from the start of its file, and the macro.
    pub(crate) macro_uses: Vec<(Span, Symbol)>,
    /// The scope that the parser is in. The outermost stands for the dialect, the shader model and the flags.
    pub(crate) scope: Key,
    pub(crate) declarations: Declarations,
    /// Tables that are indexed by symbol. Each compile leaves them blank, so the next need not clear them.
    pub(crate) macro_table: Vec<u32>,
    pub(crate) vocabularies: Vec<Vocabulary>,
    pub preambles: Preambles,
    /// The nodes of the last tree, which the checker parks here.
    pub spare: Ast,
    /// A number for each [model](Language::model) so far.
    profiles: FxHashMap<Profile, u32>,
    compiles: u32,
}

impl Default for Key {
    fn default() -> Key {
        Key::NONE
    }
}

pub(crate) struct CachedFile {
    /// As the include handler gave it.
    pub bytes: Arc<[u8]>,
    pub text: Arc<[u8]>,
    first_compile: u32,
    /// In the order of their offsets.
    pub starts: Vec<RunStart>,
}

pub(crate) struct RunStart {
    pub offset: u32,
    /// The last one used comes first.
    pub runs: SmallVec<[RunId; 2]>,
}

/// A function or a global, or all those that one macro call declares.
pub(crate) struct Run {
    pub scope: Key,
    pub pack_matrix: Option<Majority>,
    /// Just after its last token, in its file.
    pub end: u32,
    /// Where the token after that starts.
    pub next: u32,
    pub words: Range<usize>,
    pub macro_uses: Range<usize>,
    /// What its macros count towards the limit on expansion.
    pub work: usize,
    pub items: Range<usize>,
}

/// What a word stood for at the start of a run.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub symbol: Symbol,
    pub definition: Key,
    pub declaration: Key,
}

#[derive(Clone, Copy)]
pub struct CachedItem {
    pub name: Symbol,
    pub key: Key,
    pub is_function: bool,
    pub status: Status,
}

/// Whether the checker has kept an item.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Kept,
    /// Its compile had an error, so another may try.
    Unchecked,
    /// It cannot be kept, such as for a struct that it defines.
    Refused,
}

impl Cache {
    /// Starts a compile.
    pub fn begin(&mut self, language: Language) {
        self.compiles = self.compiles.saturating_add(1);
        self.declarations.clear();
        self.keys.begin(KeyKind::Options);
        let Language { dialect, flags, is_for_spirv, .. } = language;
        self.keys.add_pair(flags.bits(), dialect as u32);
        self.keys.add(is_for_spirv.into());
        let count = self.profiles.len() as u32;
        self.keys.add(*self.profiles.entry(language.model()).or_insert(count));
        self.scope = self.keys.finish();
    }

    /// Whether no compile came before this one. A program that compiles once should pay for no keys.
    pub(crate) fn is_new(&self) -> bool {
        self.compiles <= 1
    }

    /// Whether the file has come up in more than one compile, so that its functions are worth keeping.
    pub(crate) fn is_recurring(&self, file: FileId) -> bool {
        self.files[file].first_compile < self.compiles
    }

    /// About how many bytes it uses.
    pub fn size(&self) -> usize {
        /// All the tables that are indexed by symbol, the checker's too.
        const PER_SYMBOL: usize = 64;
        self.file_bytes
            + self.names.size()
            + self.names.count() * PER_SYMBOL
            + self.definitions.size()
            + self.spare.room()
            + self.preambles.size_of_places()
            + self.keys.interner.size()
            + self.runs.len() * (size_of::<Run>() + size_of::<RunStart>())
            + size_of_val(self.files.as_slice())
            + size_of_val(self.items.as_slice())
            + size_of_val(&self.words[..])
            + size_of_val(&self.macro_uses[..])
    }

    pub(crate) fn find_file(&mut self, bytes: &[u8]) -> Option<FileId> {
        let candidates = self.files_by_length.get_mut(&bytes.len())?;
        let found = candidates.iter().position(|&file| *self.files[file].bytes == *bytes)?;
        candidates[..=found].rotate_right(1);
        Some(candidates[0])
    }

    pub(crate) fn add_file(&mut self, bytes: &[u8], text: Arc<[u8]>) -> FileId {
        let is_verbatim = *text == *bytes;
        self.file_bytes += text.len() + if is_verbatim { 0 } else { bytes.len() };
        let bytes = if is_verbatim { text.clone() } else { bytes.into() };
        let candidates = self.files_by_length.entry(bytes.len()).or_default();
        let file = CachedFile { bytes, text, first_compile: self.compiles, starts: Vec::new() };
        candidates.truncate(VARIANTS - 1);
        candidates.insert(0, self.files.push(file));
        candidates[0]
    }

    pub(crate) fn add_run(&mut self, file: FileId, offset: u32, run: Run) {
        let file = &mut self.files[file];
        let index = file.first_start_from(offset);
        if file.starts.get(index).is_none_or(|start| start.offset != offset) {
            file.starts.insert(index, RunStart { offset, runs: SmallVec::new() });
        }
        let runs = &mut file.starts[index].runs;
        runs.truncate(VARIANTS - 1);
        runs.insert(0, self.runs.push(run));
    }

    /// The worst among the items of a run.
    pub(crate) fn status(&self, run: RunId) -> Status {
        let items = &self.items.as_slice()[self.runs[run].items.clone()];
        items.iter().map(|item| item.status).max().unwrap_or(Status::Refused)
    }
}

impl CachedFile {
    pub fn first_start_from(&self, offset: u32) -> usize {
        self.starts.partition_point(|start| start.offset < offset)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum KeyKind {
    Options,
    Macro,
    Namespace,
    Buffer,
    Item,
}

/// Interns lists of numbers.
#[derive(Default)]
pub(crate) struct Keys {
    interner: Interner,
    spelling: Vec<u8>,
}

impl Keys {
    pub fn begin(&mut self, kind: KeyKind) {
        self.spelling.clear();
        self.add(kind as u32);
    }

    #[inline]
    pub fn add(&mut self, number: u32) {
        self.spelling.extend_from_slice(&number.to_le_bytes());
    }

    #[inline]
    pub fn add_pair(&mut self, first: u32, second: u32) {
        self.spelling
            .extend_from_slice(&(u64::from(first) << 32 | u64::from(second)).to_le_bytes());
    }

    pub fn finish(&mut self) -> Key {
        Key(self.interner.intern(&self.spelling).0 + 1)
    }
}

/// The key of each name, so far in this compile.
#[derive(Default)]
pub(crate) struct Declarations {
    by_symbol: Vec<Key>,
    declared: Vec<Symbol>,
}

impl Declarations {
    #[inline]
    pub fn get(&self, name: Symbol) -> Key {
        self.by_symbol.get(name.index()).copied().unwrap_or(Key::NONE)
    }

    #[inline]
    pub fn set(&mut self, name: Symbol, key: Key) {
        if self.by_symbol.len() <= name.index() {
            self.by_symbol.resize(name.index() + 1, Key::NONE);
        }
        self.by_symbol[name.index()] = key;
        self.declared.push(name);
    }

    pub fn all(&self) -> Vec<(Symbol, Key)> {
        self.declared.iter().map(|&name| (name, self.get(name))).collect()
    }

    fn clear(&mut self) {
        for name in self.declared.drain(..) {
            self.by_symbol[name.index()] = Key::NONE;
        }
    }
}
