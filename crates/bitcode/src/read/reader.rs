//! What is known of a module while it is read.

use rustc_hash::FxHashMap;

use super::record::Record;
use super::stream::{Bookmark, Stream};
use crate::{
    AttributeGroup, AttributesId, MetaId, MetaKind, Module, Result, TypeId, Value, limits,
};

pub(super) struct Reader<'a> {
    pub stream: Stream<'a>,
    pub module: Module,
    pub keeps_debug: bool,
    pub types: Vec<TypeId>,
    /// The module's values, and then those of the function that is being read.
    pub values: Vec<Value>,
    pub metadata: Vec<MetaId>,
    pub kinds: FxHashMap<u64, MetaKind>,
    pub unread_kinds: Vec<Bookmark>,
    pub attribute_groups: FxHashMap<u64, AttributeGroup>,
    pub attributes: Vec<AttributesId>,
    /// How deeply each of the module's constants nests, by its id.
    pub constant_depths: Vec<u8>,
    /// Records and operands that may still be read. An abbreviation can make many from a few bits.
    budget: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8], keeps_debug: bool) -> Self {
        Self {
            stream: Stream::new(bytes),
            module: Module::default(),
            keeps_debug,
            types: Vec::with_capacity(64),
            values: Vec::with_capacity(512),
            metadata: Vec::with_capacity(128),
            kinds: FxHashMap::default(),
            unread_kinds: Vec::new(),
            attribute_groups: FxHashMap::default(),
            attributes: vec![AttributesId::NONE],
            constant_depths: Vec::with_capacity(128),
            budget: limits::BITCODE_OPERANDS,
        }
    }

    /// Counts `operands` against the limit on a module's size.
    #[inline]
    pub(super) fn spend(&mut self, operands: usize) -> Result<()> {
        let error = || {
            format!("the module has more than {} records and operands", limits::BITCODE_OPERANDS)
        };
        self.budget =
            self.budget.checked_sub(operands).ok_or_else(|| self.stream.error(error()))?;
        Ok(())
    }

    /// The record that has just been read into `operands`.
    #[inline]
    pub(super) fn record<'r>(&mut self, operands: &'r [u64]) -> Result<Record<'r>> {
        self.spend(1 + operands.len())?;
        Ok(Record { rest: operands, offset: self.stream.offset() })
    }

    /// Enters a block, and visits each of its records with its code.
    pub(super) fn records(
        &mut self,
        block: u32,
        mut visit: impl FnMut(&mut Self, u32, &mut Record) -> Result<()>,
    ) -> Result<()> {
        self.stream.enter(block)?;
        let mut operands = Vec::with_capacity(64);
        while let Some(code) = self.stream.next_record(&mut operands)? {
            let mut record = self.record(&operands)?;
            visit(self, code, &mut record)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn ty(&self, record: &mut Record) -> Result<TypeId> {
        record.entry(&self.types, "type")
    }

    /// Whether a function of this type carries debug information, as `llvm.dbg.value` does.
    pub(super) fn takes_metadata(&self, signature: TypeId) -> bool {
        self.module
            .types
            .signature(signature)
            .is_some_and(|(_, parameters)| parameters.first() == Some(&TypeId::METADATA))
    }
}
