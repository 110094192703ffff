//! One look over a function for its shape: its structure, what each edge gives to phis, and which values need variables.

use ferrofx_base::{IdVec, limits};
use ferrofx_bitcode::{BlockId, Body, InstId, Op, Value};
use smallvec::SmallVec;

use super::structure::{self, Block, Contents, Graph, Refusal, ScopeId, Structure};
use super::{Program, call};
use crate::Result;

pub(super) struct Outline {
    pub graph: Graph,
    pub structure: Structure,
    /// Sorted.
    moves: Vec<Move>,
    /// Sorted, so in the order in which their scopes open.
    pub variables: Vec<(ScopeId, Variable)>,
    /// How many operands the function has.
    pub uses: usize,
}

/// What an edge gives to one phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    edge: (Block, Block),
    pub phi: InstId,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable {
    Phi(InstId),
    /// For a value that is used after the scope of its block has ended.
    Escape(InstId),
}

pub(super) fn phis(body: &Body, block: Block) -> impl Iterator<Item = InstId> {
    let insts = body[BlockId(block.0)].insts.iter().copied();
    insts.take_while(|&id| matches!(body[id].op, Op::Phi { .. }))
}

impl Outline {
    pub fn of(program: &Program<'_>, body: &Body) -> Result<Outline> {
        let graph = graph(program, body);
        let structure = structure::structure(&graph).map_err(|refusal| match refusal {
            Refusal::Irreducible => program.error(
                "the control flow is irreducible, which DXIL forbids: a loop has two entries",
            ),
            Refusal::TooDeep => {
                program.past_limit("the loops within one another", limits::BYTECODE_NESTING)
            }
        })?;
        let mut outline =
            Outline { graph, structure, moves: Vec::new(), variables: Vec::new(), uses: 0 };
        outline.find_variables(program, body)?;
        Ok(outline)
    }

    pub fn moves(&self, from: Block, to: Block) -> impl Iterator<Item = Move> {
        let first = self.moves.partition_point(|it| it.edge < (from, to));
        self.moves[first..].iter().copied().take_while(move |it| it.edge == (from, to))
    }

    fn find_variables(&mut self, program: &Program<'_>, body: &Body) -> Result<()> {
        let Structure { places, scopes, .. } = &self.structure;
        let written = || places.enumerate().filter_map(|(block, place)| Some((block, (*place)?)));
        // Each value's step, its own scope, and the one in which its uses need it.
        let mut homes: IdVec<InstId, _> =
            vec![(u32::MAX, ScopeId(0), ScopeId(0)); body.insts.len()].into();
        for (block, place) in written() {
            let insts = &body[BlockId(block.0)].insts;
            insts.iter().for_each(|&id| homes[id] = (place.step, place.scope, place.scope));
        }
        let mut is_used_early = false;
        let mut note_use = |value: Value, step: u32, user: InstId| {
            self.uses += 1;
            let Some(id) = value.as_inst() else { return };
            let (defined, _, needed) = &mut homes[id];
            is_used_early |= (*defined, id) >= (step, user);
            while scopes[*needed].end <= step {
                *needed = scopes[*needed].parent;
            }
        };
        for (block, place) in written() {
            for &id in &body[BlockId(block.0)].insts {
                let Op::Phi { incoming } = body[id].op else {
                    body.for_each_operand(body[id].op, |value| note_use(value, place.step, id));
                    continue;
                };
                self.variables.push((place.meeting, Variable::Phi(id)));
                for &(value, from) in &body[incoming] {
                    let Some(source) = places[Block(from.0)] else { continue };
                    note_use(value, source.step, InstId(u32::MAX));
                    self.moves.push(Move { edge: (Block(from.0), block), phi: id, value });
                }
            }
        }
        if is_used_early {
            return Err(program.error("a value is used where it has not been computed"));
        }
        let escapes = homes.enumerate().filter(|(_, (_, own, needed))| own != needed);
        self.variables.extend(escapes.map(|(id, home)| (home.2, Variable::Escape(id))));
        self.variables.sort_unstable();
        self.moves.sort_unstable();
        self.moves.dedup();
        Ok(())
    }
}

fn graph(program: &Program<'_>, body: &Body) -> Graph {
    let mut graph = Graph::default();
    let mut successors = SmallVec::<[Block; 8]>::new();
    for (id, block) in body.blocks.enumerate() {
        successors.clear();
        body.for_each_successor(id, |to| successors.push(Block(to.0)));
        successors.sort_unstable();
        successors.dedup();
        let is_convergent =
            |&inst: &InstId| call::is_convergent(program.module, body, body[inst].op);
        let contents = Contents {
            is_empty: phis(body, Block(id.0)).count() + 1 == block.insts.len(),
            is_convergent: id.0 > 0 && block.insts.iter().any(is_convergent),
            ends_in_switch: matches!(body.terminator(id), Some(Op::Switch { .. })),
        };
        graph.push(contents, successors.iter().copied());
    }
    graph
}
