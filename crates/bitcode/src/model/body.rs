//! The body of a function.

use std::ops::{Index, IndexMut};

use ferrofx_base::{IdVec, Name};
use rustc_hash::FxHashMap;

use super::debug::DebugCall;
use super::instruction::{Inst, Op};
use super::pool::List;
use super::value::{BlockId, InstId, MetaId, MetaKind, TypeId, Value};

/// Only the blocks in `layout`, and the instructions in those, are part of the function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub insts: IdVec<InstId, Inst>,
    pub blocks: IdVec<BlockId, Block>,
    /// The blocks in the order that they are stored, from the entry.
    pub layout: Vec<BlockId>,
    /// In any order; sorted by instruction in a module that was read.
    pub attachments: Vec<Attachment>,
    /// Sorted by the instructions that they precede.
    pub debug_calls: Vec<DebugCall>,
    /// Names of arguments and instructions. Most have none.
    pub value_names: FxHashMap<Value, Name>,
    pub block_names: FxHashMap<BlockId, Name>,
    /// How to permute some blocks' predecessors in a listing. Bitcode records this, and it means nothing.
    pub(crate) predecessor_orders: FxHashMap<BlockId, Box<[u32]>>,
    values: Vec<Value>,
    edges: Vec<(Value, BlockId)>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Phis first, and one terminator last.
    pub insts: Vec<InstId>,
}

/// Metadata on an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attachment {
    pub inst: InstId,
    pub kind: MetaKind,
    pub node: MetaId,
}

impl Body {
    pub fn with_capacity(insts: usize) -> Self {
        Self {
            insts: IdVec::with_capacity(insts),
            values: Vec::with_capacity(2 * insts),
            ..Self::default()
        }
    }

    /// A block that is not in the layout yet.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    #[inline]
    pub fn push(&mut self, block: BlockId, ty: TypeId, op: Op) -> InstId {
        let id = self.insts.push(Inst { ty, op });
        self.blocks[block].insts.push(id);
        id
    }

    #[inline]
    pub fn list(&mut self, values: &[Value]) -> List<Value> {
        List::new(&mut self.values, values)
    }

    /// A phi's incoming values, or a switch's cases.
    pub fn edges(&mut self, edges: &[(Value, BlockId)]) -> List<(Value, BlockId)> {
        List::new(&mut self.edges, edges)
    }

    /// Every instruction of the function, in order.
    pub fn laid_out(&self) -> impl Iterator<Item = InstId> {
        self.layout.iter().flat_map(|&block| self.blocks[block].insts.iter().copied())
    }

    pub fn terminator(&self, block: BlockId) -> Option<Op> {
        self.blocks[block].insts.last().map(|&id| self.insts[id].op).filter(|op| op.is_terminator())
    }

    /// Visits a block once for each edge to it.
    pub fn for_each_successor(&self, block: BlockId, mut visit: impl FnMut(BlockId)) {
        match self.terminator(block) {
            Some(Op::Br(target)) => visit(target),
            Some(Op::CondBr { if_true, if_false, .. }) => {
                [if_true, if_false].into_iter().for_each(visit)
            }
            Some(Op::Switch { default, cases, .. }) => {
                visit(default);
                self[cases].iter().for_each(|case| visit(case.1));
            }
            _ => {}
        }
    }

    /// Visits an instruction's operands, but not its callee.
    #[inline]
    pub fn for_each_operand(&self, mut op: Op, mut visit: impl FnMut(Value)) {
        let (values, edges) = fixed_operands(&mut op, |value| visit(*value));
        self[values].iter().for_each(|&value| visit(value));
        self[edges].iter().for_each(|edge| visit(edge.0));
    }

    /// Replaces each operand of every instruction.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for inst in self.insts.iter_mut() {
            fixed_operands(&mut inst.op, |value| *value = map(*value));
        }
        let listed = self.values.iter_mut().chain(self.edges.iter_mut().map(|edge| &mut edge.0));
        listed.for_each(|value| *value = map(*value));
    }

    /// Replaces each use of a key by its value, or by what replaces that in turn.
    pub fn substitute(&mut self, mut replacements: FxHashMap<Value, Value>) {
        let mut chain = Vec::new();
        for key in replacements.keys().copied().collect::<Vec<_>>() {
            // Taking the links out shortens the chain for the next key, and ends a cycle.
            let mut end = key;
            while let Some(next) = replacements.remove(&end) {
                chain.push(std::mem::replace(&mut end, next));
            }
            replacements.extend(chain.drain(..).map(|link| (link, end)));
        }
        if !replacements.is_empty() {
            self.map_operands(|value| replacements.get(&value).copied().unwrap_or(value));
        }
    }

    /// An operation of `source` as one of this body, with its lists copied.
    pub(crate) fn import(
        &mut self,
        source: &Body,
        mut op: Op,
        value: impl Fn(Value) -> Value,
        block: impl Fn(BlockId) -> BlockId,
    ) -> Op {
        fixed_operands(&mut op, |operand| *operand = value(*operand));
        if let Op::Gep { indices: list, .. } | Op::Call { arguments: list, .. } = &mut op {
            *list = self.list(&source[*list]);
            self[*list].iter_mut().for_each(|operand| *operand = value(*operand));
        } else if let Op::Phi { incoming: list } | Op::Switch { cases: list, .. } = &mut op {
            *list = self.edges(&source[*list]);
            self[*list].iter_mut().for_each(|edge| *edge = (value(edge.0), block(edge.1)));
        }
        match &mut op {
            Op::Br(target) | Op::Switch { default: target, .. } => *target = block(*target),
            Op::CondBr { if_true, if_false, .. } => {
                (*if_true, *if_false) = (block(*if_true), block(*if_false))
            }
            _ => {}
        }
        op
    }

    /// About what a copy of it costs.
    pub(crate) fn size(&self) -> usize {
        self.insts.len()
            + self.blocks.len()
            + self.attachments.len()
            + (self.values.len() + self.edges.len()) / 4
    }

    pub fn debug_calls_before(&self, inst: InstId) -> &[DebugCall] {
        let rest = &self.debug_calls[self.debug_calls.partition_point(|call| call.before < inst)..];
        &rest[..rest.partition_point(|call| call.before == inst)]
    }

    /// The node of this kind on an instruction. `attachments` must be sorted.
    pub fn attachment(&self, inst: InstId, kind: MetaKind) -> Option<MetaId> {
        let found =
            self.attachments.binary_search_by_key(&(inst, kind), |each| (each.inst, each.kind));
        found.ok().map(|index| self.attachments[index].node)
    }
}

/// Visits the operands that `op` holds itself, and returns the lists that hold the rest.
#[inline]
fn fixed_operands(
    op: &mut Op,
    mut visit: impl FnMut(&mut Value),
) -> (List<Value>, List<(Value, BlockId)>) {
    match op {
        Op::Cast { value, .. }
        | Op::ExtractValue { aggregate: value, .. }
        | Op::Alloca { count: value, .. }
        | Op::Load { pointer: value, .. }
        | Op::CondBr { condition: value, .. }
        | Op::Ret(Some(value)) => visit(value),
        Op::Binary { lhs: first, rhs: second, .. }
        | Op::Compare { lhs: first, rhs: second, .. }
        | Op::InsertValue { aggregate: first, value: second, .. }
        | Op::ExtractElement { vector: first, index: second }
        | Op::Store { value: first, pointer: second, .. }
        | Op::AtomicRmw { pointer: first, value: second, .. } => {
            visit(first);
            visit(second);
        }
        Op::Select { condition: first, if_true: second, if_false: third }
        | Op::InsertElement { vector: first, value: second, index: third }
        | Op::ShuffleVector { lhs: first, rhs: second, mask: third }
        | Op::CmpXchg { pointer: first, expected: second, value: third, .. } => {
            visit(first);
            visit(second);
            visit(third);
        }
        Op::Gep { pointer, indices, .. } => {
            visit(pointer);
            return (*indices, List::EMPTY);
        }
        Op::Switch { value, cases, .. } => {
            visit(value);
            return (List::EMPTY, *cases);
        }
        Op::Call { arguments, .. } => return (*arguments, List::EMPTY),
        Op::Phi { incoming } => return (List::EMPTY, *incoming),
        Op::Br(_) | Op::Ret(None) | Op::Unreachable => {}
    }
    (List::EMPTY, List::EMPTY)
}

macro_rules! index {
    ($($key:ty => $output:ty: $field:ident $(.$range:ident)?;)*) => {$(
        impl Index<$key> for Body {
            type Output = $output;

            #[inline]
            fn index(&self, key: $key) -> &$output {
                &self.$field[key$(.$range())?]
            }
        }

        impl IndexMut<$key> for Body {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $output {
                &mut self.$field[key$(.$range())?]
            }
        }
    )*};
}

index! {
    InstId => Inst: insts;
    BlockId => Block: blocks;
    List<Value> => [Value]: values.range;
    List<(Value, BlockId)> => [(Value, BlockId)]: edges.range;
}
