//! Draws vertices or meshes into a pipeline's render target.

use ash::vk;
use ferrofx::spirv::Comparison;

use super::resources::{Resources, download, texture, words};
use super::stages::Stages;
use crate::Result;
use crate::device::{RasterState, ResourceDesc, Usage, VertexInput};
use crate::gpu::{Buffer, FixedState, Gpu};
use crate::offload::link::Program;
use crate::offload::pipeline::{Pipeline, Stage, Topology};
use crate::offload::results::Memory;

pub fn draw(
    gpu: &Gpu,
    pipeline: &Pipeline,
    program: &Program,
    stages: &Stages,
    resources: &Resources,
    memory: &mut Memory,
) -> Result {
    let (device, bindings, counts) =
        (&gpu.device, &pipeline.bindings, &pipeline.dispatch_parameters);
    let target = texture(gpu, pipeline.buffer(&bindings.render_target)?, Usage::Target, &[])?;
    let depth =
        gpu.make(&ResourceDesc { extent: target.desc.extent, ..ResourceDesc::new(Usage::Depth) })?;
    gpu.fill(&depth, [1.0; 4])?;
    let state = fixed_state(pipeline, program, target.desc.format)?;
    let (made, pass) =
        stages.with_infos(|stages| gpu.graphics_pipeline(&state, stages, resources.layout()))?;
    let bytes = bindings
        .vertex_buffer
        .as_ref()
        .map(|name| memory.get(name).map(<[_]>::concat))
        .transpose()?;
    let buffer =
        bytes.as_ref().map(|bytes| Buffer::new(device, &words(bytes), None)).transpose()?;
    let held = bytes.zip(state.strides.first()).map(|(bytes, stride)| bytes.len() as u32 / stride);
    let has_meshes = pipeline.shaders.iter().any(|it| it.stage == Stage::Mesh);
    let [x, y, z] = counts.dispatch_group_count;
    gpu.render(
        pass.handle,
        &[target.image()?, depth.image()?],
        &RasterState::default(),
        None,
        // SAFETY: the command buffer is recording in the pass, and what is bound lives until `render` has waited. A
        // pipeline with a mesh shader could be made, so the device has that extension.
        |commands| unsafe {
            resources.bind(commands, vk::PipelineBindPoint::GRAPHICS, made.handle);
            if let Some(buffer) = &buffer {
                device.cmd_bind_vertex_buffers(commands, 0, &[buffer.raw.handle], &[0]);
            }
            if has_meshes {
                ash::ext::mesh_shader::Device::new(&device.instance, device)
                    .cmd_draw_mesh_tasks(commands, x, y, z);
            } else {
                device.cmd_draw(commands, counts.vertex_count.or(held).unwrap_or(0), 1, 0, 0);
            }
        },
    )?;
    let mut elements = memory.bytes.get_mut(&bindings.render_target).into_iter().flatten();
    elements.try_for_each(|bytes| download(gpu, &target, bytes))
}

fn fixed_state(pipeline: &Pipeline, program: &Program, target: vk::Format) -> Result<FixedState> {
    let (bindings, mut inputs) = (&pipeline.bindings, Vec::new());
    for (attribute, &location) in bindings.vertex_attributes.iter().zip(&program.locations) {
        let (format, offset) = (attribute.format.view(attribute.channels)?, attribute.offset);
        inputs.extend(location.map(|location| VertexInput { location, buffer: 0, format, offset }));
    }
    let stride: usize =
        bindings.vertex_attributes.iter().map(|it| it.format.bytes() * it.channels).sum();
    Ok(FixedState {
        inputs,
        strides: Vec::from_iter((stride > 0).then_some(stride as u32)),
        topology: match bindings.topology {
            Topology::PointList => vk::PrimitiveTopology::POINT_LIST,
            Topology::LineList => vk::PrimitiveTopology::LINE_LIST,
            Topology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
            Topology::PatchList => vk::PrimitiveTopology::PATCH_LIST,
        },
        patch_size: bindings.patch_control_points,
        front_face: vk::FrontFace::COUNTER_CLOCKWISE,
        targets: vec![Some(target)],
        depth_test: Some(Comparison::LessEqual),
        depth_bounds: false,
        samples: vk::SampleCountFlags::TYPE_1,
        sample_mask: u32::MAX,
        viewports: 1,
    })
}
