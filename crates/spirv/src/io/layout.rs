//! Makes the pins of a shader, and says which of them are built-ins.

use ferrofx_base::{Name, Stage};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Element, Mask, Shader, Side, SystemValue};
use spirv::BuiltIn;

use super::locations::{self, Scheme, fixed_location, registers};
use super::{Link, Pin, element_shape, is_named};
use crate::dxc::DxcOptions;
use crate::{Environment, FogSource, Options};

/// By [`Side`].
pub(super) fn pins(
    shader: &Shader,
    options: &Options,
    dxc: Option<&DxcOptions>,
    scheme: Scheme,
) -> [Vec<Pin>; 3] {
    let mut pins = [Side::Input, Side::Output, Side::Patch].map(|side| {
        let fog = added_fog(shader, options, side);
        side_pins(
            shader.profile.stage,
            side,
            shader.interface.signature(side),
            fog,
            options,
            scheme,
        )
    });
    if let Some(dxc) = dxc {
        for pin in pins.iter_mut().flatten() {
            (pin.mask, pin.first_lane) = (Mask::first(pin.element.lanes.into()), 0);
        }
        super::dxc::assign_locations(shader.profile.stage, dxc, &mut pins);
        return pins;
    }
    locations::assign(shader, options, scheme, &mut pins);
    let [inputs, outputs, _] = &mut pins;
    match (shader.profile.stage, shader.interface.partner.as_deref()) {
        (Stage::Vertex, Some(pixel)) => {
            let own = &shader.interface.outputs;
            for (at, pin) in outputs[..own.len()].iter_mut().enumerate() {
                if let Some(input) = Element::counterpart(own, at, &pixel.inputs) {
                    pin.element.interpolation = pixel.inputs[input].interpolation;
                }
            }
        }
        (_, Some(vertex)) => {
            let fog = fog_element(shader, &vertex.outputs).filter(|_| writes_fog(options));
            let mut written =
                side_pins(Stage::Vertex, Side::Output, &vertex.outputs, fog, options, scheme);
            locations::assign_side(shader, scheme, (Stage::Vertex, Side::Output), &mut written);
            locations::follow(inputs, &written);
        }
        (_, None) => {}
    }
    locations::obey_attributes(shader.profile.stage, &mut pins);
    pins
}

/// Each location is still 0.
fn side_pins(
    stage: Stage,
    side: Side,
    signature: &[Element],
    fog: Option<Element>,
    options: &Options,
    scheme: Scheme,
) -> Vec<Pin> {
    let is_opengl = options.environment == Environment::OpenGl;
    let link = |element: &Element| {
        let is_control_point =
            matches!((stage, side), (Stage::Hull, Side::Output) | (Stage::Domain, Side::Input));
        let builtin = match is_control_point && scheme == Scheme::Declarations {
            true => per_vertex_builtin(element),
            false => builtin(stage, side, element),
        };
        match builtin.filter(|_| element.stream == 0) {
            _ if element.vulkan.is_viewport_mask => Link::Array(
                BuiltIn::ViewportMaskNV,
                element.vulkan.variable.map_or(0, |it| it.part.into()),
            ),
            Some(builtin @ (BuiltIn::ClipDistance | BuiltIn::CullDistance)) => {
                let before = signature.iter().filter(|it| {
                    (it.system, it.stream) == (element.system, 0)
                        && place_among_distances(it) < place_among_distances(element)
                });
                Link::Array(builtin, before.map(|it| u32::from(it.lanes)).sum())
            }
            Some(
                builtin @ (BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::SampleMask),
            ) => Link::Array(builtin, element.semantic_index),
            Some(BuiltIn::VertexIndex) if is_opengl => Link::Builtin(BuiltIn::VertexId),
            Some(BuiltIn::InstanceIndex) if is_opengl => Link::Builtin(BuiltIn::InstanceId),
            Some(builtin) => Link::Builtin(builtin),
            None => Link::Location(0),
        }
    };
    let pin = |element: Element| Pin {
        link: link(&element),
        num: element_shape(&element).num,
        mask: element.mask(),
        first_lane: element.first_lane,
        home: None,
        path: Default::default(),
        element,
    };
    signature.iter().cloned().chain(fog).map(pin).collect()
}

/// An array that is one variable stays together, though its indices run into those of the next.
fn place_among_distances(element: &Element) -> (u32, u16) {
    let part = element.vulkan.variable.map_or(0, |it| it.part);
    (element.semantic_index.saturating_sub(part.into()), part)
}

fn per_vertex_builtin(element: &Element) -> Option<BuiltIn> {
    match element.system {
        SystemValue::Position if element.lanes == 4 && element.semantic_index == 0 => {
            Some(BuiltIn::Position)
        }
        SystemValue::PointSize => Some(BuiltIn::PointSize),
        SystemValue::ClipDistance => Some(BuiltIn::ClipDistance),
        SystemValue::CullDistance => Some(BuiltIn::CullDistance),
        _ => None,
    }
}

fn builtin(stage: Stage, side: Side, element: &Element) -> Option<BuiltIn> {
    use {BuiltIn as B, SystemValue as S};
    Some(match (element.system, stage, side) {
        (S::EdgeTessFactor, _, Side::Patch) => B::TessLevelOuter,
        (S::InsideTessFactor, _, Side::Patch) => B::TessLevelInner,
        (S::ShadingRate, Stage::Vertex | Stage::Geometry, _)
        | (S::ShadingRate, Stage::Mesh, Side::Patch) => B::PrimitiveShadingRateKHR,
        (S::CullPrimitive, ..) => B::CullPrimitiveEXT,
        (S::PrimitiveId, Stage::Mesh, Side::Patch) => B::PrimitiveId,
        (_, Stage::Mesh, Side::Patch) => return layer_builtin(element),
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
        (S::PointSize, ..) => B::PointSize,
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

pub(super) fn is_fog(element: &Element) -> bool {
    is_named(element, "FOG") && element.semantic_index == 0
}

fn writes_fog(options: &Options) -> bool {
    options.fixed_function.fog_source != FogSource::Fog
}

/// The element that carries the fog value, where fog is on and the shader has none.
pub fn added_fog(shader: &Shader, options: &Options, side: Side) -> Option<Element> {
    let is_needed = match (shader.profile.stage, side) {
        (Stage::Vertex, Side::Output) => writes_fog(options),
        (Stage::Pixel, Side::Input) => options.fixed_function.fog.is_some(),
        _ => false,
    };
    is_needed.then(|| fog_element(shader, shader.interface.signature(side)))?
}

fn fog_element(shader: &Shader, signature: &[Element]) -> Option<Element> {
    let mut fog = Element::new(Name::new_static("FOG"), 0, Scalar::Float, 1);
    let has_fixed_registers = shader.profile.has(ferrofx_base::Features::FIXED_VARYINGS);
    fog.register =
        if has_fixed_registers { fixed_location(&fog) } else { Some(registers(signature, 0)) };
    (!signature.iter().any(is_fog)).then_some(fog)
}
