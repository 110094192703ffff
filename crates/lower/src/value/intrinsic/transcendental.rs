//! Powers, and the inverse and hyperbolic trigonometric functions.

use std::f32::consts::{FRAC_PI_2, LOG2_E, PI};

use ferrofx_base::Features;
use ferrofx_ir::{Op, Operand, eval};

use crate::value::Values;
use ferrofx_sema::constant::real_function;
use ferrofx_sema::hir::Intrinsic;

/// From the highest power down: formulas 4.4.45 and 4.4.47 of Abramowitz and Stegun.
const ACOS: [f32; 4] = [-0.018_729_3, 0.074_261, -0.212_114_4, 1.570_728_8];
const ATAN: [f32; 5] = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];

impl Values<'_> {
    /// Constants get the function's true value, and not its expansion's.
    pub fn fold_exactly(
        &mut self,
        intrinsic: Intrinsic,
        x: Operand,
        y: Operand,
    ) -> Option<Operand> {
        use Intrinsic::*;
        let is_exact =
            matches!(intrinsic, Acos | Asin | Atan | Atan2 | Exp | Log | Log10 | Pow | Fmod);
        let mut function = is_exact.then(|| real_function(intrinsic))??;
        if intrinsic == Fmod {
            // The quotient is rounded to a float first, as it is at run time.
            function =
                |[x, y, _]| if ((x / y) as f32).fract() == 0.0 { 0.0 } else { libm::fmod(x, y) };
        }
        let (kind, mut lanes) = (self.builder.body().kind_of(x), [Operand::NONE; 4]);
        for (at, lane) in lanes.iter_mut().enumerate().take(x.width()) {
            let number = |of| Some(eval::to_number(kind, self.builder.body().constant(of, at)?));
            let value = function([number(x)?, number(y.get().unwrap_or(x))?, 0.0]);
            *lane = self.constant(kind, eval::from_number(kind, value));
        }
        Some(self.compose(&lanes[..x.width()]))
    }

    /// Only a power that becomes products is defined for a negative base. FXC allows more products the more
    /// `components` the whole value has.
    pub fn pow(&mut self, base: Operand, exponent: Operand, components: usize) -> Operand {
        match self.known_float(exponent) {
            // DXC makes a product of a square alone, unless it is to be like FXC.
            Some(power) if power != 2.0 && power != 0.0 && self.has_plain_powers() => {}
            None if self.known_float(base) == Some(0.0) => return base,
            Some(0.0) => return self.float(1.0).splat(base.width()),
            Some(0.5) => return self.unary(Op::Sqrt, base),
            Some(-0.5) => return self.unary(Op::Rsq, base),
            Some(power) if power.fract() == 0.0 && power.abs() <= i32::MAX as f32 => {
                let count = power.abs() as u32;
                let products = count.ilog2() + count.count_ones() - 1;
                let most = 1 + if power < 0.0 { components } else { 2 * components };
                // `ps_1_x` has no other way.
                if products as usize <= most || self.profile.is_pixel_1() {
                    let product = self.integer_power(base, count);
                    return if power < 0.0 { self.binary(Op::FDiv, 1.0, product) } else { product };
                }
            }
            _ => {}
        }
        let logarithm = self.unary(Op::Log2, base);
        let scaled = self.mul(logarithm, exponent);
        self.unary(Op::Exp2, scaled)
    }

    fn integer_power(&mut self, base: Operand, count: u32) -> Operand {
        (0..count.ilog2()).rev().fold(base, |power, bit| {
            let square = self.mul(power, power);
            if count >> bit & 1 == 1 { self.mul(square, base) } else { square }
        })
    }

    pub fn acos(&mut self, x: Operand) -> Operand {
        let size = self.unary(Op::FAbs, x);
        let rest = self.sub(1.0, size);
        let (series, root) = (self.polynomial(&ACOS, size), self.unary(Op::Sqrt, rest));
        let angle = self.mul(series, root);
        let is_negative = self.binary(Op::FLt, x, 0.0);
        let mirrored = self.sub(PI, angle);
        let angle = self.select(is_negative, mirrored, angle);
        // FXC knows that it is not negative, which decides what a clamp makes of its NaN.
        if self.profile.has(Features::NANS) { self.unary(Op::FAbs, angle) } else { angle }
    }

    pub fn asin(&mut self, x: Operand) -> Operand {
        let complement = self.acos(x);
        self.sub(FRAC_PI_2, complement)
    }

    pub fn atan(&mut self, x: Operand) -> Operand {
        let one = self.float(1.0).splat(x.width());
        let angle = self.first_quadrant(x, one);
        let is_negative = self.binary(Op::FLt, x, 0.0);
        self.negate_if(is_negative, angle)
    }

    pub fn atan2(&mut self, y: Operand, x: Operand) -> Operand {
        let angle = self.first_quadrant(y, x);
        let (is_left, mirrored) = (self.binary(Op::FLt, x, 0.0), self.sub(PI, angle));
        let angle = self.select(is_left, mirrored, angle);
        let is_below = self.binary(Op::FLt, y, 0.0);
        self.negate_if(is_below, angle)
    }

    /// The angle of the point (|x|, |y|).
    fn first_quadrant(&mut self, y: Operand, x: Operand) -> Operand {
        let [y, x] = [y, x].map(|side| self.unary(Op::FAbs, side));
        let (short, long) = (self.binary(Op::FMin, y, x), self.binary(Op::FMax, y, x));
        let ratio = self.binary(Op::FDiv, short, long);
        let square = self.mul(ratio, ratio);
        let series = self.polynomial(&ATAN, square);
        let angle = self.mul(ratio, series);
        let (is_steep, complement) = (self.binary(Op::FLt, x, y), self.sub(FRAC_PI_2, angle));
        self.select(is_steep, complement, angle)
    }

    pub fn hyperbolic(&mut self, intrinsic: Intrinsic, x: Operand) -> Operand {
        let scaled = self.mul(x, LOG2_E);
        let negated = self.unary(Op::FNeg, scaled);
        let (rising, falling) = (self.unary(Op::Exp2, scaled), self.unary(Op::Exp2, negated));
        let (sum, difference) = (self.add(rising, falling), self.sub(rising, falling));
        match intrinsic {
            Intrinsic::Cosh => self.mul(sum, 0.5),
            Intrinsic::Sinh => self.mul(difference, 0.5),
            _ => self.binary(Op::FDiv, difference, sum),
        }
    }

    fn polynomial(&mut self, coefficients: &[f32], x: Operand) -> Operand {
        let highest = self.float(coefficients[0]);
        coefficients[1..].iter().fold(highest, |sum, &next| self.mad(sum, x, next))
    }
}
