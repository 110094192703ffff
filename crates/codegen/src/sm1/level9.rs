//! Maps a `level_9` shader's buffers, textures and samplers to Direct3D 9's registers, in FXC's order.

use ferrofx_base::{Diagnostic, Span};
use ferrofx_bind::sm1::{Occupancy, Read, Uniforms};
use ferrofx_d3d::sm1::level9::{
    Conversion, FloatMapping, RuntimeConstant, SamplerMapping, ScalarMapping,
};
use ferrofx_d3d::sm1::{Level9, Program};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{RegisterSet, ResourceId};

use super::code::{FixedRegister, MachineCode, Sm1Target};
use super::numbers::RegisterNumbers;
use crate::machine::File;

/// A register that live code reads.
#[derive(Clone, Copy)]
struct Need {
    place: FixedRegister,
    is_indexed: bool,
}

fn needs(code: &MachineCode) -> Vec<Need> {
    let mut is_read = vec![false; code.addresses.len()];
    for source in code.nodes.iter().flat_map(|node| code.sources_of(node)) {
        if let File::Fixed(id) = source.file {
            is_read[id.0 as usize] = true;
        }
    }
    let read = code.addresses.iter().zip(is_read).filter(|pair| pair.1);
    read.map(|(address, _)| {
        let base = address.register.base(code);
        let is_indexed = base.is_some() || address.relative[0].is_some();
        Need { place: base.unwrap_or(address.register), is_indexed }
    })
    .collect()
}

/// The chunk has no instructions yet.
pub(super) fn map(
    uniforms: &Uniforms<'_>,
    target: Sm1Target,
    code: &MachineCode,
) -> Result<(RegisterNumbers, Level9), Diagnostic> {
    let (chunk, needs) = (Level9::new(Program::new(target.model)), &needs(code));
    let mut mapper =
        Mapper { uniforms, target, needs, numbers: RegisterNumbers::new(target.profile), chunk };
    mapper.floats()?;
    mapper.clip_planes();
    mapper.scalars()?;
    mapper.samplers()?;
    Ok((mapper.numbers, mapper.chunk))
}

struct Mapper<'a> {
    uniforms: &'a Uniforms<'a>,
    target: Sm1Target,
    needs: &'a [Need],
    numbers: RegisterNumbers,
    chunk: Level9,
}

impl Mapper<'_> {
    fn slot(&self, id: ResourceId) -> u16 {
        self.uniforms.shader.interface.resources[id].slot.unwrap_or(0) as u16
    }

    /// Indexed buffers go first and whole; then tables, the position's offset, and the other rows in use.
    fn floats(&mut self) -> Result<(), Diagnostic> {
        let shader = self.uniforms.shader;
        let (mut indexed, mut rows) = (Vec::new(), Vec::new());
        for need in self.needs {
            if let FixedRegister::Uniform(Read::Row { buffer, row }) = need.place {
                rows.push((self.slot(buffer), buffer, row));
                indexed.extend(need.is_indexed.then(|| (self.slot(buffer), buffer)));
            }
        }
        indexed.sort_unstable();
        indexed.dedup();
        for &(_, buffer) in &indexed {
            let used = shader.interface.resources[buffer]
                .kind
                .constants()
                .map_or(0, |it| it.registers_used);
            (0..used).try_for_each(|row| self.map_row(buffer, row))?;
        }
        for need in self.needs {
            if let FixedRegister::Table(table) = need.place
                && !self.numbers.settled.contains_key(&need.place)
            {
                let first = self
                    .numbers
                    .constants
                    .take(shader.bodies[0].tables[table].rows.len() as u32, Span::NONE)?;
                self.numbers.settled.insert(need.place, first);
            }
        }
        if !self.target.is_pixel() && !shader.interface.is_function() {
            let target = self.numbers.constants.take(1, Span::NONE)?;
            self.numbers.settled.insert(FixedRegister::PositionOffset, target);
            self.chunk
                .runtime
                .push(RuntimeConstant { kind: RuntimeConstant::POSITION_OFFSET, target });
        }
        rows.sort_unstable();
        rows.into_iter().try_for_each(|(_, buffer, row)| self.map_row(buffer, row))
    }

    fn map_row(&mut self, id: ResourceId, row: u32) -> Result<(), Diagnostic> {
        let place = FixedRegister::Uniform(Read::Row { buffer: id, row });
        if self.numbers.settled.contains_key(&place) {
            return Ok(());
        }
        let target = self.numbers.constants.take(1, self.uniforms.shader.interface.span)?;
        self.numbers.settled.insert(place, target);
        let conversions = [0, 1, 2, 3].map(|lane| {
            match self.uniforms.scalar_at(id, row * REGISTER_BYTES + 4 * lane) {
                Some(scalar) if scalar.ty == Scalar::Bool => Conversion::Bool,
                Some(scalar) if scalar.ty.is_signed_integer() => Conversion::Int,
                Some(scalar) if scalar.ty.is_unsigned_integer() => Conversion::Uint,
                _ => Conversion::Float,
            }
        });
        let (buffer, first_row) = (self.slot(id), row as u16);
        match self.chunk.floats.last_mut() {
            Some(last)
                if (last.buffer, last.conversions) == (buffer, conversions)
                    && (last.first_row + last.count, last.target + last.count)
                        == (first_row, target) =>
            {
                last.count += 1;
            }
            _ => self.chunk.floats.push(FloatMapping {
                buffer,
                first_row,
                count: 1,
                target,
                conversions,
            }),
        }
        Ok(())
    }

    fn clip_planes(&mut self) {
        let rows = &self.uniforms.shader.interface.settings.clip_rows;
        for (target, &(buffer, row)) in (FloatMapping::FIRST_CLIP_PLANE..).zip(rows) {
            let (buffer, first_row, conversions) =
                (self.slot(buffer), row as u16, Default::default());
            self.chunk.floats.push(FloatMapping {
                buffer,
                first_row,
                count: 1,
                target,
                conversions,
            });
        }
    }

    fn scalars(&mut self) -> Result<(), Diagnostic> {
        let mut booleans = Occupancy::new(RegisterSet::Boolean, self.target.profile);
        let scalar = |need: &Need| match need.place {
            FixedRegister::Uniform(Read::Flag { buffer, byte } | Read::Count { buffer, byte }) => {
                Some((self.slot(buffer), byte, need.place))
            }
            _ => None,
        };
        let mut scalars: Vec<_> = self.needs.iter().filter_map(scalar).collect();
        scalars.sort_by_key(|&(buffer, byte, _)| (buffer, byte));
        for (buffer, byte, place) in scalars {
            let (registers, mappings) = match place {
                FixedRegister::Uniform(Read::Flag { .. }) => {
                    (&mut booleans, &mut self.chunk.booleans)
                }
                _ => (&mut self.numbers.integers, &mut self.chunk.integers),
            };
            let target = registers.take(1, Span::NONE)?;
            let (row, lane) = ((byte / REGISTER_BYTES) as u16, (byte % REGISTER_BYTES / 4) as u16);
            mappings.push(ScalarMapping { buffer, row, lane, target });
            self.numbers.settled.insert(place, target);
        }
        Ok(())
    }

    /// Pairs go in the order of declaration of their samplers, then of their textures.
    fn samplers(&mut self) -> Result<(), Diagnostic> {
        let resources = &self.uniforms.shader.interface.resources;
        let pair = |need: &Need| match need.place {
            FixedRegister::Uniform(Read::Sampler { texture, sampler }) => Some([sampler, texture]),
            _ => None,
        };
        let mut pairs: Vec<_> = self.needs.iter().filter_map(pair).collect();
        pairs.sort_by_key(|pair| {
            pair.map(|id| (resources[id].owner.order, resources[id].owner.position))
        });
        let mut registers = Occupancy::new(RegisterSet::Sampler, self.target.profile);
        for [sampler, texture] in pairs {
            let target = registers.take(1, resources[texture].span)?;
            self.numbers
                .settled
                .insert(FixedRegister::Uniform(Read::Sampler { texture, sampler }), target);
            let [texture, sampler, target] =
                [self.slot(texture), self.slot(sampler), target].map(|slot| slot as u8);
            self.chunk.samplers.push(SamplerMapping { texture, sampler, target });
        }
        Ok(())
    }
}
