//! The caller's way to find included files.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;

use ferrofx_base::Name;

/// Finds the files that `#include` names. The compiler reads no file in any other way.
///
/// Calls nest: each successful [`open`](Self::open) gets one [`close`](Self::close), innermost
/// first, so the file that holds a directive is the last one still open, or else the main source.
pub trait IncludeHandler {
    /// Returns the file, or why there is none.
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>>;

    /// The compiler has reached the end of the innermost open file.
    fn close(&mut self) {}

    /// The compiler has read all of the source. `read_macros` names those of the caller's macros whose values may
    /// have mattered. Of the others, it has at most asked whether they are defined.
    fn finish(&mut self, read_macros: &mut dyn Iterator<Item = &[u8]>) {
        _ = read_macros;
    }
}

/// One `#include`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IncludeRequest<'a> {
    /// What stands between the quotes or angle brackets, in the encoding of the source.
    pub path: &'a [u8],
    /// Whether it was written `<path>`.
    pub is_system: bool,
}

impl<'a> IncludeRequest<'a> {
    pub(super) fn of(spelling: &'a [u8]) -> Self {
        IncludeRequest { path: &spelling[1..spelling.len() - 1], is_system: spelling[0] == b'<' }
    }
}

/// The answer to an [`IncludeRequest`].
#[derive(Clone, Debug)]
pub struct IncludedFile<'a> {
    pub(super) name: Name,
    pub(super) text: Cow<'a, [u8]>,
}

impl<'a> IncludedFile<'a> {
    /// `name` is what messages call the file.
    pub fn new(name: &str, text: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: Name::new(name), text: text.into() }
    }
}

impl IncludedFile<'_> {
    pub(super) fn into_owned(self) -> IncludedFile<'static> {
        IncludedFile { name: self.name, text: self.text.into_owned().into() }
    }
}

/// A call that the handler has had already.
pub(super) enum Answer {
    Opened(io::Result<IncludedFile<'static>>),
    Closed,
}

/// An [`IncludeHandler`] that gets no call twice. To test a [preamble](super::preamble) makes its calls early, and if
/// the text must then be read after all, their answers wait here.
pub(super) struct Handler<'a> {
    pub caller: &'a mut dyn IncludeHandler,
    pub answers: VecDeque<Answer>,
}

impl Handler<'_> {
    pub fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        match self.answers.pop_front() {
            Some(Answer::Opened(file)) => file,
            Some(Answer::Closed) => unreachable!("the same text makes the same calls"),
            None => self.caller.open(request),
        }
    }

    pub fn close(&mut self) {
        if self.answers.pop_front().is_none() {
            self.caller.close();
        }
    }
}
