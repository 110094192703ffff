//! FXC's warnings about arithmetic that is likely a bug.
//!
//! Builds use `/WX`, so a warning that FXC would not give is worse than a missing one. FXC is silent where its own
//! analysis proves a value safe, or where it unrolls a loop that we keep. So these need evidence: a constant outside
//! any loop, or inputs for which the value goes wrong (see [`Trials`]).

use std::ops::Range;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span};
use ferrofx_ir::types::{Normalisation, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Body, Flags, Kind, Op, Operand};
use ferrofx_sema::hir::Intrinsic;

use super::Values;
use super::trials::Trials;

const SIGNED: Range<f32> = i32::MIN as f32..i32::MAX as f32;
/// A fraction is dropped first.
const UNSIGNED: Range<f32> = (-1f32).next_up()..u32::MAX as f32;

impl Values<'_> {
    #[inline]
    pub(super) fn note_result(&mut self, operands: [Operand; 2], result: Operand) {
        if self.has_sure_constants {
            let body = self.builder.body();
            self.has_sure_constants =
                !body.is_constant(result) || operands.iter().all(|&it| body.is_constant(it));
        }
    }

    /// Whether FXC too knows whatever is a constant here.
    pub fn trusts_constants(&self) -> bool {
        self.has_sure_constants && self.loop_depth == 0
    }

    pub(super) fn check_division(&mut self, scalar: Scalar, [a, b]: [Operand; 2], span: Span) {
        if scalar.is_float() {
            self.check_divisor(b, span);
        } else if scalar == Scalar::Int
            && self.follows_fxc()
            && self.profile.has(Features::INTEGERS)
            && self.can_be_negative(a)
        {
            let help = "if neither side is ever negative, use `uint`";
            self.warn(Code::SignedDivision, span, "signed integers are slow to divide", Some(help));
        }
    }

    fn check_divisor(&mut self, divisor: Operand, span: Span) {
        if self.has_constant(divisor, |value| value == 0.0) {
            self.warn(Code::FloatDividedByZero, span, "this divides by zero", None);
        }
    }

    fn check_root(&mut self, x: Operand, span: Span) {
        if self.has_constant(x, |value| value < 0.0) {
            self.warn(Code::RootOfNegative, span, "the root of a negative number is NaN", None);
        }
    }

    /// For an intrinsic that works lane by lane. `scalar` is that of `x`.
    pub(super) fn check_call(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        [x, y, z]: [Operand; 3],
        result: Operand,
        span: Span,
    ) {
        use Intrinsic::*;
        if !self.follows_fxc() {
            return;
        }
        let body = self.builder.body();
        match intrinsic {
            Single(Op::Sqrt) => self.check_root(x, span),
            Single(Op::Rsq) => {
                self.check_root(x, span);
                self.check_divisor(x, span);
            }
            Rcp => self.check_divisor(x, span),
            Fmod if !body.is_constant(x) => self.check_divisor(y, span),
            SmoothStep
                if x == y
                    && self.has_constant(x, f32::is_finite)
                    && !body.is_constant(z)
                    && self.is_optimised() =>
            {
                let message = "both edges of `smoothstep` are the same, so it divides by zero";
                self.warn(Code::FloatDividedByZero, span, message, None);
            }
            Asin | Acos if self.has_constant(x, |value| value.abs() > 1.0) => {
                let message = "`asin` and `acos` give NaN for a number that is not from -1 to 1";
                self.warn(Code::RootOfNegative, span, message, None);
            }
            Single(Op::Log2) | Log | Log10 if self.has_constant(x, |value| value < 0.0) => {
                let message = "the logarithm of a negative number is NaN";
                self.warn(Code::LogarithmOfNegative, span, message, None);
            }
            Abs if scalar.is_unsigned_integer()
                && self.profile.has(Features::INTEGERS)
                && !body.is_constant(x) =>
            {
                let message = "`abs` does nothing to an unsigned integer";
                self.warn(Code::AbsOfUnsigned, span, message, Some("cast it to `int` first"));
            }
            AsFloat if !matches!(body[body.origin(result, 0)].op, Op::Bitcast | Op::Const) => {
                self.has_cast_back = true
            }
            IsNan
                if !self.has_cast_back
                    && body.is_constant(result)
                    && x.lanes().all(|it| is_never_nan(body, it)) =>
            {
                let message = "this is always false, as the value is taken never to be NaN";
                let help = "to test a texel, write `(asuint(x) & 0x7fffffff) > 0x7f800000`";
                self.warn(Code::NeverNan, span, message, Some(help));
            }
            _ => {}
        }
    }

    /// `power` is what `pow` has made of the other two.
    pub(super) fn check_power(&mut self, [base, exponent, power]: [Operand; 3], span: Span) {
        let body = self.builder.body();
        if self.follows_fxc()
            && self.is_optimised()
            && body[body.origin(power, 0)].op == Op::Exp2
            && self.can_be_negative(base)
            && (self.known_float(exponent).is_some() || self.trials().varies(exponent))
        {
            let message = "`pow` gives NaN for a negative base, which this may be";
            let help = "pass `abs(x)` or `max(x, 0)`";
            self.warn(Code::PowerOfNegative, span, message, Some(help));
        }
    }

    /// The components from `start` are about to become those of `to`.
    pub(super) fn check_conversion(&mut self, start: usize, to: TypeId, span: Span) {
        let (code, range, name) = match to.numeric() {
            Some(Type::Scalar(Scalar::Int) | Type::Vector(Scalar::Int, _)) => {
                (Code::FloatOutsideInt, SIGNED, "int")
            }
            Some(Type::Scalar(Scalar::Uint) | Type::Vector(Scalar::Uint, _)) => {
                (Code::FloatOutsideUint, UNSIGNED, "uint")
            }
            _ => return,
        };
        let is_outside = |&lane: &Operand| {
            self.has_constant(lane, |value| !value.is_nan() && !range.contains(&value))
        };
        if self.trusts_constants()
            && self.profile.has(Features::INTEGERS)
            && self.stack[start..].iter().take(self.components(to)).any(is_outside)
        {
            let message = format!("this float does not fit in `{name}`, so it is clamped");
            self.warn(code, span, &message, Some("`asint` and `asuint` give a float's bits"));
        }
    }

    /// FXC finds some things only while it optimises.
    fn is_optimised(&self) -> bool {
        !self.flags.contains(CompileFlags::SKIP_OPTIMIZATION)
    }

    fn has_constant(&self, operand: Operand, test: impl Fn(f32) -> bool) -> bool {
        let body = self.builder.body();
        let passes =
            |at| body.constant(operand, at).is_some_and(|bits| test(f32::from_bits(bits as u32)));
        self.trusts_constants()
            && body.kind_of(operand) == Kind::Float
            && (0..operand.width()).any(passes)
    }

    /// Whether the application can make some lane negative.
    fn can_be_negative(&self, operand: Operand) -> bool {
        let (body, analysis, mut trials) =
            (self.builder.body(), self.builder.analysis(), self.trials());
        operand.lanes().any(|lane| {
            let is_float = body.kind_of(lane).is_float();
            let range = if is_float { analysis.bounds(lane) } else { analysis.signed(lane) };
            range.low < 0.0 && !body.is_constant(lane) && trials.can_be_negative(lane)
        })
    }

    fn trials(&self) -> Trials<'_> {
        let types = &self.unit.types;
        let has_unsigned_texels = self.has_unsigned_texels.get_or_init(|| {
            self.unit.globals.iter().any(|global| {
                match types.get(types.innermost(global.declaration.ty).0) {
                    Type::Texture(TextureType::Typed { texel, .. })
                    | Type::Uav { view: UavType::Typed(_, texel, _), .. } => {
                        texel.normalisation != Normalisation::None
                    }
                    _ => false,
                }
            })
        });
        Trials::new(self.builder.body(), *has_unsigned_texels)
    }

    /// Each lane and each inlined copy comes here; the walk drops the repeats at its end.
    #[cold]
    pub fn warn(&mut self, code: Code, span: Span, message: &str, help: Option<&str>) {
        let warning = Diagnostic::warning(code, span, message);
        self.messages.push(help.into_iter().fold(warning, Diagnostic::with_help));
    }
}

/// Whether FXC says that a lane is no NaN. Of inputs and uniforms it believes the same, but says nothing.
fn is_never_nan(body: &Body, mut lane: Operand) -> bool {
    use Op::*;
    const STEPS: usize = 4;
    for _ in 0..STEPS {
        lane = body.origin(lane, 0);
        let inst = &body[lane];
        let argument = |number| body.origin(inst.arg(number), lane.source(0));
        lane = match inst.op {
            Saturate | SToF | UToF | Sample | SampleBias | SampleLevel | SampleGrad => return true,
            LoadTexel => return !body[inst.arg(0)].flags.contains(Flags::WRITABLE),
            FMin | FMax => return body.is_constant(argument(0)) || body.is_constant(argument(1)),
            FNeg | FAbs => argument(0),
            FMul if body.is_constant(argument(1)) => argument(0),
            _ => return false,
        };
    }
    false
}
