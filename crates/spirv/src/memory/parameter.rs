//! Values that the caller supplies: parameters and push constants.

use ferrofx_ir::Usage;
use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::slots::register_of;
use crate::types::{Id, Lanes, Num, Ptr, Val, ValueType};
use crate::{Parameter, PushConstants, Register};

/// A type that a [`Parameter`] can have.
pub(crate) trait Bits: Copy {
    const SHAPE: ValueType;
    /// What a specialisation constant is until the pipeline sets it.
    const DEFAULT: u32 = 0;
    fn bits(self) -> [u32; 4];
}

impl Bits for u32 {
    const SHAPE: ValueType = Num::Uint.by(1);
    const DEFAULT: u32 = 1;
    fn bits(self) -> [u32; 4] {
        [self; 4]
    }
}

impl Bits for f32 {
    const SHAPE: ValueType = Num::Float.by(1);
    fn bits(self) -> [u32; 4] {
        [self.to_bits(); 4]
    }
}

impl Bits for [f32; 4] {
    const SHAPE: ValueType = Num::Float.by(4);
    fn bits(self) -> [u32; 4] {
        self.map(f32::to_bits)
    }
}

impl<'a> Emitter<'a> {
    pub fn parameter<T: Bits>(&mut self, parameter: Parameter<T>) -> Val {
        let shape = T::SHAPE;
        match parameter {
            Parameter::Value(value) => {
                self.w.constant(shape.num, &value.bits().map(u64::from)[..shape.lanes()])
            }
            Parameter::Specialized(first) => {
                let ids = (0..shape.lanes() as u32).map(|lane| first.wrapping_add(lane));
                let lanes: Lanes =
                    ids.map(|id| self.specialized(id, shape.num, T::DEFAULT)).collect();
                self.w.join(&lanes)
            }
            Parameter::Buffer(slot, offset) => {
                let (member, class) = (self.w.ty(shape), StorageClass::Uniform);
                let block = self.block("Parameters", &[(member, offset)]);
                let id = self.w.variable(class, block, None);
                self.place(id, slot);
                let first = self.w.uint(0);
                self.w.load(Ptr { id, class, shape }, &[first.id])
            }
        }
    }

    fn specialized(&mut self, spec_id: u32, num: Num, default: u32) -> Val {
        if let Some(&(_, known)) = self.resources.specialized.iter().find(|(id, _)| *id == spec_id)
        {
            return self.w.cast(known, num);
        }
        let ty = self.w.ty(num.into());
        let constant =
            Val { id: self.w.global(Spv::SpecConstant, ty, &[default]), shape: num.into() };
        self.w.decorate(constant.id, Decoration::SpecId, &[spec_id]);
        self.resources.specialized.push((spec_id, constant));
        constant
    }

    /// A block type of members with their offsets.
    pub(super) fn block(&mut self, name: &str, members: &[(Id, u32)]) -> Id {
        self.decorated_block(name, Decoration::Block, members)
    }

    pub(super) fn decorated_block(
        &mut self,
        name: &str,
        kind: Decoration,
        members: &[(Id, u32)],
    ) -> Id {
        let types: SmallVec<[Id; 8]> = members.iter().map(|&(ty, _)| ty).collect();
        let block = self.w.distinct_type(Spv::TypeStruct, &types);
        self.w.name(block, name);
        self.w.decorate(block, kind, &[]);
        for (member, &(_, offset)) in (0..).zip(members) {
            self.w.decorate_member(block, member, Decoration::Offset, &[offset]);
        }
        block
    }

    /// The ranges that the shader's constant buffers are in. Each is a member of the block.
    fn pushed(&self) -> impl Iterator<Item = &'a PushConstants> + use<'a> {
        let resources = &self.shader.interface.resources;
        let all = self.options.bindings.iter().flat_map(|map| &map.push_constants);
        let first_of = move |register| all.clone().find(|range| range.register == register);
        let used = resources.iter().filter(|resource| resource.usage.contains(Usage::USED));
        used.filter_map(move |resource| first_of(register_of(resource)?))
    }

    /// The block, the member that holds a constant buffer, and its length in registers.
    pub(super) fn pushed_buffer(&mut self, register: Register) -> Option<(Ptr, u32, u32)> {
        let (member, range) =
            (0..).zip(self.pushed()).find(|(_, range)| range.register == register)?;
        Some((self.push_constants().0, member, range.size.div_ceil(16).max(1)))
    }

    /// One word of the table that moves descriptor arrays at run time.
    pub(super) fn dynamic_offset(&mut self, word: u32) -> Val {
        let (block, member) = self.push_constants();
        let indices = [member, word].map(|index| self.w.uint(index).id);
        self.w.load(Ptr { shape: Num::Uint.into(), ..block }, &indices)
    }

    fn push_constants(&mut self) -> (Ptr, u32) {
        if let Some(known) = self.resources.push_constants {
            return known;
        }
        let (shape, class) = (Num::Float.by(4), StorageClass::PushConstant);
        let (register, word) = (self.w.ty(shape), self.w.ty(Num::Uint.into()));
        let mut members = Vec::from_iter(self.pushed().map(|range| {
            (self.w.strided_array(register, Some(range.size.div_ceil(16).max(1)), 16), range.offset)
        }));
        let table = members.len() as u32;
        if let Some(map) = &self.options.bindings
            && let Some(last) = map.bindings.iter().filter_map(|it| it.dynamic_offset).max()
        {
            members.push((
                self.w.strided_array(word, Some(last.saturating_add(1)), 4),
                map.offset_table,
            ));
        }
        let block = self.block("PushConstants", &members);
        let id = self.w.variable(class, block, None);
        *self.resources.push_constants.insert((Ptr { id, class, shape }, table))
    }
}
