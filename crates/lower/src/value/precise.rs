//! Marks the values that are stored in something `precise`.

use ferrofx_ir::types::{Type, TypeId};
use ferrofx_sema::hir::Modifiers;

use super::Values;

impl Values<'_> {
    /// For a value from `start`: marks it all if `is_precise`, and else its precise fields.
    #[inline]
    pub fn mark_precise(&mut self, ty: TypeId, is_precise: bool, start: usize) {
        // Without the word in the file, there is nothing to find.
        if self.unit.uses_precise && self.builder.is_reachable() {
            self.mark_precise_parts(ty, is_precise, start);
        }
    }

    fn mark_precise_parts(&mut self, ty: TypeId, is_precise: bool, start: usize) {
        let unit = self.unit;
        match unit.types.get(ty) {
            _ if is_precise => {
                let lanes = &self.stack[start..start + self.components(ty)];
                lanes.iter().for_each(|&lane| self.builder.mark_precise(lane));
                self.meets_precise = true;
                self.computes_precise |= lanes.iter().any(|&lane| self.is_computed(lane));
            }
            Type::Array { element, length } if element.numeric_scalar().is_none() => {
                let size = self.components(element);
                for at in 0..if size == 0 { 0 } else { length as usize } {
                    self.mark_precise_parts(element, false, start + at * size);
                }
            }
            Type::Struct(id) => {
                for (at, field) in unit[id].fields.iter().enumerate() {
                    let is_precise = field.modifiers.contains(Modifiers::PRECISE);
                    self.mark_precise_parts(
                        field.ty,
                        is_precise,
                        start + self.components_before(id, at),
                    );
                }
            }
            _ => {}
        }
    }
}
