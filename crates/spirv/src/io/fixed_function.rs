//! The alpha test, fog, clip planes and point size, applied to a shader's finished outputs.

use ferrofx_base::Stage;
use ferrofx_ir::{Element, Mask, Port, Side, SystemValue};
use spirv::{BuiltIn, GLOp, Op as Spv};

use super::layout::is_fog;
use super::{Link, is_named, is_position};
use crate::emitter::Emitter;
use crate::types::{Num, Val};
use crate::{Comparison, Fog, FogMode, FogSource, Parameter};

impl Emitter<'_> {
    pub(super) fn apply_fixed_function(&mut self) {
        let state = &self.options.fixed_function;
        match self.stage() {
            Stage::Pixel => {
                let first = self
                    .io
                    .ports(Side::Output)
                    .find(|&it| self.io.pin(it).link == Link::Location(0));
                let Some(target) = first.filter(|&it| self.io.pin(it).element.scalar.is_float())
                else {
                    return;
                };
                state
                    .alpha_test
                    .into_iter()
                    .for_each(|(test, with)| self.alpha_test(target, test, with));
                state.fog.into_iter().for_each(|fog| self.blend_fog(target, fog));
            }
            Stage::Vertex | Stage::Domain | Stage::Geometry => {
                self.write_fog(state.fog_source);
                self.clip_planes();
                self.point_size();
            }
            _ => {}
        }
    }

    /// One lane of the first element that passes `test`, if there is one with that lane.
    fn read_lane(
        &mut self,
        side: Side,
        test: impl Fn(&Element) -> bool,
        lane: usize,
    ) -> Option<Val> {
        let port = self.io.find(side, |it| test(it) && lane < it.lanes.into())?;
        let value = self.read(port, None);
        let value = self.w.lane(value, lane);
        Some(self.w.cast(value, Num::Float))
    }

    fn alpha_test(&mut self, target: Port, test: Comparison, reference: Parameter<f32>) {
        let fails = match test {
            Comparison::Always => return,
            Comparison::Never => {
                let always = self.w.scalar(Num::Bool, 1);
                return self.w.kill_if(always);
            }
            Comparison::Less => Spv::FUnordGreaterThanEqual,
            Comparison::Equal => Spv::FUnordNotEqual,
            Comparison::LessEqual => Spv::FUnordGreaterThan,
            Comparison::Greater => Spv::FUnordLessThanEqual,
            Comparison::NotEqual => Spv::FOrdEqual,
            Comparison::GreaterEqual => Spv::FUnordLessThan,
        };
        let colour = self.read(target, None);
        let alpha =
            if colour.shape.lanes() == 4 { self.w.lane(colour, 3) } else { self.w.float(1.0) };
        let reference = self.parameter(reference);
        let fails = self.w.compare(fails, alpha, reference);
        self.w.kill_if(fails);
    }

    fn blend_fog(&mut self, target: Port, fog: Fog) {
        let Some(depth) = self.read_lane(Side::Input, is_fog, 0) else { return };
        let scale = self.parameter(fog.scale);
        let clear = if fog.mode == FogMode::Linear {
            let end = self.parameter(fog.end);
            let left = self.w.binary(Spv::FSub, end, depth);
            self.w.binary(Spv::FMul, left, scale)
        } else {
            let mut thickness = self.w.binary(Spv::FMul, depth, scale);
            if fog.mode == FogMode::Exp2 {
                thickness = self.w.binary(Spv::FMul, thickness, thickness);
            }
            let exponent = self.w.unary(Spv::FNegate, thickness);
            self.w.glsl(GLOp::Exp2, &[exponent])
        };
        let (zero, one) = (self.w.float(0.0), self.w.float(1.0));
        let clear = self.w.glsl(GLOp::NClamp, &[clear, zero, one]);
        let colours = [self.parameter(fog.colour), self.read(target, None)];
        let lanes = colours[1].shape.lanes().min(3);
        let [foggy, own] = colours.map(|colour| self.w.resize(colour, lanes));
        let (clear, difference) =
            (self.w.broadcast(clear, lanes), self.w.binary(Spv::FSub, own, foggy));
        let share = self.w.binary(Spv::FMul, difference, clear);
        let blended = self.w.binary(Spv::FAdd, foggy, share);
        self.write(target, Mask::first(lanes), blended);
    }

    fn write_fog(&mut self, source: FogSource) {
        let is_specular = |it: &Element| is_named(it, "COLOR") && it.semantic_index == 1;
        let value = match source {
            FogSource::Fog => return,
            FogSource::FogOrSpecularAlpha if self.shader.interface.outputs.iter().any(is_fog) => {
                return;
            }
            FogSource::FogOrSpecularAlpha => self.read_lane(Side::Output, is_specular, 3),
            FogSource::Z => self.read_lane(Side::Output, is_position, 2),
            FogSource::W => self.read_lane(Side::Output, is_position, 3),
        };
        if let Some(port) = self.io.find(Side::Output, is_fog) {
            let value = value.unwrap_or_else(|| self.w.float(0.0));
            self.write(port, Mask::lane(0), value);
        }
    }

    fn clip_planes(&mut self) {
        let planes = &self.options.fixed_function.clip_planes;
        let Some(last) = planes.iter().rposition(Option::is_some) else { return };
        if self.io.array_length(Side::Output, BuiltIn::ClipDistance) > 0 {
            return self.refuse_options(
                self.span(),
                "a shader that writes clip distances cannot have clip planes too",
            );
        }
        let Some(position) = self.io.find(Side::Output, is_position) else {
            return self
                .refuse_options(self.span(), "clip planes need a shader that writes a position");
        };
        let position = self.read(position, None);
        let position = self.w.resize(position, 4);
        let distances =
            self.builtin_variable(Side::Output, BuiltIn::ClipDistance, Some(last as u32 + 1));
        for (index, &plane) in (0..).zip(&planes[..=last]) {
            let distance = match plane.map(|plane| self.parameter(plane)) {
                Some(plane) => self.w.op(Spv::Dot, distances.shape, &[position.id, plane.id]),
                None => self.w.float(0.0),
            };
            let index = self.w.uint(index);
            self.w.store(distances, &[index.id], distance);
        }
    }

    fn point_size(&mut self) {
        let state = &self.options.fixed_function;
        if state.point_size.or(state.point_size_min).or(state.point_size_max).is_none() {
            return;
        }
        let own = self.read_lane(Side::Output, |it| it.system == SystemValue::PointSize, 0);
        if let Some(size) = own.or_else(|| state.point_size.map(|size| self.parameter(size))) {
            self.write_point_size(size);
        }
    }
}
