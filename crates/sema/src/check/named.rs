//! A type as a declaration names it.

use ferrofx_base::Symbol;
use ferrofx_base::type_names::Majority;
use ferrofx_ir::types::{Type, TypeId};

use crate::hir::Modifiers;

pub(super) const MAJORITY: Modifiers = Modifiers::ROW_MAJOR.union(Modifiers::COLUMN_MAJOR);

/// A type, with what a typedef or a declaration says beside it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Named {
    pub ty: TypeId,
    pub modifiers: Modifiers,
    pub alias: Option<Symbol>,
}

impl Named {
    /// Applies `#pragma pack_matrix` to a matrix that has no majority yet.
    pub fn packed(mut self, pragma: Option<Majority>) -> Named {
        if let Some(majority) = pragma
            && !self.modifiers.intersects(MAJORITY)
            && let Some(Type::Matrix { scalar, rows, columns, .. }) = self.ty.numeric()
        {
            self.ty = TypeId::matrix(scalar, rows, columns, majority);
            self.modifiers |= match majority {
                Majority::Row => Modifiers::ROW_MAJOR,
                Majority::Column => Modifiers::COLUMN_MAJOR,
            };
        }
        self
    }
}

impl From<TypeId> for Named {
    fn from(ty: TypeId) -> Named {
        Named { ty, modifiers: Modifiers::empty(), alias: None }
    }
}
