//! Taking back a loop that was lowered on trial.

use ferrofx_ir::Checkpoint;

use super::Lowerer;
use ferrofx_sema::hir::LoopId;

/// The state of the lowerer before a loop.
pub(super) struct Snapshot {
    builder: Checkpoint,
    lengths: [usize; 10],
    counts: [u32; 5],
}

impl Lowerer<'_, '_> {
    pub(super) fn commit(&mut self, snapshot: Snapshot) {
        self.builder.commit(snapshot.builder);
    }

    pub(super) fn snapshot(&mut self) -> Box<Snapshot> {
        let (variables, loops) = (&self.variables, &self.loops);
        Box::new(Snapshot {
            lengths: [
                self.stack.len(),
                self.pending.len(),
                self.calls.len(),
                self.targets.len(),
                self.messages.len(),
                variables.bindings.len(),
                variables.late_globals.len(),
                variables.spills.found.len(),
                loops.open(),
                loops.overruns.len(),
            ],
            counts: [self.conditions, self.depth, loops.depth, loops.faults, loops.kept],
            builder: self.builder.checkpoint(),
        })
    }

    pub(super) fn restore(&mut self, id: LoopId, snapshot: Snapshot) {
        let (variables, loops) = (&mut self.variables, &mut self.loops);
        let [stack, pending, calls, targets, messages, bindings, globals, spills, open, overruns] =
            snapshot.lengths;
        self.stack.truncate(stack);
        self.pending.truncate(pending);
        self.calls.truncate(calls);
        self.targets.truncate(targets);
        self.messages.truncate(messages);
        variables.bindings.truncate(bindings);
        for global in variables.late_globals.drain(globals..) {
            variables.globals.remove(&global);
        }
        variables.spills.found.truncate(spills);
        variables.stored_truths.clear();
        loops.abandon(open);
        loops.overruns.truncate(overruns);
        [self.conditions, self.depth, loops.depth, loops.faults, loops.kept] = snapshot.counts;
        self.builder.roll_back(snapshot.builder);
        let next = self.builder.body().insts.next_id();
        loops.divergence.forget_from(next);
        self.objects.non_uniform.retain(|&value| value < next);
        self.unit[id].locals.ids().for_each(|local| self.unbind(local));
    }
}
