//! Constant buffers, samplers, views and group-shared memory.

use std::ops::{Range, RangeInclusive};

use bitflags::bitflags;
use ferrofx_base::{Name, Span, ids};

use crate::Kind;
use crate::types::{Dimension, FeedbackKind, Type, TypeId};

ids! {
    pub struct ResourceId;
}

/// One resource, or one array of them. An old-style sampler is two: a sampler, and a texture of the same name.
///
/// Before shader model 5.1, each element of an array is a resource of its own, named as in `a[1].b`.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Name,
    pub span: Span,
    pub kind: ResourceKind,
    /// The declared type of one element, where the source is known.
    pub ty: Option<TypeId>,
    pub count: Count,
    pub space: u32,
    /// The register that the source asked for, which is the first of its variable's.
    pub reserved: Option<u32>,
    pub owner: Owner,
    /// The first register. Lifting sets it; for HLSL the binding step does, for those in use.
    pub slot: Option<u32>,
    /// Its place among the bindings of its class, by space and slot: shader model 5.1's range id.
    pub range: u32,
    /// Set by the binding step. A resource without `USED` has no binding.
    pub usage: Usage,
    pub vulkan: Option<Box<crate::VulkanResource>>,
}

impl Resource {
    pub fn new(name: Name, span: Span, kind: ResourceKind) -> Resource {
        Resource {
            name,
            span,
            kind,
            ty: None,
            count: Count::One,
            space: 0,
            reserved: None,
            owner: Owner {
                order: 0,
                position: 0,
                registers: 1,
                is_placed: false,
                is_in_buffer: false,
            },
            slot: None,
            range: 0,
            usage: Usage::empty(),
            vulkan: None,
        }
    }

    /// Whether it is `$Globals` or `$Params`, and no `cbuffer` that a source for DXC has named so.
    pub fn is_implicit(&self) -> bool {
        self.span == Span::NONE && self.name.starts_with('$')
    }

    pub fn vulkan_place(&self) -> crate::VulkanPlace {
        self.vulkan.as_ref().map(|vulkan| vulkan.place).unwrap_or_default()
    }

    /// Whether it is a descriptor heap, read as one type.
    pub fn is_heap(&self) -> bool {
        self.vulkan_place() == crate::VulkanPlace::Heap
    }
}

/// A resource whose slot follows from the source's declarations, and not from which of them are used.
#[derive(Clone, Debug, PartialEq)]
pub struct Declared {
    pub resource: Resource,
    /// The same resource with FXC's slot, if the shader uses it.
    pub id: Option<ResourceId>,
}

/// The uniform that a resource is, or is part of. The parts that share a class get consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    /// Grows with the order of declaration, and equals [`Variable::order`].
    pub order: u32,
    /// The resource's register, counted from the uniform's first of that class.
    pub position: u32,
    /// How many of that class the uniform has.
    pub registers: u32,
    /// Whether the source gives the uniform a `packoffset`, or a register of any class.
    pub is_placed: bool,
    /// Whether it is declared inside a `cbuffer` or `tbuffer`.
    pub is_in_buffer: bool,
}

/// In the order in which reflection lists bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterClass {
    Sampler,
    ReadOnly,
    Uav,
    ConstantBuffer,
}

impl RegisterClass {
    pub const ALL: [Self; 4] = [Self::Sampler, Self::ReadOnly, Self::Uav, Self::ConstantBuffer];

    pub fn letter(self) -> u8 {
        b"stub"[self as usize]
    }

    pub fn of_type(ty: Type) -> Option<Self> {
        match ty {
            Type::Sampler(_) => Some(Self::Sampler),
            Type::Texture(_)
            | Type::Buffer(_)
            | Type::ConstantBuffer { is_texture_buffer: true, .. } => Some(Self::ReadOnly),
            Type::Uav { .. } => Some(Self::Uav),
            Type::ConstantBuffer { .. } => Some(Self::ConstantBuffer),
            Type::Void
            | Type::Scalar(_)
            | Type::Vector(..)
            | Type::Matrix { .. }
            | Type::Array { .. }
            | Type::Struct(_)
            | Type::String
            | Type::Stream { .. }
            | Type::Patch { .. }
            | Type::Interface(_)
            | Type::RayQuery { .. }
            | Type::Heap { .. }
            | Type::State(_)
            | Type::RenderTargetView
            | Type::DepthStencilView
            | Type::Shader(_)
            | Type::Technique
            | Type::Pass
            | Type::Group => None,
        }
    }
}

/// Registers that a `register()` keeps from other resources, even if nothing uses its variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub class: RegisterClass,
    pub space: u32,
    pub slots: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Array(u32),
    Unbounded,
    /// A member of whichever class instance is bound, so it has no binding. Its index is the instance's first register.
    Linked,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ResourceKind {
    ConstantBuffer(ConstantBuffer),
    /// A `tbuffer`: constants that are bound as a `Buffer<uint4>`.
    TextureBuffer(ConstantBuffer),
    Sampler {
        comparison: bool,
    },
    ReadOnly(View),
    Uav {
        view: View,
        flags: UavFlags,
    },
    /// Raw or structured memory of `bytes` in all.
    GroupShared {
        view: View,
        bytes: u32,
    },
}

impl ResourceKind {
    /// Group-shared memory has none.
    pub fn class(&self) -> Option<RegisterClass> {
        match self {
            Self::ConstantBuffer(_) => Some(RegisterClass::ConstantBuffer),
            Self::TextureBuffer(_) | Self::ReadOnly(_) => Some(RegisterClass::ReadOnly),
            Self::Sampler { .. } => Some(RegisterClass::Sampler),
            Self::Uav { .. } => Some(RegisterClass::Uav),
            Self::GroupShared { .. } => None,
        }
    }

    pub fn constants(&self) -> Option<&ConstantBuffer> {
        match self {
            Self::ConstantBuffer(buffer) | Self::TextureBuffer(buffer) => Some(buffer),
            _ => None,
        }
    }

    pub fn view(&self) -> Option<View> {
        match *self {
            Self::ReadOnly(view) | Self::Uav { view, .. } | Self::GroupShared { view, .. } => {
                Some(view)
            }
            Self::ConstantBuffer(_) | Self::TextureBuffer(_) | Self::Sampler { .. } => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// `lanes` is the width of the declared texel. `samples` is 0 unless the source gave a count.
    Typed {
        dimension: Dimension,
        texel: TexelKind,
        lanes: u8,
        samples: u32,
    },
    Raw,
    Structured {
        stride: u32,
    },
    AccelerationStructure,
    Feedback {
        kind: FeedbackKind,
        is_array: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelKind {
    Float,
    Unorm,
    Snorm,
    Int,
    Uint,
    /// Read and written as pairs of unsigned integers, as are the next two.
    Double,
    /// This and the next have one lane, and take atomic operations of 64 bits.
    Int64,
    Uint64,
}

impl TexelKind {
    /// The kind of a load or sample.
    pub fn kind(self) -> Kind {
        match self {
            Self::Float | Self::Unorm | Self::Snorm => Kind::Float,
            Self::Int | Self::Uint | Self::Double | Self::Int64 | Self::Uint64 => Kind::Int,
        }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UavFlags: u8 {
        const GLOBALLY_COHERENT = 1 << 0;
        const RASTERIZER_ORDERED = 1 << 1;
        /// The counter of an `RWStructuredBuffer`, as against that of an append or consume buffer.
        const ORDER_PRESERVING_COUNTER = 1 << 2;
    }
}

bitflags! {
    /// What live code does with a resource.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u16 {
        const USED = 1 << 0;
        const READ = 1 << 1;
        const WRITTEN = 1 << 2;
        const ATOMIC = 1 << 3;
        const COUNTER = 1 << 4;
        /// Sampled or gathered with a comparison.
        const COMPARED = 1 << 5;
        /// A constant buffer whose registers are indexed at run time.
        const INDEXED = 1 << 6;
        /// An array of resources that is indexed at run time, or read at its first element.
        const FROM_START = 1 << 7;
        /// An array of resources whose element is chosen at run time.
        const CHOSEN = 1 << 8;
        /// A loop waits for what it holds.
        const POLLED = 1 << 9;
        /// An atomic operation of 64 bits.
        const WIDE_ATOMIC = 1 << 10;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConstantBuffer {
    /// A multiple of 16.
    pub bytes: u32,
    /// In order of declaration. Bytecode without reflection data has none.
    pub variables: Vec<Variable>,
    /// One past the last register that live code can read. Set by the binding step.
    pub registers_used: u32,
    /// Registers that a run-time index steps through from one field of a struct to the next, as the code made an array
    /// of those fields. An index that is not in one of these stays within an array or matrix.
    pub gathered: Vec<RangeInclusive<u32>>,
}

/// A member of a constant buffer. In shader models 1 to 3, `$Globals` has each uniform that code mentions or
/// that has a `register()`, objects included.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    /// The name that the source gave the type, if a typedef's.
    pub alias: Option<Name>,
    pub offset: u32,
    pub bytes: u32,
    /// Laid out as in the buffer. A true `bool` is all ones.
    pub default: Option<Box<[u32]>>,
    /// See [`Owner::order`].
    pub order: u32,
    /// In shader models 1 to 3, the letter and number of each `register()` that applies to the profile.
    pub registers: Vec<(u8, u32)>,
    pub used: bool,
}
