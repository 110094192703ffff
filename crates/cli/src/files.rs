//! Reading inputs, and replacing outputs all together or not at all.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ferrofx::{Error, FileIncludes};
use tempfile::TempPath;

use crate::{Result, refusal};

/// Past every limit of the compiler's, so that a device that never ends is refused.
const LARGEST_INPUT: u64 = 256 << 20;

/// Stands for standard input or output.
const STANDARD_STREAM: &str = "-";

pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    refusal(format!("cannot {verb} '{}': {error}", path.display()))
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| failure("find", path, &error))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read_all = || {
        let mut bytes = Vec::with_capacity(1 << 16);
        let file: Box<dyn Read> = if path == STANDARD_STREAM {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        if file.take(LARGEST_INPUT).read_to_end(&mut bytes)? as u64 == LARGEST_INPUT {
            return Err(io::Error::other(format!(
                "it is past the limit of {} MB",
                LARGEST_INPUT >> 20
            )));
        }
        Ok(bytes)
    };
    read_all().map_err(|error| failure("read", path, &error))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read(path)?;
    let mut options = encoding_rs_io::DecodeReaderBytesBuilder::new();
    io::read_to_string(options.utf8_passthru(true).strip_bom(true).build(&bytes[..]))
        .map_err(|error| failure("read", path, &error))
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(bytes: impl AsRef<[u8]>) -> Result {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(refusal(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A source file and all that it included.
pub fn inputs(source: &Path, includes: &FileIncludes) -> Vec<PathBuf> {
    let included = includes.inclusions().iter().map(|inclusion| inclusion.path.clone());
    std::iter::once(source.into()).chain(included).collect()
}

/// Files to write. None changes until all are complete on the disk.
pub struct Outputs<'a> {
    inputs: &'a [PathBuf],
    staged: Vec<(TempPath, PathBuf)>,
    streams: Vec<(PathBuf, Vec<u8>)>,
}

impl<'a> Outputs<'a> {
    pub fn new(inputs: &'a [PathBuf]) -> Self {
        Outputs { inputs, staged: Vec::new(), streams: Vec::new() }
    }

    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result {
        self.stage(path, bytes).map_err(|error| failure("write", path, &error))
    }

    fn stage(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let entry = fs::symlink_metadata(path).ok();
        let is_link = entry.as_ref().is_some_and(fs::Metadata::is_symlink);
        let old = if is_link { fs::metadata(path).ok() } else { entry };
        if old.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if path == STANDARD_STREAM || old.as_ref().is_some_and(|old| !old.is_file()) {
            self.streams.push((path.into(), bytes.into()));
            return Ok(());
        }
        // Through any link, so that the link stays.
        let target = match (old.is_some(), path.parent().zip(path.file_name())) {
            // Elsewhere, the name too may need its letter case corrected.
            (true, Some((directory, name))) if !is_link && cfg!(target_os = "linux") => {
                real_path(&directory.join("."))?.join(name)
            }
            (true, _) => fs::canonicalize(path)?,
            (false, _) => std::path::absolute(path)?,
        };
        let is_target =
            |input: &PathBuf| real_path(input).is_ok_and(|input| input.as_os_str() == target);
        if old.is_some() && self.inputs.iter().any(is_target) {
            return Err(io::Error::other("it is an input"));
        }
        if self.staged.iter().any(|(_, other)| *other == target) {
            return Err(io::Error::other("it is named for two outputs"));
        }
        let directory = target.parent().unwrap_or(&target);
        let mut file = tempfile::Builder::new()
            .prefix(".ferrofx-")
            .make_in(directory, |path| File::create_new(path))?;
        file.as_file_mut().write_all(bytes)?;
        self.staged.push((file.into_temp_path(), target));
        Ok(())
    }

    pub fn commit(self) -> Result {
        for (path, bytes) in self.streams {
            match path == Path::new(STANDARD_STREAM) {
                true => print(bytes)?,
                false => {
                    fs::write(&path, bytes).map_err(|error| failure("write", &path, &error))?
                }
            }
        }
        self.staged.into_iter().try_for_each(|(staged, target)| {
            staged.persist(&target).map_err(|error| failure("write", &target, &error.error))
        })
    }
}

/// A build would otherwise resolve the same inputs and directories for every output.
static REAL_PATHS: Mutex<BTreeMap<OsString, Arc<Path>>> = Mutex::new(BTreeMap::new());

/// For a process that goes on while links and directories may change.
pub fn forget_real_paths() {
    REAL_PATHS.lock().expect("no holder panics").clear();
}

fn real_path(path: &Path) -> io::Result<Arc<Path>> {
    let mut known = REAL_PATHS.lock().expect("no holder panics");
    match known.get(path.as_os_str()) {
        Some(real) => Ok(real.clone()),
        None => Ok(known.entry(path.into()).or_insert(fs::canonicalize(path)?.into()).clone()),
    }
}

/// Replaces one file.
pub fn write(path: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result {
    let mut outputs = Outputs::new(inputs);
    outputs.add(path, bytes)?;
    outputs.commit()
}
