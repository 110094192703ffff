//! Samples, gathers, loads and stores of texels, and queries.

use ferrofx_base::Stage;
use ferrofx_bitcode::Value;
use ferrofx_d3d::dxil::{Operation, ShaderFlags};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;

use super::Lifter;
use super::call::Call;
use super::resources::{Handle, writable};
use super::values::Lifted;
use crate::Result;

/// What the arguments after a sample's coordinates are.
#[derive(Clone, Copy)]
enum Extra {
    Offsets(usize),
    Channel,
    Reference,
    Level,
    /// Three in x, and three in y.
    Gradients,
    Clamp,
}

const COORDINATES: usize = 4;

fn form_of(operation: Operation) -> (Op, &'static [Extra]) {
    use {Extra::*, Operation::*};
    match operation {
        Sample => (Op::Sample, &[Offsets(3), Clamp]),
        SampleBias => (Op::SampleBias, &[Offsets(3), Level, Clamp]),
        SampleLevel => (Op::SampleLevel, &[Offsets(3), Level]),
        SampleGrad => (Op::SampleGrad, &[Offsets(3), Gradients, Clamp]),
        SampleCmp => (Op::SampleCompare, &[Offsets(3), Reference, Clamp]),
        SampleCmpLevelZero => (Op::SampleCompareZero, &[Offsets(3), Reference]),
        SampleCmpLevel => (Op::SampleCompareLevel, &[Offsets(3), Reference, Level]),
        SampleCmpGrad => (Op::SampleCompareGrad, &[Offsets(3), Reference, Gradients, Clamp]),
        SampleCmpBias => (Op::SampleCompareBias, &[Offsets(3), Reference, Level, Clamp]),
        TextureGather => (Op::Gather, &[Offsets(2), Channel]),
        TextureGatherCmp => (Op::GatherCompare, &[Offsets(2), Channel, Reference]),
        TextureGatherRaw => (Op::GatherRaw, &[Offsets(2)]),
        WriteSamplerFeedback => (Op::WriteFeedback, &[Clamp]),
        WriteSamplerFeedbackBias => (Op::WriteFeedback, &[Level, Clamp]),
        WriteSamplerFeedbackLevel => (Op::WriteFeedback, &[Level]),
        WriteSamplerFeedbackGrad => (Op::WriteFeedback, &[Gradients, Clamp]),
        _ => (Op::QueryLod, &[]),
    }
}

fn texture(view: Option<View>) -> Option<(Dimension, TexelKind)> {
    match view? {
        View::Typed { dimension, texel, .. } if dimension != Dimension::Buffer => {
            Some((dimension, texel))
        }
        _ => None,
    }
}

fn is_cube(dimension: Dimension) -> bool {
    matches!(dimension, Dimension::Cube | Dimension::CubeArray)
}

impl Lifter<'_> {
    /// The texture that is argument `at`, and the sampler after it.
    fn sampled(
        &mut self,
        call: Call<'_>,
        at: usize,
    ) -> Result<([Operand; 2], Dimension, TexelKind)> {
        let (handle, (dimension, texel)) = self.handle(call, at, |kind| {
            texture(kind.view()).filter(|it| !it.0.is_multisampled() && writable(kind).is_none())
        })?;
        let is_sampler =
            |kind: &ResourceKind| matches!(kind, ResourceKind::Sampler { .. }).then_some(());
        Ok(([handle.operand, self.handle(call, at + 1, is_sampler)?.0.operand], dimension, texel))
    }

    /// The arguments from the texture at `at` on, with the channel and the texture's texels.
    fn sampling(&mut self, call: Call<'_>, at: usize) -> Result<(Sampling, u8, TexelKind)> {
        let ([texture, sampler], dimension, texel) = self.sampled(call, at)?;
        let (op, extras) = form_of(call.operation);
        let is_gather = matches!(op, Op::Gather | Op::GatherCompare | Op::GatherRaw);
        if is_gather && dimension.axes() != 2 && !is_cube(dimension) {
            return Err(self.bad_argument(call, at));
        }
        let coordinates = self.vector(&call.args[at + 2..][..dimension.coordinates()])?;
        let (mut sampling, mut channel) = (Sampling::new(texture, sampler, coordinates), 0);
        let mut at = at + 2 + COORDINATES;
        for &extra in extras {
            let rest = &call.args[at..];
            match extra {
                Extra::Offsets(_) => sampling.offset = self.offsets(rest, dimension)?,
                Extra::Channel => channel = self.choice(call, at, &[0, 1, 2, 3])?,
                Extra::Reference => sampling.reference = self.scalar(rest[0])?,
                Extra::Level => sampling.level = self.scalar(rest[0])?,
                Extra::Gradients => {
                    sampling.level = self.vector(&rest[..dimension.axes()])?;
                    sampling.gradient_y = self.vector(&rest[3..][..dimension.axes()])?;
                }
                Extra::Clamp => {
                    let clamp = self.optional(rest[0])?.filter(|&it| self.known(it) != Some(0));
                    sampling.clamp = clamp.unwrap_or(Operand::NONE);
                }
            }
            at += match extra {
                Extra::Offsets(count) => count,
                Extra::Gradients => 6,
                _ => 1,
            };
        }
        Ok((sampling, channel, texel))
    }

    fn offsets(&mut self, values: &[Value], dimension: Dimension) -> Result<Operand> {
        let module = self.program.module;
        let is_zero = |&value: &Value| module.is_undef(value) || module.as_int(value) == Some(0);
        if is_cube(dimension) || values[..dimension.axes()].iter().all(is_zero) {
            return Ok(Operand::NONE);
        }
        let mut lanes = [Operand::NONE; 3];
        for (lane, &value) in lanes.iter_mut().zip(&values[..dimension.axes()]) {
            *lane = self.or_zero(value)?;
        }
        Ok(self.b.compose(&lanes[..dimension.axes()]))
    }

    pub(super) fn sample(&mut self, call: Call<'_>) -> Result<Lifted> {
        let ((sampling, channel, texel), op) = (self.sampling(call, 0)?, form_of(call.operation).0);
        let ty = match op {
            _ if !sampling.reference.is_none() && texel.kind() != Kind::Float => {
                return Err(self.bad_argument(call, 0));
            }
            Op::GatherRaw => Ty::new(self.kind(call.overload)?, 4),
            Op::GatherCompare => Ty::new(Kind::Float, 4),
            _ if !sampling.reference.is_none() => Ty::FLOAT,
            _ => Ty::new(texel.kind(), 4),
        };
        let fetched = self.b.emit(Inst::new(op, ty).with_aux(channel), &sampling.args());
        self.deliver(call, fetched)
    }

    pub(super) fn write_feedback(&mut self, call: Call<'_>) -> Result<Operand> {
        let is_map =
            |kind: &ResourceKind| kind.view().filter(|it| matches!(it, View::Feedback { .. }));
        let (map, (sampling, ..)) = (self.handle(call, 0, is_map)?.0, self.sampling(call, 1)?);
        let level = match call.operation {
            Operation::WriteSamplerFeedback => FeedbackLevel::Implicit,
            Operation::WriteSamplerFeedbackBias => FeedbackLevel::Bias,
            Operation::WriteSamplerFeedbackLevel => FeedbackLevel::Level,
            _ => FeedbackLevel::Gradient,
        };
        let inst = Inst::new(Op::WriteFeedback, Ty::VOID).with_aux(level as u8);
        Ok(self.b.emit(inst, &Sampling { reference: map.operand, ..sampling }.args()))
    }

    pub(super) fn level_of_detail(&mut self, call: Call<'_>) -> Result<Operand> {
        let ([texture, sampler], dimension, _) = self.sampled(call, 0)?;
        let coordinates = self.vector(&call.args[2..][..dimension.axes()])?;
        let levels = self.b.emit(
            Inst::new(Op::QueryLod, Ty::new(Kind::Float, 2)),
            &[texture, sampler, coordinates],
        );
        let is_clamped = self.scalar(call.args[5])?;
        Ok(self.b.select(is_clamped, levels.lane(0), levels.lane(1)))
    }

    /// Four lanes of the call's overload, and their status.
    fn deliver(&mut self, call: Call<'_>, fetched: Operand) -> Result<Lifted> {
        let (status, kind) =
            (self.b.emit(Inst::new(Op::Status, Ty::INT), &[fetched]), self.kind(call.overload)?);
        let lanes =
            if self.kind_of(fetched) == kind { fetched } else { self.unword(fetched, kind) };
        let lanes = [0, 1, 2, 3].map(|at| lanes.lane(at.min(lanes.width() - 1)));
        Ok(self.parts(lanes.into_iter().chain([status])))
    }

    /// `place` has the coordinates, the level or sample, and the offset.
    pub(super) fn load_texel(
        &mut self,
        call: Call<'_>,
        view: Handle,
        texel: TexelKind,
        place: [Operand; 3],
    ) -> Result<Lifted> {
        if self.kind(call.overload)?.width() == 64 {
            return Err(self.bad_argument(call, 0));
        }
        // Without this feature Direct3D loads only formats of one 32-bit channel.
        if let ResourceKind::Uav { view: View::Typed { lanes, .. }, .. } =
            &mut self.shader.interface.resources[view.id].kind
            && !self.program.has(ShaderFlags::TYPED_UAV_LOAD_FORMATS)
            && self.program.description.entry().is_some()
        {
            *lanes = 1;
        }
        let inst = Inst::new(Op::LoadTexel, Ty::new(texel.kind(), 4));
        let fetched = self.b.emit(inst, &[view.operand, place[0], place[1], place[2]]);
        self.deliver(call, fetched)
    }

    pub(super) fn load_texture(&mut self, call: Call<'_>) -> Result<Lifted> {
        let (view, ((dimension, texel), is_uav)) = self.handle(call, 0, |kind| {
            Some((texture(kind.view()).filter(|it| !is_cube(it.0))?, writable(kind).is_some()))
        })?;
        let coordinates = self.vector(&call.args[2..][..dimension.coordinates()])?;
        let has_level = !is_uav || dimension.is_multisampled();
        let level = if has_level { self.or_zero(call.args[1])? } else { Operand::NONE };
        let offset = if is_uav { Operand::NONE } else { self.offsets(&call.args[5..], dimension)? };
        self.load_texel(call, view, texel, [coordinates, level, offset])
    }

    pub(super) fn store_texel(
        &mut self,
        call: Call<'_>,
        view: Handle,
        texel: TexelKind,
        coordinates: Operand,
        values: &[Value],
    ) -> Result<Operand> {
        if self.kind(call.overload)?.width() == 64 {
            return Err(self.bad_argument(call, 0));
        }
        let mut lanes = [Operand::NONE; 4];
        for (lane, &value) in lanes.iter_mut().zip(values) {
            *lane = self.word(value, texel == TexelKind::Int)?;
        }
        let value = self.b.compose_as(texel.kind(), &lanes);
        Ok(self.b.emit(Inst::new(Op::StoreTexel, Ty::VOID), &[view.operand, coordinates, value]))
    }

    pub(super) fn store_texture(&mut self, call: Call<'_>) -> Result<Operand> {
        let (view, (dimension, texel)) = self.handle(call, 0, |kind| texture(writable(kind)))?;
        let mut coordinates = self.vector(&call.args[1..][..dimension.coordinates()])?;
        if dimension.is_multisampled() {
            let sample = match call.args.get(9) {
                Some(&sample) => self.or_zero(sample)?,
                None => self.b.uint(0),
            };
            coordinates = self.b.compose(&[coordinates, sample]);
        }
        self.store_texel(call, view, texel, coordinates, &call.args[4..8])
    }

    pub(super) fn dimensions(&mut self, call: Call<'_>) -> Result<Lifted> {
        let (handle, view) = self
            .handle(call, 0, |kind| kind.view().filter(|&it| it != View::AccelerationStructure))?;
        let (handle, dimension) = (handle.operand, texture(Some(view)).map(|it| it.0));
        if dimension.is_none() && !matches!(view, View::Feedback { .. }) {
            let (length, zero) =
                (self.b.emit(Inst::new(Op::QueryLength, Ty::INT), &[handle]), self.b.uint(0));
            return Ok(self.parts([length, zero, zero, zero]));
        }
        let level = self.or_zero(call.args[1])?;
        let sizes = self.b.emit(Inst::new(Op::QuerySize, Ty::new(Kind::Int, 4)), &[handle, level]);
        let last = match dimension.is_some_and(Dimension::is_multisampled) {
            true => self.b.emit(Inst::new(Op::QuerySamples, Ty::INT), &[handle]),
            false => sizes.lane(3),
        };
        Ok(self.parts(sizes.truncate(3).lanes().chain([last])))
    }

    pub(super) fn query_samples(&mut self, call: Call<'_>) -> Result<Lifted> {
        let view = if call.operation == Operation::Texture2DMSGetSamplePosition {
            self.handle(call, 0, |kind| texture(kind.view()).filter(|it| it.0.is_multisampled()))?
                .0
                .operand
        } else {
            self.need_stage(call.operation, self.shader.stage == Stage::Pixel)?;
            Operand::NONE
        };
        let Some(&sample) = call.args.last() else {
            return Ok(Lifted::Scalar(self.b.emit(Inst::new(Op::QuerySamples, Ty::INT), &[view])));
        };
        let (inst, sample) =
            (Inst::new(Op::SamplePosition, Ty::new(Kind::Float, 2)), self.scalar(sample)?);
        let position = self.b.emit(inst, &[view, sample]);
        Ok(self.parts(position.lanes()))
    }
}
