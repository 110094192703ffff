//! The arithmetic that differs for numbers of 16 bits and integers of 64.

use ferrofx_ir::{Inst, Kind, Op, View};
use spirv::Op as Spv;

use crate::emitter::{Emitter, shape};
use crate::types::Val;

impl Emitter<'_> {
    /// The instruction's result if it has one, or `None` to have it made as at any other width.
    pub fn sized_instruction(&mut self, inst: &Inst) -> Option<Option<Val>> {
        let kinds = self.body.operands(self.at).map(|operand| self.body.kind_of(operand));
        if !kinds.chain([inst.ty.kind()]).any(|kind| Kind::MODERN.contains(&kind)) {
            return match inst.op {
                Op::QueryLength
                    if let Some(View::Structured { stride }) = self.view_of(inst.arg(0))
                        && stride % 4 != 0
                        && self.dxc.is_none() =>
                {
                    Some(Some(self.count_short_elements(inst.arg(0), stride)))
                }
                _ => None,
            };
        }
        let (shape, width) = (shape(inst.ty), inst.ty.kind().width());
        let op = match inst.op {
            Op::LoadRaw | Op::LoadStructured | Op::StoreRaw | Op::StoreStructured | Op::Atomic
                if self.has_members(inst.arg(0)) =>
            {
                return None;
            }
            Op::LoadRaw | Op::LoadStructured => return Some(Some(self.load_sized(inst))),
            Op::Atomic => return Some(Some(self.wide_atomic(inst))),
            Op::StoreRaw | Op::StoreStructured => {
                self.store_sized(inst);
                return Some(None);
            }
            Op::Shl => Spv::ShiftLeftLogical,
            Op::SShr => Spv::ShiftRightArithmetic,
            Op::UShr => Spv::ShiftRightLogical,
            Op::SDiv | Op::SRem => Spv::SDiv,
            Op::UDiv => Spv::UDiv,
            Op::URem => Spv::UMod,
            // As in DXC, a float that is out of range gives any number.
            Op::FToS => Spv::ConvertFToS,
            Op::FToU => Spv::ConvertFToU,
            Op::SConvert => Spv::SConvert,
            Op::UConvert => Spv::UConvert,
            Op::UBitExtract
            | Op::SBitExtract
            | Op::BitInsert
            | Op::SMulHigh
            | Op::UMulHigh
            | Op::CountBits
            | Op::FirstBitLow
            | Op::FirstBitHigh
            | Op::FirstBitSigned
            | Op::ReverseBits => {
                self.fail_as_not_implemented(format!(
                    "`{}` of {width} bits in SPIR-V",
                    inst.op.info().name
                ));
                return Some(Some(self.w.zero(shape)));
            }
            _ => return None,
        };
        let a = self.operand(inst.arg(0));
        if inst.op.info().arity == 1 {
            return Some(Some(self.w.op(op, shape, &[a.id])));
        }
        let mut b = self.operand(inst.arg(1));
        let is_in_range =
            self.body.splat_constant(inst.arg(1)).is_some_and(|count| count < width.into());
        if matches!(inst.op, Op::Shl | Op::SShr | Op::UShr) && !is_in_range {
            b = self.w.binary_with(Spv::BitwiseAnd, b, width - 1);
        }
        let mut result = self.w.binary(op, a, b);
        // Vulkan leaves the remainder of a negative number undefined.
        if inst.op == Op::SRem {
            let multiple = self.w.binary(Spv::IMul, result, b);
            result = self.w.binary(Spv::ISub, a, multiple);
        }
        Some(Some(result))
    }
}
