//! Cases that fall through, which DXC allows.

use ferrofx_syntax::ast;

use crate::check::Checker;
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
