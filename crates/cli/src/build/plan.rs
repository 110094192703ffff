//! The files that a build will write, checked before it writes any.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use ferrofx::layout::HostLanguage;

use super::manifest::Manifest;
use super::state::hash;
use crate::{Result, files, refusal};

pub struct Plan<'a> {
    pub manifest: &'a Manifest,
    pub has_depfiles: bool,
    /// The manifest and its sources.
    pub inputs: Vec<PathBuf>,
    pub directories: HashSet<PathBuf>,
    /// The files of host structs that permutations add to.
    pub gathered: BTreeMap<PathBuf, HostLanguage>,
    /// How many permutations there are.
    pub count: u64,
}

impl<'a> Plan<'a> {
    /// Refuses outputs that clash with each other or with a source.
    pub fn new(manifest: &'a Manifest, own_name: &Path, has_depfiles: bool) -> Result<Plan<'a>> {
        let inputs = HashSet::<_>::from_iter(manifest.sources().chain([own_name]));
        let inputs = inputs.into_iter().map(Path::to_owned).collect();
        let (directories, gathered) = Default::default();
        let mut plan = Plan { manifest, has_depfiles, inputs, directories, gathered, count: 0 };
        let here = files::absolute(Path::new("."))?;
        let identity = |path: &Path| identity(&here.join(path));
        let inputs: HashSet<_> = plan.inputs.iter().map(|path| identity(path)).collect();
        let mut outputs = HashSet::new();
        for number in manifest.numbers() {
            let files = manifest.files(number);
            let mut new = files.own(has_depfiles);
            for (language, path) in files.gathered {
                if plan.gathered.insert(path.clone(), language) != Some(language) {
                    new.push(path);
                }
            }
            for output in new {
                let key = identity(&output);
                if inputs.contains(&key) {
                    return Err(refusal(format!("the output '{}' is an input", output.display())));
                }
                if !outputs.insert(key) {
                    let first = plan.outputs().find(|it| identity(it) == key);
                    return Err(clash(&output, first.as_deref()));
                }
                if let Some(directory) =
                    output.parent().filter(|&it| !plan.directories.contains(it))
                {
                    plan.directories.insert(directory.to_owned());
                }
            }
            plan.count += 1;
        }
        Ok(plan)
    }

    pub fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        let own = self
            .manifest
            .numbers()
            .flat_map(|number| self.manifest.files(number).own(self.has_depfiles));
        own.chain(self.gathered.keys().cloned())
    }
}

fn clash(output: &Path, first: Option<&Path>) -> ferrofx::Error {
    let other = first.filter(|&first| first != output).map(|first| {
        format!(" and '{}', which are one file on Windows and macOS", first.display())
    });
    refusal(format!(
        "two permutations write '{}'{}; put what differs in its name",
        output.display(),
        other.unwrap_or_default()
    ))
}

/// The same for `a`, `A`, `./a` and `b/../a`.
fn identity(path: &Path) -> u64 {
    hash(without_dots(path).to_string_lossy().to_lowercase())
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.into_iter().collect()
}
