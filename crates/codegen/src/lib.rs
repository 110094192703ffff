//! IR to Direct3D bytecode.
//!
//! Uses `ir`, `bind`, `d3d` and `states`. It takes a shader that is pruned and bound, and keeps its registers. Each
//! instruction set selects into the `machine` code that they share, whose passes merge lanes and allocate registers in
//! time linear in the body.

mod container;
mod effect;
mod machine;
mod sm1;
mod sm4;

pub use effect::{emit_effect, emit_effect_program};
use ferrofx_base::{Diagnostic, Features};
use ferrofx_d3d::{CompiledShader, Container};
use ferrofx_ir::Shader;

/// How reflection data names the compiler.
const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"));

/// The bytecode for the shader's profile.
pub fn emit(shader: &Shader) -> Result<Vec<u8>, Diagnostic> {
    if shader.profile.has(Features::REGISTER_SETS) {
        return sm1::emit(shader);
    }
    let level_9 = shader
        .profile
        .has(Features::LEVEL_9_CODE)
        .then(|| sm1::emit_level_9(shader))
        .transpose()?;
    let bytes = container::assemble(shader, &sm4::generate(shader)?, level_9.as_deref())?;
    if cfg!(debug_assertions) {
        CompiledShader::read(&Container::read(&bytes)?)?.validate()?;
    }
    Ok(bytes)
}
