//! Guesses how many turns a loop takes, so that hopeless unrolling is not tried.

use ferrofx_ir::Kind;

use super::loops::Wish;
use super::{Lowerer, Result};
use crate::hir::{BinaryOp, ExprId, ExprKind, Loop, LoopHint, LoopId};

#[derive(Clone, Copy)]
pub(super) enum Count {
    /// The first test depends on run-time values, or there is no test.
    Unknown,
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
            Some(_) => self.linear_count(looping, condition).map_or(Count::Known, Count::About),
            None => Count::Unknown,
        };
        if matches!((count, looping.hint), (Count::Unknown, LoopHint::Unroll(_))) {
            // Its bound may be the counter of a loop around it.
            self.wish(holds, Wish::Strong);
        }
        self.restore(id, *before);
        Ok(count)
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

    fn number(&mut self, id: ExprId) -> Option<f64> {
        let value = self.vector(id).ok()?;
        match self.builder.body().kind_of(value) {
            Kind::Int => self.known(value).map(|bits| (bits as i32).into()),
            Kind::Float => self.known_float(value).map(f64::from),
            _ => None,
        }
    }
}
