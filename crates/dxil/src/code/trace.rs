//! Follows the places and the variables of the source through selection and writing.
//!
//! Nothing here changes the code or adds to the module. Selection leaves [`Marks`] between its instructions, writing
//! leaves a [`Log`] of where those went, and the two together give a [`Trace`].

use std::sync::Arc;

use ferrofx_bitcode::{BlockId, FunctionId, InstId, TypeId, Value};
use ferrofx_ir::LocalId;
use ferrofx_ir::debug::{DebugInfo, ScopeId, VariableId};
use ferrofx_ir::types::TypeTable;

use super::scalar::{Code, ENTRY, Op};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub scope: ScopeId,
    pub position: u32,
}

/// What a component of a variable holds.
#[derive(Clone, Copy)]
pub(crate) enum Held {
    Nothing,
    Constant(TypeId, u64),
    Value(Value),
}

#[derive(Clone, Copy)]
pub(crate) struct Assignment {
    pub variable: VariableId,
    pub component: u32,
    pub held: Held,
}

/// One lane of a local array of the IR.
#[derive(Clone, Copy)]
pub(crate) struct ArrayLane {
    pub local: LocalId,
    pub lane: u8,
    pub address: Value,
}

/// A point in the scalar code: before this node of a block, or at its end.
type Point = (BlockId, InstId);
pub(super) const BLOCK_END: InstId = InstId(u32::MAX);

/// The nodes and edges from these on have this origin.
pub(super) struct Step {
    pub node: InstId,
    pub edge: u32,
    pub origin: Origin,
}

#[derive(Default)]
pub(super) struct Marks {
    pub steps: Vec<Step>,
    pub assignments: Vec<(Point, Assignment)>,
    pub arrays: Vec<ArrayLane>,
}

/// For each point that was written, in that order, the first instruction after it.
pub(super) type Log = Vec<(Point, InstId)>;

/// All that the debug information of one function is made from.
pub(crate) struct Trace {
    pub function: FunctionId,
    pub info: DebugInfo,
    pub types: Arc<TypeTable>,
    pub origins: Vec<(InstId, Origin)>,
    /// Each with the instruction that it comes before.
    pub assignments: Vec<(InstId, Assignment)>,
    pub arrays: Vec<(InstId, ArrayLane)>,
}

impl Trace {
    /// `values` are the module's for the nodes of `code`.
    pub(super) fn follow(&mut self, marks: &Marks, code: &Code, mut log: Log, values: &[Value]) {
        for (at, &((block, node), first)) in log.iter().enumerate() {
            let steps = match code.outgoing(block).next() {
                // Handles and the like belong to no statement.
                _ if block == ENTRY => continue,
                _ if node != BLOCK_END && code[node].op == Op::Parameter => continue,
                _ if node != BLOCK_END => marks.steps.partition_point(|step| step.node <= node),
                Some(edge) => marks.steps.partition_point(|step| step.edge <= edge.0),
                None => marks.steps.len(),
            };
            let end = log.get(at + 1).map_or(first.0 + 1, |next| next.1.0);
            if let Some(step) = marks.steps[..steps].last() {
                self.origins.extend((first.0..end).map(|id| (InstId(id), step.origin)));
            }
        }
        log.sort_unstable();
        // A block that only jumped may be gone.
        let after = |point: Point| {
            let next = log.get(log.partition_point(|entry| entry.0 < point))?;
            (next.0.0 == point.0).then_some(next.1)
        };
        let written = |value: Value| match value.as_inst() {
            Some(id) => (code[id].uses > 0).then(|| values[id.0 as usize]),
            None => Some(value),
        };
        for &(point, mut assignment) in &marks.assignments {
            if let Held::Value(value) = assignment.held {
                assignment.held = written(value).map_or(Held::Nothing, Held::Value);
            }
            self.assignments.extend(after(point).map(|before| (before, assignment)));
        }
        for &array in &marks.arrays {
            let place = after((ENTRY, BLOCK_END)).zip(written(array.address));
            self.arrays
                .extend(place.map(|(before, address)| (before, ArrayLane { address, ..array })));
        }
    }
}
