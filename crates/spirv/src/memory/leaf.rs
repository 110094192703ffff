//! Loads and stores of the members that an offset leads to.
//!
//! The IR moves words, except for the 16-bit numbers and 64-bit integers of structured memory. Where a member has
//! another width than the access, a word is half of it, or is made of two.

use ferrofx_ir::{Op, Operand};
use smallvec::SmallVec;
use spirv::{MemoryAccess, Op as Spv, StorageClass};

use super::members::{Form, NodeId};
use super::path::{Address, Leaf};
use crate::emitter::{Emitter, Pieces};
use crate::types::{Id, Num, Ptr, Val};

impl Emitter<'_> {
    fn leaf_pointer(&mut self, address: &Address, leaf: &Leaf) -> Ptr {
        if address.access.contents.class == StorageClass::Private
            && let [member, within @ ..] = &leaf.indices[..]
            && let Some(id) = self.task_input(*member)
        {
            return self.w.chain(Ptr { id, class: StorageClass::Input, shape: leaf.shape }, within);
        }
        let pointer = self.w.chain(address.access.to(leaf.shape), &leaf.indices);
        self.mark(address.access, pointer.id);
        pointer
    }

    /// A pointer to the one number.
    pub(super) fn word_of(&mut self, address: &Address, mut leaf: Leaf) -> Ptr {
        if leaf.shape.lanes() > 1 {
            leaf.indices.push(self.w.uint(leaf.lane as u32).id);
            leaf.shape = leaf.shape.num.into();
        }
        self.leaf_pointer(address, &leaf)
    }

    /// The live lanes of the load at hand, which are zero unless `exists`.
    pub(super) fn load_members(&mut self, address: &Address, exists: Option<Val>) -> Pieces {
        let (ty, mut pieces) = (self.body[self.at].ty, Pieces::default());
        let width = ty.kind().width() / 8;
        for at in self.live_lanes().iter().filter(|&at| at < ty.lanes()) {
            if pieces[at].is_some() {
                continue;
            }
            let byte = width * at as u32;
            let Some(leaf) = self.leaf(address, byte) else { continue };
            let (mut value, mut first) = self.load_leaf(address, &leaf, exists);
            if value.shape.num.bytes() > width {
                let number = self.w.lane(value, first);
                (value, first) =
                    (self.w.op(Spv::Bitcast, Num::Uint.by(2), &[number.id]), leaf.is_high.into());
            } else if value.shape.num.bytes() < width {
                (value, first) = (self.join_halves(address, byte, (value, first)), 0);
            }
            for (piece, lane) in pieces[at..].iter_mut().zip(first..value.shape.lanes()) {
                *piece = Some((value, lane));
            }
        }
        pieces
    }

    /// A vector that holds the leaf's number, and its lane there.
    fn load_leaf(&mut self, address: &Address, leaf: &Leaf, exists: Option<Val>) -> (Val, usize) {
        let inst = &self.body[self.at];
        if let Some((matrix, [row, column])) = leaf.in_columns
            && inst.op == Op::LoadConstant
            && address.moving.is_none()
            && let Some(column) =
                self.load_column(address, &leaf.indices[..leaf.indices.len() - 2], matrix, column)
        {
            return (column, row as usize);
        }
        let operands = [self.leaf_pointer(address, leaf).id, MemoryAccess::VOLATILE.bits()];
        let value =
            self.w.op(Spv::Load, leaf.shape, &operands[..1 + usize::from(inst.is_polled())]);
        let in_range = self.w.both(exists, leaf.in_range);
        (self.w.zero_unless(in_range, value), leaf.lane)
    }

    /// A column of constants has no pointer of its own, so the matrix is read whole, once for all its columns.
    fn load_column(
        &mut self,
        address: &Address,
        indices: &[Id],
        matrix: NodeId,
        at: u32,
    ) -> Option<Val> {
        let Form::Columns { column, length, .. } = self.resources.members.nodes[matrix].form else {
            return None;
        };
        let way = SmallVec::from_iter(
            [address.access.pointer].into_iter().chain(indices.iter().copied()),
        );
        let known =
            self.resources.transposed.take().filter(|it| it.0 == self.w.block && it.1 == way);
        let transposed = known.map(|it| it.2).unwrap_or_else(|| {
            let (rows, each) = (self.node_type(matrix), self.w.ty(column));
            let pointer = self.w.pointer(address.access.contents.class, rows);
            let pointer = self.w.result(Spv::AccessChain, pointer, &way);
            self.mark(address.access, pointer);
            let whole = self.w.result(Spv::Load, rows, &[pointer]);
            let columns = self.w.shared_type(Spv::TypeMatrix, &[each, length]);
            self.w.result(Spv::Transpose, columns, &[whole])
        });
        self.resources.transposed = Some((self.w.block, way, transposed));
        Some(self.w.op(Spv::CompositeExtract, column, &[transposed, at]))
    }

    /// The word at `byte`, which starts with that lane of a vector of 16 bits.
    fn join_halves(&mut self, address: &Address, byte: u32, (vector, lane): (Val, usize)) -> Val {
        let next = match lane + 1 < vector.shape.lanes() {
            true => Some((vector, lane + 1)),
            false => self.leaf(address, byte + 2).map(|leaf| self.load_leaf(address, &leaf, None)),
        };
        let low = self.w.lane(vector, lane);
        let high = next.map_or(low, |(vector, lane)| self.w.lane(vector, lane));
        let high = self.w.cast(high, low.shape.num);
        let halves = self.w.join(&[low, high]);
        self.w.op(Spv::Bitcast, Num::Uint.into(), &[halves.id])
    }

    pub(super) fn store_members(&mut self, address: &Address, value: Operand) {
        let (width, mut lanes) = (self.body.kind_of(value).width() / 8, 0..value.width());
        while let Some(at) = lanes.next() {
            let Some(leaf) = self.leaf(address, width * at as u32) else { continue };
            let num = leaf.shape.num;
            if num.bytes() > width {
                lanes.start =
                    at + self.store_halves(address, leaf, value.swizzle(at..value.width()));
                continue;
            }
            let is_whole = leaf.lane == 0 && at + leaf.shape.lanes() <= value.width();
            let count = if is_whole { leaf.shape.lanes() } else { 1 };
            let pointer = if is_whole {
                self.leaf_pointer(address, &leaf)
            } else {
                self.word_of(address, leaf)
            };
            let part = self.operand_as(value.swizzle(at..at + count), num);
            self.w.store(pointer, &[], part);
            lanes.start = at + count;
        }
    }

    /// Stores the first of `words` to a number of 64 bits, and gives how many that took.
    fn store_halves(&mut self, address: &Address, leaf: Leaf, words: Operand) -> usize {
        let (half, pair) = (u32::from(leaf.is_high), Num::Uint.by(2));
        let count = if leaf.is_high { 1 } else { words.width().min(2) };
        let (pointer, mut both) =
            (self.word_of(address, leaf), self.operand_as(words.truncate(count), Num::Uint));
        if count == 1 {
            let old = self.w.load(pointer, &[]);
            let old = self.w.op(Spv::Bitcast, pair, &[old.id]);
            both = self.w.op(Spv::CompositeInsert, pair, &[both.id, old.id, half]);
        }
        let number = self.w.op(Spv::Bitcast, pointer.shape, &[both.id]);
        self.w.store(pointer, &[], number);
        count
    }
}
