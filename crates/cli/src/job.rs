//! One compile of the `ferrofx` program: its options, and its way to bytes.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ferrofx::{
    BytecodeOptions, CompileFlags, Dialect, FileIncludes, ListingOptions, Options, Output,
    Severity, Shader, Source, TextureType,
};

use crate::output_format::OutputFormat;
use crate::pair::PairStage;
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
    /// The stage and shader model, such as ps_5_0, or a linked pair such as vs_5_0+ps_5_0; HLSL needs one
    #[arg(short = 'T', long)]
    pub profile: Option<String>,
    /// The function to compile, or those of a pair, as in VS+PS
    #[arg(short = 'E', long, default_value = "main")]
    pub entry: String,
    /// Write only this stage of a pair, to the output's own name
    #[arg(long, value_enum)]
    pub stage: Option<PairStage>,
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
    /// What a sampler of Direct3D 9 bytecode holds, as in 0=cube; also volume, shadow or projected
    #[arg(long, value_name = "N=KIND", value_parser = sampler)]
    sampler: Vec<(usize, SamplerKind)>,
    /// The options serve other targets too, so it is no error if this one cannot obey them
    #[arg(long, hide = true)]
    shared_options: bool,
    #[command(flatten)]
    switches: Switches,
    #[command(flatten)]
    pub targets: TargetOptions,
}

/// HLSL or bytecode. A pair reads it twice.
struct Input<'a> {
    name: &'a str,
    bytes: &'a [u8],
    includes: &'a mut FileIncludes,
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

    /// The jobs that each make one output: the two stages of a pair, or else this one.
    pub fn stages(&self) -> Vec<Job> {
        match self.stage.is_none() && self.is_pair() {
            true => PairStage::BOTH.map(|it| Job { stage: Some(it), ..self.clone() }).into(),
            false => vec![self.clone()],
        }
    }

    pub fn is_pair(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.contains('+'))
    }

    /// What is wrong, if the command line has an option that its one target cannot obey.
    pub fn unobeyed_option(&self, target: OutputFormat) -> Option<String> {
        let flags = self.targets.unobeyed(&[target]);
        let flag = flags.first().filter(|_| !self.shared_options && self.emit.is_none())?;
        Some(format!("the target {} cannot obey {flag}", target.name()))
    }

    /// Makes one output, so a pair must have been split by [`stages`](Self::stages).
    pub fn run(
        &self,
        path: &Path,
        input: &[u8],
        includes: &mut FileIncludes,
    ) -> Result<Output<Vec<u8>>> {
        let input = &mut Input { name: &path.to_string_lossy(), bytes: input, includes };
        match (self.emit, self.target()) {
            (Some(StopAfter::Preprocessed), _) => {
                self.preprocessed(self.hlsl(input).ok_or_else(|| refusal("bytecode has no source"))?)
            }
            (Some(StopAfter::Ir), _) => {
                self.shader(input)?.and_then(|ir| Ok(ir.to_string().into()))
            }
            (None, OutputFormat::Dxbc) => self.bytecode(input),
            (None, OutputFormat::Asm) => self.bytecode(input)?.and_then(|code| listing(&code)),
            (None, target) => self
                .shader(input)?
                .and_then(|shader| Ok(self.targets.translate(&shader, target)?.bytes)),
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

    fn options(&self, stage: Option<PairStage>) -> Result<Options> {
        let profile =
            self.profile.as_ref().ok_or_else(|| refusal("HLSL needs a profile, such as ps_5_0"))?;
        let parts = stage.map(|it| it.part_of(profile).zip(it.part_of(&self.entry)));
        let (profile, entry) = parts.unwrap_or(Some((profile, &self.entry))).ok_or_else(|| {
            refusal("a pair has two profiles and two entry points, as in -T vs_5_0+ps_5_0 -E VS+PS")
        })?;
        let mut options = Options::new(profile)?.entry(entry).flags(self.switches.flags());
        options.dialect = self.switches.hlsl;
        options.advice = true;
        options.derivative_group = self.targets.derivative_group();
        Ok(options)
    }

    /// Without a profile, the predefined macros are those of `ps_5_0`.
    fn preprocessed(&self, source: Source<'_>) -> Result<Output<Vec<u8>>> {
        let profile = self.profile.clone().or_else(|| Some("ps_5_0".into()));
        without_errors(
            COMPILER.preprocess_for(source, &Job { profile, ..self.clone() }.options(self.stage)?)?,
        )
    }

    fn hlsl<'a>(&self, input: &'a mut Input<'_>) -> Option<Source<'a>> {
        (!ferrofx::is_bytecode(input.bytes))
            .then(|| self.source(input.name, input.bytes, input.includes))
    }

    fn bytecode(&self, input: &mut Input<'_>) -> Result<Output<Vec<u8>>> {
        if self.is_pair() {
            self.stage.ok_or_else(needs_stage)?;
            let [vertex, pixel] = self.linked(input)?;
            vertex.value.check_registers(&pixel.value)?;
        }
        let bytes = input.bytes;
        match self.hlsl(input) {
            Some(source) => COMPILER.compile(source, &self.options(self.stage)?),
            // Listing it reads all of it, so a damaged file is not passed on.
            None => listing(bytes).map(|_| bytes.to_vec().into()),
        }
    }

    fn shader(&self, input: &mut Input<'_>) -> Result<Output<Shader>> {
        if self.is_pair() {
            let [vertex, pixel] = self.linked(input)?;
            return match self.stage {
                Some(PairStage::Vs) => Ok(vertex),
                Some(PairStage::Ps) => Ok(pixel),
                None => Err(needs_stage()),
            };
        }
        let bytes = input.bytes;
        match self.hlsl(input) {
            Some(source) => COMPILER.shader(source, &self.options(self.stage)?),
            None => COMPILER.lift(bytes, &self.bytecode_options()).map(Output::from),
        }
    }

    fn linked(&self, input: &mut Input<'_>) -> Result<[Output<Shader>; 2]> {
        let mut compile = |stage| {
            let source = self.hlsl(input).ok_or_else(|| refusal("a pair is compiled from HLSL"))?;
            COMPILER.shader(source, &self.options(Some(stage))?)
        };
        let (mut vertex, mut pixel) = (compile(PairStage::Vs)?, compile(PairStage::Ps)?);
        ferrofx::link(&mut vertex.value, &mut pixel.value)?;
        Ok([vertex, pixel])
    }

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

    /// The input as a shader for a target other than Direct3D's own.
    pub fn portable(&self, path: &Path, input: &[u8]) -> Result<Output<Shader>> {
        let (name, includes) = (&path.to_string_lossy(), &mut self.file_includes(path));
        self.shader(&mut Input { name, bytes: input, includes })
    }

    /// Where the target binds each resource, unless it keeps Direct3D's registers.
    pub fn places(&self, path: &Path, input: &[u8]) -> Result<Vec<BoundResource>> {
        if matches!(self.target(), OutputFormat::Dxbc | OutputFormat::Asm) {
            return Ok(Vec::new());
        }
        let shader = self.portable(path, input)?.value;
        Ok(self.targets.translate(&shader, self.target())?.places)
    }
}

fn needs_stage() -> ferrofx::Error {
    refusal("this takes one stage of a pair: add --stage vs or --stage ps")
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
