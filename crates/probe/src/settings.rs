//! Which models and routes a run covers.

use std::path::PathBuf;

use ferrofx::Version;

use crate::script::{MODEL_6, MODELS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Route {
    /// HLSL to SPIR-V.
    Direct,
    /// HLSL to bytecode, and that to SPIR-V.
    Bytecode,
    /// HLSL to DXIL, and that to SPIR-V.
    Dxil,
    /// The DXIL of another compiler to SPIR-V. It runs only if [`Settings::dxc`] names one.
    Dxc,
    /// HLSL to LLVM IR for AMD's GPUs, run on this processor. It takes compute shaders of model 5.0.
    Amdgpu,
    /// HLSL to WGSL, run on wgpu.
    Wgpu,
    /// HLSL to GLSL 450, on OpenGL.
    Gl,
    /// HLSL to GLSL ES 320, on OpenGL ES.
    Gles,
    /// HLSL to bytecode, and that to GLSL 450.
    GlBytecode,
    /// HLSL to the oldest GLSL, which takes other ways to some results.
    Gl330,
    /// HLSL to the oldest GLSL ES.
    Gles300,
}

impl Route {
    pub const ALL: [Route; 11] = [
        Route::Direct,
        Route::Bytecode,
        Route::Dxil,
        Route::Dxc,
        Route::Amdgpu,
        Route::Wgpu,
        Route::Gl,
        Route::Gles,
        Route::GlBytecode,
        Route::Gl330,
        Route::Gles300,
    ];

    pub const ON_VULKAN: [Route; 5] =
        [Route::Direct, Route::Bytecode, Route::Dxil, Route::Dxc, Route::Amdgpu];

    pub fn name(self) -> &'static str {
        match self {
            Route::Direct => "direct",
            Route::Bytecode => "bytecode",
            Route::Dxil => "dxil",
            Route::Dxc => "dxc",
            Route::Amdgpu => "amdgpu",
            Route::Wgpu => "wgpu",
            Route::Gl => "gl",
            Route::Gles => "gles",
            Route::GlBytecode => "gl-bytecode",
            Route::Gl330 => "gl330",
            Route::Gles300 => "gles300",
        }
    }

    /// Whether it ends on another API than Vulkan, which may be unable to express a shader.
    pub fn is_portable(self) -> bool {
        !Route::ON_VULKAN.contains(&self)
    }

    pub(crate) fn is_opengl(self) -> bool {
        self.is_es() || matches!(self, Route::Gl | Route::GlBytecode | Route::Gl330)
    }

    /// OpenGL ES has no setting for Direct3D's range of depth, so its shaders convert it.
    pub(crate) fn is_es(self) -> bool {
        matches!(self, Route::Gles | Route::Gles300)
    }

    pub(crate) fn lifts_bytecode(self) -> bool {
        matches!(self, Route::Bytecode | Route::GlBytecode | Route::Dxil | Route::Dxc)
    }

    pub(crate) fn takes(self, model: Version) -> bool {
        self == Route::Direct || matches!(self, Route::Dxil | Route::Dxc) == (model >= MODEL_6)
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub models: Vec<Version>,
    /// More models, each only for the sections whose requirement starts at it.
    pub named: Vec<Version>,
    pub routes: Vec<Route>,
    /// Has the device's validator, such as `spirv-val`, check every shader.
    pub validate: bool,
    /// A folder for each block's source, bytecode and SPIR-V.
    pub dump: Option<PathBuf>,
    /// A program with DXC's command line.
    pub dxc: Option<PathBuf>,
}

impl Settings {
    pub fn has(&self, route: Route) -> bool {
        self.routes.contains(&route) && (route != Route::Dxc || self.dxc.is_some())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            models: MODELS.to_vec(),
            named: Vec::new(),
            routes: vec![Route::Direct, Route::Bytecode, Route::Dxil, Route::Dxc],
            validate: true,
            dump: None,
            dxc: std::env::var_os("FERROFX_DXC").map(PathBuf::from),
        }
    }
}
