//! The payload of NVIDIA's mesh shaders, where each member is a variable at an offset.

use ferrofx_base::{Name, Stage};
use ferrofx_ir::block_layout::{BlockClass, BlockLayout};
use ferrofx_ir::types::Type;
use spirv::{Decoration, Op as Spv, StorageClass};

use super::members::Form;
use crate::emitter::Emitter;
use crate::types::Id;

/// A member of the payload: the constant that is its index, and its type.
struct Member {
    name: Name,
    index: Id,
    ty: Id,
    offset: u32,
}

impl Emitter<'_> {
    /// Where the payload is while the shader runs. The members of a mesh shader's are then inputs.
    pub(super) fn payload_class(&self) -> StorageClass {
        match self.shader.profile.stage {
            _ if !self.has_nvidia_meshes() => StorageClass::TaskPayloadWorkgroupEXT,
            Stage::Mesh => StorageClass::Private,
            _ => StorageClass::Workgroup,
        }
    }

    fn payload_members(&mut self) -> Option<Vec<Member>> {
        let (types, id) = (&*self.shader.types, self.shader.interface.settings.mesh_payload?);
        let root = &self.resources.members.nodes[self.resources.own[id].root?];
        let (Type::Struct(whole), Form::Struct { fields, .. }) =
            (types.get(self.shader.interface.resources[id].ty?), root.form.clone())
        else {
            return None;
        };
        let mut layout = BlockLayout::new(self.dxc?.lowering.rules, BlockClass::Storage);
        let members =
            (0..).zip(layout.members(types, whole)).zip(fields).map(|((at, member), field)| {
                Member {
                    name: member.name.clone(),
                    index: self.w.uint(at).id,
                    ty: self.node_type(field.node),
                    offset: member.offset,
                }
            });
        Some(members.collect())
    }

    fn task_variable(&mut self, class: StorageClass, member: Member) -> Id {
        let variable = self.w.variable(class, member.ty, None);
        let direction = if class == StorageClass::Input { "in" } else { "out" };
        self.w.name(variable, &format!("{direction}.var.{}", member.name));
        self.w.decorate(variable, Decoration::PerTaskNV, &[]);
        self.w.decorate(variable, Decoration::Offset, &[member.offset]);
        variable
    }

    /// The input that holds the member of a mesh shader's payload with this index.
    pub(super) fn task_input(&mut self, index: Id) -> Option<Id> {
        if let Some(&known) = self.resources.task_inputs.get(&index) {
            return Some(known);
        }
        let member = self.payload_members()?.into_iter().find(|it| it.index == index)?;
        let variable = self.task_variable(StorageClass::Input, member);
        Some(*self.resources.task_inputs.entry(index).or_insert(variable))
    }

    pub fn copy_payload_out(&mut self, payload: Id) {
        for member in self.payload_members().unwrap_or_default() {
            let pointer = self.w.pointer(StorageClass::Workgroup, member.ty);
            let from = self.w.result(Spv::AccessChain, pointer, &[payload, member.index]);
            let value = self.w.result(Spv::Load, member.ty, &[from]);
            let to = self.task_variable(StorageClass::Output, member);
            self.w.code.push(Spv::Store, &[to, value]);
        }
    }
}
