//! Declarations, and the types that they name.

use ferrofx_base::type_names::{
    Dimension, Majority, SamplerType, Scalar, ShaderType, StateType, Topology,
};

use super::*;

/// A member of the file, a namespace, a `cbuffer` or a record.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// Text with a syntax error.
    Error,
    /// Variables, fields, a typedef, or a bare `struct S { ... };`.
    Decl(DeclId),
    Function(FunctionId),
    Template(TemplateId),
    Directive(DirectiveId),
    /// What has no effect, such as a technique in the newer dialects.
    Ignored,
    /// Before a member of a template: the instances of templates that it needs, the innermost first.
    Needs(List<Path>),
    /// A function or a global that an earlier compile has checked, in text that begins at the offset `start`.
    Cached {
        id: CachedId,
        start: u32,
    },
    Buffer(ConstantBuffer),
    Namespace {
        name: Ident,
        items: List<Item>,
    },
    Technique(Technique),
    /// `fxgroup`.
    Group {
        name: Ident,
        annotations: List<DeclId>,
        techniques: List<Technique>,
    },
}

/// `cbuffer` or `tbuffer`.
#[derive(Clone, Copy, Debug)]
pub struct ConstantBuffer {
    pub attributes: List<Attribute>,
    pub is_texture_buffer: bool,
    pub modifiers: Modifiers,
    pub name: Ident,
    pub specifiers: List<Specifier>,
    pub annotations: List<DeclId>,
    pub items: List<Item>,
}

bitflags::bitflags! {
    /// The words before a type. The parser refuses repeats; whether they fit is the checker's to say.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u32 {
        const CONST = 1 << 0;
        const STATIC = 1 << 1;
        const EXTERN = 1 << 2;
        const UNIFORM = 1 << 3;
        const VOLATILE = 1 << 4;
        const SHARED = 1 << 5;
        const GROUPSHARED = 1 << 6;
        const INLINE = 1 << 7;
        const EXPORT = 1 << 8;
        const PRECISE = 1 << 9;
        const GLOBALLY_COHERENT = 1 << 10;
        const ROW_MAJOR = 1 << 11;
        const COLUMN_MAJOR = 1 << 12;
        const UNORM = 1 << 13;
        const SNORM = 1 << 14;
        /// `inout` sets this and `OUT`.
        const IN = 1 << 15;
        const OUT = 1 << 16;
        const LINEAR = 1 << 17;
        const CENTROID = 1 << 18;
        const NO_INTERPOLATION = 1 << 19;
        const NO_PERSPECTIVE = 1 << 20;
        const SAMPLE = 1 << 21;
        const POINT = 1 << 22;
        const LINE = 1 << 23;
        const TRIANGLE = 1 << 24;
        const LINE_ADJ = 1 << 25;
        const TRIANGLE_ADJ = 1 << 26;
        const SINGLE = 1 << 27;
        /// This and the next three are for the parameters of a mesh shader.
        const VERTICES = 1 << 28;
        const PRIMITIVES = 1 << 29;
        const INDICES = 1 << 30;
        const PAYLOAD = 1 << 31;
    }
}

/// A type as written, with the modifiers before it.
#[derive(Clone, Copy, Debug)]
pub struct TypeSpec {
    pub kind: TypeSpecKind,
    pub modifiers: Modifiers,
    /// What `#pragma pack_matrix` said at this place.
    pub pack_matrix: Option<Majority>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TypeSpecKind {
    /// A name that is no type, or the result of a function whose signature has a syntax error.
    Error,
    Void,
    /// `float`, `dword`, `unsigned int`.
    Scalar(Scalar),
    /// `float3`, and a bare `vector`.
    Vector(Scalar, u8),
    /// `float3x4` (rows, then columns), and a bare `matrix`.
    Matrix(Scalar, u8, u8),
    /// `min16float3` where that is a `float16_t3`, and `uint8_t4_packed`. Without rows or columns, those are 0.
    Synonym {
        name: Symbol,
        scalar: Scalar,
        rows: u8,
        columns: u8,
    },
    /// The `T[n]` of `StructuredBuffer<T[n]>`.
    Array(TypeSpecId, List<ArraySize>),
    /// `vector<T, n>`.
    VectorOf {
        element: TypeSpecId,
        lanes: ExprId,
    },
    /// `matrix<T, rows, columns>`.
    MatrixOf {
        element: TypeSpecId,
        rows: ExprId,
        columns: ExprId,
    },
    /// `Texture2D`, `Texture2D<T>`, `InputPatch<T, n>`. The two values of a `RayQuery<a, b>` are one comma expression.
    Object {
        class: ObjectClass,
        element: Option<TypeSpecId>,
        count: Option<ExprId>,
    },
    /// A typedef or record by name.
    Named(Path),
    /// `struct S` without a body.
    Tagged(Path),
    /// `unsigned T`, for a typedef.
    Unsigned(Path),
    /// A definition in place.
    Record(RecordId),
    Enum(EnumId),
    /// `__decltype(value)`.
    Of(ExprId),
}

/// The built-in types that are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectClass {
    String,
    Sampler(SamplerType),
    /// Direct3D 9's `texture`.
    UntypedTexture,
    /// `Texture2D`, `texture2D`, `Buffer`.
    Texture(Dimension),
    RwTexture(Dimension, Order),
    ByteAddressBuffer,
    RwByteAddressBuffer(Order),
    StructuredBuffer,
    RwStructuredBuffer(Order),
    AppendStructuredBuffer,
    ConsumeStructuredBuffer,
    ConstantBuffer,
    TextureBuffer,
    Stream(Topology),
    InputPatch,
    OutputPatch,
    State(StateType),
    RenderTargetView,
    DepthStencilView,
    Shader(ShaderType),
    Model6(Model6Type),
}

/// The types that came with shader model 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model6Type {
    BufferPointer,
    /// `vk::SampledTexture2D` and its family.
    SampledTexture,
    /// `vk::SpirvType` and its family.
    InlineSpirv,
    AccelerationStructure,
    /// Its flags are the `count`.
    RayQuery,
    RayDesc,
    TriangleAttributes,
    Subpass {
        is_multisampled: bool,
    },
    /// A number type that the profile or the flags do not allow.
    Unavailable(Scalar),
    /// What it records is the `count`.
    SamplerFeedback {
        is_array: bool,
    },
    /// This and the rest are not implemented.
    WorkGraph,
    Subobject(ferrofx_base::SubobjectKind),
}

/// Whether a view is spelled `RW…` or `RasterizerOrdered…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Unordered,
    Rasterizer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Class,
    Interface,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub attributes: List<Attribute>,
    pub kind: RecordKind,
    /// The `A` of `struct A::B { ... }`.
    pub scopes: List<Ident>,
    pub name: Option<Ident>,
    pub bases: List<TypeSpecId>,
    /// What [`Item::Needs`] says of a member, for the bases.
    pub needs: List<Path>,
    /// `struct S;`.
    pub is_forward: bool,
    pub members: List<Item>,
    pub span: Span,
}

/// `static const float a = 1, b[2];`. A bare record definition has no declarators.
#[derive(Clone, Copy, Debug)]
pub struct Decl {
    pub attributes: List<Attribute>,
    pub is_typedef: bool,
    pub ty: TypeSpecId,
    pub declarators: List<Declarator>,
    /// Of an item that cached functions may depend on.
    pub key: Option<Key>,
}

impl Decl {
    pub(crate) fn new(ty: TypeSpecId, declarators: List<Declarator>) -> Decl {
        Decl { attributes: List::EMPTY, is_typedef: false, ty, declarators, key: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Declarator {
    /// The `S` of `static float S::x = 1;`.
    pub scopes: List<Ident>,
    pub name: Ident,
    /// What `#pragma pack_matrix` said just after the name.
    pub pack_matrix: Option<Majority>,
    /// Outermost first, as written.
    pub dimensions: List<ArraySize>,
    pub specifiers: List<Specifier>,
    pub annotations: List<DeclId>,
    /// `SamplerState s { ... }` has an [`ExprKind::StateBlock`] here, and an array of them an
    /// [`ExprKind::InitList`] of such.
    pub init: Option<ExprId>,
}

impl Declarator {
    pub fn plain(name: Ident) -> Declarator {
        Declarator {
            scopes: List::EMPTY,
            name,
            pack_matrix: None,
            dimensions: List::EMPTY,
            specifiers: List::EMPTY,
            annotations: List::EMPTY,
            init: None,
        }
    }
}

/// `[n]`, or `[]`.
#[derive(Clone, Copy, Debug)]
pub struct ArraySize(pub Option<ExprId>);

/// What follows a colon in a declaration.
#[derive(Clone, Copy, Debug)]
pub enum Specifier {
    Semantic(Ident),
    /// `read(caller, miss)` or `write(closesthit)`, after a field of a payload.
    PayloadAccess(ferrofx_base::PayloadAccess),
    /// That of a bit-field.
    Width(ExprId),
    /// `register(ps_3_0, c4[2], space1)`. The names are as written; the checker takes them apart.
    Register {
        profile: Option<Ident>,
        slot: Ident,
        offset: Option<ExprId>,
        space: Option<Ident>,
    },
    /// `packoffset(c1.y)`.
    PackOffset {
        slot: Ident,
        lane: Option<Ident>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub attributes: List<Attribute>,
    /// Its modifiers are the function's too (`static`, `inline`, `precise`).
    pub result: TypeSpecId,
    /// The `S` of `float S::method() { ... }`.
    pub scopes: List<Ident>,
    /// That of an operator is as in `operator+`, and that of a conversion is `operator T`.
    pub name: Ident,
    pub parameters: List<Parameter>,
    pub specifiers: List<Specifier>,
    pub annotations: List<DeclId>,
    /// Those of an array that it returns, as in `float f()[2]`.
    pub dimensions: List<ArraySize>,
    /// Whether `const` follows the parameters.
    pub is_const: bool,
    /// A [`StmtKind::Block`], or nothing for a prototype.
    pub body: Option<StmtId>,
    /// Of an item that cached functions may depend on.
    pub key: Option<Key>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub attributes: List<Attribute>,
    pub ty: TypeSpecId,
    /// Its `init` is the default value.
    pub declarator: Declarator,
}

/// `[name(arguments)]`, or `[[scope::name(arguments)]]`, whose name has its scope in it.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: Ident,
    pub arguments: List<ExprId>,
}
