//! The registers or slots that are taken, and the gaps between them.

use std::collections::BTreeMap;

/// A set of numbers, kept as the end of each range by its start. No two ranges touch.
#[derive(Clone, Debug, Default)]
pub struct RangeSet(BTreeMap<u64, u64>);

impl RangeSet {
    pub fn take(&mut self, mut start: u64, mut end: u64) {
        while let Some((&from, &to)) = self.0.range(..=end).next_back().filter(|it| *it.1 >= start)
        {
            self.0.remove(&from);
            (start, end) = (start.min(from), end.max(to));
        }
        self.0.insert(start, end);
    }

    /// The first place at or after `start` where `length` numbers are free.
    pub fn gap_from(&self, mut start: u64, length: u64) -> u64 {
        let before = self.0.range(..start).next_back();
        for (&from, &to) in before.into_iter().chain(self.0.range(start..)) {
            if start + length <= from {
                break;
            }
            start = start.max(to);
        }
        start
    }
}
