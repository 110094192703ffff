//! Carries out what a loop's policy asks for, and lowers a loop as a loop.

use ferrofx_base::{Code, Diagnostic, Features, Id, Span, Stage};
use ferrofx_ir::{Hint, Label, Mask, Op, Operand, Value, Var};
use ferrofx_sema::hir::{ExprId, ExprKind, Jumps, Loop, LoopHint, LoopId, StmtKind, Unit, Write};

use super::attempt::{Attempt, Before};
use super::branches::{JumpTarget, Next};
use super::{Task, Walker};
use crate::Result;
use crate::journal::Rewind;
use crate::policy::{Action, Rolled, Unrolling};

pub(super) struct OpenLoop<'p, 'a> {
    pub id: LoopId,
    span: Span,
    /// The end of the block around it, and that block's first instruction.
    pub end: Label,
    first: Value,
    pub policy: Unrolling<'a>,
    pub attempt: Attempt,
    /// Where the attempt began, if it may be taken back.
    mark: Option<Box<Mark<'p, 'a>>>,
}

struct Mark<'p, 'a>(<Walker<'p, 'a> as Rewind>::Mark);

impl<'p, 'a> Walker<'p, 'a> {
    pub(super) fn begin_loop(&mut self, id: LoopId, span: Span) -> Result<()> {
        let values = &mut self.places.values;
        if values.trusts_constants()
            && values.profile.at_least(3, 0)
            && always_breaks(self.unit, &self.unit[id])
        {
            let message = "this loop never runs twice, as its body ends in `break`";
            values.warn(Code::LoopNeverRepeats, span, message, None);
        }
        let mut policy =
            Unrolling::new((id, &self.unit[id], span), self.copy, values.profile, values.flags);
        let (end, first) = (values.builder.begin_block(), values.builder.body().insts.next_id());
        values.loop_depth += 1;
        let action = policy.start(&self.plans);
        self.loops.push(OpenLoop {
            id,
            span,
            end,
            first,
            policy,
            attempt: Attempt::None,
            mark: None,
        });
        self.act(action)
    }

    pub(super) fn innermost_loop(&mut self) -> &mut OpenLoop<'p, 'a> {
        self.loops.last_mut().expect("a loop is open")
    }

    pub(super) fn act(&mut self, mut action: Action) -> Result<()> {
        let id = self.innermost_loop().id;
        self.innermost_loop().attempt = Attempt::None;
        while let Action::Count = action {
            let count = self.guess_count(id)?;
            action = self
                .loops
                .last_mut()
                .expect("a loop is open")
                .policy
                .after_count(count, &self.plans);
        }
        if let Action::Unroll(_) | Action::Roll { is_trial: true } = action {
            let next = self.builder().body().insts.next_id();
            self.innermost_loop().mark = Some(Box::new(Mark(self.mark(next))));
        }
        match action {
            Action::Roll { .. } => self.begin_rolled_loop(id),
            Action::Unroll(budget) => self.begin_unrolling(budget),
            Action::Keep(warning) => self.end_loop(warning),
            Action::Refuse(error) => return Err(error),
            Action::Count => unreachable!("the loop has been counted"),
        }
        Ok(())
    }

    /// Keeps or takes back the last attempt.
    pub(super) fn end_attempt(&mut self, is_kept: bool) {
        match self.innermost_loop().mark.take() {
            Some(mark) if is_kept => self.commit(mark.0),
            Some(mark) => self.rewind(mark.0),
            None => {}
        }
    }

    /// An error has come up in the innermost loop. Either another attempt begins, or the loop gives the error on.
    pub(super) fn fail_attempt(&mut self, error: Diagnostic) -> Result<()> {
        match self.innermost_loop().attempt {
            Attempt::Rolled(before) => self.weigh_rolled_loop(before, Err(error)),
            Attempt::Unrolled(attempt) if let Some(outcome) = attempt.progress.after_error() => {
                self.end_unrolling(outcome)
            }
            _ => {
                self.loops.pop();
                Err(error)
            }
        }
    }

    fn end_loop(&mut self, warning: Option<Diagnostic>) {
        let OpenLoop { id, first, .. } = self.loops.pop().expect("a loop is open");
        let values = &mut self.places.values;
        values.messages.extend(warning);
        values.loop_depth -= 1;
        if values.profile.stage == Stage::Compute {
            self.divergence.note_loop(&self.unit[id], first..values.builder.body().insts.next_id());
        }
        values.builder.end_block();
    }

    fn begin_rolled_loop(&mut self, id: LoopId) {
        let (looping, span) = (&self.unit[id], self.innermost_loop().span);
        let is_literal = |test: ExprId| matches!(self.unit[test].kind, ExprKind::Literal(_));
        let hint = match looping.hint {
            _ if self.has(Features::COUNTED_LOOPS) && looping.condition.is_none_or(is_literal) => {
                Hint::Computed
            }
            LoopHint::Loop => Hint::Keep,
            _ => Hint::None,
        };
        let carried = self.carried(looping);
        let builder = &mut self.places.values.builder;
        let opener = builder.body().insts.next_id();
        let before = Before {
            opener,
            depth: self.places.wishes.open(opener, builder.next_var()),
            cost: builder.cost(),
            gradients: builder.gradients(),
            fetches: builder.fetches(),
            kept_loops: self.kept_loops,
        };
        builder.locate(span);
        let end = builder.begin_loop(hint, carried);
        self.values().conditions += 1;
        self.innermost_loop().attempt = Attempt::Rolled(before);
        self.tasks.push(Task::EndLoop);
        self.then_end_iteration(id, end);
        self.tasks.push(Task::Body(id, end));
        if !looping.tests_last {
            self.tasks.push(Task::Test(id, end));
        }
    }

    pub(super) fn end_rolled_loop(&mut self) -> Result<()> {
        let Attempt::Rolled(before) = self.innermost_loop().attempt else {
            unreachable!("a loop of the IR is open")
        };
        self.values().conditions -= 1;
        self.builder().end_loop();
        let outcome = self.builder().check();
        self.weigh_rolled_loop(before, outcome)
    }

    fn weigh_rolled_loop(&mut self, before: Before, outcome: Result<()>) -> Result<()> {
        let (builder, interface) = (&self.places.values.builder, self.places.io.interface());
        // Shader model 6 keeps such a loop and says nothing of it, and so does a library.
        let is_kept =
            self.has(Features::DXIL) || interface.is_function() && self.has(Features::JUMPS);
        let has_gradients = outcome.is_ok() && builder.gradients() > before.gradients && !is_kept;
        let rolled = Rolled {
            opener: outcome.is_ok().then_some(before.opener),
            wish: self.places.wishes.close(before.depth),
            cost: builder.cost() - before.cost + self.outputs_from(before.opener),
            is_innermost: self.kept_loops == before.kept_loops,
            is_outermost: before.depth == 0,
            has_fetches: builder.fetches() > before.fetches,
            has_gradients,
            is_uneven: has_gradients
                && self.divergence.may_diverge(builder.body(), interface, before.opener),
        };
        self.kept_loops += 1;
        let open = self.loops.last_mut().expect("a loop is open");
        let (action, span) =
            (open.policy.after_roll(&rolled, builder.body(), &self.plans), open.span);
        open.attempt = Attempt::None;
        let is_kept = matches!(action, Action::Keep(_));
        self.end_attempt(is_kept);
        if is_kept {
            outcome?;
            self.check_termination(before.opener, span);
        }
        self.act(action)
    }

    /// The builder takes outputs to be free, but each vertex that is emitted writes them anew.
    fn outputs_from(&self, first: Value) -> u32 {
        let insts = self.places.values.builder.body().insts.iter().skip(first.index());
        match self.places.profile.stage {
            Stage::Geometry => insts.filter(|inst| inst.op == Op::Output).count() as u32,
            _ => 0,
        }
    }

    /// A loop that control never comes out of.
    fn check_termination(&mut self, opener: Value, span: Span) {
        let values = self.values();
        let body = values.builder.body();
        let after = body.insts.get(body[opener].link().index() + 1);
        // Direct3D refuses such a loop, and DXC's SPIR-V has it.
        if values.conditions == 0
            && values.unit.types.dxc_spirv.is_none()
            && after.is_some_and(|inst| inst.op == Op::Unreachable)
        {
            values.messages.push(Diagnostic::error(Code::NeverEnds, span, "this loop never ends"));
        }
    }

    pub(super) fn begin_body(&mut self, id: LoopId, end: Label) {
        self.begin_body_with(id, end, self.has(Features::JUMPS).then_some(Next::Repeat(id)));
    }

    /// Without `next`, a `continue` skips the rest of the body.
    pub(super) fn begin_body_with(&mut self, id: LoopId, end: Label, next: Option<Next>) {
        let looping = &self.unit[id];
        let next = next.unwrap_or_else(|| match looping.jumps.contains(Jumps::CONTINUE) {
            true => Next::Leave(self.builder().begin_block()),
            false => Next::Outer,
        });
        self.branches.targets.push(JumpTarget { end, next });
        self.then([Task::Statement(looping.body), Task::EndBody]);
    }

    pub(super) fn end_body(&mut self) {
        if let Some(JumpTarget { next: Next::Leave(_), .. }) = self.branches.targets.pop() {
            self.builder().end_block();
        }
    }

    /// What follows the body, and each `continue`.
    pub(super) fn then_end_iteration(&mut self, id: LoopId, end: Label) {
        if self.unit[id].tests_last {
            self.tasks.push(Task::Test(id, end));
        }
        self.tasks.push(Task::Step(id));
    }

    pub(super) fn step(&mut self, id: LoopId) {
        if let Some(step) = self.unit[id].step.filter(|_| self.is_reachable()) {
            self.record_clause(step);
            self.then([Task::Value(step), Task::Truncate(self.stack_height())]);
        }
    }

    pub(super) fn test(&mut self, id: LoopId, end: Label) {
        if let Some(condition) = self.unit[id].condition.filter(|_| self.is_reachable()) {
            self.record_clause(condition);
            self.then([Task::Value(condition), Task::ExitUnless(end)]);
        }
    }

    /// Pops a condition, and gives it.
    pub(super) fn exit_unless(&mut self, end: Label) -> Operand {
        let values = self.values();
        let holds = values.pop(1);
        values.reset_flags();
        let fails = values.unary(Op::Not, holds);
        values.builder.exit_if(fails, end);
        holds
    }

    /// The lanes that one iteration may hand to the next.
    fn carried(&mut self, looping: &Loop) -> Vec<(Var, Mask)> {
        let writes = &self.unit[looping.writes];
        let locals = writes.iter().filter_map(|write| match *write {
            Write::Local(local) if !looping.locals.range().contains(&local.index()) => {
                self.locals[self.local_index(local)?].place
            }
            _ => None,
        });
        let statics = self
            .unit
            .statics_written(writes)
            .into_iter()
            .filter_map(|id| self.places.static_place(id));
        let runs =
            locals.chain(statics).filter_map(|place| self.places.mutable_run(&place)).collect();
        self.places.changing_lanes(runs)
    }
}

/// Whether the one jump out of a plain `for` or `while` is its last statement. FXC says nothing where there are more.
fn always_breaks(unit: &Unit, looping: &Loop) -> bool {
    let StmtKind::Block(list) = unit[looping.body].kind else { return false };
    let is_plain =
        looping.hint == LoopHint::None && !looping.tests_last && looping.jumps == Jumps::BREAK;
    let Some((_, rest)) = unit[list]
        .split_last()
        .filter(|it| is_plain && matches!(unit[*it.0].kind, StmtKind::Break))
    else {
        return false;
    };
    let mut pending = rest.to_vec();
    while let Some(id) = pending.pop() {
        match unit[id].kind {
            StmtKind::Break => return false,
            StmtKind::Block(list) => pending.extend_from_slice(&unit[list]),
            StmtKind::If { then, otherwise, .. } => {
                pending.extend(otherwise.into_iter().chain([then]))
            }
            _ => {}
        }
    }
    true
}
