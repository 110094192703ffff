//! A description in the terms of Direct3D's reflection, which are those of `RDEF`.

use super::{ComponentType, Resource, ResourceClass, ResourceKind};
use crate::chunk::rdef::{Binding, BindingFlags, BindingKind, ViewDimension};
use crate::sm4::ReturnType;

impl Resource {
    /// `range` is its range id.
    pub fn binding(&self, range: u32) -> Binding {
        use {BindingKind as B, ResourceKind as K};
        let properties = &self.properties;
        let (kind, is_uav) = (properties.kind, properties.class == ResourceClass::Uav);
        let binding_kind = match (kind, is_uav) {
            (K::ConstantBuffer, _) => B::ConstantBuffer,
            (K::TextureBuffer, _) => B::TextureBuffer,
            (K::Sampler, _) => B::Sampler,
            (K::AccelerationStructure, _) => B::AccelerationStructure,
            (K::FeedbackTexture2D | K::FeedbackTexture2DArray, _) => B::FeedbackUav,
            (K::RawBuffer, false) => B::ByteAddress,
            (K::RawBuffer, true) => B::ByteAddressUav,
            (K::StructuredBuffer, false) => B::Structured,
            (K::StructuredBuffer, true) if properties.has_counter => B::CounterUav,
            (K::StructuredBuffer, true) => B::StructuredUav,
            (_, false) => B::Texture,
            (_, true) => B::TypedUav,
        };
        let mut flags = if kind.is_typed() {
            BindingFlags::of_components(properties.lanes.into())
        } else {
            BindingFlags::empty()
        };
        flags.set(BindingFlags::COMPARISON_SAMPLER, properties.is_comparison);
        flags.set(BindingFlags::USER_PACKED, matches!(kind, K::ConstantBuffer | K::TextureBuffer));
        Binding {
            name: self.name.clone(),
            kind: binding_kind,
            return_type: match kind {
                K::RawBuffer | K::StructuredBuffer => ReturnType::Mixed,
                K::ConstantBuffer | K::TextureBuffer | K::Sampler => ReturnType::None,
                _ => return_type(properties.component),
            },
            dimension: dimension(kind),
            samples: match kind {
                K::StructuredBuffer => properties.bytes,
                K::RawBuffer | K::ConstantBuffer | K::TextureBuffer | K::Sampler => 0,
                _ if kind.is_multisampled() => properties.samples,
                _ => u32::MAX,
            },
            slot: self.lower,
            count: if self.count == Resource::UNBOUNDED { 0 } else { self.count },
            flags,
            space: self.space,
            id: range,
        }
    }
}

fn return_type(component: ComponentType) -> ReturnType {
    use ComponentType::*;
    match component {
        Invalid => ReturnType::None,
        SnormF16 | SnormF32 | SnormF64 => ReturnType::Snorm,
        UnormF16 | UnormF32 | UnormF64 => ReturnType::Unorm,
        F16 | F32 => ReturnType::Float,
        F64 => ReturnType::Double,
        I16 | I32 | I64 => ReturnType::Int,
        U16 | U32 | U64 | PackedI8 | PackedU8 => ReturnType::Uint,
        I1 => ReturnType::Mixed,
    }
}

fn dimension(kind: ResourceKind) -> ViewDimension {
    use ResourceKind::*;
    match kind {
        TypedBuffer | RawBuffer | StructuredBuffer => ViewDimension::Buffer,
        Texture1D => ViewDimension::Texture1D,
        Texture1DArray => ViewDimension::Texture1DArray,
        Texture2D | FeedbackTexture2D => ViewDimension::Texture2D,
        Texture2DArray | FeedbackTexture2DArray => ViewDimension::Texture2DArray,
        Texture2DMs => ViewDimension::Texture2DMs,
        Texture2DMsArray => ViewDimension::Texture2DMsArray,
        Texture3D => ViewDimension::Texture3D,
        TextureCube => ViewDimension::TextureCube,
        TextureCubeArray => ViewDimension::TextureCubeArray,
        Invalid | ConstantBuffer | TextureBuffer | Sampler | AccelerationStructure => {
            ViewDimension::Unknown
        }
    }
}
