//! The include handler that reads the file system.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferrofx_base::limits;
use rustc_hash::FxBuildHasher;

use crate::paths::with_native_separators;
use crate::unstable::editor::FindFile;
use crate::{FileCache, IncludeHandler, IncludeRequest, IncludedFile, SourceFile};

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
    finder: Finder,
    /// What was found at each place that was tried.
    lookups: BTreeMap<OsString, Option<Arc<SourceFile>>>,
    inclusions: Vec<Inclusion>,
    included: BTreeSet<OsString>,
    /// The file that was opened last, whose text the compiler borrows.
    latest: Option<Arc<SourceFile>>,
    /// Hashes of the caller's macros that compiles have read; a collision only makes another count as read too.
    /// None until a compile has finished.
    read_macros: Option<Vec<u64>>,
}

#[derive(Clone, Debug, Default)]
enum Finder {
    #[default]
    Disk,
    Cache(FileCache),
    Editor(Arc<dyn FindFile>),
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
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Lookup<'a> {
    /// A directory joined to the name in the directive.
    pub place: &'a Path,
    /// The file that was there, perhaps in another letter case.
    pub found: Option<&'a SourceFile>,
}

impl FileIncludes {
    /// For the main source at `source`, which is not read here.
    pub fn new(source: impl AsRef<Path>) -> FileIncludes {
        let open = vec![directory_of(&with_native_separators(source.as_ref()))];
        let (first, search, finder, lookups, inclusions, included, latest) = Default::default();
        FileIncludes {
            first,
            open,
            search,
            finder,
            lookups,
            inclusions,
            included,
            latest,
            read_macros: None,
        }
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

    /// Looks for files through a cache that other compiles share.
    #[must_use]
    pub fn cache(self, cache: &FileCache) -> FileIncludes {
        FileIncludes { finder: Finder::Cache(cache.clone()), ..self }
    }

    pub(crate) fn finder(self, finder: Arc<dyn FindFile>) -> FileIncludes {
        FileIncludes { finder: Finder::Editor(finder), ..self }
    }

    /// The files read so far, each once, for a build system to watch.
    pub fn inclusions(&self) -> &[Inclusion] {
        &self.inclusions
    }

    /// Every place that was tried so far, in sorted order. Another compile gives the same result
    /// as long as [`FileCache::find`] finds the same bytes, or no file, at each.
    pub fn lookups(&self) -> impl Iterator<Item = Lookup<'_>> {
        self.lookups
            .iter()
            .map(|(place, found)| Lookup { place: Path::new(place), found: found.as_deref() })
    }

    /// Whether the compiles so far have had no use for the value of one of the caller's macros. With another number
    /// or name as its value, they would have read the same files and given the same code and messages.
    pub fn ignored_macro(&self, name: &str) -> bool {
        self.read_macros
            .as_ref()
            .is_some_and(|read| !read.contains(&FxBuildHasher.hash_one(name.as_bytes())))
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
            let Ok(file) = self.enter(&name) else { continue };
            // What a file's own directives find depends on the directories that are open.
            let mut seen = HashSet::new();
            let directories =
                self.open.iter().rev().filter_map(|it| it.join(".").canonicalize().ok());
            let context: Vec<_> = directories.filter(|it| seen.insert(it.clone())).collect();
            let key = (file.path().file_name().map(OsStr::to_owned), context);
            let is_new = visited.len() < limits::INCLUDES && visited.insert(key);
            pending.push(if is_new { named_files(file.text()) } else { Vec::new() }.into_iter());
        }
    }

    /// Finds and reads a file, and makes it the innermost open one.
    fn enter(&mut self, name: &str) -> io::Result<Arc<SourceFile>> {
        let (file, passed_over) = self.find(name)?;
        if self.included.insert(file.path().into()) {
            self.inclusions.push(Inclusion {
                name: name.into(),
                path: file.path().into(),
                passed_over,
            });
        }
        self.open.push(directory_of(file.path()));
        Ok(file)
    }

    /// The file, and the places that were tried before it.
    fn find(&mut self, name: &str) -> io::Result<(Arc<SourceFile>, Vec<PathBuf>)> {
        let relative = PathBuf::from(name.replace('\\', "/"));
        let mut passed_over: Vec<PathBuf> = Vec::new();
        for directory in self.first.iter().chain(self.open.iter().rev()).chain(&self.search) {
            let place: PathBuf = directory.join(&relative).components().collect();
            if passed_over.iter().any(|other| other.as_os_str() == place.as_os_str()) {
                continue;
            }
            let found = match self.lookups.entry(place.clone().into()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(match &self.finder {
                    Finder::Disk => SourceFile::find(&place)?,
                    Finder::Cache(cache) => cache.find(&place)?,
                    Finder::Editor(finder) => finder.find(&place)?,
                }),
            };
            match found {
                Some(file) => return Ok((file.clone(), passed_over)),
                None => passed_over.push(place),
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
        let file = self.enter(name)?;
        let file = self.latest.insert(file);
        Ok(IncludedFile::new(&file.path().to_string_lossy(), file.text()))
    }

    fn close(&mut self) {
        self.open.pop();
    }

    fn finish(&mut self, read_macros: &mut dyn Iterator<Item = &[u8]>) {
        self.read_macros
            .get_or_insert_default()
            .extend(read_macros.map(|name| FxBuildHasher.hash_one(name)));
    }
}

fn directory_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).into()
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
