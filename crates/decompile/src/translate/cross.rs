//! `cross`: three differences of products that go round two vectors.
//!
//! No one of the three tells which lanes the vectors have, so they are sought once the whole body is translated.

use ferrofx_ir::Op;
use rustc_hash::FxHashMap;

use super::Translator;
use crate::graph::*;

/// How many differences after the first may hold the other two.
const WINDOW: usize = 8;

/// The factors of the product that is added, and of the one that is taken away.
type Difference = [[Lane; 2]; 2];

/// One lane of `cross(a, b)`, and that lane of `a` and of `b`.
#[derive(Clone, Copy)]
struct Axis {
    result: NodeId,
    factors: [Lane; 2],
}

fn as_difference(graph: &Graph, id: NodeId) -> Option<Difference> {
    let [added, taken] = graph.made_by(Function::Subtract, id.into())?;
    let is_exact =
        [id.into(), added, taken].iter().any(|&it| graph[it].marks.contains(Marks::PRECISE));
    Some([graph.is(Op::FMul, added)?, graph.is(Op::FMul, taken)?]).filter(|_| !is_exact)
}

fn other_factor([a, b]: [Lane; 2], known: Lane) -> Option<Lane> {
    (a == known).then_some(b).or((b == known).then_some(a))
}

fn axes([x, y, z]: [(NodeId, Difference); 3]) -> Option<[Axis; 3]> {
    let [[a_y, b_z], [one, other]] = x.1;
    [[one, other], [other, one]].into_iter().find_map(|[a_z, b_y]| {
        let (b_x, a_x) = (other_factor(y.1[0], a_z)?, other_factor(y.1[1], b_z)?);
        let closes = other_factor(z.1[0], a_x)? == b_y && other_factor(z.1[1], a_y)? == b_x;
        let all = [(x.0, [a_x, b_x]), (y.0, [a_y, b_y]), (z.0, [a_z, b_z])];
        closes.then(|| all.map(|(result, factors)| Axis { result, factors }))
    })
}

/// The three may start at any axis, or run backwards with `a` and `b` swapped. This picks the order that needs the
/// fewest swizzles.
fn in_best_order(axes: [Axis; 3], now: impl Fn(Lane) -> Lane) -> [Axis; 3] {
    let swapped = |at: usize| Axis { factors: [1, 0].map(|it| axes[at].factors[it]), ..axes[at] };
    let orders = [[2, 1, 0].map(swapped), axes]
        .into_iter()
        .flat_map(|axes| (0..3).map(move |first| [0, 1, 2].map(|at| axes[(first + at) % 3])));
    let score = |axes: &[Axis; 3]| {
        let vectors = [0, 1].map(|at| axes.map(|it| now(it.factors[at])));
        let in_order = vectors.iter().filter(|it| it.is_sorted());
        let whole = in_order.clone().filter(|it| it[0].node == it[2].node);
        (whole.count(), in_order.count(), axes.is_sorted_by_key(|it| it.result))
    };
    orders.max_by_key(score).unwrap_or(axes)
}

impl Translator<'_, '_> {
    pub(super) fn find_cross_products(&mut self) {
        if self.globals.names.has("cross") {
            return;
        }
        let graph = &self.graph;
        let mut differences =
            Vec::from_iter(graph.nodes.ids().map(|id| Some((id, as_difference(graph, id)?))));
        differences.retain(Option::is_some);
        let (first_uses, mut replaced) = (first_uses(graph), FxHashMap::default());
        for x in 0..differences.len() {
            let near = x + 1..differences.len().min(x + 1 + WINDOW);
            let mut pairs = near.clone().flat_map(|y| near.clone().map(move |z| [y, z]));
            let found = pairs.find_map(|[y, z]| {
                let axes = axes([differences[x]?, differences[y]?, differences[z]?])?;
                let place = self.place_of_cross(axes, &first_uses, &replaced).filter(|_| y != z)?;
                Some(([y, z], axes, place))
            });
            if let Some((others, axes, place)) = found {
                others.into_iter().for_each(|at| differences[at] = None);
                self.replace_by_cross(axes, place, &mut replaced);
            }
        }
        for node in self.graph.nodes.iter_mut() {
            let copied = node.copies.iter_mut().map(|it| &mut it.1);
            for lane in node.args.iter_mut().flatten().chain(copied) {
                *lane = replaced.get(lane).copied().unwrap_or(*lane);
            }
        }
    }

    /// The one of the three nodes that comes after all the factors and before all the uses.
    fn place_of_cross(
        &self,
        axes: [Axis; 3],
        first_uses: &FxHashMap<NodeId, NodeId>,
        replaced: &FxHashMap<Lane, Lane>,
    ) -> Option<NodeId> {
        let results = axes.map(|it| it.result);
        let like = |id: NodeId| (self.graph.nodes[id].block, self.graph.nodes[id].scalar);
        let factors = axes.iter().flat_map(|it| it.factors).map(|it| self.graph.unmodified(it));
        let factors = factors.filter(|&it| !self.graph.is_plain(it));
        let ready = factors.map(|it| replaced.get(&it).unwrap_or(&it).node).max();
        let needed = results.iter().filter_map(|it| first_uses.get(it)).min();
        let fits = |place: &NodeId| ready < Some(*place) && needed.is_none_or(|it| place < it);
        results.into_iter().find(fits).filter(|_| results.map(like) == [like(results[0]); 3])
    }

    /// The node at `place` becomes the call.
    fn replace_by_cross(
        &mut self,
        axes: [Axis; 3],
        place: NodeId,
        replaced: &mut FxHashMap<Lane, Lane>,
    ) {
        let axes = in_best_order(axes, |lane| replaced.get(&lane).copied().unwrap_or(lane));
        let node = &mut self.graph.nodes[place];
        let wanted = [node.scalar; 2].into_iter().collect();
        node.action =
            Action::Formula(Formula { text: "cross(#, #)".into(), wanted, ..Formula::default() });
        node.args = (0..2).map(|at| axes.iter().map(|it| it.factors[at]).collect()).collect();
        node.width = 3;
        replaced.extend(
            (0..).zip(axes).map(|(index, it)| (it.result.into(), Lane { node: place, index })),
        );
    }
}

/// For each node that is read, the first that does.
fn first_uses(graph: &Graph) -> FxHashMap<NodeId, NodeId> {
    let mut first = FxHashMap::default();
    for (id, node) in graph.nodes.enumerate() {
        for lane in node.operands().chain(node.copies.iter().map(|it| it.1)) {
            first.entry(lane.node).or_insert(id);
        }
    }
    first
}
