//! The instruction set, as one table.

use super::{Model, Models};

/// Which lanes of its sources an instruction reads, before the swizzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// Those of the write mask.
    Lanes,
    /// One, which a replicating swizzle must name.
    Scalar,
    /// The first so many, whatever the mask.
    First(u8),
    /// Those that the sampler's shape calls for.
    Coordinate,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// Counts against the texture slots.
        const TEXTURE = 1 << 0;
        /// Takes a [`super::Comparison`].
        const COMPARES = 1 << 1;
        /// Listings indent what follows.
        const OPENS = 1 << 2;
        const CLOSES = 1 << 3;
        /// Differences neighbouring pixels.
        const GRADIENT = 1 << 4;
        /// A `dcl` or `def`, which comes before the code.
        const HEADER = 1 << 5;
        /// Needs [`super::Capabilities::dynamic_flow`].
        const DYNAMIC = 1 << 6;
        /// The driver expands it and uses the destination as scratch, which in a vertex shader
        /// must be a temporary.
        const MACRO = 1 << 7;
        /// Its second source is the first of several registers, one for each slot.
        const MATRIX = 1 << 8;
    }
}

struct Row {
    code: u16,
    mnemonic: &'static str,
    destinations: u8,
    sources: u8,
    slots: u8,
    reads: Reads,
    models: Models,
    traits: Traits,
}

const VS1: u16 = Models::VS_1.bits();
const VS3: u16 = Models::VS_3.bits();
const VS2: u16 = Models::VS_2_0.bits() | Models::VS_2_X.bits();
const VS2_UP: u16 = VS2 | VS3;
const VS: u16 = VS1 | VS2_UP;
const PS13: u16 = Models::PS_1_3.bits();
const PS12_13: u16 = Models::PS_1_2.bits() | PS13;
const PS11_13: u16 = Models::PS_1_1.bits() | PS12_13;
const PS14: u16 = Models::PS_1_4.bits();
const PS3: u16 = Models::PS_3.bits();
const PS2: u16 = Models::PS_2_0.bits() | Models::PS_2_X.bits();
const PS2X_UP: u16 = Models::PS_2_X.bits() | PS3;
const PS2_UP: u16 = PS2 | PS3;
const PS: u16 = PS11_13 | PS14 | PS2_UP;
const SM2_UP: u16 = VS2_UP | PS2_UP;
const STATIC_FLOW: u16 = VS2_UP | PS2X_UP;
const DYNAMIC_FLOW: u16 = Models::VS_2_X.bits() | VS3 | PS2X_UP;

macro_rules! opcodes {
    ($($(#[$meta:meta])* $name:ident $code:literal $mnemonic:literal $dst:literal $src:literal $slots:literal
        $reads:ident $(($lanes:literal))? [$models:expr] $($traits:ident)|*;)*) => {
        /// An operation. Where one code has several forms, each is a variant.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($(#[$meta])* $name),* }

        const ALL: &[Opcode] = &[$(Opcode::$name),*];
        const ROWS: &[Row] = &[$(Row {
            code: $code,
            mnemonic: $mnemonic,
            destinations: $dst,
            sources: $src,
            slots: $slots,
            reads: Reads::$reads $(($lanes))?,
            models: Models::from_bits_retain($models),
            traits: Traits::from_bits_retain(0 $(| Traits::$traits.bits())*),
        }),*];
    };
}

// In the order of their codes.
opcodes! {
    // variant    code  mnemonic      dst src slots reads    models
    Nop           0x00  "nop"           0 0 0 Lanes      [VS | PS];
    Mov           0x01  "mov"           1 1 1 Lanes      [VS | PS];
    Add           0x02  "add"           1 2 1 Lanes      [VS | PS];
    Sub           0x03  "sub"           1 2 1 Lanes      [VS | PS];
    Mad           0x04  "mad"           1 3 1 Lanes      [VS | PS];
    Mul           0x05  "mul"           1 2 1 Lanes      [VS | PS];
    Rcp           0x06  "rcp"           1 1 1 Scalar     [VS | PS2_UP];
    Rsq           0x07  "rsq"           1 1 1 Scalar     [VS | PS2_UP];
    Dp3           0x08  "dp3"           1 2 1 First(3)   [VS | PS];
    Dp4           0x09  "dp4"           1 2 1 First(4)   [VS | PS12_13 | PS14 | PS2_UP];
    Min           0x0a  "min"           1 2 1 Lanes      [VS | PS2_UP];
    Max           0x0b  "max"           1 2 1 Lanes      [VS | PS2_UP];
    Slt           0x0c  "slt"           1 2 1 Lanes      [VS];
    Sge           0x0d  "sge"           1 2 1 Lanes      [VS];
    Exp           0x0e  "exp"           1 1 1 Scalar     [VS | PS2_UP];
    Log           0x0f  "log"           1 1 1 Scalar     [VS | PS2_UP];
    Lit           0x10  "lit"           1 1 1 First(2)   [VS];
    Dst           0x11  "dst"           1 2 1 First(0)   [VS];
    Lrp           0x12  "lrp"           1 3 1 Lanes      [VS2_UP | PS] MACRO;
    Frc           0x13  "frc"           1 1 1 Lanes      [VS | PS2_UP];
    M4x4          0x14  "m4x4"          1 2 4 First(4)   [VS | PS2_UP] MATRIX;
    M4x3          0x15  "m4x3"          1 2 3 First(4)   [VS | PS2_UP] MATRIX;
    M3x4          0x16  "m3x4"          1 2 4 First(3)   [VS | PS2_UP] MATRIX;
    M3x3          0x17  "m3x3"          1 2 3 First(3)   [VS | PS2_UP] MATRIX;
    M3x2          0x18  "m3x2"          1 2 2 First(3)   [VS | PS2_UP] MATRIX;
    Call          0x19  "call"          0 1 2 Lanes      [STATIC_FLOW];
    CallNz        0x1a  "callnz"        0 2 3 Lanes      [STATIC_FLOW];
    Loop          0x1b  "loop"          0 2 3 Lanes      [VS2_UP | PS3] OPENS;
    Ret           0x1c  "ret"           0 0 1 Lanes      [STATIC_FLOW];
    EndLoop       0x1d  "endloop"       0 0 2 Lanes      [VS2_UP | PS3] CLOSES;
    Label         0x1e  "label"         0 1 0 Lanes      [STATIC_FLOW];
    Dcl           0x1f  "dcl"           1 0 0 Lanes      [VS | PS2_UP] HEADER;
    Pow           0x20  "pow"           1 2 3 Scalar     [SM2_UP] MACRO;
    Crs           0x21  "crs"           1 2 2 First(3)   [SM2_UP] MACRO;
    /// Its last two sources are scratch registers.
    Sgn           0x22  "sgn"           1 3 3 Lanes      [VS2_UP];
    Abs           0x23  "abs"           1 1 1 Lanes      [SM2_UP];
    Nrm           0x24  "nrm"           1 1 3 First(3)   [SM2_UP] MACRO;
    SinCos        0x25  "sincos"        1 1 8 Scalar     [VS3 | PS3] MACRO;
    /// Shader model 2's, whose last two sources hold the terms of the series.
    SinCosSeries  0x25  "sincos"        1 3 8 Scalar     [VS2 | PS2] MACRO;
    Rep           0x26  "rep"           0 1 3 Lanes      [STATIC_FLOW] OPENS;
    EndRep        0x27  "endrep"        0 0 2 Lanes      [STATIC_FLOW] CLOSES;
    If            0x28  "if"            0 1 3 Lanes      [STATIC_FLOW] OPENS;
    IfC           0x29  "if"            0 2 3 Scalar     [DYNAMIC_FLOW] OPENS | COMPARES | DYNAMIC;
    Else          0x2a  "else"          0 0 1 Lanes      [STATIC_FLOW] OPENS | CLOSES;
    EndIf         0x2b  "endif"         0 0 1 Lanes      [STATIC_FLOW] CLOSES;
    Break         0x2c  "break"         0 0 1 Lanes      [DYNAMIC_FLOW] DYNAMIC;
    BreakC        0x2d  "break"         0 2 3 Scalar     [DYNAMIC_FLOW] COMPARES | DYNAMIC;
    MovA          0x2e  "mova"          1 1 1 Lanes      [VS2_UP];
    DefB          0x2f  "defb"          1 0 0 Lanes      [STATIC_FLOW] HEADER;
    DefI          0x30  "defi"          1 0 0 Lanes      [STATIC_FLOW] HEADER;
    TexCoord      0x40  "texcoord"      1 0 1 Lanes      [PS11_13] TEXTURE;
    TexCrd        0x40  "texcrd"        1 1 1 Lanes      [PS14] TEXTURE;
    /// Its one operand is read, though encoded as a destination.
    TexKill       0x41  "texkill"       1 0 1 Lanes      [PS];
    TexLd         0x42  "texld"         1 2 1 Coordinate [PS2_UP] TEXTURE | GRADIENT;
    TexLdP        0x42  "texldp"        1 2 1 Coordinate [PS2_UP] TEXTURE | GRADIENT;
    TexLdB        0x42  "texldb"        1 2 1 Coordinate [PS2_UP] TEXTURE | GRADIENT;
    Tex           0x42  "tex"           1 0 1 Lanes      [PS11_13] TEXTURE;
    /// `ps_1_4`'s, which samples the stage of its destination's number.
    TexLdStage    0x42  "texld"         1 1 1 First(2)   [PS14] TEXTURE;
    TexBem        0x43  "texbem"        1 1 1 First(2)   [PS11_13] TEXTURE;
    TexBemL       0x44  "texbeml"       1 1 1 First(3)   [PS11_13] TEXTURE;
    TexReg2Ar     0x45  "texreg2ar"     1 1 1 First(4)   [PS11_13] TEXTURE;
    TexReg2Gb     0x46  "texreg2gb"     1 1 1 First(3)   [PS11_13] TEXTURE;
    TexM3x2Pad    0x47  "texm3x2pad"    1 1 1 First(3)   [PS11_13] TEXTURE;
    TexM3x2Tex    0x48  "texm3x2tex"    1 1 1 First(3)   [PS11_13] TEXTURE;
    TexM3x3Pad    0x49  "texm3x3pad"    1 1 1 First(3)   [PS11_13] TEXTURE;
    TexM3x3Tex    0x4a  "texm3x3tex"    1 1 1 First(3)   [PS11_13] TEXTURE;
    TexM3x3Spec   0x4c  "texm3x3spec"   1 2 1 First(3)   [PS11_13] TEXTURE;
    TexM3x3VSpec  0x4d  "texm3x3vspec"  1 1 1 First(3)   [PS11_13] TEXTURE;
    ExpP          0x4e  "expp"          1 1 1 Scalar     [VS];
    LogP          0x4f  "logp"          1 1 1 Scalar     [VS];
    Cnd           0x50  "cnd"           1 3 1 Lanes      [PS11_13 | PS14];
    Def           0x51  "def"           1 0 0 Lanes      [VS | PS] HEADER;
    TexReg2Rgb    0x52  "texreg2rgb"    1 1 1 First(3)   [PS12_13] TEXTURE;
    TexDp3Tex     0x53  "texdp3tex"     1 1 1 First(3)   [PS12_13] TEXTURE;
    TexM3x2Depth  0x54  "texm3x2depth"  1 1 1 First(3)   [PS13] TEXTURE;
    TexDp3        0x55  "texdp3"        1 1 1 First(3)   [PS12_13] TEXTURE;
    TexM3x3       0x56  "texm3x3"       1 1 1 First(3)   [PS12_13] TEXTURE;
    TexDepth      0x57  "texdepth"      1 0 1 Lanes      [PS14];
    Cmp           0x58  "cmp"           1 3 1 Lanes      [PS12_13 | PS14 | PS2_UP];
    Bem           0x59  "bem"           1 2 1 First(2)   [PS14];
    /// Its third source is a scalar.
    Dp2Add        0x5a  "dp2add"        1 3 2 First(2)   [PS2_UP];
    Dsx           0x5b  "dsx"           1 1 2 Lanes      [PS2X_UP] GRADIENT;
    Dsy           0x5c  "dsy"           1 1 2 Lanes      [PS2X_UP] GRADIENT;
    TexLdD        0x5d  "texldd"        1 4 3 Coordinate [PS2X_UP] TEXTURE;
    SetP          0x5e  "setp"          1 2 1 Lanes      [DYNAMIC_FLOW] COMPARES;
    TexLdL        0x5f  "texldl"        1 2 2 Coordinate [VS3 | PS3] TEXTURE;
    BreakP        0x60  "breakp"        0 1 3 Scalar     [DYNAMIC_FLOW] DYNAMIC;
    Phase         0xfffd "phase"        0 0 0 Lanes      [PS14];
}

impl Opcode {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The form of `code` that `model` has, or else its first one.
    pub(super) fn from_code(code: u16, control: u8, model: Model) -> Option<Opcode> {
        let first = ROWS.partition_point(|row| row.code < code);
        let forms = ALL[first..].iter().copied().take_while(|form| form.code() == code);
        let mut own = forms.clone().filter(|form| form.is_in(model));
        let exact = own.clone().find(|form| form.control() == control);
        exact.or_else(|| own.next()).or_else(|| forms.clone().next())
    }

    /// Every form that is spelled `mnemonic`.
    pub(super) fn named(mnemonic: &str) -> impl Iterator<Item = Opcode> + Clone {
        ALL.iter().copied().filter(move |opcode| opcode.mnemonic() == mnemonic)
    }

    pub(super) fn code(self) -> u16 {
        self.row().code
    }

    /// The bits that tell apart the forms of `texld`.
    pub(super) fn control(self) -> u8 {
        match self {
            Opcode::TexLdP => 1,
            Opcode::TexLdB => 2,
            _ => 0,
        }
    }

    pub fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    pub fn has_destination(self) -> bool {
        self.row().destinations != 0
    }

    pub fn source_count(self) -> usize {
        self.row().sources.into()
    }

    pub fn is(self, traits: Traits) -> bool {
        self.row().traits.intersects(traits)
    }

    pub fn is_in(self, model: Model) -> bool {
        model.is_in(self.row().models)
    }

    /// How it reads its source number `index`.
    pub fn reads(self, index: usize) -> Reads {
        match (self, index) {
            (Opcode::Dp2Add, 2) => Reads::Scalar,
            (Opcode::SinCosSeries, 1..) => Reads::First(4),
            (Opcode::Sgn, 1..) => Reads::First(0),
            _ => self.row().reads,
        }
    }

    /// The slots that Microsoft's tools count for it. `vs_1_1` expands three more macros.
    pub fn slots(self, model: Model) -> u32 {
        match self {
            Opcode::Exp | Opcode::Log if model.major == 1 => 10,
            Opcode::Frc if model.major == 1 => 3,
            _ => self.row().slots.into(),
        }
    }
}
