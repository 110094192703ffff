//! `T name[0]`, which DXC takes where a macro or a template gives a length of 0.
//!
//! To the table of types, a length of 0 is no length. So such an array is a struct without fields, which has its
//! size and its layout.

use ferrofx_base::Span;
use ferrofx_ir::types::TypeId;

use super::UINT;
use crate::check::expr::Operand;
use crate::check::{Checked, Checker};

impl Checker<'_> {
    #[cold]
    pub(in crate::check) fn empty_array(&mut self, element: TypeId, span: Span) -> Checked<TypeId> {
        self.complete(element, span)?;
        self.leave_cache();
        if let Some(&known) = self.model6.empty_arrays.get(&element) {
            return Ok(known);
        }
        let ty = self.builtin_struct(&format!("{}[0]", self.spell(element)), &[], span);
        self.model6.empty_arrays.insert(element, ty);
        Ok(ty)
    }

    /// `None` if `array` is no empty array. Any index is past its end, so the element is a variable that nothing
    /// else reaches.
    pub(in crate::check) fn missing_element(
        &mut self,
        array: Operand,
        index: Operand,
        span: Span,
    ) -> Option<Checked<Operand>> {
        let (&element, _) = self.model6.empty_arrays.iter().find(|it| *it.1 == array.ty)?;
        self.leave_cache();
        Some(self.convert(index, UINT).and_then(|_| self.temporary(element, span)))
    }
}
