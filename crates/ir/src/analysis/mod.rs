//! What can be known about a value without running the shader: its range, its known bits, and whether it may be NaN.
//!
//! A question walks back from one lane through the instructions that make it, and combines what it finds on the way
//! out. For `saturate(x) * 3`, the walk stops at the input `x`, which may be anything; the `saturate` is in 0..=1;
//! and so the product is in 0..=3. Nothing is stored, so the builder can ask about a body that it is still making,
//! and take instructions back afterwards. Each walk has a budget, and past it a value may be anything.
//!
//! Most questions come from comparisons and clamps of values that have no bound at all. [`Analysis::bounds`] finds
//! that out in a step or two, as it gives up at the first operand without one. [`Analysis::facts`] looks at every
//! operand, and through branches and finished loops.
//!
//! The bounds of a float are those that it has when it is not NaN. Nothing is known of a 16-bit float that is not a
//! constant, nor of any 16- or 64-bit integer: an `f64` bound cannot follow their rounding and wrapping.
//!
//! Whether a lane differs between threads depends on control flow and on a whole body, so [`Uniformity`] keeps a table.

mod arms;
mod choices;
mod dependence;
mod facts;
mod floats;
mod influence;
mod integers;
mod polling;
mod ranges;
mod uniformity;

pub use arms::{Arms, Occurrences, Surroundings};
pub use facts::{Facts, May};
pub use influence::Influence;
pub use ranges::Ranges;
pub use uniformity::{Spread, Uniformity};

use smallvec::SmallVec;

use crate::{Body, Inst, Kind, Op, Operand, Traits, Value, Yields, eval};

/// How many lanes one walk may visit, and how deep it may go.
const BUDGET: u32 = 96;
const DEPTH: u32 = 20;
/// The longest loop or switch that is searched for its exits.
const LONGEST_CONSTRUCT: u32 = 4096;

#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub body: &'a Body,
    /// FXC's view: inputs, uniforms and texels are finite, and sums and products do not overflow.
    pub assumes_finite: bool,
    /// Direct3D 9's hardware, where integers are floats, and roots and logarithms drop the sign.
    pub is_legacy: bool,
}

impl<'a> Analysis<'a> {
    fn walk(self, is_thorough: bool) -> Walk<'a> {
        Walk {
            of: self,
            budget: BUDGET,
            depth: DEPTH,
            is_thorough,
            limits_groups: false,
            limits: None,
        }
    }

    /// The range of one lane. Its other facts are true, but may say less than [`Analysis::facts`] would.
    pub fn bounds(self, lane: Operand) -> Facts {
        self.walk(false).lane(lane, 0)
    }

    pub fn facts(self, lane: Operand) -> Facts {
        self.walk(true).lane(lane, 0)
    }

    /// As `facts`, for a dispatch within Direct3D's limit on groups. Vulkan allows more, so no fold may use these.
    fn facts_in_direct3d(self, lane: Operand) -> Facts {
        Walk { limits_groups: true, ..self.walk(true) }.lane(lane, 0)
    }

    /// The answer that the scalar `condition` always has, if it has one.
    pub fn decide(self, condition: Operand) -> Option<bool> {
        self.facts(condition).only_value().map(|value| value != 0.0)
    }

    /// The answer to the comparison `op` of two lanes, if their ranges give it.
    pub fn compare(self, op: Op, a: Operand, b: Operand) -> Option<bool> {
        self.walk(false).compare(op, self.body.origin(a, 0), self.body.origin(b, 0))
    }

    /// Whether `operand` is arithmetic on constants and constant buffers alone, and so the same for a whole draw.
    pub fn is_made_of_uniforms(self, operand: Operand) -> bool {
        let mut pending: SmallVec<[Operand; 16]> = operand.lanes().collect();
        for _ in 0..BUDGET {
            let Some(lane) = pending.pop().map(|lane| self.body.origin(lane, 0)) else {
                return true;
            };
            let operands = self.body.operands(lane.value());
            match self.body[lane].op {
                op if op.is(Traits::LANEWISE) => {
                    pending.extend(operands.map(|it| it.lane(lane.source(0))))
                }
                Op::Const | Op::Dot | Op::LoadConstant | Op::Handle => {
                    pending.extend(operands.flat_map(Operand::lanes))
                }
                _ => break,
            }
        }
        false
    }

    /// An `Int` lane's range, read without a sign.
    pub fn unsigned(self, lane: Operand) -> Facts {
        self.bounds(lane).unsigned(self.is_legacy)
    }

    /// An `Int` lane's range, read with a sign.
    pub fn signed(self, lane: Operand) -> Facts {
        self.bounds(lane).signed(self.is_legacy)
    }
}

struct Walk<'a> {
    of: Analysis<'a>,
    budget: u32,
    depth: u32,
    is_thorough: bool,
    limits_groups: bool,
    /// What is known at the place that [`Ranges`] asks about.
    limits: Option<&'a ranges::Limits>,
}

/// One lane of an instruction.
#[derive(Clone, Copy)]
struct InstLane<'a> {
    inst: &'a Inst,
    lane: usize,
}

impl<'a> Walk<'a> {
    fn lane(&mut self, operand: Operand, at: usize) -> Facts {
        let body = self.of.body;
        let lane = body.origin(operand, at);
        let (inst, kind) = (&body[lane], body.kind_of(lane));
        if let Some(bits) = body.constant(lane, 0) {
            return match kind {
                Kind::Bool | Kind::Int => Facts::integer(bits),
                _ if kind.is_float() => Facts::number(eval::to_number(kind, bits)),
                _ => self.anything(kind),
            };
        } else if self.budget == 0 || self.depth == 0 {
            return self.anything(kind);
        }
        (self.budget, self.depth) = (self.budget - 1, self.depth - 1);
        let site = InstLane { inst, lane: lane.source(0) };
        let facts = match (inst.op, kind) {
            (Op::Select, _) => self.select(site),
            // Limits are of this iteration's values, and not of those that the last one handed over.
            (Op::Param | Op::FToS | Op::FToU, _) if self.limits.is_some() => self.anything(kind),
            (Op::Result | Op::Param, Kind::Int) if self.is_thorough => self.merged(lane),
            (_, Kind::Float | Kind::Double) => self.float(site),
            (_, Kind::Int) => self.integer(site),
            (_, Kind::Bool) => {
                self.condition(site).map_or(Facts::BOOL, |it| Facts::integer(it.into()))
            }
            _ => self.anything(kind),
        };
        self.depth += 1;
        self.limits.map_or(facts, |limits| limits.apply(inst, lane, facts))
    }

    fn arg(&mut self, site: InstLane, at: usize) -> Facts {
        self.lane(site.inst.words[at], site.lane)
    }

    fn source(&self, site: InstLane, at: usize) -> Operand {
        self.of.body.origin(site.inst.words[at], site.lane)
    }

    /// Of two single lanes.
    fn is_negation_of(&self, negated: Operand, lane: Operand) -> bool {
        let (body, inst) = (self.of.body, &self.of.body[negated]);
        matches!(inst.op, Op::FNeg | Op::INeg)
            && body.origin(inst.words[0], negated.source(0)) == lane
    }

    fn anything(&self, kind: Kind) -> Facts {
        match kind {
            Kind::Float16 | Kind::Float | Kind::Double => Facts::ANY_FLOAT,
            Kind::Int => Facts::any_integer(self.of.is_legacy),
            Kind::Int16 | Kind::Int64 => Facts::between(f64::NEG_INFINITY, f64::INFINITY),
            Kind::Bool | Kind::Handle | Kind::Void => Facts::BOOL,
        }
    }

    /// Whether there is no use in looking at the operands beside this one.
    fn gives_up_at(&self, operand: Facts) -> bool {
        !self.is_thorough && operand.is_unbounded()
    }

    fn select(&mut self, site: InstLane) -> Facts {
        // The builder has folded the conditions that other walks can decide.
        if self.limits_groups
            && let Some(condition) = self.arg(site, 0).only_value()
        {
            return self.arg(site, if condition != 0.0 { 1 } else { 2 });
        }
        let first = self.arg(site, 1);
        if self.gives_up_at(first) {
            return self.anything(site.inst.ty.kind());
        }
        first.join(self.arg(site, 2))
    }

    /// A `Result` or `Param` is one of the values that its construct's exits hand over.
    fn merged(&mut self, lane: Operand) -> Facts {
        let (body, target) = (self.of.body, lane.value());
        let anything = self.anything(Kind::Int);
        let marker = (0..target.0).map(Value).rfind(|&before| body[before].op != body[target].op);
        let Some(marker) = marker else { return anything };
        let is_param = body[target].op == Op::Param;
        let opener = if is_param { marker } else { body[marker].link() };
        // A loop that is still being built has no end, and may get more exits.
        let end = body[opener].link();
        if end <= opener || end.0 - opener.0 > LONGEST_CONSTRUCT {
            return anything;
        }
        let hands_over = |&exit: &Value| match body[exit].op {
            Op::Loop => is_param && exit == opener,
            Op::Continue => is_param && body[exit].link() == opener,
            Op::Yield | Op::Break => !is_param && body[exit].link() == opener,
            _ => false,
        };
        let exits = (opener.0..end.0).map(Value).filter(hands_over);
        let values = exits.map(|exit| body.incoming(exit, target, lane.source(0)));
        let facts = values.filter(|&value| value != lane).map(|value| match body.kind_of(value) {
            Kind::Int => self.lane(value, 0),
            _ => anything,
        });
        facts.reduce(Facts::join).unwrap_or(anything)
    }

    fn condition(&mut self, site: InstLane) -> Option<bool> {
        let op = site.inst.op;
        let mut operand = |at| self.arg(site, at).only_value().map(|value| value != 0.0);
        match op {
            Op::Not => operand(0).map(|is_true| !is_true),
            Op::And | Op::Or => {
                let (deciding, sides) = (op == Op::Or, [operand(0), operand(1)]);
                if sides.contains(&Some(deciding)) {
                    Some(deciding)
                } else {
                    sides[0].and(sides[1])
                }
            }
            _ if op.is(Traits::LANEWISE)
                && (op.info().yields, op.info().arity) == (Yields::Bool, 2) =>
            {
                self.compare(op, self.source(site, 0), self.source(site, 1))
            }
            _ => None,
        }
    }

    fn compare(&mut self, op: Op, a: Operand, b: Operand) -> Option<bool> {
        let is_float = op.is(Traits::FLOAT);
        let answer = if a == b {
            matches!(op, Op::FEq | Op::FGe | Op::IEq | Op::SGe | Op::UGe)
        } else if !is_float && self.of.body.kind_of(a) != Kind::Int {
            return None;
        } else {
            let left = self.lane(a, 0);
            // Only an infinite constant can settle a comparison with a float that has no bound.
            if is_float && left.is_unbounded() && self.of.body[b].op != Op::Const {
                return None;
            }
            let right = self.lane(b, 0);
            let legacy = self.of.is_legacy;
            match op {
                Op::ULt | Op::UGe => left.unsigned(legacy).compare(op, right.unsigned(legacy)),
                Op::IEq | Op::INe if left.differs_in_a_bit(right) => Some(op == Op::INe),
                _ if is_float => left.compare(op, right),
                _ => left.signed(legacy).compare(op, right.signed(legacy)),
            }?
        };
        // A NaN makes `!=` true, and every other comparison false.
        let is_right_for_nan = !is_float || answer == (op == Op::FNe);
        let mut may_be_nan = |side| {
            let was_thorough = std::mem::replace(&mut self.is_thorough, true);
            let facts = self.lane(side, 0);
            self.is_thorough = was_thorough;
            facts.may.contains(May::BE_NAN)
        };
        (is_right_for_nan || !(may_be_nan(a) || (a != b && may_be_nan(b)))).then_some(answer)
    }
}
