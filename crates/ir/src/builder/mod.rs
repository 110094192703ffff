//! Makes bodies, and improves them on the way.
//!
//! - Values ([`Builder::op`], [`Builder::emit`]) are folded, simplified and numbered. The result is any operand of
//!   the right type, so ask [`Body::constant`] whether it came out as a literal.
//! - Variables ([`Var`]) become SSA. Declare one outside every construct that it outlives.
//! - Constructs nest as in the source. [`Builder::exit`] leaves any of them from any depth. An operand is good
//!   until the end of the arm or block that made it, and across statements only in a variable.
//! - A constant condition leaves no construct, and a small branch becomes selects.
//! - Where control cannot reach ([`Builder::is_reachable`]), every call is accepted and makes nothing.

mod checkpoint;
mod constants;
mod control;
mod debug;
mod exits;
mod fold;
mod frames;
mod merge;
mod numbering;
mod rebuild;
mod simplify;
mod values;
mod vars;

pub use checkpoint::Checkpoint;
pub use control::Label;
pub use debug::DebugReplay;
use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, IdVec, Name, Profile, Span, limits};
pub use rebuild::{Rewrite, Unchanged, rebuild};
pub use vars::Var;

use crate::analysis::Analysis;
use crate::{
    Body, BodyKind, DeferredError, Flags, Inst, Kind, Local, LocalId, Op, Operand, Table, TableId,
    Traits, Ty, Value,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folds {
    /// Only those that keep every result.
    Exact,
    /// As FXC does: floats are taken to be finite, except in instructions marked `PRECISE`.
    Finite,
}

/// Which branches become selects. One that holds a store, an exit or a loop never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flatten {
    Never,
    /// Those marked `[flatten]`, and those of pure arithmetic that hold a derivative.
    Needed,
    /// Those marked `[flatten]`, and those of pure arithmetic that are small or hold a derivative.
    Small,
    /// As `Small`, but not those that test a uniform against zero, which Direct3D 9 may want in a `b#`.
    Computed,
    /// All but those marked `[branch]`.
    Unmarked,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub folds: Folds,
    pub flatten: Flatten,
    /// Whether any float may be NaN or infinite, so that tests and clamps stay, however freely arithmetic folds.
    pub expects_nans: bool,
    /// Whether arithmetic may be rewritten as shifts and masks.
    pub bit_operations: bool,
    /// If not, constant integers fold as [`crate::whole`] numbers.
    pub integers_wrap: bool,
    /// Whether a read at a bad index may fault. If so, it stays in the branch that guards it, as a fetch does.
    pub indices_may_fault: bool,
    /// Whether `!(a < b)` may become `a >= b`, which differs for a NaN. FXC does so, and DXC does not.
    pub inverts_comparisons: bool,
}

impl Settings {
    pub const BYTECODE: Settings = Settings {
        folds: Folds::Exact,
        flatten: Flatten::Never,
        expects_nans: true,
        bit_operations: true,
        integers_wrap: true,
        indices_may_fault: false,
        inverts_comparisons: false,
    };

    pub fn hlsl(profile: Profile, flags: CompileFlags) -> Settings {
        let is_legacy = !profile.has(Features::INTEGERS);
        let flatten = if is_legacy && profile.has(Features::BRANCHES) {
            Flatten::Computed
        } else if is_legacy || flags.contains(CompileFlags::AVOID_FLOW_CONTROL) {
            Flatten::Unmarked
        } else if is_steppable(profile, flags) {
            Flatten::Needed
        } else {
            Flatten::Small
        };
        let folds =
            if flags.intersects(CompileFlags::IEEE_STRICTNESS | CompileFlags::SKIP_OPTIMIZATION) {
                Folds::Exact
            } else {
                Folds::Finite
            };
        Settings {
            folds,
            flatten,
            expects_nans: false,
            bit_operations: !is_legacy,
            integers_wrap: !profile.has(Features::UNBOUNDED_INTEGERS),
            indices_may_fault: profile.has(Features::DXIL),
            inverts_comparisons: !profile.has(Features::DXIL),
        }
    }
}

/// Whether the code is to follow the source statement by statement. Direct3D 9's profiles have no room for that.
pub fn is_steppable(profile: Profile, flags: CompileFlags) -> bool {
    flags.contains(CompileFlags::SKIP_OPTIMIZATION)
        && !profile.has(Features::REGISTER_SETS)
        && !profile.has(Features::LEVEL_9_CODE)
}

/// Running counts of what has been emitted. Their growth over a branch says whether to flatten it.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    cost: u32,
    /// Those that a GPU runs at a fraction of its rate.
    transcendentals: u32,
    fetches: u32,
    gradients: u32,
    /// Instructions that may not run on a path that did not ask for them.
    hazards: u32,
    /// Those of them that are barriers, which do no harm there.
    barriers: u32,
    /// Lanes that the exits of loops and switches hand on.
    handed: u32,
}

pub struct Builder {
    body: Body,
    settings: Settings,
    flags: Flags,
    position: u32,
    tally: Tally,
    numbers: numbering::Numbers,
    vars: vars::Vars,
    control: control::Control,
    failure: Option<Diagnostic>,
    debug: Option<Box<debug::Recorder>>,
}

impl Builder {
    pub fn new(kind: BodyKind, settings: Settings) -> Builder {
        Builder::with_capacity(kind, settings, 512)
    }

    pub fn with_capacity(kind: BodyKind, settings: Settings, instructions: usize) -> Builder {
        let (insts, positions) =
            (IdVec::with_capacity(instructions), IdVec::with_capacity(instructions));
        let mut builder = Builder {
            body: Body { kind, insts, positions, ..Body::default() },
            settings,
            flags: Flags::empty(),
            position: 0,
            tally: Tally::default(),
            numbers: numbering::Numbers::with_capacity(instructions / 2),
            vars: vars::Vars::default(),
            control: control::Control::default(),
            failure: None,
            debug: None,
        };
        for kind in Kind::SCALARS {
            builder.push(Inst::new(Op::Undefined, Ty::new(kind, 1)));
        }
        builder
    }

    /// The body, which still holds dead code. Every construct must have ended.
    pub fn finish(mut self) -> Result<Body, Diagnostic> {
        self.body.debug = self.debug.map(|debug| debug.finish(&self.body));
        self.failure.map_or(Ok(self.body), Err)
    }

    /// The error that `finish` would give.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether a limit has been passed. From then on nothing is made, and `finish` gives the error.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    #[inline]
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// What can be known of the values made so far, under the builder's own view of floats.
    pub fn analysis(&self) -> Analysis<'_> {
        let assumes_finite = self.settings.folds == Folds::Finite
            && !self.settings.expects_nans
            && !self.flags.contains(Flags::PRECISE);
        Analysis { body: &self.body, assumes_finite, is_legacy: !self.settings.bit_operations }
    }

    /// See [`Body::group_size`].
    pub fn set_group_size(&mut self, size: [u32; 3]) {
        self.body.group_size = size;
    }

    /// See [`Body::has_neighbours`].
    pub fn add_neighbours(&mut self) {
        self.body.has_neighbours = true;
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The instructions made so far, without those that usually cost nothing.
    pub fn cost(&self) -> u32 {
        self.tally.cost
    }

    /// The derivatives and samples with an implicit level made so far.
    pub fn gradients(&self) -> u32 {
        self.tally.gradients
    }

    /// How many texture and buffer reads have been emitted.
    pub fn fetches(&self) -> u32 {
        self.tally.fetches
    }

    /// The place in the source of the instructions to come.
    #[inline]
    pub fn locate(&mut self, span: Span) {
        self.position = span.start;
    }

    /// The float mode and precision of the instructions to come. Returns the old ones.
    #[inline]
    pub fn set_flags(&mut self, flags: Flags) -> Flags {
        std::mem::replace(&mut self.flags, flags)
    }

    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Marks the instructions that make `operand`; the optimiser carries the mark back to all that feeds them.
    /// Until then those are unmarked, so a body that calls this is built with `Folds::Exact`.
    pub fn mark_precise(&mut self, operand: Operand) {
        for at in 0..operand.width() {
            let inst = self.body.origin(operand, at).value();
            if !matches!(self.body[inst].op, Op::Const | Op::Undefined) {
                self.body.insts[inst].flags |= Flags::PRECISE;
            }
        }
    }

    /// An undefined value, whose error is reported if it is ever used.
    pub fn deferred_error(&mut self, ty: Ty, error: DeferredError) -> Operand {
        if !self.is_reachable() {
            return Operand::undefined(ty);
        }
        self.body.deferred_errors.push(error);
        let inst = Inst::new(Op::Undefined, Ty::new(ty.kind(), 1))
            .with_imm(self.body.deferred_errors.len() as u32);
        Operand::scalar(self.push(inst), 0).splat(ty.lanes())
    }

    pub fn add_local(&mut self, local: Local) -> LocalId {
        self.body.locals.push(local)
    }

    pub fn add_table(&mut self, table: Table) -> TableId {
        self.body.tables.push(table)
    }

    pub fn add_string(&mut self, text: Name) -> u32 {
        self.body.strings.push(text);
        self.body.strings.len() as u32 - 1
    }

    #[inline]
    fn push(&mut self, inst: Inst) -> Value {
        if self.body.insts.len() >= limits::INSTRUCTIONS {
            return self.overflow();
        }
        if let Some(debug) = &mut self.debug {
            debug.locate_next();
        }
        self.body.positions.push(self.position);
        self.body.insts.push(inst)
    }

    /// Pushes an instruction that does work, and counts it.
    #[inline]
    fn push_counted(&mut self, inst: Inst) -> Value {
        let traits = inst.op.info().traits;
        self.tally.cost += u32::from(!traits.contains(Traits::FREE));
        self.tally.transcendentals +=
            u32::from(matches!(inst.op, Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos));
        const STAYS: Traits = Traits::EFFECT.union(Traits::WRITES).union(Traits::PINNED);
        if traits.intersects(Traits::FETCH | Traits::CONVERGENT | STAYS) {
            let is_hazard = traits.intersects(STAYS) && inst.op != Op::Discard;
            self.tally.fetches += u32::from(traits.contains(Traits::FETCH));
            self.tally.gradients += u32::from(traits.contains(Traits::CONVERGENT) && !is_hazard);
            self.tally.hazards += u32::from(is_hazard);
            self.tally.barriers += u32::from(inst.op == Op::Barrier);
        }
        self.tally.fetches += u32::from(self.settings.indices_may_fault && self.is_indexed(&inst));
        self.push(inst)
    }

    /// Whether it is a read that is no fetch, and takes an index of descriptors or a run-time one of an array.
    fn is_indexed(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::LoadLocal | Op::LoadTable => !self.body.is_constant(inst.arg(0)),
            Op::LoadConstant => {
                let buffer = &self.body[inst.arg(0)];
                !inst.arg(1).is_none() || buffer.op == Op::Handle && !buffer.arg(0).is_none()
            }
            _ => false,
        }
    }

    #[cold]
    fn overflow(&mut self) -> Value {
        let limit = limits::INSTRUCTIONS;
        self.fail(
            Code::PastLimit,
            format!(
                "after inlining and unrolling, the shader is past the limit of {limit} instructions"
            ),
        );
        Value(Kind::Int as u32)
    }

    #[cold]
    fn fail(&mut self, code: Code, message: String) {
        let place = if self.position == 0 {
            Span::NONE
        } else {
            Span::new(self.position, self.position + 1)
        };
        self.failure.get_or_insert_with(|| Diagnostic::error(code, place, message));
    }

    /// Stores a long list of arguments.
    fn pool(&mut self, args: impl IntoIterator<Item = Operand>) -> [Operand; 4] {
        let start = self.body.pool.len();
        self.body.pool.extend(args);
        let length = self.body.pool.len() - start;
        [Operand(start as u32), Operand(length as u32), Operand::NONE, Operand::NONE]
    }
}
