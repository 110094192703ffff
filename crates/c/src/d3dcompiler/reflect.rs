//! `D3DReflect` and `D3DReflectLibrary`.

use std::ffi::c_void;

use ferrofx::{container, desc};

use crate::abi::Convention;
use crate::com::*;
use crate::raw;
use crate::reflect::{Interface, Library, Reflector};

exports! {
    pub(super) fn D3DReflect(data: *const u8, size: usize, interface: Option<&Guid>, result: *mut *mut c_void) -> HResult {
        // SAFETY: `data` is null or has `size` bytes, and the reflector copies what it keeps.
        let bytecode = unsafe { raw::slice(data, size) };
        let described = raw::guarded(|| desc::describe(bytecode));
        if described.is_err() && container::chunks(bytecode).is_err() {
            return D3DERR_INVALIDCALL;
        }
        if result.is_null() {
            return E_FAIL;
        }
        let Some(interface) = interface.copied().and_then(Interface::find) else {
            return E_INVALIDARG;
        };
        match raw::guarded(|| Ok(Reflector::create(described?, interface, Convention::Windows))) {
            // SAFETY: `result` is not null, and the caller then owns the one reference.
            Ok(reflector) => unsafe { result.write(reflector.cast()) },
            Err(_) => return E_INVALIDARG,
        }
        S_OK
    }

    fn D3DReflectLibrary(data: *const u8, size: usize, interface: Option<&Guid>, result: *mut *mut c_void) -> HResult {
        // SAFETY: `data` is null or has `size` bytes, and the reflector copies what it keeps.
        let library = unsafe { raw::slice(data, size) };
        let described = raw::guarded(|| desc::describe_library(library));
        if described.is_err() && container::chunks(library).is_err() {
            return D3DERR_INVALIDCALL;
        }
        let interface = interface.copied().and_then(Library::interface);
        let (Some(interface), false) = (interface, result.is_null()) else { return E_INVALIDARG };
        match raw::guarded(|| Ok(Library::create(described?, interface, Convention::Windows))) {
            // SAFETY: `result` is not null, and the caller then owns the one reference.
            Ok(reflector) => unsafe { result.write(reflector.cast()) },
            Err(_) => return E_INVALIDARG,
        }
        S_OK
    }
}
