//! What `#pragma warning` does to the warnings of every stage.

use ferrofx_base::{Diagnostic, DiagnosticPlace, Diagnostics, Severity, SourceMap};
use rustc_hash::{FxHashMap, FxHashSet};

/// FXC gives the warnings from this code on after it has read the whole file.
const FIRST_LATE_CODE: u16 = 3550;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WarningAction {
    Default,
    Disable,
    Error,
    Once,
}

/// For each code, its pragmas' offsets and actions in the order of reading.
#[derive(Clone, Debug, Default)]
pub struct WarningRules(FxHashMap<u16, Vec<(u32, WarningAction)>>);

impl WarningRules {
    pub(crate) fn add(&mut self, code: u16, action: WarningAction, offset: u32) {
        self.0.entry(code).or_default().push((offset, action));
    }

    /// Drops and promotes warnings as the pragmas say.
    pub fn apply(&self, diagnostics: &mut Diagnostics, sources: &SourceMap) {
        if self.0.is_empty() {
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
        let rules = self.0.get(&number).filter(|_| diagnostic.severity == Severity::Warning);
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
