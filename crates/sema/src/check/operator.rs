//! Unary, binary and conditional operators.

use ferrofx_base::{Code, Diagnostic, Span, limits};
use ferrofx_ir::types::{Scalar, TypeId};
use smallvec::SmallVec;

use super::assign::PlaceRoot;
use super::expr::{Node, Operand};
use super::numeric::{Element, Shape};
use super::{Checked, Checker, refuse};
use crate::constant::{self, Overflow};
use crate::hir::{BinaryOp, ExprKind, UnaryOp};
use ferrofx_syntax::ast::{self, ExprKind as Syntax};

const BOOL: TypeId = TypeId::scalar(Scalar::Bool);

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual)
}

/// Arithmetic takes a `bool` as an `int`.
fn promote(element: Element) -> Element {
    if element.scalar == Scalar::Bool { Element::typed(Scalar::Int) } else { element }
}

impl Checker<'_> {
    #[inline]
    fn expect_numeric(&mut self, operand: &Operand) -> Checked<(Element, Shape)> {
        operand.numeric().map_or_else(|| self.not_numeric(operand), Ok)
    }

    #[cold]
    fn not_numeric<T>(&mut self, operand: &Operand) -> Checked<T> {
        let ty = self.spell(operand.ty);
        refuse!(
            self,
            Code::NotNumeric,
            operand.span,
            "expected a scalar, vector or matrix, not `{ty}`"
        )
    }

    fn expect_integer(&mut self, operand: &Operand) -> Checked<()> {
        if operand.ty.numeric_scalar().is_some_and(Scalar::is_float) {
            let ty = self.spell(operand.ty);
            return refuse!(
                self,
                Code::NotInteger,
                operand.span,
                "bit operations need integers, not `{ty}`"
            );
        }
        Ok(())
    }

    #[cold]
    fn mismatch<T>(&mut self, left: &Operand, right: &Operand) -> Checked<T> {
        let (a, b) = (self.spell(left.ty), self.spell(right.ty));
        refuse!(
            self,
            Code::TypeMismatch,
            left.span.to(right.span),
            "cannot combine `{a}` with `{b}`"
        )
    }

    pub(super) fn unary(
        &mut self,
        op: ast::UnaryOp,
        operand: ast::ExprId,
        span: Span,
    ) -> Checked<Operand> {
        use ast::UnaryOp::*;
        let operand = self.expr(operand)?;
        if !self.dialect.is_fxc()
            && let Some(result) = self.newer_unary(op, operand, span)
        {
            return result;
        }
        let (element, shape) = self.expect_numeric(&operand)?;
        let one = Operand::constant(1.into(), TypeId::scalar(Scalar::Int), span).untyped_if(true);
        let (op, element) = match op {
            Plus => return Ok(operand),
            PreIncrement | PostIncrement => {
                return self.update(BinaryOp::Add, operand, one, op == PostIncrement, span);
            }
            PreDecrement | PostDecrement => {
                return self.update(BinaryOp::Subtract, operand, one, op == PostDecrement, span);
            }
            Not => (UnaryOp::Not, Element::typed(Scalar::Bool)),
            BitNot => {
                self.expect_integer(&operand)?;
                (UnaryOp::Complement, promote(element))
            }
            Negate => {
                if element.scalar.is_unsigned_integer() {
                    self.warn(
                        Code::NegatedUnsigned,
                        span,
                        "the negative of an unsigned value is still unsigned",
                    );
                }
                (UnaryOp::Negate, promote(element))
            }
        };
        let shape =
            if op == UnaryOp::Not && self.dialect.is_fxc() { shape.plainest() } else { shape };
        let operand = self.coerce(operand, shape.with(element.scalar));
        let result = match operand.node {
            Node::Expr(id) => self.node(ExprKind::Unary(op, id), operand.ty, span),
            Node::Constant(value) => {
                Operand::constant(constant::unary(op, element.scalar, value), operand.ty, span)
            }
        };
        Ok(result.untyped_if(element.is_untyped))
    }

    /// Binary operators and commas, from the leftmost operand outwards.
    pub(super) fn chain(&mut self, id: ast::ExprId) -> Checked<Operand> {
        let mut links = SmallVec::<[ast::ExprId; 8]>::new();
        let mut first = id;
        while let Syntax::Binary(_, left, _) | Syntax::Comma(left, _) = self.ast[first].kind {
            links.push(first);
            first = left;
        }
        let mut left = self.expr(first);
        for &link in links.iter().rev() {
            let ast::Expr { kind, span } = self.ast[link];
            let (op, right) = match kind {
                Syntax::Binary(op, _, right) => (Some(op), right),
                Syntax::Comma(_, right) => (None, right),
                _ => unreachable!("only those were gathered"),
            };
            left = self.expr(right).and_then(|right| self.link(op, left?, right, span));
        }
        left
    }

    fn link(
        &mut self,
        op: Option<BinaryOp>,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Checked<Operand> {
        if !self.dialect.is_fxc() {
            return self.newer_link(op, left, right, span);
        } else if let Some(op) = op {
            return self.binary(op, left, right, span);
        }
        if self.only_reads(left) {
            let message = "the value before this comma is dropped";
            let help = "a vector needs its type, as in `float3(1, 0, 0)`";
            self.diagnostics
                .push(Diagnostic::warning(Code::CommaDropsValue, span, message).with_help(help));
        }
        Ok(self.sequence(left, right))
    }

    /// Whether it is a constant, a variable or a part of one.
    fn only_reads(&self, operand: Operand) -> bool {
        let Node::Expr(mut id) = operand.node else { return true };
        while let ExprKind::Swizzle { object, .. } | ExprKind::Field { object, .. } =
            self.unit[id].kind
        {
            id = object;
        }
        matches!(
            self.unit[id].kind,
            ExprKind::Constant(_) | ExprKind::Local(_) | ExprKind::Global(_)
        )
    }

    /// In the newer dialects, a shift's count takes the type of what is shifted without a warning.
    #[inline]
    pub(super) fn narrowed_count(&mut self, op: BinaryOp, count: Operand, to: Scalar) -> Operand {
        if !matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) || self.dialect.is_fxc() {
            return count;
        }
        match count.numeric() {
            Some((element, shape)) if element.narrows_to(to) => self.coerce(count, shape.with(to)),
            _ => count,
        }
    }

    /// The type to which an operator converts both its operands.
    pub(super) fn operation_type(
        &mut self,
        op: BinaryOp,
        left: &Operand,
        right: &Operand,
    ) -> Checked<(Element, Shape)> {
        use BinaryOp::*;
        if matches!(op, Equal | NotEqual) && (left.numeric().is_none() || right.numeric().is_none())
        {
            return self.mismatch(left, right);
        }
        let ((a, left_shape), (b, right_shape)) =
            (self.expect_numeric(left)?, self.expect_numeric(right)?);
        let Some(shape) =
            left_shape.common(right_shape).or_else(|| self.common_line(left_shape, right_shape))
        else {
            return self.mismatch(left, right);
        };
        if matches!(op, ShiftLeft | ShiftRight | BitAnd | BitOr | BitXor) {
            self.expect_integer(left)?;
            self.expect_integer(right)?;
        }
        let element = match op {
            And | Or => Element::typed(Scalar::Bool),
            ShiftLeft | ShiftRight => {
                Element { is_untyped: a.is_untyped && b.is_untyped, ..promote(a) }
            }
            // To DXC a `bool` takes the other's type, however narrow. An integer literal's is `int`, however large.
            _ if (a.scalar == Scalar::Bool) != (b.scalar == Scalar::Bool)
                && !self.dialect.is_fxc() =>
            {
                let other = if a.scalar == Scalar::Bool { b } else { a };
                let is_whole_literal = other.is_untyped && !other.scalar.is_float();
                Element::typed(if is_whole_literal { Scalar::Int } else { other.scalar })
            }
            Equal | NotEqual => a.common(b),
            _ => promote(a.common(b)),
        };
        if matches!(op, Divide | Remainder)
            && matches!(element.scalar, Scalar::Min16Int | Scalar::Min12Int)
            && self.dialect.is_fxc()
        {
            let message = "minimum-precision integers have no signed division; cast to `int`";
            self.defer(ferrofx_base::Diagnostic::error(
                Code::MinimumPrecisionDivision,
                left.span.to(right.span),
                message,
            ));
        }
        if op == Remainder && element.scalar == Scalar::Double && !self.dialect.is_fxc() {
            return refuse!(
                self,
                Code::TypeMismatch,
                left.span.to(right.span),
                "`%` takes no `double`; cast to `float`"
            );
        }
        let is_signed = |it: Element| it.scalar.is_signed_integer() && !it.is_untyped;
        if is_comparison(op) && element.scalar == Scalar::Uint && (is_signed(a) || is_signed(b)) {
            let span = left.span.to(right.span);
            self.warn(
                Code::SignedComparedAsUnsigned,
                span,
                "signed and unsigned values are compared as unsigned",
            );
        }
        Ok((element, shape))
    }

    /// The shape of an operator's result, where its operands have the common shape `shape`.
    ///
    /// FXC reuses an operand's type only if the components of both have one type, down to whether
    /// they are uniform. Otherwise it makes a type from the size alone, so for a `uint1 i`, `i + i`
    /// is a `uint1` but `i + 1` is a `uint`, which may be an index.
    #[inline]
    fn result_shape(&self, shape: Shape, left: Operand, right: Operand) -> Shape {
        let component = |it: Operand| (it.numeric().map(|it| it.0), self.has_uniform_type(it));
        let plainest = shape.plainest();
        if plainest == shape || !self.dialect.is_fxc() || component(left) == component(right) {
            shape
        } else {
            plainest
        }
    }

    #[cold]
    fn has_uniform_type(&self, operand: Operand) -> bool {
        let Node::Expr(id) = operand.node else { return false };
        let leftmost = std::iter::successors(Some(id), |&id| match self.unit[id].kind {
            ExprKind::Binary(_, left, _) | ExprKind::Unary(_, left) => Some(left),
            _ => None,
        });
        // The bound keeps a long chain of operators linear.
        let first = leftmost.take(limits::NESTING).last().unwrap_or(id);
        matches!(self.root(self.operand(first)), PlaceRoot::Global(global) if self.is_uniform(global))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (element, shape) = self.operation_type(op, &left, &right)?;
        let is_test = is_comparison(op) || matches!(op, BinaryOp::And | BinaryOp::Or);
        let shape = match is_test || left.ty.numeric_scalar() == Some(Scalar::Bool) {
            true if self.dialect.is_fxc() => shape.plainest(),
            _ => self.result_shape(shape, left, right),
        };
        let ty = shape.with(element.scalar);
        let right = self.narrowed_count(op, right, element.scalar);
        let (left, right) = (self.convert(left, ty)?, self.convert(right, ty)?);
        let (ty, is_untyped) = match is_comparison(op) {
            true => (shape.with(Scalar::Bool), false),
            false => (ty, element.is_untyped),
        };
        if let (Node::Constant(a), Node::Constant(b)) = (left.node, right.node)
            && let Some(value) = self.fold_binary(
                op,
                element,
                [a, b],
                if self.dialect.is_fxc() { Overflow::GivesLeast } else { Overflow::Wraps },
            )
            && !(op == BinaryOp::Divide && self.is_left_to_lowering(value))
        {
            return Ok(Operand::constant(value, ty, span).untyped_if(is_untyped));
        }
        let kind = ExprKind::Binary(op, self.id(left), self.id(right));
        Ok(self.node(kind, ty, span).untyped_if(is_untyped))
    }

    /// `a ? b : c ? d : e`, from the last alternative outwards.
    pub(super) fn conditional(&mut self, id: ast::ExprId) -> Checked<Operand> {
        let mut arms = SmallVec::<[(Operand, Operand, Span); 1]>::new();
        let mut rest = id;
        while let Syntax::Conditional { condition, then, otherwise } = self.ast[rest].kind {
            arms.push((self.expr(condition)?, self.expr(then)?, self.ast[rest].span));
            rest = otherwise;
        }
        let last = self.expr(rest)?;
        arms.iter().rev().try_fold(last, |otherwise, &(condition, then, span)| {
            match self.dialect.is_fxc() {
                true => self.select(condition, then, otherwise, span),
                false => self.newer_select(condition, then, otherwise, span),
            }
        })
    }

    pub(super) fn select(
        &mut self,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (_, lanes) = self.expect_condition(&condition)?;
        let (ty, is_untyped) = match (then.numeric(), otherwise.numeric()) {
            (Some((a, first)), Some((b, second))) => {
                let Some(shape) = first.common(second) else {
                    return self.mismatch(&then, &otherwise);
                };
                let is_splat = shape.count() == 1 && (lanes.count() > 1 || shape == Shape::Scalar);
                let shape = if is_splat {
                    lanes.plainest()
                } else {
                    self.result_shape(shape, then, otherwise)
                };
                (shape.with(a.common(b).scalar), a.common(b).is_untyped)
            }
            _ if then.ty == otherwise.ty && self.is_object(then.ty) => (then.ty, false),
            _ => return self.mismatch(&then, &otherwise),
        };
        let condition = match Shape::of(ty) {
            _ if lanes.count() == 1 => self.coerce(condition, BOOL),
            Some((_, shape)) if shape.size() == lanes.size() => {
                self.coerce(condition, shape.with(Scalar::Bool))
            }
            _ => {
                let (a, b) = (self.spell(condition.ty), self.spell(ty));
                return refuse!(
                    self,
                    Code::TypeMismatch,
                    span,
                    "a `{a}` cannot choose between values of `{b}`"
                );
            }
        };
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        let result = match (condition.node, then.node, otherwise.node) {
            (Node::Constant(choice), Node::Constant(a), Node::Constant(b)) => {
                Operand::constant(if choice.is_true() { a } else { b }, ty, span)
            }
            _ => {
                let (condition, then) = (self.id(condition), self.id(then));
                let otherwise = self.id(otherwise);
                self.node(ExprKind::Select { condition, then, otherwise, is_lazy: false }, ty, span)
            }
        };
        Ok(result.untyped_if(is_untyped))
    }

    pub(super) fn expect_condition(&mut self, operand: &Operand) -> Checked<(Element, Shape)> {
        let Some(numeric) = operand.numeric() else {
            let ty = self.spell(operand.ty);
            return refuse!(
                self,
                Code::TypeMismatch,
                operand.span,
                "a `{ty}` cannot be a condition"
            );
        };
        self.body.may_have_dead_code |= matches!(operand.node, Node::Constant(_));
        Ok(numeric)
    }
}
