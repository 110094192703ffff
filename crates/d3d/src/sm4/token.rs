//! Where the fields lie in each kind of token.

use ferrofx_base::Stage;

use crate::bytes::Field;

/// Each stage's number in the version token.
pub(super) const STAGES: [(Stage, u32); 7] = [
    (Stage::Pixel, 0),
    (Stage::Vertex, 1),
    (Stage::Geometry, 2),
    (Stage::Hull, 3),
    (Stage::Domain, 4),
    (Stage::Compute, 5),
    (Stage::Library, 0xfff0),
];

/// In any token: another token extends this one.
pub(super) const EXTENDED: Field = Field::new(31, 31);
/// In an extending token: what it holds.
pub(super) const EXTENSION: Field = Field::new(0, 5);

pub(super) mod version {
    use super::Field;

    pub const MINOR: Field = Field::new(0, 3);
    pub const MAJOR: Field = Field::new(4, 7);
    pub const STAGE: Field = Field::new(16, 31);
}

pub(super) mod opcode {
    use super::Field;

    pub const CODE: Field = Field::new(0, 10);
    pub const CONTROLS: Field = Field::new(11, 23);
    pub const LENGTH: Field = Field::new(24, 30);

    pub const QUERY_TYPE: Field = Field::new(11, 12);
    pub const SYNC: Field = Field::new(11, 14);
    pub const SATURATE: Field = Field::new(13, 13);
    pub const NON_ZERO: Field = Field::new(18, 18);
    pub const PRECISE: Field = Field::new(19, 22);

    pub const DYNAMIC: Field = Field::new(11, 11);
    pub const DIMENSION: Field = Field::new(11, 15);
    pub const SAMPLES: Field = Field::new(16, 22);
    pub const CUSTOM_CLASS: Field = Field::new(11, 31);
}

/// The tokens that extend an opcode.
pub(super) mod extension {
    use super::Field;

    pub const OFFSET: u32 = 1;
    pub const OFFSETS: [Field; 3] = [Field::new(9, 12), Field::new(13, 16), Field::new(17, 20)];
    pub const RESOURCE: u32 = 2;
    pub const DIMENSION: Field = Field::new(6, 10);
    pub const STRIDE: Field = Field::new(11, 22);
    pub const RETURN_TYPE: u32 = 3;
    pub const RETURN_TYPES: Field = Field::new(6, 21);
}

/// The classes of custom data.
pub(super) mod custom {
    pub const CONSTANTS: u32 = 3;
    pub const MESSAGE: u32 = 4;
}

pub(super) mod operand {
    use super::Field;

    pub const WIDTH: Field = Field::new(0, 1);
    pub const NO_LANES: u32 = 0;
    pub const ONE_LANE: u32 = 1;
    pub const FOUR_LANES: u32 = 2;

    pub const MODE: Field = Field::new(2, 3);
    pub const MASK: u32 = 0;
    pub const SWIZZLE: u32 = 1;
    pub const LANE: u32 = 2;
    pub const SELECTION: Field = Field::new(4, 11);

    pub const REGISTER: Field = Field::new(12, 19);
    pub const DIMENSIONS: Field = Field::new(20, 21);
    pub const INDEX_FORMS: [Field; 3] =
        [Field::new(22, 24), Field::new(25, 27), Field::new(28, 30)];
    pub const LITERAL: u32 = 0;
    pub const RELATIVE: u32 = 2;
    pub const LITERAL_PLUS_RELATIVE: u32 = 3;

    pub const MODIFIERS: u32 = 1;
    pub const MODIFIER: Field = Field::new(6, 13);
    pub const PRECISION: Field = Field::new(14, 16);
    pub const NON_UNIFORM: Field = Field::new(17, 17);
}
