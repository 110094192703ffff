//! The parameters of fixed-function state, which the caller supplies.

use spirv::{Decoration, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::types::{Lanes, Num, Ptr, Val, ValueType};
use crate::{Bump, Parameter};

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

impl Emitter<'_> {
    /// A register of the buffer that [`Shader::is_bump_state`](ferrofx_ir::Shader::is_bump_state) describes.
    pub fn bump_state(&mut self, stages: &[Bump], register: u32) -> Val {
        match stages.get(register as usize / 2) {
            Some(stage) if register.is_multiple_of(2) => self.parameter(stage.matrix),
            Some(stage) => {
                let scale = self.parameter(stage.luminance_scale);
                let offset = self.parameter(stage.luminance_offset);
                self.w.join(&[scale, offset, scale, offset])
            }
            None => self.w.zero(Num::Float.by(4)),
        }
    }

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
}
