//! Random expressions and places.

use super::*;

impl Maker {
    pub(super) fn operation(&mut self, result: Scalar) -> &'static Operation {
        let fitting: Vec<&Operation> = OPERATIONS
            .iter()
            .filter(|op| op.result == result && op.needs <= self.program.dialect.has())
            .collect();
        // The first few of each type are the plain arithmetic, of which real shaders are mostly made.
        let count = if self.chance(3) { 4 } else { fitting.len() };
        self.pick(&fitting[..count])
    }

    fn lanes(&mut self, of: usize, count: usize, is_store: bool) -> Vec<usize> {
        if is_store {
            self.rng.choose_multiple(0..of, count)
        } else {
            (0..count).map(|_| self.rng.usize(..of)).collect()
        }
    }

    /// Some part of `place`. Indices are expressions of `depth`; at depth 0, literals.
    pub(super) fn narrow(&mut self, mut place: Lvalue, is_store: bool, depth: usize) -> Lvalue {
        let mut is_forced = self.program.variables[place.variable].storage == Storage::Buffer;
        while !matches!(place.ty, Type::Vector(_, 1))
            && (std::mem::take(&mut is_forced) || !self.chance(3))
        {
            let parts = self.program.parts(place.ty);
            let (index, count) = (self.rng.usize(..parts.len()), self.rng.usize(1..=parts.len()));
            let is_array = matches!(place.ty, Type::Aggregate(_));
            let may_vary =
                depth > 0 && !(self.for_fxc && (!self.has_bits() || (is_store && !is_array)));
            let (step, ty) = match place.ty {
                _ if self.program.is_struct(place.ty) => (Step::Field(index), parts[index]),
                Type::Vector(scalar, lanes) if !self.chance(4) => {
                    (Step::Swizzle(self.lanes(lanes, count, is_store)), Type::Vector(scalar, count))
                }
                Type::Matrix(rows, columns) if self.chance(3) => {
                    let cells = self
                        .lanes(rows * columns, count, is_store)
                        .into_iter()
                        .map(|cell| (cell / columns, cell % columns));
                    (Step::Elements(cells.collect()), Type::Vector(Scalar::Float, count))
                }
                _ if may_vary && self.rng.bool() => {
                    (Step::Index(self.expr(INT, depth - 1), parts.len()), parts[index])
                }
                _ => (Step::Index(number(index), parts.len()), parts[index]),
            };
            let is_last = matches!(step, Step::Swizzle(_) | Step::Elements(_));
            place.steps.push(step);
            place.ty = ty;
            if is_last {
                break;
            }
        }
        place
    }

    pub(super) fn place_of(&mut self, ty: Type, is_store: bool, depth: usize) -> Option<Lvalue> {
        (0..12).find_map(|_| {
            let variable = if is_store {
                self.writable(|_| true)?
            } else {
                self.scope[self.rng.usize(..self.scope.len())]
            };
            let mut place = self.narrow(self.whole(variable), is_store, depth);
            if let (Type::Vector(have, lanes), Type::Vector(want, count)) = (place.ty, ty)
                && have == want
                && lanes != count
                && (!is_store || count < lanes)
            {
                place.steps.push(Step::Swizzle(self.lanes(lanes, count, is_store)));
                place.ty = ty;
            }
            (place.ty == ty).then_some(place)
        })
    }

    pub(super) fn expr(&mut self, ty: Type, depth: usize) -> Expr {
        let is_leaf = depth == 0 || self.chance(4);
        if is_leaf
            && !self.chance(6)
            && let Some(place) = self.place_of(ty, false, depth)
        {
            return read(place);
        }
        let below = depth.saturating_sub(1);
        let (kind, types) = match ty {
            Type::Aggregate(_) => (ExprKind::Construct, self.program.parts(ty)),
            _ if is_leaf => {
                let bits = self
                    .program
                    .components(ty)
                    .into_iter()
                    .map(|scalar| literal(&mut self.rng, scalar, self.program.dialect));
                (ExprKind::Literal(bits.collect()), Vec::new())
            }
            Type::Matrix(rows, columns) => match self.rng.usize(..4) {
                0 => (ExprKind::Transpose, vec![Type::Matrix(columns, rows)]),
                1 => (ExprKind::Product, vec![Type::Matrix(rows, 2), Type::Matrix(2, columns)]),
                _ => (ExprKind::Construct, self.program.parts(ty)),
            },
            Type::Vector(scalar, lanes) => self.vector_form(scalar, lanes),
        };
        Expr { ty, kind, args: types.into_iter().map(|ty| self.expr(ty, below)).collect() }
    }

    /// The kind of a vector expression, and the types of its arguments.
    fn vector_form(&mut self, scalar: Scalar, lanes: usize) -> (ExprKind, Vec<Type>) {
        let (other, vector) = (self.rng.usize(2..5), |lanes| Type::Vector(scalar, lanes));
        let parameters = |function: &Function| {
            function.parameters.iter().map(|&id| self.program.variables[id].ty).collect::<Vec<_>>()
        };
        let is_callable = |function: &Function| {
            function.is_pure
                && function.result.ty == vector(lanes)
                && !parameters(function).iter().any(|ty| matches!(ty, Type::Aggregate(_)))
        };
        let callee = self
            .program
            .functions
            .iter()
            .position(is_callable)
            .map(|index| (index, parameters(&self.program.functions[index])));
        match (self.rng.usize(..12), scalar, lanes) {
            (0 | 1, _, 2..) => {
                let first = self.rng.usize(1..lanes);
                (
                    ExprKind::Construct,
                    [vec![vector(first)], vec![vector(1); lanes - first]].concat(),
                )
            }
            (2, ..) => (ExprKind::Swizzle(self.lanes(other, lanes, false)), vec![vector(other)]),
            (3, Scalar::Bool, 1) => {
                (if self.rng.bool() { ExprKind::Any } else { ExprKind::All }, vec![vector(other)])
            }
            (0 | 3, Scalar::Float | Scalar::Int | Scalar::Uint, 1) => {
                (ExprKind::Dot, vec![vector(other); 2])
            }
            (3, Scalar::Float, _) if self.rng.bool() => {
                (ExprKind::Product, vec![vector(other), Type::Matrix(other, lanes)])
            }
            (3, Scalar::Float, _) => {
                (ExprKind::Product, vec![Type::Matrix(lanes, other), vector(other)])
            }
            (4 | 5, ..) if let Some((function, types)) = callee => {
                (ExprKind::Call(function), types)
            }
            _ => {
                let operation = self.operation(scalar);
                let narrow = if operation.args.len() == 2 && self.chance(4) {
                    self.rng.usize(..2)
                } else {
                    2
                };
                let types = operation
                    .args
                    .iter()
                    .enumerate()
                    .map(|(at, &arg)| Type::Vector(arg, if at == narrow { 1 } else { lanes }));
                (ExprKind::Operation(operation), types.collect())
            }
        }
    }
}
