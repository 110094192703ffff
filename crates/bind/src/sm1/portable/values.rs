//! Arithmetic as Direct3D 9's instructions do it, on floats alone.

use ferrofx_ir::{Inst, Kind, Mask, Op, Operand, Traits};

use super::{Rewriter, float_or_bool};
use crate::sm1::Result;

/// The operation on floats that has the same arguments.
fn on_floats(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        INeg => FNeg,
        IAdd => FAdd,
        IMul => FMul,
        Fma => FMad,
        SMin | UMin => FMin,
        SMax | UMax => FMax,
        IEq => FEq,
        INe => FNe,
        SLt | ULt => FLt,
        SGe | UGe => FGe,
        FToS => Trunc,
        FToU => Floor,
        Select | FNeg | FAbs | Saturate | FAdd | FMul | FMad | FMin | FMax | Dot | Rcp | Exp2
        | Sin | Cos | Frac | Floor | Ceil | Trunc | FEq | FNe | FLt | FGe | DerivX | DerivY => op,
        _ => return None,
    })
}

impl Rewriter<'_> {
    /// The present instruction's result, of which `live` is used.
    pub(super) fn value(&mut self, live: Mask) -> Result<Operand> {
        let inst = self.old[self.at];
        match inst.op {
            Op::Compose => Ok(self.compose(&inst, live)),
            Op::Input => self.input(&inst),
            Op::LoadConstant => self.load_row(&inst),
            Op::LoadTable => Ok(self.load_table(&inst)),
            op if op.is(Traits::FETCH) => self.sample(&inst),
            _ => self.arithmetic(&inst),
        }
    }

    fn compose(&mut self, inst: &Inst, live: Mask) -> Operand {
        let kind = float_or_bool(inst.ty).kind();
        let mut lanes = [self.b.constant(kind, &[0]); 4];
        live.iter().for_each(|at| lanes[at] = self.lane_as(inst.arg(at), inst.ty));
        self.b.compose_as(kind, &lanes[..inst.ty.lanes()])
    }

    fn arithmetic(&mut self, inst: &Inst) -> Result<Operand> {
        let old = self.old.args(self.at);
        let args @ [a, b, _] =
            [0, 1, 2].map(|at| old.get(at).map_or(Operand::NONE, |&arg| self.mapped(arg)));
        let (op, args) = (inst.op, &args[..old.len().min(3)]);
        Ok(match op {
            Op::SToF | Op::UToF | Op::FConvert => a,
            Op::And | Op::Or | Op::Xor | Op::Not if inst.ty.kind() == Kind::Bool => {
                self.b.op(op, args)
            }
            Op::FDiv => {
                let reciprocal = self.b.unary(Op::Rcp, b);
                self.b.binary(Op::FMul, a, reciprocal)
            }
            Op::Rsq | Op::Sqrt | Op::Log2 => {
                let magnitude = self.b.unary(Op::FAbs, a);
                self.b.unary(op, magnitude)
            }
            // Halves go up, as they do in FXC's code.
            Op::RoundEven => {
                let half = self.b.float(0.5);
                let raised = self.b.binary(Op::FAdd, a, half);
                self.b.unary(Op::Floor, raised)
            }
            Op::SDiv | Op::UDiv => self.quotient(a, b),
            Op::SRem | Op::URem => {
                let quotient = self.quotient(a, b);
                let whole = self.b.binary(Op::FMul, quotient, b);
                self.b.subtract(a, whole)
            }
            _ => {
                let lacks = || self.lacks(format_args!("`{}` operation", op.info().name));
                let op = on_floats(op).ok_or_else(lacks)?;
                self.b.op(op, args)
            }
        })
    }

    /// Half a unit more in the dividend keeps the rounding of `rcp` from pulling an exact quotient down.
    fn quotient(&mut self, a: Operand, b: Operand) -> Operand {
        let [zero, half] = [0.0, 0.5].map(|number| self.b.float(number));
        let reciprocal = self.b.unary(Op::Rcp, b);
        let ratio = self.b.binary(Op::FMul, a, reciprocal);
        let [size, unit] = [ratio, reciprocal].map(|it| self.b.unary(Op::FAbs, it));
        let raised = self.b.op(Op::FMad, &[unit, half, size]);
        let whole = self.b.unary(Op::Floor, raised);
        let (negated, is_negative) =
            (self.b.unary(Op::FNeg, whole), self.b.binary(Op::FLt, ratio, zero));
        self.b.select(is_negative, negated, whole)
    }
}
