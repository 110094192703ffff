//! Joins loads and stores of neighbouring words, and drops stores to arrays that are overwritten unread.

use ferrofx_d3d::sm4::{Opcode, Register};
use ferrofx_ir::Mask;
use smallvec::SmallVec;

use super::Combiner;
use crate::machine::{File, Role, Rules, Scalar, Source, first_place};
use crate::sm4::op::Node;

/// How many earlier loads are tried.
const LOAD_WINDOW: usize = 8;

/// What the block in hand has lately done with memory.
#[derive(Default)]
pub(super) struct Accesses {
    loads: Vec<usize>,
    last_effect: usize,
    /// The last node that reads or writes memory that can change.
    last_access: usize,
}

impl Accesses {
    pub(super) fn pass(&mut self, at: usize, node: &Node) {
        if !matches!(node.role, Role::Compute | Role::Removed) {
            self.loads.clear();
            self.last_access = at;
        } else if node.rules.intersects(Rules::EFFECT | Rules::READS) {
            self.last_access = at;
        }
        if node.rules.contains(Rules::EFFECT) {
            self.last_effect = at;
        }
    }
}

/// The address of a raw or structured access.
#[derive(Clone, Copy)]
struct BufferAddress {
    element: Option<Scalar>,
    base: Option<Scalar>,
    bytes: u32,
}

impl BufferAddress {
    /// How many words `other` lies after this, if that is known and under four.
    fn words_to(self, other: BufferAddress) -> Option<u32> {
        let distance = other.bytes.wrapping_sub(self.bytes);
        let is_near = distance < 16 && distance.is_multiple_of(4);
        (self.element == other.element && self.base == other.base && is_near)
            .then_some(distance / 4)
    }
}

impl Combiner<'_> {
    /// The address is all of a node's sources but the last.
    fn place(&self, node: &Node) -> BufferAddress {
        let (element, byte) = match self.code.sources_of(node) {
            [element, byte, _] => (Some(element.scalar(0)), byte),
            sources => (None, &sources[0]),
        };
        if byte.file == File::Literal {
            return BufferAddress { element, base: None, bytes: byte.lanes[0] };
        }
        let sum =
            self.producer(byte, byte.places).filter(|producer| producer.op.opcode == Opcode::IAdd);
        match sum.map(|sum| [0, 1].map(|index| self.through(&sum, index).scalar(0))) {
            Some([base, offset]) if offset.file == File::Literal => {
                BufferAddress { element, base: Some(base), bytes: offset.lane }
            }
            _ => BufferAddress { element, base: Some(byte.scalar(0)), bytes: 0 },
        }
    }

    pub(super) fn load(&mut self, at: usize) -> Option<()> {
        let first = self.accesses.loads.len().saturating_sub(LOAD_WINDOW);
        let joined = (first..self.accesses.loads.len())
            .rev()
            .find_map(|index| self.join_loads(self.accesses.loads[index], at));
        if joined.is_none() {
            self.accesses.loads.push(at);
        }
        joined
    }

    fn join_loads(&mut self, earlier: usize, later: usize) -> Option<()> {
        let (mut node, added) = (self.code.nodes[earlier], self.code.nodes[later]);
        let last = added.span().len() - 1;
        let is_stale = added.rules.contains(Rules::READS) && earlier < self.accesses.last_effect;
        if node.op != added.op
            || node.target.is_some()
            || is_stale
            || node.mask.count() + added.mask.count() > 4
        {
            return None;
        }
        let (views, places) = (
            [earlier, later].map(|at| self.source(at, last)),
            [&node, &added].map(|node| self.place(node)),
        );
        let mut sources: SmallVec<[Source; 3]> = SmallVec::from_slice(self.code.sources_of(&node));
        let skipped = match places[0].words_to(places[1]) {
            Some(words) => [0, words],
            None => {
                sources[last - 1] =
                    Some(self.source(later, last - 1)).filter(|byte| byte.file == File::Literal)?;
                [places[1].words_to(places[0])?, 0]
            }
        };
        sources[last].lanes = views[0].lanes.map(|word| word + skipped[0]);
        for from in added.mask.iter() {
            let to = first_place(!node.mask);
            (node.mask, node.results[to]) = (node.mask | Mask::lane(to), added.results[from]);
            sources[last].lanes[to] = views[1].lanes[from] + skipped[1];
        }
        if views[0].file != views[1].file
            || node.mask.iter().any(|place| sources[last].lanes[place] > 3)
        {
            return None;
        }
        self.remove(later);
        self.replace(earlier, node, &sources);
        Some(())
    }

    /// A store that goes on where the last left off takes it in.
    pub(super) fn store(&mut self, at: usize) -> Option<()> {
        let earlier = self.accesses.last_access;
        let (before, mut node) = (self.code.nodes[earlier], self.code.nodes[at]);
        let (words, added) = (before.mask.count(), node.mask.count());
        if earlier == at
            || (before.op, before.target) != (node.op, node.target)
            || words + added > 4
        {
            return None;
        }
        let mut sources: SmallVec<[Source; 3]> =
            SmallVec::from_slice(self.code.sources_of(&before));
        let (value, more) = (sources.last_mut()?, *self.code.sources_of(&node).last()?);
        if value.file != more.file
            || self.place(&before).words_to(self.place(&node)) != Some(words as u32)
        {
            return None;
        }
        value.lanes[words..][..added].copy_from_slice(&more.lanes[..added]);
        node.mask = Mask::first(words + added);
        value.places = node.mask;
        self.remove(earlier);
        self.replace(at, node, &sources);
        Some(())
    }

    /// Notes a move from or to an array, and drops the last store to the same element if this one covers it.
    pub(super) fn array_move(&mut self, at: usize) -> Option<()> {
        let node = self.code.nodes[at];
        let Some(target) = node.target else {
            self.writes.last_array_load = at + 1;
            return None;
        };
        (self.code.addresses[target].register.file == Register::IndexableTemp).then_some(())?;
        let earlier = self.writes.last_unread(target, first_place(node.mask))?;
        let old = self.code.nodes[earlier];
        (old.role == Role::Compute && (old.mask & !node.mask).is_empty())
            .then(|| self.remove(earlier))
    }
}
