//! Lists that share one vector, and interning that keeps no second copy of its keys.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A run of items in its owner's pool. Index the owner with it: `body[arguments]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T: Copy> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    #[inline]
    pub(crate) fn new(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        Self { start, len: items.len() as u32, item: PhantomData }
    }

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Finds a table's entries by the hash of their contents.
#[derive(Clone, Debug, Default)]
pub(crate) struct ContentIndex(FxHashMap<u64, u32>);

impl ContentIndex {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher))
    }

    /// The entry for `key` that `matches`. If there is none, the caller must add it as entry `next`.
    #[inline]
    pub(crate) fn find_or_claim(
        &mut self,
        key: impl Hash,
        next: u32,
        matches: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let mut hash = FxBuildHasher.hash_one(key);
        loop {
            match self.0.entry(hash) {
                Entry::Occupied(entry) if matches(*entry.get()) => return Some(*entry.get()),
                Entry::Occupied(_) => hash = hash.wrapping_add(1),
                Entry::Vacant(entry) => {
                    entry.insert(next);
                    return None;
                }
            }
        }
    }
}
