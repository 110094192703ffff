//! One function as scalar instructions in basic blocks, while it can still change.
//!
//! It is LLVM's form, with three differences. A block has parameters in place of phis, and each edge to it carries
//! their arguments. A call names its operation, and a variable its description, as neither is declared yet. And an
//! operand that is an instruction counts in [`Code::nodes`]; constants are the module's own.
//!
//! A simplification never changes an instruction. It makes the better one and leaves the old one to [`Code::tidy`], so
//! `fadd a, (fneg b)` becomes `fsub a, b` whether or not something else needs the negation.

mod flow;
mod fold;
mod numbering;
mod tidy;

use std::ops::{Index, Range};

use ferrofx_base::{IdVec, Name, ids};
use ferrofx_bitcode::{
    AtomicOp, BinaryOp, BlockId, CastOp, FunctionId, GlobalId, InstId, Module, Predicate, TypeId,
    Value,
};
use ferrofx_d3d::dxil::Operation;
use smallvec::SmallVec;

pub(super) use self::numbering::{Builder, Sharing};

ids! {
    pub(super) struct EdgeId;
    pub(super) struct VariableId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Binary(BinaryOp),
    Compare(Predicate),
    Cast(CastOp),
    Select,
    /// With its overload. The arguments leave out the opcode.
    Call(Operation, TypeId),
    Extract(u8),
    Parameter,
    Variable(VariableId),
    /// `[pointer, indices...]`, within the one object that the pointer points to.
    Address,
    Load,
    /// `[pointer, value]`.
    Store,
    Atomic(AtomicOp),
    /// `[pointer, expected, value]`.
    CompareExchange,
    /// The rest are for libraries. This is one of the function's own.
    Argument(u32),
    /// `[value]`: what the function returns.
    Result,
    /// Calls a function of another library.
    Import(FunctionId),
    /// `[vector]`.
    Lane(u8),
    /// `[vector, value]`.
    SetLane(u8),
    /// `[index?]`: what a resource's variable holds, and whether the index differs between threads.
    Resource(GlobalId, bool),
}

pub(super) struct Node {
    pub op: Op,
    /// `VOID` unless it gives a number.
    pub ty: TypeId,
    pub block: BlockId,
    pub is_precise: bool,
    /// One for an effect. [`Code::tidy`] adds the live operands that name it.
    pub uses: u32,
    arguments: Range<u32>,
}

/// An array or struct in memory.
pub(super) struct Variable {
    pub name: Name,
    pub ty: TypeId,
    pub alignment: u32,
    pub storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    Local,
    GroupShared,
    /// With its contents.
    Constant(Value),
    /// With its first value.
    Static(Value),
}

/// The values are those of `dx.controlflow.hints`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    Branch = 1,
    Flatten = 2,
    ForceCase = 5,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Jump,
    /// The first edge is for true.
    Branch(Value, Option<Hint>),
    /// The edge without a case is the default.
    Switch(Value, Option<Hint>),
    Return,
    Unreachable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// `[loop]` asks that it stay one.
    LoopHeader {
        stays_rolled: bool,
    },
    AfterLoop,
}

pub(super) struct Block {
    /// Its parameters come first. Those in the range that belong to another block were hoisted.
    pub nodes: Range<u32>,
    pub parameters: u32,
    pub exit: Exit,
    pub role: Role,
    outgoing: Range<u32>,
    pub incoming: SmallVec<[EdgeId; 2]>,
    dominator: BlockId,
    /// In the tree of dominators.
    depth: u32,
}

pub(super) struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub case: Option<u32>,
    /// Where those for the parameters of `to` start in the pool.
    arguments: u32,
}

/// It holds what the whole function shares, such as handles.
pub(super) const ENTRY: BlockId = BlockId(0);

#[derive(Default)]
pub(super) struct Code {
    pub nodes: IdVec<InstId, Node>,
    /// Each comes after its dominator, so only a loop's edge leads back.
    pub blocks: IdVec<BlockId, Block>,
    pub edges: IdVec<EdgeId, Edge>,
    pub variables: IdVec<VariableId, Variable>,
    /// The instructions of [`ENTRY`].
    hoisted: Vec<InstId>,
    pool: Vec<Value>,
}

impl Code {
    #[inline]
    pub fn arguments(&self, id: InstId) -> &[Value] {
        let Range { start, end } = self.nodes[id].arguments;
        &self.pool[start as usize..end as usize]
    }

    /// What `edge` hands to the parameter of its target at `position`.
    pub fn handed(&self, edge: EdgeId, position: u32) -> Value {
        self.pool[(self.edges[edge].arguments + position) as usize]
    }

    pub fn outgoing(&self, block: BlockId) -> impl Iterator<Item = EdgeId> + use<> {
        self.blocks[block].outgoing.clone().map(EdgeId)
    }

    /// The parameters and instructions of a block that something uses.
    pub fn live_nodes(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        let hoisted = if block == ENTRY { &self.hoisted[..] } else { &[] };
        let all = hoisted.iter().copied().chain(self.blocks[block].nodes.clone().map(InstId));
        all.filter(move |&id| self.nodes[id].uses > 0 && self.nodes[id].block == block)
    }

    /// The type of a number. Anything else that an instruction gives is `VOID`.
    #[inline]
    fn type_of(&self, module: &Module, value: Value) -> TypeId {
        value.as_inst().map_or_else(|| module.type_of(value), |id| self.nodes[id].ty)
    }

    fn add_to_pool(&mut self, values: &[Value]) -> Range<u32> {
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(values);
        start..self.pool.len() as u32
    }
}

impl Index<InstId> for Code {
    type Output = Node;

    #[inline]
    fn index(&self, id: InstId) -> &Node {
        &self.nodes[id]
    }
}

/// In bits.
pub(super) fn width(ty: TypeId) -> u32 {
    match ty {
        TypeId::I1 => 1,
        TypeId::I8 => 8,
        TypeId::I16 | TypeId::HALF => 16,
        TypeId::I64 | TypeId::DOUBLE => 64,
        _ => 32,
    }
}

pub(super) fn integer_type(bits: u32) -> TypeId {
    match bits {
        16 => TypeId::I16,
        64 => TypeId::I64,
        _ => TypeId::I32,
    }
}
