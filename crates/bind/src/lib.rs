//! The part of the interface that follows from live code: what is used, and where it is bound.
//!
//! Uses `ir`, and `d3d` for the names of Direct3D 9's registers. [`bind`] runs once, after `opt` has removed dead
//! code, for every shader model. It writes its results into the shader's interface, where every back end reads them,
//! so all the targets of one source agree on its registers. The registers are those that FXC would choose.
//!
//! From shader model 4 on, each resource gets a slot. Shader models 1 to 3 have register sets instead: see [`sm1`].

mod declared;
mod gradients;
mod library;
mod limits;
mod linkage;
mod model6;
mod pair;
mod phases;
mod samplers;
mod signatures;
mod slots;
pub mod sm1;
mod usage;

use ferrofx_base::{Diagnostic, Features, Stage};
use ferrofx_ir::types::{Type, UavType};
use ferrofx_ir::{Count, Origin, Resource, ResourceKind, Shader, UavFlags, Usage};

pub use self::library::LibrarySlots;
pub use self::linkage::{describe as describe_linkage, read_slots_from_buffer};
pub use self::model6::{move_to_space, reserve_registers};
pub use self::pair::{check_registers, link};

/// Each body's `live` must be up to date. Lifted bytecode keeps its slots.
pub fn bind(shader: &mut Shader) -> Result<(), Diagnostic> {
    usage::mark(shader);
    // A texture shader's registers are those of an effect's expression, which its back end gives out.
    if shader.origin == Origin::Bytecode || shader.profile.stage == Stage::Texture {
        return Ok(());
    } else if shader.profile.has(Features::REGISTER_SETS) {
        samplers::check(shader)?;
        return sm1::assign(shader);
    }
    mark_counters(shader);
    linkage::assign(shader)?;
    limits::check(&shader.interface, shader.profile)?;
    model6::check_locations(&shader.interface)?;
    if shader.profile.has(Features::DXIL) {
        // The rest are rules of FXC and of its bytecode.
        model6::drop_unused_quads(shader);
        if shader.interface.links.is_some() {
            // A library leaves the registers that its source does not give to whoever links it.
            return Ok(());
        } else if shader.types.dxc_spirv.is_some() {
            model6::take_registers(&mut shader.interface);
            return Ok(());
        }
        return slots::assign(shader);
    }
    signatures::check(shader)?;
    samplers::check(shader)?;
    if shader.profile.stage == Stage::Pixel && !shader.interface.is_function() {
        gradients::check(shader)?;
    } else if shader.profile.stage == Stage::Hull
        && !shader.profile.has(Features::DESCRIPTOR_RANGES)
    {
        shader.interface.buffer_order = phases::buffer_order(shader);
    }
    slots::assign(shader)
}

/// A bound shader as the targets other than Direct3D take it, with every resource in a slot.
/// `declared` has all the resources of its source.
pub fn portable(mut shader: Shader, declared: Vec<Resource>) -> Result<Shader, Diagnostic> {
    read_slots_from_buffer(&mut shader)?;
    declared::number_declared(&mut shader, declared);
    if shader.profile.has(Features::REGISTER_SETS) { sm1::portable(&shader) } else { Ok(shader) }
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
