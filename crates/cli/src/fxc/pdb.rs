//! `/Fd`: a shader's debug information in a file of its own, and that file's name in the shader.

use std::path::{Path, PathBuf, is_separator};

use ferrofx::container::{self, Part};
use ferrofx::{BinaryFormat, CompileFlags, Message, Profile, Severity};

use super::arguments::Arguments;
use crate::{Result, refusal};

fn is_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(|last| is_separator(last) || last == '\\')
}

/// Adds what `/Fd` implies. Without `/Zi`, the debug information goes to the file alone.
pub(super) fn imply_switches(arguments: &mut Arguments) {
    let profile = arguments.profile.as_deref().and_then(Profile::parse);
    // Each of a library's functions has a PDB, and the library has none.
    let format = profile.filter(|it| !it.is_function_library()).map(BinaryFormat::of);
    if let (Some(path), Some(BinaryFormat::Container)) = (&arguments.debug_file, format) {
        if !arguments.flags.contains(CompileFlags::DEBUG) {
            arguments.stripped.push(Part::Debug);
        }
        arguments.flags |= CompileFlags::DEBUG;
        if is_folder(path) && !arguments.flags.contains(CompileFlags::DEBUG_NAME_FOR_BINARY) {
            arguments.flags |= CompileFlags::DEBUG_NAME_FOR_SOURCE;
        }
    }
    // The shaders in an effect cannot be stripped afterwards.
    if format == Some(BinaryFormat::Effect) && arguments.stripped.contains(&Part::Debug) {
        arguments.flags -= CompileFlags::DEBUG;
    }
}

/// Tells of a `/Fd` for a profile that has no PDB.
pub(super) fn note(arguments: &Arguments, bytecode: &[u8]) -> Option<Message> {
    let text = "only a shader of model 4 or 5 has a PDB, so /Fd leaves its file empty";
    let is_missing = arguments.debug_file.is_some() && container::pdb(bytecode).is_err();
    is_missing.then(|| Message::new(Severity::Note, text))
}

/// The shader, with the name of the file that `/Fd` gives.
pub(super) fn with_name(arguments: &Arguments, bytecode: Vec<u8>) -> Result<Vec<u8>> {
    match arguments.debug_file.as_deref() {
        Some(path) if !is_folder(path) && container::pdb(&bytecode).is_ok() => {
            container::with_debug_name(&bytecode, path.to_string_lossy().as_bytes())
        }
        _ => Ok(bytecode),
    }
}

/// The file to write, if any. In a folder it has the shader's debug name.
pub(super) fn path(arguments: &Arguments, bytecode: &[u8]) -> Result<Option<PathBuf>> {
    match arguments.debug_file.as_deref() {
        Some(folder) if is_folder(folder) && container::pdb(bytecode).is_err() => Ok(None),
        Some(folder) if is_folder(folder) => {
            // The name may come from anyone's file, and must not lead out of the folder.
            let name = String::from_utf8_lossy(container::debug_name(bytecode)?);
            let last =
                name.rsplit(['/', '\\', ':']).next().and_then(|it| Path::new(it).file_name());
            let last = last.ok_or_else(|| refusal(format!("{name:?} cannot name a file")))?;
            Ok(Some(folder.join(last)))
        }
        file => Ok(file.map(PathBuf::from)),
    }
}
