//! The walk over statements: branches, loops, switches, inlined subroutines, and effects on the pipeline.
//!
//! Registers are variables of the builder, so most control instructions are one call to it. `self.at` is a program
//! counter, and a stack of [`Scope`]s replaces recursion. Three things need more:
//!
//! - A `call` is inlined: the counter jumps to the label within a new block, `ret` exits that block, and the end of
//!   the routine jumps back. An `fcall` is such a call for each class, in the arms of a switch.
//! - A loop must name the registers that it carries, so its statements are first scanned for what they write.
//! - The IR's arms do not fall through. An arm that reaches a label runs on into that label's code, and the counter
//!   then comes back to lift the same code as an arm of its own:
//!
//! ```text
//! case 0: A             case 0: A; B; break
//! case 1: B; break      case 1: B; break
//! ```
//!
//! Inlining and falling through both copy code, so every step counts against the limit on instructions.

use ferrofx_base::{Code, Name, limits};
use ferrofx_d3d::Coded;
use ferrofx_d3d::sm4::{self, Instruction, Message, Opcode, Register, Role, Statement, Test};
use ferrofx_ir::*;
use smallvec::SmallVec;

use super::Lifter;
use crate::Result;

/// An open construct that an exit can name.
#[derive(Clone, Copy)]
enum Scope {
    /// The phase itself, or an inlined call.
    Routine {
        end: Label,
        caller: Option<Call>,
    },
    Loop(Label),
    /// `next_arm` is the first `case` that the current arm fell through.
    Switch {
        end: Label,
        next_arm: Option<usize>,
    },
}

#[derive(Clone, Copy)]
struct Call {
    site: usize,
    around: Around,
}

/// What a call has opened around its routine.
#[derive(Clone, Copy)]
enum Around {
    Nothing,
    Branch,
    /// This arm of the switch over classes.
    Class(usize),
}

type Scopes = SmallVec<[Scope; 8]>;

impl<'a> Lifter<'a> {
    /// Lifts the phase that starts at this statement.
    pub(super) fn run(&mut self, start: usize) -> Result<()> {
        let program = self.shared.program;
        let mut scopes = Scopes::new();
        scopes.push(Scope::Routine { end: self.b.begin_block(), caller: None });
        self.registers.begin_phase();
        self.at = start;
        while !scopes.is_empty() {
            self.spend(1)?;
            match program.statements().get(self.at) {
                None => self.end_routine(&mut scopes)?,
                Some(Statement::Declaration(declaration)) => self.declare(declaration),
                Some(Statement::Message(message)) => self.message(message)?,
                Some(Statement::Instruction(instruction)) => {
                    self.instruction(instruction, program.operands(instruction), &mut scopes)?;
                }
            }
            self.at += 1;
        }
        Ok(())
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        match self.steps > limits::INSTRUCTIONS {
            true => {
                let message = format!(
                    "after inlining, the shader is past the limit of {} instructions",
                    limits::INSTRUCTIONS
                );
                Err(self.error(message).with_code(Code::PastLimit))
            }
            false => Ok(()),
        }
    }

    fn instruction_at(&self, at: usize) -> Option<(Opcode, &'a [sm4::Operand])> {
        match self.shared.program.statements().get(at)? {
            Statement::Instruction(each) => Some((each.opcode, self.shared.program.operands(each))),
            _ => None,
        }
    }

    fn partner(&self, at: usize) -> usize {
        self.shared.outline.partner[at] as usize
    }

    fn instruction(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
        scopes: &mut Scopes,
    ) -> Result<()> {
        use Opcode::*;
        if !instruction.opcode.info().destinations.is_empty() {
            return self.operation(instruction, operands);
        }
        let stream = operands.first().map_or(0, |operand| operand.values[0]);
        match instruction.opcode {
            If => {
                let condition = self.condition(instruction, &operands[0])?;
                self.b.begin_if(condition, Hint::None);
            }
            Else => self.b.begin_else(),
            EndIf => self.b.end_if(),
            Loop => scopes.push(Scope::Loop(self.begin_loop()?)),
            EndLoop => {
                scopes.pop();
                self.b.end_loop();
            }
            Switch => {
                scopes.push(Scope::Switch { end: self.begin_switch(&operands[0])?, next_arm: None })
            }
            Case | Default | EndSwitch => self.case(instruction.opcode == EndSwitch, scopes),
            Break | BreakC | Continue | ContinueC | Ret | RetC => {
                self.exit(instruction, operands, scopes)?
            }
            Call | CallC => self.call(instruction, operands, scopes)?,
            FCall => {
                self.begin_dispatch(&operands[0])?;
                self.call_class(0, scopes)?;
            }
            Label | HsControlPointPhase | HsForkPhase | HsJoinPhase => self.end_routine(scopes)?,
            Discard => {
                let condition = self.condition(instruction, &operands[0])?;
                self.b.discard(condition);
            }
            Emit | EmitStream => self.emit(stream, &[Op::Emit])?,
            Cut | CutStream => self.emit(stream, &[Op::Cut])?,
            EmitThenCut | EmitThenCutStream => self.emit(stream, &[Op::Emit, Op::Cut])?,
            Sync => self
                .effect(Inst::new(Op::Barrier, Ty::VOID).with_aux(instruction.sync_flags().bits())),
            Abort => self.effect(Inst::new(Op::Abort, Ty::VOID)),
            Nop | DebugBreak | HsDecls => {}
            _ => self.operation(instruction, operands)?,
        }
        self.registers.last_buffer = None;
        Ok(())
    }

    fn effect(&mut self, inst: Inst) {
        self.b.emit(inst, &[]);
    }

    fn emit(&mut self, stream: u32, ops: &[Op]) -> Result<()> {
        if self.interface.settings.streams.get(stream as usize).is_none_or(Option::is_none) {
            return Err(self.error(format_args!("stream {stream} is not declared")));
        }
        if ops.contains(&Op::Emit) {
            self.write_outputs(stream);
        }
        ops.iter().for_each(|&op| self.effect(Inst::new(op, Ty::VOID).with_imm(stream)));
        Ok(())
    }

    fn message(&mut self, message: &Message) -> Result<()> {
        let arguments = message
            .arguments
            .iter()
            .map(|argument| Ok(self.fetch(argument, Mask::first(1), Kind::Int)?[0]));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let format = self.b.add_string(Name::new(String::from_utf8_lossy(&message.format)));
        let print =
            Inst::new(Op::Print, Ty::VOID).with_imm(format).with_aux(message.is_error.into());
        self.b.emit(print, &arguments[..arguments.len().min(VARIADIC.into())]);
        Ok(())
    }

    fn condition(&mut self, instruction: &Instruction, operand: &sm4::Operand) -> Result<Operand> {
        let (value, zero) = (self.vector(operand, 1, Kind::Int)?, self.b.uint(0));
        // Negating a float comparison must be right for a NaN too.
        self.b.set_flags(Flags::PRECISE);
        Ok(self.b.binary(
            if instruction.test() == Test::Zero { Op::IEq } else { Op::INe },
            value,
            zero,
        ))
    }

    fn exit(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
        scopes: &Scopes,
    ) -> Result<()> {
        use Opcode::*;
        let opcode = instruction.opcode;
        let target = scopes.iter().rev().find_map(|&scope| match (scope, opcode) {
            (Scope::Routine { end, .. }, Ret | RetC) => Some(Some(end)),
            (Scope::Routine { .. }, _) => Some(None),
            (Scope::Loop(end) | Scope::Switch { end, .. }, Break | BreakC) => Some(Some(end)),
            (Scope::Loop(end), Continue | ContinueC) => Some(Some(end.repeat())),
            _ => None,
        });
        let target = target
            .flatten()
            .ok_or_else(|| self.error(format_args!("`{}` is out of place", opcode.mnemonic())))?;
        if let Some(operand) = operands.first() {
            let condition = self.condition(instruction, operand)?;
            self.b.exit_if(condition, target);
        } else if opcode != Ret || !self.ends_routine(self.at + 1) {
            self.b.exit(target);
        }
        Ok(())
    }

    fn ends_routine(&self, at: usize) -> bool {
        at == self.shared.program.statements().len()
            || self
                .instruction_at(at)
                .is_some_and(|(opcode, _)| opcode == Opcode::Label || opcode.is_phase())
    }

    fn call(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
        scopes: &mut Scopes,
    ) -> Result<()> {
        let mut around = Around::Nothing;
        if instruction.opcode == Opcode::CallC {
            let condition = self.condition(instruction, &operands[0])?;
            self.b.begin_if(condition, Hint::None);
            around = Around::Branch;
        }
        let label = &operands[operands.len() - 1];
        self.begin_routine((label.register, label.values[0]), around, scopes)
    }

    /// Goes on with one arm of the `fcall` that is the current statement, or past its last.
    fn call_class(&mut self, arm: usize, scopes: &mut Scopes) -> Result<()> {
        let program = self.shared.program;
        let Statement::Instruction(call) = &program.statements()[self.at] else {
            unreachable!("a call's site is an instruction")
        };
        match self.begin_class(&program.operands(call)[0], call.call_site, arm)? {
            Some(body) => {
                self.begin_routine((Register::FunctionBody, body), Around::Class(arm), scopes)
            }
            None => Ok(()),
        }
    }

    fn begin_routine(
        &mut self,
        label: (Register, u32),
        around: Around,
        scopes: &mut Scopes,
    ) -> Result<()> {
        let Some(&start) = self.shared.outline.subroutines.get(&label) else {
            return Err(self.error(format_args!("there is no `{}{}`", label.0.name(), label.1)));
        };
        if scopes.len() > limits::BYTECODE_NESTING {
            let limit = limits::BYTECODE_NESTING;
            let message = format!("calls and loops nest over {limit} deep");
            return Err(self.error(message).with_code(Code::PastLimit));
        }
        let caller = Some(Call { site: self.at, around });
        scopes.push(Scope::Routine { end: self.b.begin_block(), caller });
        self.at = start - 1;
        Ok(())
    }

    fn end_routine(&mut self, scopes: &mut Scopes) -> Result<()> {
        self.registers.last_buffer = None;
        self.b.end_block();
        if let Some(Scope::Routine { caller: Some(call), .. }) = scopes.pop() {
            self.at = call.site;
            match call.around {
                Around::Nothing => {}
                Around::Branch => self.b.end_if(),
                Around::Class(arm) => self.call_class(arm + 1, scopes)?,
            }
        }
        Ok(())
    }

    fn begin_loop(&mut self) -> Result<Label> {
        let mut statements = self.at..self.partner(self.at);
        let calls = |at| {
            matches!(
                self.instruction_at(at),
                Some((Opcode::Call | Opcode::CallC | Opcode::FCall, _))
            )
        };
        if statements.clone().any(calls) {
            statements = 0..self.shared.program.statements().len();
        }
        self.spend((statements.len() + self.registers.var_count()) / 16)?;
        // For each variable, the lanes that the loop writes, and whether it computes floats alone there.
        let mut written = vec![(Mask::NONE, None); self.registers.var_count()];
        for (opcode, operands) in statements.filter_map(|at| self.instruction_at(at)) {
            for (operand, &role) in operands.iter().zip(opcode.info().destinations) {
                for var in self.registers.vars_of(operand) {
                    let (lanes, are_floats) = &mut written[var.0 as usize];
                    *lanes |= super::registers::mask_of(operand);
                    if role != Role::Bits {
                        *are_floats = Some(role == Role::Float && *are_floats != Some(false));
                    }
                }
            }
        }
        let carried = (0..).map(Var).zip(written).filter(|(_, (lanes, _))| !lanes.is_empty());
        for (var, (lanes, _)) in
            carried.clone().filter(|(_, (_, are_floats))| *are_floats == Some(true))
        {
            let floats = self.b.get_lanes(var, lanes.iter(), Kind::Float);
            self.b.set_lanes(var, lanes.iter(), floats);
        }
        Ok(self.b.begin_loop(Hint::None, carried.map(|(var, (lanes, _))| (var, lanes))))
    }

    /// The labels of a switch from this one on, with the value of each that is a `case`.
    fn labels(&self, first: usize) -> impl Iterator<Item = (usize, Option<u32>)> + use<'a, '_> {
        let chain = std::iter::successors(Some(first), |&at| Some(self.partner(at)));
        chain.map_while(|at| match self.instruction_at(at)? {
            (Opcode::Case, operands) => Some((at, Some(operands[0].values[0]))),
            (Opcode::Default, _) => Some((at, None)),
            _ => None,
        })
    }

    fn begin_switch(&mut self, selector: &sm4::Operand) -> Result<Label> {
        let selector = self.vector(selector, 1, Kind::Int)?;
        let mut labels: Vec<_> = self.labels(self.at + 1).map(|(_, value)| value).collect();
        labels.sort_unstable();
        if labels.array_windows().any(|[a, b]| a == b) {
            return Err(self.error("this `switch` has the same label twice"));
        }
        let values: Vec<u32> = labels.into_iter().flatten().collect();
        let end = self.b.begin_switch(selector, Hint::None, &values);
        if self.partner(self.at) > self.at + 1 {
            self.begin_arm(self.at + 1);
        }
        Ok(end)
    }

    /// Starts the arm of the labels that stand together at `first`, and moves past them.
    fn begin_arm(&mut self, first: usize) {
        let together = self.labels(first).zip(first..).take_while(|((at, _), next)| at == next);
        let labels: SmallVec<[Option<u32>; 4]> = together.map(|((_, value), _)| value).collect();
        let values: SmallVec<[u32; 4]> = labels.iter().flatten().copied().collect();
        self.b.begin_case(&values, values.len() < labels.len());
        self.at = first + labels.len() - 1;
    }

    /// An arm that reaches a label runs on through it, and that label's own arm is lifted afterwards.
    fn case(&mut self, is_end: bool, scopes: &mut Scopes) {
        let Some(Scope::Switch { next_arm, .. }) = scopes.last_mut() else { return };
        if !is_end {
            next_arm.get_or_insert(self.at);
        }
        if !is_end && self.b.is_reachable() {
            return;
        }
        match next_arm.take() {
            Some(first) => self.begin_arm(first),
            None => {
                scopes.pop();
                self.b.end_switch();
            }
        }
    }
}
