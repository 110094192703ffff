//! The walk over expressions.

use ferrofx_base::Code;
use ferrofx_ir::types::{Scalar, Type, TypeId};
use ferrofx_ir::{Kind, Operand, Ty, whole};

use super::place::Access;
use super::value::kind_of;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{BinaryOp, Expr, ExprId, ExprKind, Number};

impl Lowerer<'_, '_> {
    /// The components of an expression's value.
    pub(super) fn rvalue(&mut self, id: ExprId) -> Result<Vec<Operand>> {
        let start = self.stack.len();
        self.eval(id)?;
        Ok(self.stack.split_off(start))
    }

    /// The value of a scalar or vector.
    pub(super) fn vector(&mut self, id: ExprId) -> Result<Operand> {
        let start = self.stack.len();
        self.eval(id)?;
        Ok(self.pop(self.stack.len() - start))
    }

    pub(super) fn eval_for_effect(&mut self, id: ExprId) -> Result<()> {
        let start = self.stack.len();
        self.eval(id)?;
        self.stack.truncate(start);
        Ok(())
    }

    /// Pushes the value of an expression.
    pub(super) fn eval(&mut self, mut id: ExprId) -> Result<()> {
        let (unit, waiting) = (self.unit, self.pending.len());
        self.descend(unit[id].span)?;
        while let Some(operand) = self.begin_link(&unit[id])? {
            self.pending.push(id);
            id = operand;
        }
        self.primary(id)?;
        while self.pending.len() > waiting
            && let Some(link) = self.pending.pop()
        {
            self.end_link(&unit[link])?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// For a link of a chain, does what comes before the operand that continues it, and returns that.
    #[inline]
    fn begin_link(&mut self, expr: &Expr) -> Result<Option<ExprId>> {
        match expr.kind {
            ExprKind::Select { condition, then, otherwise } => {
                self.eval(condition)?;
                self.conditions += 1;
                self.eval(then)?;
                Ok(Some(otherwise))
            }
            ExprKind::Convert(_) if self.is_interface(expr.ty) => Ok(None),
            _ => Ok(expr.chained_operand()),
        }
    }

    fn is_interface(&self, ty: TypeId) -> bool {
        ty > TypeId::VOID && matches!(self.unit.types.get(ty), Type::Interface(_))
    }

    fn end_link(&mut self, expr: &Expr) -> Result<()> {
        let unit = self.unit;
        match expr.kind {
            ExprKind::Binary(op, left, right) => {
                let guards = u32::from(matches!(op, BinaryOp::And | BinaryOp::Or));
                self.conditions += guards;
                self.eval(right)?;
                self.conditions -= guards;
                self.builder.locate(expr.span);
                self.apply_binary(op, unit[left].ty, expr.span)
            }
            ExprKind::Sequence(left, right) => {
                self.stack.truncate(self.stack.len() - self.components(unit[left].ty));
                self.eval(right)
            }
            ExprKind::Convert(operand) => {
                self.afford(expr.ty, expr.span)?;
                self.enter(expr);
                self.convert(unit[operand].ty, expr.ty);
                self.check_doubles(expr)
            }
            ExprKind::Select { condition, .. } => {
                self.conditions -= 1;
                self.enter(expr);
                self.apply_select(unit[condition].ty, expr.ty);
                Ok(())
            }
            _ => unreachable!("{:?} is no link of a chain", expr.kind),
        }
    }

    fn check_doubles(&self, expr: &Expr) -> Result<()> {
        let is_double = expr.ty.numeric_scalar() == Some(Scalar::Double);
        let start = || self.stack.len() - self.components(expr.ty);
        if is_double && !self.profile.at_least(5, 0) && !self.is_constant_from(start()) {
            return Err(self.lacks(Code::DoublesUnsupported, expr.span, "doubles"));
        }
        Ok(())
    }

    fn primary(&mut self, id: ExprId) -> Result<()> {
        let unit = self.unit;
        let expr = &unit[id];
        match expr.kind {
            ExprKind::Literal(number) => {
                let lane = self.literal(number, expr.ty);
                self.stack.resize(self.stack.len() + self.components(expr.ty), lane);
                Ok(())
            }
            ExprKind::Constant(numbers) => {
                for &number in &unit[numbers] {
                    let lane = self.literal(number, expr.ty);
                    self.stack.push(lane);
                }
                Ok(())
            }
            ExprKind::String(_) | ExprKind::Null | ExprKind::Object(_) => {
                self.stack.push(Operand::undefined(Ty::INT));
                Ok(())
            }
            ExprKind::Convert(operand) => self.instance(operand),
            ExprKind::Construct(arguments) => self.eval_construct(expr, &unit[arguments]),
            ExprKind::Unary(op, operand) => {
                self.eval(operand)?;
                self.enter(expr);
                self.apply_unary(op, expr.ty, expr.span)
            }
            ExprKind::Assign { target, value } => self.assign(expr, target, value),
            ExprKind::Update { op, target, value, yields_old } => {
                self.update(expr, op, [target, value], yields_old)
            }
            ExprKind::Call { function, arguments } => self.call(expr, function, &unit[arguments]),
            ExprKind::Intrinsic { intrinsic, arguments } => {
                self.intrinsic(expr, intrinsic, &unit[arguments])
            }
            ExprKind::Method { method, object, arguments } => {
                self.method(expr, method, object, arguments)
            }
            _ => self.read(id),
        }
    }

    /// One component of a value of the numeric type `ty`.
    fn literal(&mut self, number: Number, ty: TypeId) -> Operand {
        let scalar = ty.numeric_scalar().unwrap_or(Scalar::Int);
        let bits = match kind_of(scalar) {
            Kind::Int if self.profile.is_d3d9() => whole::encode(number.as_integer()),
            _ => number.bits(scalar),
        };
        self.constant(kind_of(scalar), bits)
    }

    fn eval_construct(&mut self, expr: &Expr, arguments: &[ExprId]) -> Result<()> {
        let start = self.stack.len();
        for &argument in arguments {
            self.eval(argument)?;
        }
        self.enter(expr);
        self.construct(expr.ty, arguments, start);
        self.check_doubles(expr)
    }

    fn read(&mut self, id: ExprId) -> Result<()> {
        let place = self.place(id, Access::Read)?;
        self.load(&place, self.unit[id].span)
    }

    fn assign(&mut self, expr: &Expr, target: ExprId, value: ExprId) -> Result<()> {
        let place = self.place(target, Access::Write)?;
        self.eval(value)?;
        self.store(&place, expr.span)
    }

    /// As in FXC, the value is evaluated before the target.
    fn update(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        [target, value]: [ExprId; 2],
        yields_old: bool,
    ) -> Result<()> {
        let (start, working) = (self.stack.len(), self.unit[value].ty);
        let place = self.place(target, Access::Write)?;
        self.eval(value)?;
        let old = self.stack.len();
        self.load(&place, expr.span)?;
        let new = self.stack.len();
        self.stack.extend_from_within(old..);
        self.enter(expr);
        self.convert(place.ty, working);
        self.stack.extend_from_within(start..old);
        self.apply_binary(op, working, expr.span)?;
        self.convert(working, place.ty);
        self.store(&place, expr.span)?;
        self.stack.copy_within(if yields_old { old..new } else { new..2 * new - old }, start);
        self.stack.truncate(start + new - old);
        Ok(())
    }

    /// Pops a value of type `ty` into the place `output`, which may have another type.
    pub(super) fn store_output(&mut self, output: ExprId, ty: TypeId) -> Result<()> {
        let start = self.stack.len() - self.components(ty);
        let place = self.place(output, Access::Write)?;
        self.convert(ty, place.ty);
        self.store(&place, self.unit[output].span)?;
        self.stack.truncate(start);
        Ok(())
    }
}
