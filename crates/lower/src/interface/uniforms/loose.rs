//! The uniforms of shader models 1 to 3, which lie in no buffer of the application's.
//!
//! The back end gives each its registers, so their offsets in `$Globals` mean nothing outside the
//! IR. A uniform is added when code first reads it, and the others cost nothing.

use ferrofx_ir::{ConstantBuffer, ResourceId, ResourceKind, Variable};

use super::buffers::whole_registers;
use super::{Uniform, Uniforms};
use ferrofx_sema::hir::Storage;

impl Uniforms<'_> {
    fn loose_buffer(&mut self) -> (ResourceId, &mut ConstantBuffer) {
        let id = self.loose.unwrap_or_else(|| self.declare_implicit("$Globals", 0, Vec::new()));
        self.loose = Some(id);
        match &mut self.resources[id].kind {
            ResourceKind::ConstantBuffer(buffer) => (id, buffer),
            _ => unreachable!("`$Globals` is a constant buffer"),
        }
    }

    /// Gives the uniform's buffer and offset.
    pub(super) fn add_loose(&mut self, root: Uniform, is_read: bool) -> (ResourceId, u32) {
        let (number, declaration) = (self.number(root), self.declaration(root));
        let registers = self.unit[declaration.registers].iter().filter(|it| self.holds_here(it));
        let mut variable = Variable {
            name: self.binding_name(root),
            registers: registers.map(|it| (it.class, it.index)).collect(),
            ..self.variable(root, declaration.ty)
        };
        if is_read {
            variable.default = self.default_value(declaration, variable.bytes);
        }
        let (id, buffer) = self.loose_buffer();
        let offset = buffer.bytes;
        buffer.bytes = whole_registers(offset.saturating_add(variable.bytes));
        buffer.variables.push(Variable { offset, ..variable });
        *self.homes[number].insert((id, offset))
    }

    /// Adds the uniforms that keep registers from the others by a `register()`.
    pub(super) fn add_reserved(&mut self) {
        let unit = self.unit;
        let globals = unit.globals.enumerate().filter(|(_, global)| {
            global.storage == Storage::Uniform && !global.declaration.registers.is_empty()
        });
        let parameters = self.parameters.iter().copied().map(Uniform::Parameter);
        self.add_unread(globals.map(|(id, _)| Uniform::Global(id)).chain(parameters).collect());
    }

    /// Adds the uniforms whose objects were met, and puts all in their order of declaration.
    pub(super) fn finish_loose(&mut self) {
        let mut owners: Vec<Uniform> = self.objects.keys().map(|&(root, _)| root).collect();
        owners.sort_unstable_by_key(|&root| self.number(root));
        self.add_unread(owners);
        self.loose_buffer().1.variables.sort_unstable_by_key(|variable| variable.order);
    }

    fn add_unread(&mut self, roots: Vec<Uniform>) {
        for root in roots {
            if self.homes[self.number(root)].is_none() {
                self.add_loose(root, false);
            }
        }
    }
}
