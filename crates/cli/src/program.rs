//! The `ferrofx` program: its command line and its verbs.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use ferrofx::{CompileFlags, Message, MessageKind, Options, Severity};

use crate::files::{self, Outputs};
use crate::job::Job;
use crate::output_format::OutputFormat;
use crate::report::Format;
use crate::{COMPILER, Result, build, depfile, isa, reflect};

/// Compiles HLSL to Direct3D bytecode, and HLSL or bytecode to SPIR-V and other targets
#[derive(Parser)]
#[command(name = "ferrofx", version, args_conflicts_with_subcommands = true)]
#[command(subcommand_negates_reqs = true, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    verb: Option<Verb>,
    /// HLSL or bytecode, told by content; - is standard input
    #[arg(required = true)]
    input: Option<PathBuf>,
    /// Where to write; without it, text is printed and a binary is only checked
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Also write the files that were read, as a rule for Make or Ninja
    #[arg(long, value_name = "FILE", requires = "output")]
    depfile: Option<PathBuf>,
    /// Ignored. A Ninja file changes it to run the command again when an include finds another file
    #[arg(long, hide = true)]
    include_digest: Option<String>,
    /// How to print errors and warnings
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t, global = true)]
    message_format: Format,
    #[command(flatten)]
    job: Job,
}

#[derive(Subcommand)]
enum Verb {
    /// Compile every shader and permutation of a manifest, on every core
    Build(build::Arguments),
    /// Show a shader's inputs, outputs, bindings and constants
    Reflect {
        /// HLSL or bytecode
        input: PathBuf,
        /// Print JSON, not tables
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        job: Job,
    },
    /// Show an AMD GPU's machine code for a shader, and the registers and memory that it takes
    Isa {
        /// HLSL or bytecode
        input: PathBuf,
        #[command(flatten)]
        arguments: isa::Arguments,
        #[command(flatten)]
        job: Job,
    },
    /// Turn a listing into bytecode
    Assemble {
        /// The listing
        input: PathBuf,
        /// Where to write
        #[arg(short, long)]
        output: PathBuf,
        /// Write even what Windows would refuse
        #[arg(long)]
        no_validation: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let format = arguments.message_format;
    let outcome = match &arguments.verb {
        None => compile(&arguments),
        Some(Verb::Build(arguments)) => build::run(arguments, format),
        Some(Verb::Reflect { input, json, job }) => reflect(input, job, *json, format),
        Some(Verb::Isa { input, arguments, job }) => isa(input, job, arguments, format),
        Some(Verb::Assemble { input, output, no_validation }) => {
            let flags =
                if *no_validation { CompileFlags::SKIP_VALIDATION } else { CompileFlags::empty() };
            assemble(input, output, flags, &arguments)
        }
        Some(Verb::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "ferrofx", &mut script);
            files::print(script)
        }
    };
    outcome.map_or_else(
        |error| {
            format.print(&error.messages);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Reads the input, and ends the program if the command line does not suit it.
fn read_input(path: &Path, job: &Job, target: OutputFormat) -> Result<Vec<u8>> {
    let misuse = |kind, text: &str| -> ! { Arguments::command().error(kind, text).exit() };
    let mut profiles = job.profile.iter().flat_map(|profile| profile.splitn(2, '+'));
    if let Some(error) = profiles.find_map(|profile| Options::new(profile).err())
        && let [Message { kind: MessageKind::UnknownProfile, text, help: Some(help), .. }] =
            &error.messages[..]
    {
        misuse(ErrorKind::InvalidValue, &format!("{text}; {help}"));
    }
    if let Some(text) = job.unobeyed_option(target) {
        misuse(ErrorKind::ArgumentConflict, &text);
    }
    let input = files::read(path)?;
    if job.lacks_profile(&input) {
        let text = format!(
            "'{}' is not bytecode, and HLSL needs a profile, as in -T ps_5_0",
            path.display()
        );
        misuse(ErrorKind::MissingRequiredArgument, &text);
    }
    Ok(input)
}

fn compile(arguments: &Arguments) -> Result {
    let Arguments { input: Some(path), job, message_format, .. } = arguments else { return Ok(()) };
    let job = &job.clone().writing_to(arguments.output.as_deref().unwrap_or(Path::new("")));
    let (input, mut includes) = (read_input(path, job, job.target())?, job.file_includes(path));
    let (mut made, mut messages) = (Vec::new(), Vec::new());
    for stage in job.stages() {
        let output = stage.run(path, &input, &mut includes)?;
        // The two stages of a pair have the warnings of their source in common.
        let own = Vec::from_iter(output.messages.into_iter().filter(|it| !messages.contains(it)));
        messages.extend(own);
        made.push((stage.stage.filter(|_| job.stage.is_none()), output.value));
    }
    message_format.print(&messages);
    let Some(output) = &arguments.output else {
        if job.makes_text() {
            return made.into_iter().try_for_each(|(_, text)| files::print(text));
        }
        if std::io::stderr().is_terminal() {
            message_format.print(&[Message::new(
                Severity::Note,
                "no errors; give -o FILE to keep the result",
            )]);
        }
        return Ok(());
    };
    let inputs = files::inputs(path, &includes);
    let mut outputs = Outputs::new(&inputs);
    let mut rules = String::new();
    for (stage, bytes) in made {
        let output = stage.map_or_else(|| output.clone(), |stage| stage.output(output));
        outputs.add(&output, &bytes)?;
        if arguments.depfile.is_some() {
            rules += &depfile::rule(&output, &inputs)?;
        }
    }
    if let Some(depfile) = &arguments.depfile {
        outputs.add(depfile, rules.as_bytes())?;
    }
    outputs.commit()
}

fn reflect(path: &Path, job: &Job, as_json: bool, format: Format) -> Result {
    let (input, mut for_direct3d) = (read_input(path, job, job.target())?, job.clone());
    for_direct3d.target = Some(OutputFormat::Dxbc);
    let bytecode = for_direct3d.run(path, &input, &mut job.file_includes(path))?;
    format.print(&bytecode.messages);
    let (reflection, places) = (ferrofx::reflect(&bytecode.value)?, job.places(path, &input)?);
    let show = if as_json { reflect::json } else { reflect::tables };
    files::print(show(&reflection, &places))
}

fn isa(path: &Path, job: &Job, arguments: &isa::Arguments, format: Format) -> Result {
    let shader = job.portable(path, &read_input(path, job, OutputFormat::Amdgpu)?)?;
    format.print(&shader.messages);
    files::print(arguments.report(&shader.value, job.targets.gpu())?)
}

fn assemble(path: &Path, output: &Path, flags: CompileFlags, arguments: &Arguments) -> Result {
    let (name, text) = (path.to_string_lossy(), files::read(path)?);
    let mut includes = arguments.job.file_includes(path);
    let made = COMPILER.assemble(arguments.job.source(&name, &text, &mut includes), flags)?;
    arguments.message_format.print(&made.messages);
    files::write(output, &made.value, &files::inputs(path, &includes))
}
