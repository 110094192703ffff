//! Instructions whose results have no registers yet.

use ferrofx_d3d::sm1::{Modifier, Opcode, Register, Swizzle, WriteMask};
use smallvec::SmallVec;

pub(super) const COLOUR: WriteMask = WriteMask::first(3);
pub(super) const ALPHA: WriteMask = WriteMask(0b1000);

/// One of the two units that work side by side, and the half of a register that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pipe {
    Colour,
    Alpha,
}

impl Pipe {
    pub const BOTH: [Pipe; 2] = [Pipe::Colour, Pipe::Alpha];

    pub fn mask(self) -> WriteMask {
        if self == Pipe::Colour { COLOUR } else { ALPHA }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// A `v#` or `c#`, or in `ps_1_4` a `t#`.
    Fixed(Register),
    /// The result of the node with this number.
    Node(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand {
    pub place: Place,
    pub swizzle: Swizzle,
    pub modifier: Modifier,
}

impl From<Place> for Operand {
    fn from(place: Place) -> Operand {
        Operand { place, swizzle: Swizzle::IDENTITY, modifier: Modifier::None }
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub opcode: Opcode,
    /// A texture instruction has none, and takes a whole register.
    pub pipe: Option<Pipe>,
    pub mask: WriteMask,
    pub shift: i8,
    pub saturates: bool,
    pub sources: SmallVec<[Operand; 3]>,
    /// The node whose register it writes, keeping the lanes outside its mask.
    pub updates: Option<usize>,
    /// The register that it must write: see `Machine::register`.
    pub pin: Option<u8>,
    /// Whether it runs before `phase`.
    pub is_early: bool,
    /// Whether it is wanted even if nothing reads it.
    pub is_root: bool,
}

impl Node {
    pub fn new(opcode: Opcode, pipe: Option<Pipe>, sources: &[Operand]) -> Node {
        Node {
            opcode,
            pipe,
            mask: pipe.map_or(WriteMask::ALL, Pipe::mask),
            shift: 0,
            saturates: false,
            sources: sources.into(),
            updates: None,
            pin: None,
            is_early: false,
            is_root: false,
        }
    }

    /// Each node that it reads, and which half of it.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, Pipe)> {
        let sources = self.sources.iter().filter_map(|source| {
            let is_alpha = source.swizzle == Swizzle::replicate(3);
            let Place::Node(node) = source.place else { return None };
            Some((node, if is_alpha { Pipe::Alpha } else { Pipe::Colour }))
        });
        sources.chain(self.updates.map(|node| (node, Pipe::Colour)))
    }

    pub fn writes(&self, half: Pipe) -> bool {
        self.pipe.is_none_or(|pipe| pipe == half)
    }
}
