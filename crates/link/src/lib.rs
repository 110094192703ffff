//! Internal to ferrofx: makes a shader of shader model 4 or 5 from the functions of compiled libraries.
//!
//! Uses `base` and `d3d`. It knows no IR: programs link while they run, and a library's code is optimised already. So
//! each call is a copy of the function's instructions, with other registers.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`module`] | A library, and the slots that its resources are to have |
//! | [`graph`] | The shader's inputs, calls and outputs, and which value goes where |
//! | [`hlsl`] | The same as source text |
//! | [`signature`] | The registers of the shader's inputs and outputs |
//! | [`plan`] | The function behind each call, and how long each value lives |
//! | [`resources`] | The shader's bindings and reflection data |
//! | [`code`], [`level9`] | The instructions, for shader models 4 and 5 and for Direct3D 9 |
//! | [`linker`] | The order of those steps |
//!
//! What it returns has passed the validators, whatever the libraries hold.

mod code;
mod graph;
mod hlsl;
mod level9;
mod linker;
mod module;
mod plan;
mod resources;
mod signature;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace};

pub use self::graph::{Graph, Port, Varying};
pub use self::linker::{ClipPlanes, link, link_compute};
pub use self::module::{Destination, Instance, Module};

type Result<T> = std::result::Result<T, Diagnostic>;

#[cold]
fn refuse<T>(code: Code, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(code, DiagnosticPlace::Whole, message))
}
