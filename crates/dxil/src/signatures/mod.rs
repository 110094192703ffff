//! The elements of DXIL's signatures.
//!
//! The IR has a port for each row. DXIL has an element for each member of a parameter, with a row for each vector of
//! its matrix and each element of the arrays round it. The code names an element and a row, and never a register, so
//! the packing can wait until the container is written.

mod packing;
mod rules;
mod view_state;

use ferrofx_base::{Code, Diagnostic, Name, Span, Stage};
use ferrofx_d3d::Coded;
use ferrofx_d3d::dxil::{Element, SemanticKind};
use ferrofx_d3d::sm4::Interpolation;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{
    self as ir, InterpolationMode, Op, Port, SamplePlace, Shader, Side, SignatureMember,
    SystemInput, SystemValue,
};

pub(crate) use self::view_state::view_state;
use crate::layouts::component_type;

/// Where the code finds a port.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PortPlace {
    /// The element, in the signature of the port's side.
    pub id: u32,
    pub row: u32,
    /// The element's type, as the source declares it.
    pub scalar: Scalar,
}

pub(crate) struct Signatures {
    /// By side. They have no registers yet.
    elements: [Vec<Element>; 3],
    spans: [Vec<Span>; 3],
    /// By side and port.
    places: [Vec<Option<PortPlace>>; 3],
    system_places: Vec<((SystemInput, SamplePlace), PortPlace)>,
}

const KINDS: [(SystemValue, SemanticKind); 20] = [
    (SystemValue::None, SemanticKind::Arbitrary),
    (SystemValue::Position, SemanticKind::Position),
    (SystemValue::Target, SemanticKind::Target),
    (SystemValue::ClipDistance, SemanticKind::ClipDistance),
    (SystemValue::CullDistance, SemanticKind::CullDistance),
    (SystemValue::RenderTargetArrayIndex, SemanticKind::RenderTargetArrayIndex),
    (SystemValue::ViewportArrayIndex, SemanticKind::ViewportArrayIndex),
    (SystemValue::VertexId, SemanticKind::VertexId),
    (SystemValue::PrimitiveId, SemanticKind::PrimitiveId),
    (SystemValue::InstanceId, SemanticKind::InstanceId),
    (SystemValue::IsFrontFace, SemanticKind::IsFrontFace),
    (SystemValue::SampleIndex, SemanticKind::SampleIndex),
    (SystemValue::EdgeTessFactor, SemanticKind::TessFactor),
    (SystemValue::InsideTessFactor, SemanticKind::InsideTessFactor),
    (SystemValue::Depth, SemanticKind::Depth),
    (SystemValue::DepthGreaterEqual, SemanticKind::DepthGreaterEqual),
    (SystemValue::DepthLessEqual, SemanticKind::DepthLessEqual),
    (SystemValue::Coverage, SemanticKind::Coverage),
    (SystemValue::StencilRef, SemanticKind::StencilRef),
    (SystemValue::ShadingRate, SemanticKind::ShadingRate),
];

impl Signatures {
    pub fn new(shader: &Shader) -> Result<Signatures, Diagnostic> {
        let interface = &shader.interface;
        let places = Side::ALL.map(|side| vec![None; interface.signature(side).len()]);
        let (elements, spans, system_places) = Default::default();
        let mut signatures = Signatures { elements, spans, places, system_places };
        for member in &interface.members {
            match *member {
                SignatureMember::Ports { side, scalar, ref ports } => {
                    let is_target = |&port: &u16| {
                        interface.signature(side)[usize::from(port)].system == SystemValue::Target
                    };
                    // Each render target is an element of its own.
                    let rows =
                        if ports.first().is_some_and(is_target) { 1 } else { ports.len().max(1) };
                    ports
                        .chunks(rows)
                        .try_for_each(|ports| signatures.add_ports(shader, side, scalar, ports))?;
                }
                SignatureMember::System { input, place, ref element } => {
                    signatures.add_system(input, place, element)
                }
            }
        }
        signatures.check(shader.profile.stage)?;
        signatures.mark_reads(shader);
        Ok(signatures)
    }

    /// None for a port that DXIL has in no signature.
    pub fn place(&self, port: Port) -> Option<PortPlace> {
        self.places[port.side as usize][usize::from(port.index)]
    }

    /// For barycentrics and a pixel shader's shading rate, which DXIL reads as inputs.
    pub fn system_place(&self, input: SystemInput, place: SamplePlace) -> Option<PortPlace> {
        self.system_places.iter().find(|it| it.0 == (input, place)).map(|it| it.1)
    }

    /// The three signatures, with their registers. `is_optimized` is DXC's `-pack-optimized`.
    pub fn packed(
        &self,
        shader: &Shader,
        is_optimized: bool,
    ) -> Result<[Vec<Element>; 3], Diagnostic> {
        let mut packed = self.elements.clone();
        for (side, elements) in Side::ALL.into_iter().zip(&mut packed) {
            packing::pack(elements, shader, side, is_optimized).map_err(|id| {
                let (element, rows) = (&elements[id], Element::MAX_ROWS);
                let code =
                    if side == Side::Input { Code::TooManyInputs } else { Code::TooManyOutputs };
                let room = match element.kind {
                    SemanticKind::ClipDistance | SemanticKind::CullDistance => {
                        "the two rows for distances".into()
                    }
                    _ => format!("the {rows} rows of the signature"),
                };
                let message =
                    format!("`{}{}` does not fit in {room}", element.semantic, element.indices[0]);
                Diagnostic::error(code, self.spans[side as usize][id], message)
            })?;
        }
        if shader.profile.stage == Stage::Mesh {
            rules::check_mesh_rows(&packed, shader.interface.span)?;
        }
        Ok(packed)
    }

    fn add_ports(
        &mut self,
        shader: &Shader,
        side: Side,
        scalar: Scalar,
        ports: &[u16],
    ) -> Result<(), Diagnostic> {
        let rows = ports.iter().map(|&port| &shader.interface.signature(side)[usize::from(port)]);
        let Some(first) = rows.clone().next() else { return Ok(()) };
        let kind = match first.system {
            SystemValue::CullPrimitive => SemanticKind::CullPrimitive,
            system => {
                KINDS.iter().find(|row| row.0 == system).map(|row| row.1).ok_or_else(|| {
                    Diagnostic::not_implemented(first.span, format!("`{}` in DXIL", first.semantic))
                })?
            }
        };
        let (stage, scalar) = (shader.profile.stage, stored_scalar(kind, scalar));
        let is_shadow = packing::is_shadow(kind, stage, side);
        let interpolation = match (stage, side) {
            (Stage::Mesh, Side::Patch) => Interpolation::Constant,
            (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output) | (_, Side::Patch) => {
                Interpolation::Undefined
            }
            (Stage::Geometry, _) if is_shadow => Interpolation::Undefined,
            _ => interpolation(first.interpolation.mode, first.interpolation.place),
        };
        let id = self.add(
            side,
            first.span,
            Element {
                indices: rows.clone().map(|row| row.semantic_index).collect(),
                used: rows.filter(|_| !is_shadow).fold(0, |used, row| used | row.used.0),
                ..element(first, kind, scalar, interpolation)
            },
        );
        for (row, &port) in (0..).zip(ports) {
            self.places[side as usize][usize::from(port)] = Some(PortPlace { id, row, scalar });
        }
        Ok(())
    }

    fn add_system(&mut self, input: SystemInput, place: SamplePlace, declared: &ir::Element) {
        let (kind, mode) = match input {
            SystemInput::Barycentrics => {
                (SemanticKind::Barycentrics, InterpolationMode::Perspective)
            }
            SystemInput::LinearBarycentrics => {
                (SemanticKind::Barycentrics, InterpolationMode::NoPerspective)
            }
            SystemInput::ShadingRate => (SemanticKind::ShadingRate, InterpolationMode::Constant),
            _ => return,
        };
        let scalar = stored_scalar(kind, declared.scalar);
        let mut element = element(declared, kind, scalar, interpolation(mode, place));
        if kind == SemanticKind::Barycentrics {
            element.columns = 3;
        }
        let id = self.add(Side::Input, declared.span, element);
        self.system_places.push(((input, place), PortPlace { id, row: 0, scalar }));
    }

    fn add(&mut self, side: Side, span: Span, element: Element) -> u32 {
        self.spans[side as usize].push(span);
        self.elements[side as usize].push(element);
        self.elements[side as usize].len() as u32 - 1
    }

    /// What `bind` does not note: the reads of system inputs, and which lanes are indexed.
    fn mark_reads(&mut self, shader: &Shader) {
        let is_indexed = |side| shader.interface.signature(side).iter().any(|it| it.reach > 1);
        if self.system_places.is_empty() && !Side::ALL.into_iter().any(is_indexed) {
            return;
        }
        for body in &shader.bodies {
            for (value, inst) in body.insts.enumerate() {
                match inst.op {
                    Op::SystemInput => {
                        if let Some(place) =
                            self.system_place(inst.system_input(), sample_place(inst))
                        {
                            self.elements[Side::Input as usize][place.id as usize].used |=
                                body.live[value].0;
                        }
                    }
                    Op::Input | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => {
                        let is_chosen =
                            inst.arg(1).get().is_some_and(|index| !body.is_constant(index));
                        if let Some(place) = self.place(inst.port()).filter(|_| is_chosen) {
                            self.elements[inst.port().side as usize][place.id as usize].indexed |=
                                body.live[value].0;
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

fn sample_place(system_input: &ir::Inst) -> SamplePlace {
    [SamplePlace::Centre, SamplePlace::Centroid, SamplePlace::Sample][usize::from(system_input.aux)]
}

/// The validator takes fewer types for a system value than a source may give it.
fn stored_scalar(kind: SemanticKind, declared: Scalar) -> Scalar {
    match kind {
        SemanticKind::Arbitrary | SemanticKind::Target => declared,
        SemanticKind::CullPrimitive => Scalar::Bool,
        SemanticKind::Barycentrics => Scalar::Float,
        SemanticKind::Coverage | SemanticKind::IsFrontFace => Scalar::Uint,
        _ if declared.is_float() || declared.is_unsigned_integer() => declared,
        _ => Scalar::Uint,
    }
}

/// An element of one row.
fn element(
    declared: &ir::Element,
    kind: SemanticKind,
    scalar: Scalar,
    interpolation: Interpolation,
) -> Element {
    Element {
        semantic: if kind == SemanticKind::Arbitrary {
            declared.semantic.clone()
        } else {
            Name::new_static(kind.name())
        },
        indices: [declared.semantic_index].into_iter().collect(),
        kind,
        component: component_type(scalar),
        interpolation,
        columns: declared.lanes,
        start: None,
        stream: declared.stream,
        used: 0,
        indexed: 0,
    }
}

fn interpolation(mode: InterpolationMode, place: SamplePlace) -> Interpolation {
    use Interpolation::*;
    match mode {
        InterpolationMode::Constant => Constant,
        InterpolationMode::Perspective => [Linear, LinearCentroid, LinearSample][place as usize],
        InterpolationMode::NoPerspective => {
            [NoPerspective, NoPerspectiveCentroid, NoPerspectiveSample][place as usize]
        }
    }
}
