//! Values that are written as constants. FXC works them out early, by other rules than those of its optimiser.

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, whole};

use super::value::kind_of;
use super::{Lowerer, Result};
use crate::hir::{Expr, ExprId, ExprKind, Modifiers};

/// How deep an argument is searched for variables.
const DEPTH: u32 = 8;

impl Lowerer<'_, '_> {
    /// Has `apply` make the value of `expr` from those of `inputs`, which are on top of the stack.
    /// In Direct3D 9, integers wrap only if they are written as constants.
    #[inline]
    pub(super) fn operate(
        &mut self,
        expr: &Expr,
        inputs: &[ExprId],
        apply: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let wraps = self.profile.is_d3d9() && self.are_written_integers(inputs);
        if !wraps {
            return apply(self);
        }
        self.builder.set_integers_wrap(true);
        let outcome = apply(self);
        self.builder.set_integers_wrap(false);
        outcome?;
        if expr.ty.numeric_scalar().is_some_and(Scalar::is_unsigned_integer) {
            for at in self.stack.len() - self.components(expr.ty)..self.stack.len() {
                if let Some(bits) = self.known(self.stack[at]) {
                    self.stack[at] = self.constant(Kind::Int, whole::encode(bits.into()));
                }
            }
        }
        Ok(())
    }

    fn are_written_integers(&self, inputs: &[ExprId]) -> bool {
        let types = || inputs.iter().map(|&input| self.unit[input].ty);
        let size = || types().map(|ty| self.components(ty)).sum::<usize>();
        types().all(|ty| ty.numeric_scalar().map(kind_of) == Some(Kind::Int))
            && self.are_written_constants(inputs, self.stack.len() - size())
    }

    /// The values of `inputs` lie on the stack from `start`.
    pub(super) fn are_written_constants(&self, inputs: &[ExprId], start: usize) -> bool {
        self.is_constant_from(start)
            && inputs.iter().all(|&input| self.is_written_constant(input, DEPTH))
    }

    fn is_written_constant(&self, id: ExprId, depth: u32) -> bool {
        let unit = self.unit;
        let is_written_constant = |part| depth > 0 && self.is_written_constant(part, depth - 1);
        match unit[id].kind {
            ExprKind::Literal(_) => true,
            ExprKind::Local(local) => unit[local].modifiers.contains(Modifiers::CONST),
            ExprKind::Global(global) => {
                unit[global].declaration.modifiers.contains(Modifiers::CONST)
            }
            ExprKind::Field { object: part, .. }
            | ExprKind::Swizzle { object: part, .. }
            | ExprKind::Convert(part)
            | ExprKind::Unary(_, part) => is_written_constant(part),
            ExprKind::Index { object: a, index: b } | ExprKind::Binary(_, a, b) => {
                is_written_constant(a) && is_written_constant(b)
            }
            ExprKind::Construct(parts) | ExprKind::Intrinsic { arguments: parts, .. } => {
                unit[parts].iter().all(|&part| is_written_constant(part))
            }
            _ => false,
        }
    }
}
