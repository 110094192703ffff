//! Source files that many compiles share.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use ferrofx_base::limits;

use crate::paths::in_any_case;

/// How much text a cache keeps. Past it, further files are read each time.
const CAPACITY: usize = 256 << 20;

/// Remembers what was found at each path, so that a batch of compiles looks there only once. It never sees a
/// later change on the disk, so make a new one for each batch. Clones share their contents.
#[derive(Clone, Debug, Default)]
pub struct FileCache(Arc<RwLock<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    places: HashMap<OsString, Option<Arc<SourceFile>>>,
    bytes: usize,
}

/// A file, as it was when it was read.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    text: Vec<u8>,
    digest: OnceLock<u64>,
}

impl FileCache {
    /// The file at `place`, perhaps in another letter case, or `None` if no regular file is there.
    pub fn find(&self, place: &Path) -> io::Result<Option<Arc<SourceFile>>> {
        let key = place.as_os_str();
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).places.get(key) {
            return Ok(known.clone());
        }
        let found = SourceFile::find(place)?;
        let size = key.len() + found.as_ref().map_or(0, |file| file.text.len());
        let mut contents = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if contents.bytes + size > CAPACITY {
            return Ok(found);
        }
        contents.bytes += size;
        Ok(contents.places.entry(key.into()).or_insert(found).clone())
    }
}

impl SourceFile {
    /// For text that was read in some other way.
    pub fn new(path: PathBuf, text: Vec<u8>) -> SourceFile {
        SourceFile { path, text, digest: OnceLock::new() }
    }

    pub(crate) fn find(place: &Path) -> io::Result<Option<Arc<SourceFile>>> {
        match SourceFile::read(place.into())? {
            None => SourceFile::read(in_any_case(place)),
            found => Ok(found),
        }
    }

    /// Reads just enough of an oversized file for the compiler to refuse it.
    pub(crate) fn read(path: PathBuf) -> io::Result<Option<Arc<SourceFile>>> {
        let Some((file, about)) = open_regular(&path)? else { return Ok(None) };
        let most = limits::SOURCE_BYTES as u64 + 1;
        let mut text = Vec::with_capacity(about.len().min(most) as usize + 1);
        file.take(most).read_to_end(&mut text)?;
        Ok(Some(Arc::new(SourceFile::new(path, text))))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its bytes.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// A hash of its path and bytes, which is the same in every run of one build of ferrofx.
    pub fn digest(&self) -> u64 {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        *self.digest.get_or_init(|| hasher.hash_one((&self.path, &self.text)))
    }
}

fn open_regular(path: &Path) -> io::Result<Option<(File, Metadata)>> {
    // Opening a FIFO would wait. Windows has none, and there to ask first would open the file once more.
    let known = (!cfg!(windows)).then(|| fs::metadata(path));
    if known.as_ref().is_some_and(|about| !about.as_ref().is_ok_and(Metadata::is_file)) {
        return Ok(None);
    }
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound || !path.is_file() => {
            return Ok(None);
        }
        opened => opened?,
    };
    let about = known.unwrap_or_else(|| file.metadata());
    Ok(about.ok().filter(Metadata::is_file).map(|about| (file, about)))
}
