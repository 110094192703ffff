//! DXC's rules for literals and operators.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Dialect, Span};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_syntax::ast::{self, BinaryOp, FloatSuffix, IntSuffix};

use crate::check::expr::{Node, Operand};
use crate::check::numeric::Shape;
use crate::check::{Checked, Checker, refuse};
use crate::constant::{self, Overflow};
use crate::hir::{ExprId, ExprKind, Number, UnaryOp};

const BOOL: TypeId = TypeId::scalar(Scalar::Bool);

/// How deep an operand is searched for a reason to evaluate it only if it is chosen.
const PLAIN_DEPTH: u32 = 5;

/// An integer without a type is computed in 64 bits. If left alone it has the first of these types that holds it.
fn untyped_integer(value: i128, span: Span) -> Operand {
    let types = [Scalar::Int, Scalar::Uint, Scalar::Int64];
    let scalar = types
        .into_iter()
        .find(|&it| Number::wrapped(it, value).as_integer() == value)
        .unwrap_or(Scalar::Uint64);
    Operand::constant(Number::wrapped(scalar, value), TypeId::scalar(scalar), span).untyped_if(true)
}

fn as_untyped_integer(operand: Operand) -> Option<Number> {
    match (operand.node, operand.numeric()?) {
        (Node::Constant(number), (element, Shape::Scalar))
            if element.is_untyped && !element.scalar.is_float() =>
        {
            Some(number)
        }
        _ => None,
    }
}

/// DXC computes with a `float` as a `float`, where FXC keeps a double until the end.
pub(in crate::check) fn rounded(mut operand: Operand) -> Operand {
    if let Node::Constant(Number::Float(value)) = &mut operand.node
        && !operand.is_untyped
        && operand.ty.numeric_scalar() != Some(Scalar::Double)
    {
        *value = (*value as f32).into();
    }
    operand
}

impl Checker<'_> {
    pub fn newer_integer(&mut self, value: u64, suffix: IntSuffix, span: Span) -> Operand {
        let scalar = match suffix {
            IntSuffix::None if self.dialect < Dialect::Hlsl202x => {
                return untyped_integer(value.into(), span);
            }
            IntSuffix::Long | IntSuffix::Unsigned | IntSuffix::UnsignedLong
                if self.dialect < Dialect::Hlsl202x =>
            {
                if u32::try_from(value).is_err() {
                    self.warn(
                        Code::Advice,
                        span,
                        "as in DXC, this has 32 bits; `ll` or `ull` makes 64",
                    );
                }
                if suffix.is_unsigned() { Scalar::Uint } else { Scalar::Int }
            }
            IntSuffix::None if i32::try_from(value).is_ok() => Scalar::Int,
            IntSuffix::Unsigned if u32::try_from(value).is_ok() => Scalar::Uint,
            IntSuffix::None | IntSuffix::Long | IntSuffix::LongLong
                if i64::try_from(value).is_ok() =>
            {
                Scalar::Int64
            }
            _ => Scalar::Uint64,
        };
        Operand::constant(Number::wrapped(scalar, value.into()), TypeId::scalar(scalar), span)
    }

    pub fn newer_float(&self, value: f64, suffix: FloatSuffix, span: Span) -> Operand {
        let scalar = match suffix {
            FloatSuffix::None | FloatSuffix::Float => Scalar::Float,
            FloatSuffix::Half if self.flags.contains(CompileFlags::ENABLE_16BIT_TYPES) => {
                Scalar::Float16
            }
            FloatSuffix::Half if self.dialect >= Dialect::Hlsl202x => Scalar::Half,
            FloatSuffix::Half => Scalar::Float,
            FloatSuffix::Double => Scalar::Double,
        };
        let is_untyped = suffix == FloatSuffix::None && self.dialect < Dialect::Hlsl202x;
        rounded(
            Operand::constant(value.into(), TypeId::scalar(scalar), span).untyped_if(is_untyped),
        )
    }

    /// Gives nothing where FXC's rules apply.
    #[inline(never)]
    pub fn newer_unary(
        &mut self,
        op: ast::UnaryOp,
        operand: Operand,
        span: Span,
    ) -> Option<Checked<Operand>> {
        let (spelling, folded) = match op {
            ast::UnaryOp::Plus if operand.ty.numeric_scalar() == Some(Scalar::Bool) => {
                return Some(Ok(self.coerce(operand, operand.ty.with_scalar(Scalar::Int))));
            }
            ast::UnaryOp::Plus => ("+", None),
            ast::UnaryOp::Not => ("!", None),
            ast::UnaryOp::Negate => ("-", Some(UnaryOp::Negate)),
            ast::UnaryOp::BitNot => ("~", Some(UnaryOp::Complement)),
            _ if operand.ty.numeric_scalar() == Some(Scalar::Bool) => {
                return Some(refuse!(
                    self,
                    Code::TypeMismatch,
                    span,
                    "a `bool` cannot be counted up or down"
                ));
            }
            _ => return None,
        };
        if operand.ty > TypeId::VOID {
            return self.call_operator(spelling, operand, &[], span);
        }
        let value = constant::unary(folded?, Scalar::Int64, as_untyped_integer(operand)?);
        Some(Ok(untyped_integer(value.as_integer(), span)))
    }

    /// A binary operator, or without `op` a comma.
    #[inline(never)]
    pub fn newer_link(
        &mut self,
        op: Option<BinaryOp>,
        mut left: Operand,
        right: Operand,
        span: Span,
    ) -> Checked<Operand> {
        if left.ty > TypeId::VOID
            && let Some(call) =
                self.call_operator(op.map_or(",", BinaryOp::spelling), left, &[right], span)
        {
            return call;
        }
        let Some(op) = op else { return Ok(self.sequence(left, right)) };
        if matches!(op, BinaryOp::And | BinaryOp::Or) && self.dialect >= Dialect::Hlsl2021 {
            return self.short_circuit(op, left, right, span);
        }
        if let (Some(a), Some(b)) = (as_untyped_integer(left), as_untyped_integer(right))
            && let Some(Number::Int(value)) =
                constant::binary(op, Scalar::Int64, [a, b], Overflow::Wraps)
        {
            return Ok(untyped_integer(value.into(), span));
        }
        // A literal that is shifted has 32 bits, whatever its value, and is unsigned only if the count is a `uint`.
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
            && as_untyped_integer(left).is_some()
            && let Some((count, _)) = right.numeric()
            && !count.is_untyped
        {
            let scalar = if count.scalar == Scalar::Uint { Scalar::Uint } else { Scalar::Int };
            left = self.coerce(left, TypeId::scalar(scalar));
        }
        self.binary(op, rounded(left), rounded(right), span).map(rounded)
    }

    /// Unlike FXC, DXC cuts a vector short for a shorter column.
    #[cold]
    pub fn shortens_to_column(&self, from: Shape, to: Shape) -> bool {
        matches!((from, to), (Shape::Vector(lanes), Shape::Matrix(rows, 1)) if lanes > rows)
            && !self.dialect.is_fxc()
    }

    /// The shape in which an operator works on a row and a column of different lengths.
    #[cold]
    pub fn common_line(&self, a: Shape, b: Shape) -> Option<Shape> {
        let lanes = Shape::Vector(a.count().min(b.count()));
        match (self.shortens_to_column(a, b), self.shortens_to_column(b, a)) {
            (true, _) => Some(b),
            (_, true) => Some(a),
            _ => Some(lanes)
                .filter(|&it| !self.dialect.is_fxc() && a.converts_to(it) && b.converts_to(it)),
        }
    }

    fn one_condition(
        &mut self,
        operand: Operand,
        operator: &str,
        intrinsic: &str,
    ) -> Checked<Operand> {
        if self.expect_condition(&operand)?.1.count() != 1 {
            let message = format!(
                "in {}, `{operator}` tests one value, not a `{}`",
                self.dialect,
                self.spell(operand.ty)
            );
            let error = Diagnostic::error(Code::ConditionNotScalar, operand.span, message);
            return Err(
                self.report(error.with_help(format!("`{intrinsic}` works on each component")))
            );
        }
        Ok(self.coerce(operand, BOOL))
    }

    fn short_circuit(
        &mut self,
        op: BinaryOp,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let intrinsic = if op == BinaryOp::And { "and(a, b)" } else { "or(a, b)" };
        let left = self.one_condition(left, op.spelling(), intrinsic)?;
        let right = self.one_condition(right, op.spelling(), intrinsic)?;
        let settled = Operand::constant((op == BinaryOp::Or).into(), BOOL, span);
        match op {
            _ if self.is_plain(right) && !matches!(left.node, Node::Constant(_)) => {
                self.binary(op, left, right, span)
            }
            BinaryOp::And => self.newer_select(left, right, settled, span),
            _ => self.newer_select(left, settled, right, span),
        }
    }

    /// `condition ? then : otherwise`.
    #[inline(never)]
    pub fn newer_select(
        &mut self,
        mut condition: Operand,
        then: Operand,
        otherwise: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let is_short = self.dialect >= Dialect::Hlsl2021;
        if is_short {
            condition = self.one_condition(condition, "?:", "select(condition, a, b)")?;
        }
        let alias = self.enum_of(then).filter(|&alias| self.enum_of(otherwise) == Some(alias));
        let is_lazy = is_short && !(self.is_plain(then) && self.is_plain(otherwise));
        let mut result = self.select(condition, then, otherwise, span)?;
        if let (true, Node::Expr(id)) = (is_short, result.node)
            && let ExprKind::Select { condition: test, then, otherwise, .. } = self.unit[id].kind
        {
            self.unit.exprs[id].kind =
                ExprKind::Select { condition: test, then, otherwise, is_lazy };
            // What is not chosen need not be a constant, as in `N == 0 ? 0 : 8 / N`.
            if let Node::Constant(choice) = condition.node
                && let ExprKind::Literal(value) =
                    self.unit[if choice.is_true() { then } else { otherwise }].kind
            {
                result.node = Node::Constant(value);
            }
        }
        Ok(if alias.is_some() { self.with_enum(result, alias) } else { result })
    }

    /// The intrinsics `and` and `or`.
    pub fn on_lanes(
        &mut self,
        op: BinaryOp,
        operands: [Operand; 2],
        span: Span,
    ) -> Checked<Operand> {
        let [left, right] = self.shortest(operands)?;
        self.binary(op, left, right, span)
    }

    /// The intrinsic `select`.
    pub fn select_lanes(&mut self, operands: [Operand; 3], span: Span) -> Checked<Operand> {
        let [condition, then, otherwise] = self.shortest(operands)?;
        self.select(condition, then, otherwise, span)
    }

    /// The arguments of `and`, `or` or `select`, cut to the shortest. Unlike to an operator, a `float1` is a vector.
    fn shortest<const N: usize>(&mut self, mut operands: [Operand; N]) -> Checked<[Operand; N]> {
        let shapes = operands.iter().filter_map(Operand::numeric).map(|it| Some(it.1));
        let shorter = |a: Option<Shape>, b: Option<Shape>| match (a?, b?) {
            (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
            (Shape::Scalar, only) | (only, Shape::Scalar) => Some(only),
            (a, b) => a.common(b),
        };
        let Some(shape) = shapes.reduce(shorter).flatten() else { return Ok(operands) };
        for operand in &mut operands {
            if let Some((element, _)) = operand.numeric().filter(|it| it.1.count() > 1) {
                let cut = self.convert(*operand, shape.with(element.scalar))?;
                *operand = cut.untyped_if(element.is_untyped);
            }
        }
        Ok(operands)
    }

    /// Whether it is cheap, changes nothing, and reads nothing that a condition might guard.
    pub fn is_plain(&self, operand: Operand) -> bool {
        match operand.node {
            Node::Expr(id) => self.is_plain_within(id, PLAIN_DEPTH),
            Node::Constant(_) => true,
        }
    }

    fn is_plain_within(&self, id: ExprId, depth: u32) -> bool {
        let is_plain = |operand| depth > 0 && self.is_plain_within(operand, depth - 1);
        let is_float = self.unit[id].ty.numeric_scalar().is_some_and(Scalar::is_float);
        match self.unit[id].kind {
            ExprKind::Literal(_)
            | ExprKind::Constant(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_) => true,
            ExprKind::Field { object: operand, .. }
            | ExprKind::Swizzle { object: operand, .. }
            | ExprKind::Contents(operand)
            | ExprKind::Convert(operand)
            | ExprKind::Unary(_, operand) => is_plain(operand),
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, ..) if !is_float => false,
            ExprKind::Binary(_, left, right) => is_plain(left) && is_plain(right),
            _ => false,
        }
    }
}
