//! Variables, buffers and functions.

use ferrofx_base::{Span, Symbol};
use ferrofx_ir::types::{InterfaceId, StructId, TypeId};

use super::{BufferId, ExprId, FunctionId, GlobalId, List, LocalId, StmtId, Write};

pub use ferrofx_syntax::ast::Modifiers;

/// What globals, locals, parameters, fields and function results have in common.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// For a global or function in a namespace, the qualified name, as in `a::b`.
    pub name: Symbol,
    /// Of the name.
    pub span: Span,
    pub ty: TypeId,
    /// The typedef's name, if the source used one for the type (without array lengths).
    pub alias: Option<Symbol>,
    /// A parameter has `IN`, `OUT` or both, and with `GROUPSHARED` is passed by reference. Majority and normalisation count only in the type.
    pub modifiers: Modifiers,
    /// As written, with its index.
    pub semantic: Option<Symbol>,
    pub registers: List<Register>,
    /// Of the whole type. A static's first value, a uniform's or parameter's default value, and a
    /// local's value in [`super::StmtKind::Declare`].
    pub initialiser: Option<ExprId>,
    pub vulkan: super::VulkanId,
}

/// `register(ps_5_0, t3[1], space2)`.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// A profile's name, or only its stage, as in `ps`.
    pub profile: Option<Symbol>,
    /// The letter, in lower case.
    pub class: u8,
    pub index: u32,
    pub space: Option<u32>,
    pub span: Span,
}

impl Register {
    /// The class of `register(space1)`, which leaves the register to the compiler.
    pub const NO_CLASS: u8 = b' ';
}

/// `packoffset(c2.y)`.
#[derive(Clone, Copy, Debug)]
pub struct PackOffset {
    pub register: u32,
    pub lane: u8,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Constants, resources and all else that the application gives.
    Uniform,
    /// Also static locals and static members. Without an initialiser it starts as zero.
    Static,
    GroupShared,
}

#[derive(Clone, Copy, Debug)]
pub struct Global {
    pub declaration: Declaration,
    pub storage: Storage,
    /// The `cbuffer` or `tbuffer` that a uniform is declared in, even if it is a resource.
    pub buffer: Option<BufferId>,
    pub pack_offset: Option<PackOffset>,
    /// Whether any function assigns it. Backwards compatibility allows that of a uniform, which
    /// then acts as a static copy.
    pub is_assigned: bool,
    /// The `Texture` of a sampler's state block.
    pub texture: Option<GlobalId>,
    pub annotations: List<Declaration>,
    /// In an effect, the initial values of a sampler, state, shader or interface, or of an array of
    /// them.
    pub objects: List<ExprId>,
}

impl Global {
    pub(crate) fn plain_static(declaration: Declaration) -> Global {
        Global {
            declaration,
            storage: Storage::Static,
            buffer: None,
            pack_offset: None,
            is_assigned: false,
            texture: None,
            annotations: List::EMPTY,
            objects: List::EMPTY,
        }
    }
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Symbol,
    pub span: Span,
    pub is_texture_buffer: bool,
    pub modifiers: Modifiers,
    pub registers: List<Register>,
    pub annotations: List<Declaration>,
    /// Its uniforms, in order.
    pub members: Vec<GlobalId>,
    pub vulkan: super::VulkanId,
}

#[derive(Clone, Debug, Default)]
pub struct StructDetails {
    /// One for each field in the type table, those of the base included.
    pub fields: Vec<Declaration>,
    /// Its own methods, without those of its base.
    pub methods: Vec<FunctionId>,
    /// Each method of its interfaces, with the method that implements it.
    pub implementations: Vec<(FunctionId, FunctionId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    None,
    /// The first parameter is the object. It is `IN`, and also `OUT` if the method may change it.
    Struct(StructId),
    /// A static method, which has no object.
    Static(StructId),
    /// The first parameter is the object, and there is no body.
    Interface(InterfaceId),
}

#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The function's name, with the type, modifiers and semantic of its result.
    pub result: Declaration,
    pub owner: Owner,
    pub parameters: List<LocalId>,
    /// The parameters, then every local variable.
    pub locals: List<LocalId>,
    pub attributes: List<Attribute>,
    /// `None` if there is only a prototype. Calls to one, and recursion, are errors only where the
    /// entry point reaches them, so lowering reports those.
    pub body: Option<List<StmtId>>,
    pub writes: List<Write>,
    /// Whether any `return` is other than the last statement of the body itself.
    pub returns_early: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub kind: AttributeKind,
    pub span: Span,
}

/// The arguments have the right types. Their values are not judged, as they only matter on an
/// entry point. Strings are without their quotes.
#[derive(Clone, Copy, Debug)]
pub enum AttributeKind {
    NumThreads([u32; 3]),
    /// The least, the most and the preferred. Those that are left out are 0.
    WaveSize([u32; 3]),
    MaxVertexCount(u32),
    Instance(u32),
    Domain(Symbol),
    Partitioning(Symbol),
    OutputTopology(Symbol),
    OutputControlPoints(u32),
    PatchConstantFunc(Symbol),
    MaxTessFactor(f32),
    EarlyDepthStencil,
    WaveOpsIncludeHelperLanes,
    ClipPlanes(List<ExprId>),
    RootSignature(Symbol),
    /// The stage of an entry point in a library.
    Shader(Symbol),
}
