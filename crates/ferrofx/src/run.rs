//! The sources and messages of one pipeline, and how it ends.

use std::collections::HashSet;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Diagnostics, Severity, SourceMap};
use ferrofx_syntax::preprocess::WarningRules;

use crate::{Error, Message, Options, Output};

#[derive(Default)]
pub(crate) struct Run {
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    pub warning_rules: WarningRules,
    gives_advice: bool,
    warnings_are_errors: bool,
}

impl Run {
    pub fn new(options: &Options) -> Run {
        let warnings_are_errors = options.flags.contains(CompileFlags::WARNINGS_ARE_ERRORS);
        Run { gives_advice: options.advice, warnings_are_errors, ..Run::default() }
    }

    /// The result of a stage that stops at its first fault.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|fault| self.diagnostics.push(fault)).ok()
    }

    /// The result of a stage that may have reported errors and gone on.
    pub fn unless_failed<T>(&self, value: T) -> Option<T> {
        (!self.diagnostics.has_errors()).then_some(value)
    }

    pub fn finish<T>(&mut self, value: Option<T>) -> Result<Output<T>, Error> {
        let messages = self.messages();
        match value {
            Some(value) if messages.iter().all(|message| message.severity != Severity::Error) => {
                Ok(Output { value, messages })
            }
            _ => Err(Error { messages }),
        }
    }

    pub fn messages(&mut self) -> Vec<Message> {
        if self.diagnostics.is_empty() {
            return Vec::new();
        }
        self.warning_rules.apply(&mut self.diagnostics, &self.sources);
        // Inlining and unrolling meet the same fault many times.
        let mut seen = HashSet::new();
        let (mut messages, mut has_promoted) = (Vec::new(), false);
        for diagnostic in self.diagnostics.iter().filter(|it| seen.insert((it.place, &it.message)))
        {
            let mut message = Message::locate(diagnostic, &self.sources);
            match (diagnostic.severity, diagnostic.code) {
                (Severity::Warning, Code::Advice) if !self.gives_advice => continue,
                (Severity::Warning, Code::Advice) => {}
                (Severity::Warning, _) if self.warnings_are_errors => {
                    message.severity = Severity::Error;
                    if !std::mem::replace(&mut has_promoted, true) {
                        let text = "warning treated as error".into();
                        messages.push(Message {
                            code: Code::WarningAsError.number(),
                            text,
                            help: None,
                            ..message.clone()
                        });
                    }
                }
                _ => {}
            }
            messages.push(message);
        }
        messages
    }
}
