//! Lowers a loop one iteration after another, for as long as its [`Progress`] allows.

use ferrofx_sema::hir::Jumps;

use super::attempt::{Attempt, Counts, Unrolled};
use super::{Task, Walker};
use crate::Result;
use crate::policy::{Budget, Iteration, Outcome, Overrun, Progress};

impl Walker<'_, '_> {
    pub(super) fn begin_unrolling(&mut self, budget: Budget) {
        let (progress, now) = (Progress::new(budget, self.places.profile), self.counts());
        let attempt = Unrolled { progress, copy: self.copy, at_start: now, at_iteration: now };
        self.innermost_loop().attempt = Attempt::Unrolled(attempt);
        self.tasks.push(Task::Iterate);
    }

    pub(super) fn iterate(&mut self) -> Result<()> {
        let (progress, looping) = (self.attempt().progress, &self.unit[self.innermost_loop().id]);
        if progress.is_cut_off() {
            return self.end_unrolling(Outcome::Unrolled);
        }
        let is_tested = (progress.done > 0 || !looping.tests_last) && self.is_reachable();
        let Some(condition) = looping.condition.filter(|_| is_tested) else {
            return self.begin_iteration();
        };
        self.record_clause(condition);
        self.then([Task::Value(condition), Task::Tested]);
        Ok(())
    }

    pub(super) fn after_test(&mut self) -> Result<()> {
        let end = self.innermost_loop().end;
        let holds = self.exit_unless(end);
        if self.values().known(holds).is_none() {
            if let Some(outcome) = self.attempt().progress.after_unknown_test() {
                return self.end_unrolling(outcome);
            } else if self.builder().analysis().decide(holds) == Some(false) {
                return self.end_unrolling(Outcome::Unrolled);
            }
            self.values().conditions = self.attempt().at_start.reach.conditions + 1;
        }
        self.begin_iteration()
    }

    fn begin_iteration(&mut self) -> Result<()> {
        if !self.is_reachable() {
            return self.end_unrolling(Outcome::Unrolled);
        }
        let (id, end, now) = (self.innermost_loop().id, self.innermost_loop().end, self.counts());
        let may_have_ended =
            self.builder().may_have_exited(end) || self.unit[id].jumps.contains(Jumps::RETURN);
        let attempt = self.attempt();
        if let Some(outcome) = attempt.progress.before_iteration(may_have_ended) {
            return self.end_unrolling(outcome);
        }
        attempt.at_iteration = now;
        self.copy = attempt.copy.iteration(id, attempt.progress.done);
        self.then([Task::Step(id), Task::Iterated]);
        self.begin_body_with(id, end, None);
        Ok(())
    }

    pub(super) fn after_iteration(&mut self) -> Result<()> {
        let (looping, now) = (&self.unit[self.innermost_loop().id], self.counts());
        let Unrolled { at_start, at_iteration: before, .. } = *self.attempt();
        let seen = Iteration {
            total_cost: now.cost - at_start.cost,
            has_errors: now.deferred_errors > at_start.deferred_errors,
            overrun: Overrun::of(looping, before.reach, &self.places.overruns[before.overruns..]),
            is_open_ended: looping.condition.is_none()
                || now.reach.conditions > at_start.reach.conditions,
            only_fetches: now.fetches > before.fetches && now.gradients == before.gradients,
        };
        match self.attempt().progress.after_iteration(&seen) {
            Some(outcome) => self.end_unrolling(outcome),
            None => self.iterate(),
        }
    }

    pub(super) fn end_unrolling(&mut self, outcome: Outcome) -> Result<()> {
        let Unrolled { copy, at_start, progress, .. } = *self.attempt();
        (self.copy, self.places.values.conditions) = (copy, at_start.reach.conditions);
        self.end_attempt(outcome == Outcome::Unrolled);
        let open = self.loops.last_mut().expect("a loop is open");
        let action = open.policy.after_unroll(outcome, &mut self.plans);
        let warning = open.policy.futility(outcome, progress.done);
        self.act(action)?;
        let values = self.values();
        if values.trusts_constants() {
            values.messages.extend(warning);
        }
        Ok(())
    }

    fn attempt(&mut self) -> &mut Unrolled {
        match &mut self.innermost_loop().attempt {
            Attempt::Unrolled(attempt) => attempt,
            _ => unreachable!("the loop is being unrolled"),
        }
    }

    fn counts(&self) -> Counts {
        let values = &self.places.values;
        Counts {
            reach: self.places.reach(),
            cost: values.builder.cost(),
            fetches: values.builder.fetches(),
            gradients: values.builder.gradients(),
            deferred_errors: values.deferred_errors,
            overruns: self.places.overruns.len(),
        }
    }
}
