//! Direct3D 9's registers, and the resources and elements that stand for them on other targets.

use ferrofx_base::{Name, Span, Stage};

use crate::types::{Dimension, Scalar};
use crate::{
    ConstantBuffer, Element, Mask, Resource, ResourceId, ResourceKind, Side, SystemValue,
    TexelKind, View,
};

/// The first three are in the order of the slots of their constant buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterSet {
    Float,
    Integer,
    /// As a register of a buffer, true if x is not zero.
    Boolean,
    Sampler,
}

impl RegisterSet {
    pub const ALL: [Self; 4] = [Self::Float, Self::Integer, Self::Boolean, Self::Sampler];

    pub fn letter(self) -> u8 {
        b"cibs"[self as usize]
    }

    /// How many registers its constant buffer has: those that every device has.
    pub fn buffer_registers(self, stage: Stage) -> u32 {
        match self {
            Self::Float if stage == Stage::Pixel => 224,
            Self::Float => 256,
            Self::Integer | Self::Boolean | Self::Sampler => 16,
        }
    }
}

/// One uniform in one register set. A `bool` or an `int` may be in two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SetMember {
    pub set: RegisterSet,
    /// The uniform: its constant buffer, and its place among that buffer's variables.
    pub buffer: ResourceId,
    pub variable: usize,
    /// The sampler that a `Texture2D` is read with. Each such pair has a register.
    pub sampler: Option<ResourceId>,
}

/// The consecutive registers that the binding step gave a uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterRun {
    pub member: SetMember,
    pub first: u16,
    /// Up to the last that can be read.
    pub count: u32,
    /// The lowest that is read, counted from `first`.
    pub first_read: u32,
    /// Whether a `register()` chose `first`.
    pub is_reserved: bool,
    /// What the sampler in the lowest register in use is read as.
    pub dimension: Option<Dimension>,
}

/// A uniform's registers in one set, as the constant table lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedRegisters {
    pub name: Name,
    pub set: RegisterSet,
    pub first: u32,
    pub count: u32,
}

impl Resource {
    /// The constant buffer that holds a file of 16-byte registers.
    pub fn register_file(name: Name, slot: u32, registers: u32) -> Resource {
        let buffer = ConstantBuffer { bytes: registers * 16, ..Default::default() };
        Resource {
            slot: Some(slot),
            ..Resource::new(name, Span::NONE, ResourceKind::ConstantBuffer(buffer))
        }
    }

    /// The texture and the sampler that a sampler register stands for.
    pub fn combined_sampler(
        register: u32,
        dimension: Dimension,
        comparison: bool,
    ) -> [Resource; 2] {
        let view = View::Typed { dimension, texel: TexelKind::Float, lanes: 4, samples: 0 };
        [("t", ResourceKind::ReadOnly(view)), ("s", ResourceKind::Sampler { comparison })].map(
            |(prefix, kind)| {
                let resource =
                    Resource::new(format!("{prefix}{register}").into(), Span::NONE, kind);
                Resource { slot: Some(register), ..resource }
            },
        )
    }
}

impl Element {
    /// The element for the lanes `mask` of a Direct3D 9 register. Its semantic is in upper case.
    pub fn of_register(
        stage: Stage,
        side: Side,
        (semantic, index): (Name, u8),
        row: u32,
        mask: Mask,
    ) -> Element {
        let (system, width) = match (stage, side, semantic.as_str(), index) {
            (Stage::Pixel, Side::Input, "VPOS", _) => (SystemValue::PixelPosition, 2),
            (Stage::Pixel, Side::Input, "VFACE", _) => (SystemValue::Face, 1),
            (Stage::Pixel, Side::Output, "DEPTH", _) => (SystemValue::Depth, 1),
            (Stage::Pixel, Side::Output, ..) => (SystemValue::Target, 4),
            (_, Side::Output, "POSITION" | "POSITIONT", 0) => (SystemValue::Position, 4),
            (_, Side::Output, "PSIZE", 0) => (SystemValue::PointSize, 1),
            _ => (SystemValue::None, 4),
        };
        let first_lane = mask.0.trailing_zeros() as u8;
        let lanes = (mask.0.ilog2() as u8 + 1 - first_lane).min(width);
        let has_register =
            !matches!(system, SystemValue::Depth | SystemValue::PixelPosition | SystemValue::Face);
        let register = has_register.then_some(row);
        Element {
            system,
            first_lane,
            register,
            ..Element::new(semantic, index.into(), Scalar::Float, lanes)
        }
    }
}
