//! What WebGPU lacks, found in the IR so that each error has its place in the source.
//!
//! A module that passes these checks is one that naga can turn into valid WGSL. Whatever they do not know is refused,
//! so a new operation or kind of resource cannot reach naga unnoticed.

mod code;
mod interface;
mod naga;
mod uniformity;

use ferrofx_base::{Code, Diagnostic, Span, Stage};
use ferrofx_ir::{Shader, Value};
use rustc_hash::FxHashSet;

pub(crate) use self::interface::check_formats;
pub(crate) use self::naga::drop_default_cases;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Gives the loads from group-shared memory that a barrier depends on.
pub(crate) fn check(shader: &Shader, options: &crate::Options) -> Result<FxHashSet<Value>> {
    let body = match (shader.profile.stage, &shader.bodies[..]) {
        (Stage::Vertex | Stage::Pixel | Stage::Compute, [body]) => body,
        (stage, _) => {
            let stage = format!("{stage:?}").to_lowercase();
            return Err(lacks(shader.interface.span, format!("{stage} shaders")));
        }
    };
    interface::check(shader, options)?;
    code::check(shader, body)?;
    uniformity::check(shader, body)
}

fn lacks(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Unnumbered, span, format!("WebGPU has no {what}"))
}
