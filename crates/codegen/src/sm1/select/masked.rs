//! A loop that takes gradients cannot have a `break`. It runs all its iterations instead, and a mask keeps
//! the results of the iteration in which each pixel would have left.

use ferrofx_ir::{Op, Operand, Value};

use super::Selector;
use super::lanes::{ONE, X};
use super::truth::Truths;
use crate::machine::{Move, Scalar, Var};

pub(super) struct Masked {
    /// Holds 1 at the top of each iteration that still counts.
    counts: Var,
    /// Whether this iteration still counts, at the point that selection has reached.
    pub is_active: Truths,
    /// For each live slot of the results: its variable, and its value so far.
    kept: Vec<(usize, Var, Scalar)>,
    /// The `Continue`, once it is passed.
    pub repeat: Option<Value>,
}

impl Selector<'_> {
    /// `first` gives the value of a slot if the loop has no iteration at all.
    pub(super) fn begin_mask(
        &mut self,
        slots: &[(usize, Var)],
        first: impl Fn(&Self, usize) -> Option<Operand>,
    ) -> Masked {
        let counts = self.code.new_vars(X)[0];
        let (mut moves, mut kept) = (vec![Move { to: counts, from: Some(ONE) }], Vec::new());
        for &(slot, _) in slots {
            let (var, value) = (
                self.code.new_vars(X)[0],
                first(self, slot).map_or(ONE, |lane| self.plain_number(lane)),
            );
            moves.push(Move { to: var, from: Some(value) });
            kept.push((slot, var, Scalar::var(var)));
        }
        self.code.copy(moves);
        Masked { counts, is_active: Truths::numbers([Scalar::var(counts); 4]), kept, repeat: None }
    }

    /// One lane as a number without a modifier, which a copy can move.
    fn plain_number(&mut self, lane: Operand) -> Scalar {
        let number = self.numbers(X, self.truths(lane));
        self.unmodified(X, number)[0]
    }

    /// A `Break` that is reached where `reached` holds.
    pub(super) fn leave_by_mask(&mut self, mask: &mut Masked, exit: Value, reached: Truths) {
        let leaves = self.both(X, reached, mask.is_active).lane(0);
        for (slot, _, value) in &mut mask.kept {
            let lane = self.body.args(exit)[*slot];
            if self.body[lane].op != Op::Undefined {
                let new = self.numbers(X, self.truths(lane));
                *value = self.choose(X, leaves, new, [*value; 4])[0];
            }
        }
        mask.is_active = self.both(X, reached.not(), mask.is_active).lane(0);
    }

    /// The moves that end an iteration. `last` gives the value of a slot if the count ends the loop now.
    pub(super) fn end_masked_iteration(
        &mut self,
        mask: &Masked,
        last: impl Fn(&Self, usize) -> Option<Operand>,
    ) -> Vec<Move> {
        let mut values = vec![(mask.counts, self.numbers(X, mask.is_active))];
        for &(slot, var, value) in &mask.kept {
            let mut value = [value; 4];
            if let Some(lane) = last(self, slot) {
                let new = self.numbers(X, self.truths(lane));
                value = self.choose(X, mask.is_active, new, value);
            }
            values.push((var, value));
        }
        values
            .into_iter()
            .map(|(to, value)| Move { to, from: Some(self.unmodified(X, value)[0]) })
            .collect()
    }
}

impl Masked {
    /// The variables that hold the results after the loop.
    pub(super) fn results(&self) -> impl Iterator<Item = Var> {
        self.kept.iter().map(|kept| kept.1)
    }
}
