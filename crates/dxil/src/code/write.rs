//! Copies a finished function into the module.

use ferrofx_base::IdVec;
use ferrofx_bitcode::{
    Align, BlockId, Builder, FunctionId, GlobalId, InstId, Linkage, MetaId, Module, OpFlags, Value,
};
use smallvec::SmallVec;

use super::declarations::Declarations;
use super::scalar::{Code, ENTRY, Exit, Hint, Op, Role, Storage, Variable, width};
use super::trace::{BLOCK_END, Log};

/// LLVM's address space for group-shared memory.
pub(super) const GROUP_SHARED_SPACE: u32 = 3;

struct Writer<'a> {
    out: Builder<'a>,
    declarations: &'a mut Declarations,
    code: &'a Code,
    values: IdVec<InstId, Value>,
    /// The block of the module that holds each of the code's.
    blocks: IdVec<BlockId, BlockId>,
    phis: Vec<InstId>,
    arguments: SmallVec<[Value; 20]>,
    result: Option<Value>,
    log: Option<&'a mut Log>,
}

/// Gives the module's value for each node.
pub(super) fn function(
    module: &mut Module,
    declarations: &mut Declarations,
    id: FunctionId,
    code: &Code,
    log: Option<&mut Log>,
) -> IdVec<InstId, Value> {
    let mut out = Builder::new(module, id, code.nodes.len() + code.blocks.len());
    let starts_block = |&block: &BlockId| {
        block == ENTRY
            || !code.blocks[block].incoming.is_empty() && !code.continues_predecessor(block)
    };
    let starts: Vec<_> = code.blocks.ids().filter(starts_block).collect();
    let mut blocks: IdVec<_, _> = vec![out.current_block(); code.blocks.len()].into();
    starts[1..].iter().for_each(|&block| blocks[block] = out.new_block());
    let values = vec![Value::argument(0); code.nodes.len()].into();
    let (phis, arguments) = Default::default();
    let mut writer =
        Writer { out, declarations, code, values, blocks, phis, arguments, result: None, log };
    starts.into_iter().for_each(|block| writer.chain(block));
    writer.finish()
}

impl Writer<'_> {
    /// Writes a block, with those that continue it.
    fn chain(&mut self, mut block: BlockId) {
        let (code, written) = (self.code, self.blocks[block]);
        self.out.switch_to(written);
        loop {
            self.blocks[block] = written;
            for id in code.live_nodes(block) {
                self.note(block, id);
                self.values[id] = self.instruction(id);
            }
            self.note(block, BLOCK_END);
            match code.outgoing(block).next().map(|edge| code.edges[edge].to) {
                Some(next) if code.continues_predecessor(next) => block = next,
                _ => return self.exit(block),
            }
        }
    }

    #[inline]
    fn note(&mut self, block: BlockId, node: InstId) {
        if let Some(log) = &mut self.log {
            log.push(((block, node), self.out.body.insts.next_id()));
        }
    }

    #[inline]
    fn value(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |id| self.values[id])
    }

    fn instruction(&mut self, id: InstId) -> Value {
        let (code, node) = (self.code, &self.code[id]);
        self.arguments.clear();
        match node.op {
            Op::Call(operation, _) => self.arguments.push(self.out.i32(operation as u32)),
            Op::Address => self.arguments.push(self.out.i32(0)),
            _ => {}
        }
        for &argument in code.arguments(id) {
            self.arguments.push(self.value(argument));
        }
        let flags = |is_float: bool| {
            if is_float && !node.is_precise { OpFlags::FAST } else { OpFlags::empty() }
        };
        let (out, arguments) = (&mut self.out, &mut self.arguments[..]);
        match node.op {
            Op::Binary(op) => out.binary(op, flags(op.is_float()), arguments[0], arguments[1]),
            Op::Compare(predicate) => {
                out.compare(predicate, flags(predicate.is_float()), arguments[0], arguments[1])
            }
            Op::Cast(op) => out.cast(op, arguments[0], node.ty),
            Op::Select => out.select(arguments[0], arguments[1], arguments[2]),
            Op::Call(operation, overload) => {
                let callee = self.declarations.function(out, operation, overload);
                let call = out.call(callee, arguments);
                if node.is_precise {
                    let (kind, one) = (out.metadata.kind("dx.precise"), out.meta_i32s(&[1]));
                    out.attach(call, kind, one);
                }
                call
            }
            Op::Extract(index) => out.extract_value(arguments[0], index.into()),
            Op::Parameter => {
                self.phis.push(id);
                out.phi(node.ty, &[])
            }
            Op::Variable(variable) => self.variable(&code.variables[variable]),
            Op::Address => {
                arguments.swap(0, 1);
                let is_constant = arguments[1..].iter().all(|index| index.as_const().is_some());
                out.gep(is_constant, arguments[0], &arguments[1..])
            }
            Op::Argument(index) => Value::argument(index),
            Op::Result => *self.result.insert(arguments[0]),
            Op::Import(callee) => out.call(callee, arguments),
            Op::Lane(lane) => {
                let lane = out.i32(lane.into());
                out.extract_element(arguments[0], lane)
            }
            Op::SetLane(lane) => {
                let lane = out.i32(lane.into());
                out.insert_element(arguments[0], arguments[1], lane)
            }
            Op::Resource(global, is_non_uniform) => {
                load_resource(out, global, arguments.first().copied(), is_non_uniform)
            }
            Op::Load => out.load(arguments[0], Align::new(width(node.ty) / 8)),
            Op::Store => {
                let align = Align::new(width(out.ty(arguments[1])) / 8);
                out.store(arguments[0], arguments[1], align)
            }
            Op::Atomic(op) => out.atomic_rmw(op, arguments[0], arguments[1]),
            Op::CompareExchange => out.cmpxchg(arguments[0], arguments[1], arguments[2]),
        }
    }

    /// Functions that give a global the same name and contents share it.
    fn variable(&mut self, variable: &Variable) -> Value {
        let (out, align) = (&mut self.out, Align::new(variable.alignment));
        let (space, linkage, contents) = match variable.storage {
            Storage::Local => return out.alloca(variable.ty, align),
            Storage::GroupShared => (GROUP_SHARED_SPACE, Linkage::External, out.undef(variable.ty)),
            Storage::Constant(contents) | Storage::Static(contents) => {
                (0, Linkage::Internal, contents)
            }
        };
        let mut name = variable.name.clone();
        while let Some(&id) = self.declarations.globals.get(&name) {
            if out.globals[id].initializer == Some(contents) {
                return id.into();
            }
            name = format!("{name}.{}", out.globals.len()).into();
        }
        let id = out.add_global(name.clone(), variable.ty, space);
        self.declarations.globals.insert(name, id);
        let global = &mut out.globals[id];
        (global.initializer, global.linkage, global.align) = (Some(contents), linkage, align);
        global.constant = matches!(variable.storage, Storage::Constant(_));
        id.into()
    }

    fn exit(&mut self, block: BlockId) {
        let code = self.code;
        let mut edges = code.outgoing(block).map(|edge| &code.edges[edge]);
        let mut target = || self.blocks[edges.next().expect("an edge for each way out").to];
        let (exit, hint) = match code.blocks[block].exit {
            Exit::Return => (self.out.ret(self.result), None),
            Exit::Unreachable => (self.out.unreachable(), None),
            Exit::Jump => (self.out.br(target()), None),
            Exit::Branch(condition, hint) => {
                let (condition, if_true, if_false) = (self.value(condition), target(), target());
                (self.out.cond_br(condition, if_true, if_false), hint)
            }
            Exit::Switch(selector, hint) => {
                let (mut default, mut cases) = (ENTRY, Vec::new());
                for edge in edges {
                    match edge.case {
                        Some(case) => cases.push((self.out.i32(case), self.blocks[edge.to])),
                        None => default = self.blocks[edge.to],
                    }
                }
                (self.out.switch(self.value(selector), default, &cases), hint)
            }
        };
        if let Some(hint) = hint {
            self.attach_hint(exit, hint);
        }
        let repeats_kept_loop = |to: BlockId| {
            to <= block && code.blocks[to].role == Role::LoopHeader { stays_rolled: true }
        };
        if code.outgoing(block).any(|edge| repeats_kept_loop(code.edges[edge].to)) {
            let text = self.out.metadata.string("llvm.loop.unroll.disable");
            let option = self.out.metadata.node(&[text]);
            self.attach(exit, "llvm.loop", &[option]);
        }
    }

    fn attach_hint(&mut self, exit: Value, hint: Hint) {
        let parts =
            [self.out.metadata.string("dx.controlflow.hints"), self.out.meta_i32(hint as u32)];
        self.attach(exit, "dx.controlflow.hints", &parts);
    }

    fn attach(&mut self, exit: Value, kind: &str, parts: &[MetaId]) {
        let (kind, node) =
            (self.out.metadata.kind(kind), self.out.metadata.self_referring_node(parts));
        self.out.attach(exit, kind, node);
    }

    fn finish(mut self) -> IdVec<InstId, Value> {
        let (code, mut incoming) = (self.code, Vec::new());
        for id in std::mem::take(&mut self.phis) {
            let block = &code.blocks[code[id].block];
            incoming.clear();
            incoming.extend(block.incoming.iter().map(|&edge| {
                let value = code.handed(edge, id.0 - block.nodes.start);
                (self.value(value), self.blocks[code.edges[edge].from])
            }));
            self.out.set_incoming(self.values[id], &incoming);
        }
        self.out.finish();
        self.values
    }
}

fn load_resource(
    out: &mut Builder<'_>,
    global: GlobalId,
    index: Option<Value>,
    is_non_uniform: bool,
) -> Value {
    let address = index.map_or(global.into(), |index| {
        let first = out.i32(0);
        out.gep(true, global.into(), &[first, index])
    });
    if is_non_uniform {
        let (kind, one) = (out.metadata.kind("dx.nonuniform"), out.meta_i32s(&[1]));
        out.attach(address, kind, one);
    }
    out.load(address, Align::new(4))
}
