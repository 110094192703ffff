//! Control flow: the constructs that are open, their results, and branches.

use ferrofx_bind::sm1::{Branch, comparison};
use ferrofx_d3d::sm1::{Comparison, Opcode};
use ferrofx_ir::{Mask, Op, Operand, Value};
use smallvec::SmallVec;

use super::Selector;
use super::lanes::{X, ZERO, negate};
use super::loops::Loop;
use super::truth::{Form, Truths};
use crate::machine::{Move, Role, Rules, Scalar, Source, Var};
use crate::sm1::code::{FixedRegister, Node, Operation, whole};

pub(super) struct Flow {
    frames: Vec<Frame>,
    pub loops: Vec<Loop>,
    /// Whether the results of each arm so far can still be read.
    open_arms: Vec<bool>,
    arm: u32,
}

struct Frame {
    opener: Value,
    outer_arm: u32,
    shape: Shape,
    /// Those passed so far, where the branch leaves no trace.
    yields: SmallVec<[Value; 2]>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// A branch of which both arms run, and when the present one counts.
    Flat(Truths),
    Branch,
    /// The test of a counted loop, of which only the arm that goes on is left.
    Test,
    Loop,
}

impl Flow {
    pub(super) fn new() -> Flow {
        Flow { frames: Vec::new(), loops: Vec::new(), open_arms: vec![true], arm: 0 }
    }

    pub(super) fn arm(&self) -> u32 {
        self.arm
    }

    pub(super) fn is_open(&self, arm: u32) -> bool {
        self.open_arms[arm as usize]
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.frames.is_empty()
    }

    /// What must hold for the present arm to count, by the flattened branches after `start`.
    pub(super) fn branch_predicates(&self, start: Value) -> Vec<Truths> {
        let predicate = |frame: &Frame| match frame.shape {
            Shape::Flat(predicate) if frame.opener > start => Some(predicate),
            _ => None,
        };
        self.frames.iter().filter_map(predicate).collect()
    }

    /// What must hold for an effect to count.
    pub(super) fn predicates(&self) -> Vec<Truths> {
        let mut predicates = self.branch_predicates(Value(0));
        predicates
            .extend(self.loops.iter().filter_map(|inner| Some(inner.mask.as_ref()?.is_active)));
        predicates
    }

    pub(super) fn is_unused_counter(&self, value: Value) -> bool {
        self.loops.last().and_then(|inner| inner.unused).is_some_and(|parts| parts.contains(&value))
    }

    pub(super) fn push_loop(&mut self, opener: Value) {
        self.push(opener, Shape::Loop);
    }

    fn push(&mut self, opener: Value, shape: Shape) {
        let is_real = matches!(shape, Shape::Branch | Shape::Loop);
        self.frames.push(Frame { opener, outer_arm: self.arm, shape, yields: SmallVec::new() });
        if is_real {
            self.begin_arm();
        }
    }

    fn begin_arm(&mut self) {
        self.arm = self.open_arms.len() as u32;
        self.open_arms.push(true);
    }

    fn end_arm(&mut self) {
        self.open_arms[self.arm as usize] = false;
    }
}

impl Selector<'_> {
    pub(super) fn control(&mut self) {
        match self.body[self.at].op {
            Op::If => self.begin_if(),
            Op::Else => self.begin_else(),
            Op::Loop => self.begin_loop(),
            Op::Yield => self.leave_arm(),
            Op::Break => self.leave_loop(),
            Op::Continue => self.repeat(),
            Op::End => self.end(),
            _ => {}
        }
    }

    pub(super) fn mark(&mut self, op: impl Into<Operation>, role: Role, sources: &[Source]) {
        self.code.push(Node::new(op.into(), role, Rules::empty()), sources);
    }

    /// Gives new variables to `Result`s or `Param`s.
    pub(super) fn declare(&mut self, targets: impl Iterator<Item = Value>) {
        for target in targets.filter(|&target| !self.body.live[target].is_empty()) {
            self.values[target] =
                Truths::numbers(self.code.new_vars(self.body.live[target]).map(Scalar::var));
        }
    }

    /// The slot and the variable of each live lane of `targets`.
    pub(super) fn slots(&self, targets: impl Iterator<Item = Value>) -> Vec<(usize, Var)> {
        let lanes = |target: Value| {
            let slot = move |lane: usize| {
                (self.body[target].imm as usize + lane, Var(self.values[target].lanes[lane].lane))
            };
            self.body.live[target].iter().map(slot)
        };
        targets.filter(|&target| !self.flow.is_unused_counter(target)).flat_map(lanes).collect()
    }

    /// Sets variables to single lanes, all at once.
    pub(super) fn assign(&mut self, pairs: &[(Var, Operand)]) {
        let moves = self.moves(pairs);
        self.code.copy(moves);
    }

    pub(super) fn moves(&mut self, pairs: &[(Var, Operand)]) -> Vec<Move> {
        let mut moves = Vec::with_capacity(pairs.len());
        for chunk in pairs.chunk_by(|a, b| a.1.value() == b.1.value()).flat_map(|run| run.chunks(4))
        {
            let parts: SmallVec<[Operand; 4]> = chunk.iter().map(|pair| pair.1).collect();
            let mask = Mask::first(chunk.len());
            let lanes = self.numbers(mask, self.compose(&parts));
            let lanes = self.unmodified(mask, lanes);
            moves.extend(chunk.iter().zip(lanes).map(|(&(to, from), lane)| Move {
                to,
                from: (self.body[from].op != Op::Undefined).then_some(lane),
            }));
        }
        moves
    }

    pub(super) fn incoming(
        &self,
        exit: Value,
        targets: impl Iterator<Item = Value>,
    ) -> Vec<(Var, Operand)> {
        self.slots(targets)
            .into_iter()
            .map(|(slot, var)| (var, self.body.args(exit)[slot]))
            .collect()
    }

    fn begin_if(&mut self) {
        let (opener, condition) = (self.at, self.body[self.at].arg(0));
        match self.control_flow.branch(opener) {
            Branch::LoopTest => {
                let second = self.body.else_of(opener);
                let counted = self
                    .flow
                    .loops
                    .last()
                    .and_then(|it| self.control_flow.loop_plan(it.opener).counted);
                if counted.is_some_and(|counted| counted.exit < second) {
                    self.at = second;
                }
                return self.flow.push(opener, Shape::Test);
            }
            Branch::Flat => {
                let predicate = self.truths(condition).lane(0);
                self.flow.push(opener, Shape::Flat(predicate));
                return;
            }
            Branch::Static { flag, value, .. } => {
                let flag = whole(&mut self.code, FixedRegister::Uniform(flag.as_flag()));
                let comparison = (!value).then_some(Comparison::Equal);
                self.mark(Operation { comparison, ..Opcode::If.into() }, Role::If, &[flag]);
            }
            Branch::Dynamic => {
                let (comparison, sides) = self.test(condition);
                let op = Operation { comparison: Some(comparison), ..Opcode::IfC.into() };
                self.mark(op, Role::If, &sides.map(|side| Source::splat(side).at(X)));
            }
        }
        self.declare(self.body.results(opener));
        self.flow.push(opener, Shape::Branch);
    }

    /// A comparison of two lanes that passes when `condition` does.
    fn test(&self, condition: Operand) -> (Comparison, [Scalar; 2]) {
        let lane = self.body.origin(condition, 0);
        if let Some(comparison) = comparison(self.body[lane].op) {
            return (
                comparison,
                [0, 1].map(|at| self.lanes(self.body[lane].arg(at).through(lane))[0]),
            );
        }
        let Truths { lanes, forms } = self.truths(lane);
        match forms[0] {
            Form::Number => (Comparison::NotEqual, [lanes[0], negate(lanes)[0]]),
            Form::Inverse => (Comparison::Equal, [lanes[0], negate(lanes)[0]]),
            Form::NotNegative => (Comparison::GreaterEqual, [lanes[0], ZERO]),
            Form::Negative => (Comparison::Less, [lanes[0], ZERO]),
        }
    }

    fn begin_else(&mut self) {
        let Some(frame) = self.flow.frames.last_mut() else { return };
        match &mut frame.shape {
            Shape::Flat(predicate) => *predicate = predicate.not(),
            Shape::Test => self.at = Value(self.body[frame.opener].imm - 1),
            Shape::Branch | Shape::Loop => {
                self.flow.end_arm();
                self.flow.begin_arm();
                self.mark(Opcode::Else, Role::Else, &[]);
            }
        }
    }

    fn leave_arm(&mut self) {
        let exit = self.at;
        let Some(frame) = self.flow.frames.last_mut() else { return };
        match frame.shape {
            Shape::Flat(_) | Shape::Test => frame.yields.push(exit),
            Shape::Branch | Shape::Loop => {
                let results = self.body.results(frame.opener);
                self.assign(&self.incoming(exit, results));
            }
        }
    }

    fn end(&mut self) {
        let Some(Frame { opener, outer_arm, shape, yields }) = self.flow.frames.pop() else {
            return;
        };
        match shape {
            Shape::Branch => self.mark(Opcode::EndIf, Role::EndIf, &[]),
            Shape::Loop => self.end_loop(),
            Shape::Flat(_) | Shape::Test => self.join(opener, shape, &yields),
        }
        if self.flow.arm != outer_arm {
            self.flow.end_arm();
            self.flow.arm = outer_arm;
        }
    }

    /// The results of a branch that left no trace in the code.
    fn join(&mut self, opener: Value, shape: Shape, yields: &[Value]) {
        let body = self.body;
        for result in body.results(opener) {
            let slots =
                body[result].imm as usize..body[result].imm as usize + body[result].ty.lanes();
            let arm = |exit: Value| self.compose(&body.args(exit)[slots.clone()]);
            self.values[result] = match (shape, yields) {
                (Shape::Flat(is_second), &[first, second]) => {
                    self.choose_truths(body.live[result], is_second, arm(second), arm(first))
                }
                (_, &[only]) => arm(only),
                _ => continue,
            };
        }
    }
}
