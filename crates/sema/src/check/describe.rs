//! Words for messages.

use ferrofx_base::Diagnostic;
use ferrofx_ir::types::{
    BufferType, SamplerType, ShaderType, StateType, TextureType, Topology, Type, TypeId, UavType,
};

use super::Checker;
use crate::hir::Unit;

/// Adds the nearest of the candidates as help, if one is near.
pub(super) fn suggest<'a>(
    error: Diagnostic,
    wanted: &str,
    candidates: impl Iterator<Item = &'a [u8]>,
) -> Diagnostic {
    const LONGEST: usize = 64;
    let reach = wanted.len() / 3;
    let nearest = candidates
        .filter(|name| name.len() <= LONGEST && name.len().abs_diff(wanted.len()) <= reach)
        .filter_map(|name| str::from_utf8(name).ok())
        .filter(|&name| name != wanted)
        .map(|name| (strsim::osa_distance(&name.to_lowercase(), &wanted.to_lowercase()), name))
        .min_by_key(|&(distance, _)| distance);
    match nearest {
        Some((distance, name)) if distance <= reach => {
            error.with_help(format!("did you mean `{name}`?"))
        }
        _ => error,
    }
}

impl Unit {
    /// A type as the source would spell it.
    #[cold]
    pub fn spell(&self, ty: TypeId) -> String {
        let types = &self.types;
        let of = |name: &str, element| format!("{name}<{}>", self.spell(element));
        match types.get(ty) {
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
            Type::Matrix { scalar, rows, columns, .. } => {
                format!("{}{rows}x{columns}", scalar.name())
            }
            Type::Array { .. } => {
                let (mut inner, mut lengths) = (ty, String::new());
                while let Type::Array { element, length } = types.get(inner) {
                    lengths += &if length == 0 { "[]".into() } else { format!("[{length}]") };
                    inner = element;
                }
                self.spell(inner) + &lengths
            }
            Type::Struct(id) if types.structs[id].name.is_empty() => "struct".into(),
            Type::Struct(id) => types.structs[id].name.to_string(),
            Type::Interface(id) => types.interfaces[id].name.to_string(),
            Type::String => "string".into(),
            Type::Sampler(SamplerType::State) => "SamplerState".into(),
            Type::Sampler(SamplerType::Comparison) => "SamplerComparisonState".into(),
            Type::Sampler(SamplerType::Legacy(dimension)) => {
                format!("sampler{}", dimension.hlsl_name()["Texture".len()..].to_uppercase())
            }
            Type::Texture(TextureType::Untyped) => "texture".into(),
            Type::Texture(TextureType::Typed { dimension, texel, .. }) => {
                of(dimension.hlsl_name(), texel.ty)
            }
            Type::Uav { view, rasterizer_ordered } => {
                let prefix = if rasterizer_ordered { "RasterizerOrdered" } else { "RW" };
                match view {
                    UavType::Feedback { kind, is_array } => {
                        format!(
                            "FeedbackTexture2D{}<{}>",
                            if is_array { "Array" } else { "" },
                            kind as u8
                        )
                    }
                    UavType::Typed(dimension, texel, _) => {
                        format!("{prefix}{}", of(dimension.hlsl_name(), texel.ty))
                    }
                    UavType::Raw => format!("{prefix}ByteAddressBuffer"),
                    UavType::Structured(element) => {
                        format!("{prefix}{}", of("StructuredBuffer", element))
                    }
                    UavType::Append(element) => of("AppendStructuredBuffer", element),
                    UavType::Consume(element) => of("ConsumeStructuredBuffer", element),
                }
            }
            Type::Buffer(BufferType::Raw) => "ByteAddressBuffer".into(),
            Type::Buffer(BufferType::Structured(element)) => of("StructuredBuffer", element),
            Type::ConstantBuffer { element, is_texture_buffer } => {
                of(if is_texture_buffer { "TextureBuffer" } else { "ConstantBuffer" }, element)
            }
            Type::Stream { topology: Topology::Points, element } => of("PointStream", element),
            Type::Stream { topology: Topology::LineStrip, element } => of("LineStream", element),
            Type::Stream { element, .. } => of("TriangleStream", element),
            Type::Patch { element, points, is_output } => {
                let side = if is_output { "Output" } else { "Input" };
                format!("{side}Patch<{}, {points}>", self.spell(element))
            }
            Type::State(StateType::Block) => "stateblock".into(),
            Type::State(state) => format!("{state:?}State"),
            Type::Shader(ShaderType::VertexFragment) => "vertexfragment".into(),
            Type::Shader(ShaderType::PixelFragment) => "pixelfragment".into(),
            Type::Shader(stage) => format!("{stage:?}Shader"),
            Type::RenderTargetView => "RenderTargetView".into(),
            Type::DepthStencilView => "DepthStencilView".into(),
            Type::Technique => "technique".into(),
            Type::Texture(TextureType::Subpass { texel, is_multisampled }) => {
                of(if is_multisampled { "SubpassInputMS" } else { "SubpassInput" }, texel.ty)
            }
            Type::Buffer(BufferType::AccelerationStructure) => {
                "RaytracingAccelerationStructure".into()
            }
            Type::RayQuery { flags } => format!("RayQuery<{flags}>"),
            Type::Heap { has_samplers, is_entry } => {
                let kind = if has_samplers { "Sampler" } else { "Resource" };
                format!("{kind}DescriptorHeap{}", if is_entry { "[]" } else { "" })
            }
            Type::Pass => "pass".into(),
            Type::Group => "fxgroup".into(),
        }
    }
}

impl Checker<'_> {
    pub(super) fn spell(&self, ty: TypeId) -> String {
        self.unit.spell(ty)
    }

    pub(super) fn spell_all(&self, types: impl Iterator<Item = TypeId>) -> String {
        types.map(|ty| self.spell(ty)).collect::<Vec<_>>().join(", ")
    }
}
