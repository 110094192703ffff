//! Finds the line that holds an offset.
//!
//! A table of every line costs more than the rest of a compile that has one warning in a long header. So this
//! counts the line breaks of each block, which is many times as fast, and searches one block for each answer.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

const BLOCK: usize = 1024;

#[derive(Clone, Debug)]
pub(crate) struct LineIndex {
    /// How many breaks there are up to the end of each block.
    breaks: Vec<u32>,
}

impl LineIndex {
    pub fn new(text: &[u8]) -> LineIndex {
        let mut total = 0;
        let running_total = |block| {
            total += memchr_iter(b'\n', block).count() as u32;
            total
        };
        LineIndex { breaks: text.chunks(BLOCK).map(running_total).collect() }
    }

    /// How many line breaks come before `offset`.
    pub fn breaks_before(&self, text: &[u8], offset: usize) -> u32 {
        let block = offset / BLOCK;
        let earlier = block.checked_sub(1).map_or(0, |previous| self.breaks[previous]);
        earlier + memchr_iter(b'\n', &text[block * BLOCK..offset]).count() as u32
    }

    /// The line that holds `offset`, which has `breaks` line breaks before it, without its own.
    pub fn line(&self, text: &[u8], offset: usize, breaks: u32) -> Range<usize> {
        let block_with = |count| self.breaks.partition_point(|&total| total < count) * BLOCK;
        let (before, after) = (offset.min(block_with(breaks) + BLOCK), block_with(breaks + 1));
        let start = memrchr(b'\n', &text[..before]).map_or(0, |at| at + 1);
        let after = after.clamp(offset, text.len());
        start..memchr(b'\n', &text[after..]).map_or(text.len(), |at| after + at)
    }
}

#[test]
fn lines_of_any_length_are_found_from_each_of_their_bytes() {
    let lengths = [0, 5, BLOCK - 8, 0, BLOCK - 1, 3 * BLOCK, 1, 0, 2 * BLOCK - 6];
    let text = lengths.map(|length| "x".repeat(length)).join("\n").into_bytes();
    let (index, mut start) = (LineIndex::new(&text), 0);
    for (number, length) in (0..).zip(lengths) {
        for offset in start..=start + length {
            assert_eq!(index.breaks_before(&text, offset), number);
            assert_eq!(index.line(&text, offset, number), start..start + length);
        }
        start += length + 1;
    }
}
