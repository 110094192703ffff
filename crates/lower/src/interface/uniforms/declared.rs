//! Every resource that a source declares, whether or not code reads it.

use ferrofx_base::{CompileFlags, Features};
use ferrofx_ir::types::{Dimension, SamplerType, Type};
use ferrofx_ir::{Count, Resource};
use ferrofx_sema::hir::{Modifiers, Storage};

use super::{Uniform, UniformPart, Uniforms};

/// More than one class has registers before shader model 5.1, where each element of an array is a resource.
const LISTED_OBJECTS: u32 = 256;
/// Past so many resources, only the first element of an array is listed. That still keeps all its registers.
const FULL_LIST: usize = 1 << 14;

impl Uniforms<'_> {
    /// An error in a declaration counts only where code uses it, so here such a resource is left out.
    pub fn declare_all(mut self, flags: CompileFlags) -> Vec<Resource> {
        let unit = self.unit;
        let globals = unit.globals.enumerate().filter(|(_, it)| it.storage == Storage::Uniform);
        let parameters = self.parameters.clone().into_iter().map(Uniform::Parameter);
        for root in globals.map(|(id, _)| Uniform::Global(id)).chain(parameters) {
            let declaration = self.declaration(root);
            let extent = self.layout.extent(&unit.types, declaration.ty);
            let has_constants = extent.bytes > 0
                && !self.profile.has(Features::REGISTER_SETS)
                && (matches!(root, Uniform::Global(_))
                    || declaration.modifiers.contains(Modifiers::UNIFORM));
            if has_constants {
                self.home(root);
            }
            let listed = if self.resources.len() < FULL_LIST { LISTED_OBJECTS } else { 1 };
            let (ty, _) = unit.types.innermost(declaration.ty);
            match (self.range_count(declaration.ty), self.class_of(ty)) {
                (count, Some(class)) if count != Count::One => {
                    _ = self.declare_object(UniformPart { ty, ..self.whole(root) }, class, count);
                }
                _ => (0..extent.objects.all.min(listed))
                    .for_each(|object| _ = self.declare_nth(root, object)),
            }
        }
        self.declare_sampler_textures(flags);
        self.resources.into_vec()
    }

    /// Under backwards compatibility, `tex2D` can read through any plain sampler.
    fn declare_sampler_textures(&mut self, flags: CompileFlags) {
        let is_compatible = flags.contains(CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY);
        for id in self.resources.ids() {
            let dimension = match self.resources[id].ty.map(|ty| self.unit.types.get(ty)) {
                Some(Type::Sampler(SamplerType::Legacy(dimension))) => dimension,
                Some(Type::Sampler(SamplerType::State)) if is_compatible => Dimension::Texture2D,
                _ => continue,
            };
            _ = self.declare_sampler_texture(id, dimension);
        }
    }
}
