//! What a SPIR-V instruction says that naga's IR does not keep.

use naga::{FastHashMap, Sampling, ScalarKind, Span};
use spirv::{Decoration, GLOp, MemoryAccess, Op};

use super::Result;

const HEADER_WORDS: usize = 5;

/// The variables that are interpolated at the centroid or at each sample. naga forgets that of those with perspective.
pub fn samplings<'a>(module: &'a [u32]) -> FastHashMap<u32, Sampling> {
    let next = |rest: &&'a [u32]| rest.get((*rest.first()? as usize >> 16).max(1)..);
    let instructions = std::iter::successors(module.get(HEADER_WORDS..), next);
    let decorations = instructions.filter(|&rest| Instruction(rest).op() == Some(Op::Decorate));
    FastHashMap::from_iter(decorations.filter_map(|words| match Decoration::from_u32(words[2])? {
        Decoration::Centroid => Some((words[1], Sampling::Centroid)),
        Decoration::Sample => Some((words[1], Sampling::Sample)),
        _ => None,
    }))
}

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
