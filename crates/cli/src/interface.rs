//! The options that every portable target shares, and which targets obey each.

use clap::{Args, ValueEnum};
use ferrofx::Shader;
use ferrofx::spirv::{
    self, Conventions, Features, ImageFormat, Preset, Selector, Shift, Slot, UavFormats,
};

use crate::output_format::OutputFormat;
use crate::{Result, refusal};

type Parsed<T> = std::result::Result<T, String>;

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "SPIR-V, GLSL, MSL and WGSL")]
pub struct InterfaceOptions {
    /// Bind a register or a name, as in t0=1:4, ps:u2,space1=0:7 or albedo=3; without a shift or preset, all need one
    #[arg(long, value_name = "RESOURCE=[SET:]BINDING", value_parser = binding)]
    bind: Vec<(Selector, Slot)>,
    /// Bind a class of registers at their numbers plus N, as in t=16 or ps:s,space1=32
    #[arg(long, value_name = "CLASS=N")]
    shift: Vec<Shift>,
    /// Bind as a library expects: sdl or webgpu
    #[arg(long, value_name = "NAME")]
    preset: Option<Preset>,
    /// Add this to every binding that --bind does not give
    #[arg(long, value_name = "N")]
    first_binding: Option<u32>,
    /// Read this constant buffer from Vulkan's push constants
    #[arg(long, value_name = "RESOURCE")]
    push_constants: Option<Selector>,
    /// Bind each texture together with its sampler
    #[arg(long)]
    combined_samplers: bool,
    /// A typed UAV's format, as in u0=rgba16f; or for all of them, declared or unknown
    #[arg(long, value_name = "[RESOURCE=]FORMAT", value_parser = uav_format)]
    uav_format: Vec<UavFormat>,
    /// The entry point's name in the output
    #[arg(long, value_name = "NAME", value_parser = identifier)]
    entry_name: Option<String>,
    /// Features that the device lacks, as in draw-parameters,float64
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = feature)]
    missing: Vec<Features>,
    /// Negate the y of the position that a vertex, domain or geometry shader writes
    #[arg(long)]
    flip_y: bool,
    /// Move that position's depth from Direct3D's 0 to w to OpenGL's -w to w
    #[arg(long)]
    remap_depth: bool,
    /// How to declare the interface; by default engine, but direct3d for SPIR-V from bytecode
    #[arg(long, value_enum, value_name = "NAME")]
    conventions: Option<Convention>,
    /// Leave range checks to the device's robustness features
    #[arg(long)]
    robust_device: bool,
    /// Do not ask the driver to preserve NaNs and infinities, for a device without VK_KHR_shader_float_controls
    #[arg(long)]
    no_float_controls: bool,
    /// Leave out names
    #[arg(long)]
    strip: bool,
    /// The options serve other targets and shaders too, so it is no error if this one cannot obey them
    #[arg(long, hide = true)]
    pub shared_options: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Convention {
    /// A location for each varying, buffers with members, and bindings that do not depend on use
    Engine,
    /// Locations, constants and bindings by FXC's registers
    Direct3d,
}

#[derive(Clone, Debug)]
enum UavFormat {
    All(UavFormats),
    One(Selector, ImageFormat),
}

fn binding(text: &str) -> Parsed<(Selector, Slot)> {
    let form = "write a register (b, t, s, u or counter) or a name, then a set and a binding, as in t0=1:4";
    let (selector, slot) = text.split_once('=').ok_or(form)?;
    let (set, binding) = slot.split_once(':').unwrap_or(("0", slot));
    let [set, binding] = [set, binding].map(|number| number.parse().map_err(|_| form));
    Ok((selector.parse()?, Slot { set: set?, binding: binding? }))
}

fn uav_format(text: &str) -> Parsed<UavFormat> {
    match (text, text.split_once('=')) {
        ("declared", _) => Ok(UavFormat::All(UavFormats::Declared)),
        ("unknown", _) => Ok(UavFormat::All(UavFormats::Unknown)),
        (_, Some((selector, format))) => Ok(UavFormat::One(selector.parse()?, format.parse()?)),
        (_, None) => {
            Err("write a UAV and a format, as in u0=rgba16f; or declared, or unknown".into())
        }
    }
}

/// It goes into source text in MSL and WGSL.
fn identifier(text: &str) -> Parsed<String> {
    let is_valid = text.starts_with(|it: char| !it.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_valid.then(|| text.into()).ok_or("write letters, digits and _, with no digit first".into())
}

fn feature(text: &str) -> Parsed<Features> {
    let spelling = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    let all = || Features::all().iter_names();
    all().find(|(name, _)| spelling(name) == spelling(text)).map(|it| it.1).ok_or_else(|| {
        format!("the features are {}", Vec::from_iter(all().map(|it| spelling(it.0))).join(", "))
    })
}

impl InterfaceOptions {
    pub fn spirv_options(&self) -> spirv::Options {
        let mut options = spirv::Options::default();
        options.layout.explicit.clone_from(&self.bind);
        options.layout.shifts.clone_from(&self.shift);
        options.layout.preset = self.preset;
        options.layout.push_constants.clone_from(&self.push_constants);
        options.layout.combined_samplers = self.combined_samplers;
        options.layout.is_shared = self.shared_options;
        options.first_binding = self.first_binding.unwrap_or(0);
        for format in self.uav_format.iter().cloned() {
            match format {
                UavFormat::All(formats) => options.uav_formats = formats,
                UavFormat::One(selector, format) => options.formats.push((selector, format)),
            }
        }
        options.entry_point.clone_from(&self.entry_name);
        options.missing.extend(self.missing.iter().copied());
        options.missing.extend(self.no_float_controls.then_some(Features::FLOAT_CONTROLS));
        (options.flip_y, options.remap_depth) = (self.flip_y, self.remap_depth);
        options.conventions = self.conventions.map(|it| match it {
            Convention::Engine => Conventions::Engine,
            Convention::Direct3d => Conventions::Direct3d,
        });
        options.robust_device = self.robust_device;
        options.strip_debug = self.strip;
        options
    }

    /// A misspelt name would otherwise leave the resource as it is, silently.
    pub fn check_names(&self, shader: &Shader) -> Result {
        let formats = self.uav_format.iter().filter_map(|format| match format {
            UavFormat::One(selector, _) => Some(("--uav-format", selector)),
            UavFormat::All(_) => None,
        });
        let pushed = self.push_constants.iter().map(|selector| ("--push-constants", selector));
        let is_for_shader = |it: &Selector| {
            !self.shared_options && it.stage.is_none_or(|it| it == shader.profile().stage)
        };
        match formats.chain(pushed).find(|(_, it)| is_for_shader(it) && !shader.declares(it)) {
            Some((flag, Selector { resource, .. })) => Err(refusal(format!(
                "{flag} names `{resource}`, which the shader does not declare"
            ))),
            None => Ok(()),
        }
    }

    /// Each flag that is given, with the targets that obey it.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &'static [Reader])> {
        use Reader::*;
        const ALL: &[Reader] = &[Vulkan, VulkanGlsl, OpenGl, Metal, WebGpu];
        let has_preset = |preset| self.preset == Some(preset);
        #[rustfmt::skip]
        let flags: [(_, _, &[Reader]); 16] = [
            ("--bind",              !self.bind.is_empty(),         ALL),
            ("--shift",             !self.shift.is_empty(),        ALL),
            ("--preset sdl",        has_preset(Preset::Sdl),       &[Vulkan, VulkanGlsl, Metal]),
            ("--preset webgpu",     has_preset(Preset::WebGpu),    &[Vulkan, VulkanGlsl, WebGpu]),
            ("--first-binding",     self.first_binding.is_some(),  ALL),
            ("--push-constants",    self.push_constants.is_some(), &[Vulkan, VulkanGlsl]),
            ("--combined-samplers", self.combined_samplers,        &[Vulkan, VulkanGlsl, OpenGl, Metal]),
            ("--uav-format",        !self.uav_format.is_empty(),   &[Vulkan, VulkanGlsl, OpenGl, WebGpu]),
            ("--entry-name",        self.entry_name.is_some(),     &[Vulkan, Metal, WebGpu]),
            ("--missing",           !self.missing.is_empty(),      ALL),
            ("--flip-y",            self.flip_y,                   ALL),
            ("--remap-depth",       self.remap_depth,              ALL),
            ("--conventions",       self.conventions.is_some(),    ALL),
            ("--robust-device",     self.robust_device,            ALL),
            ("--no-float-controls", self.no_float_controls,        ALL),
            ("--strip",             self.strip,                    ALL),
        ];
        flags.into_iter().filter(|it| it.1).map(|(flag, _, readers)| (flag, readers))
    }
}

/// What takes a target's output. GLSL for Vulkan can do more than that for OpenGL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Direct3d,
    Vulkan,
    VulkanGlsl,
    OpenGl,
    Metal,
    WebGpu,
    Llvm,
}

impl Reader {
    pub fn of(target: OutputFormat, is_vulkan_glsl: bool) -> Reader {
        match target {
            OutputFormat::Dxbc | OutputFormat::Asm | OutputFormat::Hlsl => Reader::Direct3d,
            OutputFormat::Spirv => Reader::Vulkan,
            OutputFormat::Glsl if is_vulkan_glsl => Reader::VulkanGlsl,
            OutputFormat::Glsl => Reader::OpenGl,
            OutputFormat::Msl => Reader::Metal,
            OutputFormat::Wgsl => Reader::WebGpu,
            OutputFormat::Amdgpu => Reader::Llvm,
        }
    }
}
