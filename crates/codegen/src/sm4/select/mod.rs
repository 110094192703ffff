//! Chooses an instruction for each operation, one by one. Fusing them is left to `combine`.
//!
//! Constants, inputs, swizzles, negations and vector constructors make no code: each IR lane is just remembered as
//! the `Scalar` that holds it.

mod arithmetic;
mod control;
mod doubles;
mod lanes;
mod memory;
mod operands;
mod ports;
mod stepping;
mod textures;

use ferrofx_base::{Code, Diagnostic, IdVec, Profile, Stage};
use ferrofx_d3d::sm4::{Opcode, Precision, Traits};
use ferrofx_ir::types::{TextureType, Type, UavType};
use ferrofx_ir::{self as ir, Body, Flags, Kind, Local, Mask, Operand, ResourceId, Shader, Value};
use rustc_hash::FxHashMap;

use self::lanes::{Lanes, ValueLanes};
pub(super) use self::memory::without_result;
pub(super) use self::stepping::drop_placeholders;
use super::op::{Controls, MachineCode, Node, Op};
use super::tables::Tables;
use super::{declare, precision};
use crate::container;
use crate::machine::{AddressId, Role, Rules, Source, Var};

struct Selector<'a> {
    shader: &'a Shader,
    body: &'a Body,
    profile: Profile,
    /// The register of each.
    group_shared: FxHashMap<ResourceId, u32>,
    /// The register of each local. Those that were pruned have none.
    locals: Vec<u32>,
    /// The first row and lane of each of the body's tables in the immediate constant buffer.
    tables: Vec<(u32, u8)>,
    code: MachineCode,
    /// For a double, the low words.
    values: IdVec<Value, ValueLanes>,
    high_words: FxHashMap<Value, Lanes>,
    /// The `Status` of each fetch that has one.
    statuses: FxHashMap<Value, Value>,
    /// What was lately moved into temporaries, in the arms that are open.
    moved: Vec<operands::Moved>,
    /// The length of `moved` at the start of each open construct.
    arm_starts: Vec<usize>,
    current: Value,
    error: Option<Diagnostic>,
}

pub(super) fn select(
    shader: &Shader,
    body: &Body,
    tables: &mut Tables,
) -> Result<MachineCode, Diagnostic> {
    let statuses = body.insts.enumerate().filter(|(_, inst)| inst.op == ir::Op::Status);
    let number =
        |next: &mut u32, local: &Local| Some(std::mem::replace(next, *next + local.length.min(1)));
    let mut selector = Selector {
        shader,
        body,
        profile: shader.profile,
        tables: body.tables.iter().map(|table| tables.add(table)).collect(),
        locals: body.locals.iter().scan(0, number).collect(),
        group_shared: declare::group_shared(shader).map(|(id, _)| id).zip(0..).collect(),
        code: MachineCode::new(Opcode::Mov.into(), body.insts.len()),
        values: vec![ValueLanes::UNDEFINED; body.insts.len()].into(),
        high_words: FxHashMap::default(),
        statuses: statuses.map(|(status, inst)| (inst.arg(0).value(), status)).collect(),
        moved: Vec::new(),
        arm_starts: Vec::new(),
        current: Value(0),
        error: None,
    };
    if let Some(debug) = &body.debug {
        selector.select_with_notes(debug);
    } else {
        for value in body.insts.ids() {
            selector.current = value;
            selector.instruction(value);
        }
    }
    selector.error.map_or(Ok(selector.code), Err)
}

impl Selector<'_> {
    fn instruction(&mut self, value: Value) {
        use ir::Op::*;
        let (inst, live) = (&self.body[value], self.body.live[value]);
        self.values[value] = match inst.op {
            Nop | Undefined | Handle | Status | Param | Result => return,
            op if op.is(ir::Traits::CONTROL) => return self.control(value),
            _ if self.involves_doubles(inst) => return self.double(value),
            Const => self.constant(value),
            Compose => {
                std::array::from_fn(|at| inst.arg(at).get().and_then(|lane| self.scalar(lane)))
                    .into()
            }
            Input => self.input(inst),
            Builtin => self.builtin(inst.builtin()),
            ClassOf | Instance => self.interface_slot(inst),
            EvalCentroid | EvalSample | EvalSnapped => self.evaluate(inst, live),
            Output => return self.output(inst),
            LoadLocal => self.load_local(inst, live),
            StoreLocal => return self.store_local(inst),
            LoadTable => self.load_table(inst),
            LoadConstant => self.load_constant(inst, live),
            LoadRaw | LoadStructured => self.load_buffer(value),
            StoreRaw | StoreStructured | StoreTexel => return self.store(value),
            Atomic => self.atomic(inst),
            CounterIncrement => self.counter(Opcode::ImmAtomicAlloc, inst),
            CounterDecrement => self.counter(Opcode::ImmAtomicConsume, inst),
            LoadTexel => self.load_texel(inst, live),
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCompare | SampleCompareZero => {
                self.sample(value)
            }
            Gather | GatherCompare => self.gather(value),
            QueryLod => self.query_lod(inst, live),
            QuerySize | QueryLength | QuerySamples | SamplePosition => self.query(inst, live),
            Barrier | Discard | Emit | Cut | Print | Abort => return self.effect(value),
            _ => self.arithmetic(inst, live),
        };
    }

    fn constant(&self, value: Value) -> ValueLanes {
        let (whole, is_bool) = (self.body.whole(value), self.body[value].ty.kind() == Kind::Bool);
        let mut lanes = [0; 4];
        for (at, lane) in lanes.iter_mut().enumerate().take(whole.width()) {
            let bits = self.body.constant(whole, at).unwrap_or(0) as u32;
            *lane = if is_bool { bits.wrapping_neg() } else { bits };
        }
        ValueLanes::literal(lanes)
    }

    /// A node for the current instruction, which is refused if the profile lacks the opcode.
    fn node(&mut self, op: impl Into<Op>, rules: Rules) -> Node {
        let mut op: Op = op.into();
        let info = op.opcode.info();
        let is_misplaced =
            info.traits.contains(Traits::PIXEL) && self.profile.stage != Stage::Pixel;
        if info.since > self.profile.version || is_misplaced {
            self.refuse(info.mnemonic);
        }
        let inst = &self.body[self.current];
        op.controls.set(Controls::PRECISE, inst.is_precise() && inst.op.is(ir::Traits::FLOAT));
        op.precision = self.precision(op);
        Node::new(op, Role::Compute, rules)
    }

    /// What `op` may have of the current instruction's minimum precision, or of its texture's.
    #[inline]
    fn precision(&self, op: Op) -> Precision {
        use Opcode::*;
        let inst = &self.body[self.current];
        match op.opcode {
            Sample | SampleB | SampleL | SampleD | Ld | Gather4 | LdUavTyped => {
                let resource = &self.shader.interface.resources[ResourceId(op.detail)];
                match resource.ty.map(|ty| self.shader.types.get(ty)) {
                    Some(
                        Type::Texture(TextureType::Typed { texel, .. })
                        | Type::Uav { view: UavType::Typed(_, texel, _), .. },
                    ) => texel.ty.numeric_scalar().map_or(Precision::Full, container::precision),
                    _ => Precision::Full,
                }
            }
            StoreUavTyped if self.body.kind_of(inst.arg(2)) == Kind::Float => Precision::Float16,
            _ if !inst.flags.intersects(Flags::PRECISION) || inst.is_precise() => Precision::Full,
            MovC if inst.op != ir::Op::Select || inst.ty.kind() != Kind::Float => Precision::Full,
            opcode => {
                let asked = match inst.flags.precision() {
                    ir::Precision::Full => Precision::Full,
                    ir::Precision::Float16 => Precision::Float16,
                    ir::Precision::Float10 => Precision::Float10,
                    ir::Precision::Int16 => Precision::Int16,
                    ir::Precision::Uint16 => Precision::Uint16,
                };
                if precision::suits(opcode, asked) { asked } else { Precision::Full }
            }
        }
    }

    fn compute(
        &mut self,
        op: impl Into<Op>,
        rules: Rules,
        mask: Mask,
        sources: &[Source],
    ) -> ValueLanes {
        let node = self.node(op, rules);
        ValueLanes::vars(self.code.compute(node, mask, sources))
    }

    /// The second destination of the last node, which must be an `EFFECT` so that the two stay together.
    fn partner(&mut self, mask: Mask) -> [Var; 4] {
        let first = self.code.nodes[self.code.nodes.len() - 1];
        // Reading the first destination keeps the two apart, even if nothing else uses it.
        let located = ValueLanes::vars(first.results).source(first.mask).at(first.mask);
        let rules = Rules::EFFECT | Rules::KEEPS_SOURCES;
        self.code.compute(
            Node::new(first.op.with(Controls::PARTNER), Role::Compute, rules),
            mask,
            &[located],
        )
    }

    /// An instruction that writes the lanes `mask` of `target`.
    fn write(
        &mut self,
        op: Opcode,
        rules: Rules,
        target: AddressId,
        mask: Mask,
        sources: &[Source],
    ) {
        let mut node = self.node(op, rules);
        (node.target, node.mask) = (Some(target), mask);
        self.code.push(node, sources);
    }

    #[cold]
    fn refuse(&mut self, what: &str) {
        let message =
            format!("cannot map this expression to {}, which has no `{what}`", self.profile);
        self.fail(Code::NoInstruction, message);
    }

    #[cold]
    fn fail(&mut self, code: Code, message: impl Into<String>) {
        let span = self.body.span(self.current);
        self.error.get_or_insert_with(|| Diagnostic::error(code, span, message));
    }

    /// The value of `operand`, if it is one constant lane.
    fn literal(&self, operand: Operand) -> Option<u32> {
        self.body.constant(operand, 0).map(|bits| bits as u32)
    }
}
