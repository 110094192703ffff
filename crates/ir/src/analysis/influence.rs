//! Which outputs each lane bears on, through data, control flow and the shader's own memory.
//!
//! The caller gives each output a bit. The bits then flow backwards along the edges of [`dependence`](super::dependence),
//! which one sweep settles unless a loop or an array carries a value back to an earlier instruction.

use super::dependence::{Dependences, Node};
use crate::{Body, Flags, Inst, Op, Operand, Value};

/// Past so many sweeps, whatever bears on any output is taken to bear on all.
const SWEEPS: usize = 16;

pub struct Influence(Vec<u128>);

impl Influence {
    /// `mark` gives the bits of one lane of an `Output` or `MeshOutput`, counted in its port.
    pub fn new(body: &Body, mut mark: impl FnMut(&Inst, usize) -> u128) -> Influence {
        // After the instructions' nodes come those of each local array, and of all group-shared memory.
        let memory = |index: usize| Node::lane(Value((body.insts.len() + index) as u32), 0);
        let shared = memory(body.locals.len());
        let mut marks = vec![0; shared.index() + 1];
        let (mut dependences, mut edges) =
            (Dependences::default(), Vec::with_capacity(4 * body.insts.len()));
        let mut flows_back = false;
        for (value, inst) in body.insts.enumerate() {
            let (own, control) = (Node::lane(value, 0), dependences.control(value));
            let is_shared = || body[inst.arg(0)].flags.contains(Flags::GROUP_SHARED);
            let (read, written) = match inst.op {
                Op::LoadLocal => (Some(memory(inst.imm as usize)), None),
                Op::StoreLocal => (None, Some(memory(inst.imm as usize))),
                Op::LoadRaw | Op::LoadStructured if is_shared() => (Some(shared), None),
                Op::StoreRaw | Op::StoreStructured if is_shared() => (None, Some(shared)),
                Op::Atomic if is_shared() => (Some(shared), Some(shared)),
                _ => (None, None),
            };
            flows_back |= inst.op == Op::Loop || written.is_some();
            edges.extend(read.map(|memory| (memory, own)));
            if matches!(
                inst.op,
                Op::Input
                    | Op::InputAtVertex
                    | Op::SystemInput
                    | Op::EvalCentroid
                    | Op::EvalSample
                    | Op::EvalSnapped
            ) {
                // The graph has the other lanes depend on the first, but here each is a source of its own.
                dependences.step(body, &mut |_, _| {});
                for source in body.operands(value).flat_map(Operand::lanes) {
                    edges.extend(
                        (0..inst.ty.lanes())
                            .map(|lane| (Node::of(source), Node::lane(value, lane))),
                    );
                }
            } else {
                dependences.step(body, &mut |from, to| edges.push((from, to)));
            }
            if let Some(memory) = written {
                edges.extend([own, control[0], control[1]].map(|from| (from, memory)));
            } else if matches!(inst.op, Op::Output | Op::MeshOutput) {
                let index = inst.arg(1).get().into_iter().flat_map(Operand::lanes).map(Node::of);
                let deciders = index.chain(control).collect::<smallvec::SmallVec<[_; 4]>>();
                for (lane, source) in inst.write_mask().iter().zip(inst.arg(0).lanes()) {
                    let bits = mark(inst, lane);
                    deciders
                        .iter()
                        .chain([&Node::of(source)])
                        .for_each(|node| marks[node.index()] |= bits);
                }
            }
        }
        for _ in 0..SWEEPS {
            let mut has_grown = false;
            for &(from, to) in edges.iter().rev() {
                let more = marks[to.index()] & !marks[from.index()];
                marks[from.index()] |= more;
                has_grown |= more != 0;
            }
            if !(has_grown && flows_back) {
                return Influence(marks);
            }
        }
        let all = marks.iter().fold(0, |all, bits| all | bits);
        marks.fill(all);
        Influence(marks)
    }

    pub fn of(&self, value: Value, lane: usize) -> u128 {
        self.0[Node::lane(value, lane).index()]
    }
}
