//! What our SPIR-V and LLVM IR say, where running them cannot show it, and what outside judges say.

#[macro_use]
extern crate ferrofx_testing;

mod amdgpu;
mod bindings;
mod buffers;
mod debugging;
mod model6;
mod spirv;
mod spirv_guards;
mod varyings;
mod waiting;

use ferrofx::{Options, Shader, Source};
use ferrofx_testing::main;

fn shader(profile: &str, hlsl: &str) -> Shader {
    shader_with(&Options::new(profile).unwrap(), hlsl).unwrap()
}

fn shader_with(options: &Options, hlsl: &str) -> Result<Shader, ferrofx::Error> {
    Ok(Shader::from_hlsl(Source::new("test.hlsl", hlsl), options)?.value)
}

/// The entry points `VS` and `PS` of one source, each by itself.
fn stages(model: &str, hlsl: &str) -> [Shader; 2] {
    [("vs", "VS"), ("ps", "PS")].map(|(stage, entry)| {
        shader_with(&Options::new(&format!("{stage}_{model}")).unwrap().entry(entry), hlsl).unwrap()
    })
}

fn pair(model: &str, hlsl: &str) -> Result<[Shader; 2], ferrofx::Error> {
    let [mut vertex, mut pixel] = stages(model, hlsl);
    ferrofx::link(&mut vertex, &mut pixel).map(|()| [vertex, pixel])
}

/// The shader as compiled, and as read back from its bytecode.
fn by_both_routes(profile: &str, hlsl: &str) -> [Shader; 2] {
    let bytecode =
        ferrofx::compile(Source::new("test.hlsl", hlsl), &Options::new(profile).unwrap());
    [shader(profile, hlsl), Shader::from_bytecode(&bytecode.unwrap().value).unwrap()]
}
