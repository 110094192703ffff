//! The compiler's IR, for its own tests and benchmarks. **Any release may change or remove all of this.**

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

/// The IR inside a shader.
pub fn into_ir(shader: Shader) -> ir::Shader {
    shader.ir
}
