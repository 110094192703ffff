//! Which source a file is compiled as part of, and with which settings.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::{Answer, ByEpoch, Failure, Snapshot};
use crate::analysis::{Analysis, Context, Plan};
use crate::files::{self, MANIFEST, Reads};
use crate::index::places::Place;
use crate::text::{Text, uri};
use crate::{Build, lock};

/// How many of the sources that name a header are read, to find one whose conditions let it in.
const INCLUDERS_TRIED: usize = 8;

/// How many files and directories a search of the workspace looks at.
const MOST_ENTRIES: usize = 100_000;

/// By the keys of the sources.
type Manifest = Result<BTreeMap<PathBuf, (PathBuf, Vec<Build>)>, String>;

#[derive(Default)]
pub struct Contexts {
    /// Each with the manifests that it was found with.
    of_files: ByEpoch<(Vec<Arc<Text>>, Arc<Context>)>,
    manifests: ByEpoch<(Arc<Text>, Arc<Manifest>)>,
}

impl Contexts {
    pub fn known(&self, key: &Path, epoch: u64, manifests: &[Arc<Text>]) -> Option<Arc<Context>> {
        let (old, context) = self.of_files.get(key, epoch)?;
        old.iter().map(Arc::as_ptr).eq(manifests.iter().map(Arc::as_ptr)).then(|| context.clone())
    }

    pub fn remember(
        &mut self,
        key: &Path,
        epoch: u64,
        manifests: Vec<Arc<Text>>,
        context: Arc<Context>,
    ) {
        self.of_files.insert(key, epoch, (manifests, context));
    }
}

impl Snapshot {
    /// The nearest first. That of a workspace folder may also name files outside it.
    pub(super) fn manifests_above(&self, text: &Text) -> Vec<Arc<Text>> {
        let others = self.folders.iter().filter(|it| !text.name.path.starts_with(it));
        let directories = text.name.path.ancestors().skip(1).chain(others.map(|it| &**it));
        directories.filter_map(|it| self.files.at(&it.join(MANIFEST)).ok().flatten()).collect()
    }

    fn manifest(&self, text: &Arc<Text>) -> Arc<Manifest> {
        let known = lock(&self.shared.contexts).manifests.get(&text.name.key, self.epoch).cloned();
        if let Some((_, manifest)) = known.filter(|it| Arc::ptr_eq(&it.0, text)) {
            return manifest;
        }
        let directory = text.name.path.parent().unwrap_or(Path::new(""));
        let shaders = (self.shared.readers.manifest)(directory, &text.as_str()[text.mark_len()..]);
        let manifest = Arc::new(shaders.map(|shaders| {
            let mut by_key = BTreeMap::new();
            for (path, build) in shaders {
                by_key.entry(uri::key_of(&path)).or_insert((path, Vec::new())).1.push(build);
            }
            by_key
        }));
        lock(&self.shared.contexts).manifests.insert(
            &text.name.key,
            self.epoch,
            (text.clone(), manifest.clone()),
        );
        manifest
    }

    /// That of the file as a source of its own.
    fn own_context(&self, text: &Text, manifests: &[Arc<Text>]) -> Arc<Context> {
        let folder = self.folder_of(text).or(text.name.path.parent().filter(|it| it.is_absolute()));
        let mut context = Context {
            root: text.name.clone(),
            plan: self.settings.plan(folder),
            folder: folder.map(Path::to_owned),
            problem: None,
        };
        for file in manifests {
            match &*self.manifest(file) {
                Ok(shaders) if let Some((_, builds)) = shaders.get(&text.name.key) => {
                    context.plan = Plan::Manifest(builds.clone());
                    break;
                }
                Ok(_) => {}
                Err(problem) => {
                    context.problem.get_or_insert((
                        Place { text: file.clone(), bytes: 0..0 },
                        problem.clone(),
                    ));
                }
            }
        }
        Arc::new(context)
    }

    pub(super) fn find_analysis(
        &self,
        text: &Arc<Text>,
        manifests: &[Arc<Text>],
    ) -> Answer<Arc<Analysis>> {
        let (reads, own) = (Reads::new(&self.files), self.own_context(text, manifests));
        let alone =
            || self.analysis_in(&own)?.ok_or_else(|| Failure::Refused("the file is gone".into()));
        for file in manifests {
            let Ok(shaders) = &*self.manifest(file) else { continue };
            if shaders.contains_key(&text.name.key) {
                return alone();
            }
            // The user has an open one in mind.
            let mut sources = Vec::from_iter(shaders);
            sources.sort_by_key(|it| self.files.buffer(it.0).is_none());
            let sources = sources.into_iter().filter_map(|(_, (path, _))| reads.text(path).ok()?);
            if let Some(analysis) = self.includer(text, sources, Some(file), &reads)? {
                return Ok(analysis);
            }
        }
        let alone = alone()?;
        if !files::is_header(&text.name.path)
            && !alone.has_errors()
            && !alone.entry_points().is_empty()
        {
            return Ok(alone);
        }
        let open = |are_headers| {
            self.files
                .open()
                .filter(move |it| files::is_header(&it.name.path) == are_headers)
                .cloned()
        };
        if let Some(analysis) = self.includer(text, open(false), None, &reads)? {
            return Ok(analysis);
        }
        let errors = alone.index.source.error_count;
        let neighbours = if errors > 0 { self.shaders_around(text) } else { Vec::new() };
        let sources = neighbours
            .iter()
            .filter(|it| !files::is_header(it))
            .filter_map(|it| reads.text(it).ok()?);
        let found = self.includer(text, sources.chain(open(true)), None, &reads)?;
        Ok(found.filter(|it| it.index.source.error_count < errors.max(1)).unwrap_or(alone))
    }

    /// The analysis of the first of these sources that includes the file. `manifest` names them all.
    fn includer(
        &self,
        text: &Arc<Text>,
        sources: impl Iterator<Item = Arc<Text>>,
        manifest: Option<&Arc<Text>>,
        reads: &Reads,
    ) -> Answer<Option<Arc<Analysis>>> {
        let mut tried = 0;
        for source in sources
            .filter(|it| it.name.key != text.name.key && it.included_names().next().is_some())
        {
            self.go_on()?;
            let mut manifests = self.manifests_above(&source);
            manifests.extend(manifest.cloned());
            let context = self.own_context(&source, &manifests);
            let reached = reads.reachable(&source, &context.first_build().includes);
            if reached.iter().any(|it| it.name.key == text.name.key) {
                tried += 1;
                match self.including(text, &context)? {
                    None if tried < INCLUDERS_TRIED => {}
                    found => return Ok(found),
                }
            }
        }
        Ok(None)
    }

    /// The shaders in the workspace, and beside a file that is outside it. The nearest to that file come first.
    fn shaders_around(&self, text: &Text) -> Vec<PathBuf> {
        let mut paths = self.workspace_shaders();
        if let Some(directory) = text.name.path.parent().filter(|it| it.is_absolute())
            && !self.folders.iter().any(|it| directory.starts_with(it))
        {
            paths.extend(shaders_in(WalkDir::new(directory).max_depth(1)));
        }
        let shared =
            |path: &PathBuf| path.iter().zip(&text.name.path).take_while(|it| it.0 == it.1).count();
        paths.sort_by_key(|it| std::cmp::Reverse(shared(it)));
        paths
    }

    fn workspace_shaders(&self) -> Vec<PathBuf> {
        self.folders.iter().flat_map(|it| shaders_in(WalkDir::new(it))).collect()
    }

    /// Every shader that is known: open, in the workspace, near one of these files or in its manifests, or included by
    /// any of those.
    pub fn all_shaders(&self, near: &[&Arc<Text>]) -> Answer<Vec<Arc<Text>>> {
        let mut paths = self.workspace_shaders();
        for text in near {
            paths.extend(self.shaders_around(text));
            for file in self.manifests_above(text) {
                paths.extend(
                    self.manifest(&file).iter().flat_map(|it| it.values()).map(|it| it.0.clone()),
                );
            }
        }
        let (reads, mut known, mut all) = (Reads::new(&self.files), HashSet::new(), Vec::new());
        let open = self.files.open().cloned();
        for source in open.chain(paths.iter().filter_map(|it| reads.text(it).ok()?)) {
            self.go_on()?;
            if !known.contains(&source.name.key) {
                let context = self.own_context(&source, &self.manifests_above(&source));
                let reached = reads.reachable(&source, &context.first_build().includes);
                all.extend(reached.into_iter().filter(|it| known.insert(it.name.key.clone())));
            }
        }
        Ok(all)
    }
}

fn shaders_in(walk: WalkDir) -> impl Iterator<Item = PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !name.starts_with(b".") && name != b"node_modules"
    };
    let entries = walk.sort_by_file_name().into_iter().filter_entry(is_wanted).take(MOST_ENTRIES);
    entries.flatten().map(DirEntry::into_path).filter(|it| files::is_shader(it))
}
