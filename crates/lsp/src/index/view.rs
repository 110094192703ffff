//! One file of a source, and what the tokens before a word say about its role.

use std::ops::Range;
use std::sync::Arc;

use super::macros::Define;
use super::places::Inclusion;
use super::{Index, definitions};
use crate::text::Text;
use crate::text::tokens::{Kind, Tokens};

/// How many tokens a search backwards may look at.
const HORIZON: usize = 4096;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub index: &'a Index,
    pub inclusion: &'a Inclusion,
    pub text: &'a Arc<Text>,
    pub tokens: &'a Tokens,
}

/// What a word can be, by its place alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// After the `.` that is this token.
    Member(usize),
    /// After the `::` that is this token.
    Scoped(usize),
    Semantic,
    Attribute,
    /// Just after a `#`.
    Directive,
    /// In a condition, or after `#define` or `#undef`.
    Macro,
    /// A register, or a word of a `#pragma` or an `#error`.
    Other,
}

impl<'a> View<'a> {
    pub fn word(&self, token: usize) -> &'a str {
        self.text.word(token)
    }

    pub fn start(&self, token: usize) -> usize {
        self.tokens.list[token].start()
    }

    /// Where the compiler has a token.
    pub fn offset(&self, token: usize) -> u32 {
        self.inclusion.offset(self.start(token))
    }

    pub fn inactive_region(&self, byte: usize) -> Option<Range<usize>> {
        let (regions, offset) = (&self.index.source.outline.inactive, self.inclusion.offset(byte));
        let last = regions[..regions.partition_point(|it| it.start <= offset)].last()?;
        self.inclusion.bytes(*last).filter(|_| offset < last.end)
    }

    /// The tokens that the parser would have seen before this byte, the nearest first. In a directive, its own.
    pub fn before(&self, byte: usize) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let (this, own_region) = (*self, self.inactive_region(byte));
        let directive = self.tokens.directive_at(byte);
        let body = |it| Define::of(self.text, it).map_or(it.tokens.start, |it| it.body.start);
        let tokens = (directive.map_or(0, body)..self.tokens.from(byte)).rev();
        let is_seen = move |&token: &usize| {
            directive.is_some()
                || !this.tokens.list[token].is_in_directive
                    && this
                        .inactive_region(this.start(token))
                        .is_none_or(|it| Some(it) == own_region)
        };
        tokens.take(HORIZON).filter(is_seen)
    }

    pub fn previous(&self, token: usize) -> Option<usize> {
        self.before(self.start(token)).next()
    }

    /// As [`Self::before`], without what is within closed brackets. Of those, only the opening one is left.
    pub fn outwards(&self, byte: usize) -> impl Iterator<Item = (usize, Bracket)> + use<'a> {
        let (tokens, mut depth) = (self.tokens, 0usize);
        self.before(byte).filter_map(move |token| match (tokens.list[token].kind, depth) {
            (Kind::Symbol(b')' | b']' | b'}'), _) => {
                depth += 1;
                None
            }
            (Kind::Symbol(b'(' | b'[' | b'{'), 0) => Some((token, Bracket::Open)),
            (Kind::Symbol(b'(' | b'[' | b'{'), _) => {
                depth -= 1;
                (depth == 0).then_some((token, Bracket::Closed))
            }
            _ => (depth == 0).then_some((token, Bracket::None)),
        })
    }

    /// The bracket that this one closes.
    pub fn opening(&self, close: usize) -> Option<usize> {
        self.outwards(self.start(close)).find(|it| it.1 == Bracket::Open).map(|it| it.0)
    }

    /// The name before the `(` of a call, or before a `::`.
    pub fn callee(&self, open: usize) -> Option<usize> {
        self.name_before(self.start(open))
    }

    /// The word just before a byte, or before the template arguments that end there.
    pub fn name_before(&self, byte: usize) -> Option<usize> {
        let (mut before, mut angles) = (self.before(byte), 0usize);
        before.find_map(|token| match (self.tokens.list[token].kind, angles) {
            (Kind::Word, 0) => Some(Some(token)),
            (Kind::Symbol(b'>'), _) => {
                angles += 1;
                None
            }
            (Kind::Symbol(b'<'), 1..) => {
                angles -= 1;
                None
            }
            (Kind::Word | Kind::Number | Kind::Scope | Kind::Symbol(b','), 1..) => None,
            _ => Some(None),
        })?
    }

    /// The role of a word that starts at this byte, or would.
    pub fn role(&self, byte: usize) -> Role {
        if let Some(directive) = self.tokens.directive_at(byte) {
            match (
                self.tokens.from(byte) - directive.tokens.start,
                self.word(directive.tokens.start + 1),
            ) {
                (1, _) => return Role::Directive,
                (2, "define" | "include") | (_, "if" | "ifdef" | "ifndef" | "elif" | "undef") => {
                    return Role::Macro;
                }
                (_, "define") => {}
                _ => return Role::Other,
            }
        }
        let Some(last) = self.before(byte).next() else { return Role::Plain };
        let second = self.previous(last);
        match self.tokens.list[last].kind {
            Kind::Symbol(b'.') if second.is_some_and(|it| self.is_register(self.start(it))) => {
                Role::Other
            }
            Kind::Symbol(b'.') => Role::Member(last),
            Kind::Scope if second.is_some_and(|it| self.starts_attribute(self.start(it))) => {
                Role::Attribute
            }
            Kind::Scope => Role::Scoped(last),
            Kind::Symbol(b':') if self.is_in_declarator(last) => Role::Semantic,
            Kind::Symbol(b'[') if self.starts_attribute(byte) => Role::Attribute,
            Kind::Symbol(b'(' | b',') if self.is_register(byte) => Role::Other,
            _ => Role::Plain,
        }
    }

    fn is_register(&self, byte: usize) -> bool {
        let open = self.outwards(byte).take(6).find(|it| it.1 == Bracket::Open);
        let name = open.and_then(|it| self.previous(it.0));
        name.is_some_and(|it| matches!(self.word(it), "register" | "packoffset"))
    }

    /// Whether a `:` is neither an operator, nor a label's, nor that of a record's bases.
    fn is_in_declarator(&self, colon: usize) -> bool {
        let words = self.outwards(self.start(colon)).take_while(|it| it.1 != Bracket::Open);
        let mut words =
            words.map(|it| self.word(it.0)).take_while(|it| !matches!(*it, ";" | "," | "{"));
        !words.any(|it| {
            matches!(it, "?" | "case" | "default" | "struct" | "class" | "enum" | "interface")
        })
    }

    /// Whether a `[` comes just before, which is no index.
    fn starts_attribute(&self, byte: usize) -> bool {
        let mut open = self.before(byte).next().filter(|&it| self.tokens.is(it, b'['));
        while let Some(bracket) = open {
            let Some(last) = self.previous(bracket) else { return true };
            match self.word(last) {
                "]" => open = self.opening(last),
                ";" | "{" | "}" | "[" | "(" | "," | ":" | "else" => return true,
                _ => {
                    return self.text.line_of(self.start(last))
                        < self.text.line_of(self.start(bracket));
                }
            }
        }
        false
    }

    /// The name of the record whose braces directly hold this token.
    pub fn record_around(&self, token: usize) -> Option<usize> {
        let (open, _) = self.outwards(self.start(token)).find(|it| it.1 == Bracket::Open)?;
        let head = self
            .before(self.start(open))
            .take_while(|&it| !matches!(self.word(it), ";" | "{" | "}" | ")"));
        let keyword = head.take(16).find(|&it| matches!(self.word(it), "struct" | "class"))?;
        self.tokens.is(open, b'{').then_some(keyword + 1)
    }

    /// The word before this one, if that reads as `Type name`.
    pub fn declared_type(&self, token: usize) -> Option<usize> {
        let is_type = |&it: &usize| {
            self.tokens.list[it].kind == Kind::Word
                && !matches!(self.word(it), "return" | "else" | "case" | "do")
        };
        self.previous(token).filter(is_type)
    }

    /// The tokens of the declaration that has this name, with its attributes, its body and its `;`.
    pub fn declaration_around(&self, name: usize, kind: definitions::Kind) -> Range<usize> {
        use definitions::Kind::{Enumerator, Parameter, TemplateParameter};
        let (list, is_listed) =
            (&self.tokens.list, matches!(kind, Enumerator | Parameter | TemplateParameter));
        let is_end = |token: usize| list[token].is(b';') || is_listed && list[token].is(b',');
        let first = self.outwards(self.start(name)).take_while(|&(token, bracket)| {
            bracket != Bracket::Open && !is_end(token) && !list[token].is(b'{')
        });
        let first = first.last().map_or(name, |it| it.0);
        let (mut depth, mut angles, mut has_value) = (0usize, 0usize, false);
        let is_seen = |&it: &usize| {
            !list[it].is_in_directive && self.inactive_region(self.start(it)).is_none()
        };
        let mut last = name;
        for token in (name..list.len()).filter(is_seen) {
            match list[token].kind {
                Kind::Symbol(b'(' | b'[' | b'{') => depth += 1,
                Kind::Symbol(b')' | b']' | b'}') if depth == 0 => break,
                Kind::Symbol(b'}')
                    if depth == 1
                        && !has_value
                        && angles == 0
                        && !self.tokens.is(token + 1, b';') =>
                {
                    return first..token + 1;
                }
                Kind::Symbol(b')' | b']' | b'}') => depth -= 1,
                // An effect's annotations have semicolons of their own.
                Kind::Symbol(b'<') if depth == 0 && !has_value => angles += 1,
                Kind::Symbol(b'>') if depth == 0 && !has_value => angles = angles.saturating_sub(1),
                Kind::Symbol(b'=') if depth == 0 && angles == 0 => has_value = true,
                _ if depth == 0 && angles == 0 && is_end(token) => return first..token + 1,
                _ => {}
            }
            last = token;
        }
        first..last + 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    None,
    /// It opens what the search started in.
    Open,
    /// It opens a group that has been skipped.
    Closed,
}
