//! The nodes that are needed, in the order in which they run.

use std::ops::Range;

use ferrofx_base::IdVec;
use smallvec::smallvec;

use crate::graph::*;

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Node(NodeId),
    Arm(BlockId),
    End(ConstructId),
}

pub(crate) struct Order {
    pub steps: Vec<Step>,
    /// For each step, how many effects and edges of control flow come before it.
    pub epochs: Vec<u32>,
    /// A loop's params are at its arm, and a construct's results at its end.
    pub positions: IdVec<NodeId, u32>,
    /// The steps of each block.
    pub spans: IdVec<BlockId, Range<u32>>,
}

impl Order {
    /// Also drops the phis that nothing needs, and the copies to them.
    pub fn of(graph: &mut Graph) -> Order {
        let is_live = live_nodes(graph);
        graph.nodes.iter_mut().for_each(|node| node.copies.retain(|copy| is_live[copy.0]));
        for construct in graph.constructs.iter_mut() {
            construct.params.retain(|&it| is_live[it]);
            construct.results.retain(|&it| is_live[it]);
        }
        let mut order = Order {
            steps: Vec::new(),
            epochs: Vec::new(),
            positions: vec![0; graph.nodes.len()].into(),
            spans: vec![0..0; graph.blocks.len()].into(),
        };
        let (mut pending, mut epoch) = (vec![Step::Arm(BlockId(0))], 0);
        while let Some(step) = pending.pop() {
            let position = order.steps.len() as u32;
            order.steps.push(step);
            order.epochs.push(epoch);
            let phis: &[NodeId] = match step {
                Step::Node(id) => {
                    if let Action::Construct(construct) = graph.nodes[id].action {
                        pending.push(Step::End(construct));
                        pending.extend(
                            graph.constructs[construct]
                                .arms
                                .iter()
                                .rev()
                                .map(|&arm| Step::Arm(arm)),
                        );
                    }
                    order.positions[id] = position;
                    epoch += u32::from(graph.nodes[id].marks.contains(Marks::EFFECT));
                    continue;
                }
                Step::Arm(block) => {
                    order.spans[block] = position..u32::MAX;
                    let nodes = graph.blocks[block].nodes.iter().rev().filter(|&&it| is_live[it]);
                    pending.extend(nodes.map(|&it| Step::Node(it)));
                    graph.blocks[block].construct.map_or(&[], |it| &graph.constructs[it].params)
                }
                Step::End(construct) => {
                    let mut end = position;
                    for &arm in graph.constructs[construct].arms.iter().rev() {
                        order.spans[arm].end = std::mem::replace(&mut end, order.spans[arm].start);
                    }
                    &graph.constructs[construct].results
                }
            };
            phis.iter().for_each(|&phi| order.positions[phi] = position);
            epoch += 1;
        }
        order
    }

    pub fn epoch(&self, position: u32) -> u32 {
        self.epochs[position as usize]
    }
}

/// Gives each phi its arguments on the way.
fn live_nodes(graph: &mut Graph) -> IdVec<NodeId, bool> {
    for id in graph.nodes.ids() {
        for (phi, source) in graph.nodes[id].copies.clone() {
            graph.nodes[phi].args.push(smallvec![source]);
        }
    }
    let mut is_live: IdVec<NodeId, bool> = vec![false; graph.nodes.len()].into();
    let mut pending = Vec::from_iter(
        graph.nodes.ids().filter(|&it| graph.nodes[it].marks.contains(Marks::EFFECT)),
    );
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_live[id], true) {
            pending.extend(graph.nodes[id].operands().map(|lane| lane.node));
        }
    }
    is_live
}
