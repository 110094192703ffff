//! The calls with which a debugger finds the instructions of shader models 4 and 5, and lists some of them.
//!
//! Both go by a listing that has each statement's offset, which has the same lines as any other of that code.

use std::ffi::c_char;
use std::ops::Range;

use ferrofx::container::{self, Tag};
use ferrofx::{Error, ListingOptions, SourceLines};

use super::blob::BlobOut;
use super::parts::listing_options;
use crate::com::*;
use crate::raw;

/// `D3D_GET_INST_OFFSETS_INCLUDE_NON_EXECUTABLE`.
const INCLUDE_NON_EXECUTABLE: u32 = 1;

/// The code's version and length.
const CODE_HEADER_BYTES: usize = 8;

struct Statement {
    /// In bytes, from the start of the code.
    offset: usize,
    is_executable: bool,
    /// Its lines in the listing.
    lines: Range<usize>,
}

struct Code {
    /// The first is the profile's name.
    statements: Vec<Statement>,
    size: usize,
}

impl Code {
    fn of(bytecode: &[u8]) -> Result<Code, Error> {
        let chunks = container::chunks(bytecode)?;
        let code = chunks.iter().find(|chunk| Tag::CODE.contains(&chunk.tag));
        let size = code.ok_or_else(|| raw::refusal("there is no code"))?.data.len();
        let marked =
            ListingOptions { numbers: true, offsets: true, code_only: true, hex_literals: false };
        let mut statements = vec![Statement { offset: 0, is_executable: false, lines: 0..1 }];
        for (at, line) in disassemble(bytecode, &marked)?.lines().enumerate().skip(1) {
            match (margin(line), statements.last_mut()) {
                (Some((is_executable, offset)), _) => {
                    statements.push(Statement { offset, is_executable, lines: at..at + 1 })
                }
                (None, Some(last)) => last.lines.end += 1,
                (None, None) => {}
            }
        }
        // The listing counts from the start of the container.
        let start = statements.get(1).map_or(0, |first| first.offset - CODE_HEADER_BYTES);
        statements[1..].iter_mut().for_each(|statement| statement.offset -= start);
        Ok(Code { statements, size })
    }

    /// The statements from the first at or after `start`, and the offset at which they end.
    fn region(&self, start: usize, count: usize) -> (&[Statement], usize) {
        let rest = &self.statements[self.statements.partition_point(|it| it.offset < start)..];
        let (chosen, later) = rest.split_at(count.min(rest.len()));
        (chosen, later.first().map_or(self.size, |next| next.offset))
    }
}

fn disassemble(bytecode: &[u8], options: &ListingOptions) -> Result<String, Error> {
    ferrofx::disassemble_with(bytecode, options, SourceLines::Hidden)
}

/// Whether a line begins with a number, and the offset after that, as in `   2  0x0000006C: mul`.
fn margin(line: &str) -> Option<(bool, usize)> {
    let (number, offset) = line.split_once(": ")?.0.split_once("0x")?;
    Some((!number.trim().is_empty(), usize::from_str_radix(offset, 16).ok()?))
}

/// The usual listing, with only these statements between its comments.
fn list(bytecode: &[u8], options: ListingOptions, chosen: &[Statement]) -> Result<String, Error> {
    let code = disassemble(bytecode, &ListingOptions { code_only: true, ..options })?;
    let lines = Vec::from_iter(code.split_inclusive('\n'));
    let region =
        String::from_iter(chosen.iter().flat_map(|it| lines[it.lines.clone()].iter().copied()));
    Ok(disassemble(bytecode, &options)?.replacen(&code, &region, 1))
}

exports! {
    fn D3DGetTraceInstructionOffsets(
        data: *const u8, size: usize, flags: u32, start: usize, count: usize, offsets: *mut usize, total: *mut usize,
    ) -> HResult {
        if flags & !INCLUDE_NON_EXECUTABLE != 0 {
            return E_INVALIDARG;
        }
        // SAFETY: `data` is null or has `size` bytes.
        let Ok(code) = raw::guarded(|| Code::of(unsafe { raw::slice(data, size) })) else {
            return D3DERR_INVALIDCALL;
        };
        let wanted = code.statements[1..].iter().filter(|it| it.is_executable || flags != 0);
        // SAFETY: `total` is null or writable, and `offsets` is null or has room for `count`.
        unsafe {
            raw::store(total, || wanted.clone().count());
            for (at, statement) in wanted.skip(start).take(if offsets.is_null() { 0 } else { count }).enumerate() {
                offsets.add(at).write(statement.offset);
            }
        }
        S_OK
    }

    fn D3DDisassembleRegion(
        data: *const u8, size: usize, flags: u32, comment: *const c_char, start: usize, count: usize,
        end: *mut usize, result: BlobOut,
    ) -> HResult {
        if data.is_null() || result.is_null() {
            return D3DERR_INVALIDCALL;
        }
        // SAFETY: `data` has `size` bytes, and `comment` is null or NUL-terminated.
        let (bytecode, comment) = unsafe { (raw::slice(data, size), raw::text(comment)) };
        let Some(code) = raw::guarded(|| Code::of(bytecode)).ok().filter(|it| start < it.size) else {
            return E_INVALIDARG;
        };
        let (options, (chosen, after)) = (listing_options(flags), code.region(start, count));
        let Ok(listing) = raw::guarded(|| list(bytecode, options, chosen)) else { return E_FAIL };
        let comment = comment.filter(|_| !options.code_only).unwrap_or_default();
        // SAFETY: `end` is null or writable, and so is `result`.
        unsafe {
            raw::store(end, || if count == 0 { 0 } else { after });
            result.give_text(comment.into_owned() + &listing)
        }
    }
}
