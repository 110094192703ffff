//! Lays an `RDEF` chunk out in FXC's order, with its sharing of strings, tables and defaults.

use ferrofx_base::{Stage, Version};
use smallvec::SmallVec;

use super::{Binding, Class, Layout, MAGIC_5_0, MAGIC_5_1, Rdef, STAGES, TypeIndex, Variable};
use crate::bytes::{Writer, halves};

impl Rdef {
    /// Appends the chunk's data.
    pub fn write(&self, out: &mut Vec<u8>) {
        // A library has the layout of model 5 for model 4 too, and Microsoft's linker needs that.
        let version = if self.stage == Stage::Library { Version(5, 0) } else { self.version };
        let (layout, type_offsets) = (Layout::of(version), vec![0; self.types.len()]);
        RdefWriter { rdef: self, out: Writer::new(out), layout, type_offsets }.write();
    }
}

struct RdefWriter<'a> {
    rdef: &'a Rdef,
    out: Writer<'a>,
    layout: Layout,
    /// Zero until a type is written.
    type_offsets: Vec<u32>,
}

impl<'a> RdefWriter<'a> {
    fn write(mut self) {
        let rdef = self.rdef;
        self.out.reserve(7);
        if self.layout.extended {
            self.extended_header();
        }
        let (bindings, buffers) = (self.bindings(), self.buffers());
        let creator = self.out.string(&rdef.creator);
        let Version(major, minor) = rdef.version;
        let stage = STAGES.iter().find(|(stage, _)| *stage == rdef.stage).map_or(0, |row| row.1);
        let version = halves(u16::from_be_bytes([major, minor]), stage);
        let (buffer_count, binding_count) = (rdef.buffers.len() as u32, rdef.bindings.len() as u32);
        let header = [buffer_count, buffers, binding_count, bindings, version, rdef.flags, creator];
        self.out.patch(0, &header);
        self.out.align();
    }

    fn extended_header(&mut self) {
        let Layout { binding, variable, ty, .. } = self.layout;
        self.out.words(&[if self.rdef.version <= Version(5, 0) { MAGIC_5_0 } else { MAGIC_5_1 }]);
        let sizes = [15, Layout::BUFFER, binding, variable, ty, Layout::MEMBER];
        self.out.words(&sizes.map(|words| words as u32 * 4));
        self.out.words(&[self.rdef.interface_slots]);
    }

    fn bindings(&mut self) -> u32 {
        let table = self.out.reserve(self.rdef.bindings.len() * self.layout.binding);
        let mut at = table;
        for binding in &self.rdef.bindings {
            let &Binding { samples, slot, count, flags, space, id, .. } = binding;
            let record = [
                self.out.string(&binding.name),
                binding.kind as u32,
                binding.return_type as u32,
                binding.dimension as u32,
                samples,
                slot,
                count,
                flags.bits(),
                space,
                id,
            ];
            at = self.out.patch(at, &record[..self.layout.binding]);
        }
        table
    }

    fn buffers(&mut self) -> u32 {
        if self.rdef.buffers.is_empty() {
            return 0;
        }
        let table = self.out.reserve(self.rdef.buffers.len() * Layout::BUFFER);
        let mut at = table;
        for buffer in &self.rdef.buffers {
            let name = self.out.string(&buffer.name);
            let (count, variables) = (buffer.variables.len(), self.variables(&buffer.variables));
            let kind = buffer.kind as u32;
            let record = [name, count as u32, variables, buffer.size, buffer.flags, kind];
            at = self.out.patch(at, &record);
        }
        table
    }

    fn variables(&mut self, variables: &'a [Variable]) -> u32 {
        let table = self.out.reserve(variables.len() * self.layout.variable);
        let mut at = table;
        for variable in variables {
            let record = [
                self.out.string(&variable.name),
                variable.offset,
                variable.size,
                variable.flags.bits(),
                self.ty(variable.ty),
                variable.default.as_ref().map_or(0, |words| self.out.shared_words(words)),
                variable.textures.first,
                variable.textures.count,
                variable.samplers.first,
                variable.samplers.count,
            ];
            at = self.out.patch(at, &record[..self.layout.variable]);
        }
        table
    }

    fn ty(&mut self, index: TypeIndex) -> u32 {
        if let offset @ 1.. = self.type_offsets[index.0 as usize] {
            return offset;
        }
        let ty = self.rdef.ty(index);
        let mut record = [0; 9];
        if self.layout.extended {
            record[8] = ty.name.as_ref().map_or(0, |name| self.out.string(name));
            record[4] = ty.pointee.map_or(0, |pointee| self.ty(pointee));
            if !ty.interfaces.is_empty() {
                let table: Vec<u32> = ty.interfaces.iter().map(|&each| self.ty(each)).collect();
                (record[6], record[7]) = (table.len() as u32, self.out.shared_words(&table));
            }
            record[5] = ty.base_class.map_or(0, |base| self.ty(base));
        }
        if matches!(ty.class, Class::Struct | Class::Interface) {
            let mut table = SmallVec::<[u32; 12]>::new();
            for member in &ty.members {
                table.extend([self.out.string(&member.name), self.ty(member.ty), member.offset]);
            }
            record[3] = self.out.shared_words(&table);
        }
        record[0] = halves(ty.class as u16, ty.base_type as u16);
        record[1] = halves(ty.rows, ty.columns);
        record[2] = halves(ty.elements, ty.members.len() as u16);
        let offset = self.out.words(&record[..self.layout.ty]);
        self.type_offsets[index.0 as usize] = offset;
        offset
    }
}
