//! IR to Direct3D bytecode.
//!
//! Uses `ir`, `bind`, `d3d` and `states`. It takes a shader that is pruned and bound, and keeps its registers. Each
//! instruction set selects into the `machine` code that they share, whose passes merge lanes and allocate registers in
//! time linear in the body.

mod container;
mod debug;
mod effect;
mod machine;
mod sm1;
mod sm4;

pub use container::library::{LibraryEmitter, StagedFunction};
pub use effect::{emit_effect, emit_effect_program};
use ferrofx_base::{Diagnostic, Features, Stage};
use ferrofx_d3d::{CompiledShader, Container};
use ferrofx_ir::Shader;

/// How reflection data names the compiler.
const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"));

/// What the author of a bound shader should know about its bytecode.
pub fn warning(shader: &Shader) -> Option<Diagnostic> {
    match shader.profile {
        profile if profile.is_pixel_1() => sm1::pixel1::warning(shader),
        profile if profile.has(Features::REGISTER_SETS) || profile.has(Features::DXIL) => None,
        _ => sm4::bias::warning(shader),
    }
}

/// The bytecode for the shader's profile.
pub fn emit(shader: &Shader) -> Result<Vec<u8>, Diagnostic> {
    if shader.profile.stage == Stage::Texture {
        return effect::texture_shader::emit(shader);
    } else if shader.profile.has(Features::REGISTER_SETS) {
        return sm1::emit(shader);
    }
    let level_9 = shader
        .profile
        .has(Features::LEVEL_9_CODE)
        .then(|| sm1::emit_level_9(shader))
        .transpose()?;
    let (program, pdb) = sm4::generate(shader)?;
    let bytes = container::assemble(shader, &program, level_9.as_deref(), pdb.as_deref())?;
    if cfg!(debug_assertions) {
        CompiledShader::read(&Container::read(&bytes)?)?.validate()?;
    }
    Ok(bytes)
}
