//! Constants.

use std::ops::Index;

use ferrofx_base::IdVec;

use super::instruction::CastOp;
use super::pool::{ContentIndex, List};
use super::value::{ConstId, TypeId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Undef,
    /// A null pointer, or an aggregate of zeros. A zero scalar is an `Int` or a `Float`.
    Null,
    /// Zero-extended from its width.
    Int(u64),
    /// Its bits, in its own width.
    Float(u64),
    /// Every element of an array or vector, or field of a struct.
    Aggregate(List<Value>),
    /// An address: the pointer, then the indices.
    Gep {
        inbounds: bool,
        operands: List<Value>,
    },
    Cast {
        op: CastOp,
        value: Value,
    },
}

/// A module's constants. Those that nothing uses are not written.
#[derive(Clone, Debug)]
pub struct Constants {
    constants: IdVec<ConstId, (TypeId, Constant)>,
    lists: Vec<Value>,
    index: ContentIndex,
    /// Spares the most common constants the hashing.
    small_i32: [Option<ConstId>; 128],
}

impl Default for Constants {
    fn default() -> Self {
        const TYPICAL: usize = 100;
        Self {
            constants: IdVec::with_capacity(TYPICAL),
            lists: Vec::new(),
            index: ContentIndex::with_capacity(TYPICAL),
            small_i32: [None; 128],
        }
    }
}

impl Constants {
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ConstId> + ExactSizeIterator + use<> {
        self.constants.ids()
    }

    #[inline]
    pub fn ty(&self, id: ConstId) -> TypeId {
        self.constants[id].0
    }

    /// For a constant that holds no list.
    #[inline]
    pub(crate) fn intern(&mut self, ty: TypeId, constant: Constant) -> Value {
        if let (TypeId::I32, Constant::Int(value)) = (ty, constant)
            && value < self.small_i32.len() as u64
        {
            return (*self.small_i32[value as usize]
                .get_or_insert_with(|| self.constants.push((ty, constant))))
            .into();
        }
        self.intern_hashed((ty, constant))
    }

    fn intern_hashed(&mut self, entry: (TypeId, Constant)) -> Value {
        let found = self.index.find_or_claim(entry, self.constants.next_id().0, |id| {
            self.constants[ConstId(id)] == entry
        });
        found.map_or_else(|| self.constants.push(entry), ConstId).into()
    }

    pub(crate) fn intern_list(
        &mut self,
        ty: TypeId,
        items: &[Value],
        make: impl Fn(List<Value>) -> Constant,
    ) -> Value {
        let found = self.index.find_or_claim((ty, items), self.constants.next_id().0, |id| {
            match self.constants[ConstId(id)] {
                entry @ (_, Constant::Aggregate(list) | Constant::Gep { operands: list, .. }) => {
                    entry == (ty, make(list)) && self.lists[list.range()] == *items
                }
                _ => false,
            }
        });
        found
            .map_or_else(
                || self.constants.push((ty, make(List::new(&mut self.lists, items)))),
                ConstId,
            )
            .into()
    }

    /// The values that a constant is made of.
    pub fn operands(&self, id: ConstId) -> &[Value] {
        match &self[id] {
            Constant::Aggregate(list) | Constant::Gep { operands: list, .. } => &self[*list],
            Constant::Cast { value, .. } => std::slice::from_ref(value),
            _ => &[],
        }
    }
}

impl Index<ConstId> for Constants {
    type Output = Constant;

    #[inline]
    fn index(&self, id: ConstId) -> &Constant {
        &self.constants[id].1
    }
}

impl Index<List<Value>> for Constants {
    type Output = [Value];

    #[inline]
    fn index(&self, list: List<Value>) -> &[Value] {
        &self.lists[list.range()]
    }
}
