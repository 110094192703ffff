//! The rules for samplers that hold only for those in use.

use std::collections::BTreeMap;

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir::types::Type;
use ferrofx_ir::{Resource, ResourceKind, Shader, Usage};

pub(super) fn check(shader: &Shader) -> Result<(), Diagnostic> {
    let mut views = BTreeMap::new();
    let is_combined = shader.profile.has(Features::COMBINED_SAMPLERS);
    let is_sampler = |resource: &&Resource| {
        resource.usage.contains(Usage::USED)
            && resource.ty.is_some_and(|ty| matches!(shader.types.get(ty), Type::Sampler(_)))
    };
    for resource in shader.interface.resources.iter().filter(is_sampler) {
        let Resource { name, span, owner, reserved, .. } = resource;
        if let ResourceKind::ReadOnly(view) = resource.kind {
            // This is the texture of an old-style sampler. Direct3D 9 declares a kind for each
            // register; later, all the samplers of one uniform have the same.
            let register = is_combined.then_some(owner.position);
            let (first, first_view) = *views.entry((owner.order, register)).or_insert((name, view));
            if first_view != view {
                let message = match first == name {
                    true => format!("`{name}` is sampled as two kinds of texture"),
                    false => format!("`{first}` and `{name}` are sampled as two kinds of texture"),
                };
                return Err(Diagnostic::error(Code::InconsistentSampler, *span, message));
            }
        } else if owner.is_placed && reserved.is_none() && !is_combined {
            let message = format!("`{name}` is given a place, but no `s` register");
            return Err(Diagnostic::error(Code::RegisterUnavailable, *span, message));
        }
    }
    Ok(())
}
