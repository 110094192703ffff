//! Reads a module's metadata.

use ferrofx_base::Name;

use super::reader::Reader;
use super::record::{Record, bytes_of};
use crate::codes::{block, metadata};
use crate::model::debug::Form;
use crate::{DebugKind, MetaId, NamedMetadata, Result, limits};

/// A node's operand that is defined after the node.
struct ForwardOperand {
    node: MetaId,
    index: usize,
    number: u64,
    offset: usize,
}

impl Reader<'_> {
    /// The kinds have a block of their own, which is left until an attachment needs it. Most shaders have none.
    pub(super) fn metadata_or_kinds(&mut self, operands: &mut Vec<u64>) -> Result<()> {
        let start = self.stream.bookmark();
        self.stream.enter(block::METADATA)?;
        let first = self.stream.next_record(operands)?;
        if first.is_some() {
            self.stream.skip_rest()?;
        }
        if first == Some(metadata::KIND) {
            self.unread_kinds.push(start);
            return Ok(());
        }
        self.stream.go_to(start);
        self.metadata()
    }

    pub(super) fn read_kinds(&mut self) -> Result<()> {
        for start in std::mem::take(&mut self.unread_kinds) {
            let back = self.stream.go_to(start);
            self.records(block::METADATA, |this, code, record| {
                record
                    .require(code == metadata::KIND, "metadata follows its kinds in one block")?;
                this.metadata_kind(record)
            })?;
            self.stream.go_to(back);
        }
        Ok(())
    }

    fn metadata(&mut self) -> Result<()> {
        let mut name = Name::default();
        let mut forward = Vec::new();
        let mut operands = Vec::with_capacity(16);
        self.records(block::METADATA, |this, code, record| {
            let id = match code {
                metadata::NAME => return record.name().map(|text| name = text),
                metadata::NAMED_NODES => {
                    return this.named_nodes(std::mem::take(&mut name), record);
                }
                metadata::KIND => return this.metadata_kind(record),
                metadata::STRING => this.module.metadata.string(bytes_of(record.rest)),
                metadata::VALUE => {
                    let (_, value) = (this.ty(record)?, record.entry(&this.values, "value")?);
                    this.module.metadata.value(value)
                }
                metadata::NODE | metadata::DISTINCT_NODE => {
                    this.node(record, code == metadata::DISTINCT_NODE, &mut operands, &mut forward)
                }
                // All the rest is debug information.
                _ => match DebugKind::from_code(code).filter(|_| this.keeps_debug) {
                    Some(kind) => this.debug_node(kind, record, &mut operands, &mut forward)?,
                    None => MetaId::NULL,
                },
            };
            this.metadata.push(id);
            Ok(())
        })?;
        for ForwardOperand { node, index, number, offset } in forward {
            let operand =
                Record { rest: &[], offset }.look_up(number, &self.metadata, "metadata")?;
            self.module.metadata.operands_mut(node)[index] = operand;
        }
        Ok(())
    }

    fn node(
        &mut self,
        record: &Record,
        distinct: bool,
        operands: &mut Vec<MetaId>,
        forward: &mut Vec<ForwardOperand>,
    ) -> MetaId {
        // An operand is one more than its number, and 0 is null.
        let defined = self.metadata.len() as u64;
        operands.clear();
        operands.extend(record.rest.iter().map(|&operand| {
            if (1..=defined).contains(&operand) {
                self.metadata[operand as usize - 1]
            } else {
                MetaId::NULL
            }
        }));
        let later = record.rest.iter().enumerate().filter(|&(_, &operand)| operand > defined);
        if !distinct && later.clone().next().is_none() {
            return self.module.metadata.node(operands);
        }
        let (node, offset) = (self.module.metadata.push_node(operands, distinct), record.offset);
        forward.extend(later.map(|(index, operand)| ForwardOperand {
            node,
            index,
            number: operand - 1,
            offset,
        }));
        node
    }

    fn debug_node(
        &mut self,
        kind: DebugKind,
        record: &mut Record,
        operands: &mut Vec<MetaId>,
        forward: &mut Vec<ForwardOperand>,
    ) -> Result<MetaId> {
        let (distinct, mut numbers, offset) = (record.flag()?, Vec::new(), record.offset);
        let node = MetaId(self.module.metadata.ids().len() as u32);
        operands.clear();
        for field in kind.fields() {
            let value = record.optional().unwrap_or(0);
            if !field.form.is_metadata() {
                numbers.push(value);
                continue;
            }
            let number = value.checked_sub(u64::from(field.form != Form::Scope));
            let index = operands.len();
            forward.extend(number.map(|number| ForwardOperand { node, index, number, offset }));
            operands.push(MetaId::NULL);
        }
        numbers.extend(record.rest.iter().filter(|_| kind == DebugKind::Expression));
        Ok(self.module.metadata.push_debug(kind, distinct, operands, &numbers))
    }

    fn named_nodes(&mut self, name: Name, record: &mut Record) -> Result<()> {
        let table = &mut self.module.metadata;
        check_count(record, table.named.len())?;
        let mut nodes = record.entries(&self.metadata, "metadata")?;
        let is_debug = nodes.contains(&MetaId::NULL);
        nodes.retain(|&node| table[node].is_node());
        if !is_debug {
            table.named.push(NamedMetadata { name, nodes });
        }
        Ok(())
    }

    fn metadata_kind(&mut self, record: &mut Record) -> Result<()> {
        check_count(record, self.module.metadata.kinds().len())?;
        self.kinds.insert(record.next()?, self.module.metadata.kind(&record.name()?));
        Ok(())
    }
}

/// Names and kinds are looked up by going through them all.
fn check_count(record: &Record, count: usize) -> Result<()> {
    if count < limits::METADATA_NAMES {
        return Ok(());
    }
    Err(record.error(format!(
        "the module has more than {} names or kinds of metadata",
        limits::METADATA_NAMES
    )))
}
