//! Which models and routes a run covers.

use std::path::PathBuf;

use ferrofx::Version;

use crate::script::MODELS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Route {
    /// HLSL to SPIR-V.
    Direct,
    /// HLSL to bytecode, and that to SPIR-V.
    Bytecode,
    /// HLSL to LLVM IR for AMD's GPUs, run on this processor. It takes compute shaders of model 5.0.
    Amdgpu,
    /// HLSL to WGSL, run on wgpu.
    Wgpu,
}

impl Route {
    pub const ALL: [Route; 4] = [Route::Direct, Route::Bytecode, Route::Amdgpu, Route::Wgpu];

    pub fn name(self) -> &'static str {
        match self {
            Route::Direct => "direct",
            Route::Bytecode => "bytecode",
            Route::Amdgpu => "amdgpu",
            Route::Wgpu => "wgpu",
        }
    }

    /// Whether it ends on another API than Vulkan, which may be unable to express a shader.
    pub fn is_portable(self) -> bool {
        !matches!(self, Route::Direct | Route::Bytecode | Route::Amdgpu)
    }

    pub(crate) fn lifts_bytecode(self) -> bool {
        self == Route::Bytecode
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub models: Vec<Version>,
    pub routes: Vec<Route>,
    /// Has the device's validator, such as `spirv-val`, check every shader.
    pub validate: bool,
    /// A folder for each block's source, bytecode and SPIR-V.
    pub dump: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            models: MODELS.to_vec(),
            routes: vec![Route::Direct, Route::Bytecode],
            validate: true,
            dump: None,
        }
    }
}
