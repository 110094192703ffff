//! Random statements.

use super::*;

impl Maker {
    fn block(&mut self, depth: usize, may_leave: bool) -> Vec<Statement> {
        let outer = self.scope.len();
        let mut block: Vec<Statement> =
            (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect();
        match self.rng.usize(..8) {
            _ if !may_leave => {}
            0 | 1 if self.loops > 0 || self.in_switch => block.push(Statement::Break),
            2 if self.loops > 0 && !(self.for_fxc && self.in_switch) => {
                block.push(Statement::Continue)
            }
            3 => {
                let value = self.returns.map(|ty| self.value(ty, 1, &mut block));
                block.push(Statement::Return(value));
            }
            _ => {}
        }
        self.scope.truncate(outer);
        block
    }

    pub(super) fn statement(&mut self, depth: usize) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        match self.rng.usize(..if depth == 0 || self.budget == 0 { 10 } else { 17 }) {
            0..=4 if let Some(assignment) = self.assignment() => assignment,
            5 | 6 if !self.is_pure => {
                let ty = self.vector_type();
                Statement::Observe(self.expr(ty, 2))
            }
            7 | 8 if let Some(call) = self.call() => call,
            10..=12 => {
                let (attribute, condition) =
                    (self.pick(&["", "", "", "[branch] ", "[flatten] "]), self.expr(BOOL, 2));
                let attribute = if attribute == "[flatten] " && self.program.dialect.is_compute() {
                    ""
                } else {
                    attribute
                };
                let yes = self.block(depth - 1, true);
                Statement::If {
                    attribute,
                    condition,
                    yes,
                    no: if self.rng.bool() { self.block(depth - 1, true) } else { Vec::new() },
                }
            }
            13..=15 if self.loops < 2 => self.repetition(depth),
            16 if self.has_bits() => self.switch(depth),
            _ => {
                let ty = self.any_type();
                let value = self.expr(ty, 2);
                Statement::Declare(self.declare(ty, Storage::Local), value)
            }
        }
    }

    fn assignment(&mut self) -> Option<Statement> {
        let variable = self.writable(|_| true)?;
        let place = self.narrow(self.whole(variable), true, 1);
        let value = Some(self.expr(place.ty, 2)).filter(|value| !is_list(value))?;
        let compound = match place.ty {
            Type::Vector(scalar, _) if self.rng.bool() => {
                Some(self.operation(scalar)).filter(|op| op.compound().is_some())
            }
            _ => None,
        };
        Some(Statement::Assign(place, compound, value))
    }

    pub(super) fn writable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<usize> {
        let may_write = |variable: &Variable| match variable.storage {
            Storage::Fixed => false,
            Storage::Static | Storage::GroupShared | Storage::Buffer => !self.is_pure,
            _ => true,
        };
        let choices = self.scope.iter().copied().filter(|&id| {
            may_write(&self.program.variables[id]) && fits(&self.program.variables[id])
        });
        let choices: Vec<usize> = choices.collect();
        self.rng.choice(choices)
    }

    /// A call whose references may be globals that the callee uses, or its other arguments. No two are one variable.
    fn call(&mut self) -> Option<Statement> {
        let function =
            self.rng.choice(0..self.program.functions.len()).filter(|_| !self.is_pure)?;
        let (mut args, mut taken) = (Vec::new(), Vec::new());
        for parameter in self.program.functions[function].parameters.clone() {
            let Variable { ty, storage } = self.program.variables[parameter];
            args.push(if storage == Storage::In {
                Argument::Value(Some(self.expr(ty, 1)).filter(|value| !is_list(value))?)
            } else {
                let place =
                    self.place_of(ty, true, 0).filter(|place| !taken.contains(&place.variable))?;
                taken.push(place.variable);
                Argument::Reference(place)
            });
        }
        Some(Statement::Call {
            function,
            args,
            result: self.declare(self.program.functions[function].result.ty, Storage::Local),
        })
    }

    fn repetition(&mut self, depth: usize) -> Statement {
        let is_fixed = self.rng.bool();
        let bound = if is_fixed { number(self.rng.usize(..5)) } else { self.expr(INT, 1) };
        let attribute = self.pick(&["", "[loop] ", if is_fixed { "[unroll] " } else { "" }]);
        let form = self.pick(&[LoopForm::For, LoopForm::For, LoopForm::While, LoopForm::DoWhile]);
        let (counter, in_switch) =
            (self.declare(INT, Storage::Fixed), std::mem::take(&mut self.in_switch));
        self.loops += 1;
        let body = self.block(depth - 1, false);
        (self.loops, self.in_switch) = (self.loops - 1, in_switch);
        self.scope.pop();
        Statement::Loop { attribute, form, counter, bound, body }
    }

    fn switch(&mut self, depth: usize) -> Statement {
        let (selector, in_switch) =
            (self.expr(INT, 1), std::mem::replace(&mut self.in_switch, true));
        let mut values: Vec<i32> = (-1..6).collect();
        self.rng.shuffle(&mut values);
        let count = self.rng.usize(if self.for_fxc { 2 } else { 1 }..4);
        let default = self.rng.usize(..count + 1);
        let arms = (0..count).map(|arm| {
            let labels = if arm == default { 0 } else { self.rng.usize(1..3) };
            (values.drain(..labels).collect(), self.block(depth - 1, true))
        });
        let arms = arms.collect();
        self.in_switch = in_switch;
        Statement::Switch { selector, arms }
    }
}
