//! Decides how each loop is counted, and whether it can `break`.

use ferrofx_base::Code;
use ferrofx_ir::{Body, Op, Operand, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Count, Counted, MOST_ITERATIONS, Planner};
use crate::sm1::Result;

type Counts = SmallVec<[Count; 2]>;

pub struct LoopPlan {
    /// The test that the counts replace.
    pub counted: Option<Counted>,
    /// That of each `rep` that the loop takes, the outermost first.
    pub counts: Counts,
    /// Whether a mask stands for its `break`s.
    pub is_masked: bool,
}

impl LoopPlan {
    /// For a loop without a counted test, the `Param` that each lane becomes in the next iteration. When the count
    /// runs out, a result that an exit would have taken from such a lane takes that `Param`.
    pub fn passed_on(&self, body: &Body, opener: Value) -> FxHashMap<Operand, Operand> {
        let mut passed_on = FxHashMap::default();
        if let Some(repeat) =
            exits(body, opener, Op::Continue).last().filter(|_| self.counted.is_none())
        {
            for param in body.params(opener) {
                for lane in body.live[param].iter() {
                    passed_on
                        .insert(body.incoming(repeat, param, lane), body.whole(param).lane(lane));
                }
            }
        }
        passed_on
    }

    /// The `Break` whose values are the results when the count runs out.
    pub fn last_exit(&self, body: &Body, opener: Value) -> Option<Value> {
        self.counted.map(|counted| counted.exit).or_else(|| exits(body, opener, Op::Break).next())
    }
}

/// The `Break`s or `Continue`s of a loop.
pub fn exits(body: &Body, opener: Value, op: Op) -> impl Iterator<Item = Value> {
    let inside = (opener.0..body[opener].imm).map(Value);
    inside.filter(move |&exit| body[exit].op == op && body[exit].link() == opener)
}

impl Planner<'_> {
    pub(super) fn plan_loop(&self) -> Result<LoopPlan> {
        let (mut counted, contents) = (self.counted(self.at), self.contents[self.at]);
        let breaks = contents.breaks > u32::from(counted.is_some());
        let has_dynamic_flow = self.machine.dynamic_flow;
        let is_masked =
            breaks && (contents.gradient.is_some() || !has_dynamic_flow && counted.is_some());
        if is_masked && contents.continues > 1 {
            return Err(self.error(
                Code::GradientInLoopWithBreak,
                "this loop takes a gradient, so it cannot have both `break` and `continue`",
            ));
        }
        let counts = self.plan_counts(&mut counted, breaks && !is_masked)?;
        // A count that needs its test kept makes that a `break`.
        let is_masked = is_masked || counted.is_none() && contents.gradient.is_some();
        Ok(LoopPlan { counted, counts, is_masked })
    }

    /// `counted` is dropped if the `rep`s run past its count, so that the loop keeps its test.
    fn plan_counts(&self, counted: &mut Option<Counted>, breaks: bool) -> Result<Counts> {
        let (capabilities, profile) = (self.machine, self.shader.profile);
        let refusal = |why: &str| {
            self.error(
                Code::CannotUnroll,
                format!("this loop cannot be unrolled, and {profile} has {why}"),
            )
        };
        if capabilities.loop_depth == 0 {
            return Err(refusal("no loops"));
        }
        if breaks && !capabilities.dynamic_flow {
            return Err(refusal(
                "only loops that count from 0 to an `int` uniform, or between literals",
            ));
        }
        let counts: Counts = match counted.as_ref().map(|counted| &counted.count) {
            None => smallvec![Count::Fixed(MOST_ITERATIONS)],
            Some(&count @ Count::Uniform(_)) => smallvec![count],
            Some(&Count::Fixed(count @ ..=MOST_ITERATIONS)) => smallvec![Count::Fixed(count)],
            // As in FXC, a loop that can leave early stops where one of unknown length would.
            Some(Count::Fixed(_)) if breaks => smallvec![Count::Fixed(MOST_ITERATIONS)],
            Some(&Count::Fixed(count)) if count > MOST_ITERATIONS * MOST_ITERATIONS => {
                return Err(refusal(&format!(
                    "no loops of over {} iterations",
                    MOST_ITERATIONS * MOST_ITERATIONS
                )));
            }
            Some(&Count::Fixed(count)) => {
                let fewest = count.div_ceil(MOST_ITERATIONS);
                let exact = (fewest..=MOST_ITERATIONS).find(|outer| count % outer == 0);
                if exact.is_none() {
                    counted
                        .take()
                        .filter(|_| capabilities.dynamic_flow)
                        .ok_or_else(|| refusal("no loops of over 255 iterations"))?;
                }
                let outer = exact.unwrap_or(fewest);
                smallvec![Count::Fixed(outer), Count::Fixed(count.div_ceil(outer))]
            }
        };
        let outer: usize =
            self.open_loops.iter().map(|&it| self.flow.loop_plan(it).counts.len()).sum();
        if outer + counts.len() > capabilities.loop_depth.into() {
            return Err(refusal(&format!(
                "no loops that nest over {} deep",
                capabilities.loop_depth
            )));
        }
        Ok(counts)
    }

    /// The machines have no `continue`, so nothing may be left to run in this iteration.
    pub(super) fn check_continue(&self) -> Result<()> {
        let (body, exit, opener) = (self.body, self.at, self.body[self.at].link());
        let mut next = exit.0 + 1;
        while next < body[opener].imm {
            next = match body[Value(next)].op {
                Op::Else => body[body[Value(next)].link()].imm,
                Op::End | Op::Unreachable | Op::Nop | Op::Const | Op::Undefined => next + 1,
                _ => return Err(self.lacks("`continue`")),
            };
        }
        Ok(())
    }
}
