//! A body of the IR to a [`Graph`].
//!
//! Each live lane of each instruction becomes a [`Lane`]. It keeps the type in which it was made, whatever bit casts
//! the IR puts round it, and is cast only where a use needs another type. Nodes are simplified and shared as they are
//! made, so an intrinsic is recognised at its last operation; the nodes that it replaces are dropped later, if
//! nothing else reads them.

mod address;
mod arrays;
mod atomics;
mod bits;
mod control;
mod cross;
mod formulas;
mod idioms;
mod loops;
mod matrix;
mod memory;
mod model6;
mod nodes;
mod pattern;
mod rays;
mod simplify;
mod stage;
mod tables;
mod texture;

use ferrofx_base::{IdVec, Name};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Body, Derivative, Kind, Op, Operand, Precision, Shader, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use self::arrays::Arrays;
use self::control::Opened;
use self::matrix::Matrices;
use self::memory::LastStore;
use self::nodes::Phrase;
pub(crate) use self::simplify::opposite;
use crate::carriers::Carriers;
use crate::declare::{Frame, Globals};
use crate::graph::{
    Action, Block, BlockId, ConstructId, Function, Graph, Lane, Marks, Node, NodeId, Vector,
};
use crate::{Result, inexpressible};

pub(crate) struct Translated {
    pub graph: Graph,
    pub frame: Frame,
}

struct Translator<'a, 'g> {
    shader: &'a Shader,
    body: &'a Body,
    carriers: &'a Carriers,
    globals: &'a mut Globals<'g>,
    graph: Graph,
    frame: Frame,
    /// What each lane of each instruction has become.
    values: IdVec<Value, [Lane; 4]>,
    /// Each node by its contents, and for a pinned one by its epoch.
    known: FxHashMap<(Node, u32), NodeId>,
    block: BlockId,
    is_open: IdVec<BlockId, bool>,
    /// Grows at each effect, and wherever control flow parts or joins.
    epoch: u32,
    precise: IdVec<Value, bool>,
    /// The mode of the instruction at hand.
    is_precise: bool,
    has_minimum_precision: bool,
    opened: FxHashMap<Value, Opened>,
    /// The loops whose first test is that of the `if` round them, each with the exit of that test.
    guarded_loops: FxHashMap<ConstructId, NodeId>,
    /// The `Continue`s of each loop.
    repeats: FxHashMap<Value, Vec<Value>>,
    /// The instructions whose result is read.
    is_read: IdVec<Value, bool>,
    /// The fetches whose status is read, and then the variable that has it.
    statuses: FxHashMap<Value, Option<Lane>>,
    /// How many operations so far need their neighbours in a quad, such that FXC takes no `[branch]` round them.
    gradients: u32,
    /// Only in the bytecode of FXC.
    has_loop_and_indexed_constants: bool,
    matrices: Matrices,
    /// For what stands for one of the IR's operations on bits: that, and its last operand.
    expansions: FxHashMap<Lane, (Op, Lane)>,
    /// For a number that was joined from two: its low and high halves.
    halves: FxHashMap<Lane, [Lane; 2]>,
    last_store: Option<LastStore>,
    arrays: Arrays,
    /// The variable for each view of a heap, and each element that is appended or consumed.
    objects: FxHashMap<Value, Name>,
    /// The last store to each element that is appended.
    appends: FxHashSet<Value>,
    queries: FxHashMap<u64, Name>,
}

pub(crate) fn body(
    shader: &Shader,
    body: &Body,
    carriers: &Carriers,
    globals: &mut Globals<'_>,
) -> Result<Translated> {
    let precise = crate::precise::instructions(shader, globals.stored.flags, body);
    let has_loop_and_indexed_constants = !globals.is_dxil()
        && body.insts.iter().any(|it| it.op == Op::Loop)
        && body.insts.iter().any(|it| it.op == Op::LoadConstant && !it.arg(1).is_none());
    let mut graph = Graph::default();
    let undefined = Lane::from(graph.nodes.push(Node::new(Action::Undefined, Scalar::Int, 1)));
    let mut translator = Translator {
        shader,
        body,
        carriers,
        globals,
        block: graph.blocks.push(Block::default()),
        graph,
        frame: Frame::default(),
        values: vec![[undefined; 4]; body.insts.len()].into(),
        known: FxHashMap::default(),
        is_open: vec![true].into(),
        epoch: 0,
        precise,
        is_precise: false,
        has_minimum_precision: false,
        opened: FxHashMap::default(),
        repeats: FxHashMap::default(),
        guarded_loops: FxHashMap::default(),
        is_read: vec![false; body.insts.len()].into(),
        statuses: FxHashMap::default(),
        gradients: 0,
        has_loop_and_indexed_constants,
        matrices: Matrices::default(),
        expansions: FxHashMap::default(),
        halves: FxHashMap::default(),
        last_store: None,
        arrays: Arrays::new(),
        objects: FxHashMap::default(),
        appends: FxHashSet::default(),
        queries: FxHashMap::default(),
    };
    translator.survey();
    translator.walk()?;
    translator.finish_arrays();
    translator.find_cross_products();
    Ok(Translated { graph: translator.graph, frame: translator.frame })
}

impl Translator<'_, '_> {
    /// Notes what an instruction must know of those after it.
    fn survey(&mut self) {
        let (body, mut last_stores) = (self.body, FxHashMap::default());
        for (value, inst) in body.insts.enumerate() {
            body.operands(value).for_each(|operand| self.is_read[operand.value()] = true);
            match inst.op {
                Op::Continue => self.repeats.entry(inst.link()).or_default().push(value),
                Op::Status => _ = self.statuses.insert(inst.arg(0).value(), None),
                Op::StoreStructured => _ = last_stores.insert(body.origin(inst.arg(1), 0), value),
                // Constants are visible before their place.
                Op::Const => {
                    for lane in 0..inst.ty.lanes() {
                        let bits = body.constant(body.whole(value), lane).unwrap_or(0);
                        self.values[value][lane] = self.constant(inst.ty.kind(), bits);
                    }
                }
                _ => {}
            }
        }
        self.appends.extend(last_stores.into_values());
    }

    /// One lane of an operand, in the type in which it was made.
    fn raw(&self, operand: Operand, at: usize) -> Lane {
        self.values[operand.value()][operand.source(at)]
    }

    /// The same, in the operand's own kind.
    fn lane(&mut self, operand: Operand, at: usize) -> Lane {
        self.cast(self.raw(operand, at), self.body.kind_of(operand))
    }

    fn vector(&mut self, operand: Operand) -> Vector {
        self.vector_as(operand, self.body.kind_of(operand))
    }

    fn vector_as(&mut self, operand: Operand, kind: Kind) -> Vector {
        (0..operand.width()).map(|at| self.cast(self.raw(operand, at), kind)).collect()
    }

    /// Gives `value` the lanes of a node. Those past its last repeat that.
    fn define(&mut self, value: Value, node: NodeId) {
        let last = self.graph.nodes[node].width.saturating_sub(1);
        self.values[value] = [0, 1, 2, 3].map(|index: u8| Lane { node, index: index.min(last) });
    }

    /// Any instruction but control flow.
    fn instruction(&mut self, value: Value) -> Result<()> {
        use Op::*;
        let (body, inst) = (self.body, &self.body[value]);
        self.is_precise = self.precise[value];
        self.has_minimum_precision = inst.flags.precision() == Precision::Float16;
        let may_stay_in_branch =
            || self.globals.is_direct3d_9() && body.differences_register(value);
        self.gradients += u32::from(inst.op.is(Traits::CONVERGENT) && !may_stay_in_branch());
        match inst.op {
            Nop | Const | Undefined => {}
            Compose => (0..inst.ty.lanes())
                .for_each(|lane| self.values[value][lane] = self.raw(inst.arg(lane), 0)),
            op if op.is(Traits::LANEWISE) => {
                for lane in body.live[value].iter() {
                    self.values[value][lane] = self.lanewise(value, lane);
                }
            }
            Dot => {
                let [a, b] = [0, 1].map(|at| self.vector(inst.arg(at)));
                self.values[value][0] = self.dot(a, b);
            }
            Input | Output | Builtin | EvalCentroid | EvalSample | EvalSnapped | InputAtVertex
            | SystemInput | Barrier | Discard | Emit | Cut | Print | Abort | SetMeshCounts
            | MeshOutput | MeshIndices | DispatchMesh => self.stage_operation(value)?,
            LoadLocal | StoreLocal | LoadTable | Handle | LoadConstant | LoadRaw
            | LoadStructured | StoreRaw | StoreStructured | Atomic | CounterIncrement
            | CounterDecrement => self.memory_operation(value)?,
            LoadTexel | StoreTexel | Sample | SampleBias | SampleLevel | SampleGrad
            | SampleCompare | SampleCompareZero | SampleCompareLevel | SampleCompareBias
            | SampleCompareGrad | Gather | GatherCompare | GatherRaw | WriteFeedback | Status
            | IsResident | QueryLod | QuerySize | QueryLength | QuerySamples | SamplePosition => {
                self.texture_operation(value)?
            }
            Wave => self.wave(value),
            PackedDot => self.packed_dot(value),
            StartQuery | StepQuery | ReadRay | TraceRay | CallShader | ReportHit | IgnoreHit
            | EndSearch | LoadRecord | StoreRecord => self.ray_operation(value)?,
            op => {
                return Err(inexpressible(format_args!("the operation `{}` here", op.info().name)));
            }
        }
        Ok(())
    }

    fn lanewise(&mut self, value: Value, lane: usize) -> Lane {
        let (inst, operands) = (&self.body[value], self.body.args(value));
        let kind = inst.ty.kind();
        match inst.op {
            Op::Bitcast => return self.raw(operands[0], lane),
            Op::Select => {
                let (condition, arms) =
                    (self.lane(operands[0], lane), [1, 2].map(|at| self.raw(operands[at], lane)));
                let is_float = kind.width() == 32
                    && self.carriers.scalar(self.body, value, lane) == Scalar::Float;
                if is_float && arms.iter().any(|&arm| !self.graph[arm].is_constant()) {
                    let [a, b] = arms.map(|arm| self.cast(arm, Kind::Float));
                    return self.select(condition, a, b);
                }
                return self.select_bits(condition, arms, kind);
            }
            _ => {}
        }
        let args = Vector::from_iter(operands.iter().map(|&operand| self.lane(operand, lane)));
        if !matches!(inst.op, Op::DerivX | Op::DerivY) {
            return self
                .expand(inst.op, kind, &args)
                .unwrap_or_else(|| self.apply(inst.op, kind, &args));
        }
        // Both compilers make `ddx` a coarse derivative.
        let name = match (inst.op == Op::DerivX, inst.derivative() == Derivative::Fine) {
            (true, false) => "ddx",
            (false, false) => "ddy",
            (true, true) => "ddx_fine",
            (false, true) => "ddy_fine",
        };
        self.make(Function::Intrinsic(name), self.float_scalar(kind), Marks::PINNED, &args)
    }

    /// The start of a phrase that names the resource of a handle.
    fn object(&mut self, handle: Operand) -> Phrase {
        let inst = &self.body[handle];
        let declared = &self.globals.resources[inst.resource()];
        let mut phrase = Phrase::new(self.objects.get(&handle.value()).unwrap_or(&declared.name));
        phrase.hint = phrase
            .text
            .split('[')
            .next()
            .and_then(|it| it.rsplit(':').next())
            .unwrap_or_default()
            .into();
        // A view of a heap is a local variable, which is in sight only within its block.
        let is_local = self.objects.contains_key(&handle.value());
        phrase
            .marks
            .set(Marks::PINNED, is_local || inst.flags.contains(ferrofx_ir::Flags::WRITABLE));
        if let Some(index) = inst.arg(0).get().filter(|_| !is_local) {
            self.subscript_of(&mut phrase, inst, index);
        }
        phrase
    }

    fn subscript_of(&mut self, phrase: &mut Phrase, handle: &ferrofx_ir::Inst, index: Operand) {
        let index = self.lane(index, 0);
        match handle.flags.contains(ferrofx_ir::Flags::NON_UNIFORM) {
            true => {
                _ = phrase
                    .text("[NonUniformResourceIndex(")
                    .exact(&[index], Scalar::Uint)
                    .text(")]")
            }
            false => phrase.subscript(&self.graph, index),
        }
    }
}
