//! The steps from a graph to a container.

use ferrofx_base::{
    Code, Diagnostic, DiagnosticPlace, Features as Abilities, Profile, Stage, Variant, Version,
};
use ferrofx_d3d::chunk::signature::SystemValue;
use ferrofx_d3d::chunk::{Features, Signature, Statistics};
use ferrofx_d3d::sm4::{Declaration, GlobalFlags, Register};
use ferrofx_d3d::{Chunk, CompiledShader, Container, Tag};

use crate::module::{BUFFER_ROWS, slot_count};
use crate::plan::Plan;
use crate::resources::Resources;
use crate::{Graph, Instance, Result, code, level9, refuse};

const MOST_CLIP_PLANES: usize = 6;

/// The slot and the row of each plane that a vertex shader is to write its distance to.
#[derive(Clone, Debug, Default)]
pub struct ClipPlanes(Vec<(u32, u32)>);

impl ClipPlanes {
    pub fn add(&mut self, slot: u32, row: u32) -> Result<()> {
        let why = if slot >= slot_count(Register::ConstantBuffer) || row >= BUFFER_ROWS {
            "no shader has that register"
        } else if self.0.contains(&(slot, row)) {
            "it is one already"
        } else if self.0.len() == MOST_CLIP_PLANES {
            "a shader has at most six"
        } else {
            self.0.push((slot, row));
            return Ok(());
        };
        refuse(Code::BadClipPlane, format!("cb{slot}[{row}] cannot be a clip plane: {why}"))
    }
}

/// The shader that a graph describes. Of several libraries that have a function, the first counts.
pub fn link(
    graph: &Graph,
    libraries: &[Instance],
    clip_planes: &ClipPlanes,
    profile: Profile,
) -> Result<Vec<u8>> {
    let has_model = (Version(4, 0)..=Version(5, 0)).contains(&profile.version)
        && profile.variant != Variant::Level9(0);
    if !has_model || !matches!(profile.stage, Stage::Vertex | Stage::Pixel) {
        let message = format!(
            "a graph becomes a vertex or pixel shader of model 4.0 to 5.0, and not {profile}"
        );
        return refuse(Code::BadLinkTarget, message);
    }
    let plan = Plan::new(graph, libraries, &clip_planes.0, profile)?;
    let mut resources = Resources::new(profile);
    plan.callees.iter().try_for_each(|it| resources.add(&it.function.shader, it.instance))?;
    clip_planes
        .0
        .iter()
        .enumerate()
        .try_for_each(|(number, &plane)| resources.add_clip_plane(number, plane))?;
    let level_9 = profile.is_level_9().then(|| level9::splice(&plan)).transpose()?;
    let code::Spliced { mut program, table, temporaries } = code::splice(&plan)?;

    // Direct3D 9 gives a pixel shader no position.
    let (inputs, read) = plan
        .inputs
        .describe(profile.stage, |at| level_9.is_none() || !plan.inputs.all[at].is_position());
    let (outputs, written) = plan.outputs.describe(profile.stage, |at| plan.writes(at));
    let features = features(&plan, &resources, &inputs, &outputs);
    let (bindings, rdef) = resources.finish();
    let first = global_flags(&plan, features).into_iter().chain(table);
    program.insert(0, first.chain([bindings, read, written, temporaries].concat()));
    let bytes = finish(CompiledShader {
        code_tag: program.tag(),
        statistics: Some(Statistics::of(&program)),
        program,
        inputs: Some(inputs),
        outputs: Some(outputs),
        patch_constants: None,
        rdef: Some(rdef),
        linkage: None,
        features,
    })?;
    let Some(level_9) = level_9 else { return Ok(bytes) };
    let mut container = Container::read_ignoring_checksum(&bytes)?;
    container.chunks.insert(0, Chunk::new(Tag::AON9, &level_9));
    Ok(container.write())
}

/// A compute shader, with its resources where the instance puts them.
pub fn link_compute(instance: &Instance, profile: Profile) -> Result<Vec<u8>> {
    let Some(shader) = instance
        .module
        .compute_shader
        .as_ref()
        .filter(|_| profile == Profile::new(Stage::Compute, 5, 0))
    else {
        return refuse(
            Code::BadLinkTarget,
            "an entry point is a graph, or a cs_5_0 shader that is linked as one",
        );
    };
    if shader.linkage.is_some() {
        return Err(Diagnostic::not_implemented(
            DiagnosticPlace::Whole,
            "linking a shader with interfaces",
        ));
    }
    let mut resources = Resources::new(profile);
    resources.add(shader, instance)?;
    let features = (shader.features - Features::UAV_SLOTS_64) | resources.features;
    let ((bindings, rdef), mut program) =
        (resources.finish(), code::rebind(&shader.program, instance)?);
    let others = shader.program.declarations().filter(|it| it.binding().is_none()).cloned();
    let (first, last): (Vec<_>, Vec<_>) = others.partition(|it| {
        matches!(it, Declaration::GlobalFlags(_) | Declaration::ImmediateConstantBuffer(_))
    });
    program.insert(0, [first, bindings, last].concat());
    finish(CompiledShader {
        program,
        features,
        rdef: shader.rdef.as_ref().map(|_| rdef),
        ..shader.clone()
    })
}

fn finish(shader: CompiledShader) -> Result<Vec<u8>> {
    shader.validate().map_err(in_linked_shader)?;
    Ok(shader.write())
}

/// A validator's error, whose place would be in code that the caller never gets.
pub(crate) fn in_linked_shader(mut error: Diagnostic) -> Diagnostic {
    error.message = format!(
        "the linked shader would not be valid: {}",
        error.message.trim_start_matches("invalid shader: ")
    );
    error.place = DiagnosticPlace::Whole;
    if error.code == Code::Malformed { error.with_code(Code::InvalidBytecode) } else { error }
}

fn features(
    plan: &Plan<'_>,
    resources: &Resources,
    inputs: &Signature,
    outputs: &Signature,
) -> Features {
    let (profile, is_vertex) = (plan.profile, plan.profile.stage == Stage::Vertex);
    let mut features: Features =
        plan.callees.iter().map(|it| it.function.shader.features).collect();
    // A function asks for these in case, as it knows neither its stage nor its slots.
    features -= Features::UAV_SLOTS_64;
    features.set(Features::UAVS_AT_EVERY_STAGE, is_vertex && resources.has_uavs());
    if profile.has(Abilities::UAVS) {
        features -= Features::RAW_AND_STRUCTURED_BUFFERS;
    }
    if !profile.is_level_9() {
        features -= Features::LEVEL_9_COMPARISON_FILTERING;
    }
    if inputs.has_minimum_precision() || outputs.has_minimum_precision() {
        features |= Features::MINIMUM_PRECISION;
    }
    let writes = |value| outputs.elements.iter().any(|it| it.system_value_by_name() == value);
    let writes_index =
        writes(SystemValue::RenderTargetArrayIndex) || writes(SystemValue::ViewportArrayIndex);
    features.set(Features::ARRAY_INDEX_FROM_ANY_STAGE, writes_index);
    features.set(Features::STENCIL_REF, writes(SystemValue::StencilRef));
    features | resources.features
}

fn global_flags(plan: &Plan<'_>, features: Features) -> Option<Declaration> {
    let declarations = plan.callees.iter().flat_map(|it| it.function.shader.program.declarations());
    let (mut flags, mut may_refactor) = (GlobalFlags::empty(), true);
    for declaration in declarations {
        if let &Declaration::GlobalFlags(own) = declaration {
            flags |= own;
            may_refactor &= own.contains(GlobalFlags::REFACTORING_ALLOWED);
        }
    }
    flags.set(GlobalFlags::REFACTORING_ALLOWED, may_refactor);
    flags.set(GlobalFlags::MINIMUM_PRECISION, features.contains(Features::MINIMUM_PRECISION));
    flags.set(
        GlobalFlags::RAW_AND_STRUCTURED_BUFFERS,
        features.contains(Features::RAW_AND_STRUCTURED_BUFFERS),
    );
    let is_implied =
        (flags - GlobalFlags::REFACTORING_ALLOWED - GlobalFlags::SKIP_OPTIMIZATION).is_empty();
    (plan.profile.has(Abilities::GLOBAL_FLAGS) || !is_implied)
        .then_some(Declaration::GlobalFlags(flags))
}
