//! Making, clearing, copying and reading buffers and textures.

use std::rc::Rc;

use ash::vk::{Format, ImageViewType as View};
use bytemuck::cast_slice;
use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::{Api, Context, Owned, Resource};
use crate::device::{Extent, Rect, ResourceDesc, Result, Usage};

pub enum Storage {
    Buffer { buffer: Owned<glow::Buffer>, words: usize, counter: Option<Owned<glow::Buffer>> },
    Image(Image),
}

pub struct Image {
    pub(super) raw: Owned<glow::Texture>,
    pub(super) target: u32,
    /// Layers follow the texture's own axes.
    pub(super) edges: [i32; 3],
}

/// OpenGL's names for a format.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub internal: u32,
    pub channels: u32,
    pub scalar: u32,
    pub lanes: i32,
}

pub(super) fn texel(format: Format) -> Texel {
    use glow::*;
    let (internal, channels, scalar, lanes) = match format {
        Format::R32G32B32A32_SFLOAT => (RGBA32F, RGBA, FLOAT, 4),
        Format::R32G32B32A32_SINT => (RGBA32I, RGBA_INTEGER, INT, 4),
        Format::R32G32B32A32_UINT => (RGBA32UI, RGBA_INTEGER, UNSIGNED_INT, 4),
        Format::R32G32B32_SFLOAT => (RGB32F, RGB, FLOAT, 3),
        Format::R32G32_SFLOAT => (RG32F, RG, FLOAT, 2),
        Format::R32G32_SINT => (RG32I, RG_INTEGER, INT, 2),
        Format::R32G32_UINT => (RG32UI, RG_INTEGER, UNSIGNED_INT, 2),
        Format::R32_SFLOAT => (R32F, RED, FLOAT, 1),
        Format::R32_SINT => (R32I, RED_INTEGER, INT, 1),
        Format::R32_UINT => (R32UI, RED_INTEGER, UNSIGNED_INT, 1),
        Format::D32_SFLOAT => (DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT, 1),
        other => unreachable!("no script names {other:?}"),
    };
    Texel { internal, channels, scalar, lanes }
}

fn to_words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

pub(super) fn buffer(gl: &Rc<Context>, words: &[u32]) -> Result<Owned<glow::Buffer>> {
    // SAFETY: the context is current, and the buffer is its own.
    unsafe {
        let buffer = gl.own(gl.create_buffer(), glow::Context::delete_buffer)?;
        gl.bind_buffer(glow::COPY_WRITE_BUFFER, Some(buffer.handle));
        gl.buffer_data_u8_slice(glow::COPY_WRITE_BUFFER, cast_slice(words), glow::DYNAMIC_COPY);
        Ok(buffer)
    }
}

/// A new framebuffer, bound to `target`.
pub(super) fn framebuffer(gl: &Rc<Context>, target: u32) -> Result<Owned<glow::Framebuffer>> {
    // SAFETY: the context is current, and the framebuffer is its own.
    unsafe {
        let framebuffer = gl.own(gl.create_framebuffer(), glow::Context::delete_framebuffer)?;
        gl.bind_framebuffer(target, Some(framebuffer.handle));
        Ok(framebuffer)
    }
}

impl Storage {
    pub(super) fn new(gl: &Rc<Context>, desc: &ResourceDesc) -> Result<Storage> {
        let storage = match desc.extent {
            Extent::Buffer(texels) => {
                let mut words = desc.data.clone();
                words.resize(words.len().max(texels as usize * desc.texel_size as usize / 4), 0);
                let has_counter = desc.usage == Usage::ReadWrite && !desc.is_counter;
                let counter = has_counter.then(|| buffer(gl, &[0])).transpose()?;
                Storage::Buffer { buffer: buffer(gl, &words)?, words: words.len(), counter }
            }
            Extent::Image { view, samples, .. } => {
                Storage::Image(Image::new(gl, desc, view, samples)?)
            }
        };
        gl.check("making a resource")?;
        Ok(storage)
    }
}

impl Image {
    fn new(gl: &Rc<Context>, desc: &ResourceDesc, view: View, samples: u32) -> Result<Image> {
        // GLSL ES takes a 1D texture as a 2D one of one row.
        let (target, is_row_array) = match (view, gl.api) {
            _ if samples > 1 => (glow::TEXTURE_2D_MULTISAMPLE, false),
            (View::TYPE_1D, Api::Desktop) => (glow::TEXTURE_1D, false),
            (View::TYPE_1D_ARRAY, Api::Desktop) => (glow::TEXTURE_1D_ARRAY, false),
            (View::TYPE_1D_ARRAY, Api::Es) => (glow::TEXTURE_2D_ARRAY, true),
            (View::TYPE_2D_ARRAY, _) => (glow::TEXTURE_2D_ARRAY, false),
            (View::TYPE_3D, _) => (glow::TEXTURE_3D, false),
            (View::CUBE, _) => (glow::TEXTURE_CUBE_MAP, false),
            (View::CUBE_ARRAY, _) => (glow::TEXTURE_CUBE_MAP_ARRAY, false),
            _ => (glow::TEXTURE_2D, false),
        };
        let edges = |level| {
            let [x, y, z] = desc.extent.edges(level).map(|edge| edge as i32);
            if is_row_array { [x, 1, y] } else { [x, y, z] }
        };
        let ([x, y, z], format, levels) =
            (edges(0), texel(desc.format).internal, desc.levels as i32);
        // SAFETY: the context is current, and the texture is its own.
        let image = unsafe {
            let raw = gl.own(gl.create_texture(), glow::Context::delete_texture)?;
            gl.bind_texture(target, Some(raw.handle));
            let image = Image { raw, target, edges: [x, y, z] };
            match target {
                glow::TEXTURE_2D_MULTISAMPLE => {
                    gl.tex_storage_2d_multisample(target, samples as i32, format, x, y, true);
                    return Ok(image);
                }
                glow::TEXTURE_1D => gl.tex_storage_1d(target, levels, format, x),
                _ if image.has_depth() => gl.tex_storage_3d(target, levels, format, x, y, z),
                _ => gl.tex_storage_2d(target, levels, format, x, y),
            }
            // A texture of integers is incomplete with the default filters.
            gl.tex_parameter_i32(
                target,
                glow::TEXTURE_MIN_FILTER,
                glow::NEAREST_MIPMAP_NEAREST as i32,
            );
            gl.tex_parameter_i32(target, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
            image
        };
        let mut rest = &desc.data[..];
        for level in 0..desc.levels {
            let words =
                edges(level).iter().product::<i32>() as usize * desc.texel_size as usize / 4;
            let given;
            (given, rest) = rest.split_at(words.min(rest.len()));
            let mut bytes = vec![0; words * 4];
            bytes[..given.len() * 4].copy_from_slice(cast_slice(given));
            image.upload(gl, texel(desc.format), level as i32, edges(level), &bytes)?;
        }
        Ok(image)
    }

    fn has_depth(&self) -> bool {
        matches!(
            self.target,
            glow::TEXTURE_3D | glow::TEXTURE_2D_ARRAY | glow::TEXTURE_CUBE_MAP_ARRAY
        )
    }

    /// Fills a level of this texture, which is bound.
    fn upload(
        &self,
        gl: &Context,
        texel: Texel,
        level: i32,
        [x, y, z]: [i32; 3],
        bytes: &[u8],
    ) -> Result {
        type Upload1D = unsafe extern "system" fn(u32, i32, i32, i32, u32, u32, *const u8);
        let Texel { channels, scalar, .. } = texel;
        let data = |bytes| PixelUnpackData::Slice(Some(bytes));
        // SAFETY: the context is current, `bytes` holds the whole level, and that is the type of `glTexSubImage1D`.
        unsafe {
            match self.target {
                glow::TEXTURE_1D => {
                    let upload: Upload1D = std::mem::transmute(gl.address("glTexSubImage1D")?);
                    upload(self.target, level, 0, x, channels, scalar, bytes.as_ptr());
                }
                glow::TEXTURE_CUBE_MAP => {
                    let faces =
                        (glow::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(bytes.chunks(bytes.len() / 6));
                    for (face, bytes) in faces {
                        gl.tex_sub_image_2d(face, level, 0, 0, x, y, channels, scalar, data(bytes));
                    }
                }
                target if self.has_depth() => {
                    gl.tex_sub_image_3d(
                        target,
                        level,
                        0,
                        0,
                        0,
                        x,
                        y,
                        z,
                        channels,
                        scalar,
                        data(bytes),
                    );
                }
                target => {
                    gl.tex_sub_image_2d(target, level, 0, 0, x, y, channels, scalar, data(bytes))
                }
            }
        }
        Ok(())
    }
}

impl Resource {
    pub(super) fn texture(&self) -> Result<&Image> {
        match &self.storage {
            Storage::Image(image) => Ok(image),
            Storage::Buffer { .. } => Err("expected a texture, found a buffer".into()),
        }
    }

    pub(super) fn raw_buffer(&self) -> Result<glow::Buffer> {
        match &self.storage {
            Storage::Buffer { buffer, .. } => Ok(buffer.handle),
            Storage::Image(_) => Err("expected a buffer, found a texture".into()),
        }
    }

    fn is_depth(&self) -> bool {
        self.desc.format == Format::D32_SFLOAT
    }

    /// A new framebuffer with this texture alone: one layer of it, or all.
    fn attach(
        &self,
        gl: &Rc<Context>,
        target: u32,
        layer: Option<u32>,
    ) -> Result<Owned<glow::Framebuffer>> {
        let (image, framebuffer) = (self.texture()?, framebuffer(gl, target)?);
        let place = if self.is_depth() { glow::DEPTH_ATTACHMENT } else { glow::COLOR_ATTACHMENT0 };
        // SAFETY: the context is current, and the texture is its own.
        unsafe {
            match layer.filter(|_| image.has_depth() || image.target == glow::TEXTURE_1D_ARRAY) {
                Some(layer) => gl.framebuffer_texture_layer(
                    target,
                    place,
                    Some(image.raw.handle),
                    0,
                    layer as i32,
                ),
                None => gl.framebuffer_texture(target, place, Some(image.raw.handle), 0),
            }
        }
        Ok(framebuffer)
    }

    pub(super) fn clear(&self, gl: &Rc<Context>, value: [f32; 4]) -> Result {
        let _framebuffer = self.attach(gl, glow::DRAW_FRAMEBUFFER, None)?;
        // SAFETY: the context is current, and each call reads at most four numbers.
        unsafe {
            match texel(self.desc.format).scalar {
                _ if self.is_depth() => gl.clear_buffer_f32_slice(glow::DEPTH, 0, &value),
                glow::INT => gl.clear_buffer_i32_slice(glow::COLOR, 0, &value.map(|it| it as i32)),
                glow::UNSIGNED_INT => {
                    gl.clear_buffer_u32_slice(glow::COLOR, 0, &value.map(|it| it as u32))
                }
                _ => gl.clear_buffer_f32_slice(glow::COLOR, 0, &value),
            }
        }
        Ok(gl.check("a clear")?)
    }

    pub(super) fn copy_texels(&self, gl: &Context, to: &Resource) -> Result {
        let (from, to) = (self.texture()?, to.texture()?);
        let ([x, y, _], source, target) = (from.edges, from.raw.handle, to.raw.handle);
        // SAFETY: the context is current, and the textures are its own.
        unsafe {
            gl.copy_image_sub_data(
                source,
                from.target,
                0,
                0,
                0,
                0,
                target,
                to.target,
                0,
                0,
                0,
                0,
                x,
                y,
                1,
            )
        };
        Ok(gl.check("a copy")?)
    }

    /// Averages the samples into a texture that has only one.
    fn resolve(&self, gl: &Rc<Context>, to: &Resource) -> Result {
        let _from = self.attach(gl, glow::READ_FRAMEBUFFER, Some(0))?;
        let _to = to.attach(gl, glow::DRAW_FRAMEBUFFER, Some(0))?;
        let mask = if self.is_depth() { glow::DEPTH_BUFFER_BIT } else { glow::COLOR_BUFFER_BIT };
        let [x, y, _] = self.texture()?.edges;
        // SAFETY: the context is current.
        unsafe { gl.blit_framebuffer(0, 0, x, y, 0, 0, x, y, mask, glow::NEAREST) };
        Ok(gl.check("a resolve")?)
    }

    pub(super) fn read_texels(&self, gl: &Rc<Context>, rect: Rect, layer: u32) -> Result<Vec<u32>> {
        let (texel_words, outside) =
            (self.desc.texel_size as usize / 4, "that is outside the resource");
        let (size, layers, samples) = match (&self.storage, self.desc.extent) {
            (Storage::Image(_), Extent::Image { size, layers, samples, .. }) => {
                (size, layers, samples)
            }
            _ => {
                let range = rect.left as usize * texel_words..rect.right as usize * texel_words;
                let words = self.read_buffer(gl)?.get(range).map(<[u32]>::to_vec);
                return Ok(words.filter(|_| rect.bottom == 1).ok_or(outside)?);
            }
        };
        if rect.right > size[0] || rect.bottom > size[1] || layer >= layers * size[2] {
            return Err(outside.into());
        }
        if samples > 1 {
            let desc =
                ResourceDesc { extent: Extent::plane(size[0], size[1]), ..self.desc.clone() };
            let resolved = Resource { storage: Storage::new(gl, &desc)?, desc };
            self.resolve(gl, &resolved)?;
            return resolved.read_texels(gl, rect, 0);
        }
        let _framebuffer = self.attach(gl, glow::READ_FRAMEBUFFER, Some(layer))?;
        // OpenGL ES reads colours only four channels at a time.
        let scalar = texel(self.desc.format).scalar;
        let (channels, lanes) = match scalar {
            _ if self.is_depth() => (glow::DEPTH_COMPONENT, 1),
            glow::FLOAT => (glow::RGBA, 4),
            _ => (glow::RGBA_INTEGER, 4),
        };
        let [x, y, width, height] =
            [rect.left, rect.top, rect.right - rect.left, rect.bottom - rect.top]
                .map(|it| it as i32);
        let mut bytes = vec![0; (width * height) as usize * lanes * 4];
        // SAFETY: the context is current, and `bytes` was sized for the rectangle.
        unsafe {
            gl.read_pixels(
                x,
                y,
                width,
                height,
                channels,
                scalar,
                PixelPackData::Slice(Some(&mut bytes)),
            )
        };
        gl.check("reading a texture")?;
        Ok(to_words(&bytes)
            .chunks(lanes)
            .flat_map(|texel| &texel[..texel_words])
            .copied()
            .collect())
    }

    fn read_buffer(&self, gl: &Context) -> Result<Vec<u32>> {
        let Storage::Buffer { ref buffer, words, .. } = self.storage else {
            return Err("expected a buffer, found a texture".into());
        };
        // SAFETY: the context is current, and the buffer has that many words, which are read while it is mapped.
        unsafe {
            gl.bind_buffer(glow::COPY_READ_BUFFER, Some(buffer.handle));
            let start = gl.map_buffer_range(
                glow::COPY_READ_BUFFER,
                0,
                words as i32 * 4,
                glow::MAP_READ_BIT,
            );
            gl.check("mapping a buffer")?;
            let words = to_words(std::slice::from_raw_parts(start, words * 4));
            gl.unmap_buffer(glow::COPY_READ_BUFFER);
            Ok(words)
        }
    }
}
