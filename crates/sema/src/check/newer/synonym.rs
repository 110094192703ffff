//! Built-in names that stand for another number type, and that overloads still tell from it.
//!
//! With 16-bit types, `min16float` is a `float16_t`, yet `f(min16float)` and `f(half)` are two functions. As with an
//! enum, a declaration keeps the name as its alias. It only settles a tie between overloads.

use ferrofx_base::Symbol;
use ferrofx_ir::types::Type;

use crate::check::Checker;
use crate::check::expr::{Node, Operand};
use crate::hir::ExprKind;

const SYNONYMS: [&[u8]; 7] = [
    b"min16float",
    b"min10float",
    b"min16int",
    b"min12int",
    b"min16uint",
    b"int8_t4_packed",
    b"uint8_t4_packed",
];

impl Checker<'_> {
    /// Which of [`SYNONYMS`] the alias is, in any shape.
    pub fn synonym(&self, alias: Option<Symbol>) -> Option<usize> {
        let text = self.bytes(alias.filter(|_| !self.dialect.is_fxc())?);
        let is_shape =
            |rest: &[u8]| matches!(rest, [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4']);
        SYNONYMS.iter().position(|name| text.strip_prefix(*name).is_some_and(is_shape))
    }

    /// The alias, if it makes a type of its own to overloads.
    #[inline]
    pub fn distinct_alias(&self, alias: Option<Symbol>) -> Option<Symbol> {
        self.enum_alias(alias).or_else(|| self.synonym(alias).and(alias))
    }

    /// That of the first declaration that the value comes from without a conversion.
    pub fn synonym_of(&self, operand: Operand) -> Option<usize> {
        let Node::Expr(mut id) = operand.node else { return None };
        let declaration = loop {
            id = match self.unit[id].kind {
                ExprKind::Local(local) => break &self.unit[local],
                ExprKind::Global(global) => break &self.unit[global].declaration,
                ExprKind::Call { function, .. } => break &self.unit[function].result,
                ExprKind::Field { object, index } => {
                    match self.unit.types.get(self.unit[object].ty) {
                        Type::Struct(record) => break &self.unit[record].fields[index as usize],
                        _ => return None,
                    }
                }
                ExprKind::Binary(_, left, right) if self.unit.constant(left).is_some() => right,
                ExprKind::Binary(_, inner, _)
                | ExprKind::Unary(_, inner)
                | ExprKind::Index { object: inner, .. }
                | ExprKind::Swizzle { object: inner, .. } => inner,
                _ => return None,
            };
        };
        self.synonym(declaration.alias)
    }
}
