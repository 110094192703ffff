//! One compile of the `ferrofx` program: its options, and its way to bytes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ferrofx::layout::Layout;
use ferrofx::{
    BytecodeOptions, CompileFlags, Dialect, FileIncludes, ListingOptions, Message, Options, Output,
    Profile, Severity, Shader, Source, TextureType,
};

use crate::output_format::OutputFormat;
use crate::pair::PairStage;
use crate::targets::TargetOptions;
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
    /// The function to compile, those of a pair, as in VS+PS, one shader of a DXIL library, or the name of a decompiled one [default: main]
    #[arg(short = 'E', long)]
    pub entry: Option<String>,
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
    #[command(flatten)]
    switches: Switches,
    #[command(flatten)]
    pub targets: TargetOptions,
}

/// What a job makes.
pub struct Compiled {
    /// For each of its [stages](Job::stages).
    pub codes: Vec<Vec<u8>>,
    /// That of all those stages, if it was asked for.
    pub layout: Option<Layout>,
}

/// The code of one stage, and its layout if that was asked for.
pub type Part = (Vec<u8>, Option<Layout>);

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
    /// Write debug information: the source, its lines and its variables (fxc: /Zi)
    #[arg(short = 'g', long)]
    debug: bool,
    /// Keep each statement and variable for a debugger to step through (/Od)
    #[arg(long)]
    steppable: bool,
    /// Fail on any warning that FXC gives too (/WX)
    #[arg(long)]
    deny_warnings: bool,
    /// Leave out the warnings with these codes, such as X3571
    #[arg(long, value_name = "CODE,..", value_delimiter = ',', value_parser = warning_code)]
    no_warn: Vec<u16>,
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

fn warning_code(text: &str) -> std::result::Result<u16, &'static str> {
    text.trim_start_matches(['X', 'x']).parse().map_err(|_| "write a code, such as X3571")
}

fn hexadecimal(text: &str) -> std::result::Result<u32, std::num::ParseIntError> {
    u32::from_str_radix(text.trim_start_matches("0x"), 16)
}

impl Switches {
    fn flags(&self) -> CompileFlags {
        let mut flags = CompileFlags::from_bits_retain(self.flags.unwrap_or(0));
        let named = [
            (self.debug, CompileFlags::DEBUG),
            (self.steppable, CompileFlags::SKIP_OPTIMIZATION),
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

    pub fn has_debug_information(&self) -> bool {
        self.switches.flags().contains(CompileFlags::DEBUG)
    }

    /// One for each output: the stages of a pair that it writes, or none for a single shader.
    pub fn stages(&self) -> Vec<Option<PairStage>> {
        match self.stage.is_none() && self.is_pair() {
            true => PairStage::BOTH.map(Some).into(),
            false => vec![self.stage],
        }
    }

    pub fn is_pair(&self) -> bool {
        self.profile.as_ref().is_some_and(|profile| profile.contains('+'))
    }

    /// What is wrong, if the command line has an option that its one target cannot obey.
    pub fn unobeyed_option(&self, target: OutputFormat) -> Option<String> {
        let flags = self.targets.unobeyed(&[target]);
        let flag = flags
            .first()
            .filter(|_| !self.targets.interface.shared_options && self.emit.is_none())?;
        Some(format!("the target {} cannot obey {flag}", target.name()))
    }

    pub fn run(
        &self,
        path: &Path,
        input: &[u8],
        includes: &mut FileIncludes,
        wants_layout: bool,
    ) -> Result<Output<Compiled>> {
        if wants_layout && self.emit.is_some() {
            return Err(refusal("with --emit there is no code, and so no layout"));
        }
        let input = &mut Input { name: &path.to_string_lossy(), bytes: input, includes };
        let parts = match self.emit {
            Some(StopAfter::Preprocessed) => {
                self.each_stage(|stage| self.preprocessed(input, stage))?
            }
            None if self.target().is_direct3d() => {
                if self.is_pair() {
                    let [vertex, pixel] = self.linked(input)?.value;
                    vertex.check_registers(&pixel)?;
                }
                self.each_stage(|stage| self.bytecode(input, stage, wants_layout))?
            }
            _ => self.shaders(input)?.and_then(|shaders| {
                shaders
                    .iter()
                    .map(|shader| self.translate(shader, input.bytes, wants_layout))
                    .collect()
            })?,
        };
        parts.and_then(|parts| {
            let (codes, layouts): (_, Vec<_>) = parts.into_iter().unzip();
            let mut layouts = layouts.into_iter().flatten();
            let layout = layouts.next().map(|first| layouts.try_fold(first, Layout::merge));
            Ok(Compiled { codes, layout: layout.transpose()? })
        })
    }

    fn each_stage<T>(
        &self,
        step: impl FnMut(Option<PairStage>) -> Result<Output<T>>,
    ) -> Result<Output<Vec<T>>> {
        in_turn(self.stages(), step)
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

    pub fn options(&self, stage: Option<PairStage>) -> Result<Options> {
        let profile =
            self.profile.as_ref().ok_or_else(|| refusal("HLSL needs a profile, such as ps_5_0"))?;
        let entry = self.entry.as_deref().unwrap_or("main");
        let parts = stage.map(|it| it.part_of(profile).zip(it.part_of(entry)));
        let (profile, entry) = parts.unwrap_or(Some((profile, entry))).ok_or_else(|| {
            refusal("a pair has two profiles and two entry points, as in -T vs_5_0+ps_5_0 -E VS+PS")
        })?;
        let mut options = Options::new(profile)?.entry(entry).flags(self.switches.flags());
        options.dialect = self.switches.hlsl;
        options.advice = true;
        options.silenced_warnings.clone_from(&self.switches.no_warn);
        options.derivative_group = self.targets.derivative_group();
        Ok(options)
    }

    /// Without a profile, the predefined macros are those of `ps_5_0`.
    fn preprocessed(
        &self,
        input: &mut Input<'_>,
        stage: Option<PairStage>,
    ) -> Result<Output<Part>> {
        let source = self.hlsl(input).ok_or_else(|| refusal("bytecode has no source"))?;
        let profile = self.profile.clone().or_else(|| Some("ps_5_0".into()));
        let options = Job { profile, ..self.clone() }.options(stage)?;
        Ok(without_errors(COMPILER.preprocess_for(source, &options)?)?.map(|text| (text, None)))
    }

    fn hlsl<'a>(&self, input: &'a mut Input<'_>) -> Option<Source<'a>> {
        (!ferrofx::is_bytecode(input.bytes))
            .then(|| self.source(input.name, input.bytes, input.includes))
    }

    fn bytecode(
        &self,
        input: &mut Input<'_>,
        stage: Option<PairStage>,
        wants_layout: bool,
    ) -> Result<Output<Part>> {
        let bytes = input.bytes;
        let made = match self.hlsl(input) {
            Some(source) if wants_layout => COMPILER
                .compile_with_layout(source, &self.options(stage)?)?
                .map(|(code, it)| (code, Some(it))),
            Some(source) => {
                COMPILER.compile(source, &self.options(stage)?)?.map(|code| (code, None))
            }
            None => {
                // Listing it reads all of it, so a damaged file is not passed on.
                if self.target() == OutputFormat::Dxbc {
                    listing(bytes)?;
                    self.check_model(bytes)?;
                }
                (bytes.to_vec(), wants_layout.then(|| Layout::of_bytecode(bytes)).transpose()?)
                    .into()
            }
        };
        match self.target() {
            OutputFormat::Asm => made.and_then(|(code, layout)| Ok((listing(&code)?, layout))),
            OutputFormat::Hlsl => {
                made.and_then(|(code, layout)| Ok((self.decompiled(&code, stage)?, layout)))
            }
            _ => Ok(made),
        }
    }

    fn decompiled(&self, bytecode: &[u8], stage: Option<PairStage>) -> Result<Vec<u8>> {
        let mut options = ferrofx::DecompileOptions::default();
        let entry = self.entry.as_deref();
        options.entry = entry.map(|all| stage.and_then(|it| it.part_of(all)).unwrap_or(all).into());
        options.bytecode = self.bytecode_options();
        Ok(ferrofx::decompile(bytecode, &options)?.text.into())
    }

    /// Bytecode is passed on as it is, which must not look like a conversion.
    fn check_model(&self, bytecode: &[u8]) -> Result<()> {
        let Some(wanted) = self.profile.as_deref().and_then(Profile::parse) else { return Ok(()) };
        match ferrofx::reflect(bytecode).map(|it| it.profile) {
            Ok(own) if own.version.0 != wanted.version.0 => Err(refusal(format!(
                "this is bytecode for {own}; to make {wanted} of it, use `--target hlsl` and compile that"
            ))),
            _ => Ok(()),
        }
    }

    fn translate(&self, shader: &Shader, input: &[u8], wants_layout: bool) -> Result<Part> {
        if self.emit == Some(StopAfter::Ir) {
            return Ok((shader.to_string().into(), None));
        }
        if !ferrofx::is_bytecode(input) {
            self.targets.interface.check_names(shader)?;
        }
        let (code, mut layout) = self.targets.translate(shader, self.target(), wants_layout)?;
        if let Some(layout) = layout.as_mut().filter(|_| ferrofx::is_bytecode(input)) {
            layout.add_members_from(input)?;
        }
        Ok((code, layout))
    }

    /// One for each of its [`stages`](Self::stages).
    fn shaders(&self, input: &mut Input<'_>) -> Result<Output<Vec<Shader>>> {
        if self.is_pair() {
            let is_wanted = |stage| self.stage.is_none_or(|only| only == stage);
            return Ok(self.linked(input)?.map(|both| {
                both.into_iter()
                    .zip(PairStage::BOTH)
                    .filter(|it| is_wanted(it.1))
                    .map(|it| it.0)
                    .collect()
            }));
        }
        let bytes = input.bytes;
        let shader = match self.hlsl(input) {
            Some(source) => COMPILER.shader(source, &self.options(self.stage)?)?,
            None if let Some(entry) = &self.entry => {
                COMPILER.lift_entry(bytes, entry, &self.bytecode_options())?.into()
            }
            None => COMPILER.lift(bytes, &self.bytecode_options())?.into(),
        };
        Ok(shader.map(|shader| vec![shader]))
    }

    fn linked(&self, input: &mut Input<'_>) -> Result<Output<[Shader; 2]>> {
        let compile = |stage| {
            let source = self.hlsl(input).ok_or_else(|| refusal("a pair is compiled from HLSL"))?;
            COMPILER.shader(source, &self.options(Some(stage))?)
        };
        in_turn(PairStage::BOTH, compile)?.and_then(|mut shaders| {
            let mut both = [shaders.remove(0), shaders.remove(0)];
            let [vertex, pixel] = &mut both;
            ferrofx::link(vertex, pixel)?;
            Ok(both)
        })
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
        self.shaders(&mut Input { name, bytes: input, includes })?.and_then(|mut shaders| {
            let only = shaders.pop().filter(|_| shaders.is_empty());
            only.ok_or_else(|| {
                refusal("this takes one stage of a pair: add --stage vs or --stage ps")
            })
        })
    }
}

/// Gathers the values and messages of some steps. Those of a pair have the warnings of their source in common.
fn in_turn<S, T>(
    stages: impl IntoIterator<Item = S>,
    mut step: impl FnMut(S) -> Result<Output<T>>,
) -> Result<Output<Vec<T>>> {
    let mut all = Output::from(Vec::new());
    for stage in stages {
        let Output { value, mut messages, .. } = step(stage)?;
        if !all.messages.is_empty() {
            let earlier: HashSet<_> = all.messages.iter().map(Message::to_string).collect();
            messages.retain(|message| !earlier.contains(&message.to_string()));
        }
        all.messages.extend(messages);
        all.value.push(value);
    }
    Ok(all)
}

fn listing(bytecode: &[u8]) -> Result<Vec<u8>> {
    Ok(ferrofx::disassemble_with(bytecode, &ListingOptions::default(), ferrofx::SourceLines::Text)?
        .into())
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
