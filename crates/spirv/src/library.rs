//! One module from all the entry points of a library.
//!
//! The ray-tracing shaders are the bodies of one shader, and each entry point of another stage is a shader of its own.
//! Each of those gets an emitter, which takes over the module, its types and its resources from the one before.

use ferrofx_base::{Diagnostic, SourceMap};
use ferrofx_ir::{Body, Shader};

use crate::dxc::DxcOptions;
use crate::emitter::Emitter;
use crate::slots::Slots;
use crate::{Module, Options};

/// Any shader that is not a library is its own only part.
pub(crate) fn emit(
    shader: &Shader,
    sources: Option<&SourceMap>,
    options: &Options,
    dxc: Option<&DxcOptions>,
    slots: impl Fn(&Shader) -> Result<Slots, Diagnostic>,
    mut walk: impl FnMut(&mut Emitter<'_>),
) -> Result<Module, Diagnostic> {
    let (others, empty) = (&shader.interface.other_stages, Body::default());
    let has_own = others.is_empty() || !shader.bodies.is_empty();
    let mut last: Option<Emitter<'_>> = None;
    for part in others.iter().chain(has_own.then_some(shader)) {
        let mut emitter = Emitter::new(part, &empty, sources, options, dxc, slots(part)?);
        emitter.is_in_library = !others.is_empty();
        match last {
            Some(earlier) => emitter.follow(earlier)?,
            None => emitter.w.is_1_4 = !others.is_empty(),
        }
        walk(&mut emitter);
        last = Some(emitter);
    }
    last.expect("there is a part").finish()
}
