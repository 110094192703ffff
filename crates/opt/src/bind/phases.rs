//! Which of FXC's hull-shader phases first reads each constant buffer. Before shader model 5.1, slots go in that order.
//!
//! FXC has the control-point phase, then a fork phase for each scalar of the patch constants in their order of
//! declaration, then a join phase for each scalar that is computed from another. The scalars that come out of one branch
//! or loop share a phase. Our patch-constant function is a single body, so one walk over it finds what each scalar reads.

use ferrofx_base::{CompileFlags, IdVec};
use ferrofx_ir::{
    Body, BodyKind, Op, Operand, RegisterClass, Resource, ResourceId, Shader, Traits, Value,
};
use rustc_hash::FxHashSet;

/// Compares as FXC orders its phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    ControlPoints,
    /// With the element and lane that it writes.
    Fork(u16, usize),
    Join(u16, usize),
    /// No output depends on the buffer.
    Last,
}

/// What a lane is computed from: a bit for each buffer, and [`FROM_OUTPUT`].
type Sources = u32;

const FROM_OUTPUT: Sources = 1 << 31;

/// The constant buffers in use, by their phase and then as declared. One with a `register()` counts as in the first.
pub(super) fn buffer_order(shader: &Shader) -> Vec<ResourceId> {
    let resources = &shader.interface.resources;
    let mut buffers = shader.interface.bindings();
    buffers.retain(|&id| resources[id].kind.class() == Some(RegisterClass::ConstantBuffer));
    let mut ranked: Vec<_> = first_readers(shader, &buffers).into_iter().zip(buffers).collect();
    ranked.sort_by_key(|&(phase, id)| {
        let Resource { reserved, owner, .. } = resources[id];
        (if reserved.is_some() { Phase::ControlPoints } else { phase }, owner.order)
    });
    ranked.into_iter().map(|(_, id)| id).collect()
}

/// The phase of each of `buffers`. Those past the 31st have no slot anyway.
fn first_readers(shader: &Shader, buffers: &[ResourceId]) -> Vec<Phase> {
    let mut phases = vec![Phase::Last; buffers.len()];
    let mut note = |sources: Sources, phase: Phase| {
        for (bit, first) in phases.iter_mut().enumerate().take(31) {
            if sources >> bit & 1 != 0 {
                *first = phase.min(*first);
            }
        }
    };
    for body in &shader.bodies {
        let mut walk = Walk::new(body, buffers);
        if body.kind == BodyKind::ControlPoints {
            note(
                body.insts.ids().fold(0, |all, value| all | walk.own(value)),
                Phase::ControlPoints,
            );
        } else if !shader.flags.contains(CompileFlags::SKIP_OPTIMIZATION) {
            walk.run(&mut note);
        }
    }
    phases
}

struct Walk<'a> {
    body: &'a Body,
    buffers: &'a [ResourceId],
    lanes: IdVec<Value, [Sources; 4]>,
    /// The computed lanes that are outputs.
    outputs: FxHashSet<(Value, usize)>,
}

impl<'a> Walk<'a> {
    fn new(body: &'a Body, buffers: &'a [ResourceId]) -> Self {
        let stored = body.insts.iter().filter(|inst| inst.op == Op::Output);
        let lanes = stored.flat_map(|inst| inst.arg(0).lanes()).map(|lane| body.origin(lane, 0));
        let is_computed = |lane: &Operand| {
            !matches!(body[*lane].op, Op::Const | Op::Undefined | Op::Input | Op::LoadConstant)
        };
        let outputs =
            lanes.filter(is_computed).map(|lane| (lane.value(), lane.source(0))).collect();
        Walk { body, buffers, lanes: vec![[0; 4]; body.insts.len()].into(), outputs }
    }

    fn run(&mut self, note: &mut impl FnMut(Sources, Phase)) {
        let body = self.body;
        // All that the outermost open construct, or the last one, reads; and all that is in arrays.
        let (mut depth, mut construct, mut arrays) = (0, 0, 0);
        for (value, inst) in body.insts.enumerate() {
            let read = body.operands(value).flat_map(Operand::lanes);
            let all = read.fold(self.own(value), |all, lane| all | self.read(lane));
            match inst.op {
                Op::If | Op::Loop | Op::Switch if depth == 0 => (depth, construct) = (1, 0),
                Op::If | Op::Loop | Op::Switch => depth += 1,
                Op::End => depth -= 1,
                Op::StoreLocal => arrays |= all,
                Op::Output => self.output(value, note),
                _ => {}
            }
            if depth > 0 {
                construct |= all;
            }
            self.lanes[value] = match inst.op {
                Op::Param | Op::Result => [construct; 4],
                Op::LoadLocal => [all | arrays; 4],
                op if op.is(Traits::LANEWISE) => std::array::from_fn(|at| {
                    let args = body.operands(value).map(|arg| arg.lane(at.min(arg.width() - 1)));
                    args.fold(0, |sources, lane| sources | self.read(lane))
                }),
                _ => [all; 4],
            };
        }
    }

    fn output(&self, value: Value, note: &mut impl FnMut(Sources, Phase)) {
        let inst = &self.body[value];
        for (at, lane) in inst.write_mask().iter().zip(inst.arg(0).lanes()) {
            let lane = self.body.origin(lane, 0);
            let sources = self.lanes[lane.value()][lane.source(0)];
            let phase = if sources & FROM_OUTPUT == 0 { Phase::Fork } else { Phase::Join };
            note(sources, phase(inst.port().index, at));
        }
    }

    /// The buffer that a handle names.
    fn own(&self, value: Value) -> Sources {
        let inst = &self.body[value];
        let is_named = |&id: &ResourceId| inst.op == Op::Handle && inst.resource() == id;
        self.buffers.iter().take(31).position(is_named).map_or(0, |bit| 1 << bit)
    }

    fn read(&self, lane: Operand) -> Sources {
        let lane = self.body.origin(lane, 0);
        let (value, at) = (lane.value(), lane.source(0));
        self.lanes[value][at] | if self.outputs.contains(&(value, at)) { FROM_OUTPUT } else { 0 }
    }
}
