//! FXC's warnings about arithmetic that is likely a bug.
//!
//! Builds use `/WX`, so a warning that FXC would not give is worse than a missing one. FXC is silent where its own
//! analysis proves a value safe, or where it unrolls a loop that we keep. So these need evidence: a constant outside
//! any loop, or a value that comes from outside the shader by steps that cannot bound it.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{Normalisation, Scalar, TextureType, Type};
use ferrofx_ir::{Kind, Op, Operand, Traits};
use ferrofx_sema::hir::Intrinsic;

use super::Values;

/// How many operations are followed back to an input.
const DEPTH: u32 = 4;

impl Values<'_> {
    #[inline]
    pub(super) fn note_result(&mut self, operands: [Operand; 2], result: Operand) {
        let body = self.builder.body();
        self.has_cancelled |=
            body.is_constant(result) && !operands.iter().all(|&it| body.is_constant(it));
    }

    pub(super) fn check_division(&mut self, scalar: Scalar, [a, b]: [Operand; 2], span: Span) {
        if !self.follows_fxc() {
            return;
        }
        if scalar.is_float() {
            if self.has_constant(b, |value| value == 0.0) {
                self.warn(Code::FloatDividedByZero, span, "this divides by zero", None);
            }
        } else if scalar == Scalar::Int
            && self.profile.has(Features::INTEGERS)
            && self.has_free_lane(a)
        {
            let help = "if neither side is ever negative, use `uint`";
            self.warn(Code::SignedDivision, span, "signed integers are slow to divide", Some(help));
        }
    }

    /// For an intrinsic of one argument.
    pub(super) fn check_domain(&mut self, intrinsic: Intrinsic, x: Operand, span: Span) {
        use Intrinsic::{Log, Log10, Single};
        let (code, message) = match intrinsic {
            Single(Op::Sqrt | Op::Rsq) => {
                (Code::RootOfNegative, "the root of a negative number is NaN")
            }
            Single(Op::Log2) | Log | Log10 => {
                (Code::LogarithmOfNegative, "the logarithm of a negative number is NaN")
            }
            _ => return,
        };
        if self.follows_fxc() && self.has_constant(x, |value| value < 0.0) {
            self.warn(code, span, message, None);
        }
    }

    /// `power` is what `pow` has made of the other two.
    pub(super) fn check_power(&mut self, [base, exponent, power]: [Operand; 3], span: Span) {
        let body = self.builder.body();
        if self.follows_fxc()
            && body[body.origin(power, 0)].op == Op::Exp2
            && (self.known_float(exponent).is_some() || self.has_free_lane(exponent))
            && self.has_free_lane(base)
        {
            let message = "`pow` gives NaN for a negative base, which this may be";
            let help = "pass `abs(x)` or `max(x, 0)`";
            self.warn(Code::PowerOfNegative, span, message, Some(help));
        }
    }

    fn has_constant(&self, operand: Operand, test: impl Fn(f32) -> bool) -> bool {
        let body = self.builder.body();
        let passes =
            |at| body.constant(operand, at).is_some_and(|bits| test(f32::from_bits(bits as u32)));
        self.loop_depth == 0
            && !self.has_cancelled
            && body.kind_of(operand) == Kind::Float
            && (0..operand.width()).any(passes)
    }

    fn has_free_lane(&self, operand: Operand) -> bool {
        let body = self.builder.body();
        (0..operand.width()).any(|at| self.is_free(body.origin(operand, at), DEPTH))
    }

    #[cold]
    fn warn(&mut self, code: Code, span: Span, message: &str, help: Option<&str>) {
        // Each lane and each inlined copy comes here.
        if !self.messages.iter().rev().take(8).any(|it| it.code == code && it.place == span.into())
        {
            let warning = Diagnostic::warning(code, span, message);
            self.messages.push(help.into_iter().fold(warning, Diagnostic::with_help));
        }
    }

    /// Whether a lane can take either sign, by the application's choice.
    fn is_free(&self, lane: Operand, depth: u32) -> bool {
        let body = self.builder.body();
        let inst = &body[lane];
        let argument = |number| body.origin(inst.arg(number), lane.source(0));
        let free = |number| depth > 0 && self.is_free(argument(number), depth - 1);
        // Two factors, or two terms, may be the same value in disguise.
        let are_apart = |a: Operand, b: Operand| {
            body.is_constant(a)
                || body.is_constant(b)
                || a != b && [a, b].iter().all(|&it| !body[it].op.is(Traits::LANEWISE))
        };
        match inst.op {
            Op::Input | Op::LoadConstant => true,
            Op::Sample | Op::SampleLevel => !self.has_unsigned_texels(),
            Op::FNeg | Op::INeg | Op::FToS | Op::SToF => free(0),
            Op::FAdd | Op::IAdd | Op::FMul | Op::IMul | Op::FDiv | Op::FMin => {
                are_apart(argument(0), argument(1)) && (free(0) || free(1))
            }
            _ => false,
        }
    }

    /// Whether FXC may know that some texture gives no negative number.
    fn has_unsigned_texels(&self) -> bool {
        let types = &self.unit.types;
        self.profile.has(Features::COMBINED_SAMPLERS)
            || self.unit.globals.iter().any(|global| {
                matches!(types.get(types.innermost(global.declaration.ty).0),
                    Type::Texture(TextureType::Typed { texel, .. }) if texel.normalisation != Normalisation::None)
            })
    }
}
