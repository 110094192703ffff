//! Puts the nodes in slots and registers.
//!
//! A slot has one instruction for each pipe, and the two halves of a register are allocated apart. With eight slots and
//! six registers there is no room for a wrong guess, so this is a search: it fills slots with the longest chains first,
//! tries to allocate each order that fits, and goes back when that fails. A budget of steps bounds it.

use std::cmp::Reverse;

use ferrofx_d3d::sm1::{Opcode, RegisterFile};
use smallvec::SmallVec;

use super::machine::Machine;
use super::node::{Node, Pipe, Place};

pub(super) const PHASE_SLOTS: u32 = 8;
const REGISTERS: u8 = 6;
/// How many registers of one file a pair can read before `ps_1_4`.
const PAIR_PORTS: usize = 3;
const BUDGET: u32 = 4000;

/// A set of nodes.
type Set = u128;

fn members(set: Set) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

pub(super) struct Schedule {
    /// Each node, and whether it is issued with the one before.
    pub order: Vec<(usize, bool)>,
    /// By node.
    pub registers: Vec<u8>,
}

struct Search<'a> {
    nodes: &'a [Node],
    machine: Machine,
    /// For each node, those of which it reads each half.
    reads: Vec<[Set; 2]>,
    /// The slots of the longest chain that starts at each node, within its phase.
    heights: Vec<u32>,
    /// A node that another updates inherits its register.
    pins: Vec<Option<u8>>,
    order: Vec<(usize, bool)>,
    budget: u32,
}

/// The fewest slots that the longer phase could take.
pub(super) fn least_slots(nodes: &[Node], machine: Machine) -> u32 {
    let search = Search::new(nodes, machine);
    search.least_slots(search.arithmetic(true)).max(search.least_slots(search.arithmetic(false)))
}

pub(super) fn schedule(nodes: &[Node], machine: Machine) -> Option<Schedule> {
    let mut search = Search::new(nodes, machine);
    let registers = search.open_phase(true, 0)?;
    Some(Schedule { order: search.order, registers })
}

impl<'a> Search<'a> {
    fn new(nodes: &'a [Node], machine: Machine) -> Self {
        let mut reads = vec![[0; 2]; nodes.len()];
        let (mut heights, mut pins) =
            (vec![0; nodes.len()], Vec::from_iter(nodes.iter().map(|it| it.pin)));
        for (at, node) in nodes.iter().enumerate().rev() {
            heights[at] += machine.slots(node);
            for (input, half) in node.inputs() {
                reads[at][half as usize] |= 1 << input;
                if nodes[input].is_early == node.is_early {
                    heights[input] = heights[input].max(heights[at]);
                }
            }
            if let Some(updated) = node.updates {
                pins[updated] = pins[updated].or(pins[at]);
            }
        }
        Search { nodes, machine, reads, heights, pins, order: Vec::new(), budget: BUDGET }
    }

    fn set(&self, is_member: impl Fn(&Node) -> bool) -> Set {
        let found = self.nodes.iter().enumerate().filter(|(_, node)| is_member(node));
        found.fold(0, |set, (at, _)| set | 1 << at)
    }

    fn arithmetic(&self, is_early: bool) -> Set {
        self.set(|node| node.is_early == is_early && node.pipe.is_some())
    }

    fn least_slots(&self, pending: Set) -> u32 {
        let load = |pipe| {
            let nodes = members(pending).map(|at| &self.nodes[at]);
            let own = nodes.filter(|it| it.pipe == Some(pipe) || self.machine.slots(it) > 1);
            own.map(|it| self.machine.slots(it)).sum()
        };
        members(pending).map(|at| self.heights[at]).chain(Pipe::BOTH.map(load)).max().unwrap_or(0)
    }

    fn spend(&mut self) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        Some(())
    }

    fn open_phase(&mut self, is_early: bool, done: Set) -> Option<Vec<u8>> {
        let (start, fetches) =
            (self.order.len(), self.set(|it| it.is_early == is_early && it.pipe.is_none()));
        self.order.extend(members(fetches).map(|at| (at, false)));
        if self.machine.is_1_4() {
            // Dependent reads go first, as the others may overwrite their coordinates.
            let rank = |node: &Node| (node.opcode == Opcode::TexKill, node.inputs().count() == 0);
            self.order[start..].sort_by_key(|&(at, _)| rank(&self.nodes[at]));
        }
        let found = self.fill(is_early, self.arithmetic(is_early), done | fetches, 0);
        self.order.truncate(if found.is_some() { usize::MAX } else { start });
        found
    }

    /// Goes on from a phase of which `used` slots are full.
    fn fill(&mut self, is_early: bool, pending: Set, done: Set, used: u32) -> Option<Vec<u8>> {
        self.spend()?;
        if used + self.least_slots(pending) > PHASE_SLOTS || !self.has_room(done) {
            return None;
        } else if pending == 0 {
            return if is_early { self.open_phase(false, done) } else { self.allocate() };
        }
        let [colours, alphas] = Pipe::BOTH.map(|pipe| {
            let is_ready = |&at: &usize| {
                self.nodes[at].pipe == Some(pipe)
                    && (self.reads[at][0] | self.reads[at][1]) & !done == 0
            };
            let mut ready =
                SmallVec::<[_; 8]>::from_iter(members(pending).filter(is_ready).map(Some));
            ready.sort_by_key(|at| Reverse(at.map(|at| self.heights[at])));
            ready.push(None);
            ready
        });
        for &colour in &colours {
            for &alpha in &alphas {
                let Some(first) = colour.or(alpha) else { continue };
                let second = colour.and(alpha);
                if second.is_some_and(|second| !self.can_pair(first, second)) {
                    continue;
                }
                let (start, slot) = (self.order.len(), 1 << first | second.map_or(0, |it| 1 << it));
                self.order.extend([(first, false)].into_iter().chain(second.map(|it| (it, true))));
                let used = used + self.machine.slots(&self.nodes[first]);
                if let Some(found) = self.fill(is_early, pending & !slot, done | slot, used) {
                    return Some(found);
                }
                self.order.truncate(start);
            }
        }
        None
    }

    fn can_pair(&self, first: usize, second: usize) -> bool {
        let pair = [&self.nodes[first], &self.nodes[second]];
        let constants = pair.iter().flat_map(|it| &it.sources).filter_map(|it| match it.place {
            Place::Fixed(register) if register.file == RegisterFile::Constant => {
                Some(register.index)
            }
            _ => None,
        });
        let constants = constants.fold(0u32, |set, index| set | 1 << index).count_ones() as usize;
        self.machine.is_1_4()
            || constants <= PAIR_PORTS && pair.iter().all(|it| self.machine.slots(it) == 1)
    }

    /// Whether the values that are still needed could all be in registers.
    fn has_room(&self, done: Set) -> bool {
        Pipe::BOTH.into_iter().all(|half| {
            let waiting = (0..self.nodes.len()).filter(|at| done >> at & 1 == 0);
            let results = self.set(|it| it.is_root && it.pipe == Some(half));
            let live =
                done & waiting.fold(results, |live, at| live | self.reads[at][half as usize]);
            live.count_ones() <= REGISTERS.into()
                && members(live).filter(|&at| self.pins[at] == Some(0)).count() < 2
        })
    }

    fn allocate(&mut self) -> Option<Vec<u8>> {
        // A pair counts as two steps, as some translation layers run it so.
        let mut lives = vec![(0, [0; 2]); self.nodes.len()];
        for (time, &(at, _)) in self.order.iter().enumerate() {
            let node = &self.nodes[at];
            let is_arithmetic = |&(it, _): &(usize, bool)| self.nodes[it].pipe.is_some();
            let block_end = time + self.order[time..].iter().position(is_arithmetic).unwrap_or(0);
            let end = if node.is_root && node.pipe.is_some() { usize::MAX } else { block_end };
            lives[at] = (time, [end; 2]);
            for (input, half) in node.inputs() {
                // No texture instruction may write what `texkill` reads.
                let read = if node.opcode == Opcode::TexKill { block_end } else { time };
                let last = &mut lives[input].1[half as usize];
                *last = read.max(*last);
            }
        }
        let mut registers = self.pins.clone();
        self.assign(0, &lives, &mut registers)?;
        Some(registers.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// `lives` has the time at which each node is written, and those at which its halves are last read.
    fn assign(
        &mut self,
        time: usize,
        lives: &[(usize, [usize; 2])],
        registers: &mut [Option<u8>],
    ) -> Option<()> {
        let Some(&(at, is_second)) = self.order.get(time) else { return Some(()) };
        let (nodes, node) = (self.nodes, &self.nodes[at]);
        let partner = is_second.then(|| self.order[time - 1].0);
        if self.machine.is_1_4() && node.opcode == Opcode::TexKill {
            return self.assign(time + 1, lives, registers);
        } else if !self.has_ports(at, partner, registers) {
            return None;
        }
        // A pair that writes one register may become one instruction.
        let preferred = partner.and_then(|it| registers[it]);
        let choices =
            preferred.into_iter().chain((0..REGISTERS).filter(|&it| Some(it) != preferred));
        let required = [self.pins[at], node.updates.and_then(|it| registers[it])];
        for register in choices.filter(|&it| required.iter().flatten().all(|&own| own == it)) {
            let overlaps = |a: usize, b: usize, half: Pipe| {
                lives[a].0 < lives[b].0 && lives[b].0 < lives[a].1[half as usize]
            };
            let is_clobbered = (0..nodes.len())
                .filter(|&it| it != at && registers[it] == Some(register))
                .any(|other| {
                    let mut halves = Pipe::BOTH
                        .into_iter()
                        .filter(|&half| node.writes(half) && nodes[other].writes(half));
                    halves.any(|half| overlaps(at, other, half) || overlaps(other, at, half))
                });
            let is_macro = self.machine.slots(node) > 1;
            if is_clobbered
                || is_macro && node.inputs().any(|(input, _)| registers[input] == Some(register))
            {
                continue;
            }
            registers[at] = Some(register);
            if self.assign(time + 1, lives, registers).is_some() {
                return Some(());
            }
            registers[at] = self.pins[at];
            self.spend()?;
        }
        None
    }

    /// Whether a node, with the one that it is paired with, reads few enough `t#` registers.
    fn has_ports(&self, node: usize, partner: Option<usize>, registers: &[Option<u8>]) -> bool {
        let stages = |node: usize| {
            let read = self.nodes[node].inputs().filter_map(|(input, _)| registers[input]);
            read.filter(|&it| it >= self.machine.stage_register(0))
                .fold(0u8, |set, it| set | 1 << it)
        };
        let (own, both) = (stages(node), stages(node) | partner.map_or(0, stages));
        self.machine.is_1_4()
            || both.count_ones() as usize <= PAIR_PORTS
                && (self.machine.minor > 1 || own.count_ones() <= 2)
    }
}
