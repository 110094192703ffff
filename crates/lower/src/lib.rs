//! Turns a checked unit into IR, from one entry point, inlining calls and unrolling loops on the way.
//!
//! A value is its components, each one lane of the IR, on [`Lowerer::stack`]; they are gathered into
//! vectors only when an operation needs them. A [`place::Place`] names storage without reading it.
//! Where the right form depends on code still to come, the simple form is tried and then taken back:
//! a loop is lowered again unrolled, and a body again with its run-time-indexed arrays in memory.

mod access;
mod argument;
mod call;
mod choice;
mod convert;
mod count;
mod depth;
mod dispatch;
mod divergence;
mod effect;
mod emit;
mod entry;
mod expr;
mod expression;
mod intrinsic;
mod loops;
mod makeup;
mod memory;
mod method;
mod object;
mod operator;
mod overrun;
mod place;
mod snapshot;
mod stmt;
mod switch;
mod uniforms;
mod unroll;
mod value;
mod variable;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Diagnostics, Profile, Severity, Span, Stage};
use ferrofx_ir::layout::{Layout, Packing};
use ferrofx_ir::{Body, BodyKind, Builder, Flags, Folds, Operand, Settings};
use rustc_hash::FxHashSet;

pub use effect::effect;
pub use entry::{entry_point, lower};
pub(crate) use expression::{Placements, lower_expression};

use call::EntryArgument;
use emit::precision_of;
use entry::Io;
use ferrofx_sema::hir::{ExprId, Unit};
use uniforms::Uniforms;

type Result<T> = std::result::Result<T, Diagnostic>;

/// What lies outside the body. A constant expression has none of it.
struct Pipeline<'p, 'a> {
    uniforms: &'p mut Uniforms<'a>,
    io: &'p mut Io<'a>,
}

struct MaybePipeline<'p, 'a>(Option<Pipeline<'p, 'a>>);

impl<'p, 'a> MaybePipeline<'p, 'a> {
    fn get(&mut self, span: Span) -> Result<&mut Pipeline<'p, 'a>> {
        self.0
            .as_mut()
            .ok_or_else(|| Diagnostic::error(Code::NotConstant, span, "this is not a constant"))
    }
}

struct Lowerer<'p, 'a> {
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    /// Whether the code must run on Direct3D 9 hardware.
    is_legacy: bool,
    /// Whether floats may be infinite or NaN.
    is_strict: bool,
    /// The mode of every float operation.
    mode: Flags,
    builder: Builder,
    pipeline: MaybePipeline<'p, 'a>,
    /// The components of the values under evaluation.
    stack: Vec<Operand>,
    /// The expressions of a chain that wait for an operand.
    pending: Vec<ExprId>,
    counts: value::ComponentCounts,
    /// For structured buffers and group-shared memory.
    tight: Layout,
    /// For local arrays and tables.
    rows: Layout,
    variables: variable::Variables,
    objects: object::Objects,
    choices: choice::Choices,
    calls: Vec<call::Call>,
    /// Where `break` and `continue` go.
    targets: Vec<stmt::Target>,
    loops: loops::Loops,
    /// Warnings, and errors that unrolling may yet take back.
    messages: Vec<Diagnostic>,
    /// How many run-time conditions decide whether the present code has any effect.
    conditions: u32,
    depth: u32,
    room: depth::Room,
    work: usize,
}

/// Lowers one body, which `build` makes. It may run a few times.
fn lower_body<'a>(
    unit: &'a Unit,
    profile: Profile,
    flags: CompileFlags,
    uniforms: &mut Uniforms<'a>,
    io: &mut Io<'a>,
    diagnostics: &mut Diagnostics,
    mut build: impl FnMut(&mut Lowerer<'_, 'a>) -> Result<()> + Send,
) -> Result<Body> {
    let mut spills = variable::Spills::default();
    depth::with_enough_stack(|room| {
        loop {
            let mut lowerer =
                Lowerer::new(unit, profile, flags, Some(Pipeline { uniforms, io }), room);
            lowerer.variables.spills = std::mem::take(&mut spills);
            let outcome = build(&mut lowerer);
            spills = std::mem::take(&mut lowerer.variables.spills);
            if lowerer.room.is_too_small {
                spills.found.clear();
                return None;
            }
            if !spills.settle() {
                return Some(lowerer.finish(outcome, diagnostics));
            }
        }
    })?
}

impl<'p, 'a> Lowerer<'p, 'a> {
    fn new(
        unit: &'a Unit,
        profile: Profile,
        flags: CompileFlags,
        pipeline: Option<Pipeline<'p, 'a>>,
        room: depth::Room,
    ) -> Self {
        let mut settings = Settings::hlsl(profile, flags);
        if unit.uses_precise {
            settings.folds = Folds::Exact;
        }
        let mut mode = Flags::empty();
        mode.set(Flags::PRECISE, flags.contains(CompileFlags::IEEE_STRICTNESS));
        mode.set(Flags::D3D9, profile.is_d3d9());
        let capacity = if pipeline.is_some() { unit.exprs.len().clamp(64, 2048) } else { 16 };
        let mut builder = Builder::with_capacity(BodyKind::Main, settings, capacity);
        builder.set_flags(mode);
        builder.set_group_size(pipeline.as_ref().map_or([0; 3], |it| it.io.group_size()));
        Lowerer {
            unit,
            profile,
            flags,
            is_legacy: profile.is_d3d9() || profile.is_level_9(),
            is_strict: settings.folds == Folds::Exact,
            mode,
            builder,
            pipeline: MaybePipeline(pipeline),
            stack: Vec::with_capacity(64),
            pending: Vec::new(),
            counts: Default::default(),
            tight: Layout::new(Packing::Tight),
            rows: Layout::new(Packing::Constant),
            variables: Default::default(),
            objects: Default::default(),
            choices: Default::default(),
            calls: Vec::new(),
            targets: Vec::new(),
            loops: Default::default(),
            messages: Vec::new(),
            conditions: 0,
            depth: 0,
            room,
            work: 0,
        }
    }

    fn io(&mut self, span: Span) -> Result<(&mut Builder, &mut Io<'a>)> {
        Ok((&mut self.builder, self.pipeline.get(span)?.io))
    }

    /// Reports each warning once, however often its code was inlined, and stops at the first error.
    fn finish(mut self, outcome: Result<()>, diagnostics: &mut Diagnostics) -> Result<Body> {
        let mut seen = FxHashSet::default();
        for message in self.messages {
            if message.severity == Severity::Error {
                return Err(message);
            }
            if seen.insert((message.code, message.place)) {
                diagnostics.push(message);
            }
        }
        outcome?;
        let mut body = self.builder.finish()?;
        if let Some(pipeline) = self.pipeline.0.filter(|_| self.profile.stage == Stage::Compute) {
            self.loops.divergence.check_group(&mut body, pipeline.io.interface())?;
        }
        Ok(body)
    }

    /// Whether the present code may not run at all.
    fn is_conditional(&self) -> bool {
        self.conditions > 0 || self.builder.is_in_guard()
    }

    #[cold]
    fn lacks(&self, code: Code, span: Span, what: &str) -> Diagnostic {
        Diagnostic::error(code, span, format!("{} does not support {what}", self.profile))
    }
}
