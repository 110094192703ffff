//! The intrinsics on bits that are more than one operation.

use ferrofx_ir::{Op, Operand};

use crate::value::Values;

impl Values<'_> {
    /// The operations count from the top, and `firstbithigh` from the bottom.
    pub fn highest_bit(&mut self, x: Operand, is_signed: bool) -> Operand {
        let from_top = self.unary(if is_signed { Op::FirstBitSigned } else { Op::FirstBitHigh }, x);
        let has_bit = match is_signed {
            true => self.binary(Op::INe, from_top, u32::MAX),
            false => self.binary(Op::INe, x, 0),
        };
        // Wine gives 32 for no bit, which a difference turns into -1 too.
        let top = self.int(31).splat(x.width());
        let from_bottom = self.builder.subtract(top, from_top);
        self.select(has_bit, from_bottom, u32::MAX)
    }

    /// Compares `reference` with four windows of four bytes that slide over `source`.
    pub fn msad4(&mut self, reference: Operand, source: Operand, sums: Operand) -> Operand {
        let [down, up] = [[8, 16, 24], [24, 16, 8]].map(|counts| {
            let counts = counts.map(|count| self.int(count));
            self.compose(&counts)
        });
        let low = self.binary(Op::UShr, source.lane(0), down);
        let slid = self.builder.op(Op::BitInsert, &[down, up, source.lane(1).splat(3), low]);
        let windows = self.compose(&[source.lane(0), slid.lane(0), slid.lane(1), slid.lane(2)]);
        self.builder.op(Op::Msad, &[reference.splat(4), windows, sums])
    }

    pub fn add_uint64(&mut self, a: Operand, b: Operand) -> Operand {
        let (sums, zero, one) = (self.binary(Op::IAdd, a, b), self.int(0), self.int(1));
        let wrapped = self.binary(Op::ULt, sums, a);
        let carries = self.builder.select(wrapped, one, zero);
        let last = carries.lane(a.width() - 2);
        let carried = self.compose(&[zero, carries.lane(0), zero, last][..a.width()]);
        self.binary(Op::IAdd, sums, carried)
    }
}
