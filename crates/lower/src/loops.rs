//! Loops that stay loops, and what their bodies learn about unrolling them.

use ferrofx_base::{Code, Diagnostic, Id, Span, Stage};
use ferrofx_ir::{Hint, Label, Mask, Op, Operand, Traits, Value, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::divergence::Divergence;
use super::overrun::Reach;
use super::place::Root;
use super::stmt::{Next, Target};
use super::unroll::Plan;
use super::{Lowerer, Result};
use ferrofx_sema::hir::{ExprId, ExprKind, Jumps, Loop, LoopHint, LoopId, Write};

/// How many instructions are searched for the counters that a value depends on.
const SEARCH_STEPS: u32 = 64;

/// How much the code in a loop would gain if its counter were known.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wish {
    #[default]
    None,
    /// It would save an instruction or two.
    Mild,
    /// It would keep an array out of memory.
    Strong,
    /// FXC would unroll it, and the constant table shows that. Only a uniform count may keep it a loop.
    Expected,
    /// The profile has no good way, or none at all, to do without.
    Need,
}

#[derive(Default)]
pub(super) struct Loops {
    rolled: Vec<OpenLoop>,
    /// How many loops are open, unrolled ones too.
    pub depth: u32,
    pub plans: FxHashMap<LoopId, Plan>,
    /// Running counts, whose growth over a loop tells what it holds.
    pub faults: u32,
    pub kept: u32,
    /// Where an array was indexed past its end.
    pub overruns: Vec<Reach>,
    pub divergence: Divergence,
}

/// An open loop of the IR.
struct OpenLoop {
    opener: Value,
    first_var: Var,
    wish: Wish,
}

/// What lowering a loop as a loop showed.
pub(super) struct Rolled {
    /// Its `Loop` instruction. After an error, the lowerer must be restored or given up.
    pub opener: Result<Value>,
    pub wish: Wish,
    pub cost: u32,
    pub is_innermost: bool,
    pub has_gradients: bool,
    /// Whether it holds a gradient, and pixels may leave it at different times.
    pub is_uneven: bool,
}

impl Loops {
    /// Whether `var` was declared before the innermost loop of the IR.
    pub fn is_outside_a_loop(&self, var: Var) -> bool {
        self.rolled.last().is_some_and(|open| var < open.first_var)
    }

    pub fn open(&self) -> usize {
        self.rolled.len()
    }

    pub fn abandon(&mut self, open: usize) {
        self.rolled.truncate(open);
    }
}

impl Lowerer<'_, '_> {
    /// Lowers a loop as a loop.
    pub(super) fn roll(&mut self, id: LoopId, span: Span) -> Rolled {
        let builder = &self.builder;
        let (cost, gradients, fetches) = (builder.cost(), builder.gradients(), builder.fetches());
        let (first, open, kept) = (builder.body().insts.len(), self.loops.open(), self.loops.kept);
        let opener = self.emit_loop(id, span);
        let wish = self.loops.rolled[open].wish;
        self.loops.abandon(open);
        let is_innermost = self.loops.kept == kept;
        self.loops.kept += 1;
        let has_gradients = opener.is_ok() && self.builder.gradients() > gradients;
        let is_uneven = has_gradients && opener.as_ref().is_ok_and(|&at| self.may_diverge(at));
        let breaks = self.unit[id].jumps.intersects(Jumps::BREAK | Jumps::RETURN);
        let wish = match wish {
            _ if !self.is_legacy && is_innermost && is_uneven => wish.max(Wish::Strong),
            _ if !self.is_legacy => wish,
            _ if is_innermost && (is_uneven || (has_gradients && breaks)) => Wish::Need,
            // FXC unrolls these, which shortens the arrays in the constant table.
            Wish::Mild if self.builder.fetches() == fetches => Wish::Strong,
            Wish::Strong if has_gradients => Wish::Expected,
            // `vs_2_0` cannot nest loops.
            _ if !self.has_breaks() && (!is_innermost || open > 0) => wish.max(Wish::Strong),
            _ => wish,
        };
        let cost = self.builder.cost() - cost + self.outputs_from(first);
        Rolled { opener, wish, cost, is_innermost, has_gradients, is_uneven }
    }

    /// The builder takes outputs to be free, but each vertex that is emitted writes them anew.
    fn outputs_from(&self, first: usize) -> u32 {
        let insts = self.builder.body().insts.iter().skip(first);
        match self.profile.stage {
            Stage::Geometry => insts.filter(|inst| inst.op == Op::Output).count() as u32,
            _ => 0,
        }
    }

    fn emit_loop(&mut self, id: LoopId, span: Span) -> Result<Value> {
        let looping = &self.unit[id];
        let carried = self.carried(looping);
        let (opener, first_var) = (self.builder.body().insts.next_id(), self.builder.next_var());
        let is_literal = |test: ExprId| matches!(self.unit[test].kind, ExprKind::Literal(_));
        let hint = match looping.hint {
            _ if self.is_legacy && looping.condition.is_none_or(is_literal) => Hint::Computed,
            LoopHint::Loop => Hint::Keep,
            _ => Hint::None,
        };
        self.builder.locate(span);
        let end = self.builder.begin_loop(hint, carried);
        self.loops.rolled.push(OpenLoop { opener, first_var, wish: Wish::None });
        self.conditions += 1;
        if !looping.tests_last {
            self.test(looping, end)?;
        }
        // Direct3D 9 has no `continue`.
        self.loop_body(looping, end, (!self.is_legacy).then_some(Next::Repeat(id)))?;
        self.end_turn(id, end)?;
        self.conditions -= 1;
        self.builder.end_loop();
        self.builder.check().map(|()| opener)
    }

    /// Without `next`, a `continue` skips the rest of the body.
    pub(super) fn loop_body(
        &mut self,
        looping: &Loop,
        end: Label,
        next: Option<Next>,
    ) -> Result<()> {
        let skips = next.is_none() && looping.jumps.contains(Jumps::CONTINUE);
        let next = if skips {
            Next::Leave(self.builder.begin_block())
        } else {
            next.unwrap_or(Next::Outer)
        };
        self.targets.push(Target { end, next });
        self.statement(looping.body)?;
        self.targets.pop();
        if skips {
            self.builder.end_block();
        }
        Ok(())
    }

    /// What follows the body, and each `continue`.
    pub(super) fn end_turn(&mut self, id: LoopId, end: Label) -> Result<()> {
        let looping = &self.unit[id];
        if let Some(step) = looping.step.filter(|_| self.builder.is_reachable()) {
            self.eval_for_effect(step)?;
        }
        if looping.tests_last {
            self.test(looping, end)?;
        }
        Ok(())
    }

    /// Leaves for `end` unless the loop's condition holds, and gives that condition.
    pub(super) fn test(&mut self, looping: &Loop, end: Label) -> Result<Option<Operand>> {
        let Some(condition) = looping.condition.filter(|_| self.builder.is_reachable()) else {
            return Ok(None);
        };
        let holds = self.vector(condition)?;
        self.builder.set_flags(self.mode);
        let fails = self.unary(Op::Not, holds);
        self.builder.exit_if(fails, end);
        Ok(Some(holds))
    }

    /// The lanes that one turn may hand to the next. Those that hold known objects stay known.
    fn carried(&mut self, looping: &Loop) -> Vec<(Var, Mask)> {
        let writes = &self.unit[looping.writes];
        let statics = self.statics_written(writes);
        let mut places: SmallVec<[(u32, usize); 16]> = SmallVec::new();
        let locals = writes.iter().filter_map(|write| match *write {
            Write::Local(local) if !looping.locals.range().contains(&local.index()) => {
                self.variables.bindings[self.calls.last()?.binding_of(local)?].place
            }
            _ => None,
        });
        for place in
            locals.chain(statics.iter().filter_map(|id| self.variables.globals.get(id).copied()))
        {
            if let Root::Slots { start, .. } = place.root {
                places.push((start, self.components(place.ty)));
            }
        }
        places.sort_unstable();
        places.dedup();
        let mut carried: Vec<(Var, Mask)> = Vec::new();
        for (start, count) in places {
            for at in start as usize..start as usize + count {
                let slot = self.variables.slots[at];
                let (value, (var, lane)) = (slot.read(&self.builder), slot.lanes());
                match carried.last_mut() {
                    _ if slot.is_object && self.known(value).is_some() => {}
                    Some(last) if last.0 == var => last.1 |= lane,
                    _ => carried.push((var, lane)),
                }
            }
            self.work += count;
        }
        carried
    }

    /// Asks the loops whose counters alone make up `value` to unroll. Returns whether they do make it up.
    pub(super) fn wish(&mut self, value: Operand, wish: Wish) -> bool {
        if self.loops.rolled.is_empty() {
            return false;
        }
        let body = self.builder.body();
        let mut open: SmallVec<[Operand; 16]> = SmallVec::from_slice(&[value]);
        let mut counters: SmallVec<[Value; 4]> = SmallVec::new();
        for _ in 0..SEARCH_STEPS {
            let Some(next) = open.pop() else { break };
            match body[next].op {
                Op::Const => {}
                Op::Param => counters.push(next.value()),
                Op::Compose => open.extend((0..next.width()).map(|at| body.origin(next, at))),
                op if op.is(Traits::LANEWISE) || matches!(op, Op::Dot | Op::LoadTable) => {
                    open.extend(body.operands(next.value()));
                }
                _ => return false,
            }
        }
        for &counter in counters.iter().filter(|_| open.is_empty()) {
            if let Some(owner) =
                self.loops.rolled.iter_mut().rfind(|rolled| rolled.opener < counter)
            {
                owner.wish = owner.wish.max(wish);
            }
        }
        open.is_empty()
    }

    pub(super) fn wish_of_all(&mut self, wish: Wish) {
        self.loops.rolled.iter_mut().for_each(|rolled| rolled.wish = rolled.wish.max(wish));
    }

    /// `value` must be a constant, and is none so far.
    pub(super) fn require(&mut self, value: Operand) {
        if !self.wish(value, Wish::Need) {
            self.wish_of_all(Wish::Need);
        }
    }

    /// A loop that control never comes out of.
    pub(super) fn check_termination(&mut self, opener: Value, span: Span) {
        let body = self.builder.body();
        let after = body.insts.get(body[opener].link().index() + 1);
        if self.conditions == 0 && after.is_some_and(|inst| inst.op == Op::Unreachable) {
            self.messages.push(Diagnostic::error(Code::NeverEnds, span, "this loop never ends"));
        }
    }
}
