//! A hash index for the hottest tables, such as those of names and instructions.

/// Maps hashes to the dense numbers 0, 1, 2 …, in the order of their adding. The owner keeps the keys.
///
/// Unlike a general table, it takes back its newest entries at no more cost than their adding.
#[derive(Clone, Default)]
pub struct Chains {
    /// For each bucket, one more than its newest entry, or 0. The length is 0 or a power of two.
    heads: Vec<u32>,
    /// Each entry's hash, and the head that it displaced.
    links: Vec<(u32, u32)>,
}

impl Chains {
    pub fn with_capacity(entries: usize) -> Chains {
        Chains {
            heads: vec![0; (entries + 1).next_power_of_two()],
            links: Vec::with_capacity(entries),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.links.len()
    }

    /// The newest entry with this hash for which `matches` holds.
    #[inline(always)]
    pub fn find(&self, hash: u32, mut matches: impl FnMut(usize) -> bool) -> Option<usize> {
        let mut next = *self.heads.get(self.bucket(hash))?;
        while let Some(&(other, earlier)) = self.links.get((next as usize).wrapping_sub(1)) {
            if other == hash && matches(next as usize - 1) {
                return Some(next as usize - 1);
            }
            next = earlier;
        }
        None
    }

    #[inline]
    pub fn add(&mut self, hash: u32) {
        if self.links.len() == self.heads.len() {
            self.grow();
        }
        let bucket = self.bucket(hash);
        self.links.push((hash, self.heads[bucket]));
        self.heads[bucket] = self.links.len() as u32;
    }

    /// Keeps the oldest `count` entries.
    #[inline]
    pub fn truncate(&mut self, count: usize) {
        while self.links.len() > count
            && let Some((hash, earlier)) = self.links.pop()
        {
            let bucket = self.bucket(hash);
            self.heads[bucket] = earlier;
        }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & self.heads.len().wrapping_sub(1)
    }

    #[cold]
    fn grow(&mut self) {
        self.heads = vec![0; (self.heads.len() * 4).max(16)];
        for entry in 0..self.links.len() {
            let bucket = self.bucket(self.links[entry].0);
            self.links[entry].1 = std::mem::replace(&mut self.heads[bucket], entry as u32 + 1);
        }
    }

    /// Mixes two words into a hash.
    #[inline(always)]
    pub fn mix(a: u64, b: u64) -> u64 {
        let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
        product as u64 ^ (product >> 64) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_newest_entry_after_growing_and_truncating() {
        let mut chains = Chains::default();
        assert_eq!(chains.find(7, |_| true), None);
        (0..100).for_each(|entry| chains.add(entry % 40));
        assert_eq!(chains.find(7, |_| true), Some(87));
        assert_eq!(chains.find(7, |entry| entry < 40), Some(7));
        chains.truncate(30);
        assert_eq!((chains.find(7, |_| true), chains.find(35, |_| true)), (Some(7), None));
    }
}
