//! Direct3D's `min`, `max` and `saturate` in GLSL for OpenGL, whose own are undefined for a NaN.
//!
//! SPIRV-Cross spells each of SPIR-V's with two tests for NaN and two selects, and a clamp with twice that. Most need less.

use ferrofx_ir::analysis::May;
use ferrofx_ir::{Op, Operand};
use spirv::{GLOp, Op as Spv};

use crate::emitter::Emitter;
use crate::types::Val;

impl Emitter<'_> {
    /// The operation, if at most one of its operands can be a NaN.
    pub fn extreme(&mut self, op: Op, operands: &[Operand], args: &[Val]) -> Option<Val> {
        if !matches!(op, Op::FMin | Op::FMax | Op::Saturate) || !self.is_for_opengl() {
            return None;
        }
        let may_be_nan =
            |at: usize| self.ranges.float(operands[at]).may.intersects(May::BE_ANY_NAN);
        if op == Op::Saturate {
            let (value, is_unsure) = (args[0], may_be_nan(0));
            let (zero, one) = (self.w.zero(value.shape), self.w.number(value.shape, 1.0));
            let clamped = self.w.glsl(GLOp::FClamp, &[value, zero, one]);
            let is_positive = is_unsure.then(|| self.w.compare(Spv::FOrdGreaterThan, value, zero));
            return Some(self.w.zero_unless(is_positive, clamped));
        }
        let (plain, wins) = match op {
            Op::FMin => (GLOp::FMin, Spv::FOrdLessThan),
            _ => (GLOp::FMax, Spv::FOrdGreaterThan),
        };
        let (unsure, number) = match [0, 1].map(may_be_nan) {
            [false, false] => return Some(self.w.glsl(plain, args)),
            [true, false] => (args[0], args[1]),
            [false, true] => (args[1], args[0]),
            [true, true] => return None,
        };
        let is_chosen = self.w.compare(wins, unsure, number);
        Some(self.w.select(is_chosen, unsure, number))
    }
}
