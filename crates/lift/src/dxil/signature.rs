//! Inputs, outputs and stage settings. Each row of one of DXIL's elements is an element of the IR.

use ferrofx_base::Stage;
use ferrofx_bitcode::{AttributeTarget, FunctionId};
use ferrofx_d3d::dxil::{self, Entry, MeshTopology, SemanticKind, ShaderFlags, StageState};
use ferrofx_d3d::{Coded, sm4};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Program;
use crate::Result;
use crate::sm4::signature::{interpolation_of, settle};

/// Direct3D's own limits.
const ELEMENTS: usize = 512;
const CONTROL_POINTS: u32 = 32;
const MESH_ELEMENTS: u32 = 256;
const THREADS_IN_GROUP: u64 = 1024;

/// What one of DXIL's elements has become.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Rows { first: Port, count: u32 },
    System(SystemInput, SamplePlace),
}

/// By side, and by the number with which the code names the element.
pub(super) struct Ports([Vec<Source>; 3]);

impl Ports {
    pub fn declare(
        program: &Program<'_>,
        entry: &Entry,
        interface: &mut Interface,
    ) -> Result<Ports> {
        let mut ports = Ports(Default::default());
        let stage = entry.kind.stage();
        for (side, signature) in
            [Side::Input, Side::Output, Side::Patch].into_iter().zip(entry.signatures())
        {
            let elements = interface.signature_mut(side);
            for stored in signature {
                let is_read = (stage, side) == (Stage::Pixel, Side::Input);
                let source = system_input(stored).filter(|_| is_read).unwrap_or(Source::Rows {
                    first: Port { side, index: elements.len() as u16 },
                    count: stored.rows(),
                });
                if let Source::Rows { .. } = source {
                    check(program, stored, stage, side, elements.len())?;
                    elements.extend((0..stored.rows()).map(|row| element(stored, row)));
                }
                ports.0[side as usize].push(source);
            }
        }
        Ok(ports)
    }

    pub fn get(&self, side: Side, number: u32) -> Option<Source> {
        self.0[side as usize].get(number as usize).copied()
    }
}

fn check(
    program: &Program<'_>,
    stored: &dxil::Element,
    stage: Stage,
    side: Side,
    before: usize,
) -> Result<()> {
    let (row, column) = stored.start.unwrap_or((0, 0));
    let has_side = match side {
        Side::Input => !stage.has_groups() && stage != Stage::Library,
        Side::Output => !matches!(stage, Stage::Compute | Stage::Amplification | Stage::Library),
        Side::Patch => matches!(stage, Stage::Hull | Stage::Domain | Stage::Mesh),
    };
    let fits = has_side
        && before + stored.indices.len() <= ELEMENTS
        && row.saturating_add(stored.rows()) <= dxil::Element::MAX_ROWS
        && stored.columns > 0
        && column.saturating_add(stored.columns) <= 4
        && stored.stream < 4;
    match fits {
        false => Err(program
            .error(format_args!("`{}` has no valid place in its signature", stored.semantic))),
        true if stored.component.bits() == 64 => {
            Err(program.not_implemented("64-bit inputs and outputs"))
        }
        true => Ok(()),
    }
}

/// The inputs of a pixel shader that the IR keeps out of the signature.
fn system_input(stored: &dxil::Element) -> Option<Source> {
    let Interpolation { mode, place } = interpolation_of(stored.interpolation);
    let input = match (stored.kind, mode) {
        (SemanticKind::Barycentrics, InterpolationMode::NoPerspective) => {
            SystemInput::LinearBarycentrics
        }
        (SemanticKind::Barycentrics, _) => SystemInput::Barycentrics,
        (SemanticKind::ShadingRate, _) => SystemInput::ShadingRate,
        _ => return None,
    };
    Some(Source::System(input, place))
}

fn element(stored: &dxil::Element, row: u32) -> Element {
    let scalar = match stored.component {
        component if component.is_float() => Scalar::Float,
        component if component.is_signed_integer() => Scalar::Int,
        _ => Scalar::Uint,
    };
    let interpolation = match stored.interpolation {
        sm4::Interpolation::Undefined if scalar.is_float() => Interpolation::default(),
        mode => interpolation_of(mode),
    };
    let index = stored.indices[row as usize];
    Element {
        system: system_value(stored.kind),
        register: stored.start.map(|start| start.0 + row),
        first_lane: stored.start.map_or(0, |start| start.1),
        interpolation,
        stream: stored.stream,
        reach: if row == 0 { stored.rows() } else { 1 },
        ..Element::new(stored.semantic.clone(), index, scalar, stored.columns)
    }
}

fn system_value(kind: SemanticKind) -> SystemValue {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match kind {
                $(SemanticKind::$name => SystemValue::$name,)*
                SemanticKind::TessFactor => SystemValue::EdgeTessFactor,
                _ => SystemValue::None,
            }
        };
    }
    same_names! {
        VertexId InstanceId Position RenderTargetArrayIndex ViewportArrayIndex ClipDistance CullDistance
        PrimitiveId SampleIndex IsFrontFace Coverage InnerCoverage Target Depth DepthLessEqual
        DepthGreaterEqual StencilRef InsideTessFactor ShadingRate CullPrimitive
    }
}

fn attribute<'a>(program: &Program<'a>, function: FunctionId, key: &str) -> Option<&'a str> {
    let (module, target) = (program.module, AttributeTarget::Function);
    let group = module.attributes.group(module.functions[function].attributes, target)?;
    group.strings.iter().find(|it| it.0 == key).map(|it| it.1.as_str())
}

pub(super) fn settings(program: &Program<'_>, entry: &Entry) -> Result<StageSettings> {
    let (flags, stage) = (program.description.flags | entry.flags, entry.kind.stage());
    let stated = |key| attribute(program, entry.function?, key);
    let mut settings = StageSettings {
        early_depth_stencil: flags.contains(ShaderFlags::EARLY_DEPTH_STENCIL),
        thread_group: entry.thread_group.filter(|_| stage.has_groups()).unwrap_or_default(),
        waves_include_helpers: stated(dxil::HELPERS_ATTRIBUTE).is_some(),
        denormals: stated(dxil::DENORMALS_ATTRIBUTE).map(|mode| match mode {
            "preserve" => Denormals::Preserve,
            "ftz" => Denormals::FlushToZero,
            _ => Denormals::Any,
        }),
        ..StageSettings::default()
    };
    let threads = settings.thread_group.iter().fold(1u64, |all, &it| all.saturating_mul(it.into()));
    let is_valid = settle_state(&mut settings, stage, entry.state).is_some()
        && settings.input_points.max(settings.output_points) <= CONTROL_POINTS
        && (!stage.has_groups() || (1..=THREADS_IN_GROUP).contains(&threads));
    match is_valid {
        true => Ok(settings),
        false => {
            Err(program.error("the settings of the shader's stage are missing or out of range"))
        }
    }
}

/// The stages that shader model 5 has store the same as its declarations do.
fn settle_state(settings: &mut StageSettings, stage: Stage, state: StageState) -> Option<()> {
    use sm4::Declaration::*;
    let mut stream = 0;
    let mut declare = |declaration| settle(settings, &mut stream, &declaration);
    match (stage, state) {
        (
            Stage::Geometry,
            StageState::Geometry { input_primitive, max_vertices, streams, topology, instances },
        ) => {
            // One without an input has none, and any will do for it.
            declare(InputPrimitive(sm4::Primitive::decode(input_primitive.max(1), 0).ok()?));
            declare(MaxOutputVertices(max_vertices));
            declare(GsInstances(instances.max(1)));
            for stream in (0..4).filter(|stream| streams >> stream & 1 != 0) {
                declare(Stream(stream));
                declare(OutputTopology(sm4::Topology::from_code(topology)?));
            }
        }
        (
            Stage::Hull,
            StageState::Hull {
                input_points,
                output_points,
                domain,
                partitioning,
                output,
                max_tess_factor,
                ..
            },
        ) => {
            declare(InputControlPoints(input_points));
            declare(OutputControlPoints(output_points));
            declare(Domain(domain));
            declare(Partitioning(partitioning));
            declare(TessellatorOutput(output));
            declare(MaxTessFactor(max_tess_factor.to_bits()));
        }
        (Stage::Domain, StageState::Domain { domain, input_points }) => {
            declare(InputControlPoints(input_points));
            declare(Domain(domain));
        }
        (Stage::Mesh, StageState::Mesh { max_vertices, max_primitives, topology }) => {
            (settings.max_vertices, settings.max_primitives) =
                (max_vertices.max(1), max_primitives.max(1));
            settings.mesh_primitive = Some(match topology {
                MeshTopology::Line => Primitive::Line,
                MeshTopology::Triangle => Primitive::Triangle,
            });
            return (max_vertices.max(max_primitives) <= MESH_ELEMENTS).then_some(());
        }
        (Stage::Geometry | Stage::Hull | Stage::Domain | Stage::Mesh, _) => return None,
        (_, state) => return (state == StageState::None).then_some(()),
    }
    Some(())
}
