//! A small Vulkan harness without a display: make resources, draw or dispatch, read back.
//!
//! It is built for simplicity. Every call waits for the device, every image stays in the
//! `GENERAL` layout, and every buffer is mapped. Objects are shared through `Rc`, and each keeps
//! its device alive, which is what makes the calls here sound.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod descriptors;
mod device;
mod pipeline;
mod resource;
mod transfer;

pub use descriptors::Bindings;
pub use device::Driver;
pub use pipeline::{Draw, DrawCall, RasterState, VertexInput};
pub use resource::{Extent, Resource, ResourceDesc, SamplerDesc, Usage};

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ash::vk;
use ferrofx::spirv::{Comparison, Features};

use self::device::Device;
use self::pipeline::{Pipeline, PipelineKey};

/// A Vulkan device. `VK_DRIVER_FILES` chooses among drivers; otherwise hardware comes first.
pub struct Gpu {
    pipelines: RefCell<HashMap<PipelineKey, Rc<Pipeline>>>,
    device: Rc<Device>,
    pub name: String,
    pub driver: Driver,
    /// What to tell the translator that the device lacks.
    pub missing: Features,
    /// What the device has, by the names that `[require]` uses.
    pub features: Vec<&'static str>,
}

/// Texels from `left` and `top` up to, but without, `right` and `bottom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Rect {
    pub fn texel(x: u32, y: u32) -> Rect {
        Rect { left: x, top: y, right: x.saturating_add(1), bottom: y.saturating_add(1) }
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Rect) -> Rect {
        Rect {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    fn to_vk(self) -> vk::Rect2D {
        vk::Rect2D {
            offset: vk::Offset2D { x: self.left as i32, y: self.top as i32 },
            extent: vk::Extent2D { width: self.right - self.left, height: self.bottom - self.top },
        }
    }
}

fn compare_op(comparison: Comparison) -> vk::CompareOp {
    // Both enums are in the same order.
    vk::CompareOp::from_raw(comparison as i32)
}

/// Adds the call's name to a Vulkan error.
fn check<T>(call: &str, result: ash::prelude::VkResult<T>) -> crate::Result<T> {
    result.map_err(|error| format!("{call}: {error:?}"))
}
