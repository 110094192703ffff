//! The thread that keeps the diagnostics of every open file current.
//!
//! It always works on the latest snapshot, so a burst of edits costs one analysis, and it starts with the file that was
//! edited last. It never waits for a compile. If one is late, it publishes what the checker says, and the rest later.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use lsp_types::notification::PublishDiagnostics;
use lsp_types::request::CodeLensRefresh;
use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use super::Client;
use super::publish::{self, Diagnostics};
use crate::analysis::Analysis;
use crate::analysis::outcome::Outcome;
use crate::text::Text;
use crate::workspace::{Failure, Snapshot};

/// How long the checker's messages wait for those of the later stages, so that these do not flicker: after an edit of a
/// large source, after one of a small source, and after any other change.
const PATIENCE_IF_LARGE: Duration = Duration::from_millis(20);
const PATIENCE_IF_SMALL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(1);

/// How often the files are looked at, as a client watches only some, or none.
const POLL: Duration = Duration::from_secs(2);

pub enum Event {
    /// With the key of the file, if it was an edit.
    Changed(Snapshot, Option<PathBuf>, Instant),
    CompileEnded,
    /// Nothing is analysed until then.
    Hold(Option<Instant>),
    Shutdown,
}

/// An open file.
#[derive(Default)]
struct Watched {
    analysis: Option<Arc<Analysis>>,
    /// The time of the edit that has no diagnostics yet.
    edited_at: Option<Instant>,
    /// When the checker's messages are due, unless they are out.
    deadline: Option<Instant>,
    is_compiling: bool,
    diagnostics: Diagnostics,
    /// The version that they are for.
    text: Option<Arc<Text>>,
    summaries: Vec<String>,
}

pub struct Watcher {
    pub client: Client,
    pub snapshot: Snapshot,

    pub refreshes_lenses: bool,
}

/// What has been said of a file.
struct Published {
    uri: Uri,
    version: Option<i32>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
struct State {
    open: BTreeMap<PathBuf, Watched>,
    /// The files whose analyses may be out of date.
    queue: VecDeque<PathBuf>,
    held_until: Option<Instant>,
    published: BTreeMap<PathBuf, Published>,
}

impl Watcher {
    pub fn run(mut self, events: Receiver<Event>) {
        let mut state = State::default();
        loop {
            let deadline = state.open.values().filter_map(|it| it.deadline).min();
            let wait = match state.held_until.or(deadline) {
                _ if !state.queue.is_empty() && state.held_until.is_none() => Duration::ZERO,
                Some(deadline) => deadline.saturating_duration_since(Instant::now()),
                None => POLL,
            };
            let first = match events.recv_timeout(wait) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if wait == POLL => {
                    state.queue.extend(state.open.keys().cloned());
                    None
                }
                first => first.ok(),
            };
            for event in first.into_iter().chain(events.try_iter()) {
                match event {
                    Event::Changed(snapshot, edited, at) => {
                        self.change(&mut state, snapshot, edited, at)
                    }
                    Event::CompileEnded => {}
                    Event::Hold(until) => state.held_until = until,
                    Event::Shutdown => return,
                }
            }
            state.held_until.take_if(|it| *it <= Instant::now());
            if state.held_until.is_some() {
                continue;
            }
            if let Some(key) = state.queue.pop_front() {
                self.client.surviving(|| self.analyse(&mut state, &key));
            }
            let compiling = state.open.iter().filter(|it| it.1.is_compiling);
            for key in Vec::from_iter(compiling.map(|it| it.0.clone())) {
                self.client.surviving(|| self.collect(&mut state, &key));
            }
        }
    }

    fn change(
        &mut self,
        state: &mut State,
        snapshot: Snapshot,
        edited: Option<PathBuf>,
        at: Instant,
    ) {
        self.snapshot = snapshot;
        let keys = BTreeSet::from_iter(self.snapshot.files.open().map(|it| it.name.key.clone()));
        let closed = Vec::from_iter(state.open.extract_if(.., |key, _| !keys.contains(key)));
        for (key, watched) in closed {
            self.publish(state, [key].into_iter().chain(files_of(&watched.diagnostics)));
        }
        let (known, new): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|it| state.open.contains_key(it));
        state.open.extend(new.iter().map(|key| (key.clone(), Watched::default())));
        state.queue = new.into_iter().chain(known).collect();
        match edited {
            Some(key) if let Some(watched) = state.open.get_mut(&key) => {
                watched.edited_at = Some(at);
                state.queue.retain(|it| *it != key);
                state.queue.push_front(key);
            }
            Some(_) => {}
            // The same analysis may have to be shown in another way.
            None => state.open.values_mut().for_each(|it| it.is_compiling |= it.analysis.is_some()),
        }
    }

    fn analyse(&self, state: &mut State, key: &Path) {
        let (Some(text), Some(watched)) =
            (self.snapshot.files.buffer(key), state.open.get_mut(key))
        else {
            return;
        };
        let analysis = match self.snapshot.for_work().0.analysis(text) {
            Ok(analysis) => analysis,
            // The event of the edit is on its way.
            Err(Failure::Stale | Failure::Refused(_)) => return,
        };
        if watched.analysis.as_ref().is_some_and(|old| Arc::ptr_eq(old, &analysis)) {
            return;
        }
        let patience = if analysis.is_large() { PATIENCE_IF_LARGE } else { PATIENCE_IF_SMALL };
        let deadline = watched.edited_at.map_or(Instant::now() + PATIENCE, |at| at + patience);
        watched.deadline = Some(watched.deadline.map_or(deadline, |it| it.min(deadline)));
        (watched.analysis, watched.is_compiling) = (Some(analysis), true);
    }

    fn collect(&self, state: &mut State, key: &Path) {
        let Some(watched) = state.open.get_mut(key) else { return };
        // So that a panic in what follows is not repeated.
        let deadline = watched.deadline.take();
        watched.is_compiling = false;
        let (Some(analysis), Some(text)) =
            (watched.analysis.clone(), self.snapshot.files.buffer(key))
        else {
            return;
        };
        let analysed = analysis.index.view(key).map_or(&analysis.root, |it| it.text);
        if !Arc::ptr_eq(analysed, text) || analysis.is_abandoned() {
            if !state.queue.iter().any(|it| it == key) {
                state.queue.push_back(key.into());
            }
        } else if let Some(outcome) = self.snapshot.outcome(&analysis, Duration::ZERO) {
            let summaries = Vec::from_iter(outcome.shaders.iter().map(|it| it.summary.clone()));
            let is_asked_for = watched.text.as_ref().is_none_or(|old| !Arc::ptr_eq(old, text));
            if std::mem::replace(&mut watched.summaries, summaries) != watched.summaries
                && !is_asked_for
                && self.refreshes_lenses
            {
                self.client.request::<CodeLensRefresh>(());
            }
            self.show(state, text, &analysis, &outcome);
        } else if deadline.is_some_and(|it| it <= Instant::now()) {
            let outcome = self.snapshot.check(&analysis);
            watched.is_compiling = true;
            self.show(state, text, &analysis, &outcome);
        } else {
            (watched.deadline, watched.is_compiling) = (deadline, true);
        }
    }

    fn show(&self, state: &mut State, text: &Arc<Text>, analysis: &Analysis, outcome: &Outcome) {
        let Some(watched) = state.open.get_mut(&text.name.key) else { return };
        let old = std::mem::replace(
            &mut watched.diagnostics,
            publish::diagnostics(&self.snapshot, text, analysis, outcome),
        );
        (watched.text, watched.edited_at) = (Some(text.clone()), None);
        let keys = BTreeSet::from_iter(files_of(&old).chain(files_of(&watched.diagnostics)));
        self.publish(state, keys.into_iter().chain([text.name.key.clone()]));
    }

    /// A file has what all the open files give it.
    fn publish(&self, state: &mut State, keys: impl Iterator<Item = PathBuf>) {
        for key in keys {
            let (buffer, own) = (self.snapshot.files.buffer(&key), state.open.get(&key));
            let is_current = |text: &Arc<Text>| {
                buffer.map_or(text.version.is_none(), |it| Arc::ptr_eq(it, text))
            };
            // Its own will come, and must be the first word on its new version.
            if own.is_some_and(|it| !it.text.as_ref().is_some_and(is_current)) {
                continue;
            }
            let (mut diagnostics, mut name) = (Vec::new(), buffer.map(|it| &it.name));
            let mut seen = BTreeSet::new();
            let given = own.into_iter().chain(state.open.values()).flat_map(|it| &it.diagnostics);
            for (text, it) in given.filter(|it| it.0.name.key == key && is_current(&it.0)) {
                if seen.insert((it.range.start, it.range.end, &it.message)) {
                    diagnostics.push(it.clone());
                    name = name.or(Some(&text.name));
                }
            }
            let old = state.published.remove(&key);
            let Some(uri) = name.map(|it| &it.uri).or(old.as_ref().map(|it| &it.uri)).cloned()
            else {
                continue;
            };
            let new = Published { uri, version: buffer.and_then(|it| it.version), diagnostics };
            if let Some(old) = old.as_ref().filter(|old| old.uri != new.uri) {
                self.client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                    old.uri.clone(),
                    Vec::new(),
                    None,
                ));
            }
            if old.is_none_or(|old| {
                (&old.uri, old.version, &old.diagnostics)
                    != (&new.uri, new.version, &new.diagnostics)
            }) {
                let params = PublishDiagnosticsParams::new(
                    new.uri.clone(),
                    new.diagnostics.clone(),
                    new.version,
                );
                self.client.notify::<PublishDiagnostics>(params);
            }
            if buffer.is_some() || !new.diagnostics.is_empty() {
                state.published.insert(key, new);
            }
        }
    }
}

fn files_of(diagnostics: &Diagnostics) -> impl Iterator<Item = PathBuf> {
    diagnostics.iter().map(|it| it.0.name.key.clone())
}
