//! Adds instructions, and reuses an equal one where that dominates.

use std::hash::BuildHasher;

use ferrofx_base::IdVec;
use ferrofx_bitcode::{BlockId, Constant, InstId, Module, TypeId, Value};
use ferrofx_d3d::dxil::{Operation, Slot};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Code, ENTRY, Node, Op, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::code) enum Sharing {
    /// Its arguments alone decide its result.
    Shared,
    /// It depends on memory or on the other threads, but goes if nothing uses it.
    Unique,
    Effect,
}

pub(in crate::code) struct Builder<'m> {
    pub module: &'m mut Module,
    pub code: Code,
    /// Whether the float operations to come must be exact.
    pub is_precise: bool,
    /// If not, a `half` has minimum precision, which cannot be precise.
    pub has_exact_halves: bool,
    pub(super) current: BlockId,
    /// The dominators of the latest block, from the entry on.
    pub(super) path: Vec<BlockId>,
    /// The latest instruction with each hash.
    numbers: FxHashMap<u32, InstId>,
}

impl<'m> Builder<'m> {
    /// With room for about `count` instructions.
    pub fn new(module: &'m mut Module, count: usize) -> Self {
        let (nodes, pool) = (IdVec::with_capacity(count), Vec::with_capacity(3 * count));
        let mut builder = Builder {
            module,
            code: Code { nodes, pool, ..Code::default() },
            is_precise: false,
            has_exact_halves: false,
            current: ENTRY,
            path: Vec::new(),
            numbers: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher),
        };
        builder.begin_function();
        builder
    }

    pub fn push(&mut self, op: Op, ty: TypeId, arguments: &[Value], sharing: Sharing) -> Value {
        let is_precise = self.is_precise && self.can_be_precise(op);
        let id = self.code.nodes.next_id();
        if sharing == Sharing::Shared {
            let hash = FxBuildHasher.hash_one((op, ty, arguments)) as u32;
            let latest = self.numbers.entry(hash).or_insert(id);
            if *latest != id {
                let (old, blocks) = (&mut self.code.nodes[*latest], &self.code.blocks);
                let depth = blocks[old.block].depth;
                let dominates =
                    depth <= blocks[self.current].depth && self.path[depth as usize] == old.block;
                let range = old.arguments.start as usize..old.arguments.end as usize;
                if dominates && (old.op, old.ty) == (op, ty) && self.code.pool[range] == *arguments
                {
                    old.is_precise |= is_precise;
                    return (*latest).into();
                }
                *latest = id;
            }
        }
        if self.current == ENTRY {
            self.code.hoisted.push(id);
        }
        let (arguments, uses) = (self.code.add_to_pool(arguments), sharing == Sharing::Effect);
        let node = Node { op, ty, block: self.current, is_precise, uses: uses.into(), arguments };
        self.code.nodes.push(node).into()
    }

    #[inline]
    pub fn shared(&mut self, op: Op, ty: TypeId, arguments: &[Value]) -> Value {
        self.push(op, ty, arguments, Sharing::Shared)
    }

    pub fn call(
        &mut self,
        operation: Operation,
        overload: TypeId,
        arguments: &[Value],
        sharing: Sharing,
    ) -> Value {
        let ty = match operation.info().class.info().result {
            Slot::Overload if overload <= TypeId::DOUBLE => overload,
            Slot::I1 => TypeId::I1,
            Slot::I32 => TypeId::I32,
            Slot::Float => TypeId::FLOAT,
            _ => TypeId::VOID,
        };
        self.push(Op::Call(operation, overload), ty, arguments, sharing)
    }

    /// A call whose arguments alone decide its result.
    #[inline]
    pub fn compute(
        &mut self,
        operation: Operation,
        overload: TypeId,
        arguments: &[Value],
    ) -> Value {
        self.call(operation, overload, arguments, Sharing::Shared)
    }

    #[inline]
    pub fn read(&mut self, operation: Operation, overload: TypeId, arguments: &[Value]) -> Value {
        self.call(operation, overload, arguments, Sharing::Unique)
    }

    #[inline]
    pub fn act(&mut self, operation: Operation, overload: TypeId, arguments: &[Value]) -> Value {
        self.call(operation, overload, arguments, Sharing::Effect)
    }

    /// Keeps an instruction even if nothing uses it.
    pub fn keep(&mut self, value: Value) {
        if let Some(id) = value.as_inst() {
            self.code.nodes[id].uses = 1;
        }
    }

    pub fn extract(&mut self, aggregate: Value, index: usize, ty: TypeId) -> Value {
        self.shared(Op::Extract(index as u8), ty, &[aggregate])
    }

    /// Makes instructions at the start of the function. They may use only constants and each other.
    pub fn hoisted<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let current = std::mem::replace(&mut self.current, ENTRY);
        let made = make(self);
        self.current = current;
        made
    }

    /// The address of a new variable.
    pub fn variable(&mut self, variable: Variable) -> Value {
        let op = Op::Variable(self.code.variables.push(variable));
        self.hoisted(|this| this.push(op, TypeId::VOID, &[], Sharing::Unique))
    }

    pub fn load(&mut self, pointer: Value, ty: TypeId, sharing: Sharing) -> Value {
        self.push(Op::Load, ty, &[pointer], sharing)
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Op::Store, TypeId::VOID, &[pointer, value], Sharing::Effect);
    }

    #[inline]
    pub fn ty(&self, value: Value) -> TypeId {
        self.code.type_of(self.module, value)
    }

    #[inline]
    pub fn int(&mut self, value: u32) -> Value {
        self.module.i32(value)
    }

    /// The bits of a constant number.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self.module.constants[value.as_const()?] {
            Constant::Int(bits) | Constant::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// The first `N` arguments of the instruction that gives `value`, if it is an `op`.
    #[inline]
    pub fn parts<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let id = value.as_inst().filter(|&id| self.code[id].op == op)?;
        self.code.arguments(id).first_chunk().copied()
    }

    #[inline]
    pub fn op_of(&self, value: Value) -> Option<Op> {
        value.as_inst().map(|id| self.code[id].op)
    }

    fn can_be_precise(&self, op: Op) -> bool {
        match op {
            Op::Binary(op) => op.is_float(),
            Op::Compare(predicate) => predicate.is_float(),
            Op::Call(_, TypeId::HALF) => self.has_exact_halves,
            Op::Call(_, overload) => overload.is_float(),
            _ => false,
        }
    }
}
