//! Inputs, outputs, system values, and effects on the pipeline.

use ferrofx_base::Stage;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::*;

use super::Translator;
use super::nodes::Phrase;
use crate::declare::Field;
use crate::graph::{Function, Lane, Marks, Vector};
use crate::names::type_name;
use crate::{Result, inexpressible, literal};

/// The semantic and the name of a parameter.
fn parameter_of(builtin: Builtin) -> (&'static str, &'static str) {
    match builtin {
        Builtin::DispatchThreadId => ("SV_DispatchThreadID", "dispatch_id"),
        Builtin::GroupId => ("SV_GroupID", "group_id"),
        Builtin::GroupThreadId => ("SV_GroupThreadID", "thread_id"),
        Builtin::GroupIndex => ("SV_GroupIndex", "thread_index"),
        Builtin::PrimitiveId => ("SV_PrimitiveID", "primitive_id"),
        Builtin::GsInstanceId => ("SV_GSInstanceID", "instance_id"),
        // The lifter has unrolled the instances of a phase.
        Builtin::OutputControlPointId | Builtin::PhaseInstanceId => {
            ("SV_OutputControlPointID", "point_id")
        }
        Builtin::DomainLocation => ("SV_DomainLocation", "location"),
        Builtin::Coverage => ("SV_Coverage", "coverage"),
        Builtin::InnerCoverage => ("SV_InnerCoverage", "inner_coverage"),
    }
}

fn barrier(flags: BarrierFlags) -> String {
    let has_uavs = flags.intersects(BarrierFlags::GROUP_UAV | BarrierFlags::GLOBAL_UAV);
    let memory = match (flags.contains(BarrierFlags::GROUP_SHARED), has_uavs) {
        (true, true) => "All",
        (false, true) => "Device",
        (_, false) => "Group",
    };
    let wait = if flags.contains(BarrierFlags::THREADS) { "WithGroupSync" } else { "" };
    format!("{memory}MemoryBarrier{wait}()")
}

impl Translator<'_, '_> {
    pub(super) fn stage_operation(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let mut statement = match inst.op {
            Op::Output | Op::MeshOutput => return self.output(value),
            Op::Builtin => return self.builtin(value),
            Op::SystemInput => return self.system_input(value),
            Op::Barrier => Phrase::new(&barrier(inst.barrier())),
            Op::Discard => self.discard(args[0]),
            Op::Emit => {
                let vertex =
                    self.globals.signatures.structs.get(&(Side::Output, inst.imm as u8)).cloned();
                let [_, vertex] =
                    vertex.ok_or_else(|| inexpressible("a stream that is not declared"))?;
                Phrase::new(&format!("{}.Append({vertex})", self.globals.stream_name(inst.imm)))
            }
            Op::Cut => {
                Phrase::new(&format!("{}.RestartStrip()", self.globals.stream_name(inst.imm)))
            }
            Op::Abort => Phrase::new("abort()"),
            Op::Print => {
                let mut call = Phrase::new(if inst.aux == 0 { "printf(" } else { "errorf(" });
                call.text(&literal::string(&self.body.strings[inst.imm as usize]));
                for &arg in args {
                    let lane = self.raw(arg, 0);
                    call.then(&[lane], self.graph[lane].scalar);
                }
                call.text(")").clone()
            }
            Op::SetMeshCounts => {
                let [vertices, primitives] = [0, 1].map(|at| self.vector(args[at]));
                Phrase::new("SetMeshOutputCounts(")
                    .then(&vertices, Scalar::Uint)
                    .then(&primitives, Scalar::Uint)
                    .text(")")
                    .clone()
            }
            Op::MeshIndices => {
                let (corners, primitive) = (self.vector(args[0]), self.lane(args[1], 0));
                let mut indices = Phrase::new(&self.globals.common_name("mesh_indices"));
                indices.subscript(&self.graph, primitive);
                indices.assign(&corners, Scalar::Uint).clone()
            }
            Op::DispatchMesh => {
                let mut call = Phrase::new("DispatchMesh(");
                self.vector(args[1])
                    .iter()
                    .for_each(|&groups| _ = call.then(&[groups], Scalar::Uint));
                call.text(", ").append(&self.object(args[0])).text(")").clone()
            }
            _ => return self.input(value),
        };
        self.statement(&mut statement);
        Ok(())
    }

    /// `clip(x)` if the condition is that some lanes are negative.
    fn discard(&mut self, condition: Operand) -> Phrase {
        let condition = self.lane(condition, 0);
        let (mut tests, mut clipped) = (vec![condition], Vector::new());
        while let Some(test) = tests.pop() {
            match (self.graph.is(Op::Or, test), self.graph.is(Op::FLt, test)) {
                (Some([a, b]), _) if tests.len() + clipped.len() < 3 => tests.extend([b, a]),
                (_, Some([x, zero]))
                    if self.graph.number(zero) == Some(0.0)
                        && self.graph.kind(x) == Kind::Float =>
                {
                    clipped.push(x)
                }
                _ if self.graph.constant(test) == Some(1) => return Phrase::new("discard"),
                _ => {
                    return Phrase::new("if (")
                        .loose(&[condition], Scalar::Bool)
                        .text(") discard")
                        .clone();
                }
            }
        }
        clipped.dedup();
        Phrase::new("clip(").then(&clipped, Scalar::Float).text(")").clone()
    }

    /// `point` chooses among vertices or primitives, and `index` among the rows of an array.
    fn field(&mut self, port: Port, point: Operand, index: Operand) -> Result<(Phrase, Field)> {
        if self.is_scattered(port, index) {
            return Err(crate::not_implemented("an index into a signature's array of structs"));
        }
        let (element, signatures) = (self.shader.interface.element(port), &self.globals.signatures);
        let found =
            signatures.structs.get(&(port.side, element.stream)).zip(signatures.fields.get(&port));
        let ([_, variable], field) = found.ok_or_else(|| {
            inexpressible(format_args!("`{}` here", element.semantic.escape_default()))
        })?;
        let (mut phrase, field) = (Phrase::new(variable), field.clone());
        if let Some(point) = point.get() {
            let point = self.lane(point, 0);
            phrase.subscript(&self.graph, point);
        }
        phrase.text(".").text(&field.name).hint = field.name.clone();
        if let Some(row) = field.row {
            let row = match index.get().map(|index| self.lane(index, 0)) {
                Some(index) => self.with(Op::IAdd, index, row.into()),
                None => self.int(row.into()),
            };
            phrase.subscript(&self.graph, row);
        }
        Ok((phrase, field))
    }

    fn input(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let (port, stage) = (inst.port(), self.shader.profile.stage);
        if stage == Stage::Geometry
            && self.shader.interface.element(port).system == SystemValue::PrimitiveId
            && args[0].is_none()
        {
            return self.parameter(value, parameter_of(Builtin::PrimitiveId), "", Ty::INT);
        }
        let index = args.get(1).copied().unwrap_or(Operand::NONE);
        if inst.op == Op::Input && self.is_scattered(port, index) {
            return self.choose_input(value);
        }
        let point =
            if inst.op == Op::Input && port.side != Side::Patch { args[0] } else { Operand::NONE };
        let (mut phrase, field) = self.field(port, point, index)?;
        // A patch phase may read what it has written.
        phrase.marks.set(Marks::PINNED, (stage, port.side) == (Stage::Hull, Side::Patch));
        if inst.op != Op::Input {
            let (name, scalar) = match inst.op {
                Op::EvalCentroid => ("EvaluateAttributeCentroid(", Scalar::Int),
                Op::EvalSample => ("EvaluateAttributeAtSample(", Scalar::Uint),
                Op::EvalSnapped => ("EvaluateAttributeSnapped(", Scalar::Int),
                _ => ("GetAttributeAtVertex(", Scalar::Uint),
            };
            let mut call = Phrase::new(name);
            call.append(&phrase).hint = phrase.hint.clone();
            if let Some(place) = args[0].get() {
                let place = if inst.op == Op::EvalSnapped {
                    self.texel_offset(place)
                } else {
                    self.vector(place)
                };
                call.then(&place, scalar);
            }
            phrase = call.text(")").mark(Marks::PINNED).clone();
        }
        let node = self.formula(&phrase, field.scalar, field.lanes.into());
        self.define(value, node);
        self.values[value] = self.values[value].map(|lane| self.widened(lane, inst.ty.kind()));
        Ok(())
    }

    /// Whether an index reaches rows that are fields of their own, as their semantics are not consecutive.
    fn is_scattered(&self, port: Port, index: Operand) -> bool {
        let last = Port {
            index: port.index + (self.shader.interface.element(port).reach.max(1) - 1) as u16,
            ..port
        };
        let [first, last] =
            [port, last].map(|it| self.globals.signatures.fields.get(&it).map(|it| &it.name));
        !index.is_none() && first != last
    }

    fn choose_input(&mut self, value: Value) -> Result<()> {
        let inst = &self.body[value];
        let (first, index) = (inst.port(), self.lane(inst.arg(1), 0));
        for row in 0..self.shader.interface.element(first).reach as u16 {
            let (phrase, field) =
                self.field(Port { index: first.index + row, ..first }, inst.arg(0), Operand::NONE)?;
            let (node, is_it) = (
                self.formula(&phrase, field.scalar, field.lanes.into()),
                self.with(Op::IEq, index, row.into()),
            );
            for (index, lane) in (0..field.lanes).zip(0..) {
                let (read, other) = (Lane { node, index }, self.values[value][lane]);
                let read = self.widened(read, inst.ty.kind());
                self.values[value][lane] = if row == 0 {
                    read
                } else {
                    self.select_bits(is_it, [read, other], inst.ty.kind())
                };
            }
        }
        Ok(())
    }

    /// The lifter has widened the inputs and texels of 16 bits.
    pub(super) fn widened(&mut self, input: Lane, kind: Kind) -> Lane {
        match self.graph[input].scalar {
            _ if kind.width() == 16 => input,
            Scalar::Float16 => self.apply(Op::FConvert, kind, &[input]),
            Scalar::Int16 => self.apply(Op::SConvert, kind, &[input]),
            Scalar::Uint16 => self.apply(Op::UConvert, kind, &[input]),
            _ => input,
        }
    }

    /// The reverse, for an output or a texel that is stored.
    pub(super) fn narrowed_to(&mut self, word: Lane, kind: Kind) -> Lane {
        match kind {
            Kind::Float16 => self.apply(Op::FConvert, kind, &[word]),
            Kind::Int16 => self.apply(Op::UConvert, kind, &[word]),
            _ => self.cast(word, kind),
        }
    }

    fn output(&mut self, value: Value) -> Result<()> {
        let (inst, args) = (&self.body[value], self.body.args(value));
        let (point, index) = if inst.op == Op::MeshOutput {
            (args[1], Operand::NONE)
        } else {
            (Operand::NONE, args[1])
        };
        let (phrase, field) = self.field(inst.port(), point, index)?;
        let (kind, element) =
            (Kind::of_scalar(field.scalar), self.shader.interface.element(inst.port()));
        // Before shader model 3 the pipeline clamps these.
        let is_clamped = !self.shader.profile.at_least(3, 0)
            && self.shader.profile.stage == Stage::Vertex
            && matches!(element.semantic.as_str(), "COLOR" | "FOG");
        let (must_differ, mut lanes) = (self.may_merge_wrongly(inst.port()), Vec::new());
        for (lane, word) in inst.write_mask().iter().zip(self.vector(args[0])) {
            let number = match self.graph.is(Op::Saturate, word) {
                Some([unclamped]) if is_clamped => unclamped,
                _ if must_differ && !self.graph.is_plain(word) => self.times_one(word),
                _ => self.narrowed_to(word, kind),
            };
            lanes.push((lane, number));
        }
        self.store(phrase, (field.scalar, field.lanes.into()), lanes);
        Ok(())
    }

    /// FXC merges the patch constants that it computes alike into one phase. If they are copied from variables, it
    /// takes one that lies beside a tessellation factor together with one that starts its register, and fails (X8000).
    fn may_merge_wrongly(&self, port: Port) -> bool {
        if (self.shader.profile.stage, port.side) != (Stage::Hull, Side::Patch) {
            return false;
        }
        let all = self.shader.interface.signature(port.side);
        let factors = all.iter().filter(|it| it.system != SystemValue::None).count();
        let mut narrow = (0..).zip(all).filter(|(_, it)| {
            it.system == SystemValue::None && it.scalar == Scalar::Float && it.lanes < 4
        });
        let beside = narrow.by_ref().take(factors).filter(|it| it.0 == port.index).last();
        beside.is_some_and(|(_, own)| narrow.any(|it| it.1.lanes == own.lanes))
    }

    fn times_one(&mut self, float: Lane) -> Lane {
        let one = self.number(Kind::Float, 1.0);
        self.make(Function::Ir(Op::FMul), Scalar::Float, Marks::empty(), &[float, one])
    }

    /// Gives `value` a parameter of the function.
    fn parameter(
        &mut self,
        value: Value,
        (semantic, wanted): (&str, &str),
        modifiers: &str,
        ty: Ty,
    ) -> Result<()> {
        let scalar = if ty.kind() == Kind::Float { Scalar::Float } else { Scalar::Uint };
        let (key, name) = ([modifiers, semantic].concat(), self.globals.common_name(wanted));
        if self.frame.parameters.iter().all(|it| it.0 != key) {
            let mut stored = self.globals.stored.signatures[Side::Input as usize]
                .iter()
                .map(|it| it.semantic.as_str());
            let spelt = stored.find(|it| it.eq_ignore_ascii_case(semantic)).unwrap_or(semantic);
            let declaration =
                format!("{modifiers}{} {name} : {spelt}", type_name(scalar, ty.lanes()));
            self.frame.parameters.push((key, name.clone(), declaration));
        }
        let node = self.formula(&Phrase::new(&name), scalar, ty.lanes());
        self.define(value, node);
        Ok(())
    }

    fn builtin(&mut self, value: Value) -> Result<()> {
        let builtin = self.body[value].builtin();
        let is_planar = builtin == Builtin::DomainLocation
            && self.shader.interface.settings.domain != Some(Domain::Triangle);
        self.parameter(
            value,
            parameter_of(builtin),
            "",
            if is_planar { Ty::new(Kind::Float, 2) } else { builtin.ty() },
        )
    }

    fn system_input(&mut self, value: Value) -> Result<()> {
        let inst = &self.body[value];
        let (call, marks) = match inst.system_input() {
            SystemInput::WaveLaneIndex => ("WaveGetLaneIndex()", Marks::empty()),
            SystemInput::WaveLaneCount => ("WaveGetLaneCount()", Marks::empty()),
            SystemInput::IsHelperLane => ("IsHelperLane()", Marks::PINNED),
            SystemInput::ViewId => {
                return self.parameter(value, ("SV_ViewID", "view_id"), "", inst.ty);
            }
            SystemInput::ShadingRate => {
                return self.parameter(value, ("SV_ShadingRate", "shading_rate"), "", inst.ty);
            }
            SystemInput::StartVertex => {
                return self.parameter(
                    value,
                    ("SV_StartVertexLocation", "start_vertex"),
                    "",
                    inst.ty,
                );
            }
            SystemInput::StartInstance => {
                return self.parameter(
                    value,
                    ("SV_StartInstanceLocation", "start_instance"),
                    "",
                    inst.ty,
                );
            }
            input @ (SystemInput::Barycentrics | SystemInput::LinearBarycentrics) => {
                return self.barycentrics(value, input);
            }
            SystemInput::DrawIndex | SystemInput::DeviceIndex => {
                return Err(inexpressible("an input of Vulkan's"));
            }
        };
        let scalar = if inst.ty == Ty::BOOL { Scalar::Bool } else { Scalar::Uint };
        let node = self.formula(Phrase::new(call).mark(marks), scalar, 1);
        self.define(value, node);
        Ok(())
    }

    /// A shader may have one with perspective and one without.
    fn barycentrics(&mut self, value: Value, input: SystemInput) -> Result<()> {
        let inst = &self.body[value];
        let place = ["", "centroid ", "sample "][usize::from(inst.aux) % 3];
        let (mode, name) = match input {
            SystemInput::Barycentrics => ("", "barycentrics"),
            _ => ("noperspective ", "linear_barycentrics"),
        };
        let (modifiers, own) = ([mode, place].concat(), self.globals.common_name(name));
        let mut earlier =
            self.frame.parameters.iter().filter(|it| it.0.contains("SV_Barycentrics"));
        let semantic =
            match earlier.clone().position(|it| it.1 == own).unwrap_or(earlier.clone().count()) {
                0 => "SV_Barycentrics",
                _ => "SV_Barycentrics1",
            };
        if earlier.any(|it| it.1 == own && it.0 != [&*modifiers, semantic].concat()) {
            return Err(crate::not_implemented("`SV_Barycentrics` at two places in a pixel"));
        }
        self.parameter(value, (semantic, name), &modifiers, inst.ty)
    }
}
