//! Makes each integer `int` or `uint`.
//!
//! A sum has the same bits either way. Those that feed each other get one sign: that for which the fewest casts are
//! needed where they meet values and operations that have a sign of their own.

use ferrofx_ir::Op;

use super::order::{Order, Step};
use crate::graph::*;
use crate::sets::Sets;

/// Which type an operand of arithmetic must have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OperandRule {
    /// That of the result.
    Own,
    Signed(Sign),
    /// That of the other operand.
    Alike,
    Any,
}

pub(crate) fn operand_rule(function: Function, at: usize) -> OperandRule {
    use Op::*;
    let op = match function {
        Function::Ir(op) => op,
        Function::Sign => return OperandRule::Any,
        Function::Subtract | Function::Intrinsic(_) => return OperandRule::Own,
    };
    match (op, at, Sign::of_operands(op)) {
        (Select, 0, _) | (Shl | SShr | UShr, 1, _) => OperandRule::Any,
        (_, _, Some(sign)) => OperandRule::Signed(sign),
        (IEq | INe | FEq | FNe | FLt | FGe, ..) => OperandRule::Alike,
        (Bitcast | FToS | FToU | FConvert | F32ToF16 | IsNan | IsInf | IsFinite, ..) => {
            OperandRule::Any
        }
        _ => OperandRule::Own,
    }
}

/// What it counts that a sign saves a cast, spares a reader an implicit conversion, or only suits a constant.
const CAST: i32 = 8;
const CONVERSION: i32 = 4;
const HINT: i32 = 1;

struct Votes<'a> {
    graph: &'a Graph,
    sets: Sets,
    /// For being signed.
    votes: Vec<i32>,
}

pub(super) fn choose(graph: &mut Graph, order: &Order) {
    let count = graph.nodes.len();
    let mut votes = Votes { graph, sets: Sets::new(count), votes: vec![0; count] };
    for &step in &order.steps {
        match step {
            Step::Node(id) => votes.node(id),
            Step::End(id) => {
                let construct = &graph.constructs[id];
                for &phi in construct.params.iter().chain(&construct.results) {
                    graph.nodes[phi].operands().for_each(|source| votes.link(phi.into(), source));
                }
            }
            Step::Arm(_) => {}
        }
    }
    let Votes { mut sets, votes, .. } = votes;
    let mut totals = vec![0i64; count];
    (0..count).for_each(|at| totals[sets.find(at)] += i64::from(votes[at]));
    for (at, node) in graph.nodes.iter_mut().enumerate() {
        if node.marks.contains(Marks::ANY_SIGN) && totals[sets.find(at)] < 0 {
            node.scalar = Sign::Unsigned.scalar(ferrofx_ir::Kind::of_scalar(node.scalar));
        }
    }
}

impl Votes<'_> {
    fn vote(&mut self, lane: Lane, sign: Sign, weight: i32) {
        let votes = &mut self.votes[lane.node.0 as usize];
        *votes = votes.saturating_add(if sign == Sign::Signed { weight } else { -weight });
    }

    /// The two should have one type.
    fn link(&mut self, a: Lane, b: Lane) {
        let is_free = |lane: Lane| self.graph[lane].marks.contains(Marks::ANY_SIGN);
        let (free, other) = if is_free(a) { (a, b) } else { (b, a) };
        match self.graph.number(other) {
            _ if is_free(other) => self.sets.join(free.node.0 as usize, other.node.0 as usize),
            Some(-256.0..0.0) => self.vote(free, Sign::Signed, HINT),
            _ if self.graph[other].is_constant() => {}
            _ => self.vote(free, Sign::of(self.graph[other].scalar), CAST),
        }
    }

    fn node(&mut self, id: NodeId) {
        let node = &self.graph.nodes[id];
        match &node.action {
            &Action::Lanewise(function) => {
                if matches!(
                    function,
                    Function::Ir(Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl | Op::Bitcast)
                ) {
                    self.vote(id.into(), Sign::Unsigned, HINT);
                }
                for (at, operand) in node.operands().enumerate() {
                    match operand_rule(function, at) {
                        OperandRule::Own => self.link(id.into(), operand),
                        OperandRule::Signed(sign) => self.vote(operand, sign, CAST),
                        OperandRule::Alike if at == 1 => self.link(node.args[0][0], operand),
                        OperandRule::Alike | OperandRule::Any => {}
                    }
                }
            }
            Action::Formula(formula) => {
                let holes = formula.text.chars().filter(|it| hole::ALL.contains(it));
                for ((hole, lanes), &wanted) in holes.zip(&node.args).zip(&formula.wanted) {
                    let weight = match hole {
                        hole::EXACT => CAST,
                        hole::ASSIGNED => CONVERSION,
                        _ => 0,
                    };
                    lanes.iter().for_each(|&lane| self.vote(lane, Sign::of(wanted), weight));
                }
            }
            _ => {}
        }
    }
}
