//! The part of the interface that follows from live code: what is used, and where it is bound.
//!
//! It runs once, after dead code is gone, and every back end reads its results.

mod gradients;
mod limits;
mod linkage;
mod phases;
mod ports;
mod samplers;
mod slots;
mod usage;

use ferrofx_base::{Diagnostic, Stage};
use ferrofx_ir::types::{Type, UavType};
use ferrofx_ir::{Count, Origin, ResourceKind, Shader, UavFlags, Usage};

/// Each body's `live` must be up to date. Lifted bytecode keeps its slots, and shader models 1 to 3 get none.
pub fn bind(shader: &mut Shader) -> Result<(), Diagnostic> {
    usage::mark(shader);
    if shader.origin == Origin::Bytecode {
        return Ok(());
    } else if shader.profile.is_d3d9() {
        return samplers::check(shader);
    }
    mark_counters(shader);
    linkage::assign(shader)?;
    limits::check(&shader.interface, shader.profile)?;
    ports::check(shader)?;
    samplers::check(shader)?;
    if shader.profile.stage == Stage::Pixel {
        gradients::check(shader)?;
    } else if shader.profile.stage == Stage::Hull && !shader.profile.at_least(5, 1) {
        shader.interface.buffer_order = phases::buffer_order(shader);
    }
    slots::assign(shader)
}

/// An `RWStructuredBuffer` has a counter only if live code uses it. FXC marks no array as having them.
fn mark_counters(shader: &mut Shader) {
    for resource in shader.interface.resources.iter_mut() {
        if resource.usage.contains(Usage::COUNTER)
            && resource.count == Count::One
            && let ResourceKind::Uav { flags, .. } = &mut resource.kind
            && let Some(Type::Uav { view: UavType::Structured(_), .. }) =
                resource.ty.map(|ty| shader.types.get(ty))
        {
            *flags |= UavFlags::ORDER_PRESERVING_COUNTER;
        }
    }
}
