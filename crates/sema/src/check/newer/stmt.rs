//! What DXC allows in a `switch`: cases that fall through, and labels and variables in more places.

use ferrofx_base::{Diagnostic, Span};
use ferrofx_syntax::ast;

use crate::check::{Checked, Checker};
use crate::hir::{Case, List, Stmt, StmtId, StmtKind};

impl Checker<'_> {
    /// Gives each case the statements of those that it falls into. They are all parts of one list.
    #[inline(never)]
    pub fn follow_fall_through(&mut self, cases: &mut [Case]) {
        let ends: Vec<bool> = cases
            .iter()
            .map(|case| self.unit[case.body].iter().any(|&it| self.leaves(it)))
            .collect();
        let mut first = 0;
        for run in ends.split_inclusive(|&ends| ends) {
            let run = &mut cases[first..first + run.len()];
            first += run.len();
            if run.iter().filter(|case| !case.body.is_empty()).count() < 2 {
                continue;
            }
            let statements: Vec<_> =
                run.iter().flat_map(|case| &self.unit[case.body]).copied().collect();
            let mut rest = self.unit.list(&statements).range();
            for case in run.iter_mut().filter(|case| !case.body.is_empty()) {
                let own = case.body.len();
                case.body = List::new(rest.clone());
                rest.start += own;
            }
        }
    }

    /// A label that is not directly in the braces of a `switch`.
    #[cold]
    pub fn inner_label(&mut self, value: Option<ast::ExprId>, span: Span) -> Checked<()> {
        if !self.body.in_switch {
            let what = "a label that is in a loop, or in no `switch`";
            return Err(self.report(Diagnostic::not_implemented(span, what)));
        }
        let value = value.map(|value| self.label(value)).transpose()?;
        let mark = self.unit.stmts.push(Stmt { kind: StmtKind::Block(List::EMPTY), span });
        self.pending.push(mark);
        self.body.inner_labels.push((mark, Case { value, body: List::EMPTY, span }));
        Ok(())
    }

    /// Makes a case of each inner label. It shares the statements that follow the label, up to the next jump.
    #[cold]
    pub fn add_inner_cases(
        &mut self,
        mut labels: Vec<(StmtId, Case)>,
        cases: &mut Vec<Case>,
    ) -> Checked<()> {
        let all = Vec::from_iter(cases.iter().flat_map(|case| &self.unit[case.body]).copied());
        // What is left of each list around the place of the search, and whether it runs after that place.
        let mut around = vec![(self.unit.list(&all), true)];
        while let Some((rest, _)) = around.last_mut() {
            let Some(&id) = self.unit[*rest].first() else {
                around.pop();
                continue;
            };
            *rest = List::new(rest.range().start + 1..rest.range().end);
            if let Ok(at) = labels.binary_search_by_key(&id, |label| label.0) {
                let following = around.iter().rev().filter(|it| it.1).map(|it| it.0);
                labels[at].1.body = self.up_to_jump(following, labels[at].1.span);
            }
            match self.unit[id].kind {
                StmtKind::Block(list) => around.push((list, true)),
                StmtKind::If { then, otherwise, .. } => {
                    let arms = Vec::from_iter(otherwise.into_iter().chain([then]));
                    around.push((self.unit.list(&arms), false));
                }
                _ => {}
            }
        }
        if let Some((_, lost)) = labels.iter().find(|label| label.1.body.is_empty()) {
            let what = "a label within a statement that comes before the first `case`";
            return Err(self.report(Diagnostic::not_implemented(lost.span, what)));
        }
        // The last comes first, so that no case meets a variable that an earlier one has declared in a branch.
        cases.splice(..0, labels.into_iter().rev().map(|label| label.1));
        Ok(())
    }

    /// The statements of these lists as one list that ends in a jump.
    fn up_to_jump(
        &mut self,
        lists: impl Iterator<Item = List<StmtId>>,
        span: Span,
    ) -> List<StmtId> {
        let mut statements = Vec::new();
        let leaves = lists.flat_map(|list| &self.unit[list]).any(|&id| {
            statements.push(id);
            self.leaves(id)
        });
        if !leaves {
            statements.push(self.unit.stmts.push(Stmt { kind: StmtKind::Break, span }));
        }
        self.unit.list(&statements)
    }

    /// Checks the statements before a `switch`'s first label. Only their variables remain, without their values.
    #[inline(never)]
    pub fn unreached(&mut self, statements: ast::List<ast::StmtId>) {
        let list = self.statements(statements);
        for at in 0..list.len() {
            let id = self.unit[list][at];
            if let StmtKind::Declare(local) = self.unit[id].kind {
                self.unit.locals[local].initialiser = None;
                self.pending.push(id);
            }
        }
    }
}
