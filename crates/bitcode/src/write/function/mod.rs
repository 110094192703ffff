//! Writes the body of a function.
//!
//! An operand is stored as its distance back from the instruction. Where the reader cannot know the
//! type of one that is defined later, the type follows it.

mod debug;

use ferrofx_base::IdVec;

use super::abbreviations::Shared;
use super::numbering::{Numbering, is_location};
use super::stream::Stream;
use crate::codes::{self, block, inst, metadata};
use crate::{BinaryOp, BlockId, Body, CallFlags, FunctionId, Inst, InstId, Module, Op, OpFlags};
use crate::{ConstId, MetaKind, TypeId, Value, ValueKind};

const NOT_LAID_OUT: u32 = u32::MAX;

pub(super) fn write(
    stream: &mut Stream,
    module: &Module,
    numbering: &Numbering,
    shared: &Shared,
    function: FunctionId,
    body: &Body,
) {
    let constants = local_constants(numbering, body);
    let first_constant = numbering.first_local + module.parameters(function).len() as u32;
    let first_result = first_constant + constants.len() as u32;
    let mut results: IdVec<InstId, u32> = vec![NOT_LAID_OUT; body.insts.len()].into();
    let with_results = body.laid_out().filter(|&id| body[id].ty != TypeId::VOID);
    with_results.zip(first_result..).for_each(|(id, number)| results[id] = number);
    let mut blocks: IdVec<BlockId, u32> = vec![NOT_LAID_OUT; body.blocks.len()].into();
    body.layout.iter().zip(0..).for_each(|(&block, number)| blocks[block] = number);

    stream.enter(block::FUNCTION, 4);
    stream.record(inst::BLOCK_COUNT, &[body.layout.len() as u64]);
    super::tables::write_constants(stream, module, numbering, shared, &constants);
    let record = Vec::with_capacity(32);
    let mut writer = Writer {
        stream,
        module,
        numbering,
        shared,
        body,
        constants,
        first_constant,
        results,
        blocks,
        next: first_result,
        record,
    };
    debug_assert!(body.layout.iter().all(|&block| body.terminator(block).is_some()));
    if body.debug_calls.is_empty()
        && !body.attachments.iter().any(|it| it.kind == MetaKind::LOCATION)
    {
        for &block in &body.layout {
            body[block].insts.iter().for_each(|&id| writer.instruction(function, body[id]));
        }
    } else {
        writer.instructions_with_debug(function);
    }
    writer.symbols();
    writer.attachments();
    stream.exit();
}

/// In order, and each once.
fn local_constants(numbering: &Numbering, body: &Body) -> Vec<ConstId> {
    let mut constants = Vec::new();
    if numbering.has_local_constants {
        for id in body.laid_out() {
            body.for_each_operand(body[id].op, |value| {
                constants.extend(value.as_const().filter(|&id| numbering.is_local(id)));
            });
        }
        constants.sort_unstable();
        constants.dedup();
    }
    constants
}

struct Writer<'a> {
    stream: &'a mut Stream,
    module: &'a Module,
    numbering: &'a Numbering,
    shared: &'a Shared,
    body: &'a Body,
    constants: Vec<ConstId>,
    first_constant: u32,
    results: IdVec<InstId, u32>,
    blocks: IdVec<BlockId, u32>,
    /// The number of the next result.
    next: u32,
    record: Vec<u64>,
}

impl Writer<'_> {
    #[inline]
    fn number(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(id) => {
                debug_assert_ne!(
                    self.results[id], NOT_LAID_OUT,
                    "{id:?} is used, but gives no value"
                );
                self.results[id]
            }
            ValueKind::Argument(index) => self.numbering.first_local + index,
            ValueKind::Const(id) if self.numbering.is_local(id) => {
                self.first_constant + self.constants.partition_point(|&other| other < id) as u32
            }
            _ => self.numbering.value(value),
        }
    }

    fn block(&self, block: BlockId) -> u64 {
        debug_assert_ne!(self.blocks[block], NOT_LAID_OUT, "{block:?} is used, but not laid out");
        self.blocks[block].into()
    }

    #[inline]
    fn value(&mut self, value: Value) {
        self.record.push(self.next.wrapping_sub(self.number(value)).into());
    }

    /// Returns whether the value is already defined, so that no type follows.
    #[inline]
    fn typed(&mut self, value: Value) -> bool {
        self.value(value);
        let later = value.as_inst().filter(|&id| self.results[id] >= self.next);
        self.record.extend(later.map(|id| self.numbering.ty(self.body[id].ty)));
        later.is_none()
    }

    #[inline]
    fn fields<const N: usize>(&mut self, fields: [u64; N]) {
        self.record.extend_from_slice(&fields);
    }

    #[inline]
    fn instruction(&mut self, function: FunctionId, inst: Inst) {
        self.record.clear();
        if let Some(code) = self.operation(function, inst) {
            self.stream.record(code, &self.record);
        }
        self.next += u32::from(inst.ty != TypeId::VOID);
    }

    /// Fills the record and returns its code, unless it has been written with an abbreviation.
    #[inline]
    fn operation(&mut self, function: FunctionId, Inst { ty, op }: Inst) -> Option<u32> {
        let (module, body, numbering, shared) =
            (self.module, self.body, self.numbering, self.shared);
        let type_of = |value| module.type_in(function, body, value);
        let pointee = |ty| numbering.ty(module.types.pointee(ty).expect("a pointer").0);
        let (code, form) = match op {
            Op::Binary { op, flags, lhs, rhs } => {
                debug_assert!(
                    type_of(lhs) == ty && type_of(rhs) == ty,
                    "the operands of {op:?} differ in type"
                );
                let is_defined = self.typed(lhs);
                self.value(rhs);
                self.fields([(op as u8 % BinaryOp::FLOAT_OFFSET).into()]);
                let flags = binary_flags(op, flags);
                self.record.extend((flags != 0).then_some(flags));
                (
                    inst::BINARY,
                    is_defined.then(|| {
                        if flags == 0 { shared.binary() } else { shared.flagged_binary() }
                    }),
                )
            }
            Op::Cast { op, value } => {
                let is_defined = self.typed(value);
                self.fields([numbering.ty(ty), op as u64]);
                (inst::CAST, is_defined.then(|| shared.cast()))
            }
            Op::Load { pointer, align, volatile } => {
                let is_defined = self.typed(pointer);
                self.fields([numbering.ty(ty), align.0.into(), volatile.into()]);
                (inst::LOAD, is_defined.then(|| shared.load()))
            }
            Op::Gep { inbounds, pointer, indices } => {
                self.typed(pointer);
                for &index in &body[indices] {
                    self.typed(index);
                }
                self.stream.abbreviated(
                    shared.gep(),
                    &[inbounds.into(), pointee(type_of(pointer))],
                    &self.record,
                );
                return None;
            }
            Op::Alloca { count, align } => {
                let align = u64::from(align.0) | codes::ALLOCA_EXPLICIT_TYPE;
                self.fields([
                    pointee(ty),
                    numbering.ty(type_of(count)),
                    self.number(count).into(),
                    align,
                ]);
                (inst::ALLOCA, None)
            }
            Op::Call { callee, arguments, attributes, flags } => {
                let convention = if flags.contains(CallFlags::FAST_CONVENTION) {
                    codes::FAST_CONVENTION
                } else {
                    0
                };
                let tail = if flags.contains(CallFlags::TAIL) { codes::CALL_TAIL } else { 0 };
                let form =
                    convention << codes::CALL_CONVENTION_SHIFT | tail | codes::CALL_EXPLICIT_TYPE;
                let signature = numbering.ty(module.functions[callee].signature);
                self.fields([numbering.attributes(attributes), form, signature]);
                let head = self.record.len();
                self.value(callee.into());
                body[arguments].iter().for_each(|&argument| self.value(argument));
                if flags.is_empty() {
                    let (head, operands) = self.record.split_at(head);
                    self.stream.abbreviated(shared.plain_call(), head, operands);
                    return None;
                }
                (inst::CALL, None)
            }
            Op::Phi { incoming } => {
                self.fields([numbering.ty(ty)]);
                for &(value, block) in &body[incoming] {
                    debug_assert_eq!(type_of(value), ty, "a phi's value has another type");
                    let distance = i64::from(self.next) - i64::from(self.number(value));
                    self.fields([codes::fold_sign(distance), self.block(block)]);
                }
                (inst::PHI, None)
            }
            Op::Switch { value, default, cases } => {
                self.fields([numbering.ty(type_of(value))]);
                self.value(value);
                self.fields([self.block(default)]);
                for &(label, block) in &body[cases] {
                    self.fields([self.number(label).into(), self.block(block)]);
                }
                (inst::SWITCH, None)
            }
            _ => (self.plain_operation(op), None),
        };
        match form {
            Some(form) => self.stream.scalars(form, &self.record),
            None => return Some(code),
        }
        None
    }

    /// The operations that store no type of their own, and have no abbreviation.
    fn plain_operation(&mut self, op: Op) -> u32 {
        match op {
            Op::Compare { predicate, flags, lhs, rhs } => {
                self.typed(lhs);
                self.value(rhs);
                self.fields([predicate as u64]);
                let flags = flags & OpFlags::FAST;
                self.record.extend(
                    (predicate.is_float() && !flags.is_empty()).then_some(u64::from(flags.bits())),
                );
                inst::COMPARE
            }
            Op::Select { condition, if_true, if_false } => {
                self.typed(if_true);
                self.value(if_false);
                self.typed(condition);
                inst::SELECT
            }
            Op::ExtractValue { aggregate, index } => {
                self.typed(aggregate);
                self.fields([index.into()]);
                inst::EXTRACT_VALUE
            }
            Op::InsertValue { aggregate, value, index } => {
                self.typed(aggregate);
                self.typed(value);
                self.fields([index.into()]);
                inst::INSERT_VALUE
            }
            Op::ExtractElement { vector, index } => {
                self.typed(vector);
                self.typed(index);
                inst::EXTRACT_ELEMENT
            }
            Op::InsertElement { vector, value, index } => {
                self.typed(vector);
                self.value(value);
                self.typed(index);
                inst::INSERT_ELEMENT
            }
            Op::ShuffleVector { lhs, rhs, mask } => {
                self.typed(lhs);
                self.value(rhs);
                self.typed(mask);
                inst::SHUFFLE_VECTOR
            }
            Op::Store { pointer, value, align, volatile } => {
                self.typed(pointer);
                self.typed(value);
                self.fields([align.0.into(), volatile.into()]);
                inst::STORE
            }
            Op::AtomicRmw { op, pointer, value, ordering, volatile } => {
                self.typed(pointer);
                self.value(value);
                self.fields([op as u64, volatile.into(), ordering as u64, codes::CROSS_THREAD]);
                inst::ATOMIC_RMW
            }
            Op::CmpXchg { pointer, expected, value, success, failure, volatile } => {
                self.typed(pointer);
                self.typed(expected);
                self.value(value);
                let is_weak = 0;
                self.fields([
                    volatile.into(),
                    success as u64,
                    codes::CROSS_THREAD,
                    failure as u64,
                    is_weak,
                ]);
                inst::CMPXCHG
            }
            Op::Br(target) => {
                self.fields([self.block(target)]);
                inst::BR
            }
            Op::CondBr { condition, if_true, if_false } => {
                self.fields([self.block(if_true), self.block(if_false)]);
                self.value(condition);
                inst::BR
            }
            Op::Ret(value) => {
                if let Some(value) = value {
                    self.typed(value);
                }
                inst::RET
            }
            Op::Unreachable => inst::UNREACHABLE,
            _ => unreachable!("{op:?} is not plain"),
        }
    }

    fn symbols(&mut self) {
        let (body, shared) = (self.body, self.shared);
        let is_defined =
            |value: Value| value.as_inst().is_none_or(|id| self.results[id] != NOT_LAID_OUT);
        let values = body.value_names.iter().filter(|(value, _)| is_defined(**value));
        let values = values.map(|(&value, name)| (shared.value_name(), self.number(value), name));
        let blocks = body
            .block_names
            .iter()
            .map(|(&block, name)| (shared.block_name(), self.blocks[block], name));
        let mut names: Vec<_> =
            values.chain(blocks.filter(|entry| entry.1 != NOT_LAID_OUT)).collect();
        if names.is_empty() {
            return;
        }
        names.sort_unstable_by_key(|&(form, number, _)| (form.id, number));
        self.stream.enter(block::SYMBOLS, 4);
        for (form, number, name) in names {
            self.stream.abbreviated(form, &[number.into()], name.as_bytes());
        }
        self.stream.exit();
    }

    fn attachments(&mut self) {
        let (body, mut attachments) = (self.body, Vec::new());
        if body.attachments.is_empty() && body.debug_calls.is_empty() {
            return;
        }
        let mut positions: IdVec<InstId, u32> = vec![NOT_LAID_OUT; body.insts.len()].into();
        let mut next = 0;
        for id in body.laid_out() {
            for call in body.debug_calls_before(id) {
                attachments.extend(call.attachment.map(|(kind, node)| (next, kind, node)));
                next += 1;
            }
            (positions[id], next) = (next, next + 1);
        }
        let own = body.attachments.iter().filter(|it| !is_location(self.module, it.kind, it.node));
        attachments.extend(own.map(|it| (positions[it.inst], it.kind, it.node)));
        attachments.retain(|&(position, ..)| position != NOT_LAID_OUT);
        attachments.sort_by_key(|&(position, kind, _)| (position, kind));
        attachments.dedup_by_key(|&mut (position, kind, _)| (position, kind));
        if attachments.is_empty() {
            return;
        }
        self.stream.enter(block::ATTACHMENTS, 3);
        for group in attachments.chunk_by(|a, b| a.0 == b.0) {
            self.record.clear();
            self.fields([group[0].0.into()]);
            for &(_, kind, node) in group {
                self.fields([kind.0.into(), self.numbering.metadata(node)]);
            }
            self.stream.record(metadata::ATTACHMENT, &self.record);
        }
        self.stream.exit();
    }
}

/// The flags that `op` can have, as bitcode stores them.
fn binary_flags(op: BinaryOp, flags: OpFlags) -> u64 {
    let (allowed, shift) = op.flag_field();
    u64::from((flags & allowed).bits()) >> shift
}
