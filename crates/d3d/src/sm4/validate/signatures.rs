//! Declarations of inputs and outputs, and their agreement with the signatures.

use ferrofx_base::{Features, Stage};

use super::declarations::MOST_EMITTED;
use super::{Validator, Verdict, require};
use crate::Coded;
use crate::chunk::signature::{ComponentType, Element, SystemValue};
use crate::sm4::*;

const MOST_REGISTERS: u32 = 32;
const MOST_TARGETS: u32 = 8;
/// In all the control points that a hull shader gives out.
const MOST_POINT_SCALARS: u32 = 3968;

/// The number by which a phase knows an input or output.
pub(super) fn number_of(operand: &Operand) -> u32 {
    if operand.dimensions == 0 { 0 } else { operand.last_index().offset }
}

/// What the signature calls a system value that the code declares.
fn in_signature(name: SystemName) -> Option<SystemValue> {
    use SystemName::*;
    match name {
        QuadEdgeU0 | QuadEdgeV0 | QuadEdgeU1 | QuadEdgeV1 => Some(SystemValue::QuadEdge),
        QuadInsideU | QuadInsideV => Some(SystemValue::QuadInside),
        TriEdgeU | TriEdgeV | TriEdgeW => Some(SystemValue::TriEdge),
        TriInside => Some(SystemValue::TriInside),
        LineDetail => Some(SystemValue::LineDetail),
        LineDensity => Some(SystemValue::LineDensity),
        numbered_alike => SystemValue::from_code(numbered_alike as u32),
    }
}

impl Validator<'_> {
    /// How many indices an input or output has here, if this stage and phase have it at all.
    pub(super) fn port_dimensions(&self, register: Register) -> Option<u8> {
        use {Register::*, Stage::*};
        let (stage, phase) = (self.program.stage, self.phase.opcode);
        let is_patch_phase = self.is_patch_phase();
        let (exists, dimensions) = match register {
            Input if matches!(stage, Vertex | Pixel) => (true, 1),
            Input => (stage == Geometry || phase == Some(Opcode::HsControlPointPhase), 2),
            Output => (stage != Compute, 1),
            InputControlPoint => (stage == Stage::Domain || is_patch_phase, 2),
            OutputControlPoint => (is_patch_phase, 2),
            PatchConstant => (stage == Stage::Domain || phase == Some(Opcode::HsJoinPhase), 1),
            PrimitiveId => (matches!(stage, Hull | Stage::Domain | Geometry), 0),
            Depth => (stage == Pixel, 0),
            OutputCoverage => (stage == Pixel && self.has(Features::PER_SAMPLE), 0),
            DepthGreaterEqual | DepthLessEqual | StencilRef | InputCoverage | InnerCoverage => {
                (stage == Pixel && self.has(Features::PIXEL_CONTROL), 0)
            }
            OutputControlPointId => (phase == Some(Opcode::HsControlPointPhase), 0),
            ForkInstanceId => (phase == Some(Opcode::HsForkPhase), 0),
            JoinInstanceId => (phase == Some(Opcode::HsJoinPhase), 0),
            DomainPoint => (stage == Stage::Domain, 0),
            ThreadId | ThreadGroupId | ThreadIdInGroup | ThreadIndexInGroup => {
                (stage == Compute, 0)
            }
            GsInstanceId => (stage == Geometry, 0),
            CycleCounter => (self.at_least(5, 0), 0),
            _ => (false, 0),
        };
        exists.then_some(dimensions)
    }

    pub(super) fn points_in(&self, register: Register) -> u32 {
        if register == Register::OutputControlPoint {
            self.globals.output_points
        } else {
            self.globals.input_points
        }
    }

    /// Checks what inputs and outputs have in common, and returns the lanes that were declared before.
    fn port(&mut self, operand: &Operand, is_output: bool) -> Result<Mask, String> {
        let (register, number) = (operand.register, number_of(operand));
        let fits = self.port_dimensions(register) == Some(operand.dimensions)
            && register.is_output() == is_output;
        require!(
            fits && operand.indices().all(|index| index.relative.is_none()),
            "`{}` cannot be declared like this here",
            register.name()
        );
        let most = match (self.program.stage, is_output) {
            (Stage::Pixel, true) => MOST_TARGETS,
            (Stage::Vertex, _) | (Stage::Geometry, false)
                if !self.has(Features::WIDE_SIGNATURES) =>
            {
                16
            }
            _ => MOST_REGISTERS,
        };
        require!(
            number < most,
            "`{}{number}` is past the limit of {most} registers",
            register.name()
        );
        require!(!operand.write_mask().is_empty(), "a declaration has no lanes");
        let points = self.points_in(register);
        require!(
            operand.dimensions < 2 || points == 0 || operand.values[0] == points,
            "an input must have {points} vertices"
        );
        let lanes = self.phase.lanes.entry((register, number)).or_default();
        Ok(std::mem::replace(lanes, *lanes | operand.write_mask()))
    }

    pub(super) fn input(
        &mut self,
        operand: &Operand,
        interpolation: Option<Interpolation>,
        name: Option<SystemUse>,
    ) -> Verdict {
        let earlier = self.port(operand, false)?;
        require!(!earlier.intersects(operand.write_mask()), "an input is declared twice");
        let is_interpolated = self.is(Stage::Pixel) && operand.register == Register::Input;
        require!(
            is_interpolated == interpolation.is_some(),
            "a pixel shader's `v#`, and nothing else, takes `dcl_input_ps`"
        );
        let elements = self.elements(operand, name)?;
        self.lane_order(operand, name)?;
        require!(
            operand.register != Register::DomainPoint
                || self.globals.domain == Some(Domain::Triangle)
                || Mask::first(2).contains(operand.write_mask()),
            "only the triangle domain has `vDomain.z`"
        );
        if let Some(name) = name {
            self.system_value(operand, name, interpolation)?;
        }
        let Some(mode) = interpolation else { return Ok(()) };
        let is_per_sample =
            matches!(mode, Interpolation::LinearSample | Interpolation::NoPerspectiveSample);
        require!(
            mode != Interpolation::Undefined && (!is_per_sample || self.has(Features::PER_SAMPLE)),
            "this profile has no `{}` interpolation",
            mode.name()
        );
        let is_integer = elements.iter().any(|element| {
            matches!(element.component_type, ComponentType::Int | ComponentType::Uint)
        });
        require!(
            !is_integer || mode == Interpolation::Constant,
            "an integer input must be `constant`"
        );
        if name.is_none_or(|name| !name.generated) {
            let first = *self.phase.interpolations.entry(number_of(operand)).or_insert(mode);
            require!(first == mode, "the lanes of one register must be interpolated alike");
        }
        Ok(())
    }

    pub(super) fn output(&mut self, operand: &Operand, name: Option<SystemUse>) -> Verdict {
        self.port(operand, true)?;
        if operand.register != Register::Output {
            let depths = [Register::Depth, Register::DepthGreaterEqual, Register::DepthLessEqual];
            let count =
                depths.iter().filter(|&&depth| self.phase.lanes.contains_key(&(depth, 0))).count();
            require!(count <= 1, "only one kind of depth may be declared");
            return Ok(());
        }
        let lanes = self.phase.stream_lanes.entry(number_of(operand)).or_default();
        require!(!lanes.intersects(operand.write_mask()), "an output is declared twice");
        *lanes |= operand.write_mask();
        if self.is_patch_phase() {
            let lanes = self.globals.patch_lanes.entry(number_of(operand)).or_default();
            require!(
                !lanes.intersects(operand.write_mask()),
                "two phases write one patch constant"
            );
            *lanes |= operand.write_mask();
        }
        self.elements(operand, name)?;
        self.lane_order(operand, name)?;
        name.map_or(Ok(()), |name| self.system_value(operand, name, None))
    }

    pub(super) fn control_point_size(&self) -> Verdict {
        let total = self.output_scalars() * self.globals.output_points;
        require!(
            self.phase.opcode != Some(Opcode::HsControlPointPhase) || total <= MOST_POINT_SCALARS,
            "{total} scalars of control points are over the limit of {MOST_POINT_SCALARS}"
        );
        Ok(())
    }

    fn output_scalars(&self) -> u32 {
        self.phase.stream_lanes.values().map(|lanes| lanes.count() as u32).sum()
    }

    /// The source of `eval_centroid` and its family.
    pub(super) fn evaluated_input(&self, input: &Operand) -> Verdict {
        let number = number_of(input);
        let mode = self.phase.interpolations.get(&number);
        require!(
            input.register == Register::Input
                && mode.is_some_and(|&mode| mode != Interpolation::Constant)
                && !self.phase.names.contains(&(Register::Input, number, SystemName::Position)),
            "only an interpolated input other than the position can be evaluated"
        );
        Ok(())
    }

    /// Checks the size of a geometry shader's last stream against its count of vertices.
    pub(super) fn emitted_size(&self) -> Verdict {
        let total = self.output_scalars() * self.globals.max_vertices;
        require!(
            total <= MOST_EMITTED,
            "{total} emitted scalars are over the limit of {MOST_EMITTED}"
        );
        Ok(())
    }

    /// The elements behind a declaration, which must cover it and agree on its system value.
    fn elements(&self, operand: &Operand, name: Option<SystemUse>) -> Result<Vec<Element>, String> {
        let signature = match operand.register {
            Register::Input | Register::InputControlPoint => &self.shader.inputs,
            Register::Output if self.is_patch_phase() => &self.shader.patch_constants,
            Register::Output | Register::OutputControlPoint => &self.shader.outputs,
            Register::PatchConstant => &self.shader.patch_constants,
            _ => &None,
        };
        let Some(signature) = signature else { return Ok(Vec::new()) };
        let stream = self.globals.streams.last().filter(|_| operand.register == Register::Output);
        let (mask, place) =
            (operand.write_mask(), (number_of(operand), stream.copied().unwrap_or(0)));
        let overlaps = |element: &&Element| {
            (element.register, element.stream) == place && element.mask.intersects(mask)
        };
        let elements: Vec<Element> = signature.elements.iter().filter(overlaps).cloned().collect();
        let covered: Mask = elements.iter().map(|element| element.mask).collect();
        require!(
            covered.contains(mask),
            "`{}{}` has lanes that are not in the signature",
            operand.register.name(),
            place.0
        );
        if let Some(SystemUse { name, .. }) = name {
            let agrees =
                elements.iter().all(|element| Some(element.system_value) == in_signature(name));
            require!(agrees, "the signature does not have `{}` there", name.name());
        }
        Ok(elements)
    }

    pub(super) fn index_range(&mut self, operand: &Operand, count: u32) -> Verdict {
        let (register, first) = (operand.register, number_of(operand));
        let fits = self.port_dimensions(register).is_some_and(|dimensions| dimensions > 0);
        let is_target = self.is(Stage::Pixel) && register == Register::Output;
        let end = first.saturating_add(count);
        require!(
            fits && !is_target && count > 0 && end <= MOST_REGISTERS,
            "these registers cannot be an index range"
        );
        let mut ranges = self.phase.ranges.iter();
        require!(
            !ranges
                .any(|(file, range)| *file == register && range.start < end && first < range.end),
            "two index ranges overlap"
        );
        self.phase.ranges.push((register, first..end));
        Ok(())
    }

    /// The inputs of an index range are declared alike, and a range holds no system value but tessellation factors.
    pub(super) fn indexed_registers(&self) -> Verdict {
        let phase = &self.phase;
        for (register, range) in &phase.ranges {
            let shape = |number| {
                let mode = phase.interpolations.get(&number);
                (phase.lanes.get(&(*register, number)), mode)
            };
            let first = shape(range.start);
            require!(
                register.is_output()
                    || first.0.is_some() && range.clone().all(|number| shape(number) == first),
                "the inputs of an index range must be declared alike"
            );
            let mut names =
                phase.names.iter().filter(|name| name.0 == *register && range.contains(&name.1));
            require!(
                names.all(|name| name.2.tessellator_domain().is_some()),
                "an index range holds a system value"
            );
        }
        Ok(())
    }
}
