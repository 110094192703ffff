//! One thread's control flow and arithmetic.

use super::memory::{Invocation, LaneBits, Memory};
use super::wave::{self, Active, WAVE_SIZE};
use super::{Halt, Hazard};
use crate::{Body, Derivative, Kind, Op, Operand, Traits, Value, eval};

#[derive(Clone)]
pub(super) struct Thread<'a> {
    body: &'a Body,
    next: u32,
    /// Each loop that it is in, and the iteration there.
    iterations: Vec<(u32, u32)>,
    values: Vec<LaneBits>,
    locals: Vec<Vec<LaneBits>>,
    invocation: Invocation,
}

impl<'a> Thread<'a> {
    pub fn all(count: u32, body: &'a Body) -> Vec<Self> {
        let mut threads = vec![Thread::new(body); count as usize];
        (0..).zip(&mut threads).for_each(|(id, thread)| thread.invocation.id = id);
        threads
    }

    fn new(body: &'a Body) -> Self {
        let constant = |value: Value| {
            let lanes = if body[value].op == Op::Const { body[value].ty.lanes() } else { 0 };
            std::array::from_fn(|at| {
                (at < lanes).then(|| body.constant(body.whole(value), at)).flatten()
            })
        };
        let locals =
            body.locals.iter().map(|local| vec![[None; 4]; local.length as usize]).collect();
        Thread {
            body,
            next: 0,
            iterations: Vec::new(),
            values: body.insts.ids().map(constant).collect(),
            locals,
            invocation: Invocation::new(body.kind),
        }
    }

    /// Goes on to its end, or to an instruction that needs other threads.
    pub fn run(&mut self, memory: &mut Memory, steps: &mut u64) -> Result<(), Halt> {
        while let Some(inst) = self.body.insts.get(self.next as usize) {
            let value = Value(self.next);
            if matches!(inst.op, Op::Barrier | Op::DerivX | Op::DerivY | Op::Wave) {
                break;
            }
            *steps = steps.checked_sub(1).ok_or(Halt::OutOfSteps)?;
            self.next += 1;
            if inst.op.is(Traits::CONTROL) {
                self.control(value)?;
            } else if !matches!(inst.op, Op::Nop | Op::Const | Op::Undefined) {
                self.values[value.0 as usize] = self.compute(value, memory)?;
            }
        }
        Ok(())
    }

    pub fn has_finished(&self) -> bool {
        self.next as usize == self.body.insts.len()
    }

    /// How far it has come, in an order in which a thread never goes back.
    fn progress(&self) -> impl Iterator<Item = (u32, u32)> {
        self.iterations.iter().copied().chain([(self.next, 0)])
    }

    /// The threads of one wave that are furthest behind run their wave operation.
    fn meet_in_wave(threads: &mut [Thread]) -> bool {
        let Some(last) = threads.iter().min_by(|one, other| one.progress().cmp(other.progress()))
        else {
            return false;
        };
        let (body, value) = (last.body, Value(last.next));
        let Some(inst) = body.insts.get(value.0 as usize).filter(|it| it.op == Op::Wave) else {
            return false;
        };
        let together = (0..).zip(&*threads).filter(|it| it.1.progress().eq(last.progress()));
        let all = Vec::from_iter(together.map(|(lane, thread)| Active {
            lane,
            value: thread.read(inst.arg(0)),
            other: thread.read(inst.arg(1)),
        }));
        let kind = inst.arg(0).get().map_or(Kind::Bool, |it| body.kind_of(it));
        for own in &all {
            let thread = &mut threads[own.lane as usize];
            thread.values[value.0 as usize] = wave::result(inst, kind, own, &all);
            thread.next += 1;
        }
        true
    }

    /// Takes some threads past the instruction at which they wait. A barrier or derivative needs them all.
    pub fn meet(threads: &mut [Thread]) -> Result<(), Halt> {
        if threads.chunks_mut(WAVE_SIZE as usize).map(Thread::meet_in_wave).filter(|&it| it).count()
            > 0
        {
            return Ok(());
        } else if threads.iter().any(|thread| thread.next != threads[0].next) {
            return Err(Halt::Diverged);
        }
        let value = Value(threads[0].next);
        let inst = threads[0].body[value];
        if inst.op != Op::Barrier {
            if !threads.len().is_multiple_of(4) {
                return Err(Halt::Unsupported(inst.op));
            }
            let axis = if inst.op == Op::DerivX { 1 } else { 2 };
            for id in 0..threads.len() {
                let base = if inst.derivative() == Derivative::Fine { id & !axis } else { id & !3 };
                let [before, after] =
                    [base, base | axis].map(|neighbour| threads[neighbour].read(inst.arg(0)));
                threads[id].values[value.0 as usize] = std::array::from_fn(|at| {
                    let kind = inst.ty.kind();
                    let difference =
                        eval::to_number(kind, after[at]?) - eval::to_number(kind, before[at]?);
                    Some(eval::from_number(kind, difference))
                });
            }
        }
        threads.iter_mut().for_each(|thread| thread.next += 1);
        Ok(())
    }

    fn read(&self, operand: Operand) -> LaneBits {
        let Some(operand) = operand.get() else { return [None; 4] };
        let lanes = &self.values[operand.value().0 as usize];
        std::array::from_fn(
            |at| if at < operand.width() { lanes[operand.source(at)] } else { None },
        )
    }

    fn control(&mut self, value: Value) -> Result<(), Halt> {
        let (body, inst) = (self.body, &self.body[value]);
        match inst.op {
            Op::If if self.read(inst.arg(0))[0].unwrap_or(0) == 0 => {
                self.next = body.else_of(value).0 + 1
            }
            Op::Switch => self.next = self.case_of(value).0,
            Op::Loop => {
                self.iterations.push((value.0, 0));
                self.pass(value, body.params(value));
            }
            Op::Continue => {
                self.iterations.last_mut().into_iter().for_each(|it| it.1 += 1);
                self.pass(value, body.params(inst.link()));
                self.next = inst.imm + 1;
            }
            Op::Yield | Op::Break => {
                self.iterations.pop_if(|it| it.0 == inst.imm);
                self.pass(value, body.results(inst.link()));
                self.next = body[inst.link()].imm + 1;
            }
            Op::Unreachable => return Err(Halt::Unsupported(inst.op)),
            _ => {}
        }
        Ok(())
    }

    fn case_of(&self, switch: Value) -> Value {
        let selector = self.read(self.body[switch].arg(0))[0].unwrap_or(0);
        let labels = self.body.labels(switch);
        let case = labels.clone().find(|&label| {
            self.body[label].op == Op::Case && u64::from(self.body[label].imm) == selector
        });
        case.or(labels.clone().find(|&label| self.body[label].op == Op::Default))
            .unwrap_or(self.body[switch].link())
    }

    /// Every slot is read before any is written.
    fn pass(&mut self, exit: Value, targets: impl Iterator<Item = Value>) {
        let slots: Vec<Option<u64>> =
            self.body.args(exit).iter().map(|&arg| self.read(arg)[0]).collect();
        for target in targets {
            let (first, lanes) = (self.body[target].imm as usize, self.body[target].ty.lanes());
            self.values[target.0 as usize][..lanes].copy_from_slice(&slots[first..first + lanes]);
        }
    }

    fn is_sized_access(&self, value: Value) -> bool {
        let kinds = self.body.operands(value).map(|operand| self.body.kind_of(operand));
        kinds.chain([self.body[value].ty.kind()]).any(|kind| Kind::MODERN.contains(&kind))
    }

    fn hazard(&self, value: Value, args: &[LaneBits]) -> Option<Hazard> {
        let (body, inst) = (self.body, &self.body[value]);
        let is_past = |length: usize| args[0][0].is_some_and(|index| index >= length as u64);
        match inst.op {
            Op::SDiv | Op::SRem | Op::UDiv | Op::URem => {
                args[1].contains(&Some(0)).then_some(Hazard::DivisionByZero)
            }
            Op::FDiv => {
                let is_zero = |&bits: &u64| eval::to_number(inst.ty.kind(), bits) == 0.0;
                args[1].iter().flatten().any(is_zero).then_some(Hazard::DivisionByZero)
            }
            Op::LoadLocal | Op::StoreLocal => {
                is_past(self.locals[inst.imm as usize].len()).then_some(Hazard::IndexOutOfRange)
            }
            Op::LoadTable => {
                is_past(body.tables[inst.table()].rows.len()).then_some(Hazard::IndexOutOfRange)
            }
            Op::FToS | Op::FToU | Op::FLt | Op::FGe => {
                let kind = body.kind_of(inst.arg(0));
                let mut operands = args[..2].as_flattened().iter().flatten();
                operands.any(|&bits| eval::to_number(kind, bits).is_nan()).then_some(Hazard::Nan)
            }
            _ => None,
        }
    }

    fn compute(&mut self, value: Value, memory: &mut Memory) -> Result<LaneBits, Halt> {
        let (body, inst) = (self.body, &self.body[value]);
        let mut args = [[None; 4]; 8];
        args.iter_mut().zip(body.args(value)).for_each(|(lanes, &arg)| *lanes = self.read(arg));
        let index = args[0][0].map(|index| index as usize);
        memory.outcome.hazard = memory.outcome.hazard.or_else(|| self.hazard(value, &args));
        Ok(match inst.op {
            Op::Compose => std::array::from_fn(|at| args[at][0]),
            Op::Select => std::array::from_fn(|at| args[if args[0][at]? != 0 { 1 } else { 2 }][at]),
            Op::Dot => {
                let pairs: Option<Vec<_>> =
                    (0..inst.arg(0).width()).map(|at| args[0][at].zip(args[1][at])).collect();
                [pairs.map(|pairs| eval::dot(inst.flags, inst.ty.kind(), pairs.into_iter())); 4]
            }
            op if op.is(Traits::LANEWISE) => {
                let arity = usize::from(op.info().arity);
                let source = body.kind_of(inst.arg(arity - 1));
                std::array::from_fn(|at| {
                    let mut bits = [0; 4];
                    for (bits, lanes) in bits.iter_mut().zip(&args[..arity]) {
                        *bits = lanes[at].or(absorbed(op, source, &args, at))?;
                    }
                    eval::evaluate(op, inst.flags, source, inst.ty.kind(), bits)
                })
            }
            Op::LoadLocal => index
                .and_then(|index| self.locals[inst.imm as usize].get(index).copied())
                .unwrap_or_default(),
            Op::StoreLocal => {
                if let Some(element) =
                    index.and_then(|index| self.locals[inst.imm as usize].get_mut(index))
                {
                    inst.write_mask()
                        .iter()
                        .zip(args[1])
                        .for_each(|(lane, stored)| element[lane] = stored);
                }
                [None; 4]
            }
            Op::LoadTable => {
                let row = index.map(|index| {
                    body.tables[inst.table()].rows.get(index).copied().unwrap_or_default()
                });
                std::array::from_fn(|at| row.map(|row| u64::from(row[at])))
            }
            op if op.is(Traits::MODEL_6) && op != Op::InputAtVertex => {
                memory.access_model_6(body, value, &args, &mut self.invocation)?
            }
            Op::LoadRaw | Op::LoadStructured | Op::StoreRaw | Op::StoreStructured | Op::Atomic
                if self.is_sized_access(value) =>
            {
                memory.access_sized(body, inst, &args, &self.invocation)
            }
            _ => memory.access(body, value, &args, &mut self.invocation)?,
        })
    }
}

/// A stand-in for an undefined operand, where the other decides the result: `false & x` and `true | x`.
fn absorbed(op: Op, kind: Kind, args: &[LaneBits], at: usize) -> Option<u64> {
    let other = args[0][at].or(args[1][at])?;
    ((op == Op::And && other == 0) || (op == Op::Or && other == kind.ones())).then_some(0)
}
