//! The rules of `ps_1_1` to `ps_1_4`: texture instructions first, phases, and paired instructions.

use super::{Machine, Verdict, require};
use crate::sm1::{
    Instruction, Modifier, Opcode, Program, Register, RegisterFile, ResultFlags, Source, Swizzle,
    Traits, WriteMask,
};
use ferrofx_base::Code;

const ALPHA: u8 = 0b1000;
const PHASE_ARITHMETIC: u32 = 8;
const PHASE_TEXTURE: u32 = 6;
const MOST_COMPARISONS: u32 = 3;
const MOST_DIVISIONS: u32 = 2;
const PAIR_PORTS: usize = 3;

pub(super) struct Pixel1<'a> {
    machine: Machine<'a>,
    /// Whether a `phase` is still to come.
    before_phase: bool,
    /// Instructions so far in this phase.
    arithmetic: u32,
    texture: u32,
    /// How often `cmp` and `_dz` have been used.
    comparisons: u32,
    divisions: u32,
    /// The last instruction, if the next may pair with it.
    unpaired: Option<&'a Instruction>,
    /// The destinations of this phase's texture instructions.
    stages: Vec<Register>,
    /// The selector with which `ps_1_4` has read each `t#`.
    selectors: [Option<Swizzle>; 6],
    /// The lanes that were last written with `_sat`, of each `r#` and then each `t#`.
    saturated: [u8; 12],
    /// The `texm` rows that wait for their last one: which, and how many.
    pads: Option<(Opcode, u8)>,
}

impl<'a> Pixel1<'a> {
    pub(super) fn new(machine: Machine<'a>, program: &Program) -> Self {
        let before_phase = program.instructions.iter().any(|line| line.opcode == Opcode::Phase);
        let (
            arithmetic,
            texture,
            comparisons,
            divisions,
            unpaired,
            stages,
            selectors,
            saturated,
            pads,
        ) = Default::default();
        Pixel1 {
            machine,
            before_phase,
            arithmetic,
            texture,
            comparisons,
            divisions,
            unpaired,
            stages,
            selectors,
            saturated,
            pads,
        }
    }

    fn is_1_4(&self) -> bool {
        self.machine.model.minor == 4
    }

    pub(super) fn step(&mut self, line: &'a Instruction) -> Verdict {
        let (opcode, name) = (line.opcode, line.opcode.mnemonic());
        self.follow_rows(opcode)?;
        let unpaired = self.unpaired.take();
        let is_texture =
            opcode.is(Traits::TEXTURE) || matches!(opcode, Opcode::TexKill | Opcode::TexDepth);
        line.sources.iter().try_for_each(|&source| self.check_source(source, is_texture))?;
        if is_texture {
            self.check_stage(line)?;
        } else if !self.is_1_4() {
            self.check_arithmetic(line)?;
        }
        if line.coissue {
            self.check_pair(unpaired.filter(|_| !is_texture), line)?;
        } else if opcode == Opcode::Phase {
            require!(self.before_phase, Code::SecondPhase, "there is only one `phase`");
            (self.before_phase, self.arithmetic, self.texture) = (false, 0, 0);
            self.stages.clear();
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
            self.arithmetic += 1 + u32::from(self.is_macro(opcode));
            self.unpaired = Some(line);
            require!(
                self.arithmetic <= PHASE_ARITHMETIC,
                Code::PhaseArithmeticSlots,
                "a phase has {PHASE_ARITHMETIC} arithmetic slots"
            );
        }
        Ok(())
    }

    /// Whether it takes two slots, and may write before it has read.
    fn is_macro(&self, opcode: Opcode) -> bool {
        matches!(opcode, Opcode::Cmp | Opcode::Dp4) && !self.is_1_4()
    }

    fn check_pair(&self, first: Option<&Instruction>, second: &Instruction) -> Verdict {
        let splits = |first: &&Instruction| {
            let [a, b] = [*first, second].map(|it| mask_of(it).0);
            let needs_both = |it: &Instruction| {
                it.opcode == Opcode::Dp4 || it.opcode == Opcode::Dp3 && mask_of(it).has(3)
            };
            (a == ALPHA || b == ALPHA) && a & b == 0 && !needs_both(first) && !needs_both(second)
        };
        let first = first.filter(splits);
        require!(
            first.is_some(),
            Code::BadInstructionPair,
            "of a pair, one uses the colour pipe and the other the alpha pipe"
        );
        let sources = first.into_iter().chain([second]).flat_map(|it| &it.sources);
        let mut registers = Vec::from_iter(sources.map(|it| it.register));
        registers.sort();
        registers.dedup();
        let has_ports =
            registers.chunk_by(|a, b| a.file == b.file).all(|it| it.len() <= PAIR_PORTS);
        require!(
            has_ports || self.is_1_4(),
            Code::PairPorts,
            "a pair reads at most {PAIR_PORTS} registers of one kind"
        );
        Ok(())
    }

    /// The rules that `ps_1_4` dropped.
    fn check_arithmetic(&mut self, line: &Instruction) -> Verdict {
        let Some(destination) = line.destination else { return Ok(()) };
        let (opcode, mask) = (line.opcode, destination.mask);
        require!(
            opcode != Opcode::Dp3 || mask.0 != ALPHA,
            Code::DotMask,
            "`dp3` cannot write alpha alone"
        );
        self.comparisons += u32::from(opcode == Opcode::Cmp);
        require!(
            self.comparisons <= MOST_COMPARISONS,
            Code::TooManyComparisons,
            "there can be only {MOST_COMPARISONS} `cmp`s"
        );
        for (at, &source) in line.sources.iter().enumerate() {
            let is_blue = source.swizzle == Swizzle::replicate(2);
            require!(
                !is_blue || mask.0 == ALPHA,
                Code::BlueOutsideAlpha,
                "only an instruction for alpha can read `{source}`"
            );
            require!(
                !self.is_macro(opcode) || source.register != destination.register,
                Code::Pixel1OverwritesSource,
                "`{}` cannot write `{}`, which it also reads",
                opcode.mnemonic(),
                source.register
            );
            let negates = matches!(
                source.modifier,
                Modifier::Negate | Modifier::BiasNegate | Modifier::SignedNegate
            );
            let saturated = writable(source.register).map_or(0, |it| self.saturated[it]);
            require!(
                !negates
                    || self.machine.model.minor > 1
                    || saturated & source.swizzle.select(mask).0 == 0,
                Code::Pixel1Modifier,
                "`{source}` negates the result of `_sat`"
            );
            let condition = Source {
                swizzle: Swizzle::replicate(3),
                ..Register::new(RegisterFile::Temporary, 0).into()
            };
            require!(
                (opcode, at) != (Opcode::Cnd, 0) || source == condition,
                Code::ConditionRegister,
                "`cnd` can test only `r0.a`"
            );
            let is_weight = matches!(source.modifier, Modifier::None | Modifier::Complement);
            require!(
                (opcode, at) != (Opcode::Lrp, 0) || is_weight,
                Code::BlendModifier,
                "the weight of `lrp` takes no modifier but `1-`"
            );
        }
        if let Some(at) = writable(destination.register) {
            let set = if destination.flags.contains(ResultFlags::SATURATE) { mask.0 } else { 0 };
            self.saturated[at] = self.saturated[at] & !mask.0 | set;
        }
        Ok(())
    }

    fn check_stage(&mut self, line: &Instruction) -> Verdict {
        let Some(register) = line.destination.map(|it| it.register) else { return Ok(()) };
        if !self.is_1_4() {
            let is_next = self.stages.last().is_none_or(|last| last.index < register.index);
            require!(
                is_next,
                Code::StageOrder,
                "`{register}` must come after every earlier stage, and only once"
            );
            self.stages.push(register);
            return Ok(());
        }
        let is_kill = line.opcode == Opcode::TexKill;
        require!(
            !is_kill || !self.before_phase,
            Code::KillBeforePhase,
            "`texkill` must come after `phase`"
        );
        let source = line.sources.first().copied().unwrap_or(register.into());
        if source.register.file == RegisterFile::Temporary {
            let is_new = self.stages.contains(&source.register);
            require!(
                !is_new,
                Code::DependentReadInPhase,
                "`{}` is from this phase's texture instructions",
                source.register
            );
        } else if let Some(selector) = self.selectors.get_mut(usize::from(source.register.index)) {
            // `.xyz` is another spelling of no selector.
            let swizzle =
                if source.swizzle.lane(2) == 3 { source.swizzle } else { Swizzle::IDENTITY };
            let agrees = *selector.get_or_insert(swizzle) == swizzle || is_kill;
            require!(
                agrees,
                Code::CoordinateSelectors,
                "`{}` is read with two different selectors",
                source.register
            );
        }
        self.divisions += u32::from(source.modifier == Modifier::DivideZ);
        require!(
            self.divisions <= MOST_DIVISIONS,
            Code::TooManyDepthDivisions,
            "`_dz` can be used only twice"
        );
        if register.file == RegisterFile::Temporary {
            require!(
                !self.stages.contains(&register),
                Code::StageReused,
                "this phase has used `{register}` for a texture instruction"
            );
            self.stages.push(register);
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
        let is_plain = file != RegisterFile::Constant || source.modifier == Modifier::None;
        require!(
            is_plain,
            Code::ConstantModified,
            "{model} allows no modifier on the constant `{source}`"
        );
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

fn mask_of(line: &Instruction) -> WriteMask {
    line.destination.map_or(WriteMask::ALL, |destination| destination.mask)
}

/// A register's place among the `r#` and `t#`.
fn writable(register: Register) -> Option<usize> {
    match (register.file, usize::from(register.index)) {
        (RegisterFile::Temporary, index @ ..6) => Some(index),
        (RegisterFile::Texture, index @ ..6) => Some(6 + index),
        _ => None,
    }
}
