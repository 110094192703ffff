//! The syntax of effects: techniques, passes, states, and shaders as values.

use super::meaning::{Builtin, Keyword, Meaning};
use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use crate::ast::*;
use crate::preprocess::{Kind, Spacing};

impl Parser<'_> {
    #[inline(never)]
    pub fn group(&mut self) -> Parsed<Item> {
        self.advance();
        let (name, annotations) = (self.name()?, self.annotations()?);
        Ok(Item::Group { name, annotations, techniques: self.braced(Self::technique)? })
    }

    #[inline(never)]
    pub fn technique(&mut self) -> Parsed<Technique> {
        let Meaning::Keyword(Keyword::Technique(kind)) = self.meaning() else {
            return Err(self.unexpected("a technique"));
        };
        let span = self.advance().span;
        let (name, annotations) = (self.optional_name()?, self.annotations()?);
        Ok(Technique { kind, name, annotations, passes: self.braced(Self::pass)?, span })
    }

    fn pass(&mut self) -> Parsed<Pass> {
        let span = self.token.span;
        if !self.eat_keyword(Keyword::Pass) {
            return Err(self.unexpected("'pass'"));
        }
        let (name, annotations) = (self.optional_name()?, self.annotations()?);
        Ok(Pass { name, annotations, states: self.braced(Self::state)?, span })
    }

    /// What `read` gives, any number of times, between braces. It goes on after an error.
    fn braced<T: Pooled>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<List<T>> {
        self.expect(Kind::OpenBrace)?;
        let list = self.collect(|this| {
            while !matches!(this.token.kind, Kind::CloseBrace | Kind::End) {
                let start = this.position();
                match this.nested(read) {
                    Ok(item) => return Ok(Some(item)),
                    Err(_) => this.recover(start),
                }
            }
            Ok(None)
        })?;
        self.expect(Kind::CloseBrace)?;
        Ok(list)
    }

    fn state(&mut self) -> Parsed<StateAssignment> {
        if matches!(self.peek(1).kind, Kind::Word | Kind::Less)
            && (self.starts_statement() || self.at_keyword(Keyword::Pass))
        {
            return Err(self.close_block());
        }
        let (name, mut index) = (self.word()?, None);
        if self.eat(Kind::OpenBracket) {
            index = Some(self.expression(Precedence::Assignment)?);
            self.expect(Kind::CloseBracket)?;
        }
        let value = if self.at(Kind::OpenParen) {
            self.state_arguments()?
        } else {
            self.expect(Kind::Equal)?;
            self.state_value()?
        };
        self.semicolon()?;
        Ok(StateAssignment { name, index, value })
    }

    fn state_arguments(&mut self) -> Parsed<StateValue> {
        self.advance();
        let arguments = match self.at(Kind::CloseParen) {
            true => List::EMPTY,
            false => self.separated(|this| this.expression(Precedence::Assignment))?,
        };
        self.expect(Kind::CloseParen)?;
        Ok(StateValue::Call(arguments))
    }

    fn state_value(&mut self) -> Parsed<StateValue> {
        let is_literal = matches!(
            self.meaning(),
            Meaning::Keyword(Keyword::True | Keyword::False | Keyword::Null)
        );
        let is_lone_word =
            self.peek(1).kind == Kind::Semicolon && self.meaning() != Meaning::Qualified;
        match self.token.kind {
            Kind::Word
                if is_lone_word
                    && matches!(self.meaning(), Meaning::Builtin(Builtin::Scalar(_), _)) =>
            {
                Err(self.unexpected("a state's value"))
            }
            Kind::Word if is_lone_word && !is_literal => {
                let word = self.word()?;
                Ok(StateValue::Plain(self.node(ExprKind::Name(word.symbol), word.span)))
            }
            Kind::Less => {
                self.advance();
                let value = self.expression(Precedence::Sum)?;
                self.expect(Kind::Greater)?;
                Ok(StateValue::Bracketed(value))
            }
            Kind::OpenParen => self.expression(Precedence::Comma).map(StateValue::Bracketed),
            _ => self.initializer().map(StateValue::Plain),
        }
    }

    /// The braces after a state object's name: one block, or a list of them for an array.
    #[inline(never)]
    pub fn bare_state_blocks(&mut self) -> Parsed<ExprId> {
        if self.peek(1).kind != Kind::OpenBrace {
            return self.bare_state_block();
        }
        let start = self.advance().span;
        let blocks = self.separated(Self::bare_state_block)?;
        self.expect(Kind::CloseBrace)?;
        Ok(self.node(ExprKind::InitList(blocks), start))
    }

    fn bare_state_block(&mut self) -> Parsed<ExprId> {
        let start = self.token.span;
        let states = self.braced(Self::state)?;
        Ok(self.node(ExprKind::StateBlock(StateBlockKind::Bare, states), start))
    }

    /// An operand that starts with the current token, which is `keyword`.
    #[inline(never)]
    pub fn effect_operand(&mut self, keyword: Keyword) -> Parsed<ExprKind> {
        let kind = match keyword {
            Keyword::Compile => return self.compile(false),
            Keyword::CompileFragment => return self.compile(true),
            Keyword::Asm => return self.assembly(false),
            Keyword::AsmFragment => return self.assembly(true),
            Keyword::Decl => return self.declared_assembly(),
            Keyword::SamplerState => StateBlockKind::SamplerState,
            Keyword::StateBlockState => StateBlockKind::StateBlockState,
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(ExprKind::StateBlock(kind, self.braced(Self::state)?))
    }

    fn compile(&mut self, is_fragment: bool) -> Parsed<ExprKind> {
        self.advance();
        let profile = self.name()?;
        let start = self.token.span;
        let name = self.qualified()?;
        let callee = self.node(name, start);
        let call = self.call(callee)?;
        Ok(ExprKind::Compile { profile, call: self.node(call, start), is_fragment })
    }

    /// Direct3D 8's `decl { ... } asm { ... }`. The vertex declaration has no effect.
    fn declared_assembly(&mut self) -> Parsed<ExprKind> {
        self.block_text(false)?;
        match self.meaning() {
            Meaning::Keyword(Keyword::Asm) => self.assembly(false),
            _ => Ok(ExprKind::Null),
        }
    }

    fn assembly(&mut self, is_fragment: bool) -> Parsed<ExprKind> {
        let text = self.block_text(true)?;
        Ok(ExprKind::Asm { text: self.intern(&text), is_fragment })
    }

    /// What stands between the braces after the current keyword. In assembly, `;` starts a comment.
    fn block_text(&mut self, has_comments: bool) -> Parsed<Vec<u8>> {
        self.advance();
        self.expect(Kind::OpenBrace)?;
        let (mut text, mut open_braces) = (Vec::new(), 0usize);
        let mut is_comment = false;
        loop {
            is_comment &= self.token.spacing != Spacing::NewLine;
            match self.token.kind {
                Kind::End => return Err(self.missing(Kind::CloseBrace)),
                _ if is_comment => {}
                Kind::Semicolon => is_comment = has_comments,
                Kind::CloseBrace if open_braces == 0 => break,
                Kind::OpenBrace => open_braces += 1,
                Kind::CloseBrace => open_braces -= 1,
                _ => {}
            }
            self.advance().append_spaced(&self.source.names, &mut text);
            self.source.check_length(&text);
        }
        self.advance();
        Ok(text)
    }
}
