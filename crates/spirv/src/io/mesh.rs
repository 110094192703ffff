//! A mesh shader's outputs. Each is an array with one element for each vertex or primitive, and is written in place.

use ferrofx_ir::{Inst, Mask, Primitive, Side};
use spirv::{BuiltIn, Decoration, Op as Spv, StorageClass};

use super::Link;
use crate::emitter::Emitter;
use crate::types::{Num, Ptr, ValueType};

impl Emitter<'_> {
    pub fn declare_mesh_outputs(&mut self) {
        for port in self.io.ports(Side::Output).chain(self.io.ports(Side::Patch)) {
            let home = match self.io.pin(port).link {
                Link::Location(location) => self.own_variable(port, location),
                Link::Builtin(builtin) => self.builtin_variable(port.side, builtin, None),
                Link::Array(builtin, _) => {
                    let length = self.io.array_length(port.side, builtin);
                    self.builtin_variable(port.side, builtin, Some(length))
                }
            };
            self.io.pin_mut(port).home = Some(home);
        }
    }

    pub fn mesh_output(&mut self, inst: &Inst) {
        let (port, mask) = (inst.port(), inst.write_mask());
        let (Some(home), Some(count)) = (self.io.pin(port).home, self.points(port.side)) else {
            return;
        };
        let (mut value, element) =
            (self.operand(inst.arg(0)), self.clamped(inst.arg(1), count - 1).id);
        if home.shape.num == Num::Bool {
            value = self.w.compare_with(Spv::INotEqual, value, 0);
        } else if self.is_moved(port) && !self.options.remap_depth && mask != Mask::ALL {
            value = self.w.per_lane(mask.count(), |w, at| {
                let lane = w.lane(value, at);
                if mask.iter().nth(at) == Some(1) { w.unary(Spv::FNegate, lane) } else { lane }
            });
        } else if self.is_moved(port) && mask == Mask::ALL {
            value = self.moved(value);
        } else if self.is_moved(port) {
            self.refuse_options(
                self.span(),
                "a mesh shader must write its position whole, to have it remapped",
            );
        }
        let Link::Array(_, first) = self.io.pin(port).link else {
            return self.store_to_pin(port, home, Some(element), mask, value);
        };
        for (from, to) in mask.iter().enumerate() {
            let (lane, index) = (self.w.lane(value, from), self.w.uint(first + to as u32));
            self.w.store(home, &[element, index.id], lane);
        }
    }

    /// An output of a mesh or amplification shader that has no semantic.
    pub fn mesh_builtin(&mut self, builtin: BuiltIn, shape: ValueType, length: Option<u32>) -> Ptr {
        let known = self.io.builtins.iter().find(|it| it.0 == builtin).map(|it| it.1);
        known.unwrap_or_else(|| {
            let variable = self.w.declare(StorageClass::Output, shape, length.as_slice());
            self.w.decorate(variable.id, Decoration::BuiltIn, &[builtin as u32]);
            self.io.builtins.push((builtin, variable));
            variable
        })
    }

    pub fn mesh_indices(&mut self, inst: &Inst) {
        let settings = &self.shader.interface.settings;
        let (builtin, corners) = match settings.mesh_primitive {
            Some(Primitive::Point) => (BuiltIn::PrimitivePointIndicesEXT, 1),
            Some(Primitive::Line) => (BuiltIn::PrimitiveLineIndicesEXT, 2),
            _ => (BuiltIn::PrimitiveTriangleIndicesEXT, 3),
        };
        let count = settings.max_primitives;
        let (value, element) = (self.operand(inst.arg(0)), self.clamped(inst.arg(1), count - 1));
        if !self.has_nvidia_meshes() {
            let variable = self.mesh_builtin(builtin, Num::Uint.by(corners as usize), Some(count));
            return self.w.store_lanes(variable, &[element.id], inst.write_mask(), value);
        }
        let list =
            self.mesh_builtin(BuiltIn::PrimitiveIndicesNV, Num::Uint.into(), Some(count * corners));
        let first = self.w.binary_with(Spv::IMul, element, corners);
        for (from, corner) in inst.write_mask().iter().enumerate() {
            let (vertex, index) =
                (self.w.lane(value, from), self.w.binary_with(Spv::IAdd, first, corner as u32));
            self.w.store(list, &[index.id], vertex);
        }
    }
}
