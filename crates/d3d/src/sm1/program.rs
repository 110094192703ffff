//! A program as a list of instructions.

use smallvec::SmallVec;

use super::{Destination, Model, Opcode, Source, Traits};

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub model: Model,
    pub instructions: Vec<Instruction>,
    /// In order. They carry the constant table, debug data and preshaders.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    /// The number of the instruction that follows it.
    pub before: usize,
    /// Whole words; the first usually names the kind.
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Present exactly if the opcode has one.
    pub destination: Option<Destination>,
    /// As many as the opcode has.
    pub sources: SmallVec<[Source; 4]>,
    pub predicate: Option<Source>,
    pub extra: Extra,
    /// Whether `ps_1_x` runs it together with the one before.
    pub coissue: bool,
    /// Where it began in the bytecode or assembly text, in bytes.
    pub offset: u32,
}

impl Instruction {
    pub fn new(opcode: Opcode, destination: Option<Destination>, sources: &[Source]) -> Self {
        Instruction {
            opcode,
            destination,
            sources: SmallVec::from_slice(sources),
            predicate: None,
            extra: Extra::None,
            coissue: false,
            offset: 0,
        }
    }

    #[must_use]
    pub fn with(self, extra: Extra) -> Instruction {
        Instruction { extra, ..self }
    }
}

/// What an instruction holds besides registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    None,
    Comparison(Comparison),
    Declaration(Declaration),
    /// The bits of a `def` or `defi`. `defb` uses the first word.
    Literal([u32; 4]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Greater = 1,
    Equal,
    GreaterEqual,
    Less,
    NotEqual,
    LessEqual,
}

impl Comparison {
    pub(super) const ALL: [(Comparison, &str); 6] = [
        (Comparison::Greater, "gt"),
        (Comparison::Equal, "eq"),
        (Comparison::GreaterEqual, "ge"),
        (Comparison::Less, "lt"),
        (Comparison::NotEqual, "ne"),
        (Comparison::LessEqual, "le"),
    ];

    /// The one that holds where this does not, NaN aside.
    #[must_use]
    pub fn inverse(self) -> Comparison {
        Comparison::ALL[6 - self as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    /// A usage and its index. Registers whose meaning is fixed have [`Declaration::PLAIN`].
    Semantic(Usage, u8),
    Sampler(TextureShape),
}

impl Declaration {
    pub const PLAIN: Declaration = Declaration::Semantic(Usage::Position, 0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    Position,
    BlendWeight,
    BlendIndices,
    Normal,
    PointSize,
    TexCoord,
    Tangent,
    Binormal,
    TessFactor,
    PositionT,
    Colour,
    Fog,
    Depth,
    Sample,
}

impl Usage {
    /// In the order of their codes.
    pub(super) const ALL: [(Usage, &str); 14] = [
        (Usage::Position, "position"),
        (Usage::BlendWeight, "blendweight"),
        (Usage::BlendIndices, "blendindices"),
        (Usage::Normal, "normal"),
        (Usage::PointSize, "psize"),
        (Usage::TexCoord, "texcoord"),
        (Usage::Tangent, "tangent"),
        (Usage::Binormal, "binormal"),
        (Usage::TessFactor, "tessfactor"),
        (Usage::PositionT, "positiont"),
        (Usage::Colour, "color"),
        (Usage::Fog, "fog"),
        (Usage::Depth, "depth"),
        (Usage::Sample, "sample"),
    ];

    /// Its semantic, in lower case.
    pub fn name(self) -> &'static str {
        Usage::ALL[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<Usage> {
        Usage::ALL.iter().find(|row| row.1.eq_ignore_ascii_case(name)).map(|row| row.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureShape {
    Unknown = 0,
    Flat = 2,
    Cube = 3,
    Volume = 4,
}

impl TextureShape {
    pub(super) const ALL: [(TextureShape, &str); 4] = [
        (TextureShape::Unknown, ""),
        (TextureShape::Flat, "2d"),
        (TextureShape::Cube, "cube"),
        (TextureShape::Volume, "volume"),
    ];

    /// Lanes of a coordinate.
    pub fn axes(self) -> u8 {
        if matches!(self, TextureShape::Cube | TextureShape::Volume) { 3 } else { 2 }
    }
}

/// The size of a program as its profile's limits count it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots {
    pub arithmetic: u32,
    pub texture: u32,
}

impl Slots {
    pub fn total(self) -> u32 {
        self.arithmetic + self.texture
    }
}

impl Program {
    pub fn new(model: Model) -> Program {
        Program { model, instructions: Vec::new(), comments: Vec::new() }
    }

    /// What follows the tag in the first comment that starts with it.
    pub fn comment(&self, tag: [u8; 4]) -> Option<&[u8]> {
        self.comments.iter().find_map(|comment| comment.bytes.strip_prefix(&tag))
    }

    pub fn slots(&self) -> Slots {
        let mut slots = Slots::default();
        for instruction in self.instructions.iter().filter(|instruction| !instruction.coissue) {
            let count = instruction.opcode.slots(self.model);
            let texture = match instruction.opcode {
                Opcode::TexLdD => 1,
                opcode if opcode.is(Traits::TEXTURE) => count,
                _ => 0,
            };
            slots.texture += texture;
            slots.arithmetic += count - texture + u32::from(instruction.predicate.is_some());
        }
        slots
    }
}
