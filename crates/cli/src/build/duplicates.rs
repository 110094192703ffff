//! Lets permutations share a compile where they differ only in macros that it never read.
//!
//! With `matrix = { FOG = [0, 1], FOG_MODE = [0, 1, 2] }`, the source may look at `FOG_MODE` only inside `#if FOG`.
//! The three permutations with `FOG=0` then go through the preprocessor step for step alike, so they have the same
//! code, messages and includes. Comparing their preprocessed texts would find a few more, but making such a text
//! costs more than a compile that reuses its headers.
//!
//! Permutations with the same source, options and macro *names* form a group. A finished compile is kept under the
//! values of the macros that it read, and a later one of its group takes it if it has those values too.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use ferrofx::FileIncludes;

use super::Finished;
use super::manifest::Permutation;
use super::state::hash;

/// How much is kept. Past it, all is dropped: duplicates are mostly close together.
const CAPACITY: usize = 8 << 20;
/// What a kept compile counts besides its code.
const OVERHEAD: usize = 4 << 10;
/// How many sets of read macros a group keeps, since a look-up tries each.
const SETS_IN_GROUP: usize = 16;

pub struct Duplicates<'a> {
    /// A compile that has read all of these can serve no other.
    varying: HashSet<&'a str>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    groups: HashMap<u64, Vec<ReadSet>>,
    bytes: usize,
}

/// The compiles of one group that read the same macros.
struct ReadSet {
    /// For each macro of the group.
    is_read: Vec<bool>,
    /// By the values of those that were read.
    compiles: HashMap<Vec<u8>, Arc<Finished>>,
}

/// A permutation's group, and its macros whose values may differ within that.
pub struct Key<'a> {
    group: u64,
    macros: Vec<(&'a str, &'a str)>,
}

impl Key<'_> {
    fn values(&self, is_read: &[bool], values: &mut Vec<u8>) {
        values.clear();
        for ((_, value), _) in self.macros.iter().zip(is_read).filter(|(_, is_read)| **is_read) {
            values.extend(value.bytes().chain([b' ']));
        }
    }
}

/// A name or a small decimal number. Defining any other value may give a message, even if nothing reads it.
fn is_plain(value: &str) -> bool {
    match value.as_bytes() {
        [b'0'] => true,
        digits @ [b'1'..=b'9', ..] => digits.len() < 10 && digits.iter().all(u8::is_ascii_digit),
        [] | [b'0', ..] => false,
        word => word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'),
    }
}

impl<'a> Duplicates<'a> {
    pub fn new(varying: HashSet<&'a str>) -> Self {
        Duplicates { varying, kept: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().expect("no holder panics")
    }

    /// None for a permutation that cannot share: debug information may hold the macros.
    pub fn key<'p>(&self, permutation: &'p Permutation, has_layout: bool) -> Option<Key<'p>> {
        let Permutation { input, job, options, .. } = permutation;
        let (mut macros, mut fixed) =
            (Vec::with_capacity(options.len()), Vec::with_capacity(options.len()));
        for option in options {
            match option.strip_prefix("-D").and_then(|it| it.split_once('=')) {
                Some((name, value)) if is_plain(name) && is_plain(value) => {
                    macros.push((name, value));
                    fixed.push(&option[..option.len() - value.len() - 1]);
                }
                _ => fixed.push(option),
            }
        }
        let group = hash((
            input.as_os_str(),
            fixed.join("\0"),
            macros.len(),
            job.target() as u8,
            has_layout,
        ));
        (!macros.is_empty() && !job.has_debug_information()).then_some(Key { group, macros })
    }

    pub fn find(&self, key: &Key<'_>) -> Option<Arc<Finished>> {
        let mut values = Vec::new();
        self.kept().groups.get(&key.group)?.iter().find_map(|set| {
            key.values(&set.is_read, &mut values);
            set.compiles.get(&values).cloned()
        })
    }

    /// `includes` is the handler that the compile had.
    pub fn add(&self, key: &Key<'_>, includes: &FileIncludes, finished: &Arc<Finished>) {
        let is_read =
            |&(name, _): &(&str, _)| !includes.ignored_macro(name) || !self.varying.contains(name);
        let is_read = Vec::from_iter(key.macros.iter().map(is_read));
        if !is_read.contains(&false) {
            return;
        }
        let mut values = Vec::new();
        key.values(&is_read, &mut values);
        let mut kept = self.kept();
        if kept.bytes > CAPACITY {
            *kept = Kept::default();
        }
        kept.bytes += OVERHEAD + finished.compiled.codes.iter().map(Vec::len).sum::<usize>();
        let sets = kept.groups.entry(key.group).or_default();
        let mut set = match sets.iter().position(|set| set.is_read == is_read) {
            Some(index) => sets.remove(index),
            None => ReadSet { is_read, compiles: HashMap::new() },
        };
        set.compiles.insert(values, finished.clone());
        sets.truncate(SETS_IN_GROUP - 1);
        sets.insert(0, set);
    }
}
