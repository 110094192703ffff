//! The bindings of SDL's GPU API, as `SDL_CreateGPUShader` and `SDL_CreateGPUComputePipeline` describe them.
//!
//! SDL's Direct3D back end needs the registers in SDL's order: sampled textures, then other textures, then storage
//! buffers. So a binding is the register's number, and only the set follows from the stage. Metal has one table for
//! all buffers and one for all textures, so there each kind comes after the registers that the kinds before it declare.

use ferrofx_base::{Diagnostic, Stage};
use ferrofx_ir::{Count, ResourceKind};

use super::Entry;
use super::rules::{is_storage_buffer, is_texture};
use crate::{RegisterClass as Class, Table};

pub(super) struct Sdl {
    stage: Stage,
    uniform_buffers: u32,
    read_only: Split,
    writable: Split,
}

/// How many registers of a class are textures, and how many buffers follow them.
#[derive(Default)]
struct Split {
    textures: u32,
    buffers: u32,
}

impl Sdl {
    pub fn new(stage: Stage, entries: &[Entry<'_>]) -> Sdl {
        let mut sdl = Sdl {
            stage,
            uniform_buffers: 0,
            read_only: Split::default(),
            writable: Split::default(),
        };
        // A source that was written for SDL has the resources of each stage in the spaces of its sets.
        let has_spaces = entries.iter().any(|it| it.register.space != 0);
        let of_class = |class: Class| {
            let space = if has_spaces { sdl.set(class) } else { 0 };
            entries
                .iter()
                .filter(move |it| (it.register.class, it.register.space) == (class, space))
        };
        let end = |entry: &Entry<'_>| entry.register.index.saturating_add(1);
        let split = |class| {
            let buffers = of_class(class).filter(|it| is_storage_buffer(it.resource));
            let all = of_class(class).map(end).max().unwrap_or(0);
            let textures = buffers.clone().map(|it| it.register.index).min().unwrap_or(all);
            Split { textures, buffers: buffers.map(end).max().map_or(0, |end| end - textures) }
        };
        let uniform_buffers = of_class(Class::Constants).map(end).max().unwrap_or(0);
        (sdl.uniform_buffers, sdl.read_only, sdl.writable) =
            (uniform_buffers, split(Class::Resource), split(Class::Uav));
        sdl
    }

    pub fn set(&self, class: Class) -> u32 {
        match (self.stage, class) {
            (Stage::Compute, Class::Constants) => 2,
            (Stage::Compute, Class::Uav | Class::Counter) => 1,
            (Stage::Pixel, class) => 2 + u32::from(class == Class::Constants),
            (_, class) => u32::from(class == Class::Constants),
        }
    }

    pub fn index(&self, entry: &Entry<'_>) -> Result<u64, Diagnostic> {
        let (resource, class) = (entry.resource, entry.register.class);
        let is_view = resource.kind.view().is_some()
            || matches!(resource.kind, ResourceKind::TextureBuffer(_));
        let lacks = match class {
            _ if !matches!(self.stage, Stage::Vertex | Stage::Pixel | Stage::Compute) => {
                "this stage"
            }
            _ if resource.count != Count::One => "arrays of descriptors",
            Class::Counter => "counters",
            Class::Uav if self.stage != Stage::Compute => "UAVs outside compute shaders",
            _ if is_view && !is_texture(resource) && !is_storage_buffer(resource) => {
                "typed buffers"
            }
            _ => return self.supported_index(entry),
        };
        Err(entry.refusal(format_args!("cannot be bound in SDL, which lacks {lacks}")))
    }

    fn supported_index(&self, entry: &Entry<'_>) -> Result<u64, Diagnostic> {
        let (index, class) = (entry.register.index, entry.register.class);
        let (before, first) = match (entry.table, class) {
            (Table::Buffer, Class::Resource) => {
                ([self.uniform_buffers, 0], self.read_only.textures)
            }
            (Table::Buffer, Class::Uav) => {
                ([self.uniform_buffers, self.read_only.buffers], self.writable.textures)
            }
            (Table::Texture, Class::Uav) => ([self.read_only.textures, 0], 0),
            _ => ([0; 2], 0),
        };
        let index = index.checked_sub(first);
        let index = index
            .ok_or_else(|| entry.refusal(format_args!("must be in space{}", self.set(class))))?;
        Ok(before.into_iter().chain([index]).map(u64::from).sum())
    }

    pub fn check(&self, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
        for class in [Class::Resource, Class::Uav] {
            let used = entries.iter().filter(|it| it.id.is_some() && it.register.class == class);
            let by_register = |it: &&Entry<'_>| it.register.index;
            let texture = used.clone().filter(|it| is_texture(it.resource)).max_by_key(by_register);
            let buffer = used.filter(|it| is_storage_buffer(it.resource)).min_by_key(by_register);
            if let Some((texture, buffer)) = texture.zip(buffer)
                && buffer.register.index < texture.register.index
            {
                let name = &texture.name;
                return Err(buffer
                    .refusal(format_args!("comes before the texture `{name}`"))
                    .with_help(
                        "SDL wants the registers of textures first, and then those of buffers",
                    ));
            }
        }
        Ok(())
    }
}
