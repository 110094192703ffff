//! What a listing of shader model 4 or 5 says of the source: `#line`s, and which variable each register holds.

use std::fmt::{self, Write};
use std::ops::Range;

use super::{SourceLines, Text};
use crate::Coded;
use crate::debug::{Annotations, Home, Mapping};
use crate::sm4::{Lane, Register};

/// A line of source is quoted up to this many bytes.
const LONGEST_QUOTE: usize = 200;

pub(super) struct Annotator<'a> {
    annotations: &'a Annotations,
    /// Where the code's chunk starts in the file.
    origin: usize,
    /// The lines of each file, if they are to be quoted.
    texts: Vec<Vec<&'a [u8]>>,
    last_line: Option<(usize, u32)>,
    /// Those that are still to come.
    mappings: &'a [Mapping],
    has_begun: bool,
}

impl<'a> Annotator<'a> {
    pub fn new(annotations: &'a Annotations, origin: usize, source: SourceLines) -> Self {
        let quoted = annotations.files.iter().filter(|_| source == SourceLines::Text);
        let texts = quoted.map(|file| file.1.split(|&byte| byte == b'\n').collect()).collect();
        let mappings = &annotations.mappings;
        Annotator { annotations, origin, texts, last_line: None, mappings, has_begun: false }
    }

    /// The lines before the instruction that takes these bytes of the file.
    pub fn before(&mut self, out: &mut Text, bytes: Range<u32>) -> fmt::Result {
        let offset = bytes.start - self.origin as u32;
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let initial = self.take_up_to(offset);
        if !initial.is_empty() {
            out.write_str("//\n// Initial variable locations:\n//   ")?;
            self.list(out, initial, true)?;
            out.write_str("\n//\n")?;
        }
        let Some((file, line)) = self.annotations.line(offset) else { return Ok(()) };
        let last = self.last_line.replace((file, line));
        if last == self.last_line {
            return Ok(());
        }
        write!(out, "{}#line {line}", if is_first { "" } else { "\n" })?;
        if last.is_none_or(|last| last.0 != file) {
            write!(out, " \"{}\"", self.annotations.files[file].0)?;
        }
        out.write_char('\n')?;
        let text = self.texts.get(file).and_then(|lines| lines.get(line.checked_sub(1)? as usize));
        match text.map(|text| text.trim_ascii()).filter(|text| !text.is_empty()) {
            Some(text) => {
                let text = String::from_utf8_lossy(&text[..text.len().min(LONGEST_QUOTE)]);
                writeln!(out, "// {}", text.replace(char::is_control, " "))
            }
            None => Ok(()),
        }
    }

    /// The comment on that instruction.
    pub fn after(&mut self, out: &mut Text, bytes: Range<u32>) -> fmt::Result {
        match self.take_up_to(bytes.end - self.origin as u32) {
            [] => Ok(()),
            mappings => out.write_str("  // ").and_then(|()| self.list(out, mappings, false)),
        }
    }

    fn take_up_to(&mut self, offset: u32) -> &'a [Mapping] {
        let count = self.mappings.partition_point(|mapping| mapping.code.start <= offset);
        let taken;
        (taken, self.mappings) = self.mappings.split_at(count);
        taken
    }

    /// With `wraps`, each register has a line.
    fn list(&self, out: &mut Text, mappings: &[Mapping], wraps: bool) -> fmt::Result {
        let mut last = None;
        for mapping in mappings {
            let whole = Home { lane: 0, ..mapping.home };
            match last.replace(whole) {
                Some(last) if wraps && last != whole => out.write_str("; \n//   ")?,
                Some(_) => out.write_str("; ")?,
                None => {}
            }
            write_home(out, mapping.home)?;
            out.write_str(" <- ")?;
            self.annotations.write_name(out, mapping)?;
        }
        Ok(())
    }
}

fn write_home(out: &mut Text, Home { register, point, number, lane }: Home) -> fmt::Result {
    use Register::*;
    out.write_str(register.name())?;
    match (register, point) {
        (IndexableTemp, _) => return write!(out, "{number}"),
        (_, Some(point)) => write!(out, "[{point}][{number}]")?,
        (Temp | Input | Output | PatchConstant, None) => write!(out, "{number}")?,
        _ => {}
    }
    write!(out, ".{}", Lane::new(lane.into()).name())
}
