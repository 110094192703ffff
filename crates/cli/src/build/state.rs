//! What the last build made and read, so that the next can leave it alone.

use std::collections::HashMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{Result, files, refusal};

pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Changes when a file is written or removed.
fn stamp(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(path).ok()?;
    Some(hash((metadata.len(), metadata.modified().ok())))
}

/// Files, with the hashes of their contents; none for a file that must stay absent.
type Inputs = Vec<(PathBuf, Option<u64>)>;

/// One finished output.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    /// The hash of the input's and output's names, and of the options.
    command: u64,
    /// A key of [`Saved::inputs`]. Most permutations share one.
    inputs: u64,
    output: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    compiler: Option<u64>,
    inputs: HashMap<u64, Inputs>,
    records: Vec<Record>,
}

pub struct State {
    path: PathBuf,
    started: SystemTime,
    /// The last build's records whose inputs are as they were, by command.
    unchanged: HashMap<u64, Record>,
    inputs: Mutex<HashMap<u64, Inputs>>,
    contents: Mutex<HashMap<PathBuf, Option<u64>>>,
}

fn compiler() -> Option<u64> {
    stamp(&std::env::current_exe().ok()?)
}

impl State {
    /// A file that is missing, damaged or another compiler's only means that everything is built.
    pub fn load(path: PathBuf) -> State {
        let saved =
            fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Saved>(&bytes).ok());
        let mut saved = saved.filter(|saved| saved.compiler == compiler()).unwrap_or_default();
        let (unchanged, inputs, contents) = Default::default();
        let mut state = State { path, started: SystemTime::now(), unchanged, inputs, contents };
        saved
            .inputs
            .retain(|_, inputs| inputs.iter().all(|(path, hash)| state.content(path) == *hash));
        let kept =
            saved.records.into_iter().filter(|record| saved.inputs.contains_key(&record.inputs));
        state.unchanged = kept.map(|record| (record.command, record)).collect();
        state.inputs = saved.inputs.into();
        state
    }

    fn content(&self, path: &Path) -> Option<u64> {
        let mut contents = self.contents.lock().expect("no holder panics");
        contents.get(path).copied().unwrap_or_else(|| {
            let content = fs::read(path).ok().map(hash);
            contents.insert(path.into(), content);
            content
        })
    }

    pub fn up_to_date(&self, command: u64, outputs: &[PathBuf]) -> Option<Record> {
        let record = self.unchanged.get(&command)?;
        (record.output == stamps(outputs)).then_some(*record)
    }

    pub fn record(
        &self,
        command: u64,
        paths: impl Iterator<Item = PathBuf>,
        outputs: &[PathBuf],
    ) -> Record {
        let inputs: Inputs = paths
            .map(|path| (self.content(&path), path))
            .map(|(hash, path)| (path, hash))
            .collect();
        let key = hash(&inputs);
        self.inputs.lock().expect("no holder panics").entry(key).or_insert(inputs);
        Record { command, inputs: key, output: stamps(outputs) }
    }

    pub fn save(self, records: Vec<Record>) -> Result {
        let mut known = self.inputs.into_inner().expect("no holder panics");
        let mut inputs: HashMap<_, _> =
            records.iter().filter_map(|record| known.remove_entry(&record.inputs)).collect();
        // A file that was saved during the build may have been compiled as it was before.
        let during = self.started..=SystemTime::now();
        let is_settled = |path| {
            !fs::metadata(path)
                .and_then(|file| file.modified())
                .is_ok_and(|time| during.contains(&time))
        };
        inputs.retain(|_, inputs| {
            inputs.iter().all(|(path, _)| path.to_str().is_some() && is_settled(path.clone()))
        });
        let bytes = serde_json::to_vec(&Saved { compiler: compiler(), inputs, records });
        files::write(&self.path, &bytes.map_err(|error| refusal(error.to_string()))?, &[])
    }
}

fn stamps(outputs: &[PathBuf]) -> Option<u64> {
    outputs.iter().try_fold(0, |sum, path| Some(hash((sum, stamp(path)?))))
}
