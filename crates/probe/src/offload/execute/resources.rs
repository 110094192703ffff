//! A pipeline's resources on the device, and the descriptor set that holds them.

use std::collections::HashMap;

use ash::vk;

use super::scene::Scene;
use crate::Result;
use crate::device::{self, Extent, Rect, ResourceDesc, Usage};
use crate::gpu::{Buffer, Gpu, Owned, Storage, check};
use crate::offload::format::Format;
use crate::offload::link::{Element, Program};
use crate::offload::pipeline::{self, Comparison, Kind, Pipeline, Resource};
use crate::offload::results::Memory;

/// Direct3D rounds a constant buffer's size up to this.
const CONSTANT_ALIGNMENT: usize = 256;

pub type Texture = device::Resource<Storage>;

/// What one descriptor names. Its kind says which parts there are.
#[derive(Default)]
struct Object {
    buffer: Option<Buffer>,
    bytes: usize,
    view: Option<Owned<vk::BufferView>>,
    counter: Option<Buffer>,
    texture: Option<Texture>,
    sampler: Option<Owned<vk::Sampler>>,
    structure: vk::AccelerationStructureKHR,
}

pub struct Resources<'a> {
    gpu: &'a Gpu,
    pipeline: &'a Pipeline,
    /// By each resource's name and kind.
    objects: HashMap<(&'a str, u8), Vec<Object>>,
    _scene: Option<Scene>,
    pushed: Vec<u8>,
    set: vk::DescriptorSet,
    layout: Owned<vk::PipelineLayout>,
    _set_layout: Owned<vk::DescriptorSetLayout>,
    _pool: Owned<vk::DescriptorPool>,
}

fn key(resource: &Resource) -> (&str, u8) {
    (&resource.name, resource.kind as u8)
}

impl<'a> Resources<'a> {
    pub fn new(
        gpu: &'a Gpu,
        pipeline: &'a Pipeline,
        program: &Program,
        memory: &Memory,
    ) -> Result<Self> {
        let has_scene = !pipeline.acceleration_structures.top.is_empty();
        let scene = has_scene.then(|| Scene::new(gpu, pipeline, memory)).transpose()?;
        let mut objects = HashMap::new();
        for (_, resource) in pipeline.resources() {
            let object = |index| {
                Object::new(gpu, pipeline, program, memory, scene.as_ref(), resource, index)
            };
            objects.insert(
                key(resource),
                (0..pipeline.length(resource)?).map(object).collect::<Result<_>>()?,
            );
        }
        let (device, pushed, all) =
            (&gpu.device, push_constants(pipeline)?, vk::ShaderStageFlags::ALL);
        let bindings = Vec::from_iter((0..).zip(&program.bindings).map(|(number, binding)| {
            let entry = vk::DescriptorSetLayoutBinding::default().binding(number).stage_flags(all);
            entry.descriptor_type(binding.ty).descriptor_count(binding.elements.len() as u32)
        }));
        let size = |ty, descriptor_count| vk::DescriptorPoolSize { ty, descriptor_count };
        // A pool may not be empty.
        let mut sizes = vec![size(vk::DescriptorType::SAMPLER, 1)];
        sizes.extend(bindings.iter().map(|it| size(it.descriptor_type, it.descriptor_count)));
        let range =
            [vk::PushConstantRange { stage_flags: all, offset: 0, size: pushed.len() as u32 }];
        // SAFETY: each `info` borrows its arrays, and names only live objects of this device.
        let resources = unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.own(
                device.create_descriptor_set_layout(&info, None),
                ash::Device::destroy_descriptor_set_layout,
            )?;
            let layouts = [set_layout.handle];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&layouts)
                .push_constant_ranges(&range);
            let layout = device.own(
                device.create_pipeline_layout(&info, None),
                ash::Device::destroy_pipeline_layout,
            )?;
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = device.own(
                device.create_descriptor_pool(&info, None),
                ash::Device::destroy_descriptor_pool,
            )?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.handle)
                .set_layouts(&layouts);
            let set = check("descriptor sets", device.allocate_descriptor_sets(&info))?[0];
            Resources {
                gpu,
                pipeline,
                objects,
                _scene: scene,
                pushed,
                set,
                layout,
                _set_layout: set_layout,
                _pool: pool,
            }
        };
        for (number, binding) in (0..).zip(&program.bindings) {
            for (index, element) in (0..).zip(&binding.elements) {
                let write =
                    vk::WriteDescriptorSet::default().dst_set(resources.set).dst_binding(number);
                resources
                    .write(write.dst_array_element(index).descriptor_type(binding.ty), element)?;
            }
        }
        Ok(resources)
    }

    fn write(&self, write: vk::WriteDescriptorSet, element: &Element) -> Result {
        let object = &self.objects[&key(element.resource)][element.index];
        let (buffer, bytes) =
            if element.is_counter { (&object.counter, 4) } else { (&object.buffer, object.bytes) };
        // Vulkan reads the one of these that the descriptor's type calls for.
        let buffer = buffer.as_ref().map_or_else(Default::default, |it| it.raw.handle);
        let buffers = [vk::DescriptorBufferInfo { buffer, offset: 0, range: bytes as u64 }];
        let views = [object.view.as_ref().map_or_else(Default::default, |it| it.handle)];
        let images = [vk::DescriptorImageInfo {
            sampler: object.sampler.as_ref().map_or_else(Default::default, |it| it.handle),
            image_view: object
                .texture
                .as_ref()
                .map(Texture::image)
                .transpose()?
                .map_or_else(Default::default, |it| it.view.handle),
            image_layout: vk::ImageLayout::GENERAL,
        }];
        let structures = [object.structure];
        let mut more = vk::WriteDescriptorSetAccelerationStructureKHR::default()
            .acceleration_structures(&structures);
        let mut write = write.buffer_info(&buffers).texel_buffer_view(&views).image_info(&images);
        if element.resource.kind == Kind::AccelerationStructure {
            write = write.push_next(&mut more);
        }
        // SAFETY: the set is not in use yet, and the write borrows handles of live resources.
        unsafe { self.gpu.device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    pub fn layout(&self) -> vk::PipelineLayout {
        self.layout.handle
    }

    pub fn bind(
        &self,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        pipeline: vk::Pipeline,
    ) {
        let device = &self.gpu.device;
        // SAFETY: the callers pass a recording command buffer, and a pipeline that was made with this layout.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, self.layout(), 0, &[self.set], &[]);
            device.cmd_push_constants(
                commands,
                self.layout(),
                vk::ShaderStageFlags::ALL,
                0,
                &self.pushed,
            );
        }
    }

    pub fn read_back(&self, memory: &mut Memory) -> Result {
        for (_, resource) in self.pipeline.resources().filter(|it| it.1.kind.is_writable()) {
            let objects = &self.objects[&key(resource)];
            for (bytes, object) in
                memory.bytes.get_mut(&resource.name).into_iter().flatten().zip(objects)
            {
                match (&object.buffer, &object.texture) {
                    (Some(buffer), _) => overwrite(bytes, &buffer.read()),
                    (_, Some(texture)) => download(self.gpu, texture, bytes)?,
                    _ => {}
                }
            }
            if resource.has_counter {
                let counts = objects.iter().filter_map(|it| Some(it.counter.as_ref()?.read()[0]));
                memory.counters.insert(resource.name.clone(), counts.collect());
            }
        }
        Ok(())
    }
}

impl Object {
    fn new(
        gpu: &Gpu,
        pipeline: &Pipeline,
        program: &Program,
        memory: &Memory,
        scene: Option<&Scene>,
        resource: &Resource,
        index: usize,
    ) -> Result<Object> {
        let (Resource { name, kind, .. }, device, mut object) =
            (resource, &gpu.device, Object::default());
        if let Kind::Sampler | Kind::SampledTexture2D = kind {
            let found = pipeline.samplers.iter().find(|it| it.name == *name);
            object.sampler =
                Some(sampler(gpu, found.ok_or_else(|| format!("there is no sampler `{name}`"))?)?);
        }
        if *kind == Kind::AccelerationStructure {
            object.structure = scene
                .and_then(|it| it.find(name, index))
                .ok_or_else(|| format!("there is no structure `{name}`"))?;
        }
        if let Kind::Sampler | Kind::AccelerationStructure = kind {
            return Ok(object);
        }
        let (described, mut bytes) =
            (pipeline.buffer(name)?, memory.get(name)?.get(index).cloned().unwrap_or_default());
        let mut described = described.clone();
        if described.format.bytes() == 8 && !program.has_wide_texels {
            (described.format, described.channels) = (Format::UInt32, 2 * described.channels);
        }
        if let Kind::Texture2D | Kind::SampledTexture2D | Kind::RWTexture2D = kind {
            let usage = if kind.is_writable() { Usage::ReadWrite } else { Usage::Read };
            return Ok(Object {
                texture: Some(texture(gpu, &described, usage, &bytes)?),
                ..object
            });
        } else if *kind == Kind::ConstantBuffer {
            bytes.resize(bytes.len().next_multiple_of(CONSTANT_ALIGNMENT), 0);
        }
        let buffer = object.buffer.insert(Buffer::new(device, &words(&bytes), None)?);
        if let Kind::Buffer | Kind::RWBuffer = kind {
            let info = vk::BufferViewCreateInfo::default()
                .buffer(buffer.raw.handle)
                .range(bytes.len() as u64);
            let info = info.format(described.format.view(described.channels)?);
            // SAFETY: the range is within the buffer, which the object keeps alive.
            object.view = Some(device.own(
                unsafe { device.create_buffer_view(&info, None) },
                ash::Device::destroy_buffer_view,
            )?);
        }
        object.counter =
            resource.has_counter.then(|| Buffer::new(device, &[0], None)).transpose()?;
        Ok(Object { bytes: bytes.len(), ..object })
    }
}

/// The last is filled with zeros.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .chunks(4)
        .map(|bytes| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
        .collect()
}

fn overwrite(bytes: &mut [u8], words: &[u32]) {
    bytes
        .iter_mut()
        .zip(words.iter().flat_map(|word| word.to_le_bytes()))
        .for_each(|(byte, new)| *byte = new);
}

pub fn texture(
    gpu: &Gpu,
    described: &pipeline::Buffer,
    usage: Usage,
    bytes: &[u8],
) -> Result<Texture> {
    let pipeline::Buffer { format, channels, output_props: size, .. } = described;
    gpu.make(&ResourceDesc {
        extent: Extent::plane(size.width, size.height),
        format: format.view(*channels)?,
        texel_size: (format.bytes() * channels) as u32,
        levels: size.mip_levels,
        data: words(bytes),
        ..ResourceDesc::new(usage)
    })
}

/// Of the first level.
pub fn download(gpu: &Gpu, texture: &Texture, bytes: &mut [u8]) -> Result {
    let [right, bottom, _] = texture.desc.extent.edges(0);
    overwrite(bytes, &gpu.download(texture, Rect { left: 0, top: 0, right, bottom }, 0)?);
    Ok(())
}

fn sampler(gpu: &Gpu, sampler: &pipeline::Sampler) -> Result<Owned<vk::Sampler>> {
    let address = vk::SamplerAddressMode::from_raw(sampler.address as i32);
    let info = vk::SamplerCreateInfo::default()
        .min_filter(vk::Filter::from_raw(sampler.min_filter as i32))
        .mag_filter(vk::Filter::from_raw(sampler.mag_filter as i32))
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .mip_lod_bias(sampler.bias)
        .min_lod(sampler.min_lod)
        .max_lod(sampler.max_lod)
        .compare_enable(sampler.comparison_op != Comparison::Never)
        .compare_op(vk::CompareOp::from_raw(sampler.comparison_op as i32));
    // SAFETY: `info` has no pointers, and the device is alive.
    gpu.device.own(unsafe { gpu.device.create_sampler(&info, None) }, ash::Device::destroy_sampler)
}

/// As many as every device takes, unless the test has more.
fn push_constants(pipeline: &Pipeline) -> Result<Vec<u8>> {
    let mut bytes = vec![0; 128];
    for value in pipeline.push_constants.iter().flat_map(|it| &it.values) {
        let data = value.data.encode(value.format)?;
        let end = value.offset + data.len();
        bytes.resize(bytes.len().max(end.next_multiple_of(4)), 0);
        bytes[value.offset..end].copy_from_slice(&data);
    }
    Ok(bytes)
}
