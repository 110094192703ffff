//! Arithmetic as Direct3D 9's instructions do it, on floats alone.

use ferrofx_d3d::sm1::Model;
use ferrofx_ir::{Flags, Inst, Kind, Mask, Op, Operand, Traits};

use super::{Rewriter, float_or_bool};
use crate::sm1::{Result, comparison};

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
            Op::FEq | Op::FNe | Op::FLt | Op::FGe => self.compare(op, a, b),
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

    /// A pixel shader tests the sign of a difference, so there a NaN is less than anything. Without `_abs`, equality
    /// squares the difference, so a tiny one counts as none.
    fn compare(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let model = Model::of(self.shader.profile);
        let (difference, zero) = (self.b.subtract(a, b), self.b.float(0.0));
        let tested = match op {
            Op::FLt | Op::FGe if !model.is_pixel() => return self.b.binary(op, a, b),
            Op::FLt | Op::FGe => difference,
            _ if model.has_abs_modifier() => {
                let size = self.b.unary(Op::FAbs, difference);
                self.b.unary(Op::FNeg, size)
            }
            _ => {
                let flags = self.b.set_flags(self.b.flags() - Flags::D3D9);
                let square = self.b.binary(Op::FMul, difference, difference);
                self.b.set_flags(flags);
                self.b.unary(Op::FNeg, square)
            }
        };
        if op == Op::FNe && !model.is_pixel() {
            return self.b.binary(Op::FLt, tested, zero);
        }
        let passes = self.b.binary(Op::FGe, tested, zero);
        if matches!(op, Op::FLt | Op::FNe) { self.b.exact_not(passes) } else { passes }
    }

    /// The condition of a branch that stays, which compares its two sides directly.
    pub(super) fn branch_condition(&mut self, condition: Operand) -> Operand {
        let lane = self.old.origin(condition, 0);
        let inst = &self.old[lane];
        let Some(op) = comparison(inst.op).and(on_floats(inst.op)) else {
            return self.mapped(lane);
        };
        let sides = [0, 1].map(|at| self.mapped(inst.arg(at).through(lane)));
        self.b.op(op, &sides)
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
