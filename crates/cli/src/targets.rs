//! The targets other than Direct3D's own: their options, and the way to each.

use clap::{Args, ValueEnum};
use ferrofx::layout::Layout;
use ferrofx::spirv;
use ferrofx::{DerivativeGroup, Shader};

use crate::interface::{InterfaceOptions, Reader};
use crate::job::Part;
use crate::output_format::OutputFormat;
use crate::{Result, isa};

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "GLSL, MSL and AMD GPUs")]
pub struct TargetOptions {
    /// 330 to 460, 300es to 320es, or vulkan [default: 450]
    #[cfg(feature = "cross")]
    #[arg(long, value_name = "VERSION")]
    glsl_version: Option<ferrofx_cross::GlslVersion>,
    /// The version of Metal's language [default: 3.1]
    #[cfg(feature = "cross")]
    #[arg(long, value_name = "MAJOR.MINOR")]
    msl_version: Option<ferrofx_cross::MslOptions>,
    /// For MSL, write a vertex shader as the kernel that feeds a hull shader
    #[cfg(feature = "cross")]
    #[arg(long)]
    msl_feeds_hull: bool,
    /// The AMD GPU, as LLVM names it [default: gfx1030]
    #[arg(long)]
    gpu: Option<String>,
    /// Let a compute shader take gradients; for SPIR-V too
    #[arg(long, value_enum, value_name = "SHAPE")]
    derivative_group: Option<QuadShape>,
    /// Give a domain shader its hull shader's partitioning, as OpenGL needs
    #[arg(long, value_enum, requires = "output_topology")]
    partitioning: Option<Partitioning>,
    /// Give a domain shader its hull shader's output topology
    #[arg(long, value_enum, value_name = "TOPOLOGY", requires = "partitioning")]
    output_topology: Option<Topology>,
    #[command(flatten)]
    pub interface: InterfaceOptions,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum QuadShape {
    /// Blocks of 2x2 threads
    Quads,
    /// Runs of four threads
    Linear,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Partitioning {
    #[value(alias = "pow2")]
    Integer,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Topology {
    Point,
    Line,
    TriangleCw,
    TriangleCcw,
}

impl TargetOptions {
    /// The flags that are given, and that none of these targets obeys.
    pub fn unobeyed(&self, targets: &[OutputFormat]) -> Vec<&'static str> {
        use Reader::*;
        let own: &[(_, _, &[Reader])] = &[
            #[cfg(feature = "cross")]
            ("--glsl-version", self.glsl_version.is_some(), &[VulkanGlsl, OpenGl]),
            #[cfg(feature = "cross")]
            ("--msl-version", self.msl_version.is_some(), &[Metal]),
            #[cfg(feature = "cross")]
            ("--msl-feeds-hull", self.msl_feeds_hull, &[Metal]),
            ("--gpu", self.gpu.is_some(), &[Llvm]),
            ("--derivative-group", self.derivative_group.is_some(), &[Vulkan, Llvm]),
            ("--partitioning", self.partitioning.is_some(), &[Vulkan, VulkanGlsl, OpenGl, Metal]),
        ];
        let given = own.iter().filter(|it| it.1).map(|&(flag, _, readers)| (flag, readers));
        let is_obeyed = |readers: &[Reader]| {
            targets
                .iter()
                .any(|&target| readers.contains(&Reader::of(target, self.is_vulkan_glsl())))
        };
        given.chain(self.interface.given()).filter(|it| !is_obeyed(it.1)).map(|it| it.0).collect()
    }

    fn is_vulkan_glsl(&self) -> bool {
        #[cfg(feature = "cross")]
        return self.glsl_version.is_some_and(ferrofx_cross::GlslVersion::is_for_vulkan);
        #[cfg(not(feature = "cross"))]
        false
    }

    pub fn gpu(&self) -> &str {
        self.gpu.as_deref().unwrap_or("gfx1030")
    }

    pub fn spirv_options(&self) -> spirv::Options {
        let mut options = self.interface.spirv_options();
        options.tessellator = self.tessellator();
        options
    }

    pub fn derivative_group(&self) -> Option<DerivativeGroup> {
        self.derivative_group.map(|group| match group {
            QuadShape::Quads => DerivativeGroup::Quads,
            QuadShape::Linear => DerivativeGroup::Linear,
        })
    }

    fn tessellator(&self) -> Option<spirv::Tessellator> {
        use spirv::{Spacing, TessellatorOutput as Output};
        let spacing = match self.partitioning? {
            Partitioning::Integer => Spacing::Equal,
            Partitioning::FractionalOdd => Spacing::FractionalOdd,
            Partitioning::FractionalEven => Spacing::FractionalEven,
        };
        let output = match self.output_topology? {
            Topology::Point => Output::Points,
            Topology::Line => Output::Lines,
            Topology::TriangleCw => Output::Clockwise,
            Topology::TriangleCcw => Output::Counterclockwise,
        };
        Some(spirv::Tessellator { spacing, output })
    }

    pub fn translate(
        &self,
        shader: &Shader,
        target: OutputFormat,
        wants_layout: bool,
    ) -> Result<Part> {
        let options = self.spirv_options();
        match target {
            OutputFormat::Amdgpu => {
                let module = shader.to_amdgpu(&isa::options(self.gpu()))?;
                let layout = wants_layout.then(|| shader.amdgpu_layout(&module));
                Ok((module.text.into(), layout))
            }
            OutputFormat::Glsl | OutputFormat::Msl | OutputFormat::Wgsl => {
                let (text, layout) = self.cross(shader, target, &options)?;
                Ok((text.into(), wants_layout.then_some(layout)))
            }
            _ => {
                let module = shader.to_spirv(&options)?;
                Ok((module.to_bytes(), wants_layout.then(|| shader.layout(&module))))
            }
        }
    }

    #[cfg(feature = "cross")]
    fn cross(
        &self,
        shader: &Shader,
        target: OutputFormat,
        options: &spirv::Options,
    ) -> Result<(String, Layout)> {
        let made = match target {
            OutputFormat::Msl => {
                let mut msl = self.msl_version.unwrap_or_default();
                msl.feeds_hull_shader = self.msl_feeds_hull;
                ferrofx_cross::to_msl(shader, options, msl)?
            }
            OutputFormat::Wgsl => ferrofx_cross::to_wgsl(shader, options)?,
            _ => ferrofx_cross::to_glsl(shader, options, self.glsl_version.unwrap_or_default())?,
        };
        Ok((made.text, made.layout))
    }

    #[cfg(not(feature = "cross"))]
    fn cross(&self, _: &Shader, _: OutputFormat, _: &spirv::Options) -> Result<(String, Layout)> {
        Err(crate::refusal(
            "this ferrofx was built without the `cross` feature, which writes GLSL, MSL and WGSL",
        ))
    }
}
