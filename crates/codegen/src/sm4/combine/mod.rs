//! Fuses instructions with those that feed them.
//!
//! One walk forwards. A rule rewrites the node in hand to read what its producers read, and pruning then removes the
//! producers that nothing else needs.

mod bits;
mod memory;
mod results;
mod sums;

use ferrofx_base::{IdVec, Profile};
use ferrofx_d3d::sm4::{Opcode, Precision};
use ferrofx_ir::Mask;

use super::op::{Controls, MachineCode, Node, Op};
use super::precision;
use super::select::without_result;
use crate::machine::{File, Modifier, Role, Rules, Source, Var, first_place};

/// What is known of a variable.
#[derive(Clone, Copy)]
struct Facts {
    /// The node and place that set it. A block's result has no node.
    node: u32,
    place: u8,
    /// The bits that may be set.
    bits: u32,
    /// How many of its uses are in additions that could take over a multiplication.
    sum_uses: u32,
}

/// The one node that sets every lane of a source.
#[derive(Clone, Copy)]
struct Producer {
    at: usize,
    op: Op,
    /// For each place of the source, the place of the node that feeds it.
    places: [usize; 4],
}

struct Combiner<'a> {
    code: &'a mut MachineCode,
    profile: Profile,
    uses: IdVec<Var, u32>,
    facts: IdVec<Var, Facts>,
    writes: results::Writes,
    accesses: memory::Accesses,
}

pub(super) fn combine(code: &mut MachineCode, profile: Profile) {
    let uses = code.prune();
    let facts =
        vec![Facts { node: u32::MAX, place: 0, bits: u32::MAX, sum_uses: 0 }; code.vars.len()]
            .into();
    let (writes, accesses) = (results::Writes::new(code), memory::Accesses::default());
    let mut combiner = Combiner { code, profile, uses, facts, writes, accesses };
    combiner.count_sum_uses();
    for at in 0..combiner.code.nodes.len() {
        combiner.node(at);
    }
    combiner.code.prune_counted(combiner.uses);
}

impl Combiner<'_> {
    fn node(&mut self, at: usize) {
        let node = self.code.nodes[at];
        if node.role == Role::Compute {
            self.record(at);
            self.apply_rule(at, &node);
            self.note_bits(at);
        }
        self.writes.pass(at, &node, self.code);
        self.accesses.pass(at, &node);
    }

    /// None if no rule fits.
    fn apply_rule(&mut self, at: usize, node: &Node) -> Option<()> {
        use Opcode::*;
        match node.op.opcode {
            Add => self.float_sum(at),
            IAdd => self.disjoint_bits(at).or_else(|| self.multiply_add(at, false)),
            Or | Xor => self.disjoint_bits(at),
            And | IShl | IShr | UShr => self.bit_field(at),
            LdRaw | LdStructured => self.load(at),
            StoreRaw | StoreStructured => self.store(at),
            Mov if node.op.has(Controls::SATURATE) => self.saturate(at),
            Mov if node.rules.intersects(Rules::READS | Rules::EFFECT) => self.array_move(at),
            Mov if node.target.is_some() => self.output(at),
            _ if node.rules.contains(Rules::EFFECT) => self.drop_unused_result(at),
            _ => None,
        }
    }

    fn record(&mut self, at: usize) {
        let node = &self.code.nodes[at];
        if node.target.is_none() {
            let leader = node.results[first_place(node.mask)];
            for place in node.mask.iter() {
                let facts = &mut self.facts[node.results[place]];
                (facts.node, facts.place) = (at as u32, place as u8);
                self.code.vars[node.results[place]].leader = leader;
            }
        }
    }

    fn drop_unused_result(&mut self, at: usize) -> Option<()> {
        let node = &mut self.code.nodes[at];
        node.vars().next().filter(|&old| self.uses[old] == 0)?;
        (node.op.opcode, node.mask) = (without_result(node.op.opcode)?, Mask::NONE);
        Some(())
    }

    fn source(&self, at: usize, index: usize) -> Source {
        self.code.sources_of(&self.code.nodes[at])[index]
    }

    fn producer(&self, source: &Source, mask: Mask) -> Option<Producer> {
        if source.file != File::Temp {
            return None;
        }
        let at = self.facts[Var(source.lanes[first_place(mask)])].node;
        let mut places = [0; 4];
        for place in mask.iter() {
            let origin = self.facts[Var(source.lanes[place])];
            places[place] = (origin.node == at).then_some(origin.place.into())?;
        }
        Some(Producer { at: at as usize, op: self.code.nodes.get(at as usize)?.op, places })
    }

    /// Source `index` of a lane-wise producer, in the places of its user.
    fn through(&self, producer: &Producer, index: usize) -> Source {
        let source = self.source(producer.at, index);
        if source.follows() {
            Source { lanes: producer.places.map(|at| source.lanes[at]), ..source }
        } else {
            source
        }
    }

    /// Whether nothing else reads the temporaries in the places `mask` of `source`.
    fn is_only_use(&self, source: &Source, mask: Mask) -> bool {
        mask.iter().all(|place| {
            let here = mask.iter().filter(|&other| source.lanes[other] == source.lanes[place]);
            self.uses[Var(source.lanes[place])] as usize == here.count()
        })
    }

    fn remove(&mut self, at: usize) {
        self.code.for_each_read(&self.code.nodes[at], |var| self.uses[var] -= 1);
        self.code.nodes[at].role = Role::Removed;
    }

    /// Puts `node`, reading `sources`, in place of node `at`.
    fn replace(&mut self, at: usize, node: Node, sources: &[Source]) {
        self.remove(at);
        self.code.nodes[at] = self.code.with_sources(node, sources);
        self.code.for_each_read(&self.code.nodes[at], |var| self.uses[var] += 1);
        self.record(at);
    }

    /// Makes node `at` another instruction with the same results.
    fn become_op(
        &mut self,
        at: usize,
        opcode: Opcode,
        rules: Rules,
        sources: &[Source],
    ) -> Option<()> {
        let mut node = self.code.nodes[at];
        (node.op, node.rules) = (Op { precision: node.op.precision, ..Op::new(opcode) }, rules);
        if node.op.precision != Precision::Full && !precision::suits(opcode, node.op.precision) {
            node.op.precision = Precision::Full;
        }
        self.replace(at, node, sources);
        Some(())
    }
}

/// `source`, negated. A literal takes no modifier.
fn negated(source: Source, is_float: bool) -> Source {
    match source.file {
        File::Literal if is_float => {
            Source { lanes: source.lanes.map(|bits| bits ^ 1 << 31), ..source }
        }
        File::Literal => Source { lanes: source.lanes.map(u32::wrapping_neg), ..source },
        _ => Source { modifier: source.modifier ^ Modifier::NEGATE, ..source },
    }
}
