//! Builds a function's body, and works out each instruction's type.

use std::ops::{Deref, DerefMut};

use super::body::{Attachment, Body};
use super::instruction::{
    Align, AtomicOp, BinaryOp, CallFlags, CastOp, Inst, Op, OpFlags, Ordering, Predicate,
};
use super::module::Module;
use super::pool::List;
use super::value::{AttributesId, BlockId, FunctionId, InstId, MetaId, MetaKind, TypeId, Value};

/// Dereferences to its module, for types and constants. Operands of the wrong type are the caller's
/// bug, and may panic.
pub struct Builder<'m> {
    pub module: &'m mut Module,
    pub body: Body,
    function: FunctionId,
    block: BlockId,
    placed: Vec<bool>,
    allocas: Vec<InstId>,
}

impl<'m> Builder<'m> {
    /// Starts in the entry block, with room for `insts` instructions.
    pub fn new(module: &'m mut Module, function: FunctionId, insts: usize) -> Self {
        let mut body = Body::with_capacity(insts);
        let block = body.new_block();
        body[block].insts.reserve(insts);
        let mut builder =
            Self { module, body, function, block, placed: Vec::new(), allocas: Vec::new() };
        builder.switch_to(block);
        builder
    }

    /// Gives the function its body.
    pub fn finish(mut self) {
        let entry = self.body.layout[0];
        self.body[entry].insts.splice(0..0, self.allocas);
        self.module.functions[self.function].body = Some(self.body);
    }

    pub fn function(&self) -> FunctionId {
        self.function
    }

    pub fn new_block(&mut self) -> BlockId {
        self.body.new_block()
    }

    pub fn current_block(&self) -> BlockId {
        self.block
    }

    /// Appends to `block` from now on. Blocks are laid out in the order that they are first switched to.
    pub fn switch_to(&mut self, block: BlockId) {
        self.placed.resize(self.body.blocks.len(), false);
        if !std::mem::replace(&mut self.placed[block.0 as usize], true) {
            self.body.layout.push(block);
        }
        self.block = block;
    }

    pub fn is_terminated(&self) -> bool {
        self.body.terminator(self.block).is_some()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> TypeId {
        self.module.type_in(self.function, &self.body, value)
    }

    #[inline]
    pub fn push(&mut self, ty: TypeId, op: Op) -> Value {
        self.body.push(self.block, ty, op).into()
    }

    /// Puts metadata on an instruction. Any other value takes none.
    pub fn attach(&mut self, value: Value, kind: MetaKind, node: MetaId) {
        self.body.attachments.extend(value.as_inst().map(|inst| Attachment { inst, kind, node }));
    }

    #[inline]
    pub fn binary(&mut self, op: BinaryOp, flags: OpFlags, lhs: Value, rhs: Value) -> Value {
        self.push(self.ty(lhs), Op::Binary { op, flags, lhs, rhs })
    }

    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        self.push(ty, Op::Cast { op, value })
    }

    pub fn compare(
        &mut self,
        predicate: Predicate,
        flags: OpFlags,
        lhs: Value,
        rhs: Value,
    ) -> Value {
        let operand_type = self.ty(lhs);
        let ty = self.module.types.condition_of(operand_type);
        self.push(ty, Op::Compare { predicate, flags, lhs, rhs })
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.push(self.ty(if_true), Op::Select { condition, if_true, if_false })
    }

    fn member_type(&self, value: Value, index: u32) -> TypeId {
        self.module.types.member(self.ty(value), index).expect("an aggregate with this member")
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        self.push(self.member_type(aggregate, index), Op::ExtractValue { aggregate, index })
    }

    pub fn insert_value(&mut self, aggregate: Value, value: Value, index: u32) -> Value {
        self.push(self.ty(aggregate), Op::InsertValue { aggregate, value, index })
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.push(self.member_type(vector, 0), Op::ExtractElement { vector, index })
    }

    pub fn insert_element(&mut self, vector: Value, value: Value, index: Value) -> Value {
        self.push(self.ty(vector), Op::InsertElement { vector, value, index })
    }

    /// Room for one `ty`. It goes to the head of the entry block, whatever the current block.
    pub fn alloca(&mut self, ty: TypeId, align: Align) -> Value {
        let (ty, count) = (self.module.types.pointer(ty, 0), self.module.i32(1));
        let id = self.body.insts.push(Inst { ty, op: Op::Alloca { count, align } });
        self.allocas.push(id);
        id.into()
    }

    pub fn load(&mut self, pointer: Value, align: Align) -> Value {
        let (ty, _) = self.module.types.pointee(self.ty(pointer)).expect("a pointer");
        self.push(ty, Op::Load { pointer, align, volatile: false })
    }

    pub fn store(&mut self, pointer: Value, value: Value, align: Align) -> Value {
        self.push(TypeId::VOID, Op::Store { pointer, value, align, volatile: false })
    }

    /// An address inside what `pointer` points to. It is a constant if all of its operands are.
    pub fn gep(&mut self, inbounds: bool, pointer: Value, indices: &[Value]) -> Value {
        if pointer.as_global().is_some() && indices.iter().all(|index| index.as_const().is_some()) {
            let operands: smallvec::SmallVec<[Value; 4]> =
                [pointer].iter().chain(indices).copied().collect();
            return self
                .module
                .const_gep(inbounds, &operands)
                .expect("indices that fit the pointer");
        }
        let pointer_type = self.ty(pointer);
        let ty = self.module.gep_type(pointer_type, indices).expect("indices that fit the pointer");
        let indices = self.body.list(indices);
        self.push(ty, Op::Gep { inbounds, pointer, indices })
    }

    pub fn atomic_rmw(&mut self, op: AtomicOp, pointer: Value, value: Value) -> Value {
        self.push(
            self.ty(value),
            Op::AtomicRmw { op, pointer, value, ordering: Ordering::SeqCst, volatile: false },
        )
    }

    /// Gives `{ old value, i1 exchanged }`.
    pub fn cmpxchg(&mut self, pointer: Value, expected: Value, value: Value) -> Value {
        let fields = [self.ty(value), TypeId::I1];
        let ty = self.module.types.literal_struct(&fields);
        let (success, failure) = (Ordering::SeqCst, Ordering::SeqCst);
        self.push(ty, Op::CmpXchg { pointer, expected, value, success, failure, volatile: false })
    }

    #[inline]
    pub fn call(&mut self, callee: FunctionId, arguments: &[Value]) -> Value {
        debug_assert!(
            arguments.iter().map(|&value| self.ty(value)).eq(self
                .module
                .parameters(callee)
                .iter()
                .copied()),
            "the arguments do not fit {}",
            self.module.functions[callee].name
        );
        let arguments = self.body.list(arguments);
        let op = Op::Call {
            callee,
            arguments,
            attributes: AttributesId::NONE,
            flags: CallFlags::empty(),
        };
        self.push(self.module.functions[callee].result, op)
    }

    /// `incoming` may be empty until [`Self::set_incoming`].
    pub fn phi(&mut self, ty: TypeId, incoming: &[(Value, BlockId)]) -> Value {
        let incoming = if incoming.is_empty() { List::EMPTY } else { self.body.edges(incoming) };
        self.push(ty, Op::Phi { incoming })
    }

    /// Gives a phi one value for each edge into its block.
    pub fn set_incoming(&mut self, phi: Value, incoming: &[(Value, BlockId)]) {
        let incoming = self.body.edges(incoming);
        self.body[phi.as_inst().expect("a phi")].op = Op::Phi { incoming };
    }

    pub fn br(&mut self, target: BlockId) -> Value {
        self.push(TypeId::VOID, Op::Br(target))
    }

    pub fn cond_br(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) -> Value {
        self.push(TypeId::VOID, Op::CondBr { condition, if_true, if_false })
    }

    pub fn switch(&mut self, value: Value, default: BlockId, cases: &[(Value, BlockId)]) -> Value {
        let cases = self.body.edges(cases);
        self.push(TypeId::VOID, Op::Switch { value, default, cases })
    }

    pub fn ret(&mut self, value: Option<Value>) -> Value {
        self.push(TypeId::VOID, Op::Ret(value))
    }

    pub fn unreachable(&mut self) -> Value {
        self.push(TypeId::VOID, Op::Unreachable)
    }
}

impl Deref for Builder<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        self.module
    }
}
