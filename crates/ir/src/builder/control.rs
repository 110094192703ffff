//! Constructs as a front end sees them: blocks, branches, loops and switches, which nest as in the source.
//!
//! Each `begin_*` has its `end_*`, whether or not the code is reachable. What is emitted depends on the
//! [`ConstructKind`]: only a construct that is decided at run time opens a frame ([`super::frames`]).
//!
//! ```text
//! let end = b.begin_loop(Hint::None, [(i, Mask::ALL)]);    loop (0)  i = param
//! b.exit_if(is_done, end);                                     if is_done  break  else  yield  end
//! b.set(i, next);
//! b.end_loop();                                                continue next  end
//! ```

use smallvec::SmallVec;

use super::frames::{Flow, Frame, FrameKind};
use super::merge::{Edge, MergedVar};
use super::vars::VarLanes;
use super::{Builder, Var};
use crate::{Hint, Inst, Mask, Op, Operand, Ty, Value};

/// A place to exit to: the end of a block, loop or switch, or a loop's next iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    pub(super) construct: u32,
    pub(super) is_repeat: bool,
}

impl Label {
    /// The next iteration of the loop that this label ends.
    pub fn repeat(self) -> Label {
        Label { is_repeat: true, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConstructKind {
    /// It began where control cannot reach.
    Inert,
    Block,
    /// An `If`, `Loop` or `Switch`, whose frame is at the construct's depth.
    Real,
    /// An `if` or `switch` on a constant. While an arm that is not taken goes by, `suspended` keeps the flow.
    Decided {
        selector: Option<u32>,
        has_run: bool,
        suspended: Option<Flow>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Construct {
    pub kind: ConstructKind,
    /// How many frames were open when it began.
    pub depth: usize,
    /// The flag of its label. That of a loop's next iteration follows it.
    pub flag: Var,
}

#[derive(Default)]
pub(super) struct Control {
    pub flow: Flow,
    pub constructs: Vec<Construct>,
    pub frames: Vec<Frame>,
    /// The open labels whose flag has been set on some path.
    pub flagged: SmallVec<[Label; 4]>,
    /// Guards under this many frames are never closed early.
    pub floor: usize,
    pub edges: Vec<Edge>,
    pub changes: Vec<(Var, VarLanes)>,
    pub carried: Vec<(Var, Mask)>,
    /// See [`Builder::carry_only_named`].
    pub may_drop_changes: bool,
    pub discards: Vec<Value>,
    /// Lanes and their values once the paths that go further have left; `settle` empties it.
    pub staying: Vec<(Var, usize, Operand)>,
    /// Scratch space for merging.
    pub rows: Vec<MergedVar>,
    pub cells: Vec<VarLanes>,
}

impl Builder {
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.control.flow == Flow::Live && self.failure.is_none()
    }

    /// Starts a stretch of code that `exit` can jump to the end of: an inlined call, or an unrolled loop or iteration.
    pub fn begin_block(&mut self) -> Label {
        if !self.is_reachable() {
            return self.begin(ConstructKind::Inert, self.control.frames.len(), Var(0));
        }
        let flag = self.new_flag();
        self.begin(ConstructKind::Block, self.control.frames.len(), flag)
    }

    pub fn end_block(&mut self) {
        let (construct, was_flagged) = self.end();
        if construct.kind == ConstructKind::Inert {
            return;
        }
        if was_flagged {
            self.close_guards(construct.depth);
            if self.control.flow == Flow::Skipping {
                self.control.flow = Flow::Live;
            }
            self.settle();
        }
        self.limit_guards();
    }

    /// Whether some path has left for `label` by a flag, so that what follows may not run.
    pub fn may_have_exited(&self, label: Label) -> bool {
        self.control.flagged.contains(&label)
    }

    /// Whether a guard of the innermost construct is open. It may close between two statements.
    pub fn is_in_guard(&self) -> bool {
        self.control.frames.last().is_some_and(|frame| matches!(frame.kind, FrameKind::Guard(_)))
    }

    /// The innermost branch, guard, loop or switch that is open.
    pub fn innermost_opener(&self) -> Option<Value> {
        self.control.frames.last().map(|frame| frame.opener)
    }

    pub fn begin_if(&mut self, condition: Operand, hint: Hint) {
        let depth = self.control.frames.len();
        if !self.is_reachable() {
            self.begin(ConstructKind::Inert, depth, Var(0));
        } else if let Some(is_true) = self.body.constant(condition, 0) {
            self.begin(
                ConstructKind::Decided { selector: None, has_run: false, suspended: None },
                depth,
                Var(0),
            );
            self.enter_decided_arm(is_true != 0);
        } else {
            self.open_branch(FrameKind::If, condition, hint);
            self.begin(ConstructKind::Real, depth, Var(0));
        }
    }

    pub fn begin_else(&mut self) {
        let Some(&Construct { kind, depth, .. }) =
            self.control.constructs.last().filter(|_| !self.has_failed())
        else {
            return;
        };
        match kind {
            ConstructKind::Real => {
                self.close_guards(depth + 1);
                self.open_else(false);
            }
            ConstructKind::Decided { .. } => self.enter_decided_arm(true),
            ConstructKind::Inert | ConstructKind::Block => {}
        }
    }

    pub fn end_if(&mut self) {
        let (Construct { kind, depth, .. }, _) = self.end();
        match kind {
            ConstructKind::Real => {
                if self.control.frames[depth].then_flow.is_none() {
                    self.close_guards(depth + 1);
                    self.open_else(false);
                }
                // After `if (c) return;`, the else arm is the best guard for all that follows.
                if self.control.frames[depth].then_flow == Some(Flow::Skipping)
                    && self.control.flow == Flow::Live
                {
                    self.make_else_a_guard(depth);
                } else {
                    self.close_guards(depth + 1);
                    self.close_branch(false);
                    self.settle();
                }
                self.limit_guards();
            }
            ConstructKind::Decided { suspended: Some(flow), .. } => self.control.flow = flow,
            _ => {}
        }
    }

    /// Starts a loop that repeats until an exit. `carried` must cover every lane of an outer variable that one iteration
    /// may change for the next; it may repeat itself, and cover more.
    pub fn begin_loop(
        &mut self,
        hint: Hint,
        carried: impl IntoIterator<Item = (Var, Mask)>,
    ) -> Label {
        let depth = self.control.frames.len();
        if !self.is_reachable() {
            return self.begin(ConstructKind::Inert, depth, Var(0));
        }
        self.open_loop(hint, carried);
        let flag = self.new_flag();
        self.new_flag();
        self.begin(ConstructKind::Real, depth, flag)
    }

    /// For a front end whose own form is SSA. From here on, a loop may change a variable that it does not carry: each
    /// iteration starts with the value from before the loop.
    pub fn carry_only_named(&mut self) {
        self.control.may_drop_changes = true;
    }

    pub fn end_loop(&mut self) {
        if self.end().0.kind == ConstructKind::Real {
            if self.is_reachable() {
                self.jump(Op::Continue);
            }
            self.close_breakable();
            self.settle();
        }
    }

    /// A selector for a switch on an `Int64`: its position among `labels`, or their number.
    pub fn label_position(&mut self, selector: Operand, labels: &[u64]) -> Operand {
        let none = self.uint(labels.len() as u32);
        (0..).zip(labels).fold(none, |found, (position, &label)| {
            let (label, position) =
                (self.constant(crate::Kind::Int64, &[label]), self.uint(position));
            let is_equal = self.binary(Op::IEq, selector, label);
            self.select(is_equal, position, found)
        })
    }

    /// `values` are those of all its cases. Only `begin_case` or `end_switch` may come next.
    pub fn begin_switch(&mut self, selector: Operand, hint: Hint, values: &[u32]) -> Label {
        let depth = self.control.frames.len();
        if !self.is_reachable() {
            return self.begin(ConstructKind::Inert, depth, Var(0));
        }
        let flag = self.new_flag();
        let known = self.body.constant(selector, 0).map(|bits| bits as u32);
        if known.is_some() || values.is_empty() {
            let selector = known.filter(|known| values.contains(known));
            return self.begin(
                ConstructKind::Decided { selector, has_run: false, suspended: None },
                depth,
                flag,
            );
        }
        let selector = self.look_through(selector);
        let opener = self.push(Inst {
            words: [selector; 4],
            ..Inst::new(Op::Switch, Ty::VOID).with_aux(hint as u8)
        });
        self.open_frame(FrameKind::Switch { has_default: false }, opener);
        self.control.flow = Flow::Left;
        self.begin(ConstructKind::Real, depth, flag)
    }

    /// Starts the arm for `values`. The arm before it breaks; it does not fall through.
    pub fn begin_case(&mut self, values: &[u32], is_default: bool) {
        match self
            .control
            .constructs
            .last()
            .filter(|_| !self.has_failed())
            .map(|construct| construct.kind)
        {
            Some(ConstructKind::Real) => self.open_case(values, is_default),
            Some(ConstructKind::Decided { selector, .. }) => {
                self.enter_decided_arm(
                    selector.map_or(is_default, |selector| values.contains(&selector)),
                );
            }
            _ => {}
        }
    }

    pub fn end_switch(&mut self) {
        match self
            .control
            .constructs
            .last()
            .filter(|_| !self.has_failed())
            .map(|construct| (construct.kind, construct.depth))
        {
            Some((ConstructKind::Real, depth)) => {
                if self.control.frames[depth].kind == (FrameKind::Switch { has_default: false }) {
                    self.open_case(&[], true);
                }
                if self.is_reachable() {
                    self.jump(Op::Break);
                }
                self.end();
                self.close_breakable();
                self.settle();
            }
            Some((ConstructKind::Decided { suspended: Some(flow), .. }, _)) => {
                self.control.flow = flow;
                self.end_block();
            }
            _ => self.end_block(),
        }
    }

    fn begin(&mut self, kind: ConstructKind, depth: usize, flag: Var) -> Label {
        self.control.constructs.push(Construct { kind, depth, flag });
        Label { construct: self.control.constructs.len() as u32 - 1, is_repeat: false }
    }

    /// Pops the innermost construct, and says whether any exit to it used a flag.
    fn end(&mut self) -> (Construct, bool) {
        let mut construct = self.control.constructs.pop().expect("every end has its begin");
        if self.has_failed() {
            construct.kind = ConstructKind::Inert;
        }
        let (index, before) = (self.control.constructs.len() as u32, self.control.flagged.len());
        self.control.flagged.retain(|label| label.construct != index);
        (construct, self.control.flagged.len() != before)
    }

    fn enter_decided_arm(&mut self, matches: bool) {
        let Some(Construct { kind: ConstructKind::Decided { has_run, suspended, .. }, .. }) =
            self.control.constructs.last_mut()
        else {
            return;
        };
        let flow = suspended.take().unwrap_or(self.control.flow);
        let runs = matches && !*has_run;
        *has_run |= runs;
        (*suspended, self.control.flow) =
            if runs { (None, flow) } else { (Some(flow), Flow::Left) };
    }
}
