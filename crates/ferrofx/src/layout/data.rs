//! Where the numbers of a buffer lie.

use std::fmt;

use ferrofx_ir::layout::{Layout as Packer, Packing};
use ferrofx_ir::types::{self as hlsl, Majority, ScalarClass, TypeId, TypeTable};

/// How a number is stored. `half` and the minimum-precision types take 32 bits, unless 16-bit types are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Scalar {
    /// 32 bits, and true if any is set.
    Bool,
    Int16,
    Int32,
    Int64,
    Uint16,
    Uint32,
    Uint64,
    Float16,
    Float32,
    Float64,
}

/// The type of a buffer's contents. Strides and offsets are in bytes, and are the same on every target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar(Scalar),
    /// One to four numbers.
    Vector(Scalar, u8),
    /// A matrix.
    Matrix(Matrix),
    /// An array. One of several dimensions is an array of arrays.
    Array(Box<Array>),
    /// A struct, or the variables of a constant buffer.
    Struct(Struct),
}

/// A matrix, stored as a run of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Matrix {
    /// The type of each number.
    pub scalar: Scalar,
    /// The 3 of `float3x4`.
    pub rows: u8,
    /// The 4 of `float3x4`.
    pub columns: u8,
    /// Whether the vectors are its rows, and not its columns.
    pub is_row_major: bool,
    /// From one vector to the next.
    pub stride: u32,
}

/// An array of a fixed length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Array {
    /// The type of each element.
    pub element: Type,
    /// At least 1.
    pub length: u32,
    /// From one element to the next.
    pub stride: u32,
}

/// A struct, without its textures and samplers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Struct {
    /// Empty if it has none, or if the bytecode does not say.
    pub name: String,
    /// In the order of their offsets.
    pub members: Vec<Member>,
}

/// A member of a struct, or a variable of a constant buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Member {
    /// As declared.
    pub name: String,
    /// From the start of the struct that has it.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
}

impl Scalar {
    pub(super) fn of(scalar: hlsl::Scalar) -> Scalar {
        use Scalar::*;
        let widths = match scalar.class() {
            ScalarClass::Bool => return Bool,
            ScalarClass::Signed => [Int16, Int32, Int64],
            ScalarClass::Unsigned => [Uint16, Uint32, Uint64],
            ScalarClass::Float => [Float16, Float32, Float64],
        };
        widths[(scalar.width() / 16).ilog2() as usize]
    }

    /// In bytes.
    pub fn size(self) -> u32 {
        use Scalar::*;
        match self {
            Int16 | Uint16 | Float16 => 2,
            Bool | Int32 | Uint32 | Float32 => 4,
            Int64 | Uint64 | Float64 => 8,
        }
    }

    /// HLSL's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::Int16 => "int16_t",
            Scalar::Int32 => "int",
            Scalar::Int64 => "int64_t",
            Scalar::Uint16 => "uint16_t",
            Scalar::Uint32 => "uint",
            Scalar::Uint64 => "uint64_t",
            Scalar::Float16 => "float16_t",
            Scalar::Float32 => "float",
            Scalar::Float64 => "double",
        }
    }
}

impl Matrix {
    /// How many vectors are stored, and how many numbers each has.
    pub fn vectors_and_components(&self) -> (u8, u8) {
        if self.is_row_major { (self.rows, self.columns) } else { (self.columns, self.rows) }
    }
}

impl Type {
    /// The bytes up to the end of its last number. In a constant buffer, the next member may start there.
    pub fn size(&self) -> u32 {
        let run = |count: u32, stride: u32, last: u32| {
            count.saturating_sub(1).saturating_mul(stride).saturating_add(last)
        };
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector(scalar, components) => scalar.size() * u32::from(*components),
            Type::Matrix(matrix) => {
                let (vectors, components) = matrix.vectors_and_components();
                run(vectors.into(), matrix.stride, matrix.scalar.size() * u32::from(components))
            }
            Type::Array(array) => run(array.length, array.stride, array.element.size()),
            Type::Struct(Struct { members, .. }) => {
                members.last().map_or(0, |last| last.offset.saturating_add(last.ty.size()))
            }
        }
    }

    /// Its alignment in a structured buffer.
    pub(super) fn widest_scalar(&self) -> u32 {
        match self {
            Type::Scalar(scalar) | Type::Vector(scalar, _) => scalar.size(),
            Type::Matrix(matrix) => matrix.scalar.size(),
            Type::Array(array) => array.element.widest_scalar(),
            Type::Struct(Struct { members, .. }) => {
                members.iter().map(|member| member.ty.widest_scalar()).max().unwrap_or(1)
            }
        }
    }

    pub(super) fn array(element: Type, length: u32, stride: u32) -> Type {
        Type::Array(Box::new(Array { element, length, stride }))
    }

    pub(super) fn of_members(name: &str, members: impl IntoIterator<Item = Member>) -> Type {
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|member| member.offset);
        Type::Struct(Struct { name: name.into(), members })
    }
}

/// As in HLSL, with an array's lengths after its type: `row_major float3x4[2]`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Scalar(scalar) => f.write_str(scalar.name()),
            Type::Vector(scalar, components) => write!(f, "{}{components}", scalar.name()),
            Type::Matrix(Matrix { scalar, rows, columns, is_row_major, .. }) => {
                let order = if *is_row_major { "row_major " } else { "" };
                write!(f, "{order}{}{rows}x{columns}", scalar.name())
            }
            Type::Array(_) => {
                let (mut element, mut lengths) = (self, String::new());
                while let Type::Array(array) = element {
                    lengths += &format!("[{}]", array.length);
                    element = &array.element;
                }
                write!(f, "{element}{lengths}")
            }
            Type::Struct(Struct { name, .. }) if name.is_empty() => f.write_str("struct"),
            Type::Struct(Struct { name, .. }) => f.write_str(name),
        }
    }
}

/// Lays out the checker's types under one packing.
pub(super) struct Types<'a> {
    table: &'a TypeTable,
    packer: Packer,
}

impl Types<'_> {
    pub fn new(table: &TypeTable, packing: Packing) -> Types<'_> {
        Types { table, packer: Packer::new(packing) }
    }

    /// Nothing, for a type without numbers.
    pub fn convert(&mut self, id: TypeId) -> Option<Type> {
        let table = self.table;
        if self.packer.size(table, id) == 0 {
            return None;
        }
        Some(match table.get(id) {
            hlsl::Type::Scalar(scalar) => Type::Scalar(Scalar::of(scalar)),
            hlsl::Type::Vector(scalar, lanes) => Type::Vector(Scalar::of(scalar), lanes),
            hlsl::Type::Matrix { scalar, rows, columns, majority } => {
                let (_, lanes) = majority.vectors_and_lanes(rows, columns);
                Type::Matrix(Matrix {
                    scalar: Scalar::of(scalar),
                    rows,
                    columns,
                    is_row_major: majority == Majority::Row,
                    stride: self.packer.stride(table, TypeId::vector(scalar, lanes)),
                })
            }
            hlsl::Type::Array { element, length } => {
                Type::array(self.convert(element)?, length, self.packer.stride(table, element))
            }
            hlsl::Type::Struct(id) => {
                let declared = &table.structs[id];
                let members = declared.fields.iter().enumerate().filter_map(|(index, field)| {
                    let (ty, offset) =
                        (self.convert(field.ty)?, self.packer.field(table, id, index));
                    Some(Member { name: field.name.to_string(), offset, ty })
                });
                Type::of_members(&declared.name, members)
            }
            _ => return None,
        })
    }
}
