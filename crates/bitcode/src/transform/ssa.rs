//! Turns variables into values, as in Braun and others' "Simple and Efficient Construction of SSA Form".
//!
//! A read that finds no write in its block goes up through blocks of one predecessor, and makes a phi where paths
//! meet. The phis get their operands once every block is done, and those that merge only one value are then dropped.

use ferrofx_base::IdVec;
use rustc_hash::FxHashMap;

use super::{Refusal, TOO_LARGE};
use crate::{BlockId, Body, Inst, InstId, List, Op, TypeId, Value};

/// Dropping a phi can make another needless. Each sweep finds a further step of such chains.
const SWEEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub number: u32,
    pub ty: TypeId,
    /// What it holds before any write.
    pub initial: Value,
}

pub(super) struct Ssa {
    /// One for each edge from a block that can be reached.
    pub predecessors: IdVec<BlockId, Vec<BlockId>>,
    latest: FxHashMap<(BlockId, u32), Value>,
    /// The phis that have no operands yet.
    open: Vec<(InstId, BlockId, Variable)>,
    phis: Vec<(BlockId, InstId)>,
    /// How many more steps may be taken.
    budget: usize,
}

impl Ssa {
    pub fn new(predecessors: IdVec<BlockId, Vec<BlockId>>, budget: usize) -> Self {
        Self {
            predecessors,
            latest: FxHashMap::default(),
            open: Vec::new(),
            phis: Vec::new(),
            budget,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Refusal> {
        self.budget = self.budget.checked_sub(steps).ok_or(TOO_LARGE)?;
        Ok(())
    }

    pub fn write(&mut self, block: BlockId, variable: Variable, value: Value) {
        self.latest.insert((block, variable.number), value);
    }

    /// The blocks that dominate `block` must be done.
    pub fn read(
        &mut self,
        body: &mut Body,
        block: BlockId,
        variable: Variable,
    ) -> Result<Value, Refusal> {
        let mut at = block;
        let value = loop {
            self.spend(1)?;
            match (self.latest.get(&(at, variable.number)), &self.predecessors[at][..]) {
                (Some(&value), _) => break value,
                (None, []) => break variable.initial,
                (None, &[only]) => at = only,
                (None, _) => {
                    let phi = body
                        .insts
                        .push(Inst { ty: variable.ty, op: Op::Phi { incoming: List::EMPTY } });
                    self.open.push((phi, at, variable));
                    self.write(at, variable, phi.into());
                    break phi.into();
                }
            }
        };
        self.write(block, variable, value);
        Ok(value)
    }

    pub fn finish(mut self, body: &mut Body) -> Result<(), Refusal> {
        while let Some((phi, block, variable)) = self.open.pop() {
            let mut incoming = Vec::new();
            for predecessor in self.predecessors[block].clone() {
                incoming.push((self.read(body, predecessor, variable)?, predecessor));
            }
            body[phi].op = Op::Phi { incoming: body.edges(&incoming) };
            self.phis.push((block, phi));
        }
        self.phis.sort_unstable();
        for group in self.phis.chunk_by(|a, b| a.0 == b.0) {
            body[group[0].0].insts.splice(0..0, group.iter().map(|entry| entry.1));
        }
        (0..SWEEPS).find(|_| !drop_needless_phis(body));
        Ok(())
    }
}

/// Returns whether there were any.
fn drop_needless_phis(body: &mut Body) -> bool {
    let mut same = FxHashMap::<Value, Value>::default();
    for id in body.laid_out() {
        let Op::Phi { incoming } = body[id].op else { continue };
        let values = body[incoming].iter().map(|edge| same.get(&edge.0).copied().unwrap_or(edge.0));
        let mut others = values.filter(|&value| value != id.into());
        if let Some(first) = others.next().filter(|&first| others.all(|other| other == first)) {
            same.insert(id.into(), first);
        }
    }
    body.blocks
        .iter_mut()
        .for_each(|block| block.insts.retain(|&id| !same.contains_key(&id.into())));
    let has_any = !same.is_empty();
    body.substitute(same);
    has_any
}
