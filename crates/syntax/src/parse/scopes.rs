//! Which names are types. The grammar depends on it: `(a) - b` is a cast or a difference.

use ferrofx_base::{Id, Interner, Symbol};
use rustc_hash::FxHashMap;

use super::meaning::Meaning;
use super::words::Lexicon;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    /// Also a namespace or a constant buffer.
    File,
    Record,
    Block,
    Parameters,
}

/// A namespace or a named record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MemberScope(u32);

const GLOBAL: MemberScope = MemberScope(0);

#[derive(Clone, Copy)]
struct Declared {
    meaning: Meaning,
    /// Whether a member of some namespace or record may hide it.
    is_member: bool,
}

/// What each symbol means before any declaration.
pub(crate) struct Vocabulary {
    lexicon: Lexicon,
    entries: Vec<Declared>,
    /// How many members the last compile had, which the next is likely to need room for.
    member_count: usize,
}

impl Vocabulary {
    /// Takes the lexicon's from among those of earlier compiles, or starts one.
    pub(super) fn take(lexicon: Lexicon, known: Option<&mut Vec<Vocabulary>>) -> Vocabulary {
        let found = known.and_then(|known| {
            Some(known.swap_remove(known.iter().position(|it| it.lexicon == lexicon)?))
        });
        found.unwrap_or_else(|| Vocabulary {
            lexicon,
            entries: Vec::with_capacity(512),
            member_count: 0,
        })
    }
}

#[derive(Clone)]
pub(super) struct Scopes {
    lexicon: Lexicon,
    /// By symbol: the innermost local declaration, or else the global one.
    entries: Vec<Declared>,
    /// What the open blocks' declarations hide.
    hidden: Vec<(Symbol, Declared)>,
    /// What the declarations outside blocks have replaced.
    replaced: Vec<(Symbol, Declared)>,
    open_blocks: usize,
    /// The open namespaces and records, innermost last.
    open_spaces: Vec<MemberScope>,
    spaces: FxHashMap<(MemberScope, Symbol), MemberScope>,
    members: FxHashMap<(MemberScope, Symbol), Meaning>,
    /// Those of the open templates.
    parameters: Vec<(Symbol, Meaning)>,
    /// In the newer dialects, the types and templates that are members of anything. A base, a `using` or a template's
    /// argument may bring one into reach, which is for the checker to judge.
    anywhere: FxHashMap<Symbol, Meaning>,
}

/// [`Scopes`] between two items of the file, with only the entries that declarations have changed.
pub(super) struct SavedScopes(Scopes, Vec<(Symbol, Declared)>);

/// An open block, for [`Scopes::leave_block`].
pub(super) struct OpenBlock(usize);

impl Scopes {
    pub fn new(Vocabulary { lexicon, entries, member_count }: Vocabulary) -> Scopes {
        Scopes {
            lexicon,
            entries,
            replaced: Vec::with_capacity(64 + member_count),
            hidden: Vec::with_capacity(64),
            open_blocks: 0,
            open_spaces: Vec::new(),
            spaces: FxHashMap::default(),
            members: FxHashMap::with_capacity_and_hasher(member_count, Default::default()),
            parameters: Vec::new(),
            anywhere: FxHashMap::default(),
        }
    }

    /// Takes back every declaration.
    pub fn into_vocabulary(mut self) -> Vocabulary {
        for (name, entry) in self.replaced.into_iter().rev() {
            self.entries[name.index()] = entry;
        }
        Vocabulary {
            lexicon: self.lexicon,
            entries: self.entries,
            member_count: self.members.len(),
        }
    }

    pub fn save(&mut self) -> SavedScopes {
        let entries = std::mem::take(&mut self.entries);
        let changed = self.replaced.iter().map(|&(name, _)| (name, entries[name.index()]));
        let saved = SavedScopes(self.clone(), changed.collect());
        self.entries = entries;
        saved
    }

    /// Nothing may have been declared yet.
    pub fn restore(&mut self, SavedScopes(scopes, changed): &SavedScopes) {
        *self = Scopes { entries: std::mem::take(&mut self.entries), ..scopes.clone() };
        changed.iter().for_each(|&(name, entry)| self.entries[name.index()] = entry);
    }

    /// Classifies the symbols that are new since the last call.
    #[inline]
    pub fn catch_up(&mut self, names: &Interner) {
        if self.entries.len() < names.count() {
            self.classify_new(names);
        }
    }

    fn classify_new(&mut self, names: &Interner) {
        let meaning = |index| self.lexicon.classify(names.bytes(Symbol::new(index)));
        let new = (self.entries.len()..names.count()).map(meaning);
        self.entries.extend(new.map(|meaning| Declared { meaning, is_member: false }));
    }

    #[inline]
    pub fn meaning(&self, name: Symbol) -> Meaning {
        let entry = self.entries[name.index()];
        if !entry.is_member {
            return entry.meaning;
        }
        self.member_in_reach(name, entry.meaning)
    }

    #[inline(never)]
    fn member_in_reach(&self, name: Symbol, global: Meaning) -> Meaning {
        let parameter = self.parameters.iter().rfind(|it| it.0 == name).map(|it| it.1);
        let member = || {
            self.open_spaces
                .iter()
                .rev()
                .find_map(|&space| self.members.get(&(space, name)).copied())
        };
        parameter.or_else(member).unwrap_or_else(|| match global {
            Meaning::Unknown => self.meaning_anywhere(name),
            _ => global,
        })
    }

    pub fn meaning_anywhere(&self, name: Symbol) -> Meaning {
        self.anywhere.get(&name).copied().unwrap_or(Meaning::Unknown)
    }

    /// What `scopes::name`, or `::scopes::name`, is.
    pub fn qualified_meaning(&self, is_rooted: bool, scopes: &[Symbol], name: Symbol) -> Meaning {
        let inner = if is_rooted { &[] } else { &self.open_spaces[..] };
        let found = inner.iter().rev().chain([&GLOBAL]).find_map(|&start| {
            let enter = |outer, &scope| self.spaces.get(&(outer, scope)).copied();
            match scopes.iter().try_fold(start, enter)? {
                GLOBAL => Some(self.global_meaning(name)),
                space => self.members.get(&(space, name)).copied(),
            }
        });
        found.filter(|&it| it != Meaning::Unknown).unwrap_or_else(|| self.meaning_anywhere(name))
    }

    fn global_meaning(&self, name: Symbol) -> Meaning {
        let outermost = self.hidden.iter().find(|hidden| hidden.0 == name);
        outermost.map_or(self.entries[name.index()], |hidden| hidden.1).meaning
    }

    /// Those that the open blocks declare, the latest first.
    pub fn local_names(&self) -> impl Iterator<Item = Symbol> {
        self.hidden.iter().rev().map(|hidden| hidden.0)
    }

    pub fn is_in_block(&self) -> bool {
        self.open_blocks > 0
    }

    pub fn is_global(&self) -> bool {
        self.open_blocks == 0 && self.open_spaces.is_empty()
    }

    #[inline]
    pub fn declare(&mut self, name: Symbol, meaning: Meaning) {
        let entry = &mut self.entries[name.index()];
        if meaning == Meaning::Value && matches!(entry.meaning, Meaning::SoftModifier(_)) {
            return;
        }
        if self.open_blocks > 0 {
            self.hidden.push((name, *entry));
            *entry = Declared { meaning, is_member: false };
            return;
        }
        self.replaced.push((name, *entry));
        if let Some(&space) = self.open_spaces.last() {
            entry.is_member = true;
            self.members.insert((space, name), meaning);
            if meaning != Meaning::Value && !self.lexicon.dialect.is_fxc() {
                self.anywhere.insert(name, meaning);
            }
        } else {
            entry.meaning = meaning;
        }
    }

    pub fn declare_parameter(&mut self, name: Symbol, meaning: Meaning) {
        self.replaced.push((name, self.entries[name.index()]));
        self.entries[name.index()].is_member = true;
        self.parameters.push((name, meaning));
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters.len()
    }

    /// Ends the scope of all but the first `count` parameters.
    pub fn drop_parameters(&mut self, count: usize) {
        self.parameters.truncate(count);
    }

    pub fn enter_block(&mut self) -> OpenBlock {
        self.open_blocks += 1;
        OpenBlock(self.hidden.len())
    }

    pub fn leave_block(&mut self, block: OpenBlock) {
        self.open_blocks -= 1;
        for (name, entry) in self.hidden.drain(block.0..).rev() {
            self.entries[name.index()] = entry;
        }
    }

    pub fn enter_space(&mut self, name: Symbol) {
        let outer = self.open_spaces.last().copied().unwrap_or(GLOBAL);
        let fresh = MemberScope(self.spaces.len() as u32 + 1);
        self.open_spaces.push(*self.spaces.entry((outer, name)).or_insert(fresh));
    }

    pub fn leave_space(&mut self) {
        self.open_spaces.pop();
    }
}
