//! Declares the resource that an object stands for.

use std::fmt::Write;

use ferrofx_base::{Code, Diagnostic, Features, Name};
use ferrofx_ir::layout::{Layout, Objects, Packing};
use ferrofx_ir::types::{
    BufferType, Dimension, Normalisation, SamplerType, Scalar, StructId, Texel, TextureType, Type,
    TypeId, UavType,
};
use ferrofx_ir::{
    Builder, Count, Op, Operand, Owner, RegisterClass, Resource, ResourceId, ResourceKind,
    TexelKind, Ty, UavFlags, View,
};

use super::{Uniform, UniformPart, Uniforms};
use crate::Result;
use ferrofx_sema::hir::{GlobalId, LocalId, Modifiers};

impl Uniforms<'_> {
    /// The handle of one object. One that binds nothing, such as a string, is an undefined lane.
    pub(super) fn object(&mut self, b: &mut Builder, place: UniformPart) -> Result<Operand> {
        if let Some((class, instance)) = place.class {
            return self.member_object(b, place, class, instance);
        }
        let declaration = self.declaration(place.root);
        let Some(class) = self.class_of(place.ty) else { return Ok(Operand::undefined(Ty::INT)) };
        let (count, first) = self.range_around(declaration.ty, place.object);
        let (object, index) = match (count, place.objects.get()) {
            (Count::One, None) => (place.object, Operand::NONE),
            (Count::One, Some(_)) => {
                let name = self.unit.name(declaration.name);
                let message = format!("the index of an object in `{name}` must be a literal");
                return Err(Diagnostic::error(Code::IndexNotConstant, declaration.span, message));
            }
            (_, more) => {
                let known = b.uint(place.object - first);
                (first, more.map_or(known, |more| b.binary(Op::IAdd, more, known)))
            }
        };
        let id = match self.objects.get(&(place.root, object)) {
            Some(&id) => id,
            None => self.declare_object(UniformPart { object, ..place }, class, count)?,
        };
        let is_non_uniform = place.is_non_uniform && !place.objects.is_none();
        Ok(b.handle(id, &self.resources[id], index, is_non_uniform))
    }

    /// Object number `object` of a parameter whose numbers are inputs.
    pub fn object_in(&mut self, parameter: LocalId, object: u32) -> UniformPart {
        let whole = self.parameter(parameter);
        let (ty, _) = self.find_object(whole.ty, object, &mut String::new());
        UniformPart { ty, object, ..whole }
    }

    /// The resource for object number `object` of a uniform.
    pub(super) fn declare_nth(&mut self, root: Uniform, object: u32) -> Result<Option<ResourceId>> {
        let whole = self.whole(root);
        let (count, object) = match self.range_count(whole.ty) {
            Count::One => self.range_around(whole.ty, object),
            _ => (Count::One, object),
        };
        if let Some(&id) = self.objects.get(&(root, object)) {
            return Ok(Some(id));
        }
        let (ty, _) = self.find_object(whole.ty, object, &mut String::new());
        let class = self.class_of(ty);
        class
            .map(|class| self.declare_object(UniformPart { ty, object, ..whole }, class, count))
            .transpose()
    }

    pub(super) fn class_of(&self, ty: TypeId) -> Option<RegisterClass> {
        match self.unit.types.get(ty) {
            Type::Texture(TextureType::Untyped) => None,
            other => RegisterClass::of_type(other),
        }
    }

    /// From shader model 5.1 on, an array of resources is one range.
    pub(super) fn range_count(&self, mut ty: TypeId) -> Count {
        let mut count = Count::One;
        while let Type::Array { element, length } = self.unit.types.get(ty) {
            ty = element;
            count = match count {
                _ if length == 0 => Count::Unbounded,
                Count::Unbounded => Count::Unbounded,
                Count::One | Count::Linked => Count::Array(length),
                Count::Array(outer) => Count::Array(outer.saturating_mul(length)),
            };
        }
        let is_flat = self.unit.types.dxc_spirv.is_some_and(|dxc| dxc.flattens_arrays)
            && count != Count::Unbounded;
        if self.profile.has(Features::DESCRIPTOR_RANGES) && self.class_of(ty).is_some() && !is_flat
        {
            count
        } else {
            Count::One
        }
    }

    /// The range that holds object number `object` of a `ty`, and the number of its first object. Only DXC's SPIR-V
    /// makes one of a struct's member.
    fn range_around(&mut self, mut ty: TypeId, object: u32) -> (Count, u32) {
        let (types, mut first) = (&self.unit.types, 0);
        while let Type::Struct(id) = types.get(ty)
            && types.dxc_spirv.is_some_and(|dxc| dxc.is_current)
            && let Some((field, before)) = self.field_with(id, object - first)
        {
            (ty, first) = (types.structs[id].fields[field].ty, first + before.all);
        }
        match self.range_count(ty) {
            Count::One => (Count::One, object),
            count => (count, first),
        }
    }

    /// The field that holds object number `object` of a struct, and the objects before that field.
    fn field_with(&mut self, id: StructId, object: u32) -> Option<(usize, Objects)> {
        let types = &self.unit.types;
        let starts = (0..types.structs[id].fields.len())
            .map(|at| (at, self.layout.objects_before(types, id, at)));
        starts.rev().find(|(_, before)| before.all <= object)
    }

    pub(super) fn declare_object(
        &mut self,
        place: UniformPart,
        class: RegisterClass,
        count: Count,
    ) -> Result<ResourceId> {
        let (root, declaration) = (place.root, self.declaration(place.root));
        let (mut name, mut before) = (self.binding_name(root), Objects::default());
        if declaration.ty != place.ty
            && (count == Count::One || self.range_count(declaration.ty) == Count::One)
        {
            let mut path = String::from(name);
            (_, before) = self.find_object(declaration.ty, place.object, &mut path);
            name =
                if count == Count::One { path.into() } else { path.trim_end_matches("[0]").into() };
        }
        let holder = match self.unit.types.get(declaration.ty) {
            Type::ConstantBuffer { element, .. } if place.object > 0 => element,
            _ => declaration.ty,
        };
        let all = self.layout.extent(&self.unit.types, holder).objects;
        let register = self.register(root, class)?;
        let mut resource = Resource {
            ty: Some(place.ty),
            count,
            space: self.space(declaration.registers, register),
            reserved: register.map(|register| register.index),
            owner: Owner {
                order: self.order(root),
                position: before.of_class(class),
                registers: all.of_class(class),
                is_placed: self.is_placed(root),
                is_in_buffer: matches!(root, Uniform::Global(id) if self.unit[id].buffer.is_some()),
            },
            ..Resource::new(name, declaration.span, self.resource_kind(root, place.ty))
        };
        if self.unit.types.dxc_spirv.is_some() {
            (resource.owner.position, resource.owner.registers) = (before.all, all.all);
        }
        self.apply_vulkan(&mut resource, declaration.vulkan);
        self.check_attachment(&resource)?;
        let id = self.resources.push(resource);
        self.objects.insert((root, place.object), id);
        Ok(id)
    }

    /// Reflection marks a `uniform` parameter with a `$`.
    pub(super) fn binding_name(&self, root: Uniform) -> Name {
        let declaration = self.declaration(root);
        let name = self.unit.name(declaration.name);
        match root {
            Uniform::Parameter(_) if declaration.modifiers.contains(Modifiers::UNIFORM) => {
                format!("${name}").into()
            }
            Uniform::Parameter(_) | Uniform::Global(_) => name,
        }
    }

    /// Appends the way to object number `object` of a `ty`, and gives its type and the objects before it.
    pub(super) fn find_object(
        &mut self,
        mut ty: TypeId,
        object: u32,
        path: &mut String,
    ) -> (TypeId, Objects) {
        let (types, mut before) = (&self.unit.types, Objects::default());
        loop {
            let rest = object.saturating_sub(before.all);
            match types.get(ty) {
                Type::Array { element, .. } => {
                    let each = self.layout.extent(types, element).objects;
                    let index = rest / each.all.max(1);
                    _ = write!(path, "[{index}]");
                    (ty, before) = (element, before.plus(each, index));
                }
                Type::Struct(id) => {
                    let Some((index, start)) = self.field_with(id, rest) else {
                        return (ty, before);
                    };
                    let field = &types.structs[id].fields[index];
                    _ = write!(path, ".{}", field.name);
                    (ty, before) = (field.ty, before.plus(start, 1));
                }
                Type::ConstantBuffer { element, .. } if rest > 0 => {
                    (ty, before.all) = (element, before.all + 1);
                }
                _ => return (ty, before),
            }
        }
    }

    pub(super) fn resource_kind(&mut self, root: Uniform, ty: TypeId) -> ResourceKind {
        match self.unit.types.get(ty) {
            Type::Texture(TextureType::Typed { dimension, texel, samples }) => {
                ResourceKind::ReadOnly(self.typed_view(dimension, texel, samples))
            }
            Type::Buffer(BufferType::Raw) => ResourceKind::ReadOnly(View::Raw),
            Type::Buffer(BufferType::AccelerationStructure) => {
                ResourceKind::ReadOnly(View::AccelerationStructure)
            }
            Type::Texture(TextureType::Subpass { texel, is_multisampled }) => {
                let dimension =
                    if is_multisampled { Dimension::Texture2DMs } else { Dimension::Texture2D };
                ResourceKind::ReadOnly(self.typed_view(dimension, texel, 0))
            }
            Type::Buffer(BufferType::Structured(element)) => {
                ResourceKind::ReadOnly(View::Structured { stride: self.tight_size(element) })
            }
            Type::Uav { view, rasterizer_ordered } => {
                let modifiers = self.declaration(root).modifiers;
                let mut flags = UavFlags::empty();
                flags.set(UavFlags::RASTERIZER_ORDERED, rasterizer_ordered);
                flags.set(
                    UavFlags::GLOBALLY_COHERENT,
                    modifiers.contains(Modifiers::GLOBALLY_COHERENT),
                );
                let view = match view {
                    UavType::Typed(dimension, texel, samples) => {
                        self.typed_view(dimension, texel, samples)
                    }
                    UavType::Feedback { kind, is_array } => View::Feedback { kind, is_array },
                    UavType::Raw => View::Raw,
                    UavType::Structured(ty) | UavType::Append(ty) | UavType::Consume(ty) => {
                        View::Structured { stride: self.tight_size(ty) }
                    }
                };
                ResourceKind::Uav { view, flags }
            }
            Type::ConstantBuffer { element, is_texture_buffer } => {
                self.template_buffer(root, element, is_texture_buffer)
            }
            Type::Sampler(sampler) => {
                ResourceKind::Sampler { comparison: sampler == SamplerType::Comparison }
            }
            other => unreachable!("{other:?} has a class of register, but is no resource"),
        }
    }

    fn tight_size(&self, ty: TypeId) -> u32 {
        Layout::new(Packing::Tight).size(&self.unit.types, ty)
    }

    fn typed_view(&mut self, dimension: Dimension, texel: Texel, samples: u32) -> View {
        let (mut scalar, mut lanes) = (Scalar::Float, 0u8);
        self.layout.component_offsets(&self.unit.types, texel.ty, |each, _| {
            (scalar, lanes) = (each, lanes.saturating_add(1));
        });
        let texel = match (texel.normalisation, scalar) {
            (Normalisation::Unorm, _) => TexelKind::Unorm,
            (Normalisation::Snorm, _) => TexelKind::Snorm,
            (_, Scalar::Int64) if lanes == 1 => TexelKind::Int64,
            (_, Scalar::Uint64) if lanes == 1 => TexelKind::Uint64,
            _ if scalar.width() == 64 => TexelKind::Double,
            _ if scalar.is_float() => TexelKind::Float,
            _ if scalar.is_signed_integer() => TexelKind::Int,
            _ => TexelKind::Uint,
        };
        View::Typed { dimension, texel, lanes, samples }
    }

    /// An array is structured, with one element for each of its own; anything else is raw.
    pub fn group_shared(&mut self, global: GlobalId) -> ResourceId {
        let (root, declaration) = (Uniform::Global(global), &self.unit[global].declaration);
        if let Some(&id) = self.objects.get(&(root, 0)) {
            return id;
        }
        let view = match self.unit.types.get(declaration.ty) {
            Type::Array { element, .. } => View::Structured { stride: self.tight_size(element) },
            _ => View::Raw,
        };
        let kind = ResourceKind::GroupShared { view, bytes: self.tight_size(declaration.ty) };
        let mut resource = Resource::new(self.unit.name(declaration.name), declaration.span, kind);
        (resource.owner.order, resource.ty) = (self.order(root), Some(declaration.ty));
        *self.objects.entry((root, 0)).or_insert(self.resources.push(resource))
    }

    /// The memory of a mesh shader's payload, where no `groupshared` variable is that.
    pub fn payload(&mut self, ty: TypeId, span: ferrofx_base::Span) -> ResourceId {
        let kind = ResourceKind::GroupShared { view: View::Raw, bytes: self.tight_size(ty) };
        let resource = Resource::new(Name::new_static("payload"), span, kind);
        self.resources.push(Resource { ty: Some(ty), ..resource })
    }

    /// The texture that `tex2D` and its family read through `sampler`.
    pub fn legacy_texture(
        &mut self,
        b: &mut Builder,
        sampler: Operand,
        dimension: Dimension,
    ) -> Result<Operand> {
        let inst = b.body()[sampler];
        if inst.op != Op::Handle {
            return Ok(sampler);
        }
        let id = match self.sampler_textures.get(&(inst.resource(), dimension)) {
            Some(&id) => id,
            None => self.declare_sampler_texture(inst.resource(), dimension)?,
        };
        Ok(b.handle(id, &self.resources[id], inst.arg(0), false))
    }

    pub(super) fn declare_sampler_texture(
        &mut self,
        sampler: ResourceId,
        dimension: Dimension,
    ) -> Result<ResourceId> {
        let view = View::Typed { dimension, texel: TexelKind::Float, lanes: 4, samples: 0 };
        let root = self.root_of(self.resources[sampler].owner.order);
        let reserved = self.register(root, RegisterClass::ReadOnly)?.map(|register| register.index);
        let kind = ResourceKind::ReadOnly(view);
        let id =
            self.resources.push(Resource { kind, reserved, ..self.resources[sampler].clone() });
        self.sampler_textures.insert((sampler, dimension), id);
        Ok(id)
    }

    fn root_of(&self, order: u32) -> Uniform {
        let number = (order as usize - 3) / 2;
        match number.checked_sub(self.unit.globals.len()) {
            Some(position) => Uniform::Parameter(self.parameters[position]),
            None => Uniform::Global(GlobalId(number as u32)),
        }
    }
}
