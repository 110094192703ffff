//! From a graph of scalars to vectors and variables.

mod coalesce;
mod inline;
mod order;
mod packs;
mod signs;

use ferrofx_base::{IdVec, ids};
use ferrofx_ir::Op;

pub(crate) use self::coalesce::Variable;
pub(crate) use self::order::{Order, Step};
pub(crate) use self::signs::{OperandRule, operand_rule};
use crate::graph::{Function, Graph, Lane, NodeId, Vector};

ids! {
    pub struct PackId;
    pub struct VariableId;
}

/// Scalars that are computed together, or one statement.
pub(crate) struct Pack {
    /// Those of a statement name its node.
    pub lanes: Vector,
    /// Its place in the order.
    pub position: u32,
    /// Its arguments, and then what it copies to each of `targets`.
    pub operands: Vec<Vector>,
    pub targets: Vec<PackId>,
    /// It is written within its only user.
    pub is_inline: bool,
    pub variable: Option<VariableId>,
}

impl Pack {
    pub fn node(&self) -> NodeId {
        self.lanes[0].node
    }

    pub fn copies(&self) -> impl Iterator<Item = (PackId, &Vector)> {
        self.targets.iter().copied().zip(&self.operands[self.operands.len() - self.targets.len()..])
    }
}

pub(crate) struct Arrangement {
    pub order: Order,
    pub packs: IdVec<PackId, Pack>,
    pub pack_of: IdVec<NodeId, Option<PackId>>,
    pub variables: IdVec<VariableId, Variable>,
}

/// Where some neighbouring lanes of a vector come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Constants,
    /// `-` or `abs` of other lanes.
    Modified(Op),
    /// A plain read, which is written out at each use.
    Read(NodeId),
    Pack(PackId),
}

impl Arrangement {
    pub fn source(&self, graph: &Graph, lane: Lane) -> Source {
        match (self.pack_of[lane.node], graph[lane].function()) {
            (Some(pack), _) => Source::Pack(pack),
            (None, Some(Function::Ir(op))) => Source::Modified(op),
            _ if graph[lane].is_constant() => Source::Constants,
            _ => Source::Read(lane.node),
        }
    }

    /// The parts in which a vector is written.
    pub fn runs<'a>(
        &'a self,
        graph: &'a Graph,
        lanes: &'a [Lane],
    ) -> impl Iterator<Item = (Source, &'a [Lane])> {
        let runs = lanes.chunk_by(|&a, &b| self.source(graph, a) == self.source(graph, b));
        runs.map(|run| (self.source(graph, run[0]), run))
    }

    /// The same, through the modifiers.
    fn each_run(&self, graph: &Graph, lanes: &[Lane], visit: &mut dyn FnMut(Source, &[Lane])) {
        for (source, run) in self.runs(graph, lanes) {
            match source {
                Source::Modified(_) => self.each_run(
                    graph,
                    &Vector::from_iter(run.iter().map(|&it| graph[it].args[0][0])),
                    visit,
                ),
                _ => visit(source, run),
            }
        }
    }
}

pub(crate) fn arrange(graph: &mut Graph) -> Arrangement {
    let order = Order::of(graph);
    signs::choose(graph, &order);
    let mut arrangement = packs::pack(graph, order);
    let uses = inline::choose(graph, &mut arrangement);
    coalesce::assign_variables(graph, &mut arrangement, &uses);
    arrangement
}
