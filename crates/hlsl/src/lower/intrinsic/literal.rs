//! The intrinsics to which FXC gives other values when their arguments are written as constants.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, Operand, eval};
use smallvec::SmallVec;

use crate::hir::{ExprId, Intrinsic};
use crate::lower::Lowerer;

impl Lowerer<'_, '_> {
    /// The values of `inputs` lie on the stack from `start`.
    pub(super) fn has_literal_form(
        &self,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        start: usize,
    ) -> bool {
        use Intrinsic::*;
        matches!(intrinsic, Single(Op::RoundEven) | Clamp | SmoothStep | Normalize)
            && self.are_written_constants(inputs, start)
    }

    pub(super) fn literal_form(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        [x, y, z]: [Operand; 3],
    ) -> Operand {
        if intrinsic == Intrinsic::Normalize {
            return self.literal_direction(x);
        }
        let usual = self.lanewise(intrinsic, scalar, [x, y, z]);
        let mut less = |a, b| self.by_class(scalar, [Op::FLt, Op::SLt, Op::ULt], a, b);
        match intrinsic {
            // These two test the lower bound first, which shows when it is above the upper.
            Intrinsic::Clamp => {
                let is_below = less(x, y);
                self.select(is_below, y, usual)
            }
            Intrinsic::SmoothStep => {
                let (is_below, is_within) = (less(z, x), less(z, y));
                let above = self.select(is_within, usual, 1.0);
                self.select(is_below, 0.0, above)
            }
            // A half goes up, and not to the even number.
            _ => {
                let rest = self.sub(x, usual);
                let (is_half, next) = (self.binary(Op::FEq, rest, 0.5), self.add(usual, 1.0));
                self.select(is_half, next, usual)
            }
        }
    }

    /// Worked out in doubles, and zero for a vector of zeros.
    fn literal_direction(&mut self, vector: Operand) -> Operand {
        let lanes = vector.lanes().filter_map(|lane| self.known_float(lane)).map(f64::from);
        let lanes: SmallVec<[f64; 4]> = lanes.collect();
        let length = libm::sqrt(lanes.iter().map(|lane| lane * lane).sum());
        let share =
            |lane| if length == 0.0 { 0 } else { eval::from_number(Kind::Float, lane / length) };
        let bits: SmallVec<[u64; 4]> = lanes.into_iter().map(share).collect();
        self.builder.constant(Kind::Float, &bits)
    }
}
