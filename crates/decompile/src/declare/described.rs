//! The reflection data of shader models 4 to 6, by what the IR knows of a resource.

use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{Binding, BindingKind, Buffer, BufferKind};
use ferrofx_d3d::sm4::Register;
use ferrofx_ir::{RegisterClass, Resource};
use rustc_hash::FxHashMap;

/// Registers of one class, before shader model 5.1.
pub(super) const MOST_SLOTS: u32 = 128;

/// A register file, a space and a slot.
type Place = (Register, u32, u32);

#[derive(Default)]
pub(super) struct Described<'a> {
    rdef: Option<&'a Rdef>,
    bindings: FxHashMap<Place, &'a Binding>,
    /// The variables of a constant buffer, or the element of a structured one.
    buffers: FxHashMap<Place, &'a Buffer>,
    samplers: FxHashMap<&'a str, &'a Binding>,
}

fn place_of(binding: &Binding) -> Place {
    (binding.kind.register(), binding.space, binding.slot)
}

/// The element of an array of structured buffers is described under the name of the first.
fn without_index(name: &str) -> &str {
    name.strip_suffix("[0]").unwrap_or(name)
}

fn file_of(resource: &Resource) -> Option<Register> {
    Some(match resource.kind.class()? {
        RegisterClass::Sampler => Register::Sampler,
        RegisterClass::ReadOnly => Register::Resource,
        RegisterClass::Uav => Register::Uav,
        RegisterClass::ConstantBuffer => Register::ConstantBuffer,
    })
}

impl<'a> Described<'a> {
    pub fn new(rdef: Option<&'a Rdef>) -> Described<'a> {
        let mut described = Described { rdef, ..Described::default() };
        // Two constant buffers may have one name, and are then in the order of their bindings.
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for buffer in rdef.iter().flat_map(|it| &it.buffers).rev() {
            by_name
                .entry((without_index(&buffer.name), buffer.kind == BufferKind::BindInfo))
                .or_default()
                .push(buffer);
        }
        for binding in rdef.iter().flat_map(|it| &it.bindings) {
            described.bindings.insert(place_of(binding), binding);
            let is_element = match binding.kind {
                BindingKind::Sampler => {
                    described.samplers.insert(&binding.name, binding);
                    continue;
                }
                kind => !matches!(kind, BindingKind::ConstantBuffer | BindingKind::TextureBuffer),
            };
            let buffer =
                by_name.get_mut(&(without_index(&binding.name), is_element)).and_then(Vec::pop);
            described.buffers.extend(
                buffer.filter(|it| !it.variables.is_empty()).map(|it| (place_of(binding), it)),
            );
        }
        described
    }

    pub fn binding(&self, resource: &Resource) -> Option<&'a Binding> {
        self.bindings.get(&(file_of(resource)?, resource.space, resource.slot?)).copied()
    }

    /// Before shader model 5.1, older compilers describe a whole array at its first register.
    pub fn array_around(&self, resource: &Resource) -> Option<&'a Binding> {
        let (file, slot) = (file_of(resource)?, resource.slot?);
        let mut firsts = (slot.saturating_sub(MOST_SLOTS)..=slot).rev();
        let nearest = firsts.find_map(|first| self.bindings.get(&(file, 0, first)));
        nearest.copied().filter(|it| it.count > 1 && slot - it.slot < it.count)
    }

    pub fn buffer(&self, binding: Option<&Binding>) -> Option<(&'a Rdef, &'a Buffer)> {
        self.rdef.zip(self.buffers.get(&place_of(binding?)).copied())
    }

    /// Reflection lists the constant buffers as they were declared.
    pub fn order_of_constants(&self, resource: &Resource) -> Option<usize> {
        let (rdef, buffer) =
            self.buffer(self.binding(resource)).filter(|it| it.1.kind != BufferKind::BindInfo)?;
        rdef.buffers.iter().position(|it| std::ptr::eq(it, buffer))
    }

    /// A `sampler2D` is a texture and a sampler of one name. This gives the sampler's register.
    pub fn own_sampler(&self, texture: &Binding) -> Option<u32> {
        let sampler =
            self.samplers.get(&*texture.name).filter(|_| texture.kind == BindingKind::Texture);
        sampler.filter(|it| it.count == 1 && !it.name.is_empty()).map(|it| it.slot)
    }
}
