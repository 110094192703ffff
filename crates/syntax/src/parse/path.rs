//! Names in the newer dialects, such as `::a::B<int, 2>::template c<float>`.
//!
//! What a name starts can only be told at its end, and a `<` after it may be a comparison. So the parser first scans
//! the tokens ahead, and then reads them.

use smallvec::SmallVec;

use super::meaning::{Builtin, Keyword, Meaning};
use super::parser::{Parsed, Parser};
use crate::ast::*;
use crate::preprocess::Kind;
use ferrofx_base::Symbol;

/// How many tokens a scan may look ahead.
pub(super) const HORIZON: usize = 4096;

/// The one template that DXC declares, in `std`.
const IS_SAME: &[u8] = b"is_same";

/// A name that has been scanned.
pub(super) struct Scanned {
    /// How far ahead the token after it is. That of an operator ends before the word `operator`.
    pub end: usize,
    pub meaning: Meaning,
}

/// Where a template's arguments end.
#[derive(Clone, Copy)]
pub(super) struct Angles {
    pub end: usize,
    /// Whether the last token is a `>>` whose second half closes something else.
    pub is_shared: bool,
}

impl Meaning {
    pub fn is_user_type(self) -> bool {
        matches!(self, Meaning::UserType | Meaning::TypeTemplate)
    }
}

impl Parser<'_> {
    /// Whether a name that starts here may be more than one word.
    #[inline]
    pub fn may_be_newer_path(&self) -> bool {
        !self.dialect.is_fxc()
            && (self.at(Kind::ColonColon)
                || matches!(self.peek(1).kind, Kind::ColonColon | Kind::Less))
    }

    fn is_keyword(&mut self, ahead: usize, keyword: Keyword) -> bool {
        let symbol = self.look(ahead).symbol;
        self.scopes.meaning(symbol) == Meaning::Keyword(keyword)
    }

    fn part_meaning(&self, is_rooted: bool, scopes: &[Symbol], name: Symbol) -> Meaning {
        match self.scopes.meaning(name) {
            meaning if !is_rooted && scopes.is_empty() || !meaning.can_be_name() => meaning,
            _ => match self.scopes.qualified_meaning(is_rooted, scopes, name) {
                Meaning::Unknown if self.spelling(name) == IS_SAME => Meaning::TypeTemplate,
                meaning => meaning,
            },
        }
    }

    #[inline(never)]
    pub fn scan_path(&mut self) -> Scanned {
        if self.vulkan_type(0).is_some() {
            let angles =
                (self.look(3).kind == Kind::Less).then(|| self.skip_angles(3, false)).flatten();
            return Scanned { end: angles.map_or(3, |it| it.end), meaning: Meaning::UserType };
        }
        let is_rooted = self.at(Kind::ColonColon);
        let (mut end, mut scopes) = (usize::from(is_rooted), SmallVec::<[Symbol; 4]>::new());
        loop {
            let is_forced = end > 0 && self.is_keyword(end, Keyword::Template);
            end += usize::from(is_forced);
            let word = self.look(end);
            let meaning = self.part_meaning(is_rooted, &scopes, word.symbol);
            if word.kind != Kind::Word || !meaning.can_be_name() {
                return Scanned { end, meaning };
            }
            let angles = self.arguments_after(end, meaning, is_forced);
            end = angles.map_or(end + 1, |angles| angles.end);
            let is_last =
                angles.is_some_and(|it| it.is_shared) || matches!(meaning, Meaning::Builtin(..));
            if is_last || self.look(end).kind != Kind::ColonColon || end > HORIZON {
                return Scanned { end, meaning };
            }
            scopes.push(word.symbol);
            end += 1;
        }
    }

    /// The template arguments of the name that is `at` tokens ahead, if it has any.
    pub fn arguments_after(
        &mut self,
        at: usize,
        meaning: Meaning,
        is_forced: bool,
    ) -> Option<Angles> {
        if self.look(at + 1).kind != Kind::Less {
            return None;
        }
        if is_forced || matches!(meaning, Meaning::TypeTemplate | Meaning::VariableTemplate) {
            return self.skip_angles(at + 1, false);
        }
        let name = self.look(at).symbol;
        let is_known = self.templates.functions.contains(&name)
            || matches!(self.spelling(name), b"static_pointer_cast" | b"reinterpret_pointer_cast");
        let angles = (is_known || meaning == Meaning::Unknown)
            .then(|| self.skip_angles(at + 1, !is_known))??;
        (!angles.is_shared && self.look(angles.end).kind == Kind::OpenParen).then_some(angles)
    }

    /// Whether the `<` that is `at` tokens ahead, among a template's arguments, opens more.
    pub fn opens_angles(&mut self, at: usize) -> bool {
        let Some(before) = at.checked_sub(1) else { return false };
        let name = self.look(before).symbol;
        let meanings = [self.scopes.meaning(name), self.scopes.meaning_anywhere(name)];
        meanings.iter().any(|it| matches!(it, Meaning::TypeTemplate | Meaning::VariableTemplate))
            || matches!(
                meanings[0],
                Meaning::Builtin(builtin, _)
                    if !matches!(builtin, Builtin::Scalar(_) | Builtin::Vector(..) | Builtin::Matrix(..) | Builtin::Synonym(..))
            )
            || before > 0 && self.is_keyword(before - 1, Keyword::Template)
            || before > 1 && self.vulkan_type(before - 2).is_some()
            || before > 0
                && self.look(before - 1).kind == Kind::ColonColon
                && self.spelling(name) == IS_SAME
    }

    /// Finds the `>` for the `<` that is `open` tokens ahead. A guess, as for `buffer.Load<S>(0)`, takes only one
    /// type or number, which as a comparison would make no sense.
    pub fn skip_angles(&mut self, open: usize, is_guess: bool) -> Option<Angles> {
        use Kind::*;
        let (mut angles, mut brackets) = (1usize, 0usize);
        for at in open + 1..open + HORIZON {
            let closed = match self.look(at).kind {
                Semicolon | OpenBrace | CloseBrace | End => break,
                Greater | CloseAngle if brackets == 0 => 1,
                ShiftRight | CloseAngles if brackets == 0 => 2,
                Less if brackets == 0 && self.opens_angles(at) => {
                    angles += 1;
                    0
                }
                Word | ColonColon | Int => 0,
                kind if is_guess && angles == 1 && !matches!(kind, OpenBracket | CloseBracket) => {
                    break;
                }
                OpenParen | OpenBracket => {
                    brackets += 1;
                    0
                }
                CloseParen | CloseBracket => {
                    brackets = brackets.checked_sub(1)?;
                    0
                }
                _ => 0,
            };
            if closed >= angles {
                return Some(Angles { end: at + 1, is_shared: closed > angles });
            }
            angles -= closed;
        }
        None
    }

    #[inline(never)]
    pub fn newer_path(&mut self) -> Parsed<Path> {
        let is_rooted = self.eat(Kind::ColonColon);
        let (mut parts, mut plain) =
            (SmallVec::<[Ident; 2]>::new(), SmallVec::<[Symbol; 4]>::new());
        loop {
            let is_forced = (is_rooted || !parts.is_empty()) && self.eat_keyword(Keyword::Template);
            let (word, meaning) =
                (self.token.symbol, self.part_meaning(is_rooted, &plain, self.token.symbol));
            let name = self.name_with_arguments(meaning, is_forced)?;
            let is_scope = self.at(Kind::ColonColon);
            let is_needed = name.symbol != word && (is_scope || self.templates.needs_types);
            if is_needed || !is_scope {
                let path = Path { is_rooted, scopes: self.ast.list(&parts), name };
                if is_needed {
                    self.note_needed(path);
                }
                if !is_scope {
                    return Ok(path);
                }
            }
            if parts.len() == ferrofx_base::limits::NESTING {
                return Err(self.too_deep(name.span));
            }
            self.advance();
            parts.push(name);
            plain.push(word);
        }
    }

    /// What follows a `.`.
    #[inline(never)]
    pub fn newer_member(&mut self, object: ExprId) -> Parsed<ExprKind> {
        if self.peek(1).kind == Kind::ColonColon {
            let path = self.newer_path()?;
            let parts = [&self.ast[path.scopes], &[path.name]].concat();
            return Ok(ExprKind::BaseMember(object, self.ast.list(&parts)));
        }
        let is_forced = self.eat_keyword(Keyword::Template);
        Ok(ExprKind::Member(object, self.name_with_arguments(Meaning::Unknown, is_forced)?))
    }

    fn name_with_arguments(&mut self, meaning: Meaning, is_forced: bool) -> Parsed<Ident> {
        if self.at_keyword(Keyword::Operator) {
            return self.operator_name();
        }
        let has_arguments = self.arguments_after(0, meaning, is_forced).is_some();
        let name = self.name()?;
        if has_arguments { self.template_name(name) } else { Ok(name) }
    }
}
