//! How inputs and outputs are declared and named.

use std::ops::Range;

use ferrofx_base::Stage;
use ferrofx_d3d::sm4::{
    Declaration, Interpolation, Operand, Program, Register, SystemName, SystemUse,
};
use ferrofx_ir::{
    Body, BodyKind, Builtin, Domain, Element, InterpolationMode, Mask, Op, Port, SamplePlace,
    Shader, Side, SystemValue,
};
use smallvec::SmallVec;

use crate::container::precision;
use crate::sm4::write::mask;

/// In the order of their declarations.
const BUILTINS: [Builtin; 11] = {
    use Builtin::*;
    [
        GroupIndex,
        GroupId,
        GroupThreadId,
        DispatchThreadId,
        OutputControlPointId,
        GsInstanceId,
        PrimitiveId,
        PhaseInstanceId,
        DomainLocation,
        Coverage,
        InnerCoverage,
    ]
};

pub(in crate::sm4) fn builtin_register(builtin: Builtin, body: BodyKind) -> Register {
    match builtin {
        Builtin::DispatchThreadId => Register::ThreadId,
        Builtin::GroupId => Register::ThreadGroupId,
        Builtin::GroupThreadId => Register::ThreadIdInGroup,
        Builtin::GroupIndex => Register::ThreadIndexInGroup,
        Builtin::PrimitiveId => Register::PrimitiveId,
        Builtin::GsInstanceId => Register::GsInstanceId,
        Builtin::OutputControlPointId => Register::OutputControlPointId,
        Builtin::PhaseInstanceId if matches!(body, BodyKind::Join { .. }) => {
            Register::JoinInstanceId
        }
        Builtin::PhaseInstanceId => Register::ForkInstanceId,
        Builtin::DomainLocation => Register::DomainPoint,
        Builtin::Coverage => Register::InputCoverage,
        Builtin::InnerCoverage => Register::InnerCoverage,
    }
}

pub(in crate::sm4) fn input_file(stage: Stage, body: BodyKind, side: Side) -> Register {
    let reads_patch =
        stage == Stage::Domain || matches!(body, BodyKind::Fork { .. } | BodyKind::Join { .. });
    match side {
        Side::Input if reads_patch => Register::InputControlPoint,
        Side::Input => Register::Input,
        Side::Output => Register::OutputControlPoint,
        Side::Patch => Register::PatchConstant,
    }
}

pub(in crate::sm4) fn output_file(element: &Element) -> Register {
    match element.system {
        _ if element.register.is_some() => Register::Output,
        SystemValue::DepthGreaterEqual => Register::DepthGreaterEqual,
        SystemValue::DepthLessEqual => Register::DepthLessEqual,
        SystemValue::Coverage => Register::OutputCoverage,
        SystemValue::StencilRef => Register::StencilRef,
        _ => Register::Depth,
    }
}

/// The lanes of an element's register that a body reads or writes.
struct Access<'a> {
    is_write: bool,
    side: Side,
    element: &'a Element,
    lanes: Mask,
}

/// Registers that a run-time index reaches.
struct Indexed {
    is_write: bool,
    side: Side,
    registers: Range<u32>,
    lanes: Mask,
}

/// The inputs and outputs that one body uses.
pub(super) struct Ports<'a> {
    shader: &'a Shader,
    kind: BodyKind,
    accesses: SmallVec<[Access<'a>; 16]>,
    indexed: Vec<Indexed>,
    builtins: [Mask; BUILTINS.len()],
}

impl<'a> Ports<'a> {
    pub(super) fn find(shader: &'a Shader, body: &Body) -> Self {
        let (accesses, indexed, builtins) = Default::default();
        let mut ports = Ports { shader, kind: body.kind, accesses, indexed, builtins };
        for (value, inst) in body.insts.enumerate() {
            match inst.op {
                Op::Builtin => ports.builtins[inst.builtin() as usize] |= body.live[value],
                Op::Output => {
                    ports.add(true, inst.port(), inst.write_mask(), !inst.arg(1).is_none())
                }
                Op::Input | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                    ports.add(false, inst.port(), body.live[value], !inst.arg(1).is_none());
                }
                _ => {}
            }
        }
        if shader.profile.stage == Stage::Geometry {
            ports.add_unread_inputs();
        }
        ports.even_out_ranges();
        ports.accesses.sort_by_key(|Access { side, element, .. }| {
            let is_depth = output_file(element) == Register::Depth;
            (
                *side != Side::Patch,
                *side,
                element.register.unwrap_or(u32::MAX),
                element.first_lane,
                is_depth,
            )
        });
        ports
    }

    /// A geometry shader declares all its inputs whole, but for those in an index range.
    fn add_unread_inputs(&mut self) {
        let interface = &self.shader.interface;
        for element in &interface.inputs {
            let Some(register) = element.register else {
                self.builtins[Builtin::PrimitiveId as usize] = Mask::lane(0);
                continue;
            };
            if !self.indexed.iter().any(|range| range.registers.contains(&register)) {
                let lanes = element.mask();
                self.access(Access { is_write: false, side: Side::Input, element, lanes });
            }
        }
        if interface.settings.takes_instance_id {
            self.builtins[Builtin::GsInstanceId as usize] = Mask::lane(0);
        }
    }

    fn add(&mut self, is_write: bool, port: Port, lanes: Mask, is_indexed: bool) {
        let (side, element) = (port.side, self.shader.interface.element(port));
        let lanes = element.in_register(lanes);
        self.access(Access { is_write, side, element, lanes });
        let Some(first) = element.register.filter(|_| is_indexed) else { return };
        let mut new = Indexed { is_write, side, registers: first..first + element.reach, lanes };
        self.indexed.retain(|old| {
            let (a, b) = (&old.registers, &new.registers);
            let overlaps =
                (old.is_write, old.side) == (is_write, side) && a.start < b.end && b.start < a.end;
            if overlaps {
                (new.registers, new.lanes) =
                    (a.start.min(b.start)..a.end.max(b.end), new.lanes | old.lanes);
            }
            !overlaps
        });
        self.indexed.push(new);
    }

    /// Every register of a range must be declared with the same lanes, even one that the index steps over.
    fn even_out_ranges(&mut self) {
        for at in 0..self.indexed.len() {
            let Indexed { is_write, side, ref registers, lanes } = self.indexed[at];
            let registers = registers.clone();
            let is_within =
                |element: &Element| element.register.is_some_and(|at| registers.contains(&at));
            let within = self
                .accesses
                .iter()
                .filter(|it| (it.is_write, it.side) == (is_write, side) && is_within(it.element));
            let lanes = within.fold(lanes, |lanes, access| lanes | access.lanes);
            self.indexed[at].lanes = lanes;
            for element in
                self.shader.interface.signature(side).iter().filter(|element| is_within(element))
            {
                self.access(Access { is_write, side, element, lanes: lanes & element.mask() });
            }
        }
    }

    /// Elements that the signature shows as one are declared as one.
    fn access(&mut self, new: Access<'a>) {
        let is_same = |old: &&mut Access| {
            let key = |it: &Access| {
                (
                    it.is_write,
                    it.side,
                    it.element.stream,
                    it.element.register,
                    it.element.semantic_index,
                )
            };
            key(old) == key(&new) && old.element.semantic == new.element.semantic
        };
        match self.accesses.iter_mut().find(is_same) {
            Some(old) => old.lanes |= new.lanes,
            None if new.lanes.is_empty() => {}
            None => self.accesses.push(new),
        }
    }

    pub(super) fn inputs(&self, program: &mut Program) {
        let is_tessellation = matches!(self.shader.profile.stage, Stage::Hull | Stage::Domain);
        let reads = self.accesses.iter().filter(|access| !access.is_write);
        let comes_first = |access: &&Access| !is_tessellation || access.side == Side::Patch;
        reads.clone().filter(comes_first).for_each(|access| program.declare(self.input(access)));
        for builtin in
            BUILTINS.into_iter().filter(|&builtin| !self.builtins[builtin as usize].is_empty())
        {
            let operand = Operand::new(builtin_register(builtin, self.kind));
            let operand = match builtin {
                Builtin::Coverage | Builtin::InnerCoverage => operand.scalar(),
                _ if builtin.ty().lanes() == 1 => operand,
                _ => operand.mask(mask(self.builtins[builtin as usize])),
            };
            program.declare(Declaration::Input { operand, interpolation: None, name: None });
        }
        reads
            .filter(|access| !comes_first(access))
            .for_each(|access| program.declare(self.input(access)));
    }

    /// The input `register`, with the number of vertices or points before it if there are several.
    fn input_operand(&self, side: Side, register: u32) -> Operand {
        let (stage, settings) = (self.shader.profile.stage, &self.shader.interface.settings);
        let operand = Operand::new(input_file(stage, self.kind, side));
        match (side, stage) {
            (Side::Patch, _) | (_, Stage::Vertex | Stage::Pixel) => operand.at(register),
            (Side::Input, _) => operand.at(settings.input_points).at(register),
            (Side::Output, _) => operand.at(settings.output_points).at(register),
        }
    }

    fn input(&self, &Access { side, element, lanes, .. }: &Access) -> Declaration {
        let stage = self.shader.profile.stage;
        let mut operand = self.input_operand(side, element.register.unwrap_or(0)).mask(mask(lanes));
        operand.precision = precision(element.scalar);
        let is_named = match stage {
            Stage::Hull | Stage::Domain => side == Side::Patch,
            Stage::Geometry => element.system == SystemValue::Position,
            _ => true,
        };
        let is_interpolated = stage == Stage::Pixel && !self.shader.interface.is_function();
        let interpolation = is_interpolated.then(|| interpolation(element.interpolation));
        Declaration::Input {
            operand,
            interpolation,
            name: self.system_use(element).filter(|_| is_named),
        }
    }

    pub(super) fn outputs(&self, program: &mut Program, stream: u8) {
        let writes = self
            .accesses
            .iter()
            .filter(|access| access.is_write && access.element.stream == stream);
        for &Access { element, lanes, .. } in writes {
            let operand = Operand::new(output_file(element));
            let mut operand = match element.register {
                Some(register) => operand.at(register).mask(mask(lanes)),
                None if operand.register == Register::OutputCoverage => operand,
                None => operand.scalar(),
            };
            operand.precision = precision(element.scalar);
            let name = self.system_use(element).filter(|_| self.kind != BodyKind::ControlPoints);
            program.declare(Declaration::Output { operand, name });
        }
    }

    pub(super) fn index_ranges(&self, program: &mut Program) {
        for Indexed { is_write, side, registers, lanes } in &self.indexed {
            let first = match is_write {
                true => Operand::new(Register::Output).at(registers.start),
                false => self.input_operand(*side, registers.start),
            };
            let count = registers.end - registers.start;
            program.declare(Declaration::IndexRange { operand: first.mask(mask(*lanes)), count });
        }
    }

    fn system_use(&self, element: &Element) -> Option<SystemUse> {
        use SystemName::*;
        let domain = self.shader.interface.settings.domain;
        let (names, generated): (&[SystemName], _) = match (element.system, domain) {
            (SystemValue::Position, _) => (&[Position], false),
            (SystemValue::ClipDistance, _) => (&[ClipDistance], false),
            (SystemValue::CullDistance, _) => (&[CullDistance], false),
            (SystemValue::RenderTargetArrayIndex, _) => (&[RenderTargetArrayIndex], false),
            (SystemValue::ViewportArrayIndex, _) => (&[ViewportArrayIndex], false),
            (SystemValue::VertexId, _) => (&[VertexId], true),
            (SystemValue::PrimitiveId, _) => (&[PrimitiveId], true),
            (SystemValue::InstanceId, _) => (&[InstanceId], true),
            (SystemValue::IsFrontFace, _) => (&[IsFrontFace], true),
            (SystemValue::SampleIndex, _) => (&[SampleIndex], true),
            (SystemValue::EdgeTessFactor, Some(Domain::Quad)) => {
                (&[QuadEdgeU0, QuadEdgeV0, QuadEdgeU1, QuadEdgeV1], false)
            }
            (SystemValue::EdgeTessFactor, Some(Domain::Triangle)) => {
                (&[TriEdgeU, TriEdgeV, TriEdgeW], false)
            }
            (SystemValue::EdgeTessFactor, _) => (&[LineDensity, LineDetail], false),
            (SystemValue::InsideTessFactor, Some(Domain::Quad)) => {
                (&[QuadInsideU, QuadInsideV], false)
            }
            (SystemValue::InsideTessFactor, _) => (&[TriInside], false),
            _ => return None,
        };
        Some(SystemUse {
            name: names[(element.semantic_index as usize).min(names.len() - 1)],
            generated,
        })
    }
}

pub(crate) fn interpolation(asked: ferrofx_ir::Interpolation) -> Interpolation {
    match (asked.mode, asked.place) {
        (InterpolationMode::Constant, _) => Interpolation::Constant,
        (InterpolationMode::Perspective, SamplePlace::Centre) => Interpolation::Linear,
        (InterpolationMode::Perspective, SamplePlace::Centroid) => Interpolation::LinearCentroid,
        (InterpolationMode::Perspective, SamplePlace::Sample) => Interpolation::LinearSample,
        (InterpolationMode::NoPerspective, SamplePlace::Centre) => Interpolation::NoPerspective,
        (InterpolationMode::NoPerspective, SamplePlace::Centroid) => {
            Interpolation::NoPerspectiveCentroid
        }
        (InterpolationMode::NoPerspective, SamplePlace::Sample) => {
            Interpolation::NoPerspectiveSample
        }
    }
}
