//! Reads a function's block: its basic blocks, names and attachments.

use super::debug::{FunctionDebug, Made};
use super::instruction::Decoder;
use super::reader::Reader;
use super::record::Record;
use super::stream::Entry;
use crate::codes::{block, inst, metadata, symbol, use_list};
use crate::{
    Attachment, Block, BlockId, Body, FunctionId, Inst, InstId, Meta, Op, Result, TypeId, Value,
    limits,
};

#[derive(Default)]
struct Progress {
    /// The block that instructions go to. After the last terminator, it is one past the end.
    block: usize,
    /// The first instruction of that block.
    first: u32,
    /// In the order of the bitcode.
    insts: Vec<Made>,
    debug: FunctionDebug,
}

impl Reader<'_> {
    pub(super) fn function(&mut self, function: FunctionId) -> Result<()> {
        const TYPICAL_INST_BITS: usize = 48;
        let expected = self.stream.enter(block::FUNCTION)? / TYPICAL_INST_BITS;
        let expected = expected.min(limits::BITCODE_INSTRUCTIONS);
        let module_values = self.values.len();
        let arguments = self.module.parameters(function).len();
        self.spend(arguments)?;
        self.values.extend((0..arguments as u32).map(Value::argument));
        let mut decoder = Decoder::new(function, Body::with_capacity(expected));
        let mut progress = Progress { insts: Vec::with_capacity(expected), ..Progress::default() };
        let mut operands = Vec::with_capacity(32);
        loop {
            match self.stream.next(&mut operands)? {
                Entry::Record(inst::LOCATION | inst::SAME_LOCATION) if !self.keeps_debug => {}
                Entry::Record(code @ (inst::LOCATION | inst::SAME_LOCATION)) => {
                    let record = &mut self.record(&operands)?;
                    let record = (code == inst::LOCATION).then_some(record);
                    let made = progress.insts.last().copied();
                    self.location(record, made, &mut progress.debug, &mut decoder.body)?;
                }
                Entry::Record(code) => {
                    let record = &mut self.record(&operands)?;
                    if code == inst::BLOCK_COUNT {
                        self.declare_blocks(record, &mut decoder.body)?;
                    } else {
                        let inst = decoder.decode(self, code, record)?;
                        self.append(inst, record, &mut decoder.body, &mut progress)?;
                    }
                }
                Entry::Block(block::CONSTANTS) => self.constants()?,
                Entry::Block(block::METADATA) if self.keeps_debug => {
                    self.local_metadata(&mut progress.debug)?
                }
                Entry::Block(block::SYMBOLS) => self.local_symbols(&mut decoder.body)?,
                Entry::Block(block::ATTACHMENTS) => {
                    self.attachments(&mut decoder.body, &progress.insts)?
                }
                Entry::Block(block::USE_LISTS) => self.use_lists(&mut decoder.body)?,
                Entry::Block(_) => self.stream.skip()?,
                Entry::End => break,
            }
        }
        if progress.block == 0 || progress.block != decoder.body.blocks.len() {
            return Err(self.stream.error("a function ends before its last block does"));
        }
        let mut body = decoder.finish(self)?;
        body.attachments.sort_unstable();
        self.module.functions[function].body = Some(body);
        self.values.truncate(module_values);
        Ok(())
    }

    fn declare_blocks(&mut self, record: &mut Record, body: &mut Body) -> Result<()> {
        let count = record.u32()? as usize;
        let is_possible = body.blocks.is_empty()
            && count <= self.stream.remaining_bits().min(limits::BITCODE_INSTRUCTIONS);
        record.require(is_possible, "a function's number of blocks is wrong")?;
        body.blocks = vec![Block::default(); count].into();
        body.layout = body.blocks.ids().collect();
        Ok(())
    }

    #[inline]
    fn append(
        &mut self,
        inst: Option<Inst>,
        record: &mut Record,
        body: &mut Body,
        progress: &mut Progress,
    ) -> Result<()> {
        let Some(Inst { ty, op }) = inst else {
            progress.insts.push(match self.keeps_debug {
                true => self.debug_call(record, &progress.debug, body)?,
                false => Made::Dropped,
            });
            return Ok(());
        };
        record
            .require(progress.block < body.blocks.len(), "an instruction is outside every block")?;
        if body.insts.len() == limits::BITCODE_INSTRUCTIONS {
            return Err(record.error(format!(
                "a function has more than {} instructions",
                limits::BITCODE_INSTRUCTIONS
            )));
        }
        if let (Op::Phi { .. }, Some(previous)) = (op, body.insts.last()) {
            record.require(
                matches!(previous.op, Op::Phi { .. }) || previous.op.is_terminator(),
                "a phi is not at the head of its block",
            )?;
        }
        let id = body.insts.push(Inst { ty, op });
        progress.insts.push(Made::Inst(id));
        if op.is_terminator() {
            body[BlockId(progress.block as u32)].insts =
                (progress.first..=id.0).map(InstId).collect();
            (progress.block, progress.first) = (progress.block + 1, id.0 + 1);
        }
        if ty != TypeId::VOID {
            self.values.push(id.into());
        }
        Ok(())
    }

    fn local_symbols(&mut self, body: &mut Body) -> Result<()> {
        self.records(block::SYMBOLS, |this, code, record| {
            if code == symbol::BLOCK {
                body.block_names.insert(record.entry(&body.layout, "block")?, record.name()?);
            } else if let Some(value) =
                Some(record.entry(&this.values, "value")?).filter(|value| value.is_local())
            {
                body.value_names.insert(value, record.name()?);
            }
            Ok(())
        })
    }

    fn attachments(&mut self, body: &mut Body, insts: &[Made]) -> Result<()> {
        self.read_kinds()?;
        self.records(block::ATTACHMENTS, |this, code, record| {
            // Pairs with no instruction before them belong to the function.
            if code != metadata::ATTACHMENT || record.rest.len().is_multiple_of(2) {
                return Ok(());
            }
            let made = record.entry(insts, "instruction")?;
            while let Some(kind) = record.optional() {
                let kind = record
                    .some(this.kinds.get(&kind).copied(), "a kind of metadata is not defined")?;
                let node = record.entry(&this.metadata, "metadata")?;
                match made {
                    _ if !matches!(this.module.metadata[node], Meta::Node { .. }) => {}
                    Made::Inst(inst) => body.attachments.push(Attachment { inst, kind, node }),
                    Made::DebugCall(at) => body.debug_calls[at].attachment = Some((kind, node)),
                    Made::Dropped => {}
                }
            }
            Ok(())
        })
    }

    fn use_lists(&mut self, body: &mut Body) -> Result<()> {
        self.records(block::USE_LISTS, |_, code, record| {
            if let (use_list::BLOCK, Some((&block, order))) = (code, record.rest.split_last()) {
                let block = record.look_up(block, &body.layout, "block")?;
                body.predecessor_orders
                    .insert(block, order.iter().map(|&place| place as u32).collect());
            }
            Ok(())
        })
    }
}
