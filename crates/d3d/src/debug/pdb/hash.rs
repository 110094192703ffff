//! The hash tables in a PDB. Microsoft's reader searches them, so each entry must be where its hash puts it.

use super::record::Put;

/// The hash of a name, which ignores case.
pub(super) fn of_name(name: &[u8]) -> u32 {
    let (words, rest) = name.as_chunks();
    let (halves, odd) = rest.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word));
    let halves = halves.iter().map(|&half| u32::from(u16::from_le_bytes(half)));
    let parts = words.chain(halves).chain(odd.iter().map(|&byte| byte.into()));
    let mut hash = parts.fold(0, |hash, part| hash ^ part) | 0x2020_2020;
    hash ^= hash >> 11;
    hash ^ hash >> 16
}

/// CRC-32 that starts at zero, and is not inverted at the end.
pub(super) fn crc(bytes: &[u8]) -> u32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    static TABLE: [u32; 256] = {
        let (mut table, mut bit) = ([0; 256], 0);
        while bit < 256 * 8 {
            let sum = if bit % 8 == 0 { bit as u32 / 8 } else { table[bit / 8] };
            table[bit / 8] = sum >> 1 ^ if sum & 1 != 0 { POLYNOMIAL } else { 0 };
            bit += 1;
        }
        table
    };
    bytes.iter().fold(0, |sum, &byte| sum >> 8 ^ TABLE[usize::from(sum as u8 ^ byte)])
}

/// The index of the entry in each slot, by linear probing. Half the slots stay empty.
fn slots(hashes: impl ExactSizeIterator<Item = u32>) -> Vec<Option<usize>> {
    let mut slots = vec![None; 2 * hashes.len() + 1];
    for (entry, hash) in hashes.enumerate() {
        let mut slot = hash as usize % slots.len();
        while slots[slot].is_some() {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = Some(entry);
    }
    slots
}

/// Appends a map. Each entry is a hash, and the words of its key and value.
pub(super) fn write_map<const N: usize>(out: &mut Vec<u8>, entries: &[(u32, [u32; N])]) {
    let slots = slots(entries.iter().map(|entry| entry.0));
    out.words(&[entries.len(), slots.len(), slots.len().div_ceil(32)].map(|count| count as u32));
    for run in slots.chunks(32) {
        out.words(&[run.iter().rfold(0, |bits, slot| bits << 1 | u32::from(slot.is_some()))]);
    }
    let deleted_words = 0;
    out.words(&[deleted_words]);
    for &entry in slots.iter().flatten() {
        out.words(&entries[entry].1);
    }
}

/// The `/names` stream: strings that other streams name by their offsets.
pub(super) struct Names {
    text: Vec<u8>,
    /// The hash and offset of each.
    entries: Vec<(u32, u32)>,
}

impl Names {
    const SIGNATURE: u32 = 0xeffe_effe;
    const HASH_VERSION: u32 = 1;
    /// Before the text.
    pub const HEADER_BYTES: u32 = 12;

    /// Offset 0 is no name.
    pub fn new() -> Names {
        Names { text: vec![0], entries: Vec::new() }
    }

    /// `name` must be new.
    pub fn add(&mut self, name: &str) -> u32 {
        let offset = self.text.len() as u32;
        self.text.extend(name.bytes().chain([0]));
        self.entries.push((of_name(name.as_bytes()), offset));
        offset
    }

    pub fn write(&self) -> Vec<u8> {
        let (mut out, slots) = (Vec::new(), slots(self.entries.iter().map(|entry| entry.0)));
        out.words(&[Self::SIGNATURE, Self::HASH_VERSION, self.text.len() as u32]);
        out.extend_from_slice(&self.text);
        out.words(&[slots.len() as u32]);
        for slot in slots {
            out.words(&[slot.map_or(0, |entry| self.entries[entry].1)]);
        }
        out.words(&[self.entries.len() as u32]);
        out
    }
}

/// The index of the global symbols, which are these names at these offsets: at most one.
pub(super) fn symbol_index(symbol: Option<(&str, u32)>) -> Vec<u8> {
    const VERSION: u32 = 0xeffe_0000 + 19_990_810;
    const BUCKETS: usize = 4096;
    let mut out = Vec::new();
    let Some((name, offset)) = symbol else {
        out.words(&[u32::MAX, VERSION, 0, 0]);
        return out;
    };
    let (bucket, mut in_use) = (of_name(name.as_bytes()) as usize % BUCKETS, [0; BUCKETS / 32 + 1]);
    in_use[bucket / 32] = 1 << (bucket % 32);
    let (entry, first_in_bucket) = ([offset + 1, 1], 0);
    out.words(&[u32::MAX, VERSION, size_of_val(&entry) as u32, size_of_val(&in_use) as u32 + 4]);
    out.words(&entry).words(&in_use).words(&[first_in_bucket]);
    out
}
