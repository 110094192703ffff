//! `#pragma`. As in FXC, a known pragma of the wrong form is passed over without a word.

use std::mem;
use std::sync::Arc;

use ferrofx_base::type_names::Majority;
use ferrofx_base::{Code, Diagnostic, Severity, Span};

use super::lexer::{Lexer, Lines};
use super::token::{Kind, NO_SYMBOL, Token};
use super::{Outcome, Preprocessor, literal};
use crate::ast::{DefPragma, Ident};
use crate::warnings::WarningAction;

const KNOWN: [&[u8]; 5] = [b"pack_matrix", b"warning", b"def", b"message", b"ruledisable"];

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, hash: Token) -> Outcome {
        let name = self.next_in_line();
        if self.is_c && self.c_pragma(name) {
            return Ok(());
        }
        if !KNOWN.contains(&self.names.bytes(name.symbol)) {
            return self.unknown_pragma(name);
        }
        // DXC expands macros in the arguments, and FXC does not.
        let next = || if self.is_c { self.next_expanded(Lines::Stop) } else { self.next_in_line() };
        let line = std::iter::once(name).chain(std::iter::repeat_with(next));
        let tokens: Vec<Token> = line.take_while(|token| token.kind != Kind::EndOfLine).collect();
        let arguments = match &tokens[1..] {
            [
                Token { kind: Kind::OpenParen, .. },
                inner @ ..,
                Token { kind: Kind::CloseParen, .. },
            ] => Some(inner),
            _ => None,
        };
        match (self.names.bytes(name.symbol), arguments) {
            (b"pack_matrix", Some(arguments)) => self.pack_matrix(arguments),
            (b"warning", Some(arguments)) => {
                arguments
                    .split(|token| token.kind == Kind::Semicolon)
                    .for_each(|rule| self.warning(rule));
            }
            (b"def", Some(arguments)) => self.def_pragmas.extend(self.def(arguments)),
            (b"message", Some(arguments)) => {
                self.message(arguments);
                return Ok(());
            }
            _ => return Ok(()),
        }
        if self.keeps_pragmas {
            self.keep_pragma(&tokens, hash.span);
        }
        Ok(())
    }

    /// Obeys a pragma unless it is FXC's too. DXC passes over unknown ones without a word.
    fn c_pragma(&mut self, name: Token) -> bool {
        match self.names.bytes(name.symbol) {
            b"pack_matrix" | b"warning" => return false,
            b"once" => self.include_once(),
            b"dxc" | b"clang" | b"GCC" => {
                self.diagnostic_pragma(name);
                return true;
            }
            b"message" => {
                let line = std::iter::repeat_with(|| self.next_expanded(Lines::Stop));
                let line = line.take_while(|token| token.kind != Kind::EndOfLine);
                let strings: Vec<Token> = line.filter(|token| token.kind == Kind::String).collect();
                self.message(&strings);
            }
            // Another tool may read it in the preprocessed text.
            word if self.keeps_pragmas && name.kind == Kind::Word => {
                let text = [b"#pragma ", word, b" ", self.lexer.rest_of_line()].concat();
                self.skip_line();
                let symbol = self.names.intern(text.trim_ascii_end());
                self.expansions.pending.push(Token::new(Kind::Pragma, symbol, name.span));
                return true;
            }
            _ => drop(self.lexer.rest_of_line()),
        }
        self.skip_line();
        true
    }

    /// `diagnostic push`, `diagnostic ignored "-Wconversion"` and their like, after the compiler's name.
    fn diagnostic_pragma(&mut self, compiler: Token) {
        let line = std::iter::once(compiler).chain(std::iter::repeat_with(|| self.next_in_line()));
        let tokens: Vec<Token> = line.take_while(|token| token.kind != Kind::EndOfLine).collect();
        let words: Vec<&[u8]> = tokens.iter().map(|token| token.spelling(&self.names)).collect();
        let (rules, offset) = (&mut self.warning_rules, compiler.span.start);
        match words[1..] {
            [b"diagnostic", b"push"] => rules.push(),
            [b"diagnostic", b"pop"] => rules.pop(offset),
            [b"diagnostic", verb, [b'"', b'-', b'W', group @ .., b'"']] => {
                let action = match verb {
                    b"ignored" => WarningAction::Disable,
                    b"error" | b"fatal" => WarningAction::Error,
                    _ => WarningAction::Default,
                };
                rules.add_for_group(group, action, offset);
            }
            _ => return,
        }
        if self.keeps_pragmas {
            self.keep_pragma(&tokens, compiler.span);
        }
    }

    /// `_Pragma("text")`, whose string stands at `span`.
    pub(super) fn pragma_operator(&mut self, text: Vec<u8>, span: Span) {
        // The pragma's own messages point into a copy of its text.
        let text: Arc<[u8]> = text.into();
        let base = self.sources.add_included("<_Pragma>".into(), text.clone(), span.start);
        let is_once = text.trim_ascii() == b"once";
        let file = mem::replace(&mut self.lexer, Lexer::new(text, base, true));
        let (pending, rescan) =
            (mem::take(&mut self.expansions.pending), mem::take(&mut self.rescan));
        if !is_once && let Err(error) = self.pragma(Token::new(Kind::Hash, NO_SYMBOL, span)) {
            self.report(error);
        }
        if !self.is_stopped {
            (self.lexer, self.rescan) = (file, rescan);
            let kept = mem::replace(&mut self.expansions.pending, pending);
            self.expansions.pending.extend(kept);
        }
        if is_once {
            self.include_once();
        }
    }

    /// Another tool's pragma may hold any text, so it is not read as tokens.
    fn unknown_pragma(&mut self, name: Token) -> Outcome {
        self.lexer.rest_of_line();
        self.skip_line();
        let message = format!("unknown pragma {} is ignored", self.describe(name));
        let warning = Diagnostic::warning(Code::UnknownPragma, name.span, message);
        match self.names.bytes(name.symbol) {
            _ if name.kind != Kind::Word => Ok(()),
            b"once" => Err(warning.with_help(
                "FXC has no '#pragma once'; guard with '#ifndef', or use `--hlsl 2021`",
            )),
            _ => Err(warning),
        }
    }

    fn keep_pragma(&mut self, tokens: &[Token], span: Span) {
        let mut text = b"#pragma".to_vec();
        for token in tokens {
            let is_bracket = matches!(token.kind, Kind::OpenParen | Kind::CloseParen);
            text.extend((!is_bracket && !text.ends_with(b"(")).then_some(b' '));
            text.extend_from_slice(token.spelling(&self.names));
        }
        self.expansions.pending.push(Token::new(Kind::Pragma, self.names.intern(&text), span));
    }

    fn pack_matrix(&mut self, arguments: &[Token]) {
        self.pack_matrix = match arguments {
            [] => None,
            [word] if word.spelling(&self.names) == b"row_major" => Some(Majority::Row),
            [word] if word.spelling(&self.names) == b"column_major" => Some(Majority::Column),
            _ => return,
        };
    }

    /// One `action: code code`.
    fn warning(&mut self, rule: &[Token]) {
        let [action, Token { kind: Kind::Colon, .. }, codes @ ..] = rule else { return };
        let action = match action.spelling(&self.names) {
            b"disable" => WarningAction::Disable,
            b"error" => WarningAction::Error,
            b"once" => WarningAction::Once,
            b"default" => WarningAction::Default,
            _ => return,
        };
        for code in codes.iter().filter(|code| code.kind == Kind::Int) {
            if let Ok(number) = literal::int_value(self.names.bytes(code.symbol)).value.try_into() {
                self.warning_rules.add(number, action, code.span.start);
            }
        }
    }

    fn def(&self, arguments: &[Token]) -> Option<DefPragma> {
        let mut parts = arguments.split(|token| token.kind == Kind::Comma);
        let mut word = || match *parts.next()? {
            [Token { kind: Kind::Word, symbol, span, .. }] => Some(Ident { symbol, span }),
            _ => None,
        };
        let (profile, register) = (word()?, word()?);
        let values: Option<Vec<f32>> = parts.map(|part| self.signed_number(part)).collect();
        Some(DefPragma { profile, register, value: values?.try_into().ok()? })
    }

    fn signed_number(&self, tokens: &[Token]) -> Option<f32> {
        let (sign, number) = match tokens {
            [number] | [Token { kind: Kind::Plus, .. }, number] => (1.0, number),
            [Token { kind: Kind::Minus, .. }, number] => (-1.0, number),
            _ => return None,
        };
        let spelling = self.names.bytes(number.symbol);
        match number.kind {
            Kind::Int => Some(sign * literal::int_value(spelling).value as f32),
            Kind::Float => Some(sign * literal::float_value(spelling).0 as f32),
            _ => None,
        }
    }

    fn message(&mut self, arguments: &[Token]) {
        let Some(first) = arguments.first() else { return };
        if arguments.iter().all(|token| token.kind == Kind::String) {
            let mut text = Vec::new();
            for token in arguments {
                literal::append_string(self.names.bytes(token.symbol), &mut text);
            }
            let text = String::from_utf8_lossy(&text).into_owned();
            self.report(Diagnostic::new(Severity::Note, Code::Unnumbered, first.span.into(), text));
        }
    }
}
