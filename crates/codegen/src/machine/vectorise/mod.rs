//! Merges instructions that do the same thing to different lanes.
//!
//! It is one walk forwards. Each node gets a key from its opcode, its target and the files of its sources, and looks
//! among the last [`WINDOW`] candidates for one with the same key and enough free places. A merged source must lie in
//! one register, so `families` forecasts which variables will share one, and prices each pairing by the moves that
//! it could cause. The cheapest wins. The sources of a commutative operation are tried both ways round.
//!
//! The two nodes must then meet. The later goes up to the earlier, taking along up to [`HOISTED`] nodes that it
//! depends on, or else the earlier comes down, if nothing between reads it. `order` makes such a move cost constant
//! time. A candidate is forgotten at the end of its arm.
//!
//! ```text
//! s = rcp v1.x              s = rcp v1.x
//! a = mul v0.x, s           t = rcp v1.y              hoisted, as `b` needs it
//! t = rcp v1.y              a, b = mul v0.xy, (s, t)  `s` and `t` will share a register
//! b = mul v0.y, t
//! ```

mod families;
mod order;

use std::hash::{BuildHasher, Hash};

use ferrofx_base::IdVec;
use ferrofx_ir::Mask;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use self::families::Families;
use self::order::Order;
use super::{File, MachineCode, Node, Role, Rules, Source, Var, first_place};

/// How many earlier nodes with room are tried.
const WINDOW: usize = 24;
/// How many nodes may move up to let one merge.
const HOISTED: usize = 4;

type Hoisted = SmallVec<[usize; HOISTED]>;

/// `accepts` may refuse a merged node, which it is shown with its sources.
pub(crate) fn vectorise<O: Copy + Eq + Hash, R>(
    code: &mut MachineCode<O, R>,
    accepts: impl Fn(&Node<O>, &[Source]) -> bool,
) {
    let keys: Vec<u32> = code.nodes.iter().map(|node| key(code, node)).collect();
    if !has_repeat(&keys) {
        return;
    }
    let mut pass = Vectoriser {
        families: Families::new(code),
        order: Order::new(code.nodes.len()),
        uses: vec![Use::default(); code.vars.len()].into(),
        candidates: Vec::with_capacity(64),
        block_start: 0,
        last_effect: 0,
        merged_any: false,
        accepts,
        code,
    };
    pass.run(&keys);
    if pass.merged_any {
        let nodes = pass.order.iter().map(|at| pass.code.nodes[at]);
        let mut ordered = Vec::with_capacity(pass.code.nodes.len());
        ordered.extend(nodes.filter(|node| node.role != Role::Removed));
        code.nodes = ordered;
    }
}

/// A number that is the same for any two nodes that could merge; 0 for a node that cannot.
fn key<O: Copy + Hash, R>(code: &MachineCode<O, R>, node: &Node<O>) -> u32 {
    if !node.rules.contains(Rules::MERGES) || node.mask == Mask::ALL {
        return 0;
    }
    let files = code.sources_of(node).iter().fold(0u32, |sum, source| {
        let file = match source.file {
            File::Temp => 0,
            File::Literal => 1,
            File::Fixed(address) => address.0 + 2,
        };
        sum.wrapping_add(file << 4 | u32::from(source.modifier.bits()))
    });
    FxBuildHasher.hash_one((node.op, node.target.map_or(u32::MAX, |target| target.0), files)) as u32
        | 1
}

/// False if no two nodes have one key, as in many short shaders.
fn has_repeat(keys: &[u32]) -> bool {
    let repeats = |(at, key): (usize, &u32)| *key != 0 && keys[..at].contains(key);
    keys.len() > 2 * WINDOW || keys.iter().enumerate().any(repeats)
}

#[derive(Clone, Copy, Default)]
struct Use {
    /// The last node so far that sets the variable, and the last two that read it.
    setter: u32,
    reader: u32,
    earlier_reader: u32,
    /// The variable that a copy moves it to.
    successor: Option<Var>,
}

#[derive(Clone, Copy)]
struct Candidate {
    node: u32,
    key: u32,
    mask: Mask,
}

/// How two nodes come together.
enum Meeting {
    /// The later goes up to the earlier, after these nodes that it depends on.
    Up(Hoisted),
    Down,
}

struct Match<O> {
    candidate: usize,
    cost: u32,
    meeting: Meeting,
    node: Node<O>,
    sources: [Source; 4],
}

struct Vectoriser<'a, O, R, A> {
    code: &'a mut MachineCode<O, R>,
    accepts: A,
    families: Families,
    order: Order,
    uses: IdVec<Var, Use>,
    /// Nodes that may take more lanes or that write a target, in the arms that are open.
    candidates: Vec<Candidate>,
    /// The ranks of the last marker of control flow, and of that or the last effect.
    block_start: u64,
    last_effect: u64,
    merged_any: bool,
}

impl<O: Copy + Eq, R, A: Fn(&Node<O>, &[Source]) -> bool> Vectoriser<'_, O, R, A> {
    fn run(&mut self, keys: &[u32]) {
        for step in &self.code.moves {
            if let Some(from) = step.from.filter(|from| from.file == File::Temp) {
                self.uses[Var(from.lane)].successor = Some(step.to);
            }
        }
        let mut arm_starts = Vec::new();
        for (at, &key) in keys.iter().enumerate() {
            let node = &self.code.nodes[at];
            let (role, rules, has_target) = (node.role, node.rules, node.target.is_some());
            let candidate = Candidate { node: at as u32, key, mask: node.mask };
            let mut ready = 0;
            self.code.for_each_read(node, |var| {
                ready = ready.max(self.order.note_read(self.uses[var].setter as usize));
                let used = &mut self.uses[var];
                if used.reader != at as u32 {
                    used.earlier_reader = std::mem::replace(&mut used.reader, at as u32);
                }
            });
            self.code.for_each_write(node, |var| self.uses[var].setter = at as u32);
            if key != 0 || has_target {
                self.merge_or_keep(candidate, ready);
            }
            if role != Role::Compute {
                self.pass_control(at, role, &mut arm_starts);
            } else if rules.contains(Rules::EFFECT) {
                self.last_effect = self.order.rank(at);
            }
        }
    }

    fn pass_control(&mut self, at: usize, role: Role, arm_starts: &mut Vec<usize>) {
        (self.block_start, self.last_effect) = (self.order.rank(at), self.order.rank(at));
        match role {
            Role::If | Role::Loop | Role::Switch => arm_starts.push(self.candidates.len()),
            Role::Else | Role::Case => {
                self.candidates.truncate(arm_starts.last().copied().unwrap_or(0))
            }
            Role::EndIf | Role::EndLoop | Role::EndSwitch => {
                self.candidates.truncate(arm_starts.pop().unwrap_or(0))
            }
            _ => {}
        }
    }

    /// `ready` is the rank of the last node that `new` depends on.
    fn merge_or_keep(&mut self, new: Candidate, ready: u64) {
        let later = &self.code.nodes[new.node as usize];
        let (mut best, room): (Option<Match<O>>, _) = (None, 4 - new.mask.count());
        let first = self.candidates.len().saturating_sub(WINDOW);
        for (candidate, old) in self.candidates[first..].iter().enumerate().rev() {
            let overwrites = later.target.is_some()
                && self.code.nodes[old.node as usize].target == later.target
                && !(old.mask & new.mask).is_empty();
            if overwrites || new.key == 0 {
                break;
            }
            if old.key == new.key && old.mask.count() <= room {
                let limit = best.as_ref().map_or(u32::MAX, |best| best.cost);
                best = self.try_match(first + candidate, new.node as usize, ready, limit).or(best);
                if best.as_ref().is_some_and(|best| best.cost == 0) {
                    break;
                }
            }
        }
        match best {
            Some(found) => self.merge(found, new.node as usize),
            None => self.candidates.push(new),
        }
    }

    /// A way to merge that costs less than `limit`.
    fn try_match(&self, candidate: usize, at: usize, ready: u64, limit: u32) -> Option<Match<O>> {
        let other = self.candidates[candidate].node as usize;
        let (earlier, later) = (&self.code.nodes[other], &self.code.nodes[at]);
        if self.order.rank(other) == ready
            || earlier.op != later.op
            || earlier.target != later.target
        {
            return None;
        }
        let (cost, swapped) = self.pairing(earlier, later).filter(|&(cost, _)| cost < limit)?;
        let meeting = self.meeting(other, at, ready)?;
        let (node, sources) = self.merged(earlier, later, swapped);
        (self.accepts)(&node, &sources[..node.span().len()]).then_some(Match {
            candidate,
            cost,
            meeting,
            node,
            sources,
        })
    }

    /// The cheaper way to pair the sources of two nodes, and whether it swaps the first two of `later`.
    fn pairing(&self, earlier: &Node<O>, later: &Node<O>) -> Option<(u32, bool)> {
        let (first, second) = (first_place(earlier.mask), first_place(later.mask));
        if earlier.target.is_none() {
            self.families.cost(earlier.results[first], later.results[second])?;
        }
        let (ours, theirs) = (self.code.sources_of(earlier), self.code.sources_of(later));
        let cost = |swapped: bool| {
            let mut total = 0;
            for (at, a) in ours.iter().enumerate() {
                let b = &theirs[partner(at, swapped)];
                if a.file != b.file || a.modifier != b.modifier {
                    return None;
                }
                if a.file == File::Temp {
                    total += self.families.cost(Var(a.lanes[first]), Var(b.lanes[second]))?;
                }
            }
            Some((total, swapped))
        };
        match cost(false) {
            straight @ Some((0, _)) => straight,
            straight if later.rules.contains(Rules::COMMUTES) => {
                straight.into_iter().chain(cost(true)).min()
            }
            straight => straight,
        }
    }

    fn meeting(&self, earlier: usize, later: usize, ready: u64) -> Option<Meeting> {
        let (rank, node) = (self.order.rank(earlier), &self.code.nodes[later]);
        if node.target.is_some() && rank < self.last_effect {
            return None;
        }
        // A counter's next value can take the place of its last only once that is no longer read.
        let mut successors = node.vars().filter_map(|var| self.uses[var].successor);
        let is_too_soon = successors.any(|var| {
            let readers =
                [self.uses[var].reader, self.uses[var].earlier_reader].map(|at| at as usize);
            readers.into_iter().any(|at| at != later && self.order.rank(at) > rank)
        });
        let mut hoisted = Hoisted::new();
        if ready < rank && !is_too_soon {
            return Some(Meeting::Up(hoisted));
        }
        if rank < self.block_start {
            return None;
        }
        if !self.order.is_read(earlier) && node.target.is_none() {
            return Some(Meeting::Down);
        }
        let has_gap = self.order.gap_before(earlier) >> HOISTED > 1;
        (has_gap && !is_too_soon && self.hoist(later, earlier, &mut hoisted, HOISTED))
            .then_some(Meeting::Up(hoisted))
    }

    /// Lists, in order, what must go before `anchor` for `at` to stand there. False if that cannot be.
    fn hoist(&self, at: usize, anchor: usize, hoisted: &mut Hoisted, depth: usize) -> bool {
        let rank = self.order.rank(anchor);
        let mut possible = true;
        self.code.for_each_read(&self.code.nodes[at], |var| {
            let setter = self.uses[var].setter as usize;
            if !possible || self.order.rank(setter) < rank || hoisted.contains(&setter) {
                return;
            }
            let node = &self.code.nodes[setter];
            let fence =
                if node.rules.contains(Rules::READS) { self.last_effect } else { self.block_start };
            possible = setter != anchor
                && depth > 0
                && fence < rank
                && !node.rules.contains(Rules::EFFECT)
                && self.hoist(setter, anchor, hoisted, depth - 1)
                && hoisted.len() < HOISTED;
            if possible {
                hoisted.push(setter);
            }
        });
        possible
    }

    fn merged(&self, earlier: &Node<O>, later: &Node<O>, swapped: bool) -> (Node<O>, [Source; 4]) {
        let (old, added) = (self.code.sources_of(earlier), self.code.sources_of(later));
        let (mut node, mut sources) = (*earlier, [old[0]; 4]);
        sources[..old.len()].copy_from_slice(old);
        for from in later.mask.iter() {
            let to = if node.target.is_some() { from } else { first_place(!node.mask) };
            node.mask |= Mask::lane(to);
            node.results[to] = later.results[from];
            for (at, source) in sources[..old.len()].iter_mut().enumerate() {
                source.lanes[to] = added[partner(at, swapped)].lanes[from];
            }
        }
        (node, sources)
    }

    fn merge(&mut self, Match { candidate, meeting, node, sources, .. }: Match<O>, later: usize) {
        let Candidate { node: earlier, mask, .. } = self.candidates[candidate];
        let (earlier, sources) = (earlier as usize, &sources[..node.span().len()]);
        let (old, new) = (first_place(mask), first_place(node.mask & !mask));
        for source in sources.iter().filter(|source| source.file == File::Temp) {
            self.families.unite(Var(source.lanes[old]), Var(source.lanes[new]));
        }
        if node.target.is_none() {
            self.families.unite(node.results[old], node.results[new]);
        }
        self.code.sources[node.span()].copy_from_slice(sources);
        let (kept, removed) = match meeting {
            Meeting::Up(hoisted) => {
                hoisted.into_iter().for_each(|moved| self.order.move_before(moved, earlier));
                (earlier, later)
            }
            Meeting::Down => (later, earlier),
        };
        self.code.nodes[kept] = node;
        self.code.nodes[removed].role = Role::Removed;
        node.vars().for_each(|var| self.uses[var].setter = kept as u32);
        let candidate = &mut self.candidates[candidate];
        (candidate.node, candidate.mask, self.merged_any) = (kept as u32, node.mask, true);
    }
}

/// The source that is paired with source `at`.
fn partner(at: usize, swapped: bool) -> usize {
    if swapped && at < 2 { at ^ 1 } else { at }
}
