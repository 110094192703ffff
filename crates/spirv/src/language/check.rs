//! Finds all that a shader needs of its language.

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Body, Builtin, Count, Domain, Element, Flags, InterpolationMode, Kind, Op, Operand, Resource,
    ResourceId, ResourceKind, SamplePlace, Sampling, Shader, Side, SystemValue, TessellatorOutput,
    UavFlags, Usage, Value, View,
};

use spirv::Capability;

use super::needs::{Need, Support};
use crate::{Descriptor, DescriptorKind, Features, ImageFormat, Language, Module, Options};

type Result = std::result::Result<(), Diagnostic>;

struct Checker<'a> {
    shader: &'a Shader,
    options: &'a Options,
    language: Language,
    extensions: Vec<&'static str>,
}

/// Refuses what the language lacks, and lists in `module` the extensions that supply the rest.
pub(crate) fn check(shader: &Shader, options: &Options, module: &mut Module) -> Result {
    let Some(language) = options.language else { return Ok(()) };
    let mut checker = Checker { shader, options, language, extensions: Vec::new() };
    checker.stage()?;
    module.descriptors.iter().try_for_each(|it| checker.descriptor(it))?;
    for side in [Side::Input, Side::Output] {
        shader.interface.signature(side).iter().try_for_each(|it| checker.element(side, it))?;
    }
    for body in &shader.bodies {
        body.insts.ids().try_for_each(|value| checker.instruction(body, value))?;
    }
    // These can also come from the options, or from a declaration that nothing reads.
    let has = |it: Capability| module.capabilities().any(|word| word == it as u32);
    let needs = [
        (has(Capability::Float64), Need::Doubles),
        (has(Capability::ClipDistance), Need::ClipDistance),
        (has(Capability::CullDistance), Need::CullDistance),
    ];
    checker.need_where(shader.interface.span, &needs)?;
    module.extensions = checker.extensions;
    super::limits::check(shader, language, module)
}

fn dimension(resource: &Resource) -> Option<Dimension> {
    match resource.kind.view()? {
        View::Typed { dimension, .. } => Some(dimension),
        View::Raw
        | View::Structured { .. }
        | View::AccelerationStructure
        | View::Feedback { .. } => None,
    }
}

impl Checker<'_> {
    fn need(&mut self, need: Need, span: Span) -> Result {
        match need.support(self.language) {
            Support::Core => {}
            Support::Extension(name) if self.extensions.contains(&name) => {}
            Support::Extension(name) => self.extensions.push(name),
            Support::Absent(first) => {
                let span = if span == Span::NONE { self.shader.interface.span } else { span };
                let message = format!("{} has no {}", self.language, need.what());
                let error = Diagnostic::error(Code::BadOptions, span, message);
                return Err(match (need, first) {
                    (_, Some(language)) => error.with_help(format!("use {language} or later")),
                    (Need::WideReadWrite, _) => {
                        error.with_help("read from one view, and write to another")
                    }
                    _ => error,
                });
            }
        }
        Ok(())
    }

    /// Needs each entry whose condition is true.
    fn need_where(&mut self, span: Span, needs: &[(bool, Need)]) -> Result {
        needs.iter().filter(|it| it.0).try_for_each(|it| self.need(it.1, span))
    }

    fn stage(&mut self) -> Result {
        let (interface, stage) = (&self.shader.interface, self.shader.profile.stage);
        let settings = &interface.settings;
        let sets_point_size = self.options.fixed_function.point_size.is_some()
            || interface.outputs.iter().any(|it| it.system == SystemValue::PointSize);
        let has_no_triangles = settings.domain == Some(Domain::Isoline)
            || settings.tessellator_output == Some(TessellatorOutput::Point);
        let needs = [
            (
                matches!(stage, Stage::Mesh | Stage::Amplification | Stage::Library),
                Need::OtherStages,
            ),
            (stage == Stage::Compute, Need::Compute),
            (stage == Stage::Geometry, Need::Geometry),
            (settings.instances.is_some_and(|it| it > 1), Need::GeometryInstances),
            (stage == Stage::Geometry && sets_point_size, Need::GeometryPointSize),
            (matches!(stage, Stage::Hull | Stage::Domain), Need::Tessellation),
            (stage == Stage::Domain && sets_point_size, Need::DomainPointSize),
            (has_no_triangles, Need::Isolines),
            (self.options.transform_feedback.is_some(), Need::Feedback),
            (settings.early_depth_stencil, Need::EarlyTests),
            (settings.derivative_group.is_some(), Need::ComputeGradients),
            (stage == Stage::Pixel && self.options.dual_source_blending, Need::DualSource),
        ];
        self.need_where(interface.span, &needs)
    }

    fn descriptor(&mut self, descriptor: &Descriptor) -> Result {
        use {DescriptorKind as D, Dimension::*, ImageFormat::*};
        let resource = &self.shader.interface.resources[ResourceId(descriptor.resource)];
        let (kind, usage, dimension) = (descriptor.kind, resource.usage, dimension(resource));
        let is_image = matches!(kind, D::StorageImage | D::StorageTexelBuffer);
        let is_word = matches!(descriptor.format, Some(R32f | R32i | R32ui));
        let is_ordered = matches!(resource.kind, ResourceKind::Uav { flags, .. } if flags.contains(UavFlags::RASTERIZER_ORDERED));
        let is_row = matches!(dimension, Some(Texture1D | Texture1DArray));
        let needs = [
            (kind == D::StorageBuffer, Need::StorageBuffers),
            (is_image, Need::StorageImages),
            (is_image, Need::ImageSize),
            (is_image && usage.contains(Usage::ATOMIC), Need::ImageAtomics),
            (descriptor.format.is_some_and(ImageFormat::is_extended), Need::ExtendedFormats),
            (
                is_image && !is_word && usage.contains(Usage::READ | Usage::WRITTEN),
                Need::WideReadWrite,
            ),
            (matches!(kind, D::UniformTexelBuffer | D::StorageTexelBuffer), Need::TexelBuffers),
            (dimension == Some(CubeArray), Need::CubeArrays),
            (dimension == Some(Texture2DMs), Need::Multisampled),
            (dimension == Some(Texture2DMsArray), Need::MultisampledArrays),
            (is_row && usage.contains(Usage::COMPARED), Need::RowComparisons),
            (is_ordered, Need::OrderedViews),
            (descriptor.count != 1, Need::ResourceArrays),
            (descriptor.count != 1 && kind == D::Sampler, Need::SamplerArrays),
            (resource.count == Count::Unbounded, Need::UnboundedArrays),
        ];
        self.need_where(resource.span, &needs)
    }

    fn element(&mut self, side: Side, element: &Element) -> Result {
        use {Stage::*, SystemValue as S};
        let (stage, is_input) = (self.shader.profile.stage, side == Side::Input);
        // Nothing gives a semantic any meaning before a vertex shader, or between a hull and a domain shader.
        let is_plain = matches!((stage, is_input), (Vertex | Domain, true) | (Hull, false));
        if is_plain || (is_input && element.used.is_empty()) {
            return Ok(());
        }
        let exports_layer =
            !is_input && !self.options.missing.contains(Features::VIEWPORT_INDEX_LAYER);
        let need = match (element.system, stage) {
            (S::ClipDistance, _) => Some(Need::ClipDistance),
            (S::CullDistance, _) => Some(Need::CullDistance),
            (S::SampleIndex | S::Coverage, Pixel) => Some(Need::SampleVariables),
            (S::InnerCoverage, Pixel) => Some(Need::InnerCoverage),
            (S::StencilRef, Pixel) => Some(Need::StencilExport),
            (S::PrimitiveId, Pixel) => Some(Need::PixelPrimitive),
            (S::RenderTargetArrayIndex, Pixel) => Some(Need::PixelLayer),
            (S::ViewportArrayIndex, Pixel) => Some(Need::PixelViewport),
            (S::ViewportArrayIndex, Geometry) if !is_input => Some(Need::GeometryViewport),
            (S::RenderTargetArrayIndex | S::ViewportArrayIndex, Vertex | Domain) => {
                exports_layer.then_some(Need::VertexLayer)
            }
            _ => None,
        };
        need.map_or(Ok(()), |need| self.need(need, element.span))?;
        let is_position = matches!(element.system, S::Position | S::PixelPosition);
        let per_sample = element.interpolation.place == SamplePlace::Sample;
        let needs = [
            (element.stream != 0, Need::Streams),
            (
                !is_position && element.interpolation.mode == InterpolationMode::NoPerspective,
                Need::NoPerspective,
            ),
            (per_sample, if is_position { Need::SampleVariables } else { Need::Interpolation }),
        ];
        self.need_where(element.span, &needs)
    }

    fn instruction(&mut self, body: &Body, value: Value) -> Result {
        let (inst, span) = (&body[value], body.span(value));
        let resource = |handle: Operand| &self.shader.interface.resources[body[handle].resource()];
        let reads_levels = || body.live.get(value.0 as usize).is_none_or(|live| live.has(3));
        let needs: &[Need] = match inst.op {
            Op::Nop | Op::Const | Op::Undefined => &[],
            _ if inst.ty.kind() == Kind::Double => &[Need::Doubles],
            Op::F16ToF32 | Op::F32ToF16 => &[Need::HalfPacking],
            Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                &[Need::Interpolation, Need::Evaluation]
            }
            Op::Emit | Op::Cut if inst.imm != 0 => &[Need::Streams],
            Op::Barrier => &[Need::MemoryBarriers],
            Op::Status => &[Need::Residency],
            Op::QueryLod => &[Need::QueryLod],
            Op::Builtin => match inst.builtin() {
                Builtin::Coverage => &[Need::SampleVariables, Need::InputCoverage],
                Builtin::InnerCoverage => &[Need::InnerCoverage],
                Builtin::GsInstanceId => &[Need::GeometryInstances],
                _ => &[],
            },
            Op::QuerySize if reads_levels() => {
                match (&resource(inst.arg(0)).kind, dimension(resource(inst.arg(0)))) {
                    (ResourceKind::ReadOnly(_), Some(it))
                        if !it.is_multisampled() && it != Dimension::Buffer =>
                    {
                        &[Need::QueryLevels]
                    }
                    _ => &[],
                }
            }
            Op::QuerySamples | Op::SamplePosition => {
                match inst.arg(0).get().and_then(|it| dimension(resource(it))) {
                    Some(it) if it.is_multisampled() => &[Need::QuerySamples],
                    _ => &[],
                }
            }
            Op::Handle if inst.arg(0).get().is_some_and(|index| !body.is_constant(index)) => {
                match self.shader.interface.resources[inst.resource()].kind {
                    _ if inst.flags.contains(Flags::NON_UNIFORM) => &[Need::NonUniformIndex],
                    ResourceKind::Uav { .. }
                    | ResourceKind::ReadOnly(View::Raw | View::Structured { .. }) => {
                        &[Need::IndexedStorage]
                    }
                    _ => &[Need::IndexedTextures],
                }
            }
            Op::Sample
            | Op::SampleBias
            | Op::SampleLevel
            | Op::SampleGrad
            | Op::SampleCompare
            | Op::SampleCompareZero
            | Op::Gather
            | Op::GatherCompare => return self.sample(body, value),
            _ => &[],
        };
        needs.iter().try_for_each(|&need| self.need(need, span))
    }

    fn sample(&mut self, body: &Body, value: Value) -> Result {
        let (op, sampling) = (body[value].op, Sampling::from_args(body.args(value)));
        let dimension =
            dimension(&self.shader.interface.resources[body[sampling.texture].resource()]);
        let offset = sampling.offset.get().filter(|&it| body.splat_constant(it) != Some(0));
        let needs = [
            (matches!(op, Op::Gather | Op::GatherCompare), Need::Gather),
            (
                op == Op::GatherCompare
                    || op == Op::Gather && (body[value].aux != 0 || offset.is_some()),
                Need::GatherOptions,
            ),
            (offset.is_some_and(|it| !body.is_constant(it)), Need::VariableOffset),
            (
                op == Op::SampleCompareZero && dimension == Some(Dimension::CubeArray),
                Need::CubeArrayLevelZero,
            ),
            (sampling.clamp.get().is_some(), Need::LevelClamp),
        ];
        self.need_where(body.span(value), &needs)
    }
}
