//! Blocks and their edges. An edge is made when its block ends, and gets its target when that begins.

use ferrofx_bitcode::{BlockId, TypeId, Value};

use super::{Block, Builder, ENTRY, Edge, EdgeId, Exit, Op, Role, Sharing};

impl Builder<'_> {
    pub(super) fn begin_function(&mut self) {
        self.add_block(ENTRY, 0, Role::Plain);
        self.path.push(ENTRY);
        let edge = self.jump();
        self.begin_block(&[edge], Role::Plain);
    }

    fn add_block(&mut self, dominator: BlockId, depth: u32, role: Role) {
        let first = self.code.nodes.len() as u32;
        self.current = self.code.blocks.push(Block {
            nodes: first..first,
            parameters: 0,
            exit: Exit::Unreachable,
            role,
            outgoing: 0..0,
            incoming: Default::default(),
            dominator,
            depth,
        });
    }

    /// Starts the block that `edges` lead to. There is at least one.
    pub fn begin_block(&mut self, edges: &[EdgeId], role: Role) -> BlockId {
        // From the last, so that the search only ever goes up.
        let sources = edges.iter().rev().map(|&edge| self.code.edges[edge].from);
        let dominator = sources.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(ENTRY);
        let depth = self.code.blocks[dominator].depth + 1;
        self.add_block(dominator, depth, role);
        edges.iter().for_each(|&edge| self.connect(edge, self.current));
        // The path is right up to the first dominator that it has already.
        self.path.resize(depth as usize + 1, ENTRY);
        let mut block = self.current;
        while std::mem::replace(&mut self.path[self.code.blocks[block].depth as usize], block)
            != block
        {
            block = self.code.blocks[block].dominator;
        }
        self.current
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            (a, b) = (a.min(b), self.code.blocks[a.max(b)].dominator);
        }
        a
    }

    /// Whether every path to this place goes through `block`.
    pub fn is_dominated_by(&self, block: BlockId) -> bool {
        self.path.get(self.code.blocks[block].depth as usize) == Some(&block)
    }

    pub fn current_block(&self) -> BlockId {
        self.current
    }

    pub fn connect(&mut self, edge: EdgeId, target: BlockId) {
        self.code.edges[edge].to = target;
        self.code.blocks[target].incoming.push(edge);
    }

    /// A block's parameters are made before its instructions.
    pub fn parameter(&mut self, ty: TypeId) -> Value {
        self.code.blocks[self.current].parameters += 1;
        self.push(Op::Parameter, ty, &[], Sharing::Unique)
    }

    pub fn hand_over(&mut self, edge: EdgeId, arguments: &[Value]) {
        self.code.edges[edge].arguments = self.code.add_to_pool(arguments).start;
    }

    /// Ends the block with one edge for each of `cases`, and gives the first. The others follow it.
    pub fn end_block(
        &mut self,
        exit: Exit,
        cases: impl IntoIterator<Item = Option<u32>>,
    ) -> EdgeId {
        let (first, from) = (self.code.edges.next_id(), self.current);
        for case in cases {
            self.code.edges.push(Edge { from, to: ENTRY, case, arguments: 0 });
        }
        let block = &mut self.code.blocks[from];
        (block.exit, block.outgoing) = (exit, first.0..self.code.edges.len() as u32);
        block.nodes.end = self.code.nodes.len() as u32;
        first
    }

    pub fn jump(&mut self) -> EdgeId {
        self.end_block(Exit::Jump, [None])
    }

    /// The edges for true and for false.
    pub fn branch(&mut self, condition: Value, hint: Option<super::Hint>) -> [EdgeId; 2] {
        let (condition, is_negated) = self.without_not(condition);
        let first = self.end_block(Exit::Branch(condition, hint), [None; 2]);
        let second = EdgeId(first.0 + 1);
        if is_negated { [second, first] } else { [first, second] }
    }
}
