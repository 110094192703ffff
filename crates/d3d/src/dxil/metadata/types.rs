//! The LLVM types of resources.
//!
//! Tools take a texel's lanes and a buffer's members from these, as the records have no field for either.

use ferrofx_bitcode::{Module, TypeId};
use smallvec::SmallVec;

use super::Detail;
use crate::dxil::{
    ComponentType, Description, Field, FieldType, Resource, ResourceClass, ResourceKind,
};

/// The names of the classes of [`ResourceKind`]s, when they are read and when they are written.
#[rustfmt::skip]
const CLASSES: [[&str; 2]; 19] = [
    ["struct.Resource",                        "struct.Resource"],
    ["class.Texture1D",                        "class.RWTexture1D"],
    ["class.Texture2D",                        "class.RWTexture2D"],
    ["class.Texture2DMS",                      "class.RWTexture2DMS"],
    ["class.Texture3D",                        "class.RWTexture3D"],
    ["class.TextureCube",                      "class.TextureCube"],
    ["class.Texture1DArray",                   "class.RWTexture1DArray"],
    ["class.Texture2DArray",                   "class.RWTexture2DArray"],
    ["class.Texture2DMSArray",                 "class.RWTexture2DMSArray"],
    ["class.TextureCubeArray",                 "class.TextureCubeArray"],
    ["class.Buffer",                           "class.RWBuffer"],
    ["struct.ByteAddressBuffer",               "struct.RWByteAddressBuffer"],
    ["class.StructuredBuffer",                 "class.RWStructuredBuffer"],
    ["struct.ConstantBuffer",                  "struct.ConstantBuffer"],
    ["struct.SamplerState",                    "struct.SamplerState"],
    ["struct.TextureBuffer",                   "struct.TextureBuffer"],
    ["struct.RaytracingAccelerationStructure", "struct.RaytracingAccelerationStructure"],
    ["class.FeedbackTexture2D",                "class.FeedbackTexture2D"],
    ["class.FeedbackTexture2DArray",           "class.FeedbackTexture2DArray"],
];

pub struct ResourceTypes {
    /// One for each of the description's structs; or none, if it is stripped.
    pub(super) structs: Vec<TypeId>,
    has_16_bit_types: bool,
}

impl ResourceTypes {
    pub fn new(module: &mut Module, description: &Description, detail: Detail) -> ResourceTypes {
        let has_16_bit_types = description.has_16_bit_types();
        let mut types = ResourceTypes { structs: Vec::new(), has_16_bit_types };
        for layout in description.structs.iter().filter(|_| detail == Detail::Reflection) {
            let fields: SmallVec<[_; 32]> =
                layout.fields.iter().map(|it| types.field(module, it)).collect();
            types.structs.push(module.types.named_struct(&layout.name, &fields));
        }
        types
    }

    /// The type of the whole range. A buffer without a layout is an array of its size.
    pub fn of(&self, module: &mut Module, resource: &Resource) -> TypeId {
        let properties = &resource.properties;
        let one = resource
            .layout
            .and_then(|index| self.structs.get(index).copied())
            .unwrap_or_else(|| {
                let contents = match properties.kind {
                    kind if kind.is_typed() => {
                        match (self.scalar(properties.component), properties.lanes) {
                            (scalar, 0 | 1) => scalar,
                            (scalar, lanes) => module.types.vector(scalar, lanes.into()),
                        }
                    }
                    _ if properties.bytes == 0 => TypeId::I32,
                    ResourceKind::StructuredBuffer if properties.bytes % 4 == 2 => {
                        module.types.array(TypeId::I16, properties.bytes / 2)
                    }
                    _ => module.types.array(TypeId::I32, properties.bytes.div_ceil(4)),
                };
                let name = match properties.is_comparison {
                    true => "struct.SamplerComparisonState",
                    false => {
                        CLASSES[properties.kind as usize]
                            [usize::from(properties.class == ResourceClass::Uav)]
                    }
                };
                module.types.named_struct(name, &[contents])
            });
        match resource.count {
            1 => one,
            Resource::UNBOUNDED => module.types.array(one, 0),
            count => module.types.array(one, count),
        }
    }

    fn field(&self, module: &mut Module, field: &Field) -> TypeId {
        let types = &mut module.types;
        let inner = match field.ty {
            FieldType::Scalar(component) => self.scalar(component),
            FieldType::Vector(component, lanes) => {
                types.vector(self.scalar(component), lanes.into())
            }
            FieldType::Matrix { component, rows, columns, is_row_major } => {
                let (vectors, lanes) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let vector = types.vector(self.scalar(component), lanes.into());
                if vectors == 1 { vector } else { types.array(vector, vectors.into()) }
            }
            FieldType::Struct(index) => self.structs[index],
        };
        field.lengths.iter().rfold(inner, |element, &length| types.array(element, length))
    }

    fn scalar(&self, component: ComponentType) -> TypeId {
        match (component.stored_bytes(self.has_16_bit_types), component.is_float()) {
            (2, true) => TypeId::HALF,
            (2, false) => TypeId::I16,
            (8, true) => TypeId::DOUBLE,
            (8, false) => TypeId::I64,
            (_, true) => TypeId::FLOAT,
            (_, false) => TypeId::I32,
        }
    }
}
