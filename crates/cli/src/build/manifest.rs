//! `shaders.toml`, and the permutations that it stands for.
//!
//! Each `[[shader]]` is a family: every combination of its files, profiles, entry points, targets and matrix
//! values. Two profiles and `matrix = { FOG = [0, 1], LIGHTS = [1, 2, 4] }` make twelve. A game has up to a million,
//! so they are numbered and not stored: a permutation's number is taken apart into one choice on each axis when
//! a thread comes to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde::Deserialize;

use crate::job::Job;
use crate::output_format::OutputFormat;
use crate::{Result, files, refusal};

/// More than any game has, and few enough to list in memory.
const MOST_PERMUTATIONS: usize = 10_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Document {
    #[serde(default = "default_directory")]
    out_dir: PathBuf,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    defines: BTreeMap<String, Value>,
    #[serde(default)]
    options: Vec<String>,
    shader: Vec<Entry>,
}

fn default_directory() -> PathBuf {
    "build".into()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: Choices,
    profile: Option<Choices>,
    entry: Option<Choices>,
    target: Option<Choices>,
    output: Option<String>,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    defines: BTreeMap<String, Value>,
    #[serde(default)]
    matrix: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    options: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Choices {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, a number or a Boolean")]
enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl Value {
    /// Booleans become 0 and 1, since `#if true` is false.
    fn text(&self) -> String {
        match self {
            Value::Bool(value) => u8::from(*value).to_string(),
            Value::Int(value) => value.to_string(),
            Value::Float(value) => format!("{value:?}"),
            Value::Text(value) => value.clone(),
        }
    }
}

/// An entry's `options` are those of a single compile.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Options {
    #[command(flatten)]
    job: Job,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    File,
    Entry,
    Profile,
    OutputFormat,
    Macro,
}

/// One thing that differs among an entry's permutations.
struct Axis {
    role: Role,
    name: String,
    values: Vec<String>,
}

/// The permutations of one entry.
struct Family {
    /// The number of its first permutation.
    first: usize,
    axes: Vec<Axis>,
    options: Vec<String>,
    job: Job,
    output: Option<String>,
}

pub struct Manifest {
    pub out_dir: PathBuf,
    families: Vec<Family>,
    count: usize,
}

/// One output, and how to make it.
pub struct Permutation {
    pub input: PathBuf,
    pub output: PathBuf,
    pub job: Job,
    /// The same job as a command line.
    pub options: Vec<String>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Manifest> {
        let invalid = |text: String| refusal(format!("{}: {}", path.display(), text.trim_end()));
        let text = files::read_text(path)?;
        let document: Document =
            toml::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        let (mut families, mut count) = (Vec::new(), 0);
        for (index, entry) in document.shader.iter().enumerate() {
            let family = Family::new(&document, entry, count)
                .map_err(|text| invalid(format!("shader {}: {text}", index + 1)))?;
            let size =
                family.axes.iter().fold(1, |size, axis| axis.values.len().saturating_mul(size));
            count = size.saturating_add(count);
            families.push(family);
        }
        if count > MOST_PERMUTATIONS {
            return Err(invalid(format!(
                "it is past the limit of {MOST_PERMUTATIONS} permutations"
            )));
        }
        Ok(Manifest { out_dir: document.out_dir, families, count })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.families.iter().flat_map(|family| &family.axes[0].values).map(PathBuf::from)
    }

    /// A permutation's family, and its value on each axis.
    fn choose(&self, number: usize) -> (&Family, Vec<(&Axis, &str)>) {
        let family =
            &self.families[self.families.partition_point(|family| family.first <= number) - 1];
        let mut rest = number - family.first;
        let chosen = family.axes.iter().map(|axis| {
            let value = &axis.values[rest % axis.values.len()];
            rest /= axis.values.len();
            (axis, value.as_str())
        });
        (family, chosen.collect())
    }

    pub fn output(&self, number: usize) -> PathBuf {
        let (family, chosen) = self.choose(number);
        self.out_dir.join(family.output_name(&chosen))
    }

    /// Made on demand, so that memory does not grow with the matrix.
    pub fn permutation(&self, number: usize) -> Permutation {
        let (family, chosen) = self.choose(number);
        let (mut job, mut options) = (family.job.clone(), family.options.clone());
        options.extend(chosen.iter().filter_map(|(axis, value)| axis.apply(value, &mut job)));
        let output = self.output(number);
        Permutation { input: chosen[0].1.into(), job: job.writing_to(&output), output, options }
    }
}

impl Axis {
    /// Sets the value in the job, and returns the option that does the same.
    fn apply(&self, value: &str, job: &mut Job) -> Option<String> {
        match self.role {
            Role::File => return None,
            Role::Entry => job.entry = value.into(),
            Role::Profile => job.profile = Some(value.into()),
            Role::OutputFormat => job.target = target(value).ok(),
            Role::Macro => {
                job.defines.push(format!("{}={value}", self.name));
                return Some(format!("-D{}={value}", self.name));
            }
        }
        Some(format!("--{}={value}", self.name))
    }

    /// The value as it goes into a file's name.
    fn label(&self, value: &str) -> String {
        match self.role {
            Role::File => Path::new(value).file_stem().unwrap_or_default().to_string_lossy().into(),
            _ => value
                .replace(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter), "_")
                .replace("..", "__"),
        }
    }
}

fn target(name: &str) -> std::result::Result<OutputFormat, String> {
    clap::ValueEnum::from_str(name, false).map_err(|_| format!("{name:?} is not a target"))
}

impl Family {
    fn new(
        document: &Document,
        entry: &Entry,
        first: usize,
    ) -> std::result::Result<Family, String> {
        let includes =
            entry.include.iter().chain(&document.include).map(|path| format!("--include={path}"));
        let defines = document.defines.iter().chain(&entry.defines);
        let defines = defines.map(|(name, value)| format!("-D{name}={}", value.text()));
        let given = document.options.iter().chain(&entry.options).cloned();
        let options: Vec<_> = includes.chain(defines).chain(given).collect();
        let job = Options::try_parse_from(&options).map_err(|error| {
            error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .replace("error: ", "in `options`, ")
        })?;
        let family = Family {
            first,
            axes: entry.axes(),
            options,
            job: job.job,
            output: entry.output.clone(),
        };
        family.check()?;
        Ok(family)
    }

    fn check(&self) -> std::result::Result<(), String> {
        for axis in &self.axes {
            if axis.values.is_empty() {
                return Err(format!("`{}` has no values", axis.name));
            }
            axis.values.iter().try_for_each(|value| match axis.role {
                Role::OutputFormat => target(value).map(drop),
                Role::Profile => ferrofx::Options::new(value)
                    .map(drop)
                    .map_err(|error| error.messages[0].text.clone()),
                Role::File | Role::Entry | Role::Macro => Ok(()),
            })?;
        }
        let placeholders = self.output.iter().flat_map(|pattern| pattern.split('{').skip(1));
        let mut names =
            placeholders.map(|rest| rest.split_once('}').map_or(rest, |(name, _)| name));
        match names.find(|&name| self.axes.iter().all(|axis| axis.name != name)) {
            Some(name) => Err(format!("`output` has {{{name}}}, which this shader does not set")),
            None => Ok(()),
        }
    }

    /// Without a pattern, the labels with dots between: `lit.PS.ps_5_0.FOG-1.cso`.
    fn output_name(&self, chosen: &[(&Axis, &str)]) -> String {
        if let Some(pattern) = &self.output {
            let fill = |name: String, &(axis, value): &(&Axis, &str)| {
                name.replace(&format!("{{{}}}", axis.name), &axis.label(value))
            };
            return chosen.iter().fold(pattern.clone(), fill);
        }
        let part = |&(axis, value): &(&Axis, &str)| match axis.role {
            Role::File | Role::Entry | Role::Profile => axis.label(value) + ".",
            Role::OutputFormat => String::new(),
            Role::Macro => format!("{}-{}.", axis.label(&axis.name), axis.label(value)),
        };
        let named = chosen.iter().find(|(axis, _)| axis.role == Role::OutputFormat);
        let target = named.and_then(|(_, name)| target(name).ok()).unwrap_or(self.job.target());
        chosen.iter().map(part).collect::<String>() + target.extension()
    }
}

impl Entry {
    /// The file comes first.
    fn axes(&self) -> Vec<Axis> {
        let fixed = [
            (Role::File, "file", Some(&self.file)),
            (Role::Entry, "entry", self.entry.as_ref()),
            (Role::Profile, "profile", self.profile.as_ref()),
            (Role::OutputFormat, "target", self.target.as_ref()),
        ];
        let fixed = fixed.into_iter().filter_map(|(role, name, choices)| {
            let values = match choices? {
                Choices::One(value) => vec![value.clone()],
                Choices::Several(values) => values.clone(),
            };
            Some(Axis { role, name: name.into(), values })
        });
        let macros = self.matrix.iter().map(|(name, values)| Axis {
            role: Role::Macro,
            name: name.clone(),
            values: values.iter().map(Value::text).collect(),
        });
        fixed.chain(macros).collect()
    }
}
