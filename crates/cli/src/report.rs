//! Messages on standard error, for people or for programs.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ferrofx::{Location, Message, Severity};
use serde_json::json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// With the line of source
    #[default]
    Human,
    /// One line each, as FXC prints them
    Short,
    /// One JSON object a line
    Json,
}

impl Format {
    pub fn print(self, messages: &[Message]) {
        let text: String = messages.iter().map(|message| self.render(message) + "\n").collect();
        // There is nowhere left to report a failure to report.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    fn render(self, message: &Message) -> String {
        match self {
            Format::Human => with_source(message),
            Format::Short => message.to_string(),
            Format::Json => as_json(message).to_string(),
        }
    }
}

fn as_json(message: &Message) -> serde_json::Value {
    let location = message.location.as_ref();
    let mut object = json!({
        "severity": message.severity.name(),
        "code": code(message),
        "message": message.text,
        "help": message.help,
        "file": location.map(|at| &at.file),
        "line": location.map(|at| at.line),
        "column": location.map(|at| at.column),
        "last_column": location.map(|at| at.last_column),
        "offset": message.offset,
    });
    if !message.notes.is_empty() {
        object["notes"] = message.notes.iter().map(as_json).collect();
    }
    object
}

fn code(message: &Message) -> Option<String> {
    message.code.map(|code| format!("X{code}"))
}

fn with_source(message: &Message) -> String {
    let level = match message.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let offset = message.offset.map(|offset| format!(" (at byte {offset})"));
    let mut title = level.primary_title(message.text.clone() + &offset.unwrap_or_default());
    if let Some(code) = code(message) {
        title = title.id(code);
    }
    let mut group = Group::with_title(title);
    if let Some(location) = &message.location {
        group = with_place(group, location);
    }
    let help = message.help.iter().map(|help| Level::HELP.message(help));
    let mut groups = vec![group.elements(help)];
    for note in &message.notes {
        let group = Group::with_title(Level::NOTE.secondary_title(&note.text));
        groups.push(note.location.iter().fold(group, with_place));
    }
    Renderer::styled().render(&groups) + "\n"
}

fn with_place<'a>(group: Group<'a>, at: &'a Location) -> Group<'a> {
    let (line, column) = (at.line as usize, at.column as usize);
    let Some(bytes) = at.excerpt.as_ref().filter(|bytes| !bytes.is_empty()) else {
        return group.element(Origin::path(&at.file).line(line).char_column(column));
    };
    let text = String::from_utf8_lossy(bytes);
    let position = |column: usize| {
        text.floor_char_boundary(String::from_utf8_lossy(&bytes[..column.min(bytes.len())]).len())
    };
    let marked =
        AnnotationKind::Primary.span(position(column - 1)..position(at.last_column as usize));
    group.element(Snippet::source(text).path(&at.file).line_start(line).annotation(marked))
}
