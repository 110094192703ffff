//! What differs among the permutations of one `[[shader]]`, and which combinations it leaves out.

use std::collections::BTreeMap;
use std::path::Path;

use super::Checked;
use super::document::{Choices, Entry, EntryPoints, Values};
use super::globs::Globs;
use crate::build::plan::without_dots;
use crate::output_format::OutputFormat;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    File,
    Entry,
    Profile,
    Target,
    Macro,
}

/// One value of one key.
pub struct Choice {
    pub role: Role,
    pub name: String,
    pub value: String,
    /// The value as it goes into a file's name.
    pub label: String,
}

/// A permutation takes one step of each axis. A step has two choices where an entry point has its own profile.
type Axis = Vec<Vec<Choice>>;

/// A combination that is left out: some axes, each with the steps that the rule applies to.
type Exclusion = Vec<(usize, Vec<bool>)>;

pub struct Axes {
    /// The files come first.
    axes: Vec<Axis>,
    exclusions: Vec<Exclusion>,
}

impl Choice {
    fn new(role: Role, name: &str, value: &str) -> Choice {
        let kept = if role == Role::Macro { "-." } else { "-.+" };
        Choice { role, name: name.into(), value: value.into(), label: label(value, kept) }
    }

    fn has_value(&self, value: &str) -> bool {
        let is_same_file = || {
            self.label == value
                || without_dots(Path::new(&self.value)) == without_dots(Path::new(value))
        };
        self.value == value || self.role == Role::File && is_same_file()
    }

    fn check(&self) -> Checked {
        match self.role {
            Role::Target => target(&self.value).map(drop),
            Role::Profile => self.value.split('+').try_for_each(|profile| {
                ferrofx::Options::new(profile)
                    .map(drop)
                    .map_err(|error| error.messages[0].text.clone())
            }),
            Role::File | Role::Entry | Role::Macro => Ok(()),
        }
    }
}

/// Keeps letters, digits and what is in `kept`, so that no value can lead to another directory.
pub fn label(value: &str, kept: &str) -> String {
    value
        .replace(|letter: char| !letter.is_alphanumeric() && !kept.contains(letter), "_")
        .replace("..", "__")
}

pub fn target(name: &str) -> Checked<OutputFormat> {
    clap::ValueEnum::from_str(name, false).map_err(|_| format!("{name:?} is not a target"))
}

fn axis(role: Role, name: &str, values: &[String]) -> Axis {
    values.iter().map(|value| vec![Choice::new(role, name, value)]).collect()
}

fn with_profiles(entry_points: &BTreeMap<String, Choices>) -> Checked<Axis> {
    let mut steps = Vec::new();
    for (entry, profiles) in entry_points {
        if profiles.as_slice().is_empty() {
            return Err(format!("the entry point `{entry}` has no profile"));
        }
        steps.extend(profiles.as_slice().iter().map(|profile| {
            vec![
                Choice::new(Role::Entry, "entry", entry),
                Choice::new(Role::Profile, "profile", profile),
            ]
        }));
    }
    Ok(steps)
}

impl Axes {
    pub fn new(entry: &Entry, globs: &mut Globs) -> Checked<Axes> {
        let mut this = Axes { axes: Vec::new(), exclusions: Vec::new() };
        let files = globs.expand(entry.file.as_slice())?.into_iter();
        let files = files.map(|it| {
            vec![Choice { role: Role::File, name: "file".into(), value: it.path, label: it.label }]
        });
        this.add("file", files.collect())?;
        match &entry.entry {
            Some(EntryPoints::WithProfiles(_)) if entry.profile.is_some() => {
                return Err(
                    "`entry` gives each entry point its profile, so leave out `profile`".into()
                );
            }
            Some(EntryPoints::WithProfiles(table)) => this.add("entry", with_profiles(table)?)?,
            Some(EntryPoints::Names(names)) => {
                this.add("entry", axis(Role::Entry, "entry", names.as_slice()))?
            }
            None => {}
        }
        for (role, name, choices) in
            [(Role::Profile, "profile", &entry.profile), (Role::Target, "target", &entry.target)]
        {
            choices
                .iter()
                .try_for_each(|choices| this.add(name, axis(role, name, choices.as_slice())))?;
        }
        for (name, values) in &entry.matrix {
            this.add(
                name,
                axis(Role::Macro, name, &Vec::from_iter(values.iter().map(|it| it.0.clone()))),
            )?;
        }
        this.exclusions =
            entry.exclude.iter().map(|rule| this.exclusion(rule)).collect::<Checked<_>>()?;
        Ok(this)
    }

    fn add(&mut self, name: &str, axis: Axis) -> Checked {
        if axis.is_empty() {
            return Err(format!("`{name}` has no values"));
        }
        axis.iter().flatten().try_for_each(Choice::check)?;
        self.axes.push(axis);
        Ok(())
    }

    /// A key or value that the entry does not have is an error, as a misspelt one would exclude nothing.
    fn exclusion(&self, rule: &BTreeMap<String, Values>) -> Checked<Exclusion> {
        if rule.is_empty() {
            return Err("`exclude` has an empty rule".into());
        }
        let condition = |(name, values): (&String, &Values)| {
            let place = self.axes.iter().enumerate().find_map(|(index, axis)| {
                Some((index, axis[0].iter().position(|choice| choice.name == *name)?))
            });
            let (index, at) = place
                .ok_or_else(|| format!("`exclude` has `{name}`, which this shader does not set"))?;
            let mut applies = vec![false; self.axes[index].len()];
            for value in values.as_slice().iter().map(|value| &value.0) {
                let steps = self.axes[index]
                    .iter()
                    .zip(&mut applies)
                    .filter(|(step, _)| step[at].has_value(value));
                if steps.map(|(_, applies)| *applies = true).count() == 0 {
                    return Err(format!(
                        "`exclude` has {name} = {value}, which is none of its values"
                    ));
                }
            }
            Ok((index, applies))
        };
        rule.iter().map(condition).collect()
    }

    /// How many combinations there are, with those that are left out.
    pub fn size(&self) -> usize {
        self.axes.iter().fold(1, |size, axis| axis.len().saturating_mul(size))
    }

    /// The axes of the macros come last, so their next values are this many numbers further on.
    pub fn size_without_macros(&self) -> usize {
        self.axes.iter().filter(|axis| axis[0][0].role != Role::Macro).map(Vec::len).product()
    }

    pub fn all(&self) -> impl Iterator<Item = &Choice> {
        self.axes.iter().flatten().flatten()
    }

    fn steps(&self, mut number: usize) -> impl Iterator<Item = usize> {
        self.axes.iter().map(move |axis| {
            let step = number % axis.len();
            number /= axis.len();
            step
        })
    }

    pub fn choose(&self, number: usize) -> Vec<&Choice> {
        self.axes.iter().zip(self.steps(number)).flat_map(|(axis, step)| &axis[step]).collect()
    }

    pub fn excludes(&self, number: usize) -> bool {
        if self.exclusions.is_empty() {
            return false;
        }
        let steps = Vec::from_iter(self.steps(number));
        self.exclusions.iter().any(|rule| rule.iter().all(|(axis, applies)| applies[steps[*axis]]))
    }
}
