//! The bindings and buffers that reflection reports.

use ferrofx_base::{CompileFlags, Diagnostic, Features, Name};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{
    self, Binding, BindingFlags, BindingKind, BufferKind, ObjectRegisters, VariableFlags,
    ViewDimension,
};
use ferrofx_d3d::sm4::ReturnType;
use ferrofx_ir::layout::Packing;
use ferrofx_ir::types::{BufferType, Dimension, Type, TypeId, UavType};
use ferrofx_ir::{
    ConstantBuffer, Count, RegisterClass, Resource, ResourceKind, Shader, TexelKind, Usage,
    Variable, View,
};

use super::type_records::{TypeRecords, TypeUse};

struct Describer<'a> {
    shader: &'a Shader,
    /// By class, space and slot.
    bound: Vec<&'a Resource>,
    rdef: Rdef,
}

pub(super) fn describe(shader: &Shader) -> Result<Rdef, Diagnostic> {
    let (profile, interface) = (shader.profile, &shader.interface);
    let mut flags = (shader.flags - CompileFlags::OWN) | CompileFlags::NO_PRESHADER;
    if profile.has(Features::DESCRIPTOR_RANGES)
        && !flags.contains(CompileFlags::ALL_RESOURCES_BOUND)
    {
        flags |= CompileFlags::PREFER_FLOW_CONTROL;
    }
    let rdef =
        Rdef::new(profile.stage, profile.version, flags.bits(), Name::new_static(crate::CREATOR));
    let bound = interface.bindings().into_iter().map(|id| &interface.resources[id]).collect();
    let mut describer = Describer { shader, bound, rdef };
    describer.constant_buffers()?;
    describer.bindings()?;
    Ok(describer.rdef)
}

impl Describer<'_> {
    fn constant_buffers(&mut self) -> Result<(), Diagnostic> {
        let bound = self.bound.iter().copied();
        let mut buffers: Vec<_> = bound.filter_map(|it| Some((it, it.kind.constants()?))).collect();
        let interface = &self.shader.interface;
        let order = interface.buffer_order.iter().map(|&id| interface.resources[id].owner.order);
        buffers.sort_by_key(|(resource, _)| {
            let own = resource.owner.order;
            (order.clone().position(|other| other == own), own)
        });
        let mut types = TypeRecords::new(self.shader, Packing::Constant);
        for (resource, buffer) in buffers {
            let buffer = self.constant_buffer(resource, buffer, &mut types)?;
            self.rdef.buffers.push(buffer);
        }
        let implicit =
            self.bound.iter().filter(|it| it.kind.constants().is_some() && it.is_implicit());
        self.interfaces(implicit.count(), &mut types)
    }

    /// Adds the list of interface variables as buffer number `at`.
    fn interfaces(&mut self, at: usize, types: &mut TypeRecords<'_>) -> Result<(), Diagnostic> {
        let linkage = &self.shader.interface.linkage;
        let Some((slot, last)) = linkage.bound().pop() else { return Ok(()) };
        self.rdef.interface_slots = slot + linkage.variables[last].length;
        let mut variables = Vec::new();
        for variable in &linkage.variables {
            let mut flags = VariableFlags::INTERFACE_POINTER;
            flags.set(VariableFlags::USED, variable.slot.is_some());
            flags.set(VariableFlags::INTERFACE_PARAMETER, variable.is_parameter);
            let usage =
                TypeUse { is_global: !variable.is_parameter, ..TypeUse::new(variable.ty, None) };
            variables.push(rdef::Variable {
                name: variable.name.clone(),
                offset: variable.slot.unwrap_or(u32::MAX),
                size: variable.slot.map_or(0, |_| variable.length),
                flags,
                ty: types.add(&mut self.rdef, usage, variable.span)?,
                default: None,
                textures: ObjectRegisters::NONE,
                samplers: ObjectRegisters::NONE,
            });
        }
        let (name, kind) = (Name::new_static("$ThisPointer"), BufferKind::Interfaces);
        // FXC's sum wraps to zero at a variable that has no slot.
        let is_whole = linkage.variables.iter().all(|variable| variable.slot.is_some());
        let size = if is_whole { self.rdef.interface_slots.next_multiple_of(16) } else { 0 };
        self.rdef.buffers.insert(at, rdef::Buffer { name, kind, size, flags: 0, variables });
        Ok(())
    }

    fn constant_buffer(
        &mut self,
        resource: &Resource,
        buffer: &ConstantBuffer,
        types: &mut TypeRecords<'_>,
    ) -> Result<rdef::Buffer, Diagnostic> {
        let is_template = resource.ty.is_some();
        let (name, kind) = match resource.kind {
            ResourceKind::ConstantBuffer(_) => (resource.name.clone(), BufferKind::Constant),
            _ if is_template => (format!("$${}", resource.name).into(), BufferKind::Texture),
            _ => (resource.name.clone(), BufferKind::Texture),
        };
        let is_global = !is_template && resource.name != "$Params";
        let mut variables = Vec::with_capacity(buffer.variables.len());
        for variable in &buffer.variables {
            let usage = TypeUse {
                is_global,
                // An array of buffers shows as an array of one element.
                elements: u16::from(resource.count != Count::One),
                ..TypeUse::new(variable.ty, variable.alias.clone())
            };
            let slots = |this: &Self, class| {
                if kind == BufferKind::Constant {
                    this.slots_within(variable, class)
                } else {
                    ObjectRegisters::NONE
                }
            };
            variables.push(rdef::Variable {
                name: variable.name.clone(),
                offset: variable.offset,
                size: variable.bytes,
                flags: if variable.used { VariableFlags::USED } else { VariableFlags::empty() },
                ty: types.add(&mut self.rdef, usage, variable.span)?,
                default: variable.default.as_deref().map(<[u32]>::to_vec),
                textures: slots(self, RegisterClass::ReadOnly),
                samplers: slots(self, RegisterClass::Sampler),
            });
        }
        Ok(rdef::Buffer { name, kind, size: buffer.bytes, flags: 0, variables })
    }

    /// The registers of the objects in a struct, up to the last in use.
    fn slots_within(&self, variable: &Variable, class: RegisterClass) -> ObjectRegisters {
        if variable.ty.numeric_scalar().is_some() {
            return ObjectRegisters::NONE;
        }
        let last = self.bound.iter().rfind(|it| {
            it.owner.order == variable.order
                && it.kind.class() == Some(class)
                && it.kind.constants().is_none()
        });
        last.map_or(ObjectRegisters::NONE, |last| ObjectRegisters {
            first: last.slot.unwrap_or(0) - last.owner.position,
            count: last.owner.position + 1,
        })
    }

    fn bindings(&mut self) -> Result<(), Diagnostic> {
        let mut types = TypeRecords::new(self.shader, Packing::Tight);
        let lists_elements = self.shader.profile.has(Features::OBJECTS_IN_STRUCTS);
        let bound = std::mem::take(&mut self.bound);
        let is_one_binding = |one: &&Resource, other: &&Resource| {
            let key = |it: &Resource| (it.kind.class(), it.owner.order);
            !lists_elements && key(one) == key(other)
        };
        self.rdef.bindings.reserve(bound.len());
        for parts in bound.chunk_by(is_one_binding) {
            let resource = parts[parts.len() - 1];
            let mut binding = self.binding(resource);
            if !lists_elements {
                binding.name = binding.name.split('[').next().unwrap_or_default().into();
                binding.slot -= resource.owner.position;
                binding.count = resource.owner.position + 1;
            }
            if let Some(element) = self.structure_of(resource) {
                self.bind_info(resource, &binding, element, &mut types)?;
            }
            self.rdef.bindings.push(binding);
        }
        Ok(())
    }

    fn declared_type(&self, resource: &Resource) -> Option<Type> {
        resource.ty.map(|ty| self.shader.types.get(ty))
    }

    fn structure_of(&self, resource: &Resource) -> Option<TypeId> {
        match self.declared_type(resource)? {
            Type::Buffer(BufferType::Structured(element))
            | Type::Uav {
                view:
                    UavType::Structured(element) | UavType::Append(element) | UavType::Consume(element),
                ..
            } => Some(element),
            _ => None,
        }
    }

    fn bind_info(
        &mut self,
        resource: &Resource,
        binding: &Binding,
        element: TypeId,
        types: &mut TypeRecords<'_>,
    ) -> Result<(), Diagnostic> {
        let size = binding.samples;
        let variable = rdef::Variable {
            name: Name::new_static("$Element"),
            offset: 0,
            size,
            flags: VariableFlags::USED,
            ty: types.add(&mut self.rdef, TypeUse::new(element, None), resource.span)?,
            default: None,
            textures: ObjectRegisters::NONE,
            samplers: ObjectRegisters::NONE,
        };
        let name = match resource.count {
            Count::One | Count::Linked => binding.name.clone(),
            Count::Array(_) | Count::Unbounded => format!("{}[0]", binding.name).into(),
        };
        let (kind, variables) = (BufferKind::BindInfo, vec![variable]);
        self.rdef.buffers.push(rdef::Buffer { name, kind, size, flags: 0, variables });
        Ok(())
    }

    fn binding(&self, resource: &Resource) -> Binding {
        let mut binding = Binding {
            name: resource.name.clone(),
            kind: self.binding_kind(resource),
            return_type: ReturnType::None,
            dimension: ViewDimension::Unknown,
            samples: 0,
            slot: resource.slot.unwrap_or(0),
            count: match resource.count {
                Count::One | Count::Linked => 1,
                Count::Array(length) => length,
                Count::Unbounded if resource.kind.constants().is_some() => u32::MAX,
                Count::Unbounded => 0,
            },
            flags: BindingFlags::empty(),
            space: resource.space,
            id: resource.range,
        };
        match resource.kind.view() {
            Some(View::Typed { dimension, texel, lanes, samples }) => {
                binding.return_type = return_type(texel);
                binding.dimension = view_dimension(dimension);
                binding.samples = if dimension.is_multisampled() { samples } else { u32::MAX };
                binding.flags = BindingFlags::of_components(lanes.into());
            }
            Some(view @ (View::Raw | View::Structured { .. })) => {
                binding.return_type = ReturnType::Mixed;
                binding.dimension = ViewDimension::Buffer;
                binding.samples = if let View::Structured { stride } = view { stride } else { 0 };
            }
            Some(View::AccelerationStructure | View::Feedback { .. }) | None => {}
        }
        let compares = resource.kind == ResourceKind::Sampler { comparison: true };
        binding.flags.set(BindingFlags::COMPARISON_SAMPLER, compares);
        let is_placed = resource.reserved.is_some()
            && (!self.shader.profile.has(Features::DESCRIPTOR_RANGES) || resource.ty.is_none());
        binding.flags.set(BindingFlags::USER_PACKED, is_placed);
        binding
    }

    fn binding_kind(&self, resource: &Resource) -> BindingKind {
        match resource.kind {
            ResourceKind::ConstantBuffer(_) => BindingKind::ConstantBuffer,
            ResourceKind::TextureBuffer(_) => BindingKind::TextureBuffer,
            ResourceKind::Sampler { .. } => BindingKind::Sampler,
            ResourceKind::ReadOnly(View::Typed { .. }) => BindingKind::Texture,
            ResourceKind::ReadOnly(View::Raw) => BindingKind::ByteAddress,
            ResourceKind::ReadOnly(View::AccelerationStructure | View::Feedback { .. }) => {
                unreachable!("only shader model 6 has this view")
            }
            ResourceKind::ReadOnly(View::Structured { .. }) => BindingKind::Structured,
            ResourceKind::Uav { view, .. } | ResourceKind::GroupShared { view, .. } => {
                match (view, self.declared_type(resource)) {
                    (View::Typed { .. }, _) => BindingKind::TypedUav,
                    (View::Raw, _) => BindingKind::ByteAddressUav,
                    (_, Some(Type::Uav { view: UavType::Append(_), .. })) => BindingKind::Append,
                    (_, Some(Type::Uav { view: UavType::Consume(_), .. })) => BindingKind::Consume,
                    _ if resource.usage.contains(Usage::COUNTER)
                        && resource.count == Count::One =>
                    {
                        BindingKind::CounterUav
                    }
                    _ => BindingKind::StructuredUav,
                }
            }
        }
    }
}

fn return_type(texel: TexelKind) -> ReturnType {
    match texel {
        TexelKind::Float => ReturnType::Float,
        TexelKind::Unorm => ReturnType::Unorm,
        TexelKind::Snorm => ReturnType::Snorm,
        TexelKind::Int => ReturnType::Int,
        TexelKind::Uint | TexelKind::Int64 | TexelKind::Uint64 => ReturnType::Uint,
        TexelKind::Double => ReturnType::Double,
    }
}

fn view_dimension(dimension: Dimension) -> ViewDimension {
    match dimension {
        Dimension::Buffer => ViewDimension::Buffer,
        Dimension::Texture1D => ViewDimension::Texture1D,
        Dimension::Texture1DArray => ViewDimension::Texture1DArray,
        Dimension::Texture2D => ViewDimension::Texture2D,
        Dimension::Texture2DArray => ViewDimension::Texture2DArray,
        Dimension::Texture2DMs => ViewDimension::Texture2DMs,
        Dimension::Texture2DMsArray => ViewDimension::Texture2DMsArray,
        Dimension::Texture3D => ViewDimension::Texture3D,
        Dimension::Cube => ViewDimension::TextureCube,
        Dimension::CubeArray => ViewDimension::TextureCubeArray,
    }
}
