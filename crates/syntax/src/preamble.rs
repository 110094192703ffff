//! Precompiled headers that nobody has to ask for.
//!
//! An engine's shaders nearly all begin by including the same large headers. The [cache](crate::cache) skips their
//! functions one by one, but reads their directives, structs and templates every time. A *preamble* skips all of it. It
//! is a file that is included before the first token, or just after another preamble, its *parent*. It is kept as the
//! state of each stage at its end:
//!
//! ```hlsl
//! #define SHADOWS 1          // Directives may come anywhere, here or in other headers.
//! #include "globals.hlsli"   // A preamble, with all that it includes.
//! #include "lighting.hlsli"  // Another, whose parent is the first.
//! float4 tint;
//! #include "fog.hlsli"       // Left to the cache.
//! ```
//!
//! It stands for its text if the options and its parent are the same, if each macro that it has asked about is the same,
//! and if the include handler gives the same files again. The preprocessor tests that, and repeats the effects of the
//! directives. The parser and the checker have done nothing yet, so they just start from the state of the last one: they
//! copy its tables of names, and [take over](crate::arena) its nodes. Its files keep their offsets in the source map, so
//! no span has to change.
//!
//! A state is large, so a compile makes one at most. It does so only for a file that keeps coming up with the same
//! macros defined, and ever more rarely while none is used.

use std::sync::Arc;

use ferrofx_base::limits;
use rustc_hash::FxHashMap;

use crate::cache::{FileId, Key};
use crate::parse::ParserState;
use crate::preprocess::Preprocessed;

/// No two preambles of a cache ever have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PreambleId(u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub options: Key,
    pub parent: Option<PreambleId>,
    pub file: FileId,
}

/// A hash of which macros are defined, among those that the file at a place asks about.
pub(crate) type Variant = u64;

pub(crate) struct Preamble {
    pub id: PreambleId,
    pub preprocessed: Preprocessed,
    pub parsed: ParserState,
}

/// When to make the next preamble at a place.
struct Patience {
    /// How many more compiles of each variant must miss first.
    left: FxHashMap<Variant, u32>,
    /// What that starts from after one is made. For a new variant it is half as many.
    interval: u32,
}

const LEAST_INTERVAL: u32 = 2;

/// Bounds the time that a miss takes.
const MOST_PREAMBLES: usize = 64;

#[derive(Default)]
pub struct Preambles {
    /// Each with the bytes that it takes, the checker's too. Those that were used last come first, but none comes
    /// before its parent.
    kept: Vec<(Arc<Preamble>, usize)>,
    places: FxHashMap<Place, Patience>,
    variants: usize,
    count: u64,
}

impl Preambles {
    /// About how many bytes they use.
    pub fn size(&self) -> usize {
        self.kept.iter().map(|it| it.1).sum()
    }

    pub(crate) fn size_of_places(&self) -> usize {
        self.variants * 2 * size_of::<(Place, Patience)>()
    }

    pub fn has(&self, id: PreambleId) -> bool {
        self.kept.iter().any(|it| it.0.id == id)
    }

    /// Counts the bytes that the checker keeps for a preamble, which may push others out, or that one.
    pub fn charge(&mut self, id: PreambleId, bytes: usize) {
        self.kept.iter_mut().filter(|it| it.0.id == id).for_each(|it| it.1 += bytes);
        while self.size() > limits::PREAMBLE_BYTES || self.kept.len() > MOST_PREAMBLES {
            self.kept.pop();
        }
    }

    /// Where one goes that has just been used or made.
    fn front(&self, place: Place) -> usize {
        self.kept.iter().position(|it| Some(it.0.id) == place.parent).map_or(0, |at| at + 1)
    }

    pub(crate) fn find(
        &mut self,
        place: Place,
        mut fits: impl FnMut(&Preprocessed) -> bool,
    ) -> Option<Arc<Preamble>> {
        let mut kept = self.kept.iter().map(|it| &it.0.preprocessed);
        let found = kept.position(|it| it.place == place && fits(it))?;
        let front = self.front(place);
        self.kept[front..=found].rotate_right(1);
        Some(self.kept[front].0.clone())
    }

    pub(crate) fn note_hit(&mut self, place: Place) {
        if let Some(patience) = self.places.get_mut(&place) {
            patience.interval = (patience.interval - 1).max(LEAST_INTERVAL);
        }
    }

    /// Returns whether this compile should make a preamble there. `variant` gets the oldest that the place has.
    pub(crate) fn note_miss(
        &mut self,
        place: Place,
        variant: impl FnOnce(&Preprocessed) -> Variant,
    ) -> bool {
        let others = self.kept.iter().map(|it| &it.0).filter(|it| it.preprocessed.place == place);
        let variant = others.min_by_key(|it| it.id.0).map_or(0, |it| variant(&it.preprocessed));
        let new = || Patience { left: FxHashMap::default(), interval: LEAST_INTERVAL };
        let Patience { left, interval } = self.places.entry(place).or_insert_with(new);
        let left = left.entry(variant).or_insert_with(|| {
            self.variants += 1;
            *interval / 2
        });
        if *left > 0 {
            *left -= 1;
            return false;
        }
        *interval = interval.saturating_mul(2);
        *left = *interval;
        true
    }

    pub(crate) fn add(
        &mut self,
        preprocessed: Preprocessed,
        parsed: ParserState,
        parsed_bytes: usize,
    ) -> PreambleId {
        self.count += 1;
        let (id, size) = (PreambleId(self.count), preprocessed.size() + parsed_bytes);
        let front = self.front(preprocessed.place);
        self.kept.insert(front, (Arc::new(Preamble { id, preprocessed, parsed }), 0));
        self.charge(id, size);
        id
    }

    /// With its descendants.
    pub(crate) fn remove(&mut self, id: PreambleId) {
        let mut removed = vec![id];
        self.kept.retain(|(it, _)| {
            if it.preprocessed.place.parent.is_some_and(|parent| removed.contains(&parent)) {
                removed.push(it.id);
            }
            !removed.contains(&it.id)
        });
    }
}
