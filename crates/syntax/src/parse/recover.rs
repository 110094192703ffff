//! Going on after a syntax error, so that one mistake gives one message.
//!
//! A failed rule returns `Err` up to the nearest statement, item, condition or signature, which skips to a likely
//! end and leaves an error node. A `;`, `{` or `}` that is plainly missing is taken as if it were there:
//!
//! ```hlsl
//! float f() {
//!     float a = 1           // reported; `float b` starts a declaration, so both are kept
//!     float b = a +* 2;     // reported; skipped to the `;`, and `b` is a lost name
//!     return a + b + c;     // the checker reports `c`, and not `b`
//! float g() { return f(); } // reported; a function starts here, so `f` is closed
//! ```
//!
//! Text that is skipped may have declared something. Its unknown words go into [`Ast::lost_names`], and nobody
//! complains again that one of those is missing. Only a few quick tests here run for a file without errors.

use ferrofx_base::{Code, Diagnostic, Span, limits};

use super::meaning::{Keyword, Meaning, Standing};
use super::parser::{Parsed, Parser, Reported};
use crate::ast::*;
use crate::preprocess::{Kind, Spacing};

/// How many tokens a guess may look ahead.
const HORIZON: usize = 2048;

/// A guess that is wrong fails again within this many tokens, which is not a new error.
const PROBATION: usize = 2;

/// How many of the latest locals an error may have misplaced. The bound keeps each error cheap.
const LOST_LOCALS: usize = 256;

impl Parser<'_> {
    /// Steps over a token that is part of no node.
    fn skip(&mut self) -> Kind {
        if self.at(Kind::Word) && self.meaning() == Meaning::Unknown {
            self.ast.lost_names.insert(self.token.symbol);
        }
        self.advance().kind
    }

    pub fn lose_declarators(&mut self, ty: TypeSpecId, declarators: List<Declarator>) {
        let mut names: Vec<_> = self.ast[declarators].iter().map(|it| it.name.symbol).collect();
        if let TypeSpecKind::Record(record) = self.ast[ty].kind {
            names.extend(self.ast[record].name.map(|name| name.symbol));
        }
        self.ast.lost_names.extend(names);
    }

    fn lose_locals(&mut self) {
        self.ast.lost_names.extend(self.scopes.local_names().take(LOST_LOCALS));
    }

    pub fn error_type(&mut self, span: Span) -> TypeSpecId {
        let (kind, modifiers) = (TypeSpecKind::Error, Modifiers::empty());
        self.ast.type_specs.push(TypeSpec { kind, modifiers, pack_matrix: None, span })
    }

    /// Whether a function's definition starts `ahead` tokens from here: words, parentheses, and a `{` or `:`.
    #[inline(never)]
    pub fn starts_function(&mut self, ahead: usize) -> bool {
        const MOST_WORDS: usize = 8;
        const MOST_PARENTHESES: usize = 3;
        let mut at = ahead;
        while at < ahead + MOST_WORDS && self.look(at).kind == Kind::Word {
            let word = self.look(at).symbol;
            if matches!(self.scopes.meaning(word), Meaning::Keyword(_)) {
                return false;
            }
            at += 1;
        }
        if at < ahead + 2 || self.look(at).kind != Kind::OpenParen {
            return false;
        }
        let mut open = 0;
        for at in at..at + HORIZON {
            match self.look(at).kind {
                Kind::OpenParen if open < MOST_PARENTHESES => open += 1,
                Kind::CloseParen if open > 1 => open -= 1,
                Kind::CloseParen => {
                    return matches!(self.look(at + 1).kind, Kind::OpenBrace | Kind::Colon);
                }
                Kind::OpenParen | Kind::Semicolon | Kind::OpenBrace | Kind::End => break,
                _ => {}
            }
        }
        false
    }

    fn at_item_keyword(&self) -> bool {
        use Keyword::*;
        matches!(
            self.meaning(),
            Meaning::Keyword(CBuffer | TBuffer | Namespace | Technique(_) | FxGroup)
        )
    }

    /// Whether only a statement or a declaration can start here.
    pub fn starts_statement(&mut self) -> bool {
        use Keyword::*;
        let next = self.peek(1);
        match self.meaning() {
            Meaning::Keyword(
                If | For | While | Do | Switch | Case | Default | Break | Continue | Discard
                | Return | Typedef,
            ) => true,
            _ if self.at_item_keyword() => true,
            _ => matches!(next.kind, Kind::Word | Kind::Less) && self.starts_type(self.token, next),
        }
    }

    fn starts_line(&self) -> bool {
        self.token.spacing == Spacing::NewLine
    }

    /// How far ahead a `}` closes a brace that is not opened from here on, if one does before the next function.
    fn unmatched_brace(&mut self) -> Option<usize> {
        let mut open = 0usize;
        for at in 0..HORIZON {
            match self.look(at).kind {
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace if open == 0 => return Some(at),
                Kind::CloseBrace => open -= 1,
                Kind::Word if open == 0 && self.starts_function(at) => break,
                Kind::End => break,
                _ => {}
            }
        }
        None
    }

    /// Skips past a `)` that closes nothing, if one comes before the next `;` or brace.
    fn skip_unmatched_parenthesis(&mut self) -> bool {
        let mut open = 0usize;
        for at in 0..HORIZON {
            match self.look(at).kind {
                Kind::OpenParen => open += 1,
                Kind::CloseParen if open > 0 => open -= 1,
                Kind::CloseParen => {
                    self.skip_through(at);
                    return true;
                }
                Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace | Kind::End => break,
                _ => {}
            }
        }
        false
    }

    fn skip_through(&mut self, ahead: usize) {
        for _ in 0..=ahead {
            self.skip();
        }
    }

    /// Skips the rest of the statement or item that began at the position `start`: past its `;` or its braces, or
    /// up to a `}` or to what starts another.
    #[cold]
    pub fn recover(&mut self, start: usize) {
        self.recoveries += 1;
        if self.recoveries > limits::RECOVERIES {
            return self.give_up();
        }
        let (mut braces, mut parentheses) = (0usize, 0usize);
        loop {
            match self.token.kind {
                Kind::End => return,
                Kind::CloseBrace if braces == 0 => return,
                Kind::OpenBrace => braces += 1,
                Kind::CloseBrace => braces -= 1,
                Kind::OpenParen => parentheses += 1,
                Kind::CloseParen => parentheses = parentheses.saturating_sub(1),
                Kind::Less
                    if self.peek(1).kind == Kind::Word && self.peek(2).kind == Kind::Word =>
                {
                    self.skip_annotations();
                    continue;
                }
                Kind::Word if self.position() > start => {
                    let is_outside = braces == 0 && parentheses == 0;
                    if is_outside && self.starts_line() && self.starts_statement()
                        || self.starts_function(0) && (braces == 0 || self.is_unindented())
                    {
                        return;
                    }
                }
                _ => {}
            }
            let skipped = self.skip();
            let is_end = matches!(skipped, Kind::Semicolon | Kind::CloseBrace) && braces == 0;
            if is_end && !self.at_keyword(Keyword::Else) && !self.skip_unmatched_parenthesis() {
                self.eat(Kind::Semicolon);
                return;
            }
        }
    }

    fn is_unindented(&self) -> bool {
        self.starts_line() && self.source.column(self.token.span) == Some(1)
    }

    #[cold]
    pub fn recover_statement(&mut self, start: usize, span: Span) -> StmtId {
        self.keep_fragment(span);
        if self.position() == start && self.at_item_keyword() {
            self.close_block();
        }
        self.recover(start);
        self.ast.stmts.push(Stmt { kind: StmtKind::Error, attributes: List::EMPTY, span })
    }

    /// At the top of the file, a `}` that closes nothing means that a function ended too early. The statements up
    /// to it are skipped, and the declarations since that function were its locals.
    #[cold]
    pub fn recover_top_level(&mut self, start: usize) {
        let Some(distance) = self.unmatched_brace() else { return self.recover(start) };
        self.skip_through(distance);
        self.be_quiet_for(0);
        let items = Item::stack(&mut self.unfinished);
        let cached = |id| self.source.cache.as_deref().map(|cache| cache.items[id]);
        let is_function = |item: &Item| match *item {
            Item::Cached { id, .. } => cached(id).is_some_and(|it| it.is_function),
            _ => matches!(item, Item::Function(_)),
        };
        let is_variable =
            |item: &Item| matches!(item, Item::Decl(_) | Item::Cached { .. }) && !is_function(item);
        let last = items.iter().rposition(|item| !is_variable(item));
        if let Some(last) = last.filter(|&last| is_function(&items[last])) {
            for item in Item::stack(&mut self.unfinished).split_off(last + 1) {
                match (item, self.source.cache.as_deref()) {
                    (Item::Decl(decl), _) => {
                        self.lose_declarators(self.ast[decl].ty, self.ast[decl].declarators);
                    }
                    (Item::Cached { id, .. }, Some(cache)) => {
                        self.ast.lost_names.insert(cache.items[id].name);
                    }
                    _ => {}
                }
            }
        }
    }

    /// Ends the innermost block, before something that cannot stand in one. What it declared may have been meant
    /// for the file.
    #[cold]
    pub fn close_block(&mut self) -> Reported {
        self.missing(Kind::CloseBrace);
        self.lose_locals();
        self.insert(Kind::CloseBrace);
        Reported
    }

    /// Reports a missing `;`, and goes on as if it were there if something new starts here.
    #[cold]
    pub fn missing_semicolon(&mut self) -> Parsed<()> {
        self.missing(Kind::Semicolon);
        // Then it is a `(` that is missing.
        if self.skip_unmatched_parenthesis() {
            return Err(Reported);
        }
        let starts_anew =
            self.starts_line() && matches!(self.token.kind, Kind::Word | Kind::OpenBracket);
        if !(starts_anew || self.at(Kind::CloseBrace) || self.starts_statement()) {
            return Err(Reported);
        }
        self.be_quiet_for(PROBATION);
        Ok(())
    }

    /// Whether what follows the `}` of a record is no variable of that type.
    #[inline]
    pub fn ends_at_record(&self) -> bool {
        !self.at(Kind::Word) || !self.meaning().can_be_name() || self.peek(1).kind == Kind::Word
    }

    #[cold]
    pub fn missing_semicolon_after_record(&mut self) {
        // FXC takes the next type's name for a variable's.
        let is_type =
            matches!(self.meaning(), Meaning::UserType | Meaning::Builtin(_, Standing::Global));
        let code =
            if is_type && self.scopes.is_global() { Code::Redefinition } else { Code::Syntax };
        let message = "syntax error: expected ';' after the '}' of this type";
        self.syntax_error(Diagnostic::error(code, self.previous, message));
    }

    /// Reports a missing `{`. Returns whether a body follows all the same, and then supplies the brace.
    #[cold]
    pub fn missing_body(&mut self) -> bool {
        self.missing(Kind::OpenBrace);
        let has_body = (self.starts_line() || self.starts_statement())
            && self.at(Kind::Word)
            && self.unmatched_brace().is_some();
        if has_body {
            self.insert(Kind::OpenBrace);
        }
        has_body
    }

    /// Skips up to a function's body, or past the end of a prototype.
    #[cold]
    pub fn skip_signature(&mut self) {
        self.lose_locals();
        while !matches!(self.token.kind, Kind::OpenBrace | Kind::CloseBrace | Kind::End)
            && !matches!(self.meaning(), Meaning::Keyword(Keyword::Record(_)))
            && !self.at_item_keyword()
            && !self.starts_function(0)
        {
            if self.skip() == Kind::CloseParen && self.eat(Kind::Semicolon) {
                return;
            }
        }
    }

    /// Skips the rest of the parentheses of an `if`, `switch` or loop, which may have so many `;`s, and stands for
    /// their expression.
    #[cold]
    pub fn skip_header(&mut self, start: Span, mut semicolons: usize) -> Parsed<ExprId> {
        self.keep_fragment(start);
        let mut open = 0usize;
        loop {
            let kind = self.token.kind;
            match kind {
                Kind::End | Kind::CloseBrace => return Err(Reported),
                Kind::OpenBrace => break,
                Kind::Semicolon if semicolons == 0 => break,
                Kind::Semicolon => semicolons -= 1,
                Kind::Word if self.starts_line() && self.starts_statement() => break,
                Kind::OpenParen => open += 1,
                Kind::CloseParen if open > 0 => open -= 1,
                Kind::CloseParen if self.peek(1).kind == Kind::Word => {
                    self.advance();
                    break;
                }
                _ => {}
            }
            self.skip();
        }
        self.be_quiet_for(PROBATION);
        Ok(self.node(ExprKind::Error, start))
    }

    /// Skips past the `}` of a list of values, or up to a `;`.
    #[cold]
    pub fn skip_initializer(&mut self) -> Reported {
        let mut open = 1usize;
        while open > 0 && !matches!(self.token.kind, Kind::Semicolon | Kind::End) {
            match self.skip() {
                Kind::OpenBrace => open += 1,
                Kind::CloseBrace => open -= 1,
                _ => {}
            }
        }
        Reported
    }

    /// Skips past the `>` of annotations, or up to what cannot be among them.
    #[cold]
    pub fn skip_annotations(&mut self) {
        let mut previous = Kind::Semicolon;
        self.lose_locals();
        loop {
            let opens_block = self.at(Kind::OpenBrace) && previous != Kind::Equal;
            let closes_block = self.at(Kind::CloseBrace) && previous == Kind::Semicolon;
            if opens_block || closes_block || self.at(Kind::End) || self.starts_function(0) {
                return;
            }
            previous = self.skip();
            if previous == Kind::Greater && !self.at(Kind::Word) {
                return;
            }
        }
    }

    /// A word that names no type, where one must stand. Before a name it is taken for a type, and reported once.
    #[cold]
    pub fn unknown_type(&mut self) -> Parsed<TypeSpecKind> {
        if !self.at(Kind::Word) || !self.meaning().can_be_name() {
            return Err(self.unexpected("a type"));
        }
        let is_value = self.meaning() == Meaning::Value;
        if is_value || self.ast.lost_names.insert(self.token.symbol) {
            let name = self.token.describe(&self.source.names);
            let message = format!("unrecognized identifier {name}: no type has this name");
            self.syntax_error(Diagnostic::error(Code::Syntax, self.token.span, message));
        }
        let next = self.peek(1);
        let is_name = matches!(self.scopes.meaning(next.symbol), Meaning::Unknown | Meaning::Value);
        if is_value || next.kind != Kind::Word || !is_name {
            return Err(Reported);
        }
        self.be_quiet_for(PROBATION);
        self.advance();
        Ok(TypeSpecKind::Error)
    }
}
