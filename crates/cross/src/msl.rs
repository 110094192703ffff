//! Metal Shading Language.

use ferrofx::spirv::{DescriptorKind, Module, Options};
use ferrofx::{Error, Shader};
use spirv_cross2::Compiler;
use spirv_cross2::compile::msl::{
    self, ArgumentBuffersTier, AutomaticResourceBindingTier, MslVersion,
};
use spirv_cross2::targets::Msl;

use crate::spirv_cross::{Result, refusal, variables};
use crate::{Binding, Translation};

/// Writes MSL of a major and minor version.
pub fn to_msl(
    shader: &Shader,
    options: &Options,
    [major, minor]: [u32; 2],
) -> std::result::Result<Translation, Error> {
    write(shader, &shader.to_spirv(options)?, MslVersion::new(major, minor, 0))
        .map_err(|it| refusal("MSL", &it))
}

fn write(shader: &Shader, module: &Module, version: MslVersion) -> Result<Translation> {
    let compiler = Compiler::<Msl>::new(spirv_cross2::Module::from_words(&module.words))?;
    let variables = variables(&compiler, module)?;
    let mut options = msl::CompilerOptions::default();
    options.version = version;
    options.texture_buffer_native = (version.major, version.minor) >= (2, 1);
    // Only an unbounded array becomes an argument buffer.
    options.argument_buffers_tier = ArgumentBuffersTier::Tier2;
    let compiled = compiler.compile(&options)?;
    let mut bindings = Vec::new();
    for (id, descriptor) in variables {
        let table = match descriptor.kind {
            _ if descriptor.count == u32::MAX => "buffer",
            DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => "buffer",
            DescriptorKind::Sampler => "sampler",
            _ => "texture",
        };
        let index =
            compiled.automatic_resource_binding(id, AutomaticResourceBindingTier::Primary)?;
        bindings.extend(index.map(|index| Binding {
            descriptor: descriptor.clone(),
            sampler: None,
            table,
            index,
        }));
    }
    Ok(Translation {
        text: compiled.to_string(),
        bindings,
        layout: shader.layout(module),
        module: module.clone(),
    })
}
