//! The rules of `ps_1_1` to `ps_1_4`: texture instructions first, phases, and paired instructions.

use super::{Machine, Verdict, require};
use crate::sm1::{
    Instruction, Modifier, Opcode, Program, RegisterFile, Source, Swizzle, Traits, WriteMask,
};
use ferrofx_base::Code;

const ALPHA: u8 = 0b1000;
const PHASE_ARITHMETIC: u32 = 8;
const PHASE_TEXTURE: u32 = 6;

pub(super) struct Pixel1<'a> {
    machine: Machine<'a>,
    /// Whether a `phase` is still to come.
    before_phase: bool,
    /// Instructions so far in this phase.
    arithmetic: u32,
    texture: u32,
    /// The mask of the last instruction, if the next may pair with it.
    unpaired: Option<WriteMask>,
    /// The `texm` rows that wait for their last one: which, and how many.
    pads: Option<(Opcode, u8)>,
}

impl<'a> Pixel1<'a> {
    pub(super) fn new(machine: Machine<'a>, program: &Program) -> Self {
        let before_phase = program.instructions.iter().any(|line| line.opcode == Opcode::Phase);
        Pixel1 { machine, before_phase, arithmetic: 0, texture: 0, unpaired: None, pads: None }
    }

    fn is_1_4(&self) -> bool {
        self.machine.model.minor == 4
    }

    pub(super) fn step(&mut self, line: &Instruction) -> Verdict {
        let (opcode, name) = (line.opcode, line.opcode.mnemonic());
        self.follow_rows(opcode)?;
        let unpaired = self.unpaired.take();
        let is_texture =
            opcode.is(Traits::TEXTURE) || matches!(opcode, Opcode::TexKill | Opcode::TexDepth);
        line.sources.iter().try_for_each(|&source| self.check_source(source, is_texture))?;
        let mask = line.destination.map_or(WriteMask::ALL, |destination| destination.mask);
        if line.coissue {
            let splits = |other: WriteMask| {
                !is_texture && (other.0 == ALPHA || mask.0 == ALPHA) && other.0 & mask.0 == 0
            };
            require!(
                unpaired.is_some_and(splits),
                Code::BadInstructionPair,
                "of a pair, one writes colour and the other alpha"
            );
        } else if opcode == Opcode::Phase {
            require!(self.before_phase, Code::SecondPhase, "there is only one `phase`");
            (self.before_phase, self.arithmetic, self.texture) = (false, 0, 0);
        } else if is_texture {
            require!(
                self.arithmetic == 0,
                Code::Pixel1Order,
                "`{name}` must come before the arithmetic"
            );
            self.texture += 1;
            require!(
                self.texture <= PHASE_TEXTURE,
                Code::PhaseTextureSlots,
                "a phase has {PHASE_TEXTURE} texture slots"
            );
        } else if !matches!(opcode, Opcode::Def | Opcode::Nop) {
            self.arithmetic += 1;
            self.unpaired = Some(mask);
            require!(
                self.arithmetic <= PHASE_ARITHMETIC,
                Code::PhaseArithmeticSlots,
                "a phase has {PHASE_ARITHMETIC} arithmetic slots"
            );
        }
        Ok(())
    }

    fn follow_rows(&mut self, opcode: Opcode) -> Verdict {
        use Opcode::*;
        let needs = match opcode {
            TexM3x2Tex | TexM3x2Depth => Some((TexM3x2Pad, 1)),
            TexM3x3Tex | TexM3x3Spec | TexM3x3VSpec | TexM3x3 => Some((TexM3x3Pad, 2)),
            TexM3x3Pad => self.pads.filter(|&pads| pads == (TexM3x3Pad, 1)),
            _ => None,
        };
        require!(
            self.pads == needs,
            Code::IncompleteMatrixSequence,
            "a `texm` sequence is incomplete"
        );
        let rows = needs.map_or(1, |(_, count)| count + 1);
        self.pads = matches!(opcode, TexM3x2Pad | TexM3x3Pad).then_some((opcode, rows));
        Ok(())
    }

    fn check_source(&self, source: Source, is_texture: bool) -> Verdict {
        let (model, file, swizzle) = (self.machine.model, source.register.file, source.swizzle);
        let selects = match (self.is_1_4(), is_texture) {
            (true, true) => {
                [Swizzle::new([0, 1, 2, 2]), Swizzle::new([0, 1, 3, 3])].contains(&swizzle)
            }
            (true, false) => swizzle.is_replicate(),
            (false, _) => !is_texture && swizzle.is_replicate() && swizzle.lane(0) >= 2,
        };
        require!(
            selects || swizzle == Swizzle::IDENTITY,
            Code::Pixel1Swizzle,
            "{model} lacks the swizzle of `{source}`"
        );
        let modifies = match source.modifier {
            Modifier::Double | Modifier::DoubleNegate => self.is_1_4() && !is_texture,
            Modifier::DivideZ | Modifier::DivideW => self.is_1_4() && is_texture,
            Modifier::Abs | Modifier::AbsNegate | Modifier::Not => false,
            _ => true,
        };
        require!(modifies, Code::Pixel1Modifier, "{model} lacks the modifier of `{source}` here");
        let in_reach = file != RegisterFile::Texture || is_texture || !self.is_1_4();
        require!(
            in_reach,
            Code::TextureRegisterRead,
            "only texture instructions read `t#` in {model}"
        );
        require!(
            file != RegisterFile::Input || !self.before_phase,
            Code::ColourBeforePhase,
            "`v#` is read only after `phase`"
        );
        Ok(())
    }

    pub(super) fn finish(mut self) -> Verdict {
        self.follow_rows(Opcode::Nop)
    }
}
