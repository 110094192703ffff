//! DXC's search for included files.
//!
//! `"name"` is looked for beside each open file, innermost first, and then in the `-I` directories; `<name>` only
//! in those. A [`Loader`] is asked for each place, once in a compile, by the name that DXC would use.

use std::collections::hash_map::Entry;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use rustc_hash::FxHashMap;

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
}

/// The loader that reads the file system. Where no name has the same letter case, another will do.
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
        Ok(SourceFile::find(Path::new(path))?.map(|file| Box::new(FileText(file)) as Text))
    }
}

pub(super) struct Includes<'a> {
    loader: &'a mut dyn Loader,
    /// The directories of the main source and of the open files, innermost last.
    open: Vec<String>,
    search: &'a [String],
    /// For each place that was tried, the index of its file.
    places: FxHashMap<String, Option<usize>>,
    files: Vec<(String, Text)>,
}

impl<'a> Includes<'a> {
    pub fn new(source: &str, search: &'a [String], loader: &'a mut dyn Loader) -> Self {
        let open = vec![directory_of(source).into()];
        Includes { loader, open, search, places: FxHashMap::default(), files: Vec::new() }
    }

    /// The files that were read, each once.
    pub fn into_names(self) -> Vec<String> {
        self.files.into_iter().map(|(name, _)| name).collect()
    }

    fn find(&mut self, name: &str, is_system: bool) -> io::Result<usize> {
        let beside = if is_system { &[] } else { &self.open[..] };
        let directories = beside.iter().rev().chain(self.search).map(String::as_str);
        let root = is_absolute(name).then_some("");
        for directory in root.into_iter().chain(directories.filter(|_| root.is_none())) {
            let found = match self.places.entry(place(directory, name)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let index = self.loader.load(new.key())?.map(|text| {
                        self.files.push((new.key().clone(), text));
                        self.files.len() - 1
                    });
                    *new.insert(index)
                }
            };
            if let Some(index) = found {
                return Ok(index);
            }
        }
        let why = match is_system {
            true => {
                "file not found; a name in angle brackets is looked for only in the -I directories"
            }
            false => "file not found",
        };
        Err(io::Error::new(io::ErrorKind::NotFound, why))
    }
}

impl IncludeHandler for Includes<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let index = self.find(&String::from_utf8_lossy(request.path), request.is_system)?;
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
    for letter in [start, directory, between, name].into_iter().flat_map(str::chars) {
        if !SEPARATORS.contains(&letter) {
            path.push(letter);
        } else if !path.ends_with(MAIN_SEPARATOR) || cfg!(windows) && path.len() == 1 {
            path.push(MAIN_SEPARATOR);
        }
    }
    path
}
