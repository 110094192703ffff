//! Textures that are bound together with a sampler.

use ferrofx_ir::{Count, Op, Operand, Resource, ResourceId, Shader, Traits};
use rustc_hash::FxHashMap;
use spirv::Op as Spv;

use super::descriptor::{DescriptorPointer, DescriptorVariable, fits};
use crate::emitter::Emitter;
use crate::slots::{METAL_SAMPLERS, count_of, register_of};
use crate::{Api, Binding, DescriptorKind, Register};

/// The first sampler that each texture is sampled with.
pub(super) fn samplers_of_textures(shader: &Shader) -> FxHashMap<ResourceId, ResourceId> {
    let mut samplers = FxHashMap::default();
    for body in &shader.bodies {
        for (value, inst) in body.insts.enumerate() {
            let may_sample = inst.op.is(Traits::FETCH) || inst.op == Op::QueryLod;
            if let (true, &[texture, sampler, ..]) = (may_sample, body.args(value))
                && sampler.get().is_some_and(|it| body[it].op == Op::Handle)
            {
                samplers.entry(body[texture].resource()).or_insert(body[sampler].resource());
            }
        }
    }
    samplers
}

impl Emitter<'_> {
    /// The descriptor of a texture together with a sampler, or with none, if the caller binds them so.
    pub(super) fn access_combined(
        &mut self,
        texture: Operand,
        sampler: Option<Operand>,
    ) -> Option<DescriptorPointer> {
        let (binding, sampler) = match self.options.bindings {
            Some(_) => self.combined_by_map(texture, sampler)?,
            None => self.combined_by_layout(texture, sampler)?,
        };
        let bound = self.combined_variable(self.body[texture].resource(), binding, sampler);
        Some(self.element(bound, texture))
    }

    pub(super) fn combined_variable(
        &mut self,
        id: ResourceId,
        binding: Binding,
        sampler: Option<Register>,
    ) -> DescriptorVariable {
        let resource = &self.shader.interface.resources[id];
        let known = self.resources.combined.iter().find(|(it, _)| *it == binding.slot);
        known.map(|&(_, bound)| bound).unwrap_or_else(|| {
            let mut contents = self.contents(id);
            if contents.kind == Some(DescriptorKind::SampledImage) {
                contents.ty = self.w.shared_type(Spv::TypeSampledImage, &[contents.ty]);
                contents.kind = Some(DescriptorKind::CombinedImageSampler);
            }
            let bound = self.bind(&resource.name, id, contents, Some(binding));
            self.reflect_resource(bound.variable, resource);
            if let Some(descriptor) = self.module.descriptors.last_mut() {
                descriptor.sampler = sampler;
            }
            self.resources.combined.push((binding.slot, bound));
            bound
        })
    }

    fn combined_by_map(
        &self,
        texture: Operand,
        sampler: Option<Operand>,
    ) -> Option<(Binding, Option<Register>)> {
        let (map, resource) = (self.options.bindings.as_ref()?, self.resource(texture));
        let (first, sampler) =
            (register_of(resource)?, sampler.and_then(|it| register_of(self.resource(it))));
        let mut entries = map.combined_samplers.iter();
        let slot = entries
            .find(|it| (it.texture, it.sampler) == (first, sampler) && fits(it.shape, resource))?
            .slot;
        Some((Binding { count: count_of(resource), ..Binding::new(first, slot) }, sampler))
    }

    /// A texture that is never sampled stays a plain image, which a combined descriptor can serve too.
    fn combined_by_layout(
        &mut self,
        texture: Operand,
        sampler: Option<Operand>,
    ) -> Option<(Binding, Option<Register>)> {
        let id = self.body[texture].resource();
        let Some(&joined) = self.resources.samplers.get(&id) else {
            let is_combined =
                self.resource(texture).vulkan.as_ref().is_some_and(|it| it.is_combined);
            let is_declared_so = is_combined && sampler.is_none() && self.dxc.is_some();
            return is_declared_so.then(|| self.binding(id, false))?.map(|it| (it, None));
        };
        if let Some(sampler) = sampler {
            self.check_joined(texture, sampler, joined);
        }
        let register = register_of(&self.shader.interface.resources[joined]);
        let binding = self.binding(id, false)?;
        if self.options.api == Api::Metal
            && binding.slot.binding.saturating_add(binding.count) > METAL_SAMPLERS
        {
            let Resource { name, span, .. } = self.resource(texture);
            let message = format!(
                "the sampler of `{name}` takes the texture's index, and Metal has only {METAL_SAMPLERS}"
            );
            self.refuse_options(*span, message);
        }
        Some((binding, register))
    }

    fn check_joined(&mut self, texture: Operand, sampler: Operand, joined: ResourceId) {
        let (name, own) = (&self.resource(texture).name, self.resource(sampler));
        if self.dxc.is_some() && own.vulkan.as_ref().is_some_and(|it| it.is_combined) {
            // As in DXC, the texture's descriptor has the sampler, whichever stands for it.
            return;
        }
        let [texture, sampler] = [texture, sampler].map(|handle| &self.body[handle]);
        let message = if sampler.resource() != joined {
            let first = &self.shader.interface.resources[joined].name;
            format!("`{name}` is sampled with `{first}` and with `{}`", own.name)
        } else if own.count != Count::One && sampler.arg(0) != texture.arg(0) {
            format!("`{name}` and its sampler `{}` have different indices", own.name)
        } else {
            return;
        };
        self.refuse_options(self.span(), message + ", and a combined descriptor holds one sampler");
    }
}
