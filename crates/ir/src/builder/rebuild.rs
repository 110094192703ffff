//! Replays a body through a new builder. Most passes are this, with a [`Rewrite`] of their own.
//!
//! Each live instruction is emitted again, with its operands mapped to their new values, and so is folded, simplified
//! and numbered anew. A lane-wise one is first narrowed to its live lanes. If only y and w of `%5` are used:
//!
//! ```text
//! %5: float4 = fmul %1.xyzw, %2.xyzw    becomes    %3: float2 = fmul %1.yw, %2.yw
//! ```
//!
//! and `%5` maps to `%3.xxxy`, which has those lanes in their old places.
//!
//! The builder knows no `Result`s or `Param`s, so they turn back into variables: an exit assigns them, and they are
//! read after the construct. A branch whose condition has become constant thus disappears with its results. A survey
//! of the `Continue`s comes first, so that a loop carries only what it changes, and one that never repeats is a block.

use ferrofx_base::{Diagnostic, IdVec};
use smallvec::SmallVec;

use super::{Builder, DebugReplay, Label, Settings, Var};
use crate::body::PREAMBLE;
use crate::{Body, Flags, Inst, Kind, Mask, Op, Operand, Traits, Ty, Value};

/// What a pass changes while a body is rebuilt.
pub trait Rewrite {
    /// What to use in place of the old `value`, or None to emit `inst` with `args`, which are new operands.
    /// It sees constants but no control flow. A lane-wise `inst` is already narrowed to its live lanes.
    /// To drop an instruction that has no result, return `Operand::NONE`.
    fn rewrite(
        &mut self,
        builder: &mut Builder,
        value: Value,
        inst: &Inst,
        args: &[Operand],
    ) -> Option<Operand>;

    /// The kind that values of `kind` have after the rewrite.
    fn kind(&self, kind: Kind) -> Kind {
        kind
    }
}

/// Rebuilding alone narrows values to their live lanes, folds again, and drops what loops carry unchanged.
pub struct Unchanged;

impl Rewrite for Unchanged {
    fn rewrite(&mut self, _: &mut Builder, _: Value, _: &Inst, _: &[Operand]) -> Option<Operand> {
        None
    }
}

/// Builds the live part of `old` again. Its liveness must be up to date; the new body's is not.
pub fn rebuild(
    old: &Body,
    settings: Settings,
    rewrite: &mut impl Rewrite,
) -> Result<Body, Diagnostic> {
    let mut builder = Builder::with_capacity(old.kind, settings, old.insts.len());
    // Old values stay in use across statements, so no guard may close early.
    builder.control.floor = usize::MAX;
    let body = &mut builder.body;
    (body.locals, body.tables) = (old.locals.clone(), old.tables.clone());
    body.group_size = old.group_size;
    body.has_neighbours = old.has_neighbours;
    (body.deferred_errors, body.strings) = (old.deferred_errors.clone(), old.strings.clone());
    let new = vec![Operand::undefined(Ty::new(Kind::Int, 4)); old.insts.len()].into();
    let mut debug = DebugReplay::new(old, &mut builder);
    let mut replay = Replay { old, builder, rewrite, new, open: Vec::new(), survey: survey(old) };
    for value in old.insts.ids().filter(|&value| !old.live[value].is_empty()) {
        if let Some(debug) = &mut debug {
            replay.notes(debug, value);
        }
        replay.builder.position = old.positions[value];
        if old[value].op.is(Traits::CONTROL) {
            replay.control(value);
        } else {
            replay.value(value);
        }
    }
    if let Some(debug) = &mut debug {
        replay.notes(debug, old.insts.next_id());
    }
    replay.builder.finish()
}

/// For a `Param`, the lanes that some iteration changes; for a `Loop`, x if it ever repeats.
fn survey(old: &Body) -> IdVec<Value, Mask> {
    let mut survey: IdVec<Value, Mask> = vec![Mask::NONE; old.insts.len()].into();
    for (exit, inst) in old.insts.enumerate().filter(|(_, inst)| inst.op == Op::Continue) {
        survey[inst.link()] = Mask::lane(0);
        for param in old.params(inst.link()) {
            for lane in old.live[param].iter() {
                let next = old.incoming(exit, param, lane);
                if next != Operand::scalar(param, lane)
                    && next != old.incoming(inst.link(), param, lane)
                {
                    survey[param] |= Mask::lane(lane);
                }
            }
        }
    }
    survey
}

/// An old construct that is being replayed. Each of its `Result`s, then each `Param`, has a variable.
struct OpenConstruct {
    opener: Value,
    label: Option<Label>,
    results: Var,
    params: Var,
    /// The `OpenConstruct` of the innermost loop or switch.
    breakable: usize,
}

struct Replay<'a, R> {
    old: &'a Body,
    builder: Builder,
    rewrite: &'a mut R,
    /// For each old value, an operand that has its lanes in their old places.
    new: IdVec<Value, Operand>,
    open: Vec<OpenConstruct>,
    survey: IdVec<Value, Mask>,
}

impl<R: Rewrite> Replay<'_, R> {
    #[inline]
    fn map(&self, operand: Operand) -> Operand {
        if operand.is_none() { operand } else { self.new[operand.value()].through(operand) }
    }

    #[cold]
    fn notes(&mut self, debug: &mut DebugReplay<'_>, next: Value) {
        debug.advance(&mut self.builder, next, |lane| {
            let is_live = self.old.live[lane.value()].has(lane.source(0));
            is_live.then(|| self.new[lane.value()].through(lane))
        });
    }

    fn value(&mut self, value: Value) {
        let (mut inst, live) = (self.old[value], self.old.live[value]);
        let (kind, width) = (self.rewrite.kind(inst.ty.kind()), inst.ty.lanes());
        let is_narrowed = inst.op.is(Traits::LANEWISE) || inst.op == Op::Compose;
        let mut args: SmallVec<[Operand; 8]> = SmallVec::new();
        if inst.op == Op::Compose {
            args.extend(live.iter().map(|lane| self.map(inst.words[lane])));
        } else if is_narrowed {
            args.extend(self.old.args(value).iter().map(|arg| self.map(arg.swizzle(live.iter()))));
            inst.ty = Ty::new(inst.ty.kind(), live.count());
        } else {
            args.extend(self.old.args(value).iter().map(|&arg| self.map(arg)));
        }
        self.builder.flags = inst.flags & (Flags::PRECISE | Flags::D3D9 | Flags::PRECISION);
        let made = match inst.op {
            Op::Undefined if (value.0 as usize) < PREAMBLE => Operand::undefined(Ty::new(kind, 1)),
            Op::Undefined => {
                Operand::scalar(self.builder.push(Inst { ty: Ty::new(kind, 1), ..inst }), 0)
            }
            Op::Compose => self.builder.compose_as(kind, &args),
            _ => self
                .rewrite
                .rewrite(&mut self.builder, value, &inst, &args)
                .unwrap_or_else(|| self.copy(value, inst, &args)),
        };
        self.new[value] = if is_narrowed { spread(made, live, width) } else { made };
    }

    fn copy(&mut self, value: Value, inst: Inst, args: &[Operand]) -> Operand {
        if inst.op != Op::Const {
            return self.builder.emit(inst, args);
        }
        let (whole, width) = (self.old.whole(value), inst.ty.lanes());
        let bits: [u64; 4] =
            std::array::from_fn(|at| self.old.constant(whole, at.min(width - 1)).unwrap_or(0));
        self.builder.constant(inst.ty.kind(), &bits[..width])
    }

    fn control(&mut self, value: Value) {
        let inst = self.old[value];
        self.builder.flags = Flags::empty();
        match inst.op {
            Op::If | Op::Loop | Op::Switch => self.begin(value),
            Op::Else => self.builder.begin_else(),
            Op::Case | Op::Default => self.case(value),
            Op::Yield | Op::Break | Op::Continue => self.exit(value),
            Op::End => self.end(),
            _ => {}
        }
    }

    fn begin(&mut self, opener: Value) {
        let (old, inst) = (self.old, self.old[opener]);
        let [results, params] = [old.results(opener), old.params(opener)].map(|values| {
            let first = self.builder.next_var();
            for value in values {
                self.builder.declare(Ty::new(
                    self.rewrite.kind(old[value].ty.kind()),
                    old[value].ty.lanes(),
                ));
            }
            first
        });
        let label = match inst.op {
            Op::If => {
                let condition = self.map(inst.words[0]);
                let answer = self.builder.known_answer(condition);
                let condition = answer.map_or(condition, |answer| self.builder.bool(answer));
                self.builder.begin_if(condition, inst.hint());
                None
            }
            Op::Switch => Some(self.builder.begin_switch(
                self.map(inst.words[0]),
                inst.hint(),
                &case_values(old, opener),
            )),
            _ => {
                self.assign(opener, old.params(opener), params);
                self.start_at_zero(opener, params);
                let carried = old
                    .params(opener)
                    .zip(params.0..)
                    .map(|(param, var)| (Var(var), self.survey[param]));
                let repeats = !self.survey[opener].is_empty();
                let label = if repeats {
                    self.builder.begin_loop(inst.hint(), carried)
                } else {
                    self.builder.begin_block()
                };
                self.read(old.params(opener), params);
                Some(label)
            }
        };
        let breakable = if label.is_some() {
            self.open.len()
        } else {
            self.open.last().map_or(0, |outer| outer.breakable)
        };
        self.open.push(OpenConstruct { opener, label, results, params, breakable });
    }

    /// Shaders add to variables that they never set, as FXC starts at zero what a loop changes.
    fn start_at_zero(&mut self, opener: Value, first: Var) {
        for (param, var) in self.old.params(opener).zip((first.0..).map(Var)) {
            for lane in self.survey[param].iter() {
                if self.builder.body.is_unset(self.builder.lane(var, lane)) {
                    let zero = self.builder.constant(self.builder.var_type(var).kind(), &[0]);
                    self.builder.set_lanes(var, [lane], zero);
                }
            }
        }
    }

    fn case(&mut self, marker: Value) {
        let is_label = |inst: &&Inst| matches!(inst.op, Op::Case | Op::Default);
        let at = marker.0 as usize;
        if !is_label(&&self.old.insts.as_slice()[at - 1]) {
            let run = self.old.insts.as_slice()[at..].iter().take_while(is_label);
            let values: SmallVec<[u32; 8]> =
                run.clone().filter(|inst| inst.op == Op::Case).map(|inst| inst.imm).collect();
            self.builder.begin_case(&values, run.count() > values.len());
        }
    }

    fn exit(&mut self, exit: Value) {
        let (old, op) = (self.old, self.old[exit].op);
        let innermost = self.open.len() - 1;
        let OpenConstruct { opener, label, results, params, .. } =
            self.open[if op == Op::Yield { innermost } else { self.open[innermost].breakable }];
        if op == Op::Continue {
            for (param, var) in old.params(opener).zip(params.0..) {
                for lane in self.survey[param].iter() {
                    self.builder.set_lanes(
                        Var(var),
                        [lane],
                        self.map(old.incoming(exit, param, lane)),
                    );
                }
            }
        } else {
            self.assign(exit, old.results(opener), results);
        }
        if let Some(label) = label {
            self.builder.exit(if op == Op::Continue { label.repeat() } else { label });
        }
    }

    fn end(&mut self) {
        let Some(OpenConstruct { opener, results, .. }) = self.open.pop() else { return };
        match self.old[opener].op {
            Op::If => self.builder.end_if(),
            Op::Switch => self.builder.end_switch(),
            _ if self.survey[opener].is_empty() => self.builder.end_block(),
            _ => self.builder.end_loop(),
        }
        self.read(self.old.results(opener), results);
    }

    fn assign(&mut self, exit: Value, targets: impl Iterator<Item = Value>, first: Var) {
        for (target, var) in targets.zip(first.0..) {
            for lane in self.old.live[target].iter() {
                self.builder.set_lanes(
                    Var(var),
                    [lane],
                    self.map(self.old.incoming(exit, target, lane)),
                );
            }
        }
    }

    fn read(&mut self, targets: impl Iterator<Item = Value>, first: Var) {
        for (target, var) in
            targets.zip(first.0..).filter(|&(target, _)| !self.old.live[target].is_empty())
        {
            self.new[target] = self.builder.get(Var(var));
        }
    }
}

/// Puts the lanes of `narrow` back in the places that `live` names. The others repeat a neighbour.
#[inline]
fn spread(narrow: Operand, live: Mask, width: usize) -> Operand {
    narrow.swizzle((0..width).map(|lane| (live & Mask::first(lane + 1)).count().saturating_sub(1)))
}

fn case_values(body: &Body, switch: Value) -> Vec<u32> {
    body.labels(switch)
        .filter(|&label| body[label].op == Op::Case)
        .map(|case| body[case].imm)
        .collect()
}
