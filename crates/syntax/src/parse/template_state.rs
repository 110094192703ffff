//! What the parser remembers of the templates so far, and of the one that it is in.

use ferrofx_base::Symbol;
use rustc_hash::FxHashSet;

use crate::ast::Path;

#[derive(Clone, Default)]
pub(super) struct Templates {
    /// The name of every function template so far, in any scope.
    pub functions: FxHashSet<Symbol>,
    /// Whether the next name that is declared is a template's.
    pub is_head: bool,
    /// In a template and outside the bodies of its functions: the deepest nesting so far.
    pub deepest: Option<usize>,
    /// See [`Item::Needs`](crate::ast::Item::Needs).
    pub needs: Vec<Path>,
    /// Whether a type that is named here must be complete, as that of a field must.
    pub needs_types: bool,
}
