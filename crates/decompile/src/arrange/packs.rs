//! Packs scalars into vectors, from their uses backwards.
//!
//! Whatever takes a vector wishes that its lanes be one value. When the walk reaches a scalar, it packs it with those
//! beside it in a wish that do the same operation on like operands, and the pack's operands become wishes in turn:
//!
//! ```text
//! output.rgb = (a, b, c)     a = t.x * k,  b = t.y * k,  c = t.z * k     output.rgb = t.xyz * k
//! ```
//!
//! A pack stands where its last scalar stood. Another may join only if all its users have been placed, which puts them
//! after that place; so packs never depend on each other in a circle.

use ferrofx_base::IdVec;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Op, Traits};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::order::{Order, Step};
use super::{Arrangement, Pack, PackId};
use crate::graph::*;

/// Wishes that are tried for one scalar, and steps that are searched for its like where none is granted.
const WISHES: usize = 8;
const WINDOW: usize = 24;
/// How far below two scalars they must be alike, to be packed without a wish.
const UNWISHED_DEPTH: usize = 2;

type Group = SmallVec<[NodeId; 4]>;

/// How two operands would read as lanes of one vector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// They need a constructor.
    Unlike,
    /// They may become a pack themselves.
    Alike,
    Constants,
    /// They need at most a swizzle.
    Same,
}

struct Packer<'a> {
    graph: &'a mut Graph,
    made: Arrangement,
    /// How many reads of each node there are, and how many are not yet in a pack.
    reads: IdVec<NodeId, u32>,
    pending: IdVec<NodeId, u32>,
    wishes: IdVec<NodeId, Vec<Group>>,
    /// The lanes of each node that are read.
    read: IdVec<NodeId, u8>,
}

pub(super) fn pack(graph: &mut Graph, order: Order) -> Arrangement {
    let (count, steps) = (graph.nodes.len(), order.steps.clone());
    let made = Arrangement {
        order,
        packs: IdVec::default(),
        pack_of: vec![None; count].into(),
        variables: IdVec::default(),
    };
    let (pending, wishes, read) =
        (vec![0; count].into(), vec![Vec::new(); count].into(), vec![0; count].into());
    let mut packer = Packer { graph, made, reads: IdVec::default(), pending, wishes, read };
    for &step in &steps {
        let Step::Node(id) = step else { continue };
        let node = &packer.graph.nodes[id];
        for lane in node.operands().chain(node.copies.iter().map(|it| it.1)) {
            let lane = packer.graph.unmodified(lane);
            packer.pending[lane.node] += 1;
            packer.read[lane.node] |= 1 << lane.index;
        }
    }
    packer.reads = packer.pending.clone();
    for (position, &step) in steps.iter().enumerate().rev() {
        match step {
            Step::Node(id) if packer.made.pack_of[id].is_none() => packer.node(id, position),
            Step::End(construct) => packer.phis(construct),
            _ => {}
        }
    }
    packer.made
}

impl Packer<'_> {
    fn add(&mut self, lanes: Vector, position: u32, operands: Vec<Vector>, targets: Vec<PackId>) {
        for operand in &operands {
            let mut wish = Group::new();
            for &lane in operand {
                let node = self.graph.unmodified(lane).node;
                self.pending[node] = self.pending[node].saturating_sub(1);
                wish.extend((!wish.contains(&node)).then_some(node));
            }
            for &node in wish.iter().filter(|_| wish.len() > 1) {
                if self.wishes[node].len() < WISHES && self.graph.nodes[node].block.is_some() {
                    self.wishes[node].push(wish.clone());
                }
            }
        }
        let id = self.made.packs.next_id();
        lanes.iter().for_each(|lane| self.made.pack_of[lane.node] = Some(id));
        self.made.packs.push(Pack {
            lanes,
            position,
            operands,
            targets,
            is_inline: false,
            variable: None,
        });
    }

    fn node(&mut self, id: NodeId, position: usize) {
        if self.graph.nodes[id].function().is_some() {
            let group = self.group(id, position);
            let operand =
                |at: usize| group.iter().map(|&it| self.graph.nodes[it].args[at][0]).collect();
            let operands = (0..self.graph.nodes[id].args.len()).map(operand).collect();
            return self.add(
                group.iter().map(|&it| it.into()).collect(),
                position as u32,
                operands,
                Vec::new(),
            );
        }
        if let Some(rows) = self.rows(id) {
            let mut operands =
                Vec::from_iter(rows.iter().map(|&it| self.graph.nodes[it].args[1].clone()));
            operands.push(self.graph.nodes[id].args[0].clone());
            for lane in (1..rows.len()).flat_map(|_| &operands[rows.len()]) {
                self.pending[self.graph.unmodified(*lane).node] -= 1;
            }
            return self.add(
                rows.into_iter().map(Lane::from).collect(),
                position as u32,
                operands,
                Vec::new(),
            );
        }
        let (node, read) = (&self.graph.nodes[id], self.read[id]);
        // Lanes keep their letters, unless only one is read.
        let indices = match read.count_ones() {
            _ if matches!(node.action, Action::OutVariable(_)) => 0..node.width,
            0 => 0..1,
            1 => read.ilog2() as u8..read.ilog2() as u8 + 1,
            _ => 0..read.ilog2() as u8 + 1,
        };
        let (mut operands, mut targets) = (node.args.to_vec(), Vec::new());
        let sources = FxHashMap::from_iter(node.copies.iter().copied());
        for &(phi, _) in &node.copies {
            if let Some(target) =
                self.made.pack_of[phi].filter(|&it| self.made.packs[it].node() == phi)
            {
                targets.push(target);
                operands.push(
                    self.made.packs[target].lanes.iter().map(|it| sources[&it.node]).collect(),
                );
            }
        }
        self.add(
            indices.map(|index| Lane { node: id, index }).collect(),
            position as u32,
            operands,
            targets,
        );
    }

    /// Dot products of one vector with plain rows, which are written as a matrix. Each gets its row as its second argument.
    fn rows(&mut self, id: NodeId) -> Option<Group> {
        let (graph, node) = (&*self.graph, Some(&self.graph.nodes[id]).filter(|it| it.is_dot())?);
        let is_plain = |row: &Vector| row.iter().all(|&it| graph.is_plain(it));
        let wished = |vector: &Vector| {
            let is_row = |&other: &NodeId| {
                let it = &graph.nodes[other];
                it.is_dot()
                    && (it.block, it.marks, it.scalar) == (node.block, node.marks, node.scalar)
                    && (self.made.pack_of[other], self.pending[other]) == (None, 0)
                    && (0..2).any(|at| it.args[at] == *vector && is_plain(&it.args[1 - at]))
            };
            let runs = self.wishes[id].iter().flat_map(|wish| wish.split(|it| !is_row(it)));
            runs.filter(|run| run.len() > 1 && run.contains(&id))
                .max_by_key(|run| run.len())
                .map(Group::from_slice)
        };
        let (vector, rows) =
            node.args.iter().find_map(|vector| Some((vector.clone(), wished(vector)?)))?;
        for &row in &rows {
            let args = &mut self.graph.nodes[row].args;
            let at = usize::from(args[0] != vector);
            args.swap(0, at);
        }
        Some(rows)
    }

    /// The scalars that `id` is packed with.
    fn group(&mut self, id: NodeId, position: usize) -> Group {
        let mut best: Group = smallvec![id];
        for wish in std::mem::take(&mut self.wishes[id]) {
            let mut runs = wish.split(|&other| !self.may_join(id, other));
            let run = Group::from_slice(runs.find(|run| run.contains(&id)).unwrap_or(&[]));
            let group = self.part_with(id, &run);
            if (group.len(), group.is_sorted()) > (best.len(), best.is_sorted()) {
                best = group;
            }
        }
        if best.len() > 1 {
            best.windows(2).for_each(|pair| _ = self.align(pair[0], pair[1]));
            return best;
        }
        // Without a wish, a vector whose lanes are then read one by one must save a chain of floats, or some variables.
        let node = &self.graph.nodes[id];
        let is_chain = node.scalar.is_float() && node.operands().any(|it| !self.graph.is_plain(it));
        let is_worthwhile = is_chain || (self.reads[id] > 1 && node.scalar != Scalar::Bool);
        for at in (position.saturating_sub(if is_worthwhile { WINDOW } else { 0 })..position).rev()
        {
            if let Step::Node(other) = self.made.order.steps[at]
                && best.len() < 4
                && self.wishes[other].is_empty()
                && self.may_join(id, other)
                && self.likeness(other.into(), best[0].into(), UNWISHED_DEPTH) != Likeness::Unlike
            {
                self.align(best[0], other);
                best.insert(0, other);
            }
        }
        if best.len() < 3 { smallvec![id] } else { best }
    }

    fn is_same_operation(&self, a: NodeId, b: NodeId) -> bool {
        let (one, other) = (&self.graph.nodes[a], &self.graph.nodes[b]);
        let kinds = |node: &Node| Vec::from_iter(node.operands().map(|it| self.graph.kind(it)));
        one.function().is_some()
            && (&one.action, one.scalar, one.marks, one.block)
                == (&other.action, other.scalar, other.marks, other.block)
            && kinds(one) == kinds(other)
    }

    fn may_join(&self, id: NodeId, other: NodeId) -> bool {
        let epoch = |node| self.made.order.epoch(self.made.order.positions[node]);
        self.made.pack_of[other].is_none()
            && self.pending[other] == 0
            && self.is_same_operation(id, other)
            && (!self.graph.nodes[id].marks.contains(Marks::PINNED) || epoch(id) == epoch(other))
    }

    /// Cuts a run where a scalar would spoil an operand that reads well so far, and gives the part that has `id`.
    fn part_with(&mut self, id: NodeId, run: &[NodeId]) -> Group {
        let (mut part, mut so_far) = (Group::new(), SmallVec::<[Likeness; 3]>::new());
        for &node in run {
            let fits = part.last().copied().is_some_and(|last| {
                let likeness = self.align(last, node);
                let unlike = likeness.iter().filter(|&&it| it == Likeness::Unlike).count();
                if so_far.is_empty() {
                    so_far = likeness;
                    let is_one_choice = self.graph.nodes[node].function()
                        == Some(Function::Ir(Op::Select))
                        && so_far[0] == Likeness::Same;
                    return is_one_choice
                        || unlike == 0
                        || (unlike == 1 && !so_far.contains(&Likeness::Constants));
                }
                likeness.iter().zip(&so_far).all(|(&new, &old)| new >= old.min(Likeness::Constants))
            });
            if !fits && part.contains(&id) {
                break;
            } else if !fits {
                (part, so_far) = Default::default();
            }
            part.push(node);
        }
        part
    }

    fn commutes(&self, node: NodeId) -> bool {
        matches!(self.graph.nodes[node].function(), Some(Function::Ir(op)) if op.is(Traits::COMMUTATIVE) && op != Op::FMad)
    }

    /// How like those of `model` the operands of `node` are, and whether they are more so if the first two swap.
    fn operand_likeness(
        &self,
        model: NodeId,
        node: NodeId,
        depth: usize,
    ) -> (SmallVec<[Likeness; 3]>, bool) {
        let [ours, mut theirs] =
            [model, node].map(|it| Vector::from_iter(self.graph.nodes[it].operands()));
        let compare = |theirs: &Vector| {
            ours.iter()
                .zip(theirs)
                .map(|(&a, &b)| self.likeness(a, b, depth))
                .collect::<SmallVec<_>>()
        };
        let straight = compare(&theirs);
        if !self.commutes(node) {
            return (straight, false);
        }
        theirs.swap(0, 1);
        let swapped = compare(&theirs);
        let score = |all: &[Likeness]| (all.iter().min().copied(), all.iter().max().copied());
        if score(&swapped) > score(&straight) { (swapped, true) } else { (straight, false) }
    }

    fn align(&mut self, model: NodeId, node: NodeId) -> SmallVec<[Likeness; 3]> {
        let (likeness, swaps) = self.operand_likeness(model, node, 0);
        if swaps {
            self.graph.nodes[node].args.swap(0, 1);
        }
        likeness
    }

    /// Two operations are alike if their operands are too, `depth` levels down.
    fn likeness(&self, a: Lane, b: Lane, depth: usize) -> Likeness {
        let (one, other) = (&self.graph[a], &self.graph[b]);
        let packs = [a, b].map(|it| self.made.pack_of[it.node]);
        if a.node == b.node || (packs[0].is_some() && packs[0] == packs[1]) {
            Likeness::Same
        } else if one.is_constant() && other.is_constant() {
            Likeness::Constants
        } else if one.is_modifier() && one.action == other.action {
            self.likeness(one.args[0][0], other.args[0][0], depth)
        } else if packs != [None; 2] {
            Likeness::Unlike
        } else if matches!(one.action, Action::Phi(_))
            && (&one.action, one.scalar) == (&other.action, other.scalar)
            || self.is_same_operation(a.node, b.node)
                && (depth == 0
                    || !self
                        .operand_likeness(a.node, b.node, depth - 1)
                        .0
                        .contains(&Likeness::Unlike))
        {
            Likeness::Alike
        } else {
            Likeness::Unlike
        }
    }

    /// A loop's params are packed before its body, so they follow its results, or else their own sources.
    fn phis(&mut self, id: ConstructId) {
        let Construct { params, results, exits, counter, .. } = &self.graph.constructs[id];
        let (params, results, exits, counter) =
            (params.clone(), results.clone(), exits.clone(), counter.map(|it| it.0));
        self.pack_phis(&results);
        // A loop that tests at its end leaves with what it would have given to its params.
        let repeats = exits.iter().map(|&it| &self.graph.nodes[it]);
        let repeats = repeats.filter(|it| it.action == Action::Exit(Jump::Continue));
        let param_for =
            FxHashMap::from_iter(repeats.flat_map(|it| &it.copies).map(|it| (it.1, it.0)));
        for exit in exits {
            let copies = self.graph.nodes[exit].copies.iter();
            let sources = FxHashMap::from_iter(copies.map(|&(result, source)| {
                let is_param = self.graph[source].action == Action::Phi(id);
                (
                    result,
                    param_for.get(&source).copied().filter(|_| !is_param).unwrap_or(source.node),
                )
            }));
            for result in results.iter().filter(|it| sources.contains_key(it)) {
                let lanes =
                    self.made.pack_of[*result].map_or(&[][..], |it| &self.made.packs[it].lanes);
                let wish = Group::from_iter(lanes.iter().map(|it| sources[&it.node]));
                let source = sources[result];
                if self.graph.nodes[source].action == Action::Phi(id)
                    && self.wishes[source].len() < WISHES
                {
                    self.wishes[source].push(wish);
                }
            }
        }
        self.pack_phis(&Vec::from_iter(counter));
        self.pack_phis(&params);
    }

    fn pack_phis(&mut self, phis: &[NodeId]) {
        let is_free = |this: &Self, phi: NodeId, other: NodeId| {
            let [one, two] = [phi, other].map(|it| &this.graph.nodes[it]);
            this.made.pack_of[other].is_none()
                && (&one.action, one.scalar, one.block) == (&two.action, two.scalar, two.block)
        };
        let add = |this: &mut Self, group: Group| {
            let position = this.made.order.positions[group[0]];
            this.add(group.into_iter().map(Lane::from).collect(), position, Vec::new(), Vec::new());
        };
        for &phi in phis.iter().filter(|_| phis.len() > 1) {
            let granted = self.wishes[phi].iter().map(|wish| {
                let mut group = Group::new();
                wish.iter().for_each(|&it| {
                    group.extend((is_free(self, phi, it) && !group.contains(&it)).then_some(it))
                });
                group
            });
            let best = granted
                .filter(|it| it.len() > 1 && it.contains(&phi))
                .max_by_key(|it| (it.len(), it.is_sorted()));
            best.into_iter().for_each(|group| add(self, group));
        }
        let mut rest = phis.iter().copied().peekable();
        while let Some(phi) = rest.next() {
            let mut group: Group = smallvec![phi];
            while let Some(other) = rest.next_if(|&it| {
                group.len() < 4
                    && is_free(self, phi, phi)
                    && is_free(self, phi, it)
                    && self.have_like_sources(phi, it)
            }) {
                group.push(other);
            }
            if self.made.pack_of[phi].is_none() {
                add(self, group);
            }
        }
    }

    fn have_like_sources(&self, a: NodeId, b: NodeId) -> bool {
        let [one, other] = [a, b].map(|it| &self.graph.nodes[it]);
        let is_like = |(a, b)| self.likeness(a, b, UNWISHED_DEPTH) != Likeness::Unlike;
        one.scalar.is_float()
            && one.operands().any(|it| !self.graph[it].is_constant())
            && one.operands().zip(other.operands()).all(is_like)
    }
}
