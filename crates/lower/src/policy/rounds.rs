//! The decisions that depend on code still to come, and so take another round of lowering.
//!
//! An array starts in registers, one value for each component. If something then indexes it at run time, the round
//! finishes with a stand-in and reports the array, and in the next round that copy of it is in memory from its
//! declaration on. Likewise floats are folded freely until a round meets `precise`: the next is exact throughout, and
//! the optimiser folds afterwards whatever does not feed a precise value. Most shaders take one round.

use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::TypeId;
use rustc_hash::FxHashMap;

use super::Owner;

/// A changing array with more components than this goes to memory at once, as every loop that
/// writes to it would carry them all.
const LARGE_ARRAY: usize = 1024;
/// But not one that Direct3D's 4,096 registers cannot hold: its indices may yet all be constant.
const LARGEST_IN_MEMORY: u32 = 4096 * REGISTER_BYTES;

/// Moving an array changes which loops unroll, and so which copies there are. After this many rounds of that, an
/// array moves in every iteration at once; and after twice as many, every array moves.
const PATIENCE: u32 = 2;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Exactness {
    #[default]
    Untried,
    Needed,
    /// All that is marked `precise` is constant.
    Needless,
}

/// An array within a variable, or the whole of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Member {
    /// In components.
    pub offset: u32,
    pub ty: TypeId,
}

#[derive(Clone, Default)]
pub(crate) struct Rounds {
    in_memory: FxHashMap<Owner, Vec<Member>>,
    spilling_rounds: u32,
    exactness: Exactness,
    merges_objects: bool,
}

/// What one round came upon.
pub(crate) struct Findings {
    /// The arrays in registers that were indexed at run time.
    pub indexed: Vec<(Owner, Member)>,
    /// Whether some resource was not known, in a profile that can choose among those of an array.
    pub has_unresolved_objects: bool,
    /// Whether floats were folded freely.
    pub was_relaxed: bool,
    pub met_precise: bool,
    pub computed_precise: bool,
}

impl Rounds {
    pub fn needs_exact_floats(&self) -> bool {
        self.exactness == Exactness::Needed
    }

    /// Whether variables and selects take the elements of arrays of resources apart, so that only their indices merge.
    pub fn merges_objects(&self) -> bool {
        self.merges_objects
    }

    /// Whether all of a variable of type `ty` belongs there.
    pub fn wants_in_memory(&self, owner: Owner, ty: TypeId) -> bool {
        self.spilling_rounds >= 2 * PATIENCE
            || self.members_in_memory(owner).contains(&Member { offset: 0, ty })
    }

    pub fn members_in_memory(&self, mut owner: Owner) -> &[Member] {
        if self.spilling_rounds >= PATIENCE {
            owner.copy = owner.copy.in_any_iteration();
        }
        self.in_memory.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// Of an array or struct that changes.
    pub fn is_too_large_for_registers(components: usize, bytes: impl FnOnce() -> u32) -> bool {
        components > LARGE_ARRAY && bytes() < LARGEST_IN_MEMORY
    }

    /// The decisions for another round, if one is needed.
    pub fn after(&self, findings: Findings) -> Option<Rounds> {
        let mut next = self.clone();
        match self.exactness {
            Exactness::Untried if findings.met_precise && findings.was_relaxed => {
                next.exactness = Exactness::Needed;
            }
            Exactness::Needed if !findings.computed_precise => next.exactness = Exactness::Needless,
            _ if findings.has_unresolved_objects && !self.merges_objects => {
                next.merges_objects = true
            }
            _ if findings.indexed.is_empty() => return None,
            _ => {
                for (owner, member) in findings.indexed {
                    for copy in [owner.copy, owner.copy.in_any_iteration()] {
                        let members = next.in_memory.entry(Owner { copy, ..owner }).or_default();
                        if !members.contains(&member) {
                            members.push(member);
                        }
                    }
                }
                next.spilling_rounds += 1;
            }
        }
        Some(next)
    }
}
