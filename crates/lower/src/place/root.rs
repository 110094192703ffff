//! What a place is.

use ferrofx_base::Span;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::TypeId;
use ferrofx_ir::{LocalId, Operand, TableId};

use crate::interface::UniformPart;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub root: Root,
    pub ty: TypeId,
    /// Set if the place is some components of the scalar, vector or matrix at the root.
    pub picks: Option<Picks>,
    pub is_precise: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Root {
    /// Components that never change, from `start` in `Variables::saved`.
    Saved {
        start: u32,
        owner: Option<OwnerId>,
    },
    /// Lanes of the builder's variables, from `start` in `Variables::mutable`.
    Mutable {
        start: u32,
        owner: Option<OwnerId>,
    },
    Uniform(UniformPart),
    Memory(Address),
    /// A group-shared array, which is a structured buffer.
    Elements(Operand),
    /// An element of a typed UAV.
    Texel {
        handle: Operand,
        coordinates: Operand,
        /// `NONE`, unless it is multisampled.
        sample: Operand,
    },
    /// The components from `offset` in an element that selects choose.
    Choice {
        id: u32,
        offset: u32,
    },
    /// The places in a constructor that is assigned to, from `start` in `Variables::parts`.
    Parts {
        start: u32,
        count: u32,
    },
    /// The components from `offset` of a struct that ray-tracing shaders share.
    Record {
        id: u32,
        offset: u32,
    },
    /// One of a mesh shader's arrays of outputs, by its place in `Io::mesh_arrays`.
    MeshArray(u8),
    /// The components from `offset` of one element of it.
    MeshElement {
        array: u8,
        element: Operand,
        offset: u32,
    },
    /// Past the end of an array, as indexed at this span. Without one it is no error: it reads 0, and takes no store.
    OutOfRange(Span),
}

/// Up to 16 positions in a value of type `whole`, four bits each.
#[derive(Clone, Copy)]
pub(crate) struct Picks {
    pub whole: TypeId,
    positions: u64,
}

impl Place {
    pub fn new(root: Root, ty: TypeId) -> Place {
        Place { root, ty, picks: None, is_precise: false }
    }

    pub fn record(id: u32, ty: TypeId) -> Place {
        Place::new(Root::Record { id, offset: 0 }, ty)
    }

    /// Whether it is in a variable that may change.
    pub fn is_variable(&self) -> bool {
        match self.root {
            Root::Mutable { .. } | Root::Record { .. } => true,
            Root::Memory(address) => !address.is_fixed,
            _ => false,
        }
    }

    /// The type that lies at the root.
    pub fn whole(&self) -> TypeId {
        self.picks.map_or(self.ty, |picks| picks.whole)
    }

    /// The position in the whole of this place's component `at`.
    #[inline]
    pub fn position(&self, at: usize) -> usize {
        self.picks.map_or(at, |picks| (picks.positions >> (4 * at) & 15) as usize)
    }

    pub fn pick(&mut self, ty: TypeId, components: impl Iterator<Item = usize>) {
        let nibbles =
            components.enumerate().map(|(at, old)| (self.position(old) as u64) << (4 * at));
        self.picks = Some(Picks { whole: self.whole(), positions: nibbles.sum() });
        self.ty = ty;
    }
}

impl Root {
    /// Moves on by `count` components, if the root is counted in those.
    pub fn skip(&mut self, count: usize) {
        if let Root::Saved { start, .. }
        | Root::Mutable { start, .. }
        | Root::Record { offset: start, .. }
        | Root::MeshElement { offset: start, .. }
        | Root::Choice { offset: start, .. } = self
        {
            *start += count as u32;
        }
    }
}

/// An array or struct variable, by its position in `Variables::aggregates`.
#[derive(Clone, Copy)]
pub(crate) struct OwnerId(pub u32);

#[derive(Clone, Copy)]
pub(crate) enum Space {
    Raw(Operand),
    /// The buffer, and the index of one element.
    Structured(Operand, Operand),
    /// At an `Int64` address.
    Device(Operand),
    Local(LocalId),
    Table(TableId),
}

impl Space {
    /// Whether it holds numbers of 16 and 64 bits as they are. A texel is laid out as raw memory without a buffer.
    pub fn has_widths(self) -> bool {
        self.unit() == 1 && !matches!(self, Space::Raw(Operand::NONE))
    }

    /// What a run-time offset counts.
    pub fn unit(self) -> u32 {
        match self {
            Space::Raw(_) | Space::Structured(..) | Space::Device(_) => 1,
            Space::Local(_) | Space::Table(_) => REGISTER_BYTES,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub space: Space,
    pub byte: u32,
    /// More, known only at run time, or `NONE`.
    pub offset: Operand,
    /// Whether what lies there never changes.
    pub is_fixed: bool,
}

impl Address {
    pub fn new(space: Space) -> Address {
        Address {
            space,
            byte: 0,
            offset: Operand::NONE,
            is_fixed: matches!(space, Space::Table(_)),
        }
    }
}
