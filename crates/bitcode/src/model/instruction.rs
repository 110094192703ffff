//! Instructions.

use super::pool::List;
use super::value::{AttributesId, BlockId, FunctionId, TypeId, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inst {
    /// The result's type, or [`TypeId::VOID`].
    pub ty: TypeId,
    pub op: Op,
}

const _: () = assert!(size_of::<Inst>() == 24);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Binary {
        op: BinaryOp,
        flags: OpFlags,
        lhs: Value,
        rhs: Value,
    },
    Cast {
        op: CastOp,
        value: Value,
    },
    Compare {
        predicate: Predicate,
        flags: OpFlags,
        lhs: Value,
        rhs: Value,
    },
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    ExtractValue {
        aggregate: Value,
        index: u32,
    },
    InsertValue {
        aggregate: Value,
        value: Value,
        index: u32,
    },
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        value: Value,
        index: Value,
    },
    ShuffleVector {
        lhs: Value,
        rhs: Value,
        mask: Value,
    },
    /// Room for `count` of what the result points to.
    Alloca {
        count: Value,
        align: Align,
    },
    Load {
        pointer: Value,
        align: Align,
        volatile: bool,
    },
    Store {
        pointer: Value,
        value: Value,
        align: Align,
        volatile: bool,
    },
    Gep {
        inbounds: bool,
        pointer: Value,
        indices: List<Value>,
    },
    AtomicRmw {
        op: AtomicOp,
        pointer: Value,
        value: Value,
        ordering: Ordering,
        volatile: bool,
    },
    /// Gives `{ old value, i1 exchanged }`.
    CmpXchg {
        pointer: Value,
        expected: Value,
        value: Value,
        success: Ordering,
        failure: Ordering,
        volatile: bool,
    },
    Call {
        callee: FunctionId,
        arguments: List<Value>,
        attributes: AttributesId,
        flags: CallFlags,
    },
    Phi {
        incoming: List<(Value, BlockId)>,
    },
    Br(BlockId),
    CondBr {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// Each case's value is an integer constant.
    Switch {
        value: Value,
        default: BlockId,
        cases: List<(Value, BlockId)>,
    },
    Ret(Option<Value>),
    Unreachable,
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Self::Br(_)
                | Self::CondBr { .. }
                | Self::Switch { .. }
                | Self::Ret(_)
                | Self::Unreachable
        )
    }
}

/// An alignment, as bitcode stores it: one more than its logarithm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Align(pub(crate) u8);

impl Align {
    pub const UNSTATED: Self = Self(0);

    /// `bytes` is a power of two.
    pub const fn new(bytes: u32) -> Self {
        Self(bytes.trailing_zeros() as u8 + 1)
    }

    pub fn bytes(self) -> Option<u32> {
        self.0.checked_sub(1).map(|log| 1 << log)
    }
}

bitflags::bitflags! {
    /// What an operation may assume. The first five are for floats, with their bits in bitcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u8 {
        const UNSAFE_ALGEBRA = 1;
        const NO_NANS = 2;
        const NO_INFS = 4;
        const NO_SIGNED_ZEROS = 8;
        const ALLOW_RECIPROCAL = 16;
        /// What DXC puts on all arithmetic that is not `precise`.
        const FAST = 31;
        const NO_UNSIGNED_WRAP = 32;
        const NO_SIGNED_WRAP = 64;
        const EXACT = 128;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CallFlags: u8 {
        const TAIL = 1;
        /// LLVM's `fastcc`, which it gives internal functions.
        const FAST_CONVENTION = 2;
    }
}

/// Declares an enum from rows of a variant, its code in bitcode and its keyword in text.
macro_rules! coded {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident $code:literal $text:literal;)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant = $code,)*
        }

        impl $name {
            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    )*};
}

coded! {
    /// Bitcode gives an operation on floats the code of the signed one, which is 16 less than here.
    BinaryOp {
        Add 0 "add"; Sub 1 "sub"; Mul 2 "mul"; UDiv 3 "udiv"; SDiv 4 "sdiv"; URem 5 "urem"; SRem 6 "srem";
        Shl 7 "shl"; LShr 8 "lshr"; AShr 9 "ashr"; And 10 "and"; Or 11 "or"; Xor 12 "xor";
        FAdd 16 "fadd"; FSub 17 "fsub"; FMul 18 "fmul"; FDiv 20 "fdiv"; FRem 22 "frem";
    }

    CastOp {
        Trunc 0 "trunc"; ZExt 1 "zext"; SExt 2 "sext";
        FpToUi 3 "fptoui"; FpToSi 4 "fptosi"; UiToFp 5 "uitofp"; SiToFp 6 "sitofp";
        FpTrunc 7 "fptrunc"; FpExt 8 "fpext";
        PtrToInt 9 "ptrtoint"; IntToPtr 10 "inttoptr"; Bitcast 11 "bitcast"; AddrSpaceCast 12 "addrspacecast";
    }

    /// Those that start with `F` compare floats: `O` is false for a NaN, and `U` is true.
    Predicate {
        FFalse 0 "false"; FOeq 1 "oeq"; FOgt 2 "ogt"; FOge 3 "oge"; FOlt 4 "olt"; FOle 5 "ole"; FOne 6 "one";
        FOrd 7 "ord"; FUno 8 "uno";
        FUeq 9 "ueq"; FUgt 10 "ugt"; FUge 11 "uge"; FUlt 12 "ult"; FUle 13 "ule"; FUne 14 "une"; FTrue 15 "true";
        Eq 32 "eq"; Ne 33 "ne";
        Ugt 34 "ugt"; Uge 35 "uge"; Ult 36 "ult"; Ule 37 "ule"; Sgt 38 "sgt"; Sge 39 "sge"; Slt 40 "slt"; Sle 41 "sle";
    }

    AtomicOp {
        Xchg 0 "xchg"; Add 1 "add"; Sub 2 "sub"; And 3 "and"; Nand 4 "nand"; Or 5 "or"; Xor 6 "xor";
        Max 7 "max"; Min 8 "min"; UMax 9 "umax"; UMin 10 "umin";
    }

    Ordering {
        Unordered 1 "unordered"; Monotonic 2 "monotonic"; Acquire 3 "acquire"; Release 4 "release";
        AcqRel 5 "acq_rel"; SeqCst 6 "seq_cst";
    }
}

impl BinaryOp {
    pub(crate) const FLOAT_OFFSET: u8 = Self::FAdd as u8;

    pub fn is_float(self) -> bool {
        self as u8 >= Self::FLOAT_OFFSET
    }

    /// The flags that this can have, and how far down bitcode moves them.
    pub(crate) fn flag_field(self) -> (OpFlags, u32) {
        let lowest = |flags: OpFlags| (flags, flags.bits().trailing_zeros());
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Shl => {
                lowest(OpFlags::NO_UNSIGNED_WRAP | OpFlags::NO_SIGNED_WRAP)
            }
            Self::UDiv | Self::SDiv | Self::LShr | Self::AShr => lowest(OpFlags::EXACT),
            _ if self.is_float() => lowest(OpFlags::FAST),
            _ => (OpFlags::empty(), 0),
        }
    }
}

impl Predicate {
    pub fn is_float(self) -> bool {
        self as u8 <= Self::FTrue as u8
    }
}
