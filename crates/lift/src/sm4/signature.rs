//! Inputs, outputs and stage settings, and where each element lies in the registers.

use ferrofx_base::{Diagnostic, Stage};
use ferrofx_d3d::chunk::Signature;
use ferrofx_d3d::chunk::signature::{self as file, ComponentType};
use ferrofx_d3d::sm4::{self, Declaration, GlobalFlags, Program, Register, Statement};
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::types::{Scalar, Topology};
use ferrofx_ir::*;

use super::error_at;
use crate::Result;

/// Numbered registers in one signature.
pub(super) const REGISTERS: usize = 32;

/// The outputs that have a register of their own. They are kept after the numbered ones.
pub(super) const SPECIAL_OUTPUTS: [(Register, SystemValue, &str, Scalar); 5] = [
    (Register::Depth, SystemValue::Depth, "SV_Depth", Scalar::Float),
    (
        Register::DepthGreaterEqual,
        SystemValue::DepthGreaterEqual,
        "SV_DepthGreaterEqual",
        Scalar::Float,
    ),
    (Register::DepthLessEqual, SystemValue::DepthLessEqual, "SV_DepthLessEqual", Scalar::Float),
    (Register::OutputCoverage, SystemValue::Coverage, "SV_Coverage", Scalar::Uint),
    (Register::StencilRef, SystemValue::StencilRef, "SV_StencilRef", Scalar::Uint),
];

/// For each side, register and lane, the element that holds it.
pub(super) struct Ports([[[Option<u16>; 4]; REGISTERS]; 3]);

impl Ports {
    pub fn declare(
        container: &Container<'_>,
        program: &Program,
        interface: &mut Interface,
    ) -> Result<Ports> {
        let mut ports = Ports([[[None; 4]; REGISTERS]; 3]);
        let sides = [
            (Side::Input, Tag::INPUTS),
            (Side::Output, Tag::OUTPUTS),
            (Side::Patch, Tag::PATCH_CONSTANTS),
        ];
        for (side, tags) in sides {
            let Some(chunk) = container.find(tags) else { continue };
            let is_target = program.stage == Stage::Pixel && side == Side::Output;
            let stored = Signature::read(chunk)?.elements;
            if stored.len() > 16 * REGISTERS {
                return Err(Diagnostic::malformed(
                    chunk.offset,
                    "a signature has too many elements",
                ));
            }
            for each in
                stored.into_iter().filter(|each| each.register != file::Element::NO_REGISTER)
            {
                let elements = interface.signature_mut(side);
                let row = ports.0[side as usize].get_mut(each.register as usize);
                let Some(row) = row.filter(|_| !each.mask.is_empty() && each.stream < 4) else {
                    let message = format!("`{}` has no valid place in its signature", each.name);
                    return Err(Diagnostic::malformed(chunk.offset, message));
                };
                each.mask.lanes().for_each(|lane| row[lane as usize] = Some(elements.len() as u16));
                elements.push(element(each, is_target));
            }
        }
        let mut stream = 0;
        for (at, statement) in program.statements().iter().enumerate() {
            if let Statement::Declaration(declaration) = statement {
                settle(&mut interface.settings, &mut stream, declaration);
                ports
                    .connect(interface, program.stage, declaration)
                    .map_err(|what| error_at(program, at, what))?;
            }
        }
        Ok(ports)
    }

    #[inline]
    pub fn at(&self, side: Side, register: u32, lane: usize) -> Option<Port> {
        let index = self.0[side as usize].get(register as usize)?[lane]?;
        Some(Port { side, index })
    }

    fn connect(
        &self,
        interface: &mut Interface,
        stage: Stage,
        declaration: &Declaration,
    ) -> std::result::Result<(), &'static str> {
        const MISSING: &str = "this register is in no signature";
        let ports = |side, operand: &sm4::Operand| {
            let register = operand.last_index().offset;
            operand
                .write_mask()
                .lanes()
                .filter_map(move |lane| self.at(side, register, lane as usize))
        };
        match declaration {
            Declaration::Input { operand, interpolation, .. }
                if operand.register == Register::Input =>
            {
                ports(Side::Input, operand).next().ok_or(MISSING)?;
                for (port, &mode) in ports(Side::Input, operand).zip(interpolation.iter().cycle()) {
                    interface.inputs[usize::from(port.index)].interpolation =
                        interpolation_of(mode);
                }
            }
            Declaration::Output { operand, .. } => {
                let special = SPECIAL_OUTPUTS.iter().find(|row| row.0 == operand.register);
                if let Some(&(_, system, name, scalar)) = special {
                    if interface.outputs.iter().all(|element| element.system != system) {
                        interface
                            .outputs
                            .push(Element { system, ..Element::new(name.into(), 0, scalar, 1) });
                    }
                } else if stage != Stage::Hull {
                    ports(Side::Output, operand).next().ok_or(MISSING)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn element(stored: file::Element, is_target: bool) -> Element {
    use file::SystemValue as Stored;
    let (system, index) = match stored.system_value {
        _ if is_target => (SystemValue::Target, stored.register),
        Stored::LineDensity => (SystemValue::EdgeTessFactor, 0),
        Stored::LineDetail => (SystemValue::EdgeTessFactor, 1),
        other => (system_value(other), stored.index),
    };
    let (scalar, mode) = match stored.component_type {
        ComponentType::Float | ComponentType::Float16 => {
            (Scalar::Float, InterpolationMode::Perspective)
        }
        ComponentType::Int | ComponentType::Int16 => (Scalar::Int, InterpolationMode::Constant),
        _ => (Scalar::Uint, InterpolationMode::Constant),
    };
    let first_lane = stored.mask.bits().trailing_zeros() as u8;
    let lanes = stored.mask.bits().ilog2() as u8 + 1 - first_lane;
    Element {
        system,

        register: Some(stored.register),
        first_lane,
        interpolation: Interpolation { mode, place: SamplePlace::Centre },
        stream: stored.stream as u8,
        ..Element::new(stored.name, index, scalar, lanes)
    }
}

fn system_value(stored: file::SystemValue) -> SystemValue {
    use file::SystemValue as Stored;
    match stored {
        Stored::Position => SystemValue::Position,
        Stored::ClipDistance => SystemValue::ClipDistance,
        Stored::CullDistance => SystemValue::CullDistance,
        Stored::RenderTargetArrayIndex => SystemValue::RenderTargetArrayIndex,
        Stored::ViewportArrayIndex => SystemValue::ViewportArrayIndex,
        Stored::VertexId => SystemValue::VertexId,
        Stored::PrimitiveId => SystemValue::PrimitiveId,
        Stored::InstanceId => SystemValue::InstanceId,
        Stored::IsFrontFace => SystemValue::IsFrontFace,
        Stored::SampleIndex => SystemValue::SampleIndex,
        Stored::QuadEdge | Stored::TriEdge => SystemValue::EdgeTessFactor,
        Stored::QuadInside | Stored::TriInside => SystemValue::InsideTessFactor,
        _ => SystemValue::None,
    }
}

pub(crate) fn interpolation_of(mode: sm4::Interpolation) -> Interpolation {
    use {InterpolationMode::*, SamplePlace::*, sm4::Interpolation as Stored};
    let (mode, place) = match mode {
        Stored::Undefined | Stored::Constant => (Constant, Centre),
        Stored::Linear => (Perspective, Centre),
        Stored::LinearCentroid => (Perspective, Centroid),
        Stored::LinearSample => (Perspective, Sample),
        Stored::NoPerspective => (NoPerspective, Centre),
        Stored::NoPerspectiveCentroid => (NoPerspective, Centroid),
        Stored::NoPerspectiveSample => (NoPerspective, Sample),
    };
    Interpolation { mode, place }
}

/// Records what a declaration says of the fixed-function parts. `stream` is the last one declared.
pub(crate) fn settle(settings: &mut StageSettings, stream: &mut usize, declaration: &Declaration) {
    use Declaration as D;
    match *declaration {
        D::GlobalFlags(flags) => {
            settings.early_depth_stencil = flags.contains(GlobalFlags::EARLY_DEPTH_STENCIL)
        }
        D::ThreadGroup(size) => settings.thread_group = size,
        D::InputPrimitive(primitive) => {
            settings.input_points = primitive.vertices();
            settings.input_primitive = Some(match primitive {
                sm4::Primitive::Basic(sm4::BasicPrimitive::Point) => Primitive::Point,
                sm4::Primitive::Basic(sm4::BasicPrimitive::Line) => Primitive::Line,
                sm4::Primitive::Basic(sm4::BasicPrimitive::Triangle) => Primitive::Triangle,
                sm4::Primitive::Basic(sm4::BasicPrimitive::LineAdjacent) => {
                    Primitive::LineAdjacency
                }
                sm4::Primitive::Basic(sm4::BasicPrimitive::TriangleAdjacent) => {
                    Primitive::TriangleAdjacency
                }
                sm4::Primitive::Patch(_) => Primitive::Patch,
            });
        }
        D::Stream(number) => *stream = number as usize % settings.streams.len(),
        D::OutputTopology(topology) => {
            settings.streams[*stream] = Some(match topology {
                sm4::Topology::Undefined | sm4::Topology::PointList => Topology::Points,
                sm4::Topology::LineStrip => Topology::LineStrip,
                sm4::Topology::TriangleStrip => Topology::TriangleStrip,
            });
        }
        D::MaxOutputVertices(count) => settings.max_vertices = count,
        D::GsInstances(count) => settings.instances = Some(count),
        D::InputControlPoints(count) => settings.input_points = count,
        D::OutputControlPoints(count) => settings.output_points = count,
        D::MaxTessFactor(bits) => settings.max_tess_factor = Some(f32::from_bits(bits)),
        _ => settle_tessellator(settings, declaration),
    }
}

fn settle_tessellator(settings: &mut StageSettings, declaration: &Declaration) {
    match *declaration {
        Declaration::Domain(domain) => {
            settings.domain = Some(match domain {
                sm4::Domain::Isoline => Domain::Isoline,
                sm4::Domain::Triangle => Domain::Triangle,
                sm4::Domain::Quad => Domain::Quad,
            });
        }
        Declaration::Partitioning(partitioning) => {
            settings.partitioning = Some(match partitioning {
                sm4::Partitioning::Integer => Partitioning::Integer,
                sm4::Partitioning::Pow2 => Partitioning::Pow2,
                sm4::Partitioning::FractionalOdd => Partitioning::FractionalOdd,
                sm4::Partitioning::FractionalEven => Partitioning::FractionalEven,
            });
        }
        Declaration::TessellatorOutput(output) => {
            settings.tessellator_output = Some(match output {
                sm4::TessellatorOutput::Point => TessellatorOutput::Point,
                sm4::TessellatorOutput::Line => TessellatorOutput::Line,
                sm4::TessellatorOutput::TriangleCw => TessellatorOutput::TriangleClockwise,
                sm4::TessellatorOutput::TriangleCcw => TessellatorOutput::TriangleCounterClockwise,
            });
        }
        _ => {}
    }
}
