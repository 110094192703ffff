//! Open buffers in front of the disk, and what a compile has read of them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use std::{fmt, fs, io};

use ferrofx::SourceFile;
use ferrofx::unstable::editor::FindFile;
use ferrofx_base::limits;
use lsp_types::Uri;

use crate::lock;
use crate::text::{Name, Text, uri};

pub const MANIFEST: &str = "shaders.toml";

/// Two changes of a file within this time may leave it the same time of change.
const CLOCK_STEP: Duration = Duration::from_secs(2);

const SOURCE_EXTENSIONS: [&str; 10] =
    ["hlsl", "fx", "fxc", "vsh", "psh", "vert", "frag", "comp", "compute", "usf"];
const HEADER_EXTENSIONS: [&str; 6] = ["hlsli", "fxh", "fxi", "hlslh", "cginc", "ush"];
/// Other languages use these too, so such a file counts only once a shader includes it.
const SHARED_EXTENSIONS: [&str; 4] = ["h", "hpp", "inc", "inl"];

fn has_extension(path: &Path, among: &[&str]) -> bool {
    path.extension().is_some_and(|own| among.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

pub fn is_header(path: &Path) -> bool {
    has_extension(path, &HEADER_EXTENSIONS) || has_extension(path, &SHARED_EXTENSIONS)
}

pub fn is_shader(path: &Path) -> bool {
    has_extension(path, &SOURCE_EXTENSIONS) || has_extension(path, &HEADER_EXTENSIONS)
}

/// A glob for the files whose changes may matter.
pub fn watched() -> String {
    let all = [&SOURCE_EXTENSIONS[..], &HEADER_EXTENSIONS, &SHARED_EXTENSIONS, &["toml"]].concat();
    format!("**/*.{{{}}}", all.join(","))
}

/// A file keeps its `Arc` for as long as it does not change, so that comparing pointers tells whether it has.
#[derive(Clone, Default)]
pub struct Files {
    /// By their keys.
    open: Arc<BTreeMap<PathBuf, Arc<Text>>>,
    disk: Arc<Mutex<HashMap<PathBuf, Saved>>>,
}

#[derive(Clone)]
struct Saved {
    text: Arc<Text>,
    /// Its size and time of change, once that is long enough ago to trust.
    stamp: Option<(u64, SystemTime)>,
}

impl Files {
    /// Without the manifests.
    pub fn open(&self) -> impl Iterator<Item = &Arc<Text>> {
        self.open.values().filter(|it| !it.name.path.ends_with(MANIFEST))
    }

    pub fn buffer(&self, key: &Path) -> Option<&Arc<Text>> {
        self.open.get(key)
    }

    /// Saving a new buffer may change what its key would be, so its URI comes first.
    pub fn buffer_of(&self, uri: &Uri) -> Option<&Arc<Text>> {
        self.open()
            .find(|it| it.name.uri == *uri)
            .or_else(|| self.buffer(&Name::of_uri(uri.clone()).key))
    }

    pub fn set(&mut self, text: Text) {
        Arc::make_mut(&mut self.open).insert(text.name.key.clone(), Arc::new(text));
    }

    pub fn close(&mut self, key: &Path) {
        Arc::make_mut(&mut self.open).remove(key);
    }

    /// The same file as it is now.
    pub fn named(&self, name: &Name) -> Option<Arc<Text>> {
        self.buffer(&name.key).cloned().or_else(|| self.at(&name.path).ok().flatten())
    }

    /// As an `#include` finds it, in any letter case.
    pub fn find(&self, place: &Path) -> io::Result<Option<Arc<Text>>> {
        self.at(place)?.map_or_else(|| self.at(&ferrofx::native_path(place)), |it| Ok(Some(it)))
    }

    /// The server's own directory means nothing to its user, so a relative path has no file.
    pub fn at(&self, path: &Path) -> io::Result<Option<Arc<Text>>> {
        if path.is_relative() {
            return Ok(None);
        }
        let key = uri::key_of(path);
        if let Some(open) = self.buffer(&key) {
            return Ok(Some(open.clone()));
        }
        let Some(file) = fs::metadata(&key).ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        let (stamp, known) = ((file.len(), file.modified()?), lock(&self.disk).get(&key).cloned());
        if let Some(known) = known.as_ref().filter(|it| it.stamp == Some(stamp)) {
            return Ok(Some(known.text.clone()));
        } else if file.len() > limits::SOURCE_BYTES as u64 {
            let limit = limits::SOURCE_BYTES >> 20;
            return Err(io::Error::other(format!("it is past the limit of {limit} MB")));
        }
        let is_settled = stamp.1.elapsed().is_ok_and(|age| age > CLOCK_STEP);
        let string = Text::decode(&fs::read(&key)?)?;
        let mut disk = lock(&self.disk);
        let text = match disk.get(&key).filter(|it| it.text.as_str() == string) {
            Some(same) => same.text.clone(),
            None => Arc::new(Text::new(Name::of_path(path, key.clone()), None, string)),
        };
        disk.insert(key, Saved { text: text.clone(), stamp: is_settled.then_some(stamp) });
        Ok(Some(text))
    }
}

/// Looks at each place once, and remembers what was there.
pub struct Reads {
    /// A `Uri` has a cell, which nothing changes once it is parsed.
    files: AssertUnwindSafe<Files>,
    seen: Mutex<HashMap<PathBuf, Option<Arc<Text>>>>,
}

impl Reads {
    pub fn new(files: &Files) -> Reads {
        Reads { files: AssertUnwindSafe(files.clone()), seen: Mutex::default() }
    }

    pub fn text(&self, place: &Path) -> io::Result<Option<Arc<Text>>> {
        if let Some(known) = lock(&self.seen).get(place) {
            return Ok(known.clone());
        }
        let found = self.files.find(place)?;
        Ok(lock(&self.seen).entry(place.into()).or_insert(found).clone())
    }

    /// Whether each place still has what it had.
    pub fn still_hold(&self, files: &Files) -> bool {
        let seen = lock(&self.seen).clone();
        seen.iter().all(|(place, old)| {
            files.find(place).ok().flatten().as_ref().map(Arc::as_ptr)
                == old.as_ref().map(Arc::as_ptr)
        })
    }

    /// The file, and all that it could include with any macros. It is quick, and only close to what a compile reads.
    pub fn reachable(&self, root: &Arc<Text>, directories: &[PathBuf]) -> Vec<Arc<Text>> {
        let (mut all, mut known) = (vec![root.clone()], HashSet::from([Arc::as_ptr(root)]));
        for next in 0.. {
            let Some(text) = all.get(next).cloned() else { break };
            let beside = [&text, root].map(|it| it.name.path.parent());
            for name in text.included_names().map(|name| name.replace('\\', "/")) {
                let mut places =
                    beside.into_iter().flatten().chain(directories.iter().map(|it| &**it));
                let found = places.find_map(|it| self.text(&it.join(&name)).ok().flatten());
                all.extend(found.filter(|it| known.insert(Arc::as_ptr(it))));
            }
        }
        all
    }
}

impl FindFile for Reads {
    fn find(&self, place: &Path) -> io::Result<Option<Arc<SourceFile>>> {
        let file = |text: Arc<Text>| Arc::new(SourceFile::new(place.into(), text.as_str().into()));
        Ok(self.text(place)?.map(file))
    }
}

impl fmt::Debug for Reads {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reads").finish_non_exhaustive()
    }
}
