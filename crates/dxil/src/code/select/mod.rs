//! Chooses the scalar instructions for each live lane of the IR, in one walk.
//!
//! The validator refuses `undef` as the operand of nearly everything, so an undefined lane is a zero, except in a phi.

mod arithmetic;
mod arrays;
mod buffer;
mod control;
mod handle;
mod io;
mod notes;
mod ray;
mod record;
mod shared;
mod texture;
mod wave;

use ferrofx_base::{Code as ErrorCode, CompileFlags, Diagnostic, IdVec};
use ferrofx_bitcode::{Module, TypeId, Value};
use ferrofx_ir::{self as ir, Body, Inst, Kind, Op, Operand, Shader, Traits};
use smallvec::SmallVec;

use super::Source;
use super::scalar::{Builder, Code, Exit};
use super::trace::Marks;

/// The arguments of a call.
type Arguments = SmallVec<[Value; 20]>;

struct Selector<'a> {
    b: Builder<'a>,
    source: &'a Source<'a>,
    shader: &'a Shader,
    body: &'a Body,
    /// The instruction at hand.
    at: ir::Value,
    lanes: IdVec<ir::Value, [Value; 4]>,
    is_reachable: bool,
    control: control::Control,
    io: io::State,
    arrays: arrays::Arrays,
    shared: shared::Memory,
    rays: ray::State,
    records: record::Records,
    /// The struct that each fetch gave, in order, for `Status`.
    fetches: Vec<(ir::Value, Value)>,
    marks: Marks,
    /// The address that a statement without code loads from.
    nothing: Option<Value>,
    error: Option<Diagnostic>,
}

pub(super) fn body(
    module: &mut Module,
    source: &Source<'_>,
    body: &Body,
) -> Result<(Code, Marks), Diagnostic> {
    let zero = module.i32(0);
    let mut selector = Selector {
        b: Builder::new(module, 3 * body.insts.len()),
        source,
        shader: source.shader,
        body,
        at: ir::Value(0),
        lanes: vec![[zero; 4]; body.insts.len()].into(),
        is_reachable: true,
        control: Default::default(),
        io: Default::default(),
        arrays: Default::default(),
        shared: shared::Memory::plan(source.shader, body),
        rays: Default::default(),
        records: Default::default(),
        fetches: Vec::new(),
        marks: Marks::default(),
        nothing: None,
        error: None,
    };
    selector.take_parameters();
    selector.walk();
    selector.error.map_or(Ok((selector.b.code, selector.marks)), Err)
}

fn type_of(kind: Kind) -> TypeId {
    match kind {
        Kind::Bool => TypeId::I1,
        Kind::Int => TypeId::I32,
        Kind::Float => TypeId::FLOAT,
        Kind::Double => TypeId::DOUBLE,
        Kind::Int16 => TypeId::I16,
        Kind::Int64 => TypeId::I64,
        Kind::Float16 => TypeId::HALF,
        Kind::Handle | Kind::Void => TypeId::VOID,
    }
}

impl Selector<'_> {
    fn walk(&mut self) {
        let (body, is_strict) =
            (self.body, self.shader.flags.contains(CompileFlags::IEEE_STRICTNESS));
        self.b.has_exact_halves = self.shader.flags.contains(CompileFlags::ENABLE_16BIT_TYPES);
        while let Some(inst) = body.insts.get(self.at.0 as usize) {
            if let Some(info) = body.debug.as_deref().filter(|_| self.is_reachable) {
                self.follow_notes(info);
            }
            self.b.is_precise = is_strict || inst.is_precise();
            if inst.op.is(Traits::CONTROL) {
                self.control(inst);
            } else if self.is_reachable {
                self.instruction(inst);
            }
            self.at.0 += 1;
        }
        if self.is_reachable {
            if let Some(info) = &body.debug {
                self.follow_notes(info);
                self.note_arrays();
            }
            self.complete_outputs();
            self.give_result();
            self.b.end_block(Exit::Return, []);
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        use Op::*;
        match inst.op {
            Nop | Const | Undefined | Compose => {}
            op if op.is(Traits::LANEWISE) => self.lanewise(inst),
            Dot => self.dot(inst),
            PackedDot => self.packed_dot(inst),
            Input | EvalCentroid | EvalSample | EvalSnapped | InputAtVertex => self.input(inst),
            Output | MeshOutput => self.output(inst),
            Builtin => self.builtin(inst.builtin()),
            SystemInput => self.system_input(inst),
            Discard | Emit | Cut | SetMeshCounts | MeshIndices => self.stage_effect(inst),
            LoadLocal | StoreLocal | LoadTable => self.array(inst),
            Handle => self.handle(inst),
            LoadRaw | LoadStructured | StoreRaw | StoreStructured | Atomic | DispatchMesh
                if self.resource(inst.arg(0)).kind.class().is_none() =>
            {
                self.shared_memory(inst)
            }
            LoadConstant => self.load_constants(inst),
            LoadRaw | LoadStructured => self.load_buffer(inst),
            StoreRaw | StoreStructured => self.store_buffer(inst),
            Atomic => self.atomic(inst),
            CounterIncrement | CounterDecrement => self.count(inst),
            Barrier => self.barrier(inst.barrier()),
            LoadTexel => self.load_texel(inst),
            StoreTexel => self.store_texel(inst),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero
            | SampleCompareLevel | SampleCompareBias | SampleCompareGrad | Gather
            | GatherCompare | GatherRaw => self.sample(inst),
            WriteFeedback => self.write_feedback(inst),
            Status => self.status(inst),
            IsResident => self.is_resident(inst),
            QueryLod | QuerySize | QueryLength | QuerySamples | SamplePosition => self.query(inst),
            Wave => self.wave(inst),
            StartQuery | StepQuery => self.ray_query(inst),
            ReadRay => self.read_ray(inst),
            TraceRay | CallShader | ReportHit | IgnoreHit | EndSearch => self.ray_call(inst),
            Call => self.call_import(inst),
            LoadRecord | StoreRecord => self.record(inst),
            // Only Vulkan can give it another value.
            SpecConstant => self.lanes[self.at][0] = self.scalar(inst.arg(0)),
            _ => self.refuse(format!("DXIL has no operation `{}`", inst.op.info().name)),
        }
    }

    /// One lane of an operand.
    #[inline]
    fn lane(&mut self, operand: Operand, at: usize) -> Value {
        let lane = self.body.origin(operand, at);
        let inst = &self.body[lane];
        match inst.op {
            Op::Const | Op::Undefined => {
                let bits = self.body.constant(lane, 0).unwrap_or(0);
                self.b.module.scalar(type_of(inst.ty.kind()), bits)
            }
            _ => self.lanes[lane.value()][lane.source(0)],
        }
    }

    #[inline]
    fn scalar(&mut self, operand: Operand) -> Value {
        self.lane(operand, 0)
    }

    fn undef(&mut self, ty: TypeId) -> Value {
        self.b.module.undef(ty)
    }

    /// A scalar, or `undef` if it is absent.
    fn optional(&mut self, operand: Operand, ty: TypeId) -> Value {
        if operand.is_none() { self.undef(ty) } else { self.scalar(operand) }
    }

    /// Appends `count` arguments: the lanes of `operand`, and then `undef`.
    fn push_padded(
        &mut self,
        arguments: &mut Arguments,
        operand: Operand,
        count: usize,
        ty: TypeId,
    ) {
        let width = operand.get().map_or(0, Operand::width);
        for at in 0..count {
            arguments.push(if at < width { self.lane(operand, at) } else { self.undef(ty) });
        }
    }

    /// Makes each live lane of the instruction at hand.
    #[inline]
    fn each_lane(&mut self, mut make: impl FnMut(&mut Self, usize) -> Value) {
        for lane in self.body.live[self.at].iter() {
            self.lanes[self.at][lane] = make(self, lane);
        }
    }

    /// The live lanes are the members of a struct.
    fn extract_lanes(&mut self, aggregate: Value, ty: TypeId) {
        self.each_lane(|this, lane| this.b.extract(aggregate, lane, ty));
    }

    fn resource(&self, handle: Operand) -> &ir::Resource {
        &self.shader.interface.resources[self.body[handle].resource()]
    }

    fn has_model(&self, minor: u8) -> bool {
        self.shader.profile.at_least(6, minor)
    }

    /// Reports an error at the instruction at hand. The walk goes on with zeros for its lanes.
    #[cold]
    fn refuse(&mut self, message: impl Into<String>) {
        let error =
            Diagnostic::error(ErrorCode::UnsupportedOperation, self.body.span(self.at), message);
        self.error.get_or_insert(error);
        let (ty, at) = (type_of(self.body[self.at].ty.kind()), self.at);
        if ty != TypeId::VOID {
            self.lanes[at] = [self.b.module.scalar(ty, 0); 4];
        }
    }
}
