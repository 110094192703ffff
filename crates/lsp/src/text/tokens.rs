//! A file's tokens as they are written, before any macro or condition.
//!
//! The compiler's lexer sees only the text that it compiles. This one also sees directives, inactive regions and
//! comments, and never fails.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// Also a character, and the name of an included file.
    String,
    /// `::`.
    Scope,
    Symbol(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    start: u32,
    end: u32,
    pub kind: Kind,
    pub is_in_directive: bool,
}

impl Token {
    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn is(self, symbol: u8) -> bool {
        self.kind == Kind::Symbol(symbol)
    }
}

pub struct Directive {
    /// From its `#` to the end of its last line.
    pub bytes: Range<usize>,
    pub tokens: Range<usize>,
}

#[derive(Default)]
pub struct Tokens {
    pub list: Vec<Token>,
    pub comments: Vec<Range<usize>>,
    pub directives: Vec<Directive>,
    /// The tokens that name included files.
    pub includes: Vec<usize>,
}

/// As in the newer dialects, whose names may have `$` and letters beyond ASCII.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl Tokens {
    pub fn new(text: &str) -> Tokens {
        let (mut this, bytes) = (Tokens::default(), text.as_bytes());
        let (mut at, mut starts_line, mut directive) = (0, true, None);
        while let Some(&byte) = bytes.get(at) {
            let rest = &bytes[at..];
            at += match rest {
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\n' | b'\r', ..] => {
                    this.end_directive(directive.take(), at);
                    starts_line = true;
                    1
                }
                [b'/', b'/' | b'*', ..] => {
                    let len = comment_len(rest);
                    this.comments.push(at..at + len);
                    len
                }
                // A byte-order mark.
                [0xef, 0xbb, 0xbf, ..] => 3,
                _ if byte.is_ascii() && !byte.is_ascii_graphic() => 1,
                _ => {
                    if std::mem::take(&mut starts_line) && byte == b'#' {
                        directive = Some((at, this.list.len()));
                    }
                    this.add(text, at, directive.map(|it| it.1))
                }
            };
        }
        this.end_directive(directive, bytes.len());
        this
    }

    fn end_directive(&mut self, start: Option<(usize, usize)>, end: usize) {
        let count = self.list.len();
        let directive = |(byte, token)| Directive { bytes: byte..end, tokens: token..count };
        self.directives.extend(start.map(directive));
    }

    /// Adds the token at `at`, and returns its length. `hash` is the first token of its directive.
    fn add(&mut self, text: &str, at: usize, hash: Option<usize>) -> usize {
        let (rest, count) = (&text.as_bytes()[at..], self.list.len());
        let back = |by| count.checked_sub(by).map_or("", |it: usize| &text[self.list[it].range()]);
        let (kind, len) = match *rest {
            [open @ (b'"' | b'<'), ..]
                if hash.is_some_and(|it| it + 2 == count) && back(1) == "include" =>
            {
                self.includes.push(count);
                let close = if open == b'<' { b'>' } else { open };
                (Kind::String, quoted_len(rest, close, false))
            }
            [b'"', ..] => {
                let len = quoted_len(rest, b'"', true);
                // A hull shader names a function in a string.
                if back(2).eq_ignore_ascii_case("patchconstantfunc")
                    && len > 2
                    && rest[len - 1] == b'"'
                {
                    self.push(Kind::Word, at + 1..at + len - 1, hash);
                    return len;
                }
                (Kind::String, len)
            }
            [b'\'', _, b'\'', ..] => (Kind::String, 3),
            [b'\'', b'\\', _, b'\'', ..] => (Kind::String, 4),
            [b':', b':', ..] => (Kind::Scope, 2),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (
                Kind::Number,
                rest.iter().take_while(|&&it| is_word_byte(it) || it == b'.').count(),
            ),
            [first, ..] if !is_word_byte(first) => (Kind::Symbol(first), 1),
            _ => (Kind::Word, rest.iter().take_while(|&&it| is_word_byte(it)).count()),
        };
        self.push(kind, at..at + len, hash);
        len
    }

    fn push(&mut self, kind: Kind, bytes: Range<usize>, hash: Option<usize>) {
        let (start, end) = (bytes.start as u32, bytes.end as u32);
        self.list.push(Token { start, end, kind, is_in_directive: hash.is_some() });
    }

    /// The first token that starts at or after the offset. It may be one past the last.
    pub fn from(&self, offset: usize) -> usize {
        self.list.partition_point(|token| token.start() < offset)
    }

    /// The token of this kind that a cursor is in, or at either end of.
    pub fn touching(&self, offset: usize, kind: Kind) -> Option<usize> {
        let after = self.from(offset + 1);
        let is_it = |&it: &usize| self.list[it].kind == kind && offset <= self.list[it].end();
        (after.saturating_sub(2)..after).rev().find(is_it)
    }

    pub fn is(&self, token: usize, symbol: u8) -> bool {
        self.list.get(token).is_some_and(|it| it.is(symbol))
    }

    pub fn directive_at(&self, offset: usize) -> Option<&Directive> {
        let before =
            &self.directives[..self.directives.partition_point(|it| it.bytes.start < offset)];
        before.last().filter(|it| offset <= it.bytes.end)
    }

    /// The last comment that starts before the offset.
    pub fn comment_before(&self, offset: usize) -> Option<Range<usize>> {
        self.comments[..self.comments.partition_point(|it| it.start < offset)].last().cloned()
    }
}

fn comment_len(rest: &[u8]) -> usize {
    if rest[1] == b'*' {
        return memchr::memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4);
    }
    let is_end = |&at: &usize| !rest[..at].ends_with(b"\\") && !rest[..=at].ends_with(b"\\\r\n");
    memchr::memchr2_iter(b'\n', b'\r', rest).find(is_end).unwrap_or(rest.len())
}

/// One that is not closed ends with its line.
fn quoted_len(rest: &[u8], close: u8, has_escapes: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at) {
        at += match rest[at..] {
            [b'\n' | b'\r', ..] => return at,
            [b'\\', b'\r', b'\n', ..] if has_escapes => 3,
            [b'\\', _, ..] if has_escapes => 2,
            _ if byte == close => return at + 1,
            _ => 1,
        };
    }
    rest.len()
}
