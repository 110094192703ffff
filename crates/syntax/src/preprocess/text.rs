//! The preprocessor's results as text.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Diagnostics, SourceMap, Span, limits};

use super::expand::quoted;
use super::token::{Kind, Spacing, Token};
use super::{Input, Preprocessor, literal};

const MOST_BLANK_LINES: u32 = 8;
const DEEPEST_INDENT: usize = 120;

/// Lays tokens out with `#line` wherever a few line breaks would not keep the numbering. As in FXC each has a space
/// after it; in the newer dialects, as in Clang, it has the space before it that it had.
#[derive(Default)]
struct Layout {
    text: Vec<u8>,
    file: Option<String>,
    line: u32,
    ends_in_number: bool,
}

impl Layout {
    fn add(&mut self, source: &Preprocessor<'_>, token: Token) {
        let Some(place) = source.sources.locate(token.span.start) else { return };
        let ahead = place.line.wrapping_sub(self.line);
        // The arguments of a macro may come from later lines than the tokens after them.
        let is_near = place.line.abs_diff(self.line) <= MOST_BLANK_LINES;
        if self.file.as_deref() != Some(place.file) || !is_near || token.kind == Kind::Pragma {
            self.end_line();
            self.text.extend(format!("#line {} ", place.line).bytes());
            self.text.extend(quoted(b'"', place.file.replace('"', "'").as_bytes()));
            self.text.push(b'\n');
            self.file = (token.kind != Kind::Pragma).then(|| place.file.to_owned());
            self.line = place.line;
        } else if ahead <= MOST_BLANK_LINES {
            self.text.extend((0..ahead).map(|_| b'\n'));
            self.line = place.line;
        }
        let spelling = token.spelling(&source.names);
        let spaces = match (self.text.last(), spelling.first()) {
            _ if !source.is_c || token.kind == Kind::Pragma => 0,
            (None | Some(b'\n'), _) => (place.column as usize - 1).min(DEEPEST_INDENT),
            (Some(&last), Some(&first)) => {
                usize::from(token.spacing != Spacing::Joined || self.would_join(last, first))
            }
            (_, None) => 0,
        };
        self.text.extend(std::iter::repeat_n(b' ', spaces));
        self.text.extend_from_slice(spelling);
        self.text.extend((!source.is_c && token.kind != Kind::Pragma).then_some(b' '));
        self.ends_in_number = matches!(token.kind, Kind::Int | Kind::Float);
    }

    /// Whether two tokens that a macro has put side by side would be read as one, given the bytes that meet.
    fn would_join(&self, last: u8, first: u8) -> bool {
        let is_in_word =
            |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
        match (last, first) {
            (_, b'.') | (b'e' | b'E', b'+' | b'-') if self.ends_in_number => true,
            _ if self.ends_in_number || is_in_word(last) => is_in_word(first),
            (b'.', b'0'..=b'9') | (b'-', b'>') | (b'/', b'*') => true,
            (_, b'=') => b"+-*/%<>=!&|^".contains(&last),
            _ => last == first && b"+-<>&|:#./".contains(&last),
        }
    }

    fn end_line(&mut self) {
        if self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.push(b'\n');
        }
    }
}

/// Source that compiles as the input does. Returns nothing after `#error`, a missing include or a
/// limit; as in FXC, other errors leave a text.
pub fn to_text(
    sources: &mut SourceMap,
    input: Input<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<u8>> {
    let mut layout = Layout::default();
    let mut source = Preprocessor::new(sources, input, diagnostics);
    source.keeps_pragmas = true;
    source.for_each_token(|source, token| {
        layout.add(source, token);
        source.check_length(&layout.text);
    });
    layout.end_line();
    let is_stopped = source.is_stopped;
    source.finish().warning_rules.apply(diagnostics, sources);
    (!is_stopped).then_some(layout.text)
}

/// Tokens spaced as they were written, with no directives, for the assembler.
#[derive(Default)]
pub struct PlainText {
    pub bytes: Vec<u8>,
    /// Where each token ends in `bytes`, and where it came from.
    origins: Vec<(usize, Span)>,
}

impl PlainText {
    /// Moves an error from an offset in this text to its place in the source.
    pub fn relocate(&self, mut error: Diagnostic) -> Diagnostic {
        if let DiagnosticPlace::Offset(offset) = error.place {
            let index = self.origins.partition_point(|origin| origin.0 <= offset);
            let origin = self.origins.get(index).or(self.origins.last());
            error.place = origin.map_or(DiagnosticPlace::Whole, |origin| origin.1.into());
        }
        error
    }
}

pub fn to_plain_text(
    sources: &mut SourceMap,
    input: Input<'_>,
    diagnostics: &mut Diagnostics,
) -> Option<PlainText> {
    let mut text = PlainText::default();
    Preprocessor::new(sources, input, diagnostics).for_each_token(|source, token| {
        token.append_spaced(&source.names, &mut text.bytes);
        text.origins.push((text.bytes.len(), token.span));
        source.check_length(&text.bytes);
    });
    (!diagnostics.has_errors()).then_some(text)
}

/// The string that the macro `name` stands for at the end of the input, and where it is defined.
pub fn string_macro(
    sources: &mut SourceMap,
    input: Input<'_>,
    name: &str,
    diagnostics: &mut Diagnostics,
) -> Option<(Vec<u8>, Span)> {
    let mut source = Preprocessor::new(sources, input, diagnostics);
    source.for_each_token(|_, _| {});
    let value = source.string_in_macro(name);
    if value.is_none() {
        let message = format!("there is no macro '{name}' with the text of a root signature");
        source.stop(Diagnostic::error(Code::Undeclared, DiagnosticPlace::Whole, message));
    }
    value.filter(|_| !diagnostics.has_errors())
}

impl Preprocessor<'_> {
    /// The same, once the input has been read to its end.
    pub(crate) fn string_in_macro(&mut self, name: &str) -> Option<(Vec<u8>, Span)> {
        let symbol = self.names.intern(name.as_bytes());
        let span = self.macros.tokens[self.macros.get(symbol)?.body.clone()].first()?.span;
        self.expansions.pending.push(Token::new(Kind::Word, symbol, span));
        let mut value = Vec::new();
        self.for_each_token(|source, token| {
            if token.kind == Kind::String {
                literal::append_string(source.names.bytes(token.symbol), &mut value);
                source.check_length(&value);
            } else if source.is_c {
                // DXC takes the text without quotes too.
                value.extend((token.spacing != Spacing::Joined).then_some(b' '));
                value.extend_from_slice(token.spelling(&source.names));
                source.check_length(&value);
            } else {
                let message =
                    format!("expected a string in '{name}', found {}", source.describe(token));
                source.stop(Diagnostic::error(Code::Syntax, span, message));
            }
        });
        Some((value, span))
    }

    /// Stops the reading when a text that tokens are joined into has grown too long.
    pub(crate) fn check_length(&mut self, text: &[u8]) {
        if text.len() > limits::SOURCE_BYTES {
            let message =
                format!("the expanded text is past the limit of {} MB", limits::SOURCE_BYTES >> 20);
            self.stop(Diagnostic::error(Code::PastLimit, DiagnosticPlace::Whole, message));
        }
    }
}
