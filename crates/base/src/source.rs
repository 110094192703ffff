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

#[derive(Clone, Debug)]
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

impl File {
    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<File>,
    macro_uses: Vec<MacroUse>,
    /// The files' bytes, and one after each.
    size: u32,
    /// The offsets that no file has.
    gaps: u32,
}

impl SourceMap {
    /// The offset that the next file will get.
    pub fn next_offset(&self) -> u32 {
        1 + self.size + self.gaps
    }

    pub fn size(&self) -> usize {
        self.size as usize
    }

    /// Makes the next file start at `offset`, unless that is taken.
    pub fn skip_to(&mut self, offset: u32) {
        self.gaps += offset.saturating_sub(self.next_offset());
    }

    /// The files from the offset `start` on and the uses of macros in them, unless some uses were not recorded.
    pub fn part_from(&self, start: u32) -> Option<SourceMap> {
        let files = self.files[self.file_index(start)?..].to_vec();
        // Once, and not for the warnings of each compile.
        files.iter().for_each(|file| _ = file.lines());
        let uses = self.macro_uses.iter().filter(|it| it.site.start >= start);
        let (size, gaps) = (self.next_offset() - start, start - 1);
        (self.macro_uses.len() < limits::RECORDED_MACRO_USES).then(|| SourceMap {
            files,
            macro_uses: uses.copied().collect(),
            size,
            gaps,
        })
    }

    /// Whether [`Self::add_part`] can give each file of the part the offset that it had.
    pub fn has_room_for(&self, part: &SourceMap) -> bool {
        self.next_offset() <= part.gaps + 1 && self.size() + part.size() <= limits::SOURCE_BYTES
    }

    /// Adds what [`Self::part_from`] took from another map. `moved` places the macros that were defined before it.
    pub fn add_part(&mut self, part: &SourceMap, included_at: u32, moved: impl Fn(Span) -> Span) {
        let (start, first) = (part.gaps + 1, self.files.len());
        self.skip_to(start);
        self.files.extend_from_slice(&part.files);
        self.files[first].included_at = included_at;
        self.size += part.size;
        let room = limits::RECORDED_MACRO_USES - self.macro_uses.len();
        self.macro_uses.extend(part.macro_uses.iter().take(room).map(|&it| {
            if it.definition.start < start {
                MacroUse { definition: moved(it.definition), ..it }
            } else {
                it
            }
        }));
    }

    /// The whole text of the file that has this offset.
    pub fn file_text(&self, offset: u32) -> &[u8] {
        let before = &self.files[..self.files.partition_point(|file| file.start <= offset)];
        before.last().map_or(&[], |file| &file.text)
    }

    /// The name, first offset and text of each file, as often as it was included. The main one is first. Texts that
    /// the preprocessor made, whose names are in angle brackets, are left out.
    pub fn files(&self) -> impl Iterator<Item = (&str, u32, &[u8])> {
        let is_made = |file: &&File| matches!(&*file.name, "<defines>" | "<_Pragma>");
        self.files.iter().filter(move |it| !is_made(it)).map(|it| (&*it.name, it.start, &*it.text))
    }

    /// Adds a file, and returns the offset of its first byte.
    pub fn add(&mut self, name: Name, text: Arc<[u8]>) -> u32 {
        self.add_included(name, text, 0)
    }

    /// Adds a file that is read at the offset `included_at` of another.
    pub fn add_included(&mut self, name: Name, text: Arc<[u8]>, included_at: u32) -> u32 {
        let start = self.next_offset();
        self.size += text.len() as u32 + 1;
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

    pub fn macro_uses(&self) -> &[MacroUse] {
        &self.macro_uses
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
        let (file, place) = (&self.files[self.file_index(offset)?], self.locate_in_file(offset)?);
        let before = file.renumberings.partition_point(|mark| mark.offset <= offset);
        let Some(mark) = file.renumberings[..before].last() else { return Some(place) };
        let line = mark.line.wrapping_add(place.line - self.locate_in_file(mark.offset)?.line);
        Some(Location { file: &mark.name, line, ..place })
    }

    /// As if there were no `#line`.
    pub fn locate_in_file(&self, offset: u32) -> Option<Location<'_>> {
        let file = &self.files[self.file_index(offset)?];
        let lines = file.lines();
        let in_file = ((offset - file.start) as usize).min(file.text.len());
        let line = lines.breaks_before(&file.text, in_file) + 1;
        let range = lines.line(&file.text, in_file, line - 1);
        let (line_start, text) = (range.start as u32, &file.text[range]);
        let (column, text) =
            (offset - file.start - line_start + 1, text.strip_suffix(b"\r").unwrap_or(text));
        Some(Location { file: &file.name, line, column, text })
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
