//! Little-endian reading that knows its place in the file, and writing with shared entries.

use ferrofx_base::{Diagnostic, Name};
use rustc_hash::FxHashMap;

use crate::{Coded, Result};

/// What FXC puts between a string and the aligned data after it.
const PADDING: u8 = 0xab;

/// A cursor in one block of a file. Offsets count from the block; errors count from the file.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    block: &'a [u8],
    origin: usize,
    position: usize,
}

impl<'a> Reader<'a> {
    /// `origin` is where `block` starts in its file.
    pub fn new(block: &'a [u8], origin: usize) -> Self {
        Reader { block, origin, position: 0 }
    }

    /// Another cursor in the same block.
    #[must_use]
    pub fn at(&self, offset: u32) -> Self {
        Reader { position: offset as usize, ..*self }
    }

    #[inline]
    pub fn file_offset(&self) -> usize {
        self.origin + self.position.min(self.block.len())
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.block.len().saturating_sub(self.position)
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::malformed(self.file_offset(), message)
    }

    #[cold]
    pub fn past_limit(&self, message: impl Into<String>) -> Diagnostic {
        self.error(message).with_code(ferrofx_base::Code::PastLimit)
    }

    #[cold]
    fn truncated(&self, len: usize) -> Diagnostic {
        self.error(format!("truncated data: {len} bytes are needed, {} are left", self.remaining()))
    }

    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        let rest = self.block.get(self.position..);
        let bytes = rest.and_then(|rest| rest.get(..len)).ok_or_else(|| self.truncated(len))?;
        self.position += len;
        Ok(bytes)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let array = self.block.get(self.position..).and_then(<[u8]>::first_chunk);
        let array = *array.ok_or_else(|| self.truncated(N))?;
        self.position += N;
        Ok(array)
    }

    /// The next `len` bytes, as a block of their own.
    #[inline]
    pub fn block(&mut self, len: usize) -> Result<Reader<'a>> {
        let origin = self.file_offset();
        Ok(Reader::new(self.bytes(len)?, origin))
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let (words, _) = self.bytes(N * 4)?.as_chunks();
        Ok(std::array::from_fn(|at| u32::from_le_bytes(words[at])))
    }

    pub fn coded<T: Coded>(&mut self) -> Result<T> {
        let offset = self.file_offset();
        T::decode(self.u32()?, offset)
    }

    /// The bytes from here to the next NUL.
    pub fn c_string(&self) -> Result<&'a [u8]> {
        let rest = self.block.get(self.position..).unwrap_or_default();
        let string = std::ffi::CStr::from_bytes_until_nul(rest);
        string.map(std::ffi::CStr::to_bytes).map_err(|_| self.error("a string has no end"))
    }

    /// Reads an offset, and the name that it points to.
    pub fn name(&mut self) -> Result<Name> {
        let offset = self.u32()?;
        self.name_at(offset)
    }

    pub fn name_at(&self, offset: u32) -> Result<Name> {
        let limit = ferrofx_base::limits::BYTECODE_NAME;
        match self.at(offset).c_string()? {
            name if name.len() <= limit => Ok(Name::new(String::from_utf8_lossy(name))),
            _ => Err(self
                .at(offset)
                .past_limit(format!("a name is over the limit of {limit} bytes"))),
        }
    }

    /// Reads `count` records of `stride` bytes at `offset`, once sure that the block holds them.
    pub fn table<T>(
        &self,
        offset: u32,
        count: u32,
        stride: usize,
        mut read: impl FnMut(&mut Reader<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut records = Vec::new();
        if count > 0 {
            self.at(offset).bytes((count as usize).saturating_mul(stride))?;
            records.reserve_exact(count as usize);
        }
        for index in 0..count as usize {
            let position = offset as usize + index * stride;
            records.push(read(&mut Reader { position, ..*self })?);
        }
        Ok(records)
    }
}

/// Appends one block to a file. Offsets count from the block's start.
#[derive(Debug)]
pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    strings: FxHashMap<&'a str, u32>,
    shared: FxHashMap<Vec<u32>, u32>,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        let start = out.len();
        Writer { out, start, strings: FxHashMap::default(), shared: FxHashMap::default() }
    }

    pub fn offset(&self) -> u32 {
        (self.out.len() - self.start) as u32
    }

    /// Pads to a multiple of four bytes, and returns the offset there.
    pub fn align(&mut self) -> u32 {
        let end = self.offset().next_multiple_of(4);
        self.out.resize(self.start + end as usize, PADDING);
        end
    }

    /// Appends bytes without aligning them, and returns their offset.
    pub fn bytes(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.offset();
        self.out.extend_from_slice(bytes);
        offset
    }

    /// Appends aligned words, and returns their offset.
    pub fn words(&mut self, words: &[u32]) -> u32 {
        let offset = self.reserve(words.len());
        self.patch(offset, words);
        offset
    }

    /// Appends aligned room for words that [`Self::patch`] fills in later.
    pub fn reserve(&mut self, words: usize) -> u32 {
        let offset = self.align();
        self.out.resize(self.out.len() + words * 4, 0);
        offset
    }

    /// Overwrites words at `offset`, and returns the offset after them.
    pub fn patch(&mut self, offset: u32, words: &[u32]) -> u32 {
        let (slots, _) = self.out[self.start + offset as usize..].as_chunks_mut();
        for (slot, word) in slots.iter_mut().zip(words) {
            *slot = word.to_le_bytes();
        }
        offset + words.len() as u32 * 4
    }

    /// The offset of this string, which is appended on its first use.
    pub fn string(&mut self, string: &'a str) -> u32 {
        let offset = self.offset();
        *self.strings.entry(string).or_insert_with(|| {
            self.out.extend_from_slice(string.as_bytes());
            self.out.push(0);
            offset
        })
    }

    /// The offset of these words, which are appended on their first use.
    pub fn shared_words(&mut self, words: &[u32]) -> u32 {
        if let Some(&offset) = self.shared.get(words) {
            return offset;
        }
        let offset = self.words(words);
        self.shared.insert(words.to_vec(), offset);
        offset
    }
}

/// Two 16-bit fields as the word that holds them.
pub(crate) fn halves(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

/// A run of bits in a token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    shift: u32,
    mask: u32,
}

impl Field {
    /// Bits `first` to `last`, inclusive.
    pub(crate) const fn new(first: u32, last: u32) -> Field {
        Field { shift: first, mask: u32::MAX >> (31 - (last - first)) }
    }

    #[inline]
    pub(crate) const fn get(self, token: u32) -> u32 {
        token >> self.shift & self.mask
    }

    #[inline]
    pub(crate) const fn is_set(self, token: u32) -> bool {
        self.get(token) != 0
    }

    #[inline]
    pub(crate) const fn put(self, value: u32) -> u32 {
        (value & self.mask) << self.shift
    }

    #[inline]
    pub(crate) const fn replace(self, token: u32, value: u32) -> u32 {
        token & !self.put(u32::MAX) | self.put(value)
    }

    pub(crate) const fn max(self) -> u32 {
        self.mask
    }
}
