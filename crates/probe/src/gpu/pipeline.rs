//! Drawing and dispatching.

use std::rc::Rc;

use ash::vk;
use ferrofx::spirv::{Comparison, Module, Register};
use ferrofx_base::Stage;

use super::descriptors::Layout;
use super::device::Owned;
use super::resource::Image;
use super::{Bindings, Gpu, compare_op};
use crate::Result;
use crate::device::{self, DrawCall, RasterState, Rect, VertexInput};

type Draw<'a> = device::Draw<'a, Gpu>;

/// All that a pipeline is made from. Shader models and routes often agree on it, and then share
/// the driver's compile.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    modules: Vec<ModuleKey>,
    state: FixedState,
}

/// What a graphics pipeline has besides its shaders.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct FixedState {
    pub inputs: Vec<VertexInput>,
    pub strides: Vec<u32>,
    pub topology: vk::PrimitiveTopology,
    pub patch_size: u32,
    pub front_face: vk::FrontFace,
    pub targets: Vec<Option<vk::Format>>,
    pub depth_test: Option<Comparison>,
    pub depth_bounds: bool,
    pub samples: vk::SampleCountFlags,
    pub sample_mask: u32,
    pub viewports: u32,
}

/// A module's words, and the registers that its descriptors are filled from, which the words do not tell.
type ModuleKey = (Vec<u32>, Vec<Register>);

fn module_key(module: &Module) -> ModuleKey {
    (module.words.clone(), module.descriptors.iter().map(|it| it.register).collect())
}

pub(super) struct Pipeline {
    raw: Owned<vk::Pipeline>,
    layout: Layout,
    pass: Option<Owned<vk::RenderPass>>,
}

impl Gpu {
    pub(super) fn run_compute(
        &self,
        module: &Module,
        bindings: &Bindings,
        [x, y, z]: [u32; 3],
    ) -> Result {
        let key = PipelineKey { modules: vec![module_key(module)], ..Default::default() };
        let pipeline = self.pipeline(key, |_| self.compute_pipeline(module))?;
        let (device, sets) = (&self.device, pipeline.layout.bind(&self.device, bindings)?);
        // SAFETY: the command buffer is recording, and the pipeline and its sets live until `run`
        // has waited.
        device.run(|commands| unsafe {
            self.use_pipeline(commands, vk::PipelineBindPoint::COMPUTE, &pipeline, &sets.handles);
            device.cmd_dispatch(commands, x, y, z);
        })
    }

    pub(super) fn run_graphics(&self, draw: &Draw, bindings: &Bindings) -> Result {
        let attachments = draw.targets.iter().chain([&draw.depth]).flatten();
        let images = attachments.map(|it| it.image()).collect::<Result<Vec<_>>>()?;
        let first = *images.first().ok_or("there is nothing to draw into")?;
        let pipeline = self.pipeline(draw.key(first), |key| self.pipeline_for(&key.state, draw))?;
        let (device, sets) = (&self.device, pipeline.layout.bind(&self.device, bindings)?);
        let pass = pipeline.pass.as_ref().map_or_else(Default::default, |pass| pass.handle);
        let buffers = draw.vertex_buffers.iter().map(|(it, _)| Ok(it.buffer()?.raw.handle));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let DrawCall { vertices, instances, first_vertex, first_instance, .. } = draw.call;
        // SAFETY: the command buffer is recording in the pass, and the pipeline, sets and buffers live
        // until `render` has waited.
        self.render(pass, &images, draw.state, draw.scissor, |commands| unsafe {
            self.use_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, &pipeline, &sets.handles);
            for (slot, &buffer) in (0..).zip(&buffers) {
                device.cmd_bind_vertex_buffers(commands, slot, &[buffer], &[0]);
            }
            device.cmd_draw(commands, vertices, instances, first_vertex, first_instance);
        })
    }

    /// Runs the commands of `record` in a pass over `images`, and waits.
    pub(crate) fn render(
        &self,
        pass: vk::RenderPass,
        images: &[&Image],
        state: &RasterState,
        scissor: Option<Rect>,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result {
        let device = &self.device;
        let edge = |axis: usize| images.iter().map(|image| image.size[axis]).min().unwrap_or(1);
        let whole = Rect { left: 0, top: 0, right: edge(0), bottom: edge(1) };
        let views: Vec<_> = images.iter().map(|image| image.view.handle).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(whole.right)
            .height(whole.bottom)
            .layers(images.first().map_or(1, |it| it.range.layer_count));
        // SAFETY: the pass and the attachments are this device's, and outlive the draw.
        let framebuffer = unsafe { device.create_framebuffer(&info, None) };
        let framebuffer = device.own(framebuffer, ash::Device::destroy_framebuffer)?;
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer.handle)
            .render_area(whole.to_vk());
        let viewports = state.viewports(whole);
        let scissors = vec![scissor.unwrap_or(whole).to_vk(); viewports.len()];
        let (min_depth, max_depth) = state.depth_bounds.unwrap_or((0.0, 1.0));
        // SAFETY: the command buffer is recording, and the pass and its attachments live until `run` has waited.
        device.run(|commands| unsafe {
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_set_viewport(commands, 0, &viewports);
            device.cmd_set_scissor(commands, 0, &scissors);
            device.cmd_set_depth_bounds(commands, min_depth, max_depth);
            record(commands);
            device.cmd_end_render_pass(commands);
        })
    }

    fn use_pipeline(
        &self,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        pipeline: &Pipeline,
        sets: &[vk::DescriptorSet],
    ) {
        let layout = pipeline.layout.raw.handle;
        // SAFETY: the callers pass a recording command buffer, and sets made from this pipeline's
        // layout.
        unsafe {
            self.device.cmd_bind_pipeline(commands, point, pipeline.raw.handle);
            self.device.cmd_bind_descriptor_sets(commands, point, layout, 0, sets, &[]);
        }
    }

    fn pipeline(
        &self,
        key: PipelineKey,
        create: impl FnOnce(&PipelineKey) -> Result<Pipeline>,
    ) -> Result<Rc<Pipeline>> {
        let mut pipelines = self.pipelines.borrow_mut();
        if let Some(pipeline) = pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline = Rc::new(create(&key)?);
        pipelines.insert(key, pipeline.clone());
        Ok(pipeline)
    }

    pub(crate) fn shader_module(&self, words: &[u32]) -> Result<Owned<vk::ShaderModule>> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words are a whole module. Its validity is what is under test, so each file
        // has a process of its own.
        let module = unsafe { self.device.create_shader_module(&info, None) };
        self.device.own(module, ash::Device::destroy_shader_module)
    }

    pub(crate) fn own_pipeline(
        &self,
        created: std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Owned<vk::Pipeline>> {
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        self.device.own(created, ash::Device::destroy_pipeline)
    }

    fn compute_pipeline(&self, module: &Module) -> Result<Pipeline> {
        let (layout, module) =
            (Layout::new(&self.device, &[module])?, self.shader_module(&module.words)?);
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(stage_info(Stage::Compute, &module))
            .layout(layout.raw.handle)];
        // SAFETY: `info` borrows a live module and the layout that was made for it.
        let raw = unsafe { self.device.create_compute_pipelines(Default::default(), &info, None) };
        Ok(Pipeline { raw: self.own_pipeline(raw)?, layout, pass: None })
    }

    fn pipeline_for(&self, state: &FixedState, draw: &Draw) -> Result<Pipeline> {
        let modules: Vec<_> = draw.stages.iter().map(|it| &it.code).collect();
        let layout = Layout::new(&self.device, &modules)?;
        let modules =
            modules.iter().map(|it| self.shader_module(&it.words)).collect::<Result<Vec<_>>>()?;
        let stages =
            draw.stages.iter().zip(&modules).map(|(it, module)| stage_info(it.stage, module));
        let (raw, pass) =
            self.graphics_pipeline(state, &Vec::from_iter(stages), layout.raw.handle)?;
        Ok(Pipeline { raw, layout, pass: Some(pass) })
    }

    pub(crate) fn graphics_pipeline(
        &self,
        state: &FixedState,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
    ) -> Result<(Owned<vk::Pipeline>, Owned<vk::RenderPass>)> {
        let pass = self.render_pass(state)?;
        let buffers = Vec::from_iter((0..).zip(&state.strides).map(|(binding, &stride)| {
            vk::VertexInputBindingDescription::default().binding(binding).stride(stride)
        }));
        let attributes = Vec::from_iter(state.inputs.iter().map(|input| {
            let VertexInput { location, buffer: binding, format, offset } = *input;
            vk::VertexInputAttributeDescription { location, binding, format, offset }
        }));
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(state.topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(state.patch_size);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(state.viewports)
            .scissor_count(state.viewports);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .front_face(state.front_face)
            .line_width(1.0);
        let sample_mask = [state.sample_mask];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(state.samples)
            .sample_mask(&sample_mask);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(state.depth_test.is_some())
            .depth_write_enable(state.depth_test.is_some())
            .depth_compare_op(state.depth_test.map(compare_op).unwrap_or_default())
            .depth_bounds_test_enable(state.depth_bounds);
        let write_all = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let blends = vec![write_all; state.targets.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
            vk::DynamicState::VIEWPORT,
            vk::DynamicState::SCISSOR,
            vk::DynamicState::DEPTH_BOUNDS,
        ]);
        let info = [vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(pass.handle)];
        // SAFETY: `info` borrows its states, and the modules, layout and pass are alive.
        let raw = unsafe { self.device.create_graphics_pipelines(Default::default(), &info, None) };
        Ok((self.own_pipeline(raw)?, pass))
    }

    /// A pass that loads and stores its attachments: the targets that exist, then the depth.
    fn render_pass(&self, state: &FixedState) -> Result<Owned<vk::RenderPass>> {
        let layout = vk::ImageLayout::GENERAL;
        let mut attachments = Vec::new();
        let mut attach = |format: Option<vk::Format>| {
            let Some(format) = format else {
                return vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
            };
            let description = vk::AttachmentDescription::default().format(format);
            attachments.push(
                description.samples(state.samples).initial_layout(layout).final_layout(layout),
            );
            vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout }
        };
        let targets: Vec<_> = state.targets.iter().copied().map(&mut attach).collect();
        let depth = attach(state.depth_test.map(|_| vk::Format::D32_SFLOAT));
        let subpass = [vk::SubpassDescription::default()
            .color_attachments(&targets)
            .depth_stencil_attachment(&depth)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpass);
        // SAFETY: `info` borrows its arrays, and each reference names one of its attachments.
        let pass = unsafe { self.device.create_render_pass(&info, None) };
        self.device.own(pass, ash::Device::destroy_render_pass)
    }
}

fn stage_info(
    stage: Stage,
    module: &Owned<vk::ShaderModule>,
) -> vk::PipelineShaderStageCreateInfo<'static> {
    let stage = match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Hull => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::Domain => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        other => unreachable!("no test has a {other:?} shader"),
    };
    vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module.handle).name(c"main")
}

impl Draw<'_> {
    fn key(&self, first_attachment: &Image) -> PipelineKey {
        let state = FixedState {
            front_face: vk::FrontFace::CLOCKWISE,
            inputs: self.inputs.clone(),
            strides: self.vertex_buffers.iter().map(|&(_, stride)| stride).collect(),
            topology: self.call.topology,
            patch_size: self.call.patch_size,
            targets: self.targets.iter().map(|it| it.map(|it| it.desc.format)).collect(),
            depth_test: self.depth.map(|_| self.state.depth_test),
            depth_bounds: self.state.depth_bounds.is_some(),
            samples: first_attachment.samples,
            sample_mask: self.state.sample_mask,
            viewports: self.state.viewports.len().max(1) as u32,
        };
        PipelineKey { modules: self.stages.iter().map(|it| module_key(&it.code)).collect(), state }
    }
}

impl RasterState {
    /// Their negative heights make y point up, as in Direct3D.
    fn viewports(&self, whole: Rect) -> Vec<vk::Viewport> {
        let whole = [[0.0, 0.0, whole.right as f32, whole.bottom as f32]];
        let given = if self.viewports.is_empty() { &whole[..] } else { &self.viewports };
        let flip = |&[x, y, width, height]: &[f32; 4]| {
            vk::Viewport::default()
                .x(x + self.shift)
                .y(y + height + self.shift)
                .width(width)
                .height(-height)
                .max_depth(1.0)
        };
        given.iter().map(flip).collect()
    }
}
