//! Short ways to make instructions, for expansions that should read like formulas.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{DeferredError, Inst, Kind, Op, Operand, Precision, Ty, eval};

use super::Values;
use super::kind_of;
use crate::Result;
use ferrofx_sema::hir::Expr;

/// An operand, or a number to make one of. A scalar beside a vector is repeated.
pub(crate) trait Term: Copy {
    fn operand(self, values: &mut Values<'_>) -> Operand;
}

impl Term for Operand {
    #[inline]
    fn operand(self, _: &mut Values<'_>) -> Operand {
        self
    }
}

impl Term for f32 {
    fn operand(self, values: &mut Values<'_>) -> Operand {
        values.float(self)
    }
}

impl Term for u32 {
    fn operand(self, values: &mut Values<'_>) -> Operand {
        values.int(self)
    }
}

pub(crate) fn precision_of(scalar: Scalar) -> Precision {
    match scalar {
        Scalar::Min16Float => Precision::Float16,
        Scalar::Min10Float => Precision::Float10,
        Scalar::Min16Int | Scalar::Min12Int => Precision::Int16,
        Scalar::Min16Uint => Precision::Uint16,
        _ => Precision::Full,
    }
}

impl Values<'_> {
    /// Gives the instructions to come the place and the precision of `expr`.
    #[inline]
    pub fn enter(&mut self, expr: &Expr) {
        self.builder.locate(expr.span);
        self.set_precision(expr.ty);
    }

    #[inline]
    pub fn set_precision(&mut self, ty: TypeId) {
        let precision = match ty.numeric_scalar() {
            Some(Scalar::Half) if self.profile.has(Features::PARTIAL_PRECISION) => {
                Precision::Float16
            }
            scalar => scalar.map_or(Precision::Full, precision_of),
        };
        self.builder.set_flags(self.mode.with_precision(precision));
    }

    pub fn has_derivatives(&self) -> bool {
        self.has_gradients() && self.profile.has(Features::DERIVATIVES)
    }

    /// Whether a sample can find its own level.
    pub fn has_gradients(&self) -> bool {
        self.profile.stage == Stage::Pixel || self.has_derivative_group || self.is_for_any_stage
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Operand {
        self.builder.constant(kind, &[bits])
    }

    pub fn float(&mut self, value: f32) -> Operand {
        match self.real {
            Kind::Float => self.builder.float(value),
            kind => self.constant(kind, eval::from_number(kind, value.into())),
        }
    }

    pub fn int(&mut self, value: u32) -> Operand {
        self.builder.uint(value)
    }

    pub fn zero(&mut self, ty: Ty) -> Operand {
        self.builder.splat(ty, 0)
    }

    /// The bits of every lane, if they are one constant.
    #[inline]
    pub fn known(&self, operand: Operand) -> Option<u32> {
        self.builder.body().splat_constant(operand).map(|bits| bits as u32)
    }

    pub fn known_float(&self, operand: Operand) -> Option<f32> {
        let body = self.builder.body();
        match body.kind_of(operand) {
            Kind::Float16 => {
                Some(eval::to_number(Kind::Float16, body.splat_constant(operand)?) as f32)
            }
            _ => self.known(operand).map(f32::from_bits),
        }
    }

    #[inline]
    pub fn compose(&mut self, lanes: &[Operand]) -> Operand {
        self.builder.compose(lanes)
    }

    #[inline]
    pub fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.builder.unary(op, a)
    }

    /// The low words of doubles.
    pub fn low_words(&mut self, doubles: Operand) -> Operand {
        self.splits_doubles |= doubles.lanes().any(|lane| self.is_computed(lane));
        self.unary(Op::DoubleLow, doubles)
    }

    /// Whether a lane gets its value at run time, in code that control can reach.
    pub fn is_computed(&self, lane: Operand) -> bool {
        let body = self.builder.body();
        self.builder.is_reachable()
            && !matches!(body[body.origin(lane, 0)].op, Op::Const | Op::Undefined)
    }

    #[inline]
    pub fn binary(&mut self, op: Op, a: impl Term, b: impl Term) -> Operand {
        let (a, b) = (a.operand(self), b.operand(self));
        self.builder.binary(op, a, b)
    }

    /// With the operation for floats, signed integers or unsigned ones.
    pub fn by_class(&mut self, of: Scalar, ops: [Op; 3], a: Operand, b: Operand) -> Operand {
        let class = if of.is_float() { 0 } else { 2 - usize::from(of.is_signed_integer()) };
        self.binary(ops[class], a, b)
    }

    pub fn select(&mut self, condition: Operand, a: impl Term, b: impl Term) -> Operand {
        let (a, b) = (a.operand(self), b.operand(self));
        self.builder.select(condition, a, b)
    }

    pub fn add(&mut self, a: impl Term, b: impl Term) -> Operand {
        self.binary(Op::FAdd, a, b)
    }

    pub fn sub(&mut self, a: impl Term, b: Operand) -> Operand {
        let a = a.operand(self);
        self.builder.subtract(a, b)
    }

    pub fn mul(&mut self, a: impl Term, b: impl Term) -> Operand {
        self.binary(Op::FMul, a, b)
    }

    pub fn mad(&mut self, a: Operand, b: impl Term, c: impl Term) -> Operand {
        let product = self.mul(a, b);
        self.add(product, c)
    }

    pub fn negate_if(&mut self, condition: Operand, a: Operand) -> Operand {
        let negated = self.unary(Op::FNeg, a);
        self.select(condition, negated, a)
    }

    /// Combines the lanes of `vector` with `op`.
    pub fn reduce(&mut self, op: Op, mut vector: Operand) -> Operand {
        if vector.width() == 4 {
            vector = self.binary(op, vector.swizzle([0, 1]), vector.swizzle([2, 3]));
        }
        vector.lanes().skip(1).fold(vector.lane(0), |all, lane| self.binary(op, all, lane))
    }

    pub fn bitcast(&mut self, a: Operand, kind: Kind) -> Operand {
        self.builder.bitcast(a, kind)
    }

    pub fn fetch(&mut self, op: Op, ty: Ty, args: &[Operand]) -> Operand {
        self.builder.emit(Inst::new(op, ty), args)
    }

    pub fn act(&mut self, op: Op, args: &[Operand]) {
        self.builder.emit(Inst::new(op, Ty::VOID), args);
    }

    pub fn discard(&mut self, condition: Operand, span: Span) -> Result<()> {
        match self.known(condition) {
            Some(0) => {}
            _ if self.profile.stage == Stage::Pixel || self.is_for_any_stage => {
                self.act(Op::Discard, &[condition])
            }
            _ => return Err(self.lacks(Code::NoInstruction, span, "`discard` or `clip`")),
        }
        Ok(())
    }

    /// A value that makes `error` count if it is used.
    pub fn deferred_error(&mut self, ty: Ty, error: Diagnostic) -> Operand {
        self.deferred_errors += 1;
        self.builder.deferred_error(ty, DeferredError::Other(error))
    }

    pub fn push_deferred_error(&mut self, ty: TypeId, error: Diagnostic) {
        self.deferred_errors += 1;
        self.push_undefined(ty, &DeferredError::Other(error));
    }

    pub fn push_undefined(&mut self, ty: TypeId, error: &DeferredError) {
        let mut lanes = [Operand::NONE; Kind::SCALARS.len()];
        self.for_each_leaf(ty, &mut |this, leaf| {
            let kind = leaf.numeric_scalar().map_or(Kind::Int, kind_of);
            let lane = &mut lanes[kind as usize];
            if lane.is_none() {
                *lane = this.builder.deferred_error(Ty::new(kind, 1), error.clone());
            }
            this.stack.resize(this.stack.len() + this.components(leaf), *lane);
        });
    }
}
