//! Fills the table of [`crate::References`], if the caller asked for it.

use ferrofx_base::{Span, Symbol};
use ferrofx_ir::types::TypeId;
use ferrofx_syntax::ast::Ident;
use rustc_hash::FxHashMap;

use super::expr::Operand;
use super::named::Named;
use super::scope::Entity;
use super::variable::DeclarationSite;
use super::{Checked, Checker, Reported};
use crate::{Access, Reference, Referent};

#[derive(Default)]
pub(super) struct Recorder {
    pub references: Vec<Reference>,
    pub accesses: Vec<Access>,
    /// Where each record, or each typedef of a type, is named.
    type_definitions: FxHashMap<(TypeId, Option<Symbol>), Span>,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn refer(&mut self, name: Ident, referent: Referent) {
        if let Some(recorder) = &mut self.recorder {
            let Ident { symbol, span } = self.ast.split_name(name).0;
            recorder.references.push(Reference { span, symbol, referent });
        }
    }

    #[inline]
    pub(super) fn note_access(&mut self, object: &Operand, member: Ident) {
        if let Some(recorder) = &mut self.recorder {
            let (object, ty) = (object.span, object.ty);
            recorder.accesses.push(Access { object, ty, member: member.span });
        }
    }

    /// Looks at what the parser has kept of the text that an error node stands for.
    #[cold]
    #[inline(never)]
    pub(super) fn salvage<T>(&mut self, error: Span) -> Checked<T> {
        if let Some(fragment) = self.ast.fragments.by_start.get(&error.start) {
            let (messages, late_errors) = (self.diagnostics.len(), self.late_errors.len());
            if let Some(declaration) = fragment.declaration {
                _ = self.declaration(declaration, DeclarationSite::Local);
            }
            self.ast[fragment.expressions].iter().for_each(|&it| _ = self.expr(it));
            // The text has had its message.
            self.diagnostics.truncate(messages);
            self.late_errors.truncate(late_errors);
        }
        Err(Reported)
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
        self.refer(name, referent);
    }

    pub(super) fn note_type_definition(&mut self, named: Named, span: Span) {
        if let Some(recorder) = &mut self.recorder {
            recorder.type_definitions.insert((named.ty, named.alias), span);
        }
    }

    #[inline]
    pub(super) fn refer_to_type(&mut self, name: Ident, named: Named) {
        let recorder = self.recorder.as_ref();
        if let Some(&definition) =
            recorder.and_then(|it| it.type_definitions.get(&(named.ty, named.alias)))
        {
            self.refer(name, Referent::Type { ty: named.ty, definition });
        }
    }
}
