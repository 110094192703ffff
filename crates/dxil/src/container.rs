//! Describes a shader's entry point, and puts its module in a container.

use ferrofx_base::{CompileFlags, Diagnostic, DiagnosticPlace, Name, Profile, Stage};
use ferrofx_bitcode::{AttributeTarget, FunctionId, Module};
use ferrofx_d3d::dxil::{
    DENORMALS_ATTRIBUTE, Description, Entry, HELPERS_ATTRIBUTE, MeshTopology, ShaderFlags,
    ShaderKind, StageState, WaveSize,
};
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::sm4;
use ferrofx_ir::types::Topology;
use ferrofx_ir::{
    Domain, Partitioning, Primitive, ResourceKind, Shader, StageSettings, TessellatorOutput,
};

use crate::code::Context;
use crate::resources::Resources;
use crate::signatures::{Signatures, view_state};
use crate::{Denormals, Options};

const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"));
const MAX_TESS_FACTOR: f32 = 64.0;

/// The functions of one shader.
#[derive(Clone, Copy, Default)]
pub(crate) struct Functions {
    /// A hull shader without outputs has none.
    pub entry: Option<FunctionId>,
    pub patch_constants: Option<FunctionId>,
}

pub(crate) fn write(
    shader: &Shader,
    signatures: &Signatures,
    resources: &Resources,
    Context { mut module, traces, .. }: Context,
    functions: Functions,
    options: &Options,
) -> Result<Vec<u8>, Diagnostic> {
    let mut description = description(shader.profile, shader.flags, options)?;
    set_attributes(&mut module, functions, shader, options);
    let entry = entry(shader, signatures, functions, options)?;
    description.flags |= entry.flags;
    description.view_state = view_state(shader, signatures, &entry);
    description.entries.push(entry);
    resources.describe(shader, !options.strip_reflection, &mut description);
    description.flags =
        description.module_flags(&module, shader.flags.contains(CompileFlags::RESOURCES_MAY_ALIAS));
    let root_signature = root_signature(shader, &description)?;
    let root_signature = root_signature.as_deref();
    Ok(crate::debug::container(
        module,
        &description,
        root_signature,
        (Some(shader), &traces),
        options,
    ))
}

/// Some settings are attributes of each function that has code.
pub(crate) fn set_attributes(
    module: &mut Module,
    functions: Functions,
    shader: &Shader,
    options: &Options,
) {
    let denormals = match options.denormals {
        Denormals::Any => None,
        Denormals::Preserve => Some((DENORMALS_ATTRIBUTE, "preserve")),
        Denormals::FlushToZero => Some((DENORMALS_ATTRIBUTE, "ftz")),
    };
    let helpers =
        shader.interface.settings.waves_include_helpers.then_some((HELPERS_ATTRIBUTE, ""));
    for (key, value) in denormals.into_iter().chain(helpers) {
        for id in functions.entry.into_iter().chain(functions.patch_constants) {
            let mut groups = module.attributes[module.functions[id].attributes].to_vec();
            let mut own = groups
                .pop_if(|group| group.target == AttributeTarget::Function)
                .unwrap_or_default();
            own.strings.push((Name::new_static(key), Name::new_static(value)));
            groups.push(own);
            module.functions[id].attributes = module.attributes.intern(&groups);
        }
    }
}

/// What follows from the profile and the options alone.
pub(crate) fn description(
    profile: Profile,
    flags: CompileFlags,
    options: &Options,
) -> Result<Description, Diagnostic> {
    let kind = ShaderKind::of(profile.stage).ok_or_else(|| {
        Diagnostic::not_implemented(DiagnosticPlace::Whole, format!("{profile} as DXIL"))
    })?;
    let mut description = Description::new(kind, profile.version);
    description.creator = Name::new_static(CREATOR);
    description.validator = options.validator.unwrap_or(description.validator);
    for (given, flag) in [
        (CompileFlags::SKIP_OPTIMIZATION, ShaderFlags::SKIP_OPTIMIZATION),
        (CompileFlags::ALL_RESOURCES_BOUND, ShaderFlags::ALL_RESOURCES_BOUND),
        (CompileFlags::ENABLE_16BIT_TYPES, ShaderFlags::NATIVE_LOW_PRECISION),
    ] {
        description.flags.set(flag, flags.contains(given));
    }
    Ok(description)
}

pub(crate) fn entry(
    shader: &Shader,
    signatures: &Signatures,
    functions: Functions,
    options: &Options,
) -> Result<Entry, Diagnostic> {
    let (interface, stage) = (&shader.interface, shader.profile.stage);
    let settings = &interface.settings;
    let [inputs, outputs, patch_constants] = signatures.packed(shader, options.pack_optimized)?;
    let payload_bytes = settings.mesh_payload.map(|id| match interface.resources[id].kind {
        ResourceKind::GroupShared { bytes, .. } => bytes,
        _ => 0,
    });
    Ok(Entry {
        function: functions.entry,
        inputs,
        outputs,
        patch_constants,
        state: state(stage, settings, functions.patch_constants),
        thread_group: stage.has_groups().then_some(settings.thread_group),
        wave_size: settings.wave_size.map(|[min, max, preferred]| WaveSize { min, max, preferred }),
        payload_bytes,
        flags: if settings.early_depth_stencil {
            ShaderFlags::EARLY_DEPTH_STENCIL
        } else {
            ShaderFlags::empty()
        },
        ..Entry::new(interface.name.clone(), ShaderKind::of(stage).unwrap_or(ShaderKind::Library))
    })
}

/// Lowering has refused a shader that lacks a setting of its own stage.
fn state(stage: Stage, settings: &StageSettings, patch_function: Option<FunctionId>) -> StageState {
    let StageSettings { input_points, output_points, max_vertices, max_primitives, .. } = *settings;
    let domain = match settings.domain {
        Some(Domain::Isoline) => sm4::Domain::Isoline,
        Some(Domain::Triangle) | None => sm4::Domain::Triangle,
        Some(Domain::Quad) => sm4::Domain::Quad,
    };
    match stage {
        Stage::Geometry => geometry_state(settings),
        Stage::Domain => StageState::Domain { domain, input_points },
        Stage::Hull => StageState::Hull {
            patch_function,
            input_points,
            output_points,
            domain,
            partitioning: match settings.partitioning {
                Some(Partitioning::Integer) | None => sm4::Partitioning::Integer,
                Some(Partitioning::Pow2) => sm4::Partitioning::Pow2,
                Some(Partitioning::FractionalOdd) => sm4::Partitioning::FractionalOdd,
                Some(Partitioning::FractionalEven) => sm4::Partitioning::FractionalEven,
            },
            output: match settings.tessellator_output {
                Some(TessellatorOutput::Point) | None => sm4::TessellatorOutput::Point,
                Some(TessellatorOutput::Line) => sm4::TessellatorOutput::Line,
                Some(TessellatorOutput::TriangleClockwise) => sm4::TessellatorOutput::TriangleCw,
                Some(TessellatorOutput::TriangleCounterClockwise) => {
                    sm4::TessellatorOutput::TriangleCcw
                }
            },
            max_tess_factor: settings.max_tess_factor.unwrap_or(MAX_TESS_FACTOR),
        },
        Stage::Mesh => {
            let is_line = settings.mesh_primitive == Some(Primitive::Line);
            let topology = if is_line { MeshTopology::Line } else { MeshTopology::Triangle };
            StageState::Mesh { max_vertices, max_primitives, topology }
        }
        _ => StageState::None,
    }
}

fn geometry_state(settings: &StageSettings) -> StageState {
    use sm4::BasicPrimitive;
    let input_primitive = match settings.input_primitive {
        Some(Primitive::Point) | None => BasicPrimitive::Point as u32,
        Some(Primitive::Line) => BasicPrimitive::Line as u32,
        Some(Primitive::Triangle) => BasicPrimitive::Triangle as u32,
        Some(Primitive::LineAdjacency) => BasicPrimitive::LineAdjacent as u32,
        Some(Primitive::TriangleAdjacency) => BasicPrimitive::TriangleAdjacent as u32,
        Some(Primitive::Patch) => StageState::PATCH + settings.input_points,
    };
    let topology = match settings.streams.iter().flatten().next() {
        Some(Topology::Points) | None => sm4::Topology::PointList,
        Some(Topology::LineStrip) => sm4::Topology::LineStrip,
        Some(Topology::TriangleStrip) => sm4::Topology::TriangleStrip,
    };
    StageState::Geometry {
        input_primitive,
        max_vertices: settings.max_vertices,
        streams: (0..)
            .zip(settings.streams)
            .fold(0, |all, (at, it)| all | u32::from(it.is_some()) << at),
        topology: topology as u32,
        instances: settings.instances.unwrap_or(1),
    }
}

/// The data of `RTS0`, once it is known to fit the shader.
pub(crate) fn root_signature(
    shader: &Shader,
    description: &Description,
) -> Result<Option<Vec<u8>>, Diagnostic> {
    let Some((text, span)) = &shader.interface.root_signature else { return Ok(None) };
    let signature =
        RootSignature::parse_model_6(text.as_bytes(), RootVersion::V1_1, (*span).into())?;
    signature.check_module(description, (*span).into())?;
    let mut data = Vec::new();
    signature.write(&mut data);
    Ok(Some(data))
}

/// The same for an entry point of a library, whose registers are not all known yet.
pub(crate) fn unchecked_root_signature(shader: &Shader) -> Result<Option<Vec<u8>>, Diagnostic> {
    let Some((text, span)) = &shader.interface.root_signature else { return Ok(None) };
    let mut data = Vec::new();
    RootSignature::parse_model_6(text.as_bytes(), RootVersion::V1_1, (*span).into())?
        .write(&mut data);
    Ok(Some(data))
}
