//! The control-flow graph that the structuriser is given, and a depth-first walk of it.

use std::ops::Range;

use ferrofx_base::IdVec;

ferrofx_base::ids! {
    /// Blocks are numbered as their function lays them out, which is roughly the order of the source.
    pub struct Block;
}

pub const ENTRY: Block = Block(0);

/// What the structuriser must know of a block's code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    /// It has nothing but phis and its terminator.
    pub is_empty: bool,
    /// What it computes depends on which threads run it together.
    pub is_convergent: bool,
    pub ends_in_switch: bool,
}

#[derive(Default)]
pub struct Graph {
    blocks: IdVec<Block, (Contents, Range<u32>)>,
    successors: Vec<Block>,
}

impl Graph {
    /// Adds the next block. Its successors are distinct. One that returns has none.
    pub fn push(&mut self, contents: Contents, successors: impl IntoIterator<Item = Block>) {
        let start = self.successors.len() as u32;
        self.successors.extend(successors);
        self.blocks.push((contents, start..self.successors.len() as u32));
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn contents(&self, block: Block) -> Contents {
        self.blocks[block].0
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        let Range { start, end } = self.blocks[block].1;
        &self.successors[start as usize..end as usize]
    }

    /// A table with `value` for each block.
    pub fn table<T: Clone>(&self, value: T) -> IdVec<Block, T> {
        vec![value; self.len()].into()
    }
}

/// The blocks that control can reach, and their edges.
pub(super) struct Walk {
    /// In reverse postorder, so only a back edge leads to an earlier block.
    pub order: Vec<Block>,
    /// When the walk entered each block, and when it left it.
    times: IdVec<Block, Range<u32>>,
    /// Each edge as its target, whether it is a back edge, and its source. They are sorted.
    edges: Vec<(Block, bool, Block)>,
    first_edges: IdVec<Block, u32>,
}

impl Walk {
    pub fn of(graph: &Graph) -> Walk {
        let (mut times, mut clock) = (graph.table(0..0), 1);
        let (mut order, mut edges) = (Vec::with_capacity(graph.len()), Vec::new());
        let mut path = vec![(ENTRY, graph.successors(ENTRY))];
        times[ENTRY].start = clock;
        while let Some((block, rest)) = path.last_mut() {
            clock += 1;
            let Some(&next) = rest.split_off_last() else {
                times[*block].end = clock;
                order.push(*block);
                path.pop();
                continue;
            };
            let is_on_path = times[next].start != 0 && times[next].end == 0;
            edges.push((next, is_on_path, *block));
            if times[next].start == 0 {
                times[next].start = clock;
                path.push((next, graph.successors(next)));
            }
        }
        order.reverse();
        edges.sort_unstable();
        let mut first_edges = graph.table(0);
        for (at, edge) in edges.iter().enumerate().rev() {
            first_edges[edge.0] = at as u32;
        }
        Walk { order, times, edges, first_edges }
    }

    fn edges_to(&self, block: Block) -> impl Iterator<Item = &(Block, bool, Block)> + Clone {
        self.edges[self.first_edges[block] as usize..].iter().take_while(move |it| it.0 == block)
    }

    /// The sources of the edges to `block`, but for back edges.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.edges_to(block).filter(|edge| !edge.1).map(|edge| edge.2)
    }

    /// The sources of the back edges to `block`.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.edges_to(block).filter(|edge| edge.1).map(|edge| edge.2)
    }

    pub fn has_back_edges(&self) -> bool {
        self.edges.iter().any(|edge| edge.1)
    }

    /// Whether the walk came to `block` by way of `ancestor`.
    pub fn descends(&self, block: Block, ancestor: Block) -> bool {
        self.times[ancestor].contains(&self.times[block].start)
    }

    /// Whether `block` comes after `other` in [`Walk::order`].
    pub fn is_after(&self, block: Block, other: Block) -> bool {
        self.times[block].end < self.times[other].end
    }
}
