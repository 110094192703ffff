//! The names that DXC gives to types, and what `-fspv-reflect` adds to a module.

use ferrofx_ir::types::{BufferType, TextureType, Type, TypeId, TypeTable, UavType};
use ferrofx_ir::{Resource, ResourceKind};
use spirv::{Capability, Decoration};

use crate::emitter::Emitter;
use crate::types::Id;

const FUNCTIONALITY: &str = "SPV_GOOGLE_hlsl_functionality1";

/// Without its namespaces.
pub(crate) fn unqualified(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |it| it.1)
}

/// As HLSL spells it.
fn spelling(types: &TypeTable, ty: TypeId) -> String {
    let (inner, _) = types.innermost(ty);
    match types.get(inner) {
        Type::Scalar(scalar) => scalar.name().to_owned(),
        Type::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
        Type::Matrix { scalar, rows, columns, .. } => format!("{}{rows}x{columns}", scalar.name()),
        Type::Struct(id) => types.structs[id].name.to_string(),
        _ => String::new(),
    }
}

/// A resource's type, as a prefix, the name of its template and its argument.
fn template(
    types: &TypeTable,
    resource: &Resource,
) -> Option<(&'static str, &'static str, Option<TypeId>)> {
    let Some(ty) = resource.ty else {
        let is_texture = matches!(resource.kind, ResourceKind::TextureBuffer(_));
        return Some(("", if is_texture { "tbuffer" } else { "cbuffer" }, None));
    };
    Some(match types.get(ty) {
        Type::ConstantBuffer { element, is_texture_buffer } => {
            ("", if is_texture_buffer { "TextureBuffer" } else { "ConstantBuffer" }, Some(element))
        }
        Type::Texture(TextureType::Typed { dimension, texel, .. }) => {
            ("", dimension.hlsl_name(), Some(texel.ty))
        }
        Type::Texture(TextureType::Subpass { texel, is_multisampled }) => {
            ("", if is_multisampled { "SubpassInputMS" } else { "SubpassInput" }, Some(texel.ty))
        }
        Type::Buffer(BufferType::Raw) => ("", "ByteAddressBuffer", None),
        Type::Buffer(BufferType::Structured(element)) => ("", "StructuredBuffer", Some(element)),
        Type::Buffer(BufferType::AccelerationStructure) => {
            ("", "RaytracingAccelerationStructure", None)
        }
        Type::Uav { view, rasterizer_ordered } => {
            let prefix = if rasterizer_ordered { "RasterizerOrdered" } else { "RW" };
            match view {
                UavType::Typed(dimension, texel, ..) => {
                    (prefix, dimension.hlsl_name(), Some(texel.ty))
                }
                UavType::Structured(element) => (prefix, "StructuredBuffer", Some(element)),
                UavType::Append(element) => ("Append", "StructuredBuffer", Some(element)),
                UavType::Consume(element) => ("Consume", "StructuredBuffer", Some(element)),
                _ => (prefix, "ByteAddressBuffer", None),
            }
        }
        _ => return None,
    })
}

impl Emitter<'_> {
    /// The name of a buffer's block, as in `type.StructuredBuffer.Light`.
    pub fn dxc_type_name(&self, resource: &Resource) -> String {
        let types = &*self.shader.types;
        let is_pushed = resource.vulkan_place() == ferrofx_ir::VulkanPlace::PushConstants;
        match template(types, resource).filter(|_| resource.ty.is_some()) {
            Some((_, _, Some(element))) if is_pushed => {
                format!("type.PushConstant.{}", spelling(types, element))
            }
            Some((prefix, name, Some(element))) => {
                format!("type.{prefix}{name}.{}", spelling(types, element))
            }
            Some((prefix, name, None)) => format!("type.{prefix}{name}"),
            None => format!("type.{}", unqualified(&resource.name)),
        }
    }

    fn reflects(&self) -> bool {
        self.dxc.is_some_and(|dxc| dxc.reflects)
    }

    pub fn reflect_resource(&mut self, variable: Id, resource: &Resource) {
        let types = &*self.shader.types;
        let is_wanted = self.reflects() && !resource.is_implicit();
        let Some((prefix, name, element)) = template(types, resource).filter(|_| is_wanted) else {
            return;
        };
        let mut text = format!("{prefix}{name}").to_ascii_lowercase();
        let samples = match resource.kind.view() {
            Some(ferrofx_ir::View::Typed { samples: count @ 1.., .. }) => format!(",{count}"),
            _ => String::new(),
        };
        text.extend(element.map(|element| format!(":<{}{samples}>", spelling(types, element))));
        self.w.extension(FUNCTIONALITY, Capability::Shader);
        self.w.extension("SPV_GOOGLE_user_type", Capability::Shader);
        self.w.decorate_with_text(variable, Decoration::UserTypeGOOGLE, &text);
    }

    pub fn reflect_semantic(&mut self, variable: Id, semantic: &str) {
        if self.reflects() {
            self.w.extension(FUNCTIONALITY, Capability::Shader);
            self.w.decorate_with_text(variable, Decoration::UserSemantic, semantic);
        }
    }

    pub fn reflect_counter(&mut self, buffer: Id, counter: Id) {
        if self.reflects() {
            self.w.extension(FUNCTIONALITY, Capability::Shader);
            self.w.decorate_with_id(buffer, Decoration::CounterBuffer, counter);
        }
    }
}
