//! Chooses lanes for `ps_2_0` and `ps_2_b`, so that their eight swizzles mostly suffice.
//!
//! Vectors are pinned here. Scalars stay free, as any lane can be replicated. What still lacks a
//! swizzle is split when it is written.

use ferrofx_base::IdVec;
use ferrofx_d3d::sm1::Swizzle;
use ferrofx_ir::Mask;

use super::code::{MachineCode, Node, ps_2_0_swizzle, setters};
use crate::machine::{File, Fit, Source, Var, first_place, places_where};

pub(super) fn pin_lanes(code: &mut MachineCode) {
    let mut pass = Pinner { wishes: Wishes::new(code, false).0, setters: setters(code), code };
    for at in 0..pass.code.nodes.len() {
        let node = pass.code.nodes[at];
        let is_free = node.vars().all(|var| pass.code.vars[var].pin.is_none());
        if node.vars().count() > 1 && is_free {
            let lanes = pass.best_lanes(&node);
            pass.place(at, lanes);
        }
        let node = pass.code.nodes[at];
        for index in node.span() {
            let source = pass.code.sources[index];
            if pass.needs_copy(&source, source.read(node.mask)) {
                pass.code.sources[index].fit = Fit::InPlace;
            }
        }
    }
}

pub(super) fn is_splat(source: &Source, places: Mask) -> bool {
    places.iter().all(|at| source.lanes[at] == source.lanes[first_place(places)])
}

/// The lane in which each variable would need no swizzle, by its last reader that cares.
pub(super) struct Wishes(IdVec<Var, Option<Wish>>);

#[derive(Clone, Copy)]
struct Wish {
    lane: u8,
    /// Whether any other lane costs a move for certain.
    is_firm: bool,
}

impl Wishes {
    /// With `has_swizzles`, only a source that takes no swizzle at all cares.
    pub(super) fn new(code: &MachineCode, has_swizzles: bool) -> Wishes {
        let mut wishes: IdVec<Var, Option<Wish>> = vec![None; code.vars.len()].into();
        let cares = |source: &&Source| {
            source.file == File::Temp && (source.fit == Fit::InPlace || !has_swizzles)
        };
        for node in code.nodes.iter().rev() {
            for source in code.sources_of(node).iter().filter(cares) {
                let places = source.read(node.mask);
                for place in places.iter().filter(|_| !is_splat(source, places)) {
                    let wish = match source.follows() {
                        true => {
                            wishes[node.results[place]].map(|wish| Wish { is_firm: false, ..wish })
                        }
                        false => {
                            Some(Wish { lane: place as u8, is_firm: source.fit == Fit::InPlace })
                        }
                    };
                    let var = Var(source.lanes[place]);
                    wishes[var] = wishes[var]
                        .filter(|old| old.is_firm)
                        .or(wish.filter(|new| new.is_firm))
                        .or(wishes[var])
                        .or(wish);
                }
            }
        }
        Wishes(wishes)
    }

    /// Whether all the results of `node` can have their wishes in one register.
    pub(super) fn agree(&self, node: &Node) -> bool {
        let mut lanes =
            node.vars().filter_map(|var| self.0[var]).map(|wish| Mask::lane(wish.lane.into()));
        lanes
            .try_fold(Mask::NONE, |taken, lane| (taken & lane).is_empty().then_some(taken | lane))
            .is_some()
    }
}

/// The largest part of `places` in which one swizzle reads `lanes`.
pub(super) fn widest_swizzle(places: Mask, lanes: [u32; 4]) -> Mask {
    let reach =
        |swizzle: Swizzle| places_where(places, |at| u32::from(swizzle.lane(at)) == lanes[at] & 3);
    Swizzle::PS_2_0.into_iter().map(reach).max_by_key(|mask| mask.count()).unwrap_or(places)
}

struct Pinner<'a> {
    code: &'a mut MachineCode,
    wishes: IdVec<Var, Option<Wish>>,
    setters: IdVec<Var, Option<(u32, u8)>>,
}

impl Pinner<'_> {
    fn setter(&self, source: &Source, place: usize) -> Option<u32> {
        self.setters[Var(source.lanes[place])].map(|setter| setter.0)
    }

    /// The lanes that `source` reads, if they lie in one register already.
    fn known_lanes(&self, source: &Source, places: Mask) -> Option<[u32; 4]> {
        let mut lanes = source.lanes;
        for place in places.iter().filter(|_| source.file == File::Temp) {
            let together = self.setter(source, place) == self.setter(source, first_place(places));
            lanes[place] = self.code.vars[Var(lanes[place])].pin.filter(|_| together)?.into();
        }
        Some(lanes)
    }

    fn needs_copy(&self, source: &Source, places: Mask) -> bool {
        source.file == File::Temp
            && !is_splat(source, places)
            && self
                .known_lanes(source, places)
                .is_none_or(|lanes| !source.follows() && ps_2_0_swizzle(places, lanes).is_none())
    }

    /// For each place of `node`, the lane that costs the fewest extra instructions.
    fn best_lanes(&self, node: &Node) -> [usize; 4] {
        let mut best = ([0, 1, 2, 3], u32::MAX);
        for lanes in ORDERS {
            let spare = (!node.mask).iter().map(|place| lanes[place]);
            if spare.is_sorted() {
                let cost = self.cost(node, lanes);
                if cost < best.1 {
                    best = (lanes, cost);
                }
                if cost == 0 {
                    break;
                }
            }
        }
        best.0
    }

    /// In half instructions.
    fn cost(&self, node: &Node, lanes: [usize; 4]) -> u32 {
        let unmet = node.mask.iter().filter_map(|place| {
            self.wishes[node.results[place]].filter(|wish| usize::from(wish.lane) != lanes[place])
        });
        let firm = unmet.clone().filter(|wish| wish.is_firm).count() as u32;
        let mut cost = u32::from(unmet.count() > 0) + 2 * firm;
        let moved =
            node.mask.iter().fold(Mask::NONE, |mask, place| mask | Mask::lane(lanes[place]));
        for source in self.code.sources_of(node) {
            if !source.follows() || source.file == File::Literal || is_splat(source, node.mask) {
                continue;
            }
            let Some(known) = self.known_lanes(source, node.mask) else {
                let pin = |place: usize| self.code.vars[Var(source.lanes[place])].pin;
                cost += node
                    .mask
                    .iter()
                    .filter(|&at| pin(at).is_some_and(|pin| usize::from(pin) != lanes[at]))
                    .count() as u32;
                continue;
            };
            let (mut read, mut rest) = ([0; 4], moved);
            node.mask.iter().for_each(|place| read[lanes[place]] = known[place]);
            rest = rest & !widest_swizzle(rest, read);
            while !rest.is_empty() {
                (rest, cost) = (rest & !widest_swizzle(rest, read), cost + 2);
            }
        }
        cost
    }

    fn place(&mut self, at: usize, lanes: [usize; 4]) {
        let (old, node) = (self.code.nodes[at], &mut self.code.nodes[at]);
        node.mask = Mask::NONE;
        for place in old.mask.iter() {
            node.mask |= Mask::lane(lanes[place]);
            node.results[lanes[place]] = old.results[place];
        }
        let (mask, results) = (node.mask, node.results);
        for source in self.code.sources[old.span()].iter_mut().filter(|source| source.follows()) {
            let before = source.lanes;
            old.mask.iter().for_each(|place| source.lanes[lanes[place]] = before[place]);
        }
        self.code.pin(results, mask);
    }
}

/// Every order of four lanes, starting with the plain one.
const ORDERS: [[usize; 4]; 24] = {
    let mut orders = [[0; 4]; 24];
    let (mut code, mut count) = (0, 0);
    while code < 256 {
        let order = [code >> 6, code >> 4 & 3, code >> 2 & 3, code & 3];
        if 1 << order[0] | 1 << order[1] | 1 << order[2] | 1 << order[3] == 15 {
            orders[count] = order;
            count += 1;
        }
        code += 1;
    }
    orders
};
