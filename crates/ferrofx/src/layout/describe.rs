//! Makes a layout from a shader's interface, and from where a back end has put each part.

use std::collections::{HashMap, HashSet};

use ferrofx_ir::layout::Packing;
use ferrofx_ir::types::{self as hlsl, BufferType, UavType};
use ferrofx_ir::{
    self as ir, Count, Op, ResourceId, ResourceKind, Side, SystemValue, TexelKind, Usage, View,
};

use super::data::Types;
use super::*;
use crate::{Error, Shader, amdgpu, spirv};

impl Shader {
    /// The layout of a module that [`to_spirv`](Self::to_spirv) made of this shader. It has a resource for each of
    /// the module's descriptors, in their order.
    pub fn layout(&self, module: &spirv::Module) -> Layout {
        let mut describer = Describer::new(&self.ir);
        let mut layout = describer.without_resources(&module.entry_point, |side, element| {
            let attributes = if side == Side::Input { &module.inputs } else { &module.outputs };
            let is_it = |it: &&spirv::Attribute| {
                it.semantic_index == element.semantic_index
                    && element.semantic.eq_ignore_ascii_case(&it.semantic)
            };
            attributes.iter().find(is_it).map(|it| it.location)
        });
        layout
            .resources
            .extend(module.descriptors.iter().filter_map(|it| describer.descriptor(it)));
        let declared: HashMap<_, _> = module
            .declared
            .iter()
            .map(|it| ((&*it.name, it.register.class), it.register))
            .collect();
        for sampler in layout.resources.iter_mut().filter_map(|it| it.sampler.as_mut()) {
            let register = declared.get(&(&*sampler.name, RegisterClass::Sampler)).copied();
            sampler.register = register.unwrap_or(sampler.register);
        }
        layout
            .push_constants
            .extend(module.push_constants.iter().filter_map(|it| describer.pushed(it)));
        layout.class_linkage.extend(self.class_linkage().cloned());
        describer.finish(layout)
    }

    /// The layout of a module that [`to_amdgpu`](Self::to_amdgpu) made of this shader.
    pub fn amdgpu_layout(&self, module: &amdgpu::Module) -> Layout {
        let mut layout = direct3d(&self.ir);
        let entries = module.table.iter().map(|it| (it.class, it.space, it.register));
        let indices: HashMap<_, _> = entries.zip(0..).collect();
        layout.resources.retain_mut(|resource| {
            let Register { class, space, index } = resource.register;
            let letter = char::from(b"btsu?"[class as usize]);
            let found = indices.get(&(letter, space, index));
            found
                .map(|&index| resource.binding = Binding { table: Table::Descriptor, index })
                .is_some()
        });
        layout.entry_points[0].name = "main".into();
        layout.class_linkage.extend(self.class_linkage().cloned());
        layout
    }
}

impl Layout {
    /// The layout of bytecode of any shader model, as Direct3D binds it.
    pub fn of_bytecode(bytecode: &[u8]) -> Result<Layout, Error> {
        let mut shader = Shader::from_bytecode(bytecode)?.ir;
        // Direct3D has slots of its own.
        for buffer in shader.interface.resources.iter_mut().filter(|it| it.is_slot_buffer()) {
            buffer.usage = Usage::empty();
        }
        let mut layout = direct3d(&shader);
        layout.add_members_from(bytecode)?;
        Ok(layout)
    }
}

/// The layout with each resource at its register.
pub(crate) fn direct3d(shader: &ir::Shader) -> Layout {
    let mut describer = Describer::new(shader);
    let mut layout =
        describer.without_resources(&shader.interface.name, |side, element| match side {
            Side::Output => Some(element.semantic_index),
            Side::Input | Side::Patch => element.register.filter(|_| !is_generated(element)),
        });
    let has_register = |&id: &ir::ResourceId| !shader.interface.resources[id].is_heap();
    for id in shader.interface.bindings().into_iter().filter(has_register) {
        let Some(resource) = describer.resource(id) else { continue };
        let has_counter = shader.interface.resources[id].usage.contains(Usage::COUNTER);
        let counter = has_counter.then(|| resource.clone().into_counter());
        layout.resources.extend([resource].into_iter().chain(counter));
    }
    describer.finish(layout)
}

fn is_generated(input: &ir::Element) -> bool {
    matches!(input.system, SystemValue::VertexId | SystemValue::InstanceId)
}

impl Resource {
    fn into_counter(self) -> Resource {
        let name = format!("{}_counter", self.name);
        Resource {
            target_name: name.clone(),
            name,
            register: Register { class: RegisterClass::Counter, ..self.register },
            access: Access::ReadWrite,
            buffer: None,
            ..self
        }
    }
}

struct Describer<'a> {
    shader: &'a ir::Shader,
    constants: Types<'a>,
    structures: Types<'a>,
    /// The textures that are read through a sampler.
    sampled: HashSet<ResourceId>,
    by_register: HashMap<Register, ResourceId>,
}

impl<'a> Describer<'a> {
    fn new(shader: &'a ir::Shader) -> Self {
        let resources = &shader.interface.resources;
        let used = shader.interface.bindings().into_iter();
        Describer {
            shader,
            constants: Types::new(&shader.types, Packing::Constant),
            structures: Types::new(&shader.types, Packing::Tight),
            sampled: sampled_textures(shader),
            by_register: used.filter_map(|id| Some((register(&resources[id])?, id))).collect(),
        }
    }

    fn finish(self, mut layout: Layout) -> Layout {
        if !self.shader.interface.named_registers.is_empty() {
            layout.name_registers(&self.shader.interface.named_registers, false);
        }
        layout
    }

    /// `location` gives none for an element that the code does not declare.
    fn without_resources(
        &self,
        entry_point: &str,
        location: impl Fn(Side, &ir::Element) -> Option<u32>,
    ) -> Layout {
        use SystemValue::{Depth, DepthGreaterEqual, DepthLessEqual};
        let (interface, stage) = (&self.shader.interface, self.shader.profile.stage);
        let attributes = |side, is_wanted: &dyn Fn(&ir::Element) -> bool| {
            let wanted = interface.signature(side).iter().filter(|it| is_wanted(it));
            let mut attributes =
                Vec::from_iter(wanted.filter_map(|it| Some(attribute(it, location(side, it)?))));
            attributes.sort_by_key(|it| it.location);
            attributes
        };
        let is_depth =
            |it: &ir::Element| matches!(it.system, Depth | DepthGreaterEqual | DepthLessEqual);
        Layout {
            entry_points: vec![EntryPoint { stage, name: entry_point.into() }],
            vertex_inputs: attributes(Side::Input, &|_| stage == Stage::Vertex),
            color_outputs: attributes(Side::Output, &|it| it.system == SystemValue::Target),
            writes_depth: interface.outputs.iter().any(is_depth),
            thread_group: Some(interface.settings.thread_group).filter(|&size| size != [0; 3]),
            ..Layout::default()
        }
    }

    fn descriptor(&mut self, descriptor: &spirv::Descriptor) -> Option<Resource> {
        let mut resource = self.resource(ResourceId(descriptor.resource))?;
        if descriptor.register.class == RegisterClass::Counter {
            resource = resource.into_counter();
        }
        if let Some(image) = &mut resource.image {
            image.format = descriptor.format;
        }
        if let Some(register) = descriptor.sampler
            && let Some(&id) = self.by_register.get(&register)
        {
            let sampler = &self.shader.interface.resources[id];
            resource.is_comparison = sampler.kind == ResourceKind::Sampler { comparison: true };
            resource.sampler = Some(JoinedSampler { name: sampler.name.to_string(), register });
        }
        let table = match descriptor.table {
            _ if descriptor.kind == DescriptorKind::AtomicCounter => Table::AtomicCounter,
            spirv::Table::UniformBlock => Table::UniformBlock,
            spirv::Table::StorageBlock => Table::StorageBlock,
            spirv::Table::TextureUnit => Table::TextureUnit,
            spirv::Table::ImageUnit => Table::ImageUnit,
            spirv::Table::Buffer => Table::Buffer,
            spirv::Table::Texture => Table::Texture,
            spirv::Table::Sampler => Table::Sampler,
            _ => Table::Set(descriptor.slot.set),
        };
        Some(Resource {
            target_name: descriptor.name.clone(),
            register: descriptor.declared_register,
            binding: Binding { table, index: descriptor.slot.binding },
            kind: descriptor.kind,
            count: Some(descriptor.count).filter(|&count| count != u32::MAX),
            ..resource
        })
    }

    fn pushed(&mut self, block: &spirv::PushBlock) -> Option<PushConstants> {
        let Resource { name, stages, buffer, .. } = self.resource(ResourceId(block.resource))?;
        Some(PushConstants {
            name,
            stages,
            offset: block.offset,
            size: block.size,
            buffer: buffer?,
        })
    }

    /// As Direct3D binds it. Group-shared memory is no resource.
    fn resource(&mut self, id: ResourceId) -> Option<Resource> {
        let resource = &self.shader.interface.resources[id];
        let register = register(resource)?;
        Some(Resource {
            name: resource.name.to_string(),
            target_name: resource.name.to_string(),
            register,
            binding: Binding { table: Table::Registers, index: register.index },
            kind: descriptor_kind(&resource.kind),
            count: match resource.count {
                Count::One | Count::Linked => Some(1),
                Count::Array(length) => Some(length),
                Count::Unbounded => None,
            },
            stages: vec![self.shader.profile.stage],
            access: access(resource),
            is_comparison: resource.kind == ResourceKind::Sampler { comparison: true },
            sampler: None,
            image: self.image(id),
            buffer: self.buffer(resource),
        })
    }

    fn image(&self, id: ResourceId) -> Option<Image> {
        let resource = &self.shader.interface.resources[id];
        let (dimension, texel, lanes) = match (&resource.kind, resource.kind.view()) {
            (ResourceKind::TextureBuffer(_), _) => (hlsl::Dimension::Buffer, TexelKind::Uint, 4),
            (_, Some(View::Typed { dimension, texel, lanes, .. })) => (dimension, texel, lanes),
            _ => return None,
        };
        let sample_type = match texel {
            _ if resource.usage.contains(Usage::COMPARED) => SampleType::Depth,
            TexelKind::Float | TexelKind::Unorm | TexelKind::Snorm => SampleType::Float,
            TexelKind::Int | TexelKind::Int64 => SampleType::Int,
            TexelKind::Uint | TexelKind::Uint64 | TexelKind::Double => SampleType::Uint,
        };
        let (dimension, is_sampled) = (Dimension::of(dimension), self.sampled.contains(&id));
        Some(Image { dimension, sample_type, components: lanes, is_sampled, format: None })
    }

    fn buffer(&mut self, resource: &ir::Resource) -> Option<Buffer> {
        let declared = resource.ty.map(|ty| self.shader.types.get(ty));
        if let Some(View::Structured { stride }) = resource.kind.view() {
            let ty = declared.and_then(element_type).and_then(|it| self.structures.convert(it));
            return Some(Buffer { size: stride, is_structured: true, ty });
        }
        let buffer = resource.kind.constants()?;
        let ty = match declared {
            Some(hlsl::Type::ConstantBuffer { element, .. }) => self.constants.convert(element),
            _ if self.shader.origin == ir::Origin::Bytecode || resource.is_slot_buffer() => None,
            _ => {
                let members = buffer.variables.iter().filter_map(|it| {
                    Some(Member {
                        name: it.name.to_string(),
                        offset: it.offset,
                        ty: self.constants.convert(it.ty)?,
                    })
                });
                Some(Type::of_members("", members))
            }
        };
        Some(Buffer { size: buffer.bytes, is_structured: false, ty })
    }
}

fn element_type(buffer: hlsl::Type) -> Option<hlsl::TypeId> {
    use UavType::{Append, Consume, Structured};
    match buffer {
        hlsl::Type::Buffer(BufferType::Structured(element))
        | hlsl::Type::Uav {
            view: Structured(element) | Append(element) | Consume(element), ..
        } => Some(element),
        _ => None,
    }
}

fn register(resource: &ir::Resource) -> Option<Register> {
    let class = match resource.kind.class()? {
        ir::RegisterClass::ConstantBuffer => RegisterClass::Constants,
        ir::RegisterClass::ReadOnly => RegisterClass::Resource,
        ir::RegisterClass::Sampler => RegisterClass::Sampler,
        ir::RegisterClass::Uav => RegisterClass::Uav,
    };
    Some(Register { class, space: resource.space, index: resource.slot? })
}

fn descriptor_kind(kind: &ResourceKind) -> DescriptorKind {
    let is_uav = matches!(kind, ResourceKind::Uav { .. });
    match (kind, kind.view()) {
        (ResourceKind::ConstantBuffer(_), _) => DescriptorKind::UniformBuffer,
        (ResourceKind::TextureBuffer(_), _) => DescriptorKind::UniformTexelBuffer,
        (ResourceKind::Sampler { .. }, _) => DescriptorKind::Sampler,
        (_, Some(View::AccelerationStructure)) => DescriptorKind::AccelerationStructure,
        (_, Some(View::Typed { dimension, .. })) => match (dimension, is_uav) {
            (hlsl::Dimension::Buffer, false) => DescriptorKind::UniformTexelBuffer,
            (hlsl::Dimension::Buffer, true) => DescriptorKind::StorageTexelBuffer,
            (_, false) => DescriptorKind::SampledImage,
            (_, true) => DescriptorKind::StorageImage,
        },
        _ => DescriptorKind::StorageBuffer,
    }
}

/// It agrees with the `NonReadable` and `NonWritable` of SPIR-V, from which other targets take theirs.
fn access(resource: &ir::Resource) -> Access {
    let uses = |usage| resource.usage.intersects(usage);
    match resource.kind {
        ResourceKind::Uav { .. } if !uses(Usage::READ | Usage::ATOMIC) => Access::Write,
        ResourceKind::Uav { .. } if uses(Usage::WRITTEN | Usage::ATOMIC | Usage::POLLED) => {
            Access::ReadWrite
        }
        _ => Access::Read,
    }
}

fn attribute(element: &ir::Element, location: u32) -> Attribute {
    Attribute {
        name: element.name.to_string(),
        semantic: element.semantic.to_string(),
        semantic_index: element.semantic_index,
        location,
        scalar: Scalar::of(element.scalar),
        components: element.lanes,
    }
}

/// An instruction that names two resources has a texture and then its sampler.
fn sampled_textures(shader: &ir::Shader) -> HashSet<ResourceId> {
    let mut sampled = HashSet::new();
    for body in &shader.bodies {
        for value in body.insts.ids() {
            let operands = body.args(value).iter().filter_map(|it| Some(&body[it.get()?]));
            let mut handles = operands.filter(|inst| inst.op == Op::Handle);
            if let (Some(texture), Some(_)) = (handles.next(), handles.next()) {
                sampled.insert(texture.resource());
            }
        }
    }
    sampled
}
