//! Loops, which are `rep`s, or `loop`s where `aL` is of use.

use ferrofx_bind::sm1::{Count, Counted, Counter};
use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::{Op, Operand, Value};
use rustc_hash::FxHashSet;

use super::Selector;
use super::lanes::{ONE, X};
use super::masked::Masked;
use super::stepping::Stepping;
use super::truth::Truths;
use crate::machine::{Move, Role, Scalar, Var};
use crate::sm1::code::{FixedRegister, whole};

pub(super) struct Loop {
    pub opener: Value,
    /// How `aL` stands for the counter, if it does.
    pub stepping: Option<Stepping>,
    /// The instructions that only count, which the `rep` does.
    pub unused: Option<[Value; 3]>,
    /// `rep` ends a loop with no chance to set its results, so they are kept up to date in these.
    homes: Vec<Home>,
    pub mask: Option<Masked>,
}

struct Home {
    slot: usize,
    var: Var,
    /// The lane of a `Param` that it repeats, unless it is that lane's own variable or follows none.
    follows: Option<Operand>,
}

impl Loop {
    fn opcodes(&self) -> [Opcode; 2] {
        match self.stepping {
            Some(_) => [Opcode::Loop, Opcode::EndLoop],
            None => [Opcode::Rep, Opcode::EndRep],
        }
    }
}

impl Selector<'_> {
    pub(super) fn begin_loop(&mut self) {
        let (body, opener) = (self.body, self.at);
        let plan = self.control_flow.loop_plan(opener);
        let (test, is_masked) = (plan.counted.map(|counted| counted.exit), plan.is_masked);
        let stepping = plan.counted.and_then(|it| self.stepping(opener, &it.count, it.counter));
        let unused = plan.counted.and_then(|it| self.unused_counter(it, stepping.as_ref()));
        let (start, step) = stepping.as_ref().map_or((0, 0), |it| (it.first, it.step));
        let inner = Loop { opener, stepping, unused, homes: Vec::new(), mask: None };
        let [opcode, _] = inner.opcodes();
        self.flow.loops.push(inner);
        self.declare(body.params(opener));
        self.declare(body.results(opener));
        let (mut first, results) =
            (self.incoming(opener, body.params(opener)), self.slots(body.results(opener)));
        let (mut homes, mut mask) = (Vec::new(), None);
        if is_masked {
            mask = Some(self.begin_mask(&results, |it, slot| {
                Some(it.on_edge(opener, opener, body.args(test?)[slot]))
            }));
        } else if let Some(exit) = plan.last_exit(body, opener) {
            homes = self.make_homes(opener, exit, &results, &mut first);
        }
        self.assign(&first);
        if let Some(inner) = self.flow.loops.last_mut() {
            (inner.homes, inner.mask) = (homes, mask);
        }
        self.flow.push_loop(opener);
        for count in &plan.counts {
            let place = match *count {
                Count::Fixed(count) => {
                    FixedRegister::Iterations { count: count as u8, first: start, step }
                }
                Count::Uniform(scalar) => FixedRegister::Uniform(scalar.as_count()),
            };
            let count = whole(&mut self.code, place);
            self.mark(opcode, Role::Loop, &[count]);
        }
    }

    /// The counter's `Param`, comparison and increment, if nothing else reads them.
    fn unused_counter(&self, counted: Counted, stepping: Option<&Stepping>) -> Option<[Value; 3]> {
        let (Counter { param, increment, .. }, comparison) = (counted.counter, counted.comparison?);
        let is_private =
            |part: Value, uses| self.body[part].ty.lanes() == 1 && self.uses[part] == uses;
        let only_counts = is_private(param, 2) && is_private(increment, 1);
        let is_replaced = only_counts || stepping.is_some_and(|it| it.replaces_counter);
        (is_replaced && is_private(comparison, 1)).then_some([param, comparison, increment])
    }

    /// A result lives in the `Param` that `exit` takes it from, if no other does. Otherwise `first`
    /// gains its start.
    fn make_homes(
        &mut self,
        opener: Value,
        exit: Value,
        results: &[(usize, Var)],
        first: &mut Vec<(Var, Operand)>,
    ) -> Vec<Home> {
        let body = self.body;
        let passed_on = self.control_flow.loop_plan(opener).passed_on(body, opener);
        let mut taken = FxHashSet::default();
        let home = |&(slot, _): &(usize, Var)| {
            let lane = body.args(exit)[slot];
            let is_inner =
                lane.value() > opener && !matches!(body[lane].op, Op::Const | Op::Undefined);
            let follows = match self.is_param_of(opener, lane) {
                true => Some(lane),
                false => passed_on.get(&lane).copied().filter(|_| is_inner),
            };
            if let Some(param) = follows.filter(|&param| taken.insert(param)) {
                return Home { slot, var: Var(self.truths(param).lanes[0].lane), follows: None };
            }
            let var = self.code.new_vars(X)[0];
            match follows {
                Some(param) => first.push((var, self.on_edge(opener, opener, param))),
                None if is_inner => {}
                None => first.push((var, lane)),
            }
            Home { slot, var, follows }
        };
        results.iter().map(home).collect()
    }

    fn is_param_of(&self, opener: Value, lane: Operand) -> bool {
        self.body[lane].op == Op::Param && lane.value() > opener
    }

    /// What `lane` will be at the top of the loop, after `edge`.
    fn on_edge(&self, opener: Value, edge: Value, lane: Operand) -> Operand {
        match self.is_param_of(opener, lane) {
            true => self.body.incoming(edge, lane.value(), lane.source(0)),
            false => lane,
        }
    }

    pub(super) fn leave_loop(&mut self) {
        let (exit, opener) = (self.at, self.body[self.at].link());
        let Some(inner) = self.flow.loops.last_mut() else { return };
        if let Some(mut mask) = inner.mask.take() {
            let predicates = self.flow.branch_predicates(opener);
            let reached = predicates
                .into_iter()
                .fold(Truths::numbers([ONE; 4]), |all, next| self.both(X, all, next).lane(0));
            self.leave_by_mask(&mut mask, exit, reached);
            if let Some(inner) = self.flow.loops.last_mut() {
                inner.mask = Some(mask);
            }
            return;
        }
        let passed = |home: &Home| (home.var, self.body.args(exit)[home.slot]);
        let pairs: Vec<_> = inner.homes.iter().map(passed).collect();
        self.assign(&pairs);
        self.mark(Opcode::Break, Role::Break, &[]);
    }

    /// The plan has made sure that nothing is left to run in this iteration.
    pub(super) fn repeat(&mut self) {
        let (body, exit, opener) = (self.body, self.at, self.body[self.at].link());
        let Some(inner) = self.flow.loops.last_mut() else { return };
        if let Some(mask) = &mut inner.mask {
            mask.repeat = Some(exit);
            return;
        }
        let followers: Vec<_> =
            inner.homes.iter().filter_map(|home| Some((home.var, home.follows?))).collect();
        let mut pairs = self.incoming(exit, body.params(opener));
        pairs.extend(
            followers.into_iter().map(|(var, lane)| (var, self.on_edge(opener, exit, lane))),
        );
        self.assign(&pairs);
        self.mark(Opcode::Nop, Role::Continue, &[]);
    }

    /// Ends the last iteration of a masked loop, in which all arms have run.
    fn end_masked(&mut self, opener: Value, test: Option<Value>, mask: &Masked) {
        let last =
            |it: &Self, slot| Some(it.on_edge(opener, mask.repeat?, it.body.args(test?)[slot]));
        let mut moves = self.end_masked_iteration(mask, last);
        if let Some(repeat) = mask.repeat {
            moves.extend(self.moves(&self.incoming(repeat, self.body.params(opener))));
        }
        self.code.copy(moves);
        self.mark(Opcode::Nop, Role::Continue, &[]);
    }

    pub(super) fn end_loop(&mut self) {
        let Some(inner) = self.flow.loops.last_mut() else { return };
        let (opener, mask) = (inner.opener, inner.mask.take());
        let plan = self.control_flow.loop_plan(opener);
        let [_, opcode] = inner.opcodes();
        let test = plan.counted.map(|counted| counted.exit);
        let mut homes: Vec<Var> = inner.homes.iter().map(|home| home.var).collect();
        if let Some(mask) = mask {
            self.end_masked(opener, test, &mask);
            homes.extend(mask.results());
        }
        self.flow.loops.pop();
        plan.counts.iter().for_each(|_| self.mark(opcode, Role::EndLoop, &[]));
        let results = self.slots(self.body.results(opener)).into_iter().zip(homes);
        self.code.copy(results.map(|((_, to), home)| Move { to, from: Some(Scalar::var(home)) }));
    }
}
