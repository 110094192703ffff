//! Push constants.
//!
//! Vulkan lets only uniform values index them, so a run-time index picks among all the registers that it can reach.

use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{Operand, ResourceId, Usage};
use spirv::StorageClass;

use super::constants::{MOST_REGISTERS, registers};
use crate::emitter::Emitter;
use crate::slots::register_of;
use crate::types::{Num, Ptr, Val};
use crate::{PushBlock, PushConstants};

/// More than any device has.
const MOST_BYTES: u32 = 4096;

impl Emitter<'_> {
    /// The range that a constant buffer is read from, if it is pushed.
    pub(super) fn pushed_range(&self, id: ResourceId) -> Option<PushConstants> {
        let resource = &self.shader.interface.resources[id];
        let register = register_of(resource).filter(|_| resource.usage.contains(Usage::USED))?;
        match &self.options.bindings {
            Some(map) => map.push_constants.iter().copied().find(|it| it.register == register),
            None => {
                let buffer = resource.kind.constants().filter(|_| self.slots.pushed == Some(id))?;
                Some(PushConstants {
                    register,
                    offset: 0,
                    size: registers(buffer) * REGISTER_BYTES,
                })
            }
        }
    }

    /// One register of a pushed buffer, and with `index`, so many after it.
    pub(super) fn load_pushed(
        &mut self,
        id: ResourceId,
        register: u32,
        index: Option<Operand>,
    ) -> Val {
        let (block, _) = self.push_constants();
        let blocks = &self.module.push_constants;
        let member = blocks.iter().position(|it| it.resource == id.0).unwrap_or(0);
        let length = blocks[member].size.div_ceil(REGISTER_BYTES).clamp(1, MOST_REGISTERS);
        let load = |this: &mut Self, register| match this.resources.own[id].root {
            Some(root) => {
                let pieces = this.load_register(block.into(), root, register, None);
                if index.is_some() { this.join_pieces(pieces) } else { this.in_pieces(pieces) }
            }
            None if register < length => {
                let indices = [member as u32, register].map(|index| this.w.uint(index).id);
                this.w.load(block, &indices)
            }
            None => this.w.zero(block.shape),
        };
        let Some(index) = index else { return load(self, register) };
        let (first, step) = match self.resources.own[id].root {
            Some(_) => (register, self.moving(index, 1).multiple),
            None => (0, 1),
        };
        let zero = self.w.zero(block.shape);
        self.pick_register(index, register, (first..length).step_by(step as usize), zero, load)
    }

    /// One word of the table that moves descriptor arrays at run time.
    pub(super) fn dynamic_offset(&mut self, word: u32) -> Val {
        let (block, member) = self.push_constants();
        let indices = [member, word].map(|index| self.w.uint(index).id);
        self.w.load(Ptr { shape: Num::Uint.into(), ..block }, &indices)
    }

    /// The block, and its member that holds that table.
    fn push_constants(&mut self) -> (Ptr, u32) {
        if let Some(known) = self.resources.push_constants {
            return known;
        }
        let (shape, class) = (Num::Float.by(4), StorageClass::PushConstant);
        let with_members = self.slots.pushed.and_then(|id| self.block_with_members(id));
        for (id, resource) in self.shader.interface.resources.enumerate() {
            let Some(PushConstants { register, offset, size }) = self.pushed_range(id) else {
                continue;
            };
            if size > MOST_BYTES && self.slots.pushed.is_some() {
                let message =
                    format!("`{}` has {size} bytes, too many for push constants", resource.name);
                self.refuse_options(resource.span, message);
            }
            let (name, has_members) = (resource.name.to_string(), with_members.is_some());
            let listed = PushBlock { name, register, offset, size, has_members, resource: id.0 };
            self.module.push_constants.push(listed);
        }
        let table = self.module.push_constants.len() as u32;
        let block = with_members.unwrap_or_else(|| self.block_of_ranges());
        let id = self.w.variable(class, block, None);
        if let (Some(_), [only]) = (with_members, &self.module.push_constants[..]) {
            self.w.name(id, &only.name);
        }
        *self.resources.push_constants.insert((Ptr { id, class, shape }, table))
    }

    /// Each pushed buffer is an array of registers.
    fn block_of_ranges(&mut self) -> crate::types::Id {
        let (register, word) = (self.w.ty(Num::Float.by(4)), self.w.ty(Num::Uint.into()));
        let mut members = Vec::from_iter(self.module.push_constants.iter().map(|range| {
            let length = range.size.div_ceil(REGISTER_BYTES).max(1);
            (self.w.strided_array(register, Some(length), REGISTER_BYTES), range.offset)
        }));
        if let Some(map) = &self.options.bindings
            && let Some(last) = map.bindings.iter().filter_map(|it| it.dynamic_offset).max()
        {
            let table = self.w.strided_array(word, Some(last.saturating_add(1)), 4);
            members.push((table, map.offset_table));
        }
        self.block("PushConstants", &members)
    }
}
