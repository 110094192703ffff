//! Statements.

use ferrofx_base::{Code, Diagnostic, Dialect, Span};
use ferrofx_ir::types::{Scalar, TypeId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::expr::Operand;
use super::variable::DeclarationSite;
use super::{Checked, Checker, Reported, refuse};
use crate::hir::{Case, ExprId, ExprKind, Jumps, List, Loop, Number, Stmt, StmtId, StmtKind};
use ferrofx_syntax::ast::{self, StmtKind as Syntax};

/// The parts of any kind of loop.
struct LoopSyntax {
    condition: Option<ast::ExprId>,
    step: Option<ast::ExprId>,
    body: ast::StmtId,
    tests_last: bool,
}

impl Checker<'_> {
    /// Adds a statement to the innermost open block.
    pub(super) fn emit(&mut self, kind: StmtKind, span: Span) {
        let id = self.unit.stmts.push(Stmt { kind, span });
        self.pending.push(id);
    }

    pub(super) fn statements(&mut self, list: ast::List<ast::StmtId>) -> List<StmtId> {
        // A `using` among them enters a scope of its own.
        let (start, scope) = (self.pending.len(), self.scopes.current());
        for &statement in &self.ast[list] {
            // The error is in the list, and the next statement may have another.
            let _ = self.statement(statement);
        }
        self.scopes.enter(scope);
        self.close_list(start)
    }

    pub(super) fn close_list(&mut self, start: usize) -> List<StmtId> {
        let list = self.unit.list(&self.pending[start..]);
        self.pending.truncate(start);
        list
    }

    /// The body of a branch or loop. To FXC it has no scope of its own without braces.
    fn nested(&mut self, id: ast::StmtId) -> StmtId {
        let start = self.pending.len();
        let block = (!self.dialect.is_fxc()).then(|| self.scopes.open_block());
        let _ = self.statement(id);
        block.into_iter().for_each(|block| self.scopes.close_block(block));
        if let [only] = self.pending[start..]
            && !matches!(self.unit[only].kind, StmtKind::Declare(_))
        {
            self.pending.pop();
            return only;
        }
        let kind = StmtKind::Block(self.close_list(start));
        self.unit.stmts.push(Stmt { kind, span: self.ast[id].span })
    }

    pub(super) fn statement(&mut self, id: ast::StmtId) -> Checked<()> {
        let stmt = &self.ast[id];
        let plain = |condition, body, tests_last| LoopSyntax {
            condition: Some(condition),
            step: None,
            body,
            tests_last,
        };
        let block =
            (!self.dialect.is_fxc() && self.has_own_scope(stmt)).then(|| self.scopes.open_block());
        let outcome = match stmt.kind {
            Syntax::If { arms, otherwise } => self.if_chain(arms, otherwise),
            Syntax::For { init, condition, step, body } => {
                // A variable whose declaration fails is still declared.
                let _ = match init.map(|init| (init, self.ast[init].kind)) {
                    Some((_, Syntax::Decl(decl))) => self.declaration(decl, DeclarationSite::Loop),
                    Some((init, _)) => self.statement(init),
                    None => Ok(()),
                };
                self.repeat(stmt, LoopSyntax { condition, step, body, tests_last: false })
            }
            Syntax::While { condition, body } => self.repeat(stmt, plain(condition, body, false)),
            Syntax::DoWhile { body, condition } => self.repeat(stmt, plain(condition, body, true)),
            Syntax::Switch { selector, unreached, cases } => {
                self.switch(stmt, selector, unreached, cases)
            }
            Syntax::Block(statements) => {
                self.no_attributes(stmt.attributes);
                let block = self.scopes.open_block();
                let list = self.statements(statements);
                self.scopes.close_block(block);
                self.emit(StmtKind::Block(list), stmt.span);
                Ok(())
            }
            _ => self.simple_statement(stmt),
        };
        block.into_iter().for_each(|block| self.scopes.close_block(block));
        outcome
    }

    /// Whether what its header declares ends with it, in a newer dialect.
    fn has_own_scope(&self, stmt: &ast::Stmt) -> bool {
        match stmt.kind {
            Syntax::For { .. } => self.dialect >= Dialect::Hlsl2021,
            kind => {
                matches!(kind, Syntax::If { .. } | Syntax::While { .. } | Syntax::Switch { .. })
            }
        }
    }

    fn simple_statement(&mut self, stmt: &ast::Stmt) -> Checked<()> {
        self.no_attributes(stmt.attributes);
        let kind = match stmt.kind {
            Syntax::Decl(decl) => return self.declaration(decl, DeclarationSite::Local),
            Syntax::Expr(expr) => StmtKind::Expr(self.effect(expr)?),
            Syntax::Return(value) => StmtKind::Return(self.returned(value, stmt.span)?),
            Syntax::Error => return self.salvage(stmt.span),
            Syntax::Label(value) => return self.inner_label(value, stmt.span),
            Syntax::Directive(directive) => return self.directive(directive),
            Syntax::Prototype(function) => return self.local_prototype(function),
            Syntax::Discard => StmtKind::Discard,
            Syntax::Break if self.body.in_switch => StmtKind::Break,
            Syntax::Break if self.body.in_loop => {
                self.body.jumps |= Jumps::BREAK;
                StmtKind::Break
            }
            Syntax::Continue if self.body.in_loop => {
                self.body.jumps |= Jumps::CONTINUE;
                StmtKind::Continue
            }
            Syntax::Break => {
                self.language_error(Diagnostic::error(
                    Code::StrayBreak,
                    stmt.span,
                    "there is no loop to `break` from",
                ));
                return Ok(());
            }
            Syntax::Continue => {
                self.language_error(Diagnostic::error(
                    Code::StrayContinue,
                    stmt.span,
                    "there is no loop to `continue`",
                ));
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.body.may_have_dead_code |= !matches!(kind, StmtKind::Expr(_));
        self.emit(kind, stmt.span);
        Ok(())
    }

    /// An expression whose value is not used.
    fn effect(&mut self, expr: ast::ExprId) -> Checked<ExprId> {
        let operand = self.expr(expr)?;
        Ok(self.id(operand))
    }

    fn returned(&mut self, value: Option<ast::ExprId>, span: Span) -> Checked<Option<ExprId>> {
        self.body.returns += 1;
        self.body.jumps |= Jumps::RETURN;
        if self.body.has_unknown_result {
            return value.map_or(Err(Reported), |value| self.expr(value).and(Err(Reported)));
        }
        let ty = self.unit[self.body.function.ok_or(Reported)?].result.ty;
        match (value, ty == TypeId::VOID) {
            (None, true) => Ok(None),
            (Some(value), true) => {
                if !self.dialect.is_fxc()
                    && let nothing @ Operand { ty: TypeId::VOID, .. } = self.expr(value)?
                {
                    let call = self.id(nothing);
                    self.emit(StmtKind::Expr(call), span);
                    return Ok(None);
                }
                refuse!(self, Code::ValueInVoidReturn, span, "a `void` function returns no value")
            }
            (None, false) => {
                refuse!(
                    self,
                    Code::MissingReturnValue,
                    span,
                    "this function must return a `{}`",
                    self.spell(ty)
                )
            }
            (Some(value), false) => {
                let operand = self.expr(value)?;
                self.converted(operand, ty).map(Some)
            }
        }
    }

    fn condition(&mut self, expr: ast::ExprId) -> Checked<ExprId> {
        let operand = self.expr(expr)?;
        if self.expect_condition(&operand)?.1.count() != 1 {
            let message = format!("a condition is one value, not a `{}`", self.spell(operand.ty));
            let error = Diagnostic::error(Code::ConditionNotScalar, operand.span, message);
            return Err(self.report(error.with_help("use `any` or `all`")));
        }
        self.converted(operand, TypeId::scalar(Scalar::Bool))
    }

    fn if_chain(
        &mut self,
        arms: ast::List<ast::IfArm>,
        otherwise: Option<ast::StmtId>,
    ) -> Checked<()> {
        let mut checked = SmallVec::<[_; 2]>::new();
        for arm in &self.ast[arms] {
            let hint = self.branch_hint(arm.attributes, false);
            checked.push((self.condition(arm.condition), self.nested(arm.body), hint, arm.span));
        }
        let mut otherwise = otherwise.map(|otherwise| self.nested(otherwise));
        for &(condition, then, hint, span) in checked.iter().rev() {
            let kind = StmtKind::If { condition: condition?, then, otherwise, hint };
            otherwise = Some(self.unit.stmts.push(Stmt { kind, span }));
        }
        self.pending.extend(otherwise);
        Ok(())
    }

    fn repeat(&mut self, stmt: &ast::Stmt, syntax: LoopSyntax) -> Checked<()> {
        let attributes = self.loop_attributes(stmt.attributes);
        let first_write = self.unit.pools.writes.len();
        let condition = syntax.condition.map(|it| self.condition(it)).transpose();
        let step = syntax.step.map(|step| self.effect(step)).transpose();

        self.body.may_have_dead_code |= syntax.condition.is_none();

        let outer = (self.body.jumps, self.body.in_loop, self.body.in_switch);
        (self.body.jumps, self.body.in_loop, self.body.in_switch) = (Jumps::empty(), true, false);
        let first_local = self.unit.locals.len();
        let body = self.nested(syntax.body);
        let jumps = self.body.jumps;
        (self.body.jumps, self.body.in_loop, self.body.in_switch) = outer;
        self.body.jumps |= jumps & Jumps::RETURN;

        let id = self.unit.loops.push(Loop {
            condition: condition?,
            step: step?,
            body,
            tests_last: syntax.tests_last,
            hint: attributes.hint,
            is_fast: attributes.is_fast,
            allows_uav_condition: attributes.allows_uav_condition,
            writes: List::new(first_write..self.unit.pools.writes.len()),
            locals: List::new(first_local..self.unit.locals.len()),
            jumps,
        });
        self.emit(StmtKind::Loop(id), stmt.span);
        Ok(())
    }

    fn switch(
        &mut self,
        stmt: &ast::Stmt,
        selector: ast::ExprId,
        unreached: ast::List<ast::StmtId>,
        cases: ast::List<ast::Case>,
    ) -> Checked<()> {
        let hint = self.branch_hint(stmt.attributes, true);
        let selector = self.selector(selector);
        let in_switch = std::mem::replace(&mut self.body.in_switch, true);
        let (block, outer_labels) = (self.scopes.open_block(), self.body.inner_labels.len());
        if !unreached.is_empty() {
            self.unreached(unreached);
        }
        let mut checked = Vec::with_capacity(cases.len());
        for case in &self.ast[cases] {
            let value = case.value.map(|value| self.label(value)).transpose();
            let label = value.map(|value| Case { value, body: List::EMPTY, span: case.span });
            let body = self.statements(case.body);
            checked.push(label.map(|label| Case { body, ..label }));
        }
        self.scopes.close_block(block);
        self.body.in_switch = in_switch;
        let inner_labels = self.body.inner_labels.split_off(outer_labels);
        let mut checked = checked.into_iter().collect::<Checked<Vec<Case>>>()?;
        if !inner_labels.is_empty() {
            self.add_inner_cases(inner_labels, &mut checked)?;
        }
        let scalar = selector.ok().and_then(|it| self.unit[it].ty.numeric_scalar());
        for value in checked.iter_mut().filter_map(|case| case.value.as_mut()) {
            *value &= u64::MAX >> (u64::BITS - scalar.map_or(u32::BITS, Scalar::width));
        }
        self.judge_cases(&checked);
        if !self.dialect.is_fxc() {
            self.follow_fall_through(&mut checked);
            self.body.covers_enum |= selector.is_ok_and(|it| self.covers_enum(it, checked.len()));
        }
        let cases = self.unit.list(&checked);
        self.emit(StmtKind::Switch { selector: selector?, cases, hint }, stmt.span);
        Ok(())
    }

    fn selector(&mut self, expr: ast::ExprId) -> Checked<ExprId> {
        let operand = self.expr(expr)?;
        let (element, shape) = self.expect_condition(&operand)?;
        if shape.count() != 1 {
            return refuse!(
                self,
                Code::ConditionNotScalar,
                operand.span,
                "a `switch` chooses by one value"
            );
        }
        let scalar = match element.scalar {
            wide @ (Scalar::Int64 | Scalar::Uint64) => wide,
            other if other.is_unsigned_integer() => Scalar::Uint,
            _ => Scalar::Int,
        };
        let operand = self.coerce(operand, TypeId::scalar(scalar));
        Ok(self.id(operand))
    }

    pub(super) fn label(&mut self, expr: ast::ExprId) -> Checked<u64> {
        let (operand, is_literal) = self.watch(|checker| checker.expr(expr));
        match self.number_of(operand?, is_literal) {
            Some((scalar, _)) if scalar.is_float() && !self.dialect.is_fxc() => {
                refuse!(self, Code::TypeMismatch, self.ast[expr].span, "a label must be an integer")
            }
            Some((_, value)) => Ok(value.as_integer() as u64),
            None => refuse!(
                self,
                Code::TypeMismatch,
                self.ast[expr].span,
                "a label must be a constant number"
            ),
        }
    }

    fn judge_cases(&mut self, cases: &[Case]) {
        let mut seen = FxHashSet::default();
        for case in cases {
            if !seen.insert(case.value) {
                self.language_error(Diagnostic::error(
                    Code::RepeatedLabel,
                    case.span,
                    "this label is used twice",
                ));
            }
            if self.dialect.is_fxc()
                && !case.body.is_empty()
                && !self.unit[case.body].iter().any(|&it| self.leaves(it))
            {
                let message = "a case with statements must end in `break` or `return`";
                self.defer(Diagnostic::error(Code::CaseFallsThrough, case.span, message));
            }
        }
    }

    fn is_true(&self, condition: ExprId) -> bool {
        matches!(self.unit[condition].kind, ExprKind::Literal(Number::Bool(true)))
    }

    /// Whether every path through the statement jumps.
    pub(super) fn leaves(&self, mut id: StmtId) -> bool {
        loop {
            match self.unit[id].kind {
                StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => return true,
                StmtKind::Block(list) => return self.unit[list].iter().any(|&it| self.leaves(it)),
                StmtKind::Loop(id) => {
                    return self.unit[id].condition.is_none_or(|it| self.is_true(it))
                        && !self.unit[id].jumps.contains(Jumps::BREAK);
                }
                StmtKind::If { condition, then, .. } if self.is_true(condition) => id = then,
                StmtKind::If { then, otherwise: Some(otherwise), .. } if self.leaves(then) => {
                    id = otherwise;
                }
                _ => return false,
            }
        }
    }
}
