//! The registers and modifiers that the assembler has words for in each model.
//!
//! Microsoft's assembler refuses the others even when it is told to skip validation. These bounds are wider than those
//! of the validator, which knows the machine.

use super::{Model, Models, Modifier, Opcode, RegisterFile, ResultFlags, Traits};

/// As many as a token can number. Constants have four such banks.
pub(super) const BANK: u32 = 2048;

impl Model {
    pub(super) fn is_ps_1(self) -> bool {
        self.is_pixel() && self.major == 1
    }

    pub(super) fn named_registers(self, file: RegisterFile) -> u32 {
        use RegisterFile::*;
        let (is_software, has_flow) = (self.minor == Model::SOFTWARE, Opcode::Rep.is_in(self));
        match (file, self.is_pixel(), self.major) {
            (Temporary | Texture, true, 1) if self.minor == 4 => 6,
            (Temporary, true, 1) => 2,
            (Temporary, ..) if self.is_in(Models::VS_1 | Models::VS_2_0 | Models::PS_2_0) => 12,
            (Temporary, ..) => 32,
            (Constant, is_pixel, _) if is_software || !is_pixel => 4 * BANK,
            (Constant, _, 1) => 8,
            (Constant, _, 2) => 32,
            (Constant, ..) => 224,
            (Integer | Boolean, ..) if is_software => BANK,
            (Integer, ..) if has_flow => 16,
            (Label, ..) if has_flow => BANK,
            (Loop, ..) => Opcode::Loop.is_in(self).into(),
            (Predicate, ..) => Opcode::SetP.is_in(self).into(),
            (Output, false, 3) if is_software => 16,
            (Input, true, 3) if is_software => 14,
            (Input, false, _) | (Boolean, _, 2..) | (Sampler, true, 2..) => 16,
            (Input, true, 3) => 10,
            (Input, true, _) | (Attribute, false, 1 | 2) | (Misc, true, 3) => 2,
            (Address, false, _) | (Depth, true, 2..) => 1,
            (Texture, true, 1) | (Colour, true, 2..) | (Sampler, false, 3) => 4,
            (Texture, true, 2) | (TexCoordOut, false, 1 | 2) => 8,
            (Rasterizer, false, 1 | 2) => 3,
            (Output, false, 3) => 12,
            _ => 0,
        }
    }

    /// Whether brackets may follow such a register.
    pub(super) fn indexes(self, file: RegisterFile) -> bool {
        match file {
            RegisterFile::Constant => !self.is_pixel(),
            RegisterFile::Input | RegisterFile::Output => self.major == 3,
            _ => false,
        }
    }

    pub(super) fn names_modifier(self, modifier: Modifier) -> bool {
        match modifier {
            Modifier::None | Modifier::Negate | Modifier::Not => true,
            Modifier::Abs | Modifier::AbsNegate => self.has_abs_modifier(),
            _ => self.is_ps_1(),
        }
    }

    pub(super) fn names_result_modifiers(
        self,
        opcode: Opcode,
        flags: ResultFlags,
        shift: i8,
    ) -> bool {
        let is_declaration = opcode == Opcode::Dcl;
        let computes = opcode.has_destination() && !opcode.is(Traits::HEADER);
        let has_precision = self.is_pixel() && self.major > 1;
        let mut named = ResultFlags::empty();
        named.set(ResultFlags::SATURATE, computes && self.has_saturate());
        named.set(ResultFlags::PARTIAL_PRECISION, has_precision && (computes || is_declaration));
        named.set(ResultFlags::CENTROID, has_precision && is_declaration);
        named.contains(flags) && (shift == 0 || computes && self.is_ps_1())
    }
}
