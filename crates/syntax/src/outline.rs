//! What an editor needs to know of a text, beyond its tree. Only [`crate::parse_with_outline`] collects it, and that
//! uses no cache, so no directive or block is ever skipped.

use ferrofx_base::{Name, Span};

use crate::ast::Ident;

#[derive(Default)]
pub struct Outline {
    /// Every `#define` that was obeyed, in that order, after the predefined macros.
    pub macros: Vec<MacroDefinition>,
    /// The name in each `#undef`.
    pub undefined: Vec<Ident>,
    /// The name in each `#include`, and what the handler called the file.
    pub includes: Vec<(Span, Name)>,
    /// The text that conditions turned off: from the end of one directive to the `#` of the next.
    pub inactive: Vec<Span>,
    /// The braces of blocks, records, namespaces and buffers, in the order of their ends. One that lacks its `}` ends
    /// where the parser took it to.
    pub braces: Vec<Span>,
}

pub struct MacroDefinition {
    /// A predefined macro has no span.
    pub name: Ident,
    pub has_parameters: bool,
    /// Only a predefined macro has it here. That of another is in the source.
    pub value: Option<Name>,
}

/// What the language makes of a word that nothing has declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    Free,
    /// Also a modifier.
    Keyword,
    Type,
}
