//! How the four versions differ.

use std::ops::RangeInclusive;

use ferrofx_base::{Capabilities, Profile, Target};
use ferrofx_d3d::sm1::{Model, Opcode, Register, RegisterFile};

use super::node::{Node, Pipe};

#[derive(Clone, Copy)]
pub(super) struct Machine {
    pub model: Model,
    pub minor: u8,
    pub capabilities: &'static Capabilities,
}

impl Machine {
    pub fn of(profile: Profile) -> Machine {
        let model = Model::of(profile);
        Machine { model, minor: model.minor, capabilities: &Target::of(profile).machine }
    }

    pub fn is_1_4(self) -> bool {
        self.minor == 4
    }

    pub fn stages(self) -> u16 {
        self.capabilities.samplers
    }

    /// The powers of two by which an instruction can multiply its result.
    pub fn shifts(self) -> RangeInclusive<i8> {
        if self.is_1_4() { -3..=3 } else { -1..=2 }
    }

    pub fn shift_of(self, factor: f32) -> Option<i8> {
        self.shifts().find(|&shift| f32::from(shift).exp2() == factor)
    }

    /// The lanes that an instruction can read in all its places.
    pub fn selectors(self, pipe: Pipe) -> &'static [u8] {
        match pipe {
            _ if self.is_1_4() => &[3, 2, 1, 0],
            Pipe::Alpha => &[3, 2],
            Pipe::Colour => &[3],
        }
    }

    /// The arithmetic slots that a node takes. Before `ps_1_4`, `cmp` is a macro.
    pub fn slots(self, node: &Node) -> u32 {
        u32::from(node.pipe.is_some()) + u32::from(node.opcode == Opcode::Cmp && !self.is_1_4())
    }

    /// One of the six that arithmetic can write: the `r#`, and then before `ps_1_4` the `t#`.
    pub fn register(self, number: u8) -> Register {
        match u16::from(number).checked_sub(self.capabilities.temporaries) {
            Some(stage) => Register::new(RegisterFile::Texture, stage),
            None => Register::new(RegisterFile::Temporary, number.into()),
        }
    }

    /// The number of `t<stage>` among those.
    pub fn stage_register(self, stage: u16) -> u8 {
        (self.capabilities.temporaries + stage) as u8
    }
}
