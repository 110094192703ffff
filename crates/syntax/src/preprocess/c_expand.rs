//! Macro expansion by C's rules, for the newer dialects.
//!
//! As in [FXC's](super::expand), a macro's result goes onto the stack of pending tokens, and nothing recurses. But a
//! call first collects its arguments as they are written. Each that the body uses outside `#` and `##` then goes onto
//! the stack by itself, above an `EndOfArgument`, and what it expands to is caught for the call.
//!
//! A macro is *active* until the stack is back at the height where its result began. The name of an active macro is
//! *painted*, and never expands: with `#define N N + 1`, the text `N` gives `N + 1`.

use std::mem;
use std::ops::Range;

use ferrofx_base::{Code, CompileFlags, Diagnostic, Span, Symbol};
use smallvec::SmallVec;

use super::Preprocessor;
use super::lexer::Lines;
use super::macros::{Macro, MacroForm};
use super::runs::Event;
use super::token::{Kind, NO_SYMBOL, Token};

type Ranges = SmallVec<[Range<usize>; 4]>;

/// A call whose arguments are being expanded.
struct Call {
    name: Token,
    span: Span,
    definition: Macro,
    /// In [`Rescan::tokens`], one for each parameter.
    written: Ranges,
    /// Those done so far. The last may still be growing.
    expanded: Ranges,
}

#[derive(Default)]
pub(super) struct Rescan {
    /// Each with the height of the pending tokens below its result.
    active: Vec<(Symbol, usize)>,
    /// Innermost last.
    calls: Vec<Call>,
    /// The arguments of those calls.
    tokens: Vec<Token>,
    result: Vec<Token>,
}

impl Rescan {
    /// Call it when no token is pending.
    #[inline]
    pub fn forget_active(&mut self) {
        self.active.clear();
    }

    pub fn is_in_argument(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl Preprocessor<'_> {
    pub(super) fn next_expanded_as_c(&mut self, lines: Lines) -> Token {
        loop {
            let token = self.next_painted(lines);
            if token.kind == Kind::Word {
                self.log(Event::Read(token.symbol));
                if token.mark != Token::IS_PAINTED && self.expand_as_c(token, lines) {
                    continue;
                }
            }
            if token.kind == Kind::EndOfArgument {
                self.expand_next_argument();
            } else if self.rescan.is_in_argument() && !self.is_stopped {
                self.rescan.tokens.push(token);
            } else {
                return token;
            }
        }
    }

    fn next_painted(&mut self, lines: Lines) -> Token {
        let height = self.expansions.pending.len();
        while self.rescan.active.pop_if(|active| active.1 >= height).is_some() {}
        let mut token = self.next_unexpanded(lines);
        if let Some(found) = self.macros.get(token.symbol)
            && self
                .rescan
                .active
                .get(found.active_at as usize)
                .is_some_and(|it| it.0 == token.symbol)
        {
            token.mark = Token::IS_PAINTED;
        }
        token
    }

    fn activate(&mut self, name: Symbol) {
        if let Some(found) = self.macros.get_mut(name) {
            found.active_at = self.rescan.active.len() as u32;
            self.rescan.active.push((name, self.expansions.pending.len()));
        }
    }

    /// Returns false if the name stays as it is.
    fn expand_as_c(&mut self, name: Token, lines: Lines) -> bool {
        let Some(definition) = self.macros.get(name.symbol).cloned() else { return false };
        let (parameters, is_variadic) = match definition.form {
            MacroForm::Builtin(builtin) => return self.expand_builtin(name, builtin, lines),
            MacroForm::Function { parameters } => (parameters, false),
            MacroForm::Variadic { parameters } => (parameters, true),
            MacroForm::Object => {
                if self.macros.tokens[definition.body.clone()]
                    .iter()
                    .any(|it| it.kind == Kind::HashHash)
                {
                    let (written, expanded) = Default::default();
                    self.substitute_as_c(&Call {
                        name,
                        span: name.span,
                        definition,
                        written,
                        expanded,
                    });
                } else {
                    self.activate(name.symbol);
                    self.expand_object(name, &definition, lines);
                }
                return true;
            }
        };
        let is_called = match self.expansions.pending.last() {
            Some(next) => next.kind == Kind::OpenParen,
            None => self.lexer.is_next_parenthesis(lines),
        };
        if !is_called {
            return false;
        }
        let start = self.rescan.tokens.len();
        match self.written_arguments(name, parameters.into(), is_variadic, lines) {
            Ok((written, span)) => {
                if self.charge(self.rescan.tokens.len() - start, span) {
                    self.rescan.calls.push(Call {
                        name,
                        span,
                        definition,
                        written,
                        expanded: Ranges::new(),
                    });
                    self.expand_next_argument();
                }
                true
            }
            Err(error) => {
                self.rescan.tokens.truncate(start);
                self.report(error);
                false
            }
        }
    }

    /// Reads from the `(` to the `)`. There is always one range, even for a macro without parameters.
    fn written_arguments(
        &mut self,
        name: Token,
        parameters: usize,
        is_variadic: bool,
        lines: Lines,
    ) -> Result<(Ranges, Span), Diagnostic> {
        self.next_painted(lines);
        let (mut written, mut start, mut open) = (Ranges::new(), self.rescan.tokens.len(), 0usize);
        let last = loop {
            let token = self.next_painted(lines);
            let end = self.rescan.tokens.len();
            match token.kind {
                Kind::Comma if open == 0 && !(is_variadic && written.len() + 1 == parameters) => {
                    written.push(mem::replace(&mut start, end)..end);
                    continue;
                }
                Kind::CloseParen if open == 0 => break token,
                Kind::CloseParen => open -= 1,
                Kind::OpenParen => open += 1,
                Kind::End | Kind::EndOfLine | Kind::EndOfArgument => {
                    self.expansions
                        .pending
                        .extend(Some(token).filter(|it| it.kind == Kind::EndOfArgument));
                    let message = format!("the call of macro {} has no ')'", self.describe(name));
                    return Err(Diagnostic::error(Code::UnclosedMacroCall, name.span, message));
                }
                _ => {}
            }
            self.rescan.tokens.push(token);
        };
        let end = self.rescan.tokens.len();
        written.push(start..end);
        if is_variadic && written.len() + 1 == parameters {
            written.push(end..end);
        }
        let given = if parameters == 0 && written[0].is_empty() {
            written.len() - 1
        } else {
            written.len()
        };
        if given != parameters {
            let message = format!(
                "macro {} takes {parameters} argument(s), not {given}",
                self.describe(name)
            );
            return Err(Diagnostic::error(Code::MacroArgumentCount, name.span, message));
        }
        Ok((written, name.span.to(last.span)))
    }

    /// Ends the innermost call's current argument, and starts on the next, or else on the body.
    fn expand_next_argument(&mut self) {
        let Rescan { calls, tokens, .. } = &mut self.rescan;
        let Some(call) = calls.last_mut() else { return };
        call.expanded.last_mut().into_iter().for_each(|last| last.end = tokens.len());
        let body = &self.macros.tokens[call.definition.body.clone()];
        while let Some(written) = call.written.get(call.expanded.len()).cloned() {
            let mark = call.expanded.len() + 1;
            let argument = &tokens[written.clone()];
            let is_needed = |at: usize| {
                usize::from(body[at].mark) == mark && !is_taken_as_written(body, at, self.flags)
            };
            if argument.iter().any(|it| self.macros.has(it.symbol))
                && (0..body.len()).any(is_needed)
            {
                self.expansions.pending.push(Token::new(Kind::EndOfArgument, NO_SYMBOL, call.span));
                self.expansions.pending.extend(argument.iter().rev());
                return call.expanded.push(tokens.len()..tokens.len());
            }
            call.expanded.push(written);
        }
        if let Some(call) = calls.pop() {
            self.substitute_as_c(&call);
            self.rescan.tokens.truncate(call.written[0].start);
        }
    }

    fn substitute_as_c(&mut self, call: &Call) {
        let (span, body) = (call.span, call.definition.body.clone());
        self.note_use(&call.definition, span);
        let mut result = mem::take(&mut self.rescan.result);
        // Where the operand of a `##` that may come next starts in the result.
        let (mut left, mut is_pasted) = (0, false);
        let mut places = 0..body.len();
        while let Some(at) = places.next() {
            let tokens = &self.macros.tokens[body.clone()];
            let (token, start) = (tokens[at], result.len());
            let argument = |ranges: &Ranges, it: Token| {
                &self.rescan.tokens[ranges[usize::from(it.mark) - 1].clone()]
            };
            match (token.kind, tokens.get(at + 1)) {
                (Kind::HashHash, Some(_)) if at > 0 => {
                    is_pasted = true;
                    continue;
                }
                (Kind::Hash, Some(&next)) if next.mark != 0 => {
                    let quoted = argument(&call.written, next).to_vec();
                    result.push(self.quote(Kind::Hash, &quoted, span));
                    places.next();
                }
                _ if token.mark == 0 => result.push(Token { span, ..token }),
                _ if is_taken_as_written(tokens, at, self.flags) => {
                    result.extend_from_slice(argument(&call.written, token))
                }
                _ => result.extend_from_slice(argument(&call.expanded, token)),
            }
            result.get_mut(start).into_iter().for_each(|first| first.spacing = token.spacing);
            if !self.charge(result.len() - start + 1, span) {
                return;
            }
            if !mem::take(&mut is_pasted) {
                left = start;
            } else if left < start {
                let is_rest =
                    call.definition.form == MacroForm::Variadic { parameters: token.mark };
                self.paste_at(&mut result, start, is_rest, span);
            }
        }
        if !self.is_stopped {
            self.activate(call.name.symbol);
            let count = result.len();
            self.expansions.pending.extend(result.drain(..).rev());
            self.rescan.result = result;
            self.finish_expansion(call.name, count.min(1));
        }
    }

    /// Joins the token at `right`, if any, to the one before it. `, ## __VA_ARGS__` only drops a needless comma.
    fn paste_at(&mut self, result: &mut Vec<Token>, right: usize, is_rest: bool, span: Span) {
        let first = result[right - 1];
        if is_rest && first.kind == Kind::Comma {
            result.truncate(if right == result.len() { right - 1 } else { result.len() });
        } else if let Some(second) = result.get(right) {
            let text = [first.spelling(&self.names), second.spelling(&self.names)].concat();
            let rest = result.split_off(right + 1);
            result.truncate(right - 1);
            if self.charge(text.len(), span) {
                self.append_lexed(&text, Token { span, ..first }, result);
            }
            result.extend(rest);
        }
    }
}

/// Whether the token at `at` of a body is an operand of `#` or, unless the flags say otherwise, of `##`.
fn is_taken_as_written(body: &[Token], at: usize, flags: CompileFlags) -> bool {
    let [before, after] = [at.wrapping_sub(1), at + 1].map(|at| body.get(at).map(|it| it.kind));
    let is_pasted = before == Some(Kind::HashHash) || after == Some(Kind::HashHash);
    before == Some(Kind::Hash) || is_pasted && !flags.contains(CompileFlags::LEGACY_MACRO_EXPANSION)
}
