//! Operands: a register or literal, with its lanes and modifiers.

use std::num::NonZeroU32;

use crate::coded::coded;

coded! {
    Register: u8, "register type" {
        Temp 0 "r";
        Input 1 "v";
        Output 2 "o";
        IndexableTemp 3 "x";
        Literal32 4 "l";
        Literal64 5 "d";
        Sampler 6 "s";
        Resource 7 "t";
        ConstantBuffer 8 "cb";
        ImmediateConstantBuffer 9 "icb";
        Label 10 "label";
        PrimitiveId 11 "vPrim";
        Depth 12 "oDepth";
        Null 13 "null";
        Rasterizer 14 "rasterizer";
        OutputCoverage 15 "oMask";
        Stream 16 "m";
        FunctionBody 17 "fb";
        FunctionTable 18 "ft";
        Interface 19 "fp";
        OutputControlPointId 22 "vOutputControlPointID";
        ForkInstanceId 23 "vForkInstanceID";
        JoinInstanceId 24 "vJoinInstanceID";
        InputControlPoint 25 "vicp";
        OutputControlPoint 26 "vocp";
        PatchConstant 27 "vpc";
        DomainPoint 28 "vDomain";
        This 29 "this";
        Uav 30 "u";
        GroupShared 31 "g";
        ThreadId 32 "vThreadID";
        ThreadGroupId 33 "vThreadGroupID";
        ThreadIdInGroup 34 "vThreadIDInGroup";
        InputCoverage 35 "vCoverage";
        ThreadIndexInGroup 36 "vThreadIDInGroupFlattened";
        GsInstanceId 37 "vGSInstanceID";
        DepthGreaterEqual 38 "oDepthGE";
        DepthLessEqual 39 "oDepthLE";
        CycleCounter 40 "vCycleCounter";
        StencilRef 41 "oStencilRef";
        InnerCoverage 42 "vInnerCoverage";
    }

    Lane: u8, "lane" {
        X 0 "x";
        Y 1 "y";
        Z 2 "z";
        W 3 "w";
    }

    #[derive(Default)]
    Modifier: u8, "operand modifier" {
        #[default]
        None 0 "";
        Neg 1 "-";
        Abs 2 "||";
        NegAbs 3 "-||";
    }

    #[derive(Default)]
    Precision: u8, "minimum precision" {
        #[default]
        Full 0 "def32";
        Float16 1 "min16f";
        Float10 2 "min2_8f";
        Int16 4 "min16i";
        Uint16 5 "min16u";
    }
}

impl Register {
    pub fn is_output(self) -> bool {
        use Register::*;
        matches!(
            self,
            Output | Depth | DepthGreaterEqual | DepthLessEqual | OutputCoverage | StencilRef
        )
    }
}

impl Lane {
    /// The lane with this number, modulo four.
    #[inline]
    pub const fn new(index: usize) -> Lane {
        [Lane::X, Lane::Y, Lane::Z, Lane::W][index & 3]
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Mask: u8 {
        const X = 1;
        const Y = 2;
        const Z = 4;
        const W = 8;
    }
}

impl Mask {
    pub const XYZW: Mask = Mask::all();

    /// The first `count` lanes.
    #[inline]
    pub const fn first(count: usize) -> Mask {
        Mask::from_bits_truncate(((1u32 << count) - 1) as u8)
    }

    #[inline]
    pub const fn of(lane: Lane) -> Mask {
        Mask::from_bits_retain(1 << lane as u8)
    }

    #[inline]
    pub fn has(self, lane: Lane) -> bool {
        self.contains(Mask::of(lane))
    }

    #[inline]
    pub fn count(self) -> usize {
        self.bits().count_ones() as usize
    }

    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = Lane> + Clone {
        (0..4).map(Lane::new).filter(move |&lane| self.has(lane))
    }
}

/// Two bits for each of four lanes, the first lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    pub const XYZW: Swizzle = Swizzle(0b11_10_01_00);

    #[inline]
    pub const fn new([x, y, z, w]: [Lane; 4]) -> Swizzle {
        Swizzle(x as u8 | (y as u8) << 2 | (z as u8) << 4 | (w as u8) << 6)
    }

    #[inline]
    pub const fn splat(lane: Lane) -> Swizzle {
        Swizzle::new([lane; 4])
    }

    #[inline]
    pub const fn get(self, position: Lane) -> Lane {
        Lane::new((self.0 >> (2 * position as u8)) as usize)
    }
}

/// Which lanes of its register an operand means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Select {
    /// The register has no lanes: `null`, a sampler, a label.
    None,
    /// The register has one lane: `oDepth`, `l(1)`.
    Scalar,
    /// A destination. Literals of four lanes have the empty mask.
    Mask(Mask),
    Swizzle(Swizzle),
    /// One lane of a source.
    Lane(Lane),
}

/// An operand that serves as an index, kept by [`Program::relative`](super::Program::relative).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelativeId(pub(super) NonZeroU32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Index {
    pub offset: u32,
    pub relative: Option<RelativeId>,
}

impl From<u32> for Index {
    #[inline]
    fn from(offset: u32) -> Index {
        Index { offset, relative: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub register: Register,
    pub select: Select,
    pub modifier: Modifier,
    pub precision: Precision,
    pub non_uniform: bool,
    /// How many indices the register has, up to three.
    pub dimensions: u8,
    /// The literal's bits, or the literal part of each index.
    pub values: [u32; 4],
    pub relative: [Option<RelativeId>; 3],
}

impl Operand {
    pub const NULL: Operand = Operand::new(Register::Null);

    /// A register with no index and no lanes yet.
    #[inline]
    pub const fn new(register: Register) -> Operand {
        Operand {
            register,
            select: Select::None,
            modifier: Modifier::None,
            precision: Precision::Full,
            non_uniform: false,
            dimensions: 0,
            values: [0; 4],
            relative: [None; 3],
        }
    }

    #[inline]
    pub fn temp(number: u32) -> Operand {
        Operand::new(Register::Temp).at(number)
    }

    #[inline]
    pub const fn literal(bits: u32) -> Operand {
        let values = [bits, 0, 0, 0];
        Operand { values, select: Select::Scalar, ..Operand::new(Register::Literal32) }
    }

    #[inline]
    pub const fn literal4(values: [u32; 4]) -> Operand {
        Operand { values, ..Operand::new(Register::Literal32).mask(Mask::empty()) }
    }

    /// Two doubles, as their bits.
    pub const fn doubles([first, second]: [u64; 2]) -> Operand {
        let values = [first as u32, (first >> 32) as u32, second as u32, (second >> 32) as u32];
        Operand { register: Register::Literal64, ..Operand::literal4(values) }
    }

    /// Adds an index after those that the operand has.
    #[inline]
    #[must_use]
    pub fn at(mut self, index: impl Into<Index>) -> Operand {
        let (index, position) = (index.into(), usize::from(self.dimensions));
        (self.values[position], self.relative[position]) = (index.offset, index.relative);
        self.dimensions += 1;
        self
    }

    #[inline]
    #[must_use]
    pub const fn mask(self, mask: Mask) -> Operand {
        Operand { select: Select::Mask(mask), ..self }
    }

    #[inline]
    #[must_use]
    pub const fn swizzle(self, swizzle: Swizzle) -> Operand {
        Operand { select: Select::Swizzle(swizzle), ..self }
    }

    #[inline]
    #[must_use]
    pub const fn lane(self, lane: Lane) -> Operand {
        Operand { select: Select::Lane(lane), ..self }
    }

    #[inline]
    #[must_use]
    pub const fn scalar(self) -> Operand {
        Operand { select: Select::Scalar, ..self }
    }

    #[inline]
    pub fn index(&self, position: usize) -> Index {
        Index { offset: self.values[position], relative: self.relative[position] }
    }

    pub fn indices(&self) -> impl Iterator<Item = Index> {
        (0..usize::from(self.dimensions)).map(|position| self.index(position))
    }

    /// The last index, which names the register within a vertex, array or buffer.
    #[inline]
    pub fn last_index(&self) -> Index {
        self.index(usize::from(self.dimensions).saturating_sub(1))
    }

    #[inline]
    pub fn is_literal(&self) -> bool {
        matches!(self.register, Register::Literal32 | Register::Literal64)
    }

    /// The words of a literal.
    pub fn literal_words(&self) -> &[u32] {
        let count = match (self.register, self.select) {
            (Register::Literal32, Select::Scalar) => 1,
            (Register::Literal64, Select::Scalar) => 2,
            (Register::Literal32 | Register::Literal64, _) => 4,
            _ => 0,
        };
        &self.values[..count]
    }

    /// The lanes that a destination writes.
    #[inline]
    pub fn write_mask(&self) -> Mask {
        match self.select {
            _ if self.register == Register::Null => Mask::empty(),
            Select::Mask(mask) => mask,
            Select::Swizzle(_) => Mask::XYZW,
            Select::Lane(lane) => Mask::of(lane),
            Select::None | Select::Scalar => Mask::X,
        }
    }

    /// The lane that a source gives at each position.
    #[inline]
    pub fn read_swizzle(&self) -> Swizzle {
        match self.select {
            Select::Swizzle(swizzle) => swizzle,
            Select::Mask(_) => Swizzle::XYZW,
            Select::Lane(lane) => Swizzle::splat(lane),
            Select::None | Select::Scalar => Swizzle::splat(Lane::X),
        }
    }
}
