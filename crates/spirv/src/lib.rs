//! IR to SPIR-V 1.3 for Vulkan 1.1, with Direct3D's rules.
//!
//! Uses `ir` alone, and needs a shader that has been through the binding step. It makes one walk
//! over each body and appends words to the module's sections as it goes. Types, constants, inputs
//! and resources are declared when they are first used. The module has a single function.
//!
//! `writer` and `value` know SPIR-V alone. `emitter` walks the IR, and hands each operation to
//! `arithmetic`, `control`, `io` or `memory`. `stage` wraps the bodies in what their stage needs.
//! `slots` decides where each resource is bound, before the walk, and `webgpu` refuses what that API lacks.
//! `language` does the same for each version of GLSL and MSL. `dxc` is the way in for DXC's conventions.
//! `debug` ties the code to its source.

pub mod api;
mod arithmetic;
mod constructs;
mod control;
mod debug;
pub mod dxc;
mod emitter;
mod io;
mod language;
mod library;
mod memory;
mod model6;
mod slots;
mod stage;
mod types;
mod value;
mod webgpu;
mod writer;

use api::*;
use ferrofx_base::{Diagnostic, SourceMap};
use ferrofx_ir::{Origin, Shader};
pub use io::added_fog;

/// Translates a shader. With `sources`, instructions are marked with their lines.
pub fn emit(
    shader: &Shader,
    sources: Option<&SourceMap>,
    options: &Options,
) -> Result<Module, Diagnostic> {
    let is_for_webgpu = options.api == Api::WebGpu;
    let mut uniform_loads = is_for_webgpu.then(|| webgpu::check(shader, options)).transpose()?;
    model6::check_target(shader, options)?;
    let slots = |part: &Shader| slots::Slots::new(part, options);
    let mut module = library::emit(shader, sources, options, None, slots, |emitter| {
        uniform_loads.take().into_iter().for_each(|loads| emitter.prepare_for_naga(loads));
        emitter.entry_point();
    })?;
    if is_for_webgpu {
        webgpu::check_formats(shader, &module)?;
    }
    language::check(shader, options, &mut module)?;
    Ok(module)
}

/// Whether the shader's source has such a resource, under the register that an engine or FXC gives it.
pub fn declares(shader: &Shader, selector: &Selector) -> bool {
    let interface = &shader.interface;
    let mut all =
        interface.declared.iter().map(|it| &it.resource).chain(interface.resources.iter());
    all.any(|it| {
        slots::register_of(it)
            .is_some_and(|register| selector.fits(shader.profile.stage, &it.name, register))
    })
}

fn conventions(shader: &Shader, options: &Options) -> Conventions {
    options.conventions.unwrap_or(match shader.origin {
        Origin::Hlsl => Conventions::Engine,
        Origin::Bytecode => Conventions::Direct3d,
    })
}
