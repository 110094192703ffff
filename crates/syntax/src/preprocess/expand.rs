//! Macro expansion, by FXC's rules: arguments are expanded as they are read, even those of `#` and `##`, and the
//! result is read again.
//!
//! Nothing recurses. A macro's body goes onto a stack of pending tokens, which are read before the file goes on, and
//! a call whose `)` has not come yet collects the tokens that would otherwise go to the parser. With `#define N 2`
//! and `#define TWICE(x) x + x`, the text `TWICE(N)` opens a call; `N` becomes `2`, which is its argument; and the
//! `)` makes `2 + 2` pending.
//!
//! The tokens of a body get the span of the macro's use, so that is where messages point. The source map remembers
//! which macro was used there, for a note that shows its definition.

use std::mem;

use ferrofx_base::{Code, Diagnostic, MacroUse, Span, limits};

use super::Preprocessor;
use super::lexer::{Lexer, Lines};
use super::macros::{Macro, MacroForm};
use super::runs::Event;
use super::token::{Kind, Spacing, Token};

/// A call whose closing parenthesis has not come yet.
pub(super) struct MacroCall {
    name: Token,
    definition: Macro,
    /// Its first entry in [`Expansions::argument_starts`].
    first_argument: usize,
    open_brackets: u32,
}

#[derive(Default)]
pub(super) struct Expansions {
    /// Tokens to read before the file goes on, the next one last.
    pub pending: Vec<Token>,
    /// Innermost last.
    pub calls: Vec<MacroCall>,
    arguments: Vec<Token>,
    argument_starts: Vec<usize>,
    result: Vec<Token>,
    /// Tokens and bytes handled so far, against the limit.
    pub work: usize,
}

impl Preprocessor<'_> {
    /// The next token, with macros expanded and, outside a directive, directives obeyed.
    pub(super) fn next_expanded(&mut self, lines: Lines) -> Token {
        if self.is_c {
            return self.next_expanded_as_c(lines);
        }
        // A directive may stand among the arguments of a call, and have calls of its own.
        let outer_calls = if lines == Lines::Stop { self.expansions.calls.len() } else { 0 };
        loop {
            let token = self.next_unexpanded(lines);
            if token.kind == Kind::Word {
                self.log(Event::Read(token.symbol));
            }
            if self.macros.has(token.symbol) && self.begin_expansion(token, lines) {
                continue;
            }
            if self.expansions.calls.len() <= outer_calls {
                return token;
            }
            if let Some(unexpanded) = self.add_to_call(token)
                && self.expansions.calls.len() <= outer_calls
            {
                return unexpanded;
            }
        }
    }

    pub(super) fn next_unexpanded(&mut self, lines: Lines) -> Token {
        loop {
            if let Some(token) = self.expansions.pending.pop() {
                return token;
            }
            let token = self.lexer.next(lines, &mut self.names);
            if lines == Lines::Skip {
                self.logged_offset = token.span.start;
            }
            if lines == Lines::Stop || !self.obey(token) {
                return token;
            }
        }
    }

    /// Returns false if the name stays as it is.
    pub(super) fn begin_expansion(&mut self, name: Token, lines: Lines) -> bool {
        let Some(definition) = self.macros.get(name.symbol).cloned() else { return false };
        if self.macros.is_circular(name.symbol, &mut self.expansions.work) {
            return !self.charge(0, name.span);
        }
        match definition.form {
            MacroForm::Object => self.expand_object(name, &definition, lines),
            MacroForm::Function { .. } | MacroForm::Variadic { .. } => {
                return self.begin_call(name, definition, lines);
            }
            MacroForm::Builtin(builtin) => return self.expand_builtin(name, builtin, lines),
        }
        true
    }

    #[inline]
    pub(super) fn expand_object(&mut self, name: Token, definition: &Macro, lines: Lines) {
        if lines == Lines::Skip {
            self.note_use(definition, name.span);
        }
        let body = self.macros.tokens[definition.body.clone()].iter().rev();
        self.expansions.pending.extend(body.map(|&token| Token { span: name.span, ..token }));
        self.finish_expansion(name, definition.body.len());
    }

    pub(super) fn note_use(&mut self, used: &Macro, site: Span) {
        self.sources.add_macro_use(MacroUse { site, definition: used.span });
        self.log(Event::Expanded(used.name, site));
    }

    pub(super) fn finish_expansion(&mut self, name: Token, tokens: usize) {
        if tokens > 0
            && let Some(first) = self.expansions.pending.last_mut()
        {
            first.spacing = name.spacing;
        }
        self.charge(tokens + 1, name.span);
    }

    /// Counts work against the limit; returns false once it is passed.
    pub(super) fn charge(&mut self, work: usize, span: Span) -> bool {
        self.expansions.work += work;
        self.log(Event::Work(work as u32));
        let is_within = self.expansions.work <= limits::MACRO_EXPANSION;
        if !is_within {
            let limit = limits::MACRO_EXPANSION;
            let message = format!("macro expansion is past the limit of {limit} tokens");
            self.stop(Diagnostic::error(Code::PastLimit, span, message));
        }
        is_within
    }

    fn begin_call(&mut self, name: Token, definition: Macro, lines: Lines) -> bool {
        let is_called = match self.expansions.pending.last() {
            Some(next) => next.kind == Kind::OpenParen,
            None => self.lexer.is_before_parenthesis(),
        };
        if is_called {
            self.next_unexpanded(lines);
            let state = &mut self.expansions;
            let first_argument = state.argument_starts.len();
            state.argument_starts.push(state.arguments.len());
            state.calls.push(MacroCall { name, definition, first_argument, open_brackets: 0 });
        }
        is_called
    }

    /// Gives a token to the innermost call. If that ends the call badly, returns the macro's name.
    fn add_to_call(&mut self, token: Token) -> Option<Token> {
        let state = &mut self.expansions;
        let call = state.calls.last_mut()?;
        match token.kind {
            Kind::Comma if call.open_brackets == 0 => {
                state.argument_starts.push(state.arguments.len());
                return None;
            }
            Kind::CloseParen if call.open_brackets == 0 => return self.end_call(token),
            Kind::End | Kind::EndOfLine => return self.end_call(token),
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => call.open_brackets += 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => {
                call.open_brackets = call.open_brackets.saturating_sub(1);
            }
            _ => {}
        }
        state.arguments.push(token);
        None
    }

    fn end_call(&mut self, last: Token) -> Option<Token> {
        let call = self.expansions.calls.pop()?;
        self.expansions.argument_starts.push(self.expansions.arguments.len());
        let start = self.expansions.argument_starts[call.first_argument];
        let error = self.check_call(&call, last);
        if error.is_none() {
            self.substitute(&call, call.name.span.to(last.span));
        }
        self.expansions.arguments.truncate(start);
        self.expansions.argument_starts.truncate(call.first_argument);
        self.report(error?);
        Some(call.name)
    }

    fn check_call(&self, call: &MacroCall, last: Token) -> Option<Diagnostic> {
        let name = || self.names.name(call.name.symbol);
        let error = |code, message| Diagnostic::error(code, call.name.span, message);
        if last.kind != Kind::CloseParen {
            return Some(error(
                Code::UnclosedMacroCall,
                format!("the call of macro '{}' has no ')'", name()),
            ));
        }
        let MacroForm::Function { parameters } = call.definition.form else { return None };
        let bounds = &self.expansions.argument_starts[call.first_argument..];
        let given = bounds.len() - 1;
        if given != usize::from(parameters) {
            let message = format!("macro '{}' takes {parameters} argument(s), not {given}", name());
            return Some(error(Code::MacroArgumentCount, message));
        }
        let empty = bounds.windows(2).position(|pair| pair[0] == pair[1])?;
        let message = format!("argument {} of macro '{}' is empty", empty + 1, name());
        Some(
            error(Code::MacroArgumentCount, message).with_help(
                "FXC's preprocessor takes no empty arguments; that of `--hlsl 2021` does",
            ),
        )
    }

    fn substitute(&mut self, call: &MacroCall, span: Span) {
        self.note_use(&call.definition, span);
        let mut result = mem::take(&mut self.expansions.result);
        let mut body = call.definition.body.clone();
        while let Some(index) = body.next() {
            let (token, start) = (self.macros.tokens[index], result.len());
            let is_quoting = matches!(token.kind, Kind::Hash | Kind::HashAt) && !body.is_empty();
            let source = if is_quoting { body.next().unwrap_or(index) } else { index };
            self.append_substituted(call, self.macros.tokens[source], span, &mut result);
            if is_quoting {
                let quotation = self.quote(token.kind, &result[start..], span);
                result.truncate(start);
                result.push(quotation);
            }
            result[start].spacing = token.spacing;
            if result.len() > limits::MACRO_EXPANSION {
                break;
            }
        }
        if !self.charge(result.len(), span) {
            return;
        }
        if result.iter().any(|token| token.kind == Kind::HashHash) {
            result = self.paste_all(&result, span);
        }
        if let Some(first) = result.first_mut() {
            first.spacing = call.name.spacing;
        }
        self.expansions.pending.extend(result.drain(..).rev());
        self.expansions.result = result;
        self.charge(1, span);
    }

    fn append_substituted(
        &self,
        call: &MacroCall,
        token: Token,
        span: Span,
        result: &mut Vec<Token>,
    ) {
        let Some(index) = usize::from(token.mark).checked_sub(1) else {
            return result.push(Token { span, ..token });
        };
        let bounds = &self.expansions.argument_starts[call.first_argument + index..];
        result.extend_from_slice(&self.expansions.arguments[bounds[0]..bounds[1]]);
    }

    /// `#argument` and `#@argument`.
    pub(super) fn quote(&mut self, operator: Kind, tokens: &[Token], span: Span) -> Token {
        let mut text = Vec::new();
        for token in tokens {
            if token.spacing != Spacing::Joined && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(token.spelling(&self.names));
            if text.len() > limits::MACRO_EXPANSION {
                break;
            }
        }
        self.charge(text.len(), span);
        let (kind, mark) =
            if operator == Kind::Hash { (Kind::String, b'"') } else { (Kind::Char, b'\'') };
        Token::new(kind, self.names.intern(&quoted(mark, &text)), span)
    }

    fn paste_all(&mut self, tokens: &[Token], span: Span) -> Vec<Token> {
        let mut result: Vec<Token> = Vec::with_capacity(tokens.len());
        let mut rest = tokens.iter();
        while let Some(&token) = rest.next() {
            let (Kind::HashHash, Some(&left), Some(right)) =
                (token.kind, result.last(), rest.as_slice().first())
            else {
                result.push(token);
                continue;
            };
            // `a::b` is one word, so `a##::##b` must be read again from `a`.
            let is_qualified = left.kind == Kind::ColonColon && left.spacing == Spacing::Joined;
            let start = result.len().saturating_sub(1 + usize::from(is_qualified));
            let parts = result[start..].iter().chain([right]);
            let text: Vec<u8> = parts.flat_map(|it| it.spelling(&self.names)).copied().collect();
            if !self.charge(text.len(), span) {
                return Vec::new();
            }
            rest.next();
            let first = result[start];
            result.truncate(start);
            self.append_lexed(&text, Token { span, ..first }, &mut result);
        }
        result
    }

    /// Appends the tokens of `text`, which take the place of `left`.
    pub(super) fn append_lexed(&mut self, text: &[u8], left: Token, result: &mut Vec<Token>) {
        let mut lexer = Lexer::new(text.into(), 0, self.is_c);
        let mut spacing = left.spacing;
        loop {
            let token = lexer.next(Lines::Skip, &mut self.names);
            if token.kind == Kind::End {
                return;
            }
            let spacing = mem::replace(&mut spacing, Spacing::Joined);
            result.push(Token { spacing, span: left.span, ..token });
        }
    }
}

pub(super) fn quoted(mark: u8, text: &[u8]) -> Vec<u8> {
    let mut quoted = vec![mark];
    for &byte in text {
        match byte {
            b'\n' => quoted.extend(b"\\n"),
            _ if byte == mark || byte == b'\\' => quoted.extend([b'\\', byte]),
            _ => quoted.push(byte),
        }
    }
    quoted.push(mark);
    quoted
}
