//! The resources that any permutation may have, at registers that follow from the declarations alone.

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Declared, Interface, Resource, ResourceKind, Shader};

use super::interface::Registers;

/// The three buffers of constants, and a texture and a sampler for each sampler of the `old` shader's source. One that
/// samples several textures has a register for each, and those after the first come after all the rest.
pub(super) fn resources(old: &Shader, new: &Interface, registers: &Registers) -> Vec<Declared> {
    let used = |id, slot| Declared {
        resource: Resource { slot: Some(slot), ..new.resources[id].clone() },
        id: Some(id),
    };
    let unused = |resource| Declared { resource, id: None };
    let mut declared = Vec::new();
    for (slot, (letter, id)) in (0..).zip(["c", "i", "b"].into_iter().zip(registers.buffers)) {
        let absent = || unused(Resource::register_file(letter.into(), slot, 1));
        declared.push(id.map_or_else(absent, |id| used(id, slot)));
    }
    let samplers = old
        .interface
        .declared
        .iter()
        .filter(|it| matches!(it.resource.kind, ResourceKind::Sampler { .. }));
    let end = samplers
        .clone()
        .filter_map(|it| it.resource.slot)
        .max()
        .map_or(0, |last| last.saturating_add(1));
    let mut spare = end..u32::MAX;
    for Declared { resource, id } in samplers {
        let own = resource.slot.unwrap_or(0);
        let mut pairs = registers.sampled.iter().filter(|it| Some(it.0) == *id).peekable();
        if pairs.peek().is_none() {
            let pair = Resource::combined_sampler(own, Dimension::Texture2D, false);
            declared.extend(pair.map(|it| unused(Resource { name: resource.name.clone(), ..it })));
        }
        for ((_, pair), slot) in pairs.zip(std::iter::once(own).chain(spare.by_ref())) {
            declared.extend(pair.map(|id| used(id, slot)));
        }
    }
    declared
}
