//! The resources that only Vulkan has in this form: input attachments, acceleration structures, shader records, a mesh
//! shader's payload, and memory at an address.

use ferrofx_base::Stage;
use ferrofx_ir::types::{TextureType, Type};
use ferrofx_ir::{
    Inst, Op, Operand, Resource, ResourceId, ResourceKind, Shader, View, VulkanPlace,
};
use rustc_hash::FxHashMap;
use spirv::{Capability, Dim, ImageOperands, MemoryAccess, Op as Spv, Scope, StorageClass};

use super::combined::samplers_of_textures;
use super::descriptor::{DescriptorType, ImageType};
use super::image::texel_num;
use super::sized::atomic_instruction;
use crate::DescriptorKind;
use crate::emitter::{Emitter, shape};
use crate::types::{Id, Num, Ptr, Val};

/// The sampler of each texture that is `[[vk::combinedImageSampler]]`.
pub(super) fn combined_samplers(shader: &Shader) -> FxHashMap<ResourceId, ResourceId> {
    let is_combined =
        |resource: &Resource| resource.vulkan.as_ref().is_some_and(|it| it.is_combined);
    let resources = &shader.interface.resources;
    let mut samplers = if resources.iter().any(is_combined) {
        samplers_of_textures(shader)
    } else {
        FxHashMap::default()
    };
    samplers.retain(|&texture, &mut sampler| {
        is_combined(&resources[texture]) && is_combined(&resources[sampler])
    });
    samplers
}

impl Emitter<'_> {
    pub(super) fn vulkan_contents(&mut self, id: ResourceId) -> Option<DescriptorType> {
        let (interface, stage) = (&self.shader.interface, self.shader.profile.stage);
        let resource = &interface.resources[id];
        let declared = resource.ty.map(|ty| self.shader.types.get(ty));
        let is_attachment = matches!(declared, Some(Type::Texture(TextureType::Subpass { .. })));
        let (mut image, uniform) = (None, StorageClass::UniformConstant);
        let (ty, kind, class) = match resource.kind {
            ResourceKind::ReadOnly(View::AccelerationStructure) => (
                self.w.shared_type(Spv::TypeAccelerationStructureKHR, &[]),
                Some(DescriptorKind::AccelerationStructure),
                uniform,
            ),
            ResourceKind::ReadOnly(View::Typed { dimension, texel, .. }) if is_attachment => {
                self.w.capability(Capability::InputAttachment);
                let (num, is_multisampled) = (texel_num(texel), dimension.is_multisampled());
                let operands = [
                    self.w.ty(num.into()),
                    Dim::DimSubpassData as u32,
                    self.depth_operand(),
                    0,
                    is_multisampled.into(),
                    2,
                    0,
                ];
                let ty = self.w.shared_type(Spv::TypeImage, &operands);
                image = Some(ImageType { id: ty, dimension, num, is_storage: true, format: None });
                (ty, Some(DescriptorKind::InputAttachment), uniform)
            }
            ResourceKind::ConstantBuffer(ref buffer)
                if resource.vulkan_place() == VulkanPlace::ShaderRecord =>
            {
                if stage != Stage::Library {
                    self.fail_at(
                        resource.span,
                        "only the shaders of a ray-tracing library have a shader record",
                    );
                }
                (self.constant_block(id, buffer), None, StorageClass::ShaderRecordBufferKHR)
            }
            ResourceKind::GroupShared { bytes, .. }
                if interface.settings.mesh_payload == Some(id) =>
            {
                let word = self.w.ty(Num::Uint.into());
                (
                    self.w.array(word, bytes.div_ceil(4).max(1)),
                    None,
                    StorageClass::TaskPayloadWorkgroupEXT,
                )
            }
            _ => return None,
        };
        Some(DescriptorType { ty, kind, class, image })
    }

    /// An acceleration structure.
    pub fn scene(&mut self, handle: Operand) -> Id {
        let access = self.access(handle);
        self.load_descriptor(access)
    }

    pub fn shared_variable(&mut self, handle: Operand) -> Id {
        self.access(handle).pointer
    }

    pub fn load_subpass(&mut self, inst: &Inst) -> Val {
        let access = self.access(inst.arg(0));
        let (image, here) = (self.image(access), self.w.zero(Num::Int.by(2)));
        let mut operands = vec![image.id, here.id];
        if let Some(sample) = self.optional(inst.arg(1)) {
            operands.extend([ImageOperands::SAMPLE.bits(), sample.id]);
        }
        self.w.op(Spv::ImageRead, image.ty.num.by(4), &operands)
    }

    pub fn access_address(&mut self, inst: &Inst) -> Option<Val> {
        self.w.extension(
            "SPV_KHR_physical_storage_buffer",
            Capability::PhysicalStorageBufferAddresses,
        );
        let ty = if inst.op == Op::StoreAddress { self.body.type_of(inst.arg(2)) } else { inst.ty };
        if ty.kind().width() == 16 {
            self.w.capability(Capability::StorageBuffer16BitAccess);
        }
        let mut address = self.operand(inst.arg(0));
        if self.constant(inst.arg(1)) != Some(0) {
            let byte = self.operand(inst.arg(1));
            let byte = self.w.op(Spv::UConvert, address.shape, &[byte.id]);
            address = self.w.binary(Spv::IAdd, address, byte);
        }
        let pointee = self.w.ty(shape(ty));
        let pointer = self.w.pointer(StorageClass::PhysicalStorageBuffer, pointee);
        let pointer = self.w.result(Spv::ConvertUToPtr, pointer, &[address.id]);
        let (aligned, alignment) = (MemoryAccess::ALIGNED.bits(), ty.kind().width() / 8);
        if inst.op == Op::LoadAddress {
            return Some(self.w.op(Spv::Load, shape(ty), &[pointer, aligned, alignment]));
        }
        let (value, condition) = (self.operand(inst.arg(2)), self.may_write(None));
        let guard = self.w.begin_if(condition);
        if inst.op == Op::AtomicAddress {
            if ty.kind().width() == 64 {
                self.w.capability(Capability::Int64Atomics);
            }
            let pointer =
                Ptr { id: pointer, class: StorageClass::PhysicalStorageBuffer, shape: value.shape };
            let (op, values) =
                (atomic_instruction(inst.atomic()), [Some(value), self.optional(inst.arg(3))]);
            let old = self.atomic_op(op, Scope::Device, pointer, values);
            return Some(self.w.end_if_with(guard, old));
        }
        self.w.code.push(Spv::Store, &[pointer, value.id, aligned, alignment]);
        self.w.end_if(guard);
        None
    }
}
