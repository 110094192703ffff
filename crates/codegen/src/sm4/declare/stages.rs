//! The settings of the tessellator and of geometry shaders.

use ferrofx_base::{Features, Stage};
use ferrofx_d3d::sm4::{self, BasicPrimitive, Declaration, Program};
use ferrofx_ir::types::Topology;
use ferrofx_ir::{Domain, Partitioning, Primitive, Shader, TessellatorOutput};

use super::Ports;

pub(super) fn tessellation(program: &mut Program, shader: &Shader) {
    let (stage, settings) = (shader.profile.stage, &shader.interface.settings);
    if !matches!(stage, Stage::Hull | Stage::Domain) {
        return;
    }
    program.declare(Declaration::InputControlPoints(settings.input_points));
    if stage == Stage::Hull {
        program.declare(Declaration::OutputControlPoints(settings.output_points));
    }
    let domain = settings.domain.map(|domain| match domain {
        Domain::Isoline => sm4::Domain::Isoline,
        Domain::Triangle => sm4::Domain::Triangle,
        Domain::Quad => sm4::Domain::Quad,
    });
    let partitioning = settings.partitioning.map(|partitioning| match partitioning {
        Partitioning::Integer => sm4::Partitioning::Integer,
        Partitioning::Pow2 => sm4::Partitioning::Pow2,
        Partitioning::FractionalOdd => sm4::Partitioning::FractionalOdd,
        Partitioning::FractionalEven => sm4::Partitioning::FractionalEven,
    });
    let output = settings.tessellator_output.map(|output| match output {
        TessellatorOutput::Point => sm4::TessellatorOutput::Point,
        TessellatorOutput::Line => sm4::TessellatorOutput::Line,
        TessellatorOutput::TriangleClockwise => sm4::TessellatorOutput::TriangleCw,
        TessellatorOutput::TriangleCounterClockwise => sm4::TessellatorOutput::TriangleCcw,
    });
    let declarations = [
        domain.map(Declaration::Domain),
        partitioning.map(Declaration::Partitioning),
        output.map(Declaration::TessellatorOutput),
        settings.max_tess_factor.map(|factor| Declaration::MaxTessFactor(factor.to_bits())),
    ];
    let count = if stage == Stage::Hull { declarations.len() } else { 1 };
    declarations
        .into_iter()
        .take(count)
        .flatten()
        .for_each(|declaration| program.declare(declaration));
}

pub(super) fn geometry(program: &mut Program, shader: &Shader, ports: &Ports) {
    let (settings, has_streams) =
        (&shader.interface.settings, shader.profile.has(Features::STREAMS));
    if let Some(instances) = settings.instances {
        program.declare(Declaration::GsInstances(instances));
    }
    let basic = sm4::Primitive::Basic;
    program.declare(Declaration::InputPrimitive(match settings.input_primitive {
        None | Some(Primitive::Point) => basic(BasicPrimitive::Point),
        Some(Primitive::Line) => basic(BasicPrimitive::Line),
        Some(Primitive::Triangle) => basic(BasicPrimitive::Triangle),
        Some(Primitive::LineAdjacency) => basic(BasicPrimitive::LineAdjacent),
        Some(Primitive::TriangleAdjacency) => basic(BasicPrimitive::TriangleAdjacent),
        Some(Primitive::Patch) => sm4::Primitive::Patch(settings.input_points),
    }));
    for (stream, topology) in (0u8..).zip(settings.streams) {
        let Some(topology) = topology else { continue };
        if has_streams {
            program.declare(Declaration::Stream(stream.into()));
        }
        program.declare(Declaration::OutputTopology(match topology {
            Topology::Points => sm4::Topology::PointList,
            Topology::LineStrip => sm4::Topology::LineStrip,
            Topology::TriangleStrip => sm4::Topology::TriangleStrip,
        }));
        ports.outputs(program, stream);
    }
    program.declare(Declaration::MaxOutputVertices(settings.max_vertices));
}
