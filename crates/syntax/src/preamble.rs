//! Precompiled headers that nobody has to ask for.
//!
//! An engine's shaders nearly all begin by including one large header. The [cache](crate::cache) skips its functions
//! one by one, but reads its directives, structs and templates every time. A *preamble* skips all of it. It is a file
//! that is included before the first token, kept as the state of each stage at its end:
//!
//! ```hlsl
//! #define SHADOWS 1          // Directives may come first, here or in other headers.
//! #include "globals.hlsli"   // The preamble, with all that it includes.
//! #include "lighting.hlsli"  // Left to the cache.
//! ```
//!
//! It stands for its text if the options are the same, if each macro that it has asked about is the same, and if the
//! include handler gives the same files again. The preprocessor tests that, and repeats the effects of the directives.
//! The parser and the checker have done nothing yet, so they just start from a copy. Its files keep their offsets in
//! the source map, so no span in that copy has to change.
//!
//! A copy is large, so one is made only for a file that keeps coming up, and ever more rarely while none is used.

use std::sync::Arc;

use ferrofx_base::limits;
use rustc_hash::FxHashMap;

use crate::cache::{FileId, Key};
use crate::parse::ParserState;
use crate::preprocess::Preprocessed;

/// No two preambles of a cache ever have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PreambleId(u64);

/// The key of the options, and the file.
pub(crate) type Place = (Key, FileId);

pub(crate) struct Preamble {
    pub id: PreambleId,
    pub preprocessed: Preprocessed,
    pub parsed: ParserState,
}

/// How many compiles must miss at a place before the next one makes a preamble there.
struct Patience {
    left: u32,
    /// What `left` starts from after that.
    interval: u32,
}

const LEAST_INTERVAL: u32 = 2;

/// Bounds the time that a miss takes.
const MOST_PREAMBLES: usize = 64;

#[derive(Default)]
pub struct Preambles {
    /// Each with the bytes that it takes, the checker's too. The last one used comes first.
    kept: Vec<(Arc<Preamble>, usize)>,
    places: FxHashMap<Place, Patience>,
    count: u64,
}

impl Preambles {
    /// About how many bytes they use.
    pub fn size(&self) -> usize {
        self.kept.iter().map(|it| it.1).sum()
    }

    pub(crate) fn size_of_places(&self) -> usize {
        self.places.len() * 2 * size_of::<(Place, Patience)>()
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

    pub(crate) fn find(
        &mut self,
        place: Place,
        mut fits: impl FnMut(&Preprocessed) -> bool,
    ) -> Option<Arc<Preamble>> {
        let mut kept = self.kept.iter().map(|it| &it.0.preprocessed);
        let found = kept.position(|it| it.place == place && fits(it))?;
        self.kept[..=found].rotate_right(1);
        Some(self.kept[0].0.clone())
    }

    pub(crate) fn note_hit(&mut self, place: Place) {
        if let Some(patience) = self.places.get_mut(&place) {
            patience.interval = (patience.interval - 1).max(LEAST_INTERVAL);
        }
    }

    /// Returns whether this compile should make a preamble there.
    pub(crate) fn note_miss(&mut self, place: Place) -> bool {
        let new = Patience { left: 1, interval: LEAST_INTERVAL };
        let patience = self.places.entry(place).or_insert(new);
        if patience.left > 0 {
            patience.left -= 1;
            return false;
        }
        patience.interval = patience.interval.saturating_mul(2);
        patience.left = patience.interval;
        true
    }

    pub(crate) fn add(&mut self, preprocessed: Preprocessed, parsed: ParserState) -> PreambleId {
        self.count += 1;
        let (id, size) = (PreambleId(self.count), preprocessed.size() + parsed.size());
        self.kept.insert(0, (Arc::new(Preamble { id, preprocessed, parsed }), 0));
        self.charge(id, size);
        id
    }

    pub(crate) fn remove(&mut self, id: PreambleId) {
        self.kept.retain(|it| it.0.id != id);
    }
}
