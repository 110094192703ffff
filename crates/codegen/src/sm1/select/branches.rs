//! Decides which branches stay. It follows FXC, as a `bool` that is branched on lives in a `b#` and any other in a `c#`.

use ferrofx_base::{CompileFlags, IdVec};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Body, Hint, Op, Operand, Sampling, Traits, Value};

use super::{Result, Selector};
use crate::sm1::uniforms::UniformScalar;

/// A branch of plain arithmetic stays from this many instructions on.
const LONG_BRANCH: u32 = 26;
/// How deep the machines nest branches.
const BRANCH_DEPTH: usize = 24;

/// What a construct holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    cost: u32,
    /// A texture read, a loop or an indexed constant.
    is_heavy: bool,
    /// A gradient of something other than an input.
    pub gradient: Option<Value>,
    /// The `Break`s and `Continue`s that leave it or, for a loop, belong to it.
    pub breaks: u32,
    pub continues: u32,
}

/// The contents of each `If` and `Loop`. It is empty if there are none.
pub(super) fn survey(body: &Body) -> IdVec<Value, Contents> {
    if !body.insts.iter().any(|inst| inst.op == Op::End) {
        return IdVec::default();
    }
    let mut all: IdVec<Value, Contents> = vec![Contents::default(); body.insts.len()].into();
    let (mut outer, mut now) = (Vec::new(), Contents::default());
    for (value, inst) in body.insts.enumerate() {
        match inst.op {
            Op::If | Op::Loop | Op::Switch => outer.push(std::mem::take(&mut now)),
            Op::End => {
                let (inner, is_loop) = (now, body[inst.link()].op != Op::If);
                all[inst.link()] = inner;
                now = outer.pop().unwrap_or_default();
                now.cost += inner.cost;
                now.is_heavy |= inner.is_heavy || is_loop;
                now.gradient = now.gradient.or(inner.gradient);
                now.breaks += if is_loop { 0 } else { inner.breaks };
                now.continues += if is_loop { 0 } else { inner.continues };
            }
            Op::Break => now.breaks += 1,
            Op::Continue => now.continues += 1,
            op => {
                now.cost += cost(body, value);
                now.is_heavy |= op.is(Traits::FETCH)
                    || op == Op::LoadTable
                    || op == Op::LoadConstant && !inst.arg(1).is_none();
                if op.is(Traits::CONVERGENT) && !differences_input(body, value) {
                    now.gradient.get_or_insert(value);
                }
            }
        }
    }
    all
}

/// About how many instructions `value` takes.
fn cost(body: &Body, value: Value) -> u32 {
    match body[value].op {
        op if op.is(Traits::FREE | Traits::CONTROL) => 0,
        Op::FAdd if body.operands(value).any(|term| body[term].op == Op::FMul) => 0,
        _ => 1,
    }
}

fn differences_input(body: &Body, gradient: Value) -> bool {
    let operand = match body[gradient].op {
        Op::Sample => Sampling::from_args(body.args(gradient)).coordinates,
        Op::DerivX | Op::DerivY => body[gradient].arg(0),
        _ => return false,
    };
    body[operand].op == Op::Input
}

pub(super) enum Branch {
    /// Both arms run, and the results are chosen afterwards.
    Flat,
    /// `if b#`, whose first arm is taken when the flag has this value.
    Static(UniformScalar, bool),
    Dynamic,
}

impl Selector<'_> {
    /// The `bool` uniform that `condition` tests, and the value for which it holds.
    fn flag_test(&self, condition: Operand) -> Option<(UniformScalar, bool)> {
        let mut lane = self.body.origin(condition, 0);
        let is_negated = self.body[lane].op == Op::Not;
        if is_negated {
            lane = self.body.origin(self.body[lane].arg(0).through(lane), 0);
        }
        let inst = Some(&self.body[lane]).filter(|inst| matches!(inst.op, Op::INe | Op::IEq))?;
        let [left, right] = [0, 1].map(|at| inst.arg(at).through(lane));
        let scalar = self.uniform_scalar(self.body.origin(left, 0))?;
        let is_flag = scalar.ty == Scalar::Bool && !scalar.is_indexed;
        (is_flag && self.body.constant(right, 0) == Some(0))
            .then_some((scalar, (inst.op == Op::INe) != is_negated))
    }

    pub(super) fn plan_branch(&self, depth: usize) -> Result<Branch> {
        let (inst, contents) = (&self.body[self.at], self.flow.contents[self.at]);
        let (capabilities, flags) = (self.target.capabilities, self.target.flags);
        let flag = self.flag_test(inst.arg(0)).filter(|_| capabilities.loop_depth > 0);
        let exits = contents.breaks + contents.continues > 0;
        if exits && self.flow.is_masked() {
            return Ok(Branch::Flat);
        }
        let must_stay = inst.hint() == Hint::Keep || exits;
        let obstacle = match flag {
            _ if depth >= BRANCH_DEPTH => Some("branches that nest this deep"),
            Some(_) => None,
            None if !capabilities.dynamic_flow => Some("branches on computed values"),
            None => contents.gradient.map(|_| "branches around the gradient of a computed value"),
        };
        if let Some(obstacle) = obstacle {
            let message = format!("{} has no {obstacle}", self.target.profile);
            return if must_stay { Err(self.error(3528, message)) } else { Ok(Branch::Flat) };
        }
        let is_asked_for =
            flags.intersects(CompileFlags::PREFER_FLOW_CONTROL | CompileFlags::SKIP_OPTIMIZATION);
        let is_worthwhile = is_asked_for || contents.is_heavy || contents.cost >= LONG_BRANCH;
        let stays = must_stay
            || inst.hint() != Hint::Flatten
                && (flag.is_some_and(|(scalar, _)| self.uniforms.reserves(scalar, b'b'))
                    || is_worthwhile && !flags.contains(CompileFlags::AVOID_FLOW_CONTROL));
        Ok(match flag {
            _ if !stays => Branch::Flat,
            Some((scalar, value)) => Branch::Static(scalar, value),
            None => Branch::Dynamic,
        })
    }
}
