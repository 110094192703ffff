//! Guesses how many turns a loop takes, so that hopeless unrolling is not tried.

use ferrofx_base::Stage;
use ferrofx_ir::{Kind, Op, Operand};

use super::loops::Wish;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{BinaryOp, ExprId, ExprKind, Loop, LoopHint, LoopId};

#[derive(Clone, Copy)]
pub(super) enum Count {
    /// The first test depends on run-time values, or there is no test.
    Unknown,
    /// It counts from 0 by 1 up to an integer uniform, which Direct3D 9 can hold in an `i#`.
    Uniform {
        /// Whether the source gave the uniform an `i#` and no `c#`.
        needs_loop: bool,
    },
    /// The first test is decided.
    Known,
    /// If the body leaves the counter alone.
    About(u32),
}

impl Lowerer<'_, '_> {
    pub(super) fn guess_count(&mut self, id: LoopId) -> Result<Count> {
        let looping = &self.unit[id];
        let Some(condition) = looping.condition else { return Ok(Count::Unknown) };
        if looping.tests_last {
            let is_literal = matches!(self.unit[condition].kind, ExprKind::Literal(_));
            return Ok(if is_literal { Count::About(1) } else { Count::Known });
        }
        let before = self.snapshot();
        let holds = self.vector(condition)?;
        let count = match self.known(holds) {
            Some(0) => Count::About(0),
            Some(_) => self
                .linear_count(looping, condition)
                .or_else(|| self.ends_after_a_step(looping, condition).then_some(1))
                .map_or(Count::Known, Count::About),
            None if self.is_legacy => self.uniform_count(looping, holds).unwrap_or(Count::Unknown),
            None => Count::Unknown,
        };
        if matches!((count, looping.hint), (Count::Unknown, LoopHint::Unroll(_))) {
            // Its bound may be the counter of a loop around it.
            self.wish(holds, Wish::Strong);
        }
        self.restore(id, *before);
        Ok(count)
    }

    fn uniform_count(&mut self, looping: &Loop, first_test: Operand) -> Option<Count> {
        let bound = self.uniform_above(first_test, 0.0)?;
        if let (Some(step), Some(condition)) = (looping.step, looping.condition) {
            self.eval_for_effect(step).ok()?;
            let second_test = self.vector(condition).ok()?;
            self.uniform_above(second_test, 1.0).filter(|&same| same == bound)?;
        }
        let variable =
            self.pipeline.0.as_ref()?.uniforms.variable_of(self.builder.body(), bound)?;
        let has = |letter| variable.registers.iter().any(|register| register.0 == letter);
        Some(Count::Uniform { needs_loop: has(b'i') && !has(b'c') })
    }

    /// The `n` of a test `counter < n`, if it is an integer that is read straight from a uniform.
    fn uniform_above(&self, test: Operand, counter: f64) -> Option<Operand> {
        let body = self.builder.body();
        let test = body.origin(test, 0);
        let arg = |lane: Operand, at| body.origin(body[lane].arg(at).through(lane), 0);
        let bound = match body[test].op {
            Op::FLt | Op::SLt | Op::ULt if self.value_of(arg(test, 0))? == counter => arg(test, 1),
            // `0 < n`, for an unsigned `n`.
            Op::INe if counter == 0.0 && self.value_of(arg(test, 1))? == 0.0 => arg(test, 0),
            _ => return None,
        };
        let is_converted = matches!(body[bound].op, Op::SToF | Op::UToF);
        let bound = if is_converted { arg(bound, 0) } else { bound };
        (body[bound].op == Op::LoadConstant && body.kind_of(bound) == Kind::Int).then_some(bound)
    }

    /// From how much one step narrows the gap between the two sides of the test.
    fn linear_count(&mut self, looping: &Loop, condition: ExprId) -> Option<u32> {
        use BinaryOp::*;
        let (ExprKind::Binary(test, left, right), step) =
            (self.unit[condition].kind, looping.step?)
        else {
            return None;
        };
        let ExprKind::Update { op: Add | Subtract, .. } = self.unit[step].kind else { return None };
        let gap = self.number(right)? - self.number(left)?;
        self.eval_for_effect(step).ok()?;
        let turns = gap / (gap - (self.number(right)? - self.number(left)?));
        match test {
            Less | Greater | NotEqual if turns >= 0.0 => Some(turns.ceil() as u32),
            LessEqual | GreaterEqual if turns >= 0.0 => Some((turns + 1.0) as u32),
            _ => None,
        }
    }

    /// As when the counter starts at a thread's index, and the group has as many threads as there are items.
    fn ends_after_a_step(&mut self, looping: &Loop, condition: ExprId) -> bool {
        let step = looping.step.filter(|_| self.profile.stage == Stage::Compute);
        step.is_some_and(|step| self.eval_for_effect(step).is_ok())
            && self.vector(condition).is_ok_and(|holds| self.known(holds) == Some(0))
    }

    fn number(&mut self, id: ExprId) -> Option<f64> {
        let value = self.vector(id).ok()?;
        self.value_of(value)
    }

    fn value_of(&self, value: Operand) -> Option<f64> {
        match self.builder.body().kind_of(value) {
            Kind::Int => self.known(value).map(|bits| (bits as i32).into()),
            Kind::Float => self.known_float(value).map(f64::from),
            _ => None,
        }
    }
}
