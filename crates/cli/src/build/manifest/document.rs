//! The keys of `shaders.toml`, as they are written.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Document {
    #[serde(default = "default_directory")]
    pub out_dir: PathBuf,
    pub shader: Vec<Entry>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub defines: BTreeMap<String, Value>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default, rename = "for")]
    pub for_targets: BTreeMap<String, Settings>,
    #[serde(flatten)]
    pub settings: Settings,
}

fn default_directory() -> PathBuf {
    "build".into()
}

/// One `[[shader]]`.
#[derive(Deserialize)]
pub struct Entry {
    pub file: Choices,
    pub profile: Option<Choices>,
    pub entry: Option<EntryPoints>,
    pub target: Option<Choices>,
    pub output: Option<String>,
    #[serde(default)]
    pub matrix: BTreeMap<String, Vec<Value>>,
    #[serde(default)]
    pub exclude: Vec<BTreeMap<String, Values>>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub defines: BTreeMap<String, Value>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default, rename = "for")]
    pub for_targets: BTreeMap<String, Settings>,
    #[serde(flatten)]
    pub settings: Settings,
}

/// All other keys, each of which is an option of a single compile.
pub type Settings = BTreeMap<String, toml::Value>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Choices {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a name, a list of names, or a table of names and their profiles"
)]
pub enum EntryPoints {
    Names(Choices),
    WithProfiles(BTreeMap<String, Choices>),
}

/// A macro's value, as text.
pub struct Value(pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string, a number, a Boolean or a list of them")]
pub enum Values {
    One(Value),
    Several(Vec<Value>),
}

impl Choices {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Choices::One(value) => std::slice::from_ref(value),
            Choices::Several(values) => values,
        }
    }
}

impl Values {
    pub fn as_slice(&self) -> &[Value] {
        match self {
            Values::One(value) => std::slice::from_ref(value),
            Values::Several(values) => values,
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(AsText).map(Value)
    }
}

struct AsText;

impl Visitor<'_> for AsText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a number or a Boolean")
    }

    /// 0 or 1, since `#if true` is false.
    fn visit_bool<E>(self, value: bool) -> Result<String, E> {
        Ok(u8::from(value).to_string())
    }

    fn visit_i64<E>(self, value: i64) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_f64<E>(self, value: f64) -> Result<String, E> {
        Ok(format!("{value:?}"))
    }

    fn visit_str<E>(self, value: &str) -> Result<String, E> {
        Ok(value.into())
    }
}
