//! `switch` statements.

use ferrofx_ir::{Hint, Op, Operand};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::stmt::{Next, Target};
use super::{Lowerer, Result};
use ferrofx_sema::hir::{BranchHint, Case, ExprId, StmtKind};

/// The widest range of a selector whose values are compared with the labels one by one.
const WIDEST_RANGE: usize = 1024;

/// The labels that share one body.
struct Arm<'a> {
    cases: &'a [Case],
    values: SmallVec<[u32; 4]>,
    is_default: bool,
}

impl Lowerer<'_, '_> {
    pub(super) fn switch(
        &mut self,
        selector: ExprId,
        cases: &[Case],
        hint: BranchHint,
    ) -> Result<()> {
        let (selector, conditions) = (self.vector(selector)?, self.conditions);
        self.conditions += u32::from(self.known(selector).is_none());
        let arms = self.possible_arms(selector, cases);
        let end = self.builder.begin_block();
        if self.is_legacy || matches!(hint, BranchHint::Branch | BranchHint::Flatten) {
            self.targets.push(Target { end, next: Next::Outer });
            self.switch_as_branches(selector, &arms, hint)?;
        } else {
            let hint = if hint == BranchHint::None { Hint::None } else { Hint::ForceCase };
            let values: Vec<u32> = arms.iter().flat_map(|arm| arm.values.iter().copied()).collect();
            let end = self.builder.begin_switch(selector, hint, &values);
            self.targets.push(Target { end, next: Next::Outer });
            for arm in &arms {
                self.builder.begin_case(&arm.values, arm.is_default);
                self.arm(arm.cases)?;
            }
            self.builder.end_switch();
        }
        self.targets.pop();
        self.builder.end_block();
        self.conditions = conditions;
        Ok(())
    }

    /// The arms that the selector can reach. If they cover all its values, as for `switch (id & 3)` with four
    /// labels, the last is the default, so that no path is left on which a function returns nothing.
    fn possible_arms<'c>(&self, selector: Operand, cases: &'c [Case]) -> Vec<Arm<'c>> {
        let facts = self.builder.analysis().facts(selector);
        let labels = || cases.iter().filter_map(|case| case.value);
        let is_covered = facts.values(WIDEST_RANGE).is_some_and(|mut values| {
            let labels: FxHashSet<u32> = labels().collect();
            values.all(|value| labels.contains(&value))
        });
        let arms = cases.split_inclusive(|case| !case.body.is_empty()).map(|cases| Arm {
            cases,
            values: cases
                .iter()
                .filter_map(|case| case.value.filter(|&it| facts.allows(it)))
                .collect(),
            is_default: !is_covered && cases.iter().any(|case| case.value.is_none()),
        });
        let mut arms: Vec<Arm> =
            arms.filter(|arm| arm.is_default || !arm.values.is_empty()).collect();
        if let Some(last) = arms.last_mut().filter(|_| is_covered) {
            (last.values, last.is_default) = (SmallVec::new(), true);
        }
        arms
    }

    fn switch_as_branches(
        &mut self,
        selector: Operand,
        arms: &[Arm],
        hint: BranchHint,
    ) -> Result<()> {
        let mut chain = self.begin_chain(true);
        for arm in arms.iter().filter(|arm| !arm.is_default) {
            let mut matches = self.builder.bool(false);
            for &value in &arm.values {
                let is_equal = self.binary(Op::IEq, selector, value);
                matches = self.binary(Op::Or, matches, is_equal);
            }
            self.begin_if(matches, self.hint(hint));
            self.arm(arm.cases)?;
            chain.open += 1;
            self.begin_chained_else(&mut chain);
        }
        arms.iter().filter(|arm| arm.is_default).try_for_each(|arm| self.arm(arm.cases))?;
        (0..chain.open).for_each(|_| self.builder.end_if());
        Ok(())
    }

    /// Lowers an arm without its last `break`, as no arm falls into the next.
    fn arm(&mut self, labels: &[Case]) -> Result<()> {
        let unit = self.unit;
        let mut body = labels.last().map_or(&[][..], |case| &unit[case.body]);
        let mut declared = SmallVec::<[_; 4]>::new();
        while let Some((&last, rest)) = body.split_last() {
            self.statements(rest)?;
            for &id in rest {
                // The next arm sees its declarations, but not their values.
                if let StmtKind::Declare(local) = unit[id].kind {
                    declared.push(local);
                }
            }
            body = match unit[last].kind {
                StmtKind::Block(inner) => &unit[inner],
                StmtKind::Break => &[],
                _ => self.statement(last).map(|()| &[][..])?,
            };
        }
        declared.into_iter().for_each(|local| self.unbind(local));
        Ok(())
    }
}
