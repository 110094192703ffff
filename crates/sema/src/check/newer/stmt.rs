//! What DXC allows in a `switch`: cases that fall through, and labels and variables in more places.

use ferrofx_syntax::ast;

use crate::check::{Checked, Checker};
use crate::hir::{Case, List, StmtKind};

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

    /// Adds a case, and one more for each label within its blocks.
    #[inline(never)]
    pub fn case_with_inner_labels(
        &mut self,
        label: Checked<Case>,
        body: ast::List<ast::StmtId>,
        cases: &mut Vec<Checked<Case>>,
    ) {
        let start = self.pending.len();
        cases.push(label);
        self.cut_at_labels(body, start, cases);
        self.end_case(start, cases);
    }

    /// The statements of the last case so far are pending from `start` on.
    fn cut_at_labels(
        &mut self,
        list: ast::List<ast::StmtId>,
        start: usize,
        cases: &mut Vec<Checked<Case>>,
    ) {
        let scope = self.scopes.current();
        for &id in &self.ast[list] {
            let ast::Stmt { kind, span, .. } = self.ast[id];
            match kind {
                ast::StmtKind::Label(value) => {
                    self.end_case(start, cases);
                    let value = value.map(|value| self.label(value)).transpose();
                    cases.push(value.map(|value| Case { value, body: List::EMPTY, span }));
                }
                ast::StmtKind::Block(inner) => {
                    let block = self.scopes.open_block();
                    self.cut_at_labels(inner, start, cases);
                    self.scopes.close_block(block);
                }
                // The error is in the list, and the next statement may have another.
                _ => _ = self.statement(id),
            }
        }
        self.scopes.enter(scope);
    }

    fn end_case(&mut self, start: usize, cases: &mut [Checked<Case>]) {
        let body = self.close_list(start);
        if let Some(Ok(case)) = cases.last_mut() {
            case.body = body;
        }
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
