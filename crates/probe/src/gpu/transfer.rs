//! Filling, clearing, copying and reading resources.

use ash::vk::{self, ImageLayout};

use super::resource::{Buffer, Image, Storage};
use super::{Gpu, Resource};
use crate::Result;
use crate::device::{Extent, Rect, ResourceDesc};

const GENERAL: ImageLayout = ImageLayout::GENERAL;

impl Gpu {
    /// Gives a new image its layout and its data.
    pub(super) fn initialize(&self, image: &Image, desc: &ResourceDesc) -> Result {
        let device = &self.device;
        let barrier = [vk::ImageMemoryBarrier::default()
            .image(image.raw.handle)
            .subresource_range(image.range)
            .new_layout(GENERAL)];
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording, and the barrier names the new image's own range.
        device.run(|commands| unsafe {
            device.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &barrier);
        })?;
        if desc.data.is_empty() {
            return self.clear_image(image, vk::ClearColorValue::default());
        }
        let mut size = 0;
        let regions = Vec::from_iter((0..desc.levels).map(|level| {
            let [width, height, depth] = image.size.map(|edge| (edge >> level).max(1));
            let region = vk::BufferImageCopy::default()
                .buffer_offset(size.into())
                .image_subresource(
                    image.layers(0).mip_level(level).layer_count(image.range.layer_count),
                )
                .image_extent(vk::Extent3D { width, height, depth });
            size += width * height * depth * image.range.layer_count * desc.texel_size;
            region
        }));
        let mut words = desc.data.clone();
        words.resize(size.div_ceil(4) as usize, 0);
        let staging = Buffer::new(device, &words, None)?;
        let (from, to) = (staging.raw.handle, image.raw.handle);
        // SAFETY: the command buffer is recording, and the staging buffer was sized for these
        // regions.
        device.run(|commands| unsafe {
            device.cmd_copy_buffer_to_image(commands, from, to, GENERAL, &regions);
        })
    }

    pub(crate) fn fill(&self, resource: &Resource, value: [f32; 4]) -> Result {
        use vk::Format as F;
        let colour = match resource.desc.format {
            F::R32_UINT | F::R32G32_UINT | F::R32G32B32A32_UINT => {
                vk::ClearColorValue { uint32: value.map(|it| it as u32) }
            }
            F::R32_SINT | F::R32G32_SINT | F::R32G32B32A32_SINT => {
                vk::ClearColorValue { int32: value.map(|it| it as i32) }
            }
            _ => vk::ClearColorValue { float32: value },
        };
        self.clear_image(resource.image()?, colour)
    }

    fn clear_image(&self, image: &Image, colour: vk::ClearColorValue) -> Result {
        let (device, handle, range) = (&self.device, image.raw.handle, [image.range]);
        // SAFETY: the command buffer is recording, and the command suits the image's aspect. Any
        // bits of the union are a float.
        device.run(|commands| unsafe {
            if image.range.aspect_mask == vk::ImageAspectFlags::DEPTH {
                let depth = vk::ClearDepthStencilValue { depth: colour.float32[0], stencil: 0 };
                device.cmd_clear_depth_stencil_image(commands, handle, GENERAL, &depth, &range);
            } else {
                device.cmd_clear_color_image(commands, handle, GENERAL, &colour, &range);
            }
        })
    }

    pub(super) fn copy_image(&self, from: &Resource, to: &Resource) -> Result {
        let (from, to) = (from.image()?, to.image()?);
        let region = [vk::ImageCopy::default()
            .src_subresource(from.layers(0))
            .dst_subresource(to.layers(0))
            .extent(from.extent())];
        let (from, to) = (from.raw.handle, to.raw.handle);
        // SAFETY: the command buffer is recording, and both images are alive, in the general
        // layout.
        self.device.run(|commands| unsafe {
            self.device.cmd_copy_image(commands, from, GENERAL, to, GENERAL, &region);
        })
    }

    pub(crate) fn download(&self, resource: &Resource, rect: Rect, layer: u32) -> Result<Vec<u32>> {
        let texel_words = resource.desc.texel_size as usize / 4;
        let outside = || "that is outside the resource".to_owned();
        let image = match &resource.storage {
            Storage::Buffer { buffer, .. } => {
                let range = rect.left as usize * texel_words..rect.right as usize * texel_words;
                let words = buffer.read().get(range).map(<[u32]>::to_vec);
                return words.filter(|_| rect.bottom == 1).ok_or_else(outside);
            }
            Storage::Image(image) => image,
        };
        let [width, height, depth] = image.size;
        if rect.right > width || rect.bottom > height || layer >= image.range.layer_count * depth {
            return Err(outside());
        }
        if image.samples != vk::SampleCountFlags::TYPE_1 {
            return self.download(&self.resolve(resource, image)?, rect, 0);
        }
        let vk::Rect2D { offset, extent } = rect.to_vk();
        let words = (extent.width * extent.height * resource.desc.texel_size).div_ceil(4);
        let staging = Buffer::new(&self.device, &vec![0; words as usize], None)?;
        let (z, layer) = if depth > 1 { (layer as i32, 0) } else { (0, layer) };
        let region = [vk::BufferImageCopy::default()
            .image_subresource(image.layers(layer))
            .image_offset(vk::Offset3D { x: offset.x, y: offset.y, z })
            .image_extent(extent.into())];
        let (from, to) = (image.raw.handle, staging.raw.handle);
        // SAFETY: the command buffer is recording, and the staging buffer was sized for this
        // region.
        self.device.run(|commands| unsafe {
            self.device.cmd_copy_image_to_buffer(commands, from, GENERAL, to, &region);
        })?;
        Ok(staging.read())
    }

    fn resolve(&self, resource: &Resource, image: &Image) -> Result<Resource> {
        let extent = Extent::plane(image.size[0], image.size[1]);
        let resolved = self.make(&ResourceDesc { extent, ..resource.desc.clone() })?;
        let region = [vk::ImageResolve::default()
            .src_subresource(image.layers(0))
            .dst_subresource(image.layers(0))
            .extent(image.extent())];
        let (from, to) = (image.raw.handle, resolved.image()?.raw.handle);
        // SAFETY: the command buffer is recording, and the target was made with the source's format
        // and size.
        self.device.run(|commands| unsafe {
            self.device.cmd_resolve_image(commands, from, GENERAL, to, GENERAL, &region);
        })?;
        Ok(resolved)
    }
}

impl Resource {
    pub(crate) fn image(&self) -> Result<&Image> {
        match &self.storage {
            Storage::Image(image) => Ok(image),
            Storage::Buffer { .. } => Err("expected a texture, found a buffer".into()),
        }
    }

    pub(super) fn buffer(&self) -> Result<&Buffer> {
        match &self.storage {
            Storage::Buffer { buffer, .. } => Ok(buffer),
            Storage::Image(_) => Err("expected a buffer, found a texture".into()),
        }
    }
}

impl Image {
    /// One layer of the first level.
    fn layers(&self, layer: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default()
            .aspect_mask(self.range.aspect_mask)
            .base_array_layer(layer)
            .layer_count(1)
    }

    fn extent(&self) -> vk::Extent3D {
        let [width, height, depth] = self.size;
        vk::Extent3D { width, height, depth }
    }
}
