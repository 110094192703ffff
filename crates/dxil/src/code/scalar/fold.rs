//! Arithmetic, with the simplifications that show only once a vector is taken apart, or that LLVM's own operations allow.

use ferrofx_bitcode::{BinaryOp, CastOp, Predicate, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::{Kind, eval};

use super::{Builder, Op, width};

/// How far [`Builder::divide_exactly`] looks into an address.
const ADDRESS_DEPTH: u32 = 6;

fn ones(ty: TypeId) -> u64 {
    u64::MAX >> (64 - width(ty))
}

fn sign_bit(ty: TypeId) -> u64 {
    1 << (width(ty) - 1)
}

fn float_kind(ty: TypeId) -> Kind {
    match ty {
        TypeId::HALF => Kind::Float16,
        TypeId::DOUBLE => Kind::Double,
        _ => Kind::Float,
    }
}

/// The predicate that is true where `predicate` is false.
fn inverse(predicate: Predicate) -> Predicate {
    use Predicate::*;
    const PAIRS: [[Predicate; 2]; 9] = [
        [FOeq, FUne],
        [FOlt, FUge],
        [FOge, FUlt],
        [FOrd, FUno],
        [Eq, Ne],
        [Ult, Uge],
        [Ugt, Ule],
        [Slt, Sge],
        [Sgt, Sle],
    ];
    let other =
        |&[a, b]: &[Predicate; 2]| (a == predicate).then_some(b).or((b == predicate).then_some(a));
    PAIRS.iter().find_map(other).expect("a predicate that selection makes")
}

impl Builder<'_> {
    fn number(&self, value: Value) -> Option<f64> {
        Some(eval::to_number(float_kind(self.ty(value)), self.bits(value)?))
    }

    pub fn float(&mut self, ty: TypeId, number: f64) -> Value {
        self.module.scalar(ty, eval::from_number(float_kind(ty), number))
    }

    /// An operation as it is.
    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.shared(Op::Binary(op), self.ty(a), &[a, b])
    }

    /// The two arguments of a commutative operation in one order, with a constant last.
    pub fn ordered(&self, a: Value, b: Value) -> [Value; 2] {
        let key = |value: Value| (value.as_const().is_some(), value);
        if key(a) <= key(b) { [a, b] } else { [b, a] }
    }

    /// The `x` of `-x`.
    fn negated(&self, value: Value) -> Option<Value> {
        let ty = self.ty(value);
        let (op, zero) =
            if ty.is_float() { (BinaryOp::FSub, sign_bit(ty)) } else { (BinaryOp::Sub, 0) };
        let [left, right] = self.parts(value, Op::Binary(op))?;
        (self.bits(left) == Some(zero)).then_some(right)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match (self.bits(value), self.negated(value)) {
            (Some(bits), _) if ty.is_float() => self.module.scalar(ty, bits ^ sign_bit(ty)),
            (Some(bits), _) => self.module.scalar(ty, bits.wrapping_neg()),
            (_, Some(positive)) => positive,
            _ if ty.is_float() => {
                let zero = self.module.scalar(ty, sign_bit(ty));
                self.binary(BinaryOp::FSub, zero, value)
            }
            _ => {
                let zero = self.module.scalar(ty, 0);
                self.binary(BinaryOp::Sub, zero, value)
            }
        }
    }

    pub fn absolute(&mut self, value: Value) -> Value {
        let value = self.negated(value).unwrap_or(value);
        self.compute(Operation::FAbs, self.ty(value), &[value])
    }

    pub fn add_floats(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = self.ordered(a, b);
        match (self.negated(a), self.negated(b)) {
            _ if !self.is_precise && self.number(b) == Some(0.0) => a,
            (_, Some(b)) => self.binary(BinaryOp::FSub, a, b),
            (Some(a), _) => self.binary(BinaryOp::FSub, b, a),
            _ => self.binary(BinaryOp::FAdd, a, b),
        }
    }

    pub fn multiply_floats(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = self.ordered(a, b);
        match self.number(b).filter(|_| !self.is_precise) {
            Some(0.0) => b,
            Some(1.0) => a,
            Some(-1.0) => self.negate(a),
            _ => {
                let [a, b] = self.without_two_signs(a, b);
                let [a, b] = self.ordered(a, b);
                self.binary(BinaryOp::FMul, a, b)
            }
        }
    }

    pub fn divide_floats(&mut self, a: Value, b: Value) -> Value {
        if !self.is_precise && self.number(b) == Some(1.0) {
            return a;
        }
        let [a, b] = self.without_two_signs(a, b);
        self.binary(BinaryOp::FDiv, a, b)
    }

    /// Both sides negated, if that leaves fewer negations.
    fn without_two_signs(&mut self, a: Value, b: Value) -> [Value; 2] {
        let [left, right] = [a, b].map(|side| self.negated(side).is_some());
        let is_free = |side: Value| side.as_const().is_some();
        if left && (right || is_free(b)) || right && is_free(a) {
            return [self.negate(a), self.negate(b)];
        }
        [a, b]
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        let ([a, b], ty) = (self.ordered(a, b), self.ty(a));
        let Some(addend) = self.bits(b) else {
            return match (self.negated(a), self.negated(b)) {
                (_, Some(b)) => self.binary(BinaryOp::Sub, a, b),
                (Some(a), _) => self.binary(BinaryOp::Sub, b, a),
                _ => self.binary(BinaryOp::Add, a, b),
            };
        };
        let (base, earlier) = self.split_constant(a);
        let sum = earlier.wrapping_add(addend) & ones(ty);
        let constant = self.module.scalar(ty, sum);
        match base {
            None => constant,
            Some(base) if sum == 0 => base,
            Some(base) => match self.negated(base) {
                Some(base) => self.binary(BinaryOp::Sub, constant, base),
                None => self.binary(BinaryOp::Add, base, constant),
            },
        }
    }

    /// The constant `value` as an instruction, for where the validator would refuse a constant. A driver folds it.
    pub fn disguise(&mut self, value: Value) -> Value {
        self.binary(BinaryOp::And, value, value)
    }

    /// A sum as its part that varies, and its constant.
    pub fn split_constant(&self, value: Value) -> (Option<Value>, u64) {
        let sum = self.parts(value, Op::Binary(BinaryOp::Add));
        match (self.bits(value), sum.and_then(|[base, more]| Some((base, self.bits(more)?)))) {
            (Some(bits), _) => (None, bits),
            (_, Some((base, bits))) => (Some(base), bits),
            _ => (Some(value), 0),
        }
    }

    pub fn add_constant(&mut self, value: Value, addend: u32) -> Value {
        if addend == 0 {
            return value;
        }
        let addend = self.int(addend);
        self.add(value, addend)
    }

    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        let ([a, b], ty) = (self.ordered(a, b), self.ty(a));
        match (self.bits(a), self.bits(b)) {
            (Some(a), Some(b)) => self.module.scalar(ty, a.wrapping_mul(b)),
            (_, Some(0)) => b,
            (_, Some(factor)) if factor == ones(ty) => self.negate(a),
            (_, Some(factor)) if factor.is_power_of_two() => {
                self.shift_by(BinaryOp::Shl, a, factor.trailing_zeros())
            }
            _ => self.binary(BinaryOp::Mul, a, b),
        }
    }

    pub fn multiply_by(&mut self, value: Value, factor: u32) -> Value {
        let factor = self.int(factor);
        self.multiply(value, factor)
    }

    /// `count` is less than the width.
    pub fn shift_by(&mut self, op: BinaryOp, value: Value, count: u32) -> Value {
        if count == 0 {
            return value;
        }
        let count = self.module.scalar(self.ty(value), count.into());
        self.binary(op, value, count)
    }

    /// An offset that is a multiple of `unit`, in that unit. Most offsets are sums of products, and lose a factor.
    pub fn divide_exactly(&mut self, offset: Value, unit: u32) -> Value {
        self.quotient(offset, unit, ADDRESS_DEPTH).unwrap_or_else(|| match unit.is_power_of_two() {
            true => self.shift_by(BinaryOp::LShr, offset, unit.trailing_zeros()),
            false => {
                let unit = self.int(unit);
                self.binary(BinaryOp::UDiv, offset, unit)
            }
        })
    }

    fn quotient(&mut self, offset: Value, unit: u32, depth: u32) -> Option<Value> {
        let divided = |bits: u64| {
            (bits as i32 % unit as i32 == 0).then(|| (bits as i32 / unit as i32) as u32)
        };
        if unit == 1 {
            return Some(offset);
        } else if let Some(bits) = self.bits(offset) {
            return Some(self.int(divided(bits)?));
        }
        let Op::Binary(op) = self.op_of(offset)? else { return None };
        let [a, b] = self.parts(offset, Op::Binary(op))?;
        match op {
            BinaryOp::Mul => Some(self.multiply_by(a, divided(self.bits(b)?)?)),
            BinaryOp::Shl => Some(self.multiply_by(a, divided(1 << self.bits(b)?)?)),
            BinaryOp::Add | BinaryOp::Sub => {
                let depth = depth.checked_sub(1)?;
                let (a, b) = (self.quotient(a, unit, depth)?, self.quotient(b, unit, depth)?);
                let b = if op == BinaryOp::Sub { self.negate(b) } else { b };
                Some(self.add(a, b))
            }
            _ => None,
        }
    }

    /// `And`, `Or` or `Xor`.
    pub fn bitwise(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let ([a, b], all) = (self.ordered(a, b), ones(self.ty(a)));
        match (op, self.bits(b)) {
            (BinaryOp::And, Some(0)) => b,
            (_, Some(0)) => a,
            (BinaryOp::And, Some(bits)) if bits == all => a,
            (BinaryOp::Or, Some(bits)) if bits == all => b,
            (BinaryOp::Xor, Some(bits)) if bits == all => self.not(a),
            (BinaryOp::And | BinaryOp::Or, _) if a == b => a,
            _ => self.binary(op, a, b),
        }
    }

    pub fn not(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if let Some(bits) = self.bits(value) {
            return self.module.scalar(ty, !bits);
        } else if let (plain, true) = self.without_not(value) {
            return plain;
        } else if let Some(op @ Op::Compare(predicate)) = self.op_of(value)
            && let Some((id, sides)) = value.as_inst().zip(self.parts::<2>(value, op))
        {
            let was_precise = std::mem::replace(&mut self.is_precise, self.code[id].is_precise);
            let inverted = self.shared(Op::Compare(inverse(predicate)), ty, &sides);
            self.is_precise = was_precise;
            return inverted;
        }
        let all = self.module.scalar(ty, u64::MAX);
        self.binary(BinaryOp::Xor, value, all)
    }

    /// What `value` is the complement of, and true; or else itself.
    pub(super) fn without_not(&self, value: Value) -> (Value, bool) {
        match self.parts(value, Op::Binary(BinaryOp::Xor)) {
            Some([plain, all]) if self.bits(all) == Some(ones(self.ty(all))) => (plain, true),
            _ => (value, false),
        }
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let is_symmetric =
            matches!(predicate, Predicate::Eq | Predicate::Ne | Predicate::FOeq | Predicate::FUne);
        let [a, b] = if is_symmetric { self.ordered(a, b) } else { [a, b] };
        if matches!(predicate, Predicate::Eq | Predicate::Ne)
            && self.bits(b) == Some(0)
            && let Some((truth, _)) = self.extended(a).filter(|it| self.ty(it.0) == TypeId::I1)
        {
            return if predicate == Predicate::Ne { truth } else { self.not(truth) };
        }
        self.shared(Op::Compare(predicate), TypeId::I1, &[a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let (condition, is_negated) = self.without_not(condition);
        let ([a, b], ty) = (if is_negated { [b, a] } else { [a, b] }, self.ty(a));
        if let Some(truth) = self.bits(condition).or((a == b).then_some(0)) {
            return if truth != 0 { a } else { b };
        }
        match (self.bits(a), self.bits(b)) {
            _ if ty.is_float() => {}
            (_, Some(0)) if ty == TypeId::I1 => return self.bitwise(BinaryOp::And, condition, a),
            (Some(1), _) if ty == TypeId::I1 => return self.bitwise(BinaryOp::Or, condition, b),
            (Some(0), Some(1)) if ty == TypeId::I1 => return self.not(condition),
            (Some(1), Some(0)) => return self.cast(CastOp::ZExt, condition, ty),
            (Some(all), Some(0)) if all == ones(ty) => {
                return self.cast(CastOp::SExt, condition, ty);
            }
            _ => {}
        }
        if let Some([a, b]) = self.all_as_halves([a, b]) {
            let narrow = self.shared(Op::Select, TypeId::HALF, &[condition, a, b]);
            return self.resize_float(narrow, ty);
        }
        self.shared(Op::Select, ty, &[condition, a, b])
    }

    /// The `half` that a `float` is, if it takes no instruction to get.
    pub fn as_half(&mut self, value: Value) -> Option<Value> {
        if self.ty(value) != TypeId::FLOAT {
            return None;
        } else if let Some([half]) = self.parts(value, Op::Cast(CastOp::FpExt)) {
            return Some(half);
        }
        let number = self.number(value)?;
        let bits = eval::from_number(Kind::Float16, number);
        (eval::to_number(Kind::Float16, bits) == number)
            .then(|| self.module.scalar(TypeId::HALF, bits))
    }

    pub fn is_widened_half(&self, value: Value) -> bool {
        self.op_of(value) == Some(Op::Cast(CastOp::FpExt)) && self.ty(value) == TypeId::FLOAT
    }

    fn all_as_halves(&mut self, [a, b]: [Value; 2]) -> Option<[Value; 2]> {
        if !self.is_widened_half(a) && !self.is_widened_half(b) {
            return None;
        }
        Some([self.as_half(a)?, self.as_half(b)?])
    }

    /// A conversion as it is.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        self.shared(Op::Cast(op), ty, &[value])
    }

    /// The narrower integer that `value` extends, and whether by its sign.
    fn extended(&self, value: Value) -> Option<(Value, bool)> {
        let op @ Op::Cast(cast @ (CastOp::ZExt | CastOp::SExt)) = self.op_of(value)? else {
            return None;
        };
        self.parts(value, op).map(|[narrow]| (narrow, cast == CastOp::SExt))
    }

    pub fn resize_integer(&mut self, mut value: Value, ty: TypeId, mut is_signed: bool) -> Value {
        let from = self.ty(value);
        if let Some(bits) = self.bits(value) {
            let is_negative = is_signed && bits & sign_bit(from) != 0;
            return self.module.scalar(ty, if is_negative { bits | !ones(from) } else { bits });
        } else if let Some(source) = self.extended(value).filter(|_| width(ty) < width(from)) {
            (value, is_signed) = source;
        }
        match width(ty).cmp(&width(self.ty(value))) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.cast(CastOp::Trunc, value, ty),
            _ => self.cast(if is_signed { CastOp::SExt } else { CastOp::ZExt }, value, ty),
        }
    }

    pub fn resize_float(&mut self, value: Value, ty: TypeId) -> Value {
        if self.ty(value) == ty {
            return value;
        } else if let Some(number) = self.number(value) {
            return self.float(ty, number);
        }
        let value = self.parts(value, Op::Cast(CastOp::FpExt)).map_or(value, |[narrow]| narrow);
        match width(ty).cmp(&width(self.ty(value))) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.cast(CastOp::FpTrunc, value, ty),
            _ => self.cast(CastOp::FpExt, value, ty),
        }
    }

    /// The same bits as another type of their width.
    #[inline]
    pub fn bitcast(&mut self, value: Value, ty: TypeId) -> Value {
        if self.ty(value) == ty {
            return value;
        } else if let Some(bits) = self.bits(value) {
            return self.module.scalar(ty, bits);
        }
        let source = self.before_bitcast(value);
        if source != value { source } else { self.cast(CastOp::Bitcast, value, ty) }
    }

    pub fn before_bitcast(&self, value: Value) -> Value {
        self.parts(value, Op::Cast(CastOp::Bitcast)).map_or(value, |[source]| source)
    }
}
