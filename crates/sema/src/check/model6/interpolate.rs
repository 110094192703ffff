//! `EvaluateAttributeCentroid(inputs[i])` and its like, where `i` is known only at run time.
//!
//! These name an input, not a value. So each element is evaluated, and the index chooses among the results.

use ferrofx_base::Span;
use ferrofx_ir::types::Type;
use ferrofx_syntax::ast::Ident;

use super::UINT;
use crate::check::expr::{Operand, Operands};
use crate::check::{Checked, Checker};
use crate::hir::{ExprKind, Intrinsic, Model6};

/// No signature has more registers.
const MOST_INPUTS: u32 = 32;

impl Checker<'_> {
    /// Gives nothing for any other call.
    #[inline]
    pub(in crate::check) fn evaluate_each_element(
        &mut self,
        intrinsic: Intrinsic,
        name: Ident,
        arguments: &[Operand],
        span: Span,
    ) -> Option<Checked<Operand>> {
        use Intrinsic::{EvaluateAtCentroid, EvaluateAtSample, EvaluateSnapped};
        let (EvaluateAtCentroid
        | EvaluateAtSample
        | EvaluateSnapped
        | Intrinsic::Model6(Model6::AttributeAtVertex)) = intrinsic
        else {
            return None;
        };
        let ExprKind::Index { object, index } = self.kind_of(*arguments.first()?)? else {
            return None;
        };
        let (array, rest) = (self.operand(object), &arguments[1..]);
        let Type::Array { length: length @ 1..=MOST_INPUTS, .. } = self.unit.types.get(array.ty)
        else {
            return None;
        };
        let may_repeat = self.is_plain(array) && rest.iter().all(|&it| self.is_plain(it));
        (may_repeat && self.unit.constant(index).is_none()).then(|| {
            let evaluate = |at: u32| {
                let element =
                    self.subscript(array, Operand::constant(at.into(), UINT, span), span)?;
                self.intrinsic(name, &mut [&[element], rest].concat(), span)
            };
            let mut results = (0..length).map(evaluate).collect::<Checked<Operands>>()?;
            let ty = self.array_of(results[0].ty, length.into(), span)?;
            let results = self.construct(ty, &mut results, span)?;
            self.subscript(results, self.operand(index), span)
        })
    }
}
