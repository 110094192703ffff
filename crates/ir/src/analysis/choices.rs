//! Comparisons of a value that selects and branches choose.
//!
//! A mode that is -1, 1 or 4 on every path is never 2, though its range allows that. So each alternative is compared
//! on its own, and the comparison is decided if they all agree.

use smallvec::SmallVec;

use super::Analysis;
use crate::{Op, Operand, Value};

/// How many selects, results and alternatives one question may visit.
const BUDGET: usize = 48;
/// How many results are stepped over to find their construct.
const RESULTS: usize = 256;

impl Analysis<'_> {
    /// As [`Analysis::compare`], where one lane is a choice and the other a constant.
    pub fn compare_choices(self, op: Op, a: Operand, b: Operand) -> Option<bool> {
        let body = self.body;
        let mut sides = [a, b].map(|side| body.origin(side, 0));
        let is_choice = |lane: Operand| matches!(body[lane].op, Op::Select | Op::Result);
        let side =
            (0..2).find(|&at| is_choice(sides[at]) && body[sides[1 - at]].op == Op::Const)?;
        let kind = body.kind_of(sides[side]);
        let (mut pending, mut answer) =
            (SmallVec::<[Operand; 16]>::from_slice(&[sides[side]]), None);
        for _ in 0..BUDGET {
            let Some(lane) = pending.pop().map(|lane| body.origin(lane, 0)) else { return answer };
            match body[lane].op {
                // An exit may hand over the bits of another kind.
                _ if body.kind_of(lane) != kind => return None,
                Op::Select => pending.extend([1, 2].map(|at| body[lane].arg(at).through(lane))),
                Op::Result => {
                    let yields = self.yields_to(lane.value())?;
                    pending.extend(
                        yields.map(|exit| body.incoming(exit, lane.value(), lane.source(0))),
                    );
                }
                _ => {
                    sides[side] = lane;
                    // Past a branch, FXC no longer takes a value to be finite.
                    let found = Analysis { assumes_finite: false, ..self }
                        .compare(op, sides[0], sides[1])?;
                    if *answer.get_or_insert(found) != found {
                        return None;
                    }
                }
            }
        }
        None
    }

    /// The exits that set `result`, if it is that of a branch.
    fn yields_to(self, result: Value) -> Option<impl Iterator<Item = Value>> {
        let body = self.body;
        let end =
            (0..result.0).rev().take(RESULTS).map(Value).find(|&it| body[it].op != Op::Result)?;
        let opener = body[end].link();
        (body[opener].op == Op::If).then(|| {
            let exits = [body.else_of(opener), end].map(|marker| Value(marker.0 - 1));
            exits.into_iter().filter(move |&exit| body[exit].op == Op::Yield)
        })
    }
}
