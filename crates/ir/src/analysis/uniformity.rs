//! Which lanes differ between the threads of a group, or between the pixels of a quad.
//!
//! Thread ids, interpolated inputs and atomics are the sources, and their level flows along the graph of
//! [`super::dependence`]. A level only rises, so the work is linear in the graph, however loops nest. The analysis
//! follows a body as it is built; what an open loop has yet to hand to its next iteration is not counted.

use ferrofx_base::IdVec;
use rustc_hash::FxHashMap;

use super::Analysis;
use super::dependence::{Dependences, Lists, Node};
use crate::{
    Body, Builtin, Flags, Inst, Interface, InterpolationMode, LocalId, Op, Operand, ResourceId,
    SystemValue, Traits, Value,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// The same in every thread.
    #[default]
    Uniform,
    /// Not known to be the same, nor to depend on the thread: a load from a UAV, say.
    Unknown,
    /// It depends on the thread.
    Varying,
}

#[derive(Default)]
pub struct Uniformity {
    uses_ranges: bool,
    dependences: Dependences,
    users: Lists,
    /// How many entries `users` had before each instruction.
    marks: IdVec<Value, u32>,
    spreads: Vec<Spread>,
    /// The latest store to each element of each local or group-shared array.
    stores: FxHashMap<(Array, Operand), Value>,
    /// Scratch space.
    edges: Vec<(Node, Node)>,
    rising: Vec<Node>,
}

impl Uniformity {
    /// A slower one, to which a lane whose range holds one value, as `SV_GroupIndex / 1024` does, is not `Varying`.
    pub fn with_ranges() -> Uniformity {
        Uniformity { uses_ranges: true, ..Uniformity::default() }
    }

    /// Takes in the instructions that `body` has gained. None of its open branches may be flattened later.
    pub fn update(&mut self, body: &Body, interface: &Interface) {
        self.spreads.resize(4 * body.insts.len(), Spread::Uniform);
        self.users.resize(body.insts.len());
        let mut edges = std::mem::take(&mut self.edges);
        for value in (self.dependences.next().0..body.insts.next_id().0).map(Value) {
            self.marks.push(self.users.entry_count());
            self.dependences.step(body, &mut |from, to| edges.push((from, to)));
            self.refine(body, value, &mut edges);
            for (from, to) in edges.drain(..) {
                self.users.add(from, to);
                self.raise(to, self.spreads[from.index()]);
            }
            for lane in 0..body[value].ty.lanes() {
                self.raise(Node::lane(value, lane), own_spread(body, interface, value, lane));
            }
        }
        self.edges = edges;
    }

    /// The instructions from `first` on have been taken back.
    pub fn forget_from(&mut self, first: Value) {
        if let Some(&mark) = self.marks.get(first.0 as usize) {
            self.users.keep_entries(mark);
            self.marks.truncate(first.0 as usize);
            self.spreads.truncate(4 * first.0 as usize);
            self.stores.clear();
            self.dependences.forget_from(first);
        }
    }

    /// The most that any lane of `operand` differs.
    pub fn of(&self, operand: Operand) -> Spread {
        operand.lanes().map(|lane| self.spreads[Node::of(lane).index()]).max().unwrap_or_default()
    }

    /// How threads differ on whether, or how often, they run `value`.
    pub fn of_control(&self, value: Value) -> Spread {
        let [near, far] = self.dependences.control(value).map(|node| self.spreads[node.index()]);
        near.max(far)
    }

    /// How threads differ on when they leave a loop.
    pub fn of_exit(&self, opener: Value) -> Spread {
        self.spreads[Node::leaves(opener).index()]
    }

    /// The constructs that hold `value`, innermost first.
    pub fn enclosing(&self, value: Value) -> impl Iterator<Item = Value> {
        self.dependences.enclosing(value)
    }

    /// For a load from a local or group-shared array, the thread's own latest store to that element.
    pub fn own_store(&self, body: &Body, load: Value) -> Option<Value> {
        self.stores.get(&element(body, &body[load])?).copied()
    }

    /// Replaces the edges to a lane that depends less on its operands than it seems to.
    fn refine(&mut self, body: &Body, value: Value, edges: &mut Vec<(Node, Node)>) {
        let inst = &body[value];
        match inst.op {
            // Each `continue` of a `for` loop steps the counter alike, though with an instruction of its own.
            Op::Param => edges.retain(|&(from, _)| body[from.value()].op != Op::Loop),
            Op::LoadLocal if self.own_store(body, value).is_some() => edges.clear(),
            Op::StoreLocal | Op::StoreStructured => {
                self.stores.extend(element(body, inst).map(|it| (it, value)));
            }
            Op::LoadStructured => {
                let Some(store) = self.own_store(body, value).map(|it| &body[it]) else { return };
                edges.clear();
                if store.arg(2) == inst.arg(2) {
                    let lanes = (0..inst.ty.lanes()).map(|lane| Node::lane(value, lane));
                    edges.extend(store.arg(3).lanes().map(Node::of).zip(lanes));
                }
            }
            _ => {
                let asks = self.uses_ranges && inst.op.is(Traits::LANEWISE);
                let analysis = Analysis { body, assumes_finite: true, is_legacy: false };
                let is_fixed = |&lane: &usize| {
                    cancels(body, inst, lane)
                        || asks
                            && analysis
                                .facts_in_direct3d(Operand::scalar(value, lane))
                                .only_value()
                                .is_some()
                };
                for lane in (0..inst.ty.lanes()).filter(is_fixed) {
                    let node = Node::lane(value, lane);
                    let removed = edges.extract_if(.., |&mut (_, to)| to == node);
                    let spread = removed.map(|(from, _)| self.spreads[from.index()]).max();
                    self.raise(node, spread.unwrap_or_default().min(Spread::Unknown));
                }
            }
        }
    }

    fn raise(&mut self, node: Node, spread: Spread) {
        self.rising.push(node);
        while let Some(node) = self.rising.pop() {
            if self.spreads[node.index()] < spread {
                self.spreads[node.index()] = spread;
                self.rising.extend(self.users.of(node));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Array {
    Local(LocalId),
    Shared(ResourceId),
}

fn element(body: &Body, inst: &Inst) -> Option<(Array, Operand)> {
    match inst.op {
        Op::LoadLocal | Op::StoreLocal => Some((Array::Local(inst.local()), inst.arg(0))),
        Op::LoadStructured | Op::StoreStructured => {
            let handle = &body[inst.arg(0)];
            let is_shared = handle.flags.contains(Flags::GROUP_SHARED);
            is_shared.then(|| (Array::Shared(handle.resource()), inst.arg(1)))
        }
        _ => None,
    }
}

/// Whether a lane compares one integer with itself, but for constants that are added: `id + 1 < id + 4`.
fn cancels(body: &Body, inst: &Inst, lane: usize) -> bool {
    let base = |side: usize| {
        let without_constant = |&sum: &Operand| {
            let inst = Some(&body[sum]).filter(|inst| inst.op == Op::IAdd)?;
            let [a, b] = [0, 1].map(|at| body.origin(inst.arg(at), sum.source(0)));
            [(a, b), (b, a)].into_iter().find(|it| body.is_constant(it.1)).map(|it| it.0)
        };
        std::iter::successors(Some(body.origin(inst.arg(side), lane)), without_constant)
            .take(ADDED_CONSTANTS)
            .last()
    };
    matches!(inst.op, Op::IEq | Op::INe | Op::SLt | Op::SGe | Op::ULt | Op::UGe)
        && base(0) == base(1)
}

/// The builder joins most chains of constants, so few are left to look through.
const ADDED_CONSTANTS: usize = 16;

/// How a lane differs even if its operands do not. A race is an error only between values that FXC too knows to be
/// uniform, so this says `Unknown` of more than it must.
fn own_spread(body: &Body, interface: &Interface, value: Value, lane: usize) -> Spread {
    let (inst, group) = (&body[value], interface.settings.thread_group);
    let is_thread_id = |operand| {
        let maker = &body[body.origin(operand, lane)];
        maker.op == Op::Const && maker.flags.contains(Flags::THREAD_ID)
    };
    match inst.op {
        Op::Builtin => match inst.builtin() {
            Builtin::GroupId => Spread::Uniform,
            Builtin::GroupThreadId | Builtin::DispatchThreadId if group[lane] == 1 => {
                Spread::Unknown
            }
            _ => Spread::Varying,
        },
        Op::Input => match interface.element(inst.port()) {
            it if it.system != SystemValue::None => Spread::Varying,
            it if it.interpolation.mode == InterpolationMode::Constant => Spread::Unknown,
            _ => Spread::Varying,
        },
        Op::EvalCentroid | Op::EvalSample | Op::EvalSnapped => Spread::Varying,
        Op::Atomic | Op::AtomicAddress | Op::CounterIncrement | Op::CounterDecrement => {
            Spread::Varying
        }
        op if op == Op::Param || op.is(Traits::READS | Traits::FETCH | Traits::MODEL_6) => {
            Spread::Unknown
        }
        op if op.is(Traits::LANEWISE) && body.operands(value).any(is_thread_id) => Spread::Unknown,
        _ => Spread::Uniform,
    }
}
