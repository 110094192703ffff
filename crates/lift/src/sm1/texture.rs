//! Sampling, and the addressing instructions of `ps_1_x`.

use ferrofx_d3d::sm1::{
    Destination, Instruction, Opcode, Register, RegisterFile, Source, TextureShape,
};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;

use super::arithmetic::masked;
use super::registers::FLOATS;
use super::signature::DEPTH_ROW;
use super::{ConstantSet, Lifter};
use crate::{Result, SAMPLERS, TextureType};

const BUMP_STAGES: u16 = 8;

#[derive(Default)]
pub(super) struct Samplers {
    declared: [Option<TextureType>; SAMPLERS],
    /// The texture and the sampler, from their first use.
    resources: [Option<[ResourceId; 2]>; SAMPLERS],
    /// What the `texm3x*pad` instructions have computed so far, each with the w of its coordinates.
    pads: Vec<[Operand; 2]>,
}

impl Samplers {
    pub fn declare(&mut self, register: Register, shape: TextureShape) {
        if let Some(declared) = self.declared.get_mut(usize::from(register.index)) {
            *declared = match shape {
                TextureShape::Unknown => None,
                TextureShape::Flat => Some(TextureType::Flat),
                TextureShape::Cube => Some(TextureType::Cube),
                TextureShape::Volume => Some(TextureType::Volume),
            };
        }
    }
}

/// How a sample chooses its level.
#[derive(Clone, Copy)]
enum Level {
    Implicit,
    Bias(Operand),
    Given(Operand),
    Gradients([Operand; 2]),
}

impl Lifter<'_> {
    /// A lane for each that the destination writes, unless the instruction writes none.
    pub(super) fn texturing(
        &mut self,
        instruction: &Instruction,
        destination: &Destination,
    ) -> Result<Option<Operand>> {
        let (sources, stage, mask) =
            (&instruction.sources, destination.register, Mask(destination.mask.0));
        let whole = match instruction.opcode {
            Opcode::TexKill => return self.kill(instruction, destination).map(|()| None),
            Opcode::TexLd | Opcode::TexLdP | Opcode::TexLdB | Opcode::TexLdL | Opcode::TexLdD => {
                self.load(instruction)?
            }
            _ if !self.is_pixel_1() => return Err(self.error("only ps_1_x has this instruction")),
            Opcode::TexCrd => self.read(&sources[0], Mask::ALL)?,
            Opcode::TexLdStage => {
                let coordinates = self.read(&sources[0], Mask::ALL)?;
                self.sample(stage, coordinates, Level::Implicit)?
            }
            Opcode::TexDepth => {
                let value = self.read(&Source::from(stage), Mask::first(2))?;
                return self.write_depth(value.lane(0), value.lane(1)).map(|()| None);
            }
            _ => match self.addressing(instruction, stage)? {
                Some(value) => value,
                None => return Ok(None),
            },
        };
        Ok(Some(masked(whole, mask)))
    }

    fn kill(&mut self, instruction: &Instruction, destination: &Destination) -> Result<()> {
        let mask = if self.is_pixel_1() { Mask::first(3) } else { Mask(destination.mask.0) };
        let value = match destination.register.file {
            RegisterFile::Texture => masked(self.input(destination.register)?, mask),
            _ => self.read(&Source::from(destination.register), mask)?,
        };
        let zero = self.b.float(0.0);
        let mut negative = self.b.binary(Op::FLt, value, zero);
        if let Some(predicate) = &instruction.predicate {
            let is_enabled = self.truth(predicate, mask)?;
            negative = self.b.binary(Op::And, negative, is_enabled);
        }
        let any = negative
            .lanes()
            .skip(1)
            .fold(negative.lane(0), |any, lane| self.b.binary(Op::Or, any, lane));
        self.b.discard(any);
        Ok(())
    }

    fn load(&mut self, instruction: &Instruction) -> Result<Operand> {
        let sources = &instruction.sources;
        let mut coordinates = self.read(&sources[0], Mask::ALL)?;
        let level = match instruction.opcode {
            Opcode::TexLdB => Level::Bias(coordinates.lane(3)),
            Opcode::TexLdL => Level::Given(coordinates.lane(3)),
            Opcode::TexLdD => Level::Gradients([
                self.read(&sources[2], Mask::ALL)?,
                self.read(&sources[3], Mask::ALL)?,
            ]),
            _ => Level::Implicit,
        };
        if instruction.opcode == Opcode::TexLdP {
            coordinates = self.b.binary(Op::FDiv, coordinates, coordinates.lane(3));
        }
        let texel = self.sample(sources[1].register, coordinates, level)?;
        Ok(texel.swizzle((0..4).map(|lane| usize::from(sources[1].swizzle.lane(lane)))))
    }

    /// Four lanes from the texture of a sampler or stage. `coordinates` has at least three.
    fn sample(&mut self, sampler: Register, coordinates: Operand, level: Level) -> Result<Operand> {
        let number = usize::from(sampler.index);
        let settings =
            *self.options.samplers.get(number).ok_or_else(|| self.no_register(sampler))?;
        let dimension = match self.samplers.declared[number].unwrap_or(settings.texture) {
            TextureType::Flat => Dimension::Texture2D,
            TextureType::Cube => Dimension::Cube,
            TextureType::Volume => Dimension::Texture3D,
        };
        let (axes, comparison) =
            (dimension.axes(), settings.shadow && dimension == Dimension::Texture2D);
        let ids = *self.samplers.resources[number].get_or_insert_with(|| {
            let pair = Resource::combined_sampler(number as u32, dimension, comparison);
            pair.map(|resource| self.interface.resources.push(resource))
        });
        let [texture, sampler] =
            ids.map(|id| self.b.handle(id, &self.interface.resources[id], Operand::NONE, false));
        let mut sampling = Sampling::new(texture, sampler, coordinates.truncate(axes));
        if comparison {
            sampling.reference = coordinates.lane(2);
            let op = if matches!(level, Level::Implicit | Level::Bias(_)) {
                Op::SampleCompare
            } else {
                Op::SampleCompareZero
            };
            return Ok(self.b.sample(op, Ty::FLOAT, sampling).splat(4));
        }
        let opcode = self.program.instructions[self.at].opcode;
        if self.keeps_depths
            && axes == 2
            && matches!(opcode, Opcode::TexLdP | Opcode::TexLdB | Opcode::TexLdL)
        {
            sampling.reference = coordinates.lane(2);
        }
        let op;
        (op, sampling.level, sampling.gradient_y) = match level {
            Level::Implicit => (Op::Sample, Operand::NONE, Operand::NONE),
            Level::Bias(bias) => (Op::SampleBias, bias, Operand::NONE),
            Level::Given(level) => (Op::SampleLevel, level, Operand::NONE),
            Level::Gradients([x, y]) => (Op::SampleGrad, x.truncate(axes), y.truncate(axes)),
        };
        Ok(self.b.sample(op, FLOATS, sampling))
    }

    /// Samples a stage at these lanes, and zeros after them.
    fn sample_at(&mut self, stage: Register, parts: &[Operand]) -> Result<Operand> {
        let known = self.b.compose(parts);
        let zeros = self.b.splat(Ty::new(Kind::Float, 4 - known.width()), 0);
        let coordinates = self.b.compose(&[known, zeros]);
        self.sample(stage, coordinates, Level::Implicit)
    }

    fn write_depth(&mut self, z: Operand, w: Operand) -> Result<()> {
        let depth = self.ratio(z, w);
        let depth = self.b.unary(Op::Saturate, depth);
        self.used_row(Register::DEPTH)?;
        self.b.set_lanes(self.registers.output(DEPTH_ROW), [0], depth);
        Ok(())
    }

    /// Row 0 (the matrix) or 1 (the luminance) of a stage's bump state.
    fn bump_state(&mut self, stage: Register, row: u32) -> Result<Operand> {
        if stage.index >= BUMP_STAGES {
            return Err(self.no_register(stage));
        }
        Ok(self.load_constant(ConstantSet::Bump, 2 * u32::from(stage.index) + row, Operand::NONE))
    }

    /// Two coordinates, moved by `bump` through the stage's matrix.
    pub(super) fn perturbed(
        &mut self,
        stage: Register,
        base: Operand,
        bump: Operand,
    ) -> Result<Operand> {
        let matrix = self.bump_state(stage, 0)?;
        let moved = self.b.op(Op::FMad, &[matrix.swizzle([0, 1]), bump.lane(0), base.truncate(2)]);
        Ok(self.b.op(Op::FMad, &[matrix.swizzle([2, 3]), bump.lane(1), moved]))
    }

    /// An instruction of `ps_1_1` to `ps_1_3`, whose destination also names its coordinates and its texture.
    fn addressing(
        &mut self,
        instruction: &Instruction,
        stage: Register,
    ) -> Result<Option<Operand>> {
        let opcode = instruction.opcode;
        let source =
            instruction.sources.first().map(|source| self.read(source, Mask::ALL)).transpose()?;
        let places: &[usize] = match opcode {
            Opcode::TexReg2Ar => &[3, 0],
            Opcode::TexReg2Gb => &[1, 2],
            Opcode::TexReg2Rgb => &[0, 1, 2],
            _ => &[],
        };
        if let Some(source) = source.filter(|_| !places.is_empty()) {
            return self.sample_at(stage, &[source.swizzle(places.iter().copied())]).map(Some);
        }
        let mut own = self.input(Register { file: RegisterFile::Texture, ..stage })?;
        let is_projected =
            self.options.samplers.get(usize::from(stage.index)).is_some_and(|each| each.projected);
        if is_projected && matches!(opcode, Opcode::Tex | Opcode::TexBem | Opcode::TexBemL) {
            own = self.b.binary(Op::FDiv, own, own.lane(3));
        }
        Ok(Some(match (opcode, source) {
            (Opcode::TexCoord, _) => {
                let parts = [self.b.unary(Op::Saturate, own.truncate(3)), self.b.float(1.0)];
                self.b.compose(&parts)
            }
            (Opcode::TexBem | Opcode::TexBemL, Some(bump)) => {
                let moved = self.perturbed(stage, own, bump)?;
                let texel = self.sample_at(stage, &[moved, own.lane(2)])?;
                if opcode == Opcode::TexBem {
                    return Ok(Some(texel));
                }
                let state = self.bump_state(stage, 1)?;
                let luminance = self.b.op(Op::FMad, &[bump.lane(2), state.lane(0), state.lane(1)]);
                self.b.binary(Op::FMul, texel, luminance)
            }
            (_, Some(vector)) => {
                let dot = self.b.binary(Op::Dot, own.truncate(3), vector.truncate(3));
                self.samplers.pads.push([dot, own.lane(3)]);
                return self.matrix_row(instruction, stage);
            }
            (_, None) => self.sample(stage, own, Level::Implicit)?,
        }))
    }

    /// Goes on from a row of a product, which is the last of `pads`.
    fn matrix_row(
        &mut self,
        instruction: &Instruction,
        stage: Register,
    ) -> Result<Option<Operand>> {
        use Opcode::*;
        if matches!(instruction.opcode, TexM3x2Pad | TexM3x3Pad) {
            return Ok(None);
        }
        let value = match (instruction.opcode, &std::mem::take(&mut self.samplers.pads)[..]) {
            (TexDp3, &[[dot, _]]) => dot,
            (TexDp3Tex, &[[u, _]]) => self.sample_at(stage, &[u])?,
            (TexM3x2Tex, &[[u, _], [v, _]]) => self.sample_at(stage, &[u, v])?,
            (TexM3x2Depth, &[[z, _], [w, _]]) => return self.write_depth(z, w).map(|()| None),
            (TexM3x3Tex, &[[u, _], [v, _], [w, _]]) => self.sample_at(stage, &[u, v, w])?,
            (TexM3x3, &[[u, _], [v, _], [w, _]]) => {
                let one = self.b.float(1.0);
                self.b.compose(&[u, v, w, one])
            }
            (TexM3x3Spec | TexM3x3VSpec, &[[u, x], [v, y], [w, z]]) => {
                let eye = match instruction.sources.get(1) {
                    Some(constant) => self.read(constant, Mask::first(3))?,
                    None => self.b.compose(&[x, y, z]),
                };
                let normal = self.b.compose(&[u, v, w]);
                let reflected = self.reflected(eye, normal);
                self.sample_at(stage, &[reflected])?
            }
            _ => {
                return Err(self.error("this instruction does not follow the `pad`s that it needs"));
            }
        };
        Ok(Some(value))
    }

    fn reflected(&mut self, eye: Operand, normal: Operand) -> Operand {
        let (along, square) =
            (self.b.binary(Op::Dot, normal, eye), self.b.binary(Op::Dot, normal, normal));
        let share = self.b.binary(Op::FDiv, along, square);
        let (twice, away) = (self.b.binary(Op::FAdd, share, share), self.b.unary(Op::FNeg, eye));
        self.b.op(Op::FMad, &[normal, twice, away])
    }
}
