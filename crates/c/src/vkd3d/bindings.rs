//! `vkd3d_shader_interface_info` as a binding map.

use ferrofx::spirv::{
    self, Binding, BindingMap, PushConstants, Register, RegisterClass, Shape, Slot,
};
use ferrofx::{Shader, Stage};

use super::abi::*;

fn register(class: RegisterClass, [space, index]: RegisterName) -> Register {
    Register { class, space, index }
}

fn class(kind: u32) -> Option<RegisterClass> {
    Some(match kind {
        descriptor_type::SRV => RegisterClass::Resource,
        descriptor_type::UAV => RegisterClass::Uav,
        descriptor_type::CBV => RegisterClass::Constants,
        descriptor_type::SAMPLER => RegisterClass::Sampler,
        _ => return None,
    })
}

fn slot(binding: DescriptorBinding) -> Slot {
    Slot { set: binding.set, binding: binding.binding }
}

fn shape(class: RegisterClass, flags: u32) -> Shape {
    match (class, flags & 3) {
        (RegisterClass::Resource | RegisterClass::Uav, 1) => Shape::Buffer,
        (RegisterClass::Resource | RegisterClass::Uav, 2) => Shape::Image,
        _ => Shape::Any,
    }
}

fn is_visible(visibility: u32, stage: Stage) -> bool {
    let own = match stage {
        Stage::Vertex => 1,
        Stage::Hull => 2,
        Stage::Domain => 3,
        Stage::Geometry => 4,
        Stage::Pixel => 5,
        _ => 1_000_000_000,
    };
    visibility == 0 || visibility == own
}

/// A run of registers, moved by entry `index` of `offsets` if that is not null.
unsafe fn run(
    first: Register,
    to: DescriptorBinding,
    offsets: *const DescriptorOffset,
    index: usize,
) -> Binding {
    let mut binding = Binding::new(first, slot(to));
    binding.count = to.count;
    if !offsets.is_null() {
        // SAFETY: a list of offsets that is not null has an entry for each binding, and `index` is
        // one's.
        let offset = unsafe { &*offsets.add(index) };
        binding.offset = offset.fixed;
        binding.dynamic_offset = (offset.dynamic_index != u32::MAX).then_some(offset.dynamic_index);
    }
    binding
}

pub unsafe fn map(info: &CompileInfo, shader: &Shader) -> BindingMap {
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    let interface = unsafe { info.find::<InterfaceInfo>() };
    let mut map = interface
        // SAFETY: both structures come from the caller's chain, with their arrays.
        .map(|it| unsafe { given(it, info.find(), shader.profile().stage) })
        .unwrap_or_default();
    if interface.is_none_or(|it| it.bindings.count == 0 && it.combined_samplers.count == 0) {
        map.bindings.extend(sequential(shader));
    }
    map
}

/// The caller's map, unless it binds nothing.
#[cfg(feature = "cross")]
pub unsafe fn given_map(info: &CompileInfo, shader: &Shader) -> Option<BindingMap> {
    // SAFETY: each link of the chain in `info` has the type that its tag names, with its arrays.
    let map = unsafe { given(info.find()?, info.find(), shader.profile().stage) };
    Some(map).filter(|map| *map != BindingMap::default())
}

unsafe fn given(
    interface: &InterfaceInfo,
    offsets: Option<&DescriptorOffsetInfo>,
    stage: Stage,
) -> BindingMap {
    let mut map = BindingMap::default();
    map.offset_table = offsets.map_or(0, |it| it.table_offset);
    let (binding_offsets, counter_offsets) =
        offsets.map(|it| (it.binding_offsets, it.counter_offsets)).unwrap_or_default();
    // SAFETY: the array is the caller's, and has its stated count.
    for (index, it) in unsafe { interface.bindings.items() }.iter().enumerate() {
        if let Some(class) = class(it.kind).filter(|_| is_visible(it.visibility, stage)) {
            let mut binding =
                // SAFETY: `index` counts the array that these offsets are parallel to.
                unsafe { run(register(class, it.register), it.binding, binding_offsets, index) };
            binding.shape = shape(class, it.flags);
            map.bindings.push(binding);
        }
    }
    // SAFETY: the array is the caller's, and has its stated count.
    for (index, it) in unsafe { interface.counters.items() }.iter().enumerate() {
        if is_visible(it.visibility, stage) {
            let first = register(RegisterClass::Counter, it.register);
            // SAFETY: `index` counts the array that these offsets are parallel to.
            let mut binding = unsafe { run(first, it.binding, counter_offsets, index) };
            binding.offset = binding.offset.wrapping_add(it.offset);
            map.bindings.push(binding);
        }
    }
    // SAFETY: the array is the caller's, and has its stated count.
    let combined = unsafe { interface.combined_samplers.items() }.iter();
    map.combined_samplers.extend(combined.filter(|it| is_visible(it.visibility, stage)).map(
        |it| spirv::CombinedSampler {
            texture: register(RegisterClass::Resource, it.resource),
            sampler:
                (it.sampler[1] != u32::MAX).then(|| register(RegisterClass::Sampler, it.sampler)),
            shape: shape(RegisterClass::Resource, it.flags),
            slot: slot(it.binding),
        },
    ));
    // SAFETY: the array is the caller's, and has its stated count.
    let pushed = unsafe { interface.push_constants.items() }.iter();
    map.push_constants.extend(pushed.filter(|it| is_visible(it.visibility, stage)).map(|it| {
        PushConstants {
            register: register(RegisterClass::Constants, it.register),
            offset: it.offset,
            size: it.size,
        }
    }));
    map
}

/// The resources that the caller binds. It gives the state of bump mapping as parameters.
pub fn bound(shader: &Shader) -> impl Iterator<Item = ferrofx::scan::Resource> {
    shader.resources().into_iter().filter(|it| !it.is_bump_state)
}

/// The interface's default: set 0, and a binding for each descriptor and counter in order.
fn sequential(shader: &Shader) -> impl Iterator<Item = Binding> {
    let runs = bound(shader).flat_map(|it| {
        let counter = Register { class: RegisterClass::Counter, ..it.register };
        let registers = [it.register].into_iter().chain(it.has_counter.then_some(counter));
        registers.map(move |register| (register, it.count.unwrap_or(u32::MAX)))
    });
    runs.zip(0..).map(|((first, count), number)| {
        let mut binding = Binding::new(first, Slot { set: 0, binding: number });
        binding.count = count;
        binding
    })
}
