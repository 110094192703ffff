//! Branches, loops and switches.

use ferrofx_ir::{Hint, Op, Operand, Value};
use smallvec::SmallVec;
use spirv::{LoopControl, Op as Spv, SelectionControl};

use crate::constructs::{Construct, Join};
use crate::emitter::{Emitter, shape};
use crate::types::Id;

impl Emitter<'_> {
    pub fn control(&mut self, value: Value) {
        let (body, inst) = (self.body, &self.body[value]);
        match inst.op {
            Op::If => self.begin_branch(value),
            Op::Loop => self.begin_loop(value),
            Op::Switch => self.begin_switch(value),
            Op::Else => self.w.start_block(self.construct(inst.link()).target),
            Op::Case | Op::Default if self.ids[value] != self.w.block => {
                self.w.start_block(self.ids[value])
            }
            Op::Yield | Op::Break => {
                let edge = self.edge(value, body.results(inst.link()));
                self.branch(inst.link(), &edge, |construct| &mut construct.merge);
            }
            Op::Continue => {
                let edge = self.edge(value, body.params(inst.link()));
                self.branch(inst.link(), &edge, |construct| &mut construct.repeat);
            }
            Op::Unreachable => {
                self.w.code.push(Spv::Unreachable, &[]);
                // After an endless loop, what ends the entry point still needs a block.
                if self.constructs.is_empty() {
                    let rest = self.w.id();
                    self.w.start_block(rest);
                }
            }
            Op::End => self.end(inst.link()),
            _ => {}
        }
    }

    /// An opener's entry in `ids` is its depth.
    fn open(&mut self, opener: Value, construct: Construct) {
        self.ids[opener] = self.constructs.0.len() as u32;
        self.constructs.0.push(construct);
    }

    fn construct(&self, opener: Value) -> &Construct {
        &self.constructs.0[self.ids[opener] as usize]
    }

    fn new_join(&mut self) -> Join {
        Join { label: self.w.id(), edges: SmallVec::new() }
    }

    /// The current block, and what `exit` hands to each of `targets`.
    fn edge(&mut self, exit: Value, targets: impl Iterator<Item = Value>) -> SmallVec<[Id; 8]> {
        let mut edge = SmallVec::from_slice(&[self.w.block]);
        for target in targets {
            let shape = shape(self.body[target].ty);
            let lanes: SmallVec<[Operand; 4]> =
                (0..shape.lanes()).map(|lane| self.body.incoming(exit, target, lane)).collect();
            edge.push(self.gather(&lanes, shape.num).id);
        }
        edge
    }

    fn branch(&mut self, opener: Value, edge: &[Id], join: fn(&mut Construct) -> &mut Join) {
        let join = join(&mut self.constructs.0[self.ids[opener] as usize]);
        join.edges.extend_from_slice(edge);
        self.w.code.push(Spv::Branch, &[join.label]);
    }

    fn selection_merge(&mut self, opener: Value) -> Join {
        let control = match self.body[opener].hint() {
            Hint::None | Hint::EarlyReturn | Hint::Computed => SelectionControl::NONE,
            Hint::Keep | Hint::KeptReturn | Hint::ForceCase => SelectionControl::DONT_FLATTEN,
            Hint::Flatten => SelectionControl::FLATTEN,
        };
        let merge = self.new_join();
        self.w.code.push(Spv::SelectionMerge, &[merge.label, control.bits()]);
        merge
    }

    fn begin_branch(&mut self, opener: Value) {
        let condition = self.operand(self.body[opener].arg(0));
        let (merge, then, target) = (self.selection_merge(opener), self.w.id(), self.w.id());
        self.w.code.push(Spv::BranchConditional, &[condition.id, then, target]);
        self.w.start_block(then);
        self.open(opener, Construct { merge, target, ..Construct::default() });
    }

    fn begin_loop(&mut self, opener: Value) {
        let body = self.body;
        let entry = self.edge(opener, body.params(opener));
        let (header, merge, repeat) = (self.w.id(), self.new_join(), self.new_join());
        self.w.code.push(Spv::Branch, &[header]);
        self.w.start_block(header);
        let mut carried = SmallVec::new();
        for (param, &first) in body.params(opener).zip(&entry[1..]) {
            let next = self.w.id();
            let sources = [first, entry[0], next, repeat.label];
            self.ids[param] = self.w.op(Spv::Phi, shape(body[param].ty), &sources).id;
            carried.push(next);
        }
        let keep = body[opener].hint() == Hint::Keep;
        let control = if keep { LoopControl::DONT_UNROLL } else { LoopControl::NONE };
        let inside = self.w.id();
        self.w.code.push(Spv::LoopMerge, &[merge.label, repeat.label, control.bits()]);
        self.w.code.push(Spv::Branch, &[inside]);
        self.w.start_block(inside);
        self.open(opener, Construct { merge, target: header, repeat, carried });
    }

    fn begin_switch(&mut self, opener: Value) {
        let body = self.body;
        let mut operands = vec![self.operand(body[opener].arg(0)).id, 0];
        let mut label = 0;
        for (at, starts_arm) in body.cases(opener) {
            if starts_arm {
                label = self.w.id();
            }
            self.ids[at] = label;
            match body[at].op {
                Op::Case => operands.extend([body[at].imm, label]),
                _ => operands[1] = label,
            }
        }
        if self.options.api == crate::Api::WebGpu {
            crate::webgpu::drop_default_cases(&mut operands);
        }
        let merge = self.selection_merge(opener);
        self.w.code.push(Spv::Switch, &operands);
        self.open(opener, Construct { merge, ..Construct::default() });
    }

    fn end(&mut self, opener: Value) {
        let body = self.body;
        let Some(Construct { merge, target, repeat, carried }) = self.constructs.0.pop() else {
            return;
        };
        if body[opener].op == Op::Loop {
            self.start_join(&repeat, body.params(opener).zip(carried));
            self.w.code.push(Spv::Branch, &[target]);
        }
        let results: SmallVec<[(Value, Id); 8]> =
            body.results(opener).map(|it| (it, self.w.id())).collect();
        results.iter().for_each(|&(result, id)| self.ids[result] = id);
        self.start_join(&merge, results.iter().copied());
    }

    /// Starts the block, and defines each id as a phi with the type of the value beside it.
    fn start_join(&mut self, join: &Join, phis: impl Iterator<Item = (Value, Id)> + Clone) {
        self.w.start_block(join.label);
        let edges = join.edges.chunks(1 + phis.clone().count());
        for (place, (like, id)) in phis.enumerate() {
            let ty = self.w.ty(shape(self.body[like].ty));
            let sources: SmallVec<[Id; 8]> =
                edges.clone().flat_map(|it| [it[1 + place], it[0]]).collect();
            let op = if sources.is_empty() { Spv::Undef } else { Spv::Phi };
            self.w.code.push_parts(op, &[ty, id], &sources);
        }
    }
}
