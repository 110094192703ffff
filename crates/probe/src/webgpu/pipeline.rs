//! Drawing and dispatching.

use ash::vk;
use ferrofx::layout::Scalar;
use wgpu::{PrimitiveTopology, VertexFormat};

use super::bindings::Entry;
use super::resource::Storage;
use super::{WebGpu, Wgsl, compare_function};
use crate::device::{self, Bindings, DrawCall, Error, Program, Result, VertexInput};

type Draw<'a> = device::Draw<'a, WebGpu>;

#[derive(Clone)]
pub(super) struct Pipeline {
    raw: Raw,
    groups: Vec<wgpu::BindGroupLayout>,
}

#[derive(Clone)]
enum Raw {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

/// What a render pipeline is made from, besides its shaders.
#[derive(Debug)]
struct State {
    /// The stride and attributes of each vertex buffer.
    buffers: Vec<(u64, Vec<wgpu::VertexAttribute>)>,
    primitive: wgpu::PrimitiveState,
    depth_stencil: Option<wgpu::DepthStencilState>,
    multisample: wgpu::MultisampleState,
    targets: Vec<Option<wgpu::ColorTargetState>>,
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::Unsupported(format!("WebGPU has no {what}")))
}

fn depth_state(compare: wgpu::CompareFunction) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: wgpu::TextureFormat::Depth32Float,
        depth_write_enabled: Some(true),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}

fn attribute(input: &VertexInput) -> Result<wgpu::VertexAttribute> {
    let format = match input.format {
        vk::Format::R32G32B32A32_SFLOAT => VertexFormat::Float32x4,
        vk::Format::R32G32B32A32_SINT => VertexFormat::Sint32x4,
        vk::Format::R32G32B32A32_UINT => VertexFormat::Uint32x4,
        vk::Format::R32G32B32_SFLOAT => VertexFormat::Float32x3,
        vk::Format::R32G32_SFLOAT => VertexFormat::Float32x2,
        vk::Format::R32G32_SINT => VertexFormat::Sint32x2,
        vk::Format::R32G32_UINT => VertexFormat::Uint32x2,
        vk::Format::R32_SFLOAT => VertexFormat::Float32,
        vk::Format::R32_SINT => VertexFormat::Sint32,
        vk::Format::R32_UINT => VertexFormat::Uint32,
        other => return Err(format!("the harness has no attributes of {other:?}").into()),
    };
    Ok(wgpu::VertexAttribute {
        format,
        offset: input.offset.into(),
        shader_location: input.location,
    })
}

impl State {
    fn of(draw: &Draw, samples: u32) -> Result<State> {
        let topology = match draw.call.topology {
            vk::PrimitiveTopology::POINT_LIST => PrimitiveTopology::PointList,
            vk::PrimitiveTopology::TRIANGLE_LIST => PrimitiveTopology::TriangleList,
            vk::PrimitiveTopology::TRIANGLE_STRIP => PrimitiveTopology::TriangleStrip,
            other => return unsupported(&format!("topology {other:?}")),
        };
        let buffers = (0..).zip(&draw.vertex_buffers).map(|(buffer, &(_, stride))| {
            let own = draw.inputs.iter().filter(|it| it.buffer == buffer);
            Ok((stride.into(), own.map(attribute).collect::<Result<_>>()?))
        });
        let outputs = draw.stages.iter().flat_map(|it| &it.code.layout.color_outputs);
        let targets = (0..).zip(&draw.targets).map(|(location, target)| {
            let Some(target) = target else { return Ok(None) };
            let format = target.storage.texture()?.format();
            let output = outputs.clone().find(|it| it.location == location);
            if output.is_some_and(|it| it.components < format.components()) {
                return unsupported("pixel outputs with fewer components than their targets");
            }
            let class = match format.sample_type(None, None) {
                Some(wgpu::TextureSampleType::Sint) => Scalar::Int32,
                Some(wgpu::TextureSampleType::Uint) => Scalar::Uint32,
                _ => Scalar::Float32,
            };
            if output.is_some_and(|it| it.scalar != class && it.scalar != Scalar::Bool) {
                return unsupported("pixel outputs of another type than their targets");
            }
            let write_mask = output.map_or(wgpu::ColorWrites::empty(), |_| wgpu::ColorWrites::ALL);
            Ok(Some(wgpu::ColorTargetState { format, blend: None, write_mask }))
        });
        let (front_face, mask) = (wgpu::FrontFace::Cw, draw.state.sample_mask.into());
        Ok(State {
            buffers: buffers.collect::<Result<_>>()?,
            primitive: wgpu::PrimitiveState { topology, front_face, ..Default::default() },
            depth_stencil: draw.depth.map(|_| depth_state(compare_function(draw.state.depth_test))),
            multisample: wgpu::MultisampleState { count: samples, mask, ..Default::default() },
            targets: targets.collect::<Result<_>>()?,
        })
    }
}

impl WebGpu {
    pub(super) fn run_compute(
        &self,
        program: &Program<Wgsl>,
        bindings: &Bindings<Storage>,
        [x, y, z]: [u32; 3],
    ) -> Result {
        let entries = self.entries(std::slice::from_ref(program), bindings)?;
        let pipeline = self.pipeline(program.code.text.clone(), &entries, |layout| {
            Raw::Compute(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(layout),
                module: &self.module(&program.code.text),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            }))
        })?;
        let Raw::Compute(raw) = &pipeline.raw else { unreachable!("its key is a compute shader") };
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(raw);
            for (index, group) in (0..).zip(self.groups(&entries, &pipeline.groups)) {
                pass.set_bind_group(index, &group, &[]);
            }
            pass.dispatch_workgroups(x, y, z);
        });
        Ok(())
    }

    pub(super) fn run_graphics(&self, draw: &Draw, bindings: &Bindings<Storage>) -> Result {
        let [vertex, pixel] = draw.stages else { return unsupported("such pipeline") };
        let DrawCall { vertices, instances, first_vertex, first_instance, .. } = draw.call;
        let counts_from =
            |first, id| first != 0 && vertex.code.text.contains(&format!("@builtin({id})"));
        if counts_from(first_vertex, "vertex_index")
            || counts_from(first_instance, "instance_index")
        {
            return unsupported(
                "way to leave a draw's base out of `SV_VertexID` and `SV_InstanceID`",
            );
        }
        let first = draw.targets.iter().chain([&draw.depth]).flatten().next();
        let first = first.ok_or("there is nothing to draw into")?.storage.texture()?;
        let (state, entries) =
            (State::of(draw, first.sample_count())?, self.entries(draw.stages, bindings)?);
        let key = format!("{}{}{state:?}", vertex.code.text, pixel.code.text);
        let pipeline = self.pipeline(key, &entries, |layout| {
            let modules = [vertex, pixel].map(|it| self.module(&it.code.text));
            Raw::Render(self.render_pipeline(modules.each_ref(), Some(layout), &state))
        })?;
        let Raw::Render(raw) = &pipeline.raw else { unreachable!("its key has a render state") };
        let targets = draw.targets.iter().map(|target| {
            let Some(target) = target else { return Ok(None) };
            let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
            let view = target.storage.view()?;
            Ok(Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            }))
        });
        let depth = draw.depth.map(|it| it.storage.view()).transpose()?.map(|view| {
            let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
            wgpu::RenderPassDepthStencilAttachment { view, depth_ops: Some(ops), stencil_ops: None }
        });
        let begin = wgpu::RenderPassDescriptor {
            color_attachments: &targets.collect::<Result<Vec<_>>>()?,
            depth_stencil_attachment: depth,
            ..Default::default()
        };
        let buffers = draw.vertex_buffers.iter().map(|(it, _)| it.storage.buffer());
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let whole = [0.0, 0.0, first.width() as f32, first.height() as f32];
        let [x, y, width, height] = draw.state.viewports.first().copied().unwrap_or(whole);
        self.submit(|encoder| {
            let mut pass = encoder.begin_render_pass(&begin);
            pass.set_pipeline(raw);
            for (index, group) in (0..).zip(self.groups(&entries, &pipeline.groups)) {
                pass.set_bind_group(index, &group, &[]);
            }
            for (slot, buffer) in (0..).zip(buffers) {
                pass.set_vertex_buffer(slot, buffer.slice(..));
            }
            pass.set_viewport(x + draw.state.shift, y + draw.state.shift, width, height, 0.0, 1.0);
            let fits = |it: &device::Rect| it.right <= first.width() && it.bottom <= first.height();
            if let Some(it) = draw.scissor.filter(fits) {
                pass.set_scissor_rect(it.left, it.top, it.right - it.left, it.bottom - it.top);
            }
            pass.draw(
                first_vertex..first_vertex + vertices,
                first_instance..first_instance + instances,
            );
        });
        Ok(())
    }

    fn pipeline(
        &self,
        mut key: String,
        entries: &[Entry],
        create: impl FnOnce(&wgpu::PipelineLayout) -> Raw,
    ) -> Result<Pipeline> {
        key.extend(entries.iter().map(|it| format!("{:?}", it.layout)));
        if let Some(known) = self.pipelines.borrow().get(&key) {
            return Ok(known.clone());
        }
        let pipeline = self.checked(|| {
            let groups = self.group_layouts(entries);
            let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &Vec::from_iter(groups.iter().map(Some)),
                ..Default::default()
            });
            Ok(Pipeline { raw: create(&layout), groups })
        })?;
        self.pipelines.borrow_mut().insert(key, pipeline.clone());
        Ok(pipeline)
    }

    /// Of a module with both stages, which writes every depth.
    pub(super) fn depth_only_pipeline(&self, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
        let state = State {
            buffers: Vec::new(),
            primitive: Default::default(),
            depth_stencil: Some(depth_state(wgpu::CompareFunction::Always)),
            multisample: Default::default(),
            targets: Vec::new(),
        };
        self.render_pipeline([module; 2], None, &state)
    }

    fn render_pipeline(
        &self,
        [vertex, pixel]: [&wgpu::ShaderModule; 2],
        layout: Option<&wgpu::PipelineLayout>,
        state: &State,
    ) -> wgpu::RenderPipeline {
        let buffers =
            &Vec::from_iter(state.buffers.iter().map(|&(array_stride, ref attributes)| {
                let step_mode = wgpu::VertexStepMode::Vertex;
                Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
            }));
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout,
            vertex: wgpu::VertexState {
                module: vertex,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            primitive: state.primitive,
            depth_stencil: state.depth_stencil.clone(),
            multisample: state.multisample,
            fragment: Some(wgpu::FragmentState {
                module: pixel,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &state.targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
