//! Finds the loops of a graph, and decides in which of them each block is written.
//!
//! A block from which control cannot come back to a loop's header is no part of that loop, though the source may have
//! had it there, as `A` in `if (c) { A; break; }`. Both places give each thread the same values, unless the block is
//! convergent: inside, it runs with the threads that leave in the same iteration, and outside, with all of them.
//!
//! - A block that is not convergent *stays* inside, unless it is the loop's main exit. So a loop with many exits
//!   usually has one place to break to, and hands on few values.
//! - A convergent one is written after the loop. DXC relies on that: where the source has a wave operation before a
//!   `break`, it adds an edge back into the loop that is never taken. It adds none before a `return`, so such a block
//!   stays if it lies before the main exit and cannot reach it.

use ferrofx_base::{IdVec, limits};

use super::Refusal;
use super::graph::{Block, ENTRY, Graph, Walk};

/// A loop by its header, or `None` for the function itself.
pub(super) type Loop = Option<Block>;

pub(super) struct Loops {
    /// The innermost loop that each block is part of. For a header, that is the loop around its own.
    natural: IdVec<Block, Loop>,
    /// The same for where the block is written, which may be further in.
    pub homes: IdVec<Block, Loop>,
    /// For a header, how many loops are around its body; 0 for any other block.
    depths: IdVec<Block, u32>,
}

/// What is true of some block that a block dominates.
#[derive(Clone, Copy, Default)]
struct Dominated {
    is_convergent: bool,
    has_loop: bool,
}

impl Loops {
    pub fn of(graph: &Graph, walk: &Walk) -> Result<Loops, Refusal> {
        let mut loops =
            Loops { natural: graph.table(None), homes: graph.table(None), depths: graph.table(0) };
        if walk.has_back_edges() {
            loops.find(graph, walk)?;
            loops.place(graph, walk);
        }
        Ok(loops)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.depths[block] != 0
    }

    pub fn depth(&self, of: Loop) -> usize {
        of.map_or(0, |header| self.depths[header] as usize)
    }

    /// Whether the edge from a block of `of` to `target` ends an iteration, or leads out of the loop.
    pub fn leaves(&self, of: Loop, target: Block) -> bool {
        self.depth(self.natural[target]) < self.depth(of)
    }

    /// Inner loops come first. Each is then skipped as one block, by way of `outermost`.
    fn find(&mut self, graph: &Graph, walk: &Walk) -> Result<(), Refusal> {
        let mut outermost: IdVec<Block, Loop> = graph.table(None);
        let mut waiting = Vec::new();
        for &header in walk.order.iter().rev() {
            waiting.extend(walk.latches(header));
            self.depths[header] = u32::from(!waiting.is_empty());
            while let Some(mut block) = waiting.pop() {
                while let Some(around) = outermost[block] {
                    outermost[block] = outermost[around].or(Some(around));
                    block = around;
                }
                if !walk.descends(block, header) {
                    return Err(Refusal::Irreducible);
                } else if block != header {
                    (self.natural[block], outermost[block]) = (Some(header), Some(header));
                    waiting.extend(walk.predecessors(block));
                }
            }
        }
        for &header in &walk.order {
            if self.is_header(header) {
                let depth = self.depth(self.natural[header]) + 1;
                if depth > limits::BYTECODE_NESTING {
                    return Err(Refusal::TooDeep);
                }
                self.depths[header] = depth as u32;
            }
        }
        Ok(())
    }

    fn place(&mut self, graph: &Graph, walk: &Walk) {
        let dominators = Dominators::of(graph, walk);
        let mut dominated = graph.table(Dominated::default());
        for &block in walk.order.iter().rev() {
            let Dominated { is_convergent, has_loop } = &mut dominated[block];
            *is_convergent |= graph.contents(block).is_convergent;
            *has_loop |= self.is_header(block);
            let (own, parent) = (dominated[block], dominators.parents[block]);
            dominated[parent].is_convergent |= own.is_convergent;
            dominated[parent].has_loop |= own.has_loop;
        }
        let main_exits = self.main_exits(graph, walk);
        let mut reaching = Reaching { marks: graph.table(None), done: graph.table(false) };
        // Whether all that a block dominates stays with it.
        let mut keeps_rest = graph.table(false);
        for &block in &walk.order {
            let around = walk.predecessors(block).map(|it| self.body_of(it, &self.homes));
            let around = around.reduce(|one, other| self.common(one, other)).flatten();
            self.homes[block] = self.natural[block];
            let Some(header) = around.filter(|_| around != self.natural[block]) else { continue };
            if self.is_passage(graph, walk, block) {
                self.homes[block] = around;
                continue;
            }
            let main_exit = main_exits[header].unwrap_or(block);
            keeps_rest[block] = match dominated[block] {
                _ if keeps_rest[dominators.parents[block]] => true,
                Dominated { has_loop: true, .. } => false,
                Dominated { is_convergent: true, .. } => {
                    block < main_exit && !reaching.reaches(walk, block, main_exit, header)
                }
                _ if walk.predecessors(block).nth(1).is_some() => block < main_exit,
                _ => block != main_exit,
            };
            if keeps_rest[block] {
                self.homes[block] = around;
            }
        }
    }

    /// For each header, the block that most likely follows the loop in the source: that to which its condition
    /// leads, or else the last one.
    fn main_exits(&self, graph: &Graph, walk: &Walk) -> IdVec<Block, Option<Block>> {
        let mut best: IdVec<Block, Option<(bool, Block)>> = graph.table(None);
        for &block in &walk.order {
            let Some(header) = self.body_of(block, &self.natural) else { continue };
            let successors = graph.successors(block);
            let is_latch = successors.len() == 2 && successors.contains(&header);
            for &(mut exit) in successors {
                if exit == header || !self.leaves(Some(header), exit) {
                    continue;
                }
                while self.is_passage(graph, walk, exit) {
                    exit = graph.successors(exit)[0];
                }
                best[header] = best[header].max(Some((is_latch, exit)));
            }
        }
        Vec::from_iter(best.iter().map(|it| it.map(|(_, exit)| exit))).into()
    }

    /// Whether a block does nothing but lead from one block to another.
    fn is_passage(&self, graph: &Graph, walk: &Walk, block: Block) -> bool {
        graph.contents(block).is_empty
            && graph.successors(block).len() == 1
            && !self.is_header(block)
            && walk.predecessors(block).nth(1).is_none()
    }

    /// The loop that has the block's code.
    fn body_of(&self, block: Block, loops: &IdVec<Block, Loop>) -> Loop {
        if self.is_header(block) { Some(block) } else { loops[block] }
    }

    /// The innermost loop that has both.
    fn common(&self, mut one: Loop, mut other: Loop) -> Loop {
        while one != other {
            let deeper = if self.depth(one) > self.depth(other) { &mut one } else { &mut other };
            *deeper = self.natural[(*deeper)?];
        }
        one
    }
}

/// Which blocks can reach each loop's main exit, found when first asked.
struct Reaching {
    /// The first header for whose loop the block was found to. All between that and the block is marked too.
    marks: IdVec<Block, Loop>,
    done: IdVec<Block, bool>,
}

impl Reaching {
    fn reaches(&mut self, walk: &Walk, block: Block, exit: Block, header: Block) -> bool {
        let is_new = !std::mem::replace(&mut self.done[header], true);
        let mut waiting = Vec::from_iter(is_new.then_some(exit));
        while let Some(next) = waiting.pop() {
            let is_marked = self.marks[next].is_some_and(|it| !walk.is_after(it, header));
            if walk.is_after(next, header) && !is_marked {
                self.marks[next] = Some(header);
                waiting.extend(walk.predecessors(next));
            }
        }
        // The mark may be for another loop's exit. To leave the loop is the safer answer.
        self.marks[block].is_some()
    }
}

/// The dominator tree. Each block also has a link to an ancestor further up, as in a skew-binary list, so that the
/// search for a common one takes logarithmic time.
struct Dominators {
    parents: IdVec<Block, Block>,
    jumps: IdVec<Block, Block>,
    depths: IdVec<Block, u32>,
}

impl Dominators {
    /// The graph is reducible, so back edges change nothing and one pass is enough.
    fn of(graph: &Graph, walk: &Walk) -> Dominators {
        let mut tree = Dominators {
            parents: graph.table(ENTRY),
            jumps: graph.table(ENTRY),
            depths: graph.table(0),
        };
        for &block in &walk.order {
            let parent = walk.predecessors(block).reduce(|one, other| tree.common(one, other));
            let Some(parent) = parent else { continue };
            let Dominators { parents, jumps, depths } = &mut tree;
            let (near, far) = (jumps[parent], jumps[jumps[parent]]);
            let is_even = depths[parent] - depths[near] == depths[near] - depths[far];
            (parents[block], depths[block]) = (parent, depths[parent] + 1);
            jumps[block] = if is_even { far } else { parent };
        }
        tree
    }

    fn common(&self, mut one: Block, mut other: Block) -> Block {
        let Dominators { parents, jumps, depths } = self;
        if depths[one] < depths[other] {
            std::mem::swap(&mut one, &mut other);
        }
        while depths[one] > depths[other] {
            one = if depths[jumps[one]] >= depths[other] { jumps[one] } else { parents[one] };
        }
        while one != other {
            let links = if jumps[one] == jumps[other] { parents } else { jumps };
            (one, other) = (links[one], links[other]);
        }
        one
    }
}
