//! What the parser remembers of the current item, for the [cache](crate::cache).

use ferrofx_base::Symbol;
use rustc_hash::FxHashSet;

use crate::cache::Key;
use crate::preprocess::{OpenRun, Token};

/// What the parser notes while it reads an item.
#[derive(Default)]
pub(super) struct Tracker {
    /// The position of the item's first token, from which the window keeps them all.
    pub item_start: Option<usize>,
    /// The names that it declares for later items.
    pub declared: Vec<Symbol>,
    /// The parts of its qualified names.
    pub parts: Vec<Symbol>,
    /// That of a free function, which is known before its body.
    pub key: Option<Key>,
    pub recording: Option<Recording>,
    pub opened_namespaces: FxHashSet<Key>,
}

pub(super) struct Recording {
    pub run: OpenRun,
    pub first: Token,
    /// Where the run's next item must start.
    pub position: usize,
}
