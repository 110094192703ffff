//! Byte strings as 32-bit symbols.

use crate::{Chains, Id, IdVec, Name};

crate::ids! {
    /// An interned string. Symbols are dense, so a table of facts about names is a vector.
    pub struct Symbol;
}

const HEAD: usize = 8;

/// Most words fit in their head, and are compared without a look at the bytes.
#[derive(Clone, Copy)]
struct Entry {
    head: u64,
    start: u32,
    len: u32,
}

#[derive(Clone, Default)]
pub struct Interner {
    bytes: Vec<u8>,
    entries: IdVec<Symbol, Entry>,
    chains: Chains,
}

impl Interner {
    pub fn with_capacity(symbols: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(symbols * 12),
            entries: IdVec::with_capacity(symbols),
            chains: Chains::with_capacity(symbols),
        }
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        self.intern_prefix(text, text.len())
    }

    /// Interns the first `len` bytes of `rest`. It is quickest when more follow.
    #[inline(always)]
    pub fn intern_prefix(&mut self, rest: &[u8], len: usize) -> Symbol {
        let (text, head) = (&rest[..len], head_of(rest, len));
        let hash = hash(text, head);
        self.find(hash, head, text).unwrap_or_else(|| self.insert(hash, head, text))
    }

    pub fn get(&self, text: &[u8]) -> Option<Symbol> {
        let head = head_of(text, text.len());
        self.find(hash(text, head), head, text)
    }

    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        let Entry { start, len, .. } = self.entries[symbol];
        &self.bytes[start as usize..][..len as usize]
    }

    pub fn name(&self, symbol: Symbol) -> Name {
        let bytes = self.bytes(symbol);
        // The strict check is several times as fast, and names are ASCII.
        str::from_utf8(bytes).map_or_else(|_| Name::new(String::from_utf8_lossy(bytes)), Name::new)
    }

    /// How many symbols there are, which is also the index of the next one.
    #[inline]
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// About how many bytes it uses.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.entries.len() * 2 * size_of::<Entry>()
    }

    #[inline(always)]
    fn find(&self, hash: u32, head: u64, text: &[u8]) -> Option<Symbol> {
        let same = |index: usize| {
            let entry = &self.entries[Symbol::new(index)];
            entry.head == head
                && entry.len as usize == text.len()
                && (text.len() <= HEAD || self.bytes(Symbol::new(index)) == text)
        };
        self.chains.find(hash, same).map(Symbol::new)
    }

    #[inline(never)]
    fn insert(&mut self, hash: u32, head: u64, text: &[u8]) -> Symbol {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(text);
        self.chains.add(hash);
        self.entries.push(Entry { head, start, len: text.len() as u32 })
    }
}

#[inline(always)]
fn head_of(rest: &[u8], len: usize) -> u64 {
    match rest.first_chunk::<HEAD>() {
        Some(&word) => {
            u64::from_le_bytes(word) & u64::MAX.unbounded_shr(8 * HEAD.saturating_sub(len) as u32)
        }
        None => rest[..len].iter().rev().fold(0, |head, &byte| head << 8 | u64::from(byte)),
    }
}

#[inline(always)]
fn hash(text: &[u8], head: u64) -> u32 {
    let mut hash = Chains::mix(head, text.len() as u64);
    let mut rest = text;
    while rest.len() > HEAD
        && let Some((before, &last)) = rest.split_last_chunk::<HEAD>()
    {
        (hash, rest) = (Chains::mix(hash, u64::from_le_bytes(last)), before);
    }
    hash as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_one_symbol_whatever_follows_it() {
        let (mut names, text) = (Interner::default(), b"a_name_of_more_than_sixteen_bytes");
        for len in 0..text.len() {
            let symbol = names.intern_prefix(text, len);
            assert_eq!((symbol, names.bytes(symbol)), (Symbol(len as u32), &text[..len]));
            assert_eq!(names.get(&text[..len]), Some(symbol));
        }
    }
}
