//! `#include`, and the stack of open files.

use std::borrow::Cow;
use std::io::{self, Read};
use std::mem;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use ferrofx_base::{Code, Diagnostic, Name, Span, Symbol, limits};

use super::lexer::{Lexer, Lines};
use super::token::{Kind, Token};
use super::{Outcome, Preprocessor};
use crate::cache::FileId;

const GUARDED_OF_ONE_LENGTH: usize = 8;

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
    fn of(spelling: &'a [u8]) -> Self {
        IncludeRequest { path: &spelling[1..spelling.len() - 1], is_system: spelling[0] == b'<' }
    }
}

/// The answer to an [`IncludeRequest`].
#[derive(Clone, Debug)]
pub struct IncludedFile<'a> {
    name: Name,
    text: Cow<'a, [u8]>,
}

impl<'a> IncludedFile<'a> {
    /// `name` is what messages call the file.
    pub fn new(name: &str, text: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { name: Name::new(name), text: text.into() }
    }
}

/// A file that waits for the one that it included to end.
pub(super) struct Suspended {
    lexer: Lexer,
    /// Whether the file above it came from the handler; the prelude does not.
    awaits_include: bool,
}

/// A file that gives nothing while its guard is defined.
pub(super) struct Guarded {
    guard: Symbol,
    text: Arc<[u8]>,
}

/// Turns UTF-16 into UTF-8, and drops a byte-order mark. Other bytes stay as they are.
pub fn decode(bytes: &[u8]) -> io::Result<Arc<[u8]>> {
    let (mut decoded, mut text) = (Vec::new(), bytes);
    // Only a mark calls for decoding, and each begins with such a byte.
    if let [0xef..=0xff, ..] = bytes {
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build_with_buffer(bytes, [0; 256])?
            .read_to_end(&mut decoded)?;
        text = &decoded;
    }
    // DOS's end-of-file mark ends a text only where nothing follows it.
    let is_filler = |byte: &&u8| matches!(byte, 0 | 0x1a) || byte.is_ascii_whitespace();
    let len = text.len() - text.iter().rev().take_while(is_filler).count();
    Ok(text[..memchr::memchr(0x1a, &text[len..]).map_or(text.len(), |mark| len + mark)].into())
}

impl Preprocessor<'_> {
    /// Adds a file to the source map.
    pub(super) fn load(&mut self, name: Name, bytes: &[u8], site: Span) -> Outcome<Lexer> {
        let refusal = |message: String| Diagnostic::error(Code::Unnumbered, site, message);
        if self.sources.next_offset() as usize + bytes.len() > limits::SOURCE_BYTES {
            let limit = limits::SOURCE_BYTES >> 20;
            return Err(refusal(format!(
                "the source and its includes are past the limit of {limit} MB"
            ))
            .with_code(Code::PastLimit));
        }
        let cache = self.cache.as_deref_mut().filter(|_| site != Span::NONE);
        if let Some(cache) = cache
            && let Some(file) = cache.find_file(bytes)
        {
            let text = cache.files[file].text.clone();
            return Ok(self.lexer_of(name, text, site, Some(file)));
        }
        let text =
            decode(bytes).map_err(|error| refusal(format!("cannot read '{name}': {error}")))?;
        if matches!(*text, [0, 1..=0x7f, 0, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..]) {
            let message = format!("'{name}' looks like UTF-16 without a byte-order mark");
            return Err(refusal(message).with_help("save it as UTF-8, or as UTF-16 with the mark"));
        }
        if memchr::memchr(b'\n', &text).is_none() && text.windows(2).any(|pair| pair == b"\r#") {
            let message = format!("the lines of '{name}' end in CR alone");
            return Err(refusal(message).with_help("save it with LF or CR LF"));
        }
        let cache = self.cache.as_deref_mut().filter(|_| site != Span::NONE);
        let file = cache.map(|cache| cache.add_file(bytes, text.clone()));
        Ok(self.lexer_of(name, text, site, file))
    }

    fn lexer_of(&mut self, name: Name, text: Arc<[u8]>, site: Span, file: Option<FileId>) -> Lexer {
        let base = self.sources.add_included(name, text.clone(), site.start);
        let mut lexer = Lexer::new(text, base, self.is_c);
        lexer.file = file;
        lexer
    }

    pub(super) fn push_file(&mut self, lexer: Lexer, awaits_include: bool) {
        self.take_lexer_messages();
        let lexer = mem::replace(&mut self.lexer, lexer);
        self.suspended.push(Suspended { lexer, awaits_include });
        self.pause_from(0);
    }

    /// Goes back to the file that included this one, if there is one.
    pub(super) fn pop_file(&mut self) -> bool {
        self.take_lexer_messages();
        let Some(outer) = self.suspended.pop() else { return false };
        self.lexer = outer.lexer;
        if let (true, Some(handler)) = (outer.awaits_include, &mut self.includes) {
            handler.close();
        }
        true
    }

    pub(super) fn is_in_prelude(&self) -> bool {
        self.suspended.last().is_some_and(|outer| !outer.awaits_include)
    }

    pub(super) fn include(&mut self) -> Outcome {
        let (span, spelling) = self.header_name()?;
        self.end_of_line()?;
        let request = IncludeRequest::of(&spelling);
        if let Err(error) = self.check_include_limits(span).and_then(|()| self.open(&request, span))
        {
            self.stop(error);
        }
        Ok(())
    }

    /// A name with its quotes or angle brackets. In C, macros may make it.
    pub(super) fn header_name(&mut self) -> Outcome<(Span, Vec<u8>)> {
        if self.expansions.pending.is_empty()
            && let Some((span, spelling)) = self.lexer.file_name()
        {
            return Ok((span, spelling.to_vec()));
        }
        let first = if self.is_c { self.next_expanded(Lines::Stop) } else { self.next_in_line() };
        let (mut token, mut spelling) = (first, first.spelling(&self.names).to_vec());
        while self.is_c
            && first.kind == Kind::Less
            && !matches!(token.kind, Kind::Greater | Kind::EndOfLine)
        {
            token = self.next_expanded(Lines::Stop);
            token.append_spaced(&self.names, &mut spelling);
            self.check_length(&spelling);
        }
        match spelling[..] {
            [b'"', .., b'"'] | [b'<', .., b'>'] if self.is_c => Ok((first.span, spelling)),
            _ => Err(self.unexpected(token, "a file name in quotes or angle brackets")),
        }
    }

    /// What `__has_include` says.
    pub(super) fn can_include(&mut self, spelling: &[u8], span: Span) -> Outcome<bool> {
        self.check_include_limits(span)?;
        let Some(handler) = &mut self.includes else { return Ok(false) };
        let exists = handler.open(&IncludeRequest::of(spelling)).is_ok();
        if exists {
            handler.close();
        }
        Ok(exists)
    }

    /// `#pragma once`. A file has many names, so its text stands for it.
    pub(super) fn include_once(&mut self) {
        let text = self.lexer.text().clone();
        if !self.is_included_once(&text) {
            self.included_once.entry(text.len()).or_default().push(text);
        }
    }

    fn is_included_once(&self, text: &[u8]) -> bool {
        self.included_once.get(&text.len()).into_iter().flatten().any(|known| **known == *text)
    }

    fn check_include_limits(&mut self, span: Span) -> Outcome {
        self.include_count += 1;
        let (code, limit, what) = if self.suspended.len() >= limits::INCLUDE_DEPTH {
            (Code::IncludesTooDeep, limits::INCLUDE_DEPTH, "nested includes")
        } else if self.include_count > limits::INCLUDES {
            (Code::PastLimit, limits::INCLUDES, "includes")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(code, span, format!("this is past the limit of {limit} {what}")))
    }

    fn open(&mut self, request: &IncludeRequest<'_>, span: Span) -> Outcome {
        let path = String::from_utf8_lossy(request.path);
        let Some(handler) = self.includes.take() else {
            let message = format!("cannot include '{path}', as no include handler was given");
            return Err(Diagnostic::error(Code::NoIncludeHandler, span, message));
        };
        let loaded = match handler.open(request) {
            Ok(file) if self.is_guarded(&file) => Ok(Ok(None)),
            Ok(file) if self.is_included_once(&file.text) => Ok(Ok(None)),
            Ok(file) => {
                // Decoding may have changed the text.
                let lexer = self.load(file.name, &file.text, span);
                Ok(lexer.map(|lexer| Some(lexer).filter(|it| !self.is_included_once(it.text()))))
            }
            Err(error) => Err(Diagnostic::error(
                Code::IncludeNotFound,
                span,
                format!("cannot open '{path}': {error}"),
            )),
        };
        if matches!(loaded, Ok(Ok(None) | Err(_))) {
            handler.close();
        }
        self.includes = Some(handler);
        if let Some(lexer) = loaded?? {
            self.push_file(lexer, true);
        }
        Ok(())
    }

    fn is_guarded(&self, file: &IncludedFile<'_>) -> bool {
        self.guarded
            .get(&file.text.len())
            .into_iter()
            .flatten()
            .any(|known| self.macros.is_defined(known.guard) && *known.text == *file.text)
    }

    pub(super) fn is_first_in_file(&mut self, token: Token) -> bool {
        !self.suspended.is_empty() && self.lexer.first_token_start() == token.span.start
    }

    /// Remembers the file as guarded, if the `#endif` just read ends it.
    pub(super) fn note_guard(&mut self, guard: Symbol, opening: Span) {
        if self.lexer.contains(opening)
            && self.lexer.fork().next(Lines::Skip, &mut self.names).kind == Kind::End
        {
            let text = self.lexer.text().clone();
            let known = self.guarded.entry(text.len()).or_default();
            if known.len() == GUARDED_OF_ONE_LENGTH {
                known.remove(0);
            }
            known.push(Guarded { guard, text });
        }
    }
}
