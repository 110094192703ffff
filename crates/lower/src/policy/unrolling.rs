//! Which loops are unrolled.
//!
//! An [`Unrolling`] follows one loop. It asks for an [`Action`], is told how that went, and asks for the next:
//!
//! 1. If the source or the profile demands it, the loop is unrolled at once.
//! 2. Otherwise it is lowered as a loop, on trial. Its size and the wishes of its body set a budget.
//! 3. If there is a budget, the trial is taken back and the loop unrolled, until it ends or the budget does.
//! 4. If that fails too, it is lowered as a loop for good.
//!
//! For `for (i = 0; i < 4; i++) sum += local[i];`, step 2 finds an array that the counter would force into memory, so
//! step 3 has a generous budget, and succeeds.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Profile, Span};
use ferrofx_ir::{Body, Value};
use ferrofx_sema::hir::{Jumps, Loop, LoopHint, LoopId};
use rustc_hash::FxHashMap;

use super::makeup::{Makeup, makeup};
use super::{Budget, InlinedCopy, Outcome, Wish};

/// What a loop's own test, exit and counter cost.
const OVERHEAD: u32 = 5;
/// A loop this cheap in each iteration spends most of its time on itself, so it may grow to `LIGHT_TOTAL`.
const LIGHT_ITERATION: u32 = 2;
const LIGHT_TOTAL: u32 = 32;
/// The budget for keeping an array out of memory, or for making gradients well defined.
const STRONG_TOTAL: u32 = 1024;
const STRONG_ITERATIONS: u32 = 128;
/// The same for counted loops, of which FXC unrolls most.
const COUNTED_TOTAL: u32 = 4096;
const COUNTED_ITERATIONS: u32 = 255;
/// FXC unrolls a loop with a uniform count if an array ends it within this many iterations.
const SHORT_LOOP: u32 = 4;
/// DXC unrolls no loop of unknown length by itself. We try so far, in case an array ends it.
const UNCOUNTED_ITERATIONS: u32 = 32;

/// A guess at how many iterations a loop takes.
#[derive(Clone, Copy)]
pub(crate) enum Count {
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

/// What lowering a loop as a loop showed.
pub(crate) struct Rolled {
    /// Its `Loop` instruction, unless it met an error.
    pub opener: Option<Value>,
    pub wish: Wish,
    pub cost: u32,
    pub is_innermost: bool,
    pub is_outermost: bool,
    pub has_fetches: bool,
    pub has_gradients: bool,
    /// Whether it holds a gradient, and pixels may leave it at different times.
    pub is_uneven: bool,
}

pub(crate) enum Action {
    Count,
    /// Lower it as a loop.
    Roll {
        is_trial: bool,
    },
    Unroll(Budget),
    /// The last attempt stands, perhaps with a warning.
    Keep(Option<Diagnostic>),
    Refuse(Diagnostic),
}

/// What became of a loop the last time that its copy was lowered. A loop around it is lowered up to three times, so
/// without these, nested loops would take exponential time.
#[derive(Clone, Copy)]
pub(crate) enum Plan {
    Unroll(Budget),
    /// It did not fit the budget that this wish gave it.
    Roll(Wish),
}

pub(crate) type Plans = FxHashMap<(InlinedCopy, LoopId), Plan>;

/// Why the last action was asked for.
#[derive(Clone, Copy)]
enum Phase {
    Start,
    Demanded { is_forced: bool },
    Weighing,
    SingleIteration,
    TrialLoop,
    Wished { wish: Wish, is_uneven: bool },
    FinalLoop,
}

#[derive(Clone, Copy)]
pub(crate) struct Unrolling<'a> {
    looping: &'a Loop,
    span: Span,
    key: (InlinedCopy, LoopId),
    profile: Profile,
    flags: CompileFlags,
    phase: Phase,
    count: Option<Count>,
    /// That of the last attempt at unrolling, as it was first given.
    budget: Budget,
}

impl<'a> Unrolling<'a> {
    pub fn new(
        (id, looping, span): (LoopId, &'a Loop, Span),
        copy: InlinedCopy,
        profile: Profile,
        flags: CompileFlags,
    ) -> Self {
        let (key, budget) = ((copy.in_any_iteration(), id), Budget::UNLIMITED);
        Unrolling { looping, span, key, profile, flags, phase: Phase::Start, count: None, budget }
    }

    pub fn start(&mut self, plans: &Plans) -> Action {
        let (hint, plan) = (self.looping.hint, plans.get(&self.key));
        if self.looping.is_fast && self.is_asked_for() {
            let message = "`[fastopt]` contradicts `[unroll]`";
            return Action::Refuse(Diagnostic::error(
                Code::ConflictingAttributes,
                self.span,
                message,
            ));
        }
        let is_forced = match self.count {
            _ if !self.profile.has(Features::LOOPS) => true,
            _ if self.profile.has(Features::BREAKS) => false,
            None => return Action::Count,
            Some(Count::Uniform { .. }) => false,
            Some(Count::Unknown) => true,
            Some(Count::Known | Count::About(_)) => self.jumps_out(),
        };
        let avoids_loops = self.flags.contains(CompileFlags::AVOID_FLOW_CONTROL);
        let mut budget = match (hint, plan) {
            (LoopHint::Unroll(Some(iterations @ 1..)), _) => {
                Budget { iterations, cuts: true, ..Budget::UNLIMITED }
            }
            _ if is_forced => Budget::UNLIMITED,
            (_, Some(&Plan::Unroll(budget))) => budget,
            (_, Some(Plan::Roll(Wish::Need))) => return self.weigh(plans),
            (LoopHint::Unroll(_), _) => Budget::UNLIMITED,
            (LoopHint::None, None) if avoids_loops => Budget::optional(STRONG_ITERATIONS, u32::MAX),
            _ => return self.weigh(plans),
        };
        // A loop of unknown length is better left a loop, unless something needs more.
        budget.needs_count |= !self.is_counted() && !budget.cuts && plan.is_none();
        self.unroll(Phase::Demanded { is_forced }, budget)
    }

    pub fn after_count(&mut self, count: Count, plans: &Plans) -> Action {
        self.count = Some(count);
        if matches!(self.phase, Phase::Start) { self.start(plans) } else { self.weigh(plans) }
    }

    fn weigh(&mut self, plans: &Plans) -> Action {
        self.phase = Phase::Weighing;
        match self.count {
            None => Action::Count,
            Some(Count::About(0 | 1))
                if self.looping.hint != LoopHint::Loop && !plans.contains_key(&self.key) =>
            {
                self.unroll(Phase::SingleIteration, Budget::optional(1, u32::MAX))
            }
            Some(_) => self.roll(Phase::TrialLoop),
        }
    }

    pub fn after_unroll(&mut self, outcome: Outcome, plans: &mut Plans) -> Action {
        match (self.phase, outcome) {
            (_, Outcome::Overran(iterations)) => {
                Action::Unroll(Budget { iterations, cuts: true, ..self.budget })
            }
            (Phase::Wished { is_uneven, .. }, Outcome::Unrolled) => {
                plans.insert(self.key, Plan::Unroll(self.budget));
                self.keep(is_uneven)
            }
            (_, Outcome::Unrolled) => Action::Keep(None),
            (Phase::Wished { wish, .. }, _) => {
                plans.insert(self.key, Plan::Roll(wish));
                self.roll(Phase::FinalLoop)
            }
            (Phase::Demanded { is_forced: true }, _) => self.refuse(),
            // DXC has no such limit, so there the loop stays one.
            (Phase::Demanded { .. }, Outcome::TooLong)
                if self.is_asked_for() && !self.profile.has(Features::DXIL) =>
            {
                self.refuse()
            }
            (Phase::Demanded { .. }, Outcome::Uncounted) => self.weigh(plans),
            _ => {
                let wish = if self.budget.is_optional { Wish::None } else { Wish::Need };
                plans.insert(self.key, Plan::Roll(wish));
                self.weigh(plans)
            }
        }
    }

    /// `body` ends with the loop.
    pub fn after_roll(&mut self, rolled: &Rolled, body: &Body, plans: &Plans) -> Action {
        let (wish, is_uneven) = (self.whole_wish(rolled), rolled.is_uneven);
        let has_failed =
            matches!(plans.get(&self.key), Some(&Plan::Roll(failed)) if failed >= wish);
        let is_open = matches!(self.phase, Phase::TrialLoop) && !has_failed;
        match is_open.then(|| self.budget_for(wish, rolled, body)).flatten() {
            Some(budget) => self.unroll(Phase::Wished { wish, is_uneven }, budget),
            None if self.is_asked_for() => Action::Keep(Some(self.ignored_hint())),
            None => self.keep(is_uneven),
        }
    }

    /// The warning for a loop that has turned out never to repeat. `do { } while (false)` is meant not to.
    pub fn futility(&self, outcome: Outcome, iterations: u32) -> Option<Diagnostic> {
        let is_futile =
            matches!((self.phase, outcome), (Phase::SingleIteration, Outcome::Unrolled))
                && !self.looping.tests_last
                && self.profile.at_least(3, 0);
        let message =
            if iterations == 0 { "this loop never runs" } else { "this loop never runs twice" };
        is_futile.then(|| {
            Diagnostic::warning(Code::LoopNeverRepeats, self.span, message)
                .with_help("if that is meant, write `[unroll]` before it")
        })
    }

    fn ignored_hint(&self) -> Diagnostic {
        let message = "this stays a loop in spite of `[unroll]`, as its count is not known";
        Diagnostic::warning(Code::UnrollIgnored, self.span, message)
            .with_help("`[unroll(n)]` stops a loop after n iterations")
    }

    /// The wish of the body, with what follows from the loop as a whole.
    fn whole_wish(&self, rolled: &Rolled) -> Wish {
        let &Rolled { wish, is_innermost, is_uneven, has_gradients, .. } = rolled;
        match wish {
            _ if !self.is_counted() && is_innermost && is_uneven => wish.max(Wish::Strong),
            _ if !self.is_counted() => wish,
            _ if is_innermost && (is_uneven || (has_gradients && self.jumps_out())) => Wish::Need,
            // FXC unrolls these, which shortens the arrays in the constant table.
            Wish::Mild if !rolled.has_fetches => Wish::Strong,
            Wish::Strong if has_gradients => Wish::Expected,
            _ if is_innermost && rolled.is_outermost => wish,
            // `vs_2_0` cannot nest loops.
            _ if !self.profile.has(Features::BREAKS) => wish.max(Wish::Strong),
            _ => wish,
        }
    }

    /// None if unrolling is not worth a try.
    fn budget_for(&self, wish: Wish, rolled: &Rolled, body: &Body) -> Option<Budget> {
        let (is_kept, count) = (self.looping.hint == LoopHint::Loop, self.count?);
        let prefers_loops = CompileFlags::SKIP_OPTIMIZATION | CompileFlags::PREFER_FLOW_CONTROL;
        let budget = match (wish, count) {
            (_, Count::Uniform { needs_loop }) if wish < Wish::Need => {
                let iterations = match makeup(body, rolled.opener?) {
                    _ if needs_loop || wish == Wish::None || is_kept => return None,
                    Makeup::Branching => 1,
                    _ if wish == Wish::Expected && rolled.has_gradients => COUNTED_ITERATIONS,
                    Makeup::Plain => SHORT_LOOP,
                    Makeup::Costly => 1,
                };
                // It takes one more to run off the array.
                return Some(Budget { iterations: iterations + 1, ..Budget::UNLIMITED });
            }
            (Wish::Need, Count::Unknown) if self.profile.has(Features::DXIL) => {
                return Some(Budget { iterations: UNCOUNTED_ITERATIONS, ..Budget::UNLIMITED });
            }
            (Wish::Expected | Wish::Need, _) => {
                return (!is_kept || !self.is_counted()).then_some(Budget::UNLIMITED);
            }
            _ if is_kept || self.flags.intersects(prefers_loops) || rolled.opener.is_none() => {
                return None;
            }
            (Wish::Strong, _) if self.is_counted() => {
                Budget::optional(COUNTED_ITERATIONS, COUNTED_TOTAL)
            }
            (Wish::Strong, _) => Budget::optional(STRONG_ITERATIONS, STRONG_TOTAL),
            _ if !rolled.is_innermost => return None,
            _ if rolled.cost <= OVERHEAD + LIGHT_ITERATION => {
                Budget::optional(LIGHT_TOTAL, LIGHT_TOTAL)
            }
            _ => Budget::optional(LIGHT_TOTAL, rolled.cost),
        };
        let may_fit = match count {
            Count::Unknown | Count::Uniform { .. } => false,
            Count::Known => wish > Wish::None || rolled.cost <= 4 * OVERHEAD,
            Count::About(iterations) => {
                // A known counter folds much away, but seldom more than this.
                let least =
                    rolled.cost.saturating_sub(OVERHEAD) / if wish == Wish::None { 2 } else { 4 };
                iterations <= budget.iterations && iterations.saturating_mul(least) <= budget.cost
            }
        };
        may_fit.then_some(budget)
    }

    fn unroll(&mut self, phase: Phase, budget: Budget) -> Action {
        (self.phase, self.budget) = (phase, budget);
        Action::Unroll(budget)
    }

    fn roll(&mut self, phase: Phase) -> Action {
        self.phase = phase;
        Action::Roll { is_trial: matches!(phase, Phase::TrialLoop) }
    }

    fn keep(&self, is_uneven: bool) -> Action {
        let code = match self.looping.hint {
            LoopHint::None if self.is_counted() => Code::GradientInCountedLoop,
            LoopHint::None => Code::GradientInLoop,
            LoopHint::Loop => Code::GradientInKeptLoop,
            LoopHint::Unroll(_) => return Action::Keep(None),
        };
        let message =
            "pixels may leave this loop at different times, which leaves its gradients undefined";
        let help = "take the gradients before the loop, and use `SampleGrad` or `SampleLevel`";
        Action::Keep(
            is_uneven.then(|| Diagnostic::warning(code, self.span, message).with_help(help)),
        )
    }

    fn refuse(&self) -> Action {
        let most = self.budget.iterations;
        let message =
            format!("this loop does not end within {most} iterations, so it cannot be unrolled");
        let error = Diagnostic::error(Code::CannotUnroll, self.span, message);
        Action::Refuse(error.with_help("`[unroll(n)]` stops a loop after n iterations"))
    }

    fn is_counted(&self) -> bool {
        self.profile.has(Features::COUNTED_LOOPS)
    }

    fn is_asked_for(&self) -> bool {
        matches!(self.looping.hint, LoopHint::Unroll(_))
    }

    fn jumps_out(&self) -> bool {
        self.looping.jumps.intersects(Jumps::BREAK | Jumps::RETURN)
    }
}
