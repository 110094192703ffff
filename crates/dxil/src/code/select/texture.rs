//! Textures and typed buffers.

use ferrofx_bitcode::{TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::types::{Dimension, Scalar, TextureType, Type, UavType};
use ferrofx_ir::{FeedbackLevel, Inst, Op, Operand, RegisterClass, Sampling, View, eval};

use super::{Arguments, Selector, type_of};

/// The member of a fetch's result after its four lanes.
const STATUS: usize = 4;

/// A typed view, as its handle's operations see it.
struct Typed {
    dimension: Dimension,
    /// The type in which the shader declares a texel's numbers.
    scalar: Scalar,
    is_uav: bool,
}

impl Selector<'_> {
    fn typed(&self, handle: Operand) -> Typed {
        let resource = self.resource(handle);
        let Some(View::Typed { dimension, texel, .. }) = resource.kind.view() else {
            unreachable!("only a typed view has texels")
        };
        let declared = resource.ty.and_then(|ty| match self.shader.types.get(ty) {
            Type::Texture(TextureType::Typed { texel, .. })
            | Type::Uav { view: UavType::Typed(_, texel, _), .. } => texel.ty.numeric_scalar(),
            _ => None,
        });
        let word = if texel.kind().is_float() { Scalar::Float } else { Scalar::Uint };
        let scalar = declared.filter(|scalar| scalar.least_width() < 32).unwrap_or(word);
        Typed { dimension, scalar, is_uav: resource.kind.class() == Some(RegisterClass::Uav) }
    }

    /// The live lanes are those of a texel of `scalar`s.
    fn fetch(&mut self, operation: Operation, scalar: Scalar, args: &[Value]) {
        let (stored, ty) = (super::io::stored_type(scalar), type_of(self.body[self.at].ty.kind()));
        let texel = self.b.read(operation, stored, args);
        self.fetches.push((self.at, texel));
        self.each_lane(|this, lane| {
            let number = this.b.extract(texel, lane, stored);
            let word = this.widen(number, scalar);
            this.b.bitcast(word, ty)
        });
    }

    pub(super) fn load_texel(&mut self, inst: &Inst) {
        let (view, mut args) =
            (self.typed(inst.arg(0)), Arguments::from_slice(&[self.scalar(inst.arg(0))]));
        if view.dimension == Dimension::Buffer {
            self.push_padded(&mut args, inst.arg(1), 2, TypeId::I32);
            return self.fetch(Operation::BufferLoad, view.scalar, &args);
        }
        args.push(match inst.arg(2).get() {
            _ if view.is_uav && !view.dimension.is_multisampled() => self.undef(TypeId::I32),
            Some(level) => self.scalar(level),
            None => self.b.int(0),
        });
        self.push_padded(&mut args, inst.arg(1), 3, TypeId::I32);
        self.push_padded(&mut args, inst.arg(3), 3, TypeId::I32);
        self.fetch(Operation::TextureLoad, view.scalar, &args);
    }

    pub(super) fn store_texel(&mut self, inst: &Inst) {
        let (view, mut args) =
            (self.typed(inst.arg(0)), Arguments::from_slice(&[self.scalar(inst.arg(0))]));
        let (operation, slots) = match view.dimension {
            Dimension::Buffer => (Operation::BufferStore, 2),
            dimension if dimension.is_multisampled() => (Operation::TextureStoreSample, 3),
            _ => (Operation::TextureStore, 3),
        };
        let count = view.dimension.coordinates();
        self.push_padded(&mut args, inst.arg(1).truncate(count), slots, TypeId::I32);
        for at in 0..4 {
            let word = self.lane(inst.arg(2), at);
            args.push(self.shorten(word, view.scalar));
        }
        args.push(self.b.module.i8(0xf));
        if operation == Operation::TextureStoreSample {
            args.push(self.lane(inst.arg(1), count));
        }
        self.b.act(operation, super::io::stored_type(view.scalar), &args);
    }

    pub(super) fn sample(&mut self, inst: &Inst) {
        use Operation as To;
        let sampling = Sampling::from_args(self.body.args(self.at));
        let (view, mut args) = (self.typed(sampling.texture), Arguments::new());
        let operation = match inst.op {
            Op::SampleBias => To::SampleBias,
            Op::SampleLevel => To::SampleLevel,
            Op::SampleGrad => To::SampleGrad,
            Op::SampleCompare => To::SampleCmp,
            Op::SampleCompareZero => To::SampleCmpLevelZero,
            Op::SampleCompareLevel => To::SampleCmpLevel,
            Op::SampleCompareBias => To::SampleCmpBias,
            Op::SampleCompareGrad => To::SampleCmpGrad,
            Op::Gather => To::TextureGather,
            Op::GatherCompare => To::TextureGatherCmp,
            Op::GatherRaw => To::TextureGatherRaw,
            _ => To::Sample,
        };
        self.push_location(&mut args, &sampling);
        let gathers = matches!(inst.op, Op::Gather | Op::GatherCompare | Op::GatherRaw);
        let is_cube = matches!(view.dimension, Dimension::Cube | Dimension::CubeArray);
        for at in 0..if gathers { 2 } else { 3 } {
            args.push(match sampling.offset.get() {
                _ if is_cube || at >= view.dimension.axes() => self.undef(TypeId::I32),
                Some(offset) => self.lane(offset, at),
                None => self.b.int(0),
            });
        }
        if matches!(inst.op, Op::Gather | Op::GatherCompare) {
            args.push(self.b.int(inst.aux.into()));
        }
        args.extend(sampling.reference.get().map(|reference| self.scalar(reference)));
        self.push_level(
            &mut args,
            &sampling,
            matches!(inst.op, Op::SampleBias | Op::SampleCompareBias),
            !sampling.gradient_y.is_none(),
        );
        if args.len() < operation.info().class.info().parameters.len() {
            args.push(self.optional(sampling.clamp, TypeId::FLOAT));
        }
        if inst.op == Op::GatherRaw {
            let ty = type_of(inst.ty.kind());
            let texels = self.b.read(operation, ty, &args);
            self.fetches.push((self.at, texels));
            return self.extract_lanes(texels, ty);
        }
        self.fetch(operation, view.scalar, &args);
    }

    fn push_location(&mut self, args: &mut Arguments, sampling: &Sampling) {
        args.extend([sampling.texture, sampling.sampler].map(|handle| self.scalar(handle)));
        self.push_padded(args, sampling.coordinates, 4, TypeId::FLOAT);
    }

    /// Appends the level, the bias or the gradients, if there are any.
    fn push_level(
        &mut self,
        args: &mut Arguments,
        sampling: &Sampling,
        is_bias: bool,
        has_gradients: bool,
    ) {
        if has_gradients {
            self.push_padded(args, sampling.level, 3, TypeId::FLOAT);
            self.push_padded(args, sampling.gradient_y, 3, TypeId::FLOAT);
        } else if let Some(level) = sampling.level.get() {
            let level = self.scalar(level);
            args.push(match self.b.bits(level).filter(|_| is_bias) {
                // The validator refuses a constant that the hardware would have to clamp.
                Some(bits) => self.b.module.f32(eval::clamped_bias(f32::from_bits(bits as u32))),
                None => level,
            });
        }
    }

    pub(super) fn write_feedback(&mut self, inst: &Inst) {
        let (sampling, level) =
            (Sampling::from_args(self.body.args(self.at)), inst.feedback_level());
        let operation = match level {
            FeedbackLevel::Implicit => Operation::WriteSamplerFeedback,
            FeedbackLevel::Bias => Operation::WriteSamplerFeedbackBias,
            FeedbackLevel::Level => Operation::WriteSamplerFeedbackLevel,
            FeedbackLevel::Gradient => Operation::WriteSamplerFeedbackGrad,
        };
        let mut args = Arguments::from_slice(&[self.scalar(sampling.reference)]);
        self.push_location(&mut args, &sampling);
        self.push_level(
            &mut args,
            &sampling,
            level == FeedbackLevel::Bias,
            level == FeedbackLevel::Gradient,
        );
        if level != FeedbackLevel::Level {
            args.push(self.optional(sampling.clamp, TypeId::FLOAT));
        }
        self.b.act(operation, TypeId::VOID, &args);
    }

    pub(super) fn status(&mut self, inst: &Inst) {
        let fetch = self.body.origin(inst.arg(0), 0).value();
        match self.fetches.binary_search_by_key(&fetch, |fetch| fetch.0) {
            Ok(at) => {
                self.lanes[self.at][0] = self.b.extract(self.fetches[at].1, STATUS, TypeId::I32)
            }
            Err(_) => self.refuse("only a load, sample or gather has a status"),
        }
    }

    pub(super) fn is_resident(&mut self, inst: &Inst) {
        let status = self.scalar(inst.arg(0));
        self.lanes[self.at][0] =
            self.b.compute(Operation::CheckAccessFullyMapped, TypeId::I32, &[status]);
    }

    pub(super) fn query(&mut self, inst: &Inst) {
        let mut args: Arguments =
            inst.arg(0).get().map(|handle| self.scalar(handle)).into_iter().collect();
        match inst.op {
            Op::QueryLod => {
                args.push(self.scalar(inst.arg(1)));
                self.push_padded(&mut args, inst.arg(2), 3, TypeId::FLOAT);
                self.each_lane(|this, lane| {
                    let is_clamped = this.b.module.i1(lane == 0);
                    this.b.read(
                        Operation::CalculateLOD,
                        TypeId::FLOAT,
                        &[&args[..], &[is_clamped]].concat(),
                    )
                });
            }
            Op::SamplePosition => {
                let operation = match args.is_empty() {
                    true => Operation::RenderTargetGetSamplePosition,
                    false => Operation::Texture2DMSGetSamplePosition,
                };
                args.push(self.scalar(inst.arg(1)));
                let position = self.b.compute(operation, TypeId::VOID, &args);
                self.extract_lanes(position, TypeId::FLOAT);
            }
            Op::QuerySamples if args.is_empty() => {
                self.lanes[self.at][0] =
                    self.b.compute(Operation::RenderTargetGetSampleCount, TypeId::VOID, &[]);
            }
            _ => self.dimensions(inst, args[0]),
        }
    }

    fn dimensions(&mut self, inst: &Inst, handle: Value) {
        /// Where the levels are, or the samples.
        const LAST: usize = 3;
        let dimension = match self.resource(inst.arg(0)).kind.view() {
            Some(View::Typed { dimension, .. }) => dimension,
            Some(View::Feedback { is_array: true, .. }) => Dimension::Texture2DArray,
            Some(View::Feedback { .. }) => Dimension::Texture2D,
            _ => Dimension::Buffer,
        };
        let has_levels = inst.op == Op::QuerySize
            && !dimension.is_multisampled()
            && dimension != Dimension::Buffer;
        let level = if has_levels { self.scalar(inst.arg(1)) } else { self.undef(TypeId::I32) };
        let sizes = self.b.compute(Operation::GetDimensions, TypeId::VOID, &[handle, level]);
        let count = dimension.coordinates()
            - usize::from(matches!(dimension, Dimension::Cube | Dimension::CubeArray));
        self.each_lane(|this, lane| match lane {
            _ if inst.op == Op::QuerySamples => this.b.extract(sizes, LAST, TypeId::I32),
            LAST if !has_levels => this.b.int(1),
            _ if lane < count || lane == LAST => this.b.extract(sizes, lane, TypeId::I32),
            _ => this.b.int(0),
        });
    }
}
