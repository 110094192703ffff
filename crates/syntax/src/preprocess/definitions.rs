//! The `#define` lines of cached files. What such a line says depends on its text alone, so it is read once.

use std::ops::Range;

use ferrofx_base::Span;
use rustc_hash::FxHashMap;

use super::macros::MacroForm;
use super::token::Token;
use super::{Outcome, Preprocessor};
use crate::cache::FileId;

#[derive(Clone)]
pub(super) struct Definition {
    pub name: Token,
    pub form: MacroForm,
    /// A range of the macros' tokens, or in the cache of [`Definitions::tokens`].
    pub body: Range<usize>,
}

/// Spans and offsets count from the start of their file.
#[derive(Default)]
pub(crate) struct Definitions {
    /// By whether the rules are C's, and where the word `define` ends. With each is where its line does.
    lines: FxHashMap<(bool, FileId, u32), (Definition, u32)>,
    tokens: Vec<Token>,
}

impl Definitions {
    pub fn size(&self) -> usize {
        self.lines.len() * 2 * size_of::<Definition>() + size_of_val(&self.tokens[..])
    }
}

impl Definition {
    /// Copies the body from one pool to another, and adds `shift` to each offset, wrapping.
    fn moved(&self, from: &[Token], to: &mut Vec<Token>, shift: u32) -> Definition {
        let shifted = |token: &Token| {
            let Span { start, end } = token.span;
            Token { span: Span::new(start.wrapping_add(shift), end.wrapping_add(shift)), ..*token }
        };
        let start = to.len();
        to.extend(from[self.body.clone()].iter().map(shifted));
        Definition { name: shifted(&self.name), form: self.form, body: start..to.len() }
    }
}

impl Preprocessor<'_> {
    /// The rest of a `#define` line.
    pub(super) fn definition(&mut self) -> Outcome<Definition> {
        let (Some(file), Some(cache)) = (self.lexer.file, self.cache.as_deref()) else {
            return self.read_definition();
        };
        let base = self.lexer.base();
        let place = (self.is_c, file, self.lexer.offset() - base);
        if let Some((known, end)) = cache.definitions.lines.get(&place) {
            self.lexer.seek(*end);
            return Ok(known.moved(&cache.definitions.tokens, &mut self.macros.tokens, base));
        }
        let definition = self.read_definition()?;
        let is_quiet = self.error_count() == 0 && self.lexer.messages.is_empty();
        if let Some(cache) =
            self.cache.as_deref_mut().filter(|it| is_quiet && it.is_recurring(file))
        {
            let Definitions { lines, tokens } = &mut cache.definitions;
            let kept = definition.moved(&self.macros.tokens, tokens, base.wrapping_neg());
            lines.insert(place, (kept, self.lexer.offset() - base));
        }
        Ok(definition)
    }
}
