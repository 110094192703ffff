//! Structured buffers that are declared with their members.

use ferrofx_ir::types::{BufferType, Type, UavType};
use ferrofx_ir::{Inst, Op, Operand, ResourceId, Usage, View};
use smallvec::smallvec;
use spirv::Op as Spv;

use super::descriptor::DescriptorType;
use super::members::NodeId;
use super::path::{Address, IndexGuard, split_offset};
use crate::emitter::{Emitter, shape};
use crate::types::{Num, Ptr, Val};
use crate::{Api, Conventions};

/// The handle, element and byte that an instruction reaches. A payload has no elements.
fn place_of(inst: &Inst) -> [Operand; 3] {
    match (inst.op, inst.arg(1)) {
        (Op::LoadStructured | Op::StoreStructured, element) => [inst.arg(0), element, inst.arg(2)],
        (_, byte) if byte.width() == 1 => [inst.arg(0), Operand::NONE, byte],
        (_, both) => [inst.arg(0), both.lane(0), both.lane(1)],
    }
}

impl Emitter<'_> {
    /// The type of a structured buffer, if it can have its members.
    pub(super) fn structured_block(&mut self, id: ResourceId) -> Option<DescriptorType> {
        let resource = &self.shader.interface.resources[id];
        let (Some(View::Structured { stride }), Conventions::Engine) =
            (resource.kind.view(), self.conventions)
        else {
            return None;
        };
        let element = match self.shader.types.get(resource.ty?) {
            Type::Buffer(BufferType::Structured(element))
            | Type::Uav {
                view:
                    UavType::Structured(element) | UavType::Append(element) | UavType::Consume(element),
                ..
            } => self.resources.members.element(element, stride)?,
            _ => return None,
        };
        if resource.usage.contains(Usage::ATOMIC) && !self.allows_atomics(id, element) {
            return None;
        }
        self.resources.own[id].root = Some(element);
        let ty = self.node_type(element);
        let contents = self.storage_block(&resource.name, ty, stride);
        self.describe_member(contents.ty, 0, "elements", element);
        Some(contents)
    }

    /// Atomics on a float need a feature that Direct3D's do not, and WGSL has none on a lane of a vector.
    fn allows_atomics(&self, id: ResourceId, element: NodeId) -> bool {
        self.shader.bodies.iter().all(|body| {
            let atomics = body.insts.iter().filter(|inst| inst.op == Op::Atomic);
            atomics.filter(|inst| body[inst.arg(0)].resource() == id).all(|inst| {
                let (byte, _) = split_offset(body, inst.arg(1).lane(1));
                self.resources.members.vector_at(element, byte).is_some_and(|it| {
                    it.num != Num::Float && (it.lanes() == 1 || self.options.api != Api::WebGpu)
                })
            })
        })
    }

    /// Whether a handle's buffer has its members. It declares the buffer.
    pub fn has_members(&mut self, handle: Operand) -> bool {
        let id = self.body[handle].resource();
        let may_have = match self.resource(handle).kind.view() {
            Some(View::Structured { .. }) => self.conventions == Conventions::Engine,
            _ => self.dxc.is_some() && self.shader.interface.settings.mesh_payload == Some(id),
        };
        if !may_have {
            return false;
        }
        self.variable_of(id);
        self.resources.own[id].root.is_some()
    }

    /// The address of a byte in an element, and whether the element exists. A read of one that does not goes to the first.
    fn element_address(
        &mut self,
        [handle, element, byte]: [Operand; 3],
        is_read: bool,
    ) -> Option<(Address, Option<Val>)> {
        let (access, node) =
            (self.access(handle), self.resources.own[self.body[handle].resource()].root?);
        let (fixed, moving) = split_offset(self.body, byte);
        if element.is_none() {
            let (moving, guard) = (moving.map(|offset| self.moving(offset, 1)), IndexGuard::None);
            return Some((
                Address { access, indices: smallvec![], node, fixed, moving, guard },
                None,
            ));
        }
        let stride = self.resources.members.nodes[node].size.div_ceil(4).max(1);
        let mut index = self.element_index(element, stride);
        // No buffer is empty.
        let is_certain = self.options.robust_device || self.constant(element) == Some(0);
        let in_range = (!is_certain).then(|| {
            let count = self.length(access);
            self.w.compare(Spv::ULessThan, index, count)
        });
        if is_read {
            index = self.w.zero_unless(in_range, index);
        }
        let address = Address {
            access,
            indices: smallvec![self.w.uint(0).id, index.id],
            node,
            fixed,
            moving: moving.map(|offset| self.moving(offset, 1)),
            guard: if self.options.robust_device { IndexGuard::None } else { IndexGuard::Clamp },
        };
        Some((address, in_range))
    }

    pub(super) fn load_element(&mut self, inst: &Inst) -> Val {
        let Some((address, in_range)) = self.element_address(place_of(inst), true) else {
            return self.w.zero(shape(inst.ty));
        };
        let pieces = self.load_members(&address, in_range);
        self.in_pieces(pieces)
    }

    pub(super) fn store_element(&mut self, inst: &Inst) {
        let Some((address, in_range)) = self.element_address(place_of(inst), false) else {
            return;
        };
        let condition = self.may_write(in_range);
        let guard = self.w.begin_if(condition);
        self.store_members(&address, inst.arg(if inst.op == Op::StoreRaw { 2 } else { 3 }));
        self.w.end_if(guard);
    }

    /// The word of an atomic operation, and whether it exists.
    pub(super) fn atomic_member(&mut self, inst: &Inst) -> Option<(Ptr, Option<Val>)> {
        let (address, in_range) = self.element_address(place_of(inst), false)?;
        let leaf = self.leaf(&address, 0)?;
        Some((self.word_of(&address, leaf), in_range))
    }
}
