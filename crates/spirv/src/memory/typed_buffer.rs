//! Typed buffers and `tbuffer`s as storage buffers, for WebGPU, which has no texel buffers.
//!
//! The buffer is an array of texels in a format of 32-bit channels, so nothing needs converting.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Inst, Operand, ResourceId, ResourceKind, TexelKind, Usage, View};
use spirv::Op as Spv;

use super::descriptor::{DescriptorPointer, DescriptorType};
use super::image::declared_format;
use crate::emitter::Emitter;
use crate::types::{Num, Val, ValueType};
use crate::{Api, ImageFormat};

impl Emitter<'_> {
    /// The format of a typed buffer that becomes a storage buffer, and none for any other resource.
    pub(super) fn stored_format(&mut self, id: ResourceId) -> Option<ImageFormat> {
        let resource = &self.shader.interface.resources[id];
        match (&resource.kind, resource.kind.view()) {
            _ if self.options.api != Api::WebGpu => None,
            (ResourceKind::TextureBuffer(_), _) => Some(declared_format(TexelKind::Uint, 4)),
            (_, Some(View::Typed { dimension: Dimension::Buffer, texel, lanes, .. })) => {
                let lanes = if resource.usage.contains(Usage::ATOMIC) { 1 } else { lanes };
                Some(self.chosen_format(id, texel).unwrap_or(declared_format(texel, lanes)))
            }
            _ => None,
        }
    }

    /// Any other format is refused once the module is finished.
    fn stored_texel(&mut self, id: ResourceId) -> Option<ValueType> {
        use ImageFormat::*;
        let format = self.stored_format(id)?;
        let is_atomic = self.shader.interface.resources[id].usage.contains(Usage::ATOMIC);
        let num = if is_atomic { Num::Uint } else { format.num() };
        Some(num.by(match format {
            R32f | R32i | R32ui => 1,
            Rg32f | Rg32i | Rg32ui => 2,
            _ => 4,
        }))
    }

    pub(super) fn stored_texels(&mut self, id: ResourceId) -> Option<DescriptorType> {
        let texel = self.stored_texel(id)?;
        let element = self.w.ty(texel);
        let name = &self.shader.interface.resources[id].name;
        let contents = self.storage_block(name, element, 4 * texel.lanes() as u32);
        self.w.member_name(contents.ty, 0, "texels");
        Some(contents)
    }

    /// Whether the buffer has a texel, unless that is left to the device.
    pub(super) fn has_stored_texel(
        &mut self,
        access: DescriptorPointer,
        index: Val,
    ) -> Option<Val> {
        (!self.options.robust_device).then(|| {
            let length = self.length(access);
            self.w.compare(Spv::ULessThan, index, length)
        })
    }

    /// `None` if the handle is of another kind of resource.
    pub(super) fn read_stored_texel(&mut self, handle: Operand, index: Val) -> Option<Val> {
        let id = self.body[handle].resource();
        let (shape, one) = (self.stored_texel(id)?, self.stored_format(id)?.num());
        let (access, index) = (self.access(handle), self.w.lane(index, 0));
        let (in_range, member) = (self.has_stored_texel(access, index), self.w.uint(0));
        // WebGPU keeps every access within its buffer.
        let mut texel = self.w.load(access.to(shape), &[member.id, index.id]);
        if shape.lanes() < 4 {
            let one = if one == Num::Float { 1f32.to_bits() } else { 1 };
            let rest = self.w.constant(shape.num, &[0, 0, 0, one.into()][shape.lanes()..]);
            texel = self.w.join(&[texel, rest]);
        }
        Some(self.w.zero_unless(in_range, texel))
    }

    /// `None` if the store is to another kind of resource.
    pub(super) fn write_stored_texel(&mut self, inst: &Inst) -> Option<()> {
        let shape = self.stored_texel(self.body[inst.arg(0)].resource())?;
        let (access, index) = (self.access(inst.arg(0)), self.operand(inst.arg(1).lane(0)));
        let texel = self.operand_as(inst.arg(2), shape.num);
        let (texel, member) = (self.w.resize(texel, shape.lanes()), self.w.uint(0));
        let in_range = self.has_stored_texel(access, index);
        let condition = self.may_write(in_range);
        let guard = self.w.begin_if(condition);
        self.w.store(access.to(shape), &[member.id, index.id], texel);
        self.w.end_if(guard);
        Some(())
    }
}
