//! Source bytes to tokens, with directives obeyed and macros expanded as FXC does it.
//!
//! The parser draws tokens in small batches, so the whole stream never exists at once.

mod condition;
mod directive;
mod expand;
mod include;
mod lexer;
pub(crate) mod literal;
mod macros;
mod pragma;
#[cfg(test)]
mod tests;
mod text;
mod token;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{
    Code, Diagnostic, Diagnostics, Interner, Name, Severity, SourceMap, Span, Symbol, limits,
};
use rustc_hash::FxHashMap;

pub use self::include::{IncludeHandler, IncludeRequest, IncludedFile, decode};
use self::lexer::{Lexer, Lines};
use self::macros::Macros;
pub use self::text::{PlainText, string_macro, to_plain_text, to_text};
pub(crate) use self::token::Spacing;
pub(crate) use self::token::{Kind, NO_SYMBOL, Token};
use crate::ast::DefPragma;
pub use crate::warnings::WarningRules;

const BATCH: usize = 256;

/// A source file, and what its directives need.
#[derive(Default)]
pub struct Input<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    /// Names and values.
    pub defines: &'a [(String, String)],
    pub includes: Option<&'a mut dyn IncludeHandler>,
}

pub(crate) struct Preprocessor<'a> {
    pub names: Interner,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    includes: Option<&'a mut dyn IncludeHandler>,
    lexer: Lexer,
    suspended: Vec<include::Suspended>,
    include_count: usize,
    guarded: FxHashMap<Name, include::Guarded>,
    conditionals: Vec<directive::Conditional>,
    macros: Macros,
    expansions: expand::Expansions,
    pack_matrix: Option<Majority>,
    warning_rules: WarningRules,
    def_pragmas: Vec<DefPragma>,
    /// The macros whose `#define` has an error.
    lost_names: Vec<Symbol>,
    keeps_pragmas: bool,
    /// After an error that ends the reading, there are only `End` tokens and no more messages.
    is_stopped: bool,
}

/// What outlives the preprocessor.
pub(crate) struct Findings {
    pub names: Interner,
    pub warning_rules: WarningRules,
    pub def_pragmas: Vec<DefPragma>,
    pub lost_names: Vec<Symbol>,
}

impl<'a> Preprocessor<'a> {
    pub fn new<'input: 'a>(
        sources: &'a mut SourceMap,
        input: Input<'input>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let mut this = Preprocessor {
            names: Interner::with_capacity(448),
            sources,
            diagnostics,
            includes: input.includes.map(|handler| handler as _),
            lexer: Lexer::empty(),
            suspended: Vec::new(),
            include_count: 0,
            guarded: FxHashMap::default(),
            conditionals: Vec::new(),
            macros: Macros::default(),
            expansions: expand::Expansions::default(),
            pack_matrix: None,
            warning_rules: WarningRules::default(),
            def_pragmas: Vec::new(),
            lost_names: Vec::new(),
            keeps_pragmas: false,
            is_stopped: false,
        };
        let empty = this.names.intern(b"");
        debug_assert_eq!(empty, NO_SYMBOL);
        this.macros = Macros::predefined(&mut this.names);
        match this.load(Name::new(input.name), input.text, Span::NONE) {
            Ok(lexer) => {
                this.lexer = lexer;
                this.push_prelude(input.defines);
            }
            Err(error) => this.stop(error),
        }
        this
    }

    /// The caller's macros become a file of `#define` lines that is read first.
    fn push_prelude(&mut self, defines: &[(String, String)]) {
        if defines.is_empty() {
            return;
        }
        let mut text = Vec::with_capacity(defines.len() * 48);
        for (name, value) in defines {
            let line = ["#define ", name, " ", value, " "].into_iter().flat_map(str::bytes);
            text.extend(line.map(|byte| if byte == b'\n' { b' ' } else { byte }));
            text.push(b'\n');
        }
        let text: std::sync::Arc<[u8]> = text.into();
        let base = self.sources.add(Name::new_static("<defines>"), text.clone());
        self.push_file(Lexer::new(text, base), false);
    }

    /// Appends the next batch of tokens, which holds at least one. `End` ends it, and repeats.
    pub fn fill(&mut self, tokens: &mut Vec<Token>) {
        let limit = tokens.len() + BATCH;
        // The spare room is for the few that the parser keeps from one batch to the next.
        tokens.reserve((BATCH + 8).saturating_sub(tokens.len()));
        while tokens.len() < limit {
            let token = if self.expansions.pending.is_empty() {
                let Some(special) = self.copy_plain_tokens(tokens, limit) else { break };
                if self.obey(special) {
                    continue;
                }
                self.expansions.pending.push(special);
                self.next_expanded(Lines::Skip)
            } else {
                self.next_expanded(Lines::Skip)
            };
            tokens.push(Token { pack_matrix: self.pack_matrix, ..token });
            if token.kind == Kind::End {
                break;
            }
        }
        self.take_lexer_messages();
    }

    /// Gives every token but `End` to `visit`, which may stop the reading.
    fn for_each_token(&mut self, mut visit: impl FnMut(&mut Self, Token)) {
        let mut tokens = Vec::new();
        loop {
            self.fill(&mut tokens);
            for token in tokens.drain(..) {
                if token.kind == Kind::End || self.is_stopped {
                    return;
                }
                visit(self, token);
            }
        }
    }

    /// The hot loop: copies tokens up to one that needs thought, and returns that one.
    #[inline(never)]
    fn copy_plain_tokens(&mut self, tokens: &mut Vec<Token>, limit: usize) -> Option<Token> {
        while tokens.len() < limit {
            let token = self.lexer.next(Lines::Skip, &mut self.names);
            if matches!(token.kind, Kind::Hash | Kind::End) || self.macros.has(token.symbol) {
                return Some(token);
            }
            tokens.push(Token { pack_matrix: self.pack_matrix, ..token });
        }
        None
    }

    /// Acts on a token from the file that starts a directive or ends an included file.
    fn obey(&mut self, token: Token) -> bool {
        match token.kind {
            Kind::Hash if token.spacing == Spacing::NewLine => {
                self.directive(token);
                true
            }
            Kind::End if self.pop_file() => true,
            Kind::End => {
                if let Some(open) = self.conditionals.pop() {
                    self.conditionals.clear();
                    self.report(Diagnostic::error(
                        Code::MissingEndif,
                        open.span,
                        "this has no '#endif'",
                    ));
                }
                false
            }
            _ => false,
        }
    }

    /// Records a message of this stage.
    #[cold]
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.take_lexer_messages();
        if !self.is_stopped {
            self.record(diagnostic);
        }
    }

    /// Records a message, even after the reading has ended, as the parser is still some tokens behind.
    pub fn record(&mut self, diagnostic: Diagnostic) {
        if self.error_count() >= limits::SYNTAX_ERRORS {
            return;
        }
        let place = diagnostic.place;
        if diagnostic.severity == Severity::Error || self.diagnostics.len() < limits::MESSAGES {
            self.diagnostics.push(diagnostic);
        }
        if self.diagnostics.error_count() >= limits::SYNTAX_ERRORS {
            let message = format!("stopping at the limit of {} errors", limits::SYNTAX_ERRORS);
            self.diagnostics.push(Diagnostic::error(Code::Unnumbered, place, message));
            self.abandon();
        }
    }

    /// Records an error that ends the reading.
    #[cold]
    pub fn stop(&mut self, error: Diagnostic) {
        self.report(error);
        self.abandon();
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.error_count()
    }

    pub fn column(&self, span: Span) -> Option<u32> {
        self.sources.locate(span.start).map(|location| location.column)
    }

    pub fn abandon(&mut self) {
        self.is_stopped = true;
        while self.pop_file() {}
        self.lexer = Lexer::empty();
        self.expansions.pending.clear();
    }

    fn take_lexer_messages(&mut self) {
        for error in std::mem::take(&mut self.lexer.messages) {
            self.report(error);
        }
    }

    pub fn finish(mut self) -> Findings {
        self.abandon();
        let Self { names, warning_rules, def_pragmas, lost_names, .. } = self;
        Findings { names, warning_rules, def_pragmas, lost_names }
    }
}
