//! IR to the text of LLVM 19's IR, for AMD's GPUs: vertex, pixel and compute shaders.
//!
//! Uses `ir` alone, and needs a shader that has been through the binding step. Every lane becomes
//! one LLVM scalar, as it is one register on these machines. A call is marked `convergent` exactly
//! when the IR's table says that its operation is. `docs/gpu-targets.md` has the argument layout.

mod arithmetic;
mod buffer;
mod control;
mod emitter;
mod image;
mod lines;
mod llvm;
mod pixel;
mod stage;

use ferrofx_base::{Diagnostic, Stage};
use ferrofx_ir::{Kind, Shader};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub generation: Generation,
}

/// The families of GPUs that need different IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generation {
    /// RDNA 1 and 2. The same IR compiles for GCN.
    #[default]
    Gfx10,
    /// RDNA 3 and 4, which interpolate in registers and have no plain vertex stage.
    Gfx11,
}

impl Generation {
    /// The family of a processor as LLVM names it, such as `gfx1030`.
    pub fn of(processor: &str) -> Generation {
        let is_new = ["gfx11", "gfx12"].iter().any(|family| processor.starts_with(family));
        if is_new { Generation::Gfx11 } else { Generation::Gfx10 }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    pub text: String,
    /// The descriptor table, which has 32 bytes for each entry.
    pub table: Vec<Entry>,
    /// The threads in a compute shader's group.
    pub thread_group: [u32; 3],
}

/// One resource of the descriptor table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    pub name: String,
    /// `b`, `t`, `s` or `u`.
    pub class: char,
    pub register: u32,
    pub space: u32,
    /// The entry holds the address of a table of its elements.
    pub is_array: bool,
}

pub fn emit(shader: &Shader, options: &Options) -> Result<Module, Diagnostic> {
    shader.refuse_kinds(Kind::MODERN, "code for AMD GPUs")?;
    shader.refuse_model_6("code for AMD GPUs")?;
    let refuse = |what: String| Err(Diagnostic::not_implemented(shader.interface.span, what));
    match (shader.profile.stage, &shader.bodies[..]) {
        (Stage::Vertex, _) if options.generation == Generation::Gfx11 => {
            refuse("vertex shaders for gfx11 and later, which run them as primitive shaders".into())
        }
        (Stage::Vertex | Stage::Pixel | Stage::Compute, [body]) => {
            emitter::Emitter::new(shader, body, options).run()
        }
        _ => refuse(format!(
            "{} for AMD GPUs; that target takes vertex, pixel and compute shaders",
            shader.profile
        )),
    }
}
