//! Unary, binary and conditional operators.

use ferrofx_base::{Code, Diagnostic, Features, Span};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{Kind, Op, Operand};

use super::Values;
use super::stack::kind_of;
use crate::Result;
use ferrofx_sema::hir::{BinaryOp, Expr, ExprKind, Intrinsic, UnaryOp};

impl Values<'_> {
    /// Replaces the operands of an operator, conversion or constructor, which lie from `start`, with its value.
    pub fn apply_operator(&mut self, expr: &Expr, start: usize) -> Result<()> {
        let unit = self.unit;
        if let ExprKind::Binary(op, left, _) = expr.kind {
            self.conditions -= u32::from(matches!(op, BinaryOp::And | BinaryOp::Or));
            self.builder.locate(expr.span);
            return self.apply_binary(op, unit[left].ty, expr.span);
        }
        self.enter(expr);
        match expr.kind {
            ExprKind::Unary(op, _) => return self.apply_unary(op, expr.ty, expr.span),
            ExprKind::Select { condition, .. } => {
                self.conditions -= 1;
                self.apply_select(unit[condition].ty, expr.ty);
                return Ok(());
            }
            ExprKind::Convert(operand) => {
                self.afford(expr.ty, expr.span)?;
                self.check_conversion(start, expr.ty, expr.span);
                self.convert(unit[operand].ty, expr.ty);
            }
            ExprKind::Construct(parts) => {
                self.check_conversion(start, expr.ty, expr.span);
                self.construct(expr.ty, &unit[parts], start);
            }
            kind => unreachable!("{kind:?} is no operator"),
        }
        let is_double = expr.ty.numeric_scalar() == Some(Scalar::Double);
        if is_double && !self.profile.has(Features::DOUBLES) && !self.is_constant_from(start) {
            return Err(self.lacks(Code::DoublesUnsupported, expr.span, "doubles"));
        }
        Ok(())
    }

    pub fn apply_unary(&mut self, op: UnaryOp, ty: TypeId, span: Span) -> Result<()> {
        let kind = ty.numeric_scalar().map_or(Kind::Int, kind_of);
        let op = match (op, kind) {
            (UnaryOp::Negate, Kind::Bool) => return Ok(()),
            (UnaryOp::Negate, Kind::Int | Kind::Int16 | Kind::Int64) => Op::INeg,
            (UnaryOp::Negate, _) => Op::FNeg,
            (UnaryOp::Not, _) => Op::Not,
            (UnaryOp::Complement, _) => {
                self.check_bit_operation(self.components(ty), span)?;
                Op::Not
            }
        };
        self.map(ty, 1, &mut |this, [x, ..]| this.unary(op, x));
        Ok(())
    }

    /// `ty` is that of both operands, which are on top of the stack.
    pub fn apply_binary(&mut self, op: BinaryOp, ty: TypeId, span: Span) -> Result<()> {
        use BinaryOp::*;
        let scalar = ty.numeric_scalar().unwrap_or(Scalar::Int);
        match op {
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => {
                self.check_bit_operation(2 * self.components(ty), span)?;
            }
            Divide | Remainder
                if matches!(scalar, Scalar::Min16Int | Scalar::Min12Int)
                    && !self.is_constant_from(self.stack.len() - 2 * self.components(ty)) =>
            {
                let message = "signed integers of minimum precision cannot be divided";
                return Err(Diagnostic::error(Code::MinimumPrecisionDivision, span, message)
                    .with_help("cast them to `int` first"));
            }
            Remainder
                if scalar == Scalar::Double
                    && !self.is_constant_from(self.stack.len() - 2 * self.components(ty)) =>
            {
                let error =
                    Diagnostic::error(Code::DoublesUnsupported, span, "`%` does not take doubles");
                return Err(error.with_help("cast them to `float` first"));
            }
            _ => {}
        }
        self.set_precision(ty);
        self.map(ty, 2, &mut |this, [a, b, _]| {
            let result = this.binary_operation(op, scalar, a, b, span);
            this.note_result([a, b], result);
            result
        });
        Ok(())
    }

    fn check_bit_operation(&self, components: usize, span: Span) -> Result<()> {
        if !self.profile.has(Features::INTEGERS)
            && !self.is_constant_from(self.stack.len() - components)
        {
            return Err(self.lacks(Code::UnsupportedOperation, span, "operations on bits"));
        }
        Ok(())
    }

    fn binary_operation(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        a: Operand,
        b: Operand,
        span: Span,
    ) -> Operand {
        use BinaryOp::*;
        const LESS: [Op; 3] = [Op::FLt, Op::SLt, Op::ULt];
        const AT_LEAST: [Op; 3] = [Op::FGe, Op::SGe, Op::UGe];
        if matches!(op, Divide | Remainder) {
            self.check_division(scalar, [a, b], span);
        }
        let (ops, a, b) = match op {
            Add => ([Op::FAdd, Op::IAdd, Op::IAdd], a, b),
            Subtract => return self.builder.subtract(a, b),
            Multiply => ([Op::FMul, Op::IMul, Op::IMul], a, b),
            Divide | Remainder if !scalar.is_float() && self.divides_by_zero(b) => {
                let error = Diagnostic::error(
                    Code::DivisionByZero,
                    span,
                    "this divides an integer by zero",
                );
                return self.deferred_error(self.builder.body().type_of(a), error);
            }
            Divide | Remainder if !scalar.is_float() && self.has_no_quotient(scalar, a, b) => {
                return self.builder.splat(self.builder.body().type_of(a), 0);
            }
            Divide => ([Op::FDiv, Op::SDiv, Op::UDiv], a, b),
            Remainder if scalar.is_float() && self.profile.has(Features::DXIL) => {
                ([Op::FRem; 3], a, b)
            }
            Remainder if scalar.is_float() => return self.float_remainder(a, b),
            Remainder => ([Op::Nop, Op::SRem, Op::URem], a, b),
            Less | Greater | LessEqual | GreaterEqual if scalar == Scalar::Bool => {
                let [a, b] = [a, b].map(|side| self.convert_vector(side, scalar, Scalar::Int));
                return self.binary_operation(op, Scalar::Int, a, b, span);
            }
            Less => (LESS, a, b),
            Greater => (LESS, b, a),
            GreaterEqual => (AT_LEAST, a, b),
            LessEqual => (AT_LEAST, b, a),
            Equal => ([Op::FEq, Op::IEq, Op::IEq], a, b),
            NotEqual => ([Op::FNe, Op::INe, Op::INe], a, b),
            And | BitAnd => ([Op::And; 3], a, b),
            Or | BitOr => ([Op::Or; 3], a, b),
            BitXor => ([Op::Xor; 3], a, b),
            ShiftLeft => ([Op::Shl; 3], a, b),
            ShiftRight => ([Op::Nop, Op::SShr, Op::UShr], a, b),
        };
        self.by_class(scalar, ops, a, b)
    }

    /// A division that a condition guards may never run.
    fn divides_by_zero(&self, divisor: Operand) -> bool {
        !self.is_conditional()
            && self.follows_fxc()
            && (0..divisor.width()).any(|at| self.builder.body().constant(divisor, at) == Some(0))
    }

    /// DXC's folding leaves the quotient of such constants undefined, and what it makes of that is 0.
    fn has_no_quotient(&self, scalar: Scalar, a: Operand, b: Operand) -> bool {
        let (body, ones) = (self.builder.body(), super::kind_of(scalar).ones());
        let is_undefined = |at| match (body.constant(a, at), body.constant(b, at)) {
            (Some(_), Some(0)) => true,
            (Some(a), Some(b)) => scalar.is_signed_integer() && (a, b) == (ones / 2 + 1, ones),
            _ => false,
        };
        self.profile.has(Features::DXIL)
            && a.width() == b.width()
            && (0..a.width()).all(is_undefined)
    }

    /// It has the sign of the dividend.
    fn float_remainder(&mut self, a: Operand, b: Operand) -> Operand {
        if let Some(exact) = self.fold_exactly(Intrinsic::Fmod, a, b) {
            return exact;
        }
        let product = self.mul(a, b);
        let differ = self.binary(Op::FLt, product, 0.0);
        let divisor = self.negate_if(differ, b);
        let inverse = self.binary(Op::FDiv, 1.0, divisor);
        let quotient = self.mul(inverse, a);
        let fraction = self.unary(Op::Frac, quotient);
        self.mul(fraction, divisor)
    }

    /// The condition, of type `condition`, and the two choices are on top of the stack.
    pub fn apply_select(&mut self, condition: TypeId, ty: TypeId) {
        let size = self.components(ty);
        if self.components(condition) == size && ty.numeric_scalar().is_some() {
            return self.map(ty, 3, &mut |this, [test, a, b]| this.select(test, a, b));
        }
        let start = self.stack.len() - 2 * size;
        self.select_values(self.stack[start - 1], ty, start);
        self.stack.remove(start - 1);
    }

    /// Of the two values from `start`, leaves the first if `condition` holds and else the second.
    pub fn select_values(&mut self, condition: Operand, ty: TypeId, start: usize) {
        let size = self.components(ty);
        match self.known(condition) {
            Some(0) => self.stack.copy_within(start + size.., start),
            Some(_) => {}
            None => {
                let mut at = start;
                self.for_each_leaf(ty, &mut |this, leaf| {
                    let (count, top) = (this.components(leaf), this.stack.len());
                    this.stack.extend_from_within(at..at + count);
                    this.stack.extend_from_within(at + size..at + size + count);
                    this.map(leaf, 2, &mut |this, [a, b, _]| this.select(condition, a, b));
                    this.stack.copy_within(top.., at);
                    this.stack.truncate(top);
                    at += count;
                });
            }
        }
        self.stack.truncate(start + size);
    }
}
