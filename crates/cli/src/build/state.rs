//! What earlier builds made and read, so that the next can leave it alone.
//!
//! An output is up to date if its command is the same, every place that its compile looked at still
//! has the bytes that the compile saw there (or still has no file), and the output still has the
//! bytes that were written. Times decide nothing, so an edit during a build, or one that keeps a
//! file's size and time, is seen like any other. Each record can be checked by itself, so the state
//! is saved now and then, and even a build that is killed keeps most of its progress.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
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

/// One finished permutation, or one file of gathered structs.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Record {
    /// A key of [`Saved::inputs`]. Most permutations share one.
    inputs: u64,
    /// The hash of each output's hash.
    outputs: u64,
    /// The outputs' [`stamps`], which spare reading them.
    stamps: Option<u64>,
    /// The digest of its buffers, if it adds them to a file of structs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    buffers: Option<u64>,
    /// Whether this build has a permutation with its command.
    #[serde(skip)]
    is_wanted: bool,
}

/// A file that a build has written.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Written {
    /// The hash of its bytes.
    digest: u64,
    /// Whether this build has it as an output.
    #[serde(skip)]
    is_wanted: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    compiler: Option<u64>,
    inputs: HashMap<u64, Inputs>,
    /// By the hash of the input's and outputs' names, and of the options.
    records: HashMap<u64, Record>,
    /// These outlast the records, so that a file can be removed whatever else has changed.
    #[serde(default)]
    written: HashMap<Box<str>, Written>,
}

pub struct State {
    path: PathBuf,
    saved: Mutex<Saved>,
    next_checkpoint: Mutex<Instant>,
}

/// What the state knows about a permutation that is up to date.
pub struct UpToDate {
    pub buffers: Option<u64>,
}

impl Saved {
    fn read(path: &Path) -> Option<Saved> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}

impl State {
    /// A file that is missing, damaged or another compiler's only means that everything is built.
    pub fn load(out_dir: &Path, manifest_name: &Path, sources: &FileCache) -> State {
        let path = out_dir.join(format!(".{}.state", manifest_name.display()));
        let (mut saved, compiler) = (Saved::read(&path).unwrap_or_default(), compiler());
        let is_same_compiler =
            compiler.is_some() && std::mem::replace(&mut saved.compiler, compiler) == compiler;
        let is_unchanged = |(place, then): &(PathBuf, _)| {
            sources.find(place).is_ok_and(|now| now.as_deref().map(SourceFile::digest) == *then)
        };
        saved.inputs.retain(|_, inputs| is_same_compiler && inputs.iter().all(is_unchanged));
        saved.records.retain(|_, record| saved.inputs.contains_key(&record.inputs));
        let next_checkpoint = Mutex::new(Instant::now() + CHECKPOINT_INTERVAL);
        State { path, saved: Mutex::new(saved), next_checkpoint }
    }

    fn saved(&self) -> MutexGuard<'_, Saved> {
        self.saved.lock().expect("no holder panics")
    }

    /// Notes that this build has these outputs, even if it will fail to make them.
    pub fn want(&self, outputs: &[PathBuf]) {
        let written = &mut self.saved().written;
        for name in outputs.iter().filter_map(|path| path.to_str()) {
            written.get_mut(name).into_iter().for_each(|it| it.is_wanted = true);
        }
    }

    pub fn up_to_date(&self, command: u64, outputs: &[PathBuf]) -> Option<UpToDate> {
        let record = self.saved().records.get(&command).copied()?;
        let stamps = stamps(outputs);
        let has_same_bytes = || {
            let digests: Option<Vec<_>> =
                outputs.iter().map(|it| fs::read(it).ok().map(hash)).collect();
            digests.map(hash) == Some(record.outputs)
        };
        (stamps.is_some() && stamps == record.stamps || has_same_bytes()).then(|| {
            self.saved().records.insert(command, Record { stamps, is_wanted: true, ..record });
            UpToDate { buffers: record.buffers }
        })
    }

    /// Notes that a compile read `source` and `includes`, and returns a key for that.
    pub fn add_inputs(&self, source: &SourceFile, includes: &FileIncludes) -> Option<u64> {
        let included = includes.lookups().map(|it| (it.place, it.found.map(SourceFile::digest)));
        let inputs = [(source.path(), Some(source.digest()))].into_iter().chain(included);
        // JSON cannot hold other names, so such a permutation is always built.
        let inputs = inputs.map(|(place, digest)| Some((place.to_str()?, digest)));
        Some(self.intern(&inputs.collect::<Option<Vec<_>>>()?))
    }

    /// The key for a file that depends on its command alone.
    pub fn no_inputs(&self) -> u64 {
        self.intern(&[])
    }

    fn intern(&self, inputs: &[(&str, Option<u64>)]) -> u64 {
        let (key, owned) = (hash(inputs), || {
            inputs.iter().map(|&(place, digest)| (place.into(), digest)).collect()
        });
        self.saved().inputs.entry(key).or_insert_with(owned);
        key
    }

    /// Notes that a command has written `contents` to `outputs`.
    pub fn record(
        &self,
        command: u64,
        inputs: Option<u64>,
        (outputs, contents): (&[PathBuf], &[&[u8]]),
        buffers: Option<u64>,
    ) {
        let (digests, stamps) = (Vec::from_iter(contents.iter().map(hash)), stamps(outputs));
        let record = inputs.map(|inputs| Record {
            inputs,
            outputs: hash(&digests),
            stamps,
            buffers,
            is_wanted: true,
        });
        let written = outputs.iter().zip(digests);
        let written = written.filter_map(|(path, digest)| {
            Some((path.to_str()?.into(), Written { digest, is_wanted: true }))
        });
        let mut saved = self.saved();
        saved.records.extend(record.map(|record| (command, record)));
        saved.written.extend(written);
        drop(saved);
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

    /// Drops the records that this build had no use for, and returns the places that the others have looked at.
    pub fn drop_unwanted_records(&self) -> Vec<PathBuf> {
        let Saved { inputs, records, .. } = &mut *self.saved();
        records.retain(|_, record| record.is_wanted);
        *inputs =
            records.values().filter_map(|record| inputs.remove_entry(&record.inputs)).collect();
        inputs.values().flatten().map(|(place, _)| place.clone()).collect()
    }

    /// The sources and includes that it knows.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let saved = self.saved();
        let found = saved.inputs.values().flatten().filter(|(_, digest)| digest.is_some());
        BTreeSet::from_iter(found.map(|(place, _)| place))
            .into_iter()
            .map(ferrofx::native_path)
            .collect()
    }

    /// Those that an earlier build wrote and this one does not have, each with the hash of its bytes.
    pub fn unwanted_files(&self) -> Vec<(PathBuf, u64)> {
        let saved = self.saved();
        saved
            .written
            .iter()
            .filter(|(_, it)| !it.is_wanted)
            .map(|(name, it)| (PathBuf::from(&**name), it.digest))
            .collect()
    }

    pub fn forget(&self, file: &Path) {
        self.saved().written.remove(file.to_str().unwrap_or_default());
    }

    /// The files that the other states in its directory list.
    pub fn files_of_other_manifests(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(Path::new(".").join(&self.path).with_file_name(""))
            .into_iter()
            .flatten()
            .flatten();
        let states = entries.map(|entry| entry.path()).filter(|path| {
            path.extension().is_some_and(|it| it == "state")
                && path.file_name() != self.path.file_name()
        });
        states
            .filter_map(|path| Saved::read(&path))
            .flat_map(|it| it.written.into_keys())
            .map(|name| PathBuf::from(&*name))
    }

    pub fn write(&self) -> Result {
        let bytes = serde_json::to_vec(&*self.saved());
        files::write(&self.path, &bytes.map_err(|error| refusal(error.to_string()))?, &[])
    }
}

fn compiler() -> Option<u64> {
    let program = std::env::current_exe().ok()?;
    let content = || fs::read(&program).ok().map(hash);
    stamps(&[&program]).or_else(content)
}

/// Changes whenever one of the files does, since no program can set a file's status time.
#[cfg(unix)]
pub fn stamps(paths: &[impl AsRef<Path>]) -> Option<u64> {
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
pub fn stamps(_: &[impl AsRef<Path>]) -> Option<u64> {
    None
}
