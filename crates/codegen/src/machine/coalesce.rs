//! Removes copies, by giving their two sides one lane.
//!
//! A *slot* is a set of variables that will share a lane, and a *group* is up to four slots that will share a
//! register. Each is named by one of its variables.

use ferrofx_base::IdVec;
use smallvec::SmallVec;

use super::liveness::{List, Segments};
use super::{File, MachineCode, Move, Role, Var};

#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The slot that this one was joined to, or itself.
    parent: Var,
    pub group: Var,
    pub live: List,
    pub pin: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    slots: [Var; 4],
    len: u8,
}

impl Group {
    const EMPTY: Group = Group { slots: [Var(0); 4], len: 0 };

    pub(super) fn slots(&self) -> &[Var] {
        &self.slots[..usize::from(self.len)]
    }

    fn push(&mut self, slot: Var) {
        self.slots[usize::from(self.len)] = slot;
        self.len += 1;
    }
}

pub(super) struct Groups {
    pub segments: Segments,
    pub slots: IdVec<Var, Slot>,
    pub groups: IdVec<Var, Group>,
}

/// The slots of two groups, sorted into bins that are each to become one slot.
struct Plan {
    slots: SmallVec<[Var; 8]>,
    /// For the first slot of each bin, a bit for each of its members; for the others, none.
    bins: [u8; 8],
}

impl Plan {
    fn bin_of(&self, slot: Var) -> usize {
        let at = self.slots.iter().position(|&other| other == slot).unwrap_or(0);
        self.bins.iter().position(|bin| bin >> at & 1 != 0).unwrap_or(0)
    }

    fn members(&self, bin: usize) -> impl Iterator<Item = Var> + Clone {
        let mut rest = self.bins[bin];
        std::iter::from_fn(move || {
            let at = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(self.slots[at])
        })
    }

    fn len(&self) -> usize {
        self.bins.iter().filter(|&&bin| bin != 0).count()
    }
}

impl Groups {
    pub(super) fn new<O, R>(code: &MachineCode<O, R>, segments: Segments, live: &[List]) -> Groups {
        let mut groups: IdVec<Var, Group> = vec![Group::EMPTY; code.vars.len()].into();
        let slots = code.vars.enumerate().zip(live).map(|((var, info), &live)| {
            if live != List::EMPTY {
                groups[info.leader].push(var);
            }
            Slot { parent: var, group: info.leader, live, pin: info.pin }
        });
        let slots = slots.collect::<Vec<_>>().into();
        Groups { segments, slots, groups }
    }

    pub(super) fn slot_of(&mut self, mut var: Var) -> Var {
        while self.slots[var].parent != var {
            let grandparent = self.slots[self.slots[var].parent].parent;
            self.slots[var].parent = grandparent;
            var = grandparent;
        }
        var
    }

    /// Goes backwards, so that a loop's own copies come before those that enter it, and lists grow at their heads.
    pub(super) fn coalesce<O, R>(&mut self, code: &MachineCode<O, R>) {
        let copies = code.nodes.iter().rev().filter(|node| node.role == Role::Copy);
        let is_gather = |step: &Move| code.vars[step.to].value != step.to;
        for gathers in [false, true] {
            for moves in copies.clone().map(|node| &code.moves[node.span()]) {
                if is_gather(&moves[0]) == gathers {
                    let leader = |step: &Move| code.vars[step.to].leader;
                    moves.chunk_by(|a, b| leader(a) == leader(b)).for_each(|run| self.vector(run));
                }
            }
        }
    }

    /// Coalesces up to four moves to one group. Those from one group go together, as they are one instruction.
    fn vector(&mut self, moves: &[Move]) {
        let mut pending: SmallVec<[(Var, Var); 4]> = SmallVec::new();
        for step in moves {
            if let Some(from) = step.from.filter(|from| from.file == File::Temp) {
                pending.push((step.to, Var(from.lane)));
            }
        }
        while let Some(&(_, first)) = pending.first() {
            let first = self.slot_of(first);
            let mut pairs: SmallVec<[(Var, Var); 4]> = SmallVec::new();
            pending.retain(|&mut (to, from)| {
                let pair = (self.slot_of(to), self.slot_of(from));
                let together = self.slots[pair.1].group == self.slots[first].group;
                if together && pair.0 != pair.1 {
                    pairs.push(pair);
                }
                !together
            });
            if let Some(plan) = self.plan(&pairs) {
                self.commit(&plan);
            }
        }
    }

    fn plan(&self, pairs: &[(Var, Var)]) -> Option<Plan> {
        let &(to, from) = pairs.first()?;
        let (to, from) = (self.slots[to].group, self.slots[from].group);
        let mut slots = SmallVec::from_slice(self.groups[to].slots());
        if from != to {
            slots.extend_from_slice(self.groups[from].slots());
        }
        let bins = std::array::from_fn(|at| if at < slots.len() { 1 << at } else { 0 });
        let mut plan = Plan { slots, bins };
        for &(to, from) in pairs {
            self.put_together(&mut plan, to, from)?;
        }
        let count = plan.slots.len();
        let every_pair = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        if plan.slots.iter().any(|&slot| self.slots[slot].pin.is_some()) {
            for (a, b) in every_pair.clone() {
                let (a, b) = (plan.slots[a], plan.slots[b]);
                if self.slots[a].pin.is_some() && self.slots[a].pin == self.slots[b].pin {
                    self.put_together(&mut plan, a, b)?;
                }
            }
        }
        for (a, b) in every_pair {
            if plan.len() <= 4 {
                break;
            }
            if plan.bins[a] != 0 && plan.bins[b] != 0 {
                self.fuse(&mut plan, a, b);
            }
        }
        (plan.len() <= 4).then_some(plan)
    }

    fn put_together(&self, plan: &mut Plan, a: Var, b: Var) -> Option<()> {
        let (a, b) = (plan.bin_of(a), plan.bin_of(b));
        (a == b || self.fuse(plan, a.min(b), a.max(b))).then_some(())
    }

    /// Empties bin `b` into bin `a`, unless their members clash.
    fn fuse(&self, plan: &mut Plan, a: usize, b: usize) -> bool {
        let clash = plan.members(a).any(|a| {
            plan.members(b).any(|b| {
                let (a, b) = (&self.slots[a], &self.slots[b]);
                a.pin.zip(b.pin).is_some_and(|(a, b)| a != b) || self.segments.clash(a.live, b.live)
            })
        });
        if !clash {
            plan.bins[a] |= std::mem::take(&mut plan.bins[b]);
        }
        !clash
    }

    fn commit(&mut self, plan: &Plan) {
        let name = self.slots[plan.slots[0]].group;
        let other = self.slots[plan.slots[plan.slots.len() - 1]].group;
        self.groups[other] = Group::EMPTY;
        self.groups[name] = Group::EMPTY;
        for bin in 0..plan.slots.len() {
            let mut members = plan.members(bin);
            let Some(root) = members.next() else { continue };
            for member in members {
                let Slot { live, pin, .. } = self.slots[member];
                self.slots[member].parent = root;
                let slot = &mut self.slots[root];
                slot.live = self.segments.join(slot.live, live);
                slot.pin = slot.pin.or(pin);
            }
            self.slots[root].group = name;
            self.groups[name].push(root);
        }
    }
}
