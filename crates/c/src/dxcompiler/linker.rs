//! `IDxcLinker`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ferrofx::container::{self, Tag};
use ferrofx::dxc::{self, Outcome, whole_container};

use super::arguments::Parameters;
use super::blob::Borrowed;
use super::compiler::{Handler, run};
use super::foreign::{Interface, Out, Reference};
use super::text::{self, Wide};
use super::version;
use crate::com::*;
use crate::{COMPILER, raw};

const LINKER: Guid = Guid::new(0xf1b5be2a_62dd_4327_a1c2_42ac1e1e78e6);

/// The registered libraries, by their names.
#[derive(Default)]
struct Linker(Mutex<HashMap<String, Vec<u8>>>);

type This = Object<Linker>;

static METHODS: Methods<5> = interface![Linker: register, link];
static VERSION_METHODS: Methods<6> =
    interface![TearOff<Linker>: version::number, version::compiler_flags, version::commit];

impl Class for Linker {
    fn implements(&self, interface: Guid) -> bool {
        interface == LINKER
    }

    fn tear_off(&self, interface: Guid) -> Option<&'static [*const ()]> {
        matches!(interface, version::INFO_1 | version::INFO_2).then_some(&VERSION_METHODS.0)
    }
}

pub fn create() -> Reference {
    Reference::new(&METHODS, Linker::default())
}

impl Linker {
    fn libraries(&self) -> MutexGuard<'_, HashMap<String, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn link(&self, names: &[String], arguments: &dxc::Arguments) -> Outcome {
        let known = self.libraries();
        let find = |name: &String| {
            let missing = || raw::refusal(format!("no library is registered as '{name}'"));
            known.get(name).map(Vec::as_slice).ok_or_else(missing)
        };
        match names.iter().map(find).collect::<Result<Vec<_>, _>>() {
            Ok(libraries) => dxc::link(&COMPILER, arguments, &libraries, &mut Handler(None)),
            Err(error) => Outcome::failure(error, arguments),
        }
    }
}

fn has_code(bytes: &[u8]) -> bool {
    container::chunks(bytes).is_ok_and(|chunks| chunks.iter().any(|chunk| chunk.tag == Tag::DXIL))
}

/// `RegisterLibrary` is declared without a calling convention, so on 32-bit Windows it has that of C++'s methods.
#[cfg(all(windows, target_arch = "x86"))]
macro_rules! method_abi {
    ($($functions:tt)*) => { with_abi! { "thiscall" $($functions)* } };
}

#[cfg(not(all(windows, target_arch = "x86")))]
macro_rules! method_abi {
    ($($functions:tt)*) => { native_abi! { $($functions)* } };
}

method_abi! {
    fn register(this: &This, name: *const Wide, library: Option<Interface>) -> HResult {
        // SAFETY: `name` is null or ends in a NUL, and `library` is null or a blob.
        let (name, bytes) = unsafe { (text::from_wide(name), library.map(|it| Borrowed::of(it))) };
        let container = bytes.and_then(|bytes| whole_container(bytes.as_ref()).ok()).filter(|it| has_code(it));
        let (Some(name), Some(container)) = (name, container) else { return E_INVALIDARG };
        match this.state.libraries().entry(name) {
            Entry::Occupied(_) => return E_INVALIDARG,
            Entry::Vacant(place) => place.insert(container),
        };
        S_OK
    }
}

native_abi! {
    fn link(
        this: &This, entry: *const Wide, profile: *const Wide, names: *const *const Wide, name_count: u32,
        words: *const *const Wide, word_count: u32, out: Out,
    ) -> HResult {
        let (source_name, arguments, defines) = (ptr::null(), (words, word_count), (ptr::null(), 0));
        // SAFETY: the strings and arrays are as the caller gave them, and `out` is null or writable.
        unsafe {
            out.give(|| {
                let names = text::from_wide_array(names, name_count);
                if names.is_empty() || profile.is_null() {
                    return Err(E_INVALIDARG);
                }
                let words = Parameters { source_name, entry, profile, arguments, defines }.words();
                Ok(run(&words, |arguments| this.state.link(&names, arguments)).into_object())
            })
        }
    }
}
