//! A small Vulkan harness without a display: make resources, draw or dispatch, read back.
//!
//! It is built for simplicity. Every call waits for the device, every image stays in the
//! `GENERAL` layout, and every buffer is mapped. Objects are shared through `Rc`, and each keeps
//! its device alive, which is what makes the calls here sound.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod descriptors;
mod device;
mod features;
mod pipeline;
mod resource;
mod transfer;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ash::vk;
use ferrofx::Shader;
use ferrofx::spirv::{Comparison, Module, Options};

use self::device::Device;
pub(crate) use self::device::Owned;
pub(crate) use self::pipeline::FixedState;
use self::pipeline::{Pipeline, PipelineKey};
pub(crate) use self::resource::{Buffer, Storage};
use crate::device::{Draw, Info, Program, Rect, ResourceDesc, Result};

type Resource = crate::device::Resource<Storage>;
type Bindings = crate::device::Bindings<Storage>;

/// A Vulkan device. `VK_DRIVER_FILES` chooses among drivers; otherwise hardware comes first.
pub struct Gpu {
    pipelines: RefCell<HashMap<PipelineKey, Rc<Pipeline>>>,
    pub(crate) device: Rc<Device>,
    info: Info,
    offload_features: Vec<String>,
}

impl Gpu {
    /// By a name that LLVM's offload tests use.
    pub(crate) fn has_offload_feature(&self, name: &str) -> bool {
        self.offload_features.iter().any(|it| it == name)
    }
}

impl crate::device::Device for Gpu {
    type Storage = Storage;
    type Code = Module;

    fn info(&self) -> &Info {
        &self.info
    }

    fn translate(
        &self,
        shader: &Shader,
        options: &Options,
    ) -> std::result::Result<Program<Module>, ferrofx::Error> {
        let code = shader.to_spirv(options)?;
        let (descriptors, inputs) = (code.descriptors.clone(), code.inputs.clone());
        Ok(Program {
            stage: shader.profile().stage,
            tessellator: code.tessellator,
            code,
            descriptors,
            inputs,
        })
    }

    fn file(code: &Module) -> (&'static str, Vec<u8>) {
        ("spv", code.to_bytes())
    }

    fn validate(&self, program: &Program<Module>) -> crate::Result {
        crate::tools::validate(&program.code)
    }

    fn create(&self, desc: &ResourceDesc) -> Result<Storage> {
        Ok(self.make(desc)?.storage)
    }

    fn clear(&self, resource: &Resource, value: [f32; 4]) -> Result {
        Ok(self.fill(resource, value)?)
    }

    fn copy(&self, from: &Resource, to: &Resource) -> Result {
        Ok(self.copy_image(from, to)?)
    }

    fn read(&self, resource: &Resource, rect: Rect, layer: u32) -> Result<Vec<u32>> {
        Ok(self.download(resource, rect, layer)?)
    }

    fn draw(&self, draw: &Draw<Gpu>, bindings: &Bindings) -> Result {
        Ok(self.run_graphics(draw, bindings)?)
    }

    fn dispatch(&self, program: &Program<Module>, bindings: &Bindings, groups: [u32; 3]) -> Result {
        Ok(self.run_compute(&program.code, bindings, groups)?)
    }

    fn forget_pipelines(&self) {
        self.pipelines.borrow_mut().clear();
    }
}

impl Rect {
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
pub(crate) fn check<T>(call: &str, result: ash::prelude::VkResult<T>) -> crate::Result<T> {
    result.map_err(|error| format!("{call}: {error:?}"))
}
