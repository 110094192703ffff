//! Has an instruction saturate its own result, or write it straight to an output.

use std::ops::Range;

use ferrofx_base::IdVec;
use ferrofx_d3d::sm4::{Opcode, Register, Traits};
use smallvec::SmallVec;

use super::{Combiner, Producer, negated};
use crate::machine::{AddressId, File, Modifier, Role, Rules, Source, places_where};
use crate::sm4::op::{Address, Controls, MachineCode, Node};

/// The writes so far to registers that are no temporaries.
pub(super) struct Writes {
    /// For each lane of each register, one past the last node that writes it.
    written: IdVec<AddressId, [u32; 4]>,
    /// One past the last node that no write moves over.
    fence: usize,
    /// One past the last marker of control flow.
    block_start: usize,
    depth: usize,
    /// One past the last read of an array.
    pub last_array_load: usize,
}

impl Writes {
    pub(super) fn new(code: &MachineCode) -> Writes {
        Writes {
            written: vec![[0; 4]; code.addresses.len()].into(),
            fence: 0,
            block_start: 0,
            depth: 0,
            last_array_load: 0,
        }
    }

    pub(super) fn pass(&mut self, at: usize, node: &Node, code: &MachineCode) {
        match node.role {
            Role::If | Role::Loop | Role::Switch => self.depth += 1,
            Role::EndIf | Role::EndLoop | Role::EndSwitch => self.depth -= 1,
            _ => {}
        }
        if node.role != Role::Compute {
            self.block_start = at + 1;
        }
        if let Some(target) = node.target {
            node.mask.iter().for_each(|lane| self.written[target][lane] = at as u32 + 1);
        }
        let is_emit = matches!(node.op.opcode, Opcode::Emit | Opcode::EmitStream);
        let is_indexed = |address: Address| {
            address.register.file == Register::Output && address.relative != [None; 3]
        };
        if is_emit || node.target.is_some_and(|target| is_indexed(code.addresses[target])) {
            self.fence = at + 1;
        }
    }

    /// The last write to a lane of an array, if it is in this block and nothing can have read it.
    pub(super) fn last_unread(&self, target: AddressId, lane: usize) -> Option<usize> {
        let at = (self.written[target][lane] as usize).checked_sub(1)?;
        (at >= self.block_start.max(self.last_array_load)).then_some(at)
    }

    /// The first node that could make the write that `node` makes. Outside all constructs, whatever is visible runs
    /// just once.
    fn earliest(&self, node: &Node) -> usize {
        let written = node
            .target
            .and_then(|target| node.mask.iter().map(|lane| self.written[target][lane]).max());
        let block_start = if self.depth == 0 { 0 } else { self.block_start };
        self.fence.max(block_start).max(written.unwrap_or(0) as usize)
    }
}

impl Combiner<'_> {
    pub(super) fn saturate(&mut self, at: usize) -> Option<()> {
        let producer = self.sole_producer(at)?;
        producer.op.opcode.has(Traits::SAT).then_some(())?;
        self.take_over(at, &producer, Controls::SATURATE, 0)
    }

    pub(super) fn output(&mut self, at: usize) -> Option<()> {
        let producer = self.sole_producer(at)?;
        let output = self.code.addresses[self.code.nodes[at].target?].register;
        // An instruction has the precision of its destination, and the move to a narrow output converts a number,
        // which an `and` or a raw load would not. Depth and coverage have no lanes for a resource's swizzle to pick.
        let has_swizzle = !self.code.nodes[producer.at].rules.contains(Rules::MERGES);
        if output.precision != producer.op.precision
            || output.file != Register::Output && has_swizzle
        {
            return None;
        }
        self.take_over(at, &producer, Controls::empty(), self.writes.earliest(&self.code.nodes[at]))
    }

    /// What sets the source of the move `at`, if only that move reads it.
    fn sole_producer(&self, at: usize) -> Option<Producer> {
        let (source, mask) = (self.source(at, 0), self.code.nodes[at].mask);
        let producer = self.producer(&source, mask)?;
        let is_plain = !self.code.nodes[producer.at].rules.intersects(Rules::EFFECT | Rules::WHOLE);
        let takes_modifier = source.modifier.is_empty()
            || source.modifier == Modifier::NEGATE && self.negation(&producer).is_some();
        (is_plain && takes_modifier && self.is_only_use(&source, mask)).then_some(producer)
    }

    /// The sources of `producer` whose negation negates its result.
    fn negation(&self, producer: &Producer) -> Option<Range<usize>> {
        let is_literal = |index| self.source(producer.at, index).file == File::Literal;
        match producer.op.opcode {
            _ if !producer.op.controls.is_empty() => None,
            Opcode::Mul | Opcode::Div | Opcode::Dp2 | Opcode::Dp3 | Opcode::Dp4 => Some(1..2),
            Opcode::Add => Some(0..2),
            Opcode::Mad => Some(1..3),
            Opcode::MovC if is_literal(1) && is_literal(2) => Some(1..3),
            _ => None,
        }
    }

    /// Has `producer` make the results of the move `at`. It does so in its own place if that is not before
    /// `earliest` and it makes nothing else; failing that, a copy of it stands in for the move.
    fn take_over(
        &mut self,
        at: usize,
        producer: &Producer,
        controls: Controls,
        earliest: usize,
    ) -> Option<()> {
        let (mover, old) = (self.code.nodes[at], self.code.nodes[producer.at]);
        let is_taken = |place: usize| mover.mask.iter().any(|to| producer.places[to] == place);
        let kept =
            places_where(old.mask, |place| !is_taken(place) && self.uses[old.results[place]] > 0);
        let is_in_place = kept.is_empty() && producer.at >= earliest;
        if !is_in_place
            && (!old.rules.contains(Rules::MERGES) || producer.at < self.writes.block_start)
        {
            return None;
        }
        let mut sources: SmallVec<[Source; 6]> =
            (0..old.span().len()).map(|index| self.through(producer, index)).collect();
        if !self.source(at, 0).modifier.is_empty() {
            self.negation(producer)?
                .for_each(|index| sources[index] = negated(sources[index], true));
        }
        let mut node = old;
        (node.op, node.mask, node.target, node.results) =
            (old.op.with(controls), mover.mask, mover.target, mover.results);
        if is_in_place {
            self.remove(at);
        }
        self.replace(if is_in_place { producer.at } else { at }, node, &sources);
        Some(())
    }
}
