//! Statements, other than loops and switches.

use ferrofx_base::{CompileFlags, Features};
use ferrofx_ir::{Builder, Hint, Operand};
use ferrofx_sema::hir::{BranchHint, ExprId, ExprKind, List, StmtId, StmtKind};

use super::branches::{Chain, JumpTarget, Next};
use super::{Task, Walker};
use crate::Result;

/// How deep a chain of `else if`s nests. Shader model 3 allows 24 levels in all.
const CHAIN_DEPTH: u32 = 12;

impl Walker<'_, '_> {
    pub(super) fn statements(&mut self, list: List<StmtId>) -> Result<()> {
        let Some(&first) = self.unit[list].first() else { return Ok(()) };
        if list.len() > 1 {
            self.tasks.push(Task::Statements(List::new(list.range().start + 1..list.range().end)));
        }
        self.statement(first)
    }

    pub(super) fn statement(&mut self, id: StmtId) -> Result<()> {
        if !self.is_reachable() {
            return Ok(());
        }
        let (unit, span, start) = (self.unit, self.unit[id].span, self.stack_height());
        self.count_step(span)?;
        if self.is_debugging() {
            match unit[id].kind {
                StmtKind::Block(list) => self.record_block(list, span),
                StmtKind::If { .. } => {}
                _ => self.record_statement(id),
            }
        }
        match unit[id].kind {
            StmtKind::Expr(expr) => self.then([Task::Value(expr), Task::Truncate(start)]),
            StmtKind::Declare(local) => self.declare(local)?,
            StmtKind::Block(list) => self.tasks.push(Task::Statements(list)),
            StmtKind::If { otherwise, .. } => {
                self.begin_chain(
                    otherwise.is_some_and(|next| matches!(unit[next].kind, StmtKind::If { .. })),
                );
                self.then([Task::Branch(id), Task::EndChain]);
            }
            StmtKind::Switch { selector, .. } => {
                self.then([Task::Value(selector), Task::Switch(id)])
            }
            StmtKind::Loop(id) => self.begin_loop(id, span)?,
            StmtKind::Break => {
                self.tasks.extend(self.branches.targets.last().map(|target| Task::Jump(target.end)))
            }
            StmtKind::Continue => self.lower_continue(),
            StmtKind::Discard => {
                let always = self.builder().bool(true);
                self.builder().locate(span);
                self.values().discard(always, span)?;
            }
            StmtKind::Return(value) => {
                self.tasks.push(Task::Return { id, start });
                self.tasks.extend(value.map(Task::Value));
            }
        }
        Ok(())
    }

    fn lower_continue(&mut self) {
        match self.branches.targets.iter().rfind(|target| !matches!(target.next, Next::Outer)) {
            Some(&JumpTarget { next: Next::Leave(body), .. }) => self.builder().exit(body),
            Some(&JumpTarget { next: Next::Repeat(id), end }) => {
                self.tasks.push(Task::Jump(end.repeat()));
                self.then_end_iteration(id, end);
            }
            _ => {}
        }
    }

    pub(super) fn branch(&mut self, id: StmtId) -> Result<()> {
        match self.unit[id].kind {
            StmtKind::If { condition, .. } if self.is_reachable() => {
                if self.is_debugging() {
                    self.record_statement(id);
                }
                self.tasks.push(Task::Then(id));
                self.value(condition)
            }
            _ => self.statement(id),
        }
    }

    pub(super) fn begin_then(&mut self, id: StmtId) {
        let (unit, statement) = (self.unit, &self.unit[id]);
        let StmtKind::If { condition, then, otherwise, hint } = statement.kind else { return };
        let is_guard = !self.has(Features::JUMPS) && otherwise.is_none() && self.is_return(then);
        let hint = match hint {
            BranchHint::None if !self.has(Features::JUMPS) && self.hides_flag(condition) => {
                Hint::Computed
            }
            BranchHint::None if is_guard => Hint::EarlyReturn,
            BranchHint::Branch if is_guard => Hint::KeptReturn,
            _ => self.hint(hint),
        };
        let mut condition = self.values().pop(1);
        self.builder().locate(unit[id].span);
        let follows_conditions = self.follows_conditions();
        if follows_conditions && self.is_last_possibility(condition) {
            condition = self.builder().bool(true);
        }
        self.begin_if(condition, hint);
        if let Some(otherwise) = otherwise {
            self.then([Task::Else, Task::Branch(otherwise)]);
        }
        if follows_conditions {
            self.tasks.push(Task::Refute { condition, first: self.branches.refuted.len() as u32 });
        }
        self.tasks.push(Task::Statement(then));
    }

    pub(super) fn hint(&self, hint: BranchHint) -> Hint {
        let prefers_branches = self.places.values.flags.contains(CompileFlags::PREFER_FLOW_CONTROL);
        match hint {
            BranchHint::None if prefers_branches && self.has(Features::JUMPS) => Hint::Keep,
            BranchHint::None => Hint::None,
            BranchHint::Branch => Hint::Keep,
            BranchHint::Flatten => Hint::Flatten,
            BranchHint::ForceCase | BranchHint::Call => Hint::ForceCase,
        }
    }

    pub(super) fn begin_chain(&mut self, may_be_long: bool) {
        let values = &mut self.places.values;
        let no = may_be_long.then(|| values.builder.bool(false));
        let goes_on = no.map(|no| values.builder.declare_with(no));
        let (conditions, first_refuted) = (values.conditions, self.branches.refuted.len());
        self.branches.chains.push(Chain { open: 0, goes_on, conditions, first_refuted });
    }

    /// Adds a branch to the innermost chain, and counts its condition if that is not known.
    pub(super) fn begin_if(&mut self, condition: Operand, hint: Hint) {
        let values = &mut self.places.values;
        values.conditions += u32::from(values.known(condition).is_none());
        values.reset_flags();
        values.builder.begin_if(condition, hint);
        self.branches.chains.last_mut().expect("a chain is open").open += 1;
    }

    /// A long chain is cut into runs, each in a branch after the last, so that it stays shallow.
    pub(super) fn begin_chained_else(&mut self) {
        let (b, chain) = (
            &mut self.places.values.builder,
            self.branches.chains.last_mut().expect("a chain is open"),
        );
        b.begin_else();
        if let (CHAIN_DEPTH, Some(flag)) = (chain.open, chain.goes_on) {
            let (yes, no) = (b.bool(true), b.bool(false));
            b.set(flag, yes);
            (0..chain.open).for_each(|_| b.end_if());
            let goes_on = b.get(flag);
            b.set(flag, no);
            b.begin_if(goes_on, Hint::None);
            chain.open = 1;
        }
    }

    pub(super) fn end_chain(&mut self) {
        let chain = self.branches.chains.pop().expect("a chain is open");
        self.values().reset_flags();
        (0..chain.open).for_each(|_| self.end_construct(Builder::end_if));
        self.values().conditions = chain.conditions;
        self.keep_lasting_refutations(chain.first_refuted);
    }

    /// Whether FXC sees no bare `bool` in `condition`. With dynamic flow, it sees through `b == false`.
    fn hides_flag(&self, condition: ExprId) -> bool {
        let ExprKind::Binary(_, left, right) = self.unit[condition].kind else { return false };
        let is_zero = |side: ExprId| matches!(self.unit[side].kind, ExprKind::Literal(number) if !number.is_true());
        ![left, right].into_iter().any(is_zero) || !self.has(Features::BREAKS)
    }

    /// Whether the statement is a `return`, or a block that ends in one.
    fn is_return(&self, id: StmtId) -> bool {
        let last_in = |&id: &StmtId| match self.unit[id].kind {
            StmtKind::Block(list) => self.unit[list].last().copied(),
            _ => None,
        };
        std::iter::successors(Some(id), last_in)
            .any(|id| matches!(self.unit[id].kind, StmtKind::Return(_)))
    }
}
