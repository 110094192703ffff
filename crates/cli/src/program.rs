//! The `ferrofx` program: its command line and its verbs.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use ferrofx::{CompileFlags, Message, MessageKind, Options, Severity};

use crate::extras::Extras;
use crate::files::{self, Outputs};
use crate::job::Job;
use crate::output_format::OutputFormat;
use crate::pair::PairStage;
use crate::report::Format;
use crate::{COMPILER, Result, build, depfile, dxc, isa, lsp, reflect};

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
    #[command(flatten)]
    extras: Extras,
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
    /// Take DXC's command line; -help lists its options
    #[command(disable_help_flag = true)]
    Dxc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<OsString>,
    },
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp {
        /// Ignored; some editors always pass it
        #[arg(long)]
        stdio: bool,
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
        Some(Verb::Dxc { words }) => return dxc::main(words.iter().cloned()),
        Some(Verb::Lsp { .. }) => return lsp::main(),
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
    let Arguments { input: Some(path), output, job, extras, .. } = arguments else { return Ok(()) };
    let job = &job.clone().writing_to(output.as_deref().unwrap_or(Path::new("")));
    let (input, mut includes) = (read_input(path, job, job.target())?, job.file_includes(path));
    let made = job.run(path, &input, &mut includes, extras.need_layout())?;
    arguments.message_format.print(&made.messages);
    let inputs = files::inputs(path, &includes);
    let mut outputs = Outputs::new(&inputs);
    for (path, bytes) in extras.paths().zip(extras.contents(job, &made.value)?) {
        outputs.add(path, &bytes)?;
    }
    if let Some(output) = output {
        let names: Vec<_> = match job.stage {
            None if job.is_pair() => PairStage::BOTH.map(|stage| stage.output(output)).into(),
            _ => vec![output.clone()],
        };
        names.iter().zip(&made.value.codes).try_for_each(|(name, code)| outputs.add(name, code))?;
        if let Some(depfile) = &arguments.depfile {
            outputs.add(depfile, depfile::rule(&names, &inputs)?.as_bytes())?;
        }
    } else if extras.paths().next().is_none() {
        if job.makes_text() {
            return made.value.codes.iter().try_for_each(files::print);
        }
        if std::io::stderr().is_terminal() {
            let note = Message::new(Severity::Note, "no errors; give -o FILE to keep the result");
            arguments.message_format.print(&[note]);
        }
    }
    outputs.commit()
}

fn reflect(path: &Path, job: &Job, as_json: bool, format: Format) -> Result {
    let input = read_input(path, job, job.target())?;
    let run =
        |job: &Job, wants_layout| job.run(path, &input, &mut job.file_includes(path), wants_layout);
    let mut for_direct3d = job.clone();
    for_direct3d.target = Some(OutputFormat::Dxbc);
    // Not every shader for another target has bytecode, and not all bytecode can be lifted for its layout.
    let (bytecode, own) = match job.target() {
        OutputFormat::Dxbc | OutputFormat::Asm | OutputFormat::Hlsl => {
            (Some(run(&for_direct3d, false)?), run(job, true).ok())
        }
        _ => (run(&for_direct3d, false).ok(), Some(run(job, true)?)),
    };
    format.print(own.as_ref().or(bytecode.as_ref()).map_or(&[], |made| &made.messages));
    let direct3d = match bytecode.as_ref().map(|made| &made.value.codes[..]) {
        Some([only]) if ferrofx::container::is_function_library(only) => {
            let show = if as_json { reflect::library_json } else { reflect::library_tables };
            return files::print(show(&ferrofx::reflection::functions(only)?));
        }
        Some([only]) => Some(ferrofx::reflect(only)?),
        _ => None,
    };
    let show = if as_json { reflect::json } else { reflect::tables };
    files::print(show(direct3d.as_ref(), own.and_then(|made| made.value.layout).as_ref()))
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
