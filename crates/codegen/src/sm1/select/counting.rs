//! Recognises loops that `rep` or `loop` can count by itself.

use ferrofx_d3d::sm1::Comparison;
use ferrofx_ir::analysis::Analysis;
use ferrofx_ir::{Body, Hint, Op, Operand, Traits, Value};

use super::Selector;
use super::lanes::value_of;
use super::stepping::{Counter, Stepping};
use super::truth::comparison;
use crate::sm1::code::Place;

/// The most turns of one `rep`.
pub(super) const TURNS: u32 = 255;

/// How far a count is traced: as far as two nested `rep`s go.
const TRACED_TURNS: u32 = TURNS * TURNS;

pub(super) enum Count {
    Fixed(u32),
    Uniform(Place),
}

/// A loop that starts by testing a counter.
pub(super) struct Counted {
    pub count: Count,
    pub counter: Counter,
    /// The `If` of that test, and the `Break` that is all of one arm.
    pub test: Value,
    pub exit: Value,
    /// The counter's `Param`, comparison and increment, if nothing else reads them.
    pub unused: Option<[Value; 3]>,
    /// How `aL` stands for the counter, if it does.
    pub stepping: Option<Stepping>,
}

/// The loop's first `If`, its `Break`, and whether that is taken when the condition holds.
fn first_test(body: &Body, opener: Value) -> Option<(Value, Value, bool)> {
    let is_passed = |op: Op| op == Op::Param || !op.is(Traits::CONTROL | Traits::EFFECT);
    let test = (opener.0 + 1..).map(Value).find(|&value| !is_passed(body[value].op))?;
    if body[test].op != Op::If {
        return None;
    }
    let is_constant =
        |value: &Value| matches!(body[*value].op, Op::Const | Op::Undefined | Op::Nop);
    [(test, true), (body.else_of(test), false)].into_iter().find_map(|(start, holds)| {
        let exit = (start.0 + 1..).map(Value).find(|value| !is_constant(value))?;
        (body[exit].op == Op::Break).then_some((test, exit, holds))
    })
}

fn holds(comparison: Comparison, a: f32, b: f32) -> bool {
    match comparison {
        Comparison::Greater => a > b,
        Comparison::Equal => a == b,
        Comparison::GreaterEqual => a >= b,
        Comparison::Less => a < b,
        Comparison::NotEqual => a != b,
        Comparison::LessEqual => a <= b,
    }
}

impl Selector<'_> {
    pub(super) fn counted(&self, opener: Value) -> Option<Counted> {
        let body = self.body;
        let (test, exit, mut leaves_if_true) = first_test(body, opener)?;
        let is_param = |lane: Operand| body.params(opener).any(|param| param == lane.value());
        let is_settled = |lane: Operand| {
            lane.value() < opener
                || is_param(lane)
                || matches!(body[lane].op, Op::Const | Op::Undefined)
        };
        if !body.operands(exit).all(is_settled) {
            return None;
        }
        let mut condition = body.origin(body[test].arg(0), 0);
        if body[condition].op == Op::Not {
            condition = body.origin(body[condition].arg(0).through(condition), 0);
            leaves_if_true = !leaves_if_true;
        }
        let compared = comparison(body[condition].op)?;
        let goes_on = if leaves_if_true { compared.inverse() } else { compared };
        let arg = |lane: Operand, at| body.origin(body[lane].arg(at).through(lane), 0);
        let compared_sides = [0, 1].map(|at| arg(condition, at));
        // An integer is a float already.
        let is_conversion = |lane: Operand| matches!(body[lane].op, Op::SToF | Op::UToF);
        let sides =
            compared_sides.map(|lane| if is_conversion(lane) { arg(lane, 0) } else { lane });
        let side = sides.iter().position(|&lane| is_param(lane))?;
        let (counter, bound) = (sides[side], sides[1 - side]);
        let first = self.literal(body.incoming(opener, counter.value(), counter.source(0)))?;
        let (increment, step) = self.step(opener, counter)?;
        let count = match self.literal(bound) {
            Some(bound) => {
                let values = std::iter::successors(Some(first), |value| Some(value + step));
                let mut values = values.take(TRACED_TURNS as usize + 1);
                let order = |value| if side == 0 { (value, bound) } else { (bound, value) };
                let end = values.position(|value| !holds(goes_on, order(value).0, order(value).1));
                Count::Fixed(end.map_or(u32::MAX, |end| end as u32))
            }
            None if body[opener].hint() == Hint::Computed => return None,
            None if (first, step, side, goes_on) == (0.0, 1.0, 0, Comparison::Less) => {
                let scalar = self.uniform_scalar(bound).filter(|scalar| scalar.is_count())?;
                Count::Uniform(Place::Count { buffer: scalar.buffer, byte: scalar.byte })
            }
            None => return None,
        };
        let parts = [counter.value(), condition.value(), increment];
        let is_private = |part: Value, uses| body[part].ty.lanes() == 1 && self.uses[part] == uses;
        let course = Counter { param: counter.value(), increment, first, step };
        let stepping = self.stepping(opener, &count, course);
        let only_counts = is_private(counter.value(), 2) && is_private(increment, 1);
        let is_unused = (only_counts || stepping.as_ref().is_some_and(|it| it.replaces_counter))
            && is_private(condition.value(), 1)
            && compared_sides[side] == counter
            && body[body[test].arg(0)].op == body[condition].op;
        Some(Counted {
            count,
            counter: course,
            test,
            exit,
            unused: is_unused.then_some(parts),
            stepping,
        })
    }

    /// The most that an index can be, which may be infinite.
    pub(super) fn highest(&self, index: Operand, depth: u32) -> f64 {
        let body = self.body;
        let (index, inst) = (body.origin(index, 0), &body[body.origin(index, 0)]);
        let arg = |at| body.origin(inst.arg(at).through(index), 0);
        let mut open = self.flow.loops.iter().filter_map(|it| it.counted.as_ref());
        let counted = open.find(|it| it.counter.param == index.value() && inst.ty.lanes() == 1);
        let by = || self.literal(arg(1)).map(f64::from);
        let inner = || self.highest(arg(0), depth - 1);
        let stepped = match (inst.op, counted) {
            (_, Some(&Counted { count: Count::Fixed(turns @ ..=TURNS), counter, .. })) => {
                let last = counter.first + counter.step * turns.saturating_sub(1) as f32;
                Some(f64::from(last.max(counter.first)).ceil())
            }
            (Op::IAdd, _) if depth > 0 => by().map(|by| inner() + by),
            (Op::IMul, _) if depth > 0 => by().filter(|&by| by > 0.0).map(|by| inner() * by),
            _ => None,
        };
        let analysis = Analysis { body, assumes_finite: true, is_legacy: true };
        stepped.unwrap_or_else(|| analysis.signed(index).high)
    }

    pub(super) fn literal(&self, lane: Operand) -> Option<f32> {
        (self.body[lane].op == Op::Const).then(|| value_of(self.lanes(lane)[0]))?
    }

    /// The addition by which every turn moves `counter` on, and by how much.
    fn step(&self, opener: Value, counter: Operand) -> Option<(Value, f32)> {
        let body = self.body;
        let mut repeats = self.exits(opener, Op::Continue);
        let next = |exit| body.incoming(exit, counter.value(), counter.source(0));
        let sum = next(repeats.next()?);
        if !matches!(body[sum].op, Op::IAdd | Op::FAdd) || repeats.any(|exit| next(exit) != sum) {
            return None;
        }
        let [from, by] = [0, 1].map(|at| body.origin(body[sum].arg(at).through(sum), 0));
        Some((sum.value(), self.literal(by).filter(|_| from == counter)?))
    }
}
