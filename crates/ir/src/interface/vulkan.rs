//! What `[[vk::...]]` attributes say of resources, inputs and outputs.

use ferrofx_base::Name;

use crate::block_layout::BlockRules;
use crate::types::{Field, TypeId};

/// The part of DXC's conventions for SPIR-V that lowering must know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DxcSpirv {
    pub rules: BlockRules,
    /// The set of a resource that names none.
    pub default_space: u32,
    /// Each element of an array of resources is a resource of its own.
    pub flattens_arrays: bool,
    /// Every matrix in a raw buffer is stored row by row.
    pub has_raw_rows: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VulkanResource {
    pub place: VulkanPlace,
    /// The binding of its counter, in its own set.
    pub counter_binding: Option<u32>,
    pub input_attachment: Option<u32>,
    /// As the source spelt it, as in `rgba8`.
    pub format: Option<Name>,
    /// A texture and a sampler that both say so, and have one binding, are one descriptor.
    pub is_combined: bool,
    /// With DXC's conventions, the members of a `cbuffer` or of `$Globals`, each with the offset that the source gives it.
    pub members: Vec<Field>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VulkanPlace {
    /// It follows from the register.
    #[default]
    Register,
    /// A `set` of `u32::MAX` was not given, and is the register's space.
    Binding {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// The data after the shader's handle in a ray-tracing pipeline's binding table.
    ShaderRecord,
    /// A view of `ResourceDescriptorHeap` as one type, or of `SamplerDescriptorHeap`.
    Heap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VulkanElement {
    pub location: Option<u16>,
    /// Which input of dual-source blending a pixel shader's output is.
    pub index: Option<u8>,
    /// With DXC's conventions, the variable that the element is a part of.
    pub variable: Option<Varying>,
}

/// A scalar, vector, matrix or array of them that is one input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Varying {
    pub ty: TypeId,
    /// Grows with the order of declaration, through all signatures.
    pub order: u16,
    /// How many of its elements come before this one.
    pub part: u16,
    /// Whether the source wrote the index of its semantic.
    pub spells_index: bool,
}
