//! Nesting, exits, switches and subroutines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Verdict, require};
use crate::sm4::{Opcode, Operand, Register};

const MOST_NESTING: usize = 64;
const MOST_CALL_DEPTH: usize = 32;

enum Open {
    If,
    Else,
    Loop,
    /// The cases so far. `None` is the default.
    Switch(FxHashSet<Option<u32>>),
}

/// A label, or a function body of class linkage.
type Routine = (Register, u32);

#[derive(Default)]
pub(super) struct Flow {
    open: Vec<Open>,
    previous: Option<Opcode>,
    /// `None` in the main program.
    routine: Option<Routine>,
    defined: FxHashSet<Routine>,
    calls: FxHashMap<Option<Routine>, FxHashSet<Routine>>,
}

impl Flow {
    pub fn step(&mut self, opcode: Opcode, operands: &[Operand]) -> Verdict {
        use Opcode::*;
        let (previous, name) = (self.previous.replace(opcode), opcode.mnemonic());
        let routine = || operands.last().map(|label| (label.register, label.values[0]));
        require!(
            previous != Some(Switch) || matches!(opcode, Case | Default | EndSwitch),
            "`{name}` comes before the first `case`"
        );
        match (opcode, self.open.last_mut()) {
            (If, _) => self.open.push(Open::If),
            (Loop, _) => self.open.push(Open::Loop),
            (Switch, _) => self.open.push(Open::Switch(FxHashSet::default())),
            (Else, Some(open @ Open::If)) => *open = Open::Else,
            (EndIf, Some(Open::If | Open::Else))
            | (EndLoop, Some(Open::Loop))
            | (EndSwitch, Some(Open::Switch(_))) => {
                self.open.pop();
            }
            (Case | Default, Some(Open::Switch(cases))) => {
                let value = operands.first();
                require!(value.is_none_or(Operand::is_literal), "a `case` takes a literal");
                require!(
                    cases.insert(value.map(|value| value.values[0])),
                    "a `switch` has the same `{name}` twice"
                );
                let has_left =
                    matches!(previous, Some(Switch | Case | Default | Break | Continue | Ret));
                require!(has_left, "code falls through into the next `{name}`");
            }
            (Else | EndIf | EndLoop | EndSwitch | Case | Default, _) => {
                return Err(format!("`{name}` does not match what is open"));
            }
            (Break | BreakC, _) => {
                let breakable = |open: &Open| matches!(open, Open::Loop | Open::Switch(_));
                require!(self.open.iter().any(breakable), "`{name}` is outside any loop or switch");
            }
            (Continue | ContinueC, _) => {
                require!(
                    self.open.iter().any(|open| matches!(open, Open::Loop)),
                    "`{name}` is outside any loop"
                );
            }
            (Call | CallC, _) => self.calls.entry(self.routine).or_default().extend(routine()),
            (Label, innermost) => {
                require!(
                    innermost.is_none() && previous == Some(Ret),
                    "a `label` must follow the `ret` that ends a routine"
                );
                self.routine = routine();
                require!(
                    self.routine.is_some_and(|label| self.defined.insert(label)),
                    "a label is defined twice"
                );
            }
            (_, innermost) if opcode.is_phase() => {
                require!(innermost.is_none(), "a phase ends inside a branch or loop");
                self.routine = None;
            }
            _ => {}
        }
        require!(self.open.len() <= MOST_NESTING, "control flow nests over {MOST_NESTING} deep");
        Ok(())
    }

    pub fn finish(&self) -> Verdict {
        require!(self.open.is_empty(), "a branch, loop or switch has no end");
        require!(
            self.routine.is_none() || self.previous == Some(Opcode::Ret),
            "a subroutine does not end with `ret`"
        );
        require!(
            self.calls.values().flatten().all(|label| self.defined.contains(label)),
            "a called label is not defined"
        );
        let mut callers = FxHashSet::from_iter([None]);
        for _ in 0..=MOST_CALL_DEPTH {
            let callees = callers.iter().filter_map(|caller| self.calls.get(caller)).flatten();
            callers = callees.copied().map(Some).collect();
        }
        require!(callers.is_empty(), "calls are recursive, or nest over {MOST_CALL_DEPTH} deep");
        Ok(())
    }
}
