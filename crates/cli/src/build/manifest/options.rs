//! Turns a manifest's keys into the options of a single compile.
//!
//! Any long option is a key, so a manifest has all that the command line has, and the Ninja file gets the same words:
//! `flip-y = true` is `--flip-y`, and `shift = { t = 10 }` is `--shift=t=10`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use clap::{CommandFactory, Parser};

use super::document::{Document, Entry, Settings};
use super::{Checked, axes, names};
use crate::job::Job;
use crate::output_format::OutputFormat;

/// These have keys of their own in another form, or are the build's to set.
const OWN_KEYS: [&str; 7] =
    ["profile", "entry", "target", "define", "include", "stage", "shared-options"];

/// In `options`, these were once ignored by the targets that cannot obey them. So that stored manifests still build,
/// there they get a warning and not an error.
const LENIENT: [&str; 10] = [
    "bind",
    "first-binding",
    "robust-device",
    "no-float-controls",
    "strip",
    "glsl-version",
    "msl-version",
    "gpu",
    "derivative-group",
    "partitioning",
];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct CommandLine {
    #[command(flatten)]
    job: Job,
}

/// Options, and the job that they make.
pub struct Options {
    pub words: Vec<String>,
    pub job: Job,
}

/// An entry's options, which may differ by target.
pub struct TargetedOptions {
    pub common: Arc<Options>,
    by_target: Vec<(OutputFormat, Arc<Options>)>,
}

impl TargetedOptions {
    pub fn of(&self, target: OutputFormat) -> &Options {
        self.by_target.iter().find(|it| it.0 == target).map_or(&self.common, |it| &it.1)
    }
}

pub struct OptionReader<'a> {
    document: &'a Document,
    keys: BTreeSet<String>,
    /// Thousands of entries may have the same words, and parsing them costs as much as a small compile.
    parsed: HashMap<Vec<String>, Arc<Options>>,
    /// The options at the top level that an entry could not obey, each with how many entries could not.
    unobeyed: BTreeMap<&'static str, usize>,
    pub warnings: Vec<String>,
}

impl<'a> OptionReader<'a> {
    pub fn new(document: &'a Document) -> Checked<Self> {
        let command = CommandLine::command();
        let keys = command
            .get_arguments()
            .filter_map(|it| it.get_long())
            .filter(|it| !OWN_KEYS.contains(it));
        let (parsed, unobeyed, warnings) = Default::default();
        let this = OptionReader {
            document,
            keys: keys.map(String::from).collect(),
            parsed,
            unobeyed,
            warnings,
        };
        this.check_keys(&document.settings, &document.for_targets)?;
        Ok(this)
    }

    fn check_keys(&self, settings: &Settings, for_targets: &BTreeMap<String, Settings>) -> Checked {
        for_targets.keys().try_for_each(|name| axes::target(name).map(drop))?;
        let common = settings.keys().filter(|key| !names::KEYS.contains(&key.as_str()));
        match common
            .chain(for_targets.values().flat_map(Settings::keys))
            .find(|&key| !self.keys.contains(key))
        {
            Some(key) => Err(format!("unknown key `{key}`")),
            None => Ok(()),
        }
    }

    pub fn read(&mut self, entry: &Entry) -> Checked<TargetedOptions> {
        let top = self.document;
        self.check_keys(&entry.settings, &entry.for_targets)?;
        let (common, mut by_target) =
            (self.parse(entry, &[&top.settings, &entry.settings])?, Vec::new());
        for name in BTreeSet::from_iter(top.for_targets.keys().chain(entry.for_targets.keys())) {
            let (target, none) = (axes::target(name)?, Settings::new());
            let [outer, inner] =
                [&top.for_targets, &entry.for_targets].map(|it| it.get(name).unwrap_or(&none));
            let options = self.parse(entry, &[&top.settings, outer, &entry.settings, inner])?;
            let is_own = |key: &&str| outer.contains_key(*key) || inner.contains_key(*key);
            if let Some(key) = unobeyed(&options.job, target).find(is_own) {
                return Err(format!("`for.{name}` has `{key}`, which that target cannot obey"));
            }
            by_target.push((target, options));
        }
        Ok(TargetedOptions { common, by_target })
    }

    /// Later layers win.
    fn parse(&mut self, entry: &Entry, layers: &[&Settings]) -> Checked<Arc<Options>> {
        let settings: BTreeMap<_, _> = layers.iter().copied().flatten().collect();
        let mut words = Vec::new();
        for (key, value) in settings.into_iter().filter(|(key, _)| self.keys.contains(*key)) {
            add_words(&format!("--{key}"), value, &mut words)
                .map_err(|why| format!("`{key}` {why}"))?;
        }
        words.extend(self.document.options.iter().chain(&entry.options).cloned());
        if let Some(known) = self.parsed.get(&words) {
            return Ok(known.clone());
        }
        let mut job = parse_job(&words)?;
        job.targets.interface.shared_options = true;
        if job.stage.is_some() {
            return Err("a manifest builds both stages of a pair, so leave out `--stage`".into());
        }
        let options = Arc::new(Options { words: words.clone(), job });
        Ok(self.parsed.entry(words).or_insert(options).clone())
    }

    /// Refuses the entry's own options that none of its targets obeys, and counts those of the top level.
    pub fn check_obeyed(
        &mut self,
        entry: &Entry,
        options: &TargetedOptions,
        targets: &[OutputFormat],
    ) -> Checked {
        let by_target = Vec::from_iter(
            targets.iter().map(|&target| Vec::from_iter(unobeyed(&options.of(target).job, target))),
        );
        for &key in
            by_target[0].iter().filter(|key| by_target.iter().all(|keys| keys.contains(key)))
        {
            match entry.settings.contains_key(key) || has_option(&entry.options, key) {
                true => self.refuse(
                    key,
                    &entry.settings,
                    &format!(
                        "the target {}",
                        Vec::from_iter(targets.iter().map(|it| it.name())).join(" or ")
                    ),
                )?,
                false => *self.unobeyed.entry(key).or_default() += 1,
            }
        }
        Ok(())
    }

    /// Refuses the options at the top level that no entry obeys.
    pub fn finish(&mut self) -> Checked {
        for (key, count) in std::mem::take(&mut self.unobeyed) {
            if count == self.document.shader.len() {
                self.refuse(key, &self.document.settings, "any target in the manifest")?;
            }
        }
        Ok(())
    }

    fn refuse(&mut self, key: &str, settings: &Settings, targets: &str) -> Checked {
        let text = format!("`{key}` does not apply to {targets}");
        if settings.contains_key(key) || !LENIENT.contains(&key) {
            return Err(text);
        }
        self.warnings.push(text);
        Ok(())
    }
}

pub fn parse_job(words: &[String]) -> Checked<Job> {
    let parsed = CommandLine::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let lines = text.lines().take_while(|line| !line.is_empty()).map(str::trim);
        Vec::from_iter(lines).join(" ").replacen("error: ", "in its options, ", 1)
    });
    Ok(parsed?.job)
}

fn unobeyed(job: &Job, target: OutputFormat) -> impl Iterator<Item = &'static str> + use<> {
    job.targets
        .unobeyed(&[target])
        .into_iter()
        .filter_map(|flag| flag.split(' ').next()?.strip_prefix("--"))
}

fn has_option(words: &[String], key: &str) -> bool {
    words
        .iter()
        .any(|word| word.strip_prefix("--").and_then(|it| it.split('=').next()) == Some(key))
}

/// `start` is the word so far.
fn add_words(start: &str, value: &toml::Value, words: &mut Vec<String>) -> Checked {
    use toml::Value::*;
    match value {
        Boolean(is_set) => words.extend(is_set.then(|| start.into())),
        String(text) => words.push(format!("{start}={text}")),
        Integer(number) => words.push(format!("{start}={number}")),
        Float(number) => words.push(format!("{start}={number:?}")),
        Array(values) => values.iter().try_for_each(|value| add_words(start, value, words))?,
        Table(table) => table
            .iter()
            .try_for_each(|(key, value)| add_words(&format!("{start}={key}"), value, words))?,
        Datetime(_) => return Err("cannot be a date".into()),
    }
    Ok(())
}
