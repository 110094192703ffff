//! Metadata: the trees of strings and constants that describe a shader.

use std::ops::Index;

use ferrofx_base::{IdVec, Name};

use super::pool::{ContentIndex, List};
use super::value::{MetaId, MetaKind, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meta {
    /// An absent operand. Debug information that was read is null too.
    Null,
    /// Usually text; see [`Metadata::as_str`].
    String(List<u8>),
    /// A constant, a global or a function.
    Value(Value),
    /// A node that is not `distinct` is the same as any other with its operands.
    Node { operands: List<MetaId>, distinct: bool },
}

#[derive(Clone, Debug)]
pub struct NamedMetadata {
    pub name: Name,
    pub nodes: Vec<MetaId>,
}

/// A module's metadata. What neither a name nor an instruction reaches is not written.
#[derive(Clone, Debug)]
pub struct Metadata {
    pub named: Vec<NamedMetadata>,
    entries: IdVec<MetaId, Meta>,
    operands: Vec<MetaId>,
    bytes: Vec<u8>,
    kinds: IdVec<MetaKind, Name>,
    index: ContentIndex,
}

impl MetaId {
    pub const NULL: Self = Self(0);
}

/// The kinds that LLVM numbers itself.
const FIXED_KINDS: [&str; 14] = [
    "dbg",
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "llvm.mem.parallel_loop_access",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
];

impl Default for Metadata {
    fn default() -> Self {
        const TYPICAL: usize = 100;
        let mut entries = IdVec::with_capacity(TYPICAL);
        entries.push(Meta::Null);
        Self {
            named: Vec::new(),
            entries,
            operands: Vec::with_capacity(2 * TYPICAL),
            bytes: Vec::with_capacity(2 * TYPICAL),
            kinds: FIXED_KINDS.map(Name::new_static).to_vec().into(),
            index: ContentIndex::with_capacity(TYPICAL),
        }
    }
}

impl Metadata {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = MetaId> + ExactSizeIterator + use<> {
        self.entries.ids()
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> MetaId {
        let text = text.as_ref();
        let found = self.index.find_or_claim(text, self.entries.next_id().0, |id| {
            matches!(self.entries[MetaId(id)], Meta::String(list) if self.bytes[list.range()] == *text)
        });
        found.map_or_else(
            || self.entries.push(Meta::String(List::new(&mut self.bytes, text))),
            MetaId,
        )
    }

    /// A constant, a global or a function as metadata.
    pub fn value(&mut self, value: impl Into<Value>) -> MetaId {
        let value = value.into();
        let entry = Meta::Value(value);
        let found = self
            .index
            .find_or_claim(value, self.entries.next_id().0, |id| self.entries[MetaId(id)] == entry);
        found.map_or_else(|| self.entries.push(entry), MetaId)
    }

    pub fn node(&mut self, operands: &[MetaId]) -> MetaId {
        let found = self.index.find_or_claim(operands, self.entries.next_id().0, |id| {
            matches!(self.entries[MetaId(id)], Meta::Node { operands: list, .. } if self.operands[list.range()] == *operands)
        });
        found.map_or_else(|| self.push_node(operands, false), MetaId)
    }

    /// A distinct node whose first operand is itself, followed by `rest`: the form of hints on branches.
    pub fn self_referring_node(&mut self, rest: &[MetaId]) -> MetaId {
        let operands: smallvec::SmallVec<[MetaId; 4]> =
            [self.entries.next_id()].iter().chain(rest).copied().collect();
        self.push_node(&operands, true)
    }

    /// A node that is not interned, so that [`Self::operands_mut`] may change it.
    pub fn push_node(&mut self, operands: &[MetaId], distinct: bool) -> MetaId {
        self.entries
            .push(Meta::Node { operands: List::new(&mut self.operands, operands), distinct })
    }

    /// A node's operands. Other metadata has none.
    pub fn operands(&self, id: MetaId) -> &[MetaId] {
        match self[id] {
            Meta::Node { operands, .. } => &self.operands[operands.range()],
            _ => &[],
        }
    }

    /// For a node from [`Self::push_node`].
    pub fn operands_mut(&mut self, id: MetaId) -> &mut [MetaId] {
        match self[id] {
            Meta::Node { operands, .. } => &mut self.operands[operands.range()],
            _ => &mut [],
        }
    }

    /// A node's operand, or null if it has no such operand.
    pub fn operand(&self, id: MetaId, index: usize) -> MetaId {
        self.operands(id).get(index).copied().unwrap_or(MetaId::NULL)
    }

    pub fn as_bytes(&self, id: MetaId) -> Option<&[u8]> {
        match self[id] {
            Meta::String(list) => Some(&self.bytes[list.range()]),
            _ => None,
        }
    }

    pub fn as_str(&self, id: MetaId) -> Option<&str> {
        str::from_utf8(self.as_bytes(id)?).ok()
    }

    pub fn as_value(&self, id: MetaId) -> Option<Value> {
        match self[id] {
            Meta::Value(value) => Some(value),
            _ => None,
        }
    }

    /// Gives `name` these nodes, in place of any that it had.
    pub fn set_named(&mut self, name: &str, nodes: &[MetaId]) {
        match self.named.iter_mut().find(|named| named.name == name) {
            Some(named) => named.nodes = nodes.to_vec(),
            None => self.named.push(NamedMetadata { name: name.into(), nodes: nodes.to_vec() }),
        }
    }

    /// The nodes of a name such as `dx.entryPoints`, or none.
    pub fn named(&self, name: &str) -> &[MetaId] {
        self.named.iter().find(|named| named.name == name).map_or(&[], |named| &named.nodes)
    }

    pub fn kind(&mut self, name: &str) -> MetaKind {
        self.find_kind(name).unwrap_or_else(|| self.kinds.push(name.into()))
    }

    pub fn find_kind(&self, name: &str) -> Option<MetaKind> {
        self.kinds.enumerate().find(|(_, known)| *known == name).map(|(kind, _)| kind)
    }

    pub fn kinds(&self) -> &IdVec<MetaKind, Name> {
        &self.kinds
    }
}

impl Index<MetaId> for Metadata {
    type Output = Meta;

    #[inline]
    fn index(&self, id: MetaId) -> &Meta {
        &self.entries[id]
    }
}
