//! The include handler that reads the file system.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ferrofx_base::limits;

use crate::paths::{in_any_case, with_native_separators};
use crate::{IncludeHandler, IncludeRequest, IncludedFile};

/// Finds includes as `fxc.exe` does: beside the file that names them, then beside the files that included
/// that one, then in the search directories.
///
/// Paths written on Windows work everywhere: backslashes separate, and where no name has the same
/// letter case, the first that differs only in case is taken.
#[derive(Clone, Debug)]
pub struct FileIncludes {
    /// Directories that come before all others.
    first: Vec<PathBuf>,
    /// The directories of the main source and of the open files, innermost last.
    open: Vec<PathBuf>,
    search: Vec<PathBuf>,
    texts: HashMap<PathBuf, Vec<u8>>,
    /// What was first found at each place that was tried.
    lookups: BTreeMap<PathBuf, Option<PathBuf>>,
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

/// A place where an included file was looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lookup<'a> {
    /// A directory joined to the name in the directive.
    pub place: &'a Path,
    /// The file that was there, perhaps in another letter case, and the bytes read from it.
    pub found: Option<(&'a Path, &'a [u8])>,
}

impl FileIncludes {
    /// For the main source at `source`, which is not read here.
    pub fn new(source: impl AsRef<Path>) -> FileIncludes {
        let open = vec![directory_of(&with_native_separators(source.as_ref()))];
        let (first, search, texts, lookups, inclusions) = Default::default();
        FileIncludes { first, open, search, texts, lookups, inclusions }
    }

    /// Searches as `D3D_COMPILE_STANDARD_FILE_INCLUDE` does: beside the main source, whichever file
    /// has the directive, and then in the current directory. Where Microsoft's handler gives up,
    /// this one goes on with the usual places.
    pub fn standard(source: impl AsRef<Path>) -> FileIncludes {
        let includes = FileIncludes::new(source);
        FileIncludes { first: vec![includes.open[0].clone(), PathBuf::new()], ..includes }
    }

    /// Adds search directories, as `-I` does.
    #[must_use]
    pub fn search(mut self, directories: impl IntoIterator<Item: Into<PathBuf>>) -> FileIncludes {
        self.search.extend(directories.into_iter().map(|it| with_native_separators(&it.into())));
        self
    }

    /// The files read so far, each once, for a build system to watch.
    pub fn inclusions(&self) -> &[Inclusion] {
        &self.inclusions
    }

    /// Every place that was tried so far, in sorted order. Another compile gives the same result
    /// as long as [`native_path`](crate::native_path) finds the same bytes, or no file, at each.
    pub fn lookups(&self) -> impl Iterator<Item = Lookup<'_>> {
        self.lookups.iter().map(|(place, found)| Lookup {
            place,
            found: found.as_ref().and_then(|path| Some((&**path, &**self.texts.get(path)?))),
        })
    }

    /// Reads every file that the main source could include with any macros, by following each
    /// `#include` whatever conditions surround it. Files that are missing are passed over.
    pub fn read_all_reachable(&mut self, source: &[u8]) {
        let mut visited = HashSet::new();
        let mut pending = vec![named_files(source).into_iter()];
        while let Some(names) = pending.last_mut() {
            let Some(name) = names.next() else {
                pending.pop();
                self.open.truncate(pending.len().max(1));
                continue;
            };
            let Ok(path) = self.enter(&name) else { continue };
            // What a file's own directives find depends on the directories that are open.
            let mut seen = HashSet::new();
            let directories =
                self.open.iter().rev().filter_map(|it| it.join(".").canonicalize().ok());
            let context: Vec<_> = directories.filter(|it| seen.insert(it.clone())).collect();
            let key = (path.file_name().map(OsStr::to_owned), context);
            let is_new = visited.len() < limits::INCLUDES && visited.insert(key);
            pending.push(
                if is_new { named_files(&self.texts[&path]) } else { Vec::new() }.into_iter(),
            );
        }
    }

    fn find(&mut self, name: &str) -> io::Result<Inclusion> {
        let relative = PathBuf::from(name.replace('\\', "/"));
        let mut passed_over = Vec::new();
        for directory in self.first.iter().chain(self.open.iter().rev()).chain(&self.search) {
            let place: PathBuf = directory.join(&relative).components().collect();
            if passed_over.contains(&place) {
                continue;
            }
            let found = match self.lookups.get(&place) {
                Some(Some(known)) => Some(known.clone()),
                _ if place.is_file() => Some(place.clone()),
                _ => Some(in_any_case(&place)).filter(|path| path.is_file()),
            };
            self.lookups.entry(place.clone()).or_insert_with(|| found.clone());
            match found {
                Some(path) => return Ok(Inclusion { name: name.into(), path, passed_over }),
                None => passed_over.push(place),
            }
        }
        let tried: Vec<_> = passed_over.iter().map(|path| path.display().to_string()).collect();
        Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no {}", tried.join(" or "))))
    }

    /// Finds and reads a file, and makes it the innermost open one.
    fn enter(&mut self, name: &str) -> io::Result<PathBuf> {
        let inclusion = self.find(name)?;
        let path = inclusion.path.clone();
        if !self.texts.contains_key(&path) {
            self.texts.insert(path.clone(), read_bounded(&path)?);
            self.inclusions.push(inclusion);
        }
        self.open.push(directory_of(&path));
        Ok(path)
    }
}

impl IncludeHandler for FileIncludes {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let name = str::from_utf8(request.path).map_err(|_| {
            io::Error::other("its name is not UTF-8; save the including file as UTF-8")
        })?;
        let path = self.enter(name)?;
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

/// The first name in quotes or angle brackets after each `include` on a line with a `#`.
fn named_files(text: &[u8]) -> Vec<String> {
    let text = ferrofx_syntax::preprocess::decode(text).unwrap_or_default();
    let name = |line: &str| {
        let rest = line.split_once('#')?.1.split_once("include")?.1;
        let name = rest.split(['"', '<', '>']).nth(1)?;
        Some(name.to_owned())
    };
    let joined = String::from_utf8_lossy(&text).replace("\\\r\n", "").replace("\\\n", "");
    joined.lines().filter_map(name).collect()
}
