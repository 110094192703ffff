//! The editor's settings, in the section `ferrofx`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::analysis::Plan;
use crate::{Build, Readers};

pub const SECTION: &str = "ferrofx";

/// As the editor gives them. A client may keep keys of its own in the section.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    profile: String,
    entry: String,
    hlsl: Value,
    defines: Defines,
    include: Vec<String>,
    options: Vec<String>,
    inactive_regions: Option<bool>,
    instruction_counts: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`defines` is a table of names and values, or a list of NAME=VALUE")]
enum Defines {
    Table(BTreeMap<String, Value>),
    List(Vec<String>),
}

impl Default for Defines {
    fn default() -> Defines {
        Defines::List(Vec::new())
    }
}

pub struct Settings {
    given: Build,
    has_profile: bool,
    has_entry: bool,
    pub shows_inactive_regions: bool,
    pub shows_instruction_counts: bool,
}

/// As a manifest takes it: a Boolean is 0 or 1.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(it) => u8::from(*it).to_string(),
        Value::String(it) => it.clone(),
        other => other.to_string(),
    }
}

impl Settings {
    /// Each key of a later layer wins. A key with a mistake is left out, and the mistakes come second.
    pub fn read(layers: &[&Value], readers: Readers) -> (Settings, Vec<String>) {
        let keys = layers.iter().filter_map(|it| it.as_object()).flatten();
        let is_set = |it: &(&String, &Value)| !it.1.is_null();
        let keys: BTreeMap<_, _> = keys.filter(is_set).collect();
        let (mut accepted, mut mistakes) = (serde_json::Map::new(), Vec::new());
        let mut settings =
            Settings::of(Written::default(), readers).expect("the defaults are valid");
        // Lua cannot tell an empty list from an empty table.
        for (key, value) in
            keys.into_iter().filter(|it| it.1.as_object().is_none_or(|it| !it.is_empty()))
        {
            accepted.insert(key.clone(), value.clone());
            let written = Written::deserialize(&accepted).map_err(|it| it.to_string());
            match written.and_then(|it| Settings::of(it, readers)) {
                Ok(more) => settings = more,
                Err(mistake) => {
                    accepted.remove(key);
                    mistakes.push(format!("the setting `{SECTION}.{key}` is not used: {mistake}"));
                }
            }
        }
        (settings, mistakes)
    }

    fn of(written: Written, readers: Readers) -> Result<Settings, String> {
        let defines = match written.defines {
            Defines::Table(table) => {
                table.iter().map(|it| format!("{}={}", it.0, as_text(it.1))).collect()
            }
            Defines::List(list) => list,
        };
        let single = [
            ("profile", written.profile),
            ("entry", written.entry),
            ("hlsl", as_text(&written.hlsl)),
        ];
        let includes = written.include.iter().map(|it| {
            it.trim_start_matches("${workspaceFolder}/").replace("${workspaceFolder}", ".")
        });
        let keyed = (single.into_iter().filter(|it| !it.1.is_empty()))
            .chain(defines.into_iter().map(|it| ("define", it)))
            .chain(includes.map(|it| ("include", it)));
        let mut words = Vec::from_iter(
            keyed.map(|(key, value)| format!("--{key}={value}")).chain(written.options),
        );
        let has = |starts: [&str; 2]| {
            words.iter().any(|word| starts.iter().any(|it| word.starts_with(it)))
        };
        let (has_profile, has_entry) = (has(["--profile", "-T"]), has(["--entry", "-E"]));
        words.extend((!has_profile).then(|| "--profile=ps_5_0".into()));
        Ok(Settings {
            given: (readers.command_line)(&words)?,
            has_profile,
            has_entry,
            shows_inactive_regions: written.inactive_regions.unwrap_or(true),
            shows_instruction_counts: written.instruction_counts.unwrap_or(true),
        })
    }

    /// For a source whose relative directories start from `folder`. That is searched too, after them.
    pub fn plan(&self, folder: Option<&Path>) -> Plan {
        let mut given = Box::new(self.given.clone());
        if let Some(folder) = folder {
            given.includes =
                given.includes.iter().map(|it| folder.join(it)).chain([folder.into()]).collect();
        }
        Plan::Editor { given, has_profile: self.has_profile, has_entry: self.has_entry }
    }
}
