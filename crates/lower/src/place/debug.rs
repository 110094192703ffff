//! Ties the components of a source variable to where they live, for debug information.

use ferrofx_ir::debug::{self, Variable};

use super::{Place, Places, Root};

impl Places<'_, '_> {
    /// A variable that names a uniform, a resource or a buffer's element is listed without values.
    pub fn record_variable(&mut self, mut variable: Variable, place: &Place) {
        let (Root::Saved { start, .. } | Root::Mutable { start, .. }) = place.root else {
            variable.stored = self.stored_components(place, 0);
            self.values.builder.add_variable(variable);
            return;
        };
        let is_mutable = matches!(place.root, Root::Mutable { .. });
        let mut in_registers = self.are_numbers(&variable);
        if is_mutable && self.has_moved_members() {
            for (member, pairs) in self.overlaps(place) {
                let Some(&(first, 0)) = pairs.first() else { continue };
                pairs.iter().for_each(|&(at, _)| in_registers[at] = false);
                variable.stored.extend(self.stored_components(&member, first as u32));
            }
        }
        let (builder, variables) = (&mut self.values.builder, &self.variables);
        let id = builder.add_variable(variable);
        for component in (0..in_registers.len()).filter(|&at| in_registers[at]) {
            let at = start as usize + place.position(component);
            match is_mutable {
                true => variables.mutable[at].watch(builder, id, component as u32),
                false => builder.bind_component(id, component as u32, variables.saved[at]),
            }
        }
    }

    /// A variable for the value that lies on the stack from `start`.
    pub fn record_value(&mut self, variable: Variable, start: usize) {
        let (are_numbers, values) = (self.are_numbers(&variable), &mut self.values);
        let id = values.builder.add_variable(variable);
        for ((component, &lane), is_number) in (0..).zip(&values.stack[start..]).zip(are_numbers) {
            if is_number {
                values.builder.bind_component(id, component, lane);
            }
        }
    }

    fn are_numbers(&self, variable: &Variable) -> Vec<bool> {
        let components = debug::components(&self.unit.types, variable.ty);
        components.into_iter().map(|ty| ty.numeric_scalar().is_some()).collect()
    }
}
