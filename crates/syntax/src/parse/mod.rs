//! Tokens to a syntax tree.
//!
//! This is recursive descent, with a stack for operators. The parser knows which names are types, since `(a) - b` is
//! a cast or a difference, and nothing else about meaning. It always returns a tree: [`recover`] says what it makes
//! of text with errors.

mod attribute;
mod effect;
mod expr;
mod item;
mod meaning;
mod model6;
mod newer;
mod operand;
mod operator;
mod parser;
mod path;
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

use self::parser::Parser;
pub(crate) use self::scopes::Vocabulary;
use self::words::Lexicon;
use crate::ast::Ast;
use crate::cache::Cache;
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
    let mut parser = Parser::new(source, Lexicon::new(language));
    let items = parser.items(Kind::End, scopes::Container::File);
    let Parser { mut source, mut ast, scopes, .. } = parser;
    ast.root_signature = root_signature_macro.and_then(|name| source.string_in_macro(name));
    if let Some(cache) = &mut source.cache {
        cache.vocabularies.push(scopes.into_vocabulary());
    }
    let Findings { names, warning_rules, def_pragmas, lost_names } = source.finish();
    (ast.names, ast.warning_rules, ast.def_pragmas) = (names, warning_rules, def_pragmas);
    (ast.items, ast.has_errors) = (items, diagnostics.has_errors());
    ast.dialect = language.dialect;
    ast.is_for_spirv = language.is_for_spirv;
    ast.lost_names.extend(lost_names);
    ast
}
