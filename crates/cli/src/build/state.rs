//! What earlier builds made and read, so that the next can leave it alone.
//!
//! An output is up to date if its command is the same, every place that its compile looked at still
//! has the bytes that the compile saw there (or still has no file), and the output still has the
//! bytes that were written. Times decide nothing, so an edit during a build, or one that keeps a
//! file's size and time, is seen like any other. Each record can be checked by itself, so the state
//! is saved now and then, and even a build that is killed keeps most of its progress.

use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ferrofx::{FileCache, FileIncludes, SourceFile};
use serde::{Deserialize, Serialize};

use crate::{Result, files, refusal};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
/// A large state is saved less often, so that saving takes at most one part in this many.
const WORK_PER_CHECKPOINT: u32 = 200;

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Places, each with the digest of the file found there, if any was.
type Inputs = Vec<(PathBuf, Option<u64>)>;

/// One finished permutation.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Record {
    /// A key of [`Saved::inputs`]. Most permutations share one.
    inputs: u64,
    /// The hash of the outputs' bytes.
    outputs: u64,
    /// The outputs' [`stamps`], which spare reading them.
    stamps: Option<u64>,
    /// Whether this build has a permutation with its command.
    #[serde(skip)]
    is_wanted: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    compiler: Option<u64>,
    inputs: HashMap<u64, Inputs>,
    /// By the hash of the input's and outputs' names, and of the options.
    records: HashMap<u64, Record>,
}

pub struct State {
    path: PathBuf,
    saved: Mutex<Saved>,
    next_checkpoint: Mutex<Instant>,
}

impl State {
    /// A file that is missing, damaged or another compiler's only means that everything is built.
    pub fn load(path: PathBuf, sources: &FileCache) -> State {
        let compiler = compiler();
        let saved =
            fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Saved>(&bytes).ok());
        let Saved { mut inputs, mut records, .. } =
            saved.filter(|it| compiler.is_some() && it.compiler == compiler).unwrap_or_default();
        let is_unchanged = |(place, then): &(PathBuf, _)| {
            sources.find(place).is_ok_and(|now| now.as_deref().map(SourceFile::digest) == *then)
        };
        inputs.retain(|_, inputs| inputs.iter().all(is_unchanged));
        records.retain(|_, record| inputs.contains_key(&record.inputs));
        State {
            path,
            saved: Mutex::new(Saved { compiler, inputs, records }),
            next_checkpoint: Mutex::new(Instant::now() + CHECKPOINT_INTERVAL),
        }
    }

    fn saved(&self) -> MutexGuard<'_, Saved> {
        self.saved.lock().expect("no holder panics")
    }

    pub fn is_up_to_date(&self, command: u64, outputs: &[PathBuf]) -> bool {
        let Some(record) = self.saved().records.get(&command).copied() else { return false };
        let stamps = stamps(outputs);
        let has_same_bytes = || {
            let contents: Option<Vec<_>> = outputs.iter().map(|it| fs::read(it).ok()).collect();
            contents.map(hash) == Some(record.outputs)
        };
        let is_intact = stamps.is_some() && stamps == record.stamps || has_same_bytes();
        if is_intact {
            self.saved().records.insert(command, Record { stamps, is_wanted: true, ..record });
        }
        is_intact
    }

    /// Notes that a compile read `source` and `includes`, and wrote `contents` to `outputs`.
    pub fn record(
        &self,
        command: u64,
        source: &SourceFile,
        includes: &FileIncludes,
        (outputs, contents): (&[PathBuf], &[Vec<u8>]),
    ) {
        let included = includes.lookups().map(|it| (it.place, it.found.map(SourceFile::digest)));
        let inputs: Vec<_> =
            [(source.path(), Some(source.digest()))].into_iter().chain(included).collect();
        // JSON cannot hold other names, so such a permutation is always built.
        if inputs.iter().all(|(place, _)| place.to_str().is_some()) {
            let (key, stamps) = (hash(&inputs), stamps(outputs));
            let record = Record { inputs: key, outputs: hash(contents), stamps, is_wanted: true };
            let owned = || inputs.iter().map(|&(place, digest)| (place.into(), digest)).collect();
            let mut saved = self.saved();
            saved.inputs.entry(key).or_insert_with(owned);
            saved.records.insert(command, record);
        }
        self.checkpoint_if_due();
    }

    fn checkpoint_if_due(&self) {
        let start = Instant::now();
        if let Ok(mut next) = self.next_checkpoint.try_lock()
            && start >= *next
        {
            // The save at the end reports a failure.
            let _ = self.write();
            *next = start + CHECKPOINT_INTERVAL.max(start.elapsed() * WORK_PER_CHECKPOINT);
        }
    }

    /// Saves the records of this build's permutations, and drops the rest.
    pub fn finish(self) -> Result {
        {
            let Saved { inputs, records, .. } = &mut *self.saved();
            records.retain(|_, record| record.is_wanted);
            let used = records.values().filter_map(|record| inputs.remove_entry(&record.inputs));
            *inputs = used.collect();
        }
        self.write()
    }

    fn write(&self) -> Result {
        let bytes = serde_json::to_vec(&*self.saved());
        files::write(&self.path, &bytes.map_err(|error| refusal(error.to_string()))?, &[])
    }
}

fn compiler() -> Option<u64> {
    let program = std::env::current_exe().ok()?;
    let content = || fs::read(&program).ok().map(hash);
    stamps(std::slice::from_ref(&program)).or_else(content)
}

/// Changes whenever one of the files does, since no program can set a file's status time.
#[cfg(unix)]
fn stamps(paths: &[PathBuf]) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    paths.iter().try_fold(0, |sum, path| {
        let file = fs::metadata(path).ok()?;
        Some(hash((
            sum,
            file.ino(),
            file.len(),
            file.modified().ok(),
            file.ctime(),
            file.ctime_nsec(),
        )))
    })
}

/// Other systems tell only a time that programs can set, so their files are read.
#[cfg(not(unix))]
fn stamps(_: &[PathBuf]) -> Option<u64> {
    None
}
