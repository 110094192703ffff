//! The checker's exact numbers, as constants of the IR.

use ferrofx_base::Features;
use ferrofx_ir::types::{Scalar, TypeId};
use ferrofx_ir::{Kind, Operand, whole};
use ferrofx_sema::hir::Number;

use super::{Values, kind_of};

impl Values<'_> {
    /// `ty` is numeric, here and in the next.
    pub fn push_repeated(&mut self, number: Number, ty: TypeId) {
        let lane = self.literal(ty.numeric_scalar().unwrap_or(Scalar::Int), number);
        self.stack.resize(self.stack.len() + self.components(ty), lane);
    }

    pub fn push_numbers(&mut self, numbers: &[Number], ty: TypeId) {
        for &number in numbers {
            let lane = self.literal(ty.numeric_scalar().unwrap_or(Scalar::Int), number);
            self.stack.push(lane);
        }
    }

    pub fn push_components(&mut self, components: &[(Scalar, Number)]) {
        for &(scalar, number) in components {
            let lane = self.literal(scalar, number);
            self.stack.push(lane);
        }
    }

    fn literal(&mut self, scalar: Scalar, number: Number) -> Operand {
        let bits = match kind_of(scalar) {
            Kind::Int if self.profile.has(Features::UNBOUNDED_INTEGERS) => {
                whole::encode(number.as_integer())
            }
            _ => number.bits(scalar),
        };
        self.constant(kind_of(scalar), bits)
    }
}
