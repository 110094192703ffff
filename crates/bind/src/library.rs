//! The slots of a `lib_4_0` to `lib_5_0` library. A linker is told where each slot goes, for all the functions at
//! once, so two resources must not have the same slot in different functions.
//!
//! Each function is first bound alone. As in FXC, a resource keeps that slot unless an earlier function gave it to
//! another, and otherwise takes one that none has had. So one resource may have several slots in a library.

use ferrofx_base::{Code, Diagnostic, RangeSet};
use ferrofx_ir::{RegisterClass, Resource, Shader};
use rustc_hash::FxHashMap;

use crate::slots::group_key;

/// Direct3D 9 code names a texture or sampler in one byte.
const LEVEL_9_SLOTS: u64 = 256;

/// The uniform that a resource is, or is part of.
type Uniform = (RegisterClass, (u32, bool));

#[derive(Default)]
pub struct LibrarySlots {
    owners: FxHashMap<(RegisterClass, u32), Uniform>,
    /// The first slot that each uniform had last.
    starts: FxHashMap<Uniform, u32>,
    /// By class, the slots that no resource may move to.
    taken: [RangeSet; 4],
}

impl LibrarySlots {
    /// Moves the resources of one more function, which is bound.
    pub fn add(&mut self, function: &mut Shader) -> Result<(), Diagnostic> {
        let (interface, types) = (&mut function.interface, &function.types);
        for kept in &interface.reservations {
            self.taken[kept.class as usize].take(kept.slots.start.into(), kept.slots.end.into());
        }
        let uniform_of = |it: &Resource| Some((it.kind.class()?, group_key(it, types)));
        let bound = interface.bindings().into_iter();
        let bound: Vec<_> =
            bound.filter_map(|id| Some((uniform_of(&interface.resources[id])?, id))).collect();
        // Both stages of a `level_9` function must agree.
        let is_level_9 = function.profile.is_level_9();
        for parts in bound.chunk_by(|one, other| one.0 == other.0) {
            let (uniform @ (class, _), first) = (parts[0].0, &interface.resources[parts[0].1]);
            let (taken, count) = (&mut self.taken[class as usize], first.owner.registers.into());
            let own = first.slot.unwrap_or(0) - first.owner.position;
            let is_anothers = |&(_, id): &(_, _)| {
                let slot = own + interface.resources[id].owner.position;
                self.owners.get(&(class, slot)).is_some_and(|&owner| owner != uniform)
            };
            let start = match self.starts.get(&uniform) {
                _ if first.reserved.is_some() => own,
                Some(&start) if is_level_9 => start,
                _ if is_level_9 || parts.iter().any(is_anothers) => taken.gap_from(0, count) as u32,
                _ => own,
            };
            if is_level_9 && u64::from(start) + count > LEVEL_9_SLOTS {
                let message = format!("a `level_9` library has {LEVEL_9_SLOTS} slots of each kind");
                return Err(Diagnostic::error(Code::TooManyResources, first.span, message));
            }
            taken.take(start.into(), u64::from(start) + count);
            self.starts.insert(uniform, start);
            for &(_, id) in parts {
                let slot = start + interface.resources[id].owner.position;
                interface.resources[id].slot = Some(slot);
                self.owners.insert((class, slot), uniform);
            }
        }
        Ok(())
    }
}
