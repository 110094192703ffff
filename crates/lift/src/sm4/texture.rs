//! Samples, gathers and queries.

use ferrofx_d3d::sm4::{self, Instruction, Opcode, QueryType, Register, Role};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;

use super::Lifter;
use super::registers::{mask_of, picks};
use crate::Result;

/// What an operand after the sampler is.
#[derive(Clone, Copy)]
enum Extra {
    Reference,
    Level,
    GradientX,
    GradientY,
    Clamp,
}

fn form_of(opcode: Opcode) -> (Op, &'static [Extra]) {
    use {Extra::*, Opcode::*};
    match opcode {
        Sample | SampleClS => (Op::Sample, &[Clamp]),
        SampleB | SampleBClS => (Op::SampleBias, &[Level, Clamp]),
        SampleL | SampleLS => (Op::SampleLevel, &[Level]),
        SampleD | SampleDClS => (Op::SampleGrad, &[GradientX, GradientY, Clamp]),
        SampleC | SampleCClS => (Op::SampleCompare, &[Reference, Clamp]),
        SampleCLz | SampleCLzS => (Op::SampleCompareZero, &[Reference]),
        Gather4C | Gather4CS | Gather4PoC | Gather4PoCS => (Op::GatherCompare, &[Reference]),
        Lod => (Op::QueryLod, &[]),
        _ => (Op::Gather, &[]),
    }
}

pub(super) fn compares(opcode: Opcode) -> bool {
    matches!(form_of(opcode).1, [Extra::Reference, ..])
}

impl Lifter<'_> {
    /// Any instruction that takes a sampler.
    pub(super) fn sampling(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
    ) -> Result<()> {
        let info = instruction.opcode.info();
        let (destinations, sources) = operands.split_at(info.destinations.len());
        let has_offset = info.sources[1] == Role::Int;
        let (objects, extras) = sources[1 + usize::from(has_offset)..].split_at(2);
        let (texture, View::Typed { dimension, texel, .. }) =
            self.view(&objects[0], &[Register::Resource])?
        else {
            return Err(self.wrong_view());
        };
        if dimension == Dimension::Buffer || dimension.is_multisampled() {
            return Err(self.wrong_view());
        }
        let (sampler, _) = self.handle(&objects[1], &[Register::Sampler])?;
        let (op, roles) = form_of(instruction.opcode);
        let coordinates = self.vector(&sources[0], dimension.coordinates(), Kind::Float)?;
        if op == Op::QueryLod {
            let args = [texture, sampler, coordinates.truncate(dimension.axes())];
            let levels = self.b.emit(Inst::new(op, Ty::new(Kind::Float, 2)), &args);
            let levels = self.padded(levels);
            return self.deliver(instruction, destinations, &objects[0], levels);
        }
        let mut sampling = Sampling::new(texture, sampler, coordinates);
        sampling.offset = match has_offset {
            true => self.programmable_offset(&sources[1], dimension)?,
            false => self.texel_offset(instruction, dimension),
        };
        for (extra, role) in extras.iter().zip(roles) {
            let (slot, width) = match role {
                Extra::Reference => (&mut sampling.reference, 1),
                Extra::Level => (&mut sampling.level, 1),
                Extra::GradientX => (&mut sampling.level, dimension.axes()),
                Extra::GradientY => (&mut sampling.gradient_y, dimension.axes()),
                Extra::Clamp => (&mut sampling.clamp, 1),
            };
            *slot = self.vector(extra, width, Kind::Float)?;
        }
        if sampling.clamp.get().is_some_and(|clamp| self.b.body().constant(clamp, 0) == Some(0)) {
            sampling.clamp = Operand::NONE;
        }
        let (ty, channel) = match op {
            Op::SampleCompare | Op::SampleCompareZero => (Ty::FLOAT, 0),
            Op::GatherCompare => (Ty::new(Kind::Float, 4), objects[1].read_swizzle().0 & 3),
            Op::Gather => (Ty::new(texel.kind(), 4), objects[1].read_swizzle().0 & 3),
            _ => (Ty::new(texel.kind(), 4), 0),
        };
        let texels = self.b.emit(Inst::new(op, ty).with_aux(channel), &sampling.args());
        self.deliver(instruction, destinations, &objects[0], texels)
    }

    pub(super) fn texel_offset(
        &mut self,
        instruction: &Instruction,
        dimension: Dimension,
    ) -> Operand {
        let offset =
            instruction.offset.unwrap_or_default().map(|axis| u64::from(i32::from(axis) as u32));
        let offset = &offset[..dimension.axes()];
        let has_none =
            matches!(dimension, Dimension::Buffer | Dimension::Cube | Dimension::CubeArray);
        if has_none || offset.iter().all(|&axis| axis == 0) {
            Operand::NONE
        } else {
            self.b.constant(Kind::Int, offset)
        }
    }

    /// Only its low six bits count.
    fn programmable_offset(
        &mut self,
        operand: &sm4::Operand,
        dimension: Dimension,
    ) -> Result<Operand> {
        if dimension.axes() != 2 {
            return Err(self.wrong_view());
        }
        let (offset, width, zero) =
            (self.vector(operand, 2, Kind::Int)?, self.b.uint(6), self.b.uint(0));
        Ok(self.b.op(Op::SBitExtract, &[width, zero, offset]))
    }

    /// Writes what was fetched through the resource's swizzle, and then its status.
    pub(super) fn deliver(
        &mut self,
        instruction: &Instruction,
        destinations: &[sm4::Operand],
        resource: &sm4::Operand,
        fetched: Operand,
    ) -> Result<()> {
        let mask = mask_of(&destinations[0]);
        if !mask.is_empty() {
            let lanes = picks(resource, mask).map(|lane| lane.min(fetched.width() - 1));
            self.finish(instruction, &destinations[0], fetched.swizzle(lanes))?;
        }
        match destinations.get(1).filter(|status| !mask_of(status).is_empty()) {
            Some(destination) => {
                let status = self.b.emit(Inst::new(Op::Status, Ty::INT), &[fetched]);
                self.finish(instruction, destination, status)
            }
            None => Ok(()),
        }
    }

    /// `value`, then zeros to four lanes.
    fn padded(&mut self, value: Operand) -> Operand {
        let zeros = self.b.splat(Ty::new(self.b.body().kind_of(value), 4 - value.width()), 0);
        self.b.compose(&[value, zeros])
    }

    pub(super) fn query(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
    ) -> Result<()> {
        const VIEWS: &[Register] = &[Register::Resource, Register::Uav];
        let resource = &operands[if instruction.opcode == Opcode::ResInfo { 2 } else { 1 }];
        let (view, dimension) = match resource.register {
            Register::Rasterizer => (Operand::NONE, Dimension::Texture2DMs),
            _ => match self.view(resource, VIEWS)? {
                (view, View::Typed { dimension, .. }) => (view, dimension),
                (view, _) => (view, Dimension::Buffer),
            },
        };
        let answer = match (instruction.opcode, dimension) {
            (Opcode::BufInfo, Dimension::Buffer) => {
                self.b.emit(Inst::new(Op::QueryLength, Ty::INT), &[view])
            }
            (Opcode::ResInfo, _) if dimension != Dimension::Buffer && !view.is_none() => {
                let level = self.vector(&operands[1], 1, Kind::Int)?;
                let sizes =
                    self.b.emit(Inst::new(Op::QuerySize, Ty::new(Kind::Int, 4)), &[view, level]);
                let is_cube = matches!(dimension, Dimension::Cube | Dimension::CubeArray);
                self.as_query_type(instruction, sizes, if is_cube { 2 } else { dimension.axes() })
            }
            (Opcode::SampleInfo, _) if dimension.is_multisampled() => {
                let count = self.b.emit(Inst::new(Op::QuerySamples, Ty::INT), &[view]);
                let count = self.padded(count);
                self.as_query_type(instruction, count, 1)
            }
            (Opcode::SamplePos, _) if dimension.is_multisampled() => {
                let sample = self.vector(&operands[2], 1, Kind::Int)?;
                let position = self
                    .b
                    .emit(Inst::new(Op::SamplePosition, Ty::new(Kind::Float, 2)), &[view, sample]);
                self.padded(position)
            }
            _ => return Err(self.wrong_view()),
        };
        self.deliver(instruction, &operands[..1], resource, answer)
    }

    /// Of four counts, the first `sizes` are those that `_rcpFloat` inverts.
    fn as_query_type(
        &mut self,
        instruction: &Instruction,
        counts: Operand,
        sizes: usize,
    ) -> Operand {
        if instruction.query_type() == QueryType::Uint {
            return counts;
        }
        let floats = self.b.convert(Op::UToF, counts, Kind::Float);
        if instruction.query_type() == QueryType::Float {
            return floats;
        }
        let inverted = self.b.unary(Op::Rcp, floats.truncate(sizes));
        self.b.compose(&[inverted, floats.swizzle(sizes..4)])
    }
}
