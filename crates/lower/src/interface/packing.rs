//! Packs the elements of a signature into registers, as FXC does.
//!
//! An element goes into the emptiest register that can take it, after the lanes that are there. Two
//! stages link by register, so a shader of ours works beside one of FXC's only if this is exact.

use ferrofx_base::{Features, Profile};
use ferrofx_ir::{Element, Interpolation, SystemValue};

use super::semantic::Role;

/// What a register holds, which decides what may join it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Plain,
    Distance,
    /// An array index, or a number that an earlier stage made. It may follow plain values, which may not follow it.
    Index,
    /// What the rasterizer makes. Only an `Index` may join it, and then no more of these.
    Generated,
    /// At most one to a register.
    TessFactor,
}

impl Class {
    pub fn of(element: &Element, role: Role) -> Class {
        use SystemValue::*;
        match element.system {
            None if role != Role::PATCH_OUT
                && role != Role::DOMAIN_IN
                && element.semantic.eq_ignore_ascii_case("SV_InstanceID") =>
            {
                Class::Index
            }
            PrimitiveId if role == Role::STREAM_OUT => Class::Generated,
            ClipDistance | CullDistance => Class::Distance,
            RenderTargetArrayIndex | ViewportArrayIndex | PrimitiveId => Class::Index,
            IsFrontFace | SampleIndex => Class::Generated,
            EdgeTessFactor | InsideTessFactor => Class::TessFactor,
            _ => Class::Plain,
        }
    }

    fn may_follow(self, earlier: Class) -> bool {
        match self {
            Class::Plain => matches!(earlier, Class::Plain | Class::TessFactor),
            Class::Distance => earlier == Class::Distance,
            Class::Index => earlier != Class::Distance,
            Class::Generated => earlier == Class::Generated,
            Class::TessFactor => earlier == Class::Plain,
        }
    }
}

/// A scalar or vector, or the vectors of a matrix, which take the same lanes of consecutive registers.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub registers: usize,
    pub lanes: u8,
    pub class: Class,
    pub interpolation: Interpolation,
    /// It starts an array element or a struct.
    pub is_aligned: bool,
}

#[derive(Clone, Copy)]
struct Register {
    lanes: u8,
    class: Class,
    interpolation: Interpolation,
}

#[derive(Default)]
pub(crate) struct Packer {
    registers: Vec<Register>,
    first_generated: Option<usize>,
}

impl Packer {
    pub fn register_count(&self) -> usize {
        self.registers.len()
    }

    /// They have two registers. DXIL packs them anew, and more tightly.
    pub fn has_too_many_distances(&self, profile: Profile) -> bool {
        let registers = self.registers.iter().filter(|register| register.class == Class::Distance);
        match profile.has(Features::DXIL) {
            true => registers.map(|register| u32::from(register.lanes)).sum::<u32>() > 8,
            false => registers.count() > 2,
        }
    }

    /// Whether this register, or one before it, holds a value that the rasterizer makes.
    pub fn follows_generated(&self, register: u32) -> bool {
        self.first_generated.is_some_and(|first| first <= register as usize)
    }

    /// Returns the first register and lane.
    pub fn place(&mut self, block: Block) -> (u32, u8) {
        let first = self.emptiest_fit(block).unwrap_or_else(|| {
            let Block { class, interpolation, .. } = block;
            let first = self.registers.len();
            self.registers
                .resize(first + block.registers, Register { lanes: 0, class, interpolation });
            first
        });
        let lane = first_free_lane(&self.registers[first..][..block.registers]);
        for register in &mut self.registers[first..][..block.registers] {
            register.lanes = lane + block.lanes;
            if block.class != Class::Plain {
                register.class = block.class;
            }
        }
        if block.class == Class::Generated {
            self.first_generated.get_or_insert(first);
        }
        (first as u32, lane)
    }

    fn emptiest_fit(&self, block: Block) -> Option<usize> {
        if block.is_aligned {
            return None;
        }
        let fits = |(_, run): &(usize, &[Register])| {
            first_free_lane(run) + block.lanes <= 4
                && run.iter().all(|register| {
                    register.interpolation == block.interpolation
                        && block.class.may_follow(register.class)
                })
        };
        let runs = self.registers.windows(block.registers).enumerate();
        runs.filter(fits).min_by_key(|(_, run)| first_free_lane(run)).map(|(at, _)| at)
    }
}

fn first_free_lane(run: &[Register]) -> u8 {
    run.iter().map(|register| register.lanes).max().unwrap_or(0)
}
