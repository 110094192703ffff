//! The include handler that reads the file system.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use ferrofx_base::limits;

use crate::{IncludeHandler, IncludeRequest, IncludedFile};

/// Finds includes as FXC does: beside the file that names them, then beside the files that included
/// that one, then in the search directories.
///
/// Paths written on Windows work everywhere: backslashes separate, and where no name has the same
/// letter case, the first that differs only in case is taken.
#[derive(Clone, Debug)]
pub struct FileIncludes {
    /// The directories of the main source and of the open files, innermost last.
    open: Vec<PathBuf>,
    search: Vec<PathBuf>,
    texts: HashMap<PathBuf, Vec<u8>>,
    inclusions: Vec<Inclusion>,
}

/// A file that an `#include` led to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inclusion {
    /// The name in the directive.
    pub name: String,
    /// Where the file was.
    pub path: PathBuf,
    /// The places that were tried first. A file that appears there changes the result.
    pub passed_over: Vec<PathBuf>,
}

impl FileIncludes {
    /// For the main source at `source`, which is not read here.
    pub fn new(source: impl AsRef<Path>) -> FileIncludes {
        let (search, texts, inclusions) = Default::default();
        FileIncludes { open: vec![directory_of(source.as_ref())], search, texts, inclusions }
    }

    /// Adds search directories, as `-I` does.
    #[must_use]
    pub fn search(mut self, directories: impl IntoIterator<Item: Into<PathBuf>>) -> FileIncludes {
        self.search.extend(directories.into_iter().map(Into::into));
        self
    }

    /// The files read so far, each once, for a build system to watch.
    pub fn inclusions(&self) -> &[Inclusion] {
        &self.inclusions
    }

    fn find(&self, name: &str) -> io::Result<Inclusion> {
        let relative = PathBuf::from(name.replace('\\', "/"));
        let mut passed_over = Vec::new();
        for directory in self.open.iter().rev().chain(&self.search) {
            let candidate: PathBuf = directory.join(&relative).components().collect();
            if passed_over.contains(&candidate) {
                continue;
            }
            let is_exact = self.texts.contains_key(&candidate) || candidate.is_file();
            match if is_exact { Some(candidate.clone()) } else { in_any_case(&candidate) } {
                Some(path) => return Ok(Inclusion { name: name.into(), path, passed_over }),
                None => passed_over.push(candidate),
            }
        }
        let tried: Vec<_> = passed_over.iter().map(|path| path.display().to_string()).collect();
        Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {}", tried.join(" or "))))
    }
}

impl IncludeHandler for FileIncludes {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let name = str::from_utf8(request.path).map_err(|_| {
            io::Error::other("its name is not UTF-8; save the including file as UTF-8")
        })?;
        let inclusion = self.find(name)?;
        let path = inclusion.path.clone();
        if !self.texts.contains_key(&path) {
            self.texts.insert(path.clone(), read_bounded(&path)?);
            self.inclusions.push(inclusion);
        }
        self.open.push(directory_of(&path));
        Ok(IncludedFile::new(&path.to_string_lossy(), &self.texts[&path][..]))
    }

    fn close(&mut self) {
        self.open.pop();
    }
}

fn directory_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).into()
}

/// Reads just enough of an oversized file for the preprocessor to refuse it.
fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let (file, most) = (File::open(path)?, limits::SOURCE_BYTES as u64 + 1);
    let mut text = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
    file.take(most).read_to_end(&mut text)?;
    Ok(text)
}

fn in_any_case(path: &Path) -> Option<PathBuf> {
    let mut found = PathBuf::new();
    for component in path.components() {
        if !matches!(component, Component::Normal(_)) || found.join(component).exists() {
            found.push(component);
            continue;
        }
        let wanted = component.as_os_str().to_string_lossy().to_lowercase();
        let entries = fs::read_dir(found.join(".")).ok()?.flatten().map(|entry| entry.file_name());
        found.push(entries.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?);
    }
    found.is_file().then_some(found)
}
