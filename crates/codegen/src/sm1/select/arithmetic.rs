//! Float and integer arithmetic, and the functions that these machines build from it.

use std::f32::consts::{PI, TAU};

use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::{Kind, Mask, Op, Operand};

use super::lanes::{Lanes, X, ZERO, literal, negate, splat, value_of};
use super::{Economy, Result, Selector};
use crate::machine::{File, Modifier, Scalar, Source, places_where};
use crate::sm1::code::{FixedRegister, Operation, node, whole};

/// The cosine between -π and π, as a polynomial in the square of the angle; the highest term first.
const COSINE: [f32; 6] = [-2.523_985e-7, 2.476_09e-5, -0.001_388_839_7, 0.041_666_64, -0.5, 1.0];

/// The highest power that is made by squaring.
const SQUARED_POWER: f32 = 1024.0;

/// How many instructions back the sign of a value is traced.
const SIGN_DEPTH: u32 = 4;

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, mask: Mask) -> Result<Lanes> {
        let (body, inst) = (self.body, self.body[self.at]);
        let args = body.args(self.at);
        if inst.op == Op::Select {
            return Ok(self.specular().unwrap_or_else(|| self.select_instruction(mask)));
        }
        let [a, b, c] = [0, 1, 2].map(|at| match args.get(at).and_then(|arg| arg.get()) {
            Some(arg) => self.lanes(arg),
            None => [ZERO; 4],
        });
        Ok(match inst.op {
            Op::SToF | Op::UToF | Op::FConvert => a,
            Op::FNeg | Op::INeg => negate(a),
            Op::FAbs => self.absolute(mask, a),
            Op::Saturate => self.saturate(mask, a),
            Op::FAdd | Op::IAdd => self.add(mask, a, b),
            Op::FMul => self.product(mask, args[0], args[1]),
            Op::IMul => self.multiply(mask, a, b),
            Op::FMad | Op::Fma => self.emit(Opcode::Mad, mask, [a, b, c]),
            Op::FDiv => self.divide(mask, a, args[1]),
            Op::FMin | Op::SMin | Op::UMin => self.emit(Opcode::Min, mask, [a, b]),
            Op::FMax | Op::SMax | Op::UMax => self.emit(Opcode::Max, mask, [a, b]),
            Op::Dot => self.dot(Mask::first(args[0].width()), a, b),
            Op::Rcp => self.divide(mask, splat(1.0), args[0]),
            Op::Rsq => self.emit(Opcode::Rsq, mask, [a]),
            Op::Sqrt => {
                let reciprocal = self.emit(Opcode::Rsq, mask, [a]);
                self.emit(Opcode::Rcp, mask, [reciprocal])
            }
            Op::Exp2 => {
                self.whole_power(mask, args[0]).unwrap_or_else(|| self.emit(Opcode::Exp, mask, [a]))
            }
            // `log` ignores the sign by itself.
            Op::Log2 => self.emit(Opcode::Log, mask, [self.under(Op::FAbs, args[0]).unwrap_or(a)]),
            Op::Sin | Op::Cos => self.wave(inst.op, mask, a),
            Op::Frac => self.emit(Opcode::Frc, mask, [a]),
            Op::Floor | Op::FToU => self.floor(mask, a),
            Op::Ceil => {
                let rest = self.emit(Opcode::Frc, mask, [negate(a)]);
                self.add(mask, a, rest)
            }
            // Halves go up, as they do in FXC's code.
            Op::RoundEven => {
                let raised = self.add(mask, a, splat(0.5));
                self.floor(mask, raised)
            }
            Op::Trunc | Op::FToS if self.is_whole(args[0]) => a,
            Op::Trunc | Op::FToS if self.is_unsigned(args[0], SIGN_DEPTH) => self.floor(mask, a),
            Op::Trunc | Op::FToS => self.truncate(mask, a),
            Op::SDiv | Op::UDiv => self.quotient(inst.op == Op::SDiv, mask, a, b),
            Op::SRem | Op::URem => {
                let quotient = self.quotient(inst.op == Op::SRem, mask, a, b);
                self.multiply_add(mask, quotient, negate(b), a)
            }
            Op::DerivX | Op::DerivY if !self.target.capabilities.gradients => {
                return Err(self.lacks("derivatives"));
            }
            Op::DerivX => self.emit(Opcode::Dsx, mask, [a]),
            Op::DerivY => self.emit(Opcode::Dsy, mask, [a]),
            op => return Err(self.lacks(format_args!("`{}` operation", op.info().name))),
        })
    }

    /// The first argument of `operand`, if a lane-wise `op` makes it.
    fn under(&self, op: Op, operand: Operand) -> Option<Lanes> {
        let inst = &self.body[operand];
        (inst.op == op).then(|| self.lanes(inst.arg(0).through(operand)))
    }

    /// `(x * literal) * y` is made as `(x * y) * literal`, so that the taps of a filter share `x * y`.
    fn product(&mut self, mask: Mask, a: Operand, b: Operand) -> Lanes {
        let body = self.body;
        for (scaled, other) in [(a, b), (b, a)] {
            let inner = &body[scaled];
            let is_free = inner.op == Op::FMul
                && !inner.is_precise()
                && !body[self.at].is_precise()
                && self.target.is_relaxed();
            if is_free
                && self.uses[scaled.value()] == 1
                && body.is_constant(inner.arg(1))
                && body.live[scaled.value()].count() >= mask.count()
            {
                let [x, scale] = [0, 1].map(|at| self.lanes(inner.arg(at).through(scaled)));
                let shared = self.multiply(mask, x, self.lanes(other));
                return self.multiply(mask, shared, scale);
            }
        }
        self.multiply(mask, self.lanes(a), self.lanes(b))
    }

    /// `vs_1_1` takes twenty slots for `log` and `exp`, so there a whole power is made by squaring.
    fn whole_power(&mut self, mask: Mask, exponent: Operand) -> Option<Lanes> {
        let product = Some(&self.body[exponent])
            .filter(|inst| inst.op == Op::FMul && self.target.model.has_slow_macros())?;
        let [logarithm, power] = [0, 1].map(|at| product.arg(at).through(exponent));
        let power = f32::from_bits(self.body.splat_constant(power)? as u32);
        let base = self
            .under(Op::Log2, logarithm)
            .filter(|_| power.fract() == 0.0 && (1.0..=SQUARED_POWER).contains(&power))?;
        let (power, mut result) = (power as u32, base);
        for bit in (0..power.ilog2()).rev() {
            result = self.multiply(mask, result, result);
            if power >> bit & 1 != 0 {
                result = self.multiply(mask, result, base);
            }
        }
        Some(result)
    }

    fn is_whole(&self, operand: Operand) -> bool {
        matches!(self.body[operand].op, Op::Floor | Op::Ceil | Op::RoundEven | Op::SToF | Op::UToF)
    }

    /// Whether no lane can be negative.
    fn is_unsigned(&self, operand: Operand, depth: u32) -> bool {
        let inst = &self.body[operand];
        let known = |at: usize| depth > 0 && self.is_unsigned(inst.arg(at), depth - 1);
        match inst.op {
            Op::FAbs | Op::Saturate | Op::Frac | Op::Sqrt | Op::Rsq | Op::Exp2 | Op::UToF => true,
            Op::Const if inst.ty.kind() == Kind::Float => self.lanes(operand)[..operand.width()]
                .iter()
                .all(|&lane| value_of(lane) >= Some(0.0)),
            Op::FAdd | Op::FMul | Op::FDiv | Op::FMin => known(0) && known(1),
            Op::FMax => known(0) || known(1),
            Op::Floor | Op::Ceil | Op::RoundEven | Op::Rcp => known(0),
            _ => false,
        }
    }

    pub(super) fn absolute(&mut self, mask: Mask, a: Lanes) -> Lanes {
        if self.target.model.has_abs_modifier() {
            a.map(|lane| match value_of(lane) {
                Some(value) => literal(value.abs()),
                None => Scalar { modifier: Modifier::ABSOLUTE, ..lane },
            })
        } else if self.target.has(Opcode::Abs) {
            self.emit(Opcode::Abs, mask, [a])
        } else {
            self.emit(Opcode::Max, mask, [a, negate(a)])
        }
    }

    fn saturate(&mut self, mask: Mask, a: Lanes) -> Lanes {
        if self.target.model.has_saturate() {
            return self.emit(Operation { saturate: true, ..Opcode::Mov.into() }, mask, [a]);
        }
        let raised = self.emit(Opcode::Max, mask, [a, splat(0.0)]);
        self.emit(Opcode::Min, mask, [raised, splat(1.0)])
    }

    fn divide(&mut self, mask: Mask, a: Lanes, divisor: Operand) -> Lanes {
        let reciprocal = match self.under(Op::Sqrt, divisor) {
            Some(square) => self.emit(Opcode::Rsq, mask, [square]),
            None => self.emit(Opcode::Rcp, mask, [self.lanes(divisor)]),
        };
        self.multiply(mask, a, reciprocal)
    }

    pub(super) fn floor(&mut self, mask: Mask, a: Lanes) -> Lanes {
        let fraction = self.emit(Opcode::Frc, mask, [a]);
        self.subtract(mask, a, fraction)
    }

    fn truncate(&mut self, mask: Mask, a: Lanes) -> Lanes {
        if self.target.is_pixel() {
            let size = self.absolute(mask, a);
            let whole = self.floor(mask, size);
            return self.emit(Opcode::Cmp, mask, [a, whole, negate(whole)]);
        }
        let (fraction, floor) = (self.emit(Opcode::Frc, mask, [a]), self.floor(mask, a));
        let is_negative = self.emit(Opcode::Slt, mask, [a, negate(a)]);
        let is_inexact = self.emit(Opcode::Slt, mask, [negate(fraction), fraction]);
        self.multiply_add(mask, is_negative, is_inexact, floor)
    }

    /// Half a unit more in the dividend keeps the rounding of `rcp` from pulling an exact quotient down.
    fn quotient(&mut self, is_signed: bool, mask: Mask, a: Lanes, b: Lanes) -> Lanes {
        let reciprocal = self.emit(Opcode::Rcp, mask, [b]);
        let ratio = self.multiply(mask, a, reciprocal);
        let [size, unit] =
            [ratio, reciprocal].map(|it| if is_signed { self.absolute(mask, it) } else { it });
        let raised = self.multiply_add(mask, unit, splat(0.5), size);
        let whole = self.floor(mask, raised);
        match (is_signed, self.target.is_pixel()) {
            (false, _) => whole,
            (true, true) => self.emit(Opcode::Cmp, mask, [ratio, whole, negate(whole)]),
            (true, false) => {
                let is_negative = self.emit(Opcode::Slt, mask, [ratio, negate(ratio)]);
                let sign = self.multiply_add(mask, is_negative, splat(-2.0), splat(1.0));
                self.multiply(mask, whole, sign)
            }
        }
    }

    fn dot(&mut self, places: Mask, a: Lanes, b: Lanes) -> Lanes {
        let terms = places_where(places, |at| a[at] != ZERO && b[at] != ZERO);
        // Beside a uniform, the zero that `dp2add` adds would need a move.
        let is_uniform = |at: usize| {
            [a[at], b[at]].iter().any(|lane| matches!(lane.file, File::Fixed(id) if self.code.addresses[id].register.is_constant()))
        };
        let is_unit = |at: usize| {
            [a[at], b[at]].iter().any(|&lane| value_of(lane).map(f32::abs) == Some(1.0))
        };
        let opcode = match terms.count() {
            4 => Opcode::Dp4,
            3 => Opcode::Dp3,
            2 if self.target.is_pixel()
                && !terms.iter().any(is_unit)
                && (self.economy == Economy::Instructions || !terms.iter().any(is_uniform)) =>
            {
                Opcode::Dp2Add
            }
            _ => {
                let products = self.multiply(terms, a, b);
                return terms.iter().fold([ZERO; 4], |sum, at| self.add(X, sum, [products[at]; 4]));
            }
        };
        let [a, b] = [a, b].map(|lanes| {
            let mut packed = lanes;
            terms.iter().enumerate().for_each(|(to, from)| packed[to] = lanes[from]);
            self.gathered(Mask::first(terms.count()), packed)
        });
        let sources = [a, b, Source::splat(ZERO).at(X)];
        let op = Operation { precise: self.body[self.at].is_precise(), ..opcode.into() };
        self.code.compute(node(op), X, &sources[..opcode.source_count()]).map(Scalar::var)
    }

    /// A sine or cosine. `sincos` takes eight slots for each angle, and the polynomial six for up to four.
    fn wave(&mut self, op: Op, mask: Mask, angle: Lanes) -> Lanes {
        let first = angle[crate::machine::first_place(mask)];
        let is_single = mask.iter().all(|at| angle[at] == first);
        let has_sincos = self.target.has(Opcode::SinCos) || self.target.has(Opcode::SinCosSeries);
        if !has_sincos || !is_single || self.economy == Economy::Slots {
            let reduced = self.reduce(mask, angle, if op == Op::Sin { 0.25 } else { 0.5 });
            let square = self.multiply(mask, reduced, reduced);
            let step = |sum, &term| self.multiply_add(mask, sum, square, splat(term));
            return COSINE.iter().fold([ZERO; 4], step);
        }
        let [cosine, sine] = self.once(Opcode::SinCos, first, |selector| {
            let reduced = Source::splat(selector.reduce(X, [first; 4], 0.5)[0]).at(X);
            let [high, low] = [0, 1].map(|n| whole(&mut selector.code, FixedRegister::Series(n)));
            // Shader model 2's spoils z too.
            match selector.target.has(Opcode::SinCosSeries) {
                true => selector.pinned(
                    node(Opcode::SinCosSeries),
                    Mask::first(3),
                    &[reduced, high, low],
                ),
                false => selector.pinned(node(Opcode::SinCos), Mask::first(2), &[reduced]),
            }
        });
        [if op == Op::Sin { sine } else { cosine }; 4]
    }

    /// The angle between -π and π that is `phase` less a half turns further on.
    fn reduce(&mut self, mask: Mask, angle: Lanes, phase: f32) -> Lanes {
        let turns = self.multiply_add(mask, angle, splat(TAU.recip()), splat(phase));
        let part = self.emit(Opcode::Frc, mask, [turns]);
        self.multiply_add(mask, part, splat(TAU), splat(-PI))
    }
}
