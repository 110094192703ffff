//! Reads an `RDEF` chunk. Records may point at each other, so the work and the depth are bounded.

use ferrofx_base::{Version, limits};
use rustc_hash::FxHashMap;

use super::*;
use crate::bytes::Reader;
use crate::{Chunk, Coded, Result};

impl Rdef {
    pub fn read(chunk: Chunk<'_>) -> Result<Rdef> {
        Rdef::read_up_to(chunk, u32::MAX)
    }

    /// Passes over the buffers and their types, which are most of the chunk.
    pub fn read_bindings(chunk: Chunk<'_>) -> Result<Vec<Binding>> {
        Ok(Rdef::read_up_to(chunk, 0)?.bindings)
    }

    fn read_up_to(chunk: Chunk<'_>, most_buffers: u32) -> Result<Rdef> {
        let mut header = chunk.reader();
        let [buffer_count, buffers, binding_count, bindings] = header.words()?;
        let [minor, major] = header.array()?;
        let (version, stage) = (Version(major, minor), header.u16()?);
        let Some(&(stage, _)) = STAGES.iter().find(|row| row.1 == stage) else {
            return Err(header.error(format!("unknown program type {stage:#x}")));
        };
        let mut rdef = Rdef::new(stage, version, header.u32()?, header.name()?);
        // Libraries, and what Microsoft's linker makes, have the layout of model 5 for model 4 too.
        let is_extended = { header }.u32().is_ok_and(|word| word == MAGIC_5_0);
        let layout = Layout::of(if is_extended { version.max(Version(5, 0)) } else { version });
        if layout.extended {
            rdef.interface_slots = header.words::<8>()?[7];
        }
        let (chunk, types) = (chunk.reader(), FxHashMap::default());
        let mut reader =
            RdefReader { rdef, chunk, layout, types, budget: limits::BYTECODE_RECORDS };
        reader.rdef.bindings =
            reader.table(bindings, binding_count, layout.binding, RdefReader::binding)?;
        reader.rdef.buffers = reader.table(
            buffers,
            buffer_count.min(most_buffers),
            Layout::BUFFER,
            RdefReader::buffer,
        )?;
        Ok(reader.rdef)
    }
}

struct RdefReader<'a> {
    rdef: Rdef,
    chunk: Reader<'a>,
    layout: Layout,
    /// Each type by its offset, with the height of its tree.
    types: FxHashMap<u32, (TypeIndex, usize)>,
    /// Records that may still be read.
    budget: usize,
}

impl<'a> RdefReader<'a> {
    fn table<T>(
        &mut self,
        offset: u32,
        count: u32,
        words: usize,
        mut read: impl FnMut(&mut Self, &mut Reader<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let chunk = self.chunk;
        self.budget = self.budget.checked_sub(count as usize).ok_or_else(|| {
            let limit = limits::BYTECODE_RECORDS;
            chunk
                .at(offset)
                .past_limit(format!("reflection data is over the limit of {limit} records"))
        })?;
        chunk.table(offset, count, words * 4, |record| read(self, record))
    }

    fn binding(&mut self, record: &mut Reader<'a>) -> Result<Binding> {
        let (name, kind) = (record.name()?, record.coded()?);
        let (return_type, dimension) = (record.coded()?, record.coded()?);
        let [samples, slot, count, flags] = record.words()?;
        let [space, id] = if self.layout.binding > 8 { record.words()? } else { [0, slot] };
        let flags = BindingFlags::from_bits_retain(flags);
        Ok(Binding { name, kind, return_type, dimension, samples, slot, count, flags, space, id })
    }

    fn buffer(&mut self, record: &mut Reader<'a>) -> Result<Buffer> {
        let (name, [count, variables, size, flags]) = (record.name()?, record.words()?);
        let variables = self.table(variables, count, self.layout.variable, Self::variable)?;
        Ok(Buffer { name, kind: record.coded()?, size, flags, variables })
    }

    fn variable(&mut self, record: &mut Reader<'a>) -> Result<Variable> {
        let (name, [offset, size, flags, ty, default]) = (record.name()?, record.words()?);
        let extended = self.layout.extended;
        let mut slots = || match extended {
            true => record.words().map(|[first, count]| ObjectRegisters { first, count }),
            false => Ok(ObjectRegisters::NONE),
        };
        let (textures, samplers) = (slots()?, slots()?);
        let default = match default {
            0 => None,
            at => Some(self.table(at, size.div_ceil(4), 1, |_, word| word.u32())?),
        };
        let (flags, (ty, _)) = (VariableFlags::from_bits_retain(flags), self.ty(ty, 0)?);
        Ok(Variable { name, offset, size, flags, ty, default, textures, samplers })
    }

    fn ty(&mut self, offset: u32, depth: usize) -> Result<(TypeIndex, usize)> {
        let known = self.types.get(&offset).copied();
        let limit = limits::BYTECODE_TYPE_DEPTH;
        if depth + known.map_or(0, |(_, height)| height) > limit {
            return Err(self.chunk.at(offset).past_limit(format!("types nest over {limit} deep")));
        }
        if let Some(known) = known {
            return Ok(known);
        }
        let mut height = 0;
        let mut part = |reader: &mut Self, offset| {
            let (index, below) = reader.ty(offset, depth + 1)?;
            height = height.max(below + 1);
            Ok(index)
        };
        let ty = self.type_record(&mut self.chunk.at(offset), &mut part)?;
        let known = (self.rdef.add_type(ty), height);
        self.types.insert(offset, known);
        Ok(known)
    }

    fn type_record(
        &mut self,
        record: &mut Reader<'a>,
        part: &mut dyn FnMut(&mut Self, u32) -> Result<TypeIndex>,
    ) -> Result<Type> {
        let at = record.file_offset();
        let class = Class::decode(record.u16()?.into(), at)?;
        let base_type = BaseType::decode(record.u16()?.into(), at)?;
        let mut ty = Type::new(class, base_type, record.u16()?, record.u16()?);
        ty.elements = record.u16()?;
        let (count, members) = (record.u16()?.into(), record.u32()?);
        ty.members = self.table(members, count, Layout::MEMBER, |reader, member| {
            let (name, [ty, offset]) = (member.name()?, member.words()?);
            Ok(Member { name, ty: part(reader, ty)?, offset })
        })?;
        if self.layout.extended {
            let [pointee, base, count, interfaces, name] = record.words()?;
            ty.pointee = (pointee != 0).then(|| part(self, pointee)).transpose()?;
            ty.base_class = (base != 0).then(|| part(self, base)).transpose()?;
            ty.interfaces =
                self.table(interfaces, count, 1, |reader, at| part(reader, at.u32()?))?;
            ty.name = (name != 0).then(|| record.name_at(name)).transpose()?;
        }
        Ok(ty)
    }
}
