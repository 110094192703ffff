//! Guesses how many iterations a loop takes, by evaluating its test and its step on trial.

use ferrofx_base::{Features, Stage};
use ferrofx_ir::{Kind, Op, Operand};
use ferrofx_sema::hir::{BinaryOp, ExprId, ExprKind, Loop, LoopHint, LoopId};

use super::Walker;
use crate::Result;
use crate::journal::Rewind;
use crate::policy::{Count, Wish};

/// A test may call a function with a loop in it. Guessing recurses, so it goes only this deep.
const NESTED_GUESSES: u32 = 3;

impl Walker<'_, '_> {
    pub(super) fn guess_count(&mut self, id: LoopId) -> Result<Count> {
        let looping = &self.unit[id];
        let Some(condition) = looping.condition else { return Ok(Count::Unknown) };
        if looping.tests_last || self.guesses == NESTED_GUESSES {
            let is_literal = matches!(self.unit[condition].kind, ExprKind::Literal(_));
            return Ok(if is_literal && looping.tests_last {
                Count::About(1)
            } else {
                Count::Known
            });
        }
        let next = self.builder().body().insts.next_id();
        let mark = self.mark(next);
        self.guesses += 1;
        let count = self.count_from_first_test(looping, condition);
        self.guesses -= 1;
        self.rewind(mark);
        count
    }

    fn count_from_first_test(&mut self, looping: &Loop, condition: ExprId) -> Result<Count> {
        let holds = self.scalar(condition)?;
        let count = match self.values().known(holds) {
            Some(0) => Count::About(0),
            Some(_) => self
                .linear_count(looping, condition)
                .or_else(|| self.ends_after_a_step(looping, condition).then_some(1))
                .map_or(Count::Known, Count::About),
            None if self.has(Features::COUNTED_LOOPS) => {
                self.uniform_count(looping, holds).unwrap_or(Count::Unknown)
            }
            None => Count::Unknown,
        };
        if matches!((count, looping.hint), (Count::Unknown, LoopHint::Unroll(_))) {
            // Its bound may be the counter of a loop around it.
            self.places.wish(holds, Wish::Strong);
        }
        Ok(count)
    }

    /// The first component of an expression's value.
    fn scalar(&mut self, id: ExprId) -> Result<Operand> {
        let start = self.values().stack.len();
        self.run(|walker| walker.value(id))?;
        self.values().stack.truncate(start + 1);
        Ok(self.values().pop(1))
    }

    fn uniform_count(&mut self, looping: &Loop, first_test: Operand) -> Option<Count> {
        let bound = self.uniform_above(first_test, 0.0)?;
        if let (Some(step), Some(condition)) = (looping.step, looping.condition) {
            self.evaluate(step).ok()?;
            let second_test = self.scalar(condition).ok()?;
            self.uniform_above(second_test, 1.0).filter(|&same| same == bound)?;
        }
        let variable =
            self.places.uniforms.variable_of(self.places.values.builder.body(), bound)?;
        let has = |letter| variable.registers.iter().any(|register| register.0 == letter);
        Some(Count::Uniform { needs_loop: has(b'i') && !has(b'c') })
    }

    /// The `n` of a test `counter < n`, if it is an integer that is read straight from a uniform.
    fn uniform_above(&self, test: Operand, counter: f64) -> Option<Operand> {
        let body = self.places.values.builder.body();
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
        self.evaluate(step).ok()?;
        let iterations = gap / (gap - (self.number(right)? - self.number(left)?));
        match test {
            Less | Greater | NotEqual if iterations >= 0.0 => Some(iterations.ceil() as u32),
            LessEqual | GreaterEqual if iterations >= 0.0 => Some((iterations + 1.0) as u32),
            _ => None,
        }
    }

    /// As when the counter starts at a thread's index, and the group has as many threads as there are items.
    fn ends_after_a_step(&mut self, looping: &Loop, condition: ExprId) -> bool {
        let step = looping.step.filter(|_| self.places.profile.stage == Stage::Compute);
        step.is_some_and(|step| self.evaluate(step).is_ok())
            && self.scalar(condition).is_ok_and(|holds| self.places.values.known(holds) == Some(0))
    }

    fn number(&mut self, id: ExprId) -> Option<f64> {
        let value = self.scalar(id).ok()?;
        self.value_of(value)
    }

    fn value_of(&self, value: Operand) -> Option<f64> {
        match self.places.values.builder.body().kind_of(value) {
            Kind::Int => self.places.values.known(value).map(|bits| (bits as i32).into()),
            Kind::Float => self.places.values.known_float(value).map(f64::from),
            _ => None,
        }
    }
}
