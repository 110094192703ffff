//! Indices for the entries that no rule can place.

use std::collections::BTreeMap;

use ferrofx_base::RangeSet;
use rustc_hash::FxHashSet;

use super::{Entry, rules, vulkan};
use crate::{Api, Options, RegisterClass, Slot, Table};

/// The indices that entries have, by table and set.
#[derive(Default)]
struct Tables(BTreeMap<(Table, u32), Taken>);

#[derive(Default)]
struct Taken {
    indices: RangeSet,
    /// No index below this is free.
    searched: u32,
}

/// Gives a slot to each entry in `waiting`. With a shared layout, those whose slot the API cannot give join them.
pub(super) fn place(entries: &mut [Entry<'_>], mut waiting: Vec<usize>, options: &Options) {
    let (mut tables, mut seen) = (Tables::default(), FxHashSet::default());
    for (at, entry) in entries.iter_mut().enumerate() {
        let Some((run, start)) = entry.place() else { continue };
        let (taken, length) = (tables.0.entry(run).or_default(), entry.length());
        // Declarations with one register belong to different entry points, and may share a slot.
        let is_alias = !seen.insert((entry.register, run, start));
        let has_clash =
            entry.table != Table::Set && !is_alias && taken.gap_from(start, length) != start;
        if options.layout.is_shared
            && (has_clash || rules::passed_limit(entry, options.api).is_some())
        {
            waiting.push(at);
        } else {
            taken.take(start, length);
        }
    }
    waiting.sort_by_key(|&at| (entries[at].register.class == RegisterClass::Counter, at));
    // Metal's tables are small, and each stage has its own.
    let first = if options.api == Api::Metal { 0 } else { options.first_binding };
    for at in waiting {
        entries[at].slot = Some(tables.take(&entries[at], first));
    }
}

impl Tables {
    fn take(&mut self, entry: &Entry<'_>, first: u32) -> Slot {
        let set = if entry.table == Table::Set { vulkan::set_of(entry) } else { 0 };
        let (taken, length) = (self.0.entry((entry.table, set)).or_default(), entry.length());
        let own = rules::own_index(entry).map(|index| index.saturating_add(first));
        let binding = own.filter(|&own| taken.gap_from(own, length) == own).unwrap_or_else(|| {
            taken.searched = taken.gap_from(taken.searched.max(first), 1);
            taken.gap_from(taken.searched, length)
        });
        taken.take(binding, length);
        Slot { set, binding }
    }
}

impl Taken {
    fn take(&mut self, start: u32, length: u32) {
        self.indices.take(start.into(), u64::from(start) + u64::from(length));
    }

    fn gap_from(&self, start: u32, length: u32) -> u32 {
        u32::try_from(self.indices.gap_from(start.into(), length.into())).unwrap_or(u32::MAX)
    }
}
