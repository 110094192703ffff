//! Everything that an answer depends on, as of one moment, and what is kept from one moment to the next.

mod context;
pub mod settings;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use self::context::Contexts;

use self::settings::Settings;
use crate::analysis::outcome::Outcome;
use crate::analysis::{Analysis, Backstage, Context};
use crate::files::Files;
use crate::text::{Encoding, Text};
use crate::{Readers, lock};

/// After an edit, work on the text before it goes on for this long.
const STALE_WORK: Duration = Duration::from_millis(100);

/// How many analyses are kept that no open file needs.
const SPARE_ANALYSES: usize = 4;

/// Why there is no answer.
#[derive(Debug)]
pub enum Failure {
    /// The text has changed, or the client has cancelled.
    Stale,
    /// With a message for the user.
    Refused(String),
}

pub type Answer<T> = Result<T, Failure>;

struct Shared {
    backstage: Arc<Backstage>,
    readers: Readers,
    /// The revision of the latest edit.
    last_edit: AtomicU64,
    contexts: Mutex<Contexts>,
    /// By the fingerprints of their contexts, the last one used at the end. A slot's lock is held while its analysis is
    /// made.
    slots: Mutex<Vec<(String, Arc<Mutex<Slot>>)>>,
}

#[derive(Default)]
struct Slot {
    analysis: Option<Arc<Analysis>>,
    revision: u64,
}

#[derive(Clone)]
pub struct Snapshot {
    pub files: Files,
    pub settings: Arc<Settings>,
    pub folders: Arc<[PathBuf]>,
    pub encoding: Encoding,
    /// Counts all changes.
    revision: u64,
    /// Counts those that may give a file another context.
    epoch: u64,
    taken_at: Instant,
    is_cancelled: Arc<AtomicBool>,
    shared: Arc<Shared>,
}

impl Snapshot {
    pub fn new(
        settings: Settings,
        encoding: Encoding,
        readers: Readers,
        backstage: Backstage,
    ) -> Snapshot {
        let (last_edit, contexts, slots) = Default::default();
        Snapshot {
            files: Files::default(),
            settings: Arc::new(settings),
            folders: Arc::default(),
            encoding,
            revision: 0,
            epoch: 0,
            taken_at: Instant::now(),
            is_cancelled: Arc::default(),
            shared: Arc::new(Shared {
                backstage: Arc::new(backstage),
                readers,
                last_edit,
                contexts,
                slots,
            }),
        }
    }

    /// A copy for one piece of work, and the switch that cancels it.
    pub fn for_work(&self) -> (Snapshot, Arc<AtomicBool>) {
        let copy =
            Snapshot { taken_at: Instant::now(), is_cancelled: Arc::default(), ..self.clone() };
        let switch = copy.is_cancelled.clone();
        (copy, switch)
    }

    /// Call it after any change but an edit.
    pub fn note_change(&mut self) {
        (self.revision, self.epoch) = (self.revision + 1, self.epoch + 1);
    }

    pub fn edit(&mut self, text: Text) {
        let old = self.files.buffer(&text.name.key);
        self.epoch +=
            u64::from(old.is_none_or(|old| old.included_names().ne(text.included_names())));
        self.revision += 1;
        self.shared.last_edit.store(self.revision, Relaxed);
        self.files.set(text);
    }

    /// Call it between the steps of any long work.
    pub fn go_on(&self) -> Answer<()> {
        let is_stale = self.shared.last_edit.load(Relaxed) > self.revision
            && self.taken_at.elapsed() > STALE_WORK;
        if is_stale || self.is_cancelled() { Err(Failure::Stale) } else { Ok(()) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// The innermost workspace folder that has the file. A buffer without one belongs to the first.
    pub fn folder_of(&self, text: &Text) -> Option<&Path> {
        let around = self.folders.iter().filter(|it| text.name.path.starts_with(it));
        around.max_by_key(|it| it.as_os_str().len()).or(self.folders.first()).map(|it| &**it)
    }

    pub fn outcome(&self, analysis: &Arc<Analysis>, patience: Duration) -> Option<Arc<Outcome>> {
        analysis.outcome(&self.shared.backstage, patience)
    }

    pub fn check(&self, analysis: &Analysis) -> Outcome {
        analysis.check(&self.shared.backstage.compiler)
    }

    fn slot(&self, context: &Context) -> Arc<Mutex<Slot>> {
        let (fingerprint, mut slots) = (context.fingerprint(), lock(&self.shared.slots));
        let known = slots.iter().position(|it| it.0 == fingerprint).map(|it| slots.remove(it).1);
        let is_in_use = |slot: &Arc<Mutex<Slot>>| {
            Arc::strong_count(slot) > 1
                || lock(slot).analysis.as_ref().is_some_and(|it| Arc::strong_count(it) > 1)
        };
        let mut older = slots.len().saturating_sub(SPARE_ANALYSES);
        slots.retain(|it| {
            let is_recent = older == 0;
            older = older.saturating_sub(1);
            is_recent || is_in_use(&it.1)
        });
        let slot = known.unwrap_or_default();
        slots.push((fingerprint, slot.clone()));
        slot
    }

    /// Nothing if the context's source is gone.
    fn analysis_in(&self, context: &Arc<Context>) -> Answer<Option<Arc<Analysis>>> {
        let Some(root) = self.files.named(&context.root) else { return Ok(None) };
        let slot = self.slot(context);
        let mut slot = lock(&slot);
        let earlier = slot.analysis.as_ref();
        if let Some(current) = earlier.filter(|it| it.still_holds(&root, &self.files)) {
            return Ok(Some(current.clone()));
        }
        self.go_on()?;
        let analysis =
            Arc::new(Analysis::new(context.clone(), root, &self.files, earlier.map(|it| &**it)));
        if slot.revision > self.revision {
            analysis.abandon();
        } else {
            slot.revision = self.revision;
            slot.analysis.replace(analysis.clone()).inspect(|old| old.abandon());
        }
        Ok(Some(analysis))
    }

    /// The analysis of the source that a file is part of.
    pub fn analysis(&self, text: &Arc<Text>) -> Answer<Arc<Analysis>> {
        let manifests = self.manifests_above(text);
        let known = lock(&self.shared.contexts).known(&text.name.key, self.epoch, &manifests);
        if let Some(context) = known
            && let Some(analysis) = self.including(text, &context)?
        {
            return Ok(analysis);
        }
        let analysis = self.find_analysis(text, &manifests)?;
        lock(&self.shared.contexts).remember(
            &text.name.key,
            self.epoch,
            manifests,
            analysis.context.clone(),
        );
        Ok(analysis)
    }

    /// As [`Self::analysis`], unless a newer snapshot has made its own.
    pub fn latest_analysis(&self, text: &Arc<Text>) -> Answer<Arc<Analysis>> {
        Some(self.analysis(text)?).filter(|it| !it.is_abandoned()).ok_or(Failure::Stale)
    }

    /// The context's analysis, if it reads the file.
    fn including(&self, text: &Text, context: &Arc<Context>) -> Answer<Option<Arc<Analysis>>> {
        Ok(self.analysis_in(context)?.filter(|it| it.index.view(&text.name.key).is_some()))
    }
}

/// What is remembered for each file by its key, for as long as the epoch lasts.
struct ByEpoch<T> {
    epoch: u64,
    values: HashMap<PathBuf, T>,
}

impl<T> Default for ByEpoch<T> {
    fn default() -> Self {
        ByEpoch { epoch: 0, values: HashMap::new() }
    }
}

impl<T> ByEpoch<T> {
    fn get(&self, key: &Path, epoch: u64) -> Option<&T> {
        self.values.get(key).filter(|_| epoch == self.epoch)
    }

    fn insert(&mut self, key: &Path, epoch: u64, value: T) {
        if epoch > self.epoch {
            *self = ByEpoch { epoch, values: HashMap::new() };
        }
        if epoch == self.epoch {
            self.values.insert(key.into(), value);
        }
    }
}
