//! The first half of an effect, as it is written.

use std::hash::BuildHasher;
use std::ops::Range;

use ferrofx_base::Chains;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// A record under way.
pub(super) type Words = SmallVec<[u32; 16]>;

/// Each entry starts at a whole word. Offset 0 means "nothing".
pub(super) struct Pool {
    pub bytes: Vec<u8>,
    /// The entries that are stored once, and their index.
    shared: Vec<Range<usize>>,
    chains: Chains,
}

pub(super) fn append_words(out: &mut Vec<u8>, words: &[u32]) {
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

/// Appends the length of all the parts, and then the parts.
pub(super) fn append_counted(out: &mut Vec<u8>, parts: &[&[u8]]) {
    append_words(out, &[parts.iter().map(|part| part.len() as u32).sum()]);
    append_padded(out, parts);
}

fn append_padded(out: &mut Vec<u8>, parts: &[&[u8]]) {
    parts.iter().for_each(|part| out.extend_from_slice(part));
    while !out.len().is_multiple_of(4) {
        out.push(0);
    }
}

impl Pool {
    pub fn new() -> Pool {
        let mut bytes = Vec::with_capacity(8192);
        append_words(&mut bytes, &[0]);
        Pool { bytes, shared: Vec::with_capacity(60), chains: Chains::with_capacity(60) }
    }

    pub fn words(&mut self, words: &[u32]) -> u32 {
        let offset = self.bytes.len() as u32;
        append_words(&mut self.bytes, words);
        offset
    }

    pub fn counted(&mut self, parts: &[&[u8]]) -> u32 {
        let offset = self.bytes.len() as u32;
        append_counted(&mut self.bytes, parts);
        offset
    }

    pub fn shared_words(&mut self, words: &[u32]) -> u32 {
        let start = self.words(words) as usize;
        self.share(start..self.bytes.len())
    }

    /// The text ends with a NUL.
    pub fn shared_text(&mut self, text: &[u8]) -> u32 {
        let start = self.bytes.len();
        append_padded(&mut self.bytes, &[text, &[0]]);
        self.share(start..start + text.len() + 1)
    }

    /// Takes back the last entry if an earlier one has the same bytes.
    fn share(&mut self, last: Range<usize>) -> u32 {
        let bytes = &self.bytes[last.clone()];
        let hash = FxBuildHasher.hash_one(bytes) as u32;
        let is_same = |entry: usize| self.bytes[self.shared[entry].clone()] == *bytes;
        if let Some(entry) = self.chains.find(hash, is_same) {
            self.bytes.truncate(last.start);
            return self.shared[entry].start as u32;
        }
        self.chains.add(hash);
        self.shared.push(last.clone());
        last.start as u32
    }
}
