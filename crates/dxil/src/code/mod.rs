//! Function bodies, in three steps.
//!
//! 1. [`select`] walks a body of the IR once, and makes one scalar instruction for each live lane.
//! 2. [`scalar`] is the form that it makes. It simplifies and shares instructions as they come, and at the end drops
//!    those that nothing uses and the blocks that only jump.
//! 3. [`write`] copies what is left into the module. DXIL allows no unused declaration, so functions and variables are
//!    declared only then.

mod declarations;
mod scalar;
mod select;
mod write;

use ferrofx_base::Diagnostic;
use ferrofx_bitcode::{AttributeFlags, FunctionId, Module, TypeId};
use ferrofx_ir::{Body, Shader};

use self::declarations::Declarations;
use crate::{Resources, Signatures};

/// A shader, and where its inputs, outputs and resources are.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub shader: &'a Shader,
    pub signatures: &'a Signatures,
    pub resources: &'a Resources,
}

/// What the functions of one module share.
pub(crate) struct Context {
    pub module: Module,
    declarations: Declarations,
}

impl Context {
    pub fn new(module: Module) -> Context {
        Context { module, declarations: Declarations::default() }
    }

    /// Adds the function for one body. `parameters` are the numbers of the records that a ray's shader takes.
    pub fn function(
        &mut self,
        source: &Source<'_>,
        body: &Body,
        name: &str,
        parameters: &[u32],
    ) -> Result<FunctionId, Diagnostic> {
        let (mut code, types) = select::body(&mut self.module, source, body, parameters)?;
        code.tidy(&mut self.module);
        let id = self.module.add_function(name, TypeId::VOID, &types, AttributeFlags::empty());
        write::function(&mut self.module, &mut self.declarations, id, &code);
        Ok(id)
    }
}
