//! Which register has which lanes, and what a selector and a modifier can make of them.

use ferrofx_d3d::sm1::{Modifier, RegisterFile, Swizzle, WriteMask};

use super::graph::Graph;
use super::machine::Machine;
use super::node::{Operand, Pipe, Place};
use super::terms::{Inputs, Lane, Operation, Terms};

/// Each modifier, with what it multiplies by and then adds. The last two are `ps_1_4`'s.
const MODIFIERS: [(Modifier, f32, f32); 9] = [
    (Modifier::None, 1.0, 0.0),
    (Modifier::Negate, -1.0, 0.0),
    (Modifier::Complement, -1.0, 1.0),
    (Modifier::Signed, 2.0, -1.0),
    (Modifier::SignedNegate, -2.0, 1.0),
    (Modifier::Bias, 1.0, -0.5),
    (Modifier::BiasNegate, -1.0, 0.5),
    (Modifier::Double, 2.0, 0.0),
    (Modifier::DoubleNegate, -2.0, 0.0),
];

/// The choices that no rule makes well. Each combination is tried.
#[derive(Clone, Copy)]
pub(super) struct Strategy {
    /// Where a scalar is computed.
    pub scalars: Pipe,
    /// Whether lanes share an instruction only if their operands are already together.
    pub splits_lanes: bool,
}

/// What the colour pipe works on; a lane that is absent may be anything. The alpha pipe's are splats.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector(pub [Option<Lane>; 3]);

impl Vector {
    pub fn of(lanes: &[Lane]) -> Vector {
        Vector([0, 1, 2].map(|at| lanes.get(at).copied()))
    }

    pub fn splat(lane: Lane) -> Vector {
        Vector([Some(lane); 3])
    }

    pub fn lanes(self) -> impl Iterator<Item = Lane> + Clone {
        self.0.into_iter().flatten()
    }

    pub fn first(self) -> Lane {
        self.lanes().next().unwrap_or(Lane::number(0.0))
    }

    pub fn map(self, change: impl Fn(Lane) -> Lane) -> Vector {
        Vector(self.0.map(|lane| lane.map(&change)))
    }

    pub fn times(self, factor: f32) -> Vector {
        self.map(|lane| lane.times(factor))
    }

    pub fn without_numbers(self) -> Vector {
        Vector(self.0.map(|lane| lane.filter(|it| !it.is_number())))
    }

    pub fn bare(self) -> Vector {
        self.without_numbers().map(|lane| Lane::of(lane.term))
    }

    pub fn as_scalar(self) -> Option<Lane> {
        self.lanes().all(|lane| lane == self.first()).then(|| self.first())
    }

    /// The scale that all its lanes have, if none is a number.
    pub fn scale(self) -> Option<f32> {
        let scale = self.first().scale;
        (scale != 0.0 && self.lanes().all(|lane| lane.scale == scale)).then_some(scale)
    }

    pub fn has_offset(self) -> bool {
        self.lanes().any(|lane| lane.offset != 0.0)
    }

    /// Whether a `def` can hold it. The device clamps constants.
    pub fn is_literal(self) -> bool {
        self.lanes().all(|lane| lane.is_number() && lane.offset.abs() <= 1.0)
    }

    pub fn mask(self) -> WriteMask {
        WriteMask((0..3).filter(|&at| self.0[at].is_some()).fold(0, |mask, at| mask | 1 << at))
    }
}

pub(super) struct Homes<'a> {
    pub graph: &'a Graph<'a>,
    pub terms: &'a Terms,
    pub machine: Machine,
    pub strategy: Strategy,
    all: Vec<(Place, [Option<Lane>; 4])>,
}

impl<'a> Homes<'a> {
    pub fn new(graph: &'a Graph<'a>, strategy: Strategy) -> Self {
        Homes { graph, terms: &graph.terms, machine: graph.machine, strategy, all: Vec::new() }
    }

    pub fn add(&mut self, place: Place, lanes: [Option<Lane>; 4]) {
        self.all.push((place, lanes));
    }

    pub fn add_result(&mut self, node: usize, Vector([x, y, z]): Vector, pipe: Pipe) {
        let lanes = if pipe == Pipe::Colour { [x, y, z, None] } else { [None, None, None, x] };
        self.add(Place::Node(node), lanes);
    }

    fn modifiers(&self) -> &'static [(Modifier, f32, f32)] {
        &MODIFIERS[..MODIFIERS.len() - if self.machine.is_1_4() { 0 } else { 2 }]
    }

    /// Before `ps_1_4`, a device may saturate a number before a modifier adds to it. `ps_1_1` cannot negate the result
    /// of `_sat`.
    fn can_modify(&self, lane: Lane, factor: f32, addend: f32) -> bool {
        let negates = factor < 0.0 && (factor, addend) != (-1.0, 1.0);
        let is_saturated = lane.is_bare() && self.terms[lane].operation == Operation::Saturate;
        !(negates && is_saturated && self.machine.minor == 1)
            && (addend == 0.0
                || self.machine.is_1_4()
                || self.terms.interval(lane, Inputs::Usual).is_in_unit())
    }

    /// An operand with which an instruction in `pipe` reads `vector`.
    pub fn find(&self, vector: Vector, pipe: Pipe) -> Option<Operand> {
        let replicas = self.machine.selectors(pipe).iter().map(|&lane| Swizzle::replicate(lane));
        let swizzles =
            (pipe == Pipe::Colour).then_some(Swizzle::IDENTITY).into_iter().chain(replicas);
        let mut homes = self.all.iter().flat_map(|home| swizzles.clone().map(move |it| (home, it)));
        homes.find_map(|(&(place, lanes), swizzle)| {
            let is_constant =
                matches!(place, Place::Fixed(it) if it.file == RegisterFile::Constant);
            let modifiers = if is_constant { &MODIFIERS[..1] } else { self.modifiers() };
            let &(modifier, ..) = modifiers.iter().find(|&&(_, factor, addend)| {
                vector.0.iter().enumerate().all(|(at, &wanted)| {
                    let held = lanes[usize::from(swizzle.lane(at))];
                    wanted.is_none()
                        || held.is_some_and(|it| {
                            Some(it.times(factor).plus(addend)) == wanted
                                && self.can_modify(it, factor, addend)
                        })
                })
            })?;
            Some(Operand { place, swizzle, modifier })
        })
    }

    pub fn has(&self, vector: Vector, pipe: Pipe) -> bool {
        vector.is_literal() || self.find(vector, pipe).is_some()
    }

    /// The simplest vector from which a modifier makes this one.
    pub fn unmodified(&self, vector: Vector, pipe: Pipe) -> Vector {
        let is_operation = !matches!(
            self.terms[vector.first()].operation,
            Operation::Leaf(..) | Operation::Saturate
        );
        let is_simple =
            |scale| scale == 1.0 || is_operation && self.machine.shift_of(scale).is_some();
        let mut choices = self.modifiers().iter().filter_map(|&(_, factor, addend)| {
            let base = vector.map(|lane| lane.plus(-addend).times(1.0 / factor));
            let is_exact = base.map(|lane| lane.times(factor).plus(addend)) == vector;
            let is_legal =
                is_exact && base.lanes().all(|lane| self.can_modify(lane, factor, addend));
            (is_legal && !base.has_offset() && base.scale().is_some_and(is_simple)).then_some(base)
        });
        choices.find(|&base| !self.has(base, pipe)).unwrap_or(vector)
    }

    /// Whether one register has the bare terms of two lanes, each at its place.
    pub fn are_together(&self, lanes: [(usize, Lane); 2]) -> bool {
        self.all
            .iter()
            .any(|(_, held)| lanes.iter().all(|&(at, it)| held[at] == Some(Lane::of(it.term))))
    }

    /// A register's colour lane that has the same term, and its place there.
    pub fn colour_lane(&self, lane: Lane) -> Option<(usize, Lane)> {
        let mut held = self.all.iter().flat_map(|(_, held)| held[..3].iter().enumerate());
        held.find_map(|(at, it)| {
            Some((at, it.filter(|it| it.term == lane.term && !it.is_number())?))
        })
    }
}
