//! The set and binding of each resource, as DXC gives them.
//!
//! Every declared resource takes part, in use or not, in three rounds: those with a `[[vk::binding]]`, those with a
//! register, and then the rest in order of declaration, each at the lowest binding that is still free in its set. Two
//! resources may be given one binding. The descriptor heaps come last.

use ferrofx_base::{Code, Diagnostic, RangeSet};
use ferrofx_ir::{Count, Declared, Resource, ResourceKind, Shader, Usage, View, VulkanPlace};
use rustc_hash::FxHashMap;

use super::DxcOptions;
use crate::slots::{Slots, count_of, register_of};
use crate::{DeclaredSlot, Register, RegisterClass, Slot, Table};

/// The resources of one declaration, which get consecutive bindings; or the counter of one buffer.
struct Group<'a> {
    parts: &'a [&'a Declared],
    is_counter: bool,
    slot: Option<Slot>,
}

struct Binder<'a> {
    options: &'a DxcOptions,
    taken: FxHashMap<u32, RangeSet>,
    /// An array takes a binding for each element. DXC does so for all arrays once it has a struct to take apart.
    counts_elements: bool,
}

pub(super) fn assign(shader: &Shader, options: &DxcOptions) -> Result<Slots, Diagnostic> {
    let has_binding = |it: &&Declared| {
        !matches!(
            it.resource.vulkan_place(),
            VulkanPlace::PushConstants | VulkanPlace::ShaderRecord
        )
    };
    let mut all = Vec::from_iter(shader.interface.declared.iter().filter(has_binding));
    let key = |it: &Declared| (order(&it.resource), std::cmp::Reverse(it.resource.owner.order));
    all.sort_by_key(|it| (key(it), it.resource.owner.position));
    // The releases of DXC that have heaps are also those that give no binding to a counter that nothing uses.
    let is_current = shader.types.dxc_spirv.is_some_and(|it| it.is_current)
        || all.iter().any(|it| it.resource.is_heap());
    let mut groups = Vec::with_capacity(all.len());
    for parts in all.chunk_by(|a, b| key(a) == key(b)) {
        groups.push(Group { parts, is_counter: false, slot: None });
        for part in parts.chunks(1).filter(|it| has_counter(&it[0].resource, is_current)) {
            groups.push(Group { parts: part, is_counter: true, slot: None });
        }
    }
    let counts_elements =
        options.lowering.flattens_arrays || all.iter().any(|it| it.resource.name.contains('.'));
    let mut binder = Binder { options, taken: FxHashMap::default(), counts_elements };
    if options.registers.is_empty() {
        binder.place(&mut groups);
    } else {
        groups.iter_mut().try_for_each(|group| binder.look_up(group))?;
    }
    let mut slots = Slots::default();
    for group in &groups {
        let Some(first) = group.slot else { continue };
        for Declared { resource, id } in group.parts {
            let Some(mut register) = register_of(resource) else { continue };
            let (mut name, mut slot) = (resource.name.to_string(), first);
            if group.is_counter {
                (name, register.class) = (format!("counter.var.{name}"), RegisterClass::Counter);
            } else {
                slot.binding = slot.binding.saturating_add(resource.owner.position);
            }
            let count = count_of(resource);
            slots.add(*id, DeclaredSlot { name, register, count, slot, table: Table::Set });
        }
    }
    Ok(slots)
}

/// `$Globals` stands where its first member does, and a `cbuffer` after the resources in it.
fn order(resource: &Resource) -> u32 {
    let variables = resource.kind.constants().map_or(&[][..], |it| &it.variables);
    match variables.first() {
        Some(first) if is_globals(resource) => first.order - 1,
        _ if resource.ty.is_some() => resource.owner.order,
        _ => {
            let members = resource.vulkan.as_ref().map_or(0, |it| it.members.len());
            resource.owner.order + 2 * members as u32
        }
    }
}

fn is_globals(resource: &Resource) -> bool {
    resource.is_implicit()
}

fn has_counter(resource: &Resource, only_if_used: bool) -> bool {
    resource.usage.contains(Usage::COUNTER)
        || !only_if_used
            && matches!(resource.kind, ResourceKind::Uav { view: View::Structured { .. }, .. })
}

impl Group<'_> {
    fn resource(&self) -> &Resource {
        &self.parts[0].resource
    }

    fn set(&self) -> u32 {
        match self.resource().vulkan_place() {
            VulkanPlace::Binding { set, .. } => set,
            _ => self.resource().space,
        }
    }

    /// A sampler that is combined with a texture moves with it.
    fn class(&self) -> RegisterClass {
        let resource = self.resource();
        match register_of(resource).map(|it| it.class) {
            _ if resource.vulkan.as_ref().is_some_and(|it| it.is_combined) => {
                RegisterClass::Resource
            }
            class => class.unwrap_or(RegisterClass::Constants),
        }
    }

    fn given_binding(&self) -> Option<u32> {
        let vulkan = self.resource().vulkan.as_ref()?;
        match vulkan.place {
            _ if self.is_counter => vulkan.counter_binding,
            VulkanPlace::Binding { binding, .. } => Some(binding),
            _ => None,
        }
    }

    /// Which of the three heaps it is in.
    fn heap(&self) -> Option<usize> {
        self.resource().is_heap().then(|| match self.class() {
            _ if self.is_counter => 2,
            RegisterClass::Sampler => 1,
            _ => 0,
        })
    }
}

impl Binder<'_> {
    fn heaps(&self) -> [Option<Slot>; 3] {
        [self.options.resource_heap, self.options.sampler_heap, self.options.counter_heap]
    }

    fn place(&mut self, groups: &mut [Group<'_>]) {
        let mut heaps = self.heaps();
        heaps.into_iter().flatten().for_each(|slot| _ = self.take(slot, 1));
        for group in groups.iter_mut().filter(|it| it.heap().is_none()) {
            let by_register = group.resource().reserved.filter(|_| !group.is_counter);
            let shifted = by_register.map(|index| index.wrapping_add(self.shift(group)));
            group.slot = (group.given_binding().or(shifted))
                .map(|binding| self.take(Slot { set: group.set(), binding }, self.length(group)));
        }
        for group in groups.iter_mut().filter(|it| it.slot.is_none() && it.heap().is_none()) {
            let first = if self.options.shifts_automatic_bindings { self.shift(group) } else { 0 };
            group.slot =
                Some(match self.options.globals.filter(|_| is_globals(group.resource())) {
                    Some(Slot { set, binding }) => {
                        Slot { set, binding: binding.wrapping_add(first) }
                    }
                    None => self.take_free(group.set(), first, self.length(group)),
                });
        }
        for (heap, slot) in heaps.iter_mut().enumerate() {
            for group in groups.iter_mut().filter(|it| it.heap() == Some(heap)) {
                let set = self.options.lowering.default_space;
                group.slot = Some(*slot.get_or_insert_with(|| self.take_free(set, 0, 1)));
            }
        }
    }

    /// With `-fvk-bind-register`.
    fn look_up(&self, group: &mut Group<'_>) -> Result<(), Diagnostic> {
        let resource = group.resource();
        let (slot, wanted) = match (group.heap(), resource.reserved) {
            (Some(heap), _) => {
                let flags =
                    ["-fvk-bind-resource-heap", "-fvk-bind-sampler-heap", "-fvk-bind-counter-heap"];
                (self.heaps()[heap], flags[heap])
            }
            _ if group.is_counter && !resource.usage.contains(Usage::COUNTER) => return Ok(()),
            _ if group.is_counter => {
                let buffer = self.listed(resource).map(|slot| slot.set);
                let slot =
                    buffer.zip(group.given_binding()).map(|(set, binding)| Slot { set, binding });
                (slot, "a `[[vk::counter_binding]]`")
            }
            _ if is_globals(resource) => (self.options.globals, "-fvk-bind-globals"),
            (None, Some(_)) => (self.listed(resource), "a -fvk-bind-register of its own"),
            (None, None) => (None, "a `register()`"),
        };
        let message = || format!("with -fvk-bind-register, `{}` needs {wanted}", resource.name);
        let slot =
            slot.ok_or_else(|| Diagnostic::error(Code::BadOptions, resource.span, message()))?;
        group.slot = Some(slot);
        Ok(())
    }

    fn listed(&self, resource: &Resource) -> Option<Slot> {
        let register = Register { index: resource.reserved?, ..register_of(resource)? };
        self.options.registers.iter().rfind(|it| it.0 == register).map(|it| it.1)
    }

    fn shift(&self, group: &Group<'_>) -> u32 {
        let class = group.class();
        let of =
            |space| self.options.shifts.iter().rfind(|it| (it.class, it.space) == (class, space));
        of(Some(group.set())).or_else(|| of(None)).map_or(0, |it| it.amount)
    }

    fn length(&self, group: &Group<'_>) -> u32 {
        let resource = group.resource();
        let is_single = group.is_counter || resource.count == Count::Unbounded;
        if self.counts_elements && !is_single { resource.owner.registers } else { 1 }
    }

    fn take(&mut self, slot: Slot, length: u32) -> Slot {
        let first = u64::from(slot.binding);
        self.taken.entry(slot.set).or_default().take(first, first + u64::from(length));
        slot
    }

    fn take_free(&mut self, set: u32, from: u32, length: u32) -> Slot {
        let first = self.taken.entry(set).or_default().gap_from(from.into(), length.into());
        self.take(Slot { set, binding: u32::try_from(first).unwrap_or(u32::MAX) }, length)
    }
}
