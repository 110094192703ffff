//! The versions of the instruction set, and what each profile's machine can do.

use std::fmt;

use ferrofx_base::{Profile, Stage, Variant, Version};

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

    /// The model of the Direct3D 9 code that `profile` compiles to.
    pub fn of(profile: Profile) -> Model {
        let is_pixel = profile.stage == Stage::Pixel;
        let Version(major, minor) = match (profile.variant, profile.version) {
            (Variant::Level9(3), _) => Version(2, 1),
            (Variant::Level9(_), _) => Version(2, 0),
            (_, Version(1, 0)) => Version(1, 1),
            (_, version) => version,
        };
        Model { kind: if is_pixel { ShaderKind::Pixel } else { ShaderKind::Vertex }, major, minor }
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

/// The limits of one machine. A `2_x` version token does not say which one it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub temporaries: u16,
    pub constants: u16,
    pub samplers: u16,
    pub slots: u32,
    pub arithmetic_slots: u32,
    pub texture_slots: u32,
    /// How deep `rep` and `loop` nest; 0 without them, and then there is no `if b#` either.
    pub loop_depth: u8,
    /// `if_lt`, `break` and their families.
    pub dynamic_flow: bool,
    pub arbitrary_swizzles: bool,
    /// `dsx`, `dsy` and `texldd`.
    pub gradients: bool,
    /// Whether chains of texture reads are limited, as [`super::ReadOrders`] describes.
    pub limits_dependent_reads: bool,
}

const MOST_SLOTS: u32 = 32768;

const VS_1_1: Capabilities = Capabilities {
    temporaries: 12,
    // The device decides; 256 are certain from `vs_2_0` on.
    constants: 8192,
    samplers: 0,
    slots: 128,
    arithmetic_slots: MOST_SLOTS,
    texture_slots: MOST_SLOTS,
    loop_depth: 0,
    dynamic_flow: false,
    arbitrary_swizzles: true,
    gradients: false,
    limits_dependent_reads: false,
};
const VS_2_0: Capabilities = Capabilities { slots: 256, loop_depth: 1, ..VS_1_1 };
const VS_2_A: Capabilities =
    Capabilities { temporaries: 13, loop_depth: 4, dynamic_flow: true, ..VS_2_0 };
const VS_3_0: Capabilities =
    Capabilities { temporaries: 32, samplers: 4, slots: MOST_SLOTS, ..VS_2_A };
const PS_2_0: Capabilities = Capabilities {
    constants: 32,
    samplers: 16,
    slots: 96,
    arithmetic_slots: 64,
    texture_slots: 32,
    arbitrary_swizzles: false,
    limits_dependent_reads: true,
    ..VS_1_1
};
const PS_1_1: Capabilities = Capabilities {
    temporaries: 2,
    constants: 8,
    samplers: 0,
    arithmetic_slots: 8,
    texture_slots: 4,
    limits_dependent_reads: false,
    ..PS_2_0
};
/// For both phases together.
const PS_1_4: Capabilities =
    Capabilities { temporaries: 6, arithmetic_slots: 16, texture_slots: 12, ..PS_1_1 };
const PS_2_B: Capabilities = Capabilities {
    temporaries: 32,
    slots: 512,
    arithmetic_slots: 512,
    texture_slots: 512,
    ..PS_2_0
};
const PS_9_3: Capabilities = Capabilities { arbitrary_swizzles: true, gradients: true, ..PS_2_B };
const PS_2_A: Capabilities =
    Capabilities { temporaries: 22, limits_dependent_reads: false, ..PS_9_3 };
const PS_3_0: Capabilities =
    Capabilities { constants: 224, samplers: 16, gradients: true, ..VS_3_0 };

impl Capabilities {
    /// Those of the machine that a compile target stands for.
    pub fn of(profile: Profile) -> Capabilities {
        match (profile.stage, profile.variant) {
            (Stage::Vertex, Variant::A | Variant::Level9(3)) => VS_2_A,
            (Stage::Pixel, Variant::A) => PS_2_A,
            (Stage::Pixel, Variant::B) => PS_2_B,
            (Stage::Pixel, Variant::Level9(3)) => PS_9_3,
            _ => Capabilities::of_model(Model::of(profile)),
        }
    }

    /// The most that any machine which runs `model` can do.
    pub fn of_model(model: Model) -> Capabilities {
        use ShaderKind::*;
        match (model.kind, model.major, model.minor) {
            (Vertex, _, Model::SOFTWARE) => VS_3_0,
            (Pixel, _, Model::SOFTWARE) => Capabilities { constants: 8192, ..PS_3_0 },
            (Vertex, 1, _) => VS_1_1,
            (Vertex, 2, 0) => VS_2_0,
            (Vertex, 2, _) => Capabilities { temporaries: 32, ..VS_2_A },
            (Vertex, ..) => VS_3_0,
            (Pixel, 1, 4) => PS_1_4,
            (Pixel, 1, _) => PS_1_1,
            (Pixel, 2, 0) => PS_2_0,
            (Pixel, 2, _) => {
                Capabilities { temporaries: 32, loop_depth: 4, dynamic_flow: true, ..PS_2_A }
            }
            (Pixel, ..) => PS_3_0,
        }
    }
}
