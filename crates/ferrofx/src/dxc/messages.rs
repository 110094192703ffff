//! Messages in Clang's form, and only those warnings that DXC has.

use std::fmt::Write;

use ferrofx_base::Code;
use ferrofx_syntax::preprocess::WARNING_GROUPS;

use crate::{Location, Message, Severity};

const TAB_WIDTH: usize = 8;

/// How the flags of the `ferrofx` program, which advice may name, are spelled here.
const SPELLINGS: [(&str, &str); 3] = [
    ("--hlsl", "-HV"),
    ("--enable-16bit-types", "-enable-16bit-types"),
    ("--target spirv", "-spirv"),
];

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum LocationForm {
    /// `file:1:2:`
    #[default]
    Clang,
    /// `file(1,2) :`
    Msvc,
    /// `file +1:2:`
    Vi,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Show(bool),
    Promote(bool),
}

/// What the arguments say about messages.
#[derive(Clone, Debug, Default)]
pub(super) struct Style {
    pub warnings_are_errors: bool,
    pub hides_warnings: bool,
    pub hides_groups: bool,
    pub location_form: LocationForm,
    /// The `-W` options, in their order.
    rules: Vec<(String, Change)>,
}

/// How DXC treats one of our warnings.
struct Treatment {
    /// The first is shown, and any of them controls it.
    groups: &'static [&'static str],
    /// Whether `-WX` makes it an error.
    may_fail: bool,
}

impl Treatment {
    /// Nothing for a warning that DXC does not have.
    fn of(message: &Message, is_for_spirv: bool) -> Option<Treatment> {
        let is = |code: Code| message.code == code.number();
        let (groups, may_fail): (&[&str], _) = match message.severity {
            Severity::Note => (&["#pragma-messages"], false),
            _ if message.code.is_none() => (&["#warnings"], true),
            _ if is(Code::ConstWithoutStatic) => (&[], false),
            _ if is(Code::OutputIncomplete) && is_for_spirv => return None,
            _ => (WARNING_GROUPS.iter().find(|(code, _)| is(*code))?.1, true),
        };
        Some(Treatment { groups, may_fail })
    }
}

impl Style {
    /// Takes what follows `-W`. A group that holds none of our warnings needs nothing done.
    pub fn add_rule(&mut self, text: &str) {
        let (is_on, text) = text.strip_prefix("no-").map_or((true, text), |rest| (false, rest));
        match text.strip_prefix("error=") {
            _ if text == "error" => self.warnings_are_errors = is_on,
            Some(group) => self.rules.push((group.into(), Change::Promote(is_on))),
            None => self.rules.push((text.into(), Change::Show(is_on))),
        }
    }

    /// The severity that a warning ends up with, unless it is hidden.
    fn severity(&self, treatment: &Treatment) -> Option<Severity> {
        let (mut is_shown, mut is_error) = (true, self.warnings_are_errors && treatment.may_fail);
        for (group, change) in &self.rules {
            if group == "everything" || treatment.groups.contains(&&**group) {
                match *change {
                    Change::Show(is_on) => is_shown = is_on,
                    Change::Promote(is_on) => (is_shown, is_error) = (is_shown || is_on, is_on),
                }
            }
        }
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        (is_shown && !self.hides_warnings).then_some(severity)
    }

    /// The text, and whether it has an error.
    pub fn render(&self, messages: &[Message], is_for_spirv: bool) -> (String, bool) {
        let (mut text, mut has_error) = (String::new(), false);
        let mut last_includers = &[][..];
        for message in messages {
            let (severity, group) = if message.severity == Severity::Error {
                (Severity::Error, None)
            } else {
                let Some(treatment) = Treatment::of(message, is_for_spirv) else { continue };
                let Some(severity) = self.severity(&treatment) else { continue };
                (severity, treatment.groups.first().copied().filter(|_| !self.hides_groups))
            };
            has_error |= severity == Severity::Error;
            let includers = message.location.as_ref().map_or(&[][..], |it| &it.included_from);
            if std::mem::replace(&mut last_includers, includers) != includers {
                for (file, line) in includers {
                    let _ = writeln!(text, "In file included from {file}:{line}:");
                }
            }
            self.write(&mut text, message, severity, group);
            message.notes.iter().for_each(|note| self.write(&mut text, note, Severity::Note, None));
        }
        (text, has_error)
    }

    fn write(&self, text: &mut String, message: &Message, severity: Severity, group: Option<&str>) {
        if let Some(Location { file, line, column, .. }) = &message.location {
            let _ = match self.location_form {
                LocationForm::Clang => write!(text, "{file}:{line}:{column}: "),
                LocationForm::Msvc => write!(text, "{file}({line},{column}) :  "),
                LocationForm::Vi => write!(text, "{file} +{line}:{column}: "),
            };
        }
        let _ = write!(text, "{}: {}", severity.name(), message.text);
        if let Some(offset) = message.offset {
            let _ = write!(text, " (at byte {offset})");
        }
        if let Some(help) = &message.help {
            let respell = |help: String, (ours, theirs): &(&str, &str)| help.replace(ours, theirs);
            let _ = write!(text, "; {}", SPELLINGS.iter().fold(help.clone(), respell));
        }
        if let Some(group) = group {
            let promoter = if severity == Severity::Error { "-Werror," } else { "" };
            let _ = write!(text, " [{promoter}-W{group}]");
        }
        text.push('\n');
        message.location.iter().for_each(|location| write_excerpt(text, location));
    }
}

/// The line of source, and under it a caret and tildes.
fn write_excerpt(text: &mut String, location: &Location) {
    let Some(line) = &location.excerpt else { return };
    let cut = |column: u32| (column as usize).min(line.len());
    let (start, end) = (cut(location.column - 1), cut(location.last_column));
    let mut width = 0;
    let [before, through, _] = [&line[..start], &line[start..end], &line[end..]].map(|piece| {
        for letter in String::from_utf8_lossy(piece).chars().filter(|&letter| letter != '\r') {
            let count = if letter == '\t' { TAB_WIDTH - width % TAB_WIDTH } else { 1 };
            text.extend(std::iter::repeat_n(if letter.is_control() { ' ' } else { letter }, count));
            width += count;
        }
        width
    });
    let _ = writeln!(text, "\n{:before$}{:~<marked$}", "", "^", marked = through - before);
}
