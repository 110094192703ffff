//! Values, their types, and the swizzled operands that read them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use crate::Kind;

ferrofx_base::ids! {
    /// An instruction and its result, named by its place in the body.
    pub struct Value;
}

/// A [`Kind`] and a number of lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u8);

impl Ty {
    pub const VOID: Ty = Ty::new(Kind::Void, 1);
    pub const HANDLE: Ty = Ty::new(Kind::Handle, 1);
    pub const BOOL: Ty = Ty::new(Kind::Bool, 1);
    pub const INT: Ty = Ty::new(Kind::Int, 1);
    pub const FLOAT: Ty = Ty::new(Kind::Float, 1);

    #[inline]
    pub const fn new(kind: Kind, lanes: usize) -> Ty {
        debug_assert!(lanes >= 1 && lanes <= 4);
        Ty((kind as u8) << 2 | (lanes as u8 - 1))
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        Kind::from_index(self.0 >> 2)
    }

    #[inline]
    pub const fn lanes(self) -> usize {
        (self.0 & 3) as usize + 1
    }

    #[inline]
    pub(crate) const fn bits(self) -> u8 {
        self.0
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, lanes) = (self.kind().name(), self.lanes());
        if lanes == 1 { f.write_str(name) } else { write!(f, "{name}{lanes}") }
    }
}

/// A set of lanes; bit 0 is x.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Mask(pub u8);

impl Mask {
    pub const NONE: Mask = Mask(0);
    pub const ALL: Mask = Mask(15);

    #[inline]
    pub const fn lane(lane: usize) -> Mask {
        Mask(1 << lane)
    }

    #[inline]
    pub const fn first(count: usize) -> Mask {
        Mask((1 << count) - 1)
    }

    #[inline]
    pub const fn has(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn count(self) -> usize {
        // A table of 16 nibbles: the baseline x86-64 has no instruction that counts bits.
        (0x4332_3221_3221_2110u64 >> (self.0 % 16 * 4)) as usize & 7
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            // The remainder tells the compiler that a lane can index four things unchecked.
            let lane = (rest != 0).then(|| rest.trailing_zeros() as usize % 4)?;
            rest &= rest - 1;
            Some(lane)
        })
    }
}

impl BitOr for Mask {
    type Output = Mask;

    #[inline]
    fn bitor(self, other: Mask) -> Mask {
        Mask(self.0 | other.0)
    }
}

impl BitOrAssign for Mask {
    #[inline]
    fn bitor_assign(&mut self, other: Mask) {
        self.0 |= other.0;
    }
}

impl BitAnd for Mask {
    type Output = Mask;

    #[inline]
    fn bitand(self, other: Mask) -> Mask {
        Mask(self.0 & other.0)
    }
}

impl Not for Mask {
    type Output = Mask;

    #[inline]
    fn not(self) -> Mask {
        Mask(!self.0 & 15)
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|lane| f.write_str(LANE_NAMES[lane]))
    }
}

const LANE_NAMES: [&str; 4] = ["x", "y", "z", "w"];

/// One to four lanes of a value, in any order.
///
/// Bits 0-7 are the swizzle, whose unused fields are zero; bits 8-9 the width less one; the rest the value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operand(pub(crate) u32);

impl Operand {
    /// An optional argument that is absent.
    pub const NONE: Operand = Operand(u32::MAX);

    /// The first `width` lanes of `value`.
    #[inline]
    pub const fn new(value: Value, width: usize) -> Operand {
        const IDENTITY: u32 = 0b11_10_01_00;
        Operand(value.0 << 10 | (width as u32 - 1) << 8 | IDENTITY & ((1 << (2 * width)) - 1))
    }

    /// One lane of `value`.
    #[inline]
    pub const fn scalar(value: Value, lane: usize) -> Operand {
        Operand(value.0 << 10 | lane as u32)
    }

    /// A value that may be anything. It is in every body, and needs no code.
    #[inline]
    pub const fn undefined(ty: Ty) -> Operand {
        Operand::scalar(Value(ty.kind() as u32), 0).splat(ty.lanes())
    }

    #[inline]
    pub const fn value(self) -> Value {
        Value(self.0 >> 10)
    }

    #[inline]
    pub const fn width(self) -> usize {
        (self.0 >> 8 & 3) as usize + 1
    }

    /// The lane of the value that this operand has in place `at`.
    #[inline]
    pub const fn source(self, at: usize) -> usize {
        (self.0 >> (2 * at) & 3) as usize
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == u32::MAX
    }

    #[inline]
    pub fn get(self) -> Option<Operand> {
        (!self.is_none()).then_some(self)
    }

    #[inline]
    pub const fn lane(self, at: usize) -> Operand {
        debug_assert!(at < self.width());
        Operand::scalar(self.value(), self.source(at))
    }

    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = Operand> + Clone {
        (0..self.width()).map(move |at| self.lane(at))
    }

    /// The first lane, `width` times.
    #[inline]
    pub const fn splat(self, width: usize) -> Operand {
        let swizzle = ((self.0 & 3) * 0b01_01_01_01) & ((1 << (2 * width)) - 1);
        Operand(self.0 & !0x3ff | (width as u32 - 1) << 8 | swizzle)
    }

    /// The first `width` lanes.
    #[inline]
    pub const fn truncate(self, width: usize) -> Operand {
        debug_assert!(width <= self.width());
        Operand(self.0 & !0x3ff | (width as u32 - 1) << 8 | self.0 & ((1 << (2 * width)) - 1))
    }

    /// This operand's lanes at the one to four places that `places` names.
    #[inline]
    pub fn swizzle(self, places: impl IntoIterator<Item = usize>) -> Operand {
        let (mut swizzle, mut width) = (0, 0);
        for at in places {
            debug_assert!(at < self.width());
            swizzle |= (self.source(at) as u32) << (2 * width);
            width += 1;
        }
        debug_assert!((1..=4).contains(&width));
        Operand(self.0 & !0x3ff | (width - 1) << 8 | swizzle)
    }

    /// This operand, read with the swizzle of `user`. It looks through an instruction that works lane by lane.
    #[inline]
    pub fn through(self, user: Operand) -> Operand {
        debug_assert!(user.lanes().all(|lane| lane.source(0) < self.width()));
        let pick = |at: usize| (self.source(user.source(at)) as u32) << (2 * at);
        let swizzle = (pick(0) | pick(1) | pick(2) | pick(3)) & ((1 << (2 * user.width())) - 1);
        Operand(self.0 & !0x3ff | user.0 & 0x300 | swizzle)
    }

    #[inline]
    pub const fn with_value(self, value: Value) -> Operand {
        Operand(value.0 << 10 | self.0 & 0x3ff)
    }

    /// The lanes of the value that the places in `places` read.
    #[inline]
    pub fn reads(self, places: Mask) -> Mask {
        let places = places & Mask::first(self.width());
        let read = |at: usize| (places.0 >> at & 1) << self.source(at);
        Mask(read(0) | read(1) | read(2) | read(3))
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_none() {
            return f.write_str("_");
        }
        write!(f, "%{}.", self.value().0)?;
        (0..self.width()).try_for_each(|at| f.write_str(LANE_NAMES[self.source(at)]))
    }
}
