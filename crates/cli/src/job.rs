//! One compile of the `ferrofx` program: its options, and its way to bytes.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ferrofx::spirv::{self, Binding, BindingMap, Register, RegisterClass, Slot};
use ferrofx::{
    BytecodeOptions, CompileFlags, Dialect, FileIncludes, ListingOptions, Options, Output,
    Severity, Shader, Source, TextureType,
};

use crate::output_format::OutputFormat;
use crate::targets::{BoundResource, TargetOptions};
use crate::{COMPILER, Result, refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum StopAfter {
    /// The source after the preprocessor
    Preprocessed,
    /// The optimised IR
    Ir,
}

#[derive(Clone, Debug, Args)]
pub struct Job {
    /// The stage and shader model, such as ps_5_0; HLSL needs one
    #[arg(short = 'T', long)]
    pub profile: Option<String>,
    /// The function to compile
    #[arg(short = 'E', long, default_value = "main")]
    pub entry: String,
    /// Define a macro; the value is 1 unless given
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for includes here too
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// What to make; unless given, what the output's extension stands for, or else dxbc
    #[arg(long, value_enum)]
    pub target: Option<OutputFormat>,
    /// Stop at an earlier stage, and print that
    #[arg(long, value_enum, value_name = "STAGE")]
    emit: Option<StopAfter>,
    #[command(flatten)]
    switches: Switches,
    #[command(flatten)]
    spirv: SpirvOptions,
    #[command(flatten)]
    pub targets: TargetOptions,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "HLSL")]
struct Switches {
    /// The dialect: fxc, 2016, 2017, 2018, 2021 or 202x; unless given, fxc up to model 5.1 and then 2021
    #[arg(long, value_name = "DIALECT", value_parser = dialect)]
    hlsl: Option<Dialect>,
    /// Put source lines in SPIR-V (fxc: /Zi)
    #[arg(short = 'g', long)]
    debug: bool,
    /// Fail on any warning that FXC gives too (/WX)
    #[arg(long)]
    deny_warnings: bool,
    /// Pack matrices by rows (/Zpr)
    #[arg(long)]
    row_major: bool,
    /// Refuse Direct3D 9's syntax (/Ges)
    #[arg(long)]
    strict: bool,
    /// Allow Direct3D 9's syntax in later models (/Gec)
    #[arg(long, conflicts_with = "strict")]
    compatible: bool,
    /// Keep to IEEE 754 everywhere (/Gis)
    #[arg(long)]
    ieee: bool,
    /// Make `half` and the `min16` types 16 bits wide, and allow `float16_t`, `int16_t` and `uint16_t`; from model 6.2
    #[arg(long = "enable-16bit-types")]
    enable_16bit_types: bool,
    /// Any other D3DCOMPILE_ flags
    #[arg(long, value_name = "HEX", value_parser = hexadecimal)]
    flags: Option<u32>,
}

#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "SPIR-V")]
struct SpirvOptions {
    /// Bind a register, as in t0=1:4 or u2,space1=0:7; with any, all need one
    #[arg(long, value_name = "REGISTER=SET:BINDING", value_parser = binding)]
    bind: Vec<Binding>,
    /// Add this to every default binding
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "bind")]
    first_binding: u32,
    /// Leave range checks to the device's robustness features
    #[arg(long)]
    robust_device: bool,
    /// Do not ask the driver to preserve NaNs and infinities, for a device without VK_KHR_shader_float_controls
    #[arg(long)]
    no_float_controls: bool,
    /// What a sampler of Direct3D 9 bytecode holds, as in 0=cube; also volume, shadow or projected
    #[arg(long, value_name = "N=KIND", value_parser = sampler)]
    sampler: Vec<(usize, SamplerKind)>,
    /// Leave out names
    #[arg(long)]
    strip: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum SamplerKind {
    Cube,
    Volume,
    Shadow,
    Projected,
}

fn sampler(text: &str) -> std::result::Result<(usize, SamplerKind), &'static str> {
    let parse = || {
        let (number, kind) = text.split_once('=')?;
        let number =
            number.parse().ok().filter(|&it| it < BytecodeOptions::default().samplers.len())?;
        Some((number, SamplerKind::from_str(kind, false).ok()?))
    };
    parse().ok_or("write a sampler from 0 to 15, then =cube, =volume, =shadow or =projected")
}

fn dialect(text: &str) -> std::result::Result<Dialect, &'static str> {
    Dialect::parse(text).ok_or("write fxc, 2016, 2017, 2018, 2021 or 202x")
}

fn hexadecimal(text: &str) -> std::result::Result<u32, std::num::ParseIntError> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16)
}

fn binding(text: &str) -> std::result::Result<Binding, &'static str> {
    let parse = || {
        let (register, slot) = text.split_once('=')?;
        let (register, space) = register.split_once(",space").unwrap_or((register, "0"));
        let (set, binding) = slot.split_once(':')?;
        let (letters, index) = register.split_at(register.find(|it: char| it.is_ascii_digit())?);
        let class = match letters {
            "b" => RegisterClass::Constants,
            "t" => RegisterClass::Resource,
            "s" => RegisterClass::Sampler,
            "u" => RegisterClass::Uav,
            "counter" => RegisterClass::Counter,
            _ => return None,
        };
        let register = Register { class, space: space.parse().ok()?, index: index.parse().ok()? };
        Some(Binding::new(
            register,
            Slot { set: set.parse().ok()?, binding: binding.parse().ok()? },
        ))
    };
    parse().ok_or("write a register (b, t, s, u or counter), a set and a binding, as in t0=1:4")
}

impl Switches {
    fn flags(&self) -> CompileFlags {
        let mut flags = CompileFlags::from_bits_retain(self.flags.unwrap_or(0));
        let named = [
            (self.debug, CompileFlags::DEBUG),
            (self.deny_warnings, CompileFlags::WARNINGS_ARE_ERRORS),
            (self.row_major, CompileFlags::PACK_MATRIX_ROW_MAJOR),
            (self.strict, CompileFlags::ENABLE_STRICTNESS),
            (self.compatible, CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY),
            (self.ieee, CompileFlags::IEEE_STRICTNESS),
            (self.enable_16bit_types, CompileFlags::ENABLE_16BIT_TYPES),
        ];
        flags.extend(named.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)));
        flags
    }
}

impl SpirvOptions {
    fn bytecode_options(&self) -> BytecodeOptions {
        let mut options = BytecodeOptions::default();
        for &(number, kind) in &self.sampler {
            let sampler = &mut options.samplers[number];
            match kind {
                SamplerKind::Cube => sampler.texture = TextureType::Cube,
                SamplerKind::Volume => sampler.texture = TextureType::Volume,
                SamplerKind::Shadow => sampler.shadow = true,
                SamplerKind::Projected => sampler.projected = true,
            }
        }
        options
    }

    fn options(&self) -> spirv::Options {
        let (mut options, mut map) = (spirv::Options::default(), BindingMap::default());
        map.bindings.clone_from(&self.bind);
        options.bindings = (!self.bind.is_empty()).then_some(map);
        options.first_binding = self.first_binding;
        options.robust_device = self.robust_device;
        options.missing.set(ferrofx::spirv::Features::FLOAT_CONTROLS, self.no_float_controls);
        options.strip_debug = self.strip;
        options
    }
}

impl Job {
    pub fn target(&self) -> OutputFormat {
        self.target.unwrap_or_default()
    }

    /// Lets the output's name choose the target, unless an option has.
    pub fn writing_to(mut self, output: &Path) -> Job {
        self.target = self.target.or_else(|| OutputFormat::of_file(output));
        self
    }

    pub fn makes_text(&self) -> bool {
        self.emit.is_some() || !matches!(self.target(), OutputFormat::Dxbc | OutputFormat::Spirv)
    }

    pub fn lacks_profile(&self, input: &[u8]) -> bool {
        self.profile.is_none()
            && self.emit != Some(StopAfter::Preprocessed)
            && !ferrofx::is_bytecode(input)
    }

    pub fn file_includes(&self, path: &Path) -> FileIncludes {
        FileIncludes::new(path).search(&self.includes)
    }

    pub fn run(
        &self,
        path: &Path,
        input: &[u8],
        includes: &mut FileIncludes,
    ) -> Result<Output<Vec<u8>>> {
        let name = path.to_string_lossy();
        let source = (!ferrofx::is_bytecode(input)).then(|| self.source(&name, input, includes));
        match (self.emit, self.target()) {
            (Some(StopAfter::Preprocessed), _) => {
                self.preprocessed(source.ok_or_else(|| refusal("bytecode has no source"))?)
            }
            (Some(StopAfter::Ir), _) => {
                self.shader(source, input)?.and_then(|ir| Ok(ir.to_string().into()))
            }
            (None, OutputFormat::Dxbc) => self.bytecode(source, input),
            (None, OutputFormat::Asm) => {
                self.bytecode(source, input)?.and_then(|code| listing(&code))
            }
            (None, target) => self.shader(source, input)?.and_then(|shader| {
                Ok(self.targets.translate(&shader, target, self.spirv.options())?.bytes)
            }),
        }
    }

    pub fn source<'a>(
        &self,
        name: &'a str,
        text: &'a [u8],
        includes: &'a mut FileIncludes,
    ) -> Source<'a> {
        let defines = self.defines.iter().map(|text| crate::define(text));
        Source::new(name, text).defines(defines).includes(includes)
    }

    fn options(&self) -> Result<Options> {
        let profile =
            self.profile.as_ref().ok_or_else(|| refusal("HLSL needs a profile, such as ps_5_0"))?;
        let mut options = Options::new(profile)?.entry(&self.entry).flags(self.switches.flags());
        options.dialect = self.switches.hlsl;
        options.advice = true;
        options.derivative_group = self.targets.derivative_group();
        Ok(options)
    }

    /// Without a profile, the predefined macros are those of `ps_5_0`.
    fn preprocessed(&self, source: Source<'_>) -> Result<Output<Vec<u8>>> {
        let profile = self.profile.clone().or_else(|| Some("ps_5_0".into()));
        without_errors(
            COMPILER.preprocess_for(source, &Job { profile, ..self.clone() }.options()?)?,
        )
    }

    fn bytecode(&self, source: Option<Source<'_>>, input: &[u8]) -> Result<Output<Vec<u8>>> {
        match source {
            Some(source) => COMPILER.compile(source, &self.options()?),
            // Listing it reads all of it, so a damaged file is not passed on.
            None => listing(input).map(|_| input.to_vec().into()),
        }
    }

    fn shader(&self, source: Option<Source<'_>>, input: &[u8]) -> Result<Output<Shader>> {
        match source {
            Some(source) => COMPILER.shader(source, &self.options()?),
            None => COMPILER.lift(input, &self.spirv.bytecode_options()).map(Output::from),
        }
    }

    /// The input as a shader for a target other than Direct3D's own.
    pub fn portable(&self, path: &Path, input: &[u8]) -> Result<Output<Shader>> {
        let (name, mut includes) = (path.to_string_lossy(), self.file_includes(path));
        let source =
            (!ferrofx::is_bytecode(input)).then(|| self.source(&name, input, &mut includes));
        self.shader(source, input)
    }

    /// Where the target binds each resource, unless it keeps Direct3D's registers.
    pub fn places(&self, path: &Path, input: &[u8]) -> Result<Vec<BoundResource>> {
        if matches!(self.target(), OutputFormat::Dxbc | OutputFormat::Asm) {
            return Ok(Vec::new());
        }
        let shader = self.portable(path, input)?.value;
        Ok(self.targets.translate(&shader, self.target(), self.spirv.options())?.places)
    }
}

fn listing(bytecode: &[u8]) -> Result<Vec<u8>> {
    Ok(ferrofx::disassemble(bytecode, &ListingOptions::default())?.into())
}

pub fn preprocess(source: Source<'_>) -> Result<Output<Vec<u8>>> {
    without_errors(COMPILER.preprocess(source)?)
}

/// A build must not go on with a text that came with errors.
fn without_errors(output: Output<Vec<u8>>) -> Result<Output<Vec<u8>>> {
    match output.messages.iter().any(|message| message.severity == Severity::Error) {
        true => Err(output.messages.into()),
        false => Ok(output),
    }
}
