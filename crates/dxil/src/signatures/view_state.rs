//! Finds which outputs depend on `SV_ViewID`, and on which inputs.

use ferrofx_base::Stage;
use ferrofx_d3d::dxil::{Dependence, Element, Entry, Scalars, ViewState};
use ferrofx_ir::analysis::Influence;
use ferrofx_ir::{Body, BodyKind, Inst, Op, Shader, Side, SystemInput};

use super::{PortPlace, Signatures, sample_place};

/// `entry` has the packed signatures. Stages without any have no state.
pub(crate) fn view_state(
    shader: &Shader,
    signatures: &Signatures,
    entry: &Entry,
) -> Option<ViewState> {
    let tracer = Tracer { signatures, packed: entry.signatures() };
    let (stage, last) = (shader.profile.stage, shader.bodies.last()?);
    let first = Some(&shader.bodies[0])
        .filter(|body| matches!(body.kind, BodyKind::Main | BodyKind::ControlPoints));
    let streams = match stage {
        Stage::Compute | Stage::Amplification | Stage::Library => return None,
        Stage::Geometry => 0..4,
        _ => 0..1,
    };
    let traces: Vec<Trace> =
        streams.map(|stream| tracer.trace(first, Side::Output, stream)).collect();
    let patch = match stage {
        Stage::Domain => Some(Dependence { on_view: 0, ..traces[0].from(Side::Patch) }),
        Stage::Hull | Stage::Mesh => {
            Some(tracer.trace(Some(last), Side::Patch, 0).through(&traces[0]))
        }
        _ => None,
    };
    Some(ViewState { streams: traces.iter().map(|trace| trace.from(Side::Input)).collect(), patch })
}

/// What the outputs of one signature depend on.
struct Trace {
    outputs: u32,
    on_view: Scalars,
    /// By side, and by scalar of that side's signature.
    by_source: [Vec<Scalars>; 3],
}

impl Trace {
    fn from(&self, side: Side) -> Dependence {
        Dependence {
            outputs: self.outputs,
            on_view: self.on_view,
            by_input: self.by_source[side as usize].clone(),
        }
    }

    /// A patch constant also depends on whatever the control points that it reads depend on.
    fn through(&self, points: &Trace) -> Dependence {
        let follow = |read: Scalars| {
            let sets = self.by_source[Side::Output as usize].iter().enumerate();
            sets.filter(|(scalar, _)| read >> scalar & 1 != 0).fold(0, |all, (_, set)| all | set)
        };
        let mut dependence = self.from(Side::Input);
        dependence.on_view |= follow(points.on_view);
        for (set, &read) in
            dependence.by_input.iter_mut().zip(&points.by_source[Side::Input as usize])
        {
            *set |= follow(read);
        }
        dependence
    }
}

struct Tracer<'a> {
    signatures: &'a Signatures,
    packed: [&'a [Element]; 3],
}

impl Tracer<'_> {
    fn trace(&self, body: Option<&Body>, side: Side, stream: u8) -> Trace {
        let outputs = Element::scalars(self.packed[side as usize], stream);
        let by_source =
            self.packed.map(|signature| vec![0; Element::scalars(signature, 0) as usize]);
        let mut trace = Trace { outputs, on_view: 0, by_source };
        let has_sources = |body: &&Body| {
            body.insts.iter().any(|inst| is_read(inst.op) || inst.op == Op::SystemInput)
        };
        let Some(body) = body.filter(|_| outputs > 0).filter(has_sources) else { return trace };
        let influence = Influence::new(body, |inst, lane| {
            let place = self.signatures.place(inst.port()).filter(|_| inst.port().side == side);
            let place = place
                .filter(|place| self.packed[side as usize][place.id as usize].stream == stream);
            let is_chosen = inst.op == Op::Output && !inst.arg(1).is_none();
            self.scalars(side, place, lane, is_chosen).fold(0, |all, scalar| all | 1 << scalar)
        });
        for (value, inst) in body.insts.enumerate() {
            if inst.op == Op::SystemInput && inst.system_input() == SystemInput::ViewId {
                trace.on_view |= influence.of(value, 0);
            } else if let Some((side, place, is_chosen)) = self.source(inst) {
                for lane in body.live[value].iter() {
                    for scalar in self.scalars(side, place, lane, is_chosen) {
                        trace.by_source[side as usize][scalar as usize] |=
                            influence.of(value, lane);
                    }
                }
            }
        }
        trace
    }

    /// What an instruction reads, and whether it chooses the row at run time.
    fn source(&self, inst: &Inst) -> Option<(Side, Option<PortPlace>, bool)> {
        match inst.op {
            Op::SystemInput => Some((
                Side::Input,
                self.signatures.system_place(inst.system_input(), sample_place(inst)),
                false,
            )),
            op if is_read(op) => {
                let is_chosen = op != Op::InputAtVertex && !inst.arg(1).is_none();
                Some((inst.port().side, self.signatures.place(inst.port()), is_chosen))
            }
            _ => None,
        }
    }

    /// The scalars that one lane of a port may be.
    fn scalars(
        &self,
        side: Side,
        place: Option<PortPlace>,
        lane: usize,
        is_chosen: bool,
    ) -> impl Iterator<Item = u32> {
        place.into_iter().flat_map(move |place| {
            let element = &self.packed[side as usize][place.id as usize];
            let rows = if is_chosen { 0..element.rows() } else { place.row..place.row + 1 };
            rows.filter_map(move |row| {
                element.scalar(row, lane as u8).filter(|_| lane < element.columns.into())
            })
        })
    }
}

fn is_read(op: Op) -> bool {
    matches!(
        op,
        Op::Input | Op::InputAtVertex | Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped
    )
}
