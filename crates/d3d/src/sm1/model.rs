//! The versions of the instruction set.

use std::fmt;

use ferrofx_base::{Capabilities, Profile, Stage, Target, Variant, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderKind {
    Vertex,
    Pixel,
}

/// A program's version token. The minor version of `2_x` is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    pub kind: ShaderKind,
    pub major: u8,
    pub minor: u8,
}

bitflags::bitflags! {
    /// A set of instruction sets.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Models: u16 {
        const VS_1 = 1 << 0;
        const VS_2_0 = 1 << 1;
        const VS_2_X = 1 << 2;
        const VS_3 = 1 << 3;
        const PS_1_1 = 1 << 4;
        const PS_1_2 = 1 << 5;
        const PS_1_3 = 1 << 6;
        const PS_1_4 = 1 << 7;
        const PS_2_0 = 1 << 8;
        const PS_2_X = 1 << 9;
        const PS_3 = 1 << 10;
    }
}

const VERTEX_TAG: u32 = 0xfffe;
const PIXEL_TAG: u32 = 0xffff;
/// What a library's function has in their place: `VL` and `PL`.
const FUNCTION_TAGS: [(u32, u32); 2] = [(VERTEX_TAG, 0x4c56), (PIXEL_TAG, 0x4c50)];

impl Model {
    /// The minor version of the `_sw` models.
    pub const SOFTWARE: u8 = 0xff;

    pub fn from_token(token: u32) -> Option<Model> {
        let kind = match token >> 16 {
            VERTEX_TAG => ShaderKind::Vertex,
            PIXEL_TAG => ShaderKind::Pixel,
            _ => return None,
        };
        let model = Model { kind, major: (token >> 8) as u8, minor: token as u8 };
        (!model.set().is_empty()).then_some(model)
    }

    pub fn token(self) -> u32 {
        let tag = if self.is_pixel() { PIXEL_TAG } else { VERTEX_TAG };
        tag << 16 | u32::from(self.major) << 8 | u32::from(self.minor)
    }

    pub(super) fn from_function_token(token: u32) -> Option<Model> {
        let (tag, _) = FUNCTION_TAGS.iter().find(|row| row.1 == token >> 16)?;
        Model::from_token(tag << 16 | token & 0xffff)
    }

    pub(super) fn function_token(self) -> u32 {
        FUNCTION_TAGS[usize::from(self.is_pixel())].1 << 16 | self.token() & 0xffff
    }

    /// The model of the Direct3D 9 code that `profile` compiles to.
    pub fn of(profile: Profile) -> Model {
        let is_pixel = profile.stage == Stage::Pixel;
        let Version(major, minor) = Target::of(profile).machine.version;
        Model { kind: if is_pixel { ShaderKind::Pixel } else { ShaderKind::Vertex }, major, minor }
    }

    /// The profile that stands for this model. A `2_x` token does not say which machine it is for.
    pub fn profile(self) -> Profile {
        let (minor, variant) = match (self.major, self.minor) {
            (2, 1..) => (1, Variant::A),
            (3, _) => (0, Variant::Plain),
            (_, minor) => (minor, Variant::Plain),
        };
        let stage = if self.is_pixel() { Stage::Pixel } else { Stage::Vertex };
        Profile { stage, version: Version(self.major, minor), variant }
    }

    /// The most that any machine which runs this model can do.
    pub fn capabilities(self) -> Capabilities {
        let profile = self.profile();
        let (own, newest) = (Target::of(profile), Target::of(Profile::new(profile.stage, 3, 0)));
        let Capabilities { temporaries, loop_depth, dynamic_flow, .. } = newest.machine;
        match (self.major, self.minor) {
            (_, Model::SOFTWARE) => Capabilities { constants: 8192, ..newest.machine },
            (2, 1..) => Capabilities { temporaries, loop_depth, dynamic_flow, ..own.machine },
            _ => own.machine,
        }
    }

    /// How many `i#` it has, and as many `b#`, if it has any.
    pub fn flow_constants(self) -> u16 {
        if self.minor == Model::SOFTWARE { 2048 } else { 16 }
    }

    /// Whether a source can have `_abs`.
    pub fn has_abs_modifier(self) -> bool {
        self.is_in(Models::VS_3 | Models::PS_3)
    }

    /// Whether the device clamps the colours and the fog that a shader writes to between 0 and 1.
    pub fn clamps_colours(self) -> bool {
        !self.is_pixel() && self.major < 3
    }

    /// Whether a result can have `_sat`.
    pub fn has_saturate(self) -> bool {
        self.is_pixel() || self.is_in(Models::VS_3)
    }

    /// Whether one instruction can name a constant register in all three of its sources.
    pub fn has_three_constant_reads(self) -> bool {
        self.major != 2
    }

    /// Whether `exp`, `log` and `frc` are macros of several slots, and `frc` writes only x and y.
    pub fn has_slow_macros(self) -> bool {
        self.is_in(Models::VS_1)
    }

    pub fn is_pixel(self) -> bool {
        self.kind == ShaderKind::Pixel
    }

    pub fn is_in(self, models: Models) -> bool {
        models.intersects(self.set())
    }

    fn set(self) -> Models {
        use ShaderKind::*;
        match (self.kind, self.major, self.minor) {
            (Vertex, 1, 0 | 1) => Models::VS_1,
            (Vertex, 2, 0) => Models::VS_2_0,
            (Vertex, 2, 1 | Model::SOFTWARE) => Models::VS_2_X,
            (Vertex, 3, 0 | Model::SOFTWARE) => Models::VS_3,
            (Pixel, 1, 0 | 1) => Models::PS_1_1,
            (Pixel, 1, 2) => Models::PS_1_2,
            (Pixel, 1, 3) => Models::PS_1_3,
            (Pixel, 1, 4) => Models::PS_1_4,
            (Pixel, 2, 0) => Models::PS_2_0,
            (Pixel, 2, 1 | Model::SOFTWARE) => Models::PS_2_X,
            (Pixel, 3, 0 | Model::SOFTWARE) => Models::PS_3,
            _ => Models::empty(),
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}s_{}_", if self.is_pixel() { 'p' } else { 'v' }, self.major)?;
        match (self.major, self.minor) {
            (_, Model::SOFTWARE) => f.write_str("sw"),
            (2, 1) => f.write_str("x"),
            (_, minor) => write!(f, "{minor}"),
        }
    }
}
