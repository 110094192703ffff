//! What `#pragma warning` and `#pragma dxc diagnostic` do to the warnings of every stage.

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Diagnostics, Severity, SourceMap};
use rustc_hash::{FxHashMap, FxHashSet};

/// FXC gives the warnings from this code on after it has read the whole file.
const FIRST_LATE_CODE: u16 = 3550;

/// The warnings that DXC has too, each with the groups that it may be in there.
pub const WARNING_GROUPS: [(Code, &[&str]); 6] = [
    (Code::MacroRedefined, &["macro-redefined"]),
    (Code::ImplicitTruncation, &["conversion"]),
    (Code::PrecisionLoss, &["conversion"]),
    (Code::LoopVariableConflict, &["for-redefinition"]),
    (
        Code::AttributeIgnored,
        &["unknown-attributes", "ignored-attributes", "attributes", "attribute-statement"],
    ),
    (Code::OutputIncomplete, &["inline-asm"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WarningAction {
    Default,
    Disable,
    Error,
    Once,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WarningRules {
    /// For each code, its pragmas' offsets and actions in the order of reading.
    by_code: FxHashMap<u16, Vec<(u32, WarningAction)>>,
    /// What `push` found for each row of [`WARNING_GROUPS`].
    saved: Vec<[WarningAction; WARNING_GROUPS.len()]>,
}

impl WarningRules {
    pub(crate) fn add(&mut self, code: u16, action: WarningAction, offset: u32) {
        self.by_code.entry(code).or_default().push((offset, action));
    }

    pub(crate) fn add_for_group(&mut self, group: &[u8], action: WarningAction, offset: u32) {
        for (code, groups) in WARNING_GROUPS {
            if group == b"everything" || groups.iter().any(|name| name.as_bytes() == group) {
                code.number().into_iter().for_each(|code| self.add(code, action, offset));
            }
        }
    }

    pub(crate) fn push(&mut self) {
        let latest = |code: Code| Some(self.by_code.get(&code.number()?)?.last()?.1);
        let actions =
            WARNING_GROUPS.map(|(code, _)| latest(code).unwrap_or(WarningAction::Default));
        self.saved.push(actions);
    }

    pub(crate) fn pop(&mut self, offset: u32) {
        for (action, (code, _)) in self.saved.pop().into_iter().flatten().zip(WARNING_GROUPS) {
            code.number().into_iter().for_each(|code| self.add(code, action, offset));
        }
    }

    /// Drops and promotes warnings as the pragmas say.
    pub fn apply(&self, diagnostics: &mut Diagnostics, sources: &SourceMap) {
        if self.by_code.is_empty() {
            return;
        }
        let mut given = FxHashSet::default();
        for mut diagnostic in std::mem::take(diagnostics).into_vec() {
            match self.action(&diagnostic, sources) {
                WarningAction::Disable => continue,
                WarningAction::Once if !given.insert(diagnostic.code) => continue,
                WarningAction::Error => diagnostic.severity = Severity::Error,
                WarningAction::Once | WarningAction::Default => {}
            }
            diagnostics.push(diagnostic);
        }
    }

    fn action(&self, diagnostic: &Diagnostic, sources: &SourceMap) -> WarningAction {
        let Some(number) = diagnostic.code.number() else { return WarningAction::Default };
        let rules = self.by_code.get(&number).filter(|_| diagnostic.severity == Severity::Warning);
        let Some(rules) = rules else { return WarningAction::Default };
        let last_of = |rules: &[(u32, WarningAction)]| {
            rules.last().map_or(WarningAction::Default, |rule| rule.1)
        };
        let at_end = last_of(rules);
        match diagnostic.place {
            _ if at_end == WarningAction::Disable && number >= FIRST_LATE_CODE => at_end,
            DiagnosticPlace::Source(span) => {
                let place = sources.reading_order(span.start);
                last_of(
                    &rules[..rules.partition_point(|rule| sources.reading_order(rule.0) < place)],
                )
            }
            DiagnosticPlace::Whole | DiagnosticPlace::Offset(_) => at_end,
        }
    }
}
