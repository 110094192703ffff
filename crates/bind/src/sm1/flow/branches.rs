//! Decides which branches stay. It follows FXC, as a `bool` that is branched on lives in a `b#` and any other in a `c#`.

use ferrofx_base::{Code, CompileFlags, IdVec};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Body, Hint, Op, Operand, Traits, Value};

use super::Planner;
use super::counting::Count;
use crate::sm1::{Result, UniformScalar};

/// A branch of plain arithmetic stays from this many instructions on.
const LONG_BRANCH: u32 = 26;
/// A loop's test and increment.
const COUNTER_COST: u32 = 2;
/// How deep the machines nest branches.
const BRANCH_DEPTH: usize = 24;

/// What a construct holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    cost: u32,
    /// A texture read or an indexed constant.
    is_heavy: bool,
    /// A loop whose length is not known.
    has_loop: bool,
    /// A logarithm or power, for which FXC keeps a loop that it would unroll.
    is_transcendental: bool,
    /// A gradient of something other than an input or a constant.
    pub gradient: Option<Value>,
    /// The `Break`s and `Continue`s that leave it or, for a loop, belong to it.
    pub breaks: u32,
    pub continues: u32,
}

impl Contents {
    fn add(&mut self, more: Contents) {
        self.cost = self.cost.saturating_add(more.cost);
        self.is_transcendental |= more.is_transcendental;
        self.is_heavy |= more.is_heavy;
        self.has_loop |= more.has_loop;
        self.gradient = self.gradient.or(more.gradient);
        self.breaks += more.breaks;
        self.continues += more.continues;
    }
}

impl Planner<'_> {
    /// The contents of each `If` and `Loop`, and at each `Else` and `End` those of the arm before it.
    pub(super) fn survey(&self) -> IdVec<Value, Contents> {
        let body = self.body;
        let mut all: IdVec<Value, Contents> = vec![Contents::default(); body.insts.len()].into();
        let (mut outer, mut now) = (Vec::new(), Contents::default());
        for (value, inst) in body.insts.enumerate() {
            match inst.op {
                Op::If | Op::Loop | Op::Switch => outer.push(std::mem::take(&mut now)),
                Op::Else => all[value] = std::mem::take(&mut now),
                Op::End => {
                    let (opener, is_loop) = (inst.link(), body[inst.link()].op != Op::If);
                    all[value] = std::mem::replace(&mut now, outer.pop().unwrap_or_default());
                    let mut inner =
                        if is_loop { Contents::default() } else { all[body.else_of(opener)] };
                    inner.add(all[value]);
                    all[opener] = inner;
                    now.add(if is_loop { self.seen_from_outside(opener, inner) } else { inner });
                }
                Op::Break => now.breaks += 1,
                Op::Continue => now.continues += 1,
                op => {
                    now.cost = now.cost.saturating_add(cost(body, value));
                    now.is_transcendental |= matches!(op, Op::Exp2 | Op::Log2);
                    now.is_heavy |= op.is(Traits::FETCH)
                        || op == Op::LoadTable
                        || op == Op::LoadConstant && !inst.arg(1).is_none();
                    if op.is(Traits::CONVERGENT) && !body.differences_register(value) {
                        now.gradient.get_or_insert(value);
                    }
                }
            }
        }
        all
    }

    /// What a loop that holds `inner` adds to the construct around it, as FXC would have compiled it.
    fn seen_from_outside(&self, opener: Value, inner: Contents) -> Contents {
        let outside = Contents { breaks: 0, continues: 0, ..inner };
        match self.counted(opener).filter(|_| inner.breaks == 1).map(|counted| counted.count) {
            Some(Count::Fixed(_)) if inner.is_transcendental => outside,
            Some(Count::Fixed(iterations)) => Contents {
                cost: inner.cost.saturating_sub(COUNTER_COST).saturating_mul(iterations),
                ..outside
            },
            _ => Contents { has_loop: true, ..outside },
        }
    }
}

/// What FXC takes `value` to cost, as the lengths at which it starts to keep branches show.
fn cost(body: &Body, value: Value) -> u32 {
    let reads = |op: Op| body.operands(value).any(|arg| body[arg].op == op);
    match body[value].op {
        Op::Saturate | Op::Select => 2,
        Op::FAbs => 1,
        op if op.is(Traits::FREE | Traits::CONTROL) => 0,
        // A `mad` counts as one, and a `normalize` as two.
        Op::FAdd if reads(Op::FMul) => 0,
        Op::Rsq if reads(Op::Dot) => 0,
        Op::Exp2 | Op::Log2 => 4,
        Op::Sin | Op::Cos => 5,
        _ => 1,
    }
}

#[derive(Clone, Copy)]
pub enum Branch {
    /// Both arms run, and the results are chosen afterwards.
    Flat,
    /// `if b#`, whose first arm is taken when the flag has this value. FXC may give the flag a `c#` too.
    Static {
        flag: UniformScalar,
        value: bool,
        is_also_number: bool,
    },
    Dynamic,
    /// The test of a counted loop, of which only the arm that goes on is left.
    LoopTest,
}

impl Branch {
    pub(super) fn stays(self) -> bool {
        matches!(self, Branch::Static { .. } | Branch::Dynamic)
    }
}

impl Planner<'_> {
    /// The `bool` uniform that `condition` tests, and the value for which it passes.
    fn flag_test(&self, condition: Operand) -> Option<(UniformScalar, bool)> {
        let mut lane = self.body.origin(condition, 0);
        let is_negated = self.body[lane].op == Op::Not;
        if is_negated {
            lane = self.body.origin(self.body[lane].arg(0).through(lane), 0);
        }
        let inst = Some(&self.body[lane]).filter(|inst| matches!(inst.op, Op::INe | Op::IEq))?;
        let [left, right] = [0, 1].map(|at| inst.arg(at).through(lane));
        let scalar = self.uniforms.scalar_of(self.body.origin(left, 0))?;
        let is_flag = scalar.ty == Scalar::Bool && !scalar.is_indexed;
        (is_flag && self.body.constant(right, 0) == Some(0))
            .then_some((scalar, (inst.op == Op::INe) != is_negated))
    }

    /// Whether a branch around `contents` would stay, if nothing else decides.
    fn is_worth_a_branch(&self, contents: Contents) -> bool {
        contents.is_heavy
            || contents.has_loop && self.machine.dynamic_flow
            || contents.cost >= LONG_BRANCH
    }

    /// The flag that the present branch could test in a `b#`.
    fn static_test(&self) -> Option<(UniformScalar, bool)> {
        let inst = &self.body[self.at];
        let (scalar, value) =
            self.flag_test(inst.arg(0)).filter(|_| self.machine.loop_depth > 0)?;
        let is_static = match inst.hint() {
            _ if self.uniforms.reserves(scalar, b'b') => true,
            _ if self.uniforms.reserves(scalar, b'c') => false,
            Hint::Computed => false,
            // FXC runs what follows `if (!b) return;` under `!!b`, in which it sees no flag.
            Hint::EarlyReturn if !value => self.reiterations_heavily(),
            _ => true,
        };
        is_static.then_some((scalar, value))
    }

    /// Whether the present branch is an early return, and that arm alone is worth a branch.
    fn reiterations_heavily(&self) -> bool {
        self.body[self.at].hint() == Hint::EarlyReturn
            && self.is_worth_a_branch(self.contents[self.body.else_of(self.at)])
    }

    /// Whether FXC reads the present branch's flag from a `c#` too, to choose between two reiterations.
    fn also_reads_number(&self, flag: UniformScalar) -> bool {
        let rest = self.contents[self.body[self.at].link()];
        self.reiterations_heavily()
            && !self.is_worth_a_branch(rest)
            && !self.uniforms.reserves(flag, b'b')
    }

    pub(super) fn plan_branch(&self) -> Result<Branch> {
        let (inst, contents) = (&self.body[self.at], self.contents[self.at]);
        let (capabilities, flags) = (self.machine, self.shader.flags);
        let inner = self.innermost_loop();
        if inner.and_then(|it| it.counted).is_some_and(|counted| counted.test == self.at) {
            return Ok(Branch::LoopTest);
        }
        let flag = self.static_test();
        let exits = contents.breaks + contents.continues > 0;
        if exits && inner.is_some_and(|it| it.is_masked) {
            return Ok(Branch::Flat);
        }
        let must_stay = inst.hint() == Hint::Keep || exits;
        let obstacle = match flag {
            _ if self.branch_depth >= BRANCH_DEPTH => Some("branches that nest this deep"),
            Some(_) => None,
            None if !capabilities.dynamic_flow => Some("branches on computed values"),
            None => contents.gradient.map(|_| "branches around the gradient of a computed value"),
        };
        if let Some(obstacle) = obstacle {
            let message = format!("{} has no {obstacle}", self.shader.profile);
            return if must_stay {
                Err(self.error(Code::BranchNotPossible, message))
            } else {
                Ok(Branch::Flat)
            };
        }
        let is_asked_for =
            flags.intersects(CompileFlags::PREFER_FLOW_CONTROL | CompileFlags::SKIP_OPTIMIZATION);
        let is_worthwhile = is_asked_for || self.is_worth_a_branch(contents);
        let stays = must_stay
            || inst.hint() == Hint::KeptReturn
            || inst.hint() != Hint::Flatten
                && (flag.is_some_and(|(scalar, _)| self.uniforms.reserves(scalar, b'b'))
                    || is_worthwhile && !flags.contains(CompileFlags::AVOID_FLOW_CONTROL));
        Ok(match flag {
            _ if !stays => Branch::Flat,
            Some((flag, value)) => {
                Branch::Static { flag, value, is_also_number: self.also_reads_number(flag) }
            }
            None => Branch::Dynamic,
        })
    }
}
