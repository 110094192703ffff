//! The resources of a library: those that any of its functions uses, each a variable of the module.

use std::sync::Arc;

use ferrofx_base::{Diagnostic, IdVec};
use ferrofx_bitcode::Module;
use ferrofx_d3d::dxil::{self, Description};
use ferrofx_ir::{
    Interface, Library, Origin, Resource, ResourceId, ResourceKind, Shader, Usage, VulkanPlace,
};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::resources::Resources;

/// Fills in the description's resources. Gives the records of each definition's own.
pub(super) fn merge(
    library: &Library,
    options: &Options,
    description: &mut Description,
    module: &mut Module,
) -> Result<Vec<Resources>, Diagnostic> {
    let (mut all, mut places) = (IdVec::<ResourceId, Resource>::default(), FxHashMap::default());
    let mut place_of = |resource: &Resource, is_parameter: bool| {
        let class = resource.kind.class().filter(|_| resource.usage.contains(Usage::USED))?;
        let key = (
            class,
            resource.owner.order,
            resource.owner.position,
            resource.span.start,
            resource.name.clone(),
        );
        let place = *places.entry(key).or_insert_with(|| all.push(resource.clone()));
        add_usage(&mut all[place], resource);
        if is_parameter {
            // Like a view of a heap, it has properties but no binding.
            all[place].vulkan.get_or_insert_default().place = VulkanPlace::Heap;
        }
        Some(place)
    };
    let tables = library.definitions.iter().map(|definition| {
        let Interface { resources, links, .. } = &definition.shader.interface;
        let is_parameter =
            |id| links.iter().flat_map(|links| &links.passed_resources).any(|it| it.0 == id);
        resources.enumerate().map(|(id, resource)| place_of(resource, is_parameter(id))).collect()
    });
    let tables: Vec<Vec<Option<ResourceId>>> = tables.collect();
    number(&mut all);

    let (profile, flags, types) = (library.profile, library.flags, Arc::clone(&library.types));
    let interface = Interface { resources: all, ..Interface::default() };
    let whole =
        Shader { profile, flags, origin: Origin::Hlsl, interface, bodies: Vec::new(), types };
    let mut merged = Resources::new(&whole)?;
    merged.describe(&whole, true, description);
    description.auto_binding_space = options.auto_binding_space;
    options.auto_binding_space.map_or(Ok(()), |space| description.assign_registers(space))?;
    description.declare_resources(module);
    merged.take_globals(description);
    Ok(tables.iter().map(|table| merged.select(table)).collect())
}

fn add_usage(merged: &mut Resource, resource: &Resource) {
    merged.usage |= resource.usage;
    if let (ResourceKind::ConstantBuffer(all) | ResourceKind::TextureBuffer(all), Some(own)) =
        (&mut merged.kind, resource.kind.constants())
    {
        all.variables.iter_mut().zip(&own.variables).for_each(|(all, own)| all.used |= own.used);
    }
}

/// Gives range ids in the order of declaration, and only the registers that the source gives.
fn number(resources: &mut IdVec<ResourceId, Resource>) {
    let mut order: Vec<_> = resources.ids().filter(|&id| !resources[id].is_heap()).collect();
    order.sort_by_key(|&id| {
        let Resource { kind, owner, .. } = &resources[id];
        (matches!(kind, ResourceKind::TextureBuffer(_)), owner.order, owner.position)
    });
    let mut counts = FxHashMap::default();
    for id in order {
        let resource = &mut resources[id];
        let count = counts.entry(resource.kind.class()).or_insert(0);
        resource.range = std::mem::replace(count, *count + 1);
        let slot = resource.reserved.map(|first| first.saturating_add(resource.owner.position));
        resource.slot = Some(slot.unwrap_or(dxil::Resource::UNBOUND));
        if slot.is_none()
            && resource.space == 0
            && !resource.owner.is_placed
            && !resource.is_implicit()
        {
            resource.space = dxil::Resource::UNBOUND;
        }
    }
}
