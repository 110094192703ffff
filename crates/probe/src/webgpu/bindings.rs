//! Bind groups and their layouts, from the compiler's reflection.

use ash::vk;
use ferrofx::Stage;
use ferrofx::layout::{
    self, Access, DescriptorKind, Dimension, ImageFormat, RegisterClass, SampleType, Table,
};
use wgpu::{BindingType, ShaderStages, TextureFormat, TextureSampleType, TextureViewDimension};

use super::resource::{Storage, texture_format};
use super::{WebGpu, Wgsl, compare_function};
use crate::device::{Bindings, Error, Program, Resource, Result, SamplerDesc};

/// One binding of a group, with what is bound to it.
pub(super) struct Entry {
    pub group: u32,
    pub layout: wgpu::BindGroupLayoutEntry,
    object: Object,
}

enum Object {
    Buffer(wgpu::Buffer),
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl WebGpu {
    pub(super) fn entries(
        &self,
        stages: &[Program<Wgsl>],
        bindings: &Bindings<Storage>,
    ) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        for program in stages {
            let visibility = match program.stage {
                Stage::Vertex => ShaderStages::VERTEX,
                Stage::Pixel => ShaderStages::FRAGMENT,
                _ => ShaderStages::COMPUTE,
            };
            // A probe binds by FXC's registers, which the descriptors have.
            for (resource, descriptor) in
                program.code.layout.resources.iter().zip(&program.descriptors)
            {
                let layout::Binding { table: Table::Set(group), index: binding } = resource.binding
                else {
                    return Err(format!("`{}` is in no group", resource.name).into());
                };
                match entries
                    .iter_mut()
                    .find(|it| (it.group, it.layout.binding) == (group, binding))
                {
                    Some(shared) => shared.layout.visibility |= visibility,
                    None => {
                        let (ty, object) =
                            self.bind(resource, descriptor.register.index, bindings)?;
                        let layout =
                            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
                        entries.push(Entry { group, layout, object });
                    }
                }
            }
        }
        Ok(entries)
    }

    fn bind(
        &self,
        wanted: &layout::Resource,
        index: u32,
        bindings: &Bindings<Storage>,
    ) -> Result<(BindingType, Object)> {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (letter, registers) = match wanted.register.class {
            RegisterClass::Constants => {
                let constants =
                    self.buffer(&bindings.constant_buffer(index), wgpu::BufferUsages::UNIFORM);
                return Ok((buffer(wgpu::BufferBindingType::Uniform), Object::Buffer(constants)));
            }
            RegisterClass::Sampler => {
                return self.sampler(bindings.sampler(index), wanted.is_comparison);
            }
            RegisterClass::Resource => ('t', &bindings.srvs),
            RegisterClass::Uav | RegisterClass::Counter => ('u', &bindings.uavs),
        };
        let bound =
            registers.get(&index).ok_or_else(|| format!("nothing is bound to {letter}{index}"))?;
        check_format(wanted, bound)?;
        if wanted.kind != DescriptorKind::StorageBuffer {
            let view = bound.storage.view()?;
            let is_multisampled = |it: layout::Image| it.dimension == Dimension::Texture2DMs;
            if wanted.image.is_some_and(is_multisampled) && view.texture().sample_count() == 1 {
                let what = "WebGPU has no multisampled textures of one sample";
                return Err(Error::Unsupported(what.into()));
            }
            return Ok((
                texture_type(wanted, view.texture().format())?,
                Object::View(view.clone()),
            ));
        }
        let object = match (&bound.storage, wanted.register.class) {
            (Storage::Buffer { counter: Some(counter), .. }, RegisterClass::Counter) => counter,
            (storage, _) => storage.buffer()?,
        };
        let ty = wgpu::BufferBindingType::Storage { read_only: wanted.access == Access::Read };
        Ok((buffer(ty), Object::Buffer(object.clone())))
    }

    fn sampler(&self, desc: SamplerDesc, compares: bool) -> Result<(BindingType, Object)> {
        use wgpu::{AddressMode, FilterMode, MipmapFilterMode, SamplerBindingType};
        let address = |axis: usize| match desc.address[axis] {
            vk::SamplerAddressMode::REPEAT => Ok(AddressMode::Repeat),
            vk::SamplerAddressMode::MIRRORED_REPEAT => Ok(AddressMode::MirrorRepeat),
            vk::SamplerAddressMode::CLAMP_TO_EDGE => Ok(AddressMode::ClampToEdge),
            _ => Err(Error::Unsupported("WebGPU has no border colours".into())),
        };
        let filter = |is_linear| if is_linear { FilterMode::Linear } else { FilterMode::Nearest };
        let [min, mag, between_levels] = desc.linear;
        let sampler = self.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: address(0)?,
            address_mode_v: address(1)?,
            address_mode_w: address(2)?,
            min_filter: filter(min),
            mag_filter: filter(mag),
            mipmap_filter: if between_levels {
                MipmapFilterMode::Linear
            } else {
                MipmapFilterMode::Nearest
            },
            compare: desc.comparison.filter(|_| compares).map(compare_function),
            ..Default::default()
        });
        let ty = match (compares, desc.linear.contains(&true)) {
            (true, _) => SamplerBindingType::Comparison,
            (false, true) => SamplerBindingType::Filtering,
            (false, false) => SamplerBindingType::NonFiltering,
        };
        Ok((BindingType::Sampler(ty), Object::Sampler(sampler)))
    }

    pub(super) fn group_layouts(&self, entries: &[Entry]) -> Vec<wgpu::BindGroupLayout> {
        let count = entries.iter().map(|it| it.group + 1).max().unwrap_or(0);
        Vec::from_iter((0..count).map(|group| {
            let own = entries.iter().filter(|it| it.group == group);
            let entries = &Vec::from_iter(own.map(|it| it.layout));
            self.device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        }))
    }

    pub(super) fn groups(
        &self,
        entries: &[Entry],
        layouts: &[wgpu::BindGroupLayout],
    ) -> Vec<wgpu::BindGroup> {
        Vec::from_iter((0..).zip(layouts).map(|(group, layout)| {
            let own = entries.iter().filter(|it| it.group == group);
            let entries = &Vec::from_iter(own.map(|entry| wgpu::BindGroupEntry {
                binding: entry.layout.binding,
                resource: match &entry.object {
                    Object::Buffer(buffer) => buffer.as_entire_binding(),
                    Object::View(view) => wgpu::BindingResource::TextureView(view),
                    Object::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                },
            }));
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        }))
    }
}

fn storage_format(format: ImageFormat) -> Option<TextureFormat> {
    Some(match format {
        ImageFormat::Rgba32f => TextureFormat::Rgba32Float,
        ImageFormat::Rgba32i => TextureFormat::Rgba32Sint,
        ImageFormat::Rgba32ui => TextureFormat::Rgba32Uint,
        ImageFormat::Rg32f => TextureFormat::Rg32Float,
        ImageFormat::Rg32i => TextureFormat::Rg32Sint,
        ImageFormat::Rg32ui => TextureFormat::Rg32Uint,
        ImageFormat::R32f => TextureFormat::R32Float,
        ImageFormat::R32i => TextureFormat::R32Sint,
        ImageFormat::R32ui => TextureFormat::R32Uint,
        _ => return None,
    })
}

/// wgpu would not notice this of a typed buffer.
fn check_format(wanted: &layout::Resource, bound: &Resource<Storage>) -> Result {
    let Some(format) = wanted.image.and_then(|it| it.format) else { return Ok(()) };
    let (declared, actual) = (storage_format(format), texture_format(bound.desc.format)?);
    let has_same_size = declared.is_some_and(|it| it.components() == actual.components());
    if declared == Some(actual) || has_same_size && wanted.kind == DescriptorKind::StorageBuffer {
        return Ok(());
    }
    let (name, format) = (&wanted.name, format.name());
    Err(Error::Unsupported(format!(
        "WGSL fixes the format of `{name}` as {format}, but {actual:?} is bound"
    )))
}

fn texture_type(wanted: &layout::Resource, bound: TextureFormat) -> Result<BindingType> {
    let image = wanted.image.ok_or_else(|| format!("`{}` is no texture", wanted.name))?;
    let view_dimension = match image.dimension {
        Dimension::Texture2D | Dimension::Texture2DMs => TextureViewDimension::D2,
        Dimension::Texture2DArray => TextureViewDimension::D2Array,
        Dimension::Texture3D => TextureViewDimension::D3,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::CubeArray => TextureViewDimension::CubeArray,
        other => return Err(format!("reflection says {other:?}, which WGSL does not have").into()),
    };
    if let Some(format) = image.format.and_then(storage_format) {
        let access = match wanted.access {
            Access::Read => wgpu::StorageTextureAccess::ReadOnly,
            Access::Write => wgpu::StorageTextureAccess::WriteOnly,
            Access::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
        };
        return Ok(BindingType::StorageTexture { access, format, view_dimension });
    }
    let sample_type = match image.sample_type {
        SampleType::Depth => TextureSampleType::Depth,
        SampleType::Int => TextureSampleType::Sint,
        SampleType::Uint => TextureSampleType::Uint,
        _ => TextureSampleType::Float { filterable: image.is_sampled && !bound.has_depth_aspect() },
    };
    let multisampled = image.dimension == Dimension::Texture2DMs;
    Ok(BindingType::Texture { sample_type, view_dimension, multisampled })
}
