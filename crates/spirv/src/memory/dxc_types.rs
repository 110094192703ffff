//! Buffers and images as DXC declares them.
//!
//! A buffer has all its members with their own types, at the offsets of [`BlockLayout`]. Its nodes keep the IR's
//! offsets, which are Direct3D's, so `path` finds a member as it does in any other buffer.

use ferrofx_ir::block_layout::{BlockClass, BlockLayout, BlockMember};
use ferrofx_ir::layout::{Extent, Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{
    BufferType, Majority, Scalar, StructId, TextureType, Type, TypeId, UavType,
};
use ferrofx_ir::{Resource, ResourceId, ResourceKind, UavFlags, Usage, View, VulkanPlace};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op as Spv, StorageClass};

use super::descriptor::DescriptorType;
use super::members::{Field, Form, Node, NodeId};
use crate::emitter::Emitter;
use crate::slots::register_of;
use crate::types::{Id, Num};
use crate::{DescriptorKind, ImageFormat, PushBlock};

/// The types that have been declared, for each kind of memory that has been met.
#[derive(Default)]
pub(super) struct DxcTypes {
    memories: Vec<MemoryTypes>,
}

struct MemoryTypes {
    memory: Memory,
    own: Layout,
    block: BlockLayout,
    nodes: FxHashMap<TypeId, NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Memory {
    /// That of the IR's offsets.
    packing: Packing,
    block: BlockClass,
    class: StorageClass,
}

impl Memory {
    fn has_offsets(self) -> bool {
        use StorageClass::*;
        !matches!(self.class, TaskPayloadWorkgroupEXT | Workgroup | Private)
    }
}

impl<'a> Emitter<'a> {
    /// `None` for what DXC declares as any other module does.
    pub(super) fn dxc_contents(&mut self, id: ResourceId) -> Option<DescriptorType> {
        let interface = &self.shader.interface;
        let resource = &interface.resources[id];
        let element = match resource.ty.map(|ty| self.shader.types.get(ty)) {
            Some(
                Type::Buffer(BufferType::Structured(element))
                | Type::Uav {
                    view:
                        UavType::Structured(element)
                        | UavType::Append(element)
                        | UavType::Consume(element),
                    ..
                },
            ) => Some(element),
            _ => None,
        };
        match (&resource.kind, element) {
            (ResourceKind::ConstantBuffer(_) | ResourceKind::TextureBuffer(_), _) => {
                Some(self.dxc_constants(id))
            }
            (_, Some(element)) => Some(self.dxc_structured(id, element)),
            (ResourceKind::GroupShared { .. }, _)
                if interface.settings.mesh_payload == Some(id) =>
            {
                let class = self.payload_class();
                let memory = self.memory(Memory {
                    packing: Packing::Tight,
                    block: BlockClass::Storage,
                    class,
                });
                let root = self.dxc_node(memory, resource.ty?);
                self.resources.own[id].root = Some(root);
                Some(DescriptorType { ty: self.node_type(root), kind: None, class, image: None })
            }
            (ResourceKind::ReadOnly(View::Raw) | ResourceKind::Uav { view: View::Raw, .. }, _) => {
                let word = self.w.ty(Num::Uint.into());
                let words = self.w.strided_array(word, None, 4);
                Some(self.dxc_storage_block(&self.dxc_type_name(resource), words, resource))
            }
            _ => None,
        }
    }

    fn dxc_constants(&mut self, id: ResourceId) -> DescriptorType {
        let (types, resource) = (&*self.shader.types, &self.shader.interface.resources[id]);
        let (block, class, kind) = match (resource.vulkan_place(), &resource.kind) {
            (VulkanPlace::PushConstants, _) => {
                (BlockClass::Storage, StorageClass::PushConstant, None)
            }
            (VulkanPlace::ShaderRecord, _) => {
                (BlockClass::Storage, StorageClass::ShaderRecordBufferKHR, None)
            }
            (_, ResourceKind::TextureBuffer(_)) => {
                (BlockClass::Texture, self.storage_class().0, Some(DescriptorKind::StorageBuffer))
            }
            _ => (BlockClass::Constant, StorageClass::Uniform, Some(DescriptorKind::UniformBuffer)),
        };
        let memory = self.memory(Memory { packing: Packing::Constant, block, class });
        let MemoryTypes { own, block: layout, .. } = &mut self.resources.dxc.memories[memory];
        let element = match resource.ty.map(|ty| types.get(ty)) {
            Some(Type::ConstantBuffer { element, .. }) => Some(element),
            _ => None,
        };
        let (members, size) = match element.map(|it| (it, types.get(it))) {
            Some((whole, Type::Struct(id))) => {
                let size = layout.stride(types, whole);
                (self.members_of(memory, id), size)
            }
            _ => {
                let name = resource.name.clone();
                let lone = element.map(|ty| ferrofx_ir::types::Field {
                    name,
                    ty,
                    alias: None,
                    semantic: None,
                    offset: None,
                });
                let listed = resource.vulkan.as_ref().map_or(&[][..], |it| &it.members);
                let fields = if lone.is_some() { lone.as_slice() } else { listed };
                let mut sum = Extent::default();
                let homes =
                    Vec::from_iter(fields.iter().map(|it| own.append(types, &mut sum, it.ty)));
                let (members, size) = layout.block(types, fields, resource.is_implicit());
                (Vec::from_iter(members.into_iter().map(|it| (homes[it.field], it))), size)
            }
        };
        let root = self.dxc_struct(memory, &self.dxc_type_name(resource), &members, u32::MAX);
        self.resources.own[id].root = Some(root);
        let ty = self.node_type(root);
        if block == BlockClass::Texture {
            (0..members.len() as u32)
                .for_each(|at| self.w.decorate_member(ty, at, Decoration::NonWritable, &[]));
            self.w.decorate(ty, self.storage_class().1, &[]);
        } else {
            self.w.decorate(ty, Decoration::Block, &[]);
        }
        if class == StorageClass::PushConstant {
            self.list_pushed(id, size);
        }
        DescriptorType { ty, kind, class, image: None }
    }

    fn list_pushed(&mut self, id: ResourceId, size: u32) {
        let resource = &self.shader.interface.resources[id];
        if !self.module.push_constants.is_empty()
            && !self.is_in_library
            && self.shader.interface.ray_shaders.len() < 2
        {
            let message = format!(
                "`{}` is the second block of push constants, and a shader has one",
                resource.name
            );
            self.fail_at(resource.span, message);
        }
        let (name, has_members) = (resource.name.to_string(), true);
        let listed =
            |register| PushBlock { name, register, offset: 0, size, has_members, resource: id.0 };
        self.module.push_constants.extend(register_of(resource).map(listed));
    }

    fn dxc_structured(&mut self, id: ResourceId, element: TypeId) -> DescriptorType {
        let (resource, class) = (&self.shader.interface.resources[id], self.storage_class().0);
        let memory =
            self.memory(Memory { packing: Packing::Tight, block: BlockClass::Storage, class });
        let root = self.dxc_node(memory, element);
        self.resources.own[id].root = Some(root);
        let stride = self.resources.dxc.memories[memory].block.stride(&self.shader.types, element);
        let each = self.node_type(root);
        let elements = self.w.strided_array(each, None, stride.max(1));
        let contents = self.dxc_storage_block(&self.dxc_type_name(resource), elements, resource);
        self.describe_matrix(memory, contents.ty, 0, element);
        contents
    }

    fn dxc_storage_block(&mut self, name: &str, member: Id, resource: &Resource) -> DescriptorType {
        let (ty, (class, decoration)) =
            (self.structure(name, &[(member, 0)]), self.storage_class());
        if matches!(resource.kind, ResourceKind::ReadOnly(_)) {
            self.w.decorate_member(ty, 0, Decoration::NonWritable, &[]);
        }
        self.w.decorate(ty, decoration, &[]);
        DescriptorType { ty, kind: Some(DescriptorKind::StorageBuffer), class, image: None }
    }

    /// A block of one `int`.
    pub(super) fn dxc_counter(&mut self, buffer: &Resource) -> DescriptorType {
        let count = self.w.ty(Num::Int.into());
        let contents = self.dxc_storage_block("type.ACSBuffer.counter", count, buffer);
        self.w.member_name(contents.ty, 0, "counter");
        contents
    }

    /// Tools tell a read-only resource from a writable one by its decorations, so these do not depend on its use.
    pub(super) fn dxc_decorations(&mut self, variable: Id, resource: &Resource) {
        let is_polled = resource.usage.contains(Usage::POLLED);
        let coherent = UavFlags::GLOBALLY_COHERENT | UavFlags::RASTERIZER_ORDERED;
        if matches!(resource.kind, ResourceKind::Uav { flags, .. } if is_polled || flags.intersects(coherent))
        {
            self.w.decorate(variable, Decoration::Coherent, &[]);
        }
        if is_polled {
            self.w.decorate(variable, Decoration::Volatile, &[]);
        }
        if resource.kind.class().is_some() {
            self.reflect_resource(variable, resource);
        }
    }

    /// The format that follows from the type of a view's texels.
    pub(super) fn dxc_format(&self, resource: &Resource) -> Option<ImageFormat> {
        use ImageFormat::*;
        let types = &*self.shader.types;
        let (Type::Uav { view: UavType::Typed(_, texel, ..), .. }
        | Type::Texture(TextureType::Typed { texel, .. })) =
            types.get(resource.ty.filter(|_| self.dxc.is_some_and(|it| !it.has_unknown_formats))?)
        else {
            return None;
        };
        let (scalar, width) = match types.get(texel.ty) {
            Type::Scalar(scalar) | Type::Vector(scalar, 1) => (scalar, 0),
            Type::Vector(scalar, 2) => (scalar, 1),
            Type::Vector(scalar, 4) => (scalar, 2),
            _ => return None,
        };
        let [short, long] = match scalar {
            Scalar::Int64 if width == 0 => return Some(R64i),
            Scalar::Uint64 if width == 0 => return Some(R64ui),
            _ if scalar.width() == 64 || scalar == Scalar::Bool => return None,
            _ if scalar.is_float() => [[R16f, Rg16f, Rgba16f], [R32f, Rg32f, Rgba32f]],
            _ if scalar.is_signed_integer() => [[R16i, Rg16i, Rgba16i], [R32i, Rg32i, Rgba32i]],
            _ => [[R16ui, Rg16ui, Rgba16ui], [R32ui, Rg32ui, Rgba32ui]],
        };
        Some(if scalar.is_minimum_precision() || scalar.width() == 16 {
            short[width]
        } else {
            long[width]
        })
    }

    /// Its place in [`DxcTypes::memories`].
    fn memory(&mut self, memory: Memory) -> usize {
        let (memories, rules) =
            (&mut self.resources.dxc.memories, self.dxc.map(|it| it.lowering.rules));
        memories.iter().position(|it| it.memory == memory).unwrap_or_else(|| {
            let block = BlockLayout::new(rules.unwrap_or_default(), memory.block);
            memories.push(MemoryTypes {
                memory,
                own: Layout::new(memory.packing),
                block,
                nodes: FxHashMap::default(),
            });
            memories.len() - 1
        })
    }

    fn dxc_node(&mut self, memory: usize, ty: TypeId) -> NodeId {
        let (types, at) = (&*self.shader.types, &mut self.resources.dxc.memories[memory]);
        if let Some(&known) = at.nodes.get(&ty) {
            return known;
        }
        let size = at.own.size(types, ty);
        let node = match types.get(ty) {
            Type::Scalar(scalar) => self.dxc_vector(memory, scalar, 1),
            Type::Vector(scalar, lanes) => self.dxc_vector(memory, scalar, lanes),
            Type::Matrix { scalar, rows, columns, majority } => {
                let (form, id) = self.dxc_matrix(memory, scalar, [rows, columns], majority);
                self.add_node(form, size, id)
            }
            Type::Array { element, length } => {
                let (stride, declared) =
                    (at.own.stride(types, element).max(1), at.block.stride(types, element));
                let element = self.dxc_node(memory, element);
                let id = self.dxc_array(memory, element, length, declared);
                self.add_node(Form::Array { element, length, stride, is_matrix: false }, size, id)
            }
            Type::Struct(_) if types.pointee(ty).is_some() => {
                self.dxc_vector(memory, Scalar::Uint64, 1)
            }
            Type::Struct(id) => {
                let members = self.members_of(memory, id);
                self.dxc_struct(memory, &types.structs[id].name, &members, size)
            }
            _ => self.dxc_struct(memory, "", &[], 0),
        };
        self.resources.dxc.memories[memory].nodes.insert(ty, node);
        node
    }

    fn add_node(&mut self, form: Form, size: u32, id: Id) -> NodeId {
        self.resources.members.nodes.push(Node { form, size, alignment: 1, id: Some(id) })
    }

    fn dxc_vector(&mut self, memory: usize, scalar: Scalar, lanes: u8) -> NodeId {
        let (shape, at) =
            (Num::stored(scalar).by(lanes.into()), self.resources.dxc.memories[memory].memory);
        if scalar.width() == 16 && at.has_offsets() {
            self.w.capability(match (at.class, at.block) {
                (StorageClass::PushConstant, _) => Capability::StoragePushConstant16,
                (_, BlockClass::Constant) => Capability::UniformAndStorageBuffer16BitAccess,
                _ => Capability::StorageBuffer16BitAccess,
            });
        }
        let id = self.w.ty(shape);
        self.add_node(Form::Vector(shape), shape.num.bytes() * u32::from(lanes), id)
    }

    fn dxc_array(&mut self, memory: usize, element: NodeId, length: u32, stride: u32) -> Id {
        let element = self.node_type(element);
        match self.resources.dxc.memories[memory].memory.has_offsets() {
            true => self.w.strided_array(element, Some(length.max(1)), stride.max(1)),
            false => self.w.array(element, length.max(1)),
        }
    }

    /// A matrix of floats has a SPIR-V column for each of its rows. Any other is an array of the vectors that it stores.
    fn dxc_matrix(
        &mut self,
        memory: usize,
        scalar: Scalar,
        [rows, columns]: [u8; 2],
        majority: Majority,
    ) -> (Form, Id) {
        let ((vectors, lanes), at) =
            (majority.vectors_and_lanes(rows, columns), &self.resources.dxc.memories[memory]);
        let packed = scalar.width() / 8 * u32::from(lanes);
        let stride = if at.memory.packing == Packing::Tight {
            packed
        } else {
            packed.next_multiple_of(REGISTER_BYTES)
        };
        let is_vector =
            at.block.vector_lanes(Type::Matrix { scalar, rows, columns, majority }).is_some();
        let declared = at.block.matrix_stride(scalar, rows, columns, majority);
        let (element, length) = (self.dxc_vector(memory, scalar, lanes), u32::from(vectors));
        let array = Form::Array { element, length, stride, is_matrix: false };
        let num = Num::stored(scalar);
        if is_vector {
            let shape = num.by((rows * columns).into());
            return (if vectors == 1 { Form::Vector(shape) } else { array }, self.w.ty(shape));
        } else if lanes == 1 || !scalar.is_float() {
            return (array, self.dxc_array(memory, element, length, declared));
        }
        let row = self.w.ty(num.by(columns.into()));
        let id = self.w.shared_type(Spv::TypeMatrix, &[row, rows.into()]);
        match majority {
            Majority::Row => (array, id),
            Majority::Column => (Form::Columns { column: num.by(rows.into()), length, stride }, id),
        }
    }

    /// Each with its offset in the IR.
    fn members_of(&mut self, memory: usize, id: StructId) -> Vec<(u32, BlockMember)> {
        let (types, MemoryTypes { own, block, .. }) =
            (&*self.shader.types, &mut self.resources.dxc.memories[memory]);
        let mut home = |field| if field == 0 { 0 } else { own.field(types, id, field) };
        Vec::from_iter(block.members(types, id).iter().map(|it| (home(it.field), it.clone())))
    }

    fn dxc_struct(
        &mut self,
        memory: usize,
        name: &str,
        members: &[(u32, BlockMember)],
        size: u32,
    ) -> NodeId {
        let mut fields = Vec::with_capacity(members.len());
        let mut ids = Vec::with_capacity(members.len());
        for (home, member) in members {
            let node = self.dxc_node(memory, member.ty);
            fields.push(Field { name: String::new(), offset: *home, node });
            ids.push(self.node_type(node));
        }
        let id = self.w.distinct_type(Spv::TypeStruct, &ids);
        self.w.name(id, name);
        for (at, (_, member)) in (0..).zip(members) {
            self.w.member_name(id, at, crate::dxc::unqualified(&member.name));
            if self.resources.dxc.memories[memory].memory.has_offsets() {
                self.w.decorate_member(id, at, Decoration::Offset, &[member.offset]);
                self.describe_matrix(memory, id, at, member.ty);
            }
        }
        self.add_node(Form::Struct { name: String::new(), fields }, size, id)
    }

    /// SPIR-V's columns are the matrix's rows, so the two orders swap their names.
    fn describe_matrix(&mut self, memory: usize, owner: Id, member: u32, ty: TypeId) {
        let types = &*self.shader.types;
        if let Type::Matrix { scalar, rows: rows @ 2.., columns: columns @ 2.., majority } =
            types.get(types.innermost(ty).0)
            && scalar.is_float()
        {
            let stride = self.resources.dxc.memories[memory]
                .block
                .matrix_stride(scalar, rows, columns, majority);
            let order =
                if majority == Majority::Row { Decoration::ColMajor } else { Decoration::RowMajor };
            self.w.decorate_member(owner, member, Decoration::MatrixStride, &[stride]);
            self.w.decorate_member(owner, member, order, &[]);
        }
    }
}
