//! The `[[vk::...]]` attributes of a declaration.

use ferrofx_ir::{FragmentTests, SystemInput, VulkanElement, VulkanResource};

use super::Unit;

/// One more than a place in the unit's list, or 0 for a declaration without such attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VulkanId(pub(crate) u32);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vulkan {
    pub resource: VulkanResource,
    pub element: VulkanElement,
    pub builtin: Option<VulkanBuiltin>,
    /// Of a field, in bytes.
    pub offset: Option<u32>,
    pub constant_id: Option<u32>,
    /// Of a function.
    pub tests: FragmentTests,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VulkanBuiltin {
    PointSize,
    ViewportMask,
    Input(SystemInput),
}

impl Unit {
    /// Has the unit lowered for DXC's conventions in SPIR-V.
    pub fn follow_dxc(&mut self, conventions: ferrofx_ir::DxcSpirv) {
        self.types_mut().dxc_spirv = Some(conventions);
    }

    pub fn has_vulkan(&self) -> bool {
        !self.vulkan.is_empty()
    }

    #[inline]
    pub fn vulkan(&self, id: VulkanId) -> Option<&Vulkan> {
        self.vulkan.get(id.0.checked_sub(1)? as usize)
    }
}
