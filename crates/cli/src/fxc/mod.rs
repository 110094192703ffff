//! The `fxc` program, which scripts written for Microsoft's can call unchanged.

mod arguments;
mod options;
mod parse;
mod pdb;
mod sets;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ferrofx::container::Part;
use ferrofx::{FileIncludes, Message, Options, Output, Profile, Source, container};

use self::arguments::Arguments;
use crate::files::{self, Outputs};
use crate::report::Format;
use crate::{COMPILER, Result, header, job, refusal};

const BANNER: &str =
    concat!("ferrofx Direct3D Shader Compiler ", env!("CARGO_PKG_VERSION"), "\n\n");

pub fn main() -> ExitCode {
    match Arguments::parse(std::env::args_os().skip(1)).and_then(|arguments| run(&arguments)) {
        Ok(status) => status,
        Err(error) => {
            Format::Short.print(&error.messages);
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    if !arguments.hides_logo {
        files::print(BANNER)?;
    }
    let path = match &arguments.inputs[..] {
        _ if arguments.wants_help => {
            return files::print(options::help()).map(|()| ExitCode::SUCCESS);
        }
        [] => return Err(refusal("no input file; /? lists the options")),
        _ if arguments.compresses && arguments.decompresses => {
            return Err(refusal("/compress and /decompress exclude each other"));
        }
        _ if arguments.compresses => return sets::compress(arguments).map(|()| ExitCode::SUCCESS),
        _ if arguments.decompresses => {
            return sets::decompress(arguments).map(|()| ExitCode::SUCCESS);
        }
        [path] => path,
        [first, second, ..] => {
            return Err(refusal(format!("one input file at a time, not {first:?} and {second:?}")));
        }
    };
    let directories = arguments.includes.iter().cloned().chain([PathBuf::new()]);
    let mut includes = FileIncludes::new(path).search(directories);
    let made = make(arguments, path, &mut includes);
    if arguments.shows_includes {
        show_includes(&includes)?;
    }
    let mut inputs = files::inputs(path, &includes);
    inputs.extend(arguments.response_files.iter().cloned());
    inputs.extend(
        [&arguments.set_private, &arguments.set_root, &arguments.verify_root]
            .into_iter()
            .flatten()
            .cloned(),
    );
    match made {
        Ok(output) => {
            report(arguments, &output.messages, &inputs)?;
            save(arguments, &output.value, &inputs).map(|()| ExitCode::SUCCESS)
        }
        Err(error) => {
            report(arguments, &error.messages, &inputs)?;
            eprintln!("\ncompilation failed; no code produced");
            Ok(ExitCode::FAILURE)
        }
    }
}

fn make(
    arguments: &Arguments,
    path: &Path,
    includes: &mut FileIncludes,
) -> Result<Output<Vec<u8>>> {
    let (name, input) = (path.to_string_lossy(), files::read(path)?);
    let source = Source::new(&name, &input).defines(arguments.defines.clone()).includes(includes);
    if arguments.preprocessed.is_some() {
        return job::preprocess(source);
    }
    if arguments.dumps_binary || ferrofx::is_bytecode(&input) {
        return edit(arguments, input).map(Output::from);
    }
    let mut output = COMPILER.compile(source, &options(arguments)?)?;
    output.messages.extend(pdb::note(arguments, &output.value));
    output.and_then(|bytecode| edit(arguments, bytecode))
}

fn options(arguments: &Arguments) -> Result<Options> {
    let mut options =
        Options::for_fxc(profile(arguments))?.entry(entry(arguments)).flags(arguments.flags);
    options.effect_flags = arguments.effect_flags;
    options.root_signature_1_0 = match arguments.root_version.as_deref() {
        Some("rootsig_1_0") => true,
        Some("rootsig_1_1") | None => false,
        Some(other) => return Err(refusal(format!("{other:?} is not rootsig_1_0 or rootsig_1_1"))),
    };
    Ok(options)
}

fn profile(arguments: &Arguments) -> &str {
    arguments.profile.as_deref().unwrap_or("vs_2_0")
}

fn entry(arguments: &Arguments) -> &str {
    arguments.entry.as_deref().unwrap_or("main")
}

/// Applies the switches that put parts in. Those that take parts out wait for the listing.
fn edit(arguments: &Arguments, mut bytecode: Vec<u8>) -> Result<Vec<u8>> {
    if let Some(path) = &arguments.set_private {
        bytecode = container::with_private_data(&bytecode, &files::read(path)?)?;
    }
    if let Some(path) = &arguments.set_root {
        bytecode = container::with_root_signature(&bytecode, &files::read(path)?)?;
    }
    if let Some(path) = &arguments.verify_root {
        container::verify_root_signature(&bytecode, &files::read(path)?)?;
    }
    if arguments.extracts_root {
        bytecode = container::root_signature(&bytecode)?;
    }
    pdb::with_name(arguments, bytecode)
}

/// Firefox's build makes its dependencies from the `Resolved to` lines.
fn show_includes(includes: &FileIncludes) -> Result {
    includes.inclusions().iter().try_for_each(|inclusion| {
        let path = std::path::absolute(&inclusion.path).unwrap_or_else(|_| inclusion.path.clone());
        files::print(format!(
            "Opening file [{}]\nResolved to [{}]\n",
            inclusion.name,
            path.display()
        ))
    })
}

fn report(arguments: &Arguments, messages: &[Message], inputs: &[PathBuf]) -> Result {
    Format::Short.print(messages);
    arguments.errors.iter().try_for_each(|path| {
        let text: String = messages.iter().map(|message| format!("{message}\n")).collect();
        files::write(path, text.as_bytes(), inputs)
    })
}

fn save(arguments: &Arguments, made: &[u8], inputs: &[PathBuf]) -> Result {
    if let Some(path) = &arguments.preprocessed {
        return files::write(path, made, inputs);
    }
    let bytes = &match &arguments.stripped[..] {
        parts @ [_, ..] if container::is_container(made) => container::strip(made, parts)?,
        // Direct3D 9's bytecode has no other part to leave out.
        parts if parts.contains(&Part::Debug) && !container::is_effect(made) => {
            container::strip(made, &[Part::Debug])?
        }
        _ => made.into(),
    };
    let debug_file = pdb::path(arguments, made)?;
    let listing = || ferrofx::disassemble(made, &arguments.listing_options);
    let header = || {
        let default = || header::default_name(Profile::parse(profile(arguments)), entry(arguments));
        header::header(&arguments.variable.clone().unwrap_or_else(default), &listing()?, bytes)
    };
    let library = || match container::is_function_library(bytes) {
        true => Ok(bytes.clone()),
        false => {
            Err(refusal("/Fl needs a library's profile, such as lib_5_0; /Fo writes a shader"))
        }
    };
    let products: [(_, _, &dyn Fn() -> Result<Vec<u8>>); 7] = [
        (&arguments.object, "object", &|| Ok(bytes.clone())),
        (&arguments.library, "library", &library),
        (&arguments.listing, "code", &|| Ok(listing()?.into())),
        (&arguments.hex_listing, "listing", &|| {
            Ok((listing()? + "\n" + &header::hex_dump(bytes)).into())
        }),
        (&arguments.header, "header", &|| Ok(header()?.into())),
        (&debug_file, "PDB", &|| Ok(container::pdb(made).unwrap_or_default().into())),
        (&arguments.get_private, "private data", &|| Ok(container::private_data(made)?.into())),
    ];
    let (mut outputs, mut told) = (Outputs::new(inputs), String::new());
    for (path, what, product) in products {
        if let Some(path) = path {
            outputs.add(path, &product()?)?;
            told += &format!("compilation {what} save succeeded; see {}\n", path.display());
        }
    }
    outputs.commit()?;
    files::print(if told.is_empty() && arguments.verify_root.is_none() { listing()? } else { told })
}
