//! `[name(arguments)]` and `[[scope::name(arguments)]]`.

use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use crate::ast::*;
use crate::preprocess::Kind;

impl Parser<'_> {
    #[inline]
    pub fn attributes(&mut self) -> Parsed<List<Attribute>> {
        if !self.at(Kind::OpenBracket) {
            return Ok(List::EMPTY);
        }
        self.attribute_list()
    }

    /// Those in a place where FXC's dialect has none.
    #[inline]
    pub fn newer_attributes(&mut self) -> Parsed<List<Attribute>> {
        if self.dialect.is_fxc() { Ok(List::EMPTY) } else { self.attributes() }
    }

    #[inline(never)]
    fn attribute_list(&mut self) -> Parsed<List<Attribute>> {
        // How many brackets are open.
        let mut open = 0;
        self.collect(|this| {
            if open == 0 {
                if !this.eat(Kind::OpenBracket) {
                    return Ok(None);
                }
                open = 1 + usize::from(!this.dialect.is_fxc() && this.eat(Kind::OpenBracket));
            }
            let attribute = this.attribute()?;
            if open == 1 || !this.eat(Kind::Comma) {
                (0..std::mem::take(&mut open)).try_for_each(|_| this.expect(Kind::CloseBracket))?;
            }
            Ok(Some(attribute))
        })
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        let name = if self.dialect.is_fxc() { self.name()? } else { self.scoped_word()? };
        let mut attribute = Attribute { name, arguments: List::EMPTY };
        if self.eat(Kind::OpenParen) {
            if self.dialect.is_fxc() || !self.at(Kind::CloseParen) {
                attribute.arguments =
                    self.separated(|this| this.expression(Precedence::Assignment))?;
            }
            self.expect(Kind::CloseParen)?;
        }
        Ok(attribute)
    }

    /// `name`, or `scope::name` as one symbol.
    fn scoped_word(&mut self) -> Parsed<Ident> {
        let first = self.word()?;
        if !self.eat(Kind::ColonColon) {
            return Ok(first);
        }
        let last = self.word()?;
        let text = [self.spelling(first.symbol), b"::", self.spelling(last.symbol)].concat();
        Ok(Ident { symbol: self.intern(&text), span: first.span.to(last.span) })
    }
}
