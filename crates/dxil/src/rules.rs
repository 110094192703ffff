//! The rules of Microsoft's validator that a correct source can break, and that SPIR-V does not share.

use ferrofx_base::{Code, Diagnostic, Features, Span, Stage, Version};
use ferrofx_ir::{
    Domain, Element, FeedbackLevel, Interface, Op, ResourceKind, SamplePlace, Shader, SystemValue,
    UavFlags, Usage,
};
use rustc_hash::FxHashMap;

/// In bytes, as are the rest. The validator cannot measure a smaller payload.
const LEAST_PAYLOAD: u32 = 4;
const PAYLOAD: u32 = 16 * 1024;
const MESH_OUTPUTS: u32 = 32 * 1024;
const PAYLOAD_AND_OUTPUTS: u32 = 47 * 1024;
const SHARED_MEMORY: u32 = 32 * 1024;
const MESH_SHARED_MEMORY: u32 = 28 * 1024;
/// A mesh's vertices and primitives are counted in runs of this many.
const MESH_GRANULE: u32 = 32;

pub(crate) fn check(shader: &Shader) -> Result<(), Diagnostic> {
    check_counters(shader)?;
    let interface = &shader.interface;
    match shader.profile.stage {
        Stage::Pixel => check_conservative_depth(interface),
        Stage::Geometry if interface.settings.streams.iter().all(Option::is_none) => {
            Err(invalid(interface.span, "a geometry shader needs an output stream"))
        }
        Stage::Domain => check_tess_factors(interface),
        Stage::Mesh | Stage::Amplification => check_mesh(interface, shader.profile.stage),
        Stage::Library if shader.profile.version != Version::OFFLINE => check_library_code(shader),
        _ => Ok(()),
    }
}

pub(crate) fn shared_memory_limit(stage: Stage) -> u32 {
    if stage == Stage::Mesh { MESH_SHARED_MEMORY } else { SHARED_MEMORY }
}

/// The limit holds for all of a library's shaders together.
pub(crate) fn check_library_memory(bytes: u32) -> Result<(), Diagnostic> {
    if bytes <= SHARED_MEMORY {
        return Ok(());
    }
    let message = format!(
        "the library has {bytes} bytes of group-shared memory, and the limit is {SHARED_MEMORY}"
    );
    Err(invalid(Span::NONE, message))
}

pub(crate) fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidBytecode, span, message)
}

/// Lowering has checked the direction of single buffers. To the validator, an array of them has one too, until
/// shader model 6.6.
fn check_counters(shader: &Shader) -> Result<(), Diagnostic> {
    let resources = &shader.interface.resources;
    let mut counted =
        resources.iter().filter(|it| it.usage.contains(Usage::COUNTER) && !it.is_heap());
    if counted.clone().next().is_none() {
        return Ok(());
    }
    let is_coherent = |kind: &ResourceKind| match kind {
        ResourceKind::Uav { flags, .. } => flags.contains(UavFlags::GLOBALLY_COHERENT),
        _ => false,
    };
    if let Some(buffer) = counted.find(|it| is_coherent(&it.kind)) {
        let message =
            format!("`{}` has a counter, so it cannot be `globallycoherent`", buffer.name);
        return Err(invalid(buffer.span, message));
    } else if shader.profile.has(Features::DESCRIPTOR_HEAPS) {
        return Ok(());
    }
    let mut directions = FxHashMap::default();
    for body in &shader.bodies {
        for (value, inst) in body.insts.enumerate() {
            if let Op::CounterIncrement | Op::CounterDecrement = inst.op
                && let id = body[inst.arg(0)].resource()
                && *directions.entry(id).or_insert(inst.op) != inst.op
            {
                let message =
                    "a shader may increment or decrement an array's counters, but not both";
                return Err(Diagnostic::error(Code::CounterBothWays, body.span(value), message));
            }
        }
    }
    Ok(())
}

/// Unlike FXC's rule, this one counts inputs that nothing reads.
fn check_conservative_depth(interface: &Interface) -> Result<(), Diagnostic> {
    let is_conservative = |it: &Element| {
        matches!(it.system, SystemValue::DepthGreaterEqual | SystemValue::DepthLessEqual)
    };
    let is_per_sample = |it: &Element| {
        it.system == SystemValue::SampleIndex || it.interpolation.place == SamplePlace::Sample
    };
    let at_centre = |it: &&Element| {
        it.system == SystemValue::Position && it.interpolation.place == SamplePlace::Centre
    };
    match interface.inputs.iter().find(at_centre) {
        Some(position)
            if interface.outputs.iter().any(is_conservative)
                && !interface.inputs.iter().any(is_per_sample) =>
        {
            let message = "a shader with a conservative depth output cannot take the position at the pixel's centre";
            Err(invalid(position.span, message).with_help("mark it `centroid` or `sample`"))
        }
        _ => Ok(()),
    }
}

/// A domain shader may leave out either kind of factor, but not a part of one.
fn check_tess_factors(interface: &Interface) -> Result<(), Diagnostic> {
    let (edges, inside) = match interface.settings.domain {
        Some(Domain::Isoline) => (2, 0),
        Some(Domain::Triangle) | None => (3, 1),
        Some(Domain::Quad) => (4, 2),
    };
    for (system, wanted) in
        [(SystemValue::EdgeTessFactor, edges), (SystemValue::InsideTessFactor, inside)]
    {
        let mut factors = interface.patch_constants.iter().filter(|it| it.system == system);
        if let Some(first) = factors.next()
            && 1 + factors.count() != wanted
        {
            return Err(invalid(
                first.span,
                format!("this domain has {wanted} of `{}`", first.semantic),
            ));
        }
    }
    Ok(())
}

/// The code of a ray's shader or an exported function.
fn check_library_code(shader: &Shader) -> Result<(), Diagnostic> {
    let is_for_rays = !shader.interface.ray_shaders.is_empty();
    for body in &shader.bodies {
        for (value, inst) in body.insts.enumerate() {
            let finds_level =
                [FeedbackLevel::Implicit as u8, FeedbackLevel::Bias as u8].contains(&inst.aux);
            let message = match inst.op {
                Op::Discard | Op::IgnoreHit | Op::EndSearch if !is_for_rays => {
                    "only in `lib_6_x` can an exported function discard, or end its shader"
                }
                Op::WriteFeedback if is_for_rays && finds_level => {
                    "in a ray's shader, feedback needs a level or gradients"
                }
                _ => continue,
            };
            return Err(invalid(body.span(value), message));
        }
    }
    Ok(())
}

fn check_mesh(interface: &Interface, stage: Stage) -> Result<(), Diagnostic> {
    let settings = &interface.settings;
    let payload = match settings.mesh_payload.map(|id| &interface.resources[id].kind) {
        Some(&ResourceKind::GroupShared { bytes, .. }) => bytes,
        _ => 0,
    };
    if stage == Stage::Amplification && payload < LEAST_PAYLOAD {
        return Err(invalid(
            interface.span,
            format!("a payload needs at least {LEAST_PAYLOAD} bytes"),
        ));
    }
    let bytes = |elements: &[Element], count: u32| {
        let scalars: u32 = elements.iter().map(|element| u32::from(element.lanes)).sum();
        4 * scalars * count.next_multiple_of(MESH_GRANULE)
    };
    let outputs = bytes(&interface.outputs, settings.max_vertices)
        + bytes(&interface.patch_constants, settings.max_primitives);
    let sizes = [
        ("the payload takes", payload, PAYLOAD),
        ("the vertices and primitives take", outputs, MESH_OUTPUTS),
        ("the payload and the outputs take", payload.saturating_add(outputs), PAYLOAD_AND_OUTPUTS),
    ];
    match sizes.into_iter().find(|&(_, bytes, limit)| bytes > limit) {
        Some((what, bytes, limit)) => {
            Err(invalid(interface.span, format!("{what} {bytes} bytes, and the limit is {limit}")))
        }
        None => Ok(()),
    }
}
