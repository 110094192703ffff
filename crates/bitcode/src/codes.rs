//! The numbers that LLVM 3.7's bitcode gives to blocks, records and their fields.

use crate::Linkage;

/// `BC`, then `0xC0DE`.
pub(crate) const MAGIC: u32 = 0xdec0_4342;
/// Operands of instructions are relative to the instruction.
pub(crate) const MODULE_VERSION: u64 = 1;

macro_rules! codes {
    ($($(#[$doc:meta])* $group:ident { $($name:ident $code:literal)* })*) => {$(
        $(#[$doc])*
        pub(crate) mod $group {
            $(pub(crate) const $name: u32 = $code;)*
        }
    )*};
}

codes! {
    /// What the next entry of a block is. From `FIRST_ABBREVIATION`, it is an abbreviated record.
    entry { END_BLOCK 0  ENTER_BLOCK 1  DEFINE_ABBREVIATION 2  UNABBREVIATED 3  FIRST_ABBREVIATION 4 }
    encoding { FIXED 1  VBR 2  ARRAY 3  CHAR6 4 }
    block {
        INFO 0  MODULE 8  ATTRIBUTE_LISTS 9  ATTRIBUTE_GROUPS 10  CONSTANTS 11  FUNCTION 12  SYMBOLS 14
        METADATA 15  ATTACHMENTS 16  TYPES 17  USE_LISTS 18
    }
    info { SET_BLOCK 1 }
    module { VERSION 1  TRIPLE 2  DATA_LAYOUT 3  GLOBAL 7  FUNCTION 8  ALIAS 14 }
    attribute {
        LIST 2  GROUP 3
        FORM_FLAG 0  FORM_INTEGER 1  FORM_KEY 3  FORM_KEY_VALUE 4
        ALIGN 1  DEREFERENCEABLE 41
    }
    types {
        COUNT 1  VOID 2  FLOAT 3  DOUBLE 4  LABEL 5  OPAQUE 6  INTEGER 7  POINTER 8  HALF 10  ARRAY 11  VECTOR 12
        METADATA 16  LITERAL_STRUCT 18  STRUCT_NAME 19  NAMED_STRUCT 20  FUNCTION 21
    }
    constant {
        SET_TYPE 1  NULL 2  UNDEF 3  INTEGER 4  FLOAT 6  AGGREGATE 7  STRING 8  C_STRING 9  CAST 11  GEP 12
        BINARY 10  SELECT 13  COMPARE 17  INBOUNDS_GEP 20  DATA 22
    }
    metadata { STRING 1  VALUE 2  NODE 3  NAME 4  DISTINCT_NODE 5  KIND 6  NAMED_NODES 10  ATTACHMENT 11 }
    symbol { VALUE 1  BLOCK 2 }
    use_list { BLOCK 2 }
    inst {
        BLOCK_COUNT 1  BINARY 2  CAST 3  EXTRACT_ELEMENT 6  INSERT_ELEMENT 7  SHUFFLE_VECTOR 8  RET 10  BR 11
        SWITCH 12  UNREACHABLE 15  PHI 16  ALLOCA 19  LOAD 20  EXTRACT_VALUE 26  INSERT_VALUE 27  COMPARE 28
        SELECT 29  SAME_LOCATION 33  CALL 34  LOCATION 35  ATOMIC_RMW 38  GEP 43  STORE 44  CMPXCHG 46
    }
}

/// In a global's record: its first field is the type of its value, and the address space follows this bit.
pub(crate) const GLOBAL_EXPLICIT_TYPE: u64 = 2;
pub(crate) const GLOBAL_SPACE_SHIFT: u32 = 2;
/// Beside an `alloca`'s alignment: its first field is the type of its value.
pub(crate) const ALLOCA_EXPLICIT_TYPE: u64 = 1 << 6;
/// Beside a call's convention: the callee's type follows.
pub(crate) const CALL_EXPLICIT_TYPE: u64 = 1 << 15;
pub(crate) const CALL_TAIL: u64 = 1;
pub(crate) const CALL_CONVENTION_SHIFT: u32 = 1;
pub(crate) const FAST_CONVENTION: u64 = 8;
/// The scope of an atomic operation.
pub(crate) const CROSS_THREAD: u64 = 1;
/// The target of the attributes of a function itself. Its result is 0, and its parameters follow.
pub(crate) const FUNCTION_ATTRIBUTES: u64 = u32::MAX as u64;

/// Each linkage's code, and its keyword in text.
pub(crate) const LINKAGES: [(Linkage, u64, &str); 6] = [
    (Linkage::External, 0, ""),
    (Linkage::Appending, 2, "appending "),
    (Linkage::Internal, 3, "internal "),
    (Linkage::Private, 9, "private "),
    (Linkage::AvailableExternally, 12, "available_externally "),
    (Linkage::LinkOnceOdr, 19, "linkonce_odr "),
];

pub(crate) const CHAR6: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation stores one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Literal(u64),
    Fixed(u32),
    /// In chunks of this width, each with a bit that says whether another follows.
    Vbr(u32),
    Char6,
    /// All remaining operands, each stored as the next field says.
    Array,
}

/// A signed number, with its sign in the lowest bit.
pub(crate) fn fold_sign(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

pub(crate) fn unfold_sign(value: u64) -> i64 {
    match (value >> 1, value & 1) {
        (magnitude, 0) => magnitude as i64,
        (0, _) => i64::MIN,
        (magnitude, _) => -(magnitude as i64),
    }
}
