//! Multiply-adds and dot products.

use ferrofx_d3d::sm4::Opcode;
use ferrofx_ir::Mask;

use super::{Combiner, negated};
use crate::machine::{File, Modifier, Rules, Source, Var, first_place};
use crate::sm4::op::{Controls, Op};

const DOTS: [Opcode; 4] = [Opcode::Mul, Opcode::Dp2, Opcode::Dp3, Opcode::Dp4];

/// The two sides of a dot product of `len` places.
#[derive(Clone, Copy)]
struct Terms {
    sides: [Source; 2],
    len: usize,
}

impl Combiner<'_> {
    pub(super) fn count_sum_uses(&mut self) {
        let is_sum =
            |op: Op| matches!(op.opcode, Opcode::Add | Opcode::IAdd) && op.controls.is_empty();
        for node in self.code.nodes.iter().filter(|node| is_sum(node.op)) {
            self.code.for_each_read(node, |var| self.facts[var].sum_uses += 1);
        }
    }

    pub(super) fn float_sum(&mut self, at: usize) -> Option<()> {
        if self.code.nodes[at].op.has(Controls::PRECISE) {
            return None;
        }
        self.dot(at).or_else(|| self.multiply_add(at, true))
    }

    pub(super) fn multiply_add(&mut self, at: usize, is_float: bool) -> Option<()> {
        let mask = self.code.nodes[at].mask;
        let terms = [self.source(at, 0), self.source(at, 1)];
        // The later product goes into the `mad`, as the earlier may be the running sum of a chain.
        // Of two that other sums share, FXC fuses the earlier, and the choice decides the rounding.
        let products = [0, 1].into_iter().filter_map(|side| {
            let (producer, factors) = self.product(&terms[side], mask, is_float)?;
            self.has_precision_of(producer, at).then_some(())?;
            let is_only_use = self.is_only_use(&terms[side], mask);
            let rank = if is_float && !is_only_use { usize::MAX - producer } else { producer };
            Some(((is_only_use, rank), side, factors))
        });
        let (_, side, [a, b]) = products.max_by_key(|product| product.0)?;
        for place in mask.iter() {
            let uses = &mut self.facts[Var(terms[side].lanes[place])].sum_uses;
            *uses = uses.saturating_sub(1);
        }
        let opcode = if is_float { Opcode::Mad } else { Opcode::IMad };
        self.become_op(at, opcode, Rules::MERGES | Rules::COMMUTES, &[a, b, terms[1 - side]])?;
        if is_float { Some(()) } else { self.fold_offset(at).or(Some(())) }
    }

    /// The factors of a product that fits a narrow sum need not fit it themselves.
    fn has_precision_of(&self, product: usize, sum: usize) -> bool {
        self.code.nodes[product].op.precision == self.code.nodes[sum].op.precision
    }

    /// `(x + i) * j + k` is `x * j + (i * j + k)`.
    fn fold_offset(&mut self, at: usize) -> Option<()> {
        let [sum, factor, mut offset] = [0, 1, 2].map(|index| self.source(at, index));
        let (x, inner) = self.with_literal(&sum, self.code.nodes[at].mask, Opcode::IAdd)?;
        (factor.file == File::Literal && offset.file == File::Literal).then_some(())?;
        offset.lanes = std::array::from_fn(|at| {
            inner[at].wrapping_mul(factor.lanes[at]).wrapping_add(offset.lanes[at])
        });
        self.become_op(at, Opcode::IMad, Rules::MERGES | Rules::COMMUTES, &[x, factor, offset])
    }

    /// The node and the factors of a `term` that is a product, and that only sums use.
    fn product(&self, term: &Source, mask: Mask, is_float: bool) -> Option<(usize, [Source; 2])> {
        let producer = self.producer(term, mask)?;
        let is_product = match producer.op.opcode {
            Opcode::Mul => is_float && producer.op.controls.is_empty(),
            Opcode::IMul => !is_float && producer.op.has(Controls::SECOND),
            Opcode::IShl => !is_float && self.source(producer.at, 1).file == File::Literal,
            _ => false,
        };
        let is_summed = |place: usize| {
            let var = Var(term.lanes[place]);
            self.uses[var] <= self.facts[var].sum_uses
        };
        if !is_product
            || term.modifier.contains(Modifier::ABSOLUTE)
            || !(mask.iter().all(is_summed) || self.is_only_use(term, mask))
        {
            return None;
        }
        let (a, mut b) = (self.through(&producer, 0), self.through(&producer, 1));
        if producer.op.opcode == Opcode::IShl {
            b.lanes = b.lanes.map(|count| 1u32.wrapping_shl(count));
        }
        Some((producer.at, [a, if term.modifier.is_empty() { b } else { negated(b, is_float) }]))
    }

    /// A scalar sum of products whose factors lie in two registers.
    fn dot(&mut self, at: usize) -> Option<()> {
        let mask = self.code.nodes[at].mask;
        (mask.count() == 1).then_some(())?;
        let [first, second] = [0, 1].map(|side| self.terms(at, &self.source(at, side), mask));
        let (mut all, more) = (first?, second?);
        let fits = |swap: usize| {
            (0..2).all(|side| self.share_register(&all.sides[side], &more.sides[side ^ swap]))
        };
        let swap = (0..2).find(|&swap| fits(swap)).filter(|_| all.len + more.len <= 4)?;
        for (side, source) in all.sides.iter_mut().enumerate() {
            source.lanes[all.len..][..more.len]
                .copy_from_slice(&more.sides[side ^ swap].lanes[..more.len]);
            source.places = Mask::first(all.len + more.len);
        }
        self.become_op(at, DOTS[all.len + more.len - 1], Rules::empty(), &all.sides)
    }

    /// A product or dot product that nothing else uses.
    fn terms(&self, at: usize, term: &Source, mask: Mask) -> Option<Terms> {
        let producer = self.producer(term, mask).filter(|producer| {
            producer.op.controls.is_empty() && self.has_precision_of(producer.at, at)
        })?;
        let len = 1 + DOTS.iter().position(|&dot| dot == producer.op.opcode)?;
        if term.modifier.contains(Modifier::ABSOLUTE) || !self.is_only_use(term, mask) {
            return None;
        }
        let [a, b] = [0, 1].map(|index| {
            let source = self.through(&producer, index);
            if source.follows() { Source::splat(source.scalar(first_place(mask))) } else { source }
        });
        Some(Terms { sides: [a, if term.modifier.is_empty() { b } else { negated(b, true) }], len })
    }

    /// Whether one operand can name the first lanes of both without a move.
    pub(super) fn share_register(&self, a: &Source, b: &Source) -> bool {
        let leader = |source: &Source| self.code.vars[Var(source.lanes[0])].leader;
        a.file == b.file
            && a.modifier == b.modifier
            && (a.file != File::Temp || leader(a) == leader(b))
    }
}
