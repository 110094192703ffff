//! Value numbering: an instruction that is already visible is not made again.
//!
//! Instructions are found by a hash of their record. Since control flow is structured, an earlier value dominates the
//! current point exactly when its arm is still open. So the table is a stack, and the end of an arm pops its entries:
//!
//! ```text
//! %1 = fadd a, b
//! if c
//!     fadd a, b         is %1
//!     %2 = fmul a, b
//! else
//!     %3 = fmul a, b    is new, as %2 is out of sight
//! ```
//!
//! Constants are visible everywhere, and have a table of their own. A load is reused only if no store, barrier or loop
//! header has come since. The place of the last of those is part of its hash, so stale loads do not lengthen a chain.

use ferrofx_base::Chains;

use super::Builder;
use crate::{Flags, Inst, Op, Operand, Traits, Value};

/// Instructions by their hash, oldest first.
struct ValuesByHash {
    chains: Chains,
    values: Vec<Value>,
}

impl ValuesByHash {
    fn with_capacity(capacity: usize) -> ValuesByHash {
        ValuesByHash {
            chains: Chains::with_capacity(capacity),
            values: Vec::with_capacity(capacity),
        }
    }

    #[inline(always)]
    fn find(&self, hash: u32, matches: impl Fn(Value) -> bool) -> Option<Value> {
        self.chains.find(hash, |entry| matches(self.values[entry])).map(|entry| self.values[entry])
    }

    #[inline]
    fn add(&mut self, hash: u32, value: Value) -> Value {
        self.chains.add(hash);
        self.values.push(value);
        value
    }

    fn forget_from(&mut self, first: Value) {
        while self.values.pop_if(|value| *value >= first).is_some() {}
        self.chains.truncate(self.values.len());
    }
}

pub(super) struct Numbers {
    visible: ValuesByHash,
    constants: ValuesByHash,
    /// A load from before one of these places may be out of date.
    last_local_write: u32,
    last_memory_write: u32,
}

impl Numbers {
    pub fn with_capacity(capacity: usize) -> Numbers {
        let (visible, constants) =
            (ValuesByHash::with_capacity(capacity), ValuesByHash::with_capacity(capacity / 4));
        Numbers { visible, constants, last_local_write: 0, last_memory_write: 0 }
    }

    /// The instructions from `first` on go out of sight, but for the constants.
    pub fn hide_from(&mut self, first: Value) {
        self.visible.forget_from(first);
    }

    /// The instructions from `first` on are taken back.
    pub fn forget_from(&mut self, first: Value) {
        self.visible.forget_from(first);
        self.constants.forget_from(first);
        self.forget_loads(first);
    }

    pub fn note_write(&mut self, op: Op, at: Value) {
        *if op == Op::StoreLocal {
            &mut self.last_local_write
        } else {
            &mut self.last_memory_write
        } = at.0;
    }

    /// From `at` on, no earlier load is reused.
    pub fn forget_loads(&mut self, at: Value) {
        (self.last_local_write, self.last_memory_write) = (at.0, at.0);
    }
}

impl Builder {
    /// Finds or makes an instruction whose arguments are in its record.
    pub(super) fn number(&mut self, inst: Inst) -> Operand {
        let since = self.valid_since(&inst);
        let hash = hash(&inst, inst.words, since);
        let found =
            self.numbers.visible.find(hash, |value| self.body[value] == inst && value.0 >= since);
        Operand::new(found.unwrap_or_else(|| self.insert(hash, inst)), inst.ty.lanes())
    }

    pub(super) fn number_pooled(&mut self, inst: Inst, args: &[Operand; 8]) -> Operand {
        let hash = hash(
            &inst,
            std::array::from_fn(|at| args[at]),
            hash(&inst, std::array::from_fn(|at| args[4 + at]), 0),
        );
        let same = |value| {
            Inst { words: inst.words, ..self.body[value] } == inst && self.body.args(value) == args
        };
        let value = self.numbers.visible.find(hash, same).unwrap_or_else(|| {
            let words = self.pool(*args);
            self.insert(hash, Inst { words, ..inst })
        });
        Operand::new(value, inst.ty.lanes())
    }

    #[inline]
    pub(super) fn number_constant(&mut self, inst: Inst) -> Value {
        let hash = hash(&inst, inst.words, 0);
        self.numbers.constants.find(hash, |value| self.body[value] == inst).unwrap_or_else(|| {
            let value = self.push(inst);
            self.numbers.constants.add(hash, value)
        })
    }

    #[inline]
    fn insert(&mut self, hash: u32, inst: Inst) -> Value {
        let value = self.push_counted(inst);
        self.numbers.visible.add(hash, value)
    }

    #[inline]
    fn valid_since(&self, inst: &Inst) -> u32 {
        if !inst.op.is(Traits::READS) {
            0
        } else if inst.op == Op::LoadLocal {
            self.numbers.last_local_write
        } else if self.body[inst.words[0]].flags.contains(Flags::WRITABLE) {
            self.numbers.last_memory_write
        } else {
            0
        }
    }
}

#[inline(always)]
fn hash(inst: &Inst, [a, b, c, d]: [Operand; 4], extra: u32) -> u32 {
    let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    let head = u32::from_le_bytes([inst.op as u8, inst.ty.bits(), inst.flags.bits(), inst.aux]);
    let operands = Chains::mix(pair(a.0, b.0), pair(c.0, d.0));
    Chains::mix(operands, pair(head, inst.imm ^ extra.rotate_left(12))) as u32
}
