//! Metadata: the trees of strings and constants that describe a shader.

use std::ops::Index;

use ferrofx_base::{IdVec, Name};
use smallvec::SmallVec;

use super::debug::{DebugField, DebugKind, FieldInfo};
use super::pool::{ContentIndex, List};
use super::value::{MetaId, MetaKind, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meta {
    /// An absent operand. Debug information that the reader dropped is null too.
    Null,
    /// Usually text; see [`Metadata::as_str`].
    String(List<u8>),
    /// A constant, a global or a function.
    Value(Value),
    /// A node that is not `distinct` is the same as any other with its operands.
    Node { operands: List<MetaId>, distinct: bool },
    /// A node of debug information. The fields that are metadata are its operands, and the others its numbers.
    Debug { kind: DebugKind, distinct: bool, fields: u32 },
}

impl Meta {
    pub fn is_node(&self) -> bool {
        matches!(self, Meta::Node { .. } | Meta::Debug { .. })
    }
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
    debug_fields: Vec<(List<MetaId>, List<u64>)>,
    numbers: Vec<u64>,
    kinds: IdVec<MetaKind, Name>,
    index: ContentIndex,
    /// Each constant as metadata, or null. Most entries are these, and it spares them the hashing.
    constants: Vec<MetaId>,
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
            debug_fields: Vec::new(),
            numbers: Vec::new(),
            kinds: FIXED_KINDS.map(Name::new_static).to_vec().into(),
            index: ContentIndex::with_capacity(TYPICAL),
            constants: Vec::new(),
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
    #[inline]
    pub fn value(&mut self, value: impl Into<Value>) -> MetaId {
        let value = value.into();
        match value.as_const().and_then(|id| self.constants.get(id.0 as usize)) {
            Some(&known) if known != MetaId::NULL => known,
            _ => self.intern_value(value),
        }
    }

    fn intern_value(&mut self, value: Value) -> MetaId {
        let entry = Meta::Value(value);
        if let Some(index) = value.as_const().map(|id| id.0 as usize) {
            let len = self.constants.len().max((index + 1).next_multiple_of(256));
            self.constants.resize(len, MetaId::NULL);
            self.constants[index] = self.entries.push(entry);
            return self.constants[index];
        }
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
        let operands: SmallVec<[MetaId; 4]> =
            [self.entries.next_id()].iter().chain(rest).copied().collect();
        self.push_node(&operands, true)
    }

    /// A node that is not interned, so that [`Self::operands_mut`] may change it.
    pub fn push_node(&mut self, operands: &[MetaId], distinct: bool) -> MetaId {
        self.entries
            .push(Meta::Node { operands: List::new(&mut self.operands, operands), distinct })
    }

    /// A node of debug information, with the named fields. The others are zero or null.
    pub fn debug_node(
        &mut self,
        kind: DebugKind,
        distinct: bool,
        fields: &[(&str, DebugField)],
    ) -> MetaId {
        debug_assert!(fields.iter().all(|it| kind.fields().iter().any(|info| info.name == it.0)));
        let (mut operands, mut numbers) = (SmallVec::<[_; 12]>::new(), SmallVec::<[_; 12]>::new());
        for info in kind.fields() {
            match fields.iter().find(|it| it.0 == info.name).map(|it| it.1) {
                Some(DebugField::Node(id)) => operands.push(id),
                Some(DebugField::Number(number)) => numbers.push(number),
                None if info.form.is_metadata() => operands.push(MetaId::NULL),
                None => numbers.push(0),
            }
        }
        self.intern_debug(kind, distinct, &operands, &numbers)
    }

    /// A line and a column in `scope`, which was inlined at `call` unless that is null.
    pub fn location(
        &mut self,
        at: [u32; 2],
        scope: MetaId,
        call: MetaId,
        distinct: bool,
    ) -> MetaId {
        self.intern_debug(DebugKind::Location, distinct, &[scope, call], &at.map(u64::from))
    }

    pub fn expression(&mut self, operations: &[u64]) -> MetaId {
        self.intern_debug(DebugKind::Expression, false, &[], operations)
    }

    fn intern_debug(
        &mut self,
        kind: DebugKind,
        distinct: bool,
        operands: &[MetaId],
        numbers: &[u64],
    ) -> MetaId {
        let is_same = |id| match self.entries[MetaId(id)] {
            Meta::Debug { kind: other, fields, .. } => {
                let (own, values) = self.debug_fields[fields as usize];
                other == kind
                    && self.operands[own.range()] == *operands
                    && self.numbers[values.range()] == *numbers
            }
            _ => false,
        };
        let (key, next) = ((kind as u8, operands, numbers), self.entries.next_id().0);
        let found = if distinct { None } else { self.index.find_or_claim(key, next, is_same) };
        found.map_or_else(|| self.push_debug(kind, distinct, operands, numbers), MetaId)
    }

    /// A node that is not interned, so that its operands may change.
    pub(crate) fn push_debug(
        &mut self,
        kind: DebugKind,
        distinct: bool,
        operands: &[MetaId],
        numbers: &[u64],
    ) -> MetaId {
        let fields = self.debug_fields.len() as u32;
        self.debug_fields
            .push((List::new(&mut self.operands, operands), List::new(&mut self.numbers, numbers)));
        self.entries.push(Meta::Debug { kind, distinct, fields })
    }

    pub fn debug_kind(&self, id: MetaId) -> Option<DebugKind> {
        if let Meta::Debug { kind, .. } = self[id] { Some(kind) } else { None }
    }

    /// Those of a node of debug information.
    pub fn numbers(&self, id: MetaId) -> &[u64] {
        match self[id] {
            Meta::Debug { fields, .. } => {
                &self.numbers[self.debug_fields[fields as usize].1.range()]
            }
            _ => &[],
        }
    }

    pub(crate) fn debug_fields(
        &self,
        id: MetaId,
    ) -> impl Iterator<Item = (&'static FieldInfo, DebugField)> {
        let (mut operands, mut numbers) = (self.operands(id).iter(), self.numbers(id).iter());
        self.debug_kind(id).map_or(&[][..], DebugKind::fields).iter().map_while(move |info| {
            Some(match info.form.is_metadata() {
                true => (info, DebugField::Node(*operands.next()?)),
                false => (info, DebugField::Number(*numbers.next()?)),
            })
        })
    }

    /// The field of this name, or null.
    pub fn debug_operand(&self, id: MetaId, name: &str) -> MetaId {
        match self.debug_fields(id).find(|it| it.0.name == name) {
            Some((_, DebugField::Node(node))) => node,
            _ => MetaId::NULL,
        }
    }

    /// The field of this name, or zero.
    pub fn debug_number(&self, id: MetaId, name: &str) -> u64 {
        match self.debug_fields(id).find(|it| it.0.name == name) {
            Some((_, DebugField::Number(number))) => number,
            _ => 0,
        }
    }

    fn operand_list(&self, id: MetaId) -> List<MetaId> {
        match self[id] {
            Meta::Node { operands, .. } => operands,
            Meta::Debug { fields, .. } => self.debug_fields[fields as usize].0,
            _ => List::EMPTY,
        }
    }

    /// A node's operands. Other metadata has none.
    pub fn operands(&self, id: MetaId) -> &[MetaId] {
        &self.operands[self.operand_list(id).range()]
    }

    /// For a node that is not interned.
    pub fn operands_mut(&mut self, id: MetaId) -> &mut [MetaId] {
        let range = self.operand_list(id).range();
        &mut self.operands[range]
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
