//! A finished module, with what a pipeline must know about it.

use crate::{Register, Slot};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    pub words: Vec<u32>,
    /// Where each resource was bound.
    pub descriptors: Vec<Descriptor>,
    /// The inputs that have a location, which built-ins do not.
    pub inputs: Vec<Attribute>,
    pub outputs: Vec<Attribute>,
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
    /// The register of the first element.
    pub register: Register,
    /// The number of elements: 1 if it is no array, and `u32::MAX` if it is unbounded.
    pub count: u32,
    pub slot: Slot,
    pub kind: DescriptorKind,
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
}

/// A semantic and its place in the interface between two stages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub semantic: String,
    pub semantic_index: u32,
    pub location: u32,
    /// The location's components, with x in bit 0.
    pub mask: u8,
}
