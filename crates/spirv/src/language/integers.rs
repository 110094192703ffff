//! Integer operations that a language lacks, made of those that it has.

use ferrofx_ir::Op;
use spirv::{GLOp, LoopControl, MemorySemantics, Op as Spv, Scope};

use super::Need;
use crate::Language;
use crate::emitter::Emitter;
use crate::types::{Num, Ptr, Val};
use crate::writer::Writer;

impl Emitter<'_> {
    /// An operation on bits, unless the language's function for it can be called as it is.
    pub fn on_bits(&mut self, op: Op, args: &[Val]) -> Option<Val> {
        let is_es = matches!(self.options.language, Some(Language::GlslEs(_)));
        self.without_bit_functions(op, args)
            .or_else(|| self.of_low_precision(op, *args.first().filter(|_| is_es)?))
    }

    fn of_low_precision(&mut self, op: Op, a: Val) -> Option<Val> {
        let signed = a.shape.of(Num::Int);
        let result = match op {
            Op::CountBits => self.w.op(Spv::BitCount, signed, &[a.id]),
            Op::FirstBitLow => self.w.glsl_to(GLOp::FindILsb, signed, &[a]),
            Op::FirstBitHigh => self.w.glsl_to(GLOp::FindUMsb, signed, &[a]),
            Op::FirstBitSigned => self.w.glsl_to(GLOp::FindSMsb, signed, &[a]),
            Op::F16ToF32 => self.w.per_lane(a.shape.lanes(), |w, lane| {
                let bits = w.lane(a, lane);
                let pair = w.glsl_to(GLOp::UnpackHalf2x16, Num::Float.by(2), &[bits]);
                w.lane(pair, 0)
            }),
            _ => return None,
        };
        let result = self.at_high_precision(result);
        if !matches!(op, Op::FirstBitHigh | Op::FirstBitSigned) {
            return Some(result);
        }
        let (from_top, none) = (
            self.w.binary_with(Spv::BitwiseXor, result, 31),
            self.w.compare_with(Spv::SLessThan, result, 0),
        );
        Some(self.w.select(none, result, from_top))
    }

    fn without_bit_functions(&mut self, op: Op, args: &[Val]) -> Option<Val> {
        let (&a, w) = (args.first().filter(|_| !self.is_core(Need::BitFunctions))?, &mut self.w);
        Some(match op {
            Op::CountBits => count_bits(w, a),
            Op::ReverseBits => reverse_bits(w, a),
            Op::FirstBitLow => {
                let (below, zeros) = (w.binary_with(Spv::ISub, a, 1), w.unary(Spv::Not, a));
                let trailing = w.binary(Spv::BitwiseAnd, below, zeros);
                count_unless_empty(w, trailing, a)
            }
            Op::FirstBitHigh => leading_zeros(w, a),
            Op::FirstBitSigned => {
                let signs = w.binary_with(Spv::ShiftRightArithmetic, a, 31);
                let magnitude = w.binary(Spv::BitwiseXor, a, signs);
                leading_zeros(w, magnitude)
            }
            Op::UMulHigh => multiply_high(w, a, args[1]),
            Op::SMulHigh => {
                let unsigned = multiply_high(w, a, args[1]);
                // A negative factor was taken as 2³² too large, which added the other factor to the high half.
                [(a, args[1]), (args[1], a)].into_iter().fold(unsigned, |high, (factor, other)| {
                    let signs = w.binary_with(Spv::ShiftRightArithmetic, factor, 31);
                    let excess = w.binary(Spv::BitwiseAnd, signs, other);
                    w.binary(Spv::ISub, high, excess)
                })
            }
            _ => return None,
        })
    }

    /// An atomic minimum or maximum as a loop, where the language takes the sign from the memory's type.
    pub fn atomic_of_other_sign(
        &mut self,
        op: Spv,
        scope: Scope,
        pointer: Ptr,
        value: Val,
    ) -> Option<Val> {
        let choose = match (op, pointer.shape.num) {
            _ if self.is_core(Need::MixedSignAtomics) => return None,
            (Spv::AtomicSMin, Num::Uint) => GLOp::SMin,
            (Spv::AtomicSMax, Num::Uint) => GLOp::SMax,
            (Spv::AtomicUMin, Num::Int) => GLOp::UMin,
            (Spv::AtomicUMax, Num::Int) => GLOp::UMax,
            _ => return None,
        };
        let w = &mut self.w;
        let [scope, relaxed] = [scope as u32, MemorySemantics::NONE.bits()].map(|it| w.uint(it).id);
        let [header, inside, repeat, merge, found] = std::array::from_fn(|_| w.id());
        // Any first guess will do: a wrong one changes nothing, and brings the true value.
        let (before, ty) = (w.block, w.ty(pointer.shape));
        w.code.push(Spv::Branch, &[header]);
        w.start_block(header);
        let guess = w.op(Spv::Phi, pointer.shape, &[value.id, before, found, repeat]);
        w.code.push(Spv::LoopMerge, &[merge, repeat, LoopControl::NONE.bits()]);
        w.code.push(Spv::Branch, &[inside]);
        w.start_block(inside);
        let wanted = w.glsl(choose, &[guess, value]);
        let operands = [ty, found, pointer.id, scope, relaxed, relaxed, wanted.id, guess.id];
        w.code.push(Spv::AtomicCompareExchange, &operands);
        let found = Val { id: found, shape: pointer.shape };
        let is_done = w.compare(Spv::IEqual, found, guess);
        w.code.push(Spv::BranchConditional, &[is_done.id, merge, repeat]);
        w.start_block(repeat);
        w.code.push(Spv::Branch, &[header]);
        w.start_block(merge);
        Some(found)
    }
}

/// Each pair of neighbouring fields, by the width of a field and the mask of the lower ones.
const FIELDS: [(u32, u32); 5] =
    [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0x0000_ffff)];

/// The lower and the upper field of each pair, both in the lower one's place.
fn halves(w: &mut Writer, value: Val, (width, mask): (u32, u32)) -> [Val; 2] {
    let shifted = w.binary_with(Spv::ShiftRightLogical, value, width);
    [value, shifted].map(|it| w.binary_with(Spv::BitwiseAnd, it, mask))
}

fn count_bits(w: &mut Writer, value: Val) -> Val {
    FIELDS.into_iter().fold(value, |counts, field| {
        let [low, high] = halves(w, counts, field);
        w.binary(Spv::IAdd, low, high)
    })
}

fn reverse_bits(w: &mut Writer, value: Val) -> Val {
    FIELDS.into_iter().fold(value, |bits, field| {
        let [low, high] = halves(w, bits, field);
        let raised = w.binary_with(Spv::ShiftLeftLogical, low, field.0);
        w.binary(Spv::BitwiseOr, raised, high)
    })
}

/// The count of `bits`, or all ones where `value` is zero.
fn count_unless_empty(w: &mut Writer, bits: Val, value: Val) -> Val {
    let (count, is_empty) = (count_bits(w, bits), w.compare_with(Spv::IEqual, value, 0));
    let none = w.splat(value.shape, u32::MAX.into());
    w.select(is_empty, none, count)
}

fn leading_zeros(w: &mut Writer, value: Val) -> Val {
    let smeared = FIELDS.into_iter().fold(value, |bits, (width, _)| {
        let lowered = w.binary_with(Spv::ShiftRightLogical, bits, width);
        w.binary(Spv::BitwiseOr, bits, lowered)
    });
    let leading = w.unary(Spv::Not, smeared);
    count_unless_empty(w, leading, value)
}

/// Long multiplication in digits of 16 bits.
fn multiply_high(w: &mut Writer, a: Val, b: Val) -> Val {
    let digits = |w: &mut Writer, value| halves(w, value, FIELDS[4]);
    let product_plus = |w: &mut Writer, a, b, carry| {
        let product = w.binary(Spv::IMul, a, b);
        w.binary(Spv::IAdd, product, carry)
    };
    let ([a_low, a_high], [b_low, b_high]) = (digits(w, a), digits(w, b));
    let lowest = w.binary(Spv::IMul, a_low, b_low);
    let carry = w.binary_with(Spv::ShiftRightLogical, lowest, 16);
    let first = product_plus(w, a_high, b_low, carry);
    let [middle, first_carry] = digits(w, first);
    let second = product_plus(w, a_low, b_high, middle);
    let second_carry = w.binary_with(Spv::ShiftRightLogical, second, 16);
    let high = product_plus(w, a_high, b_high, first_carry);
    w.binary(Spv::IAdd, high, second_carry)
}
