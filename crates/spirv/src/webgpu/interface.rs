//! The inputs, outputs, resources and options that WebGPU lacks.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Count, Element, Mask, Op, Resource, ResourceKind, Shader, Side, SystemValue, TexelKind,
    UavFlags, Usage, View,
};

use super::{Result, lacks};
use crate::{DescriptorKind, ImageFormat, Module, Options};

const CHANGES: Usage = Usage::WRITTEN.union(Usage::ATOMIC).union(Usage::COUNTER);

pub(super) fn check(shader: &Shader, options: &Options) -> Result {
    let (stage, interface) = (shader.profile.stage, &shader.interface);
    if let Some(what) = missing_option(options) {
        return Err(lacks(Span::NONE, what).with_code(Code::BadOptions));
    }
    for side in [Side::Input, Side::Output] {
        for element in interface.signature(side) {
            let Some(what) = missing_element(stage, side, element) else { continue };
            let span = if element.span == Span::NONE { interface.span } else { element.span };
            return Err(lacks(span, format!("{what} (`{}`)", element.semantic)));
        }
    }
    let is_position = |it: &Element| it.system == SystemValue::Position;
    if stage == Stage::Vertex && !interface.outputs.iter().any(is_position) {
        let what = "tessellation, geometry shaders or stream output, so a vertex shader must write a position";
        return Err(lacks(interface.span, what));
    }
    let is_used = |it: &&Resource| it.usage.contains(Usage::USED) && it.count != Count::Linked;
    let used = || interface.resources.iter().filter(is_used);
    used().try_for_each(|resource| check_resource(stage, resource))?;
    // Where the test's time cannot show, a device is free to do it early.
    let order_shows = || {
        let discards =
            shader.bodies.iter().flat_map(|it| it.insts.iter()).any(|it| it.op == Op::Discard);
        discards
            || used().any(|it| it.usage.intersects(CHANGES))
            || interface.outputs.iter().any(|it| it.system != SystemValue::Target)
    };
    if interface.settings.early_depth_stencil && order_shows() {
        return Err(lacks(
            interface.span,
            "way to force an early depth test (`[earlydepthstencil]`)",
        ));
    }
    Ok(())
}

fn missing_option(options: &Options) -> Option<&'static str> {
    let (state, map) = (&options.fixed_function, options.bindings.as_ref());
    let sets_size = state.point_size.or(state.point_size_min).or(state.point_size_max).is_some();
    let is_array =
        |it: &crate::Binding| it.count != 1 || it.offset != 0 || it.dynamic_offset.is_some();
    let missing = [
        (options.transform_feedback.is_some(), "stream output"),
        (options.origin_lower_left, "origin at the lower left"),
        (sets_size, "point size"),
        (state.point_sprite, "point sprites"),
        (map.is_some_and(|it| !it.combined_samplers.is_empty()), "combined samplers"),
        (map.is_some_and(|it| !it.push_constants.is_empty()), "push constants"),
        (map.is_some_and(|it| it.bindings.iter().any(is_array)), "arrays of resources"),
    ];
    missing.into_iter().find(|&(is_asked, _)| is_asked).map(|(_, what)| what)
}

fn missing_element(stage: Stage, side: Side, element: &Element) -> Option<&'static str> {
    use SystemValue as S;
    Some(match (element.system, stage, side) {
        (_, _, Side::Input) if element.used == Mask::NONE => return None,
        (S::ClipDistance, Stage::Pixel, _) => "clip distances in a pixel shader",
        (S::None | S::Position | S::PixelPosition | S::Target | S::Coverage, ..)
        | (S::VertexId | S::InstanceId | S::PrimitiveId | S::SampleIndex, ..)
        | (S::IsFrontFace | S::Face | S::ClipDistance, ..)
        | (S::Depth | S::DepthGreaterEqual | S::DepthLessEqual, ..)
        // Between other stages these are plain varyings.
        | (S::PointSize, _, Side::Input)
        | (S::EdgeTessFactor | S::InsideTessFactor, ..) => return None,
        (
            S::CullDistance | S::RenderTargetArrayIndex | S::ViewportArrayIndex,
            Stage::Vertex,
            Side::Input,
        ) => return None,
        (S::CullDistance, ..) => "cull distances",
        (S::RenderTargetArrayIndex, ..) => "layered rendering",
        (S::ViewportArrayIndex, ..) => "arrays of viewports",
        (S::PointSize, ..) => "point size",
        (S::StencilRef, ..) => "stencil output",
        _ => "such system value",
    })
}

fn check_resource(stage: Stage, resource: &Resource) -> Result {
    let refuse = |what: &str| Err(lacks(resource.span, format!("{what} (`{}`)", resource.name)));
    if resource.count != Count::One {
        return refuse("arrays of resources");
    }
    if let ResourceKind::Uav { flags, .. } = resource.kind {
        let is_only_read = resource.usage.contains(Usage::READ)
            && !resource.usage.intersects(CHANGES | Usage::POLLED);
        if flags.contains(UavFlags::RASTERIZER_ORDERED) {
            return refuse("rasterizer-ordered views");
        } else if stage == Stage::Vertex && !is_only_read {
            return refuse("writable resources in a vertex shader");
        } else if flags.contains(UavFlags::GLOBALLY_COHERENT)
            && resource.usage.contains(Usage::READ)
        {
            return refuse("`globallycoherent` memory");
        }
    }
    let Some(View::Typed { dimension, texel, .. }) = resource.kind.view() else { return Ok(()) };
    match (dimension, texel) {
        (_, TexelKind::Double) => refuse("doubles"),
        (_, TexelKind::Int64 | TexelKind::Uint64) => refuse("64-bit integers"),
        (Dimension::Texture2DMsArray, _) => refuse("arrays of multisampled textures"),
        (Dimension::Texture2DMs, _)
            if resource.kind.class() == Some(ferrofx_ir::RegisterClass::Uav) =>
        {
            refuse("writable multisampled textures")
        }
        (Dimension::Buffer, _) => Ok(()),
        _ if resource.usage.contains(Usage::ATOMIC) => {
            refuse("atomics on textures").map_err(|it: Diagnostic| {
                it.with_help("use an `RWByteAddressBuffer` or `RWStructuredBuffer`")
            })
        }
        _ => Ok(()),
    }
}

/// A format is known only once the options have been applied.
pub(crate) fn check_formats(shader: &Shader, module: &Module) -> Result {
    use ImageFormat::*;
    for descriptor in &module.descriptors {
        let Some(format) = descriptor.format else { continue };
        let resource = &shader.interface.resources[ferrofx_ir::ResourceId(descriptor.resource)];
        let what = match (descriptor.kind, format) {
            (_, R32f | R32i | R32ui | Rgba32f | Rgba32i | Rgba32ui)
            | (DescriptorKind::StorageBuffer, Rg32f | Rg32i | Rg32ui) => continue,
            (DescriptorKind::StorageBuffer, _) => "typed buffers that convert from",
            (_, R8 | R8i | R8ui | R16f | R16i | R16ui)
            | (_, Rgba8 | Rgba8i | Rgba8ui | Rgba16f | Rgba16i | Rgba16ui) => continue,
            _ if resource.usage.contains(Usage::READ | Usage::WRITTEN) => {
                "storage textures that are both read and written in"
            }
            _ => continue,
        };
        let what = format!("{what} the format `{}` (`{}`)", format.name(), resource.name);
        return Err(lacks(resource.span, what));
    }
    Ok(())
}
