//! Samples, gathers and loads of texels.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage};
use ferrofx_ir::types::{Dimension, TextureType, Type, TypeId};
use ferrofx_ir::{FeedbackLevel, Inst, Kind, Op, Operand, Sampling, Traits, Ty};

use super::Invocation;
use crate::Result;
use crate::place::Places;
use crate::value::kind_of;
use ferrofx_sema::hir::{Expr, ExprId, LegacySample, Method, Role};

impl Places<'_, '_> {
    fn sampling(&self, call: &Invocation<'_>) -> Sampling {
        let first = |roles: &[Role]| {
            roles.iter().find_map(|&role| call.get(role).get()).unwrap_or(Operand::NONE)
        };
        Sampling {
            texture: call.handle,
            sampler: first(&[Role::Sampler, Role::ComparisonSampler]),
            coordinates: call.get(Role::Coordinates),
            offset: call.get(Role::Offset),
            reference: call.get(Role::Reference),
            level: first(&[Role::Bias, Role::Level, Role::Ddx]),
            gradient_y: call.get(Role::Ddy),
            clamp: call.get(Role::Clamp),
        }
    }

    /// This and the other fetches push their value, and return the instruction that made it.
    pub(super) fn sample(&mut self, method: Method, call: &Invocation<'_>) -> Result<Operand> {
        let op = match method {
            Method::SampleCmpLevelZero => Op::SampleCompareZero,
            _ if call.has(Role::Reference) => self.comparing_sample(call)?,
            _ if call.has(Role::Bias) => Op::SampleBias,
            _ if call.has(Role::Level) => Op::SampleLevel,
            _ if call.has(Role::Ddx) => Op::SampleGrad,
            _ => Op::Sample,
        };
        let texel = match call.object {
            Type::Texture(TextureType::Typed { texel, .. }) => texel.ty,
            _ => call.call.ty,
        };
        let samples_integers =
            self.profile.has(Features::ADVANCED_TEXTURES) && !call.has(Role::Reference);
        if self.texel_kind(texel) != Kind::Float && !samples_integers {
            let error = Diagnostic::error(
                Code::IntegerTextureSampled,
                call.span(),
                "a texture of integers cannot be sampled",
            );
            self.values
                .push_deferred_error(call.call.ty, error.with_help("use `Load` or `Gather`"));
            return Ok(self.values.stack.last().copied().unwrap_or(Operand::undefined(Ty::INT)));
        }
        let mut sampling = self.sampling(call);
        sampling.offset = self.literal_offset(sampling.offset, call.span());
        let compares = call.has(Role::Reference);
        if compares
            && call.dimension().is_some_and(Dimension::is_array)
            && !self.profile.has(Features::GATHER)
        {
            return Ok(self.refuse(
                call.call,
                Code::NoInstruction,
                "comparing samples of texture arrays",
            ));
        }
        Ok(self.emit_sample(call.call, op, sampling))
    }

    fn comparing_sample(&self, call: &Invocation<'_>) -> Result<Op> {
        let (op, needs, name) = match () {
            _ if call.has(Role::Level) => (
                Op::SampleCompareLevel,
                Features::ADVANCED_TEXTURES,
                "`SampleCmpLevel`, which needs shader model 6.7",
            ),
            _ if call.has(Role::Bias) => (
                Op::SampleCompareBias,
                Features::EXTENDED_COMPARISONS,
                "`SampleCmpBias`, which needs shader model 6.8",
            ),
            _ if call.has(Role::Ddx) => (
                Op::SampleCompareGrad,
                Features::EXTENDED_COMPARISONS,
                "`SampleCmpGrad`, which needs shader model 6.8",
            ),
            _ => return Ok(Op::SampleCompare),
        };
        match self.profile.has(needs) {
            true => Ok(op),
            false => Err(self.values.lacks(Code::UnsupportedOperation, call.span(), name)),
        }
    }

    fn emit_sample(&mut self, call: &Expr, op: Op, sampling: Sampling) -> Operand {
        if op.is(Traits::CONVERGENT) && !self.values.has_gradients() {
            return self.refuse(
                call,
                Code::NoInstruction,
                "samples that find their own level; give the level",
            );
        }
        if !self.profile.has(Features::TEXEL_LOADS) {
            let has_levels = self.profile.has(Features::EXPLICIT_LEVELS);
            if op == Op::SampleLevel && !has_levels && self.profile.stage == Stage::Pixel {
                return self.refuse(call, Code::NoInstruction, "samples at a given level");
            }
            if op == Op::SampleGrad && !self.values.has_derivatives() {
                let code = if self.profile.stage == Stage::Pixel {
                    Code::PixelOpcodeUnavailable
                } else {
                    Code::NoInstruction
                };
                return self.refuse(call, code, "samples with given gradients");
            }
            if !sampling.offset.is_none() {
                return self.refuse(call, Code::NoInstruction, "texel offsets");
            }
        }
        let compares =
            matches!(op, Op::SampleCompare | Op::SampleCompareZero) || op.is(Traits::MODEL_6);
        let ty = if compares { Ty::FLOAT } else { Ty::new(self.texel_kind(call.ty), 4) };
        let sampled = self.values.builder.sample(op, ty, sampling);
        self.push_texel(if compares { sampled.splat(4) } else { sampled }, call.ty);
        sampled
    }

    /// An offset of zero is none.
    fn literal_offset(&mut self, offset: Operand, span: Span) -> Operand {
        if offset.is_none() || self.values.known(offset) == Some(0) {
            return Operand::NONE;
        }
        if !self.values.builder.body().is_constant(offset) {
            if self.profile.has(Features::ADVANCED_TEXTURES) {
                return offset;
            }
            self.require(offset);
        } else if offset
            .lanes()
            .all(|lane| self.values.known(lane).is_some_and(|at| (-8..8).contains(&(at as i32))))
        {
            return offset;
        } else if self.profile.has(Features::ADVANCED_TEXTURES) {
            // Only the low four bits count.
            let unused = self.values.builder.int(28).splat(offset.width());
            let high = self.values.binary(Op::Shl, offset, unused);
            return self.values.binary(Op::SShr, high, unused);
        }
        let error = Diagnostic::error(
            Code::OffsetNotConstant,
            span,
            "a texel offset must be a constant from -8 to 7",
        );
        self.values.deferred_error(Ty::new(Kind::Int, offset.width()), error)
    }

    pub(super) fn gather_texels(&mut self, channel: u8, call: &Invocation<'_>) -> Result<Operand> {
        let is_extended = self.profile.has(Features::EXTENDED_GATHER);
        let op = if call.has(Role::Reference) { Op::GatherCompare } else { Op::Gather };
        if !is_extended && channel > 0 {
            return Err(self.values.lacks(
                Code::UnsupportedOperation,
                call.span(),
                "this form of gather",
            ));
        }
        if !self.profile.has(Features::GATHER) || (op == Op::GatherCompare && !is_extended) {
            return Ok(self.refuse(call.call, Code::NoInstruction, "this gather"));
        }
        let inst = Inst::new(op, Ty::new(self.texel_kind(call.call.ty), 4)).with_aux(channel);
        let gather = |this: &mut Self, role| {
            let offset = match call.get(role).get() {
                Some(offset) if is_extended && this.values.known(offset) != Some(0) => offset,
                _ => this.literal_offset(call.get(role), call.span()),
            };
            this.values.builder.emit(inst, &Sampling { offset, ..this.sampling(call) }.args())
        };
        let first = gather(self, Role::Offset);
        let mut texels = first;
        if call.has(Role::Offset2) {
            let [y, z, w] =
                [Role::Offset2, Role::Offset3, Role::Offset4].map(|role| gather(self, role));
            texels = self.values.compose(&[first.lane(0), y.lane(1), z.lane(2), w.lane(3)]);
        }
        self.push_texel(texels, call.call.ty);
        Ok(first)
    }

    pub(super) fn gather_raw(&mut self, call: &Invocation<'_>) -> Operand {
        let ty = Ty::new(call.call.ty.numeric_scalar().map_or(Kind::Int, kind_of), 4);
        let texels = self.values.fetch(Op::GatherRaw, ty, &self.sampling(call).args());
        self.values.push(texels);
        texels
    }

    pub(super) fn write_feedback(&mut self, call: &Invocation<'_>) -> Result<()> {
        let level = match () {
            _ if call.has(Role::Level) => FeedbackLevel::Level,
            _ if call.has(Role::Ddx) => FeedbackLevel::Gradient,
            _ if !matches!(self.profile.stage, Stage::Pixel | Stage::Library) => {
                let what = "feedback that finds its own level; give the level";
                return Err(self.values.lacks(Code::NoInstruction, call.span(), what));
            }
            _ if call.has(Role::Bias) => FeedbackLevel::Bias,
            _ => FeedbackLevel::Implicit,
        };
        let sampling = Sampling {
            texture: call.get(Role::Texture),
            reference: call.handle,
            ..self.sampling(call)
        };
        self.values
            .builder
            .emit(Inst::new(Op::WriteFeedback, Ty::VOID).with_aux(level as u8), &sampling.args());
        Ok(())
    }

    pub(super) fn load_typed(&mut self, call: &Invocation<'_>) -> Operand {
        if !self.profile.has(Features::TEXEL_LOADS) {
            return self.refuse(call.call, Code::NoInstruction, "loads of texels");
        }
        let offset = self.literal_offset(call.get(Role::Offset), call.span());
        let (coordinates, level) = match call.get(Role::AddressAndLevel).get() {
            Some(both) => (both.truncate(both.width() - 1), both.lane(both.width() - 1)),
            None if call.has(Role::SampleIndex) => {
                (call.get(Role::Address), self.sample_index(call))
            }
            None => (call.get(Role::Address), call.get(Role::Level)),
        };
        self.load_texel(call.call.ty, &[call.handle, coordinates, level, offset])
    }

    fn sample_index(&mut self, call: &Invocation<'_>) -> Operand {
        let index = call.get(Role::SampleIndex);
        if self.profile.has(Features::PER_SAMPLE) || self.values.known(index).is_some() {
            return index;
        }
        self.require(index);
        let message = format!("in {}, the index of a sample must be a constant", self.profile);
        self.values.deferred_error(
            Ty::INT,
            Diagnostic::error(Code::OffsetNotConstant, call.span(), message),
        )
    }

    /// `texture[coordinates]`.
    pub fn load_first_level(
        &mut self,
        expr: &Expr,
        dimension: Dimension,
        texture: Operand,
        coordinates: Operand,
    ) {
        let level = if dimension == Dimension::Buffer { Operand::NONE } else { self.values.int(0) };
        match !self.profile.has(Features::TEXEL_LOADS) {
            true => self.refuse(expr, Code::NoInstruction, "loads of texels"),
            false => self.load_texel(expr.ty, &[texture, coordinates, level]),
        };
    }

    pub fn load_texel(&mut self, ty: TypeId, args: &[Operand]) -> Operand {
        let kind = self.texel_kind(ty);
        let texel = self.values.fetch(Op::LoadTexel, Ty::new(kind, 4), args);
        self.push_texel(texel, ty);
        texel
    }

    /// `tex2D` and its family. The sampler and the other arguments are on top of the stack.
    pub fn legacy_sample(
        &mut self,
        call: &Expr,
        dimension: Dimension,
        form: LegacySample,
        arguments: &[ExprId],
    ) -> Result<()> {
        if !self.profile.has(Features::COMBINED_SAMPLERS) && !self.values.flags.allows_legacy_code()
        {
            let help = "use a texture's `Sample`, or compile with backwards compatibility (/Gec)";
            return Err(self
                .values
                .lacks(Code::LegacySampling, call.span, "Direct3D 9's sampling functions")
                .with_help(help));
        }
        let mut inputs = [Operand::NONE; 4];
        for (input, &argument) in inputs.iter_mut().zip(arguments).rev() {
            *input = self.values.pop(self.values.components(self.unit[argument].ty));
        }
        self.emit_legacy_sample(call, dimension, form, inputs)
    }

    fn emit_legacy_sample(
        &mut self,
        call: &Expr,
        dimension: Dimension,
        form: LegacySample,
        [sampler, given, across, down]: [Operand; 4],
    ) -> Result<()> {
        // A 1D sampler's texture is bound as a 2D one, but for `ps_1_x`, which cannot repeat a coordinate.
        let is_widened =
            dimension == Dimension::Texture1D && !self.profile.has(Features::COMBINED_SAMPLERS);
        let is_flat = dimension == Dimension::Texture1D && !self.profile.is_pixel_1();
        let bound = if is_flat { Dimension::Texture2D } else { dimension };
        let texture = match self.values.builder.body()[sampler].op {
            Op::Handle => self.uniforms.legacy_texture(&mut self.values.builder, sampler, bound)?,
            _ => sampler,
        };
        let mut sampling = Sampling::new(texture, sampler, given.truncate(dimension.axes()));
        let op = match form {
            LegacySample::Implicit => Op::Sample,
            LegacySample::Projected => {
                sampling.coordinates =
                    self.values.binary(Op::FDiv, sampling.coordinates, given.lane(3));
                Op::Sample
            }
            LegacySample::Bias | LegacySample::Level => {
                sampling.level = given.lane(3);
                if form == LegacySample::Bias { Op::SampleBias } else { Op::SampleLevel }
            }
            LegacySample::Gradient => {
                (sampling.level, sampling.gradient_y) = (across, down);
                Op::SampleGrad
            }
        };
        if is_widened {
            let (middle, zero) = (self.values.float(0.5), self.values.float(0.0));
            sampling.coordinates = self.values.compose(&[sampling.coordinates, middle]);
            if op == Op::SampleGrad {
                sampling.level = self.values.compose(&[across, zero]);
                sampling.gradient_y = self.values.compose(&[down, zero]);
            }
        } else if bound != dimension {
            sampling.coordinates = sampling.coordinates.splat(2);
            if op == Op::SampleGrad {
                (sampling.level, sampling.gradient_y) = (across.splat(2), down.splat(2));
            }
        }
        if self.profile.has(Features::COMBINED_SAMPLERS)
            && given.width() == 4
            && dimension == Dimension::Texture2D
        {
            sampling.reference = match form {
                LegacySample::Projected => {
                    self.values.binary(Op::FDiv, given.lane(2), given.lane(3))
                }
                _ => given.lane(2),
            };
        }
        self.emit_sample(call, op, sampling);
        Ok(())
    }
}
