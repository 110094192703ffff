//! Files of host structs that gather the buffers of many permutations.
//!
//! Permutations are many, but their sets of buffers are few. The state keeps a digest of each permutation's, so an
//! up-to-date one takes part without a compile. When a file must be written again, one permutation is compiled for
//! each digest that no compile of this build has given.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use ferrofx::layout::{HostLanguage, Layout, host_structs};
use ferrofx::{Message, Severity};

use super::manifest::Files;
use super::state::hash;
use crate::Result;

/// A prefix for the names of structs, and the [`digest`] of some buffers.
type Part = (String, u64);

#[derive(Default)]
pub struct Gatherer(Mutex<Gathered>);

#[derive(Default)]
struct Gathered {
    /// For each file, its parts, with the first permutation that has each.
    files: BTreeMap<PathBuf, HashMap<Part, usize>>,
    /// The files that lack a permutation, as it was not built.
    incomplete: HashSet<PathBuf>,
    layouts: HashMap<u64, Layout>,
}

pub fn digest(layout: &Layout) -> u64 {
    hash(Vec::from_iter(layout.buffers()))
}

impl Gatherer {
    fn lock(&self) -> MutexGuard<'_, Gathered> {
        self.0.lock().expect("no holder panics")
    }

    /// Keeps the layout of a permutation that has just been compiled, and returns its digest.
    pub fn keep(&self, layout: &Layout) -> u64 {
        let digest = digest(layout);
        self.lock().layouts.entry(digest).or_insert_with(|| layout.clone());
        digest
    }

    /// Notes a permutation's digest, or that it has none.
    pub fn add(&self, number: usize, files: &Files, digest: Option<u64>) {
        for (_, path) in &files.gathered {
            let mut gathered = self.lock();
            match digest {
                Some(digest) => {
                    let parts = gathered.files.entry(path.clone()).or_default();
                    let first =
                        parts.entry((files.extras.struct_prefix.clone(), digest)).or_insert(number);
                    *first = number.min(*first);
                }
                None => drop(gathered.incomplete.insert(path.clone())),
            }
        }
    }

    /// Each part of a file with its first permutation, in that order. Nothing, if the file is incomplete.
    pub fn parts(&self, path: &Path) -> Option<Vec<(usize, Part)>> {
        let gathered = self.lock();
        let parts = gathered.files.get(path).filter(|_| !gathered.incomplete.contains(path))?;
        let mut parts = Vec::from_iter(parts.iter().map(|(part, &number)| (number, part.clone())));
        parts.sort_unstable();
        Some(parts)
    }

    /// `compile` gives the layout of the permutation with a number.
    pub fn text(
        &self,
        (path, language): (&Path, HostLanguage),
        parts: &[(usize, Part)],
        compile: impl Fn(usize) -> Result<Layout>,
    ) -> Result<String> {
        let mut layouts = Vec::new();
        for (number, (prefix, digest)) in parts {
            let known = self.lock().layouts.get(digest).cloned();
            layouts.push((prefix, known.map_or_else(|| compile(*number), Ok)?));
        }
        host_structs(language, layouts.iter().map(|(prefix, layout)| (prefix.as_str(), layout)))
            .map_err(|mut error| {
                let mut message =
                    Message::new(Severity::Error, format!("cannot build '{}'", path.display()));
                message.help = Some(
                    "put what differs, such as {file}, in its name or in `struct-prefix`".into(),
                );
                error.messages.push(message);
                error
            })
    }
}
