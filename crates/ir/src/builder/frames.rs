//! The `If`s, `Loop`s and `Switch`es of the IR that are open: their markers, arms and exits.
//!
//! [`super::control`] tracks the constructs of the source, and this module the ones that are really emitted, each as a
//! [`Frame`]. The two differ: an `if` on a constant and an inlined call have no frame, and a guard is a frame that the
//! source never wrote.
//!
//! An arm ends in three steps: its exit is pushed and recorded as an edge, the variables go back to the frame's mark,
//! and its instructions are hidden from value numbering. A loop must know its `Param`s before its body is built, so the
//! front end names the variables that it carries.
//!
//! Whether to flatten a branch is decided at its end, from how far the builder's [`Tally`] has grown since it opened.
//! Flattening is done in place, so nothing moves and no operand changes:
//!
//! ```text
//! if c                     nop
//!     %1 = fmul a, b       %1 = fmul a, b
//!     yield                nop
//! else                     nop
//!     yield                nop
//! end                      %2 = select c, %1, a
//! ```

use std::ops::Range;

use super::vars::Mark;
use super::{Builder, Flatten, Tally, Var};
use crate::body::guarded_arm;
use crate::{Flags, Hint, Inst, Kind, Mask, Op, Operand, Ty, Value};

/// A branch of at most this many instructions, in both arms together, becomes selects.
const SMALL_BRANCH: u32 = 8;
/// So does one of this many, if threads may disagree on it: a GPU then often runs both arms anyway, and without the
/// branch they can share work with their neighbours. FXC goes to about 75, whatever the condition.
const SMALL_DIVERGENT_BRANCH: u32 = 48;
/// What a transcendental function adds to that count.
const TRANSCENDENTAL: u32 = 4;
/// So does one inside this many constructs, as at the end of a long `else if` chain: Direct3D allows 64 levels.
const DEEP_BRANCH: usize = 60;

/// What becomes of the path that is being built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    /// It has taken an exit of the IR.
    Left,
    /// It goes on to the end of its arm, but runs nothing until some block ends.
    Skipping,
    #[default]
    Live,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameKind {
    If,
    /// An `If` whose other arm is skipping, with the one flag that is set there, if it is known.
    Guard(Option<Var>),
    Loop,
    Switch {
        has_default: bool,
    },
}

#[derive(Clone)]
pub(super) struct Frame {
    pub kind: FrameKind,
    pub opener: Value,
    pub vars: Mark,
    /// How the first arm of a branch ended, once it has.
    pub then_flow: Option<Flow>,
    /// The newest of the edges that lead to its end.
    pub last_edge: Option<u32>,
    /// A loop's part of `Control::carried`, sorted.
    carried: Range<usize>,
    /// The innermost loop or switch, which may be this frame.
    breakable: Option<usize>,
    tally: Tally,
    discards: usize,
}

impl Builder {
    pub(super) fn innermost_breakable(&self) -> Option<usize> {
        self.control.frames.last()?.breakable
    }

    pub(super) fn breakable_around(&self, frame: usize) -> Option<usize> {
        self.control.frames[..frame].last()?.breakable
    }

    /// The value of `condition`, if a branch around this place has tested it. Only a rebuild asks, as FXC checks the
    /// barriers of an arm that this rules out.
    pub(super) fn known_answer(&self, condition: Operand) -> Option<bool> {
        if !matches!(self.settings.flatten, Flatten::Small | Flatten::Needed) {
            return None;
        }
        let without_not = |lane: Operand| match self.body[lane].op {
            Op::Not => (self.body.origin(self.body[lane].words[0], lane.source(0)), true),
            _ => (lane, false),
        };
        let (wanted, is_negated) = without_not(self.body.origin(condition, 0));
        self.control.frames.iter().rev().take(DEEP_BRANCH).find_map(|frame| {
            let opener = Some(&self.body[frame.opener]).filter(|opener| opener.op == Op::If)?;
            let (tested, was_negated) = without_not(opener.words[0]);
            (tested == wanted).then_some(frame.then_flow.is_none() == (is_negated == was_negated))
        })
    }

    pub(super) fn open_frame(&mut self, kind: FrameKind, opener: Value) {
        let is_breakable = matches!(kind, FrameKind::Loop | FrameKind::Switch { .. });
        let frame = Frame {
            kind,
            opener,
            vars: self.vars.begin_arm(),
            then_flow: None,
            last_edge: None,
            carried: 0..0,
            breakable: if is_breakable {
                Some(self.control.frames.len())
            } else {
                self.innermost_breakable()
            },
            tally: self.tally,
            discards: self.control.discards.len(),
        };
        self.control.frames.push(frame);
    }

    pub(super) fn open_branch(&mut self, kind: FrameKind, condition: Operand, hint: Hint) {
        debug_assert_eq!(self.body.type_of(condition), Ty::BOOL);
        let guard = if kind == FrameKind::If { Operand::NONE } else { guarded_arm(false) };
        let words = [self.body.origin(condition, 0), guard, Operand::NONE, Operand::NONE];
        let opener = self.push(Inst { words, ..Inst::new(Op::If, Ty::VOID).with_aux(hint as u8) });
        self.open_frame(kind, opener);
    }

    /// With `keeps_scope`, the variables declared in the first arm live on.
    pub(super) fn open_else(&mut self, keeps_scope: bool) {
        let flow = self.end_branch_arm(keeps_scope);
        let opener = self.top().opener;
        let marker = self.push_marker(Op::Else, opener.0);
        self.body.insts[opener].words[3] = Operand(marker.0);
        self.restart_arm();
        self.top().then_flow = Some(flow);
    }

    /// Ends the innermost frame, a branch. With `keeps_scope`, the variables declared in it live on.
    pub(super) fn close_branch(&mut self, keeps_scope: bool) {
        let declared = self.top().vars.in_scope as usize;
        let kept = if keeps_scope { self.vars.in_scope[declared..].to_vec() } else { Vec::new() };
        let else_flow = if self.top().then_flow.is_some() {
            self.end_branch_arm(keeps_scope)
        } else {
            self.open_else(keeps_scope);
            if let FrameKind::Guard(flag) = self.top().kind {
                flag.into_iter().for_each(|flag| self.set_flag(flag, true));
                self.control.flow = Flow::Skipping;
            }
            self.end_branch_arm(false)
        };
        self.vars.in_scope.extend(kept);
        let frame = self.control.frames.pop().expect("a branch is open");
        let then_flow = frame.then_flow.unwrap_or_default();
        self.control.flow = Flow::Live;
        if then_flow.min(else_flow) != Flow::Left && self.should_flatten(&frame) {
            self.flatten(&frame);
        } else {
            self.end_construct(&frame);
        }
        self.control.flow = then_flow.max(else_flow);
    }

    /// The first arm of a branch has left, so its open `else` is to hold all that follows.
    pub(super) fn make_else_a_guard(&mut self, frame: usize) {
        let Frame { opener, last_edge, .. } = self.control.frames[frame];
        self.control.frames[frame].kind = FrameKind::Guard(None);
        self.body.insts[opener].words[1] = guarded_arm(true);
        for at in last_edge.map_or(0..0, |edge| self.control.edges[edge as usize].changes.clone()) {
            let (var, left) = self.control.changes[at];
            let lanes =
                (0..self.var_type(var).lanes()).filter(|&it| left[it] != self.lane(var, it));
            let lanes = lanes.fold(Mask::NONE, |mask, lane| mask | Mask::lane(lane));
            self.take_as_set(var, lanes);
        }
    }

    pub(super) fn open_loop(&mut self, hint: Hint, carried: impl IntoIterator<Item = (Var, Mask)>) {
        let mut carried: Vec<(Var, Mask)> = carried.into_iter().collect();
        carried.sort_unstable_by_key(|entry| entry.0);
        carried.dedup_by(|later, kept| {
            kept.1 |= if later.0 == kept.0 { later.1 } else { Mask::NONE };
            later.0 == kept.0
        });
        let start = self.control.carried.len();
        for (var, lanes) in carried {
            let lanes = lanes & Mask::first(self.var_type(var).lanes());
            self.take_as_set(var, lanes);
            self.control.carried.extend((!lanes.is_empty()).then_some((var, lanes)));
        }
        let range = start..self.control.carried.len();
        let words = self.pool_carried(range.clone());
        let opener =
            self.push(Inst { words, ..Inst::new(Op::Loop, Ty::VOID).with_aux(hint as u8) });
        self.numbers.forget_loads(opener);
        self.open_frame(FrameKind::Loop, opener);
        self.top().carried = range.clone();
        let mut slot = 0;
        for at in range {
            let (var, lanes) = self.control.carried[at];
            let holds_floats =
                lanes.iter().all(|lane| self.body.kind_of(self.lane(var, lane)) == Kind::Float);
            let kind = if holds_floats { Kind::Float } else { self.var_type(var).kind() };
            let param =
                self.push(Inst::new(Op::Param, Ty::new(kind, lanes.count())).with_imm(slot));
            self.set_lanes(var, lanes.iter(), Operand::new(param, lanes.count()));
            slot += lanes.count() as u32;
        }
    }

    pub(super) fn open_case(&mut self, values: &[u32], is_default: bool) {
        if self.is_reachable() {
            self.jump(Op::Break);
        }
        self.end_arm();
        self.restart_arm();
        for &value in values {
            self.push_marker(Op::Case, value);
        }
        if is_default {
            let opener = self.top().opener;
            self.push_marker(Op::Default, opener.0);
            self.top().kind = FrameKind::Switch { has_default: true };
        }
    }

    /// Ends the innermost frame, a loop or switch whose last arm has left.
    pub(super) fn close_breakable(&mut self) {
        self.end_arm();
        let frame = self.control.frames.pop().expect("a loop or switch is open");
        self.control.flow = Flow::Live;
        self.end_construct(&frame);
    }

    /// A `Break` or `Continue` of the innermost loop or switch.
    pub(super) fn jump(&mut self, op: Op) {
        let target = self.innermost_breakable().expect("a loop or switch is open");
        let Frame { opener, carried, vars, .. } = self.control.frames[target].clone();
        if op == Op::Break {
            let exit = self.push_marker(op, opener.0);
            self.add_edge(target, exit, false);
        } else {
            if !self.control.may_drop_changes {
                self.check_carried(vars, carried.clone());
            }
            let pooled = self.body.pool.len();
            let words = self.pool_carried(carried);
            self.hand_on(self.body.pool.len() - pooled);
            self.push(Inst { words, ..Inst::new(op, Ty::VOID).with_imm(opener.0) });
        }
        self.tally.cost += 1;
        self.control.flow = Flow::Left;
    }

    fn top(&mut self) -> &mut Frame {
        self.control.frames.last_mut().expect("a construct is open")
    }

    /// A marker, or an exit whose arguments come later.
    fn push_marker(&mut self, op: Op, imm: u32) -> Value {
        self.push(Inst { words: [Operand(0); 4], ..Inst::new(op, Ty::VOID).with_imm(imm) })
    }

    fn end_branch_arm(&mut self, keeps_scope: bool) -> Flow {
        if self.control.flow != Flow::Left {
            let opener = self.top().opener;
            let exit = self.push_marker(Op::Yield, opener.0);
            self.add_edge(self.control.frames.len() - 1, exit, keeps_scope);
        }
        self.end_arm();
        self.control.flow
    }

    fn end_arm(&mut self) {
        let (vars, opener) = (self.top().vars, self.top().opener);
        if self.is_debugging() {
            self.undo_watched(vars)
        } else {
            self.vars.undo(vars)
        }
        self.numbers.hide_from(opener);
    }

    fn restart_arm(&mut self) {
        let mark = self.vars.begin_arm();
        let frame = self.top();
        frame.vars = Mark { first_inner: frame.vars.first_inner, ..mark };
        self.control.flow = Flow::Live;
    }

    fn end_construct(&mut self, frame: &Frame) {
        let end = self.push_marker(Op::End, frame.opener.0);
        self.body.insts[frame.opener].imm = end.0;
        self.tally.hazards += 1;
        self.tally.cost += 2;
        if frame.last_edge.is_some() {
            self.merge_as_results(frame);
        } else {
            self.push_marker(Op::Unreachable, 0);
            self.control.flow = Flow::Left;
        }
    }

    fn should_flatten(&self, frame: &Frame) -> bool {
        let (now, before) = (self.tally, frame.tally);
        let has_gradient = now.gradients > before.gradients;
        let is_small = now.fetches == before.fetches
            && (has_gradient || now.cost - before.cost <= SMALL_BRANCH);
        let hint = self.body[frame.opener].hint();
        let excused = if hint == Hint::Flatten { now.barriers - before.barriers } else { 0 };
        now.hazards - before.hazards == excused
            && !self.has_failed()
            && match (self.settings.flatten, hint) {
                (Flatten::Never, _) | (_, Hint::Keep) => false,
                (Flatten::Unmarked, _) | (_, Hint::Flatten) => true,
                _ if self.control.frames.len() >= DEEP_BRANCH => true,
                (Flatten::Needed, _) => is_small && has_gradient,
                (Flatten::Computed, _) => is_small && !self.tests_uniform(frame),
                (Flatten::Small, _) => is_small || self.is_small_and_divergent(frame),
            }
    }

    fn is_small_and_divergent(&self, frame: &Frame) -> bool {
        let (now, before) = (self.tally, frame.tally);
        let slow = now.transcendentals - before.transcendentals;
        now.fetches == before.fetches
            && now.cost - before.cost + TRANSCENDENTAL * slow <= SMALL_DIVERGENT_BRANCH
            && !self.analysis().is_made_of_uniforms(self.body[frame.opener].words[0])
    }

    fn tests_uniform(&self, frame: &Frame) -> bool {
        let test = &self.body[self.body[frame.opener].words[0]];
        matches!(test.op, Op::INe | Op::IEq) && self.body[test.words[0]].op == Op::LoadConstant
    }

    /// Takes the markers away, so that both arms run, and chooses between their values.
    fn flatten(&mut self, frame: &Frame) {
        let (condition, middle) =
            (self.body[frame.opener].words[0], self.body.else_of(frame.opener));
        let yields = [Value(middle.0 - 1), Value(self.body.insts.len() as u32 - 1)];
        for marker in [frame.opener, middle, yields[0], yields[1]] {
            self.body.insts[marker] = Inst::new(Op::Nop, Ty::VOID);
        }
        // The variables may be wider than the expression that came last.
        let flags = self.set_flags(self.flags - Flags::PRECISION);
        self.merge_as_selects(frame, condition);
        self.set_flags(flags);
        for discard in self.control.discards.split_off(frame.discards) {
            let wanted =
                std::mem::replace(&mut self.body.insts[discard], Inst::new(Op::Nop, Ty::VOID))
                    .words[0];
            let reached = if discard < middle { condition } else { self.exact_not(condition) };
            let both = self.binary(Op::And, reached, wanted);
            self.discard(both);
        }
    }

    fn pool_carried(&mut self, carried: Range<usize>) -> [Operand; 4] {
        let start = self.body.pool.len();
        for &(var, lanes) in &self.control.carried[carried] {
            self.body.pool.extend(lanes.iter().map(|lane| self.vars.state(var).lanes[lane]));
        }
        [
            Operand(start as u32),
            Operand((self.body.pool.len() - start) as u32),
            Operand::NONE,
            Operand::NONE,
        ]
    }

    /// A change that the next iteration would not see is a bug in the front end. It must not become wrong code.
    fn check_carried(&mut self, mark: Mark, carried: Range<usize>) {
        let walk = self.vars.new_walk();
        let carried = &self.control.carried[carried];
        let mut is_lost = false;
        for change in self.vars.trail[mark.trail as usize..]
            .iter()
            .filter(|change| change.var < mark.first_inner)
        {
            let state = &mut self.vars.states[change.var.0 as usize];
            if std::mem::replace(&mut state.walk, walk) != walk {
                let lanes = carried
                    .binary_search_by_key(&change.var, |entry| entry.0)
                    .map_or(Mask::NONE, |at| carried[at].1);
                is_lost |= (!lanes).iter().any(|lane| state.lanes[lane] != change.old[lane]);
            }
        }
        if is_lost {
            self.fail(
                ferrofx_base::Code::Unnumbered,
                "internal error: a loop changes a variable that it does not carry".into(),
            );
        }
    }
}
