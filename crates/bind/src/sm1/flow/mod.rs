//! Decides what becomes of each branch and loop on a Direct3D 9 machine.
//!
//! A branch is flattened, tests a `b#`, or compares two values; `branches` chooses as FXC does. A loop is one or two
//! nested `rep`s, whose count is a literal or an `i#`. Where `counting` recognises the loop's first test as a count,
//! that test goes; any other loop gets 255 iterations and keeps its `break`s. A loop that cannot have a `break`, as it
//! takes a gradient, is masked: it runs all its iterations, and keeps the results of the one that would have left.
//!
//! ```text
//! for (int i = 0; i < n; i++) { if (fog) ... }     rep i0  if b0 ... endif  endrep
//! while (x < 1) ...                                defi i0, 255, 0, 0, 0  rep i0  break_ge x, 1 ... endrep
//! ```
//!
//! The plan is a function of the shader alone, so each back end can ask for it again.

mod branches;
mod counting;
mod loops;

use std::borrow::Cow;

use ferrofx_base::{Capabilities, Code, Diagnostic, IdVec, Target};
use ferrofx_ir::{Body, Mask, Op, Operand, Shader, Ty, Value};
use rustc_hash::FxHashMap;

pub use self::branches::Branch;
use self::branches::Contents;
pub use self::counting::{Count, Counted, Counter, MOST_ITERATIONS, comparison};
pub use self::loops::{LoopPlan, exits};
use super::{Result, Uniforms};

/// The decisions, by the `If` or `Loop` that they are about.
#[derive(Default)]
pub struct ControlFlow {
    branches: FxHashMap<Value, Branch>,
    loops: FxHashMap<Value, LoopPlan>,
    /// The last value of each counter whose loop has a fixed count, or its first if it falls.
    highest_counts: FxHashMap<Value, f32>,
}

struct Planner<'a> {
    shader: &'a Shader,
    body: &'a Body,
    uniforms: &'a Uniforms<'a>,
    machine: &'static Capabilities,
    contents: IdVec<Value, Contents>,
    /// The instruction being planned.
    at: Value,
    /// The loops around it, and how many of the branches around it stay.
    open_loops: Vec<Value>,
    branch_depth: usize,
    flow: ControlFlow,
}

impl ControlFlow {
    pub fn plan(uniforms: &Uniforms<'_>) -> Result<ControlFlow> {
        let (shader, body) = (uniforms.shader, &uniforms.shader.bodies[0]);
        if !body.insts.iter().any(|inst| inst.op == Op::End) {
            return Ok(ControlFlow::default());
        }
        let mut planner = Planner {
            shader,
            body,
            uniforms,
            machine: &Target::of(shader.profile).machine,
            contents: IdVec::default(),
            at: Value(0),
            open_loops: Vec::new(),
            branch_depth: 0,
            flow: ControlFlow::default(),
        };
        planner.contents = planner.survey();
        for value in body.insts.ids() {
            planner.at = value;
            planner.instruction()?;
        }
        Ok(planner.flow)
    }

    pub fn branch(&self, opener: Value) -> Branch {
        self.branches[&opener]
    }

    pub fn loop_plan(&self, opener: Value) -> &LoopPlan {
        &self.loops[&opener]
    }

    /// The lanes that are still used when the registers do the work of the tests of flags and counts.
    pub(super) fn live_lanes<'a>(&self, body: &'a Body) -> Cow<'a, IdVec<Value, Mask>> {
        let is_replaced =
            |branch: &Branch| matches!(branch, Branch::Static { .. } | Branch::LoopTest);
        if !self.branches.values().any(is_replaced) {
            return Cow::Borrowed(&body.live);
        }
        let mut body = body.clone();
        for (&opener, _) in self.branches.iter().filter(|(_, branch)| is_replaced(branch)) {
            body.args_mut(opener)[0] = Operand::undefined(Ty::BOOL);
        }
        body.mark_live();
        Cow::Owned(body.live)
    }
}

impl Planner<'_> {
    fn instruction(&mut self) -> Result<()> {
        let inst = &self.body[self.at];
        match inst.op {
            Op::If => {
                let branch = self.plan_branch()?;
                self.branch_depth += usize::from(branch.stays());
                self.flow.branches.insert(self.at, branch);
            }
            Op::Loop => {
                let plan = self.plan_loop()?;
                self.flow.highest_counts.extend(plan.counted.and_then(|it| it.highest(self.body)));
                self.flow.loops.insert(self.at, plan);
                self.open_loops.push(self.at);
            }
            Op::End if self.body[inst.link()].op == Op::If => {
                self.branch_depth -= usize::from(self.flow.branch(inst.link()).stays());
            }
            Op::End => _ = self.open_loops.pop(),
            Op::Continue => self.check_continue()?,
            Op::Switch => return Err(self.lacks("`switch`")),
            _ => {}
        }
        Ok(())
    }

    fn innermost_loop(&self) -> Option<&LoopPlan> {
        Some(self.flow.loop_plan(*self.open_loops.last()?))
    }

    fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, self.body.span(self.at), message)
    }

    fn lacks(&self, what: &str) -> Diagnostic {
        super::lacks(self.shader.profile, self.body.span(self.at), what)
    }
}
