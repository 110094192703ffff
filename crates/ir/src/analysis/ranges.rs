//! The range of a value at one place in a finished body, for a back end to leave out its guards.
//!
//! This adds what control flow says to the walks of [`Analysis`]. In
//!
//! ```text
//! loop i = 0
//!     if i >= 8 { break }
//!     tile[lane + i]          // here
//!     continue i + 1
//! ```
//!
//! the `break` that was not taken limits `i` to at most 7, and induction over the loop to at least 0. The limits that
//! are in force form a stack. It is brought up to date only when a question is asked, so a body without guards costs
//! nothing, and a construct without a question in it is stepped over.
//!
//! A wrong answer would be an access out of bounds. So floats are not taken to be finite, and an integer takes no
//! range from a float, which a driver may round in its own way.

use smallvec::SmallVec;

use super::{Analysis, Facts, LONGEST_CONSTRUCT, May, Walk};
use crate::{Body, Inst, Kind, Op, Operand, Port, Shader, Side, SystemValue, Value};

/// How many of the latest limits a walk looks at.
const LIMITS_SEARCHED: usize = 64;
/// How many parts of one condition are looked at.
const CONDITION_PARTS: usize = 16;
/// More than any render target has across.
const MOST_PIXELS: f64 = (1 << 24) as f64;

const SIGNED: Facts = Facts::between(i32::MIN as f64, i32::MAX as f64);
const UNSIGNED: Facts = Facts::between(0.0, u32::MAX as f64);

/// Answers questions about one body. They must come in the body's order.
pub struct Ranges<'a> {
    body: &'a Body,
    limits: Limits,
    /// The first instruction that `limits` does not yet allow for.
    next: Value,
    /// How many limits there were outside each open construct.
    marks: Vec<usize>,
}

/// What is known of lanes beyond how they are made.
pub(super) struct Limits {
    integers: Vec<(Operand, Facts)>,
    /// The input whose first two lanes are the pixel's position.
    pixel: Option<Port>,
}

impl Limits {
    /// Sharpens what a walk has found out about one lane of `inst`.
    pub(super) fn apply(&self, inst: &Inst, lane: Operand, facts: Facts) -> Facts {
        match (inst.op, inst.ty.kind()) {
            (Op::Input, Kind::Float)
                if Some(inst.port()) == self.pixel
                    && lane.source(0) < 2
                    && inst.arg(1).is_none() =>
            {
                Facts::between(0.0, MOST_PIXELS).with(May::HAVE_FRACTION)
            }
            (_, Kind::Int) => {
                let latest = self.integers.iter().rev().take(LIMITS_SEARCHED);
                latest.filter(|limit| limit.0 == lane).fold(facts, |all, limit| all.meet(limit.1))
            }
            _ => facts,
        }
    }
}

impl<'a> Ranges<'a> {
    pub fn new(shader: &Shader, body: &'a Body) -> Ranges<'a> {
        let is_pixel = shader.profile.stage == ferrofx_base::Stage::Pixel;
        let position = shader.interface.signature(Side::Input).iter().position(|element| {
            matches!(element.system, SystemValue::Position | SystemValue::PixelPosition)
                && element.first_lane == 0
        });
        let pixel =
            position.filter(|_| is_pixel).map(|at| Port { side: Side::Input, index: at as u16 });
        let limits = Limits { integers: Vec::new(), pixel };
        Ranges { body, limits, next: Value(0), marks: Vec::new() }
    }

    /// The range of all the lanes of an `Int` where `at` runs, read without a sign.
    pub fn unsigned(&mut self, at: Value, operand: Operand) -> Facts {
        if !self.body.is_constant(operand) {
            self.advance(at, true);
        }
        self.joined(operand, |lane| self.integer(lane).unsigned(false))
    }

    /// As `unsigned`, for a dispatch within Direct3D's limit on groups. Vulkan allows more, so safety may not rest on this.
    pub fn unsigned_in_direct3d(&mut self, at: Value, operand: Operand) -> Facts {
        self.advance(at, true);
        let walk = || Walk { limits_groups: true, ..self.walk(true) };
        self.joined(operand, |lane| walk().lane(lane, 0).unsigned(false))
    }

    /// The facts of all the lanes of a float.
    pub fn float(&self, operand: Operand) -> Facts {
        self.joined(operand, |lane| self.walk(false).lane(lane, 0))
    }

    fn joined(&self, operand: Operand, facts: impl Fn(Operand) -> Facts) -> Facts {
        operand.lanes().skip(1).map(&facts).fold(facts(operand.lane(0)), Facts::join)
    }

    fn walk(&self, is_thorough: bool) -> Walk<'_> {
        let analysis = Analysis { body: self.body, assumes_finite: false, is_legacy: false };
        Walk { limits: Some(&self.limits), ..analysis.walk(is_thorough) }
    }

    fn integer(&self, lane: Operand) -> Facts {
        match self.body.kind_of(lane) {
            Kind::Int => self.walk(true).lane(lane, 0),
            _ => UNSIGNED,
        }
    }

    fn advance(&mut self, to: Value, bounds_counters: bool) {
        let body = self.body;
        while self.next < to {
            let (value, inst) = (self.next, &body[self.next]);
            self.next.0 += 1;
            match inst.op {
                Op::If | Op::Loop | Op::Switch if inst.link() < to => {
                    self.next = Value(inst.link().0 + 1);
                    self.assume_after(value);
                }
                Op::If | Op::Loop | Op::Switch => {
                    self.marks.push(self.limits.integers.len());
                    match inst.op {
                        Op::If => self.assume(inst.arg(0), true),
                        Op::Loop if bounds_counters => self.bound_counters(value),
                        _ => {}
                    }
                }
                Op::Else | Op::Case | Op::Default | Op::End => {
                    self.limits.integers.truncate(self.marks.last().copied().unwrap_or(0));
                    if inst.op == Op::Else {
                        self.assume(body[inst.link()].arg(0), false);
                    } else if inst.op == Op::End {
                        self.marks.pop();
                        self.assume_after(inst.link());
                    }
                }
                _ => {}
            }
        }
    }

    /// If only one arm of an `If` comes out at its end, the condition is known from there on.
    fn assume_after(&mut self, opener: Value) {
        let (body, inst) = (self.body, &self.body[opener]);
        if inst.op == Op::If {
            let [then_yields, else_yields] = [body.else_of(opener), inst.link()]
                .map(|end| body[Value(end.0 - 1)].op == Op::Yield);
            if then_yields != else_yields {
                self.assume(inst.arg(0), then_yields);
            }
        }
    }

    fn assume(&mut self, condition: Operand, is_true: bool) {
        let body = self.body;
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[(body.origin(condition, 0), is_true)]);
        for _ in 0..CONDITION_PARTS {
            let Some((lane, is_true)) = pending.pop() else { return };
            let arg = |at| body.origin(body[lane].arg(at), lane.source(0));
            match (body[lane].op, is_true) {
                (Op::Not, _) => pending.push((arg(0), !is_true)),
                (Op::And, true) | (Op::Or, false) => {
                    pending.extend([(arg(0), is_true), (arg(1), is_true)])
                }
                (Op::ULt, true) | (Op::UGe, false) => self.order(arg(0), arg(1), 1.0, UNSIGNED),
                (Op::ULt, false) | (Op::UGe, true) => self.order(arg(1), arg(0), 0.0, UNSIGNED),
                (Op::SLt, true) | (Op::SGe, false) => self.order(arg(0), arg(1), 1.0, SIGNED),
                (Op::SLt, false) | (Op::SGe, true) => self.order(arg(1), arg(0), 0.0, SIGNED),
                (Op::IEq, true) | (Op::INe, false) => {
                    self.limit(arg(0), self.integer(arg(1)));
                    self.limit(arg(1), self.integer(arg(0)));
                }
                (Op::IEq, false) | (Op::INe, true) => {
                    for (lane, other) in [(arg(0), arg(1)), (arg(1), arg(0))] {
                        if body.constant(other, 0) == Some(0) {
                            self.limit(lane, Facts { low: 1.0, ..UNSIGNED });
                        }
                    }
                }
                _ => {}
            }
        }
    }

    /// `lesser + gap <= greater`, when both are read as numbers in `word`.
    fn order(&mut self, lesser: Operand, greater: Operand, gap: f64, word: Facts) {
        let [below, above] =
            [lesser, greater].map(|it| self.integer(it).within_word_from(word.low));
        self.limit(lesser, Facts::between(below.low, below.high.min(above.high - gap)));
        self.limit(greater, Facts::between(above.low.max(below.low + gap), above.high));
    }

    /// An empty range is that of code that never runs, and is left out.
    fn limit(&mut self, lane: Operand, facts: Facts) {
        if self.body[lane].op != Op::Const && facts.low <= facts.high {
            self.limits.integers.push((lane, facts));
        }
    }

    /// Guesses that each counter stays on one side of its first value, and keeps the guesses that every `Continue` bears out.
    fn bound_counters(&mut self, opener: Value) {
        let (body, end) = (self.body, self.body[opener].link());
        if end.0 - opener.0 > LONGEST_CONSTRUCT {
            return;
        }
        let mut guesses = Vec::new();
        for param in body.params(opener).filter(|&param| body[param].ty.kind() == Kind::Int) {
            for counter in body.whole(param).lanes() {
                let first = self.integer(body.incoming(opener, param, counter.source(0)));
                let (signed, unsigned) = (first.signed(false), first.unsigned(false));
                let sides = [
                    Facts { low: signed.low, ..SIGNED },
                    Facts { high: signed.high, ..SIGNED },
                    Facts { high: unsigned.high, ..UNSIGNED },
                ];
                let useful = sides.into_iter().filter(|it| it.high - it.low < UNSIGNED.high);
                guesses.extend(useful.map(|guess| (counter, guess)));
            }
        }
        let (limits, marks) = (self.limits.integers.len(), self.marks.len());
        let repeats = |&exit: &Value| body[exit].op == Op::Continue && body[exit].link() == opener;
        for exit in (opener.0..end.0).map(Value).filter(repeats) {
            self.advance(exit, false);
            guesses.retain(|&(counter, guess)| {
                self.limits.integers.push((counter, guess));
                let next = self.integer(body.incoming(exit, counter.value(), counter.source(0)));
                self.limits.integers.pop();
                next.lies_within(guess)
            });
        }
        self.next = Value(opener.0 + 1);
        self.marks.truncate(marks);
        self.limits.integers.truncate(limits);
        self.limits.integers.extend(guesses);
    }
}

impl Facts {
    /// Of an `Int` that is in both ranges. Their overlap may be in two pieces, and then this covers more.
    fn meet(self, other: Facts) -> Facts {
        [UNSIGNED, SIGNED].into_iter().fold(self, |best, word| {
            let (a, b) = (self.within_word_from(word.low), other.within_word_from(word.low));
            let (low, high) = (a.low.max(b.low), a.high.min(b.high));
            let is_better = low <= high && high - low < best.high - best.low;
            if is_better { Facts { low, high, ..self } } else { best }
        })
    }

    fn lies_within(self, other: Facts) -> bool {
        let shifted = self.within_word_from(other.low);
        shifted.high <= other.high
    }
}
