//! The values of variables and states.

use ferrofx_base::{Code, Diagnostic, Features, limits};
use ferrofx_ir::effect::{Expression, Index, Number, Reference, State, Value};
use ferrofx_ir::types::{Majority, Scalar, Type};
use ferrofx_states::{self as states, Kind};

use super::arithmetic::lower_expression;
use super::{Describer, Made, all};
use ferrofx_sema::hir::{self, ExprId, ExprKind, GlobalId, List, Object, Storage};

fn number((scalar, number): (Scalar, hir::Number)) -> Number {
    let scalar = match scalar {
        Scalar::Bool => Scalar::Bool,
        _ if scalar.is_float() => Scalar::Float,
        _ if scalar.is_signed_integer() => Scalar::Int,
        _ => Scalar::Uint,
    };
    Number { scalar, bits: number.bits(scalar) as u32 }
}

impl Describer<'_> {
    pub(super) fn numbers(&self, expr: ExprId) -> Option<Vec<Number>> {
        Some(self.unit.components(expr)?.into_iter().map(number).collect())
    }

    /// The numbers or strings of an initial value.
    pub(super) fn constants(&mut self, expr: ExprId) -> Made<Vec<Value>> {
        let hir::Expr { kind, ty, span } = self.unit[expr];
        match kind {
            ExprKind::String(text) => {
                let text = self.unit.symbols.bytes(text);
                self.spend(text.len() as u64, span)?;
                Some(vec![Value::String(text.into())])
            }
            ExprKind::Construct(parts) if !self.is_numeric(ty) => {
                let parts = all(self.unit[parts].iter().map(|&part| self.constants(part)))?;
                Some(parts.into_iter().flatten().collect())
            }
            ExprKind::Global(id)
                if let Some(value) = self.unit[id].declaration.initialiser
                    && !self.is_numeric(ty) =>
            {
                self.constants(value)
            }
            _ => match self.numbers(expr) {
                Some(numbers) => Some(vec![Value::Numbers(numbers)]),
                None => self.refuse(Diagnostic::error(
                    Code::NotConstant,
                    span,
                    "this value must be a constant",
                )),
            },
        }
    }

    /// The initial value of one object.
    pub(super) fn element(&mut self, expr: ExprId) -> Made<Value> {
        let hir::Expr { kind, ty, span } = self.unit[expr];
        match (kind, self.unit.types.get(ty)) {
            (ExprKind::Null, _) => Some(Value::Null),
            (ExprKind::Object(id), _) if let Object::States(states) = self.unit[id] => {
                self.states(states).map(Value::States)
            }
            (_, Type::Shader(_)) => self.shader(expr, false),
            (_, Type::Struct(_)) => self.reference(expr).map(Value::Reference),
            _ => self.refuse(Diagnostic::error(
                Code::Unnumbered,
                span,
                "an effect's object cannot have this value",
            )),
        }
    }

    pub(super) fn states(&mut self, list: List<hir::State>) -> Made<Vec<State>> {
        all(self.unit[list].iter().map(|state| {
            let kind = states::table(self.profile)[state.id as usize].kind;
            let hir::Expr { ty, span, .. } = self.unit[state.value];
            let value = match kind.is_numeric() {
                true => self.numeric_state(kind, state.value)?,
                false => self.object_state(state.value)?,
            };
            self.spend(0, span)?;
            Some(State {
                id: state.id,
                index: state.index,
                ty,
                is_list: self.is_list(state.value),
                value,
            })
        }))
    }

    fn object_state(&mut self, expr: ExprId) -> Made<Value> {
        match self.unit[expr].kind {
            ExprKind::Null | ExprKind::Literal(_) => Some(Value::Null),
            ExprKind::Object(_) => self.shader(expr, true),
            ExprKind::Global(_) if self.uniform(expr).is_none() => self.shader(expr, true),
            ExprKind::Index { object, .. }
                if matches!(self.unit[object].kind, ExprKind::Global(_))
                    && self.uniform(object).is_none() =>
            {
                self.shader(expr, true)
            }
            _ => self.reference(expr).map(Value::Reference),
        }
    }

    fn numeric_state(&mut self, kind: Kind, expr: ExprId) -> Made<Value> {
        self.spend_on_type(self.unit[expr].ty, 1, self.unit[expr].span)?;
        if let Some(numbers) = self.numbers(expr) {
            return Some(Value::Numbers(numbers));
        }
        // From `fx_4_0` on, a state can follow a variable that needs no conversion.
        let is_float = self.unit[expr].ty.numeric_scalar().is_some_and(Scalar::is_float);
        let is_direct = !self.profile.has(Features::REGISTER_SETS)
            && is_float == matches!(kind, Kind::Floats(_))
            && match self.unit[expr].kind {
                ExprKind::Index { object, index } => {
                    self.array(object).is_some()
                        && (self.uniform(index).is_some() || self.numbers(index).is_some())
                }
                _ => self.uniform(expr).is_some(),
            };
        Some(match is_direct {
            true => Value::Reference(self.reference(expr)?),
            false => Value::Expression(self.expression(expr)?),
        })
    }

    fn uniform(&self, expr: ExprId) -> Option<GlobalId> {
        match self.unit[expr].kind {
            ExprKind::Global(id) if self.unit[id].storage == Storage::Uniform => Some(id),
            _ => None,
        }
    }

    /// A uniform array, with its length.
    fn array(&self, expr: ExprId) -> Option<(GlobalId, u32)> {
        match self.unit.types.get(self.unit[expr].ty) {
            Type::Array { length, .. } => Some((self.uniform(expr)?, length)),
            _ => None,
        }
    }

    pub(super) fn reference(&mut self, expr: ExprId) -> Made<Reference> {
        let reference = self.find_reference(expr)?;
        self.spend(reference.variable.len() as u64, self.unit[expr].span)?;
        Some(reference)
    }

    fn find_reference(&mut self, expr: ExprId) -> Made<Reference> {
        let name = |id: GlobalId| self.unit.name(self.unit[id].declaration.name);
        let span = self.unit[expr].span;
        if let Some(id) = self.uniform(expr) {
            return Some(Reference { variable: name(id), index: Index::None });
        }
        if let ExprKind::Index { object, index } = self.unit[expr].kind
            && let Some((id, length)) = self.array(object)
        {
            let variable = name(id);
            let index = match (self.numbers(index).as_deref(), self.uniform(index)) {
                (Some(&[at]), _) if at.bits < length => Index::Constant(at.bits),
                (Some(_), _) => {
                    let message =
                        format!("the index is past the {length} elements of `{variable}`");
                    return self.refuse(Diagnostic::error(Code::IndexOutOfRange, span, message));
                }
                (None, Some(index)) if !self.profile.has(Features::REGISTER_SETS) => {
                    Index::Variable(name(index))
                }
                (None, _) => Index::Expression(self.expression(index)?),
            };
            return Some(Reference { variable, index });
        }
        self.refuse(Diagnostic::error(
            Code::Unnumbered,
            span,
            "expected a uniform variable, or one element of one",
        ))
    }

    fn is_list(&self, expr: ExprId) -> bool {
        let hir::Expr { kind, ty, .. } = self.unit[expr];
        matches!((kind, self.unit.types.get(ty)), (ExprKind::Construct(_), Type::Array { .. }))
    }

    /// Where FXC has an expression write each component. In `fx_2_0` each element of an array
    /// starts a register. A matrix has one for each column, unless it is a row-major element.
    fn output_places(&self, expr: ExprId) -> impl Fn(u32) -> u32 + Sync + use<> {
        let ty = self.unit[expr].ty;
        let is_flat = self.is_list(expr) || !self.profile.has(Features::REGISTER_SETS);
        let element = if is_flat { ty } else { self.unit.types.innermost(ty).0 };
        let (rows, columns, by_rows) = match element.numeric() {
            Some(Type::Matrix { rows, columns, majority, .. }) => {
                (rows, columns, element != ty && majority == Majority::Row)
            }
            Some(Type::Vector(_, lanes)) => (1, lanes, true),
            Some(_) => (1, 1, true),
            None => (1, 4, true),
        };
        let (rows, columns) = (u32::from(rows), u32::from(columns));
        move |component| {
            let (row, column) = (component / columns, component % columns);
            match by_rows {
                true => 4 * row + column,
                false => 4 * (row / rows * columns + column) + row % rows,
            }
        }
    }

    fn expression(&mut self, expr: ExprId) -> Made<Expression> {
        let hir::Expr { ty, span, .. } = self.unit[expr];
        self.count_program(span)?;
        let code =
            match lower_expression(self.unit, expr, self.output_places(expr), self.diagnostics) {
                Ok(code) => Box::new(code),
                Err(error) => return self.refuse(error),
            };
        let inputs = code.interface.resources.iter().filter_map(|it| it.kind.constants());
        let input_bytes: u64 = inputs.map(|buffer| u64::from(buffer.bytes)).sum();
        self.spend(input_bytes + code.bodies[0].insts.len() as u64 * limits::EFFECT_RECORD, span)?;
        Some(Expression { code, ty, span })
    }
}
