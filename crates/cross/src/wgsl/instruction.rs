//! What a SPIR-V instruction says that naga's IR does not keep.

use naga::{ScalarKind, Span};
use spirv::{GLOp, MemoryAccess, Op};

use super::Result;

/// The instructions of the module's one function.
pub struct Code<'a> {
    words: &'a [u32],
    /// Where naga says that they start. It counts bytes, but misses some before the function.
    start: usize,
}

/// The words of one instruction.
#[derive(Clone, Copy)]
pub struct Instruction<'a>(&'a [u32]);

impl<'a> Code<'a> {
    pub fn new(module: &'a [u32], function: Span) -> Result<Code<'a>> {
        let span = function.to_range().unwrap_or_default();
        let words = &module[module.len().saturating_sub(span.len() / 4)..];
        match Instruction(words).op() {
            Some(Op::Function) => Ok(Code { words, start: span.start }),
            _ => Err("naga's places do not match the SPIR-V".into()),
        }
    }

    /// The instruction that naga made an expression or statement from.
    pub fn at(&self, span: Span) -> Instruction<'a> {
        let find = || {
            let rest = self.words.get(span.to_range()?.start.checked_sub(self.start)? / 4..)?;
            rest.get(..(*rest.first()? >> 16) as usize)
        };
        Instruction(find().unwrap_or_default())
    }
}

impl Instruction<'_> {
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.0.first()? & 0xffff)
    }

    /// How it takes its integers. In SPIR-V that is up to the operation, and in naga up to the types.
    pub fn sign(self) -> Option<ScalarKind> {
        use {GLOp::*, Op::*};
        match self.op()? {
            SNegate | SDiv | SRem | ShiftRightArithmetic | ConvertSToF | AtomicSMin
            | AtomicSMax => Some(ScalarKind::Sint),
            UDiv | UMod | ShiftRightLogical | ConvertUToF | AtomicUMin | AtomicUMax => {
                Some(ScalarKind::Uint)
            }
            ExtInst => match GLOp::from_u32(*self.0.get(4)?)? {
                SAbs | SMin | SMax | FindSMsb => Some(ScalarKind::Sint),
                UMin | UMax | FindUMsb => Some(ScalarKind::Uint),
                _ => None,
            },
            _ => None,
        }
    }

    /// The back end marks a load from group-shared memory as non-temporal when a barrier depends on it.
    pub fn is_uniform_load(self) -> bool {
        self.op() == Some(Op::Load)
            && self.0.get(4).is_some_and(|it| it & MemoryAccess::NONTEMPORAL.bits() != 0)
    }
}
