//! Gives a variable to each pack that is not written in place.
//!
//! A phi shares its variable with what is copied to it, unless one is still needed where the other is set. So
//! `sum = sum + x` in a loop, in a branch within it, and after it are all one `sum`. The parts of a long sum share one too.

use ferrofx_ir::Op;
use ferrofx_ir::types::Scalar;

use super::inline::Uses;
use super::{Arrangement, PackId, VariableId};
use crate::graph::*;
use crate::sets::Sets;

/// The most work for deciding whether two variables can be one, in pairs of values and their uses.
const MOST_CHECKS: usize = 4096;

pub(crate) struct Variable {
    pub scalar: Scalar,
    pub width: usize,
    pub members: Vec<PackId>,
    /// The position of the statement that it is declared before, or by.
    pub declared_at: u32,
    pub is_precise: bool,
    /// Some path may leave it unset, or a compiler may think so.
    pub starts_at_zero: bool,
}

struct Liveness<'a> {
    graph: &'a Graph,
    arrangement: &'a Arrangement,
    uses: &'a Uses,
}

pub(super) fn assign_variables(graph: &Graph, arrangement: &mut Arrangement, uses: &Uses) {
    let liveness = Liveness { graph, arrangement, uses };
    let mut sets = Sets::new(arrangement.packs.len());
    let mut classes = Vec::from_iter(arrangement.packs.ids().map(|it| vec![it]));
    let mut exits = Vec::from_iter(arrangement.packs.iter().filter(|it| !it.targets.is_empty()));
    // What a loop carries gains most.
    exits.sort_by_key(|it| match graph.nodes[it.node()].action {
        Action::Exit(Jump::Continue) => 0,
        Action::Exit(Jump::Break) => 1,
        _ => 2,
    });
    let copies = exits.iter().flat_map(|exit| exit.copies());
    let copies = copies
        .filter_map(|(target, sources)| Some((target, liveness.whole_pack(target, sources)?)));
    let sums = arrangement.packs.ids().filter_map(|sum| Some((sum, liveness.earlier_terms(sum)?)));
    for (target, source) in copies.chain(sums) {
        let [a, b] = [target, source].map(|it| sets.find(it.0 as usize));
        if a != b && liveness.may_share(&classes[a], &classes[b]) {
            sets.join(a, b);
            let moved = std::mem::take(&mut classes[b]);
            classes[a].extend(moved);
        }
    }
    let needs_variable = |id: PackId| {
        let (pack, node) = (&arrangement.packs[id], &graph.nodes[arrangement.packs[id].node()]);
        !pack.is_inline
            && node.width > 0
            && (!uses[id].is_empty() || matches!(node.action, Action::Phi(_)))
    };
    classes.retain(|class| class.first().is_some_and(|&first| needs_variable(first)));
    let variables = Vec::from_iter(classes.into_iter().map(|class| liveness.variable(class)));
    for (number, variable) in (0..).zip(&variables) {
        variable
            .members
            .iter()
            .for_each(|&it| arrangement.packs[it].variable = Some(VariableId(number)));
    }
    arrangement.variables = variables.into();
}

impl Liveness<'_> {
    fn node(&self, pack: PackId) -> &Node {
        &self.graph.nodes[self.arrangement.packs[pack].node()]
    }

    /// The pack that is copied to `target` just as it is.
    fn whole_pack(&self, target: PackId, sources: &Vector) -> Option<PackId> {
        let id = self.arrangement.pack_of[sources[0].node]?;
        let (pack, node) = (&self.arrangement.packs[id], self.node(id));
        let is_plain = !pack.is_inline && !matches!(node.action, Action::OutVariable(_));
        (is_plain && pack.lanes == *sources && node.scalar == self.node(target).scalar)
            .then_some(id)
    }

    /// The part of a sum that has a variable only because the whole would be a long line.
    fn earlier_terms(&self, sum: PackId) -> Option<PackId> {
        let (pack, node) = (&self.arrangement.packs[sum], self.node(sum));
        let terms = match node.function()? {
            _ if pack.is_inline || node.marks.contains(Marks::PRECISE) => return None,
            Function::Ir(Op::FAdd) => &pack.operands[..],
            Function::Subtract if node.scalar.is_float() => &pack.operands[..1],
            _ => return None,
        };
        let parts = terms.iter().filter_map(|term| self.whole_pack(sum, term)).filter(|&part| {
            let is_arithmetic = matches!(
                self.node(part).function(),
                Some(Function::Ir(Op::FAdd | Op::FMul) | Function::Subtract)
            );
            is_arithmetic && self.uses[part].len() == 1 && self.node(part).block == node.block
        });
        parts.min_by_key(|&part| self.arrangement.packs[part].position)
    }

    fn may_share(&self, ones: &[PackId], others: &[PackId]) -> bool {
        let weight =
            |class: &[PackId]| class.iter().map(|&it| 1 + self.uses[it].len()).sum::<usize>();
        ones.len() * others.len() <= MOST_CHECKS
            && weight(ones) * others.len() + weight(others) * ones.len() <= MOST_CHECKS
            && ones.iter().all(|&one| others.iter().all(|&other| !self.interfere(one, other)))
    }

    fn interfere(&self, a: PackId, b: PackId) -> bool {
        let position = |pack| self.arrangement.packs[pack].position;
        let (earlier, later) = if position(a) <= position(b) { (a, b) } else { (b, a) };
        let span =
            |pack| &self.arrangement.order.spans[self.node(pack).block.unwrap_or(BlockId(0))];
        position(a) == position(b)
            || (span(earlier).contains(&position(later))
                && self.uses[earlier].iter().any(|&it| self.follows(it, later, position(earlier))))
    }

    /// Whether control can come to `statement` from the pack `from`, without passing the position `defined`.
    fn follows(&self, statement: u32, from: PackId, defined: u32) -> bool {
        let (order, mut block) = (&self.arrangement.order, self.node(from).block);
        let mut follows = statement > self.arrangement.packs[from].position;
        while let Some(arm) = block.filter(|&it| !order.spans[it].contains(&defined))
            && let Some(id) = self.graph.blocks[arm].construct
        {
            let Construct { form, arms, .. } = &self.graph.constructs[id];
            let is_in_arm = order.spans[arm].contains(&statement);
            let is_within = (order.spans[arms[0]].start..order.spans[arms[arms.len() - 1]].end)
                .contains(&statement);
            if *form == Form::Loop && is_in_arm {
                return true;
            }
            follows &= is_in_arm || !is_within;
            block = self.graph.parent(arm);
        }
        follows
    }

    /// The statement that first sets a pack: its own, or a phi's construct.
    fn statement(&self, pack: PackId) -> (BlockId, u32) {
        let (node, position) = match self.node(pack).action {
            Action::Phi(id) => {
                let node = self.graph.constructs[id].node;
                (&self.graph.nodes[node], self.arrangement.order.positions[node])
            }
            _ => (self.node(pack), self.arrangement.packs[pack].position),
        };
        (node.block.unwrap_or(BlockId(0)), position)
    }

    /// The first of two statements, or of the constructs round them, in the innermost block that has both.
    fn earlier(&self, mut a: (BlockId, u32), mut b: (BlockId, u32)) -> (BlockId, u32) {
        while a.0 != b.0 {
            let deeper = if self.graph.blocks[a.0].depth >= self.graph.blocks[b.0].depth {
                &mut a
            } else {
                &mut b
            };
            let Some(construct) = self.graph.blocks[deeper.0].construct else { break };
            let position = self.arrangement.order.positions[self.graph.constructs[construct].node];
            *deeper = (self.graph.parent(deeper.0).unwrap_or(BlockId(0)), position);
        }
        (a.0, a.1.min(b.1))
    }

    fn variable(&self, mut members: Vec<PackId>) -> Variable {
        members.sort_by_key(|&it| self.arrangement.packs[it].position);
        let first = &self.arrangement.packs[members[0]];
        let statements = members.iter().map(|&it| self.statement(it));
        let declared_at = statements.reduce(|a, b| self.earlier(a, b)).map_or(0, |it| it.1);
        let may_be_unset = |&pack: &PackId| match self.node(pack).action {
            Action::Phi(id) => {
                let mut sources = self.arrangement.packs[pack]
                    .lanes
                    .iter()
                    .flat_map(|&it| self.graph[it].operands());
                (self.graph.constructs[id].form != Form::If
                    && self.statement(pack).1 == declared_at)
                    || sources.any(|it| self.graph[it].action == Action::Undefined)
            }
            _ => false,
        };
        Variable {
            scalar: self.node(members[0]).scalar,
            width: first.lanes.len(),
            declared_at,
            is_precise: members.iter().any(|&it| self.node(it).marks.contains(Marks::PRECISE)),
            starts_at_zero: members.iter().any(may_be_unset),
            members,
        }
    }
}
