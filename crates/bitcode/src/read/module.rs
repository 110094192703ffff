//! Reads the module's block: its globals and functions, and the blocks inside it.

use std::collections::VecDeque;

use super::reader::Reader;
use super::record::Record;
use super::stream::Entry;
use crate::codes::{self, block, module, symbol};
use crate::{AttributeFlags, FunctionId, GlobalId, Linkage, Module, Result, ValueKind};

/// What the module's records promise that later blocks give.
#[derive(Default)]
struct Awaited {
    /// Each with its value's number, and the offset of its record.
    initializers: Vec<(GlobalId, u64, usize)>,
    bodies: VecDeque<FunctionId>,
}

impl Reader<'_> {
    pub(super) fn module(mut self) -> Result<Module> {
        let mut operands = Vec::with_capacity(128);
        if self.stream.fixed(32) != codes::MAGIC.into() {
            return Err(self.stream.error("this is not LLVM bitcode"));
        }
        loop {
            match self.stream.next(&mut operands)? {
                Entry::Block(block::MODULE) => break,
                Entry::Block(block::INFO) => self.stream.info_block(&mut operands)?,
                Entry::Block(_) => self.stream.skip()?,
                Entry::Record(_) | Entry::End => {
                    return Err(self.stream.error("the bitcode has no module"));
                }
            }
        }
        self.stream.enter(block::MODULE)?;
        let mut awaited = Awaited::default();
        loop {
            match self.stream.next(&mut operands)? {
                Entry::Record(code) => {
                    let mut record = self.record(&operands)?;
                    self.module_record(code, &mut record, &mut awaited)?;
                }
                Entry::Block(block::INFO) => self.stream.info_block(&mut operands)?,
                Entry::Block(block::ATTRIBUTE_GROUPS) => self.attribute_groups()?,
                Entry::Block(block::ATTRIBUTE_LISTS) => self.attribute_lists()?,
                Entry::Block(block::TYPES) => self.type_table()?,
                Entry::Block(block::CONSTANTS) => self.constants()?,
                Entry::Block(block::METADATA) => self.metadata_or_kinds(&mut operands)?,
                Entry::Block(block::SYMBOLS) => self.module_symbols()?,
                Entry::Block(block::FUNCTION) => {
                    let function = awaited.bodies.pop_front();
                    self.function(
                        function
                            .ok_or_else(|| self.stream.error("a body belongs to no function"))?,
                    )?;
                }
                Entry::Block(_) => self.stream.skip()?,
                Entry::End => return self.finish(awaited),
            }
        }
    }

    fn finish(mut self, awaited: Awaited) -> Result<Module> {
        if !awaited.bodies.is_empty() {
            return Err(self.stream.error("a function's body is missing"));
        }
        for (global, number, offset) in awaited.initializers {
            let record = Record { rest: &[], offset };
            let value = record.look_up(number, &self.values, "value")?;
            let fits = self.module.type_of(value) == self.module.globals[global].value_type;
            record.require(fits, "an initializer does not have its variable's type")?;
            self.module.globals[global].initializer = Some(value);
        }
        Ok(self.module)
    }

    fn module_record(
        &mut self,
        code: u32,
        record: &mut Record,
        awaited: &mut Awaited,
    ) -> Result<()> {
        match code {
            module::VERSION => {
                let version = record.next()?;
                record.require(
                    version == codes::MODULE_VERSION,
                    "this is not the bitcode of LLVM 3.7",
                )?;
            }
            module::TRIPLE => self.module.triple = record.name()?,
            module::DATA_LAYOUT => self.module.data_layout = record.name()?,
            module::GLOBAL => self.global(record, awaited)?,
            module::FUNCTION => self.declaration(record, awaited)?,
            module::ALIAS => return Err(record.error("DXIL has no aliases")),
            _ => {}
        }
        Ok(())
    }

    fn global(&mut self, record: &mut Record, awaited: &mut Awaited) -> Result<()> {
        const UNNAMED_ADDR_AFTER_ALIGN: usize = 3;
        let (ty, flags) = (self.data_type(record)?, record.u32()?);
        let (value_type, space) = if u64::from(flags) & codes::GLOBAL_EXPLICIT_TYPE != 0 {
            (ty, flags >> codes::GLOBAL_SPACE_SHIFT)
        } else {
            record.some(self.module.types.pointee(ty), "a global's type is not a pointer")?
        };
        let id = self.module.add_global("", value_type, space);
        self.values.push(id.into());
        awaited
            .initializers
            .extend(record.next()?.checked_sub(1).map(|number| (id, number, record.offset)));
        let global = &mut self.module.globals[id];
        global.constant = flags & 1 != 0;
        global.linkage = linkage(record)?;
        global.align = record.align()?;
        global.unnamed_addr =
            record.rest.get(UNNAMED_ADDR_AFTER_ALIGN).is_some_and(|&flag| flag != 0);
        Ok(())
    }

    fn declaration(&mut self, record: &mut Record, awaited: &mut Awaited) -> Result<()> {
        let (ty, convention, is_declaration) = (self.ty(record)?, record.next()?, record.flag()?);
        let signature = self.module.types.pointee(ty).map_or(ty, |(pointee, _)| pointee);
        let (result, _) = record
            .some(self.module.types.signature(signature), "a function has another kind of type")?;
        let ty = self.module.types.pointer(signature, 0);
        if self.takes_metadata(signature) && !self.keeps_debug {
            // Its calls are dropped, so nothing needs it.
            self.values.push(self.module.undef(ty));
            return Ok(());
        }
        let id = self.module.add_function("", result, &[], AttributeFlags::empty());
        self.values.push(id.into());
        awaited.bodies.extend((!is_declaration).then_some(id));
        let function = &mut self.module.functions[id];
        (function.ty, function.signature) = (ty, signature);
        function.fast_convention = convention == codes::FAST_CONVENTION;
        function.linkage = linkage(record)?;
        function.attributes = record.entry(&self.attributes, "the list of attributes")?;
        function.align = record.align()?;
        Ok(())
    }

    fn module_symbols(&mut self) -> Result<()> {
        self.records(block::SYMBOLS, |this, code, record| {
            if code == symbol::VALUE {
                match record.entry(&this.values, "value")?.kind() {
                    ValueKind::Global(id) => this.module.globals[id].name = record.name()?,
                    ValueKind::Function(id) => this.module.functions[id].name = record.name()?,
                    _ => {}
                }
            }
            Ok(())
        })
    }
}

fn linkage(record: &mut Record) -> Result<Linkage> {
    let code = record.next()?;
    let row = codes::LINKAGES.iter().find(|row| row.1 == code);
    row.map(|row| row.0).ok_or_else(|| record.error(format!("DXIL has no linkage of code {code}")))
}
