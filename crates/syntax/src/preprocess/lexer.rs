//! Bytes to tokens.

use std::sync::Arc;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{Code, Diagnostic, Interner, Span, Symbol};
use memchr::{memchr, memchr3};

use super::literal;
use super::token::{Kind, NO_SYMBOL, Spacing, Token};
use crate::cache::FileId;

pub(super) struct Lexer {
    text: Arc<[u8]>,
    /// The source map's offset of the first byte.
    base: u32,
    at: usize,
    first_token: Option<u32>,
    /// Whether the tokens are C's, where `::` is one and a number takes the letters after it.
    is_c: bool,
    /// Messages found since the preprocessor last took them.
    pub messages: Vec<Diagnostic>,
    /// The text, if it is in the cache.
    pub file: Option<FileId>,
    /// A batch of tokens ends soon after this offset in the text. A message makes it 0.
    pub pause: usize,
}

/// Whether the end of a line is a token, as it is in a directive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lines {
    Skip,
    Stop,
}

const fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

const fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c)
}

#[derive(Clone, Copy)]
enum FirstByte {
    Starts(Kind),
    /// This token, unless the next byte joins it.
    MayBe(Kind),
    Other,
}

static FIRST_BYTES: [FirstByte; 256] = {
    let (mut table, mut byte) = ([FirstByte::Other; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = match (byte, punctuation(&[byte])) {
            (b'#', _) => FirstByte::Other,
            _ if starts_word(byte) => FirstByte::Starts(Kind::Word),
            (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';', Some((kind, _))) => {
                FirstByte::Starts(kind)
            }
            (_, Some((kind, _))) => FirstByte::MayBe(kind),
            (_, None) => FirstByte::Other,
        };
        byte += 1;
    }
    table
};

/// The bytes that are second in some operator, comment or number that starts with punctuation.
static JOINS_OPERATOR: [bool; 256] = {
    let (mut table, mut bytes) = ([false; 256], b"=+-&|<>/*.:#@0123456789".as_slice());
    while let [first, rest @ ..] = bytes {
        table[*first as usize] = true;
        bytes = rest;
    }
    table
};

impl Lexer {
    pub fn new(text: Arc<[u8]>, base: u32, is_c: bool) -> Lexer {
        Lexer {
            text,
            base,
            at: 0,
            first_token: None,
            is_c,
            messages: Vec::new(),
            file: None,
            pause: usize::MAX,
        }
    }

    pub fn empty() -> Lexer {
        Lexer::new(Arc::default(), 0, false)
    }

    /// A lexer that reads ahead without moving this one.
    pub fn fork(&self) -> Lexer {
        Lexer { at: self.at, ..Lexer::new(self.text.clone(), self.base, self.is_c) }
    }

    pub fn first_token_start(&mut self) -> u32 {
        let first_token = self.first_token.unwrap_or_else(|| {
            let mut from_start = Lexer::new(self.text.clone(), self.base, self.is_c);
            from_start.skip_spacing(Lines::Skip);
            from_start.offset()
        });
        *self.first_token.insert(first_token)
    }

    pub fn contains(&self, span: Span) -> bool {
        (self.base..self.base + self.text.len() as u32).contains(&span.start)
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn text(&self) -> &Arc<[u8]> {
        &self.text
    }

    pub fn base(&self) -> u32 {
        self.base
    }

    pub fn seek(&mut self, at: u32) {
        self.at = at as usize;
    }

    #[inline]
    pub fn is_past_pause(&self) -> bool {
        self.at > self.pause
    }

    #[cold]
    fn report(&mut self, message: Diagnostic) {
        self.messages.push(message);
        self.pause = 0;
    }

    pub fn offset(&self) -> u32 {
        self.base + self.at as u32
    }

    /// Nine tokens in ten are a word or one byte of punctuation, with no comment before them. This copies some of
    /// those that come next, up to the pause, and leaves directives and macros for [`Self::next`].
    #[inline(always)]
    pub fn copy_common(
        &mut self,
        names: &mut Interner,
        tokens: &mut Vec<Token>,
        pack_matrix: Option<Majority>,
        is_macro: impl Fn(Symbol) -> bool,
    ) {
        const MOST_BYTES: usize = 512;
        let (text, base, mut at) = (&*self.text, self.base, self.at);
        // The first token of a file starts a line, which only `next` knows.
        let stop = if at == 0 { 0 } else { self.pause.min(at + MOST_BYTES).min(text.len() - 1) };
        let (starts, mut start, mut spacing) = (&text[..stop], at, Spacing::Joined);
        while let Some(&byte) = starts.get(start) {
            let (mut end, mut symbol) = (start + 1, NO_SYMBOL);
            if byte == b' ' || byte == b'\t' {
                (start, spacing) =
                    (end, if spacing == Spacing::Joined { Spacing::Space } else { spacing });
                continue;
            }
            let kind = match FIRST_BYTES[usize::from(byte)] {
                FirstByte::Starts(Kind::Word) => {
                    end = word_end(text, start, self.is_c);
                    symbol = names.intern_prefix(&text[start..], end - start);
                    if is_macro(symbol) {
                        break;
                    }
                    Kind::Word
                }
                FirstByte::Starts(kind) => kind,
                FirstByte::MayBe(kind) if !JOINS_OPERATOR[usize::from(text[end])] => kind,
                _ if byte == b'\n' || byte == b'\r' && text[end] == b'\n' => {
                    (start, spacing) = (end, Spacing::NewLine);
                    continue;
                }
                _ => break,
            };
            let span = Span::new(base + start as u32, base + end as u32);
            tokens.push(Token { kind, spacing, mark: 0, pack_matrix, symbol, span });
            (at, start, spacing) = (end, end, Spacing::Joined);
        }
        self.at = at;
    }

    /// The next token. `End` and `EndOfLine` are not consumed, so they repeat.
    #[inline(always)]
    pub fn next(&mut self, lines: Lines, names: &mut Interner) -> Token {
        let spacing = self.skip_spacing(lines);
        let (text, start) = (&*self.text, self.at);
        let (kind, end, symbol) = match text.get(start).copied().unwrap_or(0) {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let end = word_end(text, start, self.is_c);
                (Kind::Word, end, names.intern_prefix(&text[start..], end - start))
            }
            b'\n' => (Kind::EndOfLine, start, NO_SYMBOL),
            0 if lines == Lines::Stop => (Kind::EndOfLine, start, NO_SYMBOL),
            0 => (Kind::End, start, NO_SYMBOL),
            _ => match punctuation(&text[start..]) {
                Some((kind, len)) => (kind, start + len, NO_SYMBOL),
                None if self.is_c && text[start] == b':' => {
                    (Kind::ColonColon, start + 2, NO_SYMBOL)
                }
                None => {
                    let (kind, end) = spelled_token(text, start, self.is_c);
                    (kind, end, names.intern(&text[start..end]))
                }
            },
        };
        self.at = end;
        let token = Token { spacing, ..Token::new(kind, symbol, self.span(start, end)) };
        if kind == Kind::String {
            self.check_string(start);
        }
        token
    }

    /// Joins the number just read to any letters and digits that follow it directly.
    ///
    /// In a macro's body, FXC reads `0x` or `2D` as one token. It means nothing until `##` pastes
    /// it to another, as in `0x##digits` and `tex##2D`.
    pub fn extend_number(&mut self, number: Token, names: &mut Interner) -> Token {
        let is_in_word = |byte: &&u8| starts_word(**byte) || byte.is_ascii_digit();
        let more = self.text[self.at..].iter().take_while(is_in_word).count();
        if more == 0 {
            return number;
        }
        let start = (number.span.start - self.base) as usize;
        self.at += more;
        let symbol = names.intern(&self.text[start..self.at]);
        Token { kind: Kind::Stray, symbol, span: self.span(start, self.at), ..number }
    }

    /// Whether only blanks stand before a `(`. A comment or line break there stops a macro call.
    pub fn is_before_parenthesis(&self) -> bool {
        self.text[self.at..].iter().find(|&&byte| !is_blank(byte)) == Some(&b'(')
    }

    /// Whether the next token is `(`, which in C makes a call.
    pub fn is_next_parenthesis(&mut self, lines: Lines) -> bool {
        let (at, messages, pause) = (self.at, self.messages.len(), self.pause);
        self.skip_spacing(lines);
        let is_next = self.text.get(self.at) == Some(&b'(');
        self.messages.truncate(messages);
        (self.at, self.pause) = (at, pause);
        is_next
    }

    /// The `"name"` or `<name>` of an `#include` or `#line`, which has no escapes.
    pub fn file_name(&mut self) -> Option<(Span, &[u8])> {
        self.skip_spacing(Lines::Stop);
        let rest = &self.text[self.at..];
        let close = match rest.first()? {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let len = rest[1..].iter().position(|&byte| byte == close || byte == b'\n')? + 2;
        (rest[len - 1] == close).then(|| {
            self.at += len;
            (
                Span::new(self.base + (self.at - len) as u32, self.base + self.at as u32),
                &rest[..len],
            )
        })
    }

    /// The rest of the line as it was written.
    pub fn rest_of_line(&mut self) -> &[u8] {
        let start = self.at;
        self.at = line_end(&self.text, start);
        // A comment that opens on this line may close on a later one.
        let line = &self.text[start..self.at];
        let first_comment = line.windows(2).position(|pair| pair == b"/*" || pair == b"//");
        if let Some(open) = first_comment.filter(|&open| line[open + 1] == b'*') {
            self.at = start + open;
        }
        self.text[start..self.at].trim_ascii()
    }

    /// Passes over text that a condition turned off, up to just after the `#` of a directive.
    /// Returns false at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        let text = &*self.text;
        let mut at = self.at;
        // The end of the last comment that had nothing before it on its line.
        let mut blank_until = 0;
        let starts_line = |at: usize, blank_until: usize| {
            let start = text[..at].iter().rposition(|&byte| !is_blank(byte)).map_or(0, |at| at + 1);
            start == 0
                || start == blank_until
                || text[start - 1] == b'\n' && !is_continued(text, start - 1)
        };
        while let Some(found) = memchr3(b'#', b'/', b'"', &text[at..]) {
            at += found;
            at = match text[at..] {
                [b'#', ..] if starts_line(at, blank_until) => {
                    self.at = at + 1;
                    return true;
                }
                [b'/', b'/', ..] => line_end(text, at),
                [b'/', b'*', ..] => {
                    let end = comment_end(text, at).unwrap_or(text.len());
                    if starts_line(at, blank_until) {
                        blank_until = end;
                    }
                    end
                }
                [b'"', ..] => literal::string_end(text, at).0,
                _ => at + 1,
            };
        }
        self.at = text.len();
        false
    }

    #[inline(always)]
    fn skip_spacing(&mut self, lines: Lines) -> Spacing {
        let mut spacing = if self.at == 0 { Spacing::NewLine } else { Spacing::Joined };
        let mut at = self.at;
        loop {
            let text = &*self.text;
            while text.get(at).is_some_and(|&byte| is_blank(byte)) {
                at += 1;
            }
            at = match text.get(at).copied() {
                Some(b'\n') if lines == Lines::Skip => {
                    spacing = Spacing::NewLine;
                    at + 1
                }
                Some(b'/' | b'\\') if let Some(end) = self.skip_comment_or_continuation(at) => end,
                Some(0x80..) if let Some(end) = self.skip_wide_space(at) => end,
                _ => break,
            };
        }
        if std::mem::replace(&mut self.at, at) == at {
            spacing
        } else {
            spacing.max(Spacing::Space)
        }
    }

    /// Clang takes Unicode's spaces, such as the no-break one in text from a web page.
    #[cold]
    fn skip_wide_space(&self, at: usize) -> Option<usize> {
        let space = char_at(&self.text, at).filter(|it| self.is_c && it.is_whitespace())?;
        Some(at + space.len_utf8())
    }

    fn skip_comment_or_continuation(&mut self, at: usize) -> Option<usize> {
        match self.text[at..] {
            [b'/', b'/', ..] => Some(self.skip_line_comment(at)),
            [b'/', b'*', ..] => Some(comment_end(&self.text, at).unwrap_or_else(|| {
                let message = "this comment has no '*/' before the end of the file";
                self.report(Diagnostic::error(
                    Code::UnclosedComment,
                    self.span(at, at + 2),
                    message,
                ));
                self.text.len()
            })),
            [b'\\', b'\n', ..] => Some(at + 2),
            [b'\\', b'\r', b'\n', ..] => Some(at + 3),
            [b'\\', ref rest @ ..] if self.is_c => {
                let blanks = rest.iter().take_while(|&&byte| is_blank(byte)).count();
                (rest.get(blanks) == Some(&b'\n')).then_some(at + blanks + 2)
            }
            _ => None,
        }
    }

    fn skip_line_comment(&mut self, start: usize) -> usize {
        let text = &*self.text;
        let Some(end) = memchr(b'\n', &text[start..]).map(|len| start + len) else {
            return self.skip_last_comment(start);
        };
        if !is_continued(text, end) {
            return end;
        }
        if matches!(text[..end], [.., 0x81..=0xff, b'\\'] | [.., 0x81..=0xff, b'\\', b'\r']) {
            let message = "this comment swallows the next line: its last byte is a backslash, \
                           perhaps as half of a Shift-JIS character";
            let advice = Diagnostic::warning(Code::Advice, self.span(start, start + 2), message);
            self.report(advice.with_help("end the comment with a space, or save as UTF-8"));
        }
        line_end(&self.text, end)
    }

    /// To FXC, a CR alone ends no comment.
    #[cold]
    fn skip_last_comment(&mut self, start: usize) -> usize {
        if self.text[start..].trim_ascii_end().contains(&b'\r') {
            let message = "this comment swallows the rest of the file, whose lines end in CR alone";
            let advice = Diagnostic::warning(Code::Advice, self.span(start, start + 2), message);
            self.report(advice.with_help("save it with LF or CR LF"));
        }
        self.text.len()
    }

    #[cold]
    fn check_string(&mut self, start: usize) {
        if !literal::string_end(&self.text, start).1 {
            let message = "this string has no closing quote on its line";
            self.report(Diagnostic::error(
                Code::UnclosedString,
                self.span(start, self.at),
                message,
            ));
        }
    }

    #[inline]
    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.base + start as u32, self.base + end as u32)
    }
}

/// Where the first token from `end` on starts, or `end` if what lies between has a message.
pub(super) fn token_after(text: &Arc<[u8]>, end: u32) -> u32 {
    let mut lexer = Lexer::new(text.clone(), 0, false);
    lexer.seek(end);
    lexer.skip_spacing(Lines::Skip);
    if lexer.messages.is_empty() { lexer.offset() } else { end }
}

#[inline(always)]
fn word_end(text: &[u8], mut at: usize, is_c: bool) -> usize {
    loop {
        let rest = &text[at..];
        let len = word_len(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
        at += len;
        match text[at..] {
            _ if len == 8 => {}
            [b':', b':', next, ..] if starts_word(next) && !is_c => at += 2,
            [b'$' | 0x80.., ..] if is_c && let Some(len) = rare_letter(text, at) => at += len,
            _ => return at,
        }
    }
}

/// The length of what only Clang takes in a name: a `$`, or a letter or digit of any script.
#[cold]
fn rare_letter(text: &[u8], at: usize) -> Option<usize> {
    char_at(text, at).filter(|&it| it == '$' || it.is_alphanumeric()).map(char::len_utf8)
}

fn char_at(text: &[u8], at: usize) -> Option<char> {
    text[at..text.len().min(at + 4)].utf8_chunks().next()?.valid().chars().next()
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))
}

/// How many of the first bytes are letters, digits or `_`. All are tested at once, as a loop's end is hard to predict.
#[inline(always)]
fn word_len(bytes: [u8; 8]) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Sets the top bit of each seven-bit byte that is in the range.
    let between = |x: u64, low: u8, high: u8| (x + each(0x80 - low)) & !(x + each(0x7f - high));
    let all = u64::from_le_bytes(bytes);
    let x = all & each(0x7f);
    let word =
        between(x | each(0x20), b'a', b'z') | between(x, b'0', b'9') | between(x, b'_', b'_');
    ((all | !word) & each(0x80)).trailing_zeros() as usize / 8
}

/// The tokens other than plain words that keep their spelling.
fn spelled_token(text: &[u8], start: usize, is_c: bool) -> (Kind, usize) {
    match text[start] {
        b'0'..=b'9' | b'.' if is_c => literal::c_number_end(text, start),
        b'0'..=b'9' | b'.' => literal::number_end(text, start),
        b'"' => (Kind::String, literal::string_end(text, start).0),
        b':' => (Kind::Word, word_end(text, start, false)),
        _ if is_c && rare_letter(text, start).is_some() => {
            (Kind::Word, word_end(text, start, true))
        }
        b'\'' if let Some(end) = literal::char_end(text, start) => (Kind::Char, end),
        _ => {
            // All of a character that is not ASCII, so that a message can show it.
            let more = text[start + 1..].iter().take_while(|byte| matches!(byte, 0x80..0xc0));
            (Kind::Stray, start + 1 + more.take(3).count())
        }
    }
}

#[inline(always)]
const fn punctuation(rest: &[u8]) -> Option<(Kind, usize)> {
    use Kind::*;
    Some(match *rest {
        [b'(', ..] => (OpenParen, 1),
        [b')', ..] => (CloseParen, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'[', ..] => (OpenBracket, 1),
        [b']', ..] => (CloseBracket, 1),
        [b'{', ..] => (OpenBrace, 1),
        [b'}', ..] => (CloseBrace, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'0'..=b'9', ..] => return None,
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b':', next, ..] if starts_word(next) => return None,
        [b':', b':', ..] => (ColonColon, 2),
        [b':', ..] => (Colon, 1),
        [b'=', b'=', ..] => (EqualEqual, 2),
        [b'=', ..] => (Equal, 1),
        [b'!', b'=', ..] => (BangEqual, 2),
        [b'!', ..] => (Bang, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEqual, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEqual, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEqual, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEqual, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b'=', ..] => (PercentEqual, 2),
        [b'%', ..] => (Percent, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', b'=', ..] => (AmpEqual, 2),
        [b'&', ..] => (Amp, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', b'=', ..] => (PipeEqual, 2),
        [b'|', ..] => (Pipe, 1),
        [b'^', b'=', ..] => (CaretEqual, 2),
        [b'^', ..] => (Caret, 1),
        [b'<', b'<', b'=', ..] => (ShiftLeftEqual, 3),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShiftRightEqual, 3),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', b'@', ..] => (HashAt, 2),
        [b'#', ..] => (Hash, 1),
        _ => return None,
    })
}

/// Whether a backslash cancels the line break at `at`.
fn is_continued(text: &[u8], at: usize) -> bool {
    at < text.len() && matches!(text[..at], [.., b'\\'] | [.., b'\\', b'\r'])
}

/// The next line break that no backslash cancels, or the end of the text.
fn line_end(text: &[u8], start: usize) -> usize {
    let mut breaks = memchr::memchr_iter(b'\n', &text[start..]).map(|len| start + len);
    breaks.find(|&at| !is_continued(text, at)).unwrap_or(text.len())
}

fn comment_end(text: &[u8], start: usize) -> Option<usize> {
    // Banners are made of stars, so slashes are the rarer byte.
    let first = start + 3;
    let mut slashes = memchr::memchr_iter(b'/', text.get(first..)?).map(|len| first + len);
    slashes.find(|&at| text[at - 1] == b'*').map(|at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_gives_the_same_tokens() {
        let names = &mut Interner::default();
        for (first, second) in
            (0..=255u8).flat_map(|first| (0..128).map(move |second| (first, second)))
        {
            let mut lexer = Lexer::new([b';', first, second, b'a', b' '].into(), 1, false);
            lexer.seek(1);
            let (mut general, mut tokens) = (lexer.fork(), Vec::new());
            lexer.copy_common(names, &mut tokens, None, |_| false);
            let parts = |it: Token| (it.kind, it.spacing, it.symbol, it.span);
            for token in tokens {
                assert_eq!(
                    parts(token),
                    parts(general.next(Lines::Skip, names)),
                    "{first} {second}"
                );
            }
            assert_eq!(lexer.at, general.at);
        }
    }

    #[test]
    fn a_word_ends_at_the_first_byte_of_another_kind() {
        for (byte, len) in (0..=255u8).flat_map(|byte| (1..20).map(move |len| (byte, len))) {
            let text = [vec![b'a'; len], vec![byte]].concat();
            let goes_on = byte.is_ascii_alphanumeric() || byte == b'_';
            assert_eq!(word_end(&text, 0, false), len + usize::from(goes_on), "{byte} after {len}");
        }
    }
}
