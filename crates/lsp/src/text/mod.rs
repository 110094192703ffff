//! One version of one file, and places in it.

pub mod tokens;
pub mod uri;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use lsp_types::{Position, Uri};

use self::tokens::Tokens;

/// What the protocol's columns count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    fn width(self, letter: char) -> usize {
        match self {
            Encoding::Utf8 => letter.len_utf8(),
            Encoding::Utf16 => letter.len_utf16(),
        }
    }

    pub fn length(self, text: &str) -> u32 {
        text.chars().map(|letter| self.width(letter)).sum::<usize>() as u32
    }
}

/// What a file is called.
#[derive(Clone, Debug)]
pub struct Name {
    pub uri: Uri,
    /// Where its includes and its manifest are looked for. That of a buffer without a file is not absolute.
    pub path: PathBuf,
    /// The same for every way to one file.
    pub key: PathBuf,
}

pub struct Text {
    pub name: Name,
    /// Only an open buffer has one.
    pub version: Option<i32>,
    string: String,
    line_starts: OnceLock<Vec<usize>>,
    tokens: OnceLock<Tokens>,
}

impl Text {
    pub fn new(name: Name, version: Option<i32>, string: String) -> Text {
        Text { name, version, string, line_starts: OnceLock::new(), tokens: OnceLock::new() }
    }

    /// A file as an editor would show it: without its byte-order mark, and with a letter for each stray byte.
    pub fn decode(bytes: &[u8]) -> std::io::Result<String> {
        let mut string = String::with_capacity(bytes.len());
        for chunk in ferrofx_syntax::preprocess::decode(bytes)?.utf8_chunks() {
            string.push_str(chunk.valid());
            string.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
        }
        Ok(string)
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// How many bytes at its start the compiler does not count. A client may leave a byte-order mark in a buffer.
    pub fn mark_len(&self) -> usize {
        if self.string.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }
    }

    pub fn file_name(&self) -> String {
        self.name.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn tokens(&self) -> &Tokens {
        self.tokens.get_or_init(|| Tokens::new(&self.string))
    }

    /// The spelling of a token, or nothing past the last.
    pub fn word(&self, token: usize) -> &str {
        self.tokens().list.get(token).map_or("", |it| &self.string[it.range()])
    }

    /// Each token with this spelling.
    pub fn find(&self, word: &str) -> impl Iterator<Item = usize> {
        memchr::memmem::find_iter(self.string.as_bytes(), word).filter_map(move |start| {
            let token = self.tokens().from(start);
            (self.tokens().list.get(token)?.range() == (start..start + word.len())).then_some(token)
        })
    }

    /// The names in its `#include` lines, whatever conditions surround them.
    pub fn included_names(&self) -> impl Iterator<Item = &str> {
        let names = self.tokens().includes.iter().map(|&token| self.word(token));
        names.map(|name| name.trim_matches(['"', '<', '>']))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.string.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
            let ends = ends.filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// Without its ending. A line past the last is empty.
    pub fn line(&self, line: usize) -> Range<usize> {
        let start_of = |line| self.line_starts().get(line).copied().unwrap_or(self.string.len());
        let (start, next) = (start_of(line), start_of(line + 1));
        start..start + self.string[start..next].trim_end_matches(['\r', '\n']).len()
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position, encoding: Encoding) -> usize {
        let (line, mut column) = (self.line(position.line as usize), 0);
        let is_past = |&(_, letter): &(usize, char)| {
            column += encoding.width(letter);
            column > position.character as usize
        };
        self.string[line.clone()]
            .char_indices()
            .find(is_past)
            .map_or(line.end, |it| line.start + it.0)
    }

    pub fn position(&self, offset: usize, encoding: Encoding) -> Position {
        let number = self.line_of(offset);
        let line = self.line(number);
        let before =
            &self.string[line.start..self.string.floor_char_boundary(offset.min(line.end))];
        Position::new(number as u32, encoding.length(before))
    }

    pub fn range(&self, bytes: Range<usize>, encoding: Encoding) -> lsp_types::Range {
        let end = self.string.ceil_char_boundary(bytes.end.max(bytes.start));
        lsp_types::Range::new(self.position(bytes.start, encoding), self.position(end, encoding))
    }

    pub fn location(&self, bytes: Range<usize>, encoding: Encoding) -> lsp_types::Location {
        lsp_types::Location::new(self.name.uri.clone(), self.range(bytes, encoding))
    }

    /// The text with a range of it replaced.
    pub fn edited(&self, range: lsp_types::Range, new: &str, encoding: Encoding) -> String {
        let [start, end] = [range.start, range.end].map(|it| self.offset(it, encoding));
        [&self.string[..start.min(end)], new, &self.string[start.max(end)..]].concat()
    }
}
