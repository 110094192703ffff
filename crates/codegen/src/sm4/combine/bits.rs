//! Shifts and masks that are one bit-field instruction.

use ferrofx_base::Features;
use ferrofx_d3d::sm4::Opcode;
use ferrofx_ir::Mask;

use super::Combiner;
use crate::machine::{File, Rules, Source, Var};

/// A run of at most 31 bits.
#[derive(Clone, Copy, Default)]
struct Field {
    width: u32,
    offset: u32,
}

impl Field {
    fn of(mask: u32) -> Option<Field> {
        let field = Field { width: mask.count_ones(), offset: mask.trailing_zeros() };
        ((1..32).contains(&field.width) && field.mask() == mask).then_some(field)
    }

    fn mask(self) -> u32 {
        (1u32 << (self.width & 31)).wrapping_sub(1).wrapping_shl(self.offset)
    }

    /// The field of `mask`, if it starts at bit `offset`.
    fn at(offset: u32, mask: u32) -> Option<Field> {
        Field::of(mask).filter(|field| field.offset == offset)
    }
}

/// `field` for each place of `mask`, if it has one for all.
fn fields(mask: Mask, field: impl Fn(usize) -> Option<Field>) -> Option<[Field; 4]> {
    let mut fields = [Field::default(); 4];
    for place in mask.iter() {
        fields[place] = field(place)?;
    }
    Some(fields)
}

impl Combiner<'_> {
    /// The bits that `place` of `source` may have set.
    fn possible_bits(&self, source: &Source, place: usize) -> u32 {
        match source.file {
            File::Literal => source.lanes[place],
            File::Temp if source.modifier.is_empty() => self.facts[Var(source.lanes[place])].bits,
            _ => u32::MAX,
        }
    }

    pub(super) fn note_bits(&mut self, at: usize) {
        use Opcode::*;
        let node = self.code.nodes[at];
        if node.target.is_some()
            || !matches!(node.op.opcode, And | Or | Xor | IShl | UShr | UBfe | Bfi | F32toF16)
        {
            return;
        }
        let sources = self.code.sources_of(&node);
        for place in node.mask.iter() {
            let bits = |index: usize| self.possible_bits(&sources[index], place);
            let are_literal =
                |count| sources.iter().take(count).all(|source| source.file == File::Literal);
            self.facts[node.results[place]].bits = match node.op.opcode {
                And => bits(0) & bits(1),
                Or | Xor => bits(0) | bits(1),
                IShl if sources[1].file == File::Literal => bits(0).wrapping_shl(bits(1)),
                UShr if sources[1].file == File::Literal => bits(0).wrapping_shr(bits(1)),
                UBfe if are_literal(1) => Field { width: bits(0), offset: 0 }.mask(),
                Bfi if are_literal(2) => Field { width: bits(0), offset: bits(1) }.mask() | bits(3),
                F32toF16 => 0xffff,
                _ => u32::MAX,
            };
        }
    }

    /// `x` and `k` of a `source` that is `x opcode k`, for a literal `k`, and has no other use.
    pub(super) fn with_literal(
        &self,
        source: &Source,
        mask: Mask,
        opcode: Opcode,
    ) -> Option<(Source, [u32; 4])> {
        let producer =
            self.producer(source, mask).filter(|producer| producer.op.opcode == opcode)?;
        let literal = self.through(&producer, 1);
        (literal.file == File::Literal
            && source.modifier.is_empty()
            && self.is_only_use(source, mask))
        .then(|| (self.through(&producer, 0), literal.lanes))
    }

    /// A shift or mask of a shift or mask.
    pub(super) fn bit_field(&mut self, at: usize) -> Option<()> {
        use Opcode::*;
        let (node, inner, outer) = (self.code.nodes[at], self.source(at, 0), self.source(at, 1));
        if outer.file != File::Literal || !self.profile.has(Features::EXTENDED_ARITHMETIC) {
            return None;
        }
        let first = self.producer(&inner, node.mask)?.op.opcode;
        let opcode = match (first, node.op.opcode) {
            (UShr | IShr, And) | (And | IShl, UShr) => UBfe,
            (IShl, IShr) => IBfe,
            (IShl, And) | (And, IShl) => Bfi,
            _ => return None,
        };
        let (x, inner) = self.with_literal(&inner, node.mask, first)?;
        let fields = fields(node.mask, |place| {
            let (j, k) = (inner[place], outer.lanes[place]);
            match (first, node.op.opcode) {
                (UShr | IShr, _) if first == UShr || k.leading_zeros() >= j & 31 => {
                    Field::at(j & 31, k.wrapping_shl(j))
                }
                (And, UShr) => Field::at(k & 31, j & u32::MAX.wrapping_shl(k)),
                (And, _) => Field::at(k & 31, j.wrapping_shl(k)),
                (IShl, And) => Field::at(j & 31, k & u32::MAX.wrapping_shl(j)),
                (IShl, _) if j <= k && k < 32 => Field::of((u32::MAX << k) >> j),
                _ => None,
            }
        })?;
        self.become_field(at, opcode, fields, x, Source::new(File::Literal, [0; 4]))
    }

    fn become_field(
        &mut self,
        at: usize,
        opcode: Opcode,
        fields: [Field; 4],
        x: Source,
        base: Source,
    ) -> Option<()> {
        let widths = Source::new(File::Literal, fields.map(|field| field.width));
        let offsets = Source::new(File::Literal, fields.map(|field| field.offset));
        let sources = [widths, offsets, x, base];
        self.become_op(at, opcode, Rules::MERGES, &sources[..opcode.info().sources.len()])
    }

    /// An `or`, `xor` or `iadd`, which are all the same when the two sides have no bit in common.
    pub(super) fn disjoint_bits(&mut self, at: usize) -> Option<()> {
        let (mask, sides) = (self.code.nodes[at].mask, [self.source(at, 0), self.source(at, 1)]);
        let overlap =
            |place| self.possible_bits(&sides[0], place) & self.possible_bits(&sides[1], place);
        if mask.iter().any(|place| overlap(place) != 0) {
            return None;
        }
        let inserted =
            [1, 0].into_iter().find_map(|side| self.insertion(&sides[side], sides[1 - side], mask));
        match inserted {
            Some((fields, x, base)) => self.become_field(at, Opcode::Bfi, fields, x, base),
            None => self.multiply_add(at, false),
        }
    }

    /// The arguments of a `bfi` that gives `part | rest`.
    fn insertion(
        &self,
        part: &Source,
        rest: Source,
        mask: Mask,
    ) -> Option<([Field; 4], Source, Source)> {
        let producer = self
            .producer(part, mask)
            .filter(|_| self.profile.has(Features::EXTENDED_ARITHMETIC))?;
        let (inserted, x) = if producer.op.opcode == Opcode::Bfi && self.is_only_use(part, mask) {
            let [widths, offsets, x, base] =
                [0, 1, 2, 3].map(|index| self.through(&producer, index));
            let is_plain =
                [widths, offsets, base].iter().all(|source| source.file == File::Literal);
            let field =
                |place: usize| Field { width: widths.lanes[place], offset: offsets.lanes[place] };
            (fields(mask, |place| (is_plain && base.lanes[place] == 0).then(|| field(place)))?, x)
        } else {
            let (x, bits) = self.with_literal(part, mask, Opcode::And)?;
            (fields(mask, |place| Field::at(0, bits[place]))?, x)
        };
        let is_clear = |place| self.possible_bits(&rest, place) & inserted[place].mask() == 0;
        if !part.modifier.is_empty() || !rest.modifier.is_empty() || !mask.iter().all(is_clear) {
            return None;
        }
        let cleared = self.with_literal(&rest, mask, Opcode::And);
        let whole = cleared
            .filter(|(_, kept)| mask.iter().all(|place| kept[place] == !inserted[place].mask()));
        Some((inserted, x, whole.map_or(rest, |(base, _)| base)))
    }
}
