//! What GLSL and MSL share in their use of SPIRV-Cross.

use ferrofx::spirv::{Descriptor, Module, Slot};
use ferrofx::{Error, Message, Severity};
use spirv_cross2::handle::{Handle, VariableId};
use spirv_cross2::reflect::{DecorationValue, ResourceType};
use spirv_cross2::spirv::Decoration;
use spirv_cross2::{Compiler, SpirvCrossError};

pub type Result<T> = std::result::Result<T, SpirvCrossError>;

pub fn refusal(language: &str, error: &SpirvCrossError) -> Error {
    Message::new(Severity::Error, format!("SPIRV-Cross cannot write this as {language}: {error}"))
        .into()
}

/// The variable of each of the module's descriptors, in the order of their registers.
pub fn variables<'a, T>(
    compiler: &Compiler<T>,
    module: &'a Module,
) -> Result<Vec<(Handle<VariableId>, &'a Descriptor)>> {
    use ResourceType::*;
    let (resources, mut found) = (compiler.shader_resources()?, Vec::new());
    for kind in
        [UniformBuffer, StorageBuffer, StorageImage, SampledImage, SeparateImage, SeparateSamplers]
    {
        for resource in resources.resources_for_type(kind)? {
            let number = |decoration| number(compiler, resource.id, decoration);
            let slot = Slot {
                set: number(Decoration::DescriptorSet),
                binding: number(Decoration::Binding),
            };
            found.extend(
                module.descriptors.iter().find(|it| it.slot == slot).map(|it| (resource.id, it)),
            );
        }
    }
    found.sort_by_key(|(_, it)| (it.register.space, it.register.class as u8, it.register.index));
    Ok(found)
}

/// A decoration's number, or 0 if the variable has none.
pub fn number<T>(compiler: &Compiler<T>, id: Handle<VariableId>, decoration: Decoration) -> u32 {
    match compiler.decoration(id, decoration) {
        Ok(Some(DecorationValue::Literal(number))) => number,
        _ => 0,
    }
}
