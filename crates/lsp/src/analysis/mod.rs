//! One version of one source, under its settings.
//!
//! Its [`Index`] is made at once, in a few milliseconds, and answers most requests. Its [`Outcome`] comes from real
//! compiles, which may take any time and cannot be interrupted. So they run on a thread of their own, and an analysis
//! that a newer one has replaced is *abandoned*: it starts no further compile, and whoever waits for it stops.

mod compile;
mod entry_points;
pub mod outcome;
pub mod reading;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use ferrofx::unstable::editor::{self, Understood};
use ferrofx::{Compiler, FileIncludes, Severity, Source};

use self::outcome::{Finding, Outcome};
use self::reading::Reading;
use crate::files::{Files, Reads};
use crate::index::Index;
use crate::index::places::Place;
use crate::text::{Name, Text};
use crate::{Build, PANIC, lock};

/// A source with more bytes, counting its includes, is too slow to read in every way at each keystroke.
const LARGE: usize = 64 << 10;

/// A large source with errors is read in other ways only after such a pause in the typing.
const PAUSE: Duration = Duration::from_millis(200);

/// How many analyses compile at one time. Some may be abandoned, and still busy.
const COMPILES_AT_ONCE: usize = 4;

/// The source that a file is compiled as part of, and how.
pub struct Context {
    pub root: Name,
    pub plan: Plan,
    /// Where the includes of a buffer without a file are.
    pub folder: Option<PathBuf>,
    /// What is wrong with a manifest that might have named it.
    pub problem: Option<(Place, String)>,
}

#[derive(Debug)]
pub enum Plan {
    /// There is at least one. The first decides what the names mean.
    Manifest(Vec<Build>),
    /// The rest is inferred.
    Editor { given: Box<Build>, has_profile: bool, has_entry: bool },
}

impl Context {
    pub fn first_build(&self) -> &Build {
        match &self.plan {
            Plan::Manifest(builds) => &builds[0],
            Plan::Editor { given, .. } => given,
        }
    }

    /// Options cannot be compared, but they print in full.
    pub fn fingerprint(&self) -> String {
        format!(
            "{:?}",
            (&self.root.key, &self.plan, &self.folder, self.problem.as_ref().map(|it| &it.1))
        )
    }

    fn with_source<T>(
        &self,
        root: &Text,
        reads: &Arc<Reads>,
        build: &Build,
        work: impl FnOnce(Source<'_>) -> T,
    ) -> T {
        let beside = self
            .folder
            .as_ref()
            .filter(|_| root.name.path.is_relative())
            .map(|it| it.join("untitled"));
        let includes =
            FileIncludes::new(beside.as_ref().unwrap_or(&root.name.path)).search(&build.includes);
        let (name, mut includes) =
            (root.name.path.to_string_lossy(), editor::find_through(includes, reads.clone()));
        work(
            Source::new(&name, root.as_str())
                .defines(build.defines.iter().cloned())
                .includes(&mut includes),
        )
    }

    fn read(&self, root: &Text, reads: &Arc<Reads>, reading: Reading) -> Understood {
        let build = reading.apply(self.first_build());
        self.with_source(root, reads, &build, |source| {
            editor::read(source, &build.options, build.route)
        })
    }

    fn candidates(&self, root: &Arc<Text>, reads: &Reads) -> Vec<Reading> {
        match &self.plan {
            Plan::Editor { given, has_profile: false, .. } => {
                Reading::candidates(&reads.reachable(root, &given.includes), given)
            }
            _ => vec![Reading::of(self.first_build())],
        }
    }
}

/// How badly a reading suits a source. Of two with as many errors, the one that gets further is better.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    errors: usize,
    first_error: Reverse<Vec<u32>>,
}

impl Misfit {
    fn of(source: &Understood) -> Misfit {
        // The dialects may notice one mistake at different tokens of its line.
        let line_of = |offset| source.sources.locate_in_file(offset).map_or(0, |it| it.line);
        let offsets = source.sources.reading_order(source.first_error.start);
        Misfit {
            errors: source.error_count,
            first_error: Reverse(offsets.into_iter().map(line_of).collect()),
        }
    }
}

/// The first reading without errors, or else the one that suits best.
fn best<T>(mut readings: impl Iterator<Item = (Misfit, T)>) -> Option<T> {
    let mut best = readings.next()?;
    while best.0.errors > 0
        && let Some(next) = readings.next()
    {
        best = std::cmp::min_by(best, next, |a, b| a.0.cmp(&b.0));
    }
    Some(best.1)
}

/// What all analyses compile with.
pub struct Backstage {
    pub compiler: Compiler,
    running: Mutex<usize>,
    has_room: Condvar,
    /// Called when a compile has ended, with whether that was by a panic.
    ended: Box<dyn Fn(bool) + Send + Sync>,
}

impl Backstage {
    pub fn new(ended: impl Fn(bool) + Send + Sync + 'static) -> Backstage {
        let (compiler, running, has_room) = Default::default();
        Backstage { compiler, running, has_room, ended: Box::new(ended) }
    }
}

#[derive(Clone)]
enum Progress {
    NotStarted,
    Running,
    Done(Arc<Outcome>),
    /// Another reading suits the source better.
    Misread(Reading),
    Abandoned,
}

pub struct Analysis {
    pub context: Arc<Context>,
    pub root: Arc<Text>,
    pub index: Index,
    pub made_at: Instant,
    reads: Arc<Reads>,
    reading: Reading,
    /// The context's first build, with that reading.
    build: Build,
    /// If the reading is only that of the version before: the last one that was chosen at once.
    inherited_from: Option<Reading>,
    checked: OnceLock<Outcome>,
    progress: Mutex<Progress>,
    has_progressed: Condvar,
}

impl Analysis {
    /// `earlier` is the analysis of another version, in the same context.
    pub fn new(
        context: Arc<Context>,
        root: Arc<Text>,
        files: &Files,
        earlier: Option<&Analysis>,
    ) -> Analysis {
        let reads = Arc::new(Reads::new(files));
        let kept = earlier.filter(|it| it.is_large()).map(Analysis::next_reading);
        let readings = kept.map_or_else(|| context.candidates(&root, &reads), |it| vec![it]);
        let read = readings.into_iter().map(|it| (it, context.read(&root, &reads, it)));
        let (reading, source) =
            best(read.map(|it| (Misfit::of(&it.1), it))).expect("there is a candidate");
        let inherited_from =
            earlier.filter(|_| kept.is_some()).map(|it| it.inherited_from.unwrap_or(it.reading));
        Analysis { inherited_from, ..Analysis::assemble(context, root, reads, reading, source) }
    }

    /// The same source with other files, read in the same way.
    pub fn again(&self, files: &Files) -> Option<Analysis> {
        let (root, reads) = (files.named(&self.root.name)?, Arc::new(Reads::new(files)));
        let source = self.context.read(&root, &reads, self.reading);
        Some(Analysis::assemble(self.context.clone(), root, reads, self.reading, source))
    }

    fn assemble(
        context: Arc<Context>,
        root: Arc<Text>,
        reads: Arc<Reads>,
        reading: Reading,
        source: Understood,
    ) -> Analysis {
        Analysis {
            index: Index::new(source, &root, &reads),
            build: reading.apply(context.first_build()),
            made_at: Instant::now(),
            progress: Mutex::new(Progress::NotStarted),
            has_progressed: Condvar::new(),
            context,
            root,
            reads,
            reading,
            inherited_from: None,
            checked: OnceLock::new(),
        }
    }

    pub fn is_large(&self) -> bool {
        self.index.source.sources.size() > LARGE
    }

    /// Whether the source includes a file with some macros, if not with these.
    pub fn could_include(&self, file: &Text) -> bool {
        self.reads
            .reachable(&self.root, &self.build.includes)
            .iter()
            .any(|it| it.name.key == file.name.key)
    }

    fn candidates(&self) -> Vec<Reading> {
        self.context.candidates(&self.root, &self.reads)
    }

    fn next_reading(&self) -> Reading {
        if let Progress::Misread(better) = *lock(&self.progress) { better } else { self.reading }
    }

    /// Whether making it again would give the same.
    pub fn still_holds(&self, root: &Arc<Text>, files: &Files) -> bool {
        Arc::ptr_eq(root, &self.root) && !self.is_abandoned() && self.reads.still_hold(files)
    }

    pub fn is_abandoned(&self) -> bool {
        matches!(*lock(&self.progress), Progress::Abandoned | Progress::Misread(_))
    }

    pub fn abandon(&self) {
        self.finish(Progress::Abandoned);
    }

    fn finish(&self, end: Progress) {
        let mut progress = lock(&self.progress);
        if let Progress::NotStarted | Progress::Running = *progress {
            *progress = end;
        }
        self.has_progressed.notify_all();
    }

    /// Starts the compiles unless that has been done, and waits for them for at most so long.
    pub fn outcome(
        self: &Arc<Self>,
        backstage: &Arc<Backstage>,
        patience: Duration,
    ) -> Option<Arc<Outcome>> {
        let mut progress = lock(&self.progress);
        if let Progress::NotStarted = *progress {
            *progress = Progress::Running;
            let (this, backstage) = (self.clone(), backstage.clone());
            crate::spawn(move || this.take_turn(&backstage));
        }
        let waited = self
            .has_progressed
            .wait_timeout_while(progress, patience, |it| matches!(it, Progress::Running));
        match &*waited.unwrap_or_else(PoisonError::into_inner).0 {
            Progress::Done(outcome) => Some(outcome.clone()),
            _ => None,
        }
    }

    fn take_turn(&self, backstage: &Backstage) {
        let mut running = lock(&backstage.running);
        while *running == COMPILES_AT_ONCE {
            if self.is_abandoned() {
                return;
            }
            let waited = backstage.has_room.wait_timeout(running, Duration::from_millis(100));
            running = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        *running += 1;
        drop(running);
        let work = std::panic::AssertUnwindSafe(|| self.work(&backstage.compiler));
        let end = std::panic::catch_unwind(work);
        *lock(&backstage.running) -= 1;
        backstage.has_room.notify_one();
        let has_panicked = end.is_err();
        self.finish(end.unwrap_or_else(|_| {
            let findings = vec![Finding::new(self.whole(), Severity::Error, PANIC.into())];
            Progress::Done(Arc::new(Outcome { findings, shaders: Vec::new() }))
        }));
        (backstage.ended)(has_panicked);
    }

    /// Whether the reading may have become the wrong one.
    fn is_in_doubt(&self) -> bool {
        let is_inferred = matches!(self.context.plan, Plan::Editor { has_profile: false, .. });
        is_inferred && self.inherited_from.is_some_and(|it| it != self.reading || self.has_errors())
    }

    pub fn has_errors(&self) -> bool {
        self.index.source.error_count > 0
    }

    fn work(&self, compiler: &Compiler) -> Progress {
        if self.is_in_doubt() {
            if self.has_errors() {
                let is_running = |it: &mut Progress| matches!(it, Progress::Running);
                drop(self.has_progressed.wait_timeout_while(
                    lock(&self.progress),
                    PAUSE,
                    is_running,
                ));
            }
            let misfit = |reading| match reading == self.reading {
                true => Misfit::of(&self.index.source),
                false => Misfit::of(&self.context.read(&self.root, &self.reads, reading)),
            };
            let candidates = if self.is_abandoned() { Vec::new() } else { self.candidates() };
            let readings = candidates.into_iter().take_while(|_| !self.is_abandoned());
            let found = best(readings.map(|it| (misfit(it), it)));
            if let Some(better) = found.filter(|&it| it != self.reading) {
                return Progress::Misread(better);
            }
        }
        let outcome = (!self.is_abandoned()).then(|| self.compile(compiler)).flatten();
        outcome.map_or(Progress::Abandoned, |it| Progress::Done(Arc::new(it)))
    }
}
