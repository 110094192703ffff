//! Samples, gathers and loads of texels.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Span, Stage};
use ferrofx_ir::types::{Dimension, TextureType, Type, TypeId};
use ferrofx_ir::{Inst, Kind, Op, Operand, Sampling, Traits, Ty};

use super::Invocation;
use crate::{Lowerer, Result};
use ferrofx_sema::hir::{Expr, ExprId, LegacySample, Method, Role};

const FLOAT4: Ty = Ty::new(Kind::Float, 4);

impl Lowerer<'_, '_> {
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
            _ if call.has(Role::Reference) => Op::SampleCompare,
            _ if call.has(Role::Bias) => Op::SampleBias,
            _ if call.has(Role::Level) => Op::SampleLevel,
            _ if call.has(Role::Ddx) => Op::SampleGrad,
            _ => Op::Sample,
        };
        let texel = match call.object {
            Type::Texture(TextureType::Typed { texel, .. }) => texel.ty,
            _ => call.call.ty,
        };
        if self.texel_kind(texel) != Kind::Float {
            let error = Diagnostic::error(
                Code::IntegerTextureSampled,
                call.span(),
                "a texture of integers cannot be sampled",
            );
            self.push_fault(call.call.ty, error.with_help("use `Load` or `Gather`"));
            return Ok(self.stack.last().copied().unwrap_or(Operand::undefined(Ty::INT)));
        }
        let mut sampling = self.sampling(call);
        sampling.offset = self.literal_offset(sampling.offset, call.span());
        let compares = call.has(Role::Reference);
        if compares
            && call.dimension().is_some_and(Dimension::is_array)
            && !self.profile.at_least(4, 1)
        {
            return Ok(self.refuse(
                call.call,
                Code::NoInstruction,
                "comparing samples of texture arrays",
            ));
        }
        Ok(self.emit_sample(call.call, op, sampling))
    }

    fn emit_sample(&mut self, call: &Expr, op: Op, sampling: Sampling) -> Operand {
        if op.is(Traits::CONVERGENT) && !self.has_gradients() {
            return self.refuse(
                call,
                Code::NoInstruction,
                "samples that find their own level; give the level",
            );
        }
        if self.is_legacy {
            let is_model_3 = self.profile.version.0 == 3;
            if op == Op::SampleLevel && !is_model_3 && self.profile.stage == Stage::Pixel {
                return self.refuse(call, Code::NoInstruction, "samples at a given level");
            }
            if op == Op::SampleGrad && !self.has_derivatives() {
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
        let compares = matches!(op, Op::SampleCompare | Op::SampleCompareZero);
        let ty = if compares { Ty::FLOAT } else { FLOAT4 };
        let sampled = self.builder.sample(op, ty, sampling);
        self.push_texel(if ty == FLOAT4 { sampled } else { sampled.splat(4) }, call.ty);
        sampled
    }

    /// An offset of zero is none.
    fn literal_offset(&mut self, offset: Operand, span: Span) -> Operand {
        if offset.is_none() || self.known(offset) == Some(0) {
            return Operand::NONE;
        }
        if !self.builder.body().is_constant(offset) {
            self.require(offset);
        } else if offset
            .lanes()
            .all(|lane| self.known(lane).is_some_and(|at| (-8..8).contains(&(at as i32))))
        {
            return offset;
        }
        let error = Diagnostic::error(
            Code::OffsetNotConstant,
            span,
            "a texel offset must be a constant from -8 to 7",
        );
        self.fault(Ty::new(Kind::Int, offset.width()), error)
    }

    pub(super) fn gather_texels(&mut self, channel: u8, call: &Invocation<'_>) -> Result<Operand> {
        let is_model_5 = self.profile.at_least(5, 0);
        let op = if call.has(Role::Reference) { Op::GatherCompare } else { Op::Gather };
        if !is_model_5 && channel > 0 {
            return Err(self.lacks(Code::UnsupportedOperation, call.span(), "this form of gather"));
        }
        if !self.profile.at_least(4, 1) || (op == Op::GatherCompare && !is_model_5) {
            return Ok(self.refuse(call.call, Code::NoInstruction, "this gather"));
        }
        let inst = Inst::new(op, Ty::new(self.texel_kind(call.call.ty), 4)).with_aux(channel);
        let gather = |this: &mut Self, role| {
            let offset = match call.get(role).get() {
                Some(offset) if is_model_5 && this.known(offset) != Some(0) => offset,
                _ => this.literal_offset(call.get(role), call.span()),
            };
            this.builder.emit(inst, &Sampling { offset, ..this.sampling(call) }.args())
        };
        let first = gather(self, Role::Offset);
        let mut texels = first;
        if call.has(Role::Offset2) {
            let [y, z, w] =
                [Role::Offset2, Role::Offset3, Role::Offset4].map(|role| gather(self, role));
            texels = self.compose(&[first.lane(0), y.lane(1), z.lane(2), w.lane(3)]);
        }
        self.push_texel(texels, call.call.ty);
        Ok(first)
    }

    pub(super) fn load_typed(&mut self, call: &Invocation<'_>) -> Operand {
        if self.is_legacy {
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
        if self.profile.at_least(4, 1) || self.known(index).is_some() {
            return index;
        }
        self.require(index);
        let message = format!("in {}, the index of a sample must be a constant", self.profile);
        self.fault(Ty::INT, Diagnostic::error(Code::OffsetNotConstant, call.span(), message))
    }

    /// `texture[coordinates]`.
    pub(crate) fn load_first_level(
        &mut self,
        expr: &Expr,
        dimension: Dimension,
        texture: Operand,
        coordinates: Operand,
    ) {
        let level = if dimension == Dimension::Buffer { Operand::NONE } else { self.int(0) };
        match self.is_legacy {
            true => self.refuse(expr, Code::NoInstruction, "loads of texels"),
            false => self.load_texel(expr.ty, &[texture, coordinates, level]),
        };
    }

    pub(crate) fn load_texel(&mut self, ty: TypeId, args: &[Operand]) -> Operand {
        let kind = self.texel_kind(ty);
        let texel = self.fetch(Op::LoadTexel, Ty::new(kind, 4), args);
        self.push_texel(texel, ty);
        texel
    }

    /// `tex2D` and its family.
    pub(crate) fn legacy_sample(
        &mut self,
        call: &Expr,
        dimension: Dimension,
        form: LegacySample,
        arguments: &[ExprId],
    ) -> Result<()> {
        if !self.profile.is_d3d9()
            && !self.flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY)
        {
            let help = "use a texture's `Sample`, or compile with backwards compatibility (/Gec)";
            return Err(self
                .lacks(Code::LegacySampling, call.span, "Direct3D 9's sampling functions")
                .with_help(help));
        }
        let mut inputs = [self.handle(arguments[0])?, Operand::NONE, Operand::NONE, Operand::NONE];
        for (input, &argument) in inputs.iter_mut().zip(arguments).skip(1) {
            *input = self.vector(argument)?;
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
        self.enter(call);
        // A 1D sampler's texture is bound as a 2D one.
        let is_widened = dimension == Dimension::Texture1D && !self.profile.is_d3d9();
        let bound =
            if dimension == Dimension::Texture1D { Dimension::Texture2D } else { dimension };
        let texture = match self.builder.body()[sampler].op {
            Op::Handle => {
                let uniforms = &mut self.pipeline.get(call.span)?.uniforms;
                uniforms.legacy_texture(&mut self.builder, sampler, bound)?
            }
            _ => sampler,
        };
        let mut sampling = Sampling::new(texture, sampler, given.truncate(dimension.axes()));
        let op = match form {
            LegacySample::Implicit => Op::Sample,
            LegacySample::Projected => {
                sampling.coordinates = self.binary(Op::FDiv, sampling.coordinates, given.lane(3));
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
            let (middle, zero) = (self.float(0.5), self.float(0.0));
            sampling.coordinates = self.compose(&[sampling.coordinates, middle]);
            if op == Op::SampleGrad {
                sampling.level = self.compose(&[across, zero]);
                sampling.gradient_y = self.compose(&[down, zero]);
            }
        } else if bound != dimension {
            sampling.coordinates = sampling.coordinates.splat(2);
            if op == Op::SampleGrad {
                (sampling.level, sampling.gradient_y) = (across.splat(2), down.splat(2));
            }
        }
        if self.profile.is_d3d9() && given.width() == 4 && dimension == Dimension::Texture2D {
            sampling.reference = match form {
                LegacySample::Projected => self.binary(Op::FDiv, given.lane(2), given.lane(3)),
                _ => given.lane(2),
            };
        }
        self.emit_sample(call, op, sampling);
        Ok(())
    }
}
