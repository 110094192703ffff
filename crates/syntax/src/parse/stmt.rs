//! Statements.

use super::item::OF_VARIABLES;
use super::meaning::{Keyword, Meaning};
use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use super::scopes::Container;
use crate::ast::*;
use crate::preprocess::Kind;

impl Parser<'_> {
    pub fn block(&mut self, attributes: List<Attribute>) -> Parsed<StmtId> {
        let span = self.token.span;
        self.expect(Kind::OpenBrace)?;
        let body = self.scoped(|this| this.statements(|_| false))?;
        self.note_braces(span);
        // Only the end of the file can stand here instead, and the statements are still worth checking.
        let _ = self.expect(Kind::CloseBrace);
        Ok(self.ast.stmts.push(Stmt { kind: StmtKind::Block(body), attributes, span }))
    }

    /// Statements up to a closing brace, or a token that `ends` them.
    #[inline]
    fn statements(&mut self, ends: impl Fn(&Self) -> bool) -> Parsed<List<StmtId>> {
        self.collect(|this| {
            let is_over = matches!(this.token.kind, Kind::CloseBrace | Kind::End) || ends(this);
            Ok((!is_over).then(|| this.statement_or_error()))
        })
    }

    #[inline]
    fn statement_or_error(&mut self) -> StmtId {
        let (start, span) = (self.position(), self.token.span);
        self.nested(Self::statement).unwrap_or_else(|_| self.recover_statement(start, span))
    }

    /// The body of a branch or loop. With its braces, it counts as one level.
    fn body(&mut self) -> Parsed<StmtId> {
        if self.at(Kind::OpenBrace) {
            self.block(List::EMPTY)
        } else if !self.dialect.is_fxc() && self.at_label() {
            self.nested(Self::labelled_body)
        } else {
            Ok(self.statement_or_error())
        }
    }

    /// Labels and one statement, as a block.
    #[cold]
    fn labelled_body(&mut self) -> Parsed<StmtId> {
        let (span, label) = (self.token.span, self.statement()?);
        let rest = self.body()?;
        let kind = StmtKind::Block(self.ast.list(&[label, rest]));
        Ok(self.ast.stmts.push(Stmt { kind, attributes: List::EMPTY, span }))
    }

    fn statement(&mut self) -> Parsed<StmtId> {
        let mut attributes = self.attributes()?;
        if self.at(Kind::OpenBrace) {
            return self.block(attributes);
        }
        let span = self.token.span;
        let kind = match self.meaning() {
            Meaning::Keyword(Keyword::If) => self.if_chain(attributes),
            Meaning::Keyword(Keyword::For) => self.for_loop(),
            Meaning::Keyword(Keyword::While) => self.while_loop(),
            Meaning::Keyword(Keyword::Do) => self.do_loop(),
            Meaning::Keyword(Keyword::Switch) => self.switch(),
            Meaning::Keyword(Keyword::Break) => self.jump(StmtKind::Break),
            Meaning::Keyword(Keyword::Continue) => self.jump(StmtKind::Continue),
            Meaning::Keyword(Keyword::Discard) => self.jump(StmtKind::Discard),
            Meaning::Keyword(Keyword::Return) => {
                self.advance();
                self.last_expression().map(StmtKind::Return)
            }
            Meaning::Keyword(Keyword::Typedef) => self.typedef().map(StmtKind::Decl),
            Meaning::Keyword(Keyword::Using) if self.peek(2).kind == Kind::Equal => {
                self.alias().map(StmtKind::Decl)
            }
            Meaning::Keyword(Keyword::Namespace)
                if !self.dialect.is_fxc() && self.peek(2).kind == Kind::Equal =>
            {
                self.directive().map(StmtKind::Directive)
            }
            Meaning::Keyword(Keyword::Using | Keyword::StaticAssert) => {
                self.directive().map(StmtKind::Directive)
            }
            Meaning::Keyword(Keyword::Case | Keyword::Default) if !self.dialect.is_fxc() => {
                self.inner_label()
            }
            _ => self.simple_statement(),
        }?;
        if let StmtKind::Decl(decl) = kind
            && !self.dialect.is_fxc()
        {
            self.ast.decls[decl].attributes = std::mem::take(&mut attributes);
        }
        Ok(self.ast.stmts.push(Stmt { kind, attributes, span }))
    }

    /// A declaration, an expression or nothing, and its `;`.
    fn simple_statement(&mut self) -> Parsed<StmtKind> {
        let next = self.peek(1);
        let is_declaration = match next.kind {
            _ if self.may_be_newer_path() && !matches!(self.meaning(), Meaning::Builtin(..)) => {
                self.at_newer_declaration()
            }
            Kind::Colon | Kind::OpenParen => {
                matches!(self.meaning(), Meaning::Keyword(Keyword::Enum | Keyword::Decltype))
            }
            // With an unknown type too, which gives the better message.
            Kind::Word => {
                self.at(Kind::Word) && !matches!(self.meaning(), Meaning::Keyword(Keyword::Compile))
            }
            Kind::Less | Kind::OpenBrace | Kind::Semicolon => self.starts_type(self.token, next),
            _ => false,
        };
        if is_declaration {
            if matches!(self.peek(2).kind, Kind::OpenParen | Kind::Word) && self.starts_function(0)
            {
                return Err(self.close_block());
            }
            let ty = self.type_spec(OF_VARIABLES)?;
            if !self.dialect.is_fxc() && self.at(Kind::Word) && self.peek(1).kind == Kind::OpenParen
            {
                return self.local_prototype(ty);
            }
            if !self.dialect.is_fxc() && self.is_effect_object(ty) {
                return self.skip_declarators().map(|()| StmtKind::Empty);
            }
            if next.kind != Kind::Less || !self.at(Kind::OpenParen) {
                return self.declarators(ty, Container::Block).map(StmtKind::Decl);
            }
            let expression = self.expression_from_constructor(ty)?;
            return self.semicolon().map(|()| StmtKind::Expr(expression));
        }
        Ok(self.last_expression()?.map_or(StmtKind::Empty, StmtKind::Expr))
    }

    #[inline(never)]
    fn at_newer_declaration(&mut self) -> bool {
        let name = self.scan_path();
        match name.meaning {
            Meaning::Keyword(Keyword::Operator) => false,
            Meaning::Keyword(_) | Meaning::Modifier(_) => true,
            _ => self.look(name.end).kind == Kind::Word,
        }
    }

    /// An expression or nothing, and the `;` that ends its statement.
    fn last_expression(&mut self) -> Parsed<Option<ExprId>> {
        let expression =
            (!self.at(Kind::Semicolon)).then(|| self.expression(Precedence::Comma)).transpose()?;
        self.semicolon().map(|()| expression)
    }

    fn optional_expression(&mut self, close: Kind) -> Parsed<Option<ExprId>> {
        let expression =
            (!self.at(close)).then(|| self.expression(Precedence::Comma)).transpose()?;
        self.expect(close)?;
        Ok(expression)
    }

    fn jump(&mut self, kind: StmtKind) -> Parsed<StmtKind> {
        self.advance();
        self.semicolon().map(|()| kind)
    }

    /// The current keyword, then an expression in parentheses.
    fn keyword_and_condition(&mut self) -> Parsed<ExprId> {
        let start = self.advance().span;
        let condition = self.expect(Kind::OpenParen).and_then(|()| self.condition());
        match condition {
            Ok(condition) if self.expect(Kind::CloseParen).is_ok() => Ok(condition),
            _ => self.skip_header(start, 0),
        }
    }

    #[inline(never)]
    fn if_chain(&mut self, attributes: List<Attribute>) -> Parsed<StmtKind> {
        let (mut next_arm, mut otherwise) = (Some(attributes), None);
        let arms = self.collect(|this| {
            let Some(attributes) = next_arm.take() else { return Ok(None) };
            let span = this.token.span;
            let (condition, body) = (this.keyword_and_condition()?, this.body()?);
            if this.eat_keyword(Keyword::Else) {
                let attributes = this.attributes()?;
                if this.at_keyword(Keyword::If) {
                    next_arm = Some(attributes);
                } else {
                    otherwise = Some(this.attributed_body(attributes)?);
                }
            }
            Ok(Some(IfArm { attributes, condition, body, span }))
        })?;
        Ok(StmtKind::If { arms, otherwise })
    }

    fn attributed_body(&mut self, attributes: List<Attribute>) -> Parsed<StmtId> {
        let body = self.body()?;
        self.ast.stmts[body].attributes = attributes;
        Ok(body)
    }

    /// The loop's variables belong to the scope around it, as in FXC.
    #[inline(never)]
    fn for_loop(&mut self) -> Parsed<StmtKind> {
        let (start, mut init) = (self.advance().span, None);
        let (condition, step) = match self.for_header(&mut init) {
            Ok(rest) => rest,
            Err(_) => (Some(self.skip_header(start, 2)?), None),
        };
        Ok(StmtKind::For { init, condition, step, body: self.body()? })
    }

    /// Returns the condition and the step. The first clause is kept even if they have an error.
    fn for_header(
        &mut self,
        init: &mut Option<StmtId>,
    ) -> Parsed<(Option<ExprId>, Option<ExprId>)> {
        self.expect(Kind::OpenParen)?;
        let span = self.token.span;
        *init = match self.simple_statement()? {
            StmtKind::Empty => None,
            kind => Some(self.ast.stmts.push(Stmt { kind, attributes: List::EMPTY, span })),
        };
        let condition = (!self.at(Kind::Semicolon)).then(|| self.condition()).transpose()?;
        self.expect(Kind::Semicolon)?;
        Ok((condition, self.optional_expression(Kind::CloseParen)?))
    }

    fn while_loop(&mut self) -> Parsed<StmtKind> {
        Ok(StmtKind::While { condition: self.keyword_and_condition()?, body: self.body()? })
    }

    fn do_loop(&mut self) -> Parsed<StmtKind> {
        self.advance();
        let body = self.body()?;
        if !self.at_keyword(Keyword::While) {
            return Err(self.unexpected("'while'"));
        }
        let condition = self.keyword_and_condition()?;
        self.semicolon()?;
        Ok(StmtKind::DoWhile { body, condition })
    }

    #[inline(never)]
    fn switch(&mut self) -> Parsed<StmtKind> {
        let selector = self.keyword_and_condition()?;
        if !self.at(Kind::OpenBrace) && !self.dialect.is_fxc() {
            return self.nested(|this| this.switch_without_braces(selector));
        }
        self.open_body()?;
        let mut unreached = List::EMPTY;
        if !self.at_label() {
            if self.dialect.is_fxc() {
                self.unexpected("'case' or 'default'");
            }
            let statements = self.statements(Self::at_label)?;
            unreached = if self.dialect.is_fxc() { unreached } else { statements };
        }
        let read = |this: &mut Self| this.scoped(|this| this.until(Kind::CloseBrace, Self::case));
        let cases = self.nested_by(usize::from(!self.dialect.is_fxc()), read)?;
        Ok(StmtKind::Switch { selector, unreached, cases })
    }

    /// Any number of labels, and one statement.
    #[cold]
    fn switch_without_braces(&mut self, selector: ExprId) -> Parsed<StmtKind> {
        let mut cases = Vec::new();
        while self.at_label() {
            let span = self.token.span;
            cases.push(Case { value: self.label()?, body: List::EMPTY, span });
        }
        let (statement, mut unreached) = (self.statement_or_error(), List::EMPTY);
        *cases.last_mut().map_or(&mut unreached, |last| &mut last.body) =
            self.ast.list(&[statement]);
        Ok(StmtKind::Switch { selector, unreached, cases: self.ast.list(&cases) })
    }

    fn at_label(&self) -> bool {
        matches!(self.meaning(), Meaning::Keyword(Keyword::Case | Keyword::Default))
    }

    #[inline(never)]
    fn inner_label(&mut self) -> Parsed<StmtKind> {
        self.label().map(StmtKind::Label)
    }

    /// `case value:` or `default:`, in a newer dialect.
    fn label(&mut self) -> Parsed<Option<ExprId>> {
        let has_value = self.at_keyword(Keyword::Case);
        self.advance();
        let value = has_value.then(|| self.expression(Precedence::Conditional)).transpose()?;
        self.expect(Kind::Colon).map(|()| value)
    }

    fn case(&mut self) -> Parsed<Case> {
        if !self.at_label() {
            return Err(self.missing(Kind::CloseBrace));
        }
        let has_value = self.at_keyword(Keyword::Case);
        let span = self.advance().span;
        let (start, value) =
            (self.position(), has_value.then(|| self.expression(Precedence::Assignment)));
        let mut value =
            value.map(|value| value.unwrap_or_else(|_| self.node(ExprKind::Error, span)));
        if self.expect(Kind::Colon).is_err() {
            value = Some(self.node(ExprKind::Error, span));
            self.recover(start);
        } else if self.at(Kind::CloseBrace) {
            self.unexpected("a statement after the last label");
        }
        Ok(Case { value, body: self.statements(Self::at_label)?, span })
    }
}
