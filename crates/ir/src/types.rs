//! Source-level types, as the front end and the writers of reflection data see them.
//!
//! Instructions do not use these; they have the much smaller [`crate::Ty`].

use std::sync::Arc;

pub use ferrofx_base::type_names::*;
use ferrofx_base::{IdVec, Name, ids};
use rustc_hash::FxHashMap;

ids! {
    /// Equal types have equal ids. Numeric types have fixed ones, so an empty table knows them.
    pub struct TypeId;
    pub struct StructId;
    pub struct InterfaceId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Normalisation {
    None,
    Unorm,
    Snorm,
}

/// The `T` of `Texture2D<T>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texel {
    pub ty: TypeId,
    pub normalisation: Normalisation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureType {
    /// Direct3D 9's `texture`.
    Untyped,
    /// `samples` is the `n` of `Texture2DMS<T, n>`, or 0.
    Typed { dimension: Dimension, texel: Texel, samples: u32 },
    /// Vulkan's `SubpassInput<T>` and `SubpassInputMS<T>`.
    Subpass { texel: Texel, is_multisampled: bool },
}

/// What a sampler feedback map records. The values are those of HLSL's constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeedbackKind {
    MinMip,
    MipRegionUsed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UavType {
    /// With the `n` of `RWTexture2DMS<T, n>`, or 0.
    Typed(Dimension, Texel, u32),
    Feedback {
        kind: FeedbackKind,
        is_array: bool,
    },
    Raw,
    Structured(TypeId),
    Append(TypeId),
    Consume(TypeId),
}

/// The read-only buffers that have no format. `Buffer<T>` is a [`TextureType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BufferType {
    Raw,
    Structured(TypeId),
    AccelerationStructure,
}

/// One variant per class. Writers match on it without a wildcard arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Matrix {
        scalar: Scalar,
        rows: u8,
        columns: u8,
        majority: Majority,
    },
    /// A `length` of 0 is an unbounded array of resources.
    Array {
        element: TypeId,
        length: u32,
    },
    Struct(StructId),
    String,
    Sampler(SamplerType),
    Texture(TextureType),
    Uav {
        view: UavType,
        rasterizer_ordered: bool,
    },
    Buffer(BufferType),
    /// `ConstantBuffer<T>`, or `TextureBuffer<T>`.
    ConstantBuffer {
        element: TypeId,
        is_texture_buffer: bool,
    },
    Stream {
        topology: Topology,
        element: TypeId,
    },
    Patch {
        element: TypeId,
        points: u32,
        is_output: bool,
    },
    Interface(InterfaceId),
    RayQuery {
        flags: u32,
    },
    /// A descriptor heap; or an entry of it, which has yet to be converted to the type of a resource.
    Heap {
        has_samplers: bool,
        is_entry: bool,
    },
    State(StateType),
    RenderTargetView,
    DepthStencilView,
    Shader(ShaderType),
    Technique,
    Pass,
    Group,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    /// The name that the source gave the type, if a typedef's; reflection reports it.
    pub alias: Option<Name>,
    pub semantic: Option<Name>,
    /// From `[[vk::offset]]`.
    pub offset: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BitField {
    pub name: Name,
    pub offset: u32,
    pub width: u32,
}

/// A struct or class.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Struct {
    /// Empty for an unnamed one.
    pub name: Name,
    /// Those of the base come first. They are shared, as each compile copies the table of its preambles.
    pub fields: Arc<[Field]>,
    pub base: Option<StructId>,
    pub interfaces: Vec<InterfaceId>,
    pub is_class: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InterfaceType {
    pub name: Name,
}

#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    pub structs: IdVec<StructId, Struct>,
    pub interfaces: IdVec<InterfaceId, InterfaceType>,
    /// Set when the shader is for DXC's conventions in SPIR-V, which lay these types out in their own way.
    pub dxc_spirv: Option<crate::DxcSpirv>,
    /// What each `vk::BufferPointer` points to. Such a type is a struct of one address.
    pub pointees: FxHashMap<TypeId, TypeId>,
    /// For the fields of payloads that have access qualifiers, by their places in their structs.
    pub payload_access: FxHashMap<(StructId, u32), ferrofx_base::PayloadAccess>,
    /// Whether constants lie as in DXIL, which differs from FXC's bytecode at small numbers and empty structs.
    pub has_dxil_layout: bool,
    /// With DXIL's layout, whether `half` has 16 bits.
    pub has_16_bit_types: bool,
    /// With DXIL's layout, whether a matrix that does not say has rows.
    pub has_rows_by_default: bool,
    /// The bit-fields in each field that holds a run of them, by struct and field.
    pub bit_fields: FxHashMap<(StructId, u32), Vec<BitField>>,
    composites: Vec<Type>,
    ids: FxHashMap<Type, TypeId>,
}

/// A numeric id is `scalar * SHAPES + shape`. Shape 0 is the scalar, and 1 to 4 are its vectors.
const SHAPES: u32 = 64;
const FIRST_MATRIX: u32 = 32;

impl TypeId {
    pub const VOID: TypeId = TypeId(Scalar::ALL.len() as u32 * SHAPES);

    #[inline]
    pub const fn scalar(scalar: Scalar) -> TypeId {
        TypeId(scalar as u32 * SHAPES)
    }

    #[inline]
    pub const fn vector(scalar: Scalar, lanes: u8) -> TypeId {
        TypeId(scalar as u32 * SHAPES + lanes as u32)
    }

    #[inline]
    pub const fn matrix(scalar: Scalar, rows: u8, columns: u8, majority: Majority) -> TypeId {
        let shape = majority as u32 * 16 + (rows as u32 - 1) * 4 + (columns as u32 - 1);
        TypeId(scalar as u32 * SHAPES + FIRST_MATRIX + shape)
    }

    /// The element type of a scalar, vector or matrix.
    #[inline]
    pub fn numeric_scalar(self) -> Option<Scalar> {
        Scalar::ALL.get((self.0 / SHAPES) as usize).copied()
    }

    /// The same numeric shape with another element type.
    #[inline]
    pub fn with_scalar(self, scalar: Scalar) -> TypeId {
        debug_assert!(self < TypeId::VOID);
        TypeId(scalar as u32 * SHAPES + self.0 % SHAPES)
    }
}

impl TypeTable {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        match ty {
            Type::Void => TypeId::VOID,
            Type::Scalar(scalar) => TypeId::scalar(scalar),
            Type::Vector(scalar, lanes) => TypeId::vector(scalar, lanes),
            Type::Matrix { scalar, rows, columns, majority } => {
                TypeId::matrix(scalar, rows, columns, majority)
            }
            _ => *self.ids.entry(ty).or_insert_with(|| {
                self.composites.push(ty);
                TypeId(TypeId::VOID.0 + self.composites.len() as u32)
            }),
        }
    }

    #[inline]
    pub fn pointee(&self, pointer: TypeId) -> Option<TypeId> {
        if self.pointees.is_empty() { None } else { self.pointees.get(&pointer).copied() }
    }

    /// Every struct is interned when it is declared.
    pub fn id_of_struct(&self, id: StructId) -> TypeId {
        self.ids[&Type::Struct(id)]
    }

    /// The id of a type that is not numeric, if anything has that type.
    pub fn find(&self, ty: Type) -> Option<TypeId> {
        self.ids.get(&ty).copied()
    }

    #[inline]
    pub fn get(&self, id: TypeId) -> Type {
        id.numeric().unwrap_or_else(|| match id.0 - TypeId::VOID.0 {
            0 => Type::Void,
            after => self.composites[after as usize - 1],
        })
    }

    /// Whether a type has no object in it, at any depth.
    pub fn holds_only_numbers(&self, ty: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match self.get(self.innermost(ty).0) {
                Type::Struct(id) if seen.insert(id) => {
                    pending.extend(self.structs[id].fields.iter().map(|it| it.ty))
                }
                Type::Struct(_) | Type::Scalar(_) | Type::Vector(..) | Type::Matrix { .. } => {}
                _ => return false,
            }
        }
        true
    }

    /// What is inside all the array dimensions, and how many of it.
    #[inline]
    pub fn innermost(&self, mut ty: TypeId) -> (TypeId, u64) {
        let mut elements = 1u64;
        while let Type::Array { element, length } = self.get(ty) {
            (ty, elements) = (element, elements.saturating_mul(length.into()));
        }
        (ty, elements)
    }
}

impl TypeId {
    /// A scalar, vector or matrix, which needs no table.
    #[inline]
    pub fn numeric(self) -> Option<Type> {
        let scalar = self.numeric_scalar()?;
        Some(match (self.0 % SHAPES) as u8 {
            0 => Type::Scalar(scalar),
            lanes @ 1..=4 => Type::Vector(scalar, lanes),
            shape => Type::Matrix {
                scalar,
                rows: (shape >> 2 & 3) + 1,
                columns: (shape & 3) + 1,
                majority: if shape & 16 == 0 { Majority::Column } else { Majority::Row },
            },
        })
    }
}
