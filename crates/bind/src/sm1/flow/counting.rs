//! Recognises loops that `rep` or `loop` can count by itself.

use ferrofx_d3d::sm1::Comparison;
use ferrofx_ir::analysis::Analysis;
use ferrofx_ir::{Body, Hint, Op, Operand, Traits, Value};

use super::{ControlFlow, Planner, exits};
use crate::sm1::{UniformScalar, number};

/// The most iterations of one `rep`.
pub const MOST_ITERATIONS: u32 = 255;

/// How far a count is traced: as far as two nested `rep`s go.
const TRACED_ITERATIONS: u32 = MOST_ITERATIONS * MOST_ITERATIONS;

/// How many sums and products an index is followed through to a loop's counter.
const INDEX_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
pub enum Count {
    Fixed(u32),
    Uniform(UniformScalar),
}

/// A `Param` that starts at a literal, and to which each iteration adds another.
#[derive(Clone, Copy)]
pub struct Counter {
    pub param: Value,
    pub increment: Value,
    pub first: f32,
    pub step: f32,
}

/// A loop that starts by testing a counter.
#[derive(Clone, Copy)]
pub struct Counted {
    pub count: Count,
    pub counter: Counter,
    /// The `If` of that test, and the `Break` that is all of one arm.
    pub test: Value,
    pub exit: Value,
    /// The comparison, if it reads the counter and the `If` reads it, with nothing in between.
    pub comparison: Option<Value>,
}

impl Counted {
    /// The counter, and the most that it can be within the loop.
    pub(super) fn highest(self, body: &Body) -> Option<(Value, f32)> {
        let Counter { param, first, step, .. } = self.counter;
        let Count::Fixed(count @ ..=MOST_ITERATIONS) = self.count else { return None };
        let last = first + step * count.saturating_sub(1) as f32;
        (body[param].ty.lanes() == 1).then_some((param, last.max(first).ceil()))
    }
}

/// What an operation tests, if it compares.
pub fn comparison(op: Op) -> Option<Comparison> {
    match op {
        Op::FLt | Op::SLt | Op::ULt => Some(Comparison::Less),
        Op::FGe | Op::SGe | Op::UGe => Some(Comparison::GreaterEqual),
        Op::FEq | Op::IEq => Some(Comparison::Equal),
        Op::FNe | Op::INe => Some(Comparison::NotEqual),
        _ => None,
    }
}

fn literal(body: &Body, lane: Operand) -> Option<f32> {
    Some(number(body.kind_of(lane), body.constant(lane, 0)?))
}

/// The loop's first `If`, its `Break`, and whether that is taken when the condition passes.
fn first_test(body: &Body, opener: Value) -> Option<(Value, Value, bool)> {
    let is_passed = |op: Op| op == Op::Param || !op.is(Traits::CONTROL | Traits::EFFECT);
    let test = (opener.0 + 1..).map(Value).find(|&value| !is_passed(body[value].op))?;
    if body[test].op != Op::If {
        return None;
    }
    let is_constant =
        |value: &Value| matches!(body[*value].op, Op::Const | Op::Undefined | Op::Nop);
    [(test, true), (body.else_of(test), false)].into_iter().find_map(|(start, passes)| {
        let exit = (start.0 + 1..).map(Value).find(|value| !is_constant(value))?;
        (body[exit].op == Op::Break).then_some((test, exit, passes))
    })
}

fn passes(comparison: Comparison, a: f32, b: f32) -> bool {
    match comparison {
        Comparison::Greater => a > b,
        Comparison::Equal => a == b,
        Comparison::GreaterEqual => a >= b,
        Comparison::Less => a < b,
        Comparison::NotEqual => a != b,
        Comparison::LessEqual => a <= b,
    }
}

impl Planner<'_> {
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
        let first = literal(body, body.incoming(opener, counter.value(), counter.source(0)))?;
        let (increment, step) = self.step(opener, counter)?;
        let count = match literal(body, bound) {
            Some(bound) => {
                let values = std::iter::successors(Some(first), |value| Some(value + step));
                let mut values = values.take(TRACED_ITERATIONS as usize + 1);
                let order = |value| if side == 0 { (value, bound) } else { (bound, value) };
                let end = values.position(|value| !passes(goes_on, order(value).0, order(value).1));
                Count::Fixed(end.map_or(u32::MAX, |end| end as u32))
            }
            None if body[opener].hint() == Hint::Computed => return None,
            None if (first, step, side, goes_on) == (0.0, 1.0, 0, Comparison::Less) => {
                let scalar = self.uniforms.scalar_of(bound).filter(|scalar| scalar.is_count())?;
                Count::Uniform(scalar)
            }
            None => return None,
        };
        let is_direct =
            compared_sides[side] == counter && body[body[test].arg(0)].op == body[condition].op;
        let counter = Counter { param: counter.value(), increment, first, step };
        Some(Counted {
            count,
            counter,
            test,
            exit,
            comparison: is_direct.then_some(condition.value()),
        })
    }

    /// The addition by which every iteration moves `counter` on, and by how much.
    fn step(&self, opener: Value, counter: Operand) -> Option<(Value, f32)> {
        let body = self.body;
        let mut repeats = exits(body, opener, Op::Continue);
        let next = |exit| body.incoming(exit, counter.value(), counter.source(0));
        let sum = next(repeats.next()?);
        if !matches!(body[sum].op, Op::IAdd | Op::FAdd) || repeats.any(|exit| next(exit) != sum) {
            return None;
        }
        let [from, by] = [0, 1].map(|at| body.origin(body[sum].arg(at).through(sum), 0));
        Some((sum.value(), literal(body, by).filter(|_| from == counter)?))
    }
}

impl ControlFlow {
    /// The most that an index can be.
    pub(crate) fn highest_index(&self, body: &Body, index: Operand) -> u32 {
        self.highest(body, index, INDEX_DEPTH) as u32
    }

    fn highest(&self, body: &Body, index: Operand, depth: u32) -> f64 {
        let (index, inst) = (body.origin(index, 0), &body[body.origin(index, 0)]);
        let arg = |at| body.origin(inst.arg(at).through(index), 0);
        let by = || literal(body, arg(1)).map(f64::from);
        let inner = || self.highest(body, arg(0), depth - 1);
        let stepped = match inst.op {
            Op::Param => self.highest_counts.get(&index.value()).copied().map(f64::from),
            Op::IAdd if depth > 0 => by().map(|by| inner() + by),
            Op::IMul if depth > 0 => by().filter(|&by| by > 0.0).map(|by| inner() * by),
            _ => None,
        };
        let analysis = Analysis { body, assumes_finite: true, is_legacy: true };
        stepped.unwrap_or_else(|| analysis.signed(index).high)
    }
}
