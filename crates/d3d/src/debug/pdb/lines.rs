//! Which line each instruction comes from.
//!
//! The module's table gives each instruction its place in the entry point, which for inlined code is that of the
//! outermost call. Each inlined call then has a little program of [`step`]s, which gives its own code, and that of the
//! calls in it, their places in its function. Both list every place twice: as a statement and as an expression.

use std::ops::Range;

use ferrofx_base::IdVec;

use super::record::{FIRST_TYPE, LINE_BITS, Put, STARTS_STATEMENT, step, table};
use crate::debug::{CallId, DebugInfo, Extent, FileId, Function, Position};

pub(super) const CODE_SECTION: u16 = 1;
const HAS_COLUMNS: u16 = 1;
const LAST_LINE: u32 = (1 << LINE_BITS) - 1;
/// Beside a line's number, how many more lines its extent has.
const MOST_EXTRA_LINES: u32 = 0x7f;

/// Code that has one position in a function.
pub(super) struct Row {
    code: Range<u32>,
    position: Position,
}

/// The rows of each call. The entry point has one for each instruction, and a call without code has none.
pub(super) fn rows(info: &DebugInfo<'_>) -> IdVec<CallId, Vec<Row>> {
    let mut rows: IdVec<CallId, Vec<Row>> =
        Vec::from_iter(info.calls.iter().map(|_| vec![])).into();
    let ends = info.lines.iter().skip(1).map(|line| line.offset).chain([info.code_size]);
    for (line, end) in info.lines.iter().zip(ends) {
        let callers = |&(call, _): &(CallId, Position)| info.calls[call].caller;
        for (call, position) in std::iter::successors(Some((line.call, line.position)), callers) {
            let is_inlined = info.calls[call].caller.is_some();
            match rows[call].last_mut() {
                Some(last)
                    if is_inlined && (last.code.end, last.position) == (line.offset, position) =>
                {
                    last.code.end = end;
                }
                _ => rows[call].push(Row { code: line.offset..end, position }),
            }
        }
    }
    rows
}

/// Appends a table, with its kind and size before it.
pub(super) fn write_table(out: &mut Vec<u8>, kind: u32, contents: impl FnOnce(&mut Vec<u8>)) {
    let start = out.words(&[kind, 0]).len() as u32;
    contents(out);
    out.patch(start - 4, out.len() as u32 - start);
}

/// `files` has the offset of each in the table of files.
pub(super) fn write_lines(out: &mut Vec<u8>, rows: &[Row], files: &IdVec<FileId, u32>, size: u32) {
    let column = |column: u32| column.min(u16::MAX.into()) as u16;
    let extents = |row: &Row| {
        let Position { statement, expression } = row.position;
        [(statement, STARTS_STATEMENT), (expression, 0)]
    };
    write_table(out, table::LINES, |out| {
        out.words(&[0]).halves(&[CODE_SECTION, HAS_COLUMNS]).words(&[size]);
        for run in rows.chunk_by(|a, b| a.position.statement.file == b.position.statement.file) {
            let count = 2 * run.len() as u32;
            out.words(&[files[run[0].position.statement.file], count, 12 + 12 * count]);
            for row in run {
                for (extent, kind) in extents(row) {
                    let more = extent.last_line.saturating_sub(extent.line).min(MOST_EXTRA_LINES);
                    out.words(&[
                        row.code.start,
                        extent.line & LAST_LINE | more << LINE_BITS | kind,
                    ]);
                }
            }
            for (extent, _) in run.iter().flat_map(extents) {
                out.halves(&[column(extent.column), column(extent.last_column)]);
            }
        }
    });
}

/// The file and first line of each function, from which its calls count.
pub(super) fn write_inlinees(
    out: &mut Vec<u8>,
    functions: &[Function],
    files: &IdVec<FileId, u32>,
) {
    write_table(out, table::INLINEES, |out| {
        let has_extra_files = 0;
        out.words(&[has_extra_files]);
        for (id, function) in (FIRST_TYPE..).zip(functions) {
            out.words(&[id, files[function.file], function.line & LAST_LINE]);
        }
    });
}

/// Appends the steps for some rows of one call. `start` is the offset of the shader's first instruction.
pub(super) fn write_steps(out: &mut Vec<u8>, rows: &[Row], function: &Function, start: u32) {
    let first = function.line & LAST_LINE;
    let mut steps = Steps { out, code: start, line: first, last: None };
    // RenderDoc cannot follow a change of file within a call.
    let head =
        Extent { file: function.file, line: first, column: 1, last_line: first, last_column: 1 };
    let own = |extent: Extent| if extent.file == function.file { extent } else { head };
    steps.rows(rows, |position| own(position.statement));
    steps.code = rows[0].code.start;
    steps.step(step::IS_STATEMENT, &[0]);
    steps.step(step::SET_CODE, &[steps.code]);
    steps.rows(rows, |position| own(position.expression));
}

struct Steps<'a> {
    out: &'a mut Vec<u8>,
    code: u32,
    line: u32,
    /// The extra lines, first column and last column of the row before.
    last: Option<[u32; 3]>,
}

impl Steps<'_> {
    fn rows(&mut self, rows: &[Row], extent_of: impl Fn(Position) -> Extent) {
        for (at, Row { code, position }) in rows.iter().enumerate() {
            self.move_to(extent_of(*position));
            let (distance, length) = (code.start - self.code, code.len() as u32);
            self.code = code.start;
            match rows.get(at + 1) {
                None => self.step(step::LENGTH_AND_ADD_CODE, &[length, distance]),
                Some(next) => {
                    self.step(step::ADD_CODE, &[distance]);
                    if next.code.start != code.end {
                        self.step(step::LENGTH, &[length]);
                        self.code = code.end;
                    }
                }
            }
        }
    }

    fn move_to(&mut self, extent: Extent) {
        let more = extent.last_line.saturating_sub(extent.line);
        let shape = [more, extent.column, extent.last_column].map(|it| it.min(u16::MAX.into()));
        let steps = [step::LINE_COUNT, step::COLUMN, step::LAST_COLUMN];
        for at in 0..shape.len() {
            if self.last.is_none_or(|last| last[at] != shape[at]) {
                self.step(steps[at], &[shape[at]]);
            }
        }
        let line = extent.line & LAST_LINE;
        if line != self.line {
            self.step(
                step::ADD_LINE,
                &[line.abs_diff(self.line) << 1 | u32::from(line < self.line)],
            );
        }
        (self.line, self.last) = (line, Some(shape));
    }

    /// A number takes one, two or four bytes, big-endian, and its top bits say which.
    fn step(&mut self, step: u8, numbers: &[u32]) {
        self.out.push(step);
        for &number in numbers {
            match number {
                ..0x80 => self.out.push(number as u8),
                0x80..0x4000 => self.out.extend((number as u16 | 0x8000).to_be_bytes()),
                _ => self.out.extend((number | 0xc000_0000).to_be_bytes()),
            }
        }
    }
}
