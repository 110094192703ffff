//! The walk over a body, and the module around it.

use std::collections::VecDeque;
use std::fmt::Write;

use ferrofx_base::{Diagnostic, IdVec};
use ferrofx_ir::{Body, Count, Inst, Op, Operand, ResourceId, ResourceKind, Shader, Traits, Value};
use smallvec::SmallVec;

use crate::lines::Lines;
use crate::llvm::{
    CONSTANT_POINTER, Form, Function, INT, Label, List, PRIVATE_POINTER, Type, V, int,
};
use crate::{Entry, Module, Options};

const TARGET: &str = "amdgcn--amdpal";

pub(crate) type Lanes = SmallVec<[V; 4]>;

pub(crate) struct Emitter<'a> {
    pub f: Function,
    pub shader: &'a Shader,
    pub body: &'a Body,
    pub options: &'a Options,
    /// The instruction at hand.
    pub at: Value,
    pub values: IdVec<Value, Lanes>,
    pub constructs: Vec<Construct>,
    /// Each resource's place in `table`.
    pub entries: IdVec<ResourceId, u32>,
    table: Vec<Entry>,
    /// Each fetch that has a `Status`, and that `Status`, in order.
    pub statuses: Vec<(Value, Value)>,
    pub has_sample_positions: bool,
    /// Definitions that go before the function.
    pub globals: String,
    error: Option<Diagnostic>,
}

/// An open `If`, `Loop` or `Switch`.
#[derive(Default)]
pub(crate) struct Construct {
    pub opener: u32,
    pub merge: Join,
    /// The blocks that are still to be started: an `Else`, or each `Case` and `Default`.
    pub arms: VecDeque<Label>,
    pub header: Label,
    /// A loop's one way back to its header, and what the header takes from it.
    pub repeat: Join,
    pub carried: Vec<V>,
}

/// A block that several others branch to, each with one value for each phi.
#[derive(Default)]
pub(crate) struct Join {
    pub label: Label,
    pub edges: Vec<(Label, Vec<V>)>,
}

impl<'a> Emitter<'a> {
    pub fn new(shader: &'a Shader, body: &'a Body, options: &'a Options) -> Self {
        let mut table = Vec::new();
        let entry = |resource: &ferrofx_ir::Resource| {
            let class = match resource.kind {
                ResourceKind::ConstantBuffer(_) => 'b',
                ResourceKind::TextureBuffer(_) | ResourceKind::ReadOnly(_) => 't',
                ResourceKind::Sampler { .. } => 's',
                ResourceKind::Uav { .. } => 'u',
                ResourceKind::GroupShared { .. } => return 0,
            };
            let Some(register) = resource.slot.filter(|_| !resource.usage.is_empty()) else {
                return 0;
            };
            let (name, is_array) = (resource.name.to_string(), resource.count != Count::One);
            table.push(Entry { name, class, register, space: resource.space, is_array });
            table.len() as u32 - 1
        };
        let statuses = body.insts.enumerate().filter(|(_, inst)| inst.op == Op::Status);
        let mut statuses =
            Vec::from_iter(statuses.map(|(status, inst)| (inst.arg(0).value(), status)));
        statuses.sort_unstable();
        Emitter {
            statuses,
            has_sample_positions: false,
            f: Function::default(),
            shader,
            body,
            options,
            at: Value(0),
            values: vec![Lanes::new(); body.insts.len()].into(),
            constructs: Vec::new(),
            entries: Vec::from_iter(shader.interface.resources.iter().map(entry)).into(),
            table,
            globals: String::new(),
            error: None,
        }
    }

    pub fn run(mut self) -> Result<Module, Diagnostic> {
        self.f.start(self.f.block);
        self.declare_arrays();
        self.declare_shared_memory();
        self.declare_outputs();
        let sources = self.shader.interface.sources.as_ref();
        let mut lines = sources.map(|it| Lines::new(&it.map, self.body.insts.len() as u32));
        for (value, inst) in self.body.insts.enumerate() {
            self.at = value;
            if let Some(lines) = &mut lines {
                self.f.location = lines.suffix(self.body.positions[value]);
            }
            self.f.is_convergent = inst.op.is(Traits::CONVERGENT);
            let lanes = self.instruction(inst);
            let ty = Type::of(inst.ty.kind());
            if !lanes.is_empty() {
                let lane = |at| self.f.cast(lanes.get(at).copied().unwrap_or(int(0)), ty);
                self.values[value] = (0..inst.ty.lanes()).map(lane).collect();
            }
        }
        self.f.is_convergent = false;
        self.export();
        let text = self.text(lines.as_ref()).expect("a String takes any text");
        let thread_group = self.shader.interface.settings.thread_group;
        self.error.map_or(Ok(Module { text, table: self.table, thread_group }), Err)
    }

    fn text(&self, lines: Option<&Lines<'_>>) -> Result<String, std::fmt::Error> {
        let mut text = String::with_capacity(self.f.code.len() + 2048);
        writeln!(text, "; {:?}, {}", self.shader.interface.name, self.shader.profile)?;
        for (index, Entry { name, class, register, space, is_array }) in
            self.table.iter().enumerate()
        {
            let array = if *is_array { ", array" } else { "" };
            writeln!(
                text,
                "; descriptor {index}: {class}{register}, space {space}{array}, {name:?}"
            )?;
        }
        writeln!(text, "target triple = \"{TARGET}\"\n\n{}", self.globals)?;
        let signature = self.signature() + &lines.map(Lines::attachment).unwrap_or_default();
        writeln!(text, "define {signature} {{\n{}  ret void\n}}\n", self.f.code)?;
        self.f.declarations.iter().try_for_each(|it| writeln!(text, "{it}"))?;
        lines.iter().try_for_each(|it| it.write_nodes(&mut text))?;
        Ok(text)
    }

    /// A result is fitted to the instruction's type: cast, cut, or filled with zeros.
    fn instruction(&mut self, inst: &Inst) -> Lanes {
        if inst.is_polled() {
            // It makes no code, but LLVM cannot move the read across it, and so out of its loop.
            self.f.line(format_args!("fence syncscope(\"singlethread\") seq_cst"));
        }
        match inst.op {
            Op::Nop | Op::Const | Op::Undefined | Op::Compose | Op::Handle => {}
            Op::Param | Op::Result | Op::Print | Op::Abort => {}
            op if op.is(Traits::CONTROL) => self.control(inst),
            Op::Input | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                return self.input(inst);
            }
            Op::Builtin => return self.builtin(inst.builtin()),
            Op::Output => self.output(inst),
            Op::LoadLocal | Op::LoadTable => return self.load_array(inst),
            Op::StoreLocal => self.store_local(inst),
            Op::LoadConstant => return self.load_constant(inst),
            Op::LoadRaw | Op::LoadStructured => return self.load_words(inst),
            Op::StoreRaw | Op::StoreStructured => self.store_words(inst),
            Op::LoadTexel => return self.load_texel(inst),
            Op::StoreTexel => self.store_texel(inst),
            Op::Atomic => return one(self.atomic(inst)),
            Op::CounterIncrement | Op::CounterDecrement => return one(self.count(inst)),
            Op::Status => return one(self.status(inst)),
            Op::QueryLod => return self.query_lod(inst),
            Op::QuerySize => return self.query_size(inst),
            Op::QueryLength => return one(self.query_length(inst)),
            Op::QuerySamples => return one(self.query_samples(inst.arg(0))),
            Op::SamplePosition => {
                let (count, sample) = (self.query_samples(inst.arg(0)), self.scalar(inst.arg(1)));
                return self.sample_position(count, sample).into_iter().collect();
            }
            op if op.is(Traits::FETCH) => return self.sample(inst),
            Op::Barrier => self.barrier(inst.barrier()),
            Op::Discard => self.discard(inst.arg(0)),
            _ => return self.arithmetic(inst),
        }
        Lanes::new()
    }

    /// Records the first error, and gives a value to go on with.
    #[cold]
    pub fn unsupported(&mut self, what: impl std::fmt::Display) -> V {
        let error =
            Diagnostic::not_implemented(self.body.span(self.at), format!("{what} for AMD GPUs"));
        self.error.get_or_insert(error);
        int(0)
    }

    /// The first lane of an operand. An undefined one is zero.
    pub fn scalar(&self, operand: Operand) -> V {
        let (lane, ty) = (self.body.origin(operand, 0), Type::of(self.body.kind_of(operand)));
        let made = self.values[lane.value()].get(lane.source(0)).copied();
        made.unwrap_or_else(|| V::constant(ty, self.body.constant(lane, 0).unwrap_or(0)))
    }

    /// An absent operand has no lanes.
    pub fn lanes(&self, operand: Operand) -> Lanes {
        operand.get().into_iter().flat_map(Operand::lanes).map(|lane| self.scalar(lane)).collect()
    }

    /// Makes each lane of the instruction at hand that anything reads.
    pub fn live_lanes(&mut self, mut make: impl FnMut(&mut Self, usize) -> V) -> Lanes {
        let (live, lanes) = (self.body.live[self.at], self.body[self.at].ty.lanes());
        (0..lanes).map(|lane| if live.has(lane) { make(self, lane) } else { int(0) }).collect()
    }

    /// Locals and tables are arrays of words, with a spare last element for a wild index.
    fn declare_arrays(&mut self) {
        for (id, local) in self.body.locals.enumerate() {
            let words = (local.length as usize + 1) * local.ty.lanes();
            self.f.line(format_args!("%local{} = alloca [{words} x i32], addrspace(5)", id.0));
        }
        for (id, table) in self.body.tables.enumerate() {
            let words =
                table.rows.iter().chain([&[0; 4]]).flat_map(|row| &row[..table.lanes.into()]);
            self.define_table(format_args!("@table{}", id.0), words.copied());
        }
    }

    pub fn define_table(
        &mut self,
        name: std::fmt::Arguments,
        words: impl Iterator<Item = u32> + Clone,
    ) {
        let (length, words) = (words.clone().count(), List(words.map(int)));
        self.globals +=
            &format!("{name} = private addrspace(4) constant [{length} x i32] [{words}]\n");
    }

    /// The address of an element's first word.
    fn array_element(&mut self, inst: &Inst) -> V {
        let (ty, name, length, lanes) = if inst.op == Op::LoadTable {
            let table = &self.body.tables[inst.table()];
            (CONSTANT_POINTER, "@table", table.rows.len() as u32, table.lanes.into())
        } else {
            let local = &self.body.locals[inst.local()];
            (PRIVATE_POINTER, "%local", local.length, local.ty.lanes() as u32)
        };
        let index = self.f.math("umin", &[self.scalar(inst.arg(0)), int(length)]);
        let word = self.f.binary("mul", index, int(lanes));
        self.f.offset(INT, V { ty, form: Form::Indexed(name, inst.imm) }, word)
    }

    fn load_array(&mut self, inst: &Inst) -> Lanes {
        let element = self.array_element(inst);
        self.live_lanes(|this, lane| {
            let word = this.f.offset(INT, element, int(lane as u32));
            this.f.load(INT, word)
        })
    }

    fn store_local(&mut self, inst: &Inst) {
        let element = self.array_element(inst);
        for (lane, value) in inst.write_mask().iter().zip(self.lanes(inst.arg(1))) {
            let word = self.f.offset(INT, element, int(lane as u32));
            self.f.store(word, value);
        }
    }
}

pub(crate) fn one(value: V) -> Lanes {
    Lanes::from_slice(&[value])
}
