//! `ID3D11Module`, `ID3D11ModuleInstance` and `ID3D11Linker`. The objects that they are handed must be this library's.

use std::ffi::c_char;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ferrofx::linking::{self, Slot};
use ferrofx::{Error, MessageKind};

use super::blob::BlobOut;
use crate::com::windows::{add_ref, query_interface, release};
use crate::com::*;
use crate::raw;

pub struct Module(pub linking::Module);

/// A linker sees what is bound after `UseLibrary` too, so the two share it.
pub enum Instance {
    Library(Arc<Mutex<linking::Instance>>),
    Graph(linking::Graph),
}

#[derive(Default)]
pub struct Linker(Mutex<LinkerState>);

#[derive(Default)]
struct LinkerState {
    /// It has the clip planes.
    blank: linking::Linker,
    libraries: Vec<Arc<Mutex<linking::Instance>>>,
}

/// Gives each class its one interface.
macro_rules! classes {
    ($($class:ident $interface:literal)*) => {$(
        impl Class for $class {
            fn implements(&self, interface: Guid) -> bool {
                interface == Guid::new($interface)
            }
        }
    )*};
}
pub(super) use classes;

classes! {
    Module   0xcac701ee_80fc_4122_8242_10b39c8cec34
    Instance 0x469e07f7_045a_48d5_aa12_68a478cdf75d
    Linker   0x59a6cd0e_e10d_4c1f_88c0_63aba1daf30e
}

static MODULE_METHODS: Methods<4> =
    methods![query_interface::<Module>, add_ref::<Module>, release::<Module>, create_instance];
pub(super) static INSTANCE_METHODS: Methods<13> = methods![
    query_interface::<Instance>,
    add_ref::<Instance>,
    release::<Instance>,
    bind_constant_buffer,
    bind_constant_buffer_by_name,
    bind_resource,
    bind_resource_by_name,
    bind_sampler,
    bind_sampler_by_name,
    bind_uav,
    bind_uav_by_name,
    bind_resource_as_uav,
    bind_resource_as_uav_by_name,
];
static LINKER_METHODS: Methods<6> = methods![
    query_interface::<Linker>,
    add_ref::<Linker>,
    release::<Linker>,
    link,
    use_library,
    add_clip_plane
];

/// No step leaves its value half changed, even if it panics.
pub(super) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Hands a new object to the caller, or null and the result of a failure.
pub(super) unsafe fn give<T: Class, const N: usize>(
    place: *mut *mut Object<T>,
    methods: &'static Methods<N>,
    make: impl FnOnce() -> Result<T, HResult>,
) -> HResult {
    if place.is_null() {
        return E_INVALIDARG;
    }
    let made = make().map(|state| Object::create(methods, state));
    // SAFETY: it is not null, and the caller then owns the one reference.
    unsafe { place.write(made.unwrap_or(std::ptr::null_mut())) };
    made.err().unwrap_or(S_OK)
}

impl Instance {
    fn bind(&self, bind: impl FnOnce(&mut linking::Instance) -> Result<bool, Error>) -> HResult {
        let Instance::Library(library) = self else { return S_FALSE };
        match raw::guarded(|| bind(&mut lock(library))) {
            Ok(true) => S_OK,
            Ok(false) => S_FALSE,
            Err(_) => E_INVALIDARG,
        }
    }
}

/// Each `Bind*` method and its `ByName` form. The last number is a count, or a constant buffer's offset.
macro_rules! binding_methods {
    ($($by_number:ident $by_name:ident)*) => {windows_abi! {$(
        fn $by_number(this: &Object<Instance>, from: u32, to: u32, last: u32) -> HResult {
            this.state.bind(|it| it.$by_number(from, to, last))
        }

        fn $by_name(this: &Object<Instance>, name: *const c_char, to: u32, last: u32) -> HResult {
            // SAFETY: `name` is null or the caller's NUL-terminated string.
            let Some(name) = (unsafe { raw::text(name) }) else { return E_INVALIDARG };
            this.state.bind(|it| it.$by_number(Slot::Name(&name), to, last))
        }
    )*}};
}

binding_methods! {
    bind_constant_buffer bind_constant_buffer_by_name
    bind_resource        bind_resource_by_name
    bind_sampler         bind_sampler_by_name
    bind_uav             bind_uav_by_name
    bind_resource_as_uav bind_resource_as_uav_by_name
}

impl LinkerState {
    fn link(&self, entry: &Instance, target: &str) -> Result<Vec<u8>, Error> {
        let graph = match entry {
            Instance::Library(shader) => {
                return linking::Linker::link_compute(&lock(shader), target);
            }
            Instance::Graph(graph) => graph,
        };
        let mut linker = self.blank.clone();
        for library in &self.libraries {
            linker.use_library(lock(library).clone());
        }
        linker.link(graph, target)
    }
}

windows_abi! {
    fn create_instance(this: &Object<Module>, namespace: *const c_char, place: *mut *mut Object<Instance>) -> HResult {
        // SAFETY: `namespace` is null or NUL-terminated, and `place` is null or the caller's place for an instance.
        unsafe {
            let instance = linking::Instance::new(&this.state.0, &raw::text(namespace).unwrap_or_default());
            give(place, &INSTANCE_METHODS, || Ok(Instance::Library(Arc::new(instance.into()))))
        }
    }

    fn link(
        this: &Object<Linker>, entry: Option<&Object<Instance>>, _name: *const c_char, target: *const c_char,
        _flags: u32, code: BlobOut, messages: BlobOut,
    ) -> HResult {
        // SAFETY: `target` is null or NUL-terminated, and each blob's place is null or writable.
        unsafe {
            code.clear();
            messages.clear();
            let (Some(entry), Some(target), false) = (entry, raw::text(target), code.is_null()) else {
                return E_INVALIDARG;
            };
            match raw::guarded(|| lock(&this.state.0).link(&entry.state, &target)) {
                Ok(bytecode) => code.give(bytecode),
                Err(error) => {
                    messages.give_text(raw::lines(&error.messages));
                    if error.kind() == MessageKind::BadOptions { E_INVALIDARG } else { E_FAIL }
                }
            }
        }
    }

    fn use_library(this: &Object<Linker>, library: Option<&Object<Instance>>) -> HResult {
        let Some(Instance::Library(library)) = library.map(|it| &it.state) else { return E_INVALIDARG };
        lock(&this.state.0).libraries.push(Arc::clone(library));
        S_OK
    }

    fn add_clip_plane(this: &Object<Linker>, slot: u32, row: u32) -> HResult {
        lock(&this.state.0).blank.add_clip_plane(slot, row).map_or(E_INVALIDARG, |()| S_OK)
    }
}

exports! {
    fn D3DLoadModule(data: *const u8, size: usize, place: *mut *mut Object<Module>) -> HResult {
        // SAFETY: `data` is null or has `size` bytes, which the module does not keep.
        let bytecode = unsafe { raw::slice(data, size) };
        let failure = |error: Error| {
            if data.is_null() || error.kind() == MessageKind::BadOptions { E_INVALIDARG } else { E_FAIL }
        };
        let load = || raw::guarded(|| linking::Module::load(bytecode)).map(Module).map_err(failure);
        // SAFETY: `place` is null or the caller's place for a module.
        unsafe { give(place, &MODULE_METHODS, load) }
    }

    fn D3DCreateLinker(place: *mut *mut Object<Linker>) -> HResult {
        // SAFETY: `place` is null or the caller's place for a linker.
        unsafe { give(place, &LINKER_METHODS, || Ok(Linker::default())) }
    }
}
