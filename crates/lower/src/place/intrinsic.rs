//! The intrinsics that act on the pipeline, and which profiles have which intrinsics.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{BarrierFlags, Derivative, Inst, Op, Operand, Partitioning, Ty};
use smallvec::SmallVec;

use super::{Outputs, Places};
use crate::Result;
use crate::value::inside_factors;
use ferrofx_sema::hir::{self, Atomic, Expr, ExprId, ExprKind, Intrinsic, Memory};

/// How many of the last of `count` arguments are outputs.
pub(crate) fn output_count(intrinsic: Intrinsic, count: usize) -> usize {
    use Intrinsic::*;
    match intrinsic {
        Interlocked(Atomic::CompareExchange) => count - 3,
        Interlocked(_) => count - 2,
        Frexp | Modf => 1,
        SinCos | SplitDouble | ProcessIsolineTessFactors => 2,
        ProcessTessFactors(..) => 3,
        Model6(hir::Model6::TraceRay | hir::Model6::CallShader | hir::Model6::LoadAsWithStatus) => {
            1
        }
        _ => 0,
    }
}

impl Places<'_, '_> {
    /// Replaces the inputs, which lie on the stack from `start`, with the result and then the outputs.
    pub fn intrinsic(
        &mut self,
        call: &Expr,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        start: usize,
    ) -> Result<Outputs> {
        use Intrinsic::*;
        let (inputs, outputs) =
            arguments.split_at(arguments.len() - output_count(intrinsic, arguments.len()));
        self.values.enter(call);
        match intrinsic {
            Tex(dimension, form) => self.legacy_sample(call, dimension, form, arguments)?,
            Model6(which) => self.model6(call, which, inputs, start)?,
            Printf | Errorf => self.print(arguments, intrinsic == Errorf, start)?,
            _ if !self.is_available(call, intrinsic, start)? => {}
            Abort | Clip | Barrier(..) => self.effect(call, intrinsic, start)?,
            EvaluateAtCentroid => self.evaluate_input(call, Op::EvalCentroid, start)?,
            EvaluateAtSample => self.evaluate_input(call, Op::EvalSample, start)?,
            EvaluateSnapped => self.evaluate_input(call, Op::EvalSnapped, start)?,
            ProcessIsolineTessFactors => {
                self.values.isoline_factors(self.partitioning(call)?, start)
            }
            ProcessTessFactors(domain, how) => {
                self.values.tess_factors(self.partitioning(call)?, domain, how, start)
            }
            NonUniformResourceIndex => self.mark_non_uniform(start),
            _ => self.values.compute(call, intrinsic, inputs, start)?,
        }
        let typed = |(at, &output): (usize, &ExprId)| match (intrinsic, self.unit[inputs[0]].ty) {
            (Model6(hir::Model6::LoadAsWithStatus), _) => (output, TypeId::scalar(Scalar::Uint)),
            (Model6(_), _) => (output, self.unit[output].ty),
            (SplitDouble, doubles) => (output, doubles.with_scalar(Scalar::Uint)),
            (ProcessTessFactors(domain, _), _) if at > 0 => {
                (output, TypeId::vector(Scalar::Float, inside_factors(domain)))
            }
            (_, ty) => (output, ty),
        };
        Ok(outputs.iter().enumerate().map(typed).collect())
    }

    fn partitioning(&self, call: &Expr) -> Result<Partitioning> {
        self.io.partitioning().ok_or_else(|| {
            Diagnostic::error(
                Code::UnsupportedOperation,
                call.span,
                "only a hull shader can process tessellation factors",
            )
        })
    }

    /// Otherwise the inputs from `start` become a result that is an error if it is used.
    pub fn is_available(
        &mut self,
        call: &Expr,
        intrinsic: Intrinsic,
        start: usize,
    ) -> Result<bool> {
        use Intrinsic::*;
        let (profile, is_pixel) = (self.profile, self.profile.stage == Stage::Pixel);
        let (code, what) = match intrinsic {
            Derive(..) | Fwidth if self.has_no_slope(start) => return Ok(true),
            Derive(_, Derivative::Any) | Fwidth if !self.values.has_derivatives() => {
                (Code::NoInstruction, "derivatives")
            }
            Derive(_, Derivative::Coarse | Derivative::Fine)
                if !self.values.has_derivatives()
                    || !profile.has(Features::EXTENDED_ARITHMETIC) =>
            {
                (Code::NoInstruction, "coarse or fine derivatives")
            }
            // Direct3D 9's back end refuses it, unless a preshader can take it.
            Noise if !self.io.profile.has(Features::REGISTER_SETS) => {
                (Code::NoInstruction, "`noise`")
            }
            RenderTargetSampleCount | RenderTargetSamplePosition
                if !is_pixel || !profile.has(Features::PER_SAMPLE) =>
            {
                (Code::NoInstruction, "queries of the render target")
            }
            EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped
                if !is_pixel || !profile.has(Features::PIXEL_CONTROL) =>
            {
                return Err(self.values.lacks(
                    Code::EvaluationUnsupported,
                    call.span,
                    "evaluation of inputs",
                ));
            }
            CheckAccessFullyMapped if !profile.has(Features::TILED_RESOURCES) => {
                return Err(self.values.lacks(
                    Code::UnsupportedOperation,
                    call.span,
                    "tiled resources",
                ));
            }
            Msad4 if !profile.has(Features::EXTENDED_ARITHMETIC) => {
                return Err(self.values.lacks(Code::UnsupportedOperation, call.span, "`msad4`"));
            }
            AddUint64 if !profile.has(Features::EXTENDED_ARITHMETIC) => {
                let what = "`AddUint64`";
                return Err(self.values.lacks(Code::UnsupportedOperation, call.span, what));
            }
            AsInt | AsUint if !profile.has(Features::INTEGERS) => {
                return Err(self.values.lacks(
                    Code::BitCastUnsupported,
                    call.span,
                    "casts of bits",
                ));
            }
            FirstBitHigh
            | Single(
                Op::CountBits | Op::ReverseBits | Op::FirstBitLow | Op::F16ToF32 | Op::F32ToF16,
            ) if !profile.has(Features::INTEGERS) && !self.values.is_constant_from(start) => {
                (Code::NeedsIntegers, "operations on bits")
            }
            _ => return Ok(true),
        };
        self.values.stack.truncate(start);
        self.values.push_deferred_error(call.ty, self.values.lacks(code, call.span, what));
        Ok(false)
    }

    /// Whether the builder will make 0 of a derivative of the components from `start`.
    fn has_no_slope(&self, start: usize) -> bool {
        let analysis = self.values.builder.analysis();
        self.values.is_constant_from(start)
            || analysis.assumes_finite
                && self.values.stack[start..].iter().all(|&lane| analysis.is_made_of_uniforms(lane))
    }

    pub fn effect(&mut self, call: &Expr, intrinsic: Intrinsic, start: usize) -> Result<()> {
        match intrinsic {
            Intrinsic::Barrier(memory, waits) => self.barrier(memory, waits, call.span),
            Intrinsic::Abort if !self.profile.has(Features::MESSAGES) => {
                Err(self.values.lacks(Code::UnsupportedOperation, call.span, "`abort`"))
            }
            Intrinsic::Abort => {
                self.values.act(Op::Abort, &[]);
                Ok(())
            }
            _ => {
                while self.values.stack.len() > start {
                    let distances = self.values.pop((self.values.stack.len() - start).min(4));
                    let outside = self.values.binary(Op::FLt, distances, 0.0);
                    let is_outside = self.values.reduce(Op::Or, outside);
                    self.values.discard(is_outside, call.span)?;
                }
                Ok(())
            }
        }
    }

    fn barrier(&mut self, memory: Memory, waits: bool, span: Span) -> Result<()> {
        let mut flags = match memory {
            Memory::Group => BarrierFlags::GROUP_SHARED,
            Memory::Device => BarrierFlags::GLOBAL_UAV,
            Memory::All => BarrierFlags::GROUP_SHARED | BarrierFlags::GLOBAL_UAV,
        };
        flags.set(BarrierFlags::THREADS, waits);
        self.emit_barrier(flags, span)
    }

    pub(super) fn emit_barrier(&mut self, flags: BarrierFlags, span: Span) -> Result<()> {
        let is_compute = self.may_have_groups();
        if !is_compute
            && (flags != BarrierFlags::GLOBAL_UAV || !self.profile.has(Features::BARRIERS))
        {
            return Err(self.values.lacks(
                Code::BarrierUnsupported,
                span,
                "barriers between the threads of a group",
            ));
        }
        // Elsewhere there are no UAVs to wait for.
        if is_compute || self.profile.has(Features::UAVS) {
            self.values.builder.emit(Inst::new(Op::Barrier, Ty::VOID).with_aux(flags.bits()), &[]);
        }
        Ok(())
    }

    pub fn evaluate_input(&mut self, call: &Expr, op: Op, start: usize) -> Result<()> {
        let argument = match self.values.stack.len() - start - self.values.components(call.ty) {
            0 => Operand::NONE,
            width => self.values.pop(width),
        };
        let lanes = self.io.evaluate(
            &mut self.values.builder,
            op,
            &self.values.stack[start..],
            argument,
            call.span,
        )?;
        self.values.stack.truncate(start);
        self.values.stack.extend(lanes);
        Ok(())
    }

    pub fn print(&mut self, arguments: &[ExprId], is_error: bool, start: usize) -> Result<()> {
        let mut format = &self.unit[arguments[0]];
        if let ExprKind::Global(id) = format.kind
            && self.profile.has(Features::DXIL)
        {
            format = self.unit[id].declaration.initialiser.map_or(format, |it| &self.unit[it]);
        }
        let ExprKind::String(text) = format.kind else {
            return Err(Diagnostic::error(
                Code::UnsupportedOperation,
                format.span,
                "the format must be a string literal",
            ));
        };
        if !self.profile.has(Features::MESSAGES) {
            return Err(self.values.lacks(
                Code::UnsupportedOperation,
                format.span,
                "`printf` or `errorf`",
            ));
        }
        let (mut values, mut end) = (SmallVec::<[Operand; 8]>::new(), start);
        for &argument in &arguments[1..] {
            let (first, scalar) = (end, self.unit[argument].ty.numeric_scalar());
            end += self.values.components(self.unit[argument].ty);
            for at in (first..end).step_by(4) {
                let vector = self.values.gather(at, (end - at).min(4));
                values.push(match scalar {
                    Some(Scalar::Bool) => {
                        self.values.convert_vector(vector, Scalar::Bool, Scalar::Uint)
                    }
                    _ => vector,
                });
            }
        }
        self.values.stack.truncate(start);
        let string = self.values.builder.add_string(self.unit.name(text));
        let print = Inst::new(Op::Print, Ty::VOID).with_aux(is_error.into()).with_imm(string);
        self.values.builder.emit(print, &values);
        Ok(())
    }
}
