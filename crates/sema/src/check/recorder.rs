//! Fills the table of [`crate::References`], if the caller asked for it.

use ferrofx_base::{Span, Symbol};
use ferrofx_ir::types::TypeId;
use ferrofx_syntax::ast::Ident;
use rustc_hash::FxHashMap;

use super::Checker;
use super::named::Named;
use super::scope::Entity;
use crate::{Reference, Referent};

#[derive(Default)]
pub(super) struct Recorder {
    pub references: Vec<Reference>,
    /// Where each record, or each typedef of a type, is named.
    type_definitions: FxHashMap<(TypeId, Option<Symbol>), Span>,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn refer(&mut self, span: Span, referent: Referent) {
        if let Some(recorder) = &mut self.recorder {
            recorder.references.push(Reference { span, referent });
        }
    }

    #[cold]
    pub(super) fn refer_to_variable(&mut self, entity: Option<Entity>, name: Ident) {
        let referent = match entity {
            Some(Entity::Local { id, .. }) => Referent::Local(id),
            Some(Entity::Global { id, .. }) => Referent::Global(id),
            Some(Entity::Constant { ty, defined_at, .. }) => {
                let end = defined_at + self.bytes(name.symbol).len() as u32;
                Referent::Constant { ty, definition: Span::new(defined_at, end) }
            }
            _ => return,
        };
        self.refer(name.span, referent);
    }

    pub(super) fn note_type_definition(&mut self, named: Named, span: Span) {
        if let Some(recorder) = &mut self.recorder {
            recorder.type_definitions.insert((named.ty, named.alias), span);
        }
    }

    #[inline]
    pub(super) fn refer_to_type(&mut self, span: Span, named: Named) {
        let recorder = self.recorder.as_ref();
        if let Some(&definition) =
            recorder.and_then(|it| it.type_definitions.get(&(named.ty, named.alias)))
        {
            self.refer(span, Referent::Type { ty: named.ty, definition });
        }
    }
}
