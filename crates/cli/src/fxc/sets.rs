//! `/compress` and `/decompress`, the only commands with several files.

use std::path::PathBuf;

use ferrofx_compress::{Keep, Set};

use super::arguments::Arguments;
use crate::files::{self, Outputs};
use crate::{Result, header, refusal};

/// Every input is a compiled shader.
pub fn compress(arguments: &Arguments) -> Result {
    if arguments.object.is_none() && arguments.header.is_none() {
        return Err(refusal("/compress needs /Fo or /Fh"));
    } else if !arguments.stripped.is_empty() {
        return Err(refusal("/compress keeps every part; strip the shaders when you compile them"));
    }
    let read = |path: &PathBuf| match files::read(path)? {
        bytes if ferrofx::is_bytecode(&bytes) => Ok(bytes),
        _ => Err(refusal(format!("/compress takes compiled shaders, and {path:?} is none"))),
    };
    let shaders = arguments.inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
    let set =
        ferrofx_compress::compress(&Vec::from_iter(shaders.iter().map(Vec::as_slice)), Keep::All)?;
    let inputs = [&arguments.inputs[..], &arguments.response_files].concat();
    let mut outputs = Outputs::new(&inputs);
    if let Some(path) = &arguments.object {
        outputs.add(path, &set)?;
    }
    if let Some(path) = &arguments.header {
        let name = arguments.variable.as_deref().unwrap_or("g_main");
        outputs.add(path, header::header(name, "", &set)?.as_bytes())?;
    }
    outputs.commit()
}

/// The first file is the set, and each of the others gets one of its shaders.
pub fn decompress(arguments: &Arguments) -> Result {
    let [path, names @ ..] = &arguments.inputs[..] else { return Ok(()) };
    let bytes = files::read(path)?;
    let mut set = Set::read(&bytes)?;
    if names.is_empty() || names.len() > set.count() {
        let count = set.count();
        return Err(refusal(format!(
            "{path:?} holds {count} shaders; name a file for each that is wanted, in their order"
        )));
    }
    let inputs = [std::slice::from_ref(path), &arguments.response_files].concat();
    let mut outputs = Outputs::new(&inputs);
    for (number, name) in names.iter().enumerate() {
        outputs.add(name, &set.shader(number)?.unwrap_or_default())?;
    }
    outputs.commit()
}
