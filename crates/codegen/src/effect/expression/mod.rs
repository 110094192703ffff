//! IR to an effect's expression code. A branch runs both arms.
//!
//! Code is made one lane at a time. On Direct3D 9's machine, where it must fit a comment, lane n of
//! a value works in component n of its registers, so that `merge` can join the lanes again.

mod recipe;

use ferrofx_base::{Code, Diagnostic, Id, IdVec, Span};
use ferrofx_d3d::effect::expression::{
    Component, Expression, Instruction, Literals, Operand, Operation, Table,
};
use ferrofx_d3d::effect::texture_shader;
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{self as ir, Body, Element, Kind, Mask, Op, Shader, Value};
use rustc_hash::FxHashMap;

pub(super) use self::recipe::recipe;
use super::Result;
use super::merge::merge_lanes;
use super::temporaries;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Machine {
    /// Direct3D 9's: every number is real, and true is 1.
    Reals,
    /// Direct3D 10's: floats and integers, and true is all ones.
    Words,
}

/// `result` is the type to convert to, where the machine has types.
pub(super) fn translate(
    expression: &ir::effect::Expression,
    machine: Machine,
    result: Option<Scalar>,
    (major, minor): (u8, u8),
) -> Result<Expression> {
    let (shader, body) = (&*expression.code, &expression.code.bodies[0]);
    shader.refuse_kinds(Kind::MODERN, "the expressions of an effect")?;
    let version = Expression::version(major, minor);
    let mut translator = Translator::new(shader, machine, version, &body.live)?;
    let is_signed = expression.ty.numeric_scalar().is_some_and(Scalar::is_signed_integer);
    for value in body.insts.ids() {
        if body[value].op != Op::Output {
            translator.step(value).ok_or_else(|| unsupported(body, value, expression.span))?;
            continue;
        }
        let (lane, component) = (body[value].arg(0), body[value].imm);
        let source =
            translator.lane(lane, 0).ok_or_else(|| unsupported(body, value, expression.span))?;
        let source = result
            .map_or(source, |to| translator.convert(source, body.kind_of(lane), is_signed, to));
        translator.output(Operation::Mov, component, source);
    }
    translator.finish(expression.span)
}

fn unsupported(body: &Body, value: Value, span: Span) -> Diagnostic {
    let name = body[value].op.info().name;
    Diagnostic::error(
        Code::Unnumbered,
        span,
        format!("an effect's runtime cannot compute this (`{name}`)"),
    )
}

pub(super) struct Translator<'a> {
    body: &'a Body,
    /// A texture shader's inputs.
    varyings: &'a [Element],
    /// The lanes to compute.
    wanted: &'a IdVec<Value, Mask>,
    machine: Machine,
    inputs: ConstantTable,
    /// The input register of each row of the shader's `$Globals`.
    registers: FxHashMap<u32, u16>,
    lanes: Vec<[Option<Operand>; 4]>,
    /// The bits of a `double`, or a word.
    literals: Vec<u64>,
    instructions: Vec<Instruction>,
    /// Where each literal lies that is not in a table.
    literal_places: FxHashMap<u64, Operand>,
    /// The next free temporary register, and the component of it to use.
    temporary: u32,
    component: u32,
    /// The vectors that have been gathered in a register.
    gathered: FxHashMap<ir::Operand, Operand>,
    /// See [`Translator::log_of_two`].
    log_of_two: Option<[Operand; 2]>,
    /// The `End` before the present `Result`s.
    last_end: Value,
}

fn plain(table: Table, offset: u32) -> Operand {
    Operand { slot: Component { table, offset }, index: None }
}

/// The register in which a texture shader gets an input.
pub(super) fn varying_register(input: &Element) -> Option<usize> {
    let mut semantics = texture_shader::VARYINGS.iter();
    semantics.position(|it| input.semantic_index == 0 && input.semantic.eq_ignore_ascii_case(it.0))
}

impl<'a> Translator<'a> {
    pub fn new(
        shader: &'a Shader,
        machine: Machine,
        version: u32,
        wanted: &'a IdVec<Value, Mask>,
    ) -> Result<Self> {
        let body = &shader.bodies[0];
        let loads = body
            .insts
            .enumerate()
            .filter(|&(at, it)| it.op == Op::LoadConstant && !wanted[at].is_empty());
        let rows =
            loads.map(|(_, load)| (body[load.arg(0)].resource(), load.imm, !load.arg(1).is_none()));
        let (mut inputs, registers) = crate::sm1::expression_inputs(shader, rows)?;
        (inputs.version, inputs.target) = (version, "tx".into());
        if version != texture_shader::VERSION {
            inputs.fill_defaults();
        }
        let lanes = vec![[None; 4]; body.insts.len()];
        let (literals, instructions) = Default::default();
        let mut translator = Translator {
            body,
            varyings: &shader.interface.inputs,
            wanted,
            machine,
            inputs,
            registers,
            lanes,
            literals,
            instructions,
            literal_places: FxHashMap::default(),
            temporary: 0,
            component: 0,
            gathered: FxHashMap::default(),
            log_of_two: None,
            last_end: Value(0),
        };
        let mut computed = body.insts.enumerate().filter(|&(at, _)| !wanted[at].is_empty());
        if machine == Machine::Reals && computed.any(|(_, it)| matches!(it.op, Op::Exp2 | Op::Log2))
        {
            translator.log_of_two();
        }
        Ok(translator)
    }

    pub fn finish(mut self, span: Span) -> Result<Expression> {
        self.literals.resize(self.literals.len().next_multiple_of(4), 0);
        let literals = match self.machine {
            Machine::Reals => {
                Literals::Doubles(self.literals.into_iter().map(f64::from_bits).collect())
            }
            Machine::Words => Literals::Words(self.literals.iter().map(|&it| it as u32).collect()),
        };
        if self.machine == Machine::Reals {
            merge_lanes(&mut self.instructions);
        }
        // A last result can go straight to its output.
        if let [.., before, last] = &mut self.instructions[..]
            && last.operation == Operation::Mov
            && last.sources == [before.destination]
            && last.lanes == before.written_lanes()
        {
            before.destination = last.destination;
            self.instructions.pop();
        }
        let instructions = temporaries::allocate(self.instructions, span)?;
        Ok(Expression { inputs: self.inputs, literals, instructions })
    }

    /// Computes the wanted lanes of a value. Gives nothing if the machine cannot.
    pub fn step(&mut self, value: Value) -> Option<()> {
        match self.body[value].op {
            Op::End => self.last_end = value,
            Op::If | Op::Else | Op::Yield | Op::Handle | Op::Const | Op::Undefined => {}
            _ => self.compute_lanes(value)?,
        }
        Some(())
    }

    /// Each lane's first instruction comes first, then each lane's second, and so on.
    fn compute_lanes(&mut self, value: Value) -> Option<()> {
        let (start, first, mut rounds) = (self.instructions.len(), self.temporary, Vec::new());
        let mut end = first;
        for at in self.wanted[value].iter() {
            if self.machine == Machine::Reals {
                (self.temporary, self.component) = (first, at as u32);
            }
            self.lanes[value.index()][at] = Some(self.compute(value, at)?);
            rounds.extend(self.instructions.drain(start..).enumerate());
            end = end.max(self.temporary);
        }
        (self.temporary, self.component) = (end, 0);
        rounds.sort_by_key(|&(round, _)| round);
        self.instructions.extend(rounds.into_iter().map(|(_, instruction)| instruction));
        Some(())
    }

    fn compute(&mut self, value: Value, at: usize) -> Option<Operand> {
        let (body, inst) = (self.body, &self.body[value]);
        let (op, arguments) = match inst.op {
            Op::Compose => return self.lane(body.args(value)[at], 0),
            Op::LoadConstant => {
                let offset = u32::from(*self.registers.get(&inst.imm)?) * 4 + at as u32;
                return self.indexed(Component { table: Table::Input, offset }, inst.arg(1));
            }
            Op::Input if inst.arg(1).is_none() => {
                let register = varying_register(&self.varyings[usize::from(inst.port().index)])?;
                return Some(plain(Table::Varying, (4 * register + at) as u32));
            }
            Op::LoadTable => {
                self.literals.resize(self.literals.len().next_multiple_of(4), 0);
                let slot = Component { table: Table::Literal, offset: self.literals.len() as u32 };
                for row in &body.tables[inst.table()].rows {
                    self.literals.extend([self.encode(row[at].into(), inst.ty.kind()), 0, 0, 0]);
                }
                return self.indexed(slot, inst.arg(0));
            }
            Op::Dot if self.machine == Machine::Reals => {
                return self.reduce(Operation::Dot, body.args(value));
            }
            Op::Dot => {
                let (a, b) = (inst.arg(0), inst.arg(1));
                let product = |at| {
                    let factors = [self.lane(a, at)?, self.lane(b, at)?];
                    Some(self.emit(Operation::Mul, &factors))
                };
                let products: Vec<_> = (0..a.width()).map(product).collect::<Option<_>>()?;
                return products
                    .into_iter()
                    .reduce(|sum, it| self.emit(Operation::Add, &[sum, it]));
            }
            Op::Noise => return self.reduce(Operation::Noise, body.args(value)),
            Op::Result => {
                let branch = body[self.last_end].link();
                let exits = [body.else_of(branch), self.last_end].map(|it| Value(it.0 - 1));
                let [then, otherwise] = exits.map(|exit| body.incoming(exit, value, at));
                (Op::Select, vec![body[branch].arg(0), then, otherwise])
            }
            op if op.is(ir::Traits::LANEWISE) => {
                (op, body.operands(value).map(|it| it.lane(at)).collect())
            }
            _ => return None,
        };
        let recipe = recipe(self.machine, op, body.kind_of(*arguments.first()?))?;
        let mut sources = [self.lane(arguments[0], 0)?; 3];
        for (source, &argument) in sources.iter_mut().zip(&arguments).skip(1) {
            *source = self.lane(argument, 0)?;
        }
        Some(recipe(self, sources))
    }

    fn indexed(&mut self, slot: Component, index: ir::Operand) -> Option<Operand> {
        let Some(index) = index.get() else { return Some(Operand { slot, index: None }) };
        let mut index = self.lane(index, 0)?;
        if index.index.is_some() {
            index = self.emit(Operation::Mov, &[index]);
        }
        Some(Operand { slot, index: Some(index.slot) })
    }

    pub fn lane(&mut self, operand: ir::Operand, at: usize) -> Option<Operand> {
        let is_undefined = self.body[operand].op == Op::Undefined;
        match self.body.constant(operand, at).or(is_undefined.then_some(0)) {
            Some(bits) => Some(self.literal(self.encode(bits, self.body.kind_of(operand)))),
            None => self.lanes[operand.value().index()][operand.source(at)],
        }
    }

    fn encode(&self, bits: u64, kind: Kind) -> u64 {
        match (self.machine, kind) {
            (Machine::Words, Kind::Bool) => (bits as u32).wrapping_neg().into(),
            (Machine::Words, _) | (Machine::Reals, Kind::Double) => bits,
            (Machine::Reals, Kind::Float) => f64::from(f32::from_bits(bits as u32)).to_bits(),
            (Machine::Reals, _) => (ir::whole::decode(bits) as f64).to_bits(),
        }
    }

    pub(super) fn literal(&mut self, bits: u64) -> Operand {
        *self.literal_places.entry(bits).or_insert_with(|| {
            self.literals.push(bits);
            plain(Table::Literal, self.literals.len() as u32 - 1)
        })
    }

    pub(super) fn real(&mut self, value: f32) -> Operand {
        self.literal(self.encode(value.to_bits().into(), Kind::Float))
    }

    fn push(&mut self, operation: Operation, sources: &[Operand], destination: Operand) {
        let first_is_scalar = self.machine == Machine::Reals && sources.len() == 2;
        let sources = sources.to_vec();
        self.instructions.push(Instruction {
            operation,
            lanes: 1,
            first_is_scalar,
            sources,
            destination,
        });
    }

    pub(super) fn emit(&mut self, operation: Operation, sources: &[Operand]) -> Operand {
        let destination = plain(Table::Temporary, 4 * self.temporary + self.component);
        self.temporary += 1;
        self.push(operation, sources, destination);
        destination
    }

    /// An operation that makes one number of whole vectors.
    fn reduce(&mut self, operation: Operation, vectors: &[ir::Operand]) -> Option<Operand> {
        let sources =
            vectors.iter().map(|&vector| self.gather(vector)).collect::<Option<Vec<_>>>()?;
        let result = self.emit(operation, &sources);
        let instruction = self.instructions.last_mut()?;
        (instruction.lanes, instruction.first_is_scalar) = (vectors[0].width() as u16, false);
        Some(result)
    }

    /// The first lane of a vector whose others follow it in one register.
    fn gather(&mut self, vector: ir::Operand) -> Option<Operand> {
        let lanes = (0..vector.width()).map(|at| self.lane(vector, at));
        let lanes: Vec<_> = lanes.collect::<Option<_>>()?;
        if (0..).zip(&lanes).all(|(at, &lane)| lanes[0].lane(at) == Some(lane)) {
            return Some(lanes[0]);
        } else if let Some(&known) = self.gathered.get(&vector) {
            return Some(known);
        }
        let first = 4 * self.temporary;
        self.temporary += 1;
        for (offset, &lane) in (first..).zip(&lanes) {
            self.push(Operation::Mov, &[lane], plain(Table::Temporary, offset));
        }
        Some(*self.gathered.entry(vector).or_insert(plain(Table::Temporary, first)))
    }

    pub fn output(&mut self, operation: Operation, component: u32, source: Operand) {
        self.push(operation, &[source], plain(Table::Output, component));
    }

    /// One operation, and then another on its result.
    pub(super) fn then(
        &mut self,
        first: Operation,
        sources: &[Operand],
        next: impl FnOnce(Operand) -> (Operation, [Operand; 2]),
    ) -> Operand {
        let (second, sources) = next(self.emit(first, sources));
        self.emit(second, &sources)
    }

    fn convert(&mut self, source: Operand, from: Kind, is_signed: bool, to: Scalar) -> Operand {
        match (from, to.is_float()) {
            (Kind::Float, false) => self.emit(Operation::FToU, &[source]),
            (Kind::Int, true) if is_signed => self.emit(Operation::IToF, &[source]),
            (Kind::Int, true) => self.emit(Operation::UToF, &[source]),
            (Kind::Bool, is_float) => {
                let one = if is_float { self.real(1.0) } else { self.literal(1) };
                self.emit(Operation::And, &[source, one])
            }
            _ => source,
        }
    }

    pub(super) fn compare_both_ways(
        &mut self,
        test: Operation,
        join: Operation,
        a: Operand,
        b: Operand,
    ) -> Operand {
        let forwards = self.emit(test, &[a, b]);
        self.then(test, &[b, a], |backwards| (join, [forwards, backwards]))
    }

    /// The base of `exp` and `log` is 2 in D3DX and e in MojoShader. Scaling by this, or by its
    /// reciprocal, suits both. They are computed before all else.
    pub(super) fn log_of_two(&mut self) -> [Operand; 2] {
        if let Some(known) = self.log_of_two {
            return known;
        }
        let two = self.real(2.0);
        let scale = self.emit(Operation::Log, &[two]);
        let inverse = self.emit(Operation::Rcp, &[scale]);
        *self.log_of_two.insert([scale, inverse])
    }

    pub(super) fn floor(&mut self, a: Operand) -> Operand {
        let fraction = self.emit(Operation::Frc, &[a]);
        self.then(Operation::Neg, &[fraction], |negative| (Operation::Add, [a, negative]))
    }

    pub(super) fn ceil(&mut self, a: Operand) -> Operand {
        let negative = self.emit(Operation::Neg, &[a]);
        self.then(Operation::Frc, &[negative], |fraction| (Operation::Add, [a, fraction]))
    }

    pub(super) fn truncate(&mut self, a: Operand) -> Operand {
        let (down, up) = (self.floor(a), self.ceil(a));
        self.emit(Operation::Cmp, &[a, down, up])
    }

    /// Half is added away from zero, so that an inexact reciprocal cannot lose a whole one.
    pub(super) fn quotient(&mut self, a: Operand, b: Operand) -> Operand {
        let (up, down) = (self.real(0.5), self.real(-0.5));
        let half = self.emit(Operation::Cmp, &[a, up, down]);
        let dividend = self.emit(Operation::Add, &[a, half]);
        let exact =
            self.then(Operation::Rcp, &[b], |inverse| (Operation::Mul, [inverse, dividend]));
        self.truncate(exact)
    }
}
