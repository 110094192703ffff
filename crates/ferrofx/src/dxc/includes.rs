//! DXC's search for included files.
//!
//! `"name"` is looked for beside each open file, innermost first, and then in the `-I` directories; `<name>` only
//! in those. A [`Loader`] is asked for each place, once in a compile, by the name that DXC would use. Only if no
//! place has the file is each tried in any letter case, as that reads whole directories.

use std::collections::hash_map::Entry;
use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use ferrofx_base::limits;
use rustc_hash::FxHashMap;

use crate::paths::in_any_case;
use crate::{IncludeHandler, IncludeRequest, IncludedFile, SourceFile};

/// A file's bytes, in whatever owns them.
pub type Text = Box<dyn AsRef<[u8]>>;

/// Reads files by their whole paths, as `IDxcIncludeHandler` does.
pub trait Loader {
    /// The file, or `None` to let the search go on. An error ends it.
    fn load(&mut self, path: &str) -> io::Result<Option<Text>>;

    /// The same for a file that is no text, for a loader that would otherwise decode it.
    fn load_binary(&mut self, path: &str) -> io::Result<Option<Text>> {
        self.load(path)
    }

    /// A file whose path differs at most in letter case, where `load` has found none in any place.
    fn load_in_any_case(&mut self, _path: &str) -> io::Result<Option<Text>> {
        Ok(None)
    }
}

/// The loader that reads the file system.
#[derive(Clone, Copy, Debug)]
pub struct Files;

struct FileText(Arc<SourceFile>);

impl AsRef<[u8]> for FileText {
    fn as_ref(&self) -> &[u8] {
        self.0.text()
    }
}

impl Loader for Files {
    fn load(&mut self, path: &str) -> io::Result<Option<Text>> {
        read(path.into())
    }

    fn load_in_any_case(&mut self, path: &str) -> io::Result<Option<Text>> {
        // There `load` has done so.
        if cfg!(windows) { Ok(None) } else { read(in_any_case(Path::new(path))) }
    }
}

fn read(path: PathBuf) -> io::Result<Option<Text>> {
    Ok(SourceFile::read(path)?.map(|file| Box::new(FileText(file)) as Text))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    Exact,
    Any,
}

pub(super) struct Includes<'a> {
    loader: &'a mut dyn Loader,
    /// The directories of the main source and of the open files, innermost last.
    open: Vec<String>,
    search: &'a [String],
    /// For each place that was tried, the index of its file.
    places: FxHashMap<(String, Case), Option<usize>>,
    files: Vec<(String, Text)>,
    /// The sum of their sizes. One file has many names, and is kept under each.
    bytes: usize,
}

impl<'a> Includes<'a> {
    pub fn new(source: &str, search: &'a [String], loader: &'a mut dyn Loader) -> Self {
        let open = vec![directory_of(source).into()];
        Includes { loader, open, search, places: FxHashMap::default(), files: Vec::new(), bytes: 0 }
    }

    /// The files that were read, each once.
    pub fn into_names(self) -> Vec<String> {
        self.files.into_iter().map(|(name, _)| name).collect()
    }

    fn find(&mut self, name: &str, is_system: bool, case: Case) -> io::Result<Option<usize>> {
        let beside = if is_system { &[] } else { &self.open[..] };
        let directories = beside.iter().rev().chain(self.search).map(String::as_str);
        let root = is_absolute(name).then_some("");
        for directory in root.into_iter().chain(directories.filter(|_| root.is_none())) {
            let new = match self.places.entry((place(directory, name), case)) {
                Entry::Occupied(known) if known.get().is_some() => return Ok(*known.get()),
                Entry::Occupied(_) => continue,
                Entry::Vacant(new) => new,
            };
            let path = &new.key().0;
            let loaded = match case {
                Case::Exact => self.loader.load(path)?,
                Case::Any => self.loader.load_in_any_case(path)?,
            };
            let Some(text) = loaded else {
                new.insert(None);
                continue;
            };
            self.bytes += (*text).as_ref().len();
            if self.bytes > limits::SOURCE_BYTES {
                let limit = limits::SOURCE_BYTES >> 20;
                let why = format!("the includes are past the limit of {limit} MB");
                return Err(io::Error::other(why));
            }
            self.files.push((path.clone(), text));
            return Ok(*new.insert(Some(self.files.len() - 1)));
        }
        Ok(None)
    }
}

impl IncludeHandler for Includes<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let (name, is_system) = (String::from_utf8_lossy(request.path), request.is_system);
        let found = match self.find(&name, is_system, Case::Exact)? {
            None => self.find(&name, is_system, Case::Any)?,
            found => found,
        };
        let why = match is_system {
            true => "file not found in the -I directories, as the name is in angle brackets",
            false => "file not found",
        };
        let index = found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, why))?;
        let (name, text) = &self.files[index];
        self.open.push(directory_of(name).into());
        Ok(IncludedFile::new(name, (**text).as_ref()))
    }

    fn close(&mut self) {
        self.open.pop();
    }
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// With its last separator, or empty.
fn directory_of(file: &str) -> &str {
    &file[..file.rfind(SEPARATORS).map_or(0, |at| at + 1)]
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(SEPARATORS) || matches!(path.as_bytes(), [b'A'..=b'z', b':', ..])
}

/// Handlers compare these names as text, so they have DXC's form: the system's separators, none twice except at the
/// start of a network path, and `./` before a relative path. `..` stays.
pub(super) fn place(directory: &str, name: &str) -> String {
    let first = if directory.is_empty() { name } else { directory };
    let has_dot =
        first.strip_prefix('.').is_some_and(|it| it.is_empty() || it.starts_with(SEPARATORS));
    let start = if is_absolute(first) || has_dot { "" } else { "./" };
    let between = if directory.is_empty() { "" } else { "/" };
    let mut path = String::with_capacity(directory.len() + name.len() + 3);
    for mut rest in [start, directory, between, name] {
        while let Some(at) = memchr::memchr2(b'/', b'\\', rest.as_bytes()) {
            path.push_str(&rest[..at]);
            if !path.ends_with(MAIN_SEPARATOR) || cfg!(windows) && path.len() == 1 {
                path.push(MAIN_SEPARATOR);
            }
            rest = &rest[at + 1..];
        }
        path.push_str(rest);
    }
    path
}
