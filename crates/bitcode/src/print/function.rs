//! Prints the body of a function.

use std::fmt::{Result, Write};

use ferrofx_base::IdVec;

use super::Annotator;
use super::order::{attachments_of, sorted_attachments};
use super::text::Printer;
use crate::{
    Align, AttributeTarget, AttributesId, BlockId, Body, CallFlags, FunctionId, Inst, InstId,
    Module,
};
use crate::{DebugCall, MetaId, MetaKind, Op, OpFlags, TypeId, Value, ValueKind};

const COMMENT_COLUMN: usize = 50;

const FLAG_KEYWORDS: [(OpFlags, &str); 7] = [
    (OpFlags::NO_NANS, " nnan"),
    (OpFlags::NO_INFS, " ninf"),
    (OpFlags::NO_SIGNED_ZEROS, " nsz"),
    (OpFlags::ALLOW_RECIPROCAL, " arcp"),
    (OpFlags::NO_UNSIGNED_WRAP, " nuw"),
    (OpFlags::NO_SIGNED_WRAP, " nsw"),
    (OpFlags::EXACT, " exact"),
];

/// The numbers of a function's arguments, blocks and results that have no names.
pub(super) struct Locals<'a> {
    function: FunctionId,
    body: &'a Body,
    arguments: Vec<u32>,
    blocks: IdVec<BlockId, u32>,
    results: IdVec<InstId, u32>,
}

impl<'a> Locals<'a> {
    pub(super) fn new(module: &Module, function: FunctionId, body: &'a Body) -> Self {
        let mut next = 0;
        let mut take = |is_numbered: bool| {
            next += u32::from(is_numbered);
            next.wrapping_sub(1)
        };
        let is_unnamed = |value: Value| !body.value_names.contains_key(&value);
        let arguments = 0..module.parameters(function).len() as u32;
        let arguments = arguments.map(|index| take(is_unnamed(Value::argument(index)))).collect();
        let mut blocks: IdVec<BlockId, u32> = vec![0; body.blocks.len()].into();
        let mut results: IdVec<InstId, u32> = vec![0; body.insts.len()].into();
        for &block in &body.layout {
            blocks[block] = take(!body.block_names.contains_key(&block));
            for &id in &body[block].insts {
                results[id] = take(body[id].ty != TypeId::VOID && is_unnamed(id.into()));
            }
        }
        Self { function, body, arguments, blocks, results }
    }

    /// A definition's parameter shows only a name, never a number.
    pub(super) fn parameter(&self, out: &mut Printer, index: u32) -> Result {
        self.body
            .value_names
            .get(&Value::argument(index))
            .map_or(Ok(()), |name| out.name(" %", name))
    }

    fn value(&self, out: &mut Printer, value: Value) -> Result {
        let number = match value.kind() {
            ValueKind::Argument(index) => self.arguments[index as usize],
            ValueKind::Inst(id) => self.results[id],
            _ => return out.constant(value),
        };
        match self.body.value_names.get(&value) {
            Some(name) => out.name("%", name),
            None => write!(out, "%{number}"),
        }
    }

    fn typed(&self, out: &mut Printer, value: Value) -> Result {
        out.ty(out.module.type_in(self.function, self.body, value))?;
        out.write_char(' ')?;
        self.value(out, value)
    }

    /// Prints `text`, and then operands with their types.
    fn operands(&self, out: &mut Printer, text: &str, values: &[Value]) -> Result {
        out.write_str(text)?;
        out.list(values, |out, &value| self.typed(out, value))
    }

    fn block(&self, out: &mut Printer, text: &str, block: BlockId) -> Result {
        out.write_str(text)?;
        match self.body.block_names.get(&block) {
            Some(name) => out.name("%", name),
            None => write!(out, "%{}", self.blocks[block]),
        }
    }

    /// The label of a block, and the comment that lists its predecessors.
    fn label(&self, out: &mut Printer, block: BlockId, predecessors: &[BlockId]) -> Result {
        let start = out.out.len() + 1;
        match self.body.block_names.get(&block) {
            Some(name) => {
                out.name("\n", name)?;
                out.write_char(':')?;
            }
            None if !predecessors.is_empty() => write!(out, "\n; <label>:{}", self.blocks[block])?,
            None => {}
        }
        if block != self.body.layout[0] {
            let padding = COMMENT_COLUMN.saturating_sub(out.out.len().saturating_sub(start)).max(1);
            write!(
                out,
                "{:padding$}{}",
                "",
                if predecessors.is_empty() { "; No predecessors!" } else { "; preds = " }
            )?;
            out.list(predecessors, |out, &predecessor| self.block(out, "", predecessor))?;
        }
        out.write_char('\n')
    }

    fn instruction(&self, out: &mut Printer, Inst { ty, op }: Inst) -> Result {
        let (module, body) = (out.module, self.body);
        match op {
            Op::Binary { op, flags, lhs, rhs } => {
                out.write_str(op.keyword())?;
                print_flags(out, flags)?;
                self.pair(out, lhs, rhs)
            }
            Op::Compare { predicate, flags, lhs, rhs } => {
                out.write_str(if predicate.is_float() { "fcmp" } else { "icmp" })?;
                print_flags(out, flags)?;
                write!(out, " {}", predicate.keyword())?;
                self.pair(out, lhs, rhs)
            }
            Op::Cast { op, value } => {
                out.write_str(op.keyword())?;
                self.operands(out, " ", &[value])?;
                out.write_str(" to ")?;
                out.ty(ty)
            }
            Op::Select { condition, if_true, if_false } => {
                self.operands(out, "select ", &[condition, if_true, if_false])
            }
            Op::ExtractValue { aggregate, index } => {
                self.operands(out, "extractvalue ", &[aggregate])?;
                write!(out, ", {index}")
            }
            Op::InsertValue { aggregate, value, index } => {
                self.operands(out, "insertvalue ", &[aggregate, value])?;
                write!(out, ", {index}")
            }
            Op::ExtractElement { vector, index } => {
                self.operands(out, "extractelement ", &[vector, index])
            }
            Op::InsertElement { vector, value, index } => {
                self.operands(out, "insertelement ", &[vector, value, index])
            }
            Op::ShuffleVector { lhs, rhs, mask } => {
                self.operands(out, "shufflevector ", &[lhs, rhs, mask])
            }
            Op::Alloca { count, align } => {
                out.write_str("alloca ")?;
                out.pointee(ty)?;
                if module.as_int(count) != Some(1) || module.type_of(count) != TypeId::I32 {
                    self.operands(out, ", ", &[count])?;
                }
                print_align(out, align)
            }
            Op::Load { pointer, align, volatile } => {
                out.write_str(if volatile { "load volatile " } else { "load " })?;
                out.ty(ty)?;
                self.operands(out, ", ", &[pointer])?;
                print_align(out, align)
            }
            Op::Store { pointer, value, align, volatile } => {
                self.operands(
                    out,
                    if volatile { "store volatile " } else { "store " },
                    &[value, pointer],
                )?;
                print_align(out, align)
            }
            Op::Gep { inbounds, pointer, indices } => {
                out.write_str(if inbounds { "getelementptr inbounds " } else { "getelementptr " })?;
                out.pointee(module.type_in(self.function, body, pointer))?;
                [pointer]
                    .iter()
                    .chain(&body[indices])
                    .try_for_each(|&value| self.operands(out, ", ", &[value]))
            }
            Op::AtomicRmw { op, pointer, value, ordering, volatile } => {
                write!(
                    out,
                    "atomicrmw {}{}",
                    if volatile { "volatile " } else { "" },
                    op.keyword()
                )?;
                self.operands(out, " ", &[pointer, value])?;
                write!(out, " {}", ordering.keyword())
            }
            Op::CmpXchg { pointer, expected, value, success, failure, volatile } => {
                self.operands(
                    out,
                    if volatile { "cmpxchg volatile " } else { "cmpxchg " },
                    &[pointer, expected, value],
                )?;
                write!(out, " {} {}", success.keyword(), failure.keyword())
            }
            Op::Call { callee, arguments, attributes, flags } => {
                self.call(out, callee, &body[arguments], attributes, flags)
            }
            Op::Phi { incoming } => {
                out.write_str("phi ")?;
                out.ty(ty)?;
                out.write_char(' ')?;
                out.list(&body[incoming], |out, &(value, block)| {
                    out.write_str("[ ")?;
                    self.value(out, value)?;
                    self.block(out, ", ", block)?;
                    out.write_str(" ]")
                })
            }
            Op::Br(target) => self.block(out, "br label ", target),
            Op::CondBr { condition, if_true, if_false } => {
                self.operands(out, "br ", &[condition])?;
                [if_true, if_false]
                    .into_iter()
                    .try_for_each(|target| self.block(out, ", label ", target))
            }
            Op::Switch { value, default, cases } => {
                self.operands(out, "switch ", &[value])?;
                self.block(out, ", label ", default)?;
                out.write_str(" [")?;
                for &(label, target) in &body[cases] {
                    self.operands(out, "\n    ", &[label])?;
                    self.block(out, ", label ", target)?;
                }
                out.write_str("\n  ]")
            }
            Op::Ret(Some(value)) => self.operands(out, "ret ", &[value]),
            Op::Ret(None) => out.write_str("ret void"),
            Op::Unreachable => out.write_str("unreachable"),
        }
    }

    /// Two operands of one type.
    fn pair(&self, out: &mut Printer, lhs: Value, rhs: Value) -> Result {
        self.operands(out, " ", &[lhs])?;
        out.write_str(", ")?;
        self.value(out, rhs)
    }

    fn call(
        &self,
        out: &mut Printer,
        callee: FunctionId,
        arguments: &[Value],
        attributes: AttributesId,
        flags: CallFlags,
    ) -> Result {
        let module = out.module;
        out.write_str(if flags.contains(CallFlags::TAIL) { "tail call " } else { "call " })?;
        out.word(flags.contains(CallFlags::FAST_CONVENTION), "fastcc ")?;
        out.result_type(callee, attributes)?;
        out.write_char('(')?;
        out.list(arguments.iter().zip(0..), |out, (&argument, index)| {
            out.ty(module.type_in(self.function, self.body, argument))?;
            let group = module.attributes.group(attributes, AttributeTarget::Parameter(index));
            group.map_or(Ok(()), |group| out.attributes(group, true))?;
            out.write_char(' ')?;
            self.value(out, argument)
        })?;
        out.write_char(')')?;
        out.group_number(attributes)
    }

    fn debug_call(&self, out: &mut Printer, call: &DebugCall) -> Result {
        out.write_str("  call ")?;
        out.result_type(call.callee, AttributesId::NONE)?;
        out.write_str("(metadata ")?;
        match call.subject {
            Some(value) => self.typed(out, value)?,
            None => out.write_str("!{}")?,
        }
        call.offset.into_iter().try_for_each(|offset| self.operands(out, ", ", &[offset]))?;
        for node in [call.variable, call.expression] {
            out.write_str(", metadata ")?;
            out.metadata(node)?;
        }
        out.write_char(')')?;
        let location =
            (call.location != MetaId::NULL).then_some((MetaKind::LOCATION, call.location));
        location
            .into_iter()
            .chain(call.attachment)
            .try_for_each(|(kind, it)| out.attachment(kind, it))?;
        out.variable_comment(call)?;
        out.write_char('\n')
    }
}

impl Printer<'_> {
    fn attachment(&mut self, kind: MetaKind, node: MetaId) -> Result {
        self.write_str(", ")?;
        self.metadata_name(&self.module.metadata.kinds()[kind])?;
        self.write_char(' ')?;
        self.metadata(node)
    }

    /// The attributes and type of a function's result, and then its name.
    pub(super) fn result_type(&mut self, function: FunctionId, attributes: AttributesId) -> Result {
        if let Some(group) = self.module.attributes.group(attributes, AttributeTarget::Result) {
            self.out.pop();
            self.attributes(group, true)?;
            self.write_char(' ')?;
        }
        self.ty(self.module.functions[function].result)?;
        self.write_char(' ')?;
        self.constant(function.into())
    }

    pub(super) fn group_number(&mut self, attributes: AttributesId) -> Result {
        let group = self.module.attributes.group(attributes, AttributeTarget::Function);
        group
            .map(|group| self.order.attributes[group])
            .map_or(Ok(()), |number| write!(self, " #{number}"))
    }
}

pub(super) fn print(out: &mut Printer, locals: &Locals, annotate: Annotator) -> Result {
    let body = locals.body;
    let (predecessors, attachments) = (predecessors(body), sorted_attachments(body));
    out.write_str(" {")?;
    for &block in &body.layout {
        locals.label(out, block, &predecessors[block])?;
        for &id in &body[block].insts {
            body.debug_calls_before(id).iter().try_for_each(|call| locals.debug_call(out, call))?;
            out.write_str("  ")?;
            if body[id].ty != TypeId::VOID {
                locals.value(out, id.into())?;
                out.write_str(" = ")?;
            }
            locals.instruction(out, body[id])?;
            for attachment in attachments_of(&attachments, id) {
                out.attachment(attachment.kind, attachment.node)?;
            }
            if let Some(it) =
                attachments_of(&attachments, id).find(|it| it.kind == MetaKind::LOCATION)
            {
                out.location_comment(it.node)?;
            }
            annotate(body, id, out.out);
            out.write_char('\n')?;
        }
    }
    out.write_str("}\n")
}

/// In the order of LLVM's lists of uses: the latest first, unless the bitcode gave another.
fn predecessors(body: &Body) -> IdVec<BlockId, Vec<BlockId>> {
    let mut all: IdVec<BlockId, Vec<BlockId>> = vec![Vec::new(); body.blocks.len()].into();
    for &block in body.layout.iter().rev() {
        body.for_each_successor(block, |successor| all[successor].push(block));
    }
    for (&block, places) in &body.predecessor_orders {
        if places.len() == all[block].len() {
            let mut placed: Vec<_> = places.iter().zip(all[block].iter().copied()).collect();
            placed.sort_unstable();
            all[block] = placed.into_iter().map(|(_, predecessor)| predecessor).collect();
        }
    }
    all
}

fn print_flags(out: &mut Printer, flags: OpFlags) -> Result {
    if flags.contains(OpFlags::UNSAFE_ALGEBRA) {
        return out.write_str(" fast");
    }
    FLAG_KEYWORDS.iter().try_for_each(|&(flag, keyword)| out.word(flags.contains(flag), keyword))
}

fn print_align(out: &mut Printer, align: Align) -> Result {
    align.bytes().map_or(Ok(()), |bytes| write!(out, ", align {bytes}"))
}
