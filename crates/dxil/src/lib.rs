//! IR to DXIL, the bytecode of shader model 6.
//!
//! Uses `ir`, `bitcode` for LLVM's module, and `d3d` for DXIL's operations and its container. The interface is DXC's;
//! the instructions and their order are ours.

mod abi;
mod code;
mod container;
mod debug;
mod layouts;
mod library;
mod link;
mod options;
mod resources;
mod rules;
mod signatures;

use ferrofx_base::{CompileFlags, Diagnostic};
use ferrofx_bitcode::Module;
use ferrofx_ir::{BodyKind, Shader};

use self::container::Functions;
pub use self::library::emit_library;
pub use self::link::link;
pub use self::options::{DebugForm, DebugOptions, Denormals, Exports, Options};
use self::resources::Resources;
use self::signatures::{PortPlace, Signatures};

/// The signed container of a shader that has been through `opt` and `bind`.
pub fn emit(shader: &Shader, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    rules::check(shader)?;
    let interface = &shader.interface;
    let (signatures, resources) = (Signatures::new(shader)?, Resources::new(shader)?);
    let source =
        code::Source { shader, signatures: &signatures, resources: &resources, imports: &[] };
    let mut context =
        code::Context::new(Module::dxil(shader.flags.contains(CompileFlags::ENABLE_16BIT_TYPES)));
    let mut functions = Functions::default();
    for body in &shader.bodies {
        if let BodyKind::Main | BodyKind::ControlPoints = body.kind {
            functions.entry = Some(context.function(&source, body, &interface.name)?);
        } else {
            let name = format!("{}.patch_constants", interface.name);
            functions.patch_constants = Some(context.function(&source, body, &name)?);
        }
    }
    container::write(shader, &signatures, &resources, context, functions, options)
}
