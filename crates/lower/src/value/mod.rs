//! Values, and all that can be done with them alone: operators, conversions and pure intrinsics.
//!
//! A value is its components, each one lane of the IR, on [`Values::stack`]: a `float2x2` is four entries, and a
//! struct is those of its fields. They are gathered into vectors only when an operation needs them, so a swizzle, a
//! constructor or a transpose makes no code. An operation replaces its operands on the stack with its result.

mod convert;
mod emit;
mod intrinsic;
mod literal;
mod operator;
mod precise;
mod sized;
mod stack;
mod suspect;
mod trials;

use std::cell::OnceCell;

pub(crate) use emit::precision_of;
use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Profile, Span};
use ferrofx_ir::{BodyKind, Builder, Flags, Folds, Kind, Operand, Settings};
use ferrofx_sema::hir::Unit;
pub(crate) use intrinsic::inside_factors;
pub(crate) use sized::{from_low_bits, join_halves};
pub(crate) use stack::kind_of;

use crate::journal::journaled;

journaled! {
    pub(crate) struct Values<'a> {
        rewound {
            pub builder: Builder,
            /// The components of the values under evaluation.
            pub stack: Vec<Operand>,
            /// Warnings, and errors that unrolling may yet take back.
            pub messages: Vec<Diagnostic>,
            /// How many run-time conditions decide whether the present code has any effect.
            pub conditions: u32,
            /// How many loops are open, unrolled ones too; and how many calls.
            pub loop_depth: u32,
            pub call_depth: u32,
            /// How many values have been made that are errors if they are used.
            pub deferred_errors: u32,
            pub meets_precise: bool,
            pub computes_precise: bool,
            pub splits_doubles: bool,
            /// Whether FXC's warnings apply, and no operator has made a constant of run-time values, which it may not see.
            has_sure_constants: bool,
            /// Whether `asfloat` has undone a cast, which FXC does not see through.
            has_cast_back: bool,
        }
        kept {
            pub unit: &'a Unit,
            pub profile: Profile,
            pub flags: CompileFlags,
            /// Whether a compute shader may take gradients.
            pub has_derivative_group: bool,
            /// In a library's exported function, which may do what only some of its callers can.
            pub is_for_any_stage: bool,
            /// The mode of every float operation.
            mode: Flags,
            /// The kind of the constants in an intrinsic's formula.
            real: Kind,
            has_unsigned_texels: OnceCell<bool>,
            counts: stack::ComponentCounts,
            /// The statements, expressions and components handled so far, in trials too.
            pub work: usize,
        }
    }
}

impl<'a> Values<'a> {
    pub fn new(unit: &'a Unit, profile: Profile, flags: CompileFlags, is_exact: bool) -> Self {
        let mut settings = Settings::hlsl(profile, flags);
        settings.expects_nans = !unit.dialect.is_fxc() && profile.has(Features::NANS);
        if is_exact {
            settings.folds = Folds::Exact;
        }
        let mut mode = Flags::empty();
        mode.set(Flags::PRECISE, flags.contains(CompileFlags::IEEE_STRICTNESS));
        mode.set(Flags::D3D9, profile.has(Features::ZERO_PRODUCTS));
        let mut builder =
            Builder::with_capacity(BodyKind::Main, settings, unit.exprs.len().clamp(64, 2048));
        builder.set_flags(mode);
        Values {
            builder,
            stack: Vec::with_capacity(64),
            messages: Vec::new(),
            conditions: 0,
            loop_depth: 0,
            call_depth: 0,
            deferred_errors: 0,
            meets_precise: false,
            computes_precise: false,
            splits_doubles: false,
            has_cast_back: false,
            has_sure_constants: unit.dialect.is_fxc() && !profile.has(Features::DXIL),
            unit,
            profile,
            flags,
            has_derivative_group: false,
            is_for_any_stage: false,
            mode,
            real: Kind::Float,
            has_unsigned_texels: OnceCell::new(),
            counts: Default::default(),
            work: 0,
        }
    }

    /// Whether floats may be infinite or NaN.
    pub fn is_exact(&self) -> bool {
        self.builder.settings().folds == Folds::Exact
    }

    /// The instructions to come have full precision.
    pub fn reset_flags(&mut self) {
        self.builder.set_flags(self.mode);
    }

    /// Whether what FXC refuses and DXC lets pass is an error.
    pub fn follows_fxc(&self) -> bool {
        self.unit.dialect.is_fxc() && !self.profile.has(Features::DXIL)
    }

    /// Whether the present code may not run at all.
    pub fn is_conditional(&self) -> bool {
        self.conditions > 0 || self.builder.is_in_guard()
    }

    #[cold]
    pub fn lacks(&self, code: Code, span: Span, what: &str) -> Diagnostic {
        Diagnostic::error(code, span, format!("{} does not support {what}", self.profile))
    }
}
