//! The parts of the interface that come with shader model 6 and with `[[vk::...]]`.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::{
    Count, Element, Interface, Op, Reservation, Resource, Shader, SystemValue, Traits,
};

/// A group has quads only if it takes gradients, since they need an extension in Vulkan.
pub(super) fn drop_unused_quads(shader: &mut Shader) {
    let is_gradient = |op: Op| op.is(Traits::CONVERGENT) && !op.is(Traits::EFFECT | Traits::PINNED);
    if !shader.bodies.iter().flat_map(|body| body.insts.iter()).any(|inst| is_gradient(inst.op)) {
        shader.interface.settings.derivative_group = None;
    }
}

/// With DXC's conventions for SPIR-V, the back end numbers the bindings, and resources may share a register.
pub(super) fn take_registers(interface: &mut Interface) {
    for resource in interface.resources.iter_mut().filter(|it| it.kind.class().is_some()) {
        resource.slot =
            Some(resource.reserved.unwrap_or(0).saturating_add(resource.owner.position));
    }
}

/// DXC's `-auto-binding-space`, before [`bind`](crate::bind): moves the resources that have neither a register nor a space.
pub fn move_to_space(shader: &mut Shader, space: u32) {
    let resources = shader.interface.resources.iter_mut();
    resources.filter(|it| it.reserved.is_none() && it.space == 0).for_each(|it| it.space = space);
}

/// DXC's `-flegacy-resource-reservation`, before [`bind`](crate::bind): each of `declared` keeps its registers, used or not.
pub fn reserve_registers(shader: &mut Shader, declared: &[Resource]) {
    let reservation = |it: &Resource| {
        let (first, is_unbounded) = (it.reserved?, it.count == Count::Unbounded);
        let end = if is_unbounded { u32::MAX } else { first.saturating_add(it.owner.registers) };
        Some(Reservation { class: it.kind.class()?, space: it.space, slots: first..end })
    };
    shader.interface.reservations.extend(declared.iter().filter_map(reservation));
}

/// In each direction, either every element has a `[[vk::location]]` of its own or none has one.
pub(super) fn check_locations(interface: &Interface) -> Result<(), Diagnostic> {
    [&interface.inputs, &interface.outputs, &interface.patch_constants]
        .into_iter()
        .filter(|elements| elements.iter().any(|it| it.vulkan.location.is_some()))
        .try_for_each(|elements| check_signature(elements))
}

fn check_signature(elements: &[Element]) -> Result<(), Diagnostic> {
    let has_location = |it: &&Element| {
        matches!(it.system, SystemValue::None | SystemValue::Target) && !it.vulkan.is_viewport_mask
    };
    let located: Vec<&Element> = elements.iter().filter(has_location).collect();
    if located.iter().all(|it| it.vulkan.location.is_none()) {
        return Ok(());
    }
    let place = |it: &Element| (it.vulkan.location, it.vulkan.index.unwrap_or(0), it.stream);
    for (at, element) in located.iter().enumerate() {
        let name = &element.name;
        let message = match element.vulkan.location {
            None => format!("`{name}` needs a `[[vk::location]]`, as those beside it have one"),
            Some(location) => match located[..at].iter().find(|it| place(it) == place(element)) {
                Some(other) => {
                    format!("`{name}` and `{}` are both at location {location}", other.name)
                }
                None => continue,
            },
        };
        return Err(Diagnostic::error(Code::ConflictingElements, element.span, message));
    }
    Ok(())
}
