//! Makes a program from a seed.

mod expression;
mod statement;

use fastrand::Rng;

use super::operations::{OPERATIONS, Operation};
use super::program::*;

const INT: Type = Type::Vector(Scalar::Int, 1);
const BOOL: Type = Type::Vector(Scalar::Bool, 1);
const EDGES: [u32; 10] =
    [0x7fff_ffff, 0x8000_0000, 0x8000_0001, u32::MAX, 0xffff, 0x1_0000, 255, 31, 32, 0x5555_5555];

/// With `for_fxc`, the program leaves out what FXC's optimiser refuses.
pub fn program(seed: u64, dialect: Dialect, for_fxc: bool) -> Program {
    let input = |scalar| Variable { ty: Type::Vector(scalar, 4), storage: Storage::Fixed };
    let variables = [Scalar::Float, Scalar::Float, Scalar::Int, Scalar::Int].map(input).into();
    let program = Program {
        dialect,
        is_2021: false,
        aggregates: Vec::new(),
        variables,
        functions: Vec::new(),
        entry: Vec::new(),
    };
    let (rng, scope) = (Rng::with_seed(seed), (0..INPUTS).collect());
    Maker {
        rng,
        program,
        for_fxc,
        scope,
        returns: None,
        is_pure: false,
        loops: 0,
        in_switch: false,
        budget: 0,
    }
    .make()
}

pub fn inputs(rng: &mut Rng, dialect: Dialect) -> Inputs {
    std::array::from_fn(|index| {
        [(); 4].map(|()| literal(rng, if index < 2 { Scalar::Float } else { Scalar::Int }, dialect))
    })
}

fn literal(rng: &mut Rng, scalar: Scalar, dialect: Dialect) -> u32 {
    match scalar {
        Scalar::Bool => rng.u32(..2),
        Scalar::Float if rng.bool() => (rng.i32(-1..3) as f32).to_bits(),
        Scalar::Float => (rng.i32(-8..=8) as f32 / 2.0).to_bits(),
        _ if !dialect.is_legacy() && rng.u32(..6) == 0 => EDGES[rng.usize(..EDGES.len())],
        Scalar::Int => rng.i32(-4..8) as u32,
        Scalar::Uint => rng.u32(..17),
    }
}

struct Maker {
    rng: Rng,
    program: Program,
    for_fxc: bool,
    scope: Vec<usize>,
    /// Of the function that is being made; None in the entry.
    returns: Option<Type>,
    is_pure: bool,
    loops: usize,
    in_switch: bool,
    /// Statements that the function may still have.
    budget: usize,
}

impl Maker {
    fn make(mut self) -> Program {
        for _ in 0..self.rng.usize(..4) {
            let aggregate = match self.rng.bool() {
                true => Aggregate::Array(self.small_type(), self.rng.usize(2..5)),
                false => Aggregate::Struct(
                    (0..self.rng.usize(1..4)).map(|_| self.small_type()).collect(),
                ),
            };
            self.program.aggregates.push(aggregate);
        }
        let mut entry: Vec<Statement> =
            (0..self.rng.usize(..3)).flat_map(|_| self.global()).collect();
        for _ in 0..self.rng.usize(..4) {
            let function = self.function();
            self.program.functions.push(function);
        }
        (self.returns, self.is_pure, self.budget) = (None, false, self.rng.usize(4..24));
        while self.budget > 0 {
            entry.push(self.statement(3));
        }
        for variable in self.scope.clone().into_iter().skip(INPUTS) {
            let leaves = self.leaves(self.whole(variable));
            entry.extend(leaves.into_iter().map(|place| Statement::Observe(read(place))));
        }
        Program { entry, ..self.program }
    }

    fn has_bits(&self) -> bool {
        !self.program.dialect.is_legacy()
    }

    fn chance(&mut self, one_in: u32) -> bool {
        self.rng.u32(..one_in) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn vector_type(&mut self) -> Type {
        let scalars = [
            Scalar::Float,
            Scalar::Float,
            Scalar::Float,
            Scalar::Int,
            Scalar::Int,
            Scalar::Bool,
            Scalar::Uint,
            Scalar::Uint,
        ];
        Type::Vector(
            self.pick(&scalars[..if self.has_bits() { 8 } else { 6 }]),
            self.rng.usize(1..5),
        )
    }

    fn any_type(&mut self) -> Type {
        match self.rng.usize(..8) {
            0 => Type::Matrix(self.rng.usize(2..5), self.rng.usize(2..5)),
            1 | 2 if !self.program.aggregates.is_empty() => {
                Type::Aggregate(self.rng.usize(..self.program.aggregates.len()))
            }
            _ => self.vector_type(),
        }
    }

    fn small_type(&mut self) -> Type {
        let ty = self.any_type();
        if self.program.components(ty).len() <= if self.has_bits() { 12 } else { 4 } {
            ty
        } else {
            self.vector_type()
        }
    }

    fn declare(&mut self, ty: Type, storage: Storage) -> usize {
        self.program.variables.push(Variable { ty, storage });
        self.scope.push(self.program.variables.len() - 1);
        self.program.variables.len() - 1
    }

    fn whole(&self, variable: usize) -> Lvalue {
        Lvalue { variable, steps: Vec::new(), ty: self.program.variables[variable].ty }
    }

    /// Declares a global, and returns what fills it.
    fn global(&mut self) -> Vec<Statement> {
        let has_buffer =
            self.program.variables.iter().any(|variable| variable.storage == Storage::Buffer);
        let (mut ty, storage) =
            match self.rng.usize(..if self.program.dialect.is_compute() { 3 } else { 1 }) {
                1 if !has_buffer => (self.small_type(), Storage::Buffer),
                2 => (self.any_type(), Storage::GroupShared),
                _ => (self.any_type(), Storage::Static),
            };
        if storage == Storage::Buffer {
            let element = if matches!(ty, Type::Aggregate(_)) && !self.program.is_struct(ty) {
                self.vector_type()
            } else {
                ty
            };
            self.program.aggregates.push(Aggregate::Array(element, 3));
            ty = Type::Aggregate(self.program.aggregates.len() - 1);
        }
        let leaves =
            self.leaves(Lvalue { variable: self.program.variables.len(), steps: Vec::new(), ty });
        let filling = leaves
            .into_iter()
            .map(|place| Statement::Assign(place.clone(), None, self.expr(place.ty, 0)))
            .collect();
        self.declare(ty, storage);
        filling
    }

    /// The vectors that make up a place.
    fn leaves(&self, place: Lvalue) -> Vec<Lvalue> {
        if let Type::Vector(..) = place.ty {
            return vec![place];
        }
        let parts = self.program.parts(place.ty);
        let inner = parts.iter().enumerate().map(|(index, &ty)| {
            let step = if self.program.is_struct(place.ty) {
                Step::Field(index)
            } else {
                Step::Index(number(index), parts.len())
            };
            Lvalue {
                variable: place.variable,
                steps: place.steps.iter().cloned().chain([step]).collect(),
                ty,
            }
        });
        inner.flat_map(|inner| self.leaves(inner)).collect()
    }

    fn function(&mut self) -> Function {
        let outer = self.scope.len();
        let returns = Some(self.any_type())
            .filter(|&ty| !matches!(ty, Type::Aggregate(_)) || self.program.is_struct(ty));
        let returns = returns.unwrap_or(INT);
        (self.returns, self.is_pure, self.budget) =
            (Some(returns), self.chance(3), self.rng.usize(1..9));
        let modes =
            &[Storage::In, Storage::InOut, Storage::Out][..if self.is_pure { 1 } else { 3 }];
        let mut body = Vec::new();
        let parameters = (0..self.rng.usize(1..4)).map(|_| {
            let (ty, mode) = (self.any_type(), self.pick(modes));
            let leaves = self.leaves(Lvalue {
                variable: self.program.variables.len(),
                steps: Vec::new(),
                ty,
            });
            for place in leaves.into_iter().filter(|_| mode == Storage::Out) {
                body.push(Statement::Assign(place.clone(), None, self.expr(place.ty, 1)));
            }
            self.declare(ty, mode)
        });
        let parameters = parameters.collect();
        while self.budget > 0 {
            body.push(self.statement(2));
        }
        let result = self.value(returns, 2, &mut body);
        self.scope.truncate(outer);
        Function { parameters, body, result, is_pure: self.is_pure }
    }

    /// An expression that is no initialiser list. It may need a declaration, which goes in `before`.
    fn value(&mut self, ty: Type, depth: usize, before: &mut Vec<Statement>) -> Expr {
        let expr = self.expr(ty, depth);
        if is_list(&expr) { read(self.temporary(expr, before)) } else { expr }
    }

    fn temporary(&mut self, expr: Expr, before: &mut Vec<Statement>) -> Lvalue {
        let variable = self.declare(expr.ty, Storage::Local);
        before.push(Statement::Declare(variable, expr));
        self.whole(variable)
    }
}

fn is_list(expr: &Expr) -> bool {
    matches!((expr.ty, &expr.kind), (Type::Aggregate(_), ExprKind::Construct))
}

fn number(value: usize) -> Expr {
    Expr { ty: INT, kind: ExprKind::Literal(vec![value as u32]), args: Vec::new() }
}

fn read(place: Lvalue) -> Expr {
    Expr { ty: place.ty, kind: ExprKind::Read(place), args: Vec::new() }
}
