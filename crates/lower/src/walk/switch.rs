//! `switch` statements.

use std::borrow::Cow;

use ferrofx_base::Features;
use ferrofx_ir::{Builder, Hint, Kind, Op, Operand};
use ferrofx_sema::hir::{BranchHint, Case, List, StmtId, StmtKind};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::branches::{Arm, JumpTarget, Next, OpenSwitch};
use super::{Task, Walker};

/// The widest range of a selector whose values are compared with the labels one by one.
const WIDEST_RANGE: usize = 1024;

impl Walker<'_, '_> {
    pub(super) fn begin_switch(&mut self, id: StmtId) {
        let StmtKind::Switch { cases, hint, .. } = self.unit[id].kind else { return };
        let (unit, values) = (self.unit, self.values());
        let (mut selector, conditions) = (values.pop(1), values.conditions);
        let mut cases = Cow::from(&unit[cases]);
        if values.builder.body().kind_of(selector) == Kind::Int64 {
            let labels =
                (0..).zip(cases.to_mut().iter_mut().filter_map(|case| case.value.as_mut()));
            let labels =
                Vec::from_iter(labels.map(|(position, label)| std::mem::replace(label, position)));
            selector = values.builder.label_position(selector, &labels);
        }
        values.conditions += u32::from(values.known(selector).is_none());
        let mut arms = self.possible_arms(selector, &cases);
        let is_chain =
            !self.has(Features::JUMPS) || matches!(hint, BranchHint::Branch | BranchHint::Flatten);
        let mut end = self.builder().begin_block();
        if is_chain {
            arms.sort_by_key(|arm| arm.is_default);
            self.begin_chain(true);
        } else {
            let hint = if hint == BranchHint::None { Hint::None } else { Hint::ForceCase };
            let labels: Vec<u32> = arms.iter().flat_map(|arm| arm.values.iter().copied()).collect();
            end = self.builder().begin_switch(selector, hint, &labels);
        }
        let as_branches = is_chain.then(|| self.hint(hint));
        self.branches.targets.push(JumpTarget { end, next: Next::Outer });
        self.branches.switches.push(OpenSwitch { selector, arms, as_branches, conditions });
        self.then([Task::Arm(0), Task::EndSwitch]);
    }

    /// The arms that the selector can reach. If they cover all its values, as for `switch (id & 3)` with four
    /// labels, the last is the default, so that no path is left on which a function returns nothing.
    fn possible_arms(&self, selector: Operand, cases: &[Case]) -> Vec<Arm> {
        let facts = self.places.values.builder.analysis().facts(selector);
        let is_covered = facts.values(WIDEST_RANGE).is_some_and(|mut values| {
            let labels: FxHashSet<u32> =
                cases.iter().filter_map(|case| Some(case.value? as u32)).collect();
            values.all(|value| labels.contains(&value))
        });
        let arms = cases.split_inclusive(|case| !case.body.is_empty()).map(|cases| Arm {
            body: cases.last().map_or(List::EMPTY, |case| case.body),
            values: cases
                .iter()
                .filter_map(|case| Some(case.value? as u32).filter(|&it| facts.allows(it)))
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

    pub(super) fn begin_arm(&mut self, at: usize) {
        let (switch, values) =
            (self.branches.switches.last().expect("a switch is open"), &mut self.places.values);
        let Some(arm) = switch.arms.get(at) else { return };
        let body = arm.body;
        self.tasks.push(Task::Arm(at as u32 + 1));
        match switch.as_branches {
            None => values.builder.begin_case(&arm.values, arm.is_default),
            Some(_) if arm.is_default => {}
            Some(hint) => {
                let mut matches = values.builder.bool(false);
                for &value in &arm.values {
                    let is_equal = values.binary(Op::IEq, switch.selector, value);
                    matches = values.binary(Op::Or, matches, is_equal);
                }
                self.begin_if(matches, hint);
                self.tasks.push(Task::Else);
            }
        }
        self.then_arm_body(body);
    }

    /// Leaves out the last `break`, as no arm falls into the next. The next sees its declarations, but not their
    /// values.
    fn then_arm_body(&mut self, mut body: List<StmtId>) {
        let (unit, mut steps) = (self.unit, SmallVec::<[Task; 4]>::new());
        while let Some((&last, rest)) = unit[body].split_last() {
            self.tasks.extend(rest.iter().filter_map(|&id| match unit[id].kind {
                StmtKind::Declare(local) => Some(Task::Unbind(local)),
                _ => None,
            }));
            steps.push(Task::Statements(List::new(body.range().start..body.range().end - 1)));
            body = match unit[last].kind {
                StmtKind::Block(inner) => inner,
                StmtKind::Break => {
                    steps.extend(self.is_debugging().then_some(Task::Record(last)));
                    break;
                }
                _ => {
                    steps.push(Task::Statement(last));
                    break;
                }
            };
        }
        self.tasks.extend(steps.into_iter().rev());
    }

    pub(super) fn end_switch(&mut self) {
        let switch = self.branches.switches.pop().expect("a switch is open");
        match switch.as_branches {
            Some(_) => self.end_chain(),
            None => self.end_construct(Builder::end_switch),
        }
        self.branches.targets.pop();
        self.builder().end_block();
        self.values().conditions = switch.conditions;
    }
}
