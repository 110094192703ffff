//! Which loops are unrolled, and unrolling them.
//!
//! Unless the source or the profile decides, a loop is first lowered as a loop. Its size and its
//! body's wishes then set a budget, and it is lowered again, turn by turn, until it ends or the
//! budget does.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Span, Stage, Variant, limits};
use ferrofx_ir::Label;

use super::count::Count;
use super::loops::{Rolled, Wish};
use super::makeup::{Makeup, makeup};
use super::overrun::Overrun;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{Jumps, Loop, LoopHint, LoopId};

/// What a loop's own test, exit and counter cost.
const OVERHEAD: u32 = 5;
/// A loop this cheap in each turn spends most of its time on itself, so it may grow to `LIGHT_TOTAL`.
const LIGHT_TURN: u32 = 2;
const LIGHT_TOTAL: u32 = 32;
/// The budget for keeping an array out of memory, or for making gradients well defined.
const STRONG_TOTAL: u32 = 1024;
const STRONG_TURNS: u32 = 128;
/// The same in Direct3D 9, where FXC unrolls most of what it can count.
const LEGACY_TOTAL: u32 = 4096;
const LEGACY_TURNS: u32 = 255;
/// In Direct3D 9, FXC unrolls a loop with a uniform count if an array ends it within this many iterations.
const SHORT_LOOP: u32 = 4;
/// How many more iterations a loop gets to end by itself, once some paths have run off an array.
const OVERRUN_LOOKAHEAD: u32 = 64;

/// How far unrolling may go.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    turns: u32,
    cost: u32,
    /// Whether the loop is cut off after `turns`, as `[unroll(n)]` says.
    cuts: bool,
    /// Whether it would do as a loop. Then it must be counted, and may gain no faults.
    is_optional: bool,
}

impl Budget {
    const UNLIMITED: Budget = Budget {
        turns: limits::UNROLLED_TURNS as u32,
        cost: u32::MAX,
        cuts: false,
        is_optional: false,
    };

    fn optional(turns: u32, cost: u32) -> Budget {
        Budget { turns, cost, cuts: false, is_optional: true }
    }
}

/// What became of a loop the last time. Without it, nested loops would take exponential time.
#[derive(Clone, Copy)]
pub(super) enum Plan {
    Unroll(Budget),
    /// It did not fit the budget that this wish gave it.
    Roll(Wish),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Unrolled,
    /// Its condition is not known.
    Uncounted,
    OverBudget,
    /// It has more turns than the budget, and nothing ends it sooner.
    TooLong,
    /// Its count is not known, but an array ends it after this many iterations.
    Overran(u32),
}

impl Lowerer<'_, '_> {
    pub(super) fn lower_loop(&mut self, id: LoopId, span: Span) -> Result<()> {
        if self.unit[id].is_fast && matches!(self.unit[id].hint, LoopHint::Unroll(_)) {
            return Err(Diagnostic::error(
                Code::ConflictingAttributes,
                span,
                "`[fastopt]` contradicts `[unroll]`",
            ));
        }
        let end = self.builder.begin_block();
        let first = self.builder.body().insts.next_id();
        self.loops.depth += 1;
        if !self.unroll_at_once(id, end, span)? {
            self.roll_or_unroll(id, end, span)?;
        }
        self.loops.depth -= 1;
        self.note_loop(id, first);
        self.builder.end_block();
        Ok(())
    }

    fn has_loops(&self) -> bool {
        let is_vertex = self.profile.stage == Stage::Vertex;
        !self.is_legacy || self.profile.version.0 == 3 || (is_vertex && self.profile.at_least(2, 0))
    }

    /// `vs_2_0` can only count.
    pub(super) fn has_breaks(&self) -> bool {
        !self.is_legacy
            || self.profile.version.0 == 3
            || matches!(self.profile.variant, Variant::A | Variant::Level9(3))
    }

    fn unroll_at_once(&mut self, id: LoopId, end: Label, span: Span) -> Result<bool> {
        let looping = &self.unit[id];
        let jumps_out = looping.jumps.intersects(Jumps::BREAK | Jumps::RETURN);
        let is_forced = match self.has_loops() {
            true if self.has_breaks() => false,
            true => match self.guess_count(id)? {
                Count::Uniform { .. } => false,
                Count::Unknown => true,
                Count::Known | Count::About(_) => jumps_out,
            },
            false => true,
        };
        let is_asked = matches!(looping.hint, LoopHint::Unroll(_));
        let avoids_loops = self.flags.contains(CompileFlags::AVOID_FLOW_CONTROL);
        let budget = match (looping.hint, self.loops.plans.get(&id)) {
            (LoopHint::Unroll(Some(turns @ 1..)), _) => {
                Budget { turns, cuts: true, ..Budget::UNLIMITED }
            }
            _ if is_forced => Budget::UNLIMITED,
            (_, Some(&Plan::Unroll(budget))) => budget,
            (_, Some(Plan::Roll(Wish::Need))) => return Ok(false),
            (LoopHint::Unroll(_), _) => Budget::UNLIMITED,
            (LoopHint::None, None) if avoids_loops => Budget::optional(STRONG_TURNS, u32::MAX),
            _ => return Ok(false),
        };
        // A loop of unknown length is better left a loop, unless something needs more.
        let wants_count = !self.is_legacy && !budget.cuts && !self.loops.plans.contains_key(&id);
        match self.try_unroll(id, end, budget, wants_count)? {
            Outcome::Unrolled => Ok(true),
            outcome if is_forced || (outcome == Outcome::TooLong && is_asked) => {
                let message = format!(
                    "this loop does not end within {} turns, so it cannot be unrolled",
                    budget.turns
                );
                Err(Diagnostic::error(Code::CannotUnroll, span, message)
                    .with_help("`[unroll(n)]` stops a loop after n turns"))
            }
            Outcome::Uncounted => Ok(false),
            _ => {
                self.loops.plans.insert(
                    id,
                    Plan::Roll(if budget.is_optional { Wish::None } else { Wish::Need }),
                );
                Ok(false)
            }
        }
    }

    fn roll_or_unroll(&mut self, id: LoopId, end: Label, span: Span) -> Result<()> {
        let (count, hint) = (self.guess_count(id)?, self.unit[id].hint);
        if matches!(count, Count::About(0 | 1))
            && hint != LoopHint::Loop
            && !self.loops.plans.contains_key(&id)
        {
            if self.try_unroll(id, end, Budget::optional(1, u32::MAX), true)? == Outcome::Unrolled {
                return Ok(());
            }
            self.loops.plans.insert(id, Plan::Roll(Wish::None));
        }
        let before = self.snapshot();
        let rolled = self.roll(id, span);
        let Some(budget) = self.budget(id, &rolled, count) else {
            self.commit(*before);
            return self.keep(id, &rolled, span);
        };
        self.restore(id, *before);
        if self.try_unroll(id, end, budget, false)? == Outcome::Unrolled {
            self.loops.plans.insert(id, Plan::Unroll(budget));
            self.warn_of_gradients(id, rolled.is_uneven, span);
            return Ok(());
        }
        self.loops.plans.insert(id, Plan::Roll(rolled.wish));
        let rolled = self.roll(id, span);
        self.keep(id, &rolled, span)
    }

    fn keep(&mut self, id: LoopId, rolled: &Rolled, span: Span) -> Result<()> {
        let opener = rolled.opener.clone()?;
        self.warn_of_gradients(id, rolled.is_uneven, span);
        self.check_termination(opener, span);
        Ok(())
    }

    fn warn_of_gradients(&mut self, id: LoopId, is_uneven: bool, span: Span) {
        let code = match self.unit[id].hint {
            LoopHint::None if self.is_legacy => Code::GradientInCountedLoop,
            LoopHint::None => Code::GradientInLoop,
            LoopHint::Loop => Code::GradientInKeptLoop,
            LoopHint::Unroll(_) => return,
        };
        if is_uneven {
            let message = "pixels may leave this loop at different times, which leaves its gradients undefined";
            let help = "take the gradients before the loop, and use `SampleGrad` or `SampleLevel`";
            self.messages.push(Diagnostic::warning(code, span, message).with_help(help));
        }
    }

    /// None if unrolling is not worth a try.
    fn budget(&self, id: LoopId, rolled: &Rolled, count: Count) -> Option<Budget> {
        let (is_kept, wish) = (self.unit[id].hint == LoopHint::Loop, rolled.wish);
        let prefers_loops = CompileFlags::SKIP_OPTIMIZATION | CompileFlags::PREFER_FLOW_CONTROL;
        let budget = match (wish, self.loops.plans.get(&id)) {
            (_, Some(&Plan::Roll(failed))) if failed >= wish => return None,
            _ if wish < Wish::Need && matches!(count, Count::Uniform { .. }) => {
                let makeup = makeup(self.builder.body(), *rolled.opener.as_ref().ok()?);
                let turns = match count {
                    Count::Uniform { needs_loop: true } => return None,
                    _ if wish == Wish::None || is_kept => return None,
                    _ if makeup == Makeup::Branching => 1,
                    _ if wish == Wish::Expected && rolled.has_gradients => LEGACY_TURNS,
                    _ if makeup == Makeup::Plain => SHORT_LOOP,
                    _ => 1,
                };
                // It takes one more to run off the array.
                return Some(Budget { turns: turns + 1, ..Budget::UNLIMITED });
            }
            (Wish::Expected | Wish::Need, _) => {
                return (!is_kept || !self.is_legacy).then_some(Budget::UNLIMITED);
            }
            _ if is_kept || self.flags.intersects(prefers_loops) || rolled.opener.is_err() => {
                return None;
            }
            (Wish::Strong, _) if self.is_legacy => Budget::optional(LEGACY_TURNS, LEGACY_TOTAL),
            (Wish::Strong, _) => Budget::optional(STRONG_TURNS, STRONG_TOTAL),
            _ if !rolled.is_innermost => return None,
            _ if rolled.cost <= OVERHEAD + LIGHT_TURN => Budget::optional(LIGHT_TOTAL, LIGHT_TOTAL),
            _ => Budget::optional(LIGHT_TOTAL, rolled.cost),
        };
        let may_fit = match count {
            Count::Unknown | Count::Uniform { .. } => false,
            Count::Known => wish > Wish::None || rolled.cost <= 4 * OVERHEAD,
            Count::About(turns) => {
                // A known counter folds much away, but seldom more than this.
                let least =
                    rolled.cost.saturating_sub(OVERHEAD) / if wish == Wish::None { 2 } else { 4 };
                turns <= budget.turns && turns.saturating_mul(least) <= budget.cost
            }
        };
        may_fit.then_some(budget)
    }

    /// Leaves no trace unless the loop is unrolled.
    fn try_unroll(
        &mut self,
        id: LoopId,
        end: Label,
        mut budget: Budget,
        wants_count: bool,
    ) -> Result<Outcome> {
        loop {
            let before = self.snapshot();
            let outcome = match self.unroll(id, end, budget, wants_count || budget.is_optional) {
                Ok(Outcome::Unrolled) => {
                    self.commit(*before);
                    return Ok(Outcome::Unrolled);
                }
                Err(_) if budget.is_optional => Outcome::OverBudget,
                outcome => outcome?,
            };
            self.restore(id, *before);
            let Outcome::Overran(turns) = outcome else { return Ok(outcome) };
            budget = Budget { turns, cuts: true, ..budget };
        }
    }

    fn unroll(
        &mut self,
        id: LoopId,
        end: Label,
        budget: Budget,
        wants_count: bool,
    ) -> Result<Outcome> {
        let looping = &self.unit[id];
        let (cost, conditions) = (self.builder.cost(), self.conditions);
        let (faults, overruns) = (self.loops.faults, self.loops.overruns.len());
        let mut fallback = None;
        for turn in 0.. {
            if turn == budget.turns && budget.cuts {
                break;
            }
            if (turn > 0 || !looping.tests_last)
                && let Some(holds) = self.test(looping, end)?
                && self.known(holds).is_none()
            {
                if wants_count {
                    return Ok(Outcome::Uncounted);
                }
                if self.builder.analysis().decide(holds) == Some(false) {
                    break;
                }
                self.conditions = conditions + 1;
            }
            if !self.builder.is_reachable() {
                break;
            }
            let may_have_ended =
                self.builder.may_have_exited(end) || looping.jumps.contains(Jumps::RETURN);
            if let Some(turns) = fallback
                && turn == budget.turns.min(turns + OVERRUN_LOOKAHEAD)
            {
                return Ok(Outcome::Overran(turns));
            }
            if turn == budget.turns {
                return Ok(if may_have_ended { Outcome::OverBudget } else { Outcome::TooLong });
            }
            let (start, earlier) = (self.reach(), self.loops.overruns.len());
            let (fetches, gradients) = (self.builder.fetches(), self.builder.gradients());
            self.turn(id, end)?;
            let overrun = self.overrun(looping, start, earlier);
            let has_faults = overrun.is_some() || self.loops.faults > faults;
            if self.builder.cost() - cost > budget.cost || (budget.is_optional && has_faults) {
                return Ok(Outcome::OverBudget);
            }
            let is_open_ended = self.is_open_ended(looping, conditions);
            match overrun.filter(|_| may_have_ended && !budget.cuts) {
                Some(Overrun::All) if is_open_ended => return Ok(Outcome::Overran(turn)),
                Some(Overrun::AllThatStay) if is_open_ended || !self.has_breaks() => {
                    return Ok(Outcome::Overran(turn + 1));
                }
                // FXC ends the loop here too, unless a real branch guards the index. That can drop
                // iterations, so it is the last resort, for a loop that has no bound of its own.
                Some(Overrun::Some) if is_open_ended && earlier == overruns && turn > 0 => {
                    let stays_a_branch = self.has_breaks()
                        && self.builder.fetches() > fetches
                        && self.builder.gradients() == gradients;
                    fallback = (!stays_a_branch).then_some(turn);
                }
                _ => {}
            }
        }
        self.conditions = conditions;
        Ok(Outcome::Unrolled)
    }

    /// Whether only run-time values can end the loop that began under `conditions`.
    fn is_open_ended(&self, looping: &Loop, conditions: u32) -> bool {
        looping.condition.is_none() || self.conditions > conditions
    }

    fn turn(&mut self, id: LoopId, end: Label) -> Result<()> {
        let looping = &self.unit[id];
        self.loop_body(looping, end, None)?;
        match looping.step {
            Some(step) if self.builder.is_reachable() => self.eval_for_effect(step),
            _ => Ok(()),
        }
    }
}
