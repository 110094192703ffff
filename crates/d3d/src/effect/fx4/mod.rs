//! `fx_4_0` and `fx_4_1`, which are a chunk of a container, and `fx_5_0`, which is not.

mod list;
mod read;
mod write;

use ferrofx_base::Name;

use super::expression::Expression;
use crate::coded::coded;

coded! {
    Version: u32, "version of effect" {
        Fx4_0 0xfeff_1001 "fx_4_0";
        Fx4_1 0xfeff_1011 "fx_4_1";
        Fx5_0 0xfeff_2001 "fx_5_0";
    }

    Scalar: u8, "scalar type" {
        Float 1 "float";
        Int 2 "int";
        Uint 3 "uint";
        Bool 4 "bool";
    }

    Shape: u8, "shape of type" {
        Scalar 1 "scalar";
        Vector 2 "vector";
        Matrix 3 "matrix";
    }

    /// A shader's type also tells the form of its values.
    Object: u8, "type of object" {
        String 1 "String";
        Blend 2 "BlendState";
        DepthStencil 3 "DepthStencilState";
        Rasterizer 4 "RasterizerState";
        PixelShader 5 "PixelShader";
        VertexShader 6 "VertexShader";
        GeometryShader 7 "GeometryShader";
        StreamOutputShader 8 "GeometryShader";
        Texture 9 "texture";
        Texture1D 10 "Texture1D";
        Texture1DArray 11 "Texture1DArray";
        Texture2D 12 "Texture2D";
        Texture2DArray 13 "Texture2DArray";
        Texture2DMs 14 "Texture2DMS";
        Texture2DMsArray 15 "Texture2DMSArray";
        Texture3D 16 "Texture3D";
        TextureCube 17 "TextureCube";
        RenderTargetView 19 "RenderTargetView";
        DepthStencilView 20 "DepthStencilView";
        Sampler 21 "SamplerState";
        Buffer 22 "Buffer";
        TextureCubeArray 23 "TextureCubeArray";
        PixelShader5 25 "PixelShader";
        VertexShader5 26 "VertexShader";
        GeometryShader5 27 "GeometryShader";
        ComputeShader5 28 "ComputeShader";
        HullShader5 29 "HullShader";
        DomainShader5 30 "DomainShader";
        RwTexture1D 31 "RWTexture1D";
        RwTexture1DArray 32 "RWTexture1DArray";
        RwTexture2D 33 "RWTexture2D";
        RwTexture2DArray 34 "RWTexture2DArray";
        RwTexture3D 35 "RWTexture3D";
        RwBuffer 36 "RWBuffer";
        ByteAddressBuffer 37 "ByteAddressBuffer";
        RwByteAddressBuffer 38 "RWByteAddressBuffer";
        StructuredBuffer 39 "StructuredBuffer";
        RwStructuredBuffer 40 "RWStructuredBuffer";
        AppendStructuredBuffer 43 "AppendStructuredBuffer";
        ConsumeStructuredBuffer 44 "ConsumeStructuredBuffer";
    }

    Kind: u8, "class of type" {
        Numeric 1 "numeric";
        Object 2 "object";
        Struct 3 "struct";
        Interface 4 "interface";
    }

    Assignment: u8, "kind of assignment" {
        Constant 1 "constant";
        Variable 2 "variable";
        ConstantIndex 3 "constant index";
        VariableIndex 4 "variable index";
        ExpressionIndex 5 "expression index";
        Expression 6 "expression";
        Shader 7 "shader";
        Shader5 8 "shader 5";
    }
}

impl Version {
    pub(super) fn from_tag(tag: u32) -> Option<Version> {
        crate::Coded::from_code(tag)
    }
}

/// How much of a [`Shader`] a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ShaderForm {
    Code,
    OneStream,
    Full,
}

impl Object {
    pub fn shader_form(self) -> Option<ShaderForm> {
        match self {
            Self::PixelShader | Self::VertexShader | Self::GeometryShader => Some(ShaderForm::Code),
            Self::StreamOutputShader => Some(ShaderForm::OneStream),
            _ => (Self::PixelShader5..=Self::DomainShader5)
                .contains(&self)
                .then_some(ShaderForm::Full),
        }
    }

    pub fn has_states(self) -> bool {
        matches!(self, Self::Blend | Self::DepthStencil | Self::Rasterizer | Self::Sampler)
    }
}

/// No register, and no element.
const ABSENT: u32 = u32::MAX;
const TEXTURE_BUFFER: u32 = 1;
const SINGLE: u32 = 2;
const FIXED_OFFSET: u32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub version: Version,
    pub local: Section,
    /// What a child effect takes from its pool. These have no values or annotations.
    pub shared: Section,
    pub interfaces: Vec<Variable>,
    /// Before `fx_5_0` there is exactly one, without a name.
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    pub buffers: Vec<Buffer>,
    pub objects: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: Name,
    pub bytes: u32,
    pub is_texture_buffer: bool,
    pub is_single: bool,
    pub register: Option<u32>,
    pub annotations: Vec<Variable>,
    pub variables: Vec<Variable>,
}

/// Also an annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Name,
    pub ty: Type,
    pub semantic: Option<Name>,
    /// In its buffer.
    pub offset: u32,
    pub is_fixed: bool,
    pub value: Value,
    pub annotations: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub name: Name,
    /// 0 unless it is an array.
    pub elements: u32,
    pub bytes: u32,
    pub stride: u32,
    /// Without any padding.
    pub packed_bytes: u32,
    pub class: Class,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Class {
    Numeric {
        shape: Shape,
        scalar: Scalar,
        rows: u8,
        columns: u8,
        is_column_major: bool,
    },
    Object(Object),
    /// Only `fx_5_0` has the base and the interfaces.
    Struct {
        members: Vec<Member>,
        base: Option<Box<Type>>,
        interfaces: Vec<Type>,
    },
    Interface,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: Name,
    pub semantic: Option<Name>,
    pub offset: u32,
    pub ty: Type,
}

/// All but numbers have one item for each element.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    None,
    Numbers(Vec<u32>),
    Strings(Vec<Option<Vec<u8>>>),
    Blocks(Vec<Vec<State>>),
    Shaders(Vec<Shader>),
    Instances(Vec<Instance>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// Empty for `NULL`.
    pub code: Vec<u8>,
    pub streams: Vec<Option<Vec<u8>>>,
    pub rasterized_stream: u32,
    pub instances: Vec<Instance>,
}

/// A variable of a class, or one element of it.
pub type Instance = (Name, Option<u32>);

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The position in [`ferrofx_states::D3D10`].
    pub id: u32,
    pub index: u32,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// `NULL` is the integer 0.
    Constant(Vec<(Scalar, u32)>),
    Variable(Name),
    ConstantIndex(Name, u32),
    VariableIndex(Name, Name),
    ExpressionIndex(Name, Expression),
    Expression(Expression),
    Shader(Shader, ShaderForm),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub techniques: Vec<Technique>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Technique {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: Option<Name>,
    pub annotations: Vec<Variable>,
    pub states: Vec<State>,
}

/// The fields of a numeric type's word.
mod numeric {
    use crate::bytes::Field;

    pub const SHAPE: Field = Field::new(0, 2);
    pub const SCALAR: Field = Field::new(3, 7);
    pub const ROWS: Field = Field::new(8, 10);
    pub const COLUMNS: Field = Field::new(11, 13);
    pub const COLUMN_MAJOR: Field = Field::new(14, 14);
}
