//! The slots that `[[vk::binding]]` gives, and those of the descriptor heaps. Only descriptor sets have either.

use ferrofx_ir::VulkanPlace;

use super::Entry;
use crate::{RegisterClass, Selected, Selector, Slot, Table};

/// `Some(None)` for a counter that must take a free binding in its buffer's set.
pub(super) fn given_slot(entry: &Entry<'_>) -> Option<Option<Slot>> {
    let vulkan = entry.resource.vulkan.as_ref().filter(|_| entry.table == Table::Set)?;
    let set = set_of(entry);
    match (entry.register.class == RegisterClass::Counter, vulkan.place) {
        (true, _) if let Some(binding) = vulkan.counter_binding => {
            Some(Some(Slot { set, binding }))
        }
        (is_counter, VulkanPlace::Binding { binding, .. }) => {
            Some((!is_counter).then_some(Slot { set, binding }))
        }
        _ => None,
    }
}

pub(super) fn set_of(entry: &Entry<'_>) -> u32 {
    match entry.resource.vulkan_place() {
        VulkanPlace::Binding { set, .. } => set,
        _ => entry.register.space,
    }
}

/// The source may put several views of one descriptor at one binding.
pub(super) fn may_alias(entry: &Entry<'_>) -> bool {
    entry.resource.vulkan_place() != VulkanPlace::Register
}

/// The first set after all those that the source declares anything in.
pub(super) fn heap_set(entries: &[Entry<'_>]) -> u32 {
    let others = entries.iter().filter(|it| !it.resource.is_heap());
    others.map(|it| set_of(it).saturating_add(1)).max().unwrap_or(0).max(1)
}

pub(super) fn heap_slot(entry: &Entry<'_>, set: u32) -> Option<Slot> {
    let binding = match entry.register.class {
        RegisterClass::Sampler => 1,
        RegisterClass::Counter => 2,
        _ => 0,
    };
    (entry.table == Table::Set && entry.resource.is_heap()).then_some(Slot { set, binding })
}

pub(super) fn is_heap(selector: &Selector) -> bool {
    matches!(&selector.resource, Selected::Name(name) if name.contains("DescriptorHeap"))
}

/// A resource without a `register()` leaves a slot that an attribute gives to another, and waits for a free one.
pub(super) fn make_way(entries: &mut [Entry<'_>], waiting: &mut Vec<usize>) {
    let given = Vec::from_iter(entries.iter().filter_map(|entry| given_slot(entry).flatten()));
    for (at, entry) in entries.iter_mut().enumerate().filter(|_| !given.is_empty()) {
        let is_free = entry.resource.reserved.is_none() && given_slot(entry).is_none();
        if is_free && entry.slot.take_if(|slot| given.contains(slot)).is_some() {
            waiting.push(at);
        }
    }
}
