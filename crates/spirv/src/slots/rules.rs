//! The rules that turn a register into a slot.

use ferrofx_base::{Diagnostic, Stage};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{Count, Resource, ResourceKind, View};

use super::sdl::Sdl;
use super::{Entry, vulkan};
use crate::{Api, Options, Preset, RegisterClass as Class, Selector, Slot, Table};

/// The default scheme of a descriptor set has a binding for each register class in turn.
const CLASSES: u32 = 5;

/// Where each class begins in the small tables, and how many of its registers have room there.
#[rustfmt::skip]
const RANGES: [(Table, Class, u32, u32); 11] = [
    (Table::UniformBlock, Class::Constants, 0,  14),
    (Table::StorageBlock, Class::Resource,  0,  8),
    (Table::StorageBlock, Class::Uav,       8,  8),
    (Table::TextureUnit,  Class::Resource,  0,  32),
    (Table::ImageUnit,    Class::Uav,       0,  8),
    (Table::Buffer,       Class::Constants, 0,  8),
    (Table::Buffer,       Class::Uav,       8,  8),
    (Table::Buffer,       Class::Resource,  16, 8),
    (Table::Texture,      Class::Resource,  0,  24),
    (Table::Texture,      Class::Uav,       24, 8),
    (Table::Sampler,      Class::Sampler,   0,  16),
];

/// For WebGPU, where each class begins and how many registers it has room for, in the order of [`Class`].
const WEBGPU_RANGES: [(u32, u32); 5] = [(0, 100), (100, 200), (300, 50), (350, 75), (425, 75)];
const WEBGPU_PIXEL_STAGE: u32 = 500;

pub(crate) const METAL_SAMPLERS: u32 = 16;

pub(super) struct Rules<'a> {
    options: &'a Options,
    stage: Stage,
    preset: Option<Preset>,
    sdl: Option<Sdl>,
    heap_set: u32,
}

/// Whether it is a buffer without a format.
pub(super) fn is_storage_buffer(resource: &Resource) -> bool {
    matches!(resource.kind.view(), Some(View::Raw | View::Structured { .. }))
}

pub(super) fn is_texture(resource: &Resource) -> bool {
    matches!(resource.kind.view(), Some(View::Typed { dimension, .. }) if dimension != Dimension::Buffer)
}

/// `class` tells a UAV from its counter.
pub(crate) fn table_of(api: Api, resource: &Resource, class: Class) -> Table {
    let is_storage = class == Class::Counter || is_storage_buffer(resource);
    match (api, class) {
        (Api::Vulkan | Api::WebGpu, _) => Table::Set,
        // Metal takes an unbounded array in an argument buffer.
        (Api::Metal, _) if is_storage || resource.count == Count::Unbounded => Table::Buffer,
        (_, Class::Sampler) => Table::Sampler,
        (Api::Metal, Class::Constants) => Table::Buffer,
        (Api::Metal, _) => Table::Texture,
        (Api::OpenGl, _) if is_storage => Table::StorageBlock,
        (Api::OpenGl, Class::Constants) => Table::UniformBlock,
        (Api::OpenGl, Class::Uav) => Table::ImageUnit,
        (Api::OpenGl, _) => Table::TextureUnit,
    }
}

impl<'a> Rules<'a> {
    pub fn new(options: &'a Options, stage: Stage, entries: &[Entry<'_>]) -> Self {
        let preset = options.preset();
        let sdl = (preset == Some(Preset::Sdl)).then(|| Sdl::new(stage, entries));
        Rules { options, stage, preset, sdl, heap_set: vulkan::heap_set(entries) }
    }

    fn selects(&self, selector: &Selector, entry: &Entry<'_>) -> bool {
        selector.fits(self.stage, &entry.name, entry.register)
    }

    pub fn is_pushed(&self, entry: &Entry<'_>) -> bool {
        let selector = self.options.layout.push_constants.as_ref();
        let is_marked = entry.resource.vulkan_place() == ferrofx_ir::VulkanPlace::PushConstants;
        self.options.api == Api::Vulkan
            && (is_marked || selector.is_some_and(|it| self.selects(it, entry)))
    }

    /// `None` for an entry that must take a free index.
    pub fn slot(&self, entry: &Entry<'_>) -> Result<Option<Slot>, Diagnostic> {
        let layout = &self.options.layout;
        if let Some(slot) = vulkan::given_slot(entry) {
            return Ok(slot);
        }
        if let Some(&(_, slot)) = layout.explicit.iter().rfind(|it| self.selects(&it.0, entry)) {
            let set = if entry.table == Table::Set { slot.set } else { 0 };
            return Ok(Some(Slot { set, ..slot }));
        }
        if let Some(slot) = vulkan::heap_slot(entry, self.heap_set) {
            return Ok(Some(slot));
        }
        let moves_only_heaps = layout.explicit.iter().all(|it| vulkan::is_heap(&it.0));
        if layout.is_all_explicit() && !moves_only_heaps && has_own_slot(entry, self.options) {
            return Err(entry.refusal("has no binding").with_help(
                "where one resource has an explicit binding, each needs one, or a shift or preset",
            ));
        }
        let Some((set, index)) = self.by_register(entry)? else { return Ok(None) };
        let binding = u32::try_from(index + u64::from(self.options.first_binding));
        let binding = binding.map_err(|_| entry.refusal("gets a binding past 32 bits"))?;
        Ok(Some(Slot { set, binding }))
    }

    /// The set, and the index in it.
    fn by_register(&self, entry: &Entry<'_>) -> Result<Option<(u32, u64)>, Diagnostic> {
        let (register, shifts) = (entry.register, &self.options.layout.shifts);
        let (class, index) = (register.class, u64::from(register.index));
        let shift = shifts.iter().rfind(|it| it.fits(self.stage, register));
        let set = match &self.sdl {
            _ if entry.table != Table::Set => 0,
            Some(sdl) => sdl.set(class),
            None => register.space,
        };
        let is_by_stage = self.preset.is_some() || shift.is_some_and(|it| it.stage.is_some());
        let index = match (shift, &self.sdl) {
            _ if entry.is_repeat && !is_by_stage => None,
            (Some(shift), _) => Some(index + u64::from(shift.by)),
            (None, Some(sdl)) => Some(sdl.index(entry)?),
            _ if self.preset == Some(Preset::WebGpu) => Some(self.for_webgpu(entry)?),
            _ if entry.table != Table::Set => in_small_table(entry).map(u64::from),
            _ if shifts.is_empty() => Some(index * u64::from(CLASSES) + class as u64),
            _ => (class != Class::Counter).then_some(index),
        };
        Ok(index.map(|index| (set, index)))
    }

    fn for_webgpu(&self, entry: &Entry<'_>) -> Result<u64, Diagnostic> {
        let (first, room) = WEBGPU_RANGES[entry.register.class as usize];
        if entry.register.index >= room {
            return Err(entry
                .refusal(format_args!("is past the {room} such registers of the WebGPU preset")));
        }
        let stage = if self.stage == Stage::Pixel { WEBGPU_PIXEL_STAGE } else { 0 };
        Ok((stage + first + entry.register.index).into())
    }

    /// Refuses a resource in use whose slot the API does not have.
    pub fn check(&self, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
        for entry in entries.iter().filter(|it| it.id.is_some() && has_own_slot(it, self.options)) {
            if let Some((api, limit)) = passed_limit(entry, self.options.api) {
                let place = describe(entry);
                return Err(
                    entry.refusal(format_args!("is at {place}, and {api} has only {limit}"))
                );
            }
        }
        self.sdl.as_ref().map_or(Ok(()), |sdl| sdl.check(entries))
    }
}

fn in_small_table(entry: &Entry<'_>) -> Option<u32> {
    let register = entry.register;
    let &(.., first, room) =
        RANGES.iter().find(|it| (it.0, it.1) == (entry.table, register.class))?;
    let fits = register.space == 0 && register.index.saturating_add(entry.length()) <= room;
    fits.then(|| first + register.index)
}

/// The index that an entry has by default, or else its register's number where that leaves the usual ones free.
pub(super) fn own_index(entry: &Entry<'_>) -> Option<u32> {
    let room = match entry.table {
        Table::Texture => 32..96,
        Table::Buffer => 8..14,
        _ => 0..0,
    };
    in_small_table(entry).or(Some(entry.register.index).filter(|index| room.contains(index)))
}

/// The API's name and the length of the table, if the entry's slot is past its end.
pub(super) fn passed_limit(entry: &Entry<'_>, api: Api) -> Option<(&'static str, u32)> {
    let (name, limit) = match (api, entry.table) {
        (Api::Metal, Table::Buffer) => ("Metal", 31),
        (Api::Metal, Table::Texture) => ("Metal", 128),
        (Api::Metal, Table::Sampler) => ("Metal", METAL_SAMPLERS),
        (Api::WebGpu, _) => ("WebGPU", 1000),
        _ => return None,
    };
    (entry.slot?.binding.saturating_add(entry.length()) > limit).then_some((name, limit))
}

/// A sampler that is joined to its textures has none.
pub(super) fn has_own_slot(entry: &Entry<'_>, options: &Options) -> bool {
    let is_joined = options.api == Api::OpenGl || options.combines_samplers();
    entry.register.class != Class::Sampler || !is_joined
}

/// In Vulkan, one combined descriptor can serve a texture and a sampler.
pub(super) fn can_share(one: &Entry<'_>, other: &Entry<'_>, options: &Options) -> bool {
    let joins = |texture: &Entry<'_>, sampler: &Entry<'_>| {
        texture.register.class == Class::Resource
            && is_texture(texture.resource)
            && matches!(sampler.resource.kind, ResourceKind::Sampler { .. })
    };
    let are_aliases = vulkan::may_alias(one) && vulkan::may_alias(other);
    options.api == Api::Vulkan && (joins(one, other) || joins(other, one) || are_aliases)
}

pub(super) fn describe(entry: &Entry<'_>) -> String {
    let Slot { set, binding } = entry.slot.unwrap_or(Slot { set: 0, binding: 0 });
    match entry.table {
        Table::Set => format!("binding {binding} of set {set}"),
        table => format!("{} {binding}", table.name()),
    }
}
