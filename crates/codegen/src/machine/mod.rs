//! Vector machine code with virtual registers, and the passes that every Direct3D instruction set shares.
//!
//! A [`Var`] is one 32-bit lane. A [`Node`] is one instruction with up to four *places*, each of which computes one
//! variable from one lane of every source. It does not say which register or lane a result goes to, so the swizzles
//! and write masks are known only after allocation. Where control flow joins, a parallel copy stands for the phis.
//!
//! A selector fills a [`MachineCode`], then calls [`MachineCode::prune`], [`vectorise`] and [`allocate`]. The passes
//! know nothing of the opcode type `O` or the register type `R` but equality.
//!
//! ```text
//! selected           vectorised                 allocated
//! a = mul v0.x, 2    a, b = mul v0.xy, (2, 3)   mul r0.xy, v0.xy, l(2, 3)
//! b = mul v0.y, 3    c = add a, b               add r0.x, r0.x, r0.y
//! c = add a, b
//! ```

mod allocate;
mod coalesce;
mod gather;
mod liveness;
mod moves;
mod prune;
mod repeats;
pub(crate) mod trace;
mod vectorise;

use std::hash::Hash;
use std::ops::Range;

pub(crate) use allocate::allocate;
use bitflags::bitflags;
use ferrofx_base::{IdVec, ids};
use ferrofx_ir::Mask;
pub(crate) use repeats::drop_repeated_moves;
use rustc_hash::FxHashMap;
pub(crate) use vectorise::vectorise;

ids! {
    /// One lane of a temporary. It is set once, or else by [`Role::Copy`] nodes alone.
    /// After [`allocate`] it is four times a register's number, plus the lane.
    pub(crate) struct Var;
    pub(crate) struct AddressId;
}

impl Var {
    pub(crate) fn register(self) -> u32 {
        self.0 >> 2
    }

    pub(crate) fn lane(self) -> usize {
        self.0 as usize & 3
    }
}

/// A register that is not a temporary: an input, an output, a constant, a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address<R> {
    pub register: R,
    /// What is added at run time to each of the register's indices.
    pub relative: [Option<Var>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    /// The lanes are [`Var`]s.
    Temp,
    /// The lanes are bits.
    Literal,
    /// The lanes are 0 to 3.
    Fixed(AddressId),
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Modifier: u8 {
        const NEGATE = 1;
        /// Applied first.
        const ABSOLUTE = 2;
    }
}

/// One lane of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub file: File,
    pub modifier: Modifier,
    pub lane: u32,
}

impl Scalar {
    pub(crate) const fn new(file: File, lane: u32) -> Scalar {
        Scalar { file, modifier: Modifier::empty(), lane }
    }

    pub(crate) const fn var(var: Var) -> Scalar {
        Scalar::new(File::Temp, var.0)
    }

    pub(crate) const fn literal(bits: u32) -> Scalar {
        Scalar::new(File::Literal, bits)
    }
}

/// The swizzles that a source of temporaries may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Any,
    /// None: each place is in the lane of its number.
    InPlace,
    /// Places x and y are lanes xy or zw, and so are places z and w.
    Pairs,
}

/// What an instruction reads. Its `Var`s may come from anywhere; [`allocate`] brings them into one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    pub file: File,
    pub modifier: Modifier,
    /// The places that are read. With none, each place feeds the result in the same place, and moves with it.
    pub places: Mask,
    pub fit: Fit,
    pub lanes: [u32; 4],
}

impl Source {
    /// A source whose places follow those of the result.
    pub(crate) const fn new(file: File, lanes: [u32; 4]) -> Source {
        Source { file, modifier: Modifier::empty(), places: Mask::NONE, fit: Fit::Any, lanes }
    }

    /// `scalar` in every place.
    pub(crate) const fn splat(scalar: Scalar) -> Source {
        Source { modifier: scalar.modifier, ..Source::new(scalar.file, [scalar.lane; 4]) }
    }

    /// Reads `places`, whatever the result's are.
    #[must_use]
    pub(crate) const fn at(self, places: Mask) -> Source {
        Source { places, ..self }
    }

    pub(crate) fn follows(&self) -> bool {
        self.places.is_empty()
    }

    /// The places that a node with the results `mask` reads.
    pub(crate) fn read(&self, mask: Mask) -> Mask {
        if self.follows() { mask } else { self.places }
    }

    pub(crate) fn scalar(&self, place: usize) -> Scalar {
        Scalar { file: self.file, modifier: self.modifier, lane: self.lanes[place] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Compute,
    /// Makes its [`Move`]s all at once. None is left after [`allocate`].
    Copy,
    /// Every one has an `Else`.
    If,
    Else,
    EndIf,
    Loop,
    EndLoop,
    Switch,
    /// Or the default. No arm falls into the next.
    Case,
    EndSwitch,
    Break,
    Continue,
    /// Or any other place that control does not pass.
    Return,
    /// Left in place of what a pass removed.
    Removed,
}

bitflags! {
    /// What the passes may do with a [`Role::Compute`] node.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Rules: u8 {
        /// Every source follows the result, and the node may join another with the same `op`.
        const MERGES = 1 << 0;
        /// The first two sources may be swapped.
        const COMMUTES = 1 << 1;
        /// Never moves past an `EFFECT`.
        const READS = 1 << 2;
        /// Never moves, and stays though its results are unused.
        const EFFECT = 1 << 3;
        /// Keeps all its results or none.
        const WHOLE = 1 << 4;
        /// No result takes the lane of a source.
        const KEEPS_SOURCES = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<O> {
    pub op: O,
    pub role: Role,
    pub rules: Rules,
    /// The places that have a result. After [`allocate`], and with a `target`, places are lanes.
    pub mask: Mask,
    /// The register that is written in place of `results`.
    pub target: Option<AddressId>,
    pub results: [Var; 4],
    /// A bit for each source whose register the results should not share. It is a wish, not a promise.
    pub apart: u8,
    /// See [`trace::Trace::sites`].
    pub origin: u32,
    start: u32,
    len: u32,
}

impl<O> Node<O> {
    /// A node without results or sources, for [`Code::push`].
    pub(crate) const fn new(op: O, role: Role, rules: Rules) -> Node<O> {
        let results = [Var(0); 4];
        Node {
            op,
            role,
            rules,
            mask: Mask::NONE,
            target: None,
            results,
            apart: 0,
            origin: 0,
            start: 0,
            len: 0,
        }
    }

    /// Where its sources are in [`Code::sources`], or a copy's moves in [`Code::moves`].
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// The temporaries that it sets, unless it is a copy.
    pub(crate) fn vars(&self) -> impl Iterator<Item = Var> + use<O> {
        let (results, mask) = (self.results, self.mask);
        (if self.target.is_some() { Mask::NONE } else { mask }).iter().map(move |at| results[at])
    }
}

/// One lane of a copy. It has no modifier, and without a source it leaves `to` undefined.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub to: Var,
    pub from: Option<Scalar>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VarInfo {
    /// The first of the variables that are set together with this one, and so share its register.
    pub leader: Var,
    /// The variable that this is a lasting copy of, or itself.
    value: Var,
    /// The lane that it must have.
    pub pin: Option<u8>,
    /// Variables of two classes never share a register. Those of a result, a source or a copy have one class.
    pub class: u8,
}

/// One body. Structured control flow is laid out flat, and block results are set by copies before each exit.
#[derive(Debug)]
pub(crate) struct MachineCode<O, R> {
    pub nodes: Vec<Node<O>>,
    pub sources: Vec<Source>,
    pub moves: Vec<Move>,
    pub vars: IdVec<Var, VarInfo>,
    pub addresses: IdVec<AddressId, Address<R>>,
    /// After [`allocate`], the class of each register. Those past the end have class 0.
    pub classes: Vec<u8>,
    /// Present if the body has debug information.
    pub trace: Option<Box<trace::Trace>>,
    address_ids: FxHashMap<Address<R>, AddressId>,
    /// The opcode of a plain move.
    mov: O,
    /// Whether any address is relative.
    has_relative: bool,
}

impl<O: Copy, R: Copy + Eq + Hash> MachineCode<O, R> {
    /// Code with room for about `nodes` instructions.
    pub(crate) fn new(mov: O, nodes: usize) -> Self {
        MachineCode {
            nodes: Vec::with_capacity(nodes),
            sources: Vec::with_capacity(nodes * 3),
            moves: Vec::new(),
            vars: IdVec::with_capacity(nodes * 3),
            addresses: IdVec::with_capacity(28),
            classes: Vec::new(),
            trace: None,
            address_ids: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            mov,
            has_relative: false,
        }
    }

    /// Equal addresses get equal ids.
    pub(crate) fn address(&mut self, address: Address<R>) -> AddressId {
        self.has_relative |= address.relative != [None; 3];
        *self.address_ids.entry(address).or_insert_with(|| self.addresses.push(address))
    }
}

impl<O: Copy, R> MachineCode<O, R> {
    /// New variables for the places in `mask`, which will share a register.
    pub(crate) fn new_vars(&mut self, mask: Mask) -> [Var; 4] {
        let leader = self.vars.next_id();
        let mut vars = [leader; 4];
        for place in mask.iter() {
            let value = self.vars.next_id();
            vars[place] = self.vars.push(VarInfo { leader, value, pin: None, class: 0 });
        }
        vars
    }

    /// Holds each of `vars` to the lane of its place.
    pub(crate) fn pin(&mut self, vars: [Var; 4], mask: Mask) {
        for place in mask.iter() {
            self.vars[vars[place]].pin = Some(place as u8);
        }
    }

    pub(crate) fn push(&mut self, node: Node<O>, sources: &[Source]) {
        let node = self.with_sources(node, sources);
        self.nodes.push(node);
    }

    /// Pushes `node` with new results in the places of `mask`.
    pub(crate) fn compute(&mut self, node: Node<O>, mask: Mask, sources: &[Source]) -> [Var; 4] {
        let results = self.new_vars(mask);
        self.push(Node { mask, results, ..node }, sources);
        results
    }

    pub(crate) fn copy(&mut self, moves: impl IntoIterator<Item = Move>) {
        let start = self.moves.len() as u32;
        self.moves.extend(moves);
        let len = self.moves.len() as u32 - start;
        if len > 0 {
            self.nodes.push(Node { start, len, ..Node::new(self.mov, Role::Copy, Rules::empty()) });
        }
    }

    /// `node`, reading `sources` instead of its own.
    pub(crate) fn with_sources(&mut self, node: Node<O>, sources: &[Source]) -> Node<O> {
        let start = self.sources.len() as u32;
        // A call to `memcpy` costs more than these few pushes.
        sources.iter().for_each(|&source| self.sources.push(source));
        Node { start, len: sources.len() as u32, ..node }
    }

    pub(crate) fn sources_of(&self, node: &Node<O>) -> &[Source] {
        &self.sources[node.span()]
    }

    /// Calls `visit` once for each place in which `node` reads a temporary.
    #[inline]
    pub(crate) fn for_each_read(&self, node: &Node<O>, mut visit: impl FnMut(Var)) {
        if node.role == Role::Copy {
            for from in self.moves[node.span()].iter().filter_map(|step| step.from) {
                self.reads_of(&Source::splat(from), Mask::lane(0), &mut visit);
            }
            return;
        }
        for source in self.sources_of(node) {
            self.reads_of(source, node.mask, &mut visit);
        }
        if let Some(target) = node.target {
            self.indices_of(target, &mut visit);
        }
    }

    #[inline(always)]
    pub(crate) fn reads_of(&self, source: &Source, mask: Mask, visit: &mut impl FnMut(Var)) {
        match source.file {
            File::Temp => {
                for at in source.read(mask).iter() {
                    visit(Var(source.lanes[at]));
                }
            }
            File::Literal => {}
            File::Fixed(address) => self.indices_of(address, visit),
        }
    }

    #[inline(always)]
    fn indices_of(&self, address: AddressId, visit: &mut impl FnMut(Var)) {
        if self.has_relative {
            self.addresses[address].relative.iter().flatten().for_each(|&var| visit(var));
        }
    }

    #[inline]
    pub(crate) fn for_each_write(&self, node: &Node<O>, mut visit: impl FnMut(Var)) {
        if node.role == Role::Copy {
            return self.moves[node.span()].iter().for_each(|step| visit(step.to));
        }
        for var in node.vars() {
            visit(var);
        }
    }
}

/// The first place of a mask that has one.
pub(crate) fn first_place(mask: Mask) -> usize {
    mask.0.trailing_zeros() as usize & 3
}

/// The places of `mask` for which `test` holds.
#[inline]
pub(crate) fn places_where(mask: Mask, mut test: impl FnMut(usize) -> bool) -> Mask {
    mask.iter().fold(Mask::NONE, |all, at| if test(at) { all | Mask::lane(at) } else { all })
}
