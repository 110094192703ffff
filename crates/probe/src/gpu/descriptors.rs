//! Binding resources to the descriptors that modules ask for.

use std::rc::Rc;

use ash::vk;
use ferrofx::spirv::{Descriptor, DescriptorKind, Module, RegisterClass};

use super::device::{Device, Owned};
use super::resource::{Buffer, Storage};
use super::{Bindings, check};
use crate::Result;
use crate::device::length;

pub(super) struct Layout {
    pub raw: Owned<vk::PipelineLayout>,
    sets: Vec<Owned<vk::DescriptorSetLayout>>,
    descriptors: Vec<Descriptor>,
}

/// Filled descriptor sets, with the objects that were made for them.
pub(super) struct Sets {
    pub handles: Vec<vk::DescriptorSet>,
    _pool: Owned<vk::DescriptorPool>,
    constants: Vec<Buffer>,
    samplers: Vec<Owned<vk::Sampler>>,
}

fn descriptor_type(descriptor: &Descriptor) -> vk::DescriptorType {
    // Both enums are in the same order.
    vk::DescriptorType::from_raw(descriptor.kind as i32)
}

impl Layout {
    pub fn new(device: &Rc<Device>, modules: &[&Module]) -> Result<Layout> {
        let descriptors: Vec<_> = modules.iter().flat_map(|it| it.descriptors.clone()).collect();
        let last_set = descriptors.iter().map(|it| it.slot.set).max().unwrap_or(0);
        let set_layout = |set| {
            let in_set = descriptors.iter().filter(|it| it.slot.set == set);
            let bindings = Vec::from_iter(in_set.map(|descriptor| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(descriptor.slot.binding)
                    .descriptor_type(descriptor_type(descriptor))
                    .descriptor_count(length(descriptor))
                    .stage_flags(vk::ShaderStageFlags::ALL_GRAPHICS | vk::ShaderStageFlags::COMPUTE)
            }));
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `info` borrows its bindings, and `device` is alive.
            let layout = unsafe { device.create_descriptor_set_layout(&info, None) };
            device.own(layout, ash::Device::destroy_descriptor_set_layout)
        };
        let sets = (0..=last_set).map(set_layout).collect::<Result<Vec<_>>>()?;
        let handles: Vec<_> = sets.iter().map(|set| set.handle).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&handles);
        // SAFETY: the set layouts are this device's, and `sets` keeps them alive.
        let raw = unsafe { device.create_pipeline_layout(&info, None) };
        Ok(Layout {
            raw: device.own(raw, ash::Device::destroy_pipeline_layout)?,
            sets,
            descriptors,
        })
    }

    pub fn bind(&self, device: &Rc<Device>, bindings: &Bindings) -> Result<Sets> {
        let size = |ty, descriptor_count| vk::DescriptorPoolSize { ty, descriptor_count };
        // A pool may not be empty.
        let mut sizes = vec![size(vk::DescriptorType::SAMPLER, 1)];
        sizes.extend(self.descriptors.iter().map(|it| size(descriptor_type(it), length(it))));
        let layouts: Vec<_> = self.sets.iter().map(|set| set.handle).collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layouts.len() as u32)
            .pool_sizes(&sizes);
        // SAFETY: `info` borrows its sizes, and `device` is alive.
        let pool = unsafe { device.create_descriptor_pool(&info, None) };
        let pool = device.own(pool, ash::Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool.handle)
            .set_layouts(&layouts);
        // SAFETY: the pool and the layouts are this device's and alive, and only we use the pool.
        let handles = check("descriptor sets", unsafe { device.allocate_descriptor_sets(&info) })?;
        let mut sets = Sets { handles, _pool: pool, constants: Vec::new(), samplers: Vec::new() };
        for descriptor in &self.descriptors {
            for element in 0..length(descriptor) {
                sets.write(device, bindings, descriptor, element)?;
            }
        }
        Ok(sets)
    }
}

impl Sets {
    fn write(
        &mut self,
        device: &Rc<Device>,
        bindings: &Bindings,
        descriptor: &Descriptor,
        element: u32,
    ) -> Result {
        let index = descriptor.register.index + element;
        let (mut image, mut buffer) = (vk::DescriptorImageInfo::default(), None);
        match descriptor.kind {
            DescriptorKind::Sampler => {
                let desc = bindings.sampler(index);
                image.sampler = self.samplers.push_mut(desc.create(device)?).handle;
            }
            DescriptorKind::UniformBuffer => {
                let words = bindings.constant_buffer(index);
                buffer = Some(&*self.constants.push_mut(Buffer::new(device, &words, None)?));
            }
            DescriptorKind::SampledImage | DescriptorKind::StorageImage => {
                image.image_view = bindings.resource(descriptor, index)?.image()?.view.handle;
                image.image_layout = vk::ImageLayout::GENERAL;
            }
            DescriptorKind::StorageBuffer
            | DescriptorKind::UniformTexelBuffer
            | DescriptorKind::StorageTexelBuffer => {
                let resource = bindings.resource(descriptor, index)?;
                buffer = Some(match (&resource.storage, descriptor.register.class) {
                    (Storage::Buffer { counter: Some(it), .. }, RegisterClass::Counter) => it,
                    _ => resource.buffer()?,
                });
            }
            kind => {
                return Err(format!("the harness binds no {kind:?}"));
            }
        }
        // Vulkan reads the one of these three that the descriptor's type calls for.
        let images = [image];
        let views =
            [buffer.and_then(|it| it.view.as_ref()).map_or_else(Default::default, |it| it.handle)];
        let buffers = [vk::DescriptorBufferInfo::default()
            .buffer(buffer.map_or_else(Default::default, |it| it.raw.handle))
            .range(vk::WHOLE_SIZE)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.handles[descriptor.slot.set as usize])
            .dst_binding(descriptor.slot.binding)
            .dst_array_element(element)
            .descriptor_type(descriptor_type(descriptor))
            .image_info(&images)
            .texel_buffer_view(&views)
            .buffer_info(&buffers);
        // SAFETY: the set is not in use yet, and the write borrows handles of live resources.
        unsafe { device.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }
}
