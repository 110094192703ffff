//! Inputs, outputs, and what else passes between a shader and the pipeline.

use ferrofx_base::{Name, Stage};
use ferrofx_bitcode::{BinaryOp, BlockId, Predicate, TypeId, Value};
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{
    BodyKind, Builtin, Inst, Mask, Op, Operand, Port, Primitive, SamplePlace, Side, SystemInput,
    SystemValue,
};

use super::{Arguments, Selector, type_of};
use crate::PortPlace;
use crate::code::scalar::{Sharing, Storage, Variable};

#[derive(Default)]
pub(super) struct State {
    /// The lanes that something stores to, by side and port.
    written: [Vec<Mask>; 3],
    /// Where a mesh shader sets its counts.
    mesh_counts: Option<BlockId>,
    /// Its stores that some path reaches before that.
    early_stores: Vec<(BlockId, ferrofx_ir::Value)>,
    /// Before shader model 6.6, a variable that is 1 after a `Discard`; or none, if nothing asks.
    discarded: Option<Option<Value>>,
}

/// The type in which a signature or a texel holds a `scalar`.
pub(super) fn stored_type(scalar: Scalar) -> TypeId {
    match (scalar.is_float(), scalar.least_width() < 32) {
        (true, true) => TypeId::HALF,
        (true, false) => TypeId::FLOAT,
        (false, true) => TypeId::I16,
        (false, false) => TypeId::I32,
    }
}

impl Selector<'_> {
    /// A `scalar` of its stored type, as the word that the IR has.
    pub(super) fn widen(&mut self, number: Value, scalar: Scalar) -> Value {
        match scalar.is_float() {
            true => self.b.resize_float(number, TypeId::FLOAT),
            false => self.b.resize_integer(number, TypeId::I32, scalar.is_signed_integer()),
        }
    }

    /// The reverse of [`Self::widen`].
    pub(super) fn shorten(&mut self, word: Value, scalar: Scalar) -> Value {
        let word = self.b.bitcast(
            word,
            stored_type(if scalar.is_float() { Scalar::Float } else { Scalar::Uint }),
        );
        match scalar.is_float() {
            true => self.b.resize_float(word, stored_type(scalar)),
            false => self.b.resize_integer(word, stored_type(scalar), false),
        }
    }

    pub(super) fn input(&mut self, inst: &Inst) {
        let port = inst.port();
        let own = match self.shader.interface.element(port).system {
            _ if self.shader.profile.stage != Stage::Pixel => None,
            SystemValue::SampleIndex => Some(Operation::SampleIndex),
            SystemValue::Coverage => Some(Operation::Coverage),
            SystemValue::InnerCoverage => Some(Operation::InnerCoverage),
            _ => None,
        };
        if let Some(operation) = own {
            let (word, ty) = (self.b.compute(operation, TypeId::I32, &[]), type_of(inst.ty.kind()));
            return self.each_lane(|this, _| this.b.bitcast(word, ty));
        }
        let Some(place) = self.source.signatures.place(port) else {
            return self.refuse("this input is not in the shader's signature");
        };
        let index = if inst.op == Op::InputAtVertex { Operand::NONE } else { inst.arg(1) };
        self.each_lane(|this, lane| match index.get() {
            Some(index) => this.indexed_input(inst, place, lane, index),
            None => {
                let row = this.b.int(place.row);
                this.load_input(inst, place, row, lane)
            }
        });
    }

    /// An array that is one element takes the index as its row. One that is several is read whole.
    fn indexed_input(
        &mut self,
        inst: &Inst,
        first: PortPlace,
        lane: usize,
        index: Operand,
    ) -> Value {
        let (interface, signatures) = (&self.shader.interface, self.source.signatures);
        let (element, registers) = (interface.element(inst.port()), self.scalar(index));
        let reached = (1..element.indices()).map(|at| {
            let (port, lane) = interface.indexed_lane(inst.port(), lane, at)?;
            Some((at, signatures.place(port)?, lane))
        });
        let is_next_row = |found: Option<(u32, PortPlace, usize)>| {
            found.is_some_and(|(at, place, column)| {
                (place.id, place.row, column) == (first.id, first.row + at, lane)
            })
        };
        if registers.as_inst().is_some() && reached.clone().all(is_next_row) {
            let rows = self.b.divide_exactly(registers, element.step);
            let row = self.b.add_constant(rows, first.row);
            return self.load_input(inst, first, row, lane);
        }
        let row = self.b.int(first.row);
        let mut value = self.load_input(inst, first, row, lane);
        for (at, place, lane) in reached.flatten() {
            let (row, wanted) = (self.b.int(place.row), self.b.int(at * element.step));
            let other = self.load_input(inst, place, row, lane);
            let is_chosen = self.b.compare(Predicate::Eq, registers, wanted);
            value = self.b.select(is_chosen, other, value);
        }
        value
    }

    fn load_input(&mut self, inst: &Inst, place: PortPlace, row: Value, column: usize) -> Value {
        let mut args =
            Arguments::from_slice(&[self.b.int(place.id), row, self.b.module.i8(column as u8)]);
        let (operation, count) = match (inst.op, inst.port().side) {
            (Op::EvalCentroid, _) => (Operation::EvalCentroid, 0),
            (Op::EvalSample, _) => (Operation::EvalSampleIndex, 1),
            (Op::EvalSnapped, _) => (Operation::EvalSnapped, 2),
            (Op::InputAtVertex, _) => {
                let vertex = self.scalar(inst.arg(0));
                if vertex.as_inst().is_some() {
                    return self.at_any_vertex(inst, place, &args, vertex);
                }
                args.push(self.b.resize_integer(vertex, TypeId::I8, false));
                (Operation::AttributeAtVertex, 0)
            }
            (_, Side::Input) => (Operation::LoadInput, 1),
            (_, Side::Output) => (Operation::LoadOutputControlPoint, 1),
            (_, Side::Patch) => (Operation::LoadPatchConstant, 0),
        };
        self.push_padded(&mut args, inst.arg(0), count, TypeId::I32);
        self.read_element(operation, place, &args, inst)
    }

    /// An `i8` must be a constant.
    fn at_any_vertex(
        &mut self,
        inst: &Inst,
        place: PortPlace,
        args: &[Value],
        vertex: Value,
    ) -> Value {
        let [first, second, third] = [0, 1, 2].map(|at| {
            let args = [args, &[self.b.module.i8(at)]].concat();
            self.read_element(Operation::AttributeAtVertex, place, &args, inst)
        });
        [(1, second), (2, third)].into_iter().fold(first, |value, (at, other)| {
            let at = self.b.int(at);
            let is_chosen = self.b.compare(Predicate::Eq, vertex, at);
            self.b.select(is_chosen, other, value)
        })
    }

    fn read_element(
        &mut self,
        operation: Operation,
        place: PortPlace,
        args: &[Value],
        inst: &Inst,
    ) -> Value {
        // An evaluation needs its neighbours, so an earlier one will not do.
        let evaluates = matches!(inst.op, Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped);
        let sharing = if evaluates { Sharing::Unique } else { Sharing::Shared };
        let number = self.b.call(operation, stored_type(place.scalar), args, sharing);
        let word = self.widen(number, place.scalar);
        self.b.bitcast(word, type_of(inst.ty.kind()))
    }

    pub(super) fn output(&mut self, inst: &Inst) {
        let (port, mask) = (inst.port(), inst.write_mask());
        let element = if inst.op == Op::MeshOutput {
            self.note_mesh_store();
            Some(self.scalar(inst.arg(1)))
        } else if !inst.arg(1).is_none() {
            return self.refuse("DXIL output with a run-time index is not implemented");
        } else {
            None
        };
        for (at, lane) in mask.iter().enumerate() {
            let word = self.lane(inst.arg(0), at);
            self.store_output(port, lane, word, element);
        }
        let (written, index) = (&mut self.io.written[port.side as usize], usize::from(port.index));
        written.resize(written.len().max(index + 1), Mask::NONE);
        written[index] |= mask;
    }

    /// `element` is a mesh shader's vertex or primitive.
    fn store_output(&mut self, port: Port, lane: usize, word: Value, element: Option<Value>) {
        let Some(place) = self.source.signatures.place(port) else { return };
        let operation = match (element.is_some(), port.side == Side::Patch) {
            (false, false) => Operation::StoreOutput,
            (false, true) => Operation::StorePatchConstant,
            (true, false) => Operation::StoreVertexOutput,
            (true, true) => Operation::StorePrimitiveOutput,
        };
        let head = [self.b.int(place.id), self.b.int(place.row), self.b.module.i8(lane as u8)];
        let value = self.shorten(word, place.scalar);
        let args: Arguments = head.into_iter().chain([value]).chain(element).collect();
        self.b.act(operation, self.b.ty(value), &args);
    }

    /// The validator wants a store to every lane of a system value. Those that the source leaves unset get zeros,
    /// except in a mesh shader, where no thread is known to own a vertex.
    pub(super) fn complete_outputs(&mut self) {
        let stage = self.shader.profile.stage;
        let side = match (stage, self.body.kind) {
            (Stage::Library, _) => return,
            (_, BodyKind::Fork { .. } | BodyKind::Join { .. }) => Side::Patch,
            _ => Side::Output,
        };
        self.check_mesh_stores();
        for (index, element) in self.shader.interface.signature(side).iter().enumerate() {
            if matches!(element.system, SystemValue::None | SystemValue::Target) {
                continue;
            }
            let written = self.io.written[side as usize].get(index).copied().unwrap_or_default();
            for lane in (Mask::first(element.lanes.into()) & !written).iter() {
                if stage == Stage::Mesh {
                    let message = format!("a mesh shader must write all of `{}`", element.semantic);
                    self.error.get_or_insert(crate::rules::invalid(element.span, message));
                    return;
                }
                let zero = self.b.int(0);
                self.store_output(Port { side, index: index as u16 }, lane, zero, None);
            }
        }
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) {
        let operation = match builtin {
            Builtin::DispatchThreadId => Operation::ThreadId,
            Builtin::GroupId => Operation::GroupId,
            Builtin::GroupThreadId => Operation::ThreadIdInGroup,
            Builtin::GroupIndex => Operation::FlattenedThreadIdInGroup,
            Builtin::PrimitiveId => Operation::PrimitiveID,
            Builtin::GsInstanceId => Operation::GSInstanceID,
            Builtin::OutputControlPointId => Operation::OutputControlPointID,
            Builtin::DomainLocation => Operation::DomainLocation,
            Builtin::Coverage => Operation::Coverage,
            Builtin::InnerCoverage => Operation::InnerCoverage,
            Builtin::PhaseInstanceId => {
                return self.refuse("DXIL has no instances of a hull shader's phases");
            }
        };
        let is_triangle =
            self.shader.interface.settings.domain == Some(ferrofx_ir::Domain::Triangle);
        self.each_lane(|this, lane| {
            let b = &mut this.b;
            match builtin {
                Builtin::DomainLocation if lane == 2 && !is_triangle => b.module.f32(0.0),
                Builtin::DomainLocation => {
                    let lane = b.module.i8(lane as u8);
                    b.compute(operation, TypeId::FLOAT, &[lane])
                }
                _ => {
                    let lane = (builtin.ty().lanes() > 1).then(|| b.int(lane as u32));
                    b.compute(operation, TypeId::I32, lane.as_slice())
                }
            }
        });
    }

    pub(super) fn system_input(&mut self, inst: &Inst) {
        let input = inst.system_input();
        self.lanes[self.at][0] = match input {
            SystemInput::WaveLaneIndex => {
                self.b.read(Operation::WaveGetLaneIndex, TypeId::VOID, &[])
            }
            SystemInput::WaveLaneCount => {
                self.b.compute(Operation::WaveGetLaneCount, TypeId::VOID, &[])
            }
            SystemInput::IsHelperLane => self.is_helper_lane(),
            SystemInput::ViewId
                if matches!(self.shader.profile.stage, Stage::Compute | Stage::Amplification) =>
            {
                return self.refuse("this stage has no `SV_ViewID`");
            }
            SystemInput::ViewId => self.b.compute(Operation::ViewID, TypeId::I32, &[]),
            SystemInput::StartVertex => {
                self.b.compute(Operation::StartVertexLocation, TypeId::I32, &[])
            }
            SystemInput::StartInstance => {
                self.b.compute(Operation::StartInstanceLocation, TypeId::I32, &[])
            }
            SystemInput::DrawIndex | SystemInput::DeviceIndex => {
                return self.refuse("only Vulkan has this input");
            }
            SystemInput::Barycentrics
            | SystemInput::LinearBarycentrics
            | SystemInput::ShadingRate => {
                let at = [SamplePlace::Centre, SamplePlace::Centroid, SamplePlace::Sample]
                    [usize::from(inst.aux)];
                let Some(place) = self.source.signatures.system_place(input, at) else {
                    return self.refuse("this input is not in the shader's signature");
                };
                return self.each_lane(|this, lane| {
                    let b = &mut this.b;
                    let args = [
                        b.int(place.id),
                        b.int(place.row),
                        b.module.i8(lane as u8),
                        b.module.undef(TypeId::I32),
                    ];
                    this.read_element(Operation::LoadInput, place, &args, inst)
                });
            }
        };
    }

    /// Before shader model 6.6, a helper is a pixel that covers no sample or has been discarded.
    fn is_helper_lane(&mut self) -> Value {
        if self.has_model(6) {
            return self.b.read(Operation::IsHelperLane, TypeId::I1, &[]);
        }
        let (coverage, zero) =
            (self.b.compute(Operation::Coverage, TypeId::I32, &[]), self.b.int(0));
        let is_outside = self.b.compare(Predicate::Eq, coverage, zero);
        let Some(flag) = self.discarded_flag() else { return is_outside };
        let word = self.b.load(flag, TypeId::I32, Sharing::Unique);
        let is_discarded = self.b.compare(Predicate::Ne, word, zero);
        self.b.bitwise(BinaryOp::Or, is_outside, is_discarded)
    }

    fn discarded_flag(&mut self) -> Option<Value> {
        let asks = |inst: &Inst| {
            inst.op == Op::SystemInput && inst.system_input() == SystemInput::IsHelperLane
        };
        let (insts, is_emulated) = (&self.body.insts, !self.has_model(6));
        *self.io.discarded.get_or_insert_with(|| {
            (is_emulated
                && insts.iter().any(asks)
                && insts.iter().any(|inst| inst.op == Op::Discard))
            .then(|| {
                self.b.hoisted(|b| {
                    let variable = Variable {
                        name: Name::default(),
                        ty: TypeId::I32,
                        alignment: 4,
                        storage: Storage::Local,
                    };
                    let (flag, zero) = (b.variable(variable), b.int(0));
                    b.store(flag, zero);
                    flag
                })
            })
        })
    }

    pub(super) fn stage_effect(&mut self, inst: &Inst) {
        let mut args = Arguments::new();
        let operation = match inst.op {
            Op::Discard => {
                args.push(self.scalar(inst.arg(0)));
                if let Some(flag) = self.discarded_flag() {
                    let (before, now) = (
                        self.b.load(flag, TypeId::I32, Sharing::Unique),
                        self.b.resize_integer(args[0], TypeId::I32, false),
                    );
                    let either = self.b.bitwise(BinaryOp::Or, before, now);
                    self.b.store(flag, either);
                }
                Operation::Discard
            }
            Op::Emit | Op::Cut => {
                args.push(self.b.module.i8(inst.imm as u8));
                if inst.op == Op::Emit { Operation::EmitStream } else { Operation::CutStream }
            }
            Op::SetMeshCounts => {
                if self.io.mesh_counts.replace(self.b.current_block()).is_some() {
                    self.refuse("a mesh shader may call `SetMeshOutputCounts` in only one place");
                }
                args.extend([0, 1].map(|at| self.scalar(inst.arg(at))));
                Operation::SetMeshOutputCounts
            }
            _ => {
                let corners =
                    if self.shader.interface.settings.mesh_primitive == Some(Primitive::Line) {
                        2
                    } else {
                        3
                    };
                if inst.write_mask() != Mask::first(corners) {
                    self.refuse("the indices of a primitive must be written all at once");
                }
                self.note_mesh_store();
                args.push(self.scalar(inst.arg(1)));
                self.push_padded(&mut args, inst.arg(0), 3, TypeId::I32);
                Operation::EmitIndices
            }
        };
        self.b.act(operation, TypeId::VOID, &args);
    }

    fn note_mesh_store(&mut self) {
        let block = self.b.current_block();
        if !self.io.mesh_counts.is_some_and(|counts| self.b.is_dominated_by(counts)) {
            self.io.early_stores.push((block, self.at));
        }
    }

    /// The validator looks only at blocks, so a store may come just before the counts.
    fn check_mesh_stores(&mut self) {
        let mut early = self.io.early_stores.iter();
        if let Some(&(_, store)) = early.find(|store| self.io.mesh_counts != Some(store.0)) {
            self.at = store;
            self.refuse("every path to this store must call `SetMeshOutputCounts` first");
        }
    }
}
