//! `#include`, and the stack of open files.

use std::io::{self, Read};
use std::mem;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use ferrofx_base::{Code, Diagnostic, Name, Span, Symbol, limits};
use rustc_hash::FxHashMap;

use super::handler::{IncludeRequest, IncludedFile};
use super::lexer::{Lexer, Lines};
use super::token::{Kind, Token};
use super::{Outcome, Preprocessor};
use crate::cache::FileId;
use crate::preamble::Preamble;

const GUARDED_OF_ONE_LENGTH: usize = 8;

/// A file that waits for the one that it included to end.
pub(super) struct Suspended {
    lexer: Lexer,
    /// Whether the file above it came from the handler; the prelude does not.
    awaits_include: bool,
}

/// A file that gives nothing while its guard is defined.
struct Guarded {
    guard: Symbol,
    text: Arc<[u8]>,
}

/// The files that need not be read twice. One file can have many names, so both maps are by the length of its text.
#[derive(Default)]
pub(super) struct Protected {
    guarded: FxHashMap<usize, Vec<Guarded>>,
    /// By `#pragma once`.
    once: FxHashMap<usize, Vec<Arc<[u8]>>>,
}

/// What [`Protected`] knows of one file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Protection {
    pub guard: Option<Symbol>,
    pub is_once: bool,
}

impl Protected {
    pub fn get(&self, text: &[u8]) -> Protection {
        let mut guarded = self.guarded.get(&text.len()).into_iter().flatten();
        let mut once = self.once.get(&text.len()).into_iter().flatten();
        Protection {
            guard: guarded.find(|known| *known.text == *text).map(|known| known.guard),
            is_once: once.any(|known| **known == *text),
        }
    }

    pub fn add(&mut self, text: &Arc<[u8]>, Protection { guard, is_once }: Protection) {
        let known = self.get(text);
        if is_once && !known.is_once {
            self.once.entry(text.len()).or_default().push(text.clone());
        }
        if let (Some(guard), None) = (guard, known.guard) {
            let guarded = self.guarded.entry(text.len()).or_default();
            if guarded.len() == GUARDED_OF_ONE_LENGTH {
                guarded.remove(0);
            }
            guarded.push(Guarded { guard, text: text.clone() });
        }
    }
}

/// What an `#include` comes to.
enum Opened {
    /// The file is protected.
    Nothing,
    File(Lexer),
    /// The cache has this preamble for it.
    Preamble(Arc<Preamble>),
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
        if self.sources.size() + bytes.len() > limits::SOURCE_BYTES {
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
            self.note_closed();
        }
        true
    }

    pub(super) fn is_in_prelude(&self) -> bool {
        self.suspended.last().is_some_and(|outer| !outer.awaits_include)
    }

    pub(super) fn include(&mut self) -> Outcome {
        let (span, spelling) = self.header_name()?;
        self.end_of_line()?;
        if let Err(error) =
            self.check_include_limits(span).and_then(|()| self.open(&spelling, span))
        {
            match error.code {
                Code::IncludeNotFound | Code::NoIncludeHandler => self.stop_compile(error),
                _ => self.stop(error),
            }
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
        self.spoil_preamble();
        let Some(handler) = &mut self.includes else { return Ok(false) };
        let exists = handler.open(&IncludeRequest::of(spelling)).is_ok();
        if exists {
            handler.close();
        }
        Ok(exists)
    }

    /// `#pragma once`. A file has many names, so its text stands for it.
    pub(super) fn include_once(&mut self) {
        self.protected.add(self.lexer.text(), Protection { guard: None, is_once: true });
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

    fn open(&mut self, spelling: &[u8], span: Span) -> Outcome {
        let request = IncludeRequest::of(spelling);
        let path = String::from_utf8_lossy(request.path);
        let Some(mut handler) = self.includes.take() else {
            let message = format!("cannot include '{path}', as no include handler was given");
            return Err(Diagnostic::error(Code::NoIncludeHandler, span, message));
        };
        let opened = match handler.open(&request) {
            Ok(file) => Ok(self.receive(spelling, file, span)),
            Err(error) => Err(Diagnostic::error(
                Code::IncludeNotFound,
                span,
                format!("cannot open '{path}': {error}"),
            )),
        };
        if matches!(opened, Ok(Ok(Opened::Nothing) | Err(_))) {
            handler.close();
            self.note_closed();
        }
        self.includes = Some(handler);
        match opened?? {
            Opened::File(lexer) => self.push_file(lexer, true),
            Opened::Preamble(preamble) => {
                if !self.skip_preamble(preamble, span) {
                    return self.open(spelling, span);
                }
            }
            Opened::Nothing => {}
        }
        Ok(())
    }

    fn receive(&mut self, spelling: &[u8], file: IncludedFile<'_>, span: Span) -> Outcome<Opened> {
        if let Some(outline) = &mut self.outline {
            outline.includes.push((span, file.name.clone()));
        }
        let Protection { guard, is_once } = self.protected.get(&file.text);
        let is_protected = is_once || guard.is_some_and(|guard| self.macros.is_defined(guard));
        if !is_protected && let Some(preamble) = self.seek_preamble(&file) {
            return Ok(Opened::Preamble(preamble));
        }
        self.note_opened(spelling, &file);
        if is_protected {
            return Ok(Opened::Nothing);
        }
        let lexer = self.load(file.name, &file.text, span)?;
        // Decoding may have changed the text.
        Ok(if self.protected.get(lexer.text()).is_once {
            Opened::Nothing
        } else {
            Opened::File(lexer)
        })
    }

    pub(super) fn is_first_in_file(&mut self, token: Token) -> bool {
        !self.suspended.is_empty() && self.lexer.first_token_start() == token.span.start
    }

    /// Remembers the file as guarded, if the `#endif` just read ends it.
    pub(super) fn note_guard(&mut self, guard: Symbol, opening: Span) {
        if self.lexer.contains(opening)
            && self.lexer.fork().next(Lines::Skip, &mut self.names).kind == Kind::End
        {
            self.protected
                .add(self.lexer.text(), Protection { guard: Some(guard), is_once: false });
        }
    }
}
