//! Registers that follow from the declarations alone.
//!
//! FXC numbers the resources that a shader uses, so one without a `register()` moves from one permutation to the next.
//! For an engine's targets, every declared resource is numbered instead, in order of declaration:
//!
//! ```text
//! Texture2D bumps, paint;      FXC, where only `paint` is read:  paint t0
//!                              here, always:                     bumps t0, paint t1
//! ```

use ferrofx_base::RangeSet;
use ferrofx_ir::types::TypeTable;
use ferrofx_ir::{Count, Declared, RegisterClass, Resource, Shader};
use rustc_hash::FxHashMap;

use crate::slots::{Spaces, group_key};

/// The order of the buffer of an entry point's `uniform` parameters.
const PARAMETERS: u32 = 1;

/// Fills a bound shader's [`Interface::declared`](ferrofx_ir::Interface::declared) from all its source's resources.
pub fn number_declared(shader: &mut Shader, all: Vec<Resource>) {
    let types = &*shader.types;
    let key = |it: &Resource| (it.kind.class(), group_key(it, types), it.owner.position);
    let mut places: FxHashMap<_, _> = all.iter().map(key).zip(0..).collect();
    let mut declared =
        Vec::from_iter(all.into_iter().map(|resource| Declared { resource, id: None }));
    for id in shader.interface.bindings() {
        let resource = shader.interface.resources[id].clone();
        let place = places.remove(&key(&resource));
        let used = Declared { resource, id: Some(id) };
        match place {
            Some(place) => declared[place] = used,
            None => declared.push(used),
        }
    }
    declared.sort_by_key(|Declared { resource, .. }| (rank(resource, types), key(resource)));
    for class in RegisterClass::ALL {
        let members = declared.iter_mut().map(|it| &mut it.resource);
        number(members.filter(|it| it.kind.class() == Some(class)).collect(), types);
    }
    declared.sort_by_key(|Declared { resource, .. }| key(resource));
    shader.interface.declared = declared;
}

/// Those with a `register()` choose first. What belongs to one entry point, or has no end, comes last.
fn rank(resource: &Resource, types: &TypeTable) -> [bool; 4] {
    let (order, is_sampler) = group_key(resource, types);
    let is_implied_texture = is_sampler && resource.kind.class() == Some(RegisterClass::ReadOnly);
    let is_unbounded = resource.count == Count::Unbounded;
    [resource.reserved.is_none(), is_unbounded, order == PARAMETERS, is_implied_texture]
}

fn number(mut members: Vec<&mut Resource>, types: &TypeTable) {
    let mut spaces = Spaces::new(RangeSet::default());
    for parts in members.chunk_by_mut(|a, b| group_key(a, types) == group_key(b, types)) {
        let Resource { reserved, space, count, owner, .. } = *parts[0];
        // An unbounded array is one binding, so it keeps one register.
        let registers = if count == Count::Unbounded { 1 } else { u64::from(owner.registers) };
        let taken = spaces.of(space);
        let first = reserved.map_or_else(|| taken.gap_from(0, registers), u64::from);
        taken.take(first, first + registers);
        for part in parts {
            let slot = first + u64::from(part.owner.position);
            part.slot = Some(u32::try_from(slot).unwrap_or(u32::MAX));
        }
    }
}
