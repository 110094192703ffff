//! Where each system value can be declared, and in what shape.

use ferrofx_base::{Features, Stage};

use super::signatures::number_of;
use super::{Validator, Verdict, require};
use crate::Coded;
use crate::sm4::*;

impl SystemName {
    /// The domain that this is a tessellation factor of.
    pub(super) fn tessellator_domain(self) -> Option<Domain> {
        use SystemName::*;
        match self {
            QuadEdgeU0 | QuadEdgeV0 | QuadEdgeU1 | QuadEdgeV1 | QuadInsideU | QuadInsideV => {
                Some(Domain::Quad)
            }
            TriEdgeU | TriEdgeV | TriEdgeW | TriInside => Some(Domain::Triangle),
            LineDetail | LineDensity => Some(Domain::Isoline),
            _ => None,
        }
    }
}

impl Validator<'_> {
    pub(super) fn system_value(
        &mut self,
        operand: &Operand,
        SystemUse { name, generated }: SystemUse,
        interpolation: Option<Interpolation>,
    ) -> Verdict {
        use {Interpolation::*, SystemName::*};
        let (text, mask, is_output) =
            (name.name(), operand.write_mask(), operand.register.is_output());
        require!(self.has_system_value(name, operand.register), "`{text}` cannot be declared here");
        let is_generated =
            matches!(name, VertexId | InstanceId | PrimitiveId | IsFrontFace | SampleIndex);
        let suffix = if is_generated { "sgv" } else { "siv" };
        require!(generated == is_generated, "`{text}` is declared with `_{suffix}`");
        let has_lanes = match name {
            Position => !is_output || mask == Mask::XYZW,
            ClipDistance | CullDistance => true,
            _ => mask.count() == 1,
        };
        require!(has_lanes, "`{text}` cannot have these lanes");
        let fits = interpolation.is_none_or(|mode| match name {
            Position => matches!(mode, NoPerspective | NoPerspectiveCentroid | NoPerspectiveSample),
            ClipDistance | CullDistance => true,
            _ => mode == Constant,
        });
        require!(fits, "`{text}` cannot be interpolated like this");
        if is_output && name.tessellator_domain().is_some() {
            require!(self.globals.tess_factors.insert(name), "`{text}` is declared twice");
        }
        self.phase.names.push((operand.register, number_of(operand), name));
        Ok(())
    }

    /// In a register, system values other than tessellation factors lie to the right of the other lanes.
    pub(super) fn lane_order(&mut self, operand: &Operand, name: Option<SystemUse>) -> Verdict {
        let is_exempt = self.is(Stage::Geometry) && !self.has(Features::STREAMS);
        if is_exempt || name.is_some_and(|it| it.name.tessellator_domain().is_some()) {
            return Ok(());
        }
        let stream = self.globals.streams.len();
        let key = (operand.register, number_of(operand), stream);
        let (plain, named) = self.phase.plain_and_named.entry(key).or_default();
        *(if name.is_some() { &mut *named } else { &mut *plain }) |= operand.write_mask();
        require!(
            named.lanes().next().is_none_or(|first| plain.lanes().all(|lane| lane < first)),
            "a system value lies to the left of a plain lane"
        );
        Ok(())
    }

    fn has_system_value(&self, name: SystemName, register: Register) -> bool {
        use {Stage::*, SystemName::*};
        let (stage, is_output) = (self.program.stage, register == Register::Output);
        let feeds_rasterizer = is_output && matches!(stage, Vertex | Stage::Domain | Geometry);
        let is_pixel_input = stage == Pixel && !is_output;
        match name {
            Undefined => false,
            Position
            | ClipDistance
            | CullDistance
            | RenderTargetArrayIndex
            | ViewportArrayIndex => feeds_rasterizer || is_pixel_input || stage == Geometry,
            VertexId | InstanceId => stage == Vertex && !is_output,
            PrimitiveId | IsFrontFace => is_pixel_input || stage == Geometry && is_output,
            SampleIndex => is_pixel_input && self.has(Features::PER_SAMPLE),
            factor => {
                factor.tessellator_domain() == self.globals.domain
                    && (register == Register::PatchConstant || is_output && self.is_patch_phase())
            }
        }
    }

    pub(super) fn all_tess_factors(&self) -> Verdict {
        let count = match self.globals.domain.filter(|_| self.is(Stage::Hull)) {
            None => 0,
            Some(Domain::Isoline) => 2,
            Some(Domain::Triangle) => 4,
            Some(Domain::Quad) => 6,
        };
        require!(
            self.globals.tess_factors.len() == count,
            "this domain needs {count} tessellation factors"
        );
        Ok(())
    }

    /// Early depth tests go by the samples, so a shader that moves the depth one way takes its position at one.
    pub(super) fn depth_output(&self) -> Verdict {
        use Interpolation::*;
        let phase = &self.phase;
        let is_conservative = [Register::DepthGreaterEqual, Register::DepthLessEqual]
            .iter()
            .any(|&depth| phase.lanes.contains_key(&(depth, 0)));
        let is_per_sample = phase.names.iter().any(|name| name.2 == SystemName::SampleIndex)
            || phase
                .interpolations
                .values()
                .any(|it| matches!(it, LinearSample | NoPerspectiveSample));
        let is_at_centre = phase.names.iter().any(|&(_, number, name)| {
            name == SystemName::Position
                && phase.interpolations.get(&number) == Some(&NoPerspective)
        });
        require!(
            !is_conservative || is_per_sample || !is_at_centre,
            "with conservative depth, the position must be `centroid` or `sample`"
        );
        Ok(())
    }
}
