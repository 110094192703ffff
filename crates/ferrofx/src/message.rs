//! Errors, warnings and notes, as the caller gets them.

use std::fmt;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Severity, SourceMap, Span};

/// Longer lines are not copied into messages.
const LONGEST_EXCERPT: usize = 1000;

/// One error, warning or note. It prints in FXC's form, `file(line,column): error X1234: text`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Only an error fails a compile.
    pub severity: Severity,
    /// What it is about.
    pub kind: MessageKind,
    /// FXC's number for it, as in X3004.
    pub code: Option<u16>,
    /// What is wrong.
    pub text: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The place in a source text.
    pub location: Option<Location>,
    /// The place in a binary input, in bytes.
    pub offset: Option<usize>,
    /// Other places that explain it, such as the definition of the macro that an error is in. Each has the
    /// severity of a note. FXC's one-line form leaves them out.
    pub notes: Vec<Message>,
}

/// What a message is about, so that a program need not read its text or know FXC's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MessageKind {
    /// The shader breaks, or strains, a rule of the language or of the target.
    Shader,
    /// A vector or matrix loses components without a cast (X3206).
    ImplicitTruncation,
    /// A warning that FXC does not give. See [`Options::advice`](crate::Options::advice).
    Advice,
    /// It comes before the first warning that `/WX` has turned into an error (X3129).
    WarningAsError,
    /// An included file could not be read.
    Include,
    /// The name is no profile's (X3506).
    UnknownProfile,
    /// Two flags exclude each other (X3116).
    ConflictingFlags,
    /// The options do not suit the profile, the shader or the target.
    BadOptions,
    /// Bytecode or a listing is damaged, or is of another format.
    Malformed,
    /// A container lacks the part that was asked for.
    MissingPart,
    /// The input is past one of the compiler's stated limits.
    PastLimit,
    /// The input may be valid, but needs something that ferrofx does not have.
    NotImplemented,
    /// A message from [`Message::new`].
    Other,
}

impl MessageKind {
    fn of(code: Code) -> MessageKind {
        match code {
            Code::ImplicitTruncation => MessageKind::ImplicitTruncation,
            _ if code.is_advice() => MessageKind::Advice,
            Code::NoIncludeHandler | Code::IncludeNotFound => MessageKind::Include,
            Code::UnknownProfile => MessageKind::UnknownProfile,
            Code::ConflictingFlags => MessageKind::ConflictingFlags,
            Code::BadOptions
            | Code::BadLinkTarget
            | Code::AliasingUnsupported
            | Code::FlatteningNeedsBoundResources
            | Code::CompatibilityUnsupported => MessageKind::BadOptions,
            Code::Malformed => MessageKind::Malformed,
            Code::MissingPart => MessageKind::MissingPart,
            Code::PastLimit | Code::IncludesTooDeep | Code::TypeTooLarge => MessageKind::PastLimit,
            Code::NotImplemented => MessageKind::NotImplemented,
            _ => MessageKind::Shader,
        }
    }
}

/// A place in a source text, after `#line`. Lines and columns count from 1; columns are bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The name that the source or the include handler gave.
    pub file: String,
    /// The line on which the marked text starts.
    pub line: u32,
    /// The first column.
    pub column: u32,
    /// The last column on that line.
    pub last_column: u32,
    /// The whole line in the source's encoding, unless it is very long.
    pub excerpt: Option<Vec<u8>>,
    /// For an error, the file and line of each `#include` that leads here, outermost first.
    pub included_from: Vec<(String, u32)>,
}

/// What a successful step made, and what it had to say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output<T> {
    /// The result.
    pub value: T,
    /// Warnings and notes.
    pub messages: Vec<Message>,
}

/// A refusal. It prints one message a line.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// At least one error, among any warnings and notes.
    pub messages: Vec<Message>,
}

impl Error {
    /// The kind of its first error. Later ones often follow from that.
    pub fn kind(&self) -> MessageKind {
        let first = self.messages.iter().find(|message| message.severity == Severity::Error);
        first.map_or(MessageKind::Other, |message| message.kind)
    }

    /// A refusal of something that is not implemented, for a program that is built on this crate.
    pub fn not_implemented(what: impl fmt::Display) -> Error {
        Diagnostic::not_implemented(DiagnosticPlace::Whole, what).into()
    }
}

impl<T> Output<T> {
    /// Changes the value, and keeps the messages.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Output<U> {
        Output { value: change(self.value), messages: self.messages }
    }

    /// Goes on with a next step, and keeps this one's messages whether that fails or not.
    pub fn and_then<U>(self, step: impl FnOnce(T) -> Result<U, Error>) -> Result<Output<U>, Error> {
        let mut messages = self.messages;
        match step(self.value) {
            Ok(value) => Ok(Output { value, messages }),
            Err(error) => {
                messages.extend(error.messages);
                Err(Error { messages })
            }
        }
    }
}

impl<T> From<T> for Output<T> {
    fn from(value: T) -> Self {
        Output { value, messages: Vec::new() }
    }
}

impl Message {
    /// A message with no code or place.
    pub fn new(severity: Severity, text: impl Into<String>) -> Message {
        Message {
            severity,
            kind: MessageKind::Other,
            code: None,
            text: text.into(),
            help: None,
            location: None,
            offset: None,
            notes: Vec::new(),
        }
    }

    pub(crate) fn locate(diagnostic: &Diagnostic, sources: &SourceMap) -> Message {
        let (mut location, offset) = match diagnostic.place {
            DiagnosticPlace::Whole => (None, None),
            DiagnosticPlace::Source(span) => (Location::of(span, sources), None),
            DiagnosticPlace::Offset(offset) => (None, Some(offset)),
        };
        let code = diagnostic.code.number();
        let help = diagnostic.help.clone();
        let notes = match (diagnostic.severity, diagnostic.place) {
            (Severity::Error, DiagnosticPlace::Source(span)) => {
                location.iter_mut().for_each(|it| it.included_from = includers(span, sources));
                macro_notes(span, sources)
            }
            _ => Vec::new(),
        };
        Message {
            notes,
            kind: MessageKind::of(diagnostic.code),
            code,
            help,
            location,
            offset,
            ..Message::new(diagnostic.severity, &diagnostic.message)
        }
    }
}

fn includers(span: Span, sources: &SourceMap) -> Vec<(String, u32)> {
    let mut offsets = sources.reading_order(span.start);
    offsets.pop();
    let places = offsets.into_iter().filter_map(|offset| sources.locate(offset));
    places.map(|place| (place.file.into(), place.line)).collect()
}

fn macro_notes(span: Span, sources: &SourceMap) -> Vec<Message> {
    let note = |(index, definition)| {
        let name = String::from_utf8_lossy(sources.text(definition));
        let text = match index {
            0 => format!("in the expansion of macro `{name}`, defined here"),
            _ => format!("that expansion uses macro `{name}`, defined here"),
        };
        Message {
            location: Location::of(definition, sources),
            ..Message::new(Severity::Note, text)
        }
    };
    sources.macros_at(span).into_iter().enumerate().map(note).collect()
}

impl Location {
    fn of(span: Span, sources: &SourceMap) -> Option<Location> {
        let start = sources.locate(span.start)?;
        let last = start.column + span.end.saturating_sub(span.start + 1);
        Some(Location {
            file: start.file.into(),
            line: start.line,
            column: start.column,
            last_column: last.min(start.text.len() as u32).max(start.column),
            excerpt: (start.text.len() <= LONGEST_EXCERPT).then(|| start.text.into()),
            included_from: Vec::new(),
        })
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(Location { file, line, column, last_column, .. }) if last_column > column => {
                write!(f, "{file}({line},{column}-{last_column}): ")?;
            }
            Some(Location { file, line, column, .. }) => write!(f, "{file}({line},{column}): ")?,
            None => {}
        }
        f.write_str(self.severity.name())?;
        if let Some(code) = self.code {
            write!(f, " X{code}")?;
        }
        write!(f, ": {}", self.text)?;
        if let Some(offset) = self.offset {
            write!(f, " (at byte {offset})")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl From<Message> for Error {
    fn from(message: Message) -> Error {
        Error { messages: vec![message] }
    }
}

impl From<Vec<Message>> for Error {
    fn from(messages: Vec<Message>) -> Error {
        Error { messages }
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Message::locate(&diagnostic, &SourceMap::default()).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, message) in self.messages.iter().enumerate() {
            write!(f, "{}{message}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

/// The same as `Display`, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
