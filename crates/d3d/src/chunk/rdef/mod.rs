//! `RDEF`: bindings, constant buffers and their types, as reflection reports them.

mod read;
mod write;

use ferrofx_base::{Name, Stage, Version};

use crate::coded::coded;
use crate::sm4::{Register, ReturnType};

/// The program type in the version word.
const STAGES: [(Stage, u16); 7] = [
    (Stage::Pixel, 0xffff),
    (Stage::Vertex, 0xfffe),
    (Stage::Geometry, 0x4753),
    (Stage::Hull, 0x4853),
    (Stage::Domain, 0x4453),
    (Stage::Compute, 0x4353),
    (Stage::Library, 0x4c46),
];

/// What starts the second header.
const MAGIC_5_0: u32 = u32::from_le_bytes(*b"RD11");
const MAGIC_5_1: u32 = 0x2544_1313;

/// The size of each kind of record, in words.
#[derive(Clone, Copy)]
struct Layout {
    /// Model 5 adds a second header, texture and sampler ranges, and type names and bases.
    extended: bool,
    binding: usize,
    variable: usize,
    ty: usize,
}

impl Layout {
    const BUFFER: usize = 6;
    const MEMBER: usize = 3;

    fn of(version: Version) -> Layout {
        match version {
            Version(..5, _) => Layout { extended: false, binding: 8, variable: 6, ty: 4 },
            Version(5, 0) => Layout { extended: true, binding: 8, variable: 10, ty: 9 },
            _ => Layout { extended: true, binding: 10, variable: 10, ty: 9 },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rdef {
    pub stage: Stage,
    pub version: Version,
    /// `D3DCOMPILE_` flags. FXC adds `NO_PRESHADER`, and from model 5.1 `PREFER_FLOW_CONTROL`.
    pub flags: u32,
    pub creator: Name,
    pub bindings: Vec<Binding>,
    pub buffers: Vec<Buffer>,
    /// Each is written once, where it is first used. A type's parts come before it.
    pub types: Vec<Type>,
    pub interface_slots: u32,
}

impl Rdef {
    pub fn new(stage: Stage, version: Version, flags: u32, creator: Name) -> Rdef {
        let (bindings, buffers, types) = Default::default();
        Rdef { stage, version, flags, creator, bindings, buffers, types, interface_slots: 0 }
    }

    pub fn add_type(&mut self, ty: Type) -> TypeIndex {
        self.types.push(ty);
        TypeIndex(self.types.len() as u32 - 1)
    }

    pub fn ty(&self, index: TypeIndex) -> &Type {
        &self.types[index.0 as usize]
    }
}

coded! {
    /// `D3D_SHADER_INPUT_TYPE`.
    BindingKind: u8, "kind of binding" {
        ConstantBuffer 0 "cbuffer";
        TextureBuffer 1 "tbuffer";
        Texture 2 "texture";
        Sampler 3 "sampler";
        TypedUav 4 "typed UAV";
        Structured 5 "structured buffer";
        StructuredUav 6 "structured UAV";
        ByteAddress 7 "byte-address buffer";
        ByteAddressUav 8 "byte-address UAV";
        Append 9 "append buffer";
        Consume 10 "consume buffer";
        CounterUav 11 "structured UAV with counter";
        AccelerationStructure 12 "acceleration structure";
        FeedbackUav 13 "feedback texture";
    }

    /// `D3D_SRV_DIMENSION`, which is not numbered as the code's dimensions are.
    ViewDimension: u8, "view dimension" {
        Unknown 0 "NA";
        Buffer 1 "buf";
        Texture1D 2 "1d";
        Texture1DArray 3 "1darray";
        Texture2D 4 "2d";
        Texture2DArray 5 "2darray";
        Texture2DMs 6 "2dMS";
        Texture2DMsArray 7 "2darrayMS";
        Texture3D 8 "3d";
        TextureCube 9 "cube";
        TextureCubeArray 10 "cubearray";
        BufferEx 11 "bufex";
    }

    /// `D3D_CBUFFER_TYPE`.
    BufferKind: u8, "kind of constant buffer" {
        Constant 0 "cbuffer";
        Texture 1 "tbuffer";
        Interfaces 2 "interfaces";
        /// The element of a structured buffer.
        BindInfo 3 "Resource bind info for";
    }

    /// `D3D_SHADER_VARIABLE_CLASS`.
    Class: u8, "type class" {
        Scalar 0 "scalar";
        Vector 1 "vector";
        RowMajorMatrix 2 "row_major";
        ColumnMajorMatrix 3 "column_major";
        Object 4 "object";
        Struct 5 "struct";
        Interface 6 "interface class";
        InterfacePointer 7 "interface";
        /// Its offset and its columns count bits.
        BitField 8 "bit-field";
    }

    /// `D3D_SHADER_VARIABLE_TYPE`.
    BaseType: u8, "variable type" {
        Void 0 "void";
        Bool 1 "bool";
        Int 2 "int";
        Float 3 "float";
        String 4 "string";
        Texture 5 "texture";
        Texture1D 6 "Texture1D";
        Texture2D 7 "Texture2D";
        Texture3D 8 "Texture3D";
        TextureCube 9 "TextureCube";
        Sampler 10 "SamplerState";
        Sampler1D 11 "sampler1D";
        Sampler2D 12 "sampler2D";
        Sampler3D 13 "sampler3D";
        SamplerCube 14 "samplerCUBE";
        PixelShader 15 "PixelShader";
        VertexShader 16 "VertexShader";
        PixelFragment 17 "PixelFragment";
        VertexFragment 18 "VertexFragment";
        Uint 19 "uint";
        Uint8 20 "uint8";
        GeometryShader 21 "GeometryShader";
        Rasterizer 22 "RasterizerState";
        DepthStencil 23 "DepthStencilState";
        Blend 24 "BlendState";
        Buffer 25 "Buffer";
        ConstantBuffer 26 "cbuffer";
        TextureBuffer 27 "tbuffer";
        Texture1DArray 28 "Texture1DArray";
        Texture2DArray 29 "Texture2DArray";
        RenderTargetView 30 "RenderTargetView";
        DepthStencilView 31 "DepthStencilView";
        Texture2DMs 32 "Texture2DMS";
        Texture2DMsArray 33 "Texture2DMSArray";
        TextureCubeArray 34 "TextureCubeArray";
        HullShader 35 "HullShader";
        DomainShader 36 "DomainShader";
        InterfacePointer 37 "interface";
        ComputeShader 38 "ComputeShader";
        Double 39 "double";
        RwTexture1D 40 "RWTexture1D";
        RwTexture1DArray 41 "RWTexture1DArray";
        RwTexture2D 42 "RWTexture2D";
        RwTexture2DArray 43 "RWTexture2DArray";
        RwTexture3D 44 "RWTexture3D";
        RwBuffer 45 "RWBuffer";
        ByteAddressBuffer 46 "ByteAddressBuffer";
        RwByteAddressBuffer 47 "RWByteAddressBuffer";
        StructuredBuffer 48 "StructuredBuffer";
        RwStructuredBuffer 49 "RWStructuredBuffer";
        AppendStructuredBuffer 50 "AppendStructuredBuffer";
        ConsumeStructuredBuffer 51 "ConsumeStructuredBuffer";
        Min8Float 52 "min8float";
        Min10Float 53 "min10float";
        Min16Float 54 "min16float";
        Min12Int 55 "min12int";
        Min16Int 56 "min16int";
        Min16Uint 57 "min16uint";
        Int16 58 "int16_t";
        Uint16 59 "uint16_t";
        Float16 60 "float16_t";
        Int64 61 "int64_t";
        Uint64 62 "uint64_t";
    }
}

bitflags::bitflags! {
    /// `D3D_SHADER_INPUT_FLAGS`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BindingFlags: u32 {
        const USER_PACKED = 1;
        const COMPARISON_SAMPLER = 2;
        const COMPONENT_0 = 4;
        const COMPONENT_1 = 8;
        const UNUSED = 16;
    }

    /// `D3D_SHADER_VARIABLE_FLAGS`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct VariableFlags: u32 {
        const USER_PACKED = 1;
        const USED = 2;
        const INTERFACE_POINTER = 4;
        const INTERFACE_PARAMETER = 8;
    }
}

impl BindingKind {
    /// The register file that the code finds it in.
    pub fn register(self) -> Register {
        use BindingKind::*;
        match self {
            ConstantBuffer => Register::ConstantBuffer,
            Sampler => Register::Sampler,
            TextureBuffer | Texture | Structured | ByteAddress | AccelerationStructure => {
                Register::Resource
            }
            TypedUav | StructuredUav | ByteAddressUav | Append | Consume | CounterUav
            | FeedbackUav => Register::Uav,
        }
    }
}

impl BindingFlags {
    /// The flags of a typed view with one to four components.
    pub fn of_components(count: u32) -> Self {
        Self::from_bits_retain((count.saturating_sub(1) & 3) << 2)
    }

    pub fn components(self) -> u32 {
        (self.bits() >> 2 & 3) + 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
    pub return_type: ReturnType,
    pub dimension: ViewDimension,
    /// The sample count (all ones in a texture without one), or a structured buffer's stride.
    pub samples: u32,
    pub slot: u32,
    /// Zero in an unbounded array.
    pub count: u32,
    pub flags: BindingFlags,
    /// Stored from model 5.1 on.
    pub space: u32,
    /// The range's number in the code. Stored from model 5.1 on, and equal to `slot` before.
    pub id: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub name: Name,
    pub kind: BufferKind,
    pub size: u32,
    /// `D3D_SHADER_CBUFFER_FLAGS`.
    pub flags: u32,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: Name,
    pub offset: u32,
    pub size: u32,
    pub flags: VariableFlags,
    pub ty: TypeIndex,
    /// Holds at least `size` bytes.
    pub default: Option<Vec<u32>>,
    pub textures: ObjectRegisters,
    pub samplers: ObjectRegisters,
}

/// The registers of the objects inside a struct or class variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectRegisters {
    pub first: u32,
    pub count: u32,
}

impl ObjectRegisters {
    pub const NONE: ObjectRegisters = ObjectRegisters { first: u32::MAX, count: 0 };
}

/// A place in [`Rdef::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeIndex(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub base_type: BaseType,
    pub rows: u16,
    pub columns: u16,
    /// Zero if this is no array.
    pub elements: u16,
    pub members: Vec<Member>,
    /// This and the fields after it are stored from model 5 on.
    pub name: Option<Name>,
    /// What an interface pointer points to.
    pub pointee: Option<TypeIndex>,
    pub base_class: Option<TypeIndex>,
    pub interfaces: Vec<TypeIndex>,
}

impl Type {
    /// A type with no name, elements or parts.
    pub fn new(class: Class, base_type: BaseType, rows: u16, columns: u16) -> Type {
        let (elements, members, name, pointee, base_class, interfaces) = Default::default();
        Type {
            class,
            base_type,
            rows,
            columns,
            elements,
            members,
            name,
            pointee,
            base_class,
            interfaces,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Name,
    pub ty: TypeIndex,
    pub offset: u32,
}
