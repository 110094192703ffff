//! Steers clear of the SPIR-V that naga cannot read, or reads wrongly.

use ferrofx_ir::{Inst, Op, Value};
use rustc_hash::FxHashSet;
use spirv::Op as Spv;

use crate::emitter::Emitter;
use crate::types::{Num, Val};

/// Takes the cases that share the default's arm out of a switch's operands, since naga would give them the next arm.
pub(crate) fn drop_default_cases(operands: &mut Vec<u32>) {
    let (default, cases) = (operands[1], operands.split_off(2));
    operands.extend(cases.chunks(2).filter(|case| case[1] != default).flatten());
}

impl Emitter<'_> {
    pub fn prepare_for_naga(&mut self, uniform_loads: FxHashSet<Value>) {
        self.resources.uniform_loads = uniform_loads;
        // naga splits the layer from a texel's coordinates, and panics unless the module has the type of the rest.
        self.w.ty(Num::Int.by(2));
    }

    /// WGSL has no wide multiplication, so this multiplies the 16-bit halves.
    pub fn multiply_high_by_halves(&mut self, inst: &Inst) -> Val {
        let (a, b) = (self.operand(inst.arg(0)), self.operand(inst.arg(1)));
        let w = &mut self.w;
        let [[a_low, a_high], [b_low, b_high]] = [a, b].map(|it| {
            [
                w.binary_with(Spv::BitwiseAnd, it, 0xffff),
                w.binary_with(Spv::ShiftRightLogical, it, 16),
            ]
        });
        let [low, left, right, high] =
            [(a_low, b_low), (a_high, b_low), (a_low, b_high), (a_high, b_high)]
                .map(|(a, b)| w.binary(Spv::IMul, a, b));
        // Each sum has room for the 16 bits that are carried into it.
        let carry = w.binary_with(Spv::ShiftRightLogical, low, 16);
        let left = w.binary(Spv::IAdd, left, carry);
        let carry = w.binary_with(Spv::BitwiseAnd, left, 0xffff);
        let right = w.binary(Spv::IAdd, right, carry);
        let unsigned = [left, right].into_iter().fold(high, |sum, middle| {
            let carry = w.binary_with(Spv::ShiftRightLogical, middle, 16);
            w.binary(Spv::IAdd, sum, carry)
        });
        if inst.op == Op::UMulHigh {
            return unsigned;
        }
        // Taken as unsigned, a negative factor is too great by 2³², which added the other factor to the high word.
        [(a, b), (b, a)].into_iter().fold(unsigned, |product, (factor, other)| {
            let is_negative = w.compare_with(Spv::SLessThan, factor, 0);
            let excess = w.zero_unless(Some(is_negative), other);
            w.binary(Spv::ISub, product, excess)
        })
    }
}
