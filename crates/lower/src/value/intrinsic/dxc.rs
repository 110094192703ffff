//! The intrinsics whose values in shader model 6 are not those of FXC's expansions.

use std::f32::consts::{FRAC_PI_2, PI};

use ferrofx_base::{Dialect, Features};
use ferrofx_ir::{Kind, Op, Operand, eval};
use ferrofx_sema::hir::Intrinsic;

use crate::value::Values;

impl Values<'_> {
    /// Returns nothing if the two compilers agree.
    pub(super) fn as_in_dxc(
        &mut self,
        intrinsic: Intrinsic,
        [x, y, z]: [Operand; 3],
    ) -> Option<Operand> {
        let op = match intrinsic {
            Intrinsic::Tan => Op::Tan,
            Intrinsic::Asin => Op::Asin,
            Intrinsic::Acos => Op::Acos,
            Intrinsic::Atan => Op::Atan,
            Intrinsic::Sinh => Op::Sinh,
            Intrinsic::Cosh => Op::Cosh,
            Intrinsic::Tanh => Op::Tanh,
            Intrinsic::IsNan => Op::IsNan,
            Intrinsic::IsInf => Op::IsInf,
            Intrinsic::IsFinite => Op::IsFinite,
            Intrinsic::Atan2 => return Some(self.atan_by_quadrant(x, y)),
            Intrinsic::Step => {
                let is_below = self.binary(Op::FLt, y, x);
                return Some(self.select(is_below, 0.0, 1.0));
            }
            Intrinsic::SmoothStep => {
                let (width, distance) = (self.sub(y, x), self.sub(z, x));
                let t = self.binary(Op::FDiv, distance, width);
                return Some(self.hermite(t));
            }
            _ => return None,
        };
        Some(self.unary(op, x))
    }

    fn atan_by_quadrant(&mut self, y: Operand, x: Operand) -> Operand {
        let slope = self.binary(Op::FDiv, y, x);
        let (angle, is_below) = (self.unary(Op::Atan, slope), self.binary(Op::FLt, y, 0.0));
        let [half_turn, upright] = [PI, FRAC_PI_2].map(|size| self.select(is_below, -size, size));
        let (is_left, opposite) = (self.binary(Op::FLt, x, 0.0), self.add(angle, half_turn));
        let angle = self.select(is_left, opposite, angle);
        let is_upright = self.binary(Op::FEq, x, 0.0);
        self.select(is_upright, upright, angle)
    }

    /// Whether `pow` goes by way of a logarithm, even for a whole exponent.
    pub(super) fn has_plain_powers(&self) -> bool {
        self.profile.has(Features::DXIL) && self.unit.dialect > Dialect::Hlsl2016
    }

    /// Drivers test only 32-bit floats, and a 16-bit denormal is a normal one of those.
    pub fn is_normal(&mut self, x: Operand) -> Operand {
        if self.builder.body().kind_of(x) == Kind::Float {
            return self.unary(Op::IsNormal, x);
        }
        let wide = self.builder.convert(Op::FConvert, x, Kind::Float);
        let (is_finite, size) = (self.unary(Op::IsFinite, wide), self.unary(Op::FAbs, wide));
        let is_large = self.binary(Op::FGe, size, eval::least_normal(Kind::Float16) as f32);
        self.binary(Op::And, is_finite, is_large)
    }
}
