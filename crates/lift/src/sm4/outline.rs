//! One look over a program for its shape: how constructs nest, and where phases and subroutines start.

use ferrofx_base::{Code, limits};
use ferrofx_d3d::sm4::{Declaration, Opcode, Program, Register, Statement};
use rustc_hash::FxHashMap;

use super::error_at;
use crate::Result;

/// Direct3D's own limits.
pub(super) const MAX_TEMPS: u32 = 4096;
const MAX_INSTANCES: u32 = 128;

#[derive(Clone, Copy)]
pub(super) struct Phase {
    pub start: usize,
    pub instances: u32,
}

#[derive(Default)]
pub(super) struct Outline {
    /// For an `if`, `else`, `loop` or `switch`, the statement that ends it. For a `case` or `default`, the next
    /// one or the `endswitch`.
    pub partner: Vec<u32>,
    /// The first statement of each subroutine, by its label.
    pub subroutines: FxHashMap<(Register, u32), usize>,
    /// A declaration of an interface, if there is any.
    pub interface: Option<usize>,
    pub control_points: Option<Phase>,
    /// The fork and join phases, in order.
    pub patch_phases: Vec<Phase>,
    pub temps: u32,
}

impl Outline {
    pub fn of(program: &Program) -> Result<Outline> {
        let statements = program.statements();
        let mut outline = Outline { partner: vec![0; statements.len()], ..Outline::default() };
        let mut open = Vec::new();
        for (at, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Declaration(declaration) => outline.declare(program, at, declaration)?,
                Statement::Instruction(instruction) => {
                    let opcode = instruction.opcode;
                    if !outline.nest(&mut open, at, opcode) {
                        return Err(error_at(
                            program,
                            at,
                            format!("`{}` is out of place", opcode.mnemonic()),
                        ));
                    }
                    if open.len() > limits::BYTECODE_NESTING {
                        let limit = limits::BYTECODE_NESTING;
                        let message = format!("control flow nests over {limit} deep");
                        return Err(error_at(program, at, message).with_code(Code::PastLimit));
                    }
                    let phase = Phase { start: at + 1, instances: 1 };
                    match opcode {
                        Opcode::Label => {
                            let label = &program.operands(instruction)[0];
                            outline.subroutines.insert((label.register, label.values[0]), at + 1);
                        }
                        Opcode::HsControlPointPhase => outline.control_points = Some(phase),
                        Opcode::HsForkPhase | Opcode::HsJoinPhase => {
                            outline.patch_phases.push(phase)
                        }
                        _ => {}
                    }
                }
                Statement::Message(_) => {}
            }
        }
        match open.pop() {
            Some((opcode, at)) => {
                Err(error_at(program, at, format!("this `{}` has no end", opcode.mnemonic())))
            }
            None => Ok(outline),
        }
    }

    fn declare(&mut self, program: &Program, at: usize, declaration: &Declaration) -> Result<()> {
        let at_most = |count: u32, limit: u32, what: &str| match count <= limit {
            true => Ok(count),
            false => {
                let message = format!("{count} {what} are over the limit of {limit}");
                Err(error_at(program, at, message).with_code(Code::PastLimit))
            }
        };
        match *declaration {
            Declaration::Temps(count) => {
                self.temps = self.temps.max(at_most(count, MAX_TEMPS, "temporaries")?);
            }
            Declaration::IndexableTemp { len, .. } => {
                at_most(len, limits::BYTECODE_ARRAY as u32, "array elements")?;
            }
            Declaration::ForkInstances(count) | Declaration::JoinInstances(count) => {
                let count = at_most(count, MAX_INSTANCES, "instances")?;
                self.patch_phases.last_mut().into_iter().for_each(|phase| phase.instances = count);
            }
            Declaration::Interface { .. } => self.interface = Some(at),
            _ => {}
        }
        Ok(())
    }

    /// Keeps `open` up to date, and says whether the instruction may stand here.
    fn nest(&mut self, open: &mut Vec<(Opcode, usize)>, at: usize, opcode: Opcode) -> bool {
        use Opcode::*;
        let mut close = |openers: &[Opcode]| {
            let opener = open.pop_if(|(opener, _)| openers.contains(opener));
            opener.inspect(|&(_, start)| self.partner[start] = at as u32).is_some()
        };
        let fits = match opcode {
            If | Loop | Switch => true,
            Else => close(&[If]),
            Case | Default => close(&[Case, Default]) || matches!(open.last(), Some((Switch, _))),
            EndIf => return close(&[If, Else]),
            EndLoop => return close(&[Loop]),
            EndSwitch => {
                close(&[Case, Default]);
                return close(&[Switch]);
            }
            Label => return open.is_empty(),
            _ if opcode.is_phase() => return open.is_empty(),
            _ => return !matches!(open.last(), Some((Switch, _))),
        };
        let before_cases =
            matches!(open.last(), Some((Switch, _))) && !matches!(opcode, Case | Default);
        open.push((opcode, at));
        fits && !before_cases
    }
}
