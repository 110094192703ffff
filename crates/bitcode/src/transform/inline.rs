//! Puts the body of each function that has one in place of its calls.
//!
//! The callee's first block continues the caller's. If it has one `ret`, the caller goes on in that block.

use ferrofx_base::IdVec;
use rustc_hash::FxHashMap;

use super::{Refusal, TOO_LARGE};
use crate::{
    Align, Attachment, BlockId, Body, CastOp, FunctionId, Inst, InstId, Module, Op, TypeId, Value,
    ValueKind,
};

/// The callees must have had their own calls inlined. `budget` counts the instructions that may still be added.
pub fn inline_calls(
    module: &mut Module,
    function: FunctionId,
    budget: &mut usize,
) -> Result<(), Refusal> {
    let Some(mut body) = module.functions[function].body.take() else { return Ok(()) };
    let (layout, own_insts) = (std::mem::take(&mut body.layout), body.insts.len());
    let mut last_pieces: IdVec<BlockId, BlockId> = body.blocks.ids().collect::<Vec<_>>().into();
    let mut inliner = Inliner {
        module,
        function,
        body,
        block: layout[0],
        allocas: Vec::new(),
        results: FxHashMap::default(),
    };
    for &block in &layout {
        inliner.start(block);
        for id in std::mem::take(&mut inliner.body[block].insts) {
            match inliner.body[id].op {
                Op::Call { callee, .. } if inliner.module.functions[callee].body.is_some() => {
                    inliner.call(id, budget)?
                }
                _ => inliner.body.blocks[inliner.block].insts.push(id),
            }
        }
        last_pieces[block] = inliner.block;
    }
    let Inliner { mut body, allocas, results, .. } = inliner;
    for id in body.insts.ids().take(own_insts) {
        if let Op::Phi { incoming } = body[id].op {
            body[incoming].iter_mut().for_each(|edge| edge.1 = last_pieces[edge.1]);
        }
    }
    body[layout[0]].insts.splice(0..0, allocas);
    body.substitute(results);
    module.functions[function].body = Some(body);
    Ok(())
}

struct Inliner<'a> {
    module: &'a mut Module,
    function: FunctionId,
    body: Body,
    block: BlockId,
    allocas: Vec<InstId>,
    results: FxHashMap<Value, Value>,
}

impl Inliner<'_> {
    fn start(&mut self, block: BlockId) {
        self.body.layout.push(block);
        self.block = block;
    }

    /// Two libraries may give one struct different names, or hold its `bool`s differently.
    fn adapt(&mut self, value: Value, ty: TypeId) -> Result<Value, Refusal> {
        let own = self.module.type_in(self.function, &self.body, value);
        let types = &self.module.types;
        let space = |ty| types.pointee(ty).map(|(_, space)| space);
        let is_struct = |ty| types.struct_name(ty).is_some();
        if own == ty {
            Ok(value)
        } else if space(own).is_some() && space(own) == space(ty) {
            Ok(self.body.push(self.block, ty, Op::Cast { op: CastOp::Bitcast, value }).into())
        } else if is_struct(own) && is_struct(ty) {
            self.through_memory(value, own, ty)
        } else {
            Err(MISMATCH)
        }
    }

    fn through_memory(&mut self, value: Value, from: TypeId, to: TypeId) -> Result<Value, Refusal> {
        let [from_pointer, to_pointer] = [from, to].map(|ty| self.module.types.pointer(ty, 0));
        let (count, align, volatile) = (self.module.i32(1), Align::UNSTATED, false);
        let room = self.body.insts.push(Inst { ty: from_pointer, op: Op::Alloca { count, align } });
        self.allocas.push(room);
        let store = Op::Store { pointer: room.into(), value, align, volatile };
        self.body.push(self.block, TypeId::VOID, store);
        let pointer = self.adapt(room.into(), to_pointer)?;
        Ok(self.body.push(self.block, to, Op::Load { pointer, align, volatile }).into())
    }

    fn call(&mut self, call: InstId, budget: &mut usize) -> Result<(), Refusal> {
        let Inst { ty, op: Op::Call { callee, arguments, .. } } = self.body[call] else {
            unreachable!("a call")
        };
        let (given, parameters) =
            (self.body[arguments].to_vec(), self.module.parameters(callee).to_vec());
        let returned = self.module.functions[callee].result;
        if given.len() != parameters.len() || (ty == TypeId::VOID) != (returned == TypeId::VOID) {
            return Err(MISMATCH);
        }
        let arguments = given.into_iter().zip(parameters).map(|(value, ty)| self.adapt(value, ty));
        let arguments: Vec<_> = arguments.collect::<Result<_, _>>()?;
        let source = self.module.functions[callee].body.as_ref().expect("a callee with a body");
        *budget = budget.checked_sub(source.size()).ok_or(TOO_LARGE)?;
        let returns = append(&mut self.body, self.block, source, &arguments, &mut self.allocas);

        let result = if let [(block, value)] = returns[..] {
            self.block = block;
            value
        } else {
            let after = self.body.new_block();
            returns
                .iter()
                .for_each(|&(block, _)| _ = self.body.push(block, TypeId::VOID, Op::Br(after)));
            self.start(after);
            let incoming: Vec<_> =
                returns.iter().filter_map(|&(block, value)| Some((value?, block))).collect();
            let phi = Op::Phi { incoming: self.body.edges(&incoming) };
            (!incoming.is_empty()).then(|| self.body.push(after, returned, phi).into())
        };
        if ty != TypeId::VOID {
            let result = result.unwrap_or_else(|| self.module.undef(returned));
            let result = self.adapt(result, ty)?;
            self.results.insert(call.into(), result);
        }
        Ok(())
    }
}

const MISMATCH: Refusal =
    "calls a function whose definition has other parameters or another result";

/// Appends the code of `source`, from the end of `start`. Gives the blocks that returned, which have no terminator.
fn append(
    body: &mut Body,
    start: BlockId,
    source: &Body,
    arguments: &[Value],
    allocas: &mut Vec<InstId>,
) -> Vec<(BlockId, Option<Value>)> {
    let first_inst = body.insts.next_id().0;
    let blocks = source
        .blocks
        .ids()
        .map(|block| if block == source.layout[0] { start } else { body.new_block() });
    let blocks: IdVec<BlockId, BlockId> = blocks.collect::<Vec<_>>().into();
    let value = |value: Value| match value.kind() {
        ValueKind::Argument(index) => arguments[index as usize],
        ValueKind::Inst(id) => InstId(first_inst + id.0).into(),
        _ => value,
    };
    for inst in source.insts.iter() {
        let op = body.import(source, inst.op, value, |block| blocks[block]);
        body.insts.push(Inst { op, ..*inst });
    }
    body.attachments.extend(
        source
            .attachments
            .iter()
            .map(|it| Attachment { inst: InstId(first_inst + it.inst.0), ..*it }),
    );
    body.layout.extend(source.layout[1..].iter().map(|&block| blocks[block]));
    let mut returns = Vec::new();
    for &block in &source.layout {
        for id in source[block].insts.iter().map(|id| InstId(first_inst + id.0)) {
            match body[id].op {
                Op::Ret(value) => returns.push((blocks[block], value)),
                Op::Alloca { count, .. } if count.as_const().is_some() => allocas.push(id),
                _ => body[blocks[block]].insts.push(id),
            }
        }
    }
    returns
}
