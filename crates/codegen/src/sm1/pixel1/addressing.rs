//! Recognises the formulas that the texture instructions of `ps_1_1` to `ps_1_3` compute.
//!
//! A source can spell a reflection or a matrix product in many ways, and the optimiser adds more. So terms are not
//! matched by shape: they are evaluated at two arbitrary points, and compared with each instruction's value there.
//! Only smooth terms have a value, and two smooth formulas that agree at such points are the same.

use std::hash::BuildHasher;

use ferrofx_base::IdVec;
use ferrofx_d3d::sm1::Opcode;
use rustc_hash::FxBuildHasher;

use super::graph::Graph;
use super::terms::{Lane, Leaf, Operation, TermId};

const TOLERANCE: f64 = 1e-9;

/// An instruction that computes with the texel of an earlier stage.
#[derive(Clone, Copy)]
pub(super) struct Addressing {
    pub opcode: Opcode,
    /// The number of the texture read that it starts from, and whether it takes it with `_bx2`.
    pub source: usize,
    pub is_signed: bool,
    /// Its own stage, if it multiplies by that set of coordinates. Those of its `pad`s come just before.
    pub stage: Option<u16>,
    /// The constant of `texm3x3spec`.
    pub eye: Option<Leaf>,
}

/// The instructions that sample, with the least minor version that has each, and how many sets it multiplies by.
#[rustfmt::skip]
const SAMPLING: [(Opcode, u8, u16); 8] = [
    (Opcode::TexReg2Ar,    1, 0),
    (Opcode::TexReg2Gb,    1, 0),
    (Opcode::TexReg2Rgb,   2, 0),
    (Opcode::TexDp3Tex,    2, 1),
    (Opcode::TexM3x2Tex,   1, 2),
    (Opcode::TexM3x3Tex,   1, 3),
    (Opcode::TexM3x3VSpec, 1, 3),
    (Opcode::TexM3x3Spec,  1, 3),
];

impl Addressing {
    /// How many sets of coordinates it multiplies by.
    pub fn rows(self) -> u16 {
        SAMPLING.iter().find(|row| row.0 == self.opcode).map_or(1, |row| row.2)
    }
}

/// The value of every term for one choice of the leaves.
struct Point {
    seed: u8,
    values: IdVec<TermId, f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).take(3).map(|(a, b)| a * b).sum()
}

impl Point {
    fn new(graph: &Graph<'_>, seed: u8) -> Point {
        let mut point = Point { seed, values: IdVec::default() };
        for (_, term) in graph.terms.all() {
            let args @ [a, b, c, ..] = term.args.map(|arg| point.value(arg));
            let value = match term.operation {
                Operation::Leaf(leaf, lane) => point.leaf(leaf)[usize::from(lane)],
                Operation::Sum => a + b,
                Operation::Product => a * b,
                Operation::Dot => dot(&args, &args[3..]),
                Operation::Blend => a * b + (1.0 - a) * c,
                Operation::Quotient => a / b,
                Operation::Root => a.sqrt(),
                Operation::InverseRoot => a.sqrt().recip(),
                Operation::Number
                | Operation::Saturate
                | Operation::Choice
                | Operation::Other(..) => f64::NAN,
            };
            point.values.push(value);
        }
        point
    }

    fn leaf(&self, leaf: Leaf) -> [f64; 4] {
        // The sine hides the pattern in the hashes of neighbouring lanes.
        [0u8, 1, 2, 3]
            .map(|lane| f64::from(FxBuildHasher.hash_one((leaf, lane, self.seed)) as u32).sin())
    }

    fn value(&self, lane: Lane) -> f64 {
        let term = if lane.is_number() { 0.0 } else { self.values[lane.term] };
        term * f64::from(lane.scale) + f64::from(lane.offset)
    }

    /// Whether the instruction computes `lanes`. For a cube, a common way of scaling them changes nothing.
    fn agrees(&self, it: Addressing, lanes: &[Lane], is_cube: bool) -> bool {
        let texel =
            self.leaf(Leaf::Texel(it.source)).map(|x| if it.is_signed { 2.0 * x - 1.0 } else { x });
        let first = it.stage.map_or(0, |stage| stage + 1 - it.rows());
        let sets = [0, 1, 2].map(|row| self.leaf(Leaf::Coordinates(first + row)));
        let (normal, eye) = (sets.map(|set| dot(&set, &texel)), it.eye.map(|eye| self.leaf(eye)));
        let eye = eye.map_or(sets.map(|set| set[3]), |[x, y, z, _]| [x, y, z]);
        let square = dot(&normal, &normal);
        let (made, count) = match it.opcode {
            Opcode::TexReg2Ar => ([texel[3], texel[0], 0.0], 1..=2),
            Opcode::TexReg2Gb => ([texel[1], texel[2], 0.0], 1..=2),
            Opcode::TexReg2Rgb => ([texel[0], texel[1], texel[2]], 1..=3),
            Opcode::TexM3x3Spec | Opcode::TexM3x3VSpec => (
                [0, 1, 2].map(|at| 2.0 * dot(&normal, &eye) / square * normal[at] - eye[at]),
                3..=3,
            ),
            _ => (normal, it.rows().into()..=it.rows().into()),
        };
        let scales = [1.0, square, dot(&made, &made).sqrt().recip()];
        let matches = |scale: &f64| {
            lanes
                .iter()
                .zip(made)
                .all(|(&lane, made)| (self.value(lane) - made * scale).abs() < TOLERANCE)
        };
        count.contains(&lanes.len()) && scales[..if is_cube { 3 } else { 1 }].iter().any(matches)
    }
}

pub(super) struct Matcher<'a> {
    graph: &'a Graph<'a>,
    points: [Point; 2],
    /// The reads at plain coordinates, with their stages. No other can start a dependent read.
    sources: Vec<(usize, u16)>,
}

impl<'a> Matcher<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        let reads = graph.reads.iter().enumerate().take(graph.machine.stages().into());
        let sources =
            reads.filter_map(|(at, it)| Some((at, graph.coordinate_set(&it.coordinates)?)));
        Matcher {
            graph,
            points: [0, 1].map(|seed| Point::new(graph, seed)),
            sources: sources.collect(),
        }
    }

    fn find(
        &self,
        opcode: Opcode,
        eye: Option<Leaf>,
        lanes: &[Lane],
        is_cube: bool,
    ) -> Option<Addressing> {
        let can_be_signed = !matches!(opcode, Opcode::TexReg2Ar | Opcode::TexReg2Gb);
        for &(source, first) in &self.sources {
            for is_signed in [false, can_be_signed] {
                let it = Addressing { opcode, source, is_signed, stage: None, eye };
                let stages = (first + it.rows()..self.graph.machine.stages()).map(Some);
                let mut choices =
                    stages.map(|stage| Addressing { stage: stage.filter(|_| it.rows() > 0), ..it });
                let found = choices
                    .find(|&it| self.points.iter().all(|point| point.agrees(it, lanes, is_cube)));
                if found.is_some() {
                    return found;
                }
            }
        }
        None
    }

    /// The instruction that samples at the coordinates of a read.
    pub fn read(&self, number: usize) -> Option<Addressing> {
        let read = &self.graph.reads[number];
        let mut forms = SAMPLING.iter().filter(|row| row.1 <= self.graph.machine.minor);
        forms.find_map(|&(opcode, ..)| {
            let find = |eye| self.find(opcode, eye, &read.coordinates, read.is_cube);
            if opcode != Opcode::TexM3x3Spec {
                return find(None);
            }
            self.graph.terms.all().find_map(|(_, term)| match term.operation {
                Operation::Leaf(eye @ Leaf::Uniform { .. }, 0) => find(Some(eye)),
                _ => None,
            })
        })
    }

    /// The `texdp3` that gives a term.
    pub fn dot(&self, term: TermId) -> Option<Addressing> {
        self.find(Opcode::TexDp3, None, &[Lane::of(term)], false)
    }
}
