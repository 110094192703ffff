//! The instruction record.

use bitflags::bitflags;

use crate::{
    Atomic, BarrierFlags, Builtin, Derivative, FeedbackLevel, Hint, Mask, Op, Operand, Port,
    ResourceId, Ty, Value,
};

ferrofx_base::ids! {
    pub struct LocalId;
    pub struct TableId;
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        /// No fold, reordering or fusing may change the result.
        const PRECISE = 1 << 0;
        /// Zero times anything is zero.
        const D3D9 = 1 << 1;
        /// On a `Handle`: its index may differ between threads.
        const NON_UNIFORM = 1 << 2;
        /// Holds a [`Precision`].
        const PRECISION = 7 << 3;
        /// On a `Handle`: stores may change what it holds.
        const WRITABLE = 1 << 6;
        /// On a `Handle`: nothing outside the shader sees what it holds.
        const GROUP_SHARED = 1 << 7;
        /// On a load or an atomic: a loop waits for what it reads, so that loop stays, and each iteration reads anew.
        const POLLED = 1 << 6;
        /// On a `Const`: see [`crate::Builder::lone_thread_id`].
        const THREAD_ID = 1 << 2;
    }
}

/// The least precision that a value needs. Computing it at full precision is always right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Full,
    Float16,
    Float10,
    Int16,
    Uint16,
}

impl Flags {
    pub fn precision(self) -> Precision {
        use Precision::*;
        [Full, Float16, Float10, Int16, Uint16][usize::from((self & Flags::PRECISION).bits() >> 3)]
    }

    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Flags {
        (self - Flags::PRECISION) | Flags::from_bits_retain((precision as u8) << 3)
    }
}

/// One instruction. [`Op`] says what `aux` and `imm` mean; [`crate::Body::args`] gives the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub flags: Flags,
    pub aux: u8,
    pub imm: u32,
    /// Up to four arguments, or the start and length of more in the pool, or a constant's bits.
    pub(crate) words: [Operand; 4],
}

const _: () = assert!(size_of::<Inst>() == 24);

impl Inst {
    /// An instruction without its arguments, for [`crate::Builder::emit`].
    #[inline]
    pub const fn new(op: Op, ty: Ty) -> Inst {
        Inst { op, ty, flags: Flags::empty(), aux: 0, imm: 0, words: [Operand::NONE; 4] }
    }

    #[inline]
    #[must_use]
    pub const fn with_aux(self, aux: u8) -> Inst {
        Inst { aux, ..self }
    }

    #[inline]
    #[must_use]
    pub const fn with_imm(self, imm: u32) -> Inst {
        Inst { imm, ..self }
    }

    #[inline]
    #[must_use]
    pub const fn with_flags(self, flags: Flags) -> Inst {
        Inst { flags, ..self }
    }

    /// An argument of an operation that has at most four.
    #[inline]
    pub fn arg(&self, at: usize) -> Operand {
        debug_assert!(at < usize::from(self.op.info().arity) && self.op.info().arity <= 4);
        self.words[at]
    }

    #[inline]
    pub fn is_precise(&self) -> bool {
        self.flags.contains(Flags::PRECISE)
    }

    #[inline]
    pub fn is_polled(&self) -> bool {
        self.flags.contains(Flags::POLLED) && self.op != Op::Handle
    }

    /// The other end of a construct, or the construct that an exit or `Else` belongs to.
    #[inline]
    pub fn link(&self) -> Value {
        Value(self.imm)
    }

    pub fn write_mask(&self) -> Mask {
        Mask(self.aux)
    }

    pub fn hint(&self) -> Hint {
        Hint::ALL[usize::from(self.aux)]
    }

    pub fn derivative(&self) -> Derivative {
        Derivative::ALL[usize::from(self.aux)]
    }

    pub fn feedback_level(&self) -> FeedbackLevel {
        FeedbackLevel::ALL[usize::from(self.aux)]
    }

    pub fn atomic(&self) -> Atomic {
        Atomic::ALL[usize::from(self.aux)]
    }

    pub fn barrier(&self) -> BarrierFlags {
        BarrierFlags::from_bits_retain(self.aux)
    }

    pub fn builtin(&self) -> Builtin {
        Builtin::ALL[self.imm as usize]
    }

    pub fn port(&self) -> Port {
        Port::from_bits(self.imm)
    }

    pub fn resource(&self) -> ResourceId {
        ResourceId(self.imm)
    }

    pub fn local(&self) -> LocalId {
        LocalId(self.imm)
    }

    pub fn table(&self) -> TableId {
        TableId(self.imm)
    }
}
