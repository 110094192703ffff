//! Taking back what a trial did.
//!
//! A loop is lowered on trial, and taken back if another form turns out better. Everything that a trial can change
//! is a field in the `rewound` part of a struct that [`journaled!`] declares, and has a type that knows how to go
//! back to a mark. The macro writes the marking and the rewinding, so a new field cannot be forgotten: it has to
//! stand under `rewound` or under `kept`.
//!
//! ```text
//! let mark = walker.mark(next_instruction);
//! …                                   // lower the loop
//! walker.rewind(mark);                // or walker.commit(mark)
//! ```

use std::hash::Hash;
use std::ops::Deref;

use ferrofx_ir::{Builder, Checkpoint, Value};
use rustc_hash::FxHashMap;

/// Marks nest: the latest is rewound or committed first.
pub(crate) trait Rewind {
    type Mark;

    /// `next` is the first instruction that the trial will make.
    fn mark(&mut self, next: Value) -> Self::Mark;
    fn rewind(&mut self, mark: Self::Mark);
    fn commit(&mut self, _: Self::Mark) {}
}

macro_rules! journaled {
    (
        $(#[$attribute:meta])*
        pub(crate) struct $name:ident $(<$($lifetime:lifetime),*>)? {
            rewound { $($(#[$doc:meta])* $visibility:vis $field:ident: $type:ty,)* }
            $(kept { $($kept:tt)* })?
        }
    ) => {
        $(#[$attribute])*
        pub(crate) struct $name $(<$($lifetime),*>)? {
            $($(#[$doc])* $visibility $field: $type,)*
            $($($kept)*)?
        }

        impl $(<$($lifetime),*>)? $crate::journal::Rewind for $name $(<$($lifetime),*>)? {
            type Mark = ($(<$type as $crate::journal::Rewind>::Mark,)*);

            fn mark(&mut self, next: ferrofx_ir::Value) -> Self::Mark {
                ($($crate::journal::Rewind::mark(&mut self.$field, next),)*)
            }

            fn rewind(&mut self, ($($field,)*): Self::Mark) {
                $($crate::journal::Rewind::rewind(&mut self.$field, $field);)*
            }

            fn commit(&mut self, ($($field,)*): Self::Mark) {
                $($crate::journal::Rewind::commit(&mut self.$field, $field);)*
            }
        }
    };
}
pub(crate) use journaled;

/// A small value that is simply saved.
pub(crate) trait Saved: Copy {}

impl Saved for u32 {}
impl Saved for bool {}

impl<T: Saved> Rewind for T {
    type Mark = T;

    fn mark(&mut self, _: Value) -> T {
        *self
    }

    fn rewind(&mut self, mark: T) {
        *self = mark;
    }
}

/// A stack or a list, of which a trial changes only what it added.
impl<T> Rewind for Vec<T> {
    type Mark = usize;

    fn mark(&mut self, _: Value) -> usize {
        self.len()
    }

    fn rewind(&mut self, mark: usize) {
        self.truncate(mark);
    }
}

impl Rewind for Builder {
    type Mark = Checkpoint;

    fn mark(&mut self, _: Value) -> Checkpoint {
        self.checkpoint()
    }

    fn rewind(&mut self, mark: Checkpoint) {
        self.roll_back(mark);
    }

    fn commit(&mut self, mark: Checkpoint) {
        Builder::commit(self, mark);
    }
}

pub(crate) struct JournalMap<K, V> {
    map: FxHashMap<K, V>,
    /// Each key that was set, with what it had.
    log: Vec<(K, Option<V>)>,
}

impl<K, V> Default for JournalMap<K, V> {
    fn default() -> Self {
        JournalMap { map: FxHashMap::default(), log: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V> JournalMap<K, V> {
    pub fn insert(&mut self, key: K, value: V) {
        self.log.push((key, self.map.insert(key, value)));
    }
}

impl<K, V> Deref for JournalMap<K, V> {
    type Target = FxHashMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.map
    }
}

impl<K: Eq + Hash, V> Rewind for JournalMap<K, V> {
    type Mark = usize;

    fn mark(&mut self, _: Value) -> usize {
        self.log.len()
    }

    fn rewind(&mut self, mark: usize) {
        for (key, old) in self.log.drain(mark..).rev() {
            match old {
                Some(old) => self.map.insert(key, old),
                None => self.map.remove(&key),
            };
        }
    }
}

/// A stack whose older items a trial may change too.
#[derive(Default)]
pub(crate) struct JournalVec<T> {
    items: Vec<T>,
    log: Vec<(usize, T)>,
    /// The items from here on are newer than every mark, so their changes need no log.
    floor: usize,
}

pub(crate) struct VecMark {
    items: usize,
    log: usize,
    floor: usize,
}

impl<T: Copy + Default> JournalVec<T> {
    /// It must not shrink to less than it was at a mark.
    pub fn resize(&mut self, length: usize) {
        self.items.resize(length, T::default());
    }

    #[inline]
    pub fn change(&mut self, at: usize) -> &mut T {
        if at < self.floor {
            self.log.push((at, self.items[at]));
        }
        &mut self.items[at]
    }
}

impl<T> Deref for JournalVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> Rewind for JournalVec<T> {
    type Mark = VecMark;

    fn mark(&mut self, _: Value) -> VecMark {
        let floor = std::mem::replace(&mut self.floor, self.items.len());
        VecMark { items: self.items.len(), log: self.log.len(), floor }
    }

    fn rewind(&mut self, mark: VecMark) {
        self.items.truncate(mark.items);
        for (at, old) in self.log.drain(mark.log..).rev().filter(|change| change.0 < mark.items) {
            self.items[at] = old;
        }
        self.floor = mark.floor;
    }

    fn commit(&mut self, mark: VecMark) {
        self.floor = mark.floor;
        if mark.floor == 0 {
            self.log.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    journaled! {
        #[derive(Default)]
        pub(crate) struct State {
            rewound {
                count: u32,
                names: JournalMap<u8, char>,
                cells: JournalVec<u8>,
            }
            kept {
                trials: u32,
            }
        }
    }

    #[test]
    fn an_outer_trial_takes_back_an_inner_one_that_was_committed() {
        let mut state = State::default();
        state.cells.resize(1);
        state.names.insert(1, 'a');
        let outer = state.mark(Value(0));
        state.cells.resize(2);
        let inner = state.mark(Value(0));
        (state.count, state.trials, *state.cells.change(0), *state.cells.change(1)) = (5, 2, 7, 8);
        state.names.insert(1, 'b');
        state.names.insert(2, 'c');
        state.commit(inner);
        assert_eq!(*state.cells, [7, 8]);
        state.rewind(outer);
        assert_eq!((state.count, state.trials, &*state.cells), (0, 2, &[0][..]));
        assert_eq!(state.names.iter().collect::<Vec<_>>(), [(&1, &'a')]);
    }
}
