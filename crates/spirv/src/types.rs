//! Ids, with the types of the values and pointers that they stand for.

use ferrofx_ir::types::Scalar;
use smallvec::SmallVec;
use spirv::StorageClass;

pub(crate) type Id = u32;

/// A lane's type. The IR's integers are `Uint`s; `Int` appears only where Vulkan demands a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Num {
    Bool,
    Uint,
    Int,
    Float,
    Double,
    Half,
    Uint16,
    Int16,
    Uint64,
    Int64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueType {
    pub num: Num,
    lanes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Val {
    pub id: Id,
    pub shape: ValueType,
}

/// A pointer to a value of `shape`, or to arrays or a block that hold such values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ptr {
    pub id: Id,
    pub class: StorageClass,
    pub shape: ValueType,
}

pub(crate) type Lanes = SmallVec<[Val; 4]>;

impl Num {
    pub const COUNT: usize = 10;

    /// The type of a number in a buffer or a varying, where a `bool` is a `uint`.
    pub fn stored(scalar: Scalar) -> Num {
        let [short, word, long] = match scalar {
            _ if scalar.is_float() => [Num::Half, Num::Float, Num::Double],
            _ if scalar.is_signed_integer() => [Num::Int16, Num::Int, Num::Int64],
            _ => [Num::Uint16, Num::Uint, Num::Uint64],
        };
        match scalar.width() {
            16 => short,
            64 => long,
            _ => word,
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Num::Half | Num::Uint16 | Num::Int16 => 2,
            Num::Bool | Num::Uint | Num::Int | Num::Float => 4,
            Num::Double | Num::Uint64 | Num::Int64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Num::Half | Num::Float | Num::Double)
    }

    pub const fn by(self, lanes: usize) -> ValueType {
        ValueType { num: self, lanes: lanes as u8 }
    }
}

impl From<Num> for ValueType {
    fn from(num: Num) -> ValueType {
        num.by(1)
    }
}

impl ValueType {
    pub fn lanes(self) -> usize {
        self.lanes.into()
    }

    pub fn of(self, num: Num) -> ValueType {
        ValueType { num, ..self }
    }
}

impl Ptr {
    /// The same pointer, for reaching single lanes.
    pub fn to_lanes(self) -> Ptr {
        Ptr { shape: self.shape.num.into(), ..self }
    }
}
