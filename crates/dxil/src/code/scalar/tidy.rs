//! The last pass over a function: counts uses, fuses products into sums, and leads edges past blocks that only jump.

use ferrofx_bitcode::{BinaryOp, BlockId, InstId, Module, Value};
use ferrofx_d3d::dxil::Operation;
use smallvec::SmallVec;

use super::{Code, ENTRY, EdgeId, Exit, Op, Role, width};

impl Code {
    pub fn tidy(&mut self, module: &mut Module) {
        self.count_uses();
        for id in self.nodes.ids() {
            let node = &self.nodes[id];
            if matches!(node.op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub)) && node.uses > 0 {
                self.fuse(module, id);
            }
        }
        // From the last, so that each edge of a deep nest moves once.
        for block in self.blocks.ids().rev().filter(|&block| block != ENTRY) {
            self.bypass(block);
        }
        for block in self.blocks.ids() {
            let mut incoming = std::mem::take(&mut self.blocks[block].incoming);
            incoming.retain(|edge| self.blocks[self.edges[*edge].from].exit != Exit::Unreachable);
            self.blocks[block].incoming = incoming;
        }
    }

    /// One sweep from the last instruction. Only a loop's parameter marks what lies behind it, and that waits on a stack.
    fn count_uses(&mut self) {
        let mut behind = Vec::new();
        for block in self.blocks.iter() {
            if let Exit::Branch(value, _) | Exit::Switch(value, _) = block.exit
                && let Some(id) = value.as_inst()
            {
                self.nodes[id].uses += 1;
            }
        }
        for cursor in self.nodes.ids().rev() {
            let mut next = Some(cursor).filter(|&id| self.nodes[id].uses > 0);
            while let Some(id) = next {
                let Code { nodes, blocks, edges, pool, .. } = self;
                let (arguments, block) = (nodes[id].arguments.clone(), &blocks[nodes[id].block]);
                let incoming =
                    if nodes[id].op == Op::Parameter { &block.incoming[..] } else { &[] };
                let handed =
                    incoming.iter().map(|&edge| edges[edge].arguments + id.0 - block.nodes.start);
                for used in arguments.chain(handed).filter_map(|at| pool[at as usize].as_inst()) {
                    nodes[used].uses += 1;
                    if used > cursor && nodes[used].uses == 1 {
                        behind.push(used);
                    }
                }
                next = behind.pop();
            }
        }
    }

    /// Makes an `FMad` of a sum or difference, if it alone uses a product.
    fn fuse(&mut self, module: &mut Module, sum: InstId) {
        let (node, &[left, right]) = (&self.nodes[sum], self.arguments(sum)) else { return };
        let (ty, is_difference) = (node.ty, node.op == Op::Binary(BinaryOp::FSub));
        let factors = |value: Value| {
            let id = value.as_inst()?;
            let product = &self.nodes[id];
            let is_own = product.uses == 1 && product.block == node.block;
            let may_fuse = is_own && !product.is_precise && !node.is_precise && width(ty) < 64;
            let &[a, b] = self.arguments(id) else { return None };
            (may_fuse && product.op == Op::Binary(BinaryOp::FMul)).then_some((id, a, b))
        };
        // A difference needs a constant to take the sign.
        let mut signed = |value: Value| match module.as_constant(value) {
            _ if !is_difference => Some(value),
            Some(ferrofx_bitcode::Constant::Float(bits)) => {
                Some(module.scalar(ty, bits ^ 1 << (width(ty) - 1)))
            }
            _ => None,
        };
        let fused = factors(right)
            .and_then(|(id, a, b)| Some((id, [a, signed(b)?, left])))
            .or_else(|| factors(left).and_then(|(id, a, b)| Some((id, [a, b, signed(right)?]))));
        if let Some((product, arguments)) = fused {
            self.nodes[product].uses = 0;
            self.nodes[sum].arguments = self.add_to_pool(&arguments);
            self.nodes[sum].op = Op::Call(Operation::FMad, ty);
        }
    }

    fn live_parameters(&self, block: BlockId) -> impl Iterator<Item = (u32, InstId)> {
        let first = self.blocks[block].nodes.start;
        let all = (0..self.blocks[block].parameters).map(move |at| (at, InstId(first + at)));
        all.filter(|&(_, id)| self.nodes[id].uses > 0)
    }

    /// Whether the block can be written as the rest of its only predecessor.
    pub fn continues_predecessor(&self, block: BlockId) -> bool {
        matches!(self.blocks[block].incoming[..], [edge] if self.blocks[self.edges[edge].from].exit == Exit::Jump)
            && self.live_parameters(block).next().is_none()
    }

    /// If `block` only hands its parameters on, sends the edges that lead to it straight to its target.
    fn bypass(&mut self, block: BlockId) {
        let own = &self.blocks[block];
        if own.exit != Exit::Jump
            || matches!(own.role, Role::LoopHeader { .. })
            || self.live_nodes(block).any(|id| self.nodes[id].op != Op::Parameter)
        {
            return;
        }
        let onward = EdgeId(own.outgoing.start);
        let target = self.edges[onward].to;
        // A loop keeps one way in and one way back, which is not the way out of another loop.
        if matches!(self.blocks[target].role, Role::LoopHeader { .. })
            && (own.incoming.len() > 1
                || own.role == Role::AfterLoop
                || self.leaves_loop(own.incoming[0]))
        {
            return;
        }
        // A phi has one value for each predecessor.
        let is_second_edge = |&edge: &EdgeId| {
            let from = self.edges[edge].from;
            matches!(self.blocks[from].exit, Exit::Switch(..))
                || self
                    .outgoing(from)
                    .any(|other| other != edge && [block, target].contains(&self.edges[other].to))
        };
        let has_phis = self.live_parameters(target).next().is_some();
        if has_phis && own.incoming.iter().any(is_second_edge) || !self.only_hands_on(block, onward)
        {
            return;
        }
        for edge in std::mem::take(&mut self.blocks[block].incoming) {
            self.redirect(edge, block, onward);
        }
        for (at, _) in self.live_parameters(target).collect::<SmallVec<[_; 16]>>() {
            if let Some(id) = self.handed(onward, at).as_inst() {
                self.nodes[id].uses -= 1;
            }
        }
        self.blocks[block].exit = Exit::Unreachable;
    }

    /// Whether `edge` comes from a block that has an edge back to a loop's header already.
    fn leaves_loop(&self, edge: EdgeId) -> bool {
        let from = self.edges[edge].from;
        self.outgoing(from).take(2).any(|other| self.edges[other].to <= from)
    }

    /// Whether nothing but `onward` uses the parameters of `block`.
    fn only_hands_on(&self, block: BlockId, onward: EdgeId) -> bool {
        let handed =
            self.live_parameters(self.edges[onward].to).map(|(at, _)| self.handed(onward, at));
        let own =
            handed.filter(|value| value.as_inst().is_some_and(|id| self.nodes[id].block == block));
        own.count() == self.live_parameters(block).map(|(_, id)| self.nodes[id].uses as usize).sum()
    }

    /// Makes `edge`, which leads to `block`, do what `onward` does after it.
    fn redirect(&mut self, edge: EdgeId, block: BlockId, onward: EdgeId) {
        let (target, start) = (self.edges[onward].to, self.pool.len() as u32);
        for at in 0..self.blocks[target].parameters {
            let mut value = self.handed(onward, at);
            match value.as_inst() {
                Some(id) if self.nodes[id].block == block && self.nodes[id].op == Op::Parameter => {
                    value = self.handed(edge, id.0 - self.blocks[block].nodes.start);
                }
                _ => {}
            }
            let is_live = self.nodes[InstId(self.blocks[target].nodes.start + at)].uses > 0;
            if let Some(id) = value.as_inst().filter(|_| is_live) {
                self.nodes[id].uses += 1;
            }
            self.pool.push(value);
        }
        for (at, _) in self.live_parameters(block).collect::<SmallVec<[_; 16]>>() {
            if let Some(id) = self.handed(edge, at).as_inst() {
                self.nodes[id].uses -= 1;
            }
        }
        (self.edges[edge].to, self.edges[edge].arguments) = (target, start);
        self.blocks[target].incoming.push(edge);
    }
}
