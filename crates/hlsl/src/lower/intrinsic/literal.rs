//! The intrinsics to which FXC gives other values when their arguments are written as constants.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Op, Operand};

use crate::hir::{ExprId, ExprKind, Intrinsic, Modifiers};
use crate::lower::Lowerer;

/// How deep an argument is searched for variables.
const DEPTH: u32 = 8;

impl Lowerer<'_, '_> {
    /// The values of `inputs` lie on the stack from `start`.
    pub(super) fn has_literal_form(
        &self,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        start: usize,
    ) -> bool {
        use Intrinsic::*;
        matches!(intrinsic, Single(Op::RoundEven) | Clamp | SmoothStep)
            && self.is_constant_from(start)
            && inputs.iter().all(|&input| self.is_written_constant(input, DEPTH))
    }

    pub(super) fn literal_form(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        [x, y, z]: [Operand; 3],
    ) -> Operand {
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

    fn is_written_constant(&self, id: ExprId, depth: u32) -> bool {
        let unit = self.unit;
        let is_written_constant = |part| depth > 0 && self.is_written_constant(part, depth - 1);
        match unit[id].kind {
            ExprKind::Literal(_) => true,
            ExprKind::Local(local) => unit[local].modifiers.contains(Modifiers::CONST),
            ExprKind::Global(global) => {
                unit[global].declaration.modifiers.contains(Modifiers::CONST)
            }
            ExprKind::Field { object: part, .. }
            | ExprKind::Swizzle { object: part, .. }
            | ExprKind::Convert(part)
            | ExprKind::Unary(_, part) => is_written_constant(part),
            ExprKind::Index { object: a, index: b } | ExprKind::Binary(_, a, b) => {
                is_written_constant(a) && is_written_constant(b)
            }
            ExprKind::Construct(parts) | ExprKind::Intrinsic { arguments: parts, .. } => {
                unit[parts].iter().all(|&part| is_written_constant(part))
            }
            _ => false,
        }
    }
}
