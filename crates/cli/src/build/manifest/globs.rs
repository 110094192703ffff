//! The files that an entry's `file` names.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use super::Checked;
use crate::build::plan::without_dots;

/// A source, and what stands for it in the names of outputs.
pub struct Match {
    pub path: String,
    pub label: String,
}

pub struct Globs {
    /// What the patterns and the matches are relative to.
    base: PathBuf,
    /// No glob looks into it, so that a build never takes its own outputs for sources.
    out_dir: PathBuf,
    /// Those that were listed. A change in one can change the matches.
    pub directories: BTreeSet<PathBuf>,
}

impl Globs {
    pub fn new(base: &Path, out_dir: &Path) -> Globs {
        Globs { base: base.into(), out_dir: without_dots(out_dir), directories: BTreeSet::new() }
    }

    /// In the order of the patterns, each of which has its matches by name. One that starts with `!` takes earlier
    /// matches away again.
    pub fn expand(&mut self, patterns: &[String]) -> Checked<Vec<Match>> {
        let mut matches: Vec<Match> = Vec::new();
        for pattern in patterns {
            let is_special = pattern.contains(['*', '?', '[', '{']) || pattern.starts_with('!');
            if !is_special || self.base.join(pattern).exists() {
                let label =
                    Path::new(pattern).file_stem().unwrap_or_default().to_string_lossy().into();
                matches.push(Match { path: pattern.clone(), label });
            } else if let Some(unwanted) = pattern.strip_prefix('!') {
                let unwanted = matcher(unwanted)?;
                matches.retain(|it| !unwanted.is_match(without_dots(Path::new(&it.path))));
            } else {
                let known: HashSet<_> =
                    matches.iter().map(|it| without_dots(Path::new(&it.path))).collect();
                matches.extend(
                    self.walk(pattern)?
                        .into_iter()
                        .filter(|it| !known.contains(Path::new(&it.path))),
                );
            }
        }
        Ok(matches)
    }

    fn walk(&mut self, pattern: &str) -> Checked<Vec<Match>> {
        let (matcher, whole) = (matcher(pattern)?, without_dots(Path::new(pattern)));
        let is_fixed = |part: &Component<'_>| {
            !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{'])
        };
        let root: PathBuf = whole.components().take_while(is_fixed).collect();
        let depth = match pattern.contains("**") {
            true => usize::MAX,
            false => whole.components().count() - root.components().count(),
        };
        let start = self.base.join(&root);
        let base = if root.is_absolute() { Path::new("") } else { &self.base };
        let as_written = |entry: &DirEntry| {
            without_dots(entry.path().strip_prefix(base).unwrap_or(entry.path()))
        };
        self.directories.extend(start.ancestors().find(|it| it.is_dir()).map(Path::to_owned));
        let is_visible = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden && as_written(entry) != self.out_dir
        };
        let mut matches = Vec::new();
        let walk = WalkDir::new(&start).max_depth(depth).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_visible) {
            let entry = match entry {
                Ok(entry) => entry,
                // A link that leads nowhere, or round in a circle, is no source.
                Err(error)
                    if error
                        .io_error()
                        .is_none_or(|it| it.kind() == std::io::ErrorKind::NotFound) =>
                {
                    continue;
                }
                Err(error) => return Err(format!("cannot look for {pattern:?}: {error}")),
            };
            let path = as_written(&entry);
            if entry.file_type().is_dir() && entry.depth() < depth {
                self.directories.insert(entry.into_path());
            } else if entry.file_type().is_file() && matcher.is_match(&path) {
                let label = path.strip_prefix(&root).unwrap_or(&path).with_extension("");
                let name = path.to_str().ok_or_else(|| format!("{path:?} is not UTF-8"))?;
                matches.push(Match { path: name.into(), label: label.to_string_lossy().into() });
            }
        }
        if matches.is_empty() { Err(format!("no file matches {pattern:?}")) } else { Ok(matches) }
    }
}

fn matcher(pattern: &str) -> Checked<GlobMatcher> {
    let plain = without_dots(Path::new(pattern));
    let glob = GlobBuilder::new(&plain.to_string_lossy()).literal_separator(true).build();
    Ok(glob.map_err(|error| error.to_string())?.compile_matcher())
}
