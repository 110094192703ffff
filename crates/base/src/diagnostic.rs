//! Errors and warnings as data. The programs and libraries render them.

use std::collections::HashSet;
use std::ops::{Deref, DerefMut};

use crate::{Code, SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    /// The word that messages begin with.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Note => "note",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiagnosticPlace {
    /// The input as a whole.
    Whole,
    Source(Span),
    /// A byte offset in a binary input.
    Offset(usize),
}

impl From<Span> for DiagnosticPlace {
    fn from(span: Span) -> DiagnosticPlace {
        if span == Span::NONE { DiagnosticPlace::Whole } else { DiagnosticPlace::Source(span) }
    }
}

/// One message. It is a single pointer, so `Result<T, Diagnostic>` stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub place: DiagnosticPlace,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    #[cold]
    pub fn new(severity: Severity, code: Code, place: DiagnosticPlace, message: String) -> Self {
        Self(Box::new(Details { severity, code, place, message, help: None }))
    }

    pub fn error(
        code: Code,
        place: impl Into<DiagnosticPlace>,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Error, code, place.into(), message.into())
    }

    pub fn warning(
        code: Code,
        place: impl Into<DiagnosticPlace>,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Warning, code, place.into(), message.into())
    }

    /// An error at a byte offset of a binary input.
    pub fn malformed(offset: usize, message: impl Into<String>) -> Self {
        Self::error(Code::Malformed, DiagnosticPlace::Offset(offset), message)
    }

    pub fn not_implemented(
        place: impl Into<DiagnosticPlace>,
        what: impl std::fmt::Display,
    ) -> Self {
        Self::error(Code::NotImplemented, place, format!("not implemented: {what}"))
    }

    #[must_use]
    pub fn with_code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// The messages of one run, in the order of their finding.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.list.push(diagnostic);
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Takes back all but the first `len` messages.
    pub fn truncate(&mut self, len: usize) {
        let dropped = self.list.drain(len.min(self.list.len())..);
        self.errors -= dropped.filter(|dropped| dropped.severity == Severity::Error).count();
    }

    /// Puts the first `syntax_len` messages in the order of the source, and merges the later ones into them. Those
    /// keep their own order. An error is dropped where a syntax error already points.
    #[cold]
    pub fn merge_in_source_order(&mut self, syntax_len: usize, sources: &SourceMap) {
        let start = |diagnostic: &Diagnostic| match diagnostic.place {
            DiagnosticPlace::Source(span) => span.start,
            DiagnosticPlace::Whole | DiagnosticPlace::Offset(_) => 0,
        };
        let mut syntax = std::mem::take(self).list;
        let mut later = syntax.split_off(syntax_len);
        let mut reported = HashSet::new();
        let is_error =
            |it: &Diagnostic| it.severity == Severity::Error && it.code.number().is_some();
        syntax.retain(|it| !is_error(it) || reported.insert(start(it)));
        later.retain(|it| !is_error(it) || !reported.contains(&start(it)));
        let order = |diagnostic: &Diagnostic| sources.reading_order(start(diagnostic));
        syntax.sort_by_cached_key(order);
        let mut later = later.into_iter().peekable();
        for diagnostic in syntax {
            while let Some(earlier) = later.next_if(|it| order(it) < order(&diagnostic)) {
                self.push(earlier);
            }
            self.push(diagnostic);
        }
        later.for_each(|diagnostic| self.push(diagnostic));
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.list
    }
}
