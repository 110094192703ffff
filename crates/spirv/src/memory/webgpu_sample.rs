//! Samples and gathers in the forms that naga reads and WebGPU has.

use ferrofx_ir::{Op, Operand, Sampling, Usage};
use spirv::Op as Spv;

use super::descriptor::DescriptorPointer;
use crate::Api;
use crate::emitter::Emitter;
use crate::types::{Num, Val};

/// The offsets that WGSL allows. They must be constants.
const OFFSETS: std::ops::RangeInclusive<i32> = -8..=7;

impl Emitter<'_> {
    /// Moves a gather's offset into its coordinates, if WebGPU could not take it.
    pub(super) fn gather_coordinates(&mut self, op: Op, sampling: &mut Sampling) -> Val {
        let coordinates = self.operand(sampling.coordinates);
        let is_allowed = |offset: &Operand| {
            offset
                .lanes()
                .all(|it| self.constant(it).is_some_and(|it| OFFSETS.contains(&(it as i32))))
        };
        let may_move =
            self.options.api == Api::WebGpu && matches!(op, Op::Gather | Op::GatherCompare);
        let Some(offset) = sampling.offset.get().filter(|it| may_move && !is_allowed(it)) else {
            return coordinates;
        };
        sampling.offset = Operand::NONE;
        let (offset, level) = (self.operand_as(offset, Num::Int), self.w.uint(0));
        let access = self.access(sampling.texture);
        let image = self.image(access);
        let size = self.size(image, Some(level));
        let (w, plane) = (&mut self.w, Num::Float.by(2));
        // Direct3D takes the low six bits, with their sign.
        let at_top = w.binary_with(Spv::ShiftLeftLogical, offset, 26);
        let (offset, size) =
            (w.binary_with(Spv::ShiftRightArithmetic, at_top, 26), w.resize(size, 2));
        let offset = w.op(Spv::ConvertSToF, plane, &[offset.id]);
        let size = w.op(Spv::ConvertUToF, plane, &[size.id]);
        let shift = w.binary(Spv::FDiv, offset, size);
        let shift = w.resize(shift, coordinates.shape.lanes());
        w.binary(Spv::FAdd, coordinates, shift)
    }

    /// naga refuses a variable that is sampled both with and without a comparison. So the plain samples of a depth
    /// texture get a second variable at its binding, which the WGSL writer joins to the first.
    pub(super) fn sampled_variable(&mut self, texture: Operand) -> DescriptorPointer {
        let (access, id) = (self.access(texture), self.body[texture].resource());
        let op = self.body[self.at].op;
        if self.options.api != Api::WebGpu
            || !self.resource(texture).usage.contains(Usage::COMPARED)
            || matches!(op, Op::SampleCompare | Op::SampleCompareZero | Op::GatherCompare)
        {
            return access;
        }
        let pointer = self.resources.own[id].alias.unwrap_or_else(|| {
            let alias = self.w.variable(access.contents.class, access.contents.ty, None);
            self.binding(id, false).into_iter().for_each(|it| self.place(alias, it.slot));
            alias
        });
        self.resources.own[id].alias = Some(pointer);
        DescriptorPointer { pointer, ..access }
    }
}
