//! Loops, which are `rep`s, or `loop`s where `aL` is of use.

use ferrofx_base::Code;
use ferrofx_d3d::sm1::Opcode;
use ferrofx_ir::{Op, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::control::Shape;
use super::counting::{Count, Counted, TURNS};
use super::lanes::{ONE, X};
use super::masked::Masked;
use super::stepping::Stepping;
use super::truth::Truths;
use super::{Result, Selector};
use crate::machine::{Move, Role, Scalar, Var};
use crate::sm1::code::{Place, whole};

pub(super) struct Loop {
    opener: Value,
    pub counted: Option<Counted>,
    /// How many `rep`s it takes.
    depth: u8,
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
    pub(super) fn stepping(&self) -> Option<&Stepping> {
        self.counted.as_ref()?.stepping.as_ref()
    }

    fn opcodes(&self) -> [Opcode; 2] {
        match self.stepping() {
            Some(_) => [Opcode::Loop, Opcode::EndLoop],
            None => [Opcode::Rep, Opcode::EndRep],
        }
    }
}

impl Selector<'_> {
    pub(super) fn begin_loop(&mut self) -> Result<()> {
        let (body, opener) = (self.body, self.at);
        let (mut counted, contents) = (self.counted(opener), self.flow.contents[opener]);
        let breaks = contents.breaks > u32::from(counted.is_some());
        let has_dynamic_flow = self.target.capabilities.dynamic_flow;
        let is_masked =
            breaks && (contents.gradient.is_some() || !has_dynamic_flow && counted.is_some());
        if is_masked && contents.continues > 1 {
            return Err(self.error(
                Code::GradientInLoopWithBreak,
                "this loop takes a gradient, so it cannot have both `break` and `continue`",
            ));
        }
        let counts = self.plan_counts(&mut counted, breaks && !is_masked)?;
        // A count that needs its test kept makes that a `break`.
        let is_masked = is_masked || counted.is_none() && contents.gradient.is_some();
        let test = counted.as_ref().map(|counted| counted.exit);
        let depth = counts.len() as u8;
        let inner = Loop { opener, counted, depth, homes: Vec::new(), mask: None };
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
        } else if let Some(exit) = test.or_else(|| self.exits(opener, Op::Break).next()) {
            homes = self.make_homes(opener, exit, test.is_some(), &results, &mut first);
        }
        self.assign(&first);
        if let Some(inner) = self.flow.loops.last_mut() {
            (inner.homes, inner.mask) = (homes, mask);
        }
        self.flow.push(opener, Shape::Loop);
        for place in counts {
            let count = whole(&mut self.code, place);
            self.mark(opcode, Role::Loop, &[count]);
        }
        Ok(())
    }

    /// The `Break`s or `Continue`s of a loop.
    pub(super) fn exits(&self, opener: Value, op: Op) -> impl Iterator<Item = Value> {
        let body = self.body;
        let inside = (opener.0..body[opener].imm).map(Value);
        inside.filter(move |&exit| body[exit].op == op && body[exit].link() == opener)
    }

    /// A result lives in the `Param` that `exit` takes it from, if no other does. Otherwise `first`
    /// gains its start.
    fn make_homes(
        &mut self,
        opener: Value,
        exit: Value,
        is_counted: bool,
        results: &[(usize, Var)],
        first: &mut Vec<(Var, Operand)>,
    ) -> Vec<Home> {
        let body = self.body;
        // An exit in the midst of an iteration may pass what the next one would have started with.
        let mut passed_on = FxHashMap::default();
        if let Some(repeat) = self.exits(opener, Op::Continue).last().filter(|_| !is_counted) {
            for param in body.params(opener) {
                for lane in body.live[param].iter() {
                    passed_on
                        .insert(body.incoming(repeat, param, lane), body.whole(param).lane(lane));
                }
            }
        }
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

    /// The `i#` of each `rep` that the loop takes, the outermost first. `counted` is dropped if they
    /// run past its count, so that the loop keeps its test.
    fn plan_counts(&self, counted: &mut Option<Counted>, breaks: bool) -> Result<Vec<Place>> {
        let (capabilities, profile) = (self.target.capabilities, self.target.profile);
        let refusal = |why: &str| {
            self.error(
                Code::CannotUnroll,
                format!("this loop cannot be unrolled, and {profile} has {why}"),
            )
        };
        if capabilities.loop_depth == 0 {
            return Err(refusal("no loops"));
        }
        if breaks && !capabilities.dynamic_flow {
            return Err(refusal(
                "only loops that count from 0 to an `int` uniform, or between literals",
            ));
        }
        let stepping = counted.as_ref().and_then(|counted| counted.stepping.as_ref());
        let (first, step) = stepping.map_or((0, 0), |it| (it.first, it.step));
        let turns = |count: u32| Place::Turns { count: count as u8, first, step };
        let counts = match counted.as_ref().map(|counted| &counted.count) {
            None => vec![turns(TURNS)],
            Some(&Count::Uniform(place)) => vec![place],
            Some(&Count::Fixed(count @ ..=TURNS)) => vec![turns(count)],
            // As in FXC, a loop that can leave early stops where one of unknown length would.
            Some(Count::Fixed(_)) if breaks => vec![turns(TURNS)],
            Some(&Count::Fixed(count)) if count > TURNS * TURNS => {
                return Err(refusal(&format!("no loops of over {} iterations", TURNS * TURNS)));
            }
            Some(&Count::Fixed(count)) => {
                let fewest = count.div_ceil(TURNS);
                let exact = (fewest..=TURNS).find(|outer| count % outer == 0);
                if exact.is_none() {
                    counted
                        .take()
                        .filter(|_| capabilities.dynamic_flow)
                        .ok_or_else(|| refusal("no loops of over 255 iterations"))?;
                }
                let outer = exact.unwrap_or(fewest);
                vec![turns(outer), turns(count.div_ceil(outer))]
            }
        };
        let outer: usize = self.flow.loops.iter().map(|outer| usize::from(outer.depth)).sum();
        if outer + counts.len() > capabilities.loop_depth.into() {
            return Err(refusal(&format!(
                "no loops that nest over {} deep",
                capabilities.loop_depth
            )));
        }
        Ok(counts)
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

    /// The machines have no `continue`, so nothing may be left to run in this turn.
    pub(super) fn repeat(&mut self) -> Result<()> {
        let (body, exit, opener) = (self.body, self.at, self.body[self.at].link());
        let mut next = exit.0 + 1;
        while next < body[opener].imm {
            next = match body[Value(next)].op {
                Op::Else => body[body[Value(next)].link()].imm,
                Op::End | Op::Unreachable | Op::Nop | Op::Const | Op::Undefined => next + 1,
                _ => return Err(self.lacks("`continue`")),
            };
        }
        let Some(inner) = self.flow.loops.last_mut() else { return Ok(()) };
        if let Some(mask) = &mut inner.mask {
            mask.repeat = Some(exit);
            return Ok(());
        }
        let followers: Vec<_> =
            inner.homes.iter().filter_map(|home| Some((home.var, home.follows?))).collect();
        let mut pairs = self.incoming(exit, body.params(opener));
        pairs.extend(
            followers.into_iter().map(|(var, lane)| (var, self.on_edge(opener, exit, lane))),
        );
        self.assign(&pairs);
        self.mark(Opcode::Nop, Role::Continue, &[]);
        Ok(())
    }

    /// Ends the last turn of a masked loop, in which all arms have run.
    fn end_masked(&mut self, opener: Value, test: Option<Value>, mask: &Masked) {
        let last =
            |it: &Self, slot| Some(it.on_edge(opener, mask.repeat?, it.body.args(test?)[slot]));
        let mut moves = self.end_masked_turn(mask, last);
        if let Some(repeat) = mask.repeat {
            moves.extend(self.moves(&self.incoming(repeat, self.body.params(opener))));
        }
        self.code.copy(moves);
        self.mark(Opcode::Nop, Role::Continue, &[]);
    }

    pub(super) fn end_loop(&mut self) {
        let Some(inner) = self.flow.loops.last_mut() else { return };
        let (opener, depth, mask) = (inner.opener, inner.depth, inner.mask.take());
        let [_, opcode] = inner.opcodes();
        let test = inner.counted.as_ref().map(|counted| counted.exit);
        let mut homes: Vec<Var> = inner.homes.iter().map(|home| home.var).collect();
        if let Some(mask) = mask {
            self.end_masked(opener, test, &mask);
            homes.extend(mask.results());
        }
        self.flow.loops.pop();
        (0..depth).for_each(|_| self.mark(opcode, Role::EndLoop, &[]));
        let results = self.slots(self.body.results(opener)).into_iter().zip(homes);
        self.code.copy(results.map(|((_, to), home)| Move { to, from: Some(Scalar::var(home)) }));
    }
}
