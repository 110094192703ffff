//! The ids of a module's tables, and the operand that can name any of them.

use std::fmt;

ferrofx_base::ids! {
    pub struct TypeId;
    pub struct ConstId;
    pub struct GlobalId;
    pub struct FunctionId;
    /// The attributes of a function or a call, with those of its parameters.
    pub struct AttributesId;
    /// A basic block of one function.
    pub struct BlockId;
    /// An instruction of one function.
    pub struct InstId;
    pub struct MetaId;
    /// What metadata on an instruction is for, such as `dx.precise`.
    pub struct MetaKind;
}

/// An operand: a [`ValueKind`] in 32 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Const(ConstId),
    /// The address of a global variable.
    Global(GlobalId),
    Function(FunctionId),
    Argument(u32),
    Inst(InstId),
}

const TAG_BITS: u32 = 3;
const CONST: u32 = 0;
const GLOBAL: u32 = 1;
const FUNCTION: u32 = 2;
const ARGUMENT: u32 = 3;
const INST: u32 = 4;

impl Value {
    pub const fn argument(index: u32) -> Self {
        Self(index << TAG_BITS | ARGUMENT)
    }

    /// Whether this is an argument or an instruction, which mean something in one function only.
    pub fn is_local(self) -> bool {
        matches!(self.kind(), ValueKind::Argument(_) | ValueKind::Inst(_))
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 >> TAG_BITS;
        match self.0 & ((1 << TAG_BITS) - 1) {
            CONST => ValueKind::Const(ConstId(index)),
            GLOBAL => ValueKind::Global(GlobalId(index)),
            FUNCTION => ValueKind::Function(FunctionId(index)),
            ARGUMENT => ValueKind::Argument(index),
            _ => ValueKind::Inst(InstId(index)),
        }
    }
}

macro_rules! conversions {
    ($($id:ident $variant:ident $tag:ident $getter:ident;)*) => {$(
        impl From<$id> for Value {
            #[inline]
            fn from(id: $id) -> Self {
                Self(id.0 << TAG_BITS | $tag)
            }
        }

        impl Value {
            #[inline]
            pub fn $getter(self) -> Option<$id> {
                match self.kind() {
                    ValueKind::$variant(id) => Some(id),
                    _ => None,
                }
            }
        }
    )*};
}

conversions! {
    ConstId    Const    CONST    as_const;
    GlobalId   Global   GLOBAL   as_global;
    FunctionId Function FUNCTION as_function;
    InstId     Inst     INST     as_inst;
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(formatter)
    }
}
