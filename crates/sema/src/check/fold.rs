//! Folds each expression whose operands are constants, as it is made.
//!
//! A scalar, vector or matrix is replaced by its value. An array or struct keeps its node, so that a run-time index
//! still finds its variable, and has its value noted beside it.

use ferrofx_base::{Code, Diagnostic, Features, Span, limits};
use ferrofx_ir::types::{Scalar, Type, TypeId};
use smallvec::SmallVec;

use super::expr::{Node, Operand};
use super::numeric::{Element, Shape};
use super::{Checked, Checker};
use crate::constant::{self, Number, Overflow};
use crate::hir::{BinaryOp, Constant, Conversion, Expr, ExprId, ExprKind, Intrinsic, List};
use ferrofx_syntax::ast;

type Numbers = SmallVec<[Number; 4]>;

impl Checker<'_> {
    /// Runs `check`, and also tells whether all that it saw is known at compile time.
    pub(super) fn watch<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        self.watch_value(true, check)
    }

    /// The same. Unless it `needs_constant`, a conversion may be left to lowering, which can warn of it.
    pub(super) fn watch_value<T>(
        &mut self,
        needs_constant: bool,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, bool) {
        let (outer, outer_need) =
            (std::mem::replace(&mut self.reads_variable, false), self.needs_constant);
        self.needs_constant |= needs_constant;
        let result = check(self);
        let is_literal = !self.reads_variable;
        self.reads_variable |= outer;
        self.needs_constant = outer_need;
        (result, is_literal)
    }

    /// The expression's type and value, if it is one number known at compile time.
    pub(super) fn constant(&mut self, expr: ast::ExprId) -> Checked<Option<(Scalar, f64)>> {
        let (operand, is_literal) = self.watch(|checker| checker.expr(expr));
        Ok(self.value_of(operand?, is_literal))
    }

    pub(super) fn value_of(&self, operand: Operand, is_literal: bool) -> Option<(Scalar, f64)> {
        self.number_of(operand, is_literal).map(|(scalar, number)| (scalar, number.as_float()))
    }

    pub(super) fn number_of(&self, operand: Operand, is_literal: bool) -> Option<(Scalar, Number)> {
        let (element, _) = operand.numeric().filter(|(_, shape)| shape.count() == 1)?;
        let number = match operand.node {
            Node::Constant(number) => number,
            Node::Expr(id) => *self.numbers(id).filter(|_| is_literal)?.first()?,
        };
        Some((element.scalar, number))
    }

    /// Direct3D 9's integers are floats, and hold what others cannot: an `int` made of a large `uint` keeps its
    /// value until it is computed with, and one made of a large float is left to its code.
    pub(super) fn converted_number(
        &self,
        number: Number,
        from: Scalar,
        to: Scalar,
    ) -> Option<Number> {
        match number {
            Number::Float(value)
                if is_outside(value, to)
                    && !self.needs_constant
                    && self.dialect.is_fxc()
                    && self.lowering_warns() =>
            {
                None
            }
            _ if !self.profile.has(Features::UNBOUNDED_INTEGERS) => Some(number.convert(from, to)),
            Number::Int(_) | Number::Uint(_) if to == Scalar::Int => {
                Some(Number::Int(number.as_integer() as i64))
            }
            _ => (!number.overflows(to)).then(|| number.convert(from, to)),
        }
    }

    /// The operand for an expression of constants.
    #[inline]
    pub(super) fn folded(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> Option<Operand> {
        let first = match kind {
            ExprKind::Construct(parts) | ExprKind::Intrinsic { arguments: parts, .. } => {
                *self.unit[parts].first()?
            }
            ExprKind::Field { object, .. }
            | ExprKind::Index { object, .. }
            | ExprKind::Swizzle { object, .. } => object,
            ExprKind::Convert(operand)
            | ExprKind::Unary(_, operand)
            | ExprKind::Binary(_, operand, _)
            | ExprKind::Sequence(operand, _)
            | ExprKind::Select { condition: operand, .. } => operand,
            _ => return None,
        };
        let first = self.unit.constant(first)?;
        self.fold(Expr { kind, ty, span }, first)
    }

    fn fold(&mut self, mut expr: Expr, first: Constant) -> Option<Operand> {
        let Expr { ty, span, .. } = expr;
        let value = match (expr.kind, first) {
            (ExprKind::Field { .. } | ExprKind::Index { .. }, _) => self.part(&expr, first)?,
            (ExprKind::Convert(_), Constant::Repeated(..))
                if self.is_aggregate(ty) && self.is_splat(&expr) =>
            {
                first
            }
            _ => {
                let numbers = self.evaluate(&expr).filter(|it| !self.needs_warning(&expr, it))?;
                if let ([number], Some(_)) = (&numbers[..], ty.numeric()) {
                    return Some(Operand::constant(*number, ty, span));
                }
                Constant::Listed(self.store_numbers(&numbers, span)?)
            }
        };
        match (value, ty.numeric_scalar()) {
            (Constant::Repeated(number, from), Some(to)) => {
                return Some(Operand::constant(self.converted_number(number, from, to)?, ty, span));
            }
            (Constant::Listed(list), Some(_)) if list.len() == 1 => {
                return Some(Operand::constant(self.unit[list][0], ty, span));
            }
            (Constant::Listed(list), Some(_)) => expr.kind = ExprKind::Constant(list),
            (_, None) => drop(self.unit.aggregates.insert(self.unit.exprs.next_id(), value)),
        }
        let id = self.unit.exprs.push(expr);
        Some(self.operand(id))
    }

    /// A division by zero, or a root or logarithm of a negative number, is left for lowering to fold. Only that knows
    /// whether the code can run, and so whether to warn.
    fn needs_warning(&self, expr: &Expr, result: &[Number]) -> bool {
        use {Intrinsic::*, ferrofx_ir::Op};
        let may_warn = matches!(
            expr.kind,
            ExprKind::Binary(BinaryOp::Divide, ..)
                | ExprKind::Intrinsic {
                    intrinsic: Single(Op::Sqrt | Op::Rsq | Op::Log2)
                        | Log
                        | Log10
                        | Rcp
                        | Asin
                        | Acos,
                    ..
                }
        );
        may_warn && result.iter().any(|&number| self.is_left_to_lowering(number))
    }

    /// For the result of such an operation.
    pub(super) fn is_left_to_lowering(&self, result: Number) -> bool {
        !result.as_float().is_finite() && self.lowering_warns()
    }

    fn lowering_warns(&self) -> bool {
        self.body.function.is_some()
            && !self.in_static_initialiser
            && !self.knows_model_6()
            && self.profile.has(Features::NANS)
    }

    fn store_numbers(&mut self, numbers: &[Number], span: Span) -> Option<List<Number>> {
        let limit = limits::CONSTANT_COMPONENTS;
        if self.unit.pools.numbers.len() + numbers.len() > limit {
            let message =
                format!("the constants of this file are past the limit of {limit} components");
            self.report(Diagnostic::error(Code::TypeTooLarge, span, message));
            return None;
        }
        Some(self.unit.list(numbers))
    }

    fn is_splat(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Convert(from) if self.count(self.unit[from].ty) == 1)
            && !self.contains_objects(expr.ty)
    }

    /// A field or an element. An index out of range is left for lowering to report.
    fn part(&self, expr: &Expr, whole: Constant) -> Option<Constant> {
        let size = self.count(expr.ty) as usize;
        let start = match expr.kind {
            ExprKind::Index { object, index } => {
                let start = usize::try_from(self.numbers(index)?[0].as_integer())
                    .ok()?
                    .checked_mul(size)?;
                (start < self.count(self.unit[object].ty) as usize).then_some(start)?
            }
            ExprKind::Field { object, index } => {
                let Type::Struct(id) = self.unit.types.get(self.unit[object].ty) else {
                    return None;
                };
                self.unit[id].fields[..index as usize]
                    .iter()
                    .map(|field| self.count(field.ty) as usize)
                    .sum()
            }
            _ => return None,
        };
        Some(match whole {
            Constant::Listed(list) => {
                let start = list.range().start + start;
                Constant::Listed(List::new(start..start + size))
            }
            repeated => repeated,
        })
    }

    fn numbers(&self, id: ExprId) -> Option<Numbers> {
        Some(match (self.unit.constant(id)?, Shape::of(self.unit[id].ty)) {
            (Constant::Listed(list), _) => self.unit[list].into(),
            (Constant::Repeated(number, _), Some((_, shape))) => {
                Numbers::from_elem(number, shape.count().into())
            }
            _ => self.unit.components(id)?.into_iter().map(|(_, number)| number).collect(),
        })
    }

    fn evaluate(&self, expr: &Expr) -> Option<Numbers> {
        let scalar_of = |id: ExprId| self.unit[id].ty.numeric_scalar();
        match expr.kind {
            ExprKind::Swizzle { object, components } => {
                let numbers = self.numbers(object)?;
                Some(components.as_slice().iter().map(|&at| numbers[usize::from(at)]).collect())
            }
            ExprKind::Convert(operand) => self.conversion(operand, expr.ty),
            ExprKind::Construct(parts) => self.construction(&self.unit[parts], expr.ty),
            ExprKind::Unary(op, operand) => {
                let scalar = scalar_of(operand)?;
                Some(
                    self.numbers(operand)?
                        .into_iter()
                        .map(|it| constant::unary(op, scalar, it))
                        .collect(),
                )
            }
            ExprKind::Binary(op, left, right) => {
                let (scalar, right) = (scalar_of(left)?, self.numbers(right)?);
                let pairs = self.numbers(left)?.into_iter().zip(right);
                pairs
                    .map(|(a, b)| {
                        self.fold_binary(op, Element::typed(scalar), [a, b], Overflow::Wraps)
                    })
                    .collect()
            }
            ExprKind::Select { condition, then, otherwise, .. } => {
                let (then, otherwise) = (self.numbers(then)?, self.numbers(otherwise)?);
                let choices = self
                    .numbers(condition)?
                    .into_iter()
                    .cycle()
                    .zip(then.into_iter().zip(otherwise));
                Some(choices.map(|(test, (a, b))| if test.is_true() { a } else { b }).collect())
            }
            ExprKind::Sequence(_, last) => self.numbers(last),
            ExprKind::Intrinsic { intrinsic, arguments } => {
                self.call_value(intrinsic, &self.unit[arguments])
            }
            _ => None,
        }
    }

    fn conversion(&self, operand: ExprId, to: TypeId) -> Option<Numbers> {
        let from = self.unit[operand].ty;
        let (given, wanted) = (self.unit.components(operand)?, self.unit.scalars(to)?);
        let columns = |ty| Shape::of(ty).map_or(1, |(_, shape)| usize::from(shape.size().1));
        let conversion = Conversion::between(&self.unit.types, from, to);
        let source = |at: usize| match conversion {
            Conversion::Splat => 0,
            Conversion::Submatrix => at / columns(to) * columns(from) + at % columns(to),
            Conversion::Prefix | Conversion::ToInterface => at,
        };
        let convert = |(at, to)| {
            given.get(source(at)).and_then(|&(from, it)| self.converted_number(it, from, to))
        };
        wanted.into_iter().enumerate().map(convert).collect()
    }

    fn construction(&self, parts: &[ExprId], ty: TypeId) -> Option<Numbers> {
        if !parts.iter().all(|&part| self.unit.constant(part).is_some()) {
            return None;
        }
        let (mut wanted, mut numbers) = (self.unit.scalars(ty)?.into_iter(), Numbers::new());
        for &part in parts {
            match (self.unit[part].kind, Shape::of(self.unit[part].ty)) {
                (ExprKind::Literal(number), Some((from, Shape::Scalar))) => {
                    numbers.push(self.converted_number(number, from, wanted.next()?)?);
                }
                _ => {
                    for (from, number) in self.unit.components(part)? {
                        numbers.push(self.converted_number(number, from, wanted.next()?)?);
                    }
                }
            }
        }
        Some(numbers)
    }

    fn call_value(&self, intrinsic: Intrinsic, arguments: &[ExprId]) -> Option<Numbers> {
        // Without integers there are no bits to cast, which lowering deals with.
        let is_legacy = !self.profile.has(Features::INTEGERS);
        if is_legacy
            && matches!(intrinsic, Intrinsic::AsInt | Intrinsic::AsUint | Intrinsic::AsFloat)
        {
            return None;
        }
        let values: SmallVec<[Numbers; 3]> =
            arguments.iter().map(|&it| self.numbers(it)).collect::<Option<_>>()?;
        if intrinsic == Intrinsic::Single(ferrofx_ir::Op::RoundEven)
            && self.dialect > ferrofx_base::Dialect::Hlsl2016
        {
            return Some(
                values[0].iter().map(|it| it.as_float().round_ties_even().into()).collect(),
            );
        }
        let typed =
            arguments.iter().zip(&values).map(|(&it, numbers)| (self.unit[it].ty, &numbers[..]));
        constant::intrinsic(intrinsic, &typed.collect::<SmallVec<[_; 3]>>())
    }
}

/// Whether a float is past the range of a 32-bit integer, which lowering warns of.
fn is_outside(value: f64, to: Scalar) -> bool {
    match to {
        Scalar::Int => value < f64::from(i32::MIN) || value > f64::from(i32::MAX),
        Scalar::Uint => value <= -1.0 || value > f64::from(u32::MAX),
        _ => false,
    }
}
