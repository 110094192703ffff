//! The caller's map from Direct3D's registers to Vulkan's descriptors.

/// A kind of register. The numbers are part of the default binding scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterClass {
    /// `b`. The float, integer and Boolean constants of shader models 1 to 3 are `b0`, `b1` and `b2`.
    Constants = 0,
    /// `t`. A sampler of shader models 1 to 3 is a `t` and an `s` register with its number.
    Resource = 1,
    /// `s`.
    Sampler = 2,
    /// `u`.
    Uav = 3,
    /// The counter of the `u` register with the same number.
    Counter = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub class: RegisterClass,
    pub space: u32,
    pub index: u32,
}

/// A place in Vulkan's descriptor sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

/// Every register that the shader uses must be in the map. The first entry that fits is taken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingMap {
    pub bindings: Vec<Binding>,
    pub combined_samplers: Vec<CombinedSampler>,
    pub push_constants: Vec<PushConstants>,
    /// Where the words that [`Binding::dynamic_offset`] selects begin in the push constants, in bytes.
    pub offset_table: u32,
}

/// Binds a run of registers to one binding, which is an array unless `count` is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    pub first: Register,
    /// `u32::MAX` for a run without end.
    pub count: u32,
    pub slot: Slot,
    pub shape: Shape,
    /// The array element of the first register. For a single counter, its word in the buffer.
    pub offset: u32,
    /// A word of the push constants' offset table, to add to `offset` at run time.
    pub dynamic_offset: Option<u32>,
}

impl Binding {
    /// One register, of any shape.
    pub fn new(first: Register, slot: Slot) -> Binding {
        Binding { first, count: 1, slot, shape: Shape::Any, offset: 0, dynamic_offset: None }
    }
}

/// Limits an entry to buffers or to textures, since one register can hold either in Direct3D 12.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Any,
    Buffer,
    Image,
}

/// Binds a texture and a sampler as one descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CombinedSampler {
    pub texture: Register,
    /// `None` for the texture's loads and queries, which use no sampler.
    pub sampler: Option<Register>,
    pub shape: Shape,
    pub slot: Slot,
}

/// Reads a constant buffer from the push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushConstants {
    pub register: Register,
    /// In bytes, as is `size`.
    pub offset: u32,
    pub size: u32,
}
