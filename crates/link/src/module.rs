//! A library that is loaded, and its instances: each says where the library's resources go in a shader.

use std::sync::Arc;

use ferrofx_base::{Code, Name, Stage, Version};
use ferrofx_d3d::library::{Function, Library};
use ferrofx_d3d::sm4::Register;
use ferrofx_d3d::{Coded, CompiledShader, Container};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Result, refuse};

/// How many slots a shader has of each kind.
const SLOTS: [(Register, u32); 4] = [
    (Register::ConstantBuffer, 15),
    (Register::Sampler, 16),
    (Register::Resource, 128),
    (Register::Uav, 64),
];
pub(crate) const BUFFER_ROWS: u32 = 4096;
pub(crate) const ROW_BYTES: u32 = 16;

pub(crate) fn slot_count(register: Register) -> u32 {
    SLOTS.iter().find(|row| row.0 == register).map_or(0, |row| row.1)
}

/// A library, or a `cs_5_0` shader whose resources are to be moved.
#[derive(Debug, Default)]
pub struct Module {
    functions: FxHashMap<Name, Function>,
    pub(crate) compute_shader: Option<CompiledShader>,
    /// Those that some code uses.
    slots: FxHashSet<(Register, u32)>,
    /// The first slot of a name may differ between the functions.
    named: FxHashMap<(Register, Name), FxHashSet<u32>>,
}

impl Module {
    pub fn load(bytes: &[u8]) -> Result<Module> {
        let (container, mut module) = (Container::read(bytes)?, Module::default());
        if Library::is_in(&container) {
            for function in Library::read(&container)?.functions {
                module.note_slots(&function.shader);
                module.functions.entry(function.name.clone()).or_insert(function);
            }
            return Ok(module);
        }
        let shader = CompiledShader::read(&container)?;
        if (shader.program.stage, shader.program.version) != (Stage::Compute, Version(5, 0)) {
            return refuse(Code::BadOptions, "only a library or a cs_5_0 shader can be linked");
        }
        module.note_slots(&shader);
        Ok(Module { compute_shader: Some(shader), ..module })
    }

    fn note_slots(&mut self, shader: &CompiledShader) {
        let declared = shader.program.declarations().filter_map(|it| it.binding());
        self.slots.extend(declared.map(|(register, slot)| (register, slot.id)));
        for binding in shader.rdef.iter().flat_map(|rdef| &rdef.bindings) {
            let key = (binding.kind.register(), binding.name.clone());
            self.named.entry(key).or_default().insert(binding.slot);
        }
    }

    pub(crate) fn function(&self, name: &str) -> Option<&Function> {
        self.functions.get(name)
    }
}

/// Where a shader has one of a library's slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub register: Register,
    pub slot: u32,
    /// How many bytes of a constant buffer come before the library's.
    pub offset: u32,
}

impl Destination {
    pub fn new(register: Register, slot: u32) -> Destination {
        Destination { register, slot, offset: 0 }
    }

    pub(crate) fn first_row(self) -> u32 {
        self.offset / ROW_BYTES
    }
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub(crate) module: Arc<Module>,
    pub(crate) namespace: Name,
    bound: FxHashMap<(Register, u32), Destination>,
}

impl Instance {
    pub fn new(module: Arc<Module>, namespace: &str) -> Instance {
        Instance { module, namespace: namespace.into(), bound: FxHashMap::default() }
    }

    /// Moves `count` slots from `first` on. Returns whether the library uses them all.
    pub fn bind(
        &mut self,
        from: Register,
        first: u32,
        to: Destination,
        count: u32,
    ) -> Result<bool> {
        self.bind_all(from, &[first], to, count)?;
        Ok((first..first + count).all(|slot| self.module.slots.contains(&(from, slot))))
    }

    /// The same from the first slot of a name. Returns whether the library has the name.
    pub fn bind_name(
        &mut self,
        from: Register,
        name: &str,
        to: Destination,
        count: u32,
    ) -> Result<bool> {
        let firsts = self.module.named.get(&(from, name.into()));
        let firsts = Vec::from_iter(firsts.into_iter().flatten().copied());
        self.bind_all(from, &firsts, to, count).map(|()| !firsts.is_empty())
    }

    /// Changes nothing if it fails.
    fn bind_all(
        &mut self,
        from: Register,
        firsts: &[u32],
        to: Destination,
        count: u32,
    ) -> Result<()> {
        let (letter, slots) = (to.register.name(), slot_count(to.register));
        let is_past = |first: &u32| first.checked_add(count).is_none();
        if count == 0 || to.slot.saturating_add(count) > slots || firsts.iter().any(is_past) {
            let message = format!(
                "{count} slots from {letter}{} on are not among a shader's {slots}",
                to.slot
            );
            return refuse(Code::BadOptions, message);
        } else if !to.offset.is_multiple_of(ROW_BYTES) || to.first_row() >= BUFFER_ROWS {
            let message =
                format!("an offset is a multiple of 16 below 64 KB, and not {}", to.offset);
            return refuse(Code::BadOptions, message);
        }
        let moves = firsts.iter().flat_map(|first| {
            (0..count).map(move |at| ((from, first + at), Destination { slot: to.slot + at, ..to }))
        });
        let is_bound = |slot: &_| self.module.slots.contains(slot) && self.bound.contains_key(slot);
        if let Some(((_, slot), _)) = moves.clone().find(|(slot, _)| is_bound(slot)) {
            return refuse(Code::BadOptions, format!("{}{slot} is bound already", from.name()));
        }
        self.bound.extend(moves);
        Ok(())
    }

    /// A compute shader's resources stay where they are unless they are bound.
    pub(crate) fn find(&self, register: Register, slot: u32) -> Option<Destination> {
        let unmoved = || Destination::new(register, slot);
        let bound = self.bound.get(&(register, slot)).copied();
        bound.or_else(|| self.module.compute_shader.is_some().then(unmoved))
    }

    pub(crate) fn destination(&self, register: Register, slot: u32) -> Result<Destination> {
        let code = match register {
            Register::ConstantBuffer => Code::ConstantBufferNotBound,
            Register::Sampler => Code::SamplerNotBound,
            _ => Code::ResourceNotBound,
        };
        self.find(register, slot).map(Ok).unwrap_or_else(|| {
            let named = self.module.named.iter();
            let names = named.filter(|(key, slots)| key.0 == register && slots.contains(&slot));
            let name = names.map(|(key, _)| format!(" (`{}`)", key.1)).min().unwrap_or_default();
            refuse(
                code,
                format!("the library's {}{slot}{name} is used, but not bound", register.name()),
            )
        })
    }
}
