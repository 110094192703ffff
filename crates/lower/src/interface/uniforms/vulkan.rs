//! Gives a resource what its `[[vk::...]]` attributes say.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::types::{Field, TextureType, Type};
use ferrofx_ir::{Count, Resource, SpecConstant, VulkanPlace};
use ferrofx_sema::hir::{Declaration, Global, VulkanId};

use super::{Uniform, Uniforms};
use crate::Result;

/// Direct3D 12 keeps the spaces from this one on for itself, so no source names one.
const SYSTEM_SPACES: u32 = 0xffff_fff0;

impl Uniforms<'_> {
    #[inline]
    pub(super) fn apply_vulkan(&self, resource: &mut Resource, id: VulkanId) {
        let Some(vulkan) = self.unit.vulkan(id) else { return };
        let mut vulkan = Box::new(vulkan.resource.clone());
        if let VulkanPlace::Binding { set: set @ u32::MAX, .. } = &mut vulkan.place {
            *set = self.unit.types.dxc_spirv.map_or(resource.space, |dxc| dxc.default_space);
        }
        // Its register then means nothing, but must not run into the others'.
        if vulkan.place != VulkanPlace::Register && resource.count == Count::Unbounded {
            (resource.space, resource.reserved) = (SYSTEM_SPACES - resource.owner.order, Some(0));
        }
        resource.vulkan = Some(vulkan);
    }

    pub(super) fn spec_constants(&self) -> Vec<SpecConstant> {
        let constant = |global: &Global| {
            let Declaration { name, ty, vulkan, .. } = global.declaration;
            let id = self.unit.vulkan(vulkan)?.constant_id?;
            Some(SpecConstant { id, name: self.unit.name(name), scalar: ty.numeric_scalar()? })
        };
        if self.unit.has_vulkan() {
            self.unit.globals.iter().filter_map(constant).collect()
        } else {
            Vec::new()
        }
    }

    pub(super) fn default_space(&self) -> u32 {
        self.unit.types.dxc_spirv.map_or(0, |dxc| dxc.default_space)
    }

    /// With DXC's conventions, the back end places the members of a buffer.
    #[inline]
    pub(super) fn list_members(&self, resource: &mut Resource, members: &[Uniform]) {
        if self.unit.types.dxc_spirv.is_none() {
            return;
        }
        let field = |&root: &Uniform| {
            let (&Declaration { name, ty, .. }, offset) =
                (self.declaration(root), self.given_offset(root));
            Field { name: self.unit.name(name), ty, alias: None, semantic: None, offset }
        };
        resource.vulkan.get_or_insert_default().members = members.iter().map(field).collect();
    }

    #[inline]
    pub(super) fn check_attachment(&self, resource: &Resource) -> Result<()> {
        let is_attachment =
            |ty| matches!(self.unit.types.get(ty), Type::Texture(TextureType::Subpass { .. }));
        // To DXC, one without an index is the attachment for depth and stencil.
        if resource.ty.is_some_and(is_attachment)
            && self.unit.types.dxc_spirv.is_none()
            && resource.vulkan.as_ref().is_none_or(|it| it.input_attachment.is_none())
        {
            let message = format!("`{}` needs a `[[vk::input_attachment_index]]`", resource.name);
            return Err(Diagnostic::error(Code::BadAttribute, resource.span, message));
        }
        Ok(())
    }
}
