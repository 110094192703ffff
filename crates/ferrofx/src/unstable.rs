//! The compiler's insides, for `ferrofx-cross`, the C library, the language server and the project's tests and benchmarks. **Any release may change or remove all of this.**

pub mod editor;

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir as ir;

use crate::desc::{ParameterDesc, Signatures};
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

/// Gives optimised IR the form of class linkage that lifted bytecode has.
pub fn read_slots_from_buffer(shader: &mut ir::Shader) -> Result<(), Error> {
    Ok(ferrofx_bind::read_slots_from_buffer(shader)?)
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

/// [`Shader::sampler_pairs`], in the order of their first use.
pub fn sampler_pairs_by_use(shader: &Shader) -> Vec<crate::scan::SamplerPair> {
    shader.sampler_pairs_by_use()
}

/// Puts the signatures of a DXIL container, which are sorted by register, in the order of its shader's source.
pub fn sort_as_declared(shader: &Shader, signatures: &mut Signatures) {
    let Signatures { inputs, outputs, patch_constants } = signatures;
    let sides = [ir::Side::Input, ir::Side::Output, ir::Side::Patch];
    for (side, stored) in sides.into_iter().zip([inputs, outputs, patch_constants]) {
        let declared = shader.ir.interface.signature(side);
        stored.sort_by_cached_key(|it| {
            let place = declared.iter().position(|element| {
                (element.semantic_index, element.stream.into()) == (it.semantic_index, it.stream)
                    && element.semantic.eq_ignore_ascii_case(&it.semantic)
            });
            place.unwrap_or(declared.len())
        });
    }
}

/// Appends the varying that a SPIR-V module has for fog, where the shader itself has none.
pub fn add_fog(shader: &Shader, state: &crate::spirv::FixedFunction, signatures: &mut Signatures) {
    let mut options = crate::spirv::Options::default();
    options.fixed_function = state.clone();
    let Signatures { inputs, outputs, .. } = signatures;
    for (side, elements) in [(ir::Side::Input, inputs), (ir::Side::Output, outputs)] {
        let fog = ferrofx_spirv::added_fog(&shader.ir, &options, side);
        let used = fog.map(|fog| ir::Element { used: ir::Mask::first(1), ..fog });
        elements.extend(used.as_ref().map(crate::scan::parameter));
    }
}

/// What a listing calls an element's system value and its type.
pub fn listed_names(element: &ParameterDesc) -> [&'static str; 2] {
    use ferrofx_d3d::Coded;
    use ferrofx_d3d::chunk::signature::{ComponentType, SystemValue};
    let system = SystemValue::from_code(element.system_value).unwrap_or_default();
    [system.name(), ComponentType::from_code(element.component_type).unwrap_or_default().name()]
}

/// How many tokens a program of shader models 1 to 3 has. It reads none past the last, or past one that cannot be there.
pub fn legacy_token_count(token: impl Fn(usize) -> u32) -> usize {
    ferrofx_d3d::sm1::token_count(token)
}
