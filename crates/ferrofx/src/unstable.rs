//! The compiler's insides, for `ferrofx-cross`, the C library and the project's tests and benchmarks. **Any release may change or remove all of this.**

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir as ir;

use crate::pipeline::Pipeline;
pub use crate::pipeline::Step;
use crate::{Compiler, Error, Options, Output, Shader, Source};

/// [`Compiler::compile`], with a call to `observer` after each stage.
pub fn compile_observed(
    compiler: &Compiler,
    source: Source<'_>,
    options: &Options,
    observer: &dyn Fn(Step<'_>),
) -> Result<Output<Vec<u8>>, Error> {
    let pipeline = Pipeline { observer: Some(observer), ..compiler.pipeline() };
    compiler.compile_in(pipeline, source, options)
}

/// [`Compiler::lift`], but DXIL's resources are named after their ranges, which is faster.
pub fn lift_without_names(
    compiler: &Compiler,
    bytecode: &[u8],
    options: &crate::BytecodeOptions,
) -> Result<Shader, Error> {
    compiler.lift_wanted(bytecode, ferrofx_lift::Wanted { entry: None, names: false }, options)
}

/// The IR inside a shader.
pub fn into_ir(shader: Shader) -> ir::Shader {
    shader.ir
}

/// An error at the shader's entry point, for a target that cannot express the shader.
pub fn refusal(shader: &Shader, text: String) -> Error {
    shader
        .reporter
        .message(&Diagnostic::error(Code::BadOptions, shader.ir.interface.span, text))
        .into()
}

/// Whether a shader's resources may be named after their registers, for want of other names.
pub fn has_numbered_names(shader: &Shader) -> bool {
    shader.ir.origin == ir::Origin::Bytecode || shader.ir.profile.has(Features::FIXED_SEMANTICS)
}

/// Whether each of a shader's varyings is a register, which may hold several semantics.
pub fn has_register_varyings(shader: &Shader) -> bool {
    shader.ir.origin == ir::Origin::Bytecode
        && shader.ir.interface.partner.is_none()
        && !shader.ir.profile.has(Features::FIXED_SEMANTICS)
}

/// The name of each sampler that the other shader of a pair samples a texture with, and whether it compares.
pub fn samplers_of_partner<'a>(shader: &'a Shader, texture: &str) -> Vec<(&'a str, bool)> {
    let Some(partner) = &shader.ir.interface.partner else { return Vec::new() };
    let pairs = partner.sampled.iter().map(|pair| pair.map(|id| &partner.resources[id]));
    let samplers = pairs.filter(|[it, _]| it.name == texture).map(|[_, sampler]| sampler);
    samplers
        .map(|it| (&*it.name, it.kind == ir::ResourceKind::Sampler { comparison: true }))
        .collect()
}

/// Whether the code loads texels from a descriptor's texture, as against only asking for its size.
pub fn loads_texels(shader: &Shader, texture: &crate::spirv::Descriptor) -> bool {
    shader.ir.bodies.iter().any(|body| {
        let mut loads = body.insts.iter().filter(|inst| inst.op == ir::Op::LoadTexel);
        loads.any(|inst| body[inst.arg(0)].resource().0 == texture.resource)
    })
}
