//! The older intrinsics on numbers of 16 bits, and on integers of 64.
//!
//! Most work at any width. Those that look at a float's bits, or at an input, take words.

use ferrofx_base::{Code, Span};
use ferrofx_ir::Op;
use ferrofx_ir::types::{Scalar, TypeId};

use crate::check::expr::Operand;
use crate::check::{Checked, Checker, refuse};
use crate::hir::{Atomic, BitCount, Class, Intrinsic, IntrinsicRow, Model6};

impl Checker<'_> {
    /// Returns nothing if the intrinsic works at the width of `scalar` as it does at any other.
    #[cold]
    pub(in crate::check) fn sized_call(
        &mut self,
        row: &IntrinsicRow,
        scalar: Scalar,
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        use Intrinsic::*;
        let bits = match row.intrinsic {
            Single(Op::CountBits) => BitCount::Count,
            Single(Op::ReverseBits) => BitCount::Reverse,
            Single(Op::FirstBitLow) => BitCount::Lowest,
            FirstBitHigh => BitCount::Highest,
            EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped if scalar.width() == 64 => {
                return self.missing(format_args!("`{}` of 64-bit integers", row.name), span);
            }
            EvaluateAtCentroid | EvaluateAtSample | EvaluateSnapped | Clip | Frexp | IsFinite
            | IsInf | IsNan | Noise => {
                return self.call_on_words(row, scalar, arguments, span);
            }
            _ => return Ok(None),
        };
        let value = self.convert(arguments[0], arguments[0].ty.with_scalar(scalar))?;
        let ty =
            value.ty.with_scalar(if bits == BitCount::Reverse { scalar } else { Scalar::Uint });
        Ok(Some(self.model6_node(self::Model6::Bits(bits), &[value], ty, span)))
    }

    fn call_on_words(
        &mut self,
        row: &IntrinsicRow,
        scalar: Scalar,
        arguments: &mut [Operand],
        span: Span,
    ) -> Checked<Option<Operand>> {
        for (parameter, argument) in row.parameters.iter().zip(arguments.iter_mut()) {
            if !parameter.is_output && parameter.scalar.is_none() {
                *argument = self.coerce(*argument, argument.ty.with_scalar(scalar.as_word()));
            }
        }
        // An output of 16 bits does not narrow the `float`s beside it, so this does not come back here.
        let Some(result) = self.apply(row, arguments, span)? else { return Ok(None) };
        Ok(Some(match row.result.scalar.is_none() && result.ty != TypeId::VOID {
            true => self.coerce(result, result.ty.with_scalar(scalar)),
            false => result,
        }))
    }

    /// An atomic operation in which every value takes the memory's type.
    #[cold]
    pub(in crate::check) fn exact_atomic(
        &mut self,
        op: Atomic,
        row: &IntrinsicRow,
        arguments: &mut [Operand],
    ) -> Checked<()> {
        let ty = arguments[0].ty;
        if row.class == Class::Float && ty != TypeId::scalar(Scalar::Float) {
            return refuse!(
                self,
                Code::BadAtomicType,
                arguments[0].span,
                "`{}` needs a `float`",
                row.name
            );
        }
        let inputs = if op == Atomic::CompareExchange { 3 } else { 2 };
        for (at, argument) in arguments.iter_mut().enumerate().skip(1) {
            *argument = match at < inputs {
                true => self.convert(*argument, ty)?,
                false => self.output(*argument, ty, false)?,
            };
        }
        Ok(())
    }
}
