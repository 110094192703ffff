//! Samples, gathers and level queries.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Inst, Op, Operand, Sampling, View};
use smallvec::SmallVec;
use spirv::{Capability, ImageOperands, Op as Spv};

use super::descriptor::ImageType;
use crate::emitter::{Emitter, shape};
use crate::types::{Id, Num, Val};

pub(super) const OFFSET_BITS: u32 = 4;
const GATHER_OFFSET_BITS: u32 = 6;

/// The plain and the sparse instruction for an operation.
fn instructions(op: Op) -> [Spv; 2] {
    use Spv::*;
    match op {
        Op::SampleLevel | Op::SampleGrad => [ImageSampleExplicitLod, ImageSparseSampleExplicitLod],
        Op::SampleCompareBias | Op::SampleCompare => {
            [ImageSampleDrefImplicitLod, ImageSparseSampleDrefImplicitLod]
        }
        Op::SampleCompareLevel | Op::SampleCompareGrad | Op::SampleCompareZero => {
            [ImageSampleDrefExplicitLod, ImageSparseSampleDrefExplicitLod]
        }
        Op::Gather => [ImageGather, ImageSparseGather],
        Op::GatherCompare => [ImageDrefGather, ImageSparseDrefGather],
        _ => [ImageSampleImplicitLod, ImageSparseSampleImplicitLod],
    }
}

impl Emitter<'_> {
    fn sampled(&mut self, texture: Operand, sampler: Operand) -> (Id, ImageType) {
        if let Some(access) = self.access_combined(texture, Some(sampler)) {
            return (self.load_descriptor(access), self.image_type(access));
        }
        let (texture, sampler) = (self.sampled_variable(texture), self.access(sampler));
        let parts = [texture, sampler].map(|access| self.load_descriptor(access));
        let ty = self.w.shared_type(Spv::TypeSampledImage, &[texture.contents.ty]);
        let id = self.w.result(Spv::SampledImage, ty, &parts);
        (
            self.mark(if texture.non_uniform { texture } else { sampler }, id),
            self.image_type(texture),
        )
    }

    fn dimension(&self, texture: Operand) -> Dimension {
        match self.resource(texture).kind.view() {
            Some(View::Typed { dimension, .. }) => dimension,
            _ => Dimension::Buffer,
        }
    }

    /// The view has one integer for each texel; or two words, if the bytecode does not say that it is of 64 bits.
    pub fn gather_raw(&mut self, inst: &Inst) -> Val {
        let channel =
            |this: &mut Self, at| this.sample(&Inst::new(Op::Gather, inst.ty).with_aux(at));
        let (low, shape) = (channel(self, 0), shape(inst.ty));
        match (shape.num, low.shape.num) {
            (Num::Uint, _) | (_, Num::Uint64 | Num::Int64) => low,
            (Num::Uint64, _) => {
                let [low, high] =
                    [low, channel(self, 1)].map(|it| self.w.op(Spv::UConvert, shape, &[it.id]));
                let high = self.w.binary_with(Spv::ShiftLeftLogical, high, u32::BITS);
                self.w.binary(Spv::BitwiseOr, low, high)
            }
            _ => self.w.op(Spv::UConvert, shape, &[low.id]),
        }
    }

    /// Direct3D takes the low `bits` of an offset that is no constant, with their sign.
    pub(super) fn wrapped_offset(&mut self, offset: Val, bits: u32) -> Val {
        let at_top = self.w.binary_with(Spv::ShiftLeftLogical, offset, u32::BITS - bits);
        self.w.binary_with(Spv::ShiftRightArithmetic, at_top, u32::BITS - bits)
    }

    pub fn sample(&mut self, inst: &Inst) -> Val {
        if inst.op.is(ferrofx_ir::Traits::CONVERGENT) {
            self.need_derivatives();
        }
        let mut sampling = Sampling::from_args(self.body.args(self.at));
        let coordinates = self.gather_coordinates(inst.op, &mut sampling);
        let third = match inst.op {
            Op::Gather => Some(self.w.scalar(Num::Int, inst.aux.into())),
            _ => self.optional(sampling.reference),
        };
        let dimension = self.dimension(sampling.texture);
        let (mut mask, mut extras) = self.image_operands(inst.op, dimension, &sampling);
        let (image, ty) = self.sampled(sampling.texture, sampling.sampler);
        let (mut special, coordinates) = self.sample_of_row(inst.op, dimension, coordinates);
        let has_offset = mask.contains(ImageOperands::CONST_OFFSET);
        if let Some(gradients) =
            self.gradients_of_comparison(inst.op, dimension, coordinates, has_offset)
        {
            extras.drain(..usize::from(mask.contains(ImageOperands::LOD)));
            extras.insert_from_slice(0, &gradients.map(|it| it.id));
            (special, mask) = (
                Some(Spv::ImageSampleDrefExplicitLod),
                (mask - ImageOperands::LOD) | ImageOperands::GRAD,
            );
        }
        let mut operands = SmallVec::<[u32; 8]>::from_slice(&[image, coordinates.id]);
        operands.extend(third.map(|third| third.id));
        operands.extend((!mask.is_empty()).then_some(mask.bits()));
        operands.extend(extras);
        let is_compared = matches!(inst.op, Op::SampleCompare | Op::SampleCompareZero)
            || inst.op.is(ferrofx_ir::Traits::MODEL_6);
        let ty = ty.num.by(if is_compared { 1 } else { 4 });
        self.fetch_op(special.map_or(instructions(inst.op), |it| [it; 2]), ty, &operands)
    }

    /// The optional operands, in the order of their bits.
    fn image_operands(
        &mut self,
        op: Op,
        dimension: Dimension,
        sampling: &Sampling,
    ) -> (ImageOperands, SmallVec<[Id; 4]>) {
        let mut mask = match op {
            Op::SampleCompareBias | Op::SampleBias => ImageOperands::BIAS,
            Op::SampleCompareLevel | Op::SampleLevel | Op::SampleCompareZero => ImageOperands::LOD,
            Op::SampleCompareGrad | Op::SampleGrad => ImageOperands::GRAD,
            _ => ImageOperands::NONE,
        };
        let level = [sampling.level, sampling.gradient_y].into_iter();
        let mut operands = SmallVec::from_iter(level.filter_map(|it| {
            let value = self.optional(it)?;
            Some(if op == Op::SampleGrad { self.in_row(dimension, value).id } else { value.id })
        }));
        if op == Op::SampleCompareZero {
            operands.push(self.w.float(0.0).id);
        }
        if let Some(offset) =
            sampling.offset.get().filter(|&it| self.body.splat_constant(it) != Some(0))
        {
            let value = self.operand_as(offset, Num::Int);
            if self.body.is_constant(offset) {
                let value = match self.constant(offset).filter(|_| self.is_row(dimension)) {
                    Some(x) => self.w.constant(Num::Int, &[x.into(), 0]),
                    None => value,
                };
                mask |= ImageOperands::CONST_OFFSET;
                operands.push(value.id);
            } else {
                let is_gather = matches!(op, Op::Gather | Op::GatherCompare);
                let bits = if is_gather { GATHER_OFFSET_BITS } else { OFFSET_BITS };
                self.w.capability(Capability::ImageGatherExtended);
                mask |= ImageOperands::OFFSET;
                let offset = self.wrapped_offset(value, bits);
                operands.push(self.in_row(dimension, offset).id);
            }
        }
        if let Some(clamp) = self.optional(sampling.clamp) {
            self.w.capability(Capability::MinLod);
            mask |= ImageOperands::MIN_LOD;
            operands.push(clamp.id);
        }
        (mask, operands)
    }

    pub fn query_lod(&mut self, inst: &Inst) -> Val {
        self.need_derivatives();
        self.w.capability(Capability::ImageQuery);
        let (coordinates, (image, _)) =
            (self.operand(inst.arg(2)), self.sampled(inst.arg(0), inst.arg(1)));
        let coordinates = self.in_row(self.dimension(inst.arg(0)), coordinates);
        self.w.op(Spv::ImageQueryLod, Num::Float.by(2), &[image, coordinates.id])
    }
}
