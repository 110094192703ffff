//! Lines that start with `#`.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Name, Span, Symbol, limits};
use smallvec::SmallVec;

use super::definitions::Definition;
use super::lexer::Lines;
use super::macros::MacroForm;
use super::runs::Event;
use super::token::{Kind, Spacing, Token};
use super::{Outcome, Preprocessor, literal};
use crate::ast::Ident;

/// An `#if` whose `#endif` has not come yet.
pub(super) struct Conditional {
    pub span: Span,
    is_taken: bool,
    has_else: bool,
    /// The `NAME` of an `#ifndef NAME` that opens its file and has one branch.
    guard: Option<Symbol>,
}

impl Preprocessor<'_> {
    /// Reads the directive that `hash` starts, and any text that it turns off.
    pub(super) fn directive(&mut self, hash: Token) {
        let name = self.next_in_line();
        let event = match self.names.bytes(name.symbol) {
            b"if" | b"ifdef" | b"ifndef" => Some(Event::If),
            b"elif" | b"else" => Some(Event::Else),
            b"define" | b"undef" | b"endif" => None,
            _ => Some(Event::Effect),
        };
        event.into_iter().for_each(|event| self.log(event));
        let outcome = match self.names.bytes(name.symbol) {
            b"define" => self.define(),
            b"undef" => self.macro_name().and_then(|name| {
                self.log(Event::Changed(name.symbol, self.macros.slot(name.symbol)));
                self.macros.undefine(name.symbol);
                if let Some(outline) = &mut self.outline {
                    outline.undefined.push(Ident { symbol: name.symbol, span: name.span });
                }
                self.end_of_line()
            }),
            b"if" => {
                let is_true = self.condition();
                self.begin_conditional(name.span, is_true, None)
            }
            b"ifdef" => self.if_defined(hash, name.span, true),
            b"ifndef" => self.if_defined(hash, name.span, false),
            b"elif" => self.other_branch(name, (Code::ElifWithoutIf, Code::ElifAfterElse)),
            b"else" => self.other_branch(name, (Code::ElseWithoutIf, Code::ElseAfterElse)),
            b"endif" => self.end_conditional(name),
            b"include" => match self.include() {
                Ok(()) => return,
                error => error,
            },
            b"line" => {
                let number = self.next_expanded(Lines::Stop);
                self.renumber(number)
            }
            b"pragma" => self.pragma(hash),
            b"error" => {
                let text = String::from_utf8_lossy(self.lexer.rest_of_line()).into_owned();
                return self.stop_compile(Diagnostic::error(Code::Unnumbered, name.span, text));
            }
            b"warning" if self.is_c => {
                let text = String::from_utf8_lossy(self.lexer.rest_of_line()).into_owned();
                Err(Diagnostic::warning(Code::Unnumbered, name.span, text))
            }
            _ if self.is_c && name.kind == Kind::EndOfLine => Ok(()),
            _ if self.is_c && name.kind == Kind::Int => self.renumber(name),
            _ if name.kind == Kind::Word => {
                let message = format!("{} is not a preprocessor directive", self.describe(name));
                Err(Diagnostic::error(Code::UnknownDirective, name.span, message))
            }
            _ => Err(self.unexpected(name, "the name of a directive")),
        };
        self.finish_line(outcome);
    }

    fn finish_line(&mut self, outcome: Outcome) {
        if let Err(error) = outcome {
            self.report(error);
            self.skip_line();
        }
    }

    pub(super) fn next_in_line(&mut self) -> Token {
        self.lexer.next(Lines::Stop, &mut self.names)
    }

    pub(super) fn skip_line(&mut self) {
        self.expansions.pending.clear();
        while self.next_in_line().kind != Kind::EndOfLine {}
    }

    /// C lets more tokens pass.
    pub(super) fn end_of_line(&mut self) -> Outcome {
        if self.is_c {
            self.skip_line();
            return Ok(());
        }
        self.expect(Kind::EndOfLine, "the end of the line").map(drop)
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Outcome<Token> {
        let token = self.next_in_line();
        if token.kind == kind { Ok(token) } else { Err(self.unexpected(token, wanted)) }
    }

    pub(super) fn describe(&self, token: Token) -> String {
        token.describe(&self.names)
    }

    pub(super) fn unexpected(&self, token: Token, wanted: &str) -> Diagnostic {
        let message = format!("syntax error: expected {wanted}, found {}", self.describe(token));
        Diagnostic::error(Code::DirectiveSyntax, token.span, message)
    }

    /// What `defined` says.
    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        if self.is_c { self.macros.has(name) } else { self.macros.is_defined(name) }
    }

    fn macro_name(&mut self) -> Outcome<Token> {
        let name = self.expect(Kind::Word, "the name of a macro")?;
        match self.names.bytes(name.symbol) {
            b"defined" => Err(self.unexpected(name, "the name of a macro")),
            _ => Ok(name),
        }
    }

    fn define(&mut self) -> Outcome {
        let Definition { name, form, body } = self.definition()?;
        if self.macros.differs(name.symbol, form, body.clone()) && !self.is_in_prelude() {
            let message = format!("macro {} is redefined", self.describe(name));
            self.report(Diagnostic::warning(Code::MacroRedefined, name.span, message));
        }
        self.log(Event::Changed(name.symbol, self.macros.slot(name.symbol)));
        self.macros.define(name.symbol, name.span, form, body);
        Ok(())
    }

    pub(super) fn read_definition(&mut self) -> Outcome<Definition> {
        let name = self.macro_name()?;
        let mut token = self.next_in_line();
        let mut parameters = SmallVec::<[Symbol; 8]>::new();
        let mut form = MacroForm::Object;
        if token.kind == Kind::OpenParen && token.spacing == Spacing::Joined {
            form = self
                .parameters(&mut parameters)
                .inspect_err(|_| self.lost_names.push(name.symbol))?;
            token = self.next_in_line();
        }
        let start = self.macros.tokens.len();
        while token.kind != Kind::EndOfLine {
            if matches!(token.kind, Kind::Int | Kind::Float) && !self.is_c {
                token = self.lexer.extend_number(token, &mut self.names);
            }
            let index = parameters.iter().position(|&parameter| parameter == token.symbol);
            token.mark = index.map_or(0, |index| index as u8 + 1);
            self.macros.tokens.push(token);
            token = self.next_in_line();
        }
        Ok(Definition { name, form, body: start..self.macros.tokens.len() })
    }

    fn parameters(&mut self, parameters: &mut SmallVec<[Symbol; 8]>) -> Outcome<MacroForm> {
        loop {
            let mut name = self.next_in_line();
            let mut is_variadic = name.kind == Kind::Ellipsis;
            match name.kind {
                Kind::Word => {}
                Kind::Ellipsis if self.is_c => name.symbol = self.names.intern(b"__VA_ARGS__"),
                Kind::CloseParen if self.is_c && parameters.is_empty() => {
                    return Ok(MacroForm::Function { parameters: 0 });
                }
                _ if self.is_c => return Err(self.unexpected(name, "the name of a parameter")),
                _ => {
                    let help = "FXC's macros have one or more named parameters, or no parentheses; \
                                those of `--hlsl 2021` are C's";
                    return Err(self.unexpected(name, "the name of a parameter").with_help(help));
                }
            }
            if parameters.contains(&name.symbol) {
                let message = format!("the macro has two parameters named {}", self.describe(name));
                self.report(Diagnostic::error(Code::RepeatedMacroParameter, name.span, message));
            }
            if parameters.len() == limits::MACRO_PARAMETERS {
                let message =
                    format!("a macro is past the limit of {} parameters", parameters.len());
                return Err(Diagnostic::error(Code::PastLimit, name.span, message));
            }
            parameters.push(name.symbol);
            let (mut next, parameters) = (self.next_in_line(), parameters.len() as u8);
            if self.is_c && !is_variadic && next.kind == Kind::Ellipsis {
                (next, is_variadic) = (self.next_in_line(), true);
            }
            match next.kind {
                Kind::Comma if !is_variadic => {}
                Kind::CloseParen if is_variadic => return Ok(MacroForm::Variadic { parameters }),
                Kind::CloseParen => return Ok(MacroForm::Function { parameters }),
                _ => return Err(self.unexpected(next, "',' or ')'")),
            }
        }
    }

    fn if_defined(&mut self, hash: Token, span: Span, wanted: bool) -> Outcome {
        let name = self.macro_name().map(|name| name.symbol);
        let opens_file = !wanted && self.is_first_in_file(hash);
        let guard = name.as_ref().ok().copied().filter(|_| opens_file);
        let is_true = name.and_then(|name| {
            self.end_of_line()?;
            self.log(Event::Read(name));
            Ok(self.is_defined(name) == wanted)
        });
        self.begin_conditional(span, is_true, guard)
    }

    fn begin_conditional(
        &mut self,
        span: Span,
        is_true: Outcome<bool>,
        guard: Option<Symbol>,
    ) -> Outcome {
        let is_taken = self.or_false(is_true);
        self.conditionals.push(Conditional { span, is_taken, has_else: false, guard });
        if is_taken { Ok(()) } else { self.skip_branches() }
    }

    fn or_false(&mut self, is_true: Outcome<bool>) -> bool {
        let value = is_true == Ok(true);
        self.finish_line(is_true.map(drop));
        value
    }

    /// An `#elif` or `#else` that ends a branch that was taken.
    fn other_branch(&mut self, name: Token, (alone, after_else): (Code, Code)) -> Outcome {
        let error =
            |code, what| Diagnostic::error(code, name.span, format!("this directive {what}"));
        match self.conditionals.last() {
            None => Err(error(alone, "has no '#if'")),
            Some(open) if open.has_else => Err(error(after_else, "comes after the '#else'")),
            Some(_) => {
                self.enter_branch(name);
                self.skip_branches()
            }
        }
    }

    /// Reads the rest of an `#elif` or `#else`, and says whether its branch is the one to take.
    fn enter_branch(&mut self, name: Token) -> bool {
        let is_else = self.names.bytes(name.symbol) == b"else";
        let is_settled = self.is_c && self.conditionals.last().is_some_and(|open| open.is_taken);
        let is_true = if is_else || is_settled {
            // Any text may follow an `#else`, and in C an `#elif` that cannot be taken.
            self.skip_line();
            true
        } else {
            let is_true = self.condition();
            self.or_false(is_true)
        };
        let Some(open) = self.conditionals.last_mut() else { return false };
        let is_chosen = is_true && !open.is_taken;
        open.is_taken |= is_true;
        open.has_else |= is_else;
        open.guard = None;
        is_chosen
    }

    /// Skips to the branch to take, or past the `#endif`.
    fn skip_branches(&mut self) -> Outcome {
        let (mut depth, mut start) = (0usize, self.lexer.offset());
        while self.lexer.skip_to_directive() {
            let (hash, name) = (self.lexer.offset() - 1, self.next_in_line());
            let spelling = self.names.bytes(name.symbol);
            let is_branch = depth == 0 && matches!(spelling, b"elif" | b"else");
            if let Some(outline) = &mut self.outline
                && (is_branch || depth == 0 && spelling == b"endif")
            {
                outline.inactive.push(Span::new(start, hash));
            }
            match spelling {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth == 0 => return self.end_conditional(name),
                b"endif" => depth -= 1,
                _ => {}
            }
            if is_branch {
                if self.enter_branch(name) {
                    return Ok(());
                }
                start = self.lexer.offset();
            }
        }
        if let Some(outline) = &mut self.outline {
            outline.inactive.push(Span::new(start, self.lexer.offset()));
        }
        Ok(())
    }

    fn end_conditional(&mut self, name: Token) -> Outcome {
        self.log(Event::Endif);
        let Some(closed) = self.conditionals.pop() else {
            return Err(Diagnostic::error(
                Code::EndifWithoutIf,
                name.span,
                "this '#endif' has no '#if'",
            ));
        };
        self.end_of_line()?;
        if let Some(guard) = closed.guard {
            self.note_guard(guard, closed.span);
        }
        Ok(())
    }

    fn renumber(&mut self, number: Token) -> Outcome {
        if number.kind != Kind::Int || !self.expansions.pending.is_empty() {
            return Err(self.unexpected(number, "a line number"));
        }
        let line = literal::int_value(self.names.bytes(number.symbol)).value as u32;
        let unquoted = |text: &[u8]| Name::new(String::from_utf8_lossy(&text[1..text.len() - 1]));
        let name = self.lexer.file_name().map(|(_, text)| unquoted(text));
        self.end_of_line()?;
        let is_ignored = self.is_c && self.flags.contains(CompileFlags::IGNORE_LINE_DIRECTIVES);
        if !self.lexer.is_at_end() && !is_ignored {
            self.sources.renumber(self.lexer.offset() + 1, line, name);
        }
        Ok(())
    }
}
