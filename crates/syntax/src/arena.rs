//! Tables of nodes that a [preamble](crate::preamble) keeps without a copy, and a compile takes over without one.
//!
//! What an arena has gained up to the end of a preamble is *sealed* as a layer, on top of those of the preambles
//! before it. An arena is *parked* by moving its items to a spare, which leaves it only a pointer to its top layer, so
//! it is then cheap to clone. To *resume* it takes the items of a spare, which are usually those of the last compile:
//!
//! ```text
//! spare:   globals | lighting | what the last compile added
//! wanted:  globals | fog
//! ```
//!
//! The spare is cut back to the layers that both have, and only the rest is copied. A write to a sealed item, as when
//! a declared struct gets its fields, is noted, so that it can be taken back.

use std::marker::PhantomData;
use std::mem;
use std::ops::{Deref, Index, IndexMut, Range};
use std::sync::Arc;

use ferrofx_base::{Id, ids};
use rustc_hash::FxHashMap;

/// An arena, or something with several.
pub trait Layered {
    /// Makes a layer of all that has happened since the last. Returns its bytes.
    fn seal(&mut self) -> usize;

    /// Gives the items to `spare`. Nothing may be read until they are resumed.
    fn park(&mut self, spare: &mut Self);

    /// Gets back the items that were sealed, in the memory of `spare`.
    fn resume(&mut self, spare: &mut Self);

    /// The bytes that it has for its items.
    fn room(&self) -> usize;
}

/// Implements [`Layered`] for a struct, by those of its fields that are.
#[macro_export]
macro_rules! layered {
    ($owner:ty: $($field:ident)*) => {
        impl $crate::arena::Layered for $owner {
            fn seal(&mut self) -> usize {
                0 $(+ self.$field.seal())*
            }

            fn park(&mut self, spare: &mut Self) {
                $(self.$field.park(&mut spare.$field);)*
            }

            fn resume(&mut self, spare: &mut Self) {
                $(self.$field.resume(&mut spare.$field);)*
            }

            fn room(&self) -> usize {
                0 $(+ self.$field.room())*
            }
        }
    };
}

/// A vector that is indexed by `I`, and that dereferences to a slice only for reading.
#[derive(Clone)]
pub struct Arena<I, T> {
    items: Vec<T>,
    /// How many of the items are in layers.
    sealed: usize,
    top: Option<Arc<Layer<T>>>,
    /// What the sealed items were that have been written since.
    overwritten: FxHashMap<usize, T>,
    id: PhantomData<fn(I)>,
}

ids! {
    pub struct PoolId;
}

/// An arena whose items are used in runs.
pub type Pool<T> = Arena<PoolId, T>;

struct Layer<T> {
    below: Option<Arc<Layer<T>>>,
    /// How many layers there are up to this one.
    height: usize,
    added: Vec<T>,
    changes: Vec<Change<T>>,
}

/// A write to an item of a lower layer.
struct Change<T> {
    index: usize,
    before: T,
    after: T,
}

fn height<T>(top: &Option<Arc<Layer<T>>>) -> usize {
    top.as_ref().map_or(0, |layer| layer.height)
}

impl<I: Id, T: Clone> Arena<I, T> {
    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    #[inline]
    pub fn next_id(&self) -> I {
        I::new(self.items.len())
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    pub fn extend_from_within(&mut self, range: Range<usize>) {
        self.items.extend_from_within(range);
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional);
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        assert!(len >= self.sealed, "a sealed item stays");
        self.items.truncate(len);
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.items.len()).map(I::new)
    }

    pub fn enumerate(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.ids().zip(&self.items)
    }

    #[cold]
    fn note_write(&mut self, index: usize) {
        self.overwritten.entry(index).or_insert_with(|| self.items[index].clone());
    }

    /// Takes off layers and puts on others, until `top` is the topmost. All must be sealed.
    fn move_to(&mut self, top: &Option<Arc<Layer<T>>>) {
        while self.top.as_ref().map(Arc::as_ptr) != top.as_ref().map(Arc::as_ptr) {
            if let Some(layer) = top.as_ref().filter(|it| it.height > height(&self.top)) {
                self.move_to(&layer.below);
                layer.changes.iter().for_each(|it| self.items[it.index] = it.after.clone());
                self.items.extend_from_slice(&layer.added);
                self.top = top.clone();
            } else if let Some(layer) = self.top.take() {
                self.items.truncate(self.items.len() - layer.added.len());
                layer.changes.iter().for_each(|it| self.items[it.index] = it.before.clone());
                self.top = layer.below.clone();
            }
        }
        self.sealed = self.items.len();
    }
}

impl<I: Id, T: Clone> Layered for Arena<I, T> {
    fn seal(&mut self) -> usize {
        let change = |(index, before): (usize, T)| {
            let after = self.items[index].clone();
            Change { index, before, after }
        };
        let changes: Vec<_> = self.overwritten.drain().map(change).collect();
        let added = self.items[self.sealed..].to_vec();
        let bytes = size_of_val(&added[..]) + size_of_val(&changes[..]);
        if !added.is_empty() || !changes.is_empty() {
            let (height, below) = (height(&self.top) + 1, self.top.take());
            self.top = Some(Arc::new(Layer { below, height, added, changes }));
            self.sealed = self.items.len();
        }
        bytes
    }

    #[inline]
    fn park(&mut self, spare: &mut Self) {
        *spare = mem::take(self);
        self.top.clone_from(&spare.top);
    }

    #[inline]
    fn resume(&mut self, spare: &mut Self) {
        let top = mem::replace(self, mem::take(spare)).top;
        self.items.truncate(self.sealed);
        if top.is_some() || self.top.is_some() {
            self.overwritten.drain().for_each(|(index, before)| self.items[index] = before);
            self.move_to(&top);
        }
    }

    fn room(&self) -> usize {
        self.items.capacity() * size_of::<T>()
    }
}

impl<I, T> Default for Arena<I, T> {
    #[inline]
    fn default() -> Self {
        let overwritten = FxHashMap::default();
        Arena { items: Vec::new(), sealed: 0, top: None, overwritten, id: PhantomData }
    }
}

impl<I, T> Deref for Arena<I, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T: Clone> IndexMut<I> for Arena<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        if id.index() < self.sealed {
            self.note_write(id.index());
        }
        &mut self.items[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_spare_becomes_what_was_sealed() {
        let (mut spare, mut kept) = (Pool::default(), vec![(Pool::default(), Vec::new())]);
        let mut seed = 1u32;
        let mut below = |count: usize| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (seed >> 8) as usize % count
        };
        for value in 0..2000 {
            let (mut pool, mut expected) = kept[below(kept.len())].clone();
            pool.resume(&mut spare);
            assert_eq!(pool.as_slice(), expected);
            for _ in 0..below(4) {
                let index = below(2 * expected.len() + 1);
                if let Some(item) = expected.get_mut(index) {
                    (*item, pool[PoolId::new(index)]) = (value, value);
                } else {
                    expected.push(value);
                    pool.push(value);
                }
            }
            let is_kept = below(4) == 0;
            if is_kept {
                pool.seal();
            }
            pool.park(&mut spare);
            kept.extend(is_kept.then_some((pool, expected)));
        }
    }
}
