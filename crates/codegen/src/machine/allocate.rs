//! Packs groups of live lanes into registers, and rewrites the code to name them.
//!
//! This is a linear scan over lanes, with no spilling, as the machines have no memory to spill to. `gather` first adds
//! a copy wherever one source reads variables that different instructions set. `liveness` finds the segments of code
//! in which each variable is live, and `coalesce` joins variables into webs, which share a lane, and webs into
//! groups, which share a register.
//!
//! The scan then meets each group at its first write, and gives it the first register that has a lane for each of its
//! webs. A lane will do if its segments so far do not overlap the web's, so a short value fits in a hole of a long
//! one. A pinned web takes only its own lane. Last, each instruction's places move to the lanes of their results,
//! and `moves` turns the copies that are left into `mov`s.
//!
//! ```text
//! a, b = mul v0.xy, c0.xy     {a, b} takes r0.xy               mul r0.xy, v0.xy, c0.xy
//! c = rcp a                   a is dead, so c takes its lane   rcp r0.x, r0.x
//! o0.x = add b, c                                              add o0.x, r0.y, r0.x
//! ```

use ferrofx_base::limits::LIVE_AT_BRANCHES;
use ferrofx_base::{Code, Diagnostic, IdVec, Span};
use ferrofx_ir::Mask;

use super::coalesce::Groups;
use super::gather::gather;
use super::liveness::{List, Segments, live_ranges};
use super::moves::Sequencer;
use super::{File, MachineCode, Node, Role, Var, places_where};

/// Returns the number of registers, or the error `too_many` if that is more than `limit`.
pub(crate) fn allocate<O: Copy, R>(
    code: &mut MachineCode<O, R>,
    limit: u32,
    entry: Span,
    too_many: impl Fn() -> Diagnostic,
) -> Result<u32, Diagnostic> {
    gather(code);
    let (segments, live) = live_ranges(code).ok_or_else(|| {
        let message = format!(
            "the values that are live at branches add up past the limit of {LIVE_AT_BRANCHES}"
        );
        Diagnostic::error(Code::PastLimit, entry, message)
    })?;
    let mut groups = Groups::new(code, segments, &live);
    groups.coalesce(code);
    let (homes, registers) = assign(code, &mut groups, limit).ok_or_else(&too_many)?;
    if registers.iter().any(|register| register.class != 0) {
        code.classes = registers.iter().map(|register| register.class).collect();
    }
    if code.trace.is_some() {
        super::trace::resolve(code, &homes);
    }
    let count = rewrite(code, &homes, registers.len() as u32);
    (count <= limit).then_some(count).ok_or_else(too_many)
}

/// Gives each group, in the order of their beginnings, the first register in which it fits.
fn assign<O: Copy, R>(
    code: &MachineCode<O, R>,
    groups: &mut Groups,
    limit: u32,
) -> Option<(IdVec<Var, Var>, Vec<Register>)> {
    const UNASSIGNED: Var = Var(u32::MAX);
    let mut homes: IdVec<Var, Var> = vec![UNASSIGNED; code.vars.len()].into();
    let mut registers: Vec<Register> = Vec::with_capacity(16);
    let rivals = rivals(code, groups);
    for (at, node) in (0..).zip(&code.nodes) {
        code.for_each_write(node, |var| {
            let web = groups.web_of(var);
            if homes[web] == UNASSIGNED {
                let name = groups.webs[web].group;
                let group = groups.groups[name];
                let own = &rivals[rivals.partition_point(|rival| rival.0 < name)..];
                let own = own.iter().take_while(|rival| rival.0 == name);
                let is_shunned = |register| {
                    own.clone().any(|rival| homes[rival.1].register() as usize == register)
                };
                let (now, class) = (at * 2 + 1, code.vars[var].class);
                let (register, lanes) =
                    find_room(groups, group.webs(), class, &mut registers, now, is_shunned);
                for (&web, lane) in group.webs().iter().zip(lanes) {
                    let live = groups
                        .segments
                        .join(registers[register].lists[lane], groups.webs[web].live);
                    registers[register].set(lane, live, &groups.segments);
                    homes[web] = Var((register * 4 + lane) as u32);
                }
            }
            homes[var] = homes[web];
        });
        if registers.len() > limit as usize {
            return None;
        }
    }
    Some((homes, registers))
}

/// Pairs of a group and a web that would rather not share a register, in order. See [`Node::apart`].
fn rivals<O: Copy, R>(code: &MachineCode<O, R>, groups: &mut Groups) -> Vec<(Var, Var)> {
    let mut rivals = Vec::new();
    for node in code.nodes.iter().filter(|node| node.apart != 0) {
        let Some(result) = node.vars().next() else { continue };
        for (index, source) in code.sources_of(node).iter().enumerate() {
            if node.apart >> index & 1 != 0 && source.file == File::Temp {
                let read = Var(source.lanes[super::first_place(source.read(node.mask))]);
                let [a, b] = [result, read].map(|var| groups.web_of(var));
                rivals.extend([(groups.webs[a].group, b), (groups.webs[b].group, a)]);
            }
        }
    }
    rivals.sort_unstable();
    rivals
}

/// What has been given the lanes of one register, from now on.
#[derive(Clone, Copy)]
struct Register {
    lists: [List; 4],
    /// The bounds of the first segment of each list.
    starts: [u32; 4],
    ends: [u32; 4],
    class: u8,
}

impl Register {
    const FREE: Register =
        Register { lists: [List::EMPTY; 4], starts: [u32::MAX; 4], ends: [u32::MAX; 4], class: 0 };

    fn set(&mut self, lane: usize, list: List, segments: &Segments) {
        (self.lists[lane], (self.starts[lane], self.ends[lane])) = (list, segments.bounds(list));
    }

    /// Forgets what is over by `now`. Returns the lanes that are free now, and those that stay free.
    #[inline]
    fn advance(&mut self, now: u32, segments: &Segments) -> (Mask, Mask) {
        let (mut free, mut idle) = (Mask::NONE, Mask::NONE);
        for lane in 0..4 {
            if self.ends[lane] <= now {
                self.set(lane, segments.after(self.lists[lane], now), segments);
            }
            free.0 |= u8::from(self.starts[lane] > now) << lane;
            idle.0 |= u8::from(self.starts[lane] == u32::MAX) << lane;
        }
        (free, idle)
    }
}

fn find_room(
    groups: &Groups,
    webs: &[Var],
    class: u8,
    registers: &mut Vec<Register>,
    now: u32,
    is_shunned: impl Fn(usize) -> bool,
) -> (usize, [usize; 4]) {
    let (segments, mut lanes) = (&groups.segments, [0; 4]);
    let needed =
        webs.iter().filter(|&&web| segments.bounds(groups.webs[web].live).0 <= now).count();
    let is_pinned = webs.iter().any(|&web| groups.webs[web].pin.is_some());
    for number in 0.. {
        if number == registers.len() {
            registers.push(Register { class, ..Register::FREE });
        }
        let register = &mut registers[number];
        let (free, idle) = register.advance(now, segments);
        if free.count() < needed || register.class != class || is_shunned(number) {
            continue;
        }
        if free == idle && idle.count() >= webs.len() && !is_pinned {
            lanes.iter_mut().zip(idle.iter()).for_each(|(lane, idle)| *lane = idle);
            return (number, lanes);
        }
        let mut choices = [Mask::NONE; 4];
        let each_fits = webs.iter().zip(&mut choices).all(|(&web, choice)| {
            let web = &groups.webs[web];
            let allowed = web.pin.map_or(Mask::ALL, |lane| Mask::lane(lane.into()));
            let starts_now = segments.bounds(web.live).0 <= now;
            let open = allowed & !idle & if starts_now { free } else { Mask::ALL };
            *choice = allowed & idle
                | places_where(open, |lane| !segments.clash(register.lists[lane], web.live));
            !choice.is_empty()
        });
        if each_fits && choose(&choices[..webs.len()], Mask::ALL, &mut lanes) {
            return (number, lanes);
        }
    }
    unreachable!("any group fits in a new register")
}

/// Picks a different one of the `free` lanes from each of up to four `choices`.
fn choose(choices: &[Mask], free: Mask, lanes: &mut [usize]) -> bool {
    let Some((&first, rest)) = choices.split_first() else { return true };
    (first & free).iter().any(|lane| {
        lanes[0] = lane;
        choose(rest, free & !Mask::lane(lane), &mut lanes[1..])
    })
}

/// Returns the number of registers, with those that cycles of moves need.
fn rewrite<O: Copy, R>(code: &mut MachineCode<O, R>, homes: &IdVec<Var, Var>, count: u32) -> u32 {
    for address in code.addresses.iter_mut() {
        address.relative = address.relative.map(|var| var.map(|var| homes[var]));
    }
    let room = Vec::with_capacity(code.nodes.len() + 8);
    let mut sequencer = Sequencer::new(count);
    for node in std::mem::replace(&mut code.nodes, room) {
        if node.role == Role::Copy {
            let first = code.nodes.len();
            sequencer.expand(code, node.span(), homes);
            code.nodes[first..].iter_mut().for_each(|made| made.origin = node.origin);
        } else {
            let node = place(code, node, homes);
            code.nodes.push(node);
        }
    }
    sequencer.registers()
}

/// Moves each result, and the places that feed it, to its lane.
fn place<O: Copy, R>(
    code: &mut MachineCode<O, R>,
    node: Node<O>,
    homes: &IdVec<Var, Var>,
) -> Node<O> {
    let mut placed = node;
    let mut lane_of = [0, 1, 2, 3];
    if node.target.is_none() {
        placed.mask = Mask::NONE;
        for at in node.mask.iter() {
            let home = homes[node.results[at]];
            lane_of[at] = home.lane();
            placed.mask |= Mask::lane(home.lane());
            placed.results[home.lane()] = home;
        }
    }
    for source in &mut code.sources[node.span()] {
        let lanes = source.lanes;
        for at in source.read(node.mask).iter() {
            let lane = if source.file == File::Temp { homes[Var(lanes[at])].0 } else { lanes[at] };
            source.lanes[if source.follows() { lane_of[at] } else { at }] = lane;
        }
    }
    placed
}
