//! What a program needs to make a pipeline for compiled code, with the target's own bindings.
//!
//! ```
//! use ferrofx::layout::{Access, Table};
//! use ferrofx::{Options, Shader, Source};
//!
//! let hlsl = "RWTexture2D<float4> target : register(u1);
//!             [numthreads(8, 4, 1)] void main(uint2 at : SV_DispatchThreadID) { target[at] = 1; }";
//! let shader = Shader::from_hlsl(Source::new("fill.hlsl", hlsl), &Options::new("cs_5_0")?)?.value;
//! let module = shader.to_spirv(&Default::default())?;
//!
//! let layout = shader.layout(&module);
//! assert_eq!(layout.thread_group, Some([8, 4, 1]));
//! let target = &layout.resources[0];
//! assert_eq!((target.binding.table, target.access), (Table::Set(0), Access::Write));
//! # Ok::<(), ferrofx::Error>(())
//! ```
//!
//! | Target | Its layout comes from |
//! | --- | --- |
//! | SPIR-V | [`Shader::layout`](crate::Shader::layout) |
//! | GLSL, MSL, WGSL | `ferrofx_cross::Translation` |
//! | Bytecode | [`Compiler::compile_with_layout`](crate::Compiler::compile_with_layout), or [`Layout::of_bytecode`] |
//! | AMD's GPUs | [`Shader::amdgpu_layout`](crate::Shader::amdgpu_layout) |

mod classes;
mod data;
mod describe;
mod host;
mod merge;
mod stored;

use std::fmt;

pub use self::classes::{ClassInstance, ClassLinkage, InterfaceSlots};
pub use self::data::{Array, Matrix, Member, Scalar, Struct, Type};
pub(crate) use self::describe::direct3d;
pub use self::host::{HostLanguage, host_structs};
use crate::Stage;
pub use crate::scan::Dimension;
pub use crate::spirv::{DescriptorKind, ImageFormat, Register, RegisterClass};

/// The interface of one shader, or of the stages of a pipeline once they are [merged](Self::merge).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// One for each stage.
    pub entry_points: Vec<EntryPoint>,
    /// Those that the code uses.
    pub resources: Vec<Resource>,
    /// The constant buffers that are read from Vulkan's push constants.
    pub push_constants: Vec<PushConstants>,
    /// What a vertex shader reads from vertex buffers, by location.
    pub vertex_inputs: Vec<Attribute>,
    /// The render targets that a pixel shader writes, by location.
    pub color_outputs: Vec<Attribute>,
    /// Whether a pixel shader writes depth.
    pub writes_depth: bool,
    /// A compute shader's `[numthreads]`.
    pub thread_group: Option<[u32; 3]>,
    /// For each stage that reads interface slots from a buffer, what can be bound to them.
    pub class_linkage: Vec<ClassLinkage>,
}

/// The function at which a stage starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The stage.
    pub stage: Stage,
    /// Its name in the compiled code.
    pub name: String,
}

/// A buffer, texture or sampler, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// Its name in the HLSL. A UAV's counter has the UAV's, and then `_counter`.
    pub name: String,
    /// Its name in the compiled code, for the versions of OpenGL that bind by name.
    pub target_name: String,
    /// Its first register, from which its binding follows. Where the source gives none, bytecode counts only the
    /// resources in use, and the other targets count all.
    pub register: Register,
    /// Where the target has it.
    pub binding: Binding,
    /// The type of descriptor. For a target that has no descriptors, it is the nearest of Vulkan's.
    pub kind: DescriptorKind,
    /// The length of an array, or 1; none for an unbounded array.
    pub count: Option<u32>,
    /// The stages that use it.
    pub stages: Vec<Stage>,
    /// What the code does with it.
    pub access: Access,
    /// Whether it is a comparison sampler, or a texture that is joined to one.
    pub is_comparison: bool,
    /// The sampler to bind together with a texture, where the target joins the two.
    pub sampler: Option<JoinedSampler>,
    /// The texels of a texture or typed buffer.
    pub image: Option<Image>,
    /// The contents of a constant, texture or structured buffer.
    pub buffer: Option<Buffer>,
}

/// A place in one of the target's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// The table.
    pub table: Table,
    /// The binding, slot, unit or register.
    pub index: u32,
}

/// A run of indices to which resources are bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Table {
    /// A descriptor set of Vulkan, or a bind group of WebGPU.
    Set(u32),
    /// Direct3D's registers, of the class and space in [`Resource::register`].
    Registers,
    /// OpenGL's `GL_UNIFORM_BUFFER` binding points.
    UniformBlock,
    /// OpenGL's `GL_SHADER_STORAGE_BUFFER` binding points.
    StorageBlock,
    /// OpenGL's texture units.
    TextureUnit,
    /// OpenGL's image units.
    ImageUnit,
    /// OpenGL's `GL_ATOMIC_COUNTER_BUFFER` binding points.
    AtomicCounter,
    /// Metal's `[[buffer(n)]]`.
    Buffer,
    /// Metal's `[[texture(n)]]`.
    Texture,
    /// Metal's `[[sampler(n)]]`.
    Sampler,
    /// The descriptor table of code for AMD's GPUs.
    Descriptor,
}

/// Whether the code reads a resource, writes it, or does both. An atomic operation does both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// The sampler of a combined image sampler, or of an OpenGL texture unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinedSampler {
    /// Its name in the HLSL.
    pub name: String,
    /// Its register, counted as [`Resource::register`] is.
    pub register: Register,
}

/// What the code expects of a texture or typed buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The shape of the view to bind.
    pub dimension: Dimension,
    /// What a load or sample gives.
    pub sample_type: SampleType,
    /// How many components the declared texel has.
    pub components: u8,
    /// Whether it is read through a sampler. If not, its format need not be filterable.
    pub is_sampled: bool,
    /// The format that a UAV's view must have, if the code names one.
    pub format: Option<ImageFormat>,
}

/// What a texture's texels are read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SampleType {
    /// Floats, from a float or normalised format.
    Float,
    /// Floats that are compared with a reference.
    Depth,
    /// Signed integers.
    Int,
    /// Unsigned integers.
    Uint,
}

/// What a buffer holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Buffer {
    /// The bytes of a constant buffer, or the stride of a structured buffer.
    pub size: u32,
    /// Whether it holds any number of elements.
    pub is_structured: bool,
    /// Its variables as a struct, or the type of an element. Bytecode has it only after
    /// [`Layout::add_members_from`].
    pub ty: Option<Type>,
}

/// A constant buffer that is a range of push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PushConstants {
    /// Its name in the HLSL.
    pub name: String,
    /// The stages that use it.
    pub stages: Vec<Stage>,
    /// Where the range starts, in bytes.
    pub offset: u32,
    /// The bytes in the range.
    pub size: u32,
    /// Its members.
    pub buffer: Buffer,
}

/// A vertex attribute, or a render target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// The parameter's or member's name; empty in bytecode.
    pub name: String,
    /// The `TEXCOORD` of `TEXCOORD1`.
    pub semantic: String,
    /// The 1 of `TEXCOORD1`.
    pub semantic_index: u32,
    /// Its location; in Direct3D, its register.
    pub location: u32,
    /// The type of its components.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u8,
}

impl Layout {
    /// The name and contents of each constant, texture and structured buffer, push constants included.
    pub fn buffers(&self) -> impl Iterator<Item = (&str, &Buffer)> {
        let pushed = self.push_constants.iter().map(|it| (&*it.name, &it.buffer));
        pushed.chain(self.resources.iter().filter_map(|it| Some((&*it.name, it.buffer.as_ref()?))))
    }
}

impl Attribute {
    /// The vertex format that fits it without conversion, by WebGPU's name, such as `float32x3`.
    pub fn format(&self) -> String {
        let class = match self.scalar {
            Scalar::Float16 | Scalar::Float32 | Scalar::Float64 => "float",
            Scalar::Int16 | Scalar::Int32 | Scalar::Int64 => "sint",
            Scalar::Bool | Scalar::Uint16 | Scalar::Uint32 | Scalar::Uint64 => "uint",
        };
        match (self.scalar.size() * 8, self.components) {
            (bits, 1) => format!("{class}{bits}"),
            (bits, components) => format!("{class}{bits}x{components}"),
        }
    }
}

/// As in `set 0` or `texture unit`.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Table::Set(set) => return write!(f, "set {set}"),
            Table::Registers => "register",
            Table::UniformBlock => "uniform block",
            Table::StorageBlock => "storage block",
            Table::TextureUnit => "texture unit",
            Table::ImageUnit => "image unit",
            Table::AtomicCounter => "atomic counter",
            Table::Buffer => "buffer",
            Table::Texture => "texture",
            Table::Sampler => "sampler",
            Table::Descriptor => "descriptor",
        })
    }
}
