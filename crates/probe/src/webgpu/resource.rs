//! Making, clearing and reading buffers and textures.

use ash::vk;
use bytemuck::cast_slice;
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureViewDimension};

use super::WebGpu;
use crate::device::{Error, Extent, Rect, Resource, ResourceDesc, Result, Usage};

/// WebGPU cannot copy to a texture of `Depth32Float`, so its data is drawn into it.
const WRITE_DEPTH: &str = "
    @group(0) @binding(0) var depths: texture_2d<f32>;
    @vertex fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
        return vec4f(f32(corner & 1) * 4 - 1, f32(corner & 2) * 2 - 1, 0, 1);
    }
    @fragment fn copy(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
        return textureLoad(depths, vec2u(at.xy), 0).x;
    }";

pub enum Storage {
    Buffer { buffer: wgpu::Buffer, counter: Option<wgpu::Buffer> },
    Texture { texture: wgpu::Texture, view: wgpu::TextureView },
}

impl Storage {
    pub(super) fn buffer(&self) -> Result<&wgpu::Buffer> {
        match self {
            Storage::Buffer { buffer, .. } => Ok(buffer),
            Storage::Texture { .. } => Err("expected a buffer, found a texture".into()),
        }
    }

    pub(super) fn texture(&self) -> Result<&wgpu::Texture> {
        match self {
            Storage::Texture { texture, .. } => Ok(texture),
            Storage::Buffer { .. } => Err("expected a texture, found a buffer".into()),
        }
    }

    pub(super) fn view(&self) -> Result<&wgpu::TextureView> {
        match self {
            Storage::Texture { view, .. } => Ok(view),
            Storage::Buffer { .. } => Err("expected a texture, found a buffer".into()),
        }
    }
}

pub(super) fn texture_format(format: vk::Format) -> Result<TextureFormat> {
    Ok(match format {
        vk::Format::R32G32B32A32_SFLOAT => TextureFormat::Rgba32Float,
        vk::Format::R32G32B32A32_SINT => TextureFormat::Rgba32Sint,
        vk::Format::R32G32B32A32_UINT => TextureFormat::Rgba32Uint,
        vk::Format::R32G32_SFLOAT => TextureFormat::Rg32Float,
        vk::Format::R32G32_SINT => TextureFormat::Rg32Sint,
        vk::Format::R32G32_UINT => TextureFormat::Rg32Uint,
        vk::Format::R32_SFLOAT => TextureFormat::R32Float,
        vk::Format::R32_SINT => TextureFormat::R32Sint,
        vk::Format::R32_UINT => TextureFormat::R32Uint,
        vk::Format::D32_SFLOAT => TextureFormat::Depth32Float,
        _ => return Err(Error::Unsupported(format!("WebGPU has no textures of {format:?}"))),
    })
}

/// One level of one layer.
fn plane(texture: &wgpu::Texture, level: u32, layer: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(TextureViewDimension::D2),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

/// Starts a pass that draws into one view, of colours or of depths.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    resolve_target: Option<&wgpu::TextureView>,
    clear: Option<[f32; 4]>,
) -> wgpu::RenderPass<'a> {
    fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
        let load = clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    let is_depth = view.texture().format().has_depth_aspect();
    let colour = clear.map(|it| it.map(f64::from)).map(|[r, g, b, a]| wgpu::Color { r, g, b, a });
    let ops = operations(colour);
    let target = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops };
    let depth_ops = Some(operations(clear.map(|it| it[0])));
    let depth = wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(target)][..usize::from(!is_depth)],
        depth_stencil_attachment: is_depth.then_some(depth),
        ..Default::default()
    })
}

impl WebGpu {
    pub(super) fn buffer(&self, words: &[u32], usage: BufferUsages) -> wgpu::Buffer {
        let contents = cast_slice(words);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    pub(super) fn make(&self, desc: &ResourceDesc) -> Result<Storage> {
        let mut words = desc.data.clone();
        let texels = (0..desc.levels).map(|level| desc.extent.edges(level).iter().product::<u32>());
        let size = texels.sum::<u32>() as usize * desc.texel_size as usize / 4;
        let Extent::Image { view, size: [width, height, depth], layers, samples } = desc.extent
        else {
            words.resize(words.len().max(size), 0);
            let usage = BufferUsages::STORAGE | BufferUsages::VERTEX | BufferUsages::COPY_SRC;
            let has_counter = desc.usage == Usage::ReadWrite && !desc.is_counter;
            let counter = has_counter.then(|| self.buffer(&[0], usage));
            return Ok(Storage::Buffer { buffer: self.buffer(&words, usage), counter });
        };
        // The shader takes a 1D texture for a 2D one of one row.
        let dimension = match view {
            vk::ImageViewType::TYPE_1D | vk::ImageViewType::TYPE_2D => TextureViewDimension::D2,
            vk::ImageViewType::TYPE_3D => TextureViewDimension::D3,
            vk::ImageViewType::CUBE => TextureViewDimension::Cube,
            vk::ImageViewType::CUBE_ARRAY => TextureViewDimension::CubeArray,
            _ => TextureViewDimension::D2Array,
        };
        let format = texture_format(desc.format)?;
        let usage = match desc.usage {
            Usage::ReadWrite => TextureUsages::STORAGE_BINDING,
            Usage::Read if samples == 1 && !format.has_depth_aspect() => TextureUsages::empty(),
            _ => TextureUsages::RENDER_ATTACHMENT,
        };
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: depth * layers },
            mip_level_count: desc.levels,
            sample_count: samples,
            dimension: dimension.compatible_texture_dimension(),
            format,
            usage: usage
                | TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let texture = if words.is_empty() {
            self.device.create_texture(&descriptor)
        } else {
            words.resize(size, 0);
            self.filled_texture(&descriptor, &words)
        };
        let view = wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() };
        Ok(Storage::Texture { view: texture.create_view(&view), texture })
    }

    fn filled_texture(&self, descriptor: &wgpu::TextureDescriptor, words: &[u32]) -> wgpu::Texture {
        if !descriptor.format.has_depth_aspect() {
            let order = TextureDataOrder::MipMajor;
            return self.device.create_texture_with_data(
                &self.queue,
                descriptor,
                order,
                cast_slice(words),
            );
        }
        let as_colours = wgpu::TextureDescriptor { format: TextureFormat::R32Float, ..*descriptor };
        let (from, to) =
            (self.filled_texture(&as_colours, words), self.device.create_texture(descriptor));
        let pipeline = self.depth_only_pipeline(&self.module(WRITE_DEPTH));
        for level in 0..to.mip_level_count() {
            for layer in 0..to.depth_or_array_layers() {
                let resource = wgpu::BindingResource::TextureView(&plane(&from, level, layer));
                let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout: &pipeline.get_bind_group_layout(0),
                    entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
                });
                self.submit(|encoder| {
                    let mut pass = begin_pass(encoder, &plane(&to, level, layer), None, None);
                    pass.set_pipeline(&pipeline);
                    pass.set_bind_group(0, &group, &[]);
                    pass.draw(0..3, 0..1);
                });
            }
        }
        to
    }

    pub(super) fn fill(&self, texture: &wgpu::Texture, value: [f32; 4]) -> Result {
        for layer in 0..texture.depth_or_array_layers() {
            self.submit(|it| drop(begin_pass(it, &plane(texture, 0, layer), None, Some(value))));
        }
        Ok(())
    }

    pub(super) fn download(
        &self,
        resource: &Resource<Storage>,
        rect: Rect,
        layer: u32,
    ) -> Result<Vec<u32>> {
        let texel_size = resource.desc.texel_size;
        let columns = |left: u32| {
            let words = |texels: u32| (texels - left) as usize * texel_size as usize / 4;
            words(rect.left)..words(rect.right)
        };
        let outside = || Error::from("that is outside the resource");
        let texture = match &resource.storage {
            Storage::Buffer { buffer, .. } => {
                let size = buffer.size();
                let words = self
                    .read_back(size, |it, to| it.copy_buffer_to_buffer(buffer, 0, to, 0, size))?;
                return words
                    .get(columns(0))
                    .filter(|_| rect.bottom == 1)
                    .map(Into::into)
                    .ok_or_else(outside);
            }
            Storage::Texture { texture, .. } => self.resolved(texture),
        };
        let whole = Rect { left: 0, top: 0, right: texture.width(), bottom: texture.height() };
        if whole.union(rect) != whole || layer >= texture.depth_or_array_layers() {
            return Err(outside());
        }
        // Depths can be copied only whole.
        let copied = if texture.format().has_depth_aspect() { whole } else { rect };
        let (width, height) = (copied.right - copied.left, copied.bottom - copied.top);
        let pitch = (width * texel_size).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let words = self.read_back((pitch * height).into(), |encoder, buffer| {
            let origin = wgpu::Origin3d { x: copied.left, y: copied.top, z: layer };
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                wgpu::TexelCopyBufferInfo { buffer, layout },
                wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            );
        })?;
        let rows = words.chunks(pitch as usize / 4).skip((rect.top - copied.top) as usize);
        let rows = rows.take((rect.bottom - rect.top) as usize);
        Ok(rows.flat_map(|row| &row[columns(copied.left)]).copied().collect())
    }

    /// The texture, with its samples averaged.
    fn resolved(&self, texture: &wgpu::Texture) -> wgpu::Texture {
        if texture.sample_count() == 1 {
            return texture.clone();
        }
        let resolved = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: texture.size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: texture.dimension(),
            format: texture.format(),
            usage: texture.usage(),
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let [from, to] = [texture, &resolved].map(|it| plane(it, 0, 0));
        self.submit(|encoder| drop(begin_pass(encoder, &from, Some(&to), None)));
        resolved
    }

    /// The words that `copy` puts in a buffer of `size` bytes.
    fn read_back(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u32>> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let staging = self.device.create_buffer(&descriptor);
        self.submit(|encoder| copy(encoder, &staging));
        // A failure shows when the range is asked for.
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|it| it.to_string())?;
        let bytes = staging.get_mapped_range(..).map_err(|it| it.to_string())?;
        Ok(cast_slice(&bytes).to_vec())
    }
}
