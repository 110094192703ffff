//! Registers, and the operands that read and write them.

use super::{Model, Models};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterFile {
    /// `r#`.
    Temporary,
    /// `v#`.
    Input,
    /// `c#`.
    Constant,
    /// `a0`, in a vertex shader.
    Address,
    /// `t#`, in a pixel shader.
    Texture,
    /// `oPos`, `oFog` and `oPts`.
    Rasterizer,
    /// `oD#`.
    Attribute,
    /// `oT#`, before `vs_3_0`.
    TexCoordOut,
    /// `o#`, in `vs_3_0`.
    Output,
    /// `i#`.
    Integer,
    /// `oC#`.
    Colour,
    /// `oDepth`.
    Depth,
    /// `s#`.
    Sampler,
    /// `b#`.
    Boolean,
    /// `aL`.
    Loop,
    /// `vPos` and `vFace`.
    Misc,
    /// `l#`.
    Label,
    /// `p0`.
    Predicate,
}

/// Each file's code in a token and its prefix in a listing, in the order of the variants.
const FILES: [(RegisterFile, u32, &str); 18] = {
    use RegisterFile::*;
    [
        (Temporary, 0, "r"),
        (Input, 1, "v"),
        (Constant, 2, "c"),
        (Address, 3, "a"),
        (Texture, 3, "t"),
        (Rasterizer, 4, "oRast"),
        (Attribute, 5, "oD"),
        (TexCoordOut, 6, "oT"),
        (Output, 6, "o"),
        (Integer, 7, "i"),
        (Colour, 8, "oC"),
        (Depth, 9, "oDepth"),
        (Sampler, 10, "s"),
        (Boolean, 14, "b"),
        (Loop, 15, "aL"),
        (Misc, 17, "vMisc"),
        (Label, 18, "l"),
        (Predicate, 19, "p"),
    ]
};

impl RegisterFile {
    pub(crate) const COUNT: usize = FILES.len();

    pub(super) fn code(self) -> u32 {
        FILES[self as usize].1
    }

    pub(super) fn from_code(code: u32, model: Model) -> Option<RegisterFile> {
        match FILES.iter().find(|row| row.1 == code)?.0 {
            RegisterFile::Address if model.is_pixel() => Some(RegisterFile::Texture),
            RegisterFile::TexCoordOut if model.is_in(Models::VS_3) => Some(RegisterFile::Output),
            file => Some(file),
        }
    }

    pub fn prefix(self) -> &'static str {
        FILES[self as usize].2
    }

    pub(super) fn from_prefix(prefix: &str) -> Option<RegisterFile> {
        FILES.iter().find(|row| row.2.eq_ignore_ascii_case(prefix)).map(|row| row.0)
    }

    pub fn is_output(self) -> bool {
        use RegisterFile::*;
        matches!(self, Rasterizer | Attribute | TexCoordOut | Output | Colour | Depth)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub file: RegisterFile,
    pub index: u16,
}

impl Register {
    pub const POSITION: Register = Register::new(RegisterFile::Rasterizer, 0);
    pub const FOG: Register = Register::new(RegisterFile::Rasterizer, 1);
    pub const POINT_SIZE: Register = Register::new(RegisterFile::Rasterizer, 2);
    pub const DEPTH: Register = Register::new(RegisterFile::Depth, 0);
    pub const PIXEL_POSITION: Register = Register::new(RegisterFile::Misc, 0);
    pub const FACE: Register = Register::new(RegisterFile::Misc, 1);
    pub const ADDRESS: Register = Register::new(RegisterFile::Address, 0);
    pub const LOOP: Register = Register::new(RegisterFile::Loop, 0);

    /// Those that have a name instead of a number.
    pub(super) const NAMED: [(Register, &str); 7] = [
        (Register::POSITION, "oPos"),
        (Register::FOG, "oFog"),
        (Register::POINT_SIZE, "oPts"),
        (Register::DEPTH, "oDepth"),
        (Register::PIXEL_POSITION, "vPos"),
        (Register::FACE, "vFace"),
        (Register::LOOP, "aL"),
    ];

    pub const fn new(file: RegisterFile, index: u16) -> Register {
        Register { file, index }
    }

    /// Whether it is an input or output of one lane, and so takes neither mask nor swizzle.
    pub fn is_scalar(self) -> bool {
        matches!(self, Register::FOG | Register::POINT_SIZE | Register::DEPTH | Register::FACE)
    }
}

/// The lanes that an instruction writes; bit 0 is x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WriteMask(pub u8);

impl WriteMask {
    pub const ALL: WriteMask = WriteMask(15);

    pub const fn first(count: u8) -> WriteMask {
        WriteMask((1 << count) - 1)
    }

    pub fn has(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    pub fn lanes(self) -> impl Iterator<Item = usize> + Clone {
        (0..4).filter(move |&lane| self.has(lane))
    }
}

/// For each lane, the lane that it reads; two bits each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    pub const IDENTITY: Swizzle = Swizzle::new([0, 1, 2, 3]);

    /// All that `ps_2_0` has.
    pub const PS_2_0: [Swizzle; 8] = [
        Swizzle::IDENTITY,
        Swizzle::replicate(0),
        Swizzle::replicate(1),
        Swizzle::replicate(2),
        Swizzle::replicate(3),
        Swizzle::new([1, 2, 0, 3]),
        Swizzle::new([2, 0, 1, 3]),
        Swizzle::new([3, 2, 1, 0]),
    ];

    pub const fn new([x, y, z, w]: [u8; 4]) -> Swizzle {
        Swizzle(x | y << 2 | z << 4 | w << 6)
    }

    pub const fn replicate(lane: u8) -> Swizzle {
        Swizzle(lane * 0b0101_0101)
    }

    pub fn lane(self, lane: usize) -> u8 {
        self.0 >> (2 * lane) & 3
    }

    pub fn is_replicate(self) -> bool {
        self == Swizzle::replicate(self.lane(0))
    }

    /// The register's lanes that stand behind `lanes`.
    pub fn select(self, lanes: WriteMask) -> WriteMask {
        WriteMask(lanes.lanes().fold(0, |mask, lane| mask | 1 << self.lane(lane)))
    }
}

/// What happens to a source on its way in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Modifier {
    None,
    Negate,
    /// `x - 0.5`.
    Bias,
    BiasNegate,
    /// `2 * x - 1`.
    Signed,
    SignedNegate,
    /// `1 - x`.
    Complement,
    Double,
    DoubleNegate,
    DivideZ,
    DivideW,
    Abs,
    AbsNegate,
    Not,
}

impl Modifier {
    /// In the order of their codes, with what a listing puts before and after the register.
    pub(super) const ALL: [(Modifier, &str, &str); 14] = [
        (Modifier::None, "", ""),
        (Modifier::Negate, "-", ""),
        (Modifier::Bias, "", "_bias"),
        (Modifier::BiasNegate, "-", "_bias"),
        (Modifier::Signed, "", "_bx2"),
        (Modifier::SignedNegate, "-", "_bx2"),
        (Modifier::Complement, "1-", ""),
        (Modifier::Double, "", "_x2"),
        (Modifier::DoubleNegate, "-", "_x2"),
        (Modifier::DivideZ, "", "_dz"),
        (Modifier::DivideW, "", "_dw"),
        (Modifier::Abs, "", "_abs"),
        (Modifier::AbsNegate, "-", "_abs"),
        (Modifier::Not, "!", ""),
    ];

    pub fn is_abs(self) -> bool {
        matches!(self, Modifier::Abs | Modifier::AbsNegate)
    }
}

/// What is added to a register's number at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relative {
    /// `a0`. The first lane of the swizzle counts, and a valid program has it in all four.
    Address(Swizzle),
    /// `aL`.
    Loop,
}

impl Relative {
    /// `a0.x`, the only index of `vs_1_1`.
    pub const X: Relative = Relative::Address(Swizzle::replicate(0));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub register: Register,
    pub relative: Option<Relative>,
    pub swizzle: Swizzle,
    pub modifier: Modifier,
}

impl From<Register> for Source {
    fn from(register: Register) -> Source {
        Source { register, relative: None, swizzle: Swizzle::IDENTITY, modifier: Modifier::None }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ResultFlags: u8 {
        const SATURATE = 1;
        const PARTIAL_PRECISION = 2;
        const CENTROID = 4;
    }
}

impl ResultFlags {
    pub(super) const SUFFIXES: [(ResultFlags, &str); 3] = [
        (ResultFlags::SATURATE, "sat"),
        (ResultFlags::PARTIAL_PRECISION, "pp"),
        (ResultFlags::CENTROID, "centroid"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    pub register: Register,
    pub relative: Option<Relative>,
    pub mask: WriteMask,
    pub flags: ResultFlags,
    /// `ps_1_x` multiplies the result by two to this power, before it saturates.
    pub shift: i8,
}

impl Destination {
    pub fn new(register: Register, mask: WriteMask) -> Destination {
        Destination { register, relative: None, mask, flags: ResultFlags::empty(), shift: 0 }
    }
}
