//! Tokens to a syntax tree.
//!
//! This is recursive descent, with a stack for operators. The parser knows which names are types, since `(a) - b` is
//! a cast or a difference, and nothing else about meaning. It always returns a tree: [`recover`] says what it makes
//! of text with errors.

mod effect;
mod expr;
mod item;
mod operand;
mod operator;
mod parser;
mod recover;
mod scopes;
mod stmt;
#[cfg(test)]
mod tests;
mod types;
mod words;

use ferrofx_base::{Diagnostics, SourceMap};

use self::parser::Parser;
pub use self::words::Dialect;
use crate::ast::Ast;
use crate::preprocess::{Findings, Input, Kind, Preprocessor};

/// Preprocesses and parses a file. After an error the tree has error nodes, and [`Ast::has_errors`] is set.
pub fn parse(
    sources: &mut SourceMap,
    input: Input<'_>,
    dialect: Dialect,
    diagnostics: &mut Diagnostics,
) -> Ast {
    let mut parser = Parser::new(Preprocessor::new(sources, input, diagnostics), dialect);
    let items = parser.items(Kind::End, scopes::Container::File);
    let Parser { source, mut ast, .. } = parser;
    let Findings { names, warning_rules, def_pragmas, lost_names } = source.finish();
    (ast.names, ast.warning_rules, ast.def_pragmas) = (names, warning_rules, def_pragmas);
    (ast.items, ast.has_errors) = (items, diagnostics.has_errors());
    ast.lost_names.extend(lost_names);
    ast
}
