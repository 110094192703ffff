//! Samples, gathers and level queries.

use ferrofx_ir::{Inst, Op, Operand, Sampling};
use smallvec::SmallVec;
use spirv::{Capability, ImageOperands, Op as Spv};

use super::descriptor::ImageType;
use crate::emitter::Emitter;
use crate::types::{Id, Num, Val};

/// The plain and the sparse instruction for an operation.
fn instructions(op: Op) -> [Spv; 2] {
    use Spv::*;
    match op {
        Op::SampleLevel | Op::SampleGrad => [ImageSampleExplicitLod, ImageSparseSampleExplicitLod],
        Op::SampleCompare => [ImageSampleDrefImplicitLod, ImageSparseSampleDrefImplicitLod],
        Op::SampleCompareZero => [ImageSampleDrefExplicitLod, ImageSparseSampleDrefExplicitLod],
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
        let (mask, extras) = self.image_operands(inst.op, &sampling);
        let (image, ty) = self.sampled(sampling.texture, sampling.sampler);
        let mut operands = SmallVec::<[u32; 8]>::from_slice(&[image, coordinates.id]);
        operands.extend(third.map(|third| third.id));
        operands.extend((!mask.is_empty()).then_some(mask.bits()));
        operands.extend(extras);
        let lanes =
            if matches!(inst.op, Op::SampleCompare | Op::SampleCompareZero) { 1 } else { 4 };
        self.fetch_op(instructions(inst.op), ty.num.by(lanes), &operands)
    }

    /// The optional operands, in the order of their bits.
    fn image_operands(
        &mut self,
        op: Op,
        sampling: &Sampling,
    ) -> (ImageOperands, SmallVec<[Id; 4]>) {
        let mut mask = match op {
            Op::SampleBias => ImageOperands::BIAS,
            Op::SampleLevel | Op::SampleCompareZero => ImageOperands::LOD,
            Op::SampleGrad => ImageOperands::GRAD,
            _ => ImageOperands::NONE,
        };
        let level = [sampling.level, sampling.gradient_y].into_iter();
        let mut operands: SmallVec<_> =
            level.filter_map(|it| Some(self.optional(it)?.id)).collect();
        if op == Op::SampleCompareZero {
            operands.push(self.w.float(0.0).id);
        }
        if let Some(offset) =
            sampling.offset.get().filter(|&it| self.body.splat_constant(it) != Some(0))
        {
            let value = self.operand_as(offset, Num::Int);
            if self.body.is_constant(offset) {
                mask |= ImageOperands::CONST_OFFSET;
                operands.push(value.id);
            } else if matches!(op, Op::Gather | Op::GatherCompare) {
                // Direct3D takes the low six bits, with their sign.
                let at_top = self.w.binary_with(Spv::ShiftLeftLogical, value, 26);
                self.w.capability(Capability::ImageGatherExtended);
                mask |= ImageOperands::OFFSET;
                operands.push(self.w.binary_with(Spv::ShiftRightArithmetic, at_top, 26).id);
            } else {
                self.fail("a sample's offset must be a constant");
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
        self.w.op(Spv::ImageQueryLod, Num::Float.by(2), &[image, coordinates.id])
    }
}
