//! The compiler's IR, for its own tests and benchmarks. **Any release may change or remove all of this.**

use ferrofx_ir as ir;

use crate::pipeline::Pipeline;
use crate::{Compiler, Error, Options, Output, Shader, Source};

/// A stage that has just succeeded. In an effect, the last three come once for each shader.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// The source is preprocessed and parsed.
    Parsed,
    /// Its names and types are checked.
    Checked,
    /// The IR before any pass.
    Lowered(&'a ir::Shader),
    /// The IR after all passes.
    Optimised(&'a ir::Shader),
    /// The bytecode of the shader that was last optimised.
    Emitted(&'a [u8]),
}

/// [`Compiler::compile`], with a call to `observer` after each stage.
pub fn compile_observed(
    compiler: &Compiler,
    source: Source<'_>,
    options: &Options,
    observer: &dyn Fn(Step<'_>),
) -> Result<Output<Vec<u8>>, Error> {
    let pipeline = Pipeline { observer: Some(observer), ..Pipeline::default() };
    compiler.compile_in(pipeline, source, options)
}

/// The IR inside a shader.
pub fn into_ir(shader: Shader) -> ir::Shader {
    shader.ir
}
