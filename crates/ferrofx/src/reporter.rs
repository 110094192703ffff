//! Turns the stages' diagnostics into the caller's messages.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Diagnostics, Severity, SourceMap};
use ferrofx_syntax::preprocess::WarningRules;
use rustc_hash::FxHashSet;

use crate::{Message, MessageKind, Options};

/// All that decides how a diagnostic is shown. It is complete once the source has been parsed.
#[derive(Default)]
pub(crate) struct Reporter {
    pub sources: SourceMap,
    pub warning_rules: WarningRules,
    gives_advice: bool,
    warnings_are_errors: bool,
    silenced: Vec<u16>,
}

impl Reporter {
    pub fn new(options: &Options) -> Reporter {
        let warnings_are_errors = options.flags.contains(CompileFlags::WARNINGS_ARE_ERRORS);
        let silenced = options.silenced_warnings.clone();
        Reporter {
            gives_advice: options.advice,
            warnings_are_errors,
            silenced,
            ..Reporter::default()
        }
    }

    pub fn message(&self, diagnostic: &Diagnostic) -> Message {
        Message::locate(diagnostic, &self.sources)
    }

    fn is_silenced(&self, code: Code) -> bool {
        code.is_advice() && !self.gives_advice
            || code.number().is_some_and(|number| self.silenced.contains(&number))
    }

    /// More diagnostics at the end of the list never change the messages for those before them.
    pub fn messages(&self, diagnostics: &mut Diagnostics) -> Vec<Message> {
        let mut messages = Vec::new();
        if !diagnostics.is_empty() {
            self.each_message(diagnostics, |_, message| messages.push(message));
        }
        messages
    }

    /// Gives each message with the diagnostic that it comes from.
    pub fn each_message(
        &self,
        diagnostics: &mut Diagnostics,
        mut give: impl FnMut(&Diagnostic, Message),
    ) {
        self.warning_rules.apply(diagnostics, &self.sources);
        // Inlining and unrolling meet the same error many times.
        let mut seen = FxHashSet::default();
        let mut has_promoted = false;
        for diagnostic in diagnostics.iter().filter(|it| seen.insert((it.place, &it.message))) {
            let mut message = self.message(diagnostic);
            match (diagnostic.severity, diagnostic.code) {
                (Severity::Warning, code) if self.is_silenced(code) => continue,
                (Severity::Warning, code) if code.is_advice() => {}
                (Severity::Warning, _) if self.warnings_are_errors => {
                    message.severity = Severity::Error;
                    if !std::mem::replace(&mut has_promoted, true) {
                        give(
                            diagnostic,
                            Message {
                                kind: MessageKind::WarningAsError,
                                code: Code::WarningAsError.number(),
                                location: message.location.clone(),
                                offset: message.offset,
                                ..Message::new(Severity::Error, "warning treated as error")
                            },
                        );
                    }
                }
                _ => {}
            }
            give(diagnostic, message);
        }
    }
}
