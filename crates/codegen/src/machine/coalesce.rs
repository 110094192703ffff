//! Removes copies, by giving their two sides one lane.
//!
//! A *web* is a set of variables that will share a lane, kept as a union-find tree. A *group* is up to four webs that
//! will share a register. Each is named by one of its variables. At first every variable is a web, and the results of
//! one instruction are a group.
//!
//! Removing a copy joins two webs, and so their whole groups, which must then still fit one register. A [`Plan`]
//! tries that on the side. It starts with a bin for each of the up to eight webs, and joins the bins of the copy's
//! two sides, then those pinned to one lane, then any others until four are left. Two bins can join only if their
//! webs are never live together and have no different pins. If a step fails, the copy stays and nothing changes.
//!
//! ```text
//! a, b = add ...            groups: {a, b}  {c}  {x, y, z}
//! c = rsq ...               x = a and y = b leave {ax, by, z}; z = c leaves {ax, by, cz}.
//! x, y, z = copy a, b, c    So `add` writes r0.xy and `rsq` writes r0.z, and no `mov` is left.
//! ```
//!
//! The copies that stand for phis go first, as those in a loop cost the most; then those that `gather` made.

use ferrofx_base::IdVec;
use smallvec::SmallVec;

use super::liveness::{List, Segments};
use super::{File, MachineCode, Move, Role, Var};

#[derive(Clone, Copy)]
pub(super) struct Web {
    /// The web that this one was joined to, or itself.
    parent: Var,
    pub group: Var,
    pub live: List,
    pub pin: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    webs: [Var; 4],
    len: u8,
}

impl Group {
    const EMPTY: Group = Group { webs: [Var(0); 4], len: 0 };

    pub(super) fn webs(&self) -> &[Var] {
        &self.webs[..usize::from(self.len)]
    }

    fn push(&mut self, web: Var) {
        self.webs[usize::from(self.len)] = web;
        self.len += 1;
    }
}

pub(super) struct Groups {
    pub segments: Segments,
    pub webs: IdVec<Var, Web>,
    pub groups: IdVec<Var, Group>,
}

/// The webs of two groups, sorted into bins that are each to become one web.
struct Plan {
    webs: SmallVec<[Var; 8]>,
    /// For the first web of each bin, a bit for each of its members; for the others, none.
    bins: [u8; 8],
}

impl Plan {
    fn bin_of(&self, web: Var) -> usize {
        let at = self.webs.iter().position(|&other| other == web).unwrap_or(0);
        self.bins.iter().position(|bin| bin >> at & 1 != 0).unwrap_or(0)
    }

    fn members(&self, bin: usize) -> impl Iterator<Item = Var> + Clone {
        let mut rest = self.bins[bin];
        std::iter::from_fn(move || {
            let at = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(self.webs[at])
        })
    }

    fn len(&self) -> usize {
        self.bins.iter().filter(|&&bin| bin != 0).count()
    }
}

impl Groups {
    pub(super) fn new<O, R>(code: &MachineCode<O, R>, segments: Segments, live: &[List]) -> Groups {
        let mut groups: IdVec<Var, Group> = vec![Group::EMPTY; code.vars.len()].into();
        let webs = code.vars.enumerate().zip(live).map(|((var, info), &live)| {
            if live != List::EMPTY {
                groups[info.leader].push(var);
            }
            Web { parent: var, group: info.leader, live, pin: info.pin }
        });
        let webs = webs.collect::<Vec<_>>().into();
        Groups { segments, webs, groups }
    }

    pub(super) fn web_of(&mut self, mut var: Var) -> Var {
        while self.webs[var].parent != var {
            let grandparent = self.webs[self.webs[var].parent].parent;
            self.webs[var].parent = grandparent;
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
            let first = self.web_of(first);
            let mut pairs: SmallVec<[(Var, Var); 4]> = SmallVec::new();
            pending.retain(|&mut (to, from)| {
                let pair = (self.web_of(to), self.web_of(from));
                let together = self.webs[pair.1].group == self.webs[first].group;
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
        let (to, from) = (self.webs[to].group, self.webs[from].group);
        let mut webs = SmallVec::from_slice(self.groups[to].webs());
        if from != to {
            webs.extend_from_slice(self.groups[from].webs());
        }
        let bins = std::array::from_fn(|at| if at < webs.len() { 1 << at } else { 0 });
        let mut plan = Plan { webs, bins };
        for &(to, from) in pairs {
            self.put_together(&mut plan, to, from)?;
        }
        let count = plan.webs.len();
        let every_pair = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        if plan.webs.iter().any(|&web| self.webs[web].pin.is_some()) {
            for (a, b) in every_pair.clone() {
                let (a, b) = (plan.webs[a], plan.webs[b]);
                if self.webs[a].pin.is_some() && self.webs[a].pin == self.webs[b].pin {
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
                let (a, b) = (&self.webs[a], &self.webs[b]);
                a.pin.zip(b.pin).is_some_and(|(a, b)| a != b) || self.segments.clash(a.live, b.live)
            })
        });
        if !clash {
            plan.bins[a] |= std::mem::take(&mut plan.bins[b]);
        }
        !clash
    }

    fn commit(&mut self, plan: &Plan) {
        let name = self.webs[plan.webs[0]].group;
        let other = self.webs[plan.webs[plan.webs.len() - 1]].group;
        self.groups[other] = Group::EMPTY;
        self.groups[name] = Group::EMPTY;
        for bin in 0..plan.webs.len() {
            let mut members = plan.members(bin);
            let Some(root) = members.next() else { continue };
            for member in members {
                let Web { live, pin, .. } = self.webs[member];
                self.webs[member].parent = root;
                let web = &mut self.webs[root];
                web.live = self.segments.join(web.live, live);
                web.pin = web.pin.or(pin);
            }
            self.webs[root].group = name;
            self.groups[name].push(root);
        }
    }
}
