//! The intrinsics that only compute. The expansions and their constants are FXC's, so the values are too; `dxc` has
//! those that differ in shader model 6.

mod bits;
mod dxc;
mod geometry;
mod lanewise;
mod matrix;
mod tessellation;
mod transcendental;

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{Kind, Op, Operand, Ty};

pub(crate) use tessellation::inside_factors;

use super::Values;
use crate::Result;
use ferrofx_sema::hir::{Expr, ExprId, Formula, Intrinsic};

impl Values<'_> {
    /// Replaces the inputs of a pure intrinsic, which lie on the stack from `start`, with the result and then the
    /// outputs.
    pub fn compute(
        &mut self,
        call: &Expr,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        let scalar = inputs.first().and_then(|&first| self.unit[first].ty.numeric_scalar());
        if scalar == Some(Scalar::Float16) {
            self.real = Kind::Float16;
        }
        let result = self.expand(call, intrinsic, inputs, start);
        self.real = Kind::Float;
        result
    }

    fn expand(
        &mut self,
        call: &Expr,
        intrinsic: Intrinsic,
        inputs: &[ExprId],
        start: usize,
    ) -> Result<()> {
        use Intrinsic::*;
        let unit = self.unit;
        let ty = inputs.first().map_or(TypeId::VOID, |&first| unit[first].ty);
        let scalar = ty.numeric_scalar().unwrap_or(Scalar::Float);
        match intrinsic {
            Mul => self.matrix_product(ty, unit[inputs[1]].ty),
            Transpose => self.transpose(ty),
            Noise => {
                let point = self.pop(self.components(ty));
                let noise = self.builder.unary(Op::Noise, point);
                self.push(noise);
            }
            Determinant => self.determinant(start),
            All | Any => self.reduce_truth(intrinsic == All, scalar, start),
            RenderTargetSampleCount => {
                let count = self.fetch(Op::QuerySamples, Ty::INT, &[Operand::NONE]);
                self.push(count);
            }
            RenderTargetSamplePosition => {
                let args = [Operand::NONE, self.pop(1)];
                let position = self.fetch(Op::SamplePosition, Ty::new(Kind::Float, 2), &args);
                self.push(position);
            }
            SinCos | Modf | Frexp | SplitDouble => {
                self.stack.extend_from_within(start..);
                let second = self.stack.len() - (self.stack.len() - start) / 2;
                for (part, at) in [(Part::First, start), (Part::Second, second)] {
                    self.map_at(ty, at, 1, &mut |this, [x, ..]| this.part(intrinsic, part, x));
                }
            }
            AddUint64 if !matches!(self.components(call.ty), 2 | 4) => {
                return Err(Diagnostic::error(
                    Code::NoMatchingOverload,
                    call.span,
                    "`AddUint64` takes a `uint2` or a `uint4`",
                ));
            }
            Pow => {
                let components = self.components(ty);
                self.map(ty, 2, &mut |this, [x, y, _]| {
                    let power =
                        this.fold_exactly(Pow, x, y).unwrap_or_else(|| this.pow(x, y, components));
                    this.check_power([x, y, power], call.span);
                    power
                })
            }
            _ if intrinsic.takes_vectors() || intrinsic == AddUint64 => {
                let mut vectors = [Operand::NONE; 3];
                for (vector, &input) in vectors.iter_mut().zip(inputs).rev() {
                    *vector = self.pop(self.components(unit[input].ty));
                }
                let result = self.geometric(intrinsic, scalar, vectors);
                self.push(result);
            }
            _ => self.map(ty, inputs.len(), &mut |this, args| {
                let result = this.lanewise(intrinsic, scalar, args);
                this.check_call(intrinsic, scalar, args, result, call.span);
                result
            }),
        }
        Ok(())
    }

    fn formula(&mut self, formula: &Formula, arguments: &[Operand; 3]) -> Operand {
        let (op, parts) = match *formula {
            Formula::Argument(at) => return arguments[at],
            Formula::Number(value) => return self.float(value),
            Formula::Apply(op, parts) => (op, parts),
        };
        let mut values = [Operand::NONE; 3];
        values.iter_mut().zip(parts).for_each(|(value, it)| *value = self.formula(it, arguments));
        match (op, &values[..parts.len()]) {
            (Op::Dot, &[a, b]) => self.dot(a, b),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (_, &[a]) => self.unary(op, a),
            (_, &[a, b]) => self.binary(op, a, b),
            (_, values) => self.builder.op(op, values),
        }
    }
}

/// Of an intrinsic that gives two values.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    First,
    Second,
}
