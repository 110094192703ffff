//! A shader as a graph of scalar terms, in the vocabulary of the machine.
//!
//! Every use of a term is a [`Lane`]: the term times a number, plus a number. Arithmetic with literals only changes
//! those two, so the modifiers of `ps_1_x` need no patterns. However the source spells `2 * t - 1`, it is the lane
//! `(t, 2, -1)`, which is what `_bx2` reads. Factors move outwards through products, where `_x2` can apply them last.

use std::hash::{Hash, Hasher};
use std::ops::Index;

use ferrofx_base::{IdVec, ids};
use ferrofx_ir::{ResourceId, Value};
use rustc_hash::FxHashMap;

use super::machine::Machine;

ids! {
    /// A term's arguments have lower ids than it.
    pub(super) struct TermId;
}

/// The largest number that `ps_1_4` is sure to hold.
pub(super) const RANGE: f32 = 8.0;

/// The term of every lane that is only a number.
const NOTHING: TermId = TermId(0);

/// `term * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lane {
    pub term: TermId,
    pub scale: f32,
    pub offset: f32,
}

impl Eq for Lane {}

impl Hash for Lane {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero makes one number of 0 and -0.
        (self.term, (self.scale + 0.0).to_bits(), (self.offset + 0.0).to_bits()).hash(state);
    }
}

impl Lane {
    pub const fn number(value: f32) -> Lane {
        Lane { term: NOTHING, scale: 0.0, offset: value }
    }

    pub const fn of(term: TermId) -> Lane {
        Lane { term, scale: 1.0, offset: 0.0 }
    }

    pub fn as_number(self) -> Option<f32> {
        self.is_number().then_some(self.offset)
    }

    pub fn is_number(self) -> bool {
        self.term == NOTHING
    }

    pub fn is_bare(self) -> bool {
        self == Lane::of(self.term)
    }

    pub fn times(self, factor: f32) -> Lane {
        match self.scale * factor {
            scale if scale == 0.0 || self.is_number() => Lane::number(self.offset * factor),
            scale => Lane { scale, offset: self.offset * factor, ..self },
        }
    }

    pub fn plus(self, number: f32) -> Lane {
        Lane { offset: self.offset + number, ..self }
    }

    /// `number - self`.
    pub fn taken_from(self, number: f32) -> Lane {
        self.times(-1.0).plus(number)
    }

    /// A lane that a source modifier can read, if there is one, and the factor that is left.
    pub fn factored(self) -> (Lane, f32) {
        let factor = match self.offset / self.scale {
            _ if self.is_number() => 1.0,
            0.0 => self.scale,
            -0.5 if self.scale.abs() == 1.0 => self.scale,
            -0.5 => self.scale / 2.0,
            -1.0 => -self.scale,
            _ => 1.0,
        };
        (self.over(factor), factor)
    }

    fn over(self, divisor: f32) -> Lane {
        Lane { scale: self.scale / divisor, offset: self.offset / divisor, ..self }
    }
}

/// Four lanes that come from outside the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    Colour(u16),
    Coordinates(u16),
    /// The same, saturated, as `texcoord` gives them.
    Clamped(u16),
    Uniform {
        buffer: ResourceId,
        row: u32,
    },
    /// The result of the texture read with this number.
    Texel(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Number,
    Leaf(Leaf, u8),
    Sum,
    Product,
    /// Of the first three arguments with the last three.
    Dot,
    /// `[t, a, b]`: `t * a + (1 - t) * b`.
    Blend,
    Saturate,
    /// `[test, a, b]`: `a` unless the test is negative.
    Choice,
    /// This and the next two exist only as parts of a texture instruction.
    Quotient,
    Root,
    InverseRoot,
    /// A lane of an instruction that the machine lacks.
    Other(Value, u8),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Term {
    pub operation: Operation,
    /// Those that the operation does not take are 0.
    pub args: [Lane; 6],
}

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub low: f32,
    pub high: f32,
}

impl Interval {
    const UNIT: Interval = Interval { low: 0.0, high: 1.0 };
    const SIGNED: Interval = Interval { low: -1.0, high: 1.0 };
    /// Finite, so that no product is a NaN.
    const ANY: Interval = Interval { low: -1e15, high: 1e15 };

    fn around(values: impl IntoIterator<Item = f32>) -> Interval {
        let Interval { low: least, high: most } = Interval::ANY;
        values.into_iter().fold(Interval { low: most, high: least }, |so_far, value| Interval {
            low: so_far.low.min(value.max(least)),
            high: so_far.high.max(value.min(most)),
        })
    }

    fn plus(self, other: Interval) -> Interval {
        Interval::around([self.low + other.low, self.high + other.high])
    }

    fn times(self, other: Interval) -> Interval {
        Interval::around(
            [self.low, self.high].into_iter().flat_map(|a| [a * other.low, a * other.high]),
        )
    }

    fn union(self, other: Interval) -> Interval {
        Interval::around([self.low, self.high, other.low, other.high])
    }

    pub fn is_in_unit(self) -> bool {
        self.low >= 0.0 && self.high <= 1.0
    }

    pub fn magnitude(self) -> f32 {
        self.high.max(-self.low)
    }
}

/// What is assumed of texels and coordinates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inputs {
    /// They lie between 0 and 1. This only chooses between instructions that mean the same.
    Usual,
    /// A texture may be signed, and a coordinate anything.
    Any,
}

pub(super) struct Terms {
    machine: Machine,
    terms: IdVec<TermId, Term>,
    /// By [`Inputs`].
    intervals: IdVec<TermId, [Interval; 2]>,
    /// The instruction that first made each term.
    pub origins: IdVec<TermId, Value>,
    known: FxHashMap<Term, TermId>,
    /// The instruction being read.
    pub at: Value,
}

impl Index<Lane> for Terms {
    type Output = Term;

    fn index(&self, lane: Lane) -> &Term {
        &self.terms[lane.term]
    }
}

fn term(operation: Operation, args: &[Lane]) -> Term {
    let mut term = Term { operation, args: [Lane::number(0.0); 6] };
    term.args[..args.len()].copy_from_slice(args);
    term
}

impl Terms {
    pub fn new(machine: Machine) -> Terms {
        let (terms, intervals, origins, known) = Default::default();
        let mut terms = Terms { machine, terms, intervals, origins, known, at: Value(0) };
        terms.add(Operation::Number, &[]);
        terms
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = (TermId, &Term)> {
        self.terms.enumerate()
    }

    pub fn find(&self, operation: Operation, args: &[Lane]) -> Option<Lane> {
        self.known.get(&term(operation, args)).copied().map(Lane::of)
    }

    /// The lanes of a leaf, if the shader has it.
    pub fn find_leaf(&self, leaf: Leaf) -> Option<[Lane; 4]> {
        let first = self.find(Operation::Leaf(leaf, 0), &[])?.term;
        Some([0, 1, 2, 3].map(|lane| Lane::of(TermId(first.0 + lane))))
    }

    pub fn add(&mut self, operation: Operation, args: &[Lane]) -> Lane {
        if let Some(known) = self.find(operation, args) {
            return known;
        }
        let term = term(operation, args);
        self.intervals.push([Inputs::Usual, Inputs::Any].map(|inputs| self.bound(&term, inputs)));
        self.origins.push(self.at);
        self.known.insert(term, self.terms.next_id());
        Lane::of(self.terms.push(term))
    }

    pub fn leaf(&mut self, leaf: Leaf) -> [Lane; 4] {
        [0, 1, 2, 3].map(|lane| self.add(Operation::Leaf(leaf, lane), &[]))
    }

    pub fn interval(&self, lane: Lane, inputs: Inputs) -> Interval {
        if let Some(number) = lane.as_number() {
            return Interval::around([number]);
        }
        let Interval { low, high } = self.intervals[lane.term][inputs as usize];
        Interval::around([low, high].map(|end| end * lane.scale + lane.offset))
    }

    fn bound(&self, term: &Term, inputs: Inputs) -> Interval {
        let of = |at: usize| self.interval(term.args[at], inputs);
        let product = |a: usize, b: usize| match of(a).times(of(b)) {
            square if term.args[a] == term.args[b] => {
                Interval { low: square.low.max(0.0), ..square }
            }
            other => other,
        };
        match (term.operation, inputs) {
            (Operation::Number | Operation::Leaf(Leaf::Colour(_) | Leaf::Clamped(_), _), _)
            | (Operation::Leaf(Leaf::Texel(_) | Leaf::Coordinates(_), _), Inputs::Usual) => {
                Interval::UNIT
            }
            (Operation::Leaf(Leaf::Uniform { .. } | Leaf::Texel(_), _), _) => Interval::SIGNED,
            (Operation::Sum, _) => of(0).plus(of(1)),
            (Operation::Product, _) => product(0, 1),
            (Operation::Dot, _) => product(0, 3).plus(product(1, 4)).plus(product(2, 5)),
            (Operation::Blend, _) if of(0).is_in_unit() => of(1).union(of(2)),
            (Operation::Blend, _) => {
                let rest = self.interval(term.args[0].taken_from(1.0), inputs);
                product(0, 1).plus(rest.times(of(2)))
            }
            (Operation::Saturate, _) => {
                Interval::around([of(0).low, of(0).high].map(|end| end.clamp(0.0, 1.0)))
            }
            (Operation::Choice, _) => of(1).union(of(2)),
            (_, Inputs::Usual) => Interval::SIGNED,
            (_, Inputs::Any) => Interval::ANY,
        }
    }

    pub fn sum(&mut self, a: Lane, b: Lane) -> Lane {
        if let Some(number) = b.as_number() {
            return a.plus(number);
        } else if let Some(number) = a.as_number() {
            return b.plus(number);
        } else if a.term == b.term {
            return Lane::of(a.term).times(a.scale + b.scale).plus(a.offset + b.offset);
        } else if let Some(blend) = self.blend(a, b).or_else(|| self.blend(b, a)) {
            return blend;
        }
        // A shared factor is applied once, and a large one last, which keeps the sum in range.
        let largest = a.scale.abs().max(b.scale.abs());
        let is_shared = a.scale.abs() == b.scale.abs() && a.offset == 0.0 && b.offset == 0.0;
        let reach =
            self.interval(a, Inputs::Usual).plus(self.interval(b, Inputs::Usual)).magnitude();
        let factor = match is_shared && (largest > 1.0 || self.machine.shift_of(largest).is_some())
        {
            true => largest,
            false if largest > 2.0 && (reach > RANGE || !self.machine.is_1_4()) => {
                largest.log2().ceil().exp2()
            }
            false => 1.0,
        };
        self.add(Operation::Sum, &[a, b].map(|it| it.over(factor))).times(factor)
    }

    /// `step + start` as one `lrp`, if `step` is `t * (end - start)`, or the two are `t * end` and `(1 - t) * other`.
    fn blend(&mut self, step: Lane, start: Lane) -> Option<Lane> {
        let factors = |lane: Lane| {
            let Term { operation, args: [a, b, ..] } = self[lane];
            let is_product = operation == Operation::Product && lane.offset == 0.0;
            [[a, b.times(lane.scale)], [b, a.times(lane.scale)]]
                .into_iter()
                .filter(move |_| is_product)
        };
        let end_of = |distance: Lane| match self[distance] {
            _ if distance.term == start.term && distance.scale == -start.scale => {
                Some(Lane::number(distance.offset + start.offset))
            }
            Term { operation: Operation::Sum, args } if distance.offset == 0.0 => {
                let parts = [args[0], args[1]].map(|it| it.times(distance.scale));
                parts.iter().position(|&it| it == start.times(-1.0)).map(|at| parts[1 - at])
            }
            _ => None,
        };
        let is_weight =
            |t: Lane| self.machine.is_1_4() || self.interval(t, Inputs::Usual).is_in_unit();
        let args = factors(step).filter(|&[t, _]| is_weight(t)).find_map(|[t, rest]| {
            let other = factors(start).find(|&[weight, _]| weight == t.taken_from(1.0));
            other.map(|[_, other]| [t, rest, other]).or_else(|| Some([t, end_of(rest)?, start]))
        })?;
        Some(self.add(Operation::Blend, &args))
    }

    /// The same for two scalars. Multiples of one register's colour lanes add up to a `dp3`.
    pub fn scalar_sum(&mut self, a: Lane, b: Lane) -> Lane {
        match (self.weights(a), self.weights(b)) {
            (Some((leaf, first)), Some((other, second))) if leaf == other && a.term != b.term => {
                let [x, y, z, _] = self.leaf(leaf);
                let weights = [0, 1, 2].map(|at| Lane::number(first[at] + second[at]));
                self.dot([x, y, z], weights).plus(a.offset + b.offset)
            }
            _ => self.sum(a, b),
        }
    }

    fn weights(&self, lane: Lane) -> Option<(Leaf, [f32; 3])> {
        let Term { operation, args } = self[lane];
        match (operation, self[args[0]].operation) {
            (Operation::Leaf(Leaf::Coordinates(_) | Leaf::Clamped(_), _), _) => None,
            (Operation::Leaf(leaf, own @ ..3), _) => {
                Some((leaf, [0, 1, 2].map(|at| if at == own { lane.scale } else { 0.0 })))
            }
            (Operation::Dot, Operation::Leaf(leaf, _))
                if self.find_leaf(leaf)?[..3] == args[..3] =>
            {
                let [x, y, z] = [3, 4, 5].map(|at| args[at].as_number());
                Some((leaf, [x?, y?, z?].map(|weight| weight * lane.scale)))
            }
            _ => None,
        }
    }

    pub fn product(&mut self, a: Lane, b: Lane) -> Lane {
        for (a, b) in [(a, b), (b, a)] {
            if let Some(number) = b.as_number() {
                return a.times(number);
            }
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some((_, [1.0, 0.0] | [0.0, 1.0])) = self.numbers_chosen(b) {
                return self.select(b, a, Lane::number(0.0));
            }
        }
        let ((a, first), (b, second)) = (a.factored(), b.factored());
        self.add(Operation::Product, &[a, b]).times(first * second)
    }

    pub fn dot(&mut self, a: [Lane; 3], b: [Lane; 3]) -> Lane {
        let factored = |side: [Lane; 3]| {
            if side.iter().all(|it| it.is_number()) {
                let largest = side.iter().fold(1f32, |largest, it| largest.max(it.offset.abs()));
                let factor = largest.log2().ceil().exp2();
                return (side.map(|it| it.times(1.0 / factor)), factor);
            }
            let parts = side.map(Lane::factored);
            match side.iter().zip(&parts).all(|(it, part)| !it.is_number() && part.1 == parts[0].1)
            {
                true => (parts.map(|part| part.0), parts[0].1),
                false => (side, 1.0),
            }
        };
        let (a, b) = if a.iter().all(|it| it.is_number()) { (b, a) } else { (a, b) };
        let ((a, first), (b, second)) = (factored(a), factored(b));
        self.add(Operation::Dot, [a, b].as_flattened()).times(first * second)
    }

    pub fn saturate(&mut self, a: Lane) -> Lane {
        match self[a].operation {
            Operation::Number => Lane::number(a.offset.clamp(0.0, 1.0)),
            Operation::Leaf(Leaf::Coordinates(set), lane @ ..3)
                if a.is_bare() && !self.machine.is_1_4() =>
            {
                self.leaf(Leaf::Clamped(set))[usize::from(lane)]
            }
            _ if self.interval(a, Inputs::Any).is_in_unit() => a,
            _ => self.add(Operation::Saturate, &[a]),
        }
    }

    pub fn choice(&mut self, test: Lane, then: Lane, otherwise: Lane) -> Lane {
        match test.as_number() {
            _ if then == otherwise => then,
            Some(number) if number < 0.0 => otherwise,
            Some(_) => then,
            None => self.add(Operation::Choice, &[test, then, otherwise]),
        }
    }

    /// The test and the two values of a lane that is one of two numbers.
    pub fn numbers_chosen(&self, lane: Lane) -> Option<(Lane, [f32; 2])> {
        let Term { operation: Operation::Choice, args: [test, a, b, ..] } = self[lane] else {
            return None;
        };
        Some((test, [a.as_number()?, b.as_number()?].map(|it| it * lane.scale + lane.offset)))
    }

    /// `condition` is 0 or 1.
    pub fn select(&mut self, condition: Lane, then: Lane, otherwise: Lane) -> Lane {
        match self.numbers_chosen(condition) {
            Some((test, values)) => {
                let [a, b] = values.map(|value| if value != 0.0 { then } else { otherwise });
                self.choice(test, a, b)
            }
            None => self.choice(condition.taken_from(0.5), otherwise, then),
        }
    }

    /// Before `ps_1_4` a vector cannot be compared cheaply, but `b + saturate(a - b)` needs no comparison.
    pub fn maximum(&mut self, a: Lane, b: Lane, is_scalar: bool) -> Lane {
        let (a, b) = if a.is_number() { (b, a) } else { (a, b) };
        let excess = self.sum(a, b.times(-1.0));
        let most = self.interval(excess, Inputs::Any).high;
        let unit = match most {
            ..=1.0 => 1.0,
            ..=2.0 if !is_scalar && !self.machine.is_1_4() => 2.0,
            _ => return self.choice(excess, a, b),
        };
        let part = self.saturate(excess.times(1.0 / unit));
        self.sum(part, b.times(1.0 / unit)).times(unit)
    }

    pub fn magnitude(&mut self, a: Lane, is_scalar: bool) -> Lane {
        let unit = match self.interval(a, Inputs::Any).magnitude() {
            most @ ..=2.0 if !is_scalar && !self.machine.is_1_4() => most.ceil().max(1.0),
            _ => return self.choice(a, a, a.times(-1.0)),
        };
        let [above, below] = [unit, -unit].map(|it| self.saturate(a.times(1.0 / it)));
        self.sum(above, below).times(unit)
    }

    /// Which terms `roots` depend on. `inputs_of` gives what a term needs.
    pub fn reached<'a>(
        &'a self,
        roots: impl IntoIterator<Item = Lane>,
        inputs_of: impl Fn(TermId, &'a Term) -> &'a [Lane],
    ) -> IdVec<TermId, bool> {
        let mut reached: IdVec<TermId, bool> = vec![false; self.terms.len()].into();
        roots.into_iter().for_each(|root| reached[root.term] = true);
        for (id, term) in self.all().rev() {
            if reached[id] {
                inputs_of(id, term).iter().for_each(|input| reached[input.term] = true);
            }
        }
        reached
    }
}
