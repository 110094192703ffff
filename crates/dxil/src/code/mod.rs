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
mod trace;
mod write;

use ferrofx_base::Diagnostic;
use ferrofx_bitcode::{AttributeFlags, FunctionId, Module, TypeId};
use ferrofx_ir::{Body, Shader};

pub(crate) use self::declarations::{Declarations, constant_struct};
pub(crate) use self::trace::{Assignment, Held, Origin, Trace};
use crate::{Resources, Signatures};

/// A shader, and where its inputs, outputs and resources are.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub shader: &'a Shader,
    pub signatures: &'a Signatures,
    pub resources: &'a Resources,
    /// In a library, the function for each of the shader's imports that it calls.
    pub imports: &'a [Option<FunctionId>],
}

/// What the functions of one module share.
pub(crate) struct Context {
    pub module: Module,
    /// One for each function, if there is to be debug information.
    pub traces: Vec<Trace>,
    declarations: Declarations,
}

impl Context {
    pub fn new(module: Module) -> Context {
        Context { module, traces: Vec::new(), declarations: Declarations::default() }
    }

    /// Adds the function for one body, which takes no parameters.
    pub fn function(
        &mut self,
        source: &Source<'_>,
        body: &Body,
        name: &str,
    ) -> Result<FunctionId, Diagnostic> {
        let id = self.module.add_function(name, TypeId::VOID, &[], AttributeFlags::empty());
        self.define(source, body, id).map(|()| id)
    }

    /// Gives a function its body.
    pub fn define(
        &mut self,
        source: &Source<'_>,
        body: &Body,
        id: FunctionId,
    ) -> Result<(), Diagnostic> {
        let (mut code, marks) = select::body(&mut self.module, source, body)?;
        code.tidy(&mut self.module);
        let info = body.debug.as_deref().filter(|_| source.shader.interface.sources.is_some());
        let mut log = info.map(|_| Vec::new());
        let values =
            write::function(&mut self.module, &mut self.declarations, id, &code, log.as_mut());
        if let (Some(info), Some(log)) = (info, log) {
            let (origins, assignments, arrays) = Default::default();
            let (info, types) = (info.clone(), source.shader.types.clone());
            let trace = Trace { function: id, info, types, origins, assignments, arrays };
            self.traces.push_mut(trace).follow(&marks, &code, log, &values);
        }
        Ok(())
    }
}
