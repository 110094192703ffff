//! What the files of a permutation are called.

use std::path::{Path, PathBuf};

use ferrofx::layout::HostLanguage;

use super::Checked;
use super::axes::{Axes, Choice, Role, label};
use super::document::Settings;
use crate::extras::{Extras, as_identifier};
use crate::output_format::OutputFormat;
use crate::pair::{PLACEHOLDER as STAGE_PLACEHOLDER, PairStage};

/// The keys that [`Patterns`] takes.
pub const KEYS: [&str; 6] =
    ["reflection", "header", "header-name", "c-structs", "rust-structs", "struct-prefix"];

/// The names that an entry asks for, with placeholders such as `{file}`.
pub struct Patterns {
    output: Option<String>,
    reflection: Option<Name>,
    header: Option<Name>,
    c_structs: Option<Name>,
    rust_structs: Option<Name>,
    header_name: Option<String>,
    struct_prefix: Option<String>,
}

enum Name {
    /// The output's, with more after it.
    BesideOutput,
    Pattern(String),
}

/// The files of one permutation.
pub struct Files {
    /// As `-o` takes it.
    pub output: PathBuf,
    /// The code of each stage.
    pub codes: Vec<PathBuf>,
    pub extras: Extras,
    /// The files of host structs to which it adds its buffers. Other permutations may name them too.
    pub gathered: Vec<(HostLanguage, PathBuf)>,
}

impl Files {
    /// Those that it writes by itself.
    pub fn own(&self, has_depfile: bool) -> Vec<PathBuf> {
        let depfile = has_depfile.then(|| self.depfile());
        self.codes.iter().chain(self.extras.paths()).cloned().chain(depfile).collect()
    }

    pub fn depfile(&self) -> PathBuf {
        self.codes[0].with_added_extension("d")
    }
}

impl Patterns {
    /// `layers` has the settings that win first.
    pub fn new(output: Option<String>, layers: [&Settings; 2], axes: &Axes) -> Checked<Patterns> {
        let find = |key| layers.iter().find_map(|layer| layer.get(key));
        let text = |key| match find(key) {
            None => Ok(None),
            Some(toml::Value::String(pattern)) => {
                check(key, pattern, axes).map(|()| Some(pattern.clone()))
            }
            Some(_) => Err(format!("`{key}` takes a string")),
        };
        let name = |key| match find(key) {
            Some(toml::Value::Boolean(is_wanted)) => Ok(is_wanted.then_some(Name::BesideOutput)),
            None | Some(toml::Value::String(_)) => text(key).map(|it| it.map(Name::Pattern)),
            Some(_) => Err(format!("`{key}` takes true, false or a file name")),
        };
        output.iter().try_for_each(|pattern| check("output", pattern, axes))?;
        Ok(Patterns {
            output,
            reflection: name("reflection")?,
            header: name("header")?,
            c_structs: name("c-structs")?,
            rust_structs: name("rust-structs")?,
            header_name: text("header-name")?,
            struct_prefix: text("struct-prefix")?,
        })
    }

    /// The target that the extension of `output` stands for.
    pub fn implied_target(&self, chosen: &[&Choice]) -> Option<OutputFormat> {
        OutputFormat::of_file(Path::new(&fill(self.output.as_ref()?, chosen, "")))
    }

    /// `profile` is empty for bytecode.
    pub fn files(
        &self,
        out_dir: &Path,
        chosen: &[&Choice],
        target: OutputFormat,
        profile: &str,
    ) -> Files {
        let named = |pattern: &String| fill(pattern, chosen, target.extension());
        let output = self.output.as_ref().map_or_else(|| default_name(chosen, target), named);
        let is_pair = profile.contains('+');
        let stage =
            if is_pair { "vs+ps" } else { profile.split(['_', '.']).next().unwrap_or_default() };
        let whole = |pattern: &String| named(pattern).replace(STAGE_PLACEHOLDER, stage);
        let (output, stem, codes) = match is_pair {
            true => {
                let (stem, output) = (without_stage(&output), out_dir.join(output));
                let codes = PairStage::BOTH.map(|stage| stage.output(&output)).into();
                (output, stem, codes)
            }
            false => {
                let output = output.replace(STAGE_PLACEHOLDER, stage);
                (out_dir.join(&output), output.clone(), vec![out_dir.join(output)])
            }
        };
        let path = |name, ending| match name {
            &Name::BesideOutput => out_dir.join(format!("{stem}.{ending}")),
            Name::Pattern(pattern) => out_dir.join(whole(pattern)),
        };
        let mut extras = Extras {
            reflection: self.reflection.as_ref().map(|name| path(name, "json")),
            header: self.header.as_ref().map(|name| path(name, "h")),
            struct_prefix: self.struct_prefix.as_ref().map(whole).unwrap_or_default(),
            ..Extras::default()
        };
        if self.header.is_some() {
            extras.header_name = self.header_name.as_ref().map(|it| as_identifier(&whole(it)));
        }
        let mut gathered = Vec::new();
        for (language, name, ending, own) in [
            (HostLanguage::C, &self.c_structs, "structs.h", &mut extras.c_structs),
            (HostLanguage::Rust, &self.rust_structs, "rs", &mut extras.rust_structs),
        ] {
            match name {
                Some(name @ Name::BesideOutput) => *own = Some(path(name, ending)),
                Some(name) => gathered.push((language, path(name, ending))),
                None => {}
            }
        }
        Files { output, codes, extras, gathered }
    }
}

fn check(key: &str, pattern: &str, axes: &Axes) -> Checked {
    let mut names =
        pattern.split('{').skip(1).map(|rest| rest.split_once('}').map_or(rest, |(name, _)| name));
    match names.find(|name| {
        !["stage", "extension"].contains(name)
            && axes.choose(0).iter().all(|choice| choice.name != *name)
    }) {
        Some(name) => Err(format!("`{key}` has {{{name}}}, which this shader does not set")),
        None => Ok(()),
    }
}

/// Leaves `{stage}` as it is.
fn fill(pattern: &str, chosen: &[&Choice], extension: &str) -> String {
    let mut pieces = pattern.split('{');
    let mut name = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let (key, rest) = piece.split_once('}').unwrap_or((piece, ""));
        let choice = chosen.iter().find(|choice| choice.name == key);
        let built_in = if key == "extension" { extension } else { STAGE_PLACEHOLDER };
        name.extend([choice.map_or(built_in, |choice| &choice.label), rest]);
    }
    name
}

/// The labels with dots between: `lit.PS.ps_5_0.FOG-1.cso`.
fn default_name(chosen: &[&Choice], target: OutputFormat) -> String {
    let mut name = String::new();
    for choice in chosen {
        match choice.role {
            Role::File | Role::Entry | Role::Profile => name.extend([&choice.label, "."]),
            Role::Macro => name.extend([&label(&choice.name, "-."), "-", &choice.label, "."]),
            Role::Target => {}
        }
    }
    name + target.extension()
}

/// Drops the placeholder, and a separator beside it: `lit.{stage}.spv` gives `lit.spv`.
fn without_stage(name: &str) -> String {
    let Some((before, after)) = name.split_once(STAGE_PLACEHOLDER) else { return name.into() };
    let after = without_stage(after);
    match before.strip_suffix(['.', '-', '_']) {
        Some(before) => format!("{before}{after}"),
        None => format!("{before}{}", after.strip_prefix(['.', '-', '_', '/']).unwrap_or(&after)),
    }
}
