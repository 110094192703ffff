//! The rules for samplers that hold only for those in use.

use std::collections::BTreeMap;

use ferrofx_base::Diagnostic;
use ferrofx_ir::types::Type;
use ferrofx_ir::{Resource, ResourceKind, Shader, Usage};

pub(super) fn check(shader: &Shader) -> Result<(), Diagnostic> {
    let mut array_views = BTreeMap::new();
    let is_sampler = |resource: &&Resource| {
        resource.usage.contains(Usage::USED)
            && resource.ty.is_some_and(|ty| matches!(shader.types.get(ty), Type::Sampler(_)))
    };
    for resource in shader.interface.resources.iter().filter(is_sampler) {
        let Resource { name, span, owner, reserved, .. } = resource;
        if let ResourceKind::ReadOnly(view) = resource.kind {
            // This is the texture of an old-style sampler.
            if let Some((array, _)) = name.strip_suffix(']').and_then(|it| it.rsplit_once('['))
                && *array_views.entry(array).or_insert(view) != view
            {
                let message =
                    format!("the elements of `{array}` are sampled as two kinds of texture");
                return Err(Diagnostic::error(4539, *span, message));
            }
        } else if owner.is_placed && reserved.is_none() {
            let message = format!("`{name}` is given a place, but no `s` register");
            return Err(Diagnostic::error(4509, *span, message));
        }
    }
    Ok(())
}
