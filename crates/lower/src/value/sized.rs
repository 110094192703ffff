//! Numbers of 16 and 64 bits in words, and bytes in words.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Builder, Kind, Op, Operand};
use ferrofx_sema::hir::{BitCount, Clamp};

use super::{Values, kind_of};

/// The `Int64`s with these halves.
pub(crate) fn join_halves(b: &mut Builder, low: Operand, high: Operand) -> Operand {
    let [low, high] = [low, high].map(|half| b.convert(Op::UConvert, half, Kind::Int64));
    let count = b.constant(Kind::Int64, &[32]);
    let high = b.binary(Op::Shl, high, count);
    b.binary(Op::Or, low, high)
}

/// The 16-bit numbers in the low bits of words.
pub(crate) fn from_low_bits(b: &mut Builder, words: Operand, scalar: Scalar) -> Operand {
    let bits = b.convert(Op::UConvert, words, Kind::Int16);
    b.bitcast(bits, kind_of(scalar))
}

impl Values<'_> {
    /// The bits of 16-bit numbers, or the low half of `Int64`s.
    pub fn low_bits(&mut self, numbers: Operand) -> Operand {
        let is_float = self.builder.body().kind_of(numbers) == Kind::Float16;
        let bits = if is_float { self.bitcast(numbers, Kind::Int16) } else { numbers };
        self.builder.convert(Op::UConvert, bits, Kind::Int)
    }

    pub fn high_bits(&mut self, numbers: Operand) -> Operand {
        let count = self.constant(Kind::Int64, 32);
        let shifted = self.binary(Op::UShr, numbers, count);
        self.low_bits(shifted)
    }

    /// `countbits` and its family, by the operations on words.
    pub fn count_sized(&mut self, which: BitCount, scalar: Scalar, x: Operand) -> Operand {
        let mut x = x;
        if which == BitCount::Highest && scalar.is_signed_integer() {
            // The first bit that differs from the sign.
            let top = self.constant(kind_of(scalar), u64::from(scalar.width() - 1));
            let sign = self.binary(Op::SShr, x, top);
            x = self.binary(Op::Xor, x, sign);
        }
        if scalar.width() == 64 && which != BitCount::Reverse && self.unit.types.has_dxil_layout {
            return self.count_wide(which, x);
        }
        let of_word = |this: &mut Self, word| match which {
            BitCount::Count => this.unary(Op::CountBits, word),
            BitCount::Reverse => this.unary(Op::ReverseBits, word),
            BitCount::Lowest => this.unary(Op::FirstBitLow, word),
            BitCount::Highest => this.highest_bit(word, false),
        };
        let low = self.low_bits(x);
        let low = of_word(self, low);
        if scalar.width() == 16 {
            if which != BitCount::Reverse {
                return low;
            }
            let reversed = self.binary(Op::UShr, low, 16);
            return from_low_bits(&mut self.builder, reversed, scalar);
        }
        let high = self.high_bits(x);
        let high = of_word(self, high);
        match which {
            BitCount::Count => self.binary(Op::IAdd, low, high),
            BitCount::Reverse => join_halves(&mut self.builder, high, low),
            // No bit is all ones: the greatest without a sign, and the least with one.
            BitCount::Lowest | BitCount::Highest => {
                let high = self.binary(Op::Or, high, 32);
                self.binary(if which == BitCount::Lowest { Op::UMin } else { Op::SMax }, low, high)
            }
        }
    }

    /// DXIL has these operations for 64 bits.
    fn count_wide(&mut self, which: BitCount, x: Operand) -> Operand {
        let op = match which {
            BitCount::Lowest => Op::FirstBitLow,
            BitCount::Highest => Op::FirstBitHigh,
            BitCount::Count | BitCount::Reverse => Op::CountBits,
        };
        let count = self.unary(op, x);
        let count = self.low_bits(count);
        if which != BitCount::Highest {
            return count;
        }
        let (has_bit, top) = (self.binary(Op::INe, count, u32::MAX), self.int(63).splat(x.width()));
        let from_bottom = self.builder.subtract(top, count);
        self.select(has_bit, from_bottom, u32::MAX)
    }

    pub fn pack_bytes(&mut self, clamp: Clamp, mut lanes: Operand) -> Operand {
        if clamp != Clamp::None {
            let (least, most) =
                if clamp == Clamp::Signed { (-128i32 as u32, 127) } else { (0, 255u32) };
            lanes = self.binary(Op::SMax, lanes, least);
            lanes = self.binary(Op::SMin, lanes, most);
        }
        let (bytes, places) =
            (self.binary(Op::And, lanes, 0xff), self.builder.constant(Kind::Int, &[0, 8, 16, 24]));
        let placed = self.binary(Op::Shl, bytes, places);
        self.reduce(Op::Or, placed)
    }

    pub fn unpack_bytes(&mut self, is_signed: bool, word: Operand) -> Operand {
        let to_top = self.builder.constant(Kind::Int, &[24, 16, 8, 0]);
        let raised = self.binary(Op::Shl, word, to_top);
        self.binary(if is_signed { Op::SShr } else { Op::UShr }, raised, 24)
    }
}
