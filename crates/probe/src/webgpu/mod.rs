//! WGSL on wgpu, over Vulkan.
//!
//! Bind group layouts are made from the compiler's reflection, and wgpu checks them against the text. So each run
//! tests the reflection too.

mod bindings;
mod pipeline;
mod resource;

use std::cell::RefCell;
use std::collections::HashMap;

use ferrofx::Shader;
use ferrofx::Version;
use ferrofx::layout::Layout;
use ferrofx::spirv::{Features, Options, Parameter};

use self::pipeline::Pipeline;
use self::resource::Storage;
use crate::Route;
use crate::device::{
    Bindings, Device, Draw, Driver, Info, Program, Rect, Resource, ResourceDesc, Result,
};

pub struct WebGpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: Info,
    /// By all that each was made from.
    pipelines: RefCell<HashMap<String, Pipeline>>,
}

pub struct Wgsl {
    pub text: String,
    pub layout: Layout,
}

impl WebGpu {
    pub fn open() -> crate::Result<WebGpu> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: wgpu::Backends::VULKAN,
            flags: wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
        let adapter = adapter.map_err(|error| format!("wgpu has no adapter: {error}"))?;
        // The first stands for WebGPU's tiers of texture formats. The others are WebGPU's own.
        let wanted = wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | wgpu::Features::FLOAT32_FILTERABLE
            | wgpu::Features::CLIP_DISTANCES
            | wgpu::Features::PRIMITIVE_INDEX;
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: wanted & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        });
        let (device, queue) =
            pollster::block_on(request).map_err(|error| format!("wgpu has no device: {error}"))?;
        let name = adapter.get_info().name;
        let is_software = name.contains("llvmpipe");
        let info = Info {
            name,
            routes: &[Route::Wgpu],
            driver: Driver(Vec::from_iter(is_software.then_some(("llvmpipe", Version(0, 0))))),
            missing: Features::empty(),
            features: vec!["clip-planes", "fog"],
        };
        Ok(WebGpu { device, queue, info, pipelines: RefCell::default() })
    }

    /// Gives what wgpu has to say about the calls in `work`, or else what that gives.
    fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let result = work();
        match pollster::block_on(scope.pop()) {
            Some(error) => {
                Err(Vec::from_iter(error.to_string().split_whitespace()).join(" ").into())
            }
            None => result,
        }
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    fn module(&self, text: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }
}

impl Device for WebGpu {
    type Storage = Storage;
    type Code = Wgsl;

    fn info(&self) -> &Info {
        &self.info
    }

    fn translate(
        &self,
        shader: &Shader,
        options: &Options,
    ) -> std::result::Result<Program<Wgsl>, ferrofx::Error> {
        let mut options = options.clone();
        // That is the size of every point in WebGPU.
        options.fixed_function.point_size.take_if(|it| *it == Parameter::Value(1.0));
        let wgsl = ferrofx_cross::to_wgsl(shader, &options)?;
        Ok(Program {
            stage: shader.profile().stage,
            descriptors: wgsl.module.descriptors,
            inputs: wgsl.module.inputs,
            tessellator: None,
            code: Wgsl { text: wgsl.text, layout: wgsl.layout },
        })
    }

    fn file(code: &Wgsl) -> (&'static str, Vec<u8>) {
        ("wgsl", code.text.clone().into())
    }

    /// `to_wgsl` has already had naga validate the shader, which is all that wgpu would do here.
    fn validate(&self, _: &Program<Wgsl>) -> crate::Result {
        Ok(())
    }

    fn create(&self, desc: &ResourceDesc) -> Result<Storage> {
        self.checked(|| self.make(desc))
    }

    fn clear(&self, resource: &Resource<Storage>, value: [f32; 4]) -> Result {
        self.checked(|| self.fill(resource.storage.texture()?, value))
    }

    fn copy(&self, from: &Resource<Storage>, to: &Resource<Storage>) -> Result {
        let (from, to) = (from.storage.texture()?, to.storage.texture()?);
        let size = wgpu::Extent3d { depth_or_array_layers: 1, ..from.size() };
        self.checked(|| {
            self.submit(|it| {
                it.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), size)
            });
            Ok(())
        })
    }

    fn read(&self, resource: &Resource<Storage>, rect: Rect, layer: u32) -> Result<Vec<u32>> {
        self.checked(|| self.download(resource, rect, layer))
    }

    fn draw(&self, draw: &Draw<Self>, bindings: &Bindings<Storage>) -> Result {
        self.checked(|| self.run_graphics(draw, bindings))
    }

    fn dispatch(
        &self,
        program: &Program<Wgsl>,
        bindings: &Bindings<Storage>,
        groups: [u32; 3],
    ) -> Result {
        self.checked(|| self.run_compute(program, bindings, groups))
    }

    fn forget_pipelines(&self) {
        self.pipelines.borrow_mut().clear();
    }
}

fn compare_function(comparison: ferrofx::spirv::Comparison) -> wgpu::CompareFunction {
    use wgpu::CompareFunction::*;
    // Both enums are in this order.
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][comparison as usize]
}
