//! An instruction reads one constant register and one input register. This copies the others to temporaries.

use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::Mask;
use smallvec::SmallVec;

use super::code::{FixedRegister, MachineCode, Node, Sm1Target, node, ps_2_0_swizzle};
use super::literals::{Request, fit_together};
use super::swizzles::is_splat;
use crate::machine::{File, Modifier, Role, Source, Var, first_place, places_where};

/// How many copies are kept for later instructions. Each may hold a register.
#[derive(Clone, Copy)]
pub(super) struct Reuse(pub usize);

/// How many later instructions have a say in which of two registers is copied.
const LOOKAHEAD: usize = 12;

struct Copied {
    node: usize,
    file: File,
    places: Mask,
    lanes: [u32; 4],
    vars: [Var; 4],
}

pub(super) fn legalise(code: &mut MachineCode, target: Sm1Target, reuse: Reuse) {
    let room = Vec::with_capacity(code.nodes.len() * 5 / 4);
    let nodes = std::mem::replace(&mut code.nodes, room);
    let mut pass = Legaliser { code, target, reuse, copies: Vec::new() };
    for (at, &node) in nodes.iter().enumerate() {
        let ahead = &nodes[at + 1..nodes.len().min(at + 1 + LOOKAHEAD)];
        if node.role != Role::Copy {
            while let Some(index) = pass.offender(&node, ahead) {
                pass.copy(&node, node.span().start + index);
            }
        }
        if !matches!(node.role, Role::Compute | Role::Copy | Role::If | Role::Loop) {
            pass.copies.clear();
        }
        pass.code.nodes.push(node);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReadPort {
    Constant,
    Input,
}

struct Legaliser<'a> {
    code: &'a mut MachineCode,
    target: Sm1Target,
    reuse: Reuse,
    copies: Vec<Copied>,
}

impl Legaliser<'_> {
    fn port(&self, source: &Source) -> Option<ReadPort> {
        match source.file {
            File::Temp => None,
            File::Literal => Some(ReadPort::Constant),
            File::Fixed(id) => match self.code.addresses[id].register {
                FixedRegister::Input(_) => Some(ReadPort::Input),
                place => place.is_constant().then_some(ReadPort::Constant),
            },
        }
    }

    /// A source that must go through a temporary.
    fn offender(&self, node: &Node, ahead: &[Node]) -> Option<usize> {
        let sources = self.code.sources_of(node);
        let has_swizzles = self.target.capabilities.arbitrary_swizzles;
        let lacks_swizzle = |source: &Source| {
            matches!(source.file, File::Fixed(_))
                && ps_2_0_swizzle(source.places, source.lanes).is_none()
        };
        if let Some(index) =
            sources.iter().position(|source| !has_swizzles && lacks_swizzle(source))
        {
            return Some(index);
        }
        if sources.iter().filter(|source| source.file != File::Temp).count() < 2 {
            return None;
        }
        [ReadPort::Constant, ReadPort::Input].into_iter().find_map(|port| {
            let users: SmallVec<[usize; 4]> = (0..sources.len())
                .filter(|&index| self.port(&sources[index]) == Some(port))
                .collect();
            let worth = |&index: &usize| {
                let (source, places) = (&sources[index], sources[index].read(node.mask));
                let company =
                    users.iter().filter(|&&other| sources[other].file == source.file).count();
                let width = places_where(places, |at| {
                    source.lanes[at] != source.lanes[first_place(places)]
                })
                .count();
                let reuses = std::cmp::Reverse(self.reuses(source, places, ahead));
                (
                    self.earlier_copy(source, places).is_none(),
                    company,
                    reuses,
                    source.file != File::Literal,
                    width,
                )
            };
            let clashes = users.len() > 1 && !self.can_share(node, port, &users);
            users.iter().copied().filter(|_| clashes).min_by_key(worth)
        })
    }

    /// How many of the nodes `ahead` would gain by a copy of `source`.
    fn reuses(&self, source: &Source, places: Mask, ahead: &[Node]) -> usize {
        let gains = |node: &&Node| {
            let mut rivals = self
                .code
                .sources_of(node)
                .iter()
                .filter(|other| self.port(other) == self.port(source));
            let is_same = |other: &Source| {
                let first = other.lanes[first_place(other.read(node.mask))];
                other.file == source.file && first == source.lanes[first_place(places)]
            };
            rivals.clone().any(is_same) && rivals.any(|other| other.file != source.file)
        };
        ahead.iter().filter(|node| node.role != Role::Copy).filter(gains).count()
    }

    fn can_share(&self, node: &Node, port: ReadPort, users: &[usize]) -> bool {
        let sources = users.iter().map(|&index| &self.code.sources_of(node)[index]);
        let first = &self.code.sources_of(node)[users[0]];
        let is_absolute = |source: &Source| source.modifier.contains(Modifier::ABSOLUTE);
        if sources.clone().any(|source| source.file != first.file) {
            return false;
        }
        if port == ReadPort::Input {
            return true;
        }
        let requests = sources.clone().map(|source| Request {
            places: source.read(node.mask),
            bits: source.lanes,
            is_in_place: false,
        });
        (users.len() < 3 || self.target.model.has_three_constant_reads())
            && sources.clone().all(|source| is_absolute(source) == is_absolute(first))
            && (first.file != File::Literal
                || fit_together(&requests.collect::<SmallVec<[_; 4]>>(), self.target))
    }

    /// The lanes of a copy that `source` can read instead.
    fn earlier_copy(&self, source: &Source, places: Mask) -> Option<[u32; 4]> {
        self.copies
            .iter()
            .rev()
            .take(self.reuse.0)
            .filter(|copy| copy.file == source.file)
            .find_map(|copy| {
                let (mut from, mut vars) = ([0; 4], [0; 4]);
                for place in places.iter() {
                    let at =
                        copy.places.iter().find(|&at| copy.lanes[at] == source.lanes[place])?;
                    (from[place], vars[place]) = (at as u32, copy.vars[at].0);
                }
                let is_readable = self.target.capabilities.arbitrary_swizzles
                    || ps_2_0_swizzle(places, from).is_some();
                is_readable.then_some(vars)
            })
    }

    fn copy(&mut self, user: &Node, index: usize) {
        let source = self.code.sources[index];
        let places = source.read(user.mask);
        let lanes = match self.earlier_copy(&source, places) {
            Some(lanes) => lanes,
            None if is_splat(&source, places) => {
                [self.copy_scalar(source.file, source.lanes[first_place(places)]).0; 4]
            }
            None => self.copy_lanes(source.file, places, source.lanes).map(|var| var.0),
        };
        self.code.sources[index] = Source { file: File::Temp, lanes, ..source };
    }

    /// Adds a lane to a recent copy of the same register, if one has room.
    fn copy_scalar(&mut self, file: File, lane: u32) -> Var {
        let room = |copy: &Copied| match file {
            File::Literal => (!copy.places).iter().next(),
            _ => Some(lane as usize).filter(|&place| !copy.places.has(place)),
        };
        let mut recent =
            self.copies.iter_mut().rev().take(self.reuse.0).filter(|copy| copy.file == file);
        let Some((place, copy)) = recent.find_map(|copy| Some((room(copy)?, copy))) else {
            let place = if file == File::Literal { 0 } else { lane as usize };
            return self.copy_lanes(file, Mask::lane(place), [lane; 4])[place];
        };
        let var = self.code.new_vars(Mask::lane(place))[place];
        (copy.lanes[place], copy.vars[place]) = (lane, var);
        copy.places |= Mask::lane(place);
        let mov = &mut self.code.nodes[copy.node];
        (mov.mask, mov.results) = (copy.places, copy.vars);
        self.code.sources[mov.span().start].lanes = copy.lanes;
        if !self.target.capabilities.arbitrary_swizzles {
            self.code.pin(copy.vars, copy.places);
        }
        var
    }

    fn copy_lanes(&mut self, file: File, places: Mask, lanes: [u32; 4]) -> [Var; 4] {
        let at = self.code.nodes.len();
        let vars = self.code.compute(node(Opcode::Mov), places, &[Source::new(file, lanes)]);
        if places.count() > 1 && !self.target.capabilities.arbitrary_swizzles {
            self.code.pin(vars, places);
        }
        self.copies.push(Copied { node: at, file, places, lanes, vars });
        vars
    }
}

/// Whether a merged node needs no move that its two halves did not.
pub(super) fn stays_cheap(node: &Node, sources: &[Source], target: Sm1Target) -> bool {
    let literals = sources.iter().filter(|source| source.file == File::Literal);
    let requests: SmallVec<[Request; 4]> = literals
        .map(|source| Request { places: node.mask, bits: source.lanes, is_in_place: false })
        .collect();
    requests.len() < 2 || fit_together(&requests, target)
}
