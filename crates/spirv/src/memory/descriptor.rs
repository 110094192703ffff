//! Declaring the variable of each resource, and finding the descriptor that a handle names.

use ferrofx_base::Stage;
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Count, Flags, Operand, Resource, ResourceId, ResourceKind, UavFlags, Usage, View,
};
use spirv::{Capability, Decoration, Op as Spv, StorageClass};

use crate::emitter::Emitter;
use crate::slots::{count_of, register_of, table_of};
use crate::types::{Id, Num, Ptr, Val};
use crate::{
    Api, Binding, BufferKind, Conventions, Descriptor, DescriptorKind, Environment, Features,
    ImageFormat, Register, RegisterClass, Shape, Slot,
};

#[derive(Clone, Copy)]
pub(super) struct ImageType {
    pub id: Id,
    pub dimension: Dimension,
    pub num: Num,
    pub is_storage: bool,
    pub format: Option<ImageFormat>,
}

/// A declared variable.
#[derive(Clone, Copy)]
pub(super) struct DescriptorVariable {
    pub variable: Id,
    contents: DescriptorType,
    /// What to add to an index, if the variable is an array. `first` is also a lone counter's word.
    first: u32,
    dynamic_offset: Option<u32>,
    /// Of the array: 1 if there is none, and `u32::MAX` if it is unbounded.
    length: u32,
    is_array: bool,
}

/// What one descriptor holds.
#[derive(Clone, Copy)]
pub(super) struct DescriptorType {
    pub ty: Id,
    /// None for group-shared memory.
    pub kind: Option<DescriptorKind>,
    pub class: StorageClass,
    pub image: Option<ImageType>,
}

/// A pointer to one descriptor.
#[derive(Clone, Copy)]
pub(super) struct DescriptorPointer {
    pub pointer: Id,
    pub contents: DescriptorType,
    pub non_uniform: bool,
}

/// A block that is no descriptor.
impl From<Ptr> for DescriptorPointer {
    fn from(Ptr { id, class, .. }: Ptr) -> Self {
        let contents = DescriptorType { ty: 0, kind: None, class, image: None };
        DescriptorPointer { pointer: id, contents, non_uniform: false }
    }
}

impl DescriptorPointer {
    /// For reaching into a block or array.
    pub fn to(self, shape: crate::types::ValueType) -> Ptr {
        Ptr { id: self.pointer, class: self.contents.class, shape }
    }
}

pub(super) fn fits(shape: Shape, resource: &Resource) -> bool {
    let is_image = matches!(resource.kind.view(), Some(View::Typed { dimension, .. }) if dimension != Dimension::Buffer);
    let is_sampler = matches!(resource.kind, ResourceKind::Sampler { .. });
    shape == Shape::Any || is_sampler || (shape == Shape::Image) == is_image
}

/// The capabilities for indexing an array of descriptors with a uniform value, and with any.
fn indexing_capabilities(kind: DescriptorKind) -> [Capability; 2] {
    use {Capability::*, DescriptorKind as Kind};
    match kind {
        Kind::Sampler | Kind::CombinedImageSampler | Kind::SampledImage => {
            [SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing]
        }
        Kind::StorageImage => {
            [StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing]
        }
        Kind::UniformBuffer => {
            [UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing]
        }
        Kind::StorageBuffer | Kind::AtomicCounter => {
            [StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing]
        }
        Kind::InputAttachment => {
            [InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing]
        }
        Kind::AccelerationStructure => [Shader; 2],
        Kind::UniformTexelBuffer => {
            [UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing]
        }
        Kind::StorageTexelBuffer => {
            [StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing]
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn resource(&self, handle: Operand) -> &'a Resource {
        &self.shader.interface.resources[self.body[handle].resource()]
    }

    pub(super) fn access(&mut self, handle: Operand) -> DescriptorPointer {
        let bound = self.variable_of(self.body[handle].resource());
        self.element(bound, handle)
    }

    pub(super) fn variable_of(&mut self, id: ResourceId) -> DescriptorVariable {
        let bound = self.resources.own[id].variable.unwrap_or_else(|| self.declare(id));
        *self.resources.own[id].variable.insert(bound)
    }

    /// Declares those that no code uses too. A sampler that is combined with a texture has no variable.
    pub fn declare_all_resources(&mut self) {
        for id in self.shader.interface.bindings() {
            let resource = &self.shader.interface.resources[id];
            match resource.vulkan.as_ref().is_some_and(|it| it.is_combined) {
                true if matches!(resource.kind, ResourceKind::Sampler { .. }) => {}
                true => _ = self.binding(id, false).map(|it| self.combined_variable(id, it, None)),
                false => _ = self.variable_of(id),
            }
        }
    }

    /// A UAV's counter, and the word of it that counts.
    pub(super) fn access_counter(&mut self, handle: Operand) -> (DescriptorPointer, u32) {
        let (id, resource) = (self.body[handle].resource(), self.resource(handle));
        let bound = self.resources.own[id].counter.unwrap_or_else(|| {
            let name = match self.dxc {
                Some(_) => format!("counter.var.{}", crate::dxc::unqualified(&resource.name)),
                None => format!("{}_counter", resource.name),
            };
            let is_opengl = self.options.environment == Environment::OpenGl;
            let contents = if is_opengl {
                self.w.capability(Capability::AtomicStorage);
                let (ty, kind) = (self.w.ty(Num::Uint.into()), Some(DescriptorKind::AtomicCounter));
                DescriptorType { ty, kind, class: StorageClass::AtomicCounter, image: None }
            } else if self.dxc.is_some() {
                self.dxc_counter(resource)
            } else {
                self.words(&name, self.options.counters, true)
            };
            let binding = self.binding(id, true);
            let bound = self.bind(&name, id, contents, binding);
            if self.dxc.is_some_and(|dxc| dxc.reflects) {
                let buffer = self.variable_of(id).variable;
                self.reflect_counter(buffer, bound.variable);
            } else if is_opengl {
                self.w.decorate(bound.variable, Decoration::Offset, &[bound.first.wrapping_mul(4)]);
            }
            bound
        });
        self.resources.own[id].counter = Some(bound);
        (self.element(bound, handle), if bound.is_array { 0 } else { bound.first })
    }

    pub(super) fn element(
        &mut self,
        bound: DescriptorVariable,
        handle: Operand,
    ) -> DescriptorPointer {
        let DescriptorVariable { variable, contents, first, length, .. } = bound;
        let Some(kind) = contents.kind.filter(|_| bound.is_array) else {
            return DescriptorPointer { pointer: variable, contents, non_uniform: false };
        };
        let handle = &self.body[handle];
        let constant = handle.arg(0).get().map_or(Some(0), |index| self.constant(index));
        // A source may guard an index that passes the end. Unrolling then leaves a constant that is out of range, and
        // lavapipe looks up the descriptor even in an arm that no thread takes, and crashes.
        let last = length.saturating_sub(1);
        let mut index = match constant {
            Some(index) if length == u32::MAX => self.w.uint(first.wrapping_add(index)),
            Some(index) => self.w.uint(first.wrapping_add(index).min(last)),
            None => {
                let index = self.operand(handle.arg(0));
                let index = self.add(index, first);
                if length == u32::MAX || self.constructs.is_empty() {
                    index
                } else {
                    self.w.at_most(index, last)
                }
            }
        };
        if let Some(word) = bound.dynamic_offset {
            let offset = self.dynamic_offset(word);
            index = self.w.binary(Spv::IAdd, index, offset);
        }
        let non_uniform = constant.is_none() && handle.flags.contains(Flags::NON_UNIFORM);
        let [dynamic, divergent] = indexing_capabilities(kind);
        if constant.is_none() || bound.dynamic_offset.is_some() {
            self.w.capability(dynamic);
            if matches!(
                kind,
                DescriptorKind::UniformTexelBuffer
                    | DescriptorKind::StorageTexelBuffer
                    | DescriptorKind::InputAttachment
            ) {
                self.descriptor_indexing(dynamic);
            }
        }
        if non_uniform {
            self.descriptor_indexing(Capability::ShaderNonUniform);
            self.w.capability(divergent);
        }
        let ty = self.w.pointer(contents.class, contents.ty);
        let access = DescriptorPointer {
            pointer: self.w.result(Spv::AccessChain, ty, &[variable, index.id]),
            contents,
            non_uniform,
        };
        self.mark(access, access.pointer);
        access
    }

    pub(super) fn add(&mut self, value: Val, constant: u32) -> Val {
        if constant == 0 { value } else { self.w.binary_with(Spv::IAdd, value, constant) }
    }

    /// Passes on to `id` that it may differ between threads.
    pub(super) fn mark(&mut self, access: DescriptorPointer, id: Id) -> Id {
        if access.non_uniform {
            self.w.decorate(id, Decoration::NonUniform, &[]);
        }
        id
    }

    /// The image or sampler itself.
    pub(super) fn load_descriptor(&mut self, access: DescriptorPointer) -> Id {
        let id = self.w.result(Spv::Load, access.contents.ty, &[access.pointer]);
        self.mark(access, id)
    }

    fn descriptor_indexing(&mut self, capability: Capability) {
        self.need(Features::DESCRIPTOR_INDEXING);
        self.w.extension("SPV_EXT_descriptor_indexing", capability);
    }

    fn declare(&mut self, id: ResourceId) -> DescriptorVariable {
        let (resource, contents) = (&self.shader.interface.resources[id], self.contents(id));
        let binding = contents.kind.and_then(|_| self.binding(id, false));
        // In GLSL a `cbuffer`'s name is its block's, and its members stand alone, as in HLSL.
        let stands_alone = contents.kind == Some(DescriptorKind::UniformBuffer)
            && (self.conventions == Conventions::Direct3d
                || self.options.api == Api::OpenGl && resource.ty.is_none());
        let name = if stands_alone { "" } else { &resource.name };
        let bound = self.bind(name, id, contents, binding);
        if let Some(index) = resource.vulkan.as_ref().and_then(|it| it.input_attachment) {
            self.w.decorate(bound.variable, Decoration::InputAttachmentIndex, &[index]);
        }
        if self.dxc.is_some() {
            self.dxc_decorations(bound.variable, resource);
            return bound;
        }
        // OpenGL and WebGPU count a storage buffer's access as part of its declaration, which must not change with
        // the stage or the permutation. WebGPU lets no vertex shader write one.
        let keeps_access = contents.kind == Some(DescriptorKind::StorageBuffer)
            && match self.options.api {
                Api::OpenGl => true,
                Api::WebGpu => self.shader.profile.stage != Stage::Vertex,
                Api::Vulkan | Api::Metal => false,
            };
        let mut decorate = |decoration| match contents.kind {
            Some(DescriptorKind::StorageBuffer) if decoration != Decoration::Coherent => {
                self.w.decorate_member(contents.ty, 0, decoration, &[]);
                self.w.decorate(bound.variable, decoration, &[]);
            }
            _ => self.w.decorate(bound.variable, decoration, &[]),
        };
        if resource.usage.contains(Usage::POLLED) {
            decorate(Decoration::Volatile);
        }
        if let ResourceKind::Uav { flags, .. } = resource.kind {
            if flags.intersects(UavFlags::GLOBALLY_COHERENT | UavFlags::RASTERIZER_ORDERED)
                || resource.usage.contains(Usage::POLLED)
            {
                decorate(Decoration::Coherent);
            }
            // A 16-bit store to a word that is a texel is a pair of atomics.
            let may_have_atomics = self.model6.has_widths
                && contents.image.is_some()
                && !matches!(resource.kind.view(), Some(View::Typed { .. }));
            if keeps_access || may_have_atomics {
                return bound;
            } else if !resource.usage.intersects(Usage::READ | Usage::ATOMIC) {
                decorate(Decoration::NonReadable);
            } else if !resource.usage.intersects(Usage::WRITTEN | Usage::ATOMIC | Usage::POLLED) {
                decorate(Decoration::NonWritable);
            }
        } else if contents.kind == Some(DescriptorKind::StorageBuffer) {
            decorate(Decoration::NonWritable);
        }
        bound
    }

    pub(super) fn contents(&mut self, id: ResourceId) -> DescriptorType {
        let resource @ Resource { name, .. } = &self.shader.interface.resources[id];
        if let Some(texels) = self.stored_texels(id) {
            return texels;
        }
        let plain = |ty, kind, class| DescriptorType { ty, kind, class, image: None };
        let dxc = self.dxc.and_then(|_| self.dxc_contents(id));
        if let Some(contents) = dxc.or_else(|| self.vulkan_contents(id)) {
            return contents;
        }
        match resource.kind {
            ResourceKind::ConstantBuffer(ref buffer) => plain(
                self.constant_block(id, buffer),
                Some(DescriptorKind::UniformBuffer),
                StorageClass::Uniform,
            ),
            ResourceKind::TextureBuffer(_) => self.words(name, BufferKind::Texel, false),
            ResourceKind::Sampler { .. } => plain(
                self.w.shared_type(Spv::TypeSampler, &[]),
                Some(DescriptorKind::Sampler),
                StorageClass::UniformConstant,
            ),
            ResourceKind::ReadOnly(View::Typed { dimension, texel, .. }) => {
                self.read_only_view(id, dimension, texel)
            }
            ResourceKind::Uav { view: View::Typed { dimension, texel, lanes, .. }, .. } => {
                self.typed_uav(id, dimension, texel, lanes)
            }
            ResourceKind::ReadOnly(_) => self.unformatted(id, self.options.raw_srvs, false),
            ResourceKind::Uav { .. } => self.unformatted(id, self.options.raw_uavs, true),
            ResourceKind::GroupShared { bytes, .. } => {
                let word = self.w.ty(Num::Uint.into());
                let (ty, length) = self.w.growing_array(word, (bytes / 4).max(1));
                self.resources.own[id].shared_length = Some(length);
                plain(ty, None, StorageClass::Workgroup)
            }
        }
    }

    /// Where the caller's map or layout puts a resource, or its counter.
    pub(super) fn binding(&mut self, id: ResourceId, is_counter: bool) -> Option<Binding> {
        let resource = &self.shader.interface.resources[id];
        let Some(Register { class, space, index }) = register_of(resource) else {
            self.fail_at(resource.span, format!("`{}` has no register", resource.name));
            return None;
        };
        let (class, count) =
            (if is_counter { RegisterClass::Counter } else { class }, count_of(resource));
        let found = match &self.options.bindings {
            None => self.slots.of(id, is_counter).map(|declared| Binding {
                count,
                ..Binding::new(Register { class, space, index }, declared.slot)
            }),
            Some(map) => map.bindings.iter().copied().find(|it| {
                let needed = if count == u32::MAX { 1 } else { count };
                let has_room =
                    |before: u32| it.count == u32::MAX || before.saturating_add(needed) <= it.count;
                (it.first.class, it.first.space) == (class, space)
                    && index.checked_sub(it.first.index).is_some_and(has_room)
                    && (is_counter || fits(it.shape, resource))
            }),
        };
        if found.is_none() {
            let what = ["b", "t", "s", "u", "the counter of u"][class as usize];
            self.refuse_options(
                resource.span,
                format!("there is no binding for {what}{index} in space {space}"),
            );
        }
        found
    }

    pub(super) fn bind(
        &mut self,
        name: &str,
        id: ResourceId,
        contents: DescriptorType,
        binding: Option<Binding>,
    ) -> DescriptorVariable {
        let resource = &self.shader.interface.resources[id];
        let count =
            binding.map_or(1, |it| if it.dynamic_offset.is_some() { u32::MAX } else { it.count });
        let is_lone_counter =
            count == 1 && binding.is_some_and(|it| it.first.class == RegisterClass::Counter);
        let offset = binding.map_or(0, |it| it.offset);
        let length = if is_lone_counter { 1 } else { count.saturating_add(offset) };
        // DXC keeps an array of one.
        let is_array = length != 1 || self.dxc.is_some() && resource.count == Count::Array(1);
        let ty = match length {
            _ if !is_array => contents.ty,
            u32::MAX => {
                self.descriptor_indexing(Capability::RuntimeDescriptorArray);
                self.w.shared_type(Spv::TypeRuntimeArray, &[contents.ty])
            }
            length => self.w.array(contents.ty, length),
        };
        let variable = self.w.variable(contents.class, ty, None);
        self.w
            .name(variable, if self.dxc.is_some() { crate::dxc::unqualified(name) } else { name });
        let mut bound = DescriptorVariable {
            variable,
            contents,
            first: offset,
            dynamic_offset: None,
            length,
            is_array,
        };
        if let (Some(Binding { first: register, slot, dynamic_offset, .. }), Some(kind)) =
            (binding, contents.kind)
        {
            self.place(variable, slot);
            bound.first =
                offset.wrapping_add(resource.slot.unwrap_or(0).wrapping_sub(register.index));
            bound.dynamic_offset = dynamic_offset;
            let name = if name.is_empty() { &resource.name } else { name }.to_owned();
            let format = contents.image.and_then(|it| it.format).or_else(|| self.stored_format(id));
            let declared = self.slots.of(id, register.class == RegisterClass::Counter);
            self.module.descriptors.push(Descriptor {
                name,
                register,
                declared_register: declared.map_or(register, |it| it.register),
                count: length,
                slot,
                table: table_of(self.options.api, resource, register.class),
                kind,
                sampler: None,
                is_comparison: resource.kind == ResourceKind::Sampler { comparison: true },
                format,
                has_members: self.resources.own[id].root.is_some()
                    && register.class != RegisterClass::Counter,
                id: variable,
                resource: id.0,
            });
        }
        bound
    }

    pub(super) fn place(&mut self, variable: Id, slot: Slot) {
        if self.options.environment != Environment::OpenGl {
            self.w.decorate(variable, Decoration::DescriptorSet, &[slot.set]);
        }
        self.w.decorate(variable, Decoration::Binding, &[slot.binding]);
    }
}
