//! Buffers, images and samplers.

use std::rc::Rc;

use ash::vk;

use super::device::{Device, Owned};
use super::{Gpu, Resource, check, compare_op};
use crate::Result;
use crate::device::{Extent, ResourceDesc, SamplerDesc, Usage};

pub enum Storage {
    Buffer { buffer: Buffer, counter: Option<Buffer> },
    Image(Image),
}

pub struct Buffer {
    pub(super) view: Option<Owned<vk::BufferView>>,
    pub(crate) raw: Owned<vk::Buffer>,
    /// Where shaders and builds of acceleration structures find it, or 0.
    pub(crate) address: u64,
    _memory: Owned<vk::DeviceMemory>,
    words: *mut [u32],
}

pub struct Image {
    pub(crate) view: Owned<vk::ImageView>,
    pub(super) raw: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    pub range: vk::ImageSubresourceRange,
    pub size: [u32; 3],
    pub samples: vk::SampleCountFlags,
}

impl Gpu {
    pub(crate) fn make(&self, desc: &ResourceDesc) -> Result<Resource> {
        let storage = match desc.extent {
            Extent::Buffer(texels) => {
                let mut words = desc.data.clone();
                words.resize(words.len().max(texels as usize * desc.texel_size as usize / 4), 0);
                let format = (desc.usage != Usage::Vertices).then_some(desc.format);
                let counter = (desc.usage == Usage::ReadWrite && !desc.is_counter)
                    .then(|| Buffer::new(&self.device, &[0], Some(vk::Format::R32_UINT)));
                Storage::Buffer {
                    buffer: Buffer::new(&self.device, &words, format)?,
                    counter: counter.transpose()?,
                }
            }
            Extent::Image { view, size, layers, samples } => {
                let image = Image::new(&self.device, desc, view, size, layers, samples)?;
                self.initialize(&image, desc)?;
                Storage::Image(image)
            }
        };
        Ok(Resource { desc: desc.clone(), storage })
    }
}

impl Buffer {
    /// A buffer for any use, with a texel view if it has a format.
    pub(crate) fn new(
        device: &Rc<Device>,
        words: &[u32],
        format: Option<vk::Format>,
    ) -> Result<Buffer> {
        Buffer::with_usage(device, words, format, vk::BufferUsageFlags::empty())
    }

    /// A buffer with an address, and with one of the uses that need that.
    pub(crate) fn addressed(
        device: &Rc<Device>,
        words: &[u32],
        usage: vk::BufferUsageFlags,
    ) -> Result<Buffer> {
        Buffer::with_usage(device, words, None, usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)
    }

    fn with_usage(
        device: &Rc<Device>,
        words: &[u32],
        format: Option<vk::Format>,
        mut usage: vk::BufferUsageFlags,
    ) -> Result<Buffer> {
        use vk::{BufferUsageFlags as Use, MemoryPropertyFlags as Memory};
        if words.is_empty() {
            return Err("a buffer needs a size or data".into());
        }
        let is_addressed = usage.contains(Use::SHADER_DEVICE_ADDRESS);
        usage |= Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::VERTEX_BUFFER;
        usage |= Use::UNIFORM_BUFFER | Use::STORAGE_BUFFER;
        usage |= Use::UNIFORM_TEXEL_BUFFER | Use::STORAGE_TEXEL_BUFFER;
        let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage);
        // SAFETY: the memory is as large as the buffer needs, which is at least `words`, and is
        // host-visible. It stays mapped until the `Buffer` frees it.
        unsafe {
            let raw = device.own(device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let needs = device.get_buffer_memory_requirements(raw.handle);
            let memory = device.allocate(
                needs,
                Memory::HOST_VISIBLE | Memory::HOST_COHERENT,
                is_addressed,
            )?;
            check("bind", device.bind_buffer_memory(raw.handle, memory.handle, 0))?;
            let mapped = device.map_memory(memory.handle, 0, vk::WHOLE_SIZE, Default::default());
            let start = check("map", mapped)?.cast::<u32>();
            start.copy_from_nonoverlapping(words.as_ptr(), words.len());
            let view = format.map(|format| {
                let info = vk::BufferViewCreateInfo::default().buffer(raw.handle).format(format);
                let view = device.create_buffer_view(&info.range(vk::WHOLE_SIZE), None);
                device.own(view, ash::Device::destroy_buffer_view)
            });
            let words = std::ptr::slice_from_raw_parts_mut(start, words.len());
            let info = vk::BufferDeviceAddressInfo::default().buffer(raw.handle);
            let address = if is_addressed { device.get_buffer_device_address(&info) } else { 0 };
            Ok(Buffer { view: view.transpose()?, raw, address, _memory: memory, words })
        }
    }

    pub fn read(&self) -> Vec<u32> {
        // SAFETY: the words are mapped while `self` lives, and the device is idle whenever we have
        // control.
        unsafe { (*self.words).to_vec() }
    }
}

impl Image {
    fn new(
        device: &Rc<Device>,
        desc: &ResourceDesc,
        view: vk::ImageViewType,
        size @ [width, height, depth]: [u32; 3],
        layers: u32,
        samples: u32,
    ) -> Result<Image> {
        use vk::{ImageCreateFlags as Flags, ImageUsageFlags as Use, ImageViewType as View};
        let (kind, flags) = match view {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (vk::ImageType::TYPE_1D, Flags::empty()),
            View::TYPE_3D => (vk::ImageType::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (vk::ImageType::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (vk::ImageType::TYPE_2D, Flags::empty()),
        };
        let usage = match desc.usage {
            Usage::Read | Usage::Vertices => Use::SAMPLED,
            Usage::ReadWrite => Use::STORAGE,
            Usage::Target => Use::COLOR_ATTACHMENT,
            Usage::Depth => Use::DEPTH_STENCIL_ATTACHMENT,
        };
        let samples = vk::SampleCountFlags::from_raw(samples);
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(kind)
            .format(desc.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(desc.levels)
            .array_layers(layers)
            .samples(samples)
            .usage(usage | Use::TRANSFER_SRC | Use::TRANSFER_DST);
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(match desc.format {
                vk::Format::D32_SFLOAT => vk::ImageAspectFlags::DEPTH,
                _ => vk::ImageAspectFlags::COLOR,
            })
            .level_count(desc.levels)
            .layer_count(layers);
        // SAFETY: the image is bound once, to memory that meets its needs, before a view is made.
        unsafe {
            let raw = device.own(device.create_image(&info, None), ash::Device::destroy_image)?;
            let needs = device.get_image_memory_requirements(raw.handle);
            let memory = device.allocate(needs, vk::MemoryPropertyFlags::empty(), false)?;
            check("bind", device.bind_image_memory(raw.handle, memory.handle, 0))?;
            let info = vk::ImageViewCreateInfo::default()
                .image(raw.handle)
                .view_type(view)
                .format(desc.format)
                .subresource_range(range);
            let view = device.create_image_view(&info, None);
            let view = device.own(view, ash::Device::destroy_image_view)?;
            Ok(Image { view, raw, _memory: memory, range, size, samples })
        }
    }
}

impl SamplerDesc {
    pub(super) fn create(&self, device: &Rc<Device>) -> Result<Owned<vk::Sampler>> {
        let [min, mag, mip] = self.linear.map(i32::from);
        let info = vk::SamplerCreateInfo::default()
            .min_filter(vk::Filter::from_raw(min))
            .mag_filter(vk::Filter::from_raw(mag))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(mip))
            .address_mode_u(self.address[0])
            .address_mode_v(self.address[1])
            .address_mode_w(self.address[2])
            .compare_enable(self.comparison.is_some())
            .compare_op(self.comparison.map(compare_op).unwrap_or_default())
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: `info` has no pointers, and `device` is alive.
        device.own(unsafe { device.create_sampler(&info, None) }, ash::Device::destroy_sampler)
    }
}
