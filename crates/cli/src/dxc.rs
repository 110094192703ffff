//! The `dxc` program, which scripts written for Microsoft's can call unchanged.
//!
//! `ferrofx::dxc` reads the arguments and compiles. This reads the input, and writes the outputs.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use ferrofx::dxc::{self, Arguments, Caller, Files, Outcome, Products, Task};
use ferrofx::{Error, Profile, Stage, Version, container, native_path};

use crate::files::{self, Outputs};
use crate::words::{self, output_path};
use crate::{COMPILER, Result, depfile, header, refusal};

/// What DXC exits with when a shader has an error: `E_FAIL`, of which only Windows keeps more than the last byte, 5.
const SHADER_ERROR: i32 = 0x8000_4005_u32 as i32;

pub fn main(words: impl Iterator<Item = OsString>) -> ExitCode {
    match run(words) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => std::process::exit(SHADER_ERROR),
        Err(error) => {
            report(&format!(
                "dxc failed : {}",
                Outcome::failure(error, &Arguments::default()).messages
            ));
            ExitCode::FAILURE
        }
    }
}

fn report(text: &str) {
    // There is nowhere left to report a failure to report.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Returns whether the shader was free of errors.
fn run(words: impl Iterator<Item = OsString>) -> Result<bool> {
    let (words, mut inputs) = words::expand(words)?;
    let as_text =
        |word: OsString| word.into_string().map_err(|it| refusal(format!("{it:?} is not UTF-8")));
    let words = words.into_iter().map(as_text).collect::<Result<Vec<_>>>()?;
    let mut arguments = Arguments::parse(words.iter().map(String::as_str), Caller::Program)?;
    let input = match (arguments.task, &arguments.input) {
        (Task::Help, _) => return files::print(dxc::help()).map(|()| true),
        (Task::Version, _) => return files::print(version()).map(|()| true),
        (_, None) => return Err(refusal("no input file; -help lists the options")),
        (_, Some(input)) => input.clone(),
    };
    if arguments.wants_wide_text {
        return Err(Error::not_implemented("-encoding other than utf8, on the command line"));
    }
    promote_profile(&mut arguments);
    let names = input.split(|letter| letter == ';' && arguments.task == Task::Link);
    let mut sources: Vec<_> = names.map(native_path).collect();
    let mut outcome = make(&arguments, &sources)?;

    let paths = &arguments.paths;
    let added = [&paths.set_private, &paths.set_root_signature, &paths.verify_root_signature];
    let read = outcome.includes.iter().chain(added.into_iter().flatten());
    sources.extend(read.map(|name| native_path(name.strip_prefix("./").unwrap_or(name))));
    inputs.extend(sources.iter().cloned());
    if arguments.shows_includes {
        files::print(outcome.include_report())?;
    }
    report(&outcome.messages);
    if let Some(path) = &paths.messages {
        files::write(&output_path(path.into()), outcome.messages.as_bytes(), &inputs)?;
    }
    let Some(products) = outcome.products.take() else { return Ok(false) };
    if paths.debug.is_some() && products.object.is_some() && products.pdb.is_none() {
        return Err(refusal("-Fd has no debug information to write; compile with -Zi or -Zs"));
    } else if arguments.wants_debug_information && arguments.task == Task::Link {
        report("note: linked code has no sources, lines or variables; the libraries keep theirs\n");
    }
    save(&arguments, &products, &sources, &inputs).map(|()| true)
}

/// Build systems look for the number after the library's name.
fn version() -> String {
    let library = if cfg!(windows) { "dxcompiler.dll" } else { "libdxcompiler.so" };
    let (major, minor) = dxc::VERSION;
    format!(
        "{library}: {major}.{minor} - {major}.{minor}.0.0 (ferrofx {})\n",
        env!("CARGO_PKG_VERSION")
    )
}

/// DXC's program, unlike its library, takes the profiles of shader models 4 and 5 to mean 6.0.
fn promote_profile(arguments: &mut Arguments) {
    if let Some(Profile { stage, version: Version(4 | 5, _), .. }) =
        arguments.profile.as_deref().and_then(Profile::parse)
        && stage != Stage::Effect
    {
        report(
            "warning: this profile stands for shader model 6.0; `ferrofx` and `fxc` compile for earlier ones\n",
        );
        arguments.profile = Some(format!("{}_6_0", stage.prefix()));
    }
}

fn make(arguments: &Arguments, sources: &[PathBuf]) -> Result<Outcome> {
    let contents = sources.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
    Ok(match arguments.task {
        Task::Link => {
            let libraries: Vec<_> = contents.iter().map(Vec::as_slice).collect();
            dxc::link(&COMPILER, arguments, &libraries, &mut Files)
        }
        Task::Compile | Task::Preprocess | Task::ListDependencies
            if !container::is_container(&contents[0]) =>
        {
            dxc::compile(&COMPILER, arguments, &contents[0], &mut Files)
        }
        Task::Compile | Task::ReadBinary => dxc::repackage(arguments, &contents[0], &mut Files),
        _ => return Err(refusal("the input is compiled already")),
    })
}

/// `sources` are what the result depends on, and `inputs` what no output may replace.
fn save(arguments: &Arguments, made: &Products, sources: &[PathBuf], inputs: &[PathBuf]) -> Result {
    let (paths, mut outputs, mut printed) = (&arguments.paths, Outputs::new(inputs), Vec::new());
    // A file without a name of its own is named after another.
    let or_beside = |path: &Option<String>, other: &Path, extension| match path {
        Some(path) => output_path(path.into()),
        None => other.with_extension(extension),
    };
    if arguments.writes_dependencies || arguments.task == Task::ListDependencies {
        let target = paths.object.as_ref().or(paths.header.as_ref());
        let target = target.map_or(sources[0].clone(), |path| output_path(path.into()));
        let rule = depfile::rule(std::slice::from_ref(&target), sources)?;
        match arguments.writes_dependencies {
            true => {
                outputs.add(&or_beside(&paths.dependencies, &sources[0], "d"), rule.as_bytes())?
            }
            false => printed = rule.into(),
        }
    }
    if let (Task::Preprocess, Some(text)) = (arguments.task, &made.preprocessed) {
        outputs.add(&or_beside(&paths.preprocessed, &sources[0], "i"), text)?;
    }
    if let Some(object) = &made.object {
        let whole = made.unstripped.as_ref().unwrap_or(object);
        type Product<'a> = &'a dyn Fn() -> Result<Option<Vec<u8>>>;
        let products: [(_, Product<'_>); 7] = [
            (&paths.object, &|| Ok(Some(object.clone()))),
            (&paths.listing, &|| listing(whole).map(Some)),
            (&paths.header, &|| Ok(Some(c_header(arguments, whole, object)?.into()))),
            (&paths.get_private, &|| Ok(Some(container::private_data(whole)?.into()))),
            (&paths.reflection, &|| Ok(made.reflection.clone())),
            (&paths.root_signature, &|| Ok(made.root_signature.clone())),
            (&paths.hash, &|| Ok(made.hash.clone())),
        ];
        for (path, product) in &products {
            if let Some(path) = path
                && let Some(bytes) = product()?
            {
                outputs.add(&output_path(path.into()), &bytes)?;
            }
        }
        if let (Some(path), Some(pdb)) = (&paths.debug, &made.pdb) {
            // A name from a container must not lead out of the directory.
            let name = made.pdb_name.as_deref().and_then(|it| it.rsplit(['/', '\\']).next());
            let name = if path.ends_with(['/', '\\']) { name.unwrap_or_default() } else { "" };
            outputs.add(&output_path(format!("{path}{name}").into()), pdb)?;
        }
        let has_purpose = products.iter().any(|(path, _)| path.is_some())
            || arguments.writes_dependencies
            || paths.debug.is_some()
            || paths.verify_root_signature.is_some();
        if !has_purpose {
            printed = listing(whole)?;
        }
    }
    outputs.commit()?;
    files::print(printed)
}

fn c_header(arguments: &Arguments, whole: &[u8], object: &[u8]) -> Result<String> {
    let name = arguments.variable.clone();
    let name = name.unwrap_or_else(|| header::default_name(None, arguments.entry_point()));
    // A module's listing would make the header depend on which tools are installed.
    let listing = match arguments.is_for_spirv {
        true => String::new(),
        false => ferrofx::disassemble(whole, &Default::default())?,
    };
    header::dxc_header(&name, &listing, object)
}

fn listing(code: &[u8]) -> Result<Vec<u8>> {
    if container::is_container(code) {
        return Ok(ferrofx::disassemble(code, &Default::default())?.into());
    }
    let run = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(code)?;
        file.rewind()?;
        Command::new("spirv-dis").arg("-").stdin(file).output()
    };
    let failure =
        |why| refusal(format!("a listing of SPIR-V needs `spirv-dis`, from SPIRV-Tools: {why}"));
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(failure(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
        Err(error) => Err(failure(format!("{error}; -Fo writes the module without it"))),
    }
}
