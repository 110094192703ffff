//! Which of FXC's hull-shader phases first reads each constant buffer. Before shader model 5.1, slots go in that order.
//!
//! FXC has the control-point phase, and then splits the patch-constant function. Scalars of its outputs that share any
//! computation make one phase, and phases go by their first scalar. A phase that reads another patch constant, or copies
//! one, is a join phase, which follows every fork phase. Our patch-constant function is a single body, so we group its
//! lanes as FXC would, in a union-find forest:
//!
//! ```text
//! edge[0] = sin(c);  edge[1] = edge[0] * a;  inside = b;      // fork: c, fork: b, join: a
//! ```

use ferrofx_base::CompileFlags;
use ferrofx_ir::{Body, BodyKind, Op, Operand, RegisterClass, ResourceId, Shader, Traits, Value};

/// Compares as FXC orders its phases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    ControlPoints,
    /// The start of a patch-constant function that returns early.
    BeforeReturn,
    /// With the first element and lane that it writes.
    Fork(u16, usize),
    Join(u16, usize),
    /// No output depends on the buffer.
    Last,
}

/// The constant buffers in use, by their phase and then as declared. One with a `register()` counts as in the first.
pub(super) fn buffer_order(shader: &Shader) -> Vec<ResourceId> {
    let resources = &shader.interface.resources;
    let early = shader.interface.settings.resources_before_return.unwrap_or(0);
    let mut phases: Vec<_> = (resources.enumerate())
        .map(|(id, resource)| match resource.reserved {
            Some(_) => Phase::ControlPoints,
            None if id.0 < early => Phase::BeforeReturn,
            None => Phase::Last,
        })
        .collect();
    let mut note = |id: ResourceId, phase: Phase| {
        phases[id.0 as usize] = phase.min(phases[id.0 as usize]);
    };
    for body in &shader.bodies {
        if body.kind == BodyKind::ControlPoints {
            let handles = body.insts.iter().filter(|inst| inst.op == Op::Handle);
            handles.for_each(|handle| note(handle.resource(), Phase::ControlPoints));
        } else if !shader.flags.contains(CompileFlags::SKIP_OPTIMIZATION) {
            Groups::of(body).phases(&mut note);
        }
    }
    let mut buffers = shader.interface.bindings();
    buffers.retain(|&id| resources[id].kind.class() == Some(RegisterClass::ConstantBuffer));
    buffers.sort_by_key(|&id| (phases[id.0 as usize], resources[id].owner.order));
    buffers
}

/// Each lane of each instruction is a node. An `Output` has one for each lane that it writes.
struct Groups<'a> {
    body: &'a Body,
    parents: Vec<usize>,
    /// How many outputs each node is the value of.
    outputs: Vec<u32>,
    /// The nodes that read a buffer, and those that read or copy a patch constant.
    buffer_reads: Vec<(usize, ResourceId)>,
    joins: Vec<usize>,
}

fn node(value: Value, lane: usize) -> usize {
    value.0 as usize * 4 + lane
}

impl<'a> Groups<'a> {
    fn of(body: &'a Body) -> Self {
        let (nodes, (buffer_reads, joins)) = (body.insts.len() * 4, Default::default());
        let (parents, outputs) = ((0..nodes).collect(), vec![0; nodes]);
        let mut groups = Groups { body, parents, outputs, buffer_reads, joins };
        for inst in body.insts.iter().filter(|inst| inst.op == Op::Output) {
            for lane in inst.arg(0).lanes().map(|lane| body.origin(lane, 0)) {
                groups.outputs[node(lane.value(), lane.source(0))] += 1;
            }
        }
        // The outermost construct that is open or just closed, and the first access to an array.
        let (mut depth, mut construct, mut array) = (0, 0, None);
        for (value, inst) in body.insts.enumerate() {
            if matches!(inst.op, Op::If | Op::Loop | Op::Switch) {
                construct = if depth == 0 { node(value, 0) } else { construct };
                depth += 1;
            }
            let together = match inst.op {
                _ if depth > 0 || inst.op == Op::Result => Some(construct),
                Op::LoadLocal | Op::StoreLocal => Some(*array.get_or_insert(node(value, 0))),
                op if op == Op::Output || op.is(Traits::LANEWISE) => None,
                _ => Some(node(value, 0)),
            };
            groups.instruction(value, together);
            depth -= usize::from(inst.op == Op::End);
        }
        groups
    }

    /// `together` is the group of all its lanes, unless they go their own ways.
    fn instruction(&mut self, value: Value, together: Option<usize>) {
        let body = self.body;
        if body[value].op == Op::Compose || self.is_free(value) {
            return;
        }
        for operand in body.operands(value) {
            for (at, lane) in operand.lanes().enumerate() {
                self.read(together.unwrap_or(node(value, at)), value, body.origin(lane, 0));
            }
        }
        if let Some(group) = together {
            (0..4).for_each(|at| self.unite(group, node(value, at)));
        }
    }

    /// Whether any phase can name the value without computing it.
    fn is_free(&self, value: Value) -> bool {
        let inst = &self.body[value];
        match inst.op {
            Op::Const | Op::Undefined | Op::Handle | Op::Builtin => true,
            Op::Input => inst.arg(0).get().is_none_or(|point| self.body.is_constant(point)),
            Op::LoadConstant => inst.arg(1).is_none(),
            _ => false,
        }
    }

    fn read(&mut self, reader: usize, user: Value, lane: Operand) {
        let (body, source) = (self.body, node(lane.value(), lane.source(0)));
        let handle = if body[lane].op == Op::LoadConstant { body[lane].arg(0) } else { lane };
        if body[handle].op == Op::Handle {
            self.buffer_reads.push((reader, body[handle].resource()));
        }
        if self.is_free(lane.value()) {
            return;
        }
        // Each output of a branch is a value of its own to FXC, even where two are equal.
        let is_merge = matches!(body[lane].op, Op::Select | Op::Result);
        // FXC computes a value again, rather than copy it, if it is one instruction or goes to only two outputs.
        let is_cheap = body.operands(lane.value()).all(|operand| self.is_free(operand.value()));
        match (self.outputs[source], body[user].op == Op::Output) {
            (1, false) => return self.joins.push(reader),
            (3.., _) if !is_merge && !is_cheap => self.joins.push(reader),
            _ => {}
        }
        self.unite(reader, source);
    }

    fn root(&mut self, mut node: usize) -> usize {
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn unite(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.parents[one.max(other)] = one.min(other);
    }

    fn phases(mut self, note: &mut impl FnMut(ResourceId, Phase)) {
        let mut is_join = vec![false; self.parents.len()];
        for reader in std::mem::take(&mut self.joins) {
            is_join[self.root(reader)] = true;
        }
        let mut phases = vec![Phase::Last; self.parents.len()];
        for (value, inst) in self.body.insts.enumerate().filter(|(_, inst)| inst.op == Op::Output) {
            for (at, lane) in inst.write_mask().iter().enumerate() {
                let group = self.root(node(value, at));
                let phase = if is_join[group] { Phase::Join } else { Phase::Fork };
                phases[group] = phases[group].min(phase(inst.port().index, lane));
            }
        }
        for (reader, buffer) in std::mem::take(&mut self.buffer_reads) {
            note(buffer, phases[self.root(reader)]);
        }
    }
}
