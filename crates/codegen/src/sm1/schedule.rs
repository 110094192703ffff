//! Reorders straight-line code, to need fewer temporaries and to keep chains of texture reads short.
//!
//! Reads go in batches. No read depends on another of its batch, so however registers are reused,
//! each batch adds at most one to the order that `ps_2_0` limits.

use ferrofx_base::IdVec;
use ferrofx_d3d::sm1::{Opcode, ReadOrders, Traits};

use super::code::{MachineCode, Node, Sm1Target, setters};
use crate::machine::{File, Role, Rules, Var};

/// No profile has more temporaries.
const LARGEST_BATCH: usize = 32;

pub(super) fn is_read(node: &Node) -> bool {
    node.op.opcode.is(Traits::TEXTURE) || node.op.opcode == Opcode::TexKill
}

#[derive(Clone, Copy)]
pub(super) struct Batches {
    /// The most reads in one. Without it, they are as small as the limit on chains allows.
    pub size: Option<usize>,
    /// Whether a read straight from an input goes first wherever it stands. That costs no link of
    /// the chain, but holds a register until its texel is needed.
    pub hoists: bool,
}

impl Batches {
    /// Those that leave `spare` temporaries free.
    pub(super) fn leaving(spare: u16, target: Sm1Target) -> Batches {
        let capabilities = target.capabilities;
        let size =
            if capabilities.limits_dependent_reads { capabilities.temporaries - spare } else { 1 };
        Batches { size: Some(size.into()), hoists: true }
    }
}

/// Puts the reads in `batches`, and computes everything else just before it is needed.
pub(super) fn schedule(code: &mut MachineCode, batches: Batches) {
    if code.nodes.iter().any(|node| node.role != Role::Compute) {
        return;
    }
    let count = code.nodes.len();
    let mut pass = Scheduler {
        setters: setters(code),
        done: vec![false; count],
        order: Vec::with_capacity(count),
        code,
    };
    let Batches { size, hoists } = batches;
    let is_shallow = |&size: &usize| {
        pass.stages(size, hoists).iter().all(|&stage| stage <= usize::from(ReadOrders::LIMIT) + 1)
    };
    let size = size.or_else(|| (1..LARGEST_BATCH).find(is_shallow)).unwrap_or(LARGEST_BATCH);
    let stages = pass.stages(size, hoists);
    let can_wait = pass.can_wait(&stages);
    let mut by_stage: Vec<usize> =
        (0..count).filter(|&at| stages[at] > 0 && !can_wait[at]).collect();
    by_stage.sort_by_key(|&at| stages[at]);
    for stage in by_stage.chunk_by(|&a, &b| stages[a] == stages[b]) {
        let reads = stage.iter().filter(|&&at| is_read(&code.nodes[at]));
        reads.clone().for_each(|&at| pass.emit_inputs(at));
        reads.chain(stage).for_each(|&at| pass.emit(at));
    }
    let is_root = |node: &Node| node.target.is_some() || node.rules.contains(Rules::EFFECT);
    (0..count).filter(|&at| is_root(&code.nodes[at])).for_each(|at| pass.emit(at));
    code.nodes = pass.order;
}

struct Scheduler<'a> {
    code: &'a MachineCode,
    setters: IdVec<Var, Option<(u32, u8)>>,
    done: Vec<bool>,
    order: Vec<Node>,
}

impl Scheduler<'_> {
    fn for_each_input(&self, at: usize, mut visit: impl FnMut(usize)) {
        let visit = |var| self.setters[var].into_iter().for_each(|setter| visit(setter.0 as usize));
        self.code.for_each_read(&self.code.nodes[at], visit);
    }

    /// For each node, the last batch that it is in or waits for, counted from 1; or 0.
    fn stages(&self, batch_size: usize, hoists: bool) -> Vec<usize> {
        let (mut stages, mut sizes) = (vec![0; self.code.nodes.len()], Vec::new());
        let mut first_open = 0;
        for (at, node) in self.code.nodes.iter().enumerate() {
            let mut stage = 0;
            self.for_each_input(at, |input| stage = stage.max(stages[input]));
            if is_read(node) {
                // The first batch has the reads that depend on nothing, not even on a register's past.
                let is_computed =
                    self.code.sources_of(node).iter().any(|source| source.file == File::Temp);
                first_open = first_open.max((is_computed && !hoists).into());
                stage = (stage.max(is_computed.into())).max(first_open);
                sizes.resize(sizes.len().max(stage + 1) + 1, 0);
                stage += sizes[stage..].iter().take_while(|&&size| size >= batch_size).count();
                sizes[stage] += 1;
                first_open +=
                    sizes[first_open..].iter().take_while(|&&size| size >= batch_size).count();
                stage += 1;
            }
            stages[at] = stage;
        }
        stages
    }

    /// Which nodes only turn one earlier result into coordinates for later reads. Running such a node
    /// early would free nothing, and a blur has one for each tap.
    fn can_wait(&self, stages: &[usize]) -> Vec<bool> {
        let mut can_wait = vec![true; stages.len()];
        for (at, node) in self.code.nodes.iter().enumerate().rev() {
            let mut inputs = smallvec::SmallVec::<[usize; 16]>::new();
            self.for_each_input(at, |input| inputs.extend((stages[input] > 0).then_some(input)));
            let is_unary = inputs.iter().all(|&input| input == inputs[0]);
            can_wait[at] &= is_unary && !is_read(node) && node.target.is_none();
            if !can_wait[at] && !is_read(node) {
                inputs.into_iter().for_each(|input| can_wait[input] = false);
            }
        }
        can_wait
    }

    fn emit_inputs(&mut self, at: usize) {
        let mut inputs = smallvec::SmallVec::<[usize; 16]>::new();
        self.for_each_input(at, |input| inputs.push(input));
        inputs.into_iter().for_each(|input| self.emit(input));
    }

    /// Emits a node after all that it needs, which keep their own order.
    fn emit(&mut self, root: usize) {
        if std::mem::replace(&mut self.done[root], true) {
            return;
        }
        let mut needed = smallvec::SmallVec::<[usize; 16]>::from_slice(&[root]);
        let (mut next, mut done) = (0, std::mem::take(&mut self.done));
        while let Some(&at) = needed.get(next) {
            self.for_each_input(at, |input| {
                needed.extend((!std::mem::replace(&mut done[input], true)).then_some(input))
            });
            next += 1;
        }
        self.done = done;
        needed.sort_unstable();
        self.order.extend(needed.into_iter().map(|at| self.code.nodes[at]));
    }
}
