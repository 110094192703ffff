//! Tokens to a syntax tree.
//!
//! The parser knows which names are types, and nothing else about meaning. After an error it goes on
//! at the next statement or declaration, so that one run shows several.

mod effect;
mod expr;
mod item;
mod operand;
mod parser;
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

/// Preprocesses and parses a file. Returns nothing if either found an error.
pub fn parse(
    sources: &mut SourceMap,
    input: Input<'_>,
    dialect: Dialect,
    diagnostics: &mut Diagnostics,
) -> Option<Ast> {
    let mut parser = Parser::new(Preprocessor::new(sources, input, diagnostics), dialect);
    let items = parser.items(Kind::End, item::Home::File);
    let Parser { source, mut ast, .. } = parser;
    let Findings { names, warning_rules, def_pragmas } = source.finish();
    if diagnostics.has_errors() {
        warning_rules.apply(diagnostics, sources);
        return None;
    }
    (ast.names, ast.warning_rules, ast.def_pragmas) = (names, warning_rules, def_pragmas);
    ast.items = items.ok()?;
    Some(ast)
}
