//! What `[[vk::...]]` attributes say of resources, inputs and outputs.

use ferrofx_base::Name;

use crate::block_layout::BlockRules;
use crate::types::{Field, Scalar, TypeId};

/// A `[[vk::constant_id]]`.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecConstant {
    pub id: u32,
    pub name: Name,
    pub scalar: Scalar,
}

bitflags::bitflags! {
    /// What a pixel shader's attributes say of the depth and stencil tests.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FragmentTests: u16 {
        const POST_DEPTH_COVERAGE = 1 << 0;
        const EARLY_AND_LATE = 1 << 1;
        const DEPTH_UNCHANGED = 1 << 2;
        /// This and the next five say how the shader may change the stencil reference of a face.
        const FRONT_UNCHANGED = 1 << 3;
        const FRONT_GREATER = 1 << 4;
        const FRONT_LESS = 1 << 5;
        const BACK_UNCHANGED = 1 << 6;
        const BACK_GREATER = 1 << 7;
        const BACK_LESS = 1 << 8;
    }
}

impl FragmentTests {
    pub const FRONT: Self =
        Self::FRONT_UNCHANGED.union(Self::FRONT_GREATER).union(Self::FRONT_LESS);
    pub const BACK: Self = Self::BACK_UNCHANGED.union(Self::BACK_GREATER).union(Self::BACK_LESS);
    pub const STENCIL: Self = Self::FRONT.union(Self::BACK);
}

/// The part of DXC's conventions for SPIR-V that lowering must know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DxcSpirv {
    pub rules: BlockRules,
    /// The set of a resource that names none.
    pub default_space: u32,
    /// Each element of an array of resources is a resource of its own.
    pub flattens_arrays: bool,
    /// Where releases of DXC differ, it follows the current one and not 1.7.
    pub is_current: bool,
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
    /// It is a word of the built-in `ViewportMaskNV`.
    pub is_viewport_mask: bool,
    /// With DXC's conventions, and for numbers of 64 bits, the variable that the element is a part of.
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
