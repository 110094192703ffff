//! Running SPIRV-Cross on one of our modules.

use std::collections::HashMap;

use ferrofx::spirv::Module;
use ferrofx::{Error, Shader};
use spirv_cross2::handle::{Handle, TypeId, VariableId};
use spirv_cross2::reflect::ResourceType;
use spirv_cross2::{Compiler, SpirvCrossError};

/// SPIRV-Cross recurses along chains of blocks and of expressions, so its stack must grow with the module.
const LEAST_STACK: usize = 2 << 20;
const STACK_FOR_EACH_WORD: usize = 256;
const MOST_STACK: usize = 1 << 30;

/// Why a language cannot hold a module that was written for it.
pub(crate) struct Refusal(pub String);

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

impl From<SpirvCrossError> for Refusal {
    fn from(error: SpirvCrossError) -> Refusal {
        Refusal(error.to_string())
    }
}

/// Runs `write` on a stack that is deep enough for the module. A refusal points at the entry point.
pub(crate) fn run<T: Send>(
    shader: &Shader,
    module: &Module,
    language: impl std::fmt::Display,
    write: impl Fn() -> Result<T> + Sync,
) -> std::result::Result<T, Error> {
    let stack =
        module.words.len().saturating_mul(STACK_FOR_EACH_WORD).clamp(LEAST_STACK, MOST_STACK);
    let written = crate::stack::with_stack(stack, write)
        .unwrap_or_else(|error| Err(Refusal(format!("there is no memory for its stack: {error}"))));
    written.map_err(|Refusal(why)| {
        ferrofx::unstable::refusal(shader, format!("this cannot be written as {language}: {why}"))
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub handle: Handle<VariableId>,
    /// Its type without arrays and pointers, which for a buffer is the block.
    pub base_type: Handle<TypeId>,
}

/// The variables of all descriptors, and of the inputs and outputs that have locations, by their ids.
pub(crate) fn variables<T>(compiler: &Compiler<T>) -> Result<HashMap<u32, Variable>> {
    use ResourceType::*;
    let (resources, mut found) = (compiler.shader_resources()?, HashMap::new());
    let kinds = [
        UniformBuffer,
        StorageBuffer,
        StorageImage,
        SampledImage,
        SeparateImage,
        SeparateSamplers,
        StageInput,
        StageOutput,
    ];
    for kind in kinds {
        for it in resources.resources_for_type(kind)? {
            found.insert(it.id.id(), Variable { handle: it.id, base_type: it.base_type_id });
        }
    }
    Ok(found)
}
