//! The resources of shader models 4 to 6.

use std::rc::Rc;

use ferrofx_base::{Features, IdVec, Name, limits};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{Binding, BindingKind, Buffer, BufferKind};

use ferrofx_ir::types::{FeedbackKind, Scalar};
use ferrofx_ir::*;
use rustc_hash::FxHashSet;

use super::described::{Described, MOST_SLOTS};
use super::guessed::Accesses;
use super::layout::{Layout, Packing, Shape};
use super::registers::sampler_type;
use super::{Content, Declared, Globals, Section};
use crate::Result;
use crate::names::type_name;

/// Such as `register(t3, space1)`.
pub(super) fn register(resource: &Resource) -> String {
    let letter = char::from(resource.kind.class().map_or(b'g', RegisterClass::letter));
    match (resource.slot.unwrap_or(0), resource.space) {
        (slot, 0) => format!("register({letter}{slot})"),
        (slot, space) => format!("register({letter}{slot}, space{space})"),
    }
}

fn array_suffix(resource: &Resource) -> String {
    match resource.count {
        Count::Array(length) => format!("[{length}]"),
        Count::Unbounded => "[]".into(),
        Count::One | Count::Linked => String::new(),
    }
}

/// Such as `t3` or `cb0_space1`.
fn name_of_register(resource: &Resource) -> Name {
    let letters = match resource.kind.class() {
        Some(RegisterClass::ConstantBuffer) => "cb".into(),
        class => char::from(class.map_or(b'g', RegisterClass::letter)).to_string(),
    };
    match (resource.slot.unwrap_or(0), resource.space) {
        _ if resource.vulkan_place() == VulkanPlace::Heap => "heap".into(),
        (slot, 0) => format!("{letters}{slot}").into(),
        (slot, space) => format!("{letters}{slot}_space{space}").into(),
    }
}

/// `maps[2]` gives `maps` and 2.
fn array_element(name: &str) -> Option<(&str, u32)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok().filter(|&index| index < MOST_SLOTS)?))
}

/// An array whose elements the bytecode declares one by one.
struct SplitArray {
    name: Name,
    ty: String,
    first: Resource,
    length: u32,
    /// Of a `sampler2D` or its like: the first register of the samplers.
    sampler: Option<u32>,
}

impl Globals<'_> {
    pub(super) fn declare_resources(
        &mut self,
        shader: &Shader,
        accesses: &IdVec<ResourceId, Accesses>,
    ) -> Result<()> {
        let described = Described::new(self.stored.rdef.as_ref());
        let (mut arrays, mut resources) = (Vec::new(), shader.interface.resources.clone());
        let bindings = resources.iter().filter_map(|it| described.binding(it));
        let own_samplers =
            FxHashSet::from_iter(bindings.filter_map(|it| described.own_sampler(it)));
        let mut ids = Vec::from_iter(resources.ids());
        ids.sort_by_cached_key(|&id| {
            described.order_of_constants(&resources[id]).unwrap_or(usize::MAX)
        });
        for id in ids {
            let resource = &mut resources[id];
            let has_ranges = self.profile.has(Features::DESCRIPTOR_RANGES);
            let whole = described.array_around(resource).filter(|_| !has_ranges);
            let (binding, accesses) = (whole.or(described.binding(resource)), &accesses[id]);
            if binding.is_none_or(|it| it.name.is_empty()) {
                resource.name = name_of_register(resource);
            }
            let (buffer, sampler) =
                (described.buffer(binding), binding.and_then(|it| described.own_sampler(it)));
            let is_texture_buffer = buffer.is_some_and(|it| it.1.kind == BufferKind::Texture);
            self.resources[id] = match resource.kind {
                _ if resource.kind.constants().is_some() || is_texture_buffer => {
                    self.constant_buffer(resource, buffer, accesses)?
                }
                ResourceKind::GroupShared { view, bytes } => {
                    self.group_shared(shader, id, (view, bytes), accesses)
                }
                ResourceKind::Sampler { .. }
                    if resource.slot.is_some_and(|it| own_samplers.contains(&it))
                        && resource.space == 0 =>
                {
                    continue;
                }
                ResourceKind::ReadOnly(View::Typed { dimension, .. }) if sampler.is_some() => {
                    self.old_samplers.insert(id);
                    let name = self.object_name(
                        resource,
                        (sampler_type(dimension).into(), sampler),
                        None,
                        &mut arrays,
                    );
                    Declared { name, content: Content::Texels { scalar: Scalar::Float, lanes: 4 } }
                }
                _ => {
                    let (ty, content) = self.object_type(resource, binding, buffer, accesses)?;
                    Declared {
                        name: self.object_name(resource, (ty, None), whole, &mut arrays),
                        content,
                    }
                }
            };
        }
        for SplitArray { name, ty, first, length, sampler } in arrays {
            self.bind(&first, format!("{ty} {name}[{length}]"), sampler);
        }
        self.keep_registers_below_globals(&shader.interface.resources);
        Ok(())
    }

    /// Declares one, and gives its name. A view of a heap is declared where it is used, so it gives its type.
    pub(super) fn object(&mut self, resource: &Resource, ty: String, sampler: Option<u32>) -> Name {
        if resource.vulkan_place() == VulkanPlace::Heap {
            return ty.into();
        }
        let name = self.names.claim_qualified(&resource.name);
        let (namespaces, own) = name.rsplit_once("::").unwrap_or(("", &name));
        self.bind(resource, format!("{ty} {own}{}", array_suffix(resource)), sampler);
        if let Some((_, text)) = self.declarations.last_mut().filter(|_| !namespaces.is_empty()) {
            let wrap = |inner: String, namespace| format!("namespace {namespace} {{ {inner} }}");
            *text = namespaces.rsplit("::").fold(text.trim_end().into(), wrap) + "\n";
        }
        name
    }

    fn bind(&mut self, resource: &Resource, declaration: String, sampler: Option<u32>) {
        let sampler = sampler.map(|slot| format!(" : register(s{slot})")).unwrap_or_default();
        let text = format!("{declaration}{sampler} : {}", register(resource));
        let section =
            if resource.kind.constants().is_some() || declaration.starts_with("TextureBuffer") {
                Section::Buffers
            } else {
                Section::Resources
            };
        self.add_uniform(section, &resource.name, text);
    }

    fn object_name(
        &mut self,
        resource: &Resource,
        (ty, sampler): (String, Option<u32>),
        whole: Option<&Binding>,
        arrays: &mut Vec<SplitArray>,
    ) -> Name {
        let slot = resource.slot.unwrap_or(0);
        let element = whole.map(|it| (&*it.name, slot - it.slot)).or(array_element(&resource.name));
        let Some((wanted, index)) =
            element.filter(|it| it.1 <= slot && resource.count == Count::One)
        else {
            return self.object(resource, ty, sampler);
        };
        let first = Resource { name: wanted.into(), slot: Some(slot - index), ..resource.clone() };
        let is_same = |it: &SplitArray| {
            (&it.first.name, it.first.slot, &it.ty) == (&first.name, first.slot, &ty)
        };
        let at = arrays.iter().position(is_same).unwrap_or_else(|| {
            let sampler = sampler.map(|slot| slot.saturating_sub(index));
            arrays.push(SplitArray {
                name: self.names.claim(wanted),
                ty,
                first,
                length: 0,
                sampler,
            });
            arrays.len() - 1
        });
        let array = &mut arrays[at];
        array.length = array.length.max(index + 1).max(whole.map_or(0, |it| it.count));
        format!("{}[{index}]", array.name).into()
    }

    fn object_type(
        &mut self,
        resource: &Resource,
        binding: Option<&Binding>,
        buffer: Option<(&Rdef, &Buffer)>,
        accesses: &Accesses,
    ) -> Result<(String, Content)> {
        let (view, flags, access) = match resource.kind {
            ResourceKind::ReadOnly(view) => (view, UavFlags::empty(), ""),
            ResourceKind::Uav { view, flags } if flags.contains(UavFlags::RASTERIZER_ORDERED) => {
                (view, flags, "RasterizerOrdered")
            }
            ResourceKind::Uav { view, flags } => (view, flags, "RW"),
            ResourceKind::Sampler { comparison: true } => {
                return Ok(("SamplerComparisonState".into(), Content::Opaque));
            }
            _ => return Ok(("SamplerState".into(), Content::Opaque)),
        };
        let (ty, content) = match view {
            View::Typed { dimension, texel, lanes, samples } => {
                let lanes = match binding {
                    _ if resource.usage.contains(Usage::ATOMIC) => 1,
                    Some(binding) if texel != TexelKind::Double => {
                        (binding.flags.components() as u8).max(lanes)
                    }
                    _ if texel == TexelKind::Double => 2 * lanes,
                    _ => lanes,
                };
                let lanes = if access.is_empty() { lanes.max(accesses.texel_lanes) } else { lanes };
                let place = (!access.is_empty(), resource.space, resource.slot.unwrap_or(0));
                let (argument, scalar) = texel_type(
                    texel,
                    self.stored.narrow_texels.get(&place).copied(),
                    lanes,
                    samples,
                );
                let ty = format!("{access}{}{argument}", dimension.hlsl_name());
                // Only a read-only texture has `float4` by default in both compilers.
                let plain = ty
                    .strip_suffix("<float4>")
                    .filter(|it| it.starts_with("Texture") && !dimension.is_multisampled());
                (plain.map_or_else(|| ty.clone(), String::from), Content::Texels { scalar, lanes })
            }
            View::Raw => (format!("{access}ByteAddressBuffer"), Content::Opaque),
            View::Structured { stride } => {
                let element = self.element(buffer, resource, stride, accesses)?;
                let counts = resource.usage.contains(Usage::COUNTER)
                    && !flags.contains(UavFlags::ORDER_PRESERVING_COUNTER)
                    && !self.is_dxil();
                let name = self.structs.type_name(&mut self.names, &resource.name, &element);
                let (access, content) = match binding.map(|it| it.kind) {
                    Some(BindingKind::Append) => ("Append", Content::Appended(element)),
                    Some(BindingKind::Consume) => ("Consume", Content::Consumed(element)),
                    None if counts && accesses.increments => ("Append", Content::Appended(element)),
                    None if counts => ("Consume", Content::Consumed(element)),
                    _ => (access, Content::Elements(element)),
                };
                (format!("{access}StructuredBuffer<{name}>"), content)
            }
            View::AccelerationStructure => {
                ("RaytracingAccelerationStructure".into(), Content::Opaque)
            }
            View::Feedback { kind, is_array } => {
                let kind = if kind == FeedbackKind::MinMip { "MIN_MIP" } else { "MIP_REGION_USED" };
                let array = if is_array { "Array" } else { "" };
                (format!("FeedbackTexture2D{array}<SAMPLER_FEEDBACK_{kind}>"), Content::Opaque)
            }
        };
        let is_coherent = flags.contains(UavFlags::GLOBALLY_COHERENT);
        Ok((if is_coherent { format!("globallycoherent {ty}") } else { ty }, content))
    }

    /// The element of a structured buffer.
    fn element(
        &mut self,
        described: Option<(&Rdef, &Buffer)>,
        resource: &Resource,
        stride: u32,
        accesses: &Accesses,
    ) -> Result<Rc<Layout>> {
        if let Some((rdef, buffer)) = described {
            let owner = (&*resource.name, Packing::Tight);
            let layout = self.reflected_layout(rdef, buffer.variables[0].ty, owner, 0)?;

            if layout.bytes.checked_next_multiple_of(layout.alignment) == Some(stride) {
                return Ok(layout);
            }
        }
        Ok(self.guessed_element(&resource.name, stride, accesses, false))
    }

    fn guessed_element(
        &mut self,
        owner: &str,
        bytes: u32,
        accesses: &Accesses,
        needs_struct: bool,
    ) -> Rc<Layout> {
        match &accesses.fields(bytes)[..] {
            [only] if matches!(only.layout.shape, Shape::Numbers { .. }) && !needs_struct => {
                only.layout.clone()
            }
            fields => self.structs.define(&mut self.names, &format!("{owner}_t"), fields.into()),
        }
    }

    fn group_shared(
        &mut self,
        shader: &Shader,
        id: ResourceId,
        (view, bytes): (View, u32),
        accesses: &Accesses,
    ) -> Declared {
        let is_payload = shader.interface.settings.mesh_payload == Some(id);
        let name =
            if is_payload { self.names.claim("mesh_data") } else { self.names.numbered("shared") };
        let (declaration, content) = match view {
            View::Structured { stride } => {
                let element = self.guessed_element(&name, stride, accesses, false);
                let length = (bytes / stride).clamp(1, limits::ARRAY_LENGTH);
                (format!("{} {name}[{length}]", element.name()), Content::Elements(element))
            }
            _ => {
                let layout = self.guessed_element(&name, bytes, accesses, is_payload);
                (layout.declaration(&name), Content::Variables(layout))
            }
        };
        if !is_payload || shader.profile.stage != ferrofx_base::Stage::Mesh {
            self.add(Section::GroupShared, format!("groupshared {declaration};\n"));
        }
        Declared { name, content }
    }
}

/// Such as `<unorm float2>`, and the type that a load gives.
fn texel_type(
    texel: TexelKind,
    narrow: Option<Scalar>,
    lanes: u8,
    samples: u32,
) -> (String, Scalar) {
    let (modifier, scalar) = match texel {
        TexelKind::Float => ("", Scalar::Float),
        TexelKind::Unorm => ("unorm ", Scalar::Float),
        TexelKind::Snorm => ("snorm ", Scalar::Float),
        TexelKind::Int => ("", Scalar::Int),
        TexelKind::Uint | TexelKind::Double => ("", Scalar::Uint),
        TexelKind::Int64 => ("", Scalar::Int64),
        TexelKind::Uint64 => ("", Scalar::Uint64),
    };
    let scalar = narrow.unwrap_or(scalar);
    let samples = if samples == 0 { String::new() } else { format!(", {samples}") };
    (format!("<{modifier}{}{samples}>", type_name(scalar, lanes.into())), scalar)
}
