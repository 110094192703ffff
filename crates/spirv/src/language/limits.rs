//! The counts and sizes past which a language's compiler refuses a shader.

use ferrofx_base::{Code, Diagnostic, Stage, limits};
use ferrofx_ir::{ResourceId, Shader, Side};
use rustc_hash::FxHashMap;
use spirv::Op as Spv;

use crate::{Attribute, Descriptor, Language, Module, Table};

/// How many indices one of OpenGL's tables has, and how many of them a stage may use. These are the numbers of Mesa's
/// software driver, which are at or above what the specification promises.
fn room(table: Table) -> Option<(u32, u32)> {
    match table {
        Table::UniformBlock => Some((90, 15)),
        Table::StorageBlock => Some((80, 16)),
        Table::TextureUnit | Table::ImageUnit => Some((192, 32)),
        _ => None,
    }
}

const OPENGL_ATTRIBUTES: u32 = 16;
const OPENGL_VARYINGS: u32 = 32;
const METAL_ATTRIBUTES: u32 = 31;

pub(super) fn check(
    shader: &Shader,
    language: Language,
    module: &Module,
) -> Result<(), Diagnostic> {
    control_flow(shader, language, module)?;
    bindings(shader, language, module)?;
    let stage = shader.profile.stage;
    let (attributes, varyings) = match language {
        Language::Glsl(_) | Language::GlslEs(_) => (OPENGL_ATTRIBUTES, OPENGL_VARYINGS),
        Language::Msl(_) => (METAL_ATTRIBUTES, u32::MAX),
        Language::VulkanGlsl => return Ok(()),
    };
    let inputs = if stage == Stage::Vertex { attributes } else { varyings };
    module.inputs.iter().try_for_each(|it| location(shader, language, Side::Input, it, inputs))?;
    module.outputs.iter().try_for_each(|it| location(shader, language, Side::Output, it, varyings))
}

/// SPIRV-Cross walks the control-flow graph once for each block and each value that a loop carries.
fn control_flow(shader: &Shader, language: Language, module: &Module) -> Result<(), Diagnostic> {
    let sizes = module.instructions().map(|(op, operands)| match op {
        Some(Spv::SelectionMerge | Spv::LoopMerge | Spv::Phi) => 1,
        Some(Spv::Switch) => operands.len() / 2 - 1,
        _ => 0,
    });
    let size: usize = sizes.sum();
    if size <= limits::TRANSLATED_CONTROL_FLOW {
        return Ok(());
    }
    let message = format!(
        "this has {size} branches, loops, cases and values that they pass on, which is past the limit of {} for {language}",
        limits::TRANSLATED_CONTROL_FLOW
    );
    Err(Diagnostic::error(Code::PastLimit, shader.interface.span, message)
        .with_help("unroll less, or leave range checks to the device with --robust-device"))
}

fn bindings(shader: &Shader, language: Language, module: &Module) -> Result<(), Diagnostic> {
    let mut counts = FxHashMap::<Table, u32>::default();
    for &Descriptor { table, ref name, slot, count, resource, .. } in &module.descriptors {
        let Some((indices, per_stage)) = room(table) else { continue };
        let (what, so_far) = (table.name(), counts.entry(table).or_default());
        *so_far = so_far.saturating_add(count);
        let message = if slot.binding.saturating_add(count) > indices {
            let last = slot.binding.saturating_add(count - 1);
            format!("`{name}` takes {what} {last}, and {language} has only {indices}")
        } else if *so_far > per_stage {
            format!("`{name}` is past the {per_stage} {what}s that one stage has in {language}")
        } else {
            continue;
        };
        let span = shader.interface.resources[ResourceId(resource)].span;
        return Err(Diagnostic::error(Code::BadOptions, span, message));
    }
    Ok(())
}

fn location(
    shader: &Shader,
    language: Language,
    side: Side,
    attribute: &Attribute,
    most: u32,
) -> Result<(), Diagnostic> {
    let Attribute { semantic, semantic_index, location, .. } = attribute;
    if *location < most {
        return Ok(());
    }
    let mut elements =
        shader.interface.signature(if attribute.is_patch { Side::Patch } else { side }).iter();
    let element =
        elements.find(|it| it.semantic == *semantic && it.semantic_index == *semantic_index);
    let message = format!(
        "{semantic}{semantic_index} is at location {location}, and {language} has only {most}"
    );
    let error = Diagnostic::error(
        Code::BadOptions,
        element.map_or(shader.interface.span, |it| it.span),
        message,
    );
    Err(error.with_help("pack several values into one vector"))
}
