//! `shaders.toml`, and the permutations that it stands for.
//!
//! Each `[[shader]]` is a family: every combination of its files, profiles, entry points, targets and matrix
//! values. Two profiles and `matrix = { FOG = [0, 1], LIGHTS = [1, 2, 4] }` make twelve. A game has up to a million,
//! so they are numbered and not stored: a permutation's number is taken apart into one choice on each axis when
//! a thread comes to it. The numbers of excluded combinations are skipped.

mod axes;
mod document;
mod globs;
mod names;
mod options;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use ferrofx::{Message, Severity};
use rayon::prelude::*;

use self::axes::{Axes, Choice, Role};
use self::document::{Document, Entry};
use self::globs::Globs;
pub use self::names::Files;
use self::names::Patterns;
pub use self::options::parse_job;
use self::options::{OptionReader, TargetedOptions};
use super::state::hash;
use crate::job::Job;
use crate::output_format::OutputFormat;
use crate::{Result, files, refusal};

/// More than any game has, and few enough to list in memory.
const MOST_PERMUTATIONS: usize = 10_000_000;

/// The error says what is wrong with the manifest.
type Checked<T = ()> = std::result::Result<T, String>;

pub struct Manifest {
    pub out_dir: PathBuf,
    /// The directories in which globs looked.
    pub listed: BTreeSet<PathBuf>,
    /// Changes whenever the text does, or what its globs match.
    pub digest: u64,
    pub warnings: Vec<Message>,
    families: Vec<Family>,
    /// One past the last number.
    end: usize,
}

/// The permutations of one entry.
struct Family {
    /// The number of its first permutation.
    first: usize,
    axes: Axes,
    includes: Vec<String>,
    /// As in `FOG=1`.
    defines: Vec<String>,
    options: TargetedOptions,
    patterns: Patterns,
}

/// One compile, or the two of a pair of stages.
pub struct Permutation {
    pub input: PathBuf,
    pub files: Files,
    pub job: Job,
    /// The same job as a command line.
    pub options: Vec<String>,
}

impl Manifest {
    /// Paths in it start from the current directory. `name` is what messages call it.
    pub fn read(path: &Path, name: &Path) -> Result<Manifest> {
        let located = |text: &str| format!("{}: {}", name.display(), text.trim_end());
        let (mut manifest, warnings) = Manifest::parse(Path::new("."), &files::read_text(path)?)
            .map_err(|it| refusal(located(&it)))?;
        manifest
            .warnings
            .extend(warnings.iter().map(|text| Message::new(Severity::Warning, located(text))));
        Ok(manifest)
    }

    /// Globs look in `directory`, which the paths stay relative to. The warnings come second.
    pub fn parse(directory: &Path, text: &str) -> Checked<(Manifest, BTreeSet<String>)> {
        let document: Document = toml::from_str(text).map_err(|error| error.to_string())?;
        let (mut globs, mut reader) =
            (Globs::new(directory, &document.out_dir), OptionReader::new(&document)?);
        let (mut families, mut end) = (Vec::with_capacity(document.shader.len()), 0usize);
        for (index, entry) in document.shader.iter().enumerate() {
            let family = Family::new(&document, entry, end, &mut globs, &mut reader)
                .map_err(|text| format!("shader {}: {text}", index + 1))?;
            end = end.saturating_add(family.axes.size());
            families.push(family);
        }
        if end > MOST_PERMUTATIONS {
            return Err(format!("it is past the limit of {MOST_PERMUTATIONS} permutations"));
        }
        reader.finish()?;
        let (out_dir, listed) = (document.out_dir.clone(), globs.directories);
        let mut manifest =
            Manifest { out_dir, listed, digest: 0, warnings: Vec::new(), families, end };
        manifest.digest = hash((text, Vec::from_iter(manifest.sources())));
        Ok((manifest, reader.warnings.into_iter().collect()))
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.end).filter(|&number| self.is_wanted(number))
    }

    /// The first permutation of each file, entry point, profile and target.
    pub fn samples(&self) -> impl Iterator<Item = Permutation> {
        self.families.iter().flat_map(move |family| {
            let (size, step) = (family.axes.size(), family.axes.size_without_macros());
            let first_wanted =
                move |start| (start..size).step_by(step).find(|&it| !family.axes.excludes(it));
            (0..step).filter_map(first_wanted).map(|it| self.permutation(family.first + it))
        })
    }

    pub fn parallel_numbers(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.end).into_par_iter().filter(|&number| self.is_wanted(number))
    }

    fn is_wanted(&self, number: usize) -> bool {
        let family = self.family(number);
        !family.axes.excludes(number - family.first)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        let files = self
            .families
            .iter()
            .flat_map(|family| family.axes.all().take_while(|it| it.role == Role::File));
        files.map(|choice| Path::new(&choice.value))
    }

    /// The macros to which it gives more than one value.
    pub fn varying_macros(&self) -> HashSet<&str> {
        let mut first_values = HashMap::new();
        let definitions = self.families.iter().flat_map(|family| {
            let matrix = family.axes.all().filter(|choice| choice.role == Role::Macro);
            let fixed = family.defines.iter().filter_map(|text| text.split_once('='));
            matrix.map(|choice| (&*choice.name, &*choice.value)).chain(fixed)
        });
        let varying = definitions
            .filter(|&(name, value)| *first_values.entry(name).or_insert(value) != value);
        varying.map(|(name, _)| name).collect()
    }

    fn family(&self, number: usize) -> &Family {
        &self.families[self.families.partition_point(|family| family.first <= number) - 1]
    }

    pub fn files(&self, number: usize) -> Files {
        let family = self.family(number);
        family.files(&self.out_dir, &family.axes.choose(number - family.first))
    }

    /// Made on demand, so that memory does not grow with the matrix.
    pub fn permutation(&self, number: usize) -> Permutation {
        let family = self.family(number);
        let chosen = family.axes.choose(number - family.first);
        let target = family.target(&chosen);
        let given = family.options.of(target);
        let mut job = given.job.clone();
        job.target = Some(target);
        job.includes.splice(..0, family.includes.iter().map(PathBuf::from));
        job.defines.splice(..0, family.defines.iter().cloned());
        let includes = family.includes.iter().map(|path| ["--include=", path].concat());
        let defines = family.defines.iter().map(|text| ["-D", text].concat());
        let mut options: Vec<_> =
            includes.chain(defines).chain(given.words.iter().cloned()).collect();
        options.extend(chosen.iter().filter_map(|choice| apply(choice, &mut job)));
        Permutation {
            input: PathBuf::from(&chosen[0].value),
            files: family.files(&self.out_dir, &chosen),
            job,
            options,
        }
    }
}

/// Sets the value in the job, and returns the option that does the same.
fn apply(Choice { role, name, value, .. }: &Choice, job: &mut Job) -> Option<String> {
    match role {
        Role::File => return None,
        Role::Entry => job.entry = Some(value.into()),
        Role::Profile => job.profile = Some(value.into()),
        Role::Target => {}
        Role::Macro => {
            job.defines.push([name, "=", value].concat());
            return Some(["-D", name, "=", value].concat());
        }
    }
    Some(["--", name, "=", value].concat())
}

impl Family {
    fn new(
        document: &Document,
        entry: &Entry,
        first: usize,
        globs: &mut Globs,
        reader: &mut OptionReader<'_>,
    ) -> Checked<Family> {
        let (options, axes) = (reader.read(entry)?, Axes::new(entry, globs)?);
        let defines = document.defines.iter().chain(&entry.defines);
        let family = Family {
            first,
            includes: entry.include.iter().chain(&document.include).cloned().collect(),
            defines: defines.map(|(name, value)| [name, "=", &value.0].concat()).collect(),
            options,
            patterns: Patterns::new(
                entry.output.clone(),
                [&entry.settings, &document.settings],
                &axes,
            )?,
            axes,
        };
        let named = family.axes.all().filter(|choice| choice.role == Role::Target);
        let mut targets =
            named.map(|choice| axes::target(&choice.value)).collect::<Checked<Vec<_>>>()?;
        if targets.is_empty() {
            targets.push(family.target(&family.axes.choose(0)));
        }
        reader.check_obeyed(entry, &family.options, &targets)?;
        Ok(family)
    }

    fn target(&self, chosen: &[&Choice]) -> OutputFormat {
        let named = value_of(chosen, Role::Target).and_then(|name| axes::target(name).ok());
        named
            .or(self.options.common.job.target)
            .or_else(|| self.patterns.implied_target(chosen))
            .unwrap_or_default()
    }

    fn files(&self, out_dir: &Path, chosen: &[&Choice]) -> Files {
        let profile =
            value_of(chosen, Role::Profile).or(self.options.common.job.profile.as_deref());
        self.patterns.files(out_dir, chosen, self.target(chosen), profile.unwrap_or_default())
    }
}

fn value_of<'a>(chosen: &[&'a Choice], role: Role) -> Option<&'a str> {
    chosen.iter().find(|choice| choice.role == role).map(|choice| &*choice.value)
}
