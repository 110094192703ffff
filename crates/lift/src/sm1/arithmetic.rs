//! Instructions on values alone.

use ferrofx_d3d::sm1::{
    Comparison, Destination, Extra, Instruction, Opcode, Reads, Register, RegisterFile, Source,
};
use ferrofx_ir::*;

use super::Lifter;
use crate::Result;

/// `lit` clamps its power to this, which fits the 8.8 fixed point of early hardware.
const MOST_POWER: f32 = 127.9961;

/// The operation in the IR that has the same arguments.
fn same_in_the_ir(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::Add => Op::FAdd,
        Opcode::Mul => Op::FMul,
        Opcode::Mad => Op::FMad,
        Opcode::Min => Op::FMin,
        Opcode::Max => Op::FMax,
        Opcode::Rcp => Op::Rcp,
        Opcode::Exp | Opcode::ExpP => Op::Exp2,
        Opcode::Frc => Op::Frac,
        Opcode::Abs => Op::FAbs,
        Opcode::Dp3 | Opcode::Dp4 => Op::Dot,
        Opcode::Dsx => Op::DerivX,
        Opcode::Dsy => Op::DerivY,
        _ => return None,
    })
}

/// The lanes of a whole result that a mask keeps. A scalar goes to all of them.
pub(super) fn masked(value: Operand, mask: Mask) -> Operand {
    value.swizzle(mask.iter().map(|lane| lane.min(value.width() - 1)))
}

impl Lifter<'_> {
    /// A lane for each that the destination writes.
    pub(super) fn arithmetic(
        &mut self,
        instruction: &Instruction,
        destination: &Destination,
    ) -> Result<Operand> {
        let (opcode, sources, mask) =
            (instruction.opcode, &instruction.sources, Mask(destination.mask.0));
        let whole = match opcode {
            Opcode::SetP => return self.compare(instruction, mask),
            Opcode::Mov | Opcode::MovA if destination.register.file == RegisterFile::Address => {
                let value = self.read(&sources[0], mask)?;
                let whole = self
                    .b
                    .unary(if self.model.major == 1 { Op::Floor } else { Op::RoundEven }, value);
                return Ok(self.b.unary(Op::FToS, whole));
            }
            // Hardware never tests the condition of a co-issued colour `cnd` before `ps_1_4`.
            Opcode::Cnd if instruction.coissue && self.has_texture_temps() && !mask.has(3) => {
                return self.read(&sources[1], mask);
            }
            Opcode::Lit => self.lit(&sources[0])?,
            Opcode::Dst => self.distance(sources)?,
            Opcode::ExpP if self.model.major == 1 => self.exponent_parts(&sources[0])?,
            Opcode::Nrm => self.normalised(&sources[0])?,
            Opcode::M4x4 | Opcode::M4x3 | Opcode::M3x4 | Opcode::M3x3 | Opcode::M3x2 => {
                self.matrix(instruction)?
            }
            Opcode::Bem => {
                let (base, bump) = (
                    self.read(&sources[0], Mask::first(2))?,
                    self.read(&sources[1], Mask::first(2))?,
                );
                self.perturbed(destination.register, base, bump)?
            }
            _ => {
                let value = self.plain(instruction, mask)?;
                if opcode.reads(0) == Reads::Lanes {
                    return Ok(value);
                }
                value
            }
        };
        Ok(masked(whole, mask))
    }

    /// An instruction whose sources are read as the opcode table says.
    fn plain(&mut self, instruction: &Instruction, mask: Mask) -> Result<Operand> {
        let opcode = instruction.opcode;
        let count = if matches!(opcode, Opcode::Sgn | Opcode::SinCosSeries) {
            1
        } else {
            instruction.sources.len()
        };
        let mut args = [Operand::NONE; 3];
        for (number, (arg, source)) in
            args.iter_mut().zip(&instruction.sources[..count]).enumerate()
        {
            *arg = match opcode.reads(number) {
                Reads::Scalar => self.scalar(source)?,
                Reads::First(lanes) => self.read(source, Mask::first(lanes.into()))?,
                Reads::Lanes | Reads::Coordinate => self.read(source, mask)?,
            };
        }
        match same_in_the_ir(opcode) {
            Some(op) => Ok(self.b.op(op, &args[..count])),
            None => self
                .composite(opcode, args)
                .ok_or_else(|| self.error(format_args!("`{}` is out of place", opcode.mnemonic()))),
        }
    }

    fn composite(&mut self, opcode: Opcode, [a, b, c]: [Operand; 3]) -> Option<Operand> {
        let (zero, one) = (self.b.float(0.0), self.b.float(1.0));
        Some(match opcode {
            Opcode::Mov => a,
            Opcode::Sub => self.b.subtract(a, b),
            Opcode::Rsq => self.of_magnitude(Op::Rsq, a),
            Opcode::Log | Opcode::LogP => self.of_magnitude(Op::Log2, a),
            Opcode::Pow => self.power(a, b),
            Opcode::Slt => self.choose(Op::FLt, [a, b], one, zero),
            Opcode::Sge => self.choose(Op::FGe, [a, b], one, zero),
            Opcode::Cmp => self.choose(Op::FGe, [a, zero], b, c),
            Opcode::Cnd => {
                let half = self.b.float(0.5);
                self.choose(Op::FLt, [half, a], b, c)
            }
            Opcode::Sgn => {
                let minus_one = self.b.float(-1.0);
                let unless_negative = self.choose(Op::FLt, [zero, a], one, zero);
                self.choose(Op::FLt, [a, zero], minus_one, unless_negative)
            }
            Opcode::Lrp => {
                let difference = self.b.subtract(b, c);
                self.b.op(Op::FMad, &[a, difference, c])
            }
            Opcode::Dp2Add => {
                let dot = self.b.binary(Op::Dot, a, b);
                self.b.binary(Op::FAdd, dot, c)
            }
            Opcode::SinCos | Opcode::SinCosSeries => {
                let parts = [Op::Cos, Op::Sin].map(|op| self.b.unary(op, a));
                self.b.compose(&parts)
            }
            Opcode::Crs => {
                let [plus, minus] = [(a, b), (b, a)].map(|(p, q)| {
                    self.b.binary(Op::FMul, p.swizzle([1, 2, 0]), q.swizzle([2, 0, 1]))
                });
                self.b.subtract(plus, minus)
            }
            _ => return None,
        })
    }

    fn choose(
        &mut self,
        test: Op,
        tested: [Operand; 2],
        if_true: Operand,
        if_false: Operand,
    ) -> Operand {
        let is_true = self.b.op(test, &tested);
        self.b.select(is_true, if_true, if_false)
    }

    fn of_magnitude(&mut self, op: Op, value: Operand) -> Operand {
        let magnitude = self.b.unary(Op::FAbs, value);
        self.b.unary(op, magnitude)
    }

    fn power(&mut self, base: Operand, exponent: Operand) -> Operand {
        let logarithm = self.of_magnitude(Op::Log2, base);
        let product = self.b.binary(Op::FMul, logarithm, exponent);
        self.b.unary(Op::Exp2, product)
    }

    pub(super) fn compare(&mut self, instruction: &Instruction, places: Mask) -> Result<Operand> {
        let Extra::Comparison(comparison) = instruction.extra else {
            return Err(self.error("this instruction needs a comparison"));
        };
        let (a, b) = (
            self.read(&instruction.sources[0], places)?,
            self.read(&instruction.sources[1], places)?,
        );
        Ok(match comparison {
            Comparison::Equal => self.b.binary(Op::FEq, a, b),
            Comparison::NotEqual => self.b.binary(Op::FNe, a, b),
            Comparison::Less => self.b.binary(Op::FLt, a, b),
            Comparison::Greater => self.b.binary(Op::FLt, b, a),
            Comparison::GreaterEqual => self.b.binary(Op::FGe, a, b),
            Comparison::LessEqual => self.b.binary(Op::FGe, b, a),
        })
    }

    fn lit(&mut self, source: &Source) -> Result<Operand> {
        let value = self.read(source, Mask::ALL)?;
        let [zero, one, least, most] =
            [0.0, 1.0, -MOST_POWER, MOST_POWER].map(|number| self.b.float(number));
        let exponent = self.b.binary(Op::FMax, value.lane(3), least);
        let exponent = self.b.binary(Op::FMin, exponent, most);
        let (diffuse, mut specular) =
            (self.b.binary(Op::FMax, value.lane(0), zero), self.power(value.lane(1), exponent));
        for lane in [0, 1] {
            specular = self.choose(Op::FLt, [zero, value.lane(lane)], specular, zero);
        }
        Ok(self.b.compose(&[one, diffuse, specular, one]))
    }

    fn distance(&mut self, sources: &[Source]) -> Result<Operand> {
        let (a, b) = (self.read(&sources[0], Mask::ALL)?, self.read(&sources[1], Mask::ALL)?);
        let lanes = [
            self.b.float(1.0),
            self.b.binary(Op::FMul, a.lane(1), b.lane(1)),
            a.lane(2),
            b.lane(3),
        ];
        Ok(self.b.compose(&lanes))
    }

    fn exponent_parts(&mut self, source: &Source) -> Result<Operand> {
        let value = self.scalar(source)?;
        let floor = self.b.unary(Op::Floor, value);
        let lanes = [
            self.b.unary(Op::Exp2, floor),
            self.b.unary(Op::Frac, value),
            self.b.unary(Op::Exp2, value),
            self.b.float(1.0),
        ];
        Ok(self.b.compose(&lanes))
    }

    fn normalised(&mut self, source: &Source) -> Result<Operand> {
        let value = self.read(source, Mask::ALL)?;
        let square = self.b.binary(Op::Dot, value.truncate(3), value.truncate(3));
        let factor = self.b.unary(Op::Rsq, square);
        Ok(self.b.binary(Op::FMul, value, factor))
    }

    fn matrix(&mut self, instruction: &Instruction) -> Result<Operand> {
        let (opcode, first) = (instruction.opcode, instruction.sources[1]);
        let places = Mask::first(if opcode.reads(0) == Reads::First(4) { 4 } else { 3 });
        let (vector, count) =
            (self.read(&instruction.sources[0], places)?, opcode.slots(self.model) as usize);
        let mut lanes = [Operand::NONE; 4];
        for (lane, number) in lanes[..count].iter_mut().zip(0..) {
            let register =
                Register { index: first.register.index.saturating_add(number), ..first.register };
            let row = self.read(&Source { register, ..first }, places)?;
            *lane = self.b.binary(Op::Dot, vector, row);
        }
        Ok(self.b.compose(&lanes[..count]))
    }
}
