//! Statements, other than loops and switches.

use ferrofx_base::{CompileFlags, Span};
use ferrofx_ir::{Hint, Label, Operand, Var};

use super::{Lowerer, Result};
use ferrofx_sema::hir::{BranchHint, ExprId, ExprKind, LoopId, StmtId, StmtKind};

/// A loop or switch that is open.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub end: Label,
    pub next: Next,
}

/// What `continue` does.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// What it does around this switch.
    Outer,
    /// Leaves the block around the loop's body.
    Leave(Label),
    Repeat(LoopId),
}

/// How deep a chain of `else if`s nests. Shader model 3 allows 24 levels in all.
const CHAIN_DEPTH: u32 = 12;

/// The branches of a chain that are open.
pub(super) struct Chain {
    pub open: u32,
    /// Whether no arm of the present run was taken. A lone `if` has no use for it.
    goes_on: Option<Var>,
}

impl Lowerer<'_, '_> {
    pub(super) fn statements(&mut self, list: &[StmtId]) -> Result<()> {
        for &id in list {
            self.statement(id)?;
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, id: StmtId) -> Result<()> {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        let unit = self.unit;
        let span = unit[id].span;
        self.descend(span)?;
        match unit[id].kind {
            StmtKind::Expr(expr) => self.eval_for_effect(expr),
            StmtKind::Declare(local) => self.declare(local),
            StmtKind::Block(list) => self.statements(&unit[list]),
            StmtKind::If { .. } => self.branch(id),
            StmtKind::Switch { selector, cases, hint } => self.switch(selector, &unit[cases], hint),
            StmtKind::Loop(id) => self.lower_loop(id, span),
            StmtKind::Break => {
                self.targets
                    .last()
                    .map(|target| target.end)
                    .into_iter()
                    .for_each(|end| self.builder.exit(end));
                Ok(())
            }
            StmtKind::Continue => self.lower_continue(),
            StmtKind::Discard => self.lower_discard(span),
            StmtKind::Return(value) => self.lower_return(value, span),
        }?;
        self.depth -= 1;
        Ok(())
    }

    fn lower_discard(&mut self, span: Span) -> Result<()> {
        let always = self.builder.bool(true);
        self.builder.locate(span);
        self.discard(always, span)
    }

    fn lower_continue(&mut self) -> Result<()> {
        match self.targets.iter().rfind(|target| !matches!(target.next, Next::Outer)) {
            Some(&Target { next: Next::Leave(turn), .. }) => self.builder.exit(turn),
            Some(&Target { next: Next::Repeat(id), end }) => {
                self.end_turn(id, end)?;
                self.builder.exit(end.repeat());
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn hint(&self, hint: BranchHint) -> Hint {
        match hint {
            BranchHint::None
                if self.flags.contains(CompileFlags::PREFER_FLOW_CONTROL) && !self.is_legacy =>
            {
                Hint::Keep
            }
            BranchHint::None => Hint::None,
            BranchHint::Branch => Hint::Keep,
            BranchHint::Flatten => Hint::Flatten,
            BranchHint::ForceCase | BranchHint::Call => Hint::ForceCase,
        }
    }

    /// Counts the condition if it is not known.
    pub(super) fn begin_if(&mut self, condition: Operand, hint: Hint) {
        self.conditions += u32::from(self.known(condition).is_none());
        self.builder.set_flags(self.mode);
        self.builder.begin_if(condition, hint);
    }

    pub(super) fn begin_chain(&mut self, may_be_long: bool) -> Chain {
        let no = may_be_long.then(|| self.builder.bool(false));
        Chain { open: 0, goes_on: no.map(|no| self.builder.declare_with(no)) }
    }

    /// A long chain is cut into runs, each in a branch after the last, so that it stays shallow.
    pub(super) fn begin_chained_else(&mut self, chain: &mut Chain) {
        let b = &mut self.builder;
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

    /// An `if` with its chain of `else if`s.
    fn branch(&mut self, first: StmtId) -> Result<()> {
        let is_chain = matches!(self.unit[first].kind, StmtKind::If { otherwise: Some(next), .. }
            if matches!(self.unit[next].kind, StmtKind::If { .. }));
        let (mut next, mut chain, conditions) =
            (Some(first), self.begin_chain(is_chain), self.conditions);
        while let Some(id) = next.take().filter(|_| self.builder.is_reachable()) {
            let StmtKind::If { condition, then, otherwise, hint } = self.unit[id].kind else {
                self.statement(id)?;
                break;
            };
            let is_guard = self.is_legacy && otherwise.is_none() && self.is_return(then);
            let hint = match hint {
                BranchHint::None if self.is_legacy && self.hides_flag(condition) => Hint::Computed,
                BranchHint::None if is_guard => Hint::EarlyReturn,
                BranchHint::Branch if is_guard => Hint::KeptReturn,
                _ => self.hint(hint),
            };
            let condition = self.vector(condition)?;
            self.builder.locate(self.unit[id].span);
            self.begin_if(condition, hint);
            chain.open += 1;
            self.statement(then)?;
            if otherwise.is_some() {
                self.begin_chained_else(&mut chain);
            }
            next = otherwise;
        }
        self.builder.set_flags(self.mode);
        (0..chain.open).for_each(|_| self.builder.end_if());
        self.conditions = conditions;
        Ok(())
    }

    /// Whether FXC sees no bare `bool` in `condition`. With dynamic flow, it sees through `b == false`.
    fn hides_flag(&mut self, condition: ExprId) -> bool {
        let ExprKind::Binary(_, left, right) = self.unit[condition].kind else { return false };
        let is_zero = |side: ExprId| {
            matches!(self.unit[side].kind, ExprKind::Literal(_))
                && self.vector(side).is_ok_and(|value| self.known(value) == Some(0))
        };
        ![left, right].into_iter().any(is_zero) || !self.has_breaks()
    }

    /// Whether the statement is a `return`, or a block that ends in one.
    fn is_return(&self, id: StmtId) -> bool {
        match self.unit[id].kind {
            StmtKind::Block(list) => {
                self.unit[list].last().is_some_and(|&last| self.is_return(last))
            }
            kind => matches!(kind, StmtKind::Return(_)),
        }
    }
}
