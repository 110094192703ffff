//! The operations on inputs and outputs, and the other effects on the pipeline.

use ferrofx_base::Stage;
use ferrofx_d3d::dxil::{Class, Operation};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Lifter;
use super::call::Call;
use super::signature::Source;
use super::values::{Lifted, Reference, Root};
use crate::Result;

/// DXIL stores one scalar at a time. Consecutive stores to one row wait here, and become one.
pub(super) struct WaitingStore {
    op: Op,
    port: Port,
    /// The run-time row, or a mesh's vertex or primitive.
    index: Operand,
    lanes: [Operand; 4],
}

/// The arguments with which every access to an element starts.
const ELEMENT: usize = 0;
const ROW: usize = 1;
const COLUMN: usize = 2;

pub(super) fn moves_element(class: Class) -> bool {
    use Class::*;
    matches!(
        class,
        LoadInput
            | StoreOutput
            | LoadOutputControlPoint
            | LoadPatchConstant
            | StorePatchConstant
            | StoreVertexOutput
            | StorePrimitiveOutput
            | AttributeAtVertex
            | QuadOp
            | WaveMatch
    )
}

impl Lifter<'_> {
    fn source(&self, call: Call<'_>, side: Side) -> Result<Source> {
        let source = self.shader.ports.get(side, self.literal(call, ELEMENT)?);
        source.ok_or_else(|| self.bad_argument(call, ELEMENT))
    }

    /// The port of the call's row; or that of the first, and an index.
    fn row(&mut self, call: Call<'_>, first: Port, count: u32) -> Result<(Port, Operand)> {
        let row = self.or_zero(call.args[ROW])?;
        match self.known(row).or((count == 1).then_some(0)) {
            Some(row) if row < count => {
                Ok((Port { index: first.index + row as u16, ..first }, Operand::NONE))
            }
            None if count > 0 => Ok((first, row)),
            _ => Err(self.bad_argument(call, ROW)),
        }
    }

    pub(super) fn load_element(&mut self, call: Call<'_>) -> Result<Operand> {
        use Operation::*;
        let (stage, rest) = (self.shader.stage, &call.args[COLUMN + 1..]);
        let (op, side, is_allowed) = match call.operation {
            LoadInput => (Op::Input, Side::Input, true),
            LoadOutputControlPoint => (Op::Input, Side::Output, stage == Stage::Hull),
            LoadPatchConstant => (Op::Input, Side::Patch, stage != Stage::Mesh),
            EvalSnapped => (Op::EvalSnapped, Side::Input, stage == Stage::Pixel),
            EvalSampleIndex => (Op::EvalSample, Side::Input, stage == Stage::Pixel),
            EvalCentroid => (Op::EvalCentroid, Side::Input, stage == Stage::Pixel),
            _ => (Op::InputAtVertex, Side::Input, stage == Stage::Pixel),
        };
        self.need_stage(call.operation, is_allowed)?;
        if side != Side::Input {
            self.flush_store();
        }
        let has_points = matches!(stage, Stage::Hull | Stage::Domain | Stage::Geometry);
        let argument = match (op, rest) {
            (Op::Input, &[point]) if has_points => self.optional(point)?.unwrap_or(Operand::NONE),
            (Op::Input | Op::EvalCentroid, _) => Operand::NONE,
            (Op::InputAtVertex, _) => self.word(rest[0], false)?,
            _ => self.vector(rest)?,
        };
        let whole = match self.source(call, side)? {
            Source::System(input, place) if op == Op::Input => self.system_input(input, place),
            Source::System(input, _) if op == Op::EvalCentroid => {
                self.system_input(input, SamplePlace::Centroid)
            }
            Source::System(..) => {
                return Err(self.program.not_implemented("evaluation of `SV_Barycentrics`"));
            }
            Source::Rows { first, count } if op == Op::InputAtVertex => {
                self.at_vertex(call, first, count, argument)?
            }
            Source::Rows { first, count } => {
                let (port, index) = self.row(call, first, count)?;
                let ty = self.shader.interface.element(port).ty();
                self.b.emit(Inst::new(op, ty).with_imm(port.bits()), &[argument, index])
            }
        };
        let word = self.chosen_lane(call, COLUMN, whole)?;
        Ok(self.unword(word, self.kind(call.overload)?))
    }

    /// The IR's operation has no index, so one chooses among all the rows.
    fn at_vertex(
        &mut self,
        call: Call<'_>,
        first: Port,
        count: u32,
        vertex: Operand,
    ) -> Result<Operand> {
        let (port, index) = self.row(call, first, count)?;
        let element = self.shader.interface.element(port);
        if element.system != SystemValue::None {
            return Err(self.program.not_implemented("`GetAttributeAtVertex` of a system value"));
        }
        let inst = Inst::new(Op::InputAtVertex, element.ty());
        let mut chosen = self.b.emit(inst.with_imm(port.bits()), &[vertex]);
        for row in 1..index.get().map_or(1, |_| count) {
            let port = Port { index: first.index + row as u16, ..first };
            let value = self.b.emit(inst.with_imm(port.bits()), &[vertex]);
            chosen = self.if_equal(index, row, value, chosen);
        }
        Ok(chosen)
    }

    fn system_input(&mut self, input: SystemInput, place: SamplePlace) -> Operand {
        let inst = Inst::new(Op::SystemInput, input.ty()).with_imm(input as u32);
        self.b.emit(inst.with_aux(place as u8), &[])
    }

    pub(super) fn store_element(&mut self, call: Call<'_>) -> Result<Operand> {
        let (stage, is_patch) =
            (self.shader.stage, matches!(self.b.body().kind, BodyKind::Fork { .. }));
        let (op, side, is_allowed) = match call.operation {
            Operation::StoreOutput => (Op::Output, Side::Output, stage != Stage::Mesh && !is_patch),
            Operation::StorePatchConstant => (Op::Output, Side::Patch, is_patch),
            Operation::StoreVertexOutput => (Op::MeshOutput, Side::Output, stage == Stage::Mesh),
            _ => (Op::MeshOutput, Side::Patch, stage == Stage::Mesh),
        };
        self.need_stage(call.operation, is_allowed)?;
        let Source::Rows { first, count } = self.source(call, side)? else {
            return Err(self.bad_argument(call, ELEMENT));
        };
        let ((port, row), column) =
            (self.row(call, first, count)?, self.literal(call, COLUMN)? as usize);
        let &Element { scalar, lanes, .. } = self.shader.interface.element(port);
        if column >= usize::from(lanes) {
            return Err(self.bad_argument(call, COLUMN));
        }
        let value = self.word(call.args[COLUMN + 1], scalar == Scalar::Int)?;
        match (op, row.get()) {
            _ if self.b.body()[value].op == Op::Undefined => {}
            (Op::Output, _) => self.store_lane(op, port, row, column, value),
            (_, None) => {
                let element = self.scalar(call.args[COLUMN + 2])?;
                self.store_lane(op, port, element, column, value);
            }
            // A mesh's outputs have no run-time row in the IR.
            (_, Some(row)) => {
                let element = self.scalar(call.args[COLUMN + 2])?;
                self.flush_store();
                for candidate in 0..count {
                    let is_it = self.with_constant(Op::IEq, row, candidate);
                    self.b.begin_if(is_it, Hint::None);
                    let port = Port { index: first.index + candidate as u16, ..first };
                    self.store_lane(op, port, element, column, value);
                    self.flush_store();
                    self.b.end_if();
                }
            }
        }
        Ok(Operand::NONE)
    }

    fn store_lane(&mut self, op: Op, port: Port, index: Operand, lane: usize, value: Operand) {
        if self.waiting.as_ref().is_some_and(|it| (it.port, it.index) != (port, index)) {
            self.flush_store();
        }
        let waiting = WaitingStore { op, port, index, lanes: [Operand::NONE; 4] };
        self.waiting.get_or_insert(waiting).lanes[lane] = value;
    }

    pub(super) fn flush_store(&mut self) {
        let Some(WaitingStore { op, port, index, lanes }) = self.waiting.take() else { return };
        let (mut mask, mut values) = (Mask::NONE, lanes);
        for (lane, value) in lanes.into_iter().enumerate().filter(|it| !it.1.is_none()) {
            values[mask.count()] = value;
            mask |= Mask::lane(lane);
        }
        let kind = self.shader.interface.element(port).ty().kind();
        let value = self.b.compose_as(kind, &values[..mask.count()]);
        self.b
            .emit(Inst::new(op, Ty::VOID).with_imm(port.bits()).with_aux(mask.0), &[value, index]);
    }

    pub(super) fn builtin(&mut self, call: Call<'_>) -> Result<Operand> {
        use Stage::*;
        const GROUPS: &[Stage] = &[Compute, Mesh, Amplification];
        let (builtin, stages): (_, &[Stage]) = match call.operation {
            Operation::ThreadId => (Builtin::DispatchThreadId, GROUPS),
            Operation::GroupId => (Builtin::GroupId, GROUPS),
            Operation::ThreadIdInGroup => (Builtin::GroupThreadId, GROUPS),
            Operation::FlattenedThreadIdInGroup => (Builtin::GroupIndex, GROUPS),
            Operation::GSInstanceID => (Builtin::GsInstanceId, &[Geometry]),
            Operation::DomainLocation => (Builtin::DomainLocation, &[Domain]),
            Operation::OutputControlPointID => (Builtin::OutputControlPointId, &[Hull]),
            Operation::PrimitiveID => (Builtin::PrimitiveId, &[Hull, Domain, Geometry, Pixel]),
            Operation::Coverage => (Builtin::Coverage, &[Pixel]),
            Operation::InnerCoverage => (Builtin::InnerCoverage, &[Pixel]),
            _ => return self.sample_index(call),
        };
        self.need_stage(call.operation, stages.contains(&self.shader.stage))?;
        let value = self.b.builtin(builtin);
        if call.args.is_empty() { Ok(value) } else { self.chosen_lane(call, 0, value) }
    }

    fn sample_index(&mut self, call: Call<'_>) -> Result<Operand> {
        self.need_stage(call.operation, self.shader.stage == Stage::Pixel)?;
        let (inputs, system) = (&mut self.shader.interface.inputs, SystemValue::SampleIndex);
        let index = inputs.iter().position(|it| it.system == system).unwrap_or_else(|| {
            inputs.push(Element {
                system,
                ..Element::new("SV_SampleIndex".into(), 0, Scalar::Uint, 1)
            });
            inputs.len() - 1
        });
        let port = Port { side: Side::Input, index: index as u16 };
        let value = self.b.input(port, inputs[index].ty(), Operand::NONE, Operand::NONE);
        Ok(self.b.bitcast(value.lane(0), Kind::Int))
    }

    pub(super) fn system_value(&mut self, call: Call<'_>) -> Result<Operand> {
        let stage = self.shader.stage;
        let (input, is_allowed) = match call.operation {
            Operation::IsHelperLane if stage != Stage::Pixel => return Ok(self.b.bool(false)),
            Operation::IsHelperLane => (SystemInput::IsHelperLane, true),
            Operation::ViewID => (SystemInput::ViewId, stage != Stage::Library),
            Operation::StartVertexLocation => (SystemInput::StartVertex, stage == Stage::Vertex),
            Operation::StartInstanceLocation => {
                (SystemInput::StartInstance, stage == Stage::Vertex)
            }
            Operation::WaveGetLaneIndex => (SystemInput::WaveLaneIndex, true),
            _ => (SystemInput::WaveLaneCount, true),
        };
        self.need_stage(call.operation, is_allowed)?;
        Ok(self.system_input(input, SamplePlace::Centre))
    }

    pub(super) fn pipeline_effect(&mut self, call: Call<'_>) -> Result<Operand> {
        let (stage, ops): (_, &[Op]) = match call.operation {
            Operation::Discard => (Stage::Pixel, &[Op::Discard]),
            Operation::EmitStream => (Stage::Geometry, &[Op::Emit]),
            Operation::CutStream => (Stage::Geometry, &[Op::Cut]),
            Operation::EmitThenCutStream => (Stage::Geometry, &[Op::Emit, Op::Cut]),
            Operation::SetMeshOutputCounts => (Stage::Mesh, &[Op::SetMeshCounts]),
            _ => (Stage::Mesh, &[Op::MeshIndices]),
        };
        self.need_stage(call.operation, self.shader.stage == stage)?;
        self.flush_store();
        for inst in ops.iter().map(|&op| Inst::new(op, Ty::VOID)) {
            let first = self.scalar(call.args[0])?;
            let (inst, args) = match inst.op {
                Op::Discard => (inst, [first, Operand::NONE]),
                Op::SetMeshCounts => (inst, [first, self.scalar(call.args[1])?]),
                Op::MeshIndices => {
                    let is_line =
                        self.shader.interface.settings.mesh_primitive == Some(Primitive::Line);
                    let corners = if is_line { 2 } else { 3 };
                    (
                        inst.with_aux(Mask::first(corners).0),
                        [self.vector(&call.args[1..=corners])?, first],
                    )
                }
                _ => (inst.with_imm(self.choice(call, 0, &[0, 1, 2, 3])?), [Operand::NONE; 2]),
            };
            self.b.emit(inst, &args[..inst.op.info().arity.into()]);
        }
        Ok(Operand::NONE)
    }

    pub(super) fn mesh_payload(&mut self, call: Call<'_>) -> Result<Lifted> {
        self.need_stage(call.operation, self.shader.stage == Stage::Mesh)?;
        let id = match self.shader.interface.settings.mesh_payload {
            Some(id) => id,
            None => self.add_shared(self.pointee(call.overload)?)?,
        };
        self.shader.interface.settings.mesh_payload = Some(id);
        Ok(Lifted::Reference(Reference::new(Root::Shared(id))))
    }

    /// A group-shared variable is the payload itself. Any other is copied to one.
    pub(super) fn dispatch_mesh(&mut self, call: Call<'_>) -> Result<Operand> {
        self.need_stage(call.operation, self.shader.stage == Stage::Amplification)?;
        let (payload, ty) = (self.reference(call.args[3])?, self.pointee(call.overload)?);
        let id = match payload.root {
            Root::Shared(id) if call.args[3].as_global().is_some() => id,
            _ => {
                let id = self.add_shared(ty)?;
                self.copy(payload, Reference::new(Root::Shared(id)), ty)?;
                id
            }
        };
        if self.shader.interface.settings.mesh_payload.replace(id).is_some() {
            return Err(self.error("an amplification shader must call `DispatchMesh` exactly once"));
        }
        let handle = self.b.handle(id, &self.shader.interface.resources[id], Operand::NONE, false);
        let groups = self.vector(&call.args[..3])?;
        Ok(self.b.emit(Inst::new(Op::DispatchMesh, Ty::VOID), &[handle, groups]))
    }
}
