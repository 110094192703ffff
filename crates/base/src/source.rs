//! Source files, and places in them.

use std::sync::{Arc, OnceLock};

use crate::lines::LineIndex;
use crate::{Name, limits};

/// A range of bytes. All the files of a [`SourceMap`] share one space of offsets, which starts at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// No place in any file.
    pub const NONE: Span = Span { start: 0, end: 0 };

    #[inline]
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of `last`, if that comes later.
    #[inline]
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }
}

/// A place as a person names it, after `#line`. Lines and columns count from 1; columns are bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    /// The whole line, without its ending.
    pub text: &'a [u8],
}

#[derive(Debug)]
struct File {
    name: Name,
    start: u32,
    /// The offset of the `#include` that brought it in, or 0.
    included_at: u32,
    text: Arc<[u8]>,
    /// Made on first use, as most compiles locate nothing.
    lines: OnceLock<LineIndex>,
    renumberings: Vec<Renumbering>,
}

#[derive(Debug)]
struct Renumbering {
    offset: u32,
    line: u32,
    name: Name,
}

/// One expansion of a macro. The tokens of its body all get the span of `site`.
#[derive(Clone, Copy, Debug)]
pub struct MacroUse {
    /// The name and any arguments. A macro that is used by another has the site of the outermost.
    pub site: Span,
    /// The name in its `#define`.
    pub definition: Span,
}

#[derive(Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
    macro_uses: Vec<MacroUse>,
}

impl SourceMap {
    /// The offset that the next file will get.
    pub fn next_offset(&self) -> u32 {
        self.files.last().map_or(1, |file| file.start + file.text.len() as u32 + 1)
    }

    /// The whole text of the file that has this offset.
    pub fn file_text(&self, offset: u32) -> &[u8] {
        let before = &self.files[..self.files.partition_point(|file| file.start <= offset)];
        before.last().map_or(&[], |file| &file.text)
    }

    /// Adds a file, and returns the offset of its first byte.
    pub fn add(&mut self, name: Name, text: Arc<[u8]>) -> u32 {
        self.add_included(name, text, 0)
    }

    /// Adds a file that is read at the offset `included_at` of another.
    pub fn add_included(&mut self, name: Name, text: Arc<[u8]>, included_at: u32) -> u32 {
        let start = self.next_offset();
        let (lines, renumberings) = (OnceLock::new(), Vec::new());
        self.files.push(File { name, start, included_at, text, lines, renumberings });
        start
    }

    /// A key that sorts offsets in the order in which the preprocessor reads them.
    pub fn reading_order(&self, offset: u32) -> Vec<u32> {
        let outer = |&inner: &u32| Some(self.files[self.file_index(inner)?].included_at);
        let mut key: Vec<u32> = std::iter::successors(Some(offset), outer).collect();
        key.reverse();
        key
    }

    #[inline]
    pub fn add_macro_use(&mut self, macro_use: MacroUse) {
        if self.macro_uses.len() < limits::RECORDED_MACRO_USES {
            self.macro_uses.push(macro_use);
        }
    }

    /// The definitions of the innermost macro whose use covers `span`, and then of the macros that it uses.
    pub fn macros_at(&self, span: Span) -> Vec<Span> {
        const MOST: usize = 4;
        let sites = self.macro_uses.iter().map(|it| it.site);
        let covering = sites.filter(|site| site.start <= span.start && span.end <= site.end);
        let site = covering.min_by_key(|site| site.end - site.start);
        let mut definitions = Vec::new();
        for found in self.macro_uses.iter().filter(|it| Some(it.site) == site) {
            let is_new = found.definition != Span::NONE && !definitions.contains(&found.definition);
            if is_new && definitions.len() < MOST {
                definitions.push(found.definition);
            }
        }
        definitions
    }

    /// Records a `#line`: the line that holds `offset` has the number `line`.
    pub fn renumber(&mut self, offset: u32, line: u32, name: Option<Name>) {
        let Some(index) = self.file_index(offset) else { return };
        let file = &mut self.files[index];
        let name = name.unwrap_or_else(|| {
            file.renumberings.last().map_or(&file.name, |last| &last.name).clone()
        });
        file.renumberings.push(Renumbering { offset, line, name });
    }

    /// The bytes of a span, cut at the end of the file that it starts in.
    pub fn text(&self, span: Span) -> &[u8] {
        let Some(index) = self.file_index(span.start) else { return &[] };
        let file = &self.files[index];
        let end = (span.end.saturating_sub(file.start) as usize).min(file.text.len());
        file.text.get((span.start - file.start) as usize..end).unwrap_or_default()
    }

    pub fn locate(&self, offset: u32) -> Option<Location<'_>> {
        let file = &self.files[self.file_index(offset)?];
        let lines = file.lines.get_or_init(|| LineIndex::new(&file.text));
        let in_file = |offset: u32| ((offset - file.start) as usize).min(file.text.len());
        let line_of = |offset: u32| lines.breaks_before(&file.text, in_file(offset)) + 1;
        let line = line_of(offset);
        let range = lines.line(&file.text, in_file(offset), line - 1);
        let (line_start, text) = (range.start as u32, &file.text[range]);
        let before = file.renumberings.partition_point(|mark| mark.offset <= offset);
        let (name, line) = match file.renumberings[..before].last() {
            Some(mark) => (&mark.name, mark.line.wrapping_add(line - line_of(mark.offset))),
            None => (&file.name, line),
        };
        let column = offset - file.start - line_start + 1;
        Some(Location { file: name, line, column, text: text.strip_suffix(b"\r").unwrap_or(text) })
    }

    fn file_index(&self, offset: u32) -> Option<usize> {
        self.files.partition_point(|file| file.start <= offset).checked_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locates_in_the_right_file_and_obeys_line_directives() {
        let mut map = SourceMap::default();
        let first = map.add("a".into(), b"one\r\ntwo\nthree".as_slice().into());
        let second = map.add("b".into(), b"x".as_slice().into());
        map.renumber(first + 9, 40, Some("c".into()));
        let place = |offset| map.locate(offset).map(|at| (at.file, at.line, at.column, at.text));
        assert_eq!(place(first + 1), Some(("a", 1, 2, b"one".as_slice())));
        assert_eq!(place(first + 11), Some(("c", 40, 3, b"three".as_slice())));
        assert_eq!(place(second), Some(("b", 1, 1, b"x".as_slice())));
        assert_eq!(place(Span::NONE.start), None);
    }
}
