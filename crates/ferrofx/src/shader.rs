//! A shader between the front ends and the back ends.

use std::fmt;
use std::sync::Arc;

use ferrofx_base::{CompileFlags, Profile};
use ferrofx_ir as ir;

use crate::reporter::Reporter;
use crate::{Error, amdgpu, spirv};

/// An optimised shader that is not yet in any target's form. It prints as the compiler's IR.
pub struct Shader {
    pub(crate) ir: ir::Shader,
    reporter: Arc<Reporter>,
}

impl Shader {
    pub(crate) fn new(ir: ir::Shader, reporter: Arc<Reporter>) -> Shader {
        Shader { ir, reporter }
    }

    /// The stage and shader model.
    pub fn profile(&self) -> Profile {
        self.ir.profile
    }

    /// Writes SPIR-V, with source lines if the HLSL was compiled with [`CompileFlags::DEBUG`].
    pub fn to_spirv(&self, options: &spirv::Options) -> Result<spirv::Module, Error> {
        let sources = self.ir.flags.contains(CompileFlags::DEBUG).then_some(&self.reporter.sources);
        ferrofx_spirv::emit(&self.ir, sources, options)
            .map_err(|error| self.reporter.message(&error).into())
    }

    /// Writes LLVM IR for AMD's GPUs. The shader must be a vertex, pixel or compute shader.
    pub fn to_amdgpu(&self, options: &amdgpu::Options) -> Result<amdgpu::Module, Error> {
        ferrofx_amdgpu::emit(&self.ir, options)
            .map_err(|error| self.reporter.message(&error).into())
    }
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir.fmt(f)
    }
}
