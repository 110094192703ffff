//! Patterns of arithmetic, for the intrinsics that expand to long formulas.
//!
//! ```text
//! pattern!((FAdd (FMul X [-2.0]) ("acos" Y)))     matches `x * -2 + acos(y)`, and `acos(y) + -2 * x`
//! ```

use ferrofx_ir::{Op, Traits};

use crate::graph::{Function, Graph, Lane, Marks};

/// The lanes that a pattern has named.
pub(super) type Captures = [Option<Lane>; 8];

#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Any,
    Number(f32),
    Made(Function, &'static [Pattern]),
    /// The first time, it matches its pattern and takes that place of the captures. Then it matches only that lane.
    Named(usize, &'static Pattern),
    /// This and the next are of a lane that is named already. The graph has no `- -x` and no `abs(-x)`.
    Negative(usize),
    Magnitude(usize),
    Either(&'static [Pattern; 2]),
}

macro_rules! pattern {
    ([$number:expr]) => { Pattern::Number($number) };
    ((Either $a:tt $b:tt)) => { Pattern::Either(&[pattern!($a), pattern!($b)]) };
    ((Neg $named:ident)) => { Pattern::Negative($named.place()) };
    ((Abs $named:ident)) => { Pattern::Magnitude($named.place()) };
    ((Sub $($arg:tt)*)) => { Pattern::Made(Function::Subtract, &[$(pattern!($arg)),*]) };
    (($name:literal $($arg:tt)*)) => { Pattern::Made(Function::Intrinsic($name), &[$(pattern!($arg)),*]) };
    (($op:ident $($arg:tt)*)) => { Pattern::Made(Function::Ir(Op::$op), &[$(pattern!($arg)),*]) };
    ($named:ident) => { $named };
}
pub(super) use pattern;

impl Pattern {
    /// Its place in the captures.
    pub const fn place(self) -> usize {
        match self {
            Pattern::Named(place, _) => place,
            _ => panic!("only a named pattern has a place"),
        }
    }

    /// The captures with those of this match. An operand keeps the first way in which it matches, so each pattern names
    /// its lanes where their order is certain.
    pub fn matches(&self, graph: &Graph, lane: Lane, mut known: Captures) -> Option<Captures> {
        let is_negative = |a, b| graph.is(Op::FNeg, a) == Some([b]);
        let passes = match *self {
            Pattern::Any => true,
            Pattern::Number(number) => graph.number(lane) == Some(number.into()),
            Pattern::Named(place, inner) if known[place].is_none() => {
                known[place] = Some(lane);
                return inner.matches(graph, lane, known);
            }
            Pattern::Named(place, _) => known[place] == Some(lane),
            Pattern::Negative(place) => {
                is_negative(lane, known[place]?) || is_negative(known[place]?, lane)
            }
            Pattern::Magnitude(place) => {
                let (own, inner) = (known[place]?, graph.unmodified(known[place]?));
                graph.is(Op::FAbs, lane) == Some([inner])
                    || (lane == own && graph.is_never_negative(own))
            }
            Pattern::Either(both) => {
                return both.iter().find_map(|it| it.matches(graph, lane, known));
            }
            Pattern::Made(function, args) => {
                let node = Some(&graph[lane]).filter(|it| !it.marks.contains(Marks::PRECISE))?;
                if node.function() != Some(function) {
                    return None;
                }
                let in_order = |order: [usize; 3]| {
                    let mut args = args.iter().zip(order);
                    args.try_fold(known, |known, (arg, at)| {
                        arg.matches(graph, node.args[at][0], known)
                    })
                };
                let commutes = matches!(function, Function::Ir(op) if op.is(Traits::COMMUTATIVE));
                return in_order([0, 1, 2]).or_else(|| commutes.then(|| in_order([1, 0, 2]))?);
            }
        };
        passes.then_some(known)
    }
}
