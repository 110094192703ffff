//! The walk over instructions: branches, counted loops, inlined subroutines and co-issued pairs.
//!
//! `self.at` is a program counter, and a stack of [`Scope`]s replaces recursion. A `call` pushes its own place and
//! jumps to the label; `ret` pops it. The IR has no counted loop, so `loop` and `rep` get a counter of their own:
//!
//! ```text
//! loop aL, i0        left = min(i0.x, 255); aL = i0.y
//!     …              loop
//! endloop                if left <= 0  break
//!                        left -= 1;  …;  aL += i0.z
//! ```
//!
//! The two instructions of a co-issued pair run at once, so the first one's result waits until the second has read
//! its sources.

use ferrofx_base::{Code, limits};
use ferrofx_d3d::sm1::{Destination, Instruction, Opcode, RegisterFile, Traits};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::signature::ROWS;
use super::{ConstantSet, Lifter};
use crate::Result;

/// A loop's count is one byte.
const MOST_ITERATIONS: u32 = 255;

#[derive(Clone, Copy)]
enum Scope {
    If,
    Else,
    /// `step` is added to `aL`, which a `rep` does not have.
    Loop {
        end: Label,
        step: Option<Operand>,
    },
    Call {
        site: usize,
        is_conditional: bool,
    },
}

/// A result that is not yet written, with its predicate.
type Pending = (Destination, Operand, Option<Operand>);

#[derive(Default)]
struct Walk {
    scopes: Vec<Scope>,
    labels: FxHashMap<u16, usize>,
    /// The first of a co-issued pair, which the second must not see.
    pending: Vec<Pending>,
    steps: usize,
}

impl Lifter<'_> {
    pub(super) fn run(&mut self) -> Result<()> {
        let instructions = &self.program.instructions;
        let labels =
            instructions.iter().enumerate().filter(|(_, each)| each.opcode == Opcode::Label);
        let labels = labels.map(|(at, label)| (label.sources[0].register.index, at)).collect();
        let mut walk = Walk { labels, ..Walk::default() };
        self.at = 0;
        loop {
            walk.steps += 1;
            if walk.steps > limits::INSTRUCTIONS || walk.scopes.len() > limits::BYTECODE_NESTING {
                let (steps, depth) = (limits::INSTRUCTIONS, limits::BYTECODE_NESTING);
                let message = format!(
                    "after inlining, the shader is past the limit of {steps} instructions or {depth} levels"
                );
                return Err(self.error(message).with_code(Code::PastLimit));
            }
            match instructions
                .get(self.at)
                .filter(|each| !matches!(each.opcode, Opcode::Ret | Opcode::Label))
            {
                Some(instruction) => self.instruction(instruction, &mut walk)?,
                None => match walk.scopes.pop() {
                    None => return Ok(()),
                    Some(Scope::Call { site, is_conditional }) => {
                        self.at = site;
                        if is_conditional {
                            self.b.end_if();
                        }
                    }
                    Some(_) => return Err(self.error("a routine ends inside a branch or loop")),
                },
            }
            self.at += 1;
        }
    }

    fn instruction(&mut self, instruction: &Instruction, walk: &mut Walk) -> Result<()> {
        match (instruction.opcode, walk.scopes.last().copied()) {
            (Opcode::Nop | Opcode::Phase, _) => {}
            (opcode, _) if opcode.is(Traits::HEADER) => {}
            (opcode, _) if self.is_pixel_1() && !opcode.has_destination() => {
                return Err(self.misplaced(instruction));
            }
            (Opcode::If | Opcode::IfC, _) => {
                let condition = self.condition(instruction)?;
                self.b.begin_if(condition, Hint::None);
                walk.scopes.push(Scope::If);
            }
            (Opcode::Else, Some(Scope::If)) => {
                self.b.begin_else();
                walk.scopes.pop();
                walk.scopes.push(Scope::Else);
            }
            (Opcode::EndIf, Some(Scope::If | Scope::Else)) => {
                self.b.end_if();
                walk.scopes.pop();
            }
            (Opcode::Rep | Opcode::Loop, _) => self.begin_loop(instruction, walk)?,
            (Opcode::EndRep | Opcode::EndLoop, Some(Scope::Loop { step, .. })) => {
                self.end_loop(step);
                walk.scopes.pop();
            }
            (Opcode::Break | Opcode::BreakC | Opcode::BreakP, _) => {
                self.leave_loop(instruction, walk)?
            }
            (Opcode::Call | Opcode::CallNz, _) => self.call(instruction, walk)?,
            _ => self.operation(instruction, &mut walk.pending)?,
        }
        Ok(())
    }

    fn misplaced(&self, instruction: &Instruction) -> ferrofx_base::Diagnostic {
        self.error(format_args!("`{}` is out of place", instruction.opcode.mnemonic()))
    }

    fn operation(&mut self, instruction: &Instruction, pending: &mut Vec<Pending>) -> Result<()> {
        let destination = instruction.destination.filter(|destination| destination.mask.0 != 0);
        let destination = destination.ok_or_else(|| self.misplaced(instruction))?;
        let mask = Mask(destination.mask.0);
        let is_texturing = instruction.opcode.is(Traits::TEXTURE)
            || matches!(instruction.opcode, Opcode::TexKill | Opcode::TexDepth);
        let value = match is_texturing {
            true => self.texturing(instruction, &destination)?,
            false => Some(self.arithmetic(instruction, &destination)?),
        };
        let predicate =
            instruction.predicate.map(|source| self.truth(&source, mask)).transpose()?;
        pending.extend(value.map(|value| (destination, value, predicate)));
        if !self.program.instructions.get(self.at + 1).is_some_and(|next| {
            next.coissue && next.destination.is_some() && !next.opcode.is(Traits::HEADER)
        }) {
            for (destination, value, predicate) in pending.drain(..) {
                self.write(&destination, value, predicate)?;
            }
        }
        Ok(())
    }

    fn condition(&mut self, instruction: &Instruction) -> Result<Operand> {
        match instruction.sources.last() {
            _ if instruction.opcode.is(Traits::COMPARES) => {
                self.compare(instruction, Mask::lane(3))
            }
            Some(source) => self.truth(source, Mask::lane(0)),
            None => Ok(self.b.bool(true)),
        }
    }

    fn leave_loop(&mut self, instruction: &Instruction, walk: &Walk) -> Result<()> {
        let around =
            walk.scopes.iter().rev().find(|scope| !matches!(scope, Scope::If | Scope::Else));
        let Some(&Scope::Loop { end, .. }) = around else {
            return Err(self.misplaced(instruction));
        };
        let condition = self.condition(instruction)?;
        self.b.exit_if(condition, end);
        Ok(())
    }

    fn call(&mut self, instruction: &Instruction, walk: &mut Walk) -> Result<()> {
        let label = instruction.sources[0].register.index;
        let start = *walk
            .labels
            .get(&label)
            .ok_or_else(|| self.error(format_args!("there is no label `l{label}`")))?;
        let is_conditional = instruction.opcode == Opcode::CallNz;
        if is_conditional {
            let condition = self.condition(instruction)?;
            self.b.begin_if(condition, Hint::None);
        }
        walk.scopes
            .push(Scope::Call { site: std::mem::replace(&mut self.at, start), is_conditional });
        Ok(())
    }

    /// The lanes that the loop which starts here may write.
    fn written_in_loop(&self, walk: &mut Walk) -> Vec<(Var, Mask)> {
        let (all, mut depth) = (&self.program.instructions[..], 0usize);
        let length = all[self.at..].iter().position(|each| {
            depth += usize::from(each.opcode.is(Traits::OPENS));
            depth -= usize::from(each.opcode.is(Traits::CLOSES));
            depth == 0
        });
        let mut body = &all[self.at..][..length.unwrap_or(0)];
        if body.iter().any(|each| matches!(each.opcode, Opcode::Call | Opcode::CallNz)) {
            body = all;
        }
        walk.steps += length.map_or(all.len(), |_| body.len()) / 4;
        let mut written = Vec::new();
        for Destination { register, relative, mask, .. } in
            body.iter().filter_map(|each| each.destination)
        {
            let mask = if register.is_scalar() { Mask::lane(0) } else { Mask(mask.0) };
            match relative.filter(|_| register.file == RegisterFile::Output) {
                Some(_) => written.extend((0..ROWS).map(|row| (self.registers.output(row), mask))),
                None => written.extend(self.var(register).map(|var| (var, mask))),
            }
        }
        written
    }

    fn begin_loop(&mut self, instruction: &Instruction, walk: &mut Walk) -> Result<()> {
        let settings = self.constant(
            ConstantSet::Int,
            instruction.sources[instruction.sources.len() - 1].register,
        )?;
        let (most, zero, minus_one) =
            (self.b.uint(MOST_ITERATIONS), self.b.uint(0), self.b.int(-1));
        let iterations = self.b.binary(Op::SMin, settings.lane(0), most);
        let left = self.b.declare_with(iterations);
        let mut carried = self.written_in_loop(walk);
        carried.push((left, Mask::ALL));
        let step = (instruction.opcode == Opcode::Loop).then(|| {
            let counter = self.b.declare_with(settings.lane(1));
            self.registers.counters.push(counter);
            carried.push((counter, Mask::ALL));
            settings.lane(2)
        });
        let end = self.b.begin_loop(Hint::None, carried);
        let iterations = self.b.get(left);
        let is_done = self.b.binary(Op::SGe, zero, iterations);
        self.b.exit_if(is_done, end);
        let iterations = self.b.binary(Op::IAdd, iterations, minus_one);
        self.b.set(left, iterations);
        walk.scopes.push(Scope::Loop { end, step });
        Ok(())
    }

    fn end_loop(&mut self, step: Option<Operand>) {
        if let Some(step) = step
            && let Some(counter) = self.registers.counters.pop()
        {
            let value = self.b.get(counter);
            let value = self.b.binary(Op::IAdd, value, step);
            self.b.set(counter, value);
        }
        self.b.end_loop();
    }
}
