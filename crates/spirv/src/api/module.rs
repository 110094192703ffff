//! A finished module, with what a pipeline must know about it.

use crate::{ImageFormat, Register, Slot, Tessellator};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    pub words: Vec<u32>,
    /// The entry point's name in the module.
    pub entry_point: String,
    /// Where each resource in use was bound.
    pub descriptors: Vec<Descriptor>,
    /// The slot of every resource that the source declares, in use or not, so that one pipeline layout can serve
    /// all permutations. It is empty with a [`BindingMap`](crate::BindingMap).
    pub declared: Vec<DeclaredSlot>,
    pub push_constants: Vec<PushBlock>,
    /// The inputs that have a location, which built-ins do not.
    pub inputs: Vec<Attribute>,
    pub outputs: Vec<Attribute>,
    /// How many clip distances it writes, each of which OpenGL wants enabled.
    pub clip_distances: u32,
    /// A hull shader's settings, for the [`Options::tessellator`](crate::Options::tessellator) of its domain shader.
    pub tessellator: Option<Tessellator>,
    /// The extensions that its [`Language`](crate::Language) needs.
    pub extensions: Vec<&'static str>,
}

impl Module {
    /// The module as a `.spv` file holds it.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// The variable's name in the module.
    pub name: String,
    /// The register of the first element, as in the shader's bytecode.
    pub register: Register,
    /// The register that the slot follows from. It differs from `register` where the source has no `register()`:
    /// FXC counts the resources in use, and this counts all.
    pub declared_register: Register,
    /// The number of elements: 1 if it is no array, and `u32::MAX` if it is unbounded.
    pub count: u32,
    pub slot: Slot,
    /// What the slot's binding is an index into.
    pub table: Table,
    pub kind: DescriptorKind,
    /// The register of the sampler in a combined descriptor.
    pub sampler: Option<Register>,
    /// Whether it is a comparison sampler.
    pub is_comparison: bool,
    /// The format of a storage image or storage texel buffer, if the module states one.
    pub format: Option<ImageFormat>,
    /// Whether a buffer is declared with its members, and not as registers or words.
    pub has_members: bool,
    /// The id of its `OpVariable`.
    pub id: u32,
    /// Its place among the IR's resources.
    #[doc(hidden)]
    pub resource: u32,
}

/// A run of indices that resources are bound at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Table {
    /// A descriptor set of Vulkan, or a bind group of WebGPU.
    Set,
    /// OpenGL's uniform buffer bindings.
    UniformBlock,
    /// OpenGL's shader storage buffer bindings.
    StorageBlock,
    /// OpenGL's texture units.
    TextureUnit,
    /// OpenGL's image units.
    ImageUnit,
    /// Metal's `[[buffer(n)]]`.
    Buffer,
    /// Metal's `[[texture(n)]]`.
    Texture,
    /// Metal's `[[sampler(n)]]`. In OpenGL a sampler goes to its texture's unit, so its index here means nothing.
    Sampler,
}

impl Table {
    /// The API's words for one of its indices, such as `texture unit`.
    pub fn name(self) -> &'static str {
        match self {
            Table::Set => "binding",
            Table::UniformBlock => "uniform block",
            Table::StorageBlock => "storage block",
            Table::TextureUnit => "texture unit",
            Table::ImageUnit => "image unit",
            Table::Buffer => "buffer",
            Table::Texture => "texture",
            Table::Sampler => "sampler",
        }
    }
}

/// Where a resource is bound in any shader that uses it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeclaredSlot {
    pub name: String,
    /// See [`Descriptor::declared_register`].
    pub register: Register,
    /// `u32::MAX` if it is unbounded.
    pub count: u32,
    pub slot: Slot,
    pub table: Table,
}

/// A constant buffer that is read from the push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PushBlock {
    pub name: String,
    pub register: Register,
    /// In bytes, as is `size`.
    pub offset: u32,
    pub size: u32,
    /// See [`Descriptor::has_members`].
    pub has_members: bool,
    /// Its place among the IR's resources.
    #[doc(hidden)]
    pub resource: u32,
}

/// A `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    /// OpenGL's, which is no Vulkan descriptor.
    AtomicCounter,
    InputAttachment,
    AccelerationStructure,
}

/// A semantic and its place in the interface between two stages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    pub semantic: String,
    pub semantic_index: u32,
    pub location: u32,
    /// The location's components, with x in bit 0.
    pub mask: u8,
    /// The variable's name in the module, which no other input or output has.
    pub name: String,
    pub scalar: AttributeScalar,
    /// Whether it is a patch constant.
    pub is_patch: bool,
    /// The id of its `OpVariable`.
    pub id: u32,
}

impl Attribute {
    /// An input of floats, for [`Options::next_stage`](crate::Options::next_stage).
    pub fn new(semantic: impl Into<String>, semantic_index: u32, location: u32, mask: u8) -> Self {
        Attribute {
            semantic: semantic.into(),
            semantic_index,
            location,
            mask,
            name: String::new(),
            scalar: AttributeScalar::Float,
            is_patch: false,
            id: 0,
        }
    }
}

/// The type of an attribute's components, each of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AttributeScalar {
    Float,
    Int,
    Uint,
}
