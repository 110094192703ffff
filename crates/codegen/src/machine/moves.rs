//! Turns a parallel copy between allocated lanes into vector moves, in an order that overwrites nothing too soon.

use std::ops::Range;

use ferrofx_base::IdVec;
use ferrofx_ir::Mask;

use super::{File, MachineCode, Node, Role, Rules, Source, Var, first_place};

/// The lanes of a copy that go from one register to one register.
#[derive(Clone, Copy)]
struct VectorMove {
    to: u32,
    /// Empty once it is made.
    mask: Mask,
    from: Source,
}

/// What the moves that are still to be made do with one lane.
#[derive(Clone, Copy, Default)]
struct Lane {
    readers: u32,
    writer: Option<u32>,
}

pub(super) struct Sequencer {
    /// The first register that holds no variable.
    first_spare: u32,
    spares_used: u32,
    pending: Vec<VectorMove>,
    lanes: Vec<Lane>,
    /// Moves that may have become free to make.
    woken: Vec<u32>,
}

impl Sequencer {
    pub(super) fn new(registers: u32) -> Sequencer {
        let (pending, lanes, woken) = Default::default();
        Sequencer { first_spare: registers, spares_used: 0, pending, lanes, woken }
    }

    pub(super) fn registers(&self) -> u32 {
        self.first_spare + self.spares_used
    }

    pub(super) fn expand<O: Copy, R>(
        &mut self,
        code: &mut MachineCode<O, R>,
        moves: Range<usize>,
        homes: &IdVec<Var, Var>,
    ) {
        self.collect(code, moves, homes);
        match self.pending[..] {
            [] => {}
            [only] => push_move(code, only),
            _ => self.order(code),
        }
    }

    fn collect<O, R>(
        &mut self,
        code: &MachineCode<O, R>,
        moves: Range<usize>,
        homes: &IdVec<Var, Var>,
    ) {
        self.pending.clear();
        for step in &code.moves[moves] {
            let Some(mut from) = step.from else { continue };
            let to = homes[step.to];
            if from.file == File::Temp {
                from.lane = homes[Var(from.lane)].0;
                if from.lane == to.0 {
                    continue;
                }
            }
            let (mask, from) = (Mask::lane(to.lane()), Source::splat(from));
            self.pending.push(VectorMove { to: to.register(), mask, from });
        }
        let key = |step: &VectorMove| match step.from.file {
            File::Temp => (step.to, 0, Var(step.from.lanes[first_place(step.mask)]).register()),
            File::Literal => (step.to, 1, 0),
            File::Fixed(address) => (step.to, 2, address.0),
        };
        self.pending.sort_unstable_by_key(key);
        self.pending.dedup_by(|next, kept| {
            let same = key(next) == key(kept);
            if same {
                kept.mask |= next.mask;
                kept.from.lanes[first_place(next.mask)] = next.from.lanes[0];
            }
            same
        });
    }

    fn order<O: Copy, R>(&mut self, code: &mut MachineCode<O, R>) {
        self.lanes.resize(self.first_spare as usize * 4, Lane::default());
        for (at, step) in (0..).zip(&self.pending) {
            step.mask
                .iter()
                .for_each(|lane| self.lanes[step.to as usize * 4 + lane].writer = Some(at));
            for_each_hazard(code, step, |var| self.lanes[var.0 as usize].readers += 1);
        }
        self.woken.extend((0..self.pending.len() as u32).rev());
        self.make_free_moves(code);
        // What is left waits in cycles. Reading a source into a spare register lets the moves before it go.
        let mut parked: Vec<usize> = Vec::new();
        for at in 0..self.pending.len() {
            let step = self.pending[at];
            if step.mask.is_empty() {
                continue;
            }
            let spare = parked.iter().position(|&user| self.pending[user].mask.is_empty());
            let spare = spare.unwrap_or(parked.len());
            parked.resize(parked.len().max(spare + 1), at);
            parked[spare] = at;
            self.spares_used = self.spares_used.max(parked.len() as u32);
            let to = self.first_spare + spare as u32;
            push_move(code, VectorMove { to, ..step });
            self.release(code, &step);
            self.pending[at].from = Source::new(File::Temp, [0, 1, 2, 3].map(|lane| to * 4 + lane));
            self.make_free_moves(code);
        }
    }

    fn make_free_moves<O: Copy, R>(&mut self, code: &mut MachineCode<O, R>) {
        while let Some(at) = self.woken.pop() {
            let step = self.pending[at as usize];
            let lanes = &mut self.lanes[step.to as usize * 4..][..4];
            if step.mask.is_empty() || step.mask.iter().any(|lane| lanes[lane].readers > 0) {
                continue;
            }
            step.mask.iter().for_each(|lane| lanes[lane].writer = None);
            self.pending[at as usize].mask = Mask::NONE;
            push_move(code, step);
            self.release(code, &step);
        }
    }

    fn release<O: Copy, R>(&mut self, code: &MachineCode<O, R>, step: &VectorMove) {
        for_each_hazard(code, step, |var| {
            if let Some(lane) = self.lanes.get_mut(var.0 as usize) {
                lane.readers -= 1;
                self.woken.extend(lane.writer);
            }
        });
    }
}

/// Visits the lanes that `step` reads and another move might write.
fn for_each_hazard<O: Copy, R>(
    code: &MachineCode<O, R>,
    step: &VectorMove,
    mut visit: impl FnMut(Var),
) {
    code.reads_of(&step.from, step.mask, &mut |var| {
        if var.register() != step.to || !step.mask.has(var.lane()) {
            visit(var);
        }
    });
}

fn push_move<O: Copy, R>(code: &mut MachineCode<O, R>, step: VectorMove) {
    let results = [0, 1, 2, 3].map(|lane| Var(step.to * 4 + lane));
    let node = Node::new(code.mov, Role::Compute, Rules::empty());
    code.push(Node { mask: step.mask, results, ..node }, &[step.from]);
}
