//! What `--target` chooses between.

use std::path::Path;

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    /// The profile's own bytecode, effect or root signature
    #[default]
    Dxbc,
    /// The listing of that bytecode
    Asm,
    /// SPIR-V for Vulkan
    Spirv,
    /// GLSL
    Glsl,
    /// Metal Shading Language
    Msl,
    /// WGSL for WebGPU
    Wgsl,
    /// LLVM IR for AMD's GPUs
    Amdgpu,
    /// HLSL, decompiled from the bytecode
    Hlsl,
}

impl OutputFormat {
    /// Whether it is the profile's own bytecode, or is made from that.
    pub fn is_direct3d(self) -> bool {
        matches!(self, OutputFormat::Dxbc | OutputFormat::Asm | OutputFormat::Hlsl)
    }

    /// As `--target` spells it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn extension(self) -> &'static str {
        match self {
            OutputFormat::Dxbc => "cso",
            OutputFormat::Asm => "asm",
            OutputFormat::Spirv => "spv",
            OutputFormat::Glsl => "glsl",
            OutputFormat::Msl => "metal",
            OutputFormat::Wgsl => "wgsl",
            OutputFormat::Amdgpu => "ll",
            OutputFormat::Hlsl => "hlsl",
        }
    }

    /// The target that a file's extension stands for, if any does.
    pub fn of_file(path: &Path) -> Option<OutputFormat> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spirv" => Some(OutputFormat::Spirv),
            "msl" => Some(OutputFormat::Msl),
            "vert" | "tesc" | "tese" | "geom" | "frag" | "comp" => Some(OutputFormat::Glsl),
            other => {
                OutputFormat::value_variants().iter().copied().find(|it| it.extension() == other)
            }
        }
    }
}
