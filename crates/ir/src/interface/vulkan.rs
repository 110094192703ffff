//! What `[[vk::...]]` attributes say of resources, inputs and outputs.

use ferrofx_base::Name;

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
}
