//! Which built-in or location each element becomes.

use ferrofx_base::{Name, Stage};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Element, Shader, Side, SystemValue};
use spirv::BuiltIn;

use super::{Link, Pin, is_named};
use crate::{Environment, FogSource, Options};

/// Direct3D 9's common semantics: the first location of each, and how many it has.
const FIXED_LOCATIONS: [(&str, u32, u32); 7] = [
    ("TEXCOORD", 0, 8),
    ("COLOR", 8, 2),
    ("FOG", 10, 1),
    ("NORMAL", 11, 1),
    ("TANGENT", 12, 1),
    ("BINORMAL", 13, 1),
    ("DEPTH", 14, 1),
];
const FIRST_FREE_LOCATION: u32 = 15;

pub(super) fn pins(shader: &Shader, options: &Options, side: Side) -> Vec<Pin> {
    let (stage, signature) = (shader.profile.stage, shader.interface.signature(side));
    let is_opengl = options.environment == Environment::OpenGl;
    let is_attribute = (stage, side) == (Stage::Vertex, Side::Input);
    let by_semantic = shader.profile.has(ferrofx_base::Features::FIXED_SEMANTICS)
        && !options.locations_by_register
        && !is_attribute;
    let (mut next_free, fog) = (FIRST_FREE_LOCATION, added_fog(shader, options, side));
    let link = |element: &Element| {
        let builtin = builtin(stage, side, element).filter(|_| element.stream == 0);
        let location = match builtin {
            Some(builtin @ (BuiltIn::ClipDistance | BuiltIn::CullDistance)) => {
                let before = signature.iter().filter(|it| {
                    (it.system, it.stream) == (element.system, 0)
                        && it.semantic_index < element.semantic_index
                });
                return Link::Array(builtin, before.map(|it| u32::from(it.lanes)).sum());
            }
            Some(
                builtin @ (BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::SampleMask),
            ) => {
                return Link::Array(builtin, element.semantic_index);
            }
            Some(BuiltIn::VertexIndex) if is_opengl => return Link::Builtin(BuiltIn::VertexId),
            Some(BuiltIn::InstanceIndex) if is_opengl => return Link::Builtin(BuiltIn::InstanceId),
            Some(builtin) => return Link::Builtin(builtin),
            None if (stage, side) == (Stage::Pixel, Side::Output) => element.semantic_index,
            None if by_semantic => fixed_location(element).unwrap_or_else(|| {
                next_free += 1;
                next_free - 1
            }),
            None => register_location(shader, side, element),
        };
        Link::Location(location)
    };
    let elements = signature.iter().chain(&fog);
    let pin = |(link, element): (_, &Element)| Pin { element: element.clone(), link, home: None };
    elements.clone().map(link).zip(elements).map(pin).collect()
}

fn builtin(stage: Stage, side: Side, element: &Element) -> Option<BuiltIn> {
    use {BuiltIn as B, SystemValue as S};
    Some(match (element.system, stage, side) {
        (S::EdgeTessFactor, _, Side::Patch) => B::TessLevelOuter,
        (S::InsideTessFactor, _, Side::Patch) => B::TessLevelInner,
        (S::VertexId, Stage::Vertex, Side::Input) => B::VertexIndex,
        (S::InstanceId, Stage::Vertex, Side::Input) => B::InstanceIndex,
        // Nothing between these two, or before a vertex shader, gives a semantic any meaning.
        (_, _, Side::Patch)
        | (_, Stage::Vertex | Stage::Domain, Side::Input)
        | (_, Stage::Hull, Side::Output) => return None,
        (S::Position | S::PixelPosition, Stage::Pixel, Side::Input) => B::FragCoord,
        (S::Position, ..) => B::Position,
        (S::ClipDistance, ..) => B::ClipDistance,
        (S::CullDistance, ..) => B::CullDistance,
        (S::PointSize, _, Side::Output) => B::PointSize,
        (S::IsFrontFace | S::Face, Stage::Pixel, _) => B::FrontFacing,
        (S::SampleIndex, Stage::Pixel, _) => B::SampleId,
        (S::Coverage, Stage::Pixel, _) => B::SampleMask,
        (S::InnerCoverage, Stage::Pixel, _) => B::FullyCoveredEXT,
        (S::Depth | S::DepthGreaterEqual | S::DepthLessEqual, Stage::Pixel, Side::Output) => {
            B::FragDepth
        }
        (S::StencilRef, Stage::Pixel, _) => B::FragStencilRefEXT,
        (S::PrimitiveId, Stage::Pixel, _) | (S::PrimitiveId, Stage::Geometry, Side::Output) => {
            B::PrimitiveId
        }
        (S::PrimitiveId, Stage::Geometry, Side::Input) if element.register.is_none() => {
            B::PrimitiveId
        }
        // A vertex or domain shader writes these to a location too, for a stage that may follow.
        (_, Stage::Pixel, _) | (_, Stage::Geometry, Side::Output) => return layer_builtin(element),
        _ => return None,
    })
}

pub(super) fn layer_builtin(element: &Element) -> Option<BuiltIn> {
    match element.system {
        SystemValue::RenderTargetArrayIndex => Some(BuiltIn::Layer),
        SystemValue::ViewportArrayIndex => Some(BuiltIn::ViewportIndex),
        _ => None,
    }
}

fn fixed_location(element: &Element) -> Option<u32> {
    let &(_, first, count) = FIXED_LOCATIONS.iter().find(|(name, ..)| is_named(element, name))?;
    (element.semantic_index < count).then(|| first + element.semantic_index)
}

/// Patch constants come after the control points, and each stream after those before it.
fn register_location(shader: &Shader, side: Side, element: &Element) -> u32 {
    let interface = &shader.interface;
    let before = match (side, shader.profile.stage) {
        (Side::Patch, Stage::Hull) => registers(&interface.outputs, 0),
        (Side::Patch, _) => registers(&interface.inputs, 0),
        _ => (0..element.stream).map(|stream| registers(&interface.outputs, stream)).sum(),
    };
    before.saturating_add(element.register.unwrap_or(0))
}

fn registers(signature: &[Element], stream: u8) -> u32 {
    let in_stream = signature.iter().filter(|element| element.stream == stream);
    in_stream.filter_map(|element| element.register).max().map_or(0, |last| last.saturating_add(1))
}

pub(super) fn is_fog(element: &Element) -> bool {
    is_named(element, "FOG") && element.semantic_index == 0
}

/// The element that carries the fog value, where fog is on and the shader has none.
fn added_fog(shader: &Shader, options: &Options, side: Side) -> Option<Element> {
    let is_needed = match (shader.profile.stage, side) {
        (Stage::Vertex, Side::Output) => options.fixed_function.fog_source != FogSource::Fog,
        (Stage::Pixel, Side::Input) => options.fixed_function.fog.is_some(),
        _ => false,
    };
    let signature = shader.interface.signature(side);
    if !is_needed || signature.iter().any(is_fog) {
        return None;
    }
    let mut fog = Element::new(Name::new_static("FOG"), 0, Scalar::Float, 1);
    let has_fixed_registers = shader.profile.has(ferrofx_base::Features::FIXED_VARYINGS);
    fog.register =
        if has_fixed_registers { fixed_location(&fog) } else { Some(registers(signature, 0)) };
    Some(fog)
}
