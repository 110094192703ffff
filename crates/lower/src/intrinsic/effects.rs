//! The intrinsics that act on the pipeline, and which profiles have which intrinsics.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{BarrierFlags, Derivative, Inst, Op, Operand, Ty};
use smallvec::SmallVec;

use crate::{Lowerer, Result};
use ferrofx_sema::hir::{Expr, ExprId, ExprKind, Intrinsic, Memory};

impl Lowerer<'_, '_> {
    /// Otherwise the inputs from `start` become a result that is an error if it is used.
    pub(super) fn is_available(
        &mut self,
        call: &Expr,
        intrinsic: Intrinsic,
        start: usize,
    ) -> Result<bool> {
        use Intrinsic::*;
        let (profile, is_pixel) = (self.profile, self.profile.stage == Stage::Pixel);
        let (code, what) = match intrinsic {
            Derive(..) | Fwidth if self.has_no_slope(start) => return Ok(true),
            Derive(_, Derivative::Any) | Fwidth if !self.has_derivatives() => {
                (Code::NoInstruction, "derivatives")
            }
            Derive(_, Derivative::Coarse | Derivative::Fine)
                if !self.has_derivatives() || !profile.at_least(5, 0) =>
            {
                (Code::NoInstruction, "coarse or fine derivatives")
            }
            // Direct3D 9's back end refuses it, unless a preshader can take it.
            Noise if !self.pipeline.0.as_ref().is_some_and(|it| it.io.profile.is_d3d9()) => {
                (Code::NoInstruction, "`noise`")
            }
            RenderTargetSampleCount | RenderTargetSamplePosition
                if !is_pixel || !profile.at_least(4, 1) =>
            {
                (Code::NoInstruction, "queries of the render target")
            }
            EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped
                if !is_pixel || !profile.at_least(5, 0) =>
            {
                return Err(self.lacks(
                    Code::EvaluationUnsupported,
                    call.span,
                    "evaluation of inputs",
                ));
            }
            CheckAccessFullyMapped if !profile.at_least(5, 0) => {
                return Err(self.lacks(Code::UnsupportedOperation, call.span, "tiled resources"));
            }
            Msad4 if !profile.at_least(5, 0) => {
                return Err(self.lacks(Code::UnsupportedOperation, call.span, "`msad4`"));
            }
            AsInt | AsUint if self.is_legacy => {
                return Err(self.lacks(Code::BitCastUnsupported, call.span, "casts of bits"));
            }
            FirstBitHigh
            | Single(
                Op::CountBits | Op::ReverseBits | Op::FirstBitLow | Op::F16ToF32 | Op::F32ToF16,
            ) if self.is_legacy && !self.is_constant_from(start) => {
                (Code::NeedsIntegers, "operations on bits")
            }
            _ => return Ok(true),
        };
        self.stack.truncate(start);
        self.push_fault(call.ty, self.lacks(code, call.span, what));
        Ok(false)
    }

    /// Whether the builder will make 0 of a derivative of the components from `start`.
    fn has_no_slope(&self, start: usize) -> bool {
        let analysis = self.builder.analysis();
        self.is_constant_from(start)
            || analysis.assumes_finite
                && self.stack[start..].iter().all(|&lane| analysis.is_made_of_uniforms(lane))
    }

    pub(super) fn effect(&mut self, call: &Expr, intrinsic: Intrinsic, start: usize) -> Result<()> {
        match intrinsic {
            Intrinsic::Barrier(memory, waits) => self.barrier(memory, waits, call.span),
            Intrinsic::Abort if self.is_legacy => {
                Err(self.lacks(Code::UnsupportedOperation, call.span, "`abort`"))
            }
            Intrinsic::Abort => {
                self.act(Op::Abort, &[]);
                Ok(())
            }
            _ => {
                while self.stack.len() > start {
                    let distances = self.pop((self.stack.len() - start).min(4));
                    let outside = self.binary(Op::FLt, distances, 0.0);
                    let is_outside = self.reduce(Op::Or, outside);
                    self.discard(is_outside, call.span)?;
                }
                Ok(())
            }
        }
    }

    pub(crate) fn discard(&mut self, condition: Operand, span: Span) -> Result<()> {
        match self.known(condition) {
            Some(0) => {}
            _ if self.profile.stage == Stage::Pixel => self.act(Op::Discard, &[condition]),
            _ => return Err(self.lacks(Code::NoInstruction, span, "`discard` or `clip`")),
        }
        Ok(())
    }

    fn barrier(&mut self, memory: Memory, waits: bool, span: Span) -> Result<()> {
        let mut flags = match memory {
            Memory::Group => BarrierFlags::GROUP_SHARED,
            Memory::Device => BarrierFlags::GLOBAL_UAV,
            Memory::All => BarrierFlags::GROUP_SHARED | BarrierFlags::GLOBAL_UAV,
        };
        flags.set(BarrierFlags::THREADS, waits);
        let is_compute = self.profile.stage == Stage::Compute;
        if !is_compute && (flags != BarrierFlags::GLOBAL_UAV || self.is_legacy) {
            return Err(self.lacks(
                Code::BarrierUnsupported,
                span,
                "barriers between the threads of a group",
            ));
        }
        // Elsewhere there are no UAVs to wait for.
        if is_compute || self.profile.at_least(5, 0) {
            self.builder.emit(Inst::new(Op::Barrier, Ty::VOID).with_aux(flags.bits()), &[]);
        }
        Ok(())
    }

    pub(super) fn evaluate_input(&mut self, call: &Expr, op: Op, start: usize) -> Result<()> {
        let argument = match self.stack.len() - start - self.components(call.ty) {
            0 => Operand::NONE,
            width => self.pop(width),
        };
        let io = &mut self.pipeline.get(call.span)?.io;
        let lanes =
            io.evaluate(&mut self.builder, op, &self.stack[start..], argument, call.span)?;
        self.stack.truncate(start);
        self.stack.extend(lanes);
        Ok(())
    }

    pub(super) fn print(&mut self, arguments: &[ExprId], is_error: bool) -> Result<()> {
        let format = &self.unit[arguments[0]];
        let ExprKind::String(text) = format.kind else {
            return Err(Diagnostic::error(
                Code::UnsupportedOperation,
                format.span,
                "the format must be a string literal",
            ));
        };
        if self.is_legacy {
            return Err(self.lacks(
                Code::UnsupportedOperation,
                format.span,
                "`printf` or `errorf`",
            ));
        }
        let mut values = SmallVec::<[Operand; 8]>::new();
        for &argument in &arguments[1..] {
            let start = self.stack.len();
            self.eval(argument)?;
            let scalar = self.unit[argument].ty.numeric_scalar();
            for at in (start..self.stack.len()).step_by(4) {
                let vector = self.gather(at, (self.stack.len() - at).min(4));
                values.push(match scalar {
                    Some(Scalar::Bool) => self.convert_vector(vector, Scalar::Bool, Scalar::Uint),
                    _ => vector,
                });
            }
            self.stack.truncate(start);
        }
        let string = self.builder.add_string(self.unit.name(text));
        let print = Inst::new(Op::Print, Ty::VOID).with_aux(is_error.into()).with_imm(string);
        self.builder.emit(print, &values);
        Ok(())
    }
}
