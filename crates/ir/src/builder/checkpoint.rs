//! Building on trial.

use smallvec::SmallVec;

use super::control::Label;
use super::debug::DebugMark;
use super::frames::{Flow, Frame};
use super::vars::Mark;
use super::{Builder, Tally};

/// A state of the builder to go back to. It must be given to `commit` or `roll_back` in the arm that took it.
#[must_use]
pub struct Checkpoint {
    insts: usize,
    pool: usize,
    discards: usize,
    constructs: usize,
    vars: Mark,
    tally: Tally,
    flow: Flow,
    floor: usize,
    frames: Vec<Frame>,
    flagged: SmallVec<[Label; 4]>,
    debug: Option<DebugMark>,
}

impl Builder {
    pub fn checkpoint(&mut self) -> Checkpoint {
        let floor = self.control.floor;
        self.control.floor = floor.max(self.control.frames.len());
        Checkpoint {
            insts: self.body.insts.len(),
            pool: self.body.pool.len(),
            discards: self.control.discards.len(),
            constructs: self.control.constructs.len(),
            vars: self.vars.begin_arm(),
            tally: self.tally,
            flow: self.control.flow,
            floor,
            frames: self.control.frames.clone(),
            flagged: self.control.flagged.clone(),
            debug: self.debug.as_ref().map(|debug| debug.mark()),
        }
    }

    /// Keeps all that was built since `checkpoint`.
    pub fn commit(&mut self, checkpoint: Checkpoint) {
        self.control.floor = checkpoint.floor;
    }

    /// Takes back every instruction, assignment and declaration since `checkpoint`, open constructs too.
    /// Locals, tables and deferred errors stay, unused.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.body.insts.truncate(checkpoint.insts);
        self.body.positions.truncate(checkpoint.insts);
        self.body.pool.truncate(checkpoint.pool);
        self.numbers.forget_from(self.body.insts.next_id());
        self.vars.undo(checkpoint.vars);
        self.vars.states.truncate(checkpoint.vars.first_inner.0 as usize);
        self.tally = checkpoint.tally;
        if let Some((debug, mark)) = self.debug.as_mut().zip(checkpoint.debug) {
            debug.roll_back(mark, checkpoint.insts);
        }
        let control = &mut self.control;
        control.discards.truncate(checkpoint.discards);
        control.constructs.truncate(checkpoint.constructs);
        (control.flow, control.floor) = (checkpoint.flow, checkpoint.floor);
        (control.frames, control.flagged) = (checkpoint.frames, checkpoint.flagged);
    }
}
