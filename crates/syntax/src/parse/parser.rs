//! The parser's state: its window on the tokens, its lists under way, and its errors.

use ferrofx_base::{Code, Diagnostic, Span, Symbol, limits};
use smallvec::SmallVec;

use super::expr::Pending;
use super::scopes::Scopes;
use super::words::{Dialect, Keyword, Meaning, Standing};
use crate::ast::{Ast, Ident, List, Path, Pooled};
use crate::preprocess::{Kind, NO_SYMBOL, Preprocessor, Token};

/// An error has been reported, and the nearest statement or item gives up.
pub(super) struct Reported;

pub(super) type Parsed<T> = Result<T, Reported>;

/// How many tokens past the current one the grammar looks at.
const LOOKAHEAD: usize = 2;

pub(super) struct Parser<'a> {
    pub source: Preprocessor<'a>,
    pub ast: Ast,
    pub scopes: Scopes,
    pub token: Token,
    /// The span of the token before `token`.
    pub previous: Span,
    pub operators: Vec<Pending>,
    pub depth: usize,
    /// Its pools are the stacks on which lists grow until they are whole.
    unfinished: Ast,
    window: Vec<Token>,
    next: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: Preprocessor<'a>, dialect: Dialect) -> Self {
        let mut parser = Parser {
            source,
            ast: Ast::with_room(),
            scopes: Scopes::new(dialect),
            token: Token::new(Kind::End, NO_SYMBOL, Span::NONE),
            previous: Span::NONE,
            operators: Vec::with_capacity(16),
            depth: 0,
            unfinished: Ast::with_small_stacks(),
            window: Vec::new(),
            next: 0,
        };
        parser.advance();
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
        self.window.drain(..self.next);
        self.next = 0;
        while self.window.len() <= LOOKAHEAD {
            self.source.fill(&mut self.window);
        }
        self.scopes.catch_up(&self.source.names);
    }

    /// The token `ahead` places after the current one.
    #[inline]
    pub fn peek(&self, ahead: usize) -> Token {
        self.window[self.next + ahead - 1]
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
        let is_qualified = self.meaning() == Meaning::Qualified;
        let name = self.name()?;
        if !is_qualified {
            return Ok(Path { is_rooted: false, scopes: List::EMPTY, name });
        }
        let (is_rooted, scopes, symbol) = self.split_qualified(name.symbol);
        let scopes: Vec<_> = scopes.iter().map(|&symbol| Ident { symbol, ..name }).collect();
        Ok(Path { is_rooted, scopes: self.ast.list(&scopes), name: Ident { symbol, ..name } })
    }

    /// Takes `::a::b` apart: whether it starts at the root, its scopes, and its name.
    pub fn split_qualified(&mut self, word: Symbol) -> (bool, SmallVec<[Symbol; 4]>, Symbol) {
        let text = self.spelling(word).to_vec();
        let parts = text.split(|&byte| byte == b':').filter(|part| !part.is_empty());
        let mut scopes: SmallVec<_> = parts.map(|part| self.intern(part)).collect();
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
        } else {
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
        mut read: impl FnMut(&mut Self) -> Parsed<Option<T>>,
    ) -> Parsed<List<T>> {
        let start = T::pool(&self.unfinished).len();
        while let Some(item) = read(self)? {
            T::pool_mut(&mut self.unfinished).push(item);
        }
        let stack = T::pool_mut(&mut self.unfinished);
        if stack.len() == start {
            return Ok(List::EMPTY);
        }
        let list = self.ast.list(&stack[start..]);
        stack.truncate(start);
        Ok(list)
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

    /// After an error: skips past the next `;` or braced group, or up to a closing brace.
    #[cold]
    pub fn recover(&mut self) {
        let mut open_braces = 0usize;
        loop {
            match self.token.kind {
                Kind::End => return,
                Kind::CloseBrace if open_braces == 0 => return,
                Kind::OpenBrace => open_braces += 1,
                Kind::CloseBrace => open_braces -= 1,
                _ => {}
            }
            let skipped = self.advance().kind;
            if open_braces == 0 && matches!(skipped, Kind::Semicolon | Kind::CloseBrace) {
                return;
            }
        }
    }

    #[cold]
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> Reported {
        self.source.report(Diagnostic::error(code, span, message));
        Reported
    }

    #[cold]
    pub fn too_deep(&mut self, span: Span) -> Reported {
        let message = format!("this is past the limit of {} levels of nesting", limits::NESTING);
        self.source.stop(Diagnostic::error(Code::PastLimit, span, message));
        Reported
    }

    #[cold]
    pub fn missing(&mut self, kind: Kind) -> Reported {
        self.unexpected(&format!("'{}'", kind.fixed_spelling()))
    }

    #[cold]
    pub fn unexpected(&mut self, wanted: &str) -> Reported {
        let (span, found) = (self.token.span, self.token.describe(&self.source.names));
        let fault = match self.meaning() {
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
        if self.at(Kind::End) {
            // Every open construct would say the same.
            self.source.stop(fault);
        } else if self.at(Kind::ShiftRight) {
            self.source.report(fault.with_help("write '> >' to close two templates"));
        } else {
            self.source.report(fault);
        }
        Reported
    }
}
