//! What the language has built in, for hover, completion and signature help: intrinsics, methods, semantics,
//! attributes and constants.
//!
//! Each is a row of a table: its first shader model, its signatures as HLSL, and a line on what it does. The methods of
//! resources get their signatures from the checker's own table, as their types depend on the object. The tests compile
//! every signature, and fail if the compiler knows a name that is missing here.

/// A row is the first shader model, the signatures, `=>` and the description.
macro_rules! rows {
    ($($major:literal $minor:literal $($label:literal)+ => $about:literal;)*) => {
        &[$($crate::reference::Row {
            since: ferrofx_base::Version($major, $minor),
            labels: &[$($label),+],
            about: $about,
        },)*]
    };
}

mod attributes;
mod constants;
mod intrinsics;
mod methods;
mod model6;
mod semantics;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use ferrofx_base::{Dialect, Features, Profile, Version};
use ferrofx_sema::hir::{Class, INTRINSICS, MODEL_6_INTRINSICS, Shape};

pub use methods::methods;

struct Row {
    since: Version,
    labels: &'static [&'static str],
    about: &'static str,
}

/// One form of a call, or how a semantic or an attribute is written.
#[derive(Clone, Debug)]
pub struct Signature {
    pub label: String,
    /// Places in the label. One in square brackets is optional, and `...` stands for any number.
    pub parameters: Vec<Range<usize>>,
    /// How many arguments a call must give.
    pub required: usize,
}

impl Signature {
    pub fn new(label: String) -> Signature {
        let mut parameters = Vec::new();
        if let (Some(open), Some(close)) = (label.find('('), label.rfind(')')) {
            let mut start = open + 1;
            for parameter in label[start..close].split_terminator(", ") {
                parameters.push(start..start + parameter.len());
                start += parameter.len() + ", ".len();
            }
        }
        let is_required = |place: &&Range<usize>| !label[place.start..].starts_with(['[', '.']);
        let required = parameters.iter().filter(is_required).count();
        Signature { label, parameters, required }
    }

    pub fn takes(&self, arguments: usize) -> bool {
        arguments >= self.required
            && (arguments <= self.parameters.len() || self.label.ends_with("...)"))
    }
}

/// Everything of one name.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: &'static str,
    /// In Markdown.
    pub about: &'static str,
    pub signatures: Vec<Signature>,
    /// The first shader model that has it.
    pub since: Version,
    /// The first dialect that has it.
    dialect: Dialect,
}

impl Entry {
    fn new(row: &Row, dialect: Dialect) -> Entry {
        let before_arguments = row.labels[0].split(['(', ']']).next().unwrap_or_default();
        let last_word = before_arguments.rsplit([' ', '[']).next().unwrap_or_default();
        Entry {
            name: last_word.trim_end_matches("<T>"),
            about: row.about,
            signatures: row.labels.iter().map(|&label| Signature::new(label.into())).collect(),
            since: row.since,
            dialect,
        }
    }

    /// Whether the name means anything to the compiler. The profile may still be too old to have it.
    pub fn is_known(&self, profile: Profile, dialect: Dialect) -> bool {
        let knows_model_6 = !dialect.is_fxc() || profile.has(Features::DXIL);
        dialect >= self.dialect && (knows_model_6 || self.since < Version(6, 0))
    }

    /// The description, and what limits its use, in Markdown.
    pub fn notes(&self) -> String {
        let mut notes = self.about.to_owned();
        if let Some(generic) = self.generic_types() {
            notes += &generic;
        }
        if let Version(major @ 3.., minor) = self.since {
            notes += &format!("\n\nNeeds shader model {major}.{minor}.");
        }
        notes
    }

    /// The signatures, then the notes.
    pub fn markdown(&self) -> String {
        let labels: Vec<_> = self.signatures.iter().map(|it| it.label.as_str()).collect();
        format!("```hlsl\n{}\n```\n\n{}", labels.join("\n"), self.notes())
    }

    /// What an intrinsic's `T` may be, by the checker's table.
    fn generic_types(&self) -> Option<String> {
        let label = Some(&self.signatures[0].label).filter(|it| it.contains("(T "))?;
        let row = INTRINSICS.iter().chain(MODEL_6_INTRINSICS).find(|it| it.name == self.name)?;
        let shapes = match row.parameters[0].shape {
            Shape::Common => "scalar, vector or matrix",
            Shape::CommonVector => "scalar or vector",
            _ => return None,
        };
        let components = match row.class {
            Class::Any => "any type",
            Class::Numeric => "integers or floats",
            Class::Float => "floats",
            Class::FloatOrDouble => "floats or doubles",
            Class::Double | Class::DoubleOrLiteral => "doubles",
            Class::Integer | Class::Bits => "integers",
            Class::Unsigned => "unsigned integers",
            Class::Word => "32-bit numbers",
            Class::Short => "16-bit numbers",
        };
        let component = if label.starts_with("S ") { ", and `S` is their type" } else { "" };
        Some(format!("\n\n`T` is a {shapes} of {components}{component}."))
    }
}

/// The entries of every dialect, then those that FXC's lacks.
fn entries(tables: &[&[Row]], newer: &[Row]) -> Vec<Entry> {
    let common = tables.iter().copied().flatten().map(|row| Entry::new(row, Dialect::Fxc));
    common.chain(newer.iter().map(|row| Entry::new(row, Dialect::Hlsl2016))).collect()
}

pub fn intrinsics() -> &'static [Entry] {
    use intrinsics::{ARITHMETIC, PIPELINE, SAMPLING};
    static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        entries(&[ARITHMETIC, SAMPLING, PIPELINE, model6::INTRINSICS], model6::NEWER_DIALECTS)
    });
    &ALL
}

/// One of Vulkan's has its `vk::`.
pub fn intrinsic(name: &str) -> Option<&'static Entry> {
    intrinsics().iter().find(|it| it.name == name)
}

pub fn semantics() -> &'static [Entry] {
    static ALL: LazyLock<Vec<Entry>> =
        LazyLock::new(|| entries(&[semantics::SYSTEM_VALUES, semantics::DIRECT3D_9], &[]));
    &ALL
}

/// In any case, and with or without an index.
pub fn semantic(name: &str) -> Option<&'static Entry> {
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    semantics().iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

pub fn attributes() -> &'static [Entry] {
    static ALL: LazyLock<Vec<Entry>> =
        LazyLock::new(|| entries(&[attributes::COMMON], attributes::NEWER_DIALECTS));
    &ALL
}

/// In any case.
pub fn attribute(name: &str) -> Option<&'static Entry> {
    attributes().iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

pub fn constants() -> &'static [Entry] {
    static ALL: LazyLock<Vec<Entry>> =
        LazyLock::new(|| entries(&[constants::COMMON], constants::NEWER_DIALECTS));
    &ALL
}

/// One of Vulkan's has its `vk::`.
pub fn constant(name: &str) -> Option<&'static Entry> {
    constants().iter().find(|it| it.name == name)
}
