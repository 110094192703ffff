//! Replays branches and loops in the shapes that were planned for them.

use ferrofx_base::IdVec;
use ferrofx_ir::{Hint, Label, Mask, Op, Operand, RegisterSet, Value, Var};
use smallvec::SmallVec;

use super::{Rewriter, float_or_bool};
use crate::sm1::{Branch, Count, MOST_ITERATIONS, Result};

type Live = IdVec<Value, Mask>;

/// A construct that is open.
pub(super) struct Frame {
    opener: Value,
    shape: Shape,
    /// A variable for each live lane of its `Result`s.
    results: Vec<Merge>,
}

enum Shape {
    Branch,
    /// Its arms are replayed one after the other. The present one counts if `predicate`, if there is one, is true.
    Inline {
        predicate: Option<Operand>,
        has_yielded: bool,
    },
    Loop(Loop),
}

struct Loop {
    end: Label,
    params: Vec<Merge>,
    /// If it is masked: whether it has not left yet.
    is_active: Option<Var>,
    /// The `Continue` of a masked loop, which takes effect when all the arms have run.
    repeat: Option<Value>,
}

/// One lane of a `Result` or `Param`, and the variable that carries it.
#[derive(Clone, Copy)]
struct Merge {
    target: Value,
    lane: usize,
    var: Var,
}

impl Rewriter<'_> {
    pub(super) fn control(&mut self, live: &Live) -> Result<()> {
        match self.old[self.at].op {
            Op::If => self.begin_if(live)?,
            Op::Loop => self.begin_loop(live)?,
            Op::Else => self.begin_else(),
            Op::Yield => self.leave_arm(),
            Op::Break => self.leave_loop(),
            Op::Continue => self.repeat(),
            Op::End => self.end(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn discard(&mut self) {
        let condition = self.mapped(self.old[self.at].arg(0));
        let condition = self.where_reached(0, condition);
        self.b.discard(condition);
    }

    /// `condition`, and that this point counts by the flat branches and the masks of the frames from `first` on.
    fn where_reached(&mut self, first: usize, condition: Operand) -> Operand {
        self.frames[first..].iter().fold(condition, |all, frame| match frame.shape {
            Shape::Inline { predicate: Some(predicate), .. } => {
                self.b.binary(Op::And, all, predicate)
            }
            Shape::Loop(Loop { is_active: Some(var), .. }) => {
                let is_active = self.b.get(var);
                self.b.binary(Op::And, all, is_active)
            }
            _ => all,
        })
    }

    fn declare(&mut self, targets: impl Iterator<Item = Value>, live: &Live) -> Vec<Merge> {
        let lanes = targets.flat_map(|target| live[target].iter().map(move |lane| (target, lane)));
        let merge = |(target, lane): (Value, usize)| {
            let zero = self.b.constant(float_or_bool(self.old[target].ty).kind(), &[0]);
            Merge { target, lane, var: self.b.declare_with(zero) }
        };
        lanes.map(merge).collect()
    }

    /// Sets each variable to what `edge` passes, if `condition` is true or there is none.
    fn pass(&mut self, edge: Value, merges: &[Merge], condition: Option<Operand>) {
        for &merge in merges {
            self.assign(merge, self.old.incoming(edge, merge.target, merge.lane), condition);
        }
    }

    fn assign(&mut self, merge: Merge, old: Operand, condition: Option<Operand>) {
        let mut value = self.lane_as(old, self.old[merge.target].ty);
        if let Some(condition) = condition {
            let before = self.b.get(merge.var);
            value = self.b.select(condition, value, before);
        }
        self.b.set(merge.var, value);
    }

    /// Makes the `Result`s or `Param`s stand for what their variables have now.
    fn read(&mut self, merges: &[Merge]) {
        for merges in merges.chunk_by(|a, b| a.target == b.target) {
            let (target, mut lanes) = (merges[0].target, [self.b.get(merges[0].var); 4]);
            merges.iter().for_each(|merge| lanes[merge.lane] = self.b.get(merge.var));
            self.new[target] = self.b.compose(&lanes[..self.old[target].ty.lanes()]);
        }
    }

    fn begin_if(&mut self, live: &Live) -> Result<()> {
        let (opener, condition) = (self.at, self.mapped(self.old[self.at].arg(0)));
        let results = self.declare(self.old.results(opener), live);
        let shape = match self.flow.branch(opener) {
            Branch::Flat => Shape::Inline { predicate: Some(condition), has_yielded: false },
            Branch::LoopTest => Shape::Inline { predicate: None, has_yielded: false },
            Branch::Dynamic => {
                let condition = self.branch_condition(self.old[opener].arg(0));
                self.b.begin_if(condition, Hint::None);
                Shape::Branch
            }
            Branch::Static { flag, value, .. } => {
                let (word, zero) =
                    (self.load_integer(RegisterSet::Boolean, flag.as_flag())?, self.b.uint(0));
                let condition = self.b.binary(if value { Op::INe } else { Op::IEq }, word, zero);
                self.b.begin_if(condition, Hint::None);
                Shape::Branch
            }
        };
        self.frames.push(Frame { opener, shape, results });
        Ok(())
    }

    fn begin_else(&mut self) {
        match self.frames.last_mut().map(|frame| &mut frame.shape) {
            Some(Shape::Inline { predicate, .. }) => {
                *predicate = predicate.map(|it| self.b.exact_not(it))
            }
            _ => self.b.begin_else(),
        }
    }

    fn leave_arm(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        let condition = match &mut frame.shape {
            Shape::Inline { predicate, has_yielded } => {
                let is_second = std::mem::replace(has_yielded, true);
                predicate.filter(|_| is_second)
            }
            _ => None,
        };
        let results = frame.results.clone();
        self.pass(self.at, &results, condition);
    }

    fn begin_loop(&mut self, live: &Live) -> Result<()> {
        let (old, opener, plan) = (self.old, self.at, self.flow.loop_plan(self.at));
        let [results, params] =
            [old.results(opener), old.params(opener)].map(|it| self.declare(it, live));
        self.pass(opener, &params, None);
        let (count, yes) = (self.iterations(&plan.counts)?, self.b.bool(true));
        let (left, is_active) =
            (self.b.declare_with(count), plan.is_masked.then(|| self.b.declare_with(yes)));
        let kept = if plan.is_masked { &results[..] } else { &[] };
        let carried =
            params.iter().chain(kept).map(|merge| merge.var).chain([left]).chain(is_active);
        let end = self.b.begin_loop(Hint::None, carried.map(|var| (var, Mask::ALL)));
        self.read(&params);

        let (count, zero, minus_one) = (self.b.get(left), self.b.uint(0), self.b.int(-1));
        let is_done = self.b.binary(Op::SGe, zero, count);
        self.b.begin_if(is_done, Hint::None);
        self.take_last_results(&results, is_active);
        self.b.exit(end);
        self.b.end_if();
        let count = self.b.binary(Op::IAdd, count, minus_one);
        self.b.set(left, count);
        let shape = Shape::Loop(Loop { end, params, is_active, repeat: None });
        self.frames.push(Frame { opener, shape, results });
        Ok(())
    }

    fn iterations(&mut self, counts: &[Count]) -> Result<Operand> {
        let mut product = self.b.uint(1);
        for &count in counts {
            let factor = match count {
                Count::Fixed(count) => self.b.uint(count),
                Count::Uniform(scalar) => {
                    let count = self.load_integer(RegisterSet::Integer, scalar.as_count())?;
                    let most = self.b.uint(MOST_ITERATIONS);
                    self.b.binary(Op::SMin, count, most)
                }
            };
            product = self.b.binary(Op::IMul, product, factor);
        }
        Ok(product)
    }

    /// Sets the results of the present loop as they are when its count runs out.
    fn take_last_results(&mut self, results: &[Merge], is_active: Option<Var>) {
        let (old, opener, plan) = (self.old, self.at, self.flow.loop_plan(self.at));
        let Some(exit) = plan.last_exit(old, opener) else { return };
        let (passed_on, condition) =
            (plan.passed_on(old, opener), is_active.map(|var| self.b.get(var)));
        for &merge in results {
            let lane = old.incoming(exit, merge.target, merge.lane);
            let is_known = lane.value() < opener
                || matches!(old[lane].op, Op::Const | Op::Undefined | Op::Param);
            if let Some(lane) = if is_known { Some(lane) } else { passed_on.get(&lane).copied() } {
                self.assign(merge, lane, condition);
            }
        }
    }

    /// The frame of the loop that the present exit belongs to.
    fn own_loop(&mut self) -> Option<(usize, &mut Loop)> {
        let opener = self.old[self.at].link();
        let at = self.frames.iter().rposition(|frame| frame.opener == opener)?;
        let Shape::Loop(inner) = &mut self.frames[at].shape else { return None };
        Some((at, inner))
    }

    fn leave_loop(&mut self) {
        let (exit, plan) = (self.at, self.flow.loop_plan(self.old[self.at].link()));
        let Some((at, &mut Loop { end, is_active, .. })) = self.own_loop() else { return };
        if plan.counted.is_some_and(|counted| counted.exit == exit) {
            return;
        }
        let results: SmallVec<[Merge; 8]> = self.frames[at].results[..].into();
        let Some(var) = is_active else {
            self.pass(exit, &results, None);
            return self.b.exit(end);
        };
        let was_active = self.b.get(var);
        let leaves = self.where_reached(at + 1, was_active);
        self.pass(exit, &results, Some(leaves));
        let stays = self.b.exact_not(leaves);
        let is_active = self.b.binary(Op::And, was_active, stays);
        self.b.set(var, is_active);
    }

    fn repeat(&mut self) {
        let exit = self.at;
        let Some((_, inner)) = self.own_loop() else { return };
        if inner.is_active.is_some() {
            inner.repeat = Some(exit);
            return;
        }
        let (end, params) = (inner.end, inner.params.clone());
        self.pass(exit, &params, None);
        self.b.exit(end.repeat());
    }

    fn end(&mut self) {
        let Some(Frame { shape, results, .. }) = self.frames.pop() else { return };
        match shape {
            Shape::Branch => self.b.end_if(),
            Shape::Inline { .. } => {}
            Shape::Loop(Loop { params, repeat, .. }) => {
                if let Some(repeat) = repeat {
                    self.pass(repeat, &params, None);
                }
                self.b.end_loop();
            }
        }
        self.read(&results);
    }
}
