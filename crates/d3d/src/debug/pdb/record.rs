//! CodeView's records, and the numbers that name their kinds.

use crate::Result;
use crate::bytes::Reader;

pub(super) mod leaf {
    pub const PROCEDURE: u16 = 0x1008;
    pub const ARGUMENTS: u16 = 0x1201;
    pub const FIELDS: u16 = 0x1203;
    pub const CLASS: u16 = 0x1504;
    pub const STRUCT: u16 = 0x1505;
    pub const ALIAS: u16 = 0x150a;
    pub const MEMBER: u16 = 0x150d;
    pub const ARRAY: u16 = 0x1516;
    pub const MODIFIER: u16 = 0x1518;
    pub const VECTOR: u16 = 0x151b;
    pub const MATRIX: u16 = 0x151c;
    pub const BASE_CLASS: u16 = 0x1400;
    pub const BASE_INTERFACE: u16 = 0x151a;
    pub const FUNCTION_ID: u16 = 0x1601;
    /// A number from here on is the kind of a longer one that follows.
    pub const NUMERIC: u16 = 0x8000;
    pub const UNSIGNED_SHORT: u16 = 0x8002;
    /// Plus the number of bytes that are left to skip.
    pub const PADDING: u8 = 0xf0;
}

pub(super) mod symbol {
    pub const END: u16 = 0x0006;
    pub const PROCEDURE: u16 = 0x1110;
    pub const PROCEDURE_REFERENCE: u16 = 0x1125;
    pub const COMPILER: u16 = 0x113c;
    pub const ENVIRONMENT: u16 = 0x113d;
    pub const LOCAL: u16 = 0x113e;
    pub const INLINE_SITE: u16 = 0x114d;
    pub const INLINE_SITE_END: u16 = 0x114e;
    pub const HLSL_RANGE: u16 = 0x1150;
}

/// The tables that follow a module's symbols.
pub(super) mod table {
    pub const LINES: u32 = 0xf2;
    pub const FILES: u32 = 0xf4;
    pub const INLINEES: u32 = 0xf6;
}

/// The steps of the little program that gives an inlined call its lines.
pub(super) mod step {
    pub const SET_CODE: u8 = 1;
    /// Starts a row.
    pub const ADD_CODE: u8 = 3;
    /// Ends the last row, and moves to its end.
    pub const LENGTH: u8 = 4;
    pub const SET_FILE: u8 = 5;
    pub const ADD_LINE: u8 = 6;
    pub const LINE_COUNT: u8 = 7;
    pub const IS_STATEMENT: u8 = 8;
    pub const COLUMN: u8 = 9;
    pub const ADD_CODE_AND_LINE: u8 = 11;
    /// A whole row.
    pub const LENGTH_AND_ADD_CODE: u8 = 12;
    pub const LAST_COLUMN: u8 = 13;
}

/// The streams that have fixed numbers.
pub(super) mod stream {
    pub const INFO: usize = 1;
    pub const TYPES: usize = 2;
    pub const MODULES: usize = 3;
}

pub(super) const NAMES_STREAM: &str = "/names";
/// Followed by a file's name in lower case.
pub(super) const SOURCE_STREAMS: &str = "/src/files/";
/// Type numbers below this are built in.
pub(super) const FIRST_TYPE: u32 = 0x1000;
pub(super) const REGISTER_BYTES: u32 = 16;
/// In a row of the table of lines, beside the line's number.
pub(super) const STARTS_STATEMENT: u32 = 1 << 31;
pub(super) const LINE_BITS: u32 = 24;
/// A name is cut to this many bytes, so that its record's length fits 16 bits.
const LONGEST_NAME: usize = 2048;

/// Appends little-endian fields.
pub(super) trait Put {
    fn halves(&mut self, halves: &[u16]) -> &mut Self;
    fn words(&mut self, words: &[u32]) -> &mut Self;
    /// With a NUL after it.
    fn name(&mut self, name: &str) -> &mut Self;
    /// With zeros, to a multiple of four bytes.
    fn pad(&mut self) -> &mut Self;
    fn pad_leaf(&mut self) -> &mut Self;
    /// A record of this kind, with its length before it. Returns its offset.
    fn record(&mut self, kind: u16, fields: impl FnOnce(&mut Self) -> &mut Self) -> u32;
    fn patch(&mut self, at: u32, word: u32);
}

impl Put for Vec<u8> {
    fn halves(&mut self, halves: &[u16]) -> &mut Self {
        self.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
        self
    }

    fn words(&mut self, words: &[u32]) -> &mut Self {
        self.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self
    }

    fn name(&mut self, name: &str) -> &mut Self {
        self.extend(name.bytes().take(LONGEST_NAME).chain([0]));
        self
    }

    fn pad(&mut self) -> &mut Self {
        self.resize(self.len().next_multiple_of(4), 0);
        self
    }

    fn pad_leaf(&mut self) -> &mut Self {
        let missing = (self.len().next_multiple_of(4) - self.len()) as u8;
        self.extend((1..=missing).rev().map(|left| leaf::PADDING + left));
        self
    }

    fn record(&mut self, kind: u16, fields: impl FnOnce(&mut Self) -> &mut Self) -> u32 {
        let start = self.len();
        fields(self.halves(&[0, kind])).pad();
        let length = u16::try_from(self.len() - start - 2).expect("each field has a bound");
        self[start..start + 2].copy_from_slice(&length.to_le_bytes());
        start as u32
    }

    fn patch(&mut self, at: u32, word: u32) {
        self[at as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }
}

/// The kind and the fields of the next record.
pub(super) fn next_record<'a>(records: &mut Reader<'a>) -> Result<(u16, Reader<'a>)> {
    let length = records.u16()?;
    let mut record = records.block(length.into())?;
    Ok((record.u16()?, record))
}

/// Reads a string and its NUL.
pub(super) fn next_name<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8]> {
    let name = reader.c_string()?;
    reader.bytes(name.len() + 1).map(|_| name)
}
