//! The rules of order and nesting.

use super::{Machine, Verdict, require};
use crate::sm1::{Instruction, Opcode, Program, RegisterFile, Relative, Traits};
use ferrofx_base::Code;

const MAX_IF_DEPTH: usize = 24;

struct Open {
    opcode: Opcode,
    /// Whether neighbouring pixels may part ways in it: a dynamic `if`, or a loop with a `break`.
    diverges: bool,
    holds_gradient: bool,
}

impl Open {
    fn is_loop(&self) -> bool {
        matches!(self.opcode, Opcode::Rep | Opcode::Loop)
    }
}

pub(super) struct Flow<'a> {
    machine: Machine<'a>,
    open: Vec<Open>,
    in_code: bool,
    /// The labels that are still to come, with the next one last. Calls only go forwards.
    labels: Vec<u16>,
    in_subroutine: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn new(machine: Machine<'a>, program: &Program) -> Self {
        let labels = program.instructions.iter().rev().filter(|line| line.opcode == Opcode::Label);
        let labels = labels.map(|line| line.sources[0].register.index).collect();
        Flow { machine, open: Vec::new(), in_code: false, labels, in_subroutine: false }
    }

    pub(super) fn step(&mut self, line: &Instruction) -> Verdict {
        let (opcode, name) = (line.opcode, line.opcode.mnemonic());
        let is_header = opcode.is(Traits::HEADER);
        let may_be_late = opcode == Opcode::Def && self.machine.model.major == 1;
        require!(
            !(is_header && self.in_code) || may_be_late,
            Code::DeclarationAfterCode,
            "`{name}` must come before the code"
        );
        self.in_code |= !is_header;
        if line.sources.iter().any(|source| source.relative == Some(Relative::Loop)) {
            let counted = self.in_subroutine || self.open.iter().any(|o| o.opcode == Opcode::Loop);
            require!(counted, Code::CounterOutsideLoop, "`aL` has a value only inside a `loop`");
        }
        if opcode.is(Traits::GRADIENT) && line.sources[0].register.file == RegisterFile::Temporary {
            self.open.iter_mut().for_each(|open| open.holds_gradient = true);
        }
        match opcode {
            Opcode::Rep | Opcode::Loop | Opcode::If | Opcode::IfC => self.enter(line)?,
            Opcode::Else => {
                let diverges = self.leave(name, &[Opcode::If, Opcode::IfC])?;
                self.open.push(Open { opcode, diverges, holds_gradient: false });
            }
            Opcode::EndIf => _ = self.leave(name, &[Opcode::If, Opcode::IfC, Opcode::Else])?,
            Opcode::EndRep => _ = self.leave(name, &[Opcode::Rep])?,
            Opcode::EndLoop => _ = self.leave(name, &[Opcode::Loop])?,
            Opcode::Break | Opcode::BreakC | Opcode::BreakP => {
                let innermost = self.open.iter_mut().rfind(|open| open.is_loop());
                require!(
                    innermost.is_some(),
                    Code::BreakOutsideLoop,
                    "`{name}` stands outside a loop"
                );
                innermost.into_iter().for_each(|open| open.diverges = true);
            }
            Opcode::Call | Opcode::CallNz => {
                let label = line.sources[0].register;
                require!(
                    self.labels.contains(&label.index),
                    Code::MissingLabel,
                    "no `label {label}` follows this call"
                );
            }
            Opcode::Label | Opcode::Ret => {
                require!(self.open.is_empty(), Code::InsideBlock, "`{name}` stands inside a block");
                if opcode == Opcode::Label {
                    self.labels.pop();
                    self.in_subroutine = true;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn enter(&mut self, line: &Instruction) -> Verdict {
        let diverges =
            line.opcode == Opcode::IfC || line.sources[0].register.file == RegisterFile::Predicate;
        self.open.push(Open { opcode: line.opcode, diverges, holds_gradient: false });
        let loops = self.open.iter().filter(|open| open.is_loop()).count();
        let limit = usize::from(self.machine.capabilities.loop_depth);
        require!(
            loops <= limit,
            Code::LoopsTooDeep,
            "loops nest {loops} deep; the limit is {limit}"
        );
        let ifs = self.open.len() - loops;
        require!(
            ifs <= MAX_IF_DEPTH,
            Code::BranchesTooDeep,
            "branches nest {ifs} deep; the limit is {MAX_IF_DEPTH}"
        );
        Ok(())
    }

    /// Closes the innermost block, and tells whether it diverges.
    fn leave(&mut self, name: &str, closes: &[Opcode]) -> Result<bool, ferrofx_base::Diagnostic> {
        let open = self.open.pop().filter(|open| closes.contains(&open.opcode));
        require!(open.is_some(), Code::UnmatchedBlock, "`{name}` matches no open block");
        require!(
            !open.as_ref().is_some_and(|open| open.diverges && open.holds_gradient),
            Code::GradientInDynamicFlow,
            "a gradient of a temporary is taken in a dynamic branch, or in a loop with a `break`"
        );
        Ok(open.is_some_and(|open| open.diverges))
    }

    pub(super) fn finish(self) -> Verdict {
        require!(self.open.is_empty(), Code::InsideBlock, "the shader ends inside a block");
        Ok(())
    }
}
