//! The parser's state: its window on the tokens, its lists under way, and its errors.

use std::ops::Range;

use ferrofx_base::{Code, Diagnostic, Dialect, Span, Symbol, limits};
use smallvec::SmallVec;

use super::meaning::{Keyword, Meaning, Standing};
use super::operator::Pending;
use super::scopes::{Scopes, Vocabulary};
use super::template_state::Templates;
use super::tracker::Tracker;
use super::words::Lexicon;
use crate::ast::{Ast, Ident, List, Modifiers, Path, Pooled, Stacks};
use crate::preprocess::{BATCH, Kind, LOOKAHEAD, NO_SYMBOL, Preprocessor, Token};

/// An error has been reported, and the nearest statement or item gives up.
pub(super) struct Reported;

pub(super) type Parsed<T> = Result<T, Reported>;

/// How many tokens may stay in the window once they are of no more use.
const SPENT_TOKENS: usize = 64;

pub(super) struct Parser<'a> {
    pub source: Preprocessor<'a>,
    pub dialect: Dialect,
    pub ast: Ast,
    pub scopes: Scopes,
    pub token: Token,
    /// The span of the token before `token`.
    pub previous: Span,
    pub operators: Vec<Pending>,
    pub depth: usize,
    pub unfinished: Stacks,
    pub tracker: Tracker,
    pub templates: Templates,
    /// The current token is just before `next`.
    pub window: Vec<Token>,
    next: usize,
    /// What [`Self::position`] adds to `next`, wrapping.
    passed: usize,
    /// Up to this position, a syntax error follows from the last one and is not reported.
    quiet_until: usize,
    /// How many errors the parser has reported.
    pub errors: usize,
    /// How many of them came before the current item of the file.
    pub errors_before_item: usize,
    pub recoveries: usize,
}

impl<'a> Parser<'a> {
    pub fn new(mut source: Preprocessor<'a>, lexicon: Lexicon) -> Self {
        let known = source.cache.as_deref_mut().map(|cache| &mut cache.vocabularies);
        let vocabulary = Vocabulary::take(lexicon, known);
        let mut parser = Parser {
            source,
            dialect: lexicon.dialect,
            ast: Ast::default(),
            scopes: Scopes::new(vocabulary),
            token: Token::new(Kind::End, NO_SYMBOL, Span::NONE),
            previous: Span::NONE,
            operators: Vec::with_capacity(16),
            depth: 0,
            unfinished: Stacks::with_room(),
            tracker: Tracker::default(),
            templates: Templates::default(),
            window: Vec::with_capacity(2 * SPENT_TOKENS + BATCH),
            next: 0,
            passed: 0,
            quiet_until: 0,
            errors: 0,
            errors_before_item: 0,
            recoveries: 0,
        };
        parser.advance();
        parser.start_tree();
        parser
    }

    /// Steps over the current token, and returns it.
    #[inline]
    pub fn advance(&mut self) -> Token {
        if self.next + LOOKAHEAD >= self.window.len() {
            self.refill();
        }
        let next = self.window[self.next];
        self.next += 1;
        self.previous = self.token.span;
        std::mem::replace(&mut self.token, next)
    }

    #[cold]
    fn refill(&mut self) {
        if self.next > SPENT_TOKENS {
            let first_kept = self.tracker.item_start.unwrap_or(self.position());
            let spent = self.tokens_since(first_kept).start;
            self.window.drain(..spent);
            self.passed = self.passed.wrapping_add(spent);
            self.next -= spent;
        }
        while self.window.len() <= self.next + LOOKAHEAD {
            self.source.fill(&mut self.window);
        }
        self.scopes.catch_up(&self.source.names);
    }

    /// Drops the current token and those after it, once the preprocessor has jumped.
    pub fn restart(&mut self) {
        self.token.span = self.source.last_byte();
        self.passed = self.position();
        self.next = 0;
        self.window.clear();
        self.advance();
    }

    /// Where in the window the tokens are from the position `start` up to the current one.
    pub fn tokens_since(&self, start: usize) -> Range<usize> {
        let current = self.next - 1;
        current.saturating_sub(self.position().saturating_sub(start))..current
    }

    /// The token `ahead` places after the current one.
    #[inline]
    pub fn peek(&self, ahead: usize) -> Token {
        self.window[self.next + ahead - 1]
    }

    /// Like [`Self::peek`], at any distance. 0 is the current token.
    pub fn look(&mut self, ahead: usize) -> Token {
        while self.window.len() < self.next + ahead {
            self.source.fill(&mut self.window);
            self.scopes.catch_up(&self.source.names);
        }
        if ahead == 0 { self.token } else { self.peek(ahead) }
    }

    /// Changes the kind of the token `ahead` places after the current one, which has been looked at.
    pub fn retag(&mut self, ahead: usize, kind: Kind) {
        match ahead {
            0 => self.token.kind = kind,
            _ => self.window[self.next + ahead - 1].kind = kind,
        }
    }

    /// How many tokens have been read, with the current one.
    #[inline]
    pub fn position(&self) -> usize {
        self.passed.wrapping_add(self.next)
    }

    /// Makes a token that the source lacks the current one.
    #[cold]
    pub fn insert(&mut self, kind: Kind) {
        self.window.insert(self.next, self.token);
        self.token = Token::new(kind, NO_SYMBOL, self.token.span);
        self.passed = self.passed.wrapping_sub(1);
    }

    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub fn meaning(&self) -> Meaning {
        self.scopes.meaning(self.token.symbol)
    }

    #[inline]
    pub fn at_keyword(&self, keyword: Keyword) -> bool {
        self.meaning() == Meaning::Keyword(keyword)
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        self.at_keyword(keyword) && self.eat(Kind::Word)
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[inline]
    pub fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(Kind::Semicolon) { Ok(()) } else { self.missing_semicolon() }
    }

    pub fn open_body(&mut self) -> Parsed<()> {
        if !self.at(Kind::OpenBrace) && !self.missing_body() {
            return Err(Reported);
        }
        self.advance();
        Ok(())
    }

    /// From `start` to the last token read.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    pub fn spelling(&self, symbol: Symbol) -> &[u8] {
        self.source.names.bytes(symbol)
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        let symbol = self.source.names.intern(text);
        self.scopes.catch_up(&self.source.names);
        symbol
    }

    /// Any word, even a keyword.
    #[inline]
    pub fn word(&mut self) -> Parsed<Ident> {
        if !self.at(Kind::Word) {
            return Err(self.unexpected("a name"));
        }
        let Token { symbol, span, .. } = self.advance();
        Ok(Ident { symbol, span })
    }

    #[inline]
    pub fn name(&mut self) -> Parsed<Ident> {
        if self.meaning().can_be_name() { self.word() } else { Err(self.unexpected("a name")) }
    }

    pub fn optional_name(&mut self) -> Parsed<Option<Ident>> {
        self.at(Kind::Word).then(|| self.name()).transpose()
    }

    #[inline]
    pub fn path(&mut self) -> Parsed<Path> {
        if self.may_be_newer_path() {
            return self.newer_path();
        }
        let is_qualified = self.meaning() == Meaning::Qualified;
        let name = self.name()?;
        if !is_qualified {
            return Ok(Path { is_rooted: false, scopes: List::EMPTY, name });
        }
        let (is_rooted, scopes, symbol) = self.split_qualified(name.symbol);
        let scopes: SmallVec<[_; 4]> =
            scopes.iter().map(|&symbol| Ident { symbol, ..name }).collect();
        Ok(Path { is_rooted, scopes: self.ast.list(&scopes), name: Ident { symbol, ..name } })
    }

    /// Takes `::a::b` apart: whether it starts at the root, its scopes, and its name.
    pub fn split_qualified(&mut self, word: Symbol) -> (bool, SmallVec<[Symbol; 4]>, Symbol) {
        let text = SmallVec::<[u8; 64]>::from_slice(self.spelling(word));
        let parts = text.split(|&byte| byte == b':').filter(|part| !part.is_empty());
        let mut scopes: SmallVec<_> = parts.map(|part| self.intern(part)).collect();
        if self.tracker.item_start.is_some() {
            self.tracker.parts.extend_from_slice(&scopes);
        }
        let name = scopes.pop().unwrap_or(word);
        (text.starts_with(b":"), scopes, name)
    }

    #[inline]
    pub fn declare(&mut self, name: Ident, meaning: Meaning) {
        if self.scopes.is_global()
            && matches!(self.scopes.meaning(name.symbol), Meaning::Builtin(_, Standing::Global))
        {
            let message = format!("'{}' is a built-in type", self.source.names.name(name.symbol));
            self.error(Code::Redefinition, name.span, message);
        } else if meaning == Meaning::UserType
            && !self.dialect.is_fxc()
            && matches!(
                self.scopes.meaning(name.symbol),
                Meaning::SoftModifier(Modifiers::PRECISE | Modifiers::SAMPLE)
            )
        {
            // To DXC these stay modifiers, so such a type can be declared but not named.
        } else {
            if meaning == Meaning::UserType || !self.scopes.is_in_block() {
                self.note_declared(name.symbol);
            }
            self.scopes.declare(name.symbol, meaning);
        }
    }

    /// Runs `read` one level deeper.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return Err(self.too_deep(self.token.span));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Like [`Self::nested`], for what takes as much stack as several levels.
    #[inline]
    pub fn nested_by<T>(
        &mut self,
        levels: usize,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth + levels > limits::NESTING {
            return Err(self.too_deep(self.token.span));
        }
        self.depth += levels;
        let result = read(self);
        self.depth -= levels;
        result
    }

    /// Runs `read` in a scope of its own.
    #[inline]
    pub fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.scopes.enter_block();
        let result = read(self);
        self.scopes.leave_block(block);
        result
    }

    /// Collects what `read` gives until it gives nothing.
    #[inline]
    pub fn collect<T: Pooled>(
        &mut self,
        read: impl FnMut(&mut Self) -> Parsed<Option<T>>,
    ) -> Parsed<List<T>> {
        let (list, outcome) = self.collect_until_error(read);
        outcome.map(|()| list)
    }

    /// Like [`Self::collect`], and keeps what came before an error.
    #[inline]
    pub fn collect_until_error<T: Pooled>(
        &mut self,
        read: impl FnMut(&mut Self) -> Parsed<Option<T>>,
    ) -> (List<T>, Parsed<()>) {
        let start = T::stack(&mut self.unfinished).len();
        self.collect_from(start, read)
    }

    /// Like [`Self::collect_until_error`], for a list that begins with what its stack has from `start` on.
    #[inline]
    pub fn collect_from<T: Pooled>(
        &mut self,
        start: usize,
        mut read: impl FnMut(&mut Self) -> Parsed<Option<T>>,
    ) -> (List<T>, Parsed<()>) {
        let outcome = loop {
            match read(self) {
                Ok(Some(item)) => T::stack(&mut self.unfinished).push(item),
                other => break other.map(drop),
            }
        };
        (self.finish_list(start), outcome)
    }

    /// Moves what a stack has from `start` on to the tree.
    #[inline]
    fn finish_list<T: Pooled>(&mut self, start: usize) -> List<T> {
        let stack = T::stack(&mut self.unfinished);
        if stack.len() == start {
            return List::EMPTY;
        }
        let list = self.ast.list(&stack[start..]);
        stack.truncate(start);
        list
    }

    /// One or more of what `read` gives, with commas between.
    #[inline]
    pub fn separated<T: Pooled>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        let mut is_first = true;
        self.collect(|this| {
            let has_more = std::mem::take(&mut is_first) || this.eat(Kind::Comma);
            has_more.then(|| read(this)).transpose()
        })
    }

    /// What `read` gives, any number of times, and then `close`.
    #[inline]
    pub fn until<T: Pooled>(
        &mut self,
        close: Kind,
        mut read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        self.collect(|this| (!this.eat(close)).then(|| read(this)).transpose())
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        self.errors += 1;
        self.source.record(error);
        if self.source.error_count() >= limits::SYNTAX_ERRORS {
            self.give_up();
        }
        Reported
    }

    /// Ends the file here.
    #[cold]
    pub fn give_up(&mut self) {
        self.source.abandon();
        self.token = Token::new(Kind::End, NO_SYMBOL, self.token.span);
        self.window.fill(self.token);
        self.quiet_until = usize::MAX;
    }

    #[cold]
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(code, span, message))
    }

    /// Reports no syntax error at the current token, nor at so many after it.
    pub fn be_quiet_for(&mut self, tokens: usize) {
        self.quiet_until = self.quiet_until.max(self.position() + tokens);
    }

    /// Reports that the current token does not fit, unless an earlier error explains it.
    #[cold]
    pub fn syntax_error(&mut self, error: Diagnostic) -> Reported {
        // An error of the preprocessor's, or one in this item, may have cut the file short or lost a brace.
        let is_cut_short =
            self.at(Kind::End) && self.source.error_count() > self.errors_before_item;
        if self.position() > self.quiet_until && !is_cut_short {
            let error = self.with_dialect_help(error);
            self.report(error);
        }
        self.be_quiet_for(0);
        Reported
    }

    #[cold]
    pub fn too_deep(&mut self, span: Span) -> Reported {
        if self.quiet_until != usize::MAX {
            let limit = limits::NESTING;
            self.error(
                Code::PastLimit,
                span,
                format!("this is past the limit of {limit} levels of nesting"),
            );
        }
        self.give_up();
        Reported
    }

    #[cold]
    pub fn missing(&mut self, kind: Kind) -> Reported {
        self.unexpected(&format!("'{}'", kind.fixed_spelling()))
    }

    #[cold]
    pub fn unexpected(&mut self, wanted: &str) -> Reported {
        let (span, found) = (self.token.span, self.token.describe(&self.source.names));
        let error = match self.meaning() {
            Meaning::Keyword(Keyword::Deprecated) => Diagnostic::error(
                Code::OldSpelling,
                span,
                format!("strict mode refuses the old spelling {found}"),
            ),
            meaning => {
                let reserved = if meaning.can_be_name() { "" } else { "the reserved word " };
                let message = format!("syntax error: expected {wanted}, found {reserved}{found}");
                Diagnostic::error(Code::Syntax, span, message)
            }
        };
        match self.token.kind {
            Kind::ShiftRight if self.dialect.is_fxc() => self.syntax_error(
                error.with_help("write '> >' to close two templates, or use `--hlsl 2021`"),
            ),
            _ => self.syntax_error(error),
        }
    }
}
