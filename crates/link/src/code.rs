//! The instructions of shader models 4 and 5: a copy of each function that is called, with other registers.
//!
//! A function reads an argument where the value already is, unless that must be gathered from several registers or
//! change its precision. Its results go to temporaries, or straight to the shader's outputs.
//!
//! ```text
//! Tint: mul o0, v0, cb0[0]          Invert: add o0, -v0, l(1)
//! main: mul r0, v1, cb2[4]
//!       add o0, -r0.wzyx, l(1)
//! ```
//!
//! A function that returns early is put in a loop that runs once, as some drivers' translators have no `call`.

use ferrofx_base::Stage;
use ferrofx_d3d::sm4::*;
use rustc_hash::FxHashMap;

use crate::graph::{Feed, Part, Value};
use crate::plan::{Call, Callee, Plan, Temporaries, damaged};
use crate::signature::Row;
use crate::{Instance, Result};

const MOST_TEMPORARIES: u32 = 4096;

/// A register of the shader, and its lane for each lane of what it stands for.
#[derive(Clone, Copy)]
struct Held {
    operand: Operand,
    lanes: Swizzle,
}

impl Held {
    fn whole(operand: Operand) -> Held {
        Held { operand, lanes: Swizzle::XYZW }
    }

    fn of(row: &Row) -> Held {
        Held {
            operand: row.operand(),
            lanes: Swizzle::new([0, 1, 2, 3].map(|at| row.lane(Lane::new(at)))),
        }
    }

    fn through(self, swizzle: Swizzle) -> Held {
        Held {
            lanes: Swizzle::new([0, 1, 2, 3].map(|at| self.lanes.get(swizzle.get(Lane::new(at))))),
            ..self
        }
    }

    /// An operand of a function, with this in place of its register.
    fn replace(self, old: Operand) -> Operand {
        let select = match old.select {
            Select::Swizzle(swizzle) => Select::Swizzle(self.through(swizzle).lanes),
            Select::Lane(lane) => Select::Lane(self.lanes.get(lane)),
            other => other,
        };
        let Operand { register, dimensions, values, .. } = self.operand;
        Operand { register, dimensions, values, select, ..old }
    }
}

/// Where a function's tables and arrays start among the shader's.
#[derive(Clone, Copy, Default)]
struct Bases {
    table_row: u32,
    array: u32,
}

/// How the registers of one copy of some code are renamed.
struct Frame<'a> {
    name: &'a str,
    code: &'a Program,
    instance: &'a Instance,
    inputs: FxHashMap<u32, Held>,
    outputs: FxHashMap<u32, Held>,
    temporaries: Vec<u32>,
    bases: Bases,
    first_label: u32,
}

impl Frame<'_> {
    /// The decoder bounds how deep indices nest.
    fn operand(&self, old: &Operand, program: &mut Program) -> Result<Operand> {
        let mut new = *old;
        for index in new.relative.iter_mut().flatten() {
            let renamed = self.operand(self.code.relative_operand(*index), program)?;
            *index = program.relative(renamed);
        }
        let (number, is_shader) = (old.values[0], self.code.stage != Stage::Library);
        let undeclared = || damaged(self.name, "a register that is not declared");
        match old.register {
            Register::ConstantBuffer | Register::Sampler | Register::Resource | Register::Uav => {
                let to = self.instance.destination(old.register, number)?;
                (new.register, new.values[0]) = (to.register, to.slot);
                new.values[1] = new.values[1].wrapping_add(to.first_row());
            }
            _ if is_shader => {}
            Register::Input | Register::Output => {
                let held =
                    if old.register == Register::Input { &self.inputs } else { &self.outputs };
                let held = held.get(&number).filter(|_| old.relative == [None; 3]);
                return held.map_or_else(undeclared, |held| Ok(held.replace(new)));
            }
            Register::Temp => match self.temporaries.get(number as usize) {
                Some(&renamed) => new.values[0] = renamed,
                None => return undeclared(),
            },
            Register::IndexableTemp => new.values[0] = number.wrapping_add(self.bases.array),
            Register::ImmediateConstantBuffer => {
                new.values[0] = number.wrapping_add(self.bases.table_row)
            }
            Register::Label => new.values[0] = number.wrapping_add(self.first_label),
            _ => {}
        }
        Ok(new)
    }

    fn operands(&self, instruction: &Instruction, program: &mut Program) -> Result<Vec<Operand>> {
        self.code.operands(instruction).iter().map(|it| self.operand(it, program)).collect()
    }

    fn copy(&self, instruction: &Instruction, program: &mut Program) -> Result<()> {
        let (operands, mut instruction) = (self.operands(instruction, program)?, *instruction);
        let reads_uav = operands.last().is_some_and(|it| it.register == Register::Uav);
        instruction.opcode = match instruction.opcode {
            Opcode::Ld if reads_uav => Opcode::LdUavTyped,
            Opcode::LdS if reads_uav => Opcode::LdUavTypedS,
            opcode => opcode,
        };
        program.push(instruction, &operands);
        Ok(())
    }

    /// Its instructions up to its subroutines, without the last `ret`.
    fn main(&self) -> Vec<&Instruction> {
        let mut main =
            Vec::from_iter(self.code.instructions().take_while(|it| it.opcode != Opcode::Label));
        main.pop_if(|last| last.opcode == Opcode::Ret);
        main
    }

    fn subroutines(&self) -> impl Iterator<Item = &Instruction> {
        self.code.instructions().skip_while(|it| it.opcode != Opcode::Label)
    }
}

/// A shader's instructions, with its resources where an instance puts them.
pub(crate) fn rebind(code: &Program, instance: &Instance) -> Result<Program> {
    let (inputs, outputs, temporaries, bases) = Default::default();
    let frame =
        Frame { name: "main", code, instance, inputs, outputs, temporaries, bases, first_label: 0 };
    let mut program = Program::new(code.stage, code.version);
    for statement in code.statements() {
        match statement {
            Statement::Instruction(instruction) => frame.copy(instruction, &mut program)?,
            Statement::Message(message) => {
                let arguments = message.arguments.iter().map(|it| frame.operand(it, &mut program));
                let arguments = arguments.collect::<Result<_>>()?;
                program.push_message(Message { arguments, ..message.clone() });
            }
            Statement::Declaration(_) => {}
        }
    }
    Ok(program)
}

/// The instructions, and the declarations that come before and after those of the resources and signatures.
pub(crate) struct Spliced {
    pub program: Program,
    pub table: Option<Declaration>,
    pub temporaries: Vec<Declaration>,
}

pub(crate) fn splice(plan: &Plan<'_>) -> Result<Spliced> {
    let (mut table, mut arrays, mut bases) = (Vec::new(), Vec::new(), Vec::new());
    for Callee { function, .. } in &plan.callees {
        let own = Bases { table_row: table.len() as u32, array: arrays.len() as u32 };
        for declaration in function.shader.program.declarations() {
            match *declaration {
                Declaration::ImmediateConstantBuffer(ref rows) => table.extend_from_slice(rows),
                Declaration::IndexableTemp { number, len, lanes } if number < MOST_TEMPORARIES => {
                    let at = (own.array + number) as usize;
                    arrays.resize(arrays.len().max(at + 1), None);
                    arrays[at] = Some(Declaration::IndexableTemp { number: at as u32, len, lanes });
                }
                _ => {}
            }
        }
        bases.push(own);
    }
    let inputs = (0..)
        .zip(&plan.inputs.all)
        .map(|(register, row)| (Value { node: 0, register }, Held::of(row)));
    let mut splicer = Splicer {
        plan,
        program: Program::new(plan.profile.stage, plan.profile.version),
        temporaries: Temporaries::default(),
        values: inputs.collect(),
        forwarded: plan.forwarded(),
        labels: 0,
    };
    let mut with_subroutines = Vec::new();
    for call in &plan.calls {
        let frame = splicer.call(call, bases[call.callee])?;
        if frame.subroutines().next().is_some() {
            with_subroutines.push(frame);
        }
    }
    splicer.write_outputs();
    let Splicer { mut program, temporaries, .. } = splicer;
    program.push(Opcode::Ret, &[]);
    for frame in &with_subroutines {
        frame.subroutines().try_for_each(|instruction| frame.copy(instruction, &mut program))?;
    }
    let count = (temporaries.count > 0).then_some(Declaration::Temps(temporaries.count));
    Ok(Spliced {
        program,
        table: (!table.is_empty()).then_some(Declaration::ImmediateConstantBuffer(table)),
        temporaries: count.into_iter().chain(arrays.into_iter().flatten()).collect(),
    })
}

struct Splicer<'a> {
    plan: &'a Plan<'a>,
    program: Program,
    temporaries: Temporaries,
    /// Those that are still to be read.
    values: FxHashMap<Value, Held>,
    forwarded: FxHashMap<Value, usize>,
    labels: u32,
}

impl<'a> Splicer<'a> {
    fn call(&mut self, call: &Call, bases: Bases) -> Result<Frame<'a>> {
        let Callee { instance, function, read, written } = &self.plan.callees[call.callee];
        let (name, code) = (&*function.name, &function.shader.program);
        let (inputs, outputs, temporaries) = Default::default();
        let mut frame = Frame {
            name,
            code,
            instance,
            inputs,
            outputs,
            temporaries,
            bases,
            first_label: self.labels,
        };
        // A pair of lanes that is read as a double takes few swizzles.
        let needs_order = code.global_flags().contains(GlobalFlags::DOUBLES);
        let (mut scratch, mut results) = (Vec::new(), Vec::new());
        for parameter in &function.parameters {
            let precision = parameter.ty.precision();
            for (register, &lanes) in parameter.inputs().filter_map(|it| Some((it, read.get(&it)?)))
            {
                let feed = &call.feeds[register as usize];
                let held =
                    self.in_one_place(feed, lanes, precision, needs_order).unwrap_or_else(|| {
                        let held = self.temporary(precision, &mut scratch);
                        self.gather(feed, lanes, held);
                        held
                    });
                frame.inputs.insert(register, held);
            }
            for register in parameter.outputs().filter(|it| written.contains_key(it)) {
                let value = Value { node: call.node, register };
                let held = match self.forwarded.get(&value) {
                    Some(&output) => Held::of(&self.plan.outputs.all[output]),
                    None => self.temporary(precision, &mut Vec::new()),
                };
                frame.outputs.insert(register, held);
                self.values.insert(value, held);
                results.push(value);
            }
        }
        let count = code
            .declarations()
            .find_map(|it| if let Declaration::Temps(count) = it { Some(*count) } else { None });
        frame.temporaries = (0..count.unwrap_or(0).min(MOST_TEMPORARIES))
            .map(|_| self.temporaries.take())
            .collect();
        let labels = frame.subroutines().filter(|it| it.opcode == Opcode::Label);
        let last_label = labels.flat_map(|it| code.operands(it)).map(|it| it.values[0]).max();
        self.labels = last_label
            .map_or(self.labels, |last| self.labels.saturating_add(last).saturating_add(1));

        self.body(&frame, &mut scratch)?;
        self.temporaries.give_back(scratch.into_iter().chain(frame.temporaries.iter().copied()));
        for value in call.feeds.iter().flat_map(Feed::values).chain(results) {
            if self.plan.is_dead_after(value, call.node)
                && let Some(Held { operand, .. }) = self.values.remove(&value)
                && operand.register == Register::Temp
            {
                self.temporaries.give_back([operand.values[0]]);
            }
        }
        Ok(frame)
    }

    fn temporary(&mut self, precision: Precision, taken: &mut Vec<u32>) -> Held {
        let number = self.temporaries.take();
        taken.push(number);
        Held::whole(Operand { precision, ..Operand::temp(number) })
    }

    /// The register that has all these lanes of an argument, if there is one.
    fn in_one_place(
        &self,
        feed: &Feed,
        lanes: Mask,
        precision: Precision,
        needs_order: bool,
    ) -> Option<Held> {
        let [Part { value: Some(value), swizzle, .. }] = feed.parts(lanes)[..] else { return None };
        let held = self.values[&value].through(swizzle);
        let is_in_order = lanes.lanes().all(|lane| held.lanes.get(lane) == lane);
        (held.operand.precision == precision && (is_in_order || !needs_order))
            .then_some(if needs_order { Held::whole(held.operand) } else { held })
    }

    /// A lane without a source gets zero.
    fn gather(&mut self, feed: &Feed, lanes: Mask, to: Held) {
        for part in feed.parts(lanes) {
            let mask: Mask = part.mask.lanes().map(|lane| Mask::of(to.lanes.get(lane))).collect();
            let source = match part.value.map(|value| self.values[&value].through(part.swizzle)) {
                None if mask.count() == 1 => Operand::literal(0),
                None => Operand::literal4([0; 4]),
                Some(from) if mask.count() == 1 => from.operand.lane(from.lanes.get(Lane::X)),
                Some(from) => {
                    let mut sources = [from.lanes.get(Lane::X); 4];
                    part.mask.lanes().for_each(|lane| {
                        sources[to.lanes.get(lane) as usize] = from.lanes.get(lane)
                    });
                    from.operand.swizzle(Swizzle::new(sources))
                }
            };
            let target = if to.operand.select == Select::Scalar {
                to.operand
            } else {
                to.operand.mask(mask)
            };
            self.program.push(Opcode::Mov, &[target, source]);
        }
    }

    fn body(&mut self, frame: &Frame<'_>, scratch: &mut Vec<u32>) -> Result<()> {
        let main = frame.main();
        if !main.iter().any(|it| matches!(it.opcode, Opcode::Ret | Opcode::RetC)) {
            return main.into_iter().try_for_each(|it| frame.copy(it, &mut self.program));
        }
        let flag = self.temporary(Precision::Full, scratch).operand;
        let program = &mut self.program;
        let set_flag = |program: &mut Program, bits| {
            program.push(Opcode::Mov, &[flag.mask(Mask::X), Operand::literal(bits)])
        };
        set_flag(program, 0);
        program.push(Opcode::Loop, &[]);
        // Whether each loop and switch that is open has a return within it.
        let mut open: Vec<bool> = Vec::new();
        for instruction in main {
            let tested = |opcode| Instruction::new(opcode).with_test(instruction.test());
            match (instruction.opcode, open.last_mut()) {
                (Opcode::Ret, None) => program.push(Opcode::Break, &[]),
                (Opcode::RetC, None) => {
                    let condition = frame.operands(instruction, program)?;
                    program.push(tested(Opcode::BreakC), &condition);
                }
                (Opcode::Ret, Some(returns)) => {
                    *returns = true;
                    set_flag(program, u32::MAX);
                    program.push(Opcode::Break, &[]);
                }
                (Opcode::RetC, Some(returns)) => {
                    *returns = true;
                    let condition = frame.operands(instruction, program)?;
                    program.push(tested(Opcode::If), &condition);
                    set_flag(program, u32::MAX);
                    program.push(Opcode::Break, &[]);
                    program.push(Opcode::EndIf, &[]);
                }
                _ => frame.copy(instruction, program)?,
            }
            match instruction.opcode {
                Opcode::Loop | Opcode::Switch => open.push(false),
                Opcode::EndLoop | Opcode::EndSwitch if open.pop() == Some(true) => {
                    if let Some(outer) = open.last_mut() {
                        *outer = true;
                    }
                    program.push(
                        Instruction::new(Opcode::BreakC).with_test(Test::NonZero),
                        &[flag.lane(Lane::X)],
                    );
                }
                _ => {}
            }
        }
        program.push(Opcode::Break, &[]);
        program.push(Opcode::EndLoop, &[]);
        Ok(())
    }

    fn write_outputs(&mut self) {
        let plan = self.plan;
        for (at, (feed, row)) in plan.results.iter().zip(&plan.outputs.all).enumerate() {
            if plan.writes(at) && feed.values().all(|value| !self.forwarded.contains_key(&value)) {
                self.gather(feed, row.own_lanes(), Held::of(row));
            }
            if row.is_position() && !plan.clip_planes.is_empty() {
                self.write_distances(feed);
            }
        }
    }

    fn write_distances(&mut self, position: &Feed) {
        let position =
            self.in_one_place(position, Mask::XYZW, Precision::Full, false).unwrap_or_else(|| {
                let held = self.temporary(Precision::Full, &mut Vec::new());
                self.gather(position, Mask::XYZW, held);
                held
            });
        let distances = &self.plan.outputs.all[self.plan.results.len()..];
        for (number, &(slot, row)) in self.plan.clip_planes.iter().enumerate() {
            let distance = distances[number / 4].operand().mask(Mask::of(Lane::new(number)));
            let plane =
                Operand::new(Register::ConstantBuffer).at(slot).at(row).swizzle(Swizzle::XYZW);
            self.program
                .push(Opcode::Dp4, &[distance, position.operand.swizzle(position.lanes), plane]);
        }
    }
}
