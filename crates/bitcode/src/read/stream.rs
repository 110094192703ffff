//! Reads the bitstream: nested blocks of records, each a code and a list of numbers.

use std::ops::Range;

use crate::codes::{CHAR6, Field, block, encoding, entry, info};
use crate::{Error, Result, limits};

/// No block of LLVM 3.7 has a higher id.
const BLOCK_KINDS: usize = 32;

/// How many bits one load from any position gives.
const WINDOW: u32 = 57;

pub(super) enum Entry {
    /// A block that must now be entered or skipped.
    Block(u32),
    /// A record with this code, whose operands have been read.
    Record(u32),
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Bookmark(usize);

struct Scope {
    kind: u32,
    entry_width: u32,
    /// The position at which its header says that it ends.
    end: usize,
    /// How many abbreviations its kind of block shared when it was entered.
    shared: usize,
    own: Vec<Range<usize>>,
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    entry_start: usize,
    scope: Scope,
    outer: Vec<Scope>,
    /// The fields of all abbreviations.
    fields: Vec<Field>,
    shared: [Vec<Range<usize>>; BLOCK_KINDS],
    /// The kind of block that the info block is now defining abbreviations for.
    described: Option<usize>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            entry_start: 0,
            scope: Scope {
                kind: block::MODULE,
                entry_width: 2,
                end: 0,
                shared: 0,
                own: Vec::new(),
            },
            outer: Vec::new(),
            fields: Vec::with_capacity(128),
            shared: Default::default(),
            described: None,
        }
    }

    /// The byte at which the latest entry starts.
    pub(super) fn offset(&self) -> usize {
        (self.entry_start / 8).min(self.bytes.len())
    }

    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error { offset: self.offset(), message: message.into() }
    }

    pub(super) fn remaining_bits(&self) -> usize {
        (self.bytes.len() * 8).saturating_sub(self.position)
    }

    /// At least [`WINDOW`] bits. Those past the end are zeros, and [`Self::next`] checks for that once in each entry.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk);
        u64::from_le_bytes(word.copied().unwrap_or_else(|| self.last_word())) >> (self.position % 8)
    }

    #[cold]
    fn last_word(&self) -> [u8; 8] {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }

    /// `width` is at most 32.
    #[inline(always)]
    pub(super) fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let chunk = self.peek() & ((1 << width) - 1);
        if chunk >> (width - 1) != 0 {
            return self.long_vbr(width);
        }
        self.position += width as usize;
        chunk
    }

    /// Fills `values` with numbers in chunks of six bits, as most operands are. One load serves for several.
    #[inline(always)]
    fn vbr6s(&mut self, values: &mut [u64]) {
        const MORE: u64 = 1 << 5;
        const DIGIT: u64 = MORE - 1;
        let (mut window, mut used) = (self.peek(), 0);
        for value in values {
            if used + 12 > WINDOW as usize {
                self.position += used;
                (window, used) = (self.peek(), 0);
            }
            if window & MORE == 0 {
                (*value, window, used) = (window & DIGIT, window >> 6, used + 6);
            } else if window >> 6 & MORE == 0 {
                *value = window & DIGIT | (window >> 6 & DIGIT) << 5;
                (window, used) = (window >> 12, used + 12);
            } else {
                self.position += used;
                *value = self.long_vbr(6);
                (window, used) = (self.peek(), 0);
            }
        }
        self.position += used;
    }

    /// Fills `values` with characters of at most eight bits.
    #[inline(always)]
    fn characters(&mut self, values: &mut [u64], width: u32, decode: impl Fn(u64) -> u64) {
        for run in values.chunks_mut(WINDOW as usize / 8) {
            let mut window = self.peek();
            self.position += run.len() * width as usize;
            for value in run {
                *value = decode(window & ((1 << width) - 1));
                window >>= width;
            }
        }
    }

    fn array(&mut self, element: Field, operands: &mut Vec<u64>) -> Result<()> {
        let (start, count) = (operands.len(), self.count(6)?);
        operands.resize(start + count, 0);
        let values = &mut operands[start..];
        match element {
            Field::Vbr(6) => self.vbr6s(values),
            Field::Fixed(width @ ..=8) => self.characters(values, width, |it| it),
            Field::Char6 => self.characters(values, 6, |it| CHAR6[it as usize].into()),
            _ => values.fill_with(|| self.field(element)),
        }
        Ok(())
    }

    /// Stops after 64 bits, whatever the last chunk says.
    #[inline(never)]
    fn long_vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let (mut window, mut used) = (self.peek(), 0);
            while used + width <= WINDOW {
                value |= (window & (more - 1)) << shift;
                (shift, used) = (shift + width - 1, used + width);
                if window & more == 0 || shift >= 64 {
                    self.position += used as usize;
                    return value;
                }
                window >>= width;
            }
            self.position += used as usize;
        }
    }

    /// A number of things that each take a bit or more.
    #[inline(always)]
    fn count(&mut self, width: u32) -> Result<usize> {
        let count =
            usize::try_from(self.vbr(width)).ok().filter(|&count| count <= self.remaining_bits());
        count.ok_or_else(|| self.error("a record is longer than the bitcode"))
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Reads a block's header. Returns the width of its entries, and its length in bits.
    fn header(&mut self) -> Result<(u32, usize)> {
        let entry_width = self.vbr(4);
        self.align();
        let bits = self.fixed(32) * 32;
        if !(2..=32).contains(&entry_width) || bits > self.remaining_bits() as u64 {
            return Err(self.error("a block's header is damaged, or the bitcode is cut short"));
        }
        Ok((entry_width as u32, bits as usize))
    }

    /// Returns the block's length in bits.
    pub(super) fn enter(&mut self, kind: u32) -> Result<usize> {
        let (entry_width, bits) = self.header()?;
        let (end, shared) = (self.position + bits, self.shared[kind as usize].len());
        let scope = Scope { kind, entry_width, end, shared, own: Vec::new() };
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        Ok(bits)
    }

    fn leave(&mut self) -> Result<()> {
        self.align();
        let outer = self.outer.pop().ok_or_else(|| self.error("the bitcode has no module"))?;
        // Memory is reserved by a block's length, so many blocks must not claim the same bits.
        if std::mem::replace(&mut self.scope, outer).end != self.position {
            return Err(self.error("a block does not have the length that its header gives"));
        }
        Ok(())
    }

    /// Where the header of the block that [`Self::next`] has just met starts.
    pub(super) fn bookmark(&self) -> Bookmark {
        Bookmark(self.position)
    }

    /// Moves to a bookmark, and returns one for the way back.
    pub(super) fn go_to(&mut self, to: Bookmark) -> Bookmark {
        Bookmark(std::mem::replace(&mut self.position, to.0))
    }

    /// Leaves the open block without reading the rest of it.
    pub(super) fn skip_rest(&mut self) -> Result<()> {
        self.position = self.scope.end.max(self.position);
        self.leave()
    }

    pub(super) fn skip(&mut self) -> Result<()> {
        let (_, bits) = self.header()?;
        self.position += bits;
        Ok(())
    }

    /// Reads the block that gives abbreviations to other blocks.
    pub(super) fn info_block(&mut self, operands: &mut Vec<u64>) -> Result<()> {
        self.enter(block::INFO)?;
        while let Some(code) = self.next_record(operands)? {
            if code == info::SET_BLOCK {
                self.described = operands
                    .first()
                    .filter(|&&kind| kind < BLOCK_KINDS as u64)
                    .map(|&kind| kind as usize);
            }
        }
        Ok(())
    }

    /// The code of the open block's next record. Skips the blocks inside it.
    pub(super) fn next_record(&mut self, operands: &mut Vec<u64>) -> Result<Option<u32>> {
        loop {
            match self.next(operands)? {
                Entry::Block(_) => self.skip()?,
                Entry::Record(code) => return Ok(Some(code)),
                Entry::End => return Ok(None),
            }
        }
    }

    #[inline]
    pub(super) fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        let narrow = |value: u64| u32::try_from(value).unwrap_or(u32::MAX);
        loop {
            self.entry_start = self.position;
            operands.clear();
            let entry = match self.fixed(self.scope.entry_width) as u32 {
                entry::END_BLOCK => {
                    self.leave()?;
                    Entry::End
                }
                entry::ENTER_BLOCK => Entry::Block(narrow(self.vbr(8))),
                entry::DEFINE_ABBREVIATION => {
                    self.define()?;
                    continue;
                }
                entry::UNABBREVIATED => {
                    let code = self.vbr(6);
                    operands.resize(self.count(6)?, 0);
                    self.vbr6s(operands);
                    Entry::Record(narrow(code))
                }
                id => Entry::Record(narrow(
                    self.abbreviated((id - entry::FIRST_ABBREVIATION) as usize, operands)?,
                )),
            };
            if self.position > self.bytes.len() * 8 {
                return Err(self.error("the bitcode is cut short"));
            }
            return Ok(entry);
        }
    }

    fn define(&mut self) -> Result<()> {
        let (start, count) = (self.fields.len(), self.count(5)?);
        if count > limits::ABBREVIATION_FIELDS {
            return Err(self.error(format!(
                "an abbreviation has more than {} fields",
                limits::ABBREVIATION_FIELDS
            )));
        }
        for _ in 0..count {
            let field =
                if self.fixed(1) == 1 { Field::Literal(self.vbr(8)) } else { self.encoding()? };
            self.fields.push(field);
        }
        let scalars = match self.fields[start..] {
            [ref scalars @ .., Field::Array, Field::Fixed(_) | Field::Vbr(_) | Field::Char6] => {
                scalars
            }
            ref scalars => scalars,
        };
        if scalars.is_empty() || scalars.contains(&Field::Array) {
            return Err(self.error("an abbreviation is malformed"));
        }
        let fields = start..self.fields.len();
        match self.described {
            _ if self.scope.kind != block::INFO => self.scope.own.push(fields),
            Some(kind) => self.shared[kind].push(fields),
            None => {}
        }
        Ok(())
    }

    fn encoding(&mut self) -> Result<Field> {
        let encoding = self.fixed(3) as u32;
        let width =
            if matches!(encoding, encoding::FIXED | encoding::VBR) { self.vbr(5) } else { 0 };
        Ok(match (encoding, width) {
            (encoding::FIXED | encoding::VBR, 0) => Field::Literal(0),
            (encoding::FIXED, 1..=32) => Field::Fixed(width as u32),
            (encoding::VBR, 2..=32) => Field::Vbr(width as u32),
            (encoding::ARRAY, _) => Field::Array,
            (encoding::CHAR6, _) => Field::Char6,
            _ => return Err(self.error("an abbreviation has a field of an unknown form")),
        })
    }

    #[inline(always)]
    fn field(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Vbr(width) => self.vbr(width),
            Field::Char6 => CHAR6[self.fixed(6) as usize].into(),
            Field::Array => unreachable!("an array is not a scalar"),
        }
    }

    /// Returns the record's code.
    fn abbreviated(&mut self, index: usize, operands: &mut Vec<u64>) -> Result<u64> {
        let fields = match index.checked_sub(self.scope.shared) {
            None => self.shared[self.scope.kind as usize].get(index),
            Some(index) => self.scope.own.get(index),
        };
        let fields = fields
            .cloned()
            .ok_or_else(|| self.error("a record uses an abbreviation that is not defined"))?;
        let code = self.field(self.fields[fields.start]);
        for index in fields.start + 1..fields.end {
            match self.fields[index] {
                Field::Array => {
                    self.array(self.fields[index + 1], operands)?;
                    break;
                }
                field => operands.push(self.field(field)),
            }
        }
        Ok(code)
    }
}
