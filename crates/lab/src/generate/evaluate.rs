//! What a program must give, worked out from its tree alone.
//!
//! A compiler may reorder and fuse float arithmetic. So a run counts only if every float in it is a small multiple of
//! 1/16: sums and products of those are exact in any order.

use super::operations::Operation;
use super::program::*;

const LARGEST: f32 = 128.0;
pub const PRIME: u32 = 65521;

enum Flow {
    Next,
    Break,
    Continue,
    Return(Vec<u32>),
}

/// The four floats that the shader writes, or None if these inputs make it inexact or undefined.
pub fn evaluate(program: &Program, inputs: &Inputs) -> Option<[f32; 4]> {
    let mut values: Vec<Vec<u32>> = program
        .variables
        .iter()
        .map(|variable| vec![0; program.components(variable.ty).len()])
        .collect();
    values.iter_mut().zip(inputs).for_each(|(value, input)| *value = input.to_vec());
    let mut machine = Machine { program, values, hash: [0; 4], fraction: [0.0; 4] };
    machine.block(&program.entry)?;
    Some(if program.dialect.is_legacy() {
        machine.fraction
    } else {
        machine.hash.map(|hash| (hash % PRIME) as f32)
    })
}

struct Machine<'a> {
    program: &'a Program,
    /// Nothing recurses, so each variable has one home.
    values: Vec<Vec<u32>>,
    hash: [u32; 4],
    fraction: [f32; 4],
}

impl Machine<'_> {
    fn block(&mut self, statements: &[Statement]) -> Option<Flow> {
        for statement in statements {
            match self.statement(statement)? {
                Flow::Next => {}
                flow => return Some(flow),
            }
        }
        Some(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Option<Flow> {
        match statement {
            Statement::Declare(variable, value) => self.values[*variable] = self.expr(value)?,
            Statement::Assign(place, operation, value) => {
                let (cells, value) = (self.cells(place)?, self.expr(value)?);
                let stored = match operation {
                    Some(operation) => self.apply(
                        operation,
                        &[self.load(place.variable, &cells), value],
                        cells.len(),
                    )?,
                    None => value,
                };
                self.check(place.ty, &stored)?;
                self.store(place.variable, &cells, &stored);
            }
            Statement::Observe(value) => self.observe(value)?,
            Statement::Call { function, args, result } => {
                self.values[*result] = self.call(*function, args)?
            }
            Statement::If { condition, yes, no, .. } => {
                return if self.expr(condition)?[0] != 0 {
                    self.block(yes)
                } else {
                    self.block(no)
                };
            }
            Statement::Loop { form, counter, bound, body, .. } => {
                return self.repeat(*form, *counter, bound, body);
            }
            Statement::Switch { selector, arms } => {
                let selector = self.expr(selector)?[0] as i32;
                let arm = arms
                    .iter()
                    .find(|arm| arm.0.contains(&selector))
                    .or(arms.iter().find(|arm| arm.0.is_empty()));
                let flow = self.block(arm.map_or(&[], |arm| &arm.1))?;
                return Some(if let Flow::Break = flow { Flow::Next } else { flow });
            }
            Statement::Break => return Some(Flow::Break),
            Statement::Continue => return Some(Flow::Continue),
            Statement::Return(None) => return Some(Flow::Return(Vec::new())),
            Statement::Return(Some(value)) => return self.expr(value).map(Flow::Return),
        }
        Some(Flow::Next)
    }

    fn repeat(
        &mut self,
        form: LoopForm,
        counter: usize,
        bound: &Expr,
        body: &[Statement],
    ) -> Option<Flow> {
        for iteration in 0.. {
            if (iteration > 0 || form != LoopForm::DoWhile)
                && iteration >= (self.expr(bound)?[0] as i32).min(4)
            {
                break;
            }
            self.values[counter] = vec![iteration as u32];
            match self.block(body)? {
                Flow::Break => break,
                Flow::Next | Flow::Continue => {}
                flow @ Flow::Return(_) => return Some(flow),
            }
        }
        Some(Flow::Next)
    }

    fn observe(&mut self, value: &Expr) -> Option<()> {
        let (lanes, scalar) = (self.expr(value)?, self.program.components(value.ty)[0]);
        for at in 0..4 {
            let bits = lanes[at % lanes.len()];
            let number =
                if scalar == Scalar::Float { f32::from_bits(bits) } else { bits as i32 as f32 };
            let word = if scalar == Scalar::Float { (number * 16.0) as i32 as u32 } else { bits };
            self.hash[at] = self.hash[at].wrapping_mul(31).wrapping_add(word);
            let mixed = self.fraction[at] * 3.0 + number / 256.0;
            self.fraction[at] = mixed - mixed.floor();
        }
        Some(())
    }

    /// Arguments are copied in before the body runs, and out after it.
    fn call(&mut self, function: usize, args: &[Argument]) -> Option<Vec<u32>> {
        let function = &self.program.functions[function];
        let mut passed = Vec::new();
        for arg in args {
            passed.push(match arg {
                Argument::Value(value) => self.expr(value)?,
                Argument::Reference(place) => self.read(place)?,
            });
        }
        function
            .parameters
            .iter()
            .zip(passed)
            .for_each(|(&parameter, value)| self.values[parameter] = value);
        let result = if let Flow::Return(value) = self.block(&function.body)? {
            value
        } else {
            self.expr(&function.result)?
        };
        for (&parameter, arg) in function.parameters.iter().zip(args) {
            if let Argument::Reference(place) = arg {
                let cells = self.cells(place)?;
                self.store(place.variable, &cells, &self.values[parameter].clone());
            }
        }
        Some(result)
    }

    /// Which components of its variable a place is.
    fn cells(&mut self, place: &Lvalue) -> Option<Vec<usize>> {
        let mut ty = self.program.variables[place.variable].ty;
        let mut cells: Vec<usize> = (0..self.values[place.variable].len()).collect();
        for step in &place.steps {
            let parts = self.program.parts(ty);
            let part = match step {
                Step::Field(field) => *field,
                Step::Index(index, length) => {
                    (self.expr(index)?[0] as i32).clamp(0, *length as i32 - 1) as usize
                }
                Step::Swizzle(lanes) => {
                    cells = lanes.iter().map(|&lane| cells[lane]).collect();
                    continue;
                }
                Step::Elements(elements) => {
                    let columns = cells.len() / parts.len();
                    cells = elements
                        .iter()
                        .map(|&(row, column)| cells[row * columns + column])
                        .collect();
                    continue;
                }
            };
            let size = |ty: &Type| self.program.components(*ty).len();
            ty = parts[part];
            cells = cells[parts[..part].iter().map(size).sum()..][..size(&ty)].to_vec();
        }
        Some(cells)
    }

    fn load(&self, variable: usize, cells: &[usize]) -> Vec<u32> {
        cells.iter().map(|&cell| self.values[variable][cell]).collect()
    }

    fn read(&mut self, place: &Lvalue) -> Option<Vec<u32>> {
        self.cells(place).map(|cells| self.load(place.variable, &cells))
    }

    fn store(&mut self, variable: usize, cells: &[usize], value: &[u32]) {
        cells.iter().zip(value).for_each(|(&cell, &bits)| self.values[variable][cell] = bits);
    }

    fn apply(&self, operation: &Operation, args: &[Vec<u32>], lanes: usize) -> Option<Vec<u32>> {
        let lane = |at: usize| {
            std::array::from_fn(|arg| args.get(arg).map_or(0, |arg| arg[at % arg.len()]))
        };
        (0..lanes).map(|at| (operation.apply)(lane(at))).collect()
    }

    fn check(&self, ty: Type, value: &[u32]) -> Option<()> {
        let is_exact = |(scalar, &bits): (Scalar, &u32)| match scalar {
            Scalar::Float => {
                f32::from_bits(bits).abs() <= LARGEST
                    && (f32::from_bits(bits) * 16.0).fract() == 0.0
            }
            Scalar::Int if self.program.dialect.is_legacy() => (bits as i32).unsigned_abs() <= 1000,
            _ => true,
        };
        self.program.components(ty).into_iter().zip(value).all(is_exact).then_some(())
    }

    fn expr(&mut self, expr: &Expr) -> Option<Vec<u32>> {
        if let ExprKind::Call(function) = expr.kind {
            return self.call(
                function,
                &expr.args.iter().cloned().map(Argument::Value).collect::<Vec<_>>(),
            );
        }
        let args: Vec<Vec<u32>> =
            expr.args.iter().map(|arg| self.expr(arg)).collect::<Option<_>>()?;
        let count = self.program.components(expr.ty).len();
        let value = match &expr.kind {
            ExprKind::Literal(bits) => bits.clone(),
            ExprKind::Read(place) => self.read(place)?,
            ExprKind::Operation(it) if differs_on_literals(it, expr, &args) => return None,
            ExprKind::Operation(operation) => self.apply(operation, &args, count)?,
            ExprKind::Construct | ExprKind::Call(_) => args.concat(),
            ExprKind::Swizzle(lanes) => lanes.iter().map(|&lane| args[0][lane]).collect(),
            ExprKind::Any => vec![u32::from(args[0].contains(&1))],
            ExprKind::All => vec![u32::from(!args[0].contains(&0))],
            ExprKind::Dot if expr.ty != Type::Vector(Scalar::Float, 1) => {
                vec![
                    args[0]
                        .iter()
                        .zip(&args[1])
                        .fold(0u32, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b))),
                ]
            }
            ExprKind::Dot | ExprKind::Product => {
                let inner = self.program.parts(expr.args[1].ty).len();
                let (columns, at) = (args[1].len() / inner, |arg: usize, cell: usize| {
                    f32::from_bits(args[arg][cell])
                });
                let cell = |cell: usize| {
                    (0..inner)
                        .map(|k| {
                            at(0, cell / columns * inner + k) * at(1, k * columns + cell % columns)
                        })
                        .sum()
                };
                (0..count).map(cell).map(f32::to_bits).collect()
            }
            ExprKind::Transpose => {
                let rows = self.program.parts(expr.ty).len();
                (0..count)
                    .map(|cell| args[0][cell % (count / rows) * rows + cell / (count / rows)])
                    .collect()
            }
        };
        self.check(expr.ty, &value).map(|()| value)
    }
}

/// On literals, signed arithmetic does not wrap and a half is not rounded to the even number.
fn differs_on_literals(operation: &Operation, expr: &Expr, args: &[Vec<u32>]) -> bool {
    fn is_constant(expr: &Expr) -> bool {
        !matches!(expr.kind, ExprKind::Read(_) | ExprKind::Call(_))
            && expr.args.iter().all(is_constant)
    }
    let may_overflow = expr.ty == Type::Vector(Scalar::Int, 1)
        && args.iter().flatten().any(|&bits| i16::try_from(bits as i32).is_err());
    (may_overflow || operation.text.starts_with("round")) && is_constant(expr)
}
