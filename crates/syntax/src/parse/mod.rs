//! Tokens to a syntax tree.
//!
//! This is recursive descent, with a stack for operators. The parser knows which names are types, since `(a) - b` is
//! a cast or a difference, and nothing else about meaning. It always returns a tree: [`recover`] says what it makes
//! of text with errors.

mod attribute;
mod effect;
mod expr;
mod fragment;
mod item;
mod meaning;
mod model6;
mod newer;
mod operand;
mod operator;
mod parser;
mod passed_over;
mod path;
mod preamble;
mod recover;
mod reuse;
mod scopes;
mod stmt;
mod template;
mod template_state;
#[cfg(test)]
mod tests;
mod tracker;
mod types;
mod words;

use ferrofx_base::{Diagnostics, SourceMap};

use self::meaning::Meaning;
use self::parser::Parser;
pub(crate) use self::preamble::ParserState;
pub(crate) use self::scopes::Vocabulary;
use self::words::Lexicon;
use crate::Language;
use crate::ast::{Ast, Item, List};
use crate::cache::Cache;
use crate::outline::{Outline, WordClass};
use crate::preprocess::{Findings, Input, Kind, Preprocessor};

/// Preprocesses and parses a file. After an error the tree has error nodes, and [`Ast::has_errors`] is set.
pub fn parse(sources: &mut SourceMap, input: Input<'_>, diagnostics: &mut Diagnostics) -> Ast {
    parse_with_cache(sources, input, None, diagnostics)
}

/// Like [`parse`], and leaves out the functions that the cache has. The tree takes the cache's names.
pub fn parse_with_cache(
    sources: &mut SourceMap,
    input: Input<'_>,
    cache: Option<&mut Cache>,
    diagnostics: &mut Diagnostics,
) -> Ast {
    let (language, root_signature_macro) = (input.language, input.root_signature_macro);
    let source = Preprocessor::with_cache(sources, input, cache, diagnostics);
    parse_all(source, language, root_signature_macro).0
}

/// Like [`parse`], for an editor. It also reads on after a missing include or an `#error`, so its messages are not
/// those of a compile.
pub fn parse_with_outline(
    sources: &mut SourceMap,
    input: Input<'_>,
    diagnostics: &mut Diagnostics,
) -> (Ast, Outline) {
    let language = input.language;
    let mut source = Preprocessor::new(sources, input, diagnostics);
    source.outline = Some(Box::default());
    let (ast, outline) = parse_all(source, language, None);
    (ast, *outline.unwrap_or_default())
}

pub fn classify_word(language: Language, word: &str) -> WordClass {
    match Lexicon::new(language).classify(word.as_bytes()) {
        Meaning::Keyword(_) | Meaning::Modifier(_) | Meaning::SoftModifier(_) => WordClass::Keyword,
        Meaning::Builtin(..) => WordClass::Type,
        _ => WordClass::Free,
    }
}

#[inline]
fn parse_all(
    source: Preprocessor<'_>,
    language: Language,
    root_signature_macro: Option<&str>,
) -> (Ast, Option<Box<Outline>>) {
    let mut parser = Parser::new(source, Lexicon::new(language));
    let items = parser.items(Kind::End, scopes::Container::File);
    finish(parser, items, language, root_signature_macro)
}

/// Apart from [`parse_all`], whose frame stays on the stack below the deepest nesting.
fn finish(
    parser: Parser<'_>,
    items: List<Item>,
    language: Language,
    root_signature_macro: Option<&str>,
) -> (Ast, Option<Box<Outline>>) {
    let Parser { mut source, mut ast, scopes, .. } = parser;
    ast.root_signature = root_signature_macro.and_then(|name| source.string_in_macro(name));
    if let Some(cache) = &mut source.cache {
        cache.vocabularies.push(scopes.into_vocabulary());
    }
    let Findings { names, warning_rules, def_pragmas, lost_names, has_errors, outline } =
        source.finish();
    (ast.names, ast.warning_rules, ast.def_pragmas) = (names, warning_rules, def_pragmas);
    (ast.items, ast.has_errors) = (items, has_errors);
    ast.dialect = language.dialect;
    ast.is_for_spirv = language.is_for_spirv;
    ast.lost_names.extend(lost_names);
    (ast, outline)
}
