//! Source bytes to tokens, with directives obeyed and macros expanded as FXC does it, or in the newer dialects
//! as C does.
//!
//! The parser draws tokens in small batches, so the whole stream never exists at once. A directive or a macro
//! only ever starts a batch. So it takes effect when the parser needs the next token, however the batches before it
//! fell, and an error stops the reading at the same place with a cache as without one.

mod builtin;
mod c_expand;
mod condition;
mod definitions;
mod directive;
mod expand;
mod handler;
mod include;
mod lexer;
pub(crate) mod literal;
mod macros;
mod pragma;
mod preamble;
mod runs;
#[cfg(test)]
mod tests;
mod text;
mod token;

use std::mem;
use std::sync::Arc;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, Diagnostics, Interner, Name, Severity,
    SourceMap, Span, Symbol, limits,
};

pub(crate) use self::builtin::Predefined;
pub(crate) use self::definitions::Definitions;
use self::handler::Handler;
pub use self::handler::{IncludeHandler, IncludeRequest, IncludedFile};
pub use self::include::decode;
use self::lexer::{Lexer, Lines};
use self::macros::Macros;
pub(crate) use self::preamble::{Preprocessed, Progress};
use self::runs::Event;
pub(crate) use self::runs::{Lookup, OpenRun, Seam};
pub use self::text::{PlainText, string_macro, to_plain_text, to_text};
pub(crate) use self::token::Spacing;
pub(crate) use self::token::{Kind, NO_SYMBOL, Token};
use crate::Language;
use crate::ast::DefPragma;
use crate::cache::Cache;
use crate::outline::Outline;
use crate::preamble::Preamble;
pub use crate::warnings::{WARNING_GROUPS, WarningRules};

pub(crate) const BATCH: usize = 256;

/// How many tokens past the current one the grammar looks at.
pub(crate) const LOOKAHEAD: usize = 2;

type Outcome<T = ()> = Result<T, Diagnostic>;

/// A source file, and what its directives need.
#[derive(Default)]
pub struct Input<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    /// Names and values.
    pub defines: &'a [(String, String)],
    pub includes: Option<&'a mut dyn IncludeHandler>,
    pub language: Language,
    /// The macro whose value at the end of the source is a root signature.
    pub root_signature_macro: Option<&'a str>,
}

pub(crate) struct Preprocessor<'a> {
    pub names: Interner,
    sources: &'a mut SourceMap,
    /// Whether the rules are C's, and not FXC's.
    is_c: bool,
    flags: CompileFlags,
    diagnostics: &'a mut Diagnostics,
    includes: Option<Handler<'a>>,
    lexer: Lexer,
    suspended: Vec<include::Suspended>,
    include_count: usize,
    protected: include::Protected,
    /// The next value of `__COUNTER__`.
    counter: u32,
    conditionals: Vec<directive::Conditional>,
    macros: Macros,
    expansions: expand::Expansions,
    rescan: c_expand::Rescan,
    pack_matrix: Option<Majority>,
    warning_rules: WarningRules,
    def_pragmas: Vec<DefPragma>,
    /// The macros whose `#define` has an error.
    lost_names: Vec<Symbol>,
    keeps_pragmas: bool,
    /// After an error that ends the reading, there are only `End` tokens and no more messages.
    is_stopped: bool,
    /// The token that ended the last batch, and starts the next.
    waiting: Option<Token>,
    pub cache: Option<&'a mut Cache>,
    /// Whether declarations get keys, and functions are skipped or kept.
    pub is_tracking: bool,
    events: Vec<(u32, Event)>,
    /// Each is the parent of the next.
    pub skipped: Vec<Arc<Preamble>>,
    pub preamble: Progress,
    /// Whether all so far has been directives and skipped preambles.
    is_before_tokens: bool,
    /// Where the last directive or expanded token starts.
    logged_offset: u32,
    /// The span of the last token that [is displaced](Token::IS_DISPLACED), and where its expansion starts.
    displaced: (Span, u32),
    /// Where the lexer went on after the last directive or included file.
    after_directive: u32,
    /// The offsets of the main file's end, and of the last `include` in it.
    main_end: u32,
    last_include: u32,
    /// The end of the caller's macros, which come after the main file.
    prelude_end: u32,
    pub outline: Option<Box<Outline>>,
}

/// What outlives the preprocessor.
pub(crate) struct Findings {
    pub names: Interner,
    pub warning_rules: WarningRules,
    pub def_pragmas: Vec<DefPragma>,
    pub lost_names: Vec<Symbol>,
    pub has_errors: bool,
    pub outline: Option<Box<Outline>>,
}

impl<'a> Preprocessor<'a> {
    pub fn new<'input: 'a>(
        sources: &'a mut SourceMap,
        input: Input<'input>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Self::with_cache(sources, input, None, diagnostics)
    }

    pub fn with_cache<'input: 'a>(
        sources: &'a mut SourceMap,
        input: Input<'input>,
        mut cache: Option<&'a mut Cache>,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let (names, macro_table) = match cache.as_deref_mut() {
            Some(cache) if cache.names.count() > 0 => (
                Arc::unwrap_or_clone(mem::take(&mut cache.names)),
                mem::take(&mut cache.macro_table),
            ),
            _ => (Interner::with_capacity(448), Vec::new()),
        };
        let mut this = Preprocessor {
            names,
            sources,
            is_c: !input.language.dialect.is_fxc(),
            flags: input.language.flags,
            counter: 0,
            rescan: c_expand::Rescan::default(),
            diagnostics,
            includes: input.includes.map(|caller| Handler { caller, answers: Default::default() }),
            lexer: Lexer::empty(),
            suspended: Vec::new(),
            include_count: 0,
            protected: include::Protected::default(),
            conditionals: Vec::new(),
            macros: Macros::default(),
            expansions: expand::Expansions::default(),
            pack_matrix: None,
            warning_rules: WarningRules::default(),
            def_pragmas: Vec::new(),
            lost_names: Vec::new(),
            keeps_pragmas: false,
            is_stopped: false,
            waiting: None,
            is_tracking: cache.as_deref().is_some_and(|cache| !cache.is_new()),
            cache,
            events: Vec::new(),
            skipped: Vec::new(),
            preamble: Progress::None,
            is_before_tokens: true,
            logged_offset: 0,
            displaced: (Span::NONE, 0),
            after_directive: 0,
            main_end: 0,
            last_include: 0,
            prelude_end: 0,
            outline: None,
        };
        let empty = this.names.intern(b"");
        debug_assert_eq!(empty, NO_SYMBOL);
        this.macros = match this.cache.as_deref_mut().filter(|cache| !cache.is_new()) {
            Some(cache) => cache.predefined.macros(input.language, &mut this.names, macro_table),
            None => builtin::predefined(input.language, &mut this.names, macro_table),
        };
        match this.load(Name::new(input.name), input.text, Span::NONE) {
            Ok(lexer) => {
                this.main_end = this.sources.next_offset();
                if this.is_tracking {
                    let last = memchr::memmem::find_iter(lexer.text(), b"include").last();
                    this.last_include = lexer.base() + last.unwrap_or(0) as u32;
                    this.is_tracking = last.is_some();
                }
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
        let text: Arc<[u8]> = text.into();
        let base = self.sources.add(Name::new_static("<defines>"), text.clone());
        self.prelude_end = self.sources.next_offset();
        self.push_file(Lexer::new(text, base, self.is_c), false);
    }

    /// Appends the next batch of tokens, which holds at least one. `End` ends it, and repeats.
    pub fn fill(&mut self, tokens: &mut Vec<Token>) {
        let start = tokens.len();
        self.read_batch(tokens);
        self.is_before_tokens = false;
        self.preamble.note_words(tokens[start..].iter().map(|token| token.symbol));
    }

    #[inline]
    fn read_batch(&mut self, tokens: &mut Vec<Token>) {
        self.take_lexer_messages();
        let start = tokens.len();
        let mut limit = start + BATCH;
        while tokens.len() < limit {
            let mut expansion_start = None;
            if self.expansions.pending.is_empty() {
                let special = self.waiting.take();
                let special = special.or_else(|| self.copy_plain_tokens(tokens, start + BATCH));
                let (Some(special), true) = (special, tokens.len() == start) else {
                    self.waiting = special;
                    return;
                };
                self.logged_offset = special.span.start;
                if special.kind == Kind::End {
                    self.end_preamble();
                }
                if self.obey(special) {
                    continue;
                }
                self.is_before_tokens = false;
                self.rescan.forget_active();
                self.expansions.pending.push(special);
                expansion_start = Some(special.span.start);
                // The cache may have all that the macro declares, which the parser finds at its first token.
                limit = start + 1 + LOOKAHEAD;
            }
            let token = self.next_expanded(Lines::Skip);
            let is_last =
                self.expansions.pending.is_empty() && token.span.end == self.lexer.offset();
            let mut mark = if is_last { 0 } else { Token::IS_CONTINUED };
            match expansion_start {
                None => mark |= Token::CONTINUES,
                Some(start) if start == token.span.start => {}
                Some(start) => {
                    mark |= Token::IS_DISPLACED;
                    self.displaced = (token.span, start);
                }
            }
            tokens.push(Token { pack_matrix: self.pack_matrix, mark, ..token });
            if token.kind == Kind::End || !self.lexer.messages.is_empty() {
                return;
            }
        }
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
    fn copy_plain_tokens(&mut self, tokens: &mut Vec<Token>, mut limit: usize) -> Option<Token> {
        let mut is_paused = false;
        while tokens.len() < limit {
            if !is_paused {
                let is_macro = |name| self.macros.has(name);
                self.lexer.copy_common(&mut self.names, tokens, self.pack_matrix, is_macro);
            }
            let token = self.lexer.next(Lines::Skip, &mut self.names);
            if matches!(token.kind, Kind::Hash | Kind::End) || self.macros.has(token.symbol) {
                return Some(token);
            }
            tokens.push(Token { pack_matrix: self.pack_matrix, ..token });
            if self.lexer.is_past_pause() {
                limit = tokens.len() + if self.lexer.messages.is_empty() { LOOKAHEAD } else { 0 };
                is_paused = true;
                self.pause_from(self.lexer.offset() - self.lexer.base());
            }
        }
        None
    }

    /// Acts on a token from the file that starts a directive or ends an included file.
    fn obey(&mut self, token: Token) -> bool {
        match token.kind {
            Kind::Hash if token.spacing == Spacing::NewLine => {
                self.directive(token);
                self.after_directive = self.lexer.offset();
                true
            }
            Kind::End if self.pop_file() => {
                self.log_at(token.span.start, Event::Effect);
                self.after_directive = self.lexer.offset();
                true
            }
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
        if let DiagnosticPlace::Source(span) = place {
            self.log_at(span.start, Event::Effect);
        }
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

    /// As [`Self::stop`], but an editor still wants to know what follows.
    #[cold]
    fn stop_compile(&mut self, error: Diagnostic) {
        if self.outline.is_some() { self.report(error) } else { self.stop(error) }
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.error_count()
    }

    pub fn message_count(&self) -> usize {
        self.diagnostics.len()
    }

    pub fn column(&self, span: Span) -> Option<u32> {
        self.sources.locate(span.start).map(|location| location.column)
    }

    pub fn text(&self, span: Span) -> &[u8] {
        self.sources.text(span)
    }

    pub fn abandon(&mut self) {
        self.is_stopped = true;
        while self.pop_file() {}
        self.lexer = Lexer::empty();
        self.expansions.pending.clear();
        self.waiting = None;
    }

    fn take_lexer_messages(&mut self) {
        if !self.lexer.messages.is_empty() {
            mem::take(&mut self.lexer.messages).into_iter().for_each(|error| self.report(error));
        }
    }

    pub fn finish(mut self) -> Findings {
        self.abandon();
        if let Some(handler) = &mut self.includes {
            let read = self.macros.read_among(self.main_end..self.prelude_end);
            handler.caller.finish(&mut read.map(|name| self.names.bytes(name)));
        }
        if let Some(outline) = &mut self.outline {
            outline.macros = self.macros.outline(&self.names);
        }
        let has_errors = self.diagnostics.has_errors();
        let Self { names, warning_rules, def_pragmas, lost_names, macros, cache, outline, .. } =
            self;
        if let Some(cache) = cache {
            cache.macro_table = macros.into_table();
        }
        Findings { names, warning_rules, def_pragmas, lost_names, has_errors, outline }
    }
}
