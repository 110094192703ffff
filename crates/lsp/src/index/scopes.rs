//! Which declarations a place can name.

use ferrofx_base::Span;

use super::Index;
use super::definitions::{DefinitionId, Kind};

/// How near a declaration is to a place. The nearest of one name hides the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nearness {
    Global,
    /// In a namespace or a record. An inner one has a greater number.
    Member(usize),
    /// In a block, which starts there.
    Local(u32),
}

/// A place, with the scopes around it.
pub struct Scope<'a> {
    index: &'a Index,
    /// Its offset, after that of each `#include` that leads there.
    offsets: Vec<u32>,
    /// The namespaces and records whose members it sees, the outermost first.
    homes: Vec<DefinitionId>,
    /// The innermost declaration with braces.
    container: Option<DefinitionId>,
}

impl Index {
    pub fn scope_at(&self, offset: u32) -> Scope<'_> {
        let offsets = self.source.sources.reading_order(offset);
        let mut scope = Scope { index: self, offsets, homes: Vec::new(), container: None };
        let innermost = self
            .definitions
            .all
            .enumerate()
            .rfind(|(_, it)| it.body.is_some_and(|body| scope.is_in(it.name.span.to(body))));
        let home = innermost.and_then(|(id, it)| {
            if it.kind.has_members() { Some(self[id].first) } else { it.within.home }
        });
        let outwards = std::iter::successors(home, |&it| self[it].within.home);
        scope.homes = outwards.flat_map(|it| self.with_bases(it)).collect();
        scope.homes.reverse();
        scope.container = innermost.map(|it| it.0);
        scope
    }

    /// What a namespace, a record with its bases, or an enum holds. Those that hide others come first.
    pub fn members(&self, owner: DefinitionId) -> impl Iterator<Item = DefinitionId> {
        self.with_bases(self[owner].first).into_iter().flat_map(move |owner| {
            self.definitions.all.enumerate().filter_map(move |(id, it)| {
                let is_own = it.within.home == Some(owner)
                    || it.kind == Kind::Enumerator && it.within.parent == Some(owner);
                (is_own && it.within.block.is_none()).then_some(id)
            })
        })
    }
}

impl Scope<'_> {
    fn is_in(&self, span: Span) -> bool {
        self.offsets.iter().any(|offset| (span.start..=span.end).contains(offset))
    }

    pub fn is_in_function(&self) -> bool {
        self.container.is_some_and(|it| self.index[it].kind == Kind::Function)
    }

    /// The type of `this`.
    pub fn record(&self) -> Option<DefinitionId> {
        self.homes.last().copied().filter(|&it| matches!(self.index[it].kind, Kind::Record(_)))
    }

    /// Nothing if the declaration is out of reach, wherever in its scope it stands.
    pub fn nearness(&self, id: DefinitionId) -> Option<Nearness> {
        let within = self.index[id].within;
        match (within.block, within.home) {
            (Some(block), _) => self.is_in(block).then_some(Nearness::Local(block.start)),
            (None, None) => Some(Nearness::Global),
            (None, Some(home)) => match self.homes.iter().position(|&it| it == home) {
                Some(depth) => Some(Nearness::Member(depth)),
                None => self
                    .index
                    .definitions
                    .open_namespaces
                    .contains(&home)
                    .then_some(Nearness::Global),
            },
        }
    }

    pub fn is_after(&self, offset: u32) -> bool {
        self.index.source.sources.reading_order(offset) < self.offsets
    }

    /// Whether it has been declared by then. The members of a record all see each other.
    pub fn knows(&self, id: DefinitionId) -> bool {
        let index = self.index;
        let is_member =
            index[id].within.home.is_some_and(|it| matches!(index[it].kind, Kind::Record(_)));
        is_member || self.is_after(index[id].name.span.start)
    }

    /// The nearest of these declarations: one, or a function's overloads. A later one counts only if there is no
    /// earlier, as in an inactive branch that declares what the next branch does.
    pub fn nearest(&self, among: impl Iterator<Item = DefinitionId>) -> Vec<DefinitionId> {
        let rank = |id| Some((self.knows(id), self.nearness(id)?));
        let ranked = Vec::from_iter(among.filter_map(|id| Some((rank(id)?, id))));
        let best = ranked.iter().map(|it| it.0).max();
        let mut nearest =
            Vec::from_iter(ranked.iter().filter(|it| Some(it.0) == best).map(|it| it.1));
        // The counter of a loop may be declared again in one block.
        if let Some((true, Nearness::Local(_))) = best {
            nearest.drain(..nearest.len() - 1);
        }
        nearest
    }
}
