//! Maps a `level_9` shader's buffers, textures and samplers to Direct3D 9's registers, in FXC's order.

use ferrofx_base::{Diagnostic, Span};
use ferrofx_d3d::sm1::level9::{
    Conversion, FloatMapping, RuntimeConstant, SamplerMapping, ScalarMapping,
};
use ferrofx_d3d::sm1::{Level9, Program, RegisterFile};
use ferrofx_ir::ResourceId;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Scalar;

use super::bindings::{Bindings, Need, Occupancy};
use super::code::{Place, Target};
use super::uniforms::Uniforms;

/// The chunk has no instructions yet.
pub(super) fn bind(
    uniforms: &Uniforms<'_>,
    target: Target,
    needs: &[Need],
) -> Result<(Bindings, Level9), Diagnostic> {
    let chunk = Level9::new(Program::new(target.model));
    let mut mapper = Mapper { uniforms, target, needs, bindings: Bindings::new(target), chunk };
    mapper.floats()?;
    mapper.clip_planes();
    mapper.scalars()?;
    mapper.samplers()?;
    Ok((mapper.bindings, mapper.chunk))
}

struct Mapper<'a> {
    uniforms: &'a Uniforms<'a>,
    target: Target,
    needs: &'a [Need],
    bindings: Bindings,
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
            if let Place::Uniform { buffer, row } = need.place {
                rows.push((self.slot(buffer), buffer, row));
                indexed.extend(need.last_row.map(|_| (self.slot(buffer), buffer)));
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
            if let Place::Table(table) = need.place
                && !self.bindings.numbers.contains_key(&need.place)
            {
                let first = self
                    .bindings
                    .constants
                    .take(shader.bodies[0].tables[table].rows.len() as u32, Span::NONE)?;
                self.bindings.numbers.insert(need.place, first);
            }
        }
        if !self.target.is_pixel() {
            let target = self.bindings.constants.take(1, Span::NONE)?;
            self.bindings.numbers.insert(Place::PositionOffset, target);
            self.chunk
                .runtime
                .push(RuntimeConstant { kind: RuntimeConstant::POSITION_OFFSET, target });
        }
        rows.sort_unstable();
        rows.into_iter().try_for_each(|(_, buffer, row)| self.map_row(buffer, row))
    }

    fn map_row(&mut self, id: ResourceId, row: u32) -> Result<(), Diagnostic> {
        let place = Place::Uniform { buffer: id, row };
        if self.bindings.numbers.contains_key(&place) {
            return Ok(());
        }
        let target = self.bindings.constants.take(1, self.uniforms.shader.interface.span)?;
        self.bindings.numbers.insert(place, target);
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
        let mut booleans = Occupancy::new(RegisterFile::Boolean, self.target);
        let scalar = |need: &Need| match need.place {
            Place::Flag { buffer, byte } | Place::Count { buffer, byte } => {
                Some((self.slot(buffer), byte, need.place))
            }
            _ => None,
        };
        let mut scalars: Vec<_> = self.needs.iter().filter_map(scalar).collect();
        scalars.sort_by_key(|&(buffer, byte, _)| (buffer, byte));
        for (buffer, byte, place) in scalars {
            let (registers, mappings) = match place {
                Place::Flag { .. } => (&mut booleans, &mut self.chunk.booleans),
                _ => (&mut self.bindings.integers, &mut self.chunk.integers),
            };
            let target = registers.take(1, Span::NONE)?;
            let (row, lane) = ((byte / REGISTER_BYTES) as u16, (byte % REGISTER_BYTES / 4) as u16);
            mappings.push(ScalarMapping { buffer, row, lane, target });
            self.bindings.numbers.insert(place, target);
        }
        Ok(())
    }

    /// Pairs go in the order of declaration of their samplers, then of their textures.
    fn samplers(&mut self) -> Result<(), Diagnostic> {
        let resources = &self.uniforms.shader.interface.resources;
        let pair = |need: &Need| match need.place {
            Place::Sampler { texture, sampler } => Some([sampler, texture]),
            _ => None,
        };
        let mut pairs: Vec<_> = self.needs.iter().filter_map(pair).collect();
        pairs.sort_by_key(|pair| {
            pair.map(|id| (resources[id].owner.order, resources[id].owner.position))
        });
        let mut registers = Occupancy::new(RegisterFile::Sampler, self.target);
        for [sampler, texture] in pairs {
            let target = registers.take(1, resources[texture].span)?;
            self.bindings.numbers.insert(Place::Sampler { texture, sampler }, target);
            let [texture, sampler, target] =
                [self.slot(texture), self.slot(sampler), target].map(|slot| slot as u8);
            self.chunk.samplers.push(SamplerMapping { texture, sampler, target });
        }
        Ok(())
    }
}
