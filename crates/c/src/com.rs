//! The little of COM that the interfaces need.
//!
//! A COM object is a pointer to a struct whose first field points to a table of functions. Each function takes the
//! object as its first argument, so C's `blob->lpVtbl->GetBufferSize(blob)` calls the fifth entry of the table. The
//! first three entries are always `QueryInterface`, `AddRef` and `Release`.
//!
//! Here that struct is an [`Object`], which adds a reference count to any Rust value, and the table is a static
//! [`Methods`]. A class lists its functions in `methods!`, in the order of Microsoft's header; nothing but the tests
//! in C checks that order. The last `Release` drops the value.
//!
//! An object has one table. For an interface that needs another, `QueryInterface` makes a [`TearOff`].

use std::ffi::c_void;
use std::io;
use std::sync::atomic::{AtomicU32, Ordering};

pub type HResult = i32;

pub const S_OK: HResult = 0;
pub const S_FALSE: HResult = 1;
pub const E_NOTIMPL: HResult = 0x8000_4001_u32 as i32;
pub const E_NOINTERFACE: HResult = 0x8000_4002_u32 as i32;
pub const E_POINTER: HResult = 0x8000_4003_u32 as i32;
pub const E_FAIL: HResult = 0x8000_4005_u32 as i32;
pub const E_OUTOFMEMORY: HResult = 0x8007_000e_u32 as i32;
pub const E_INVALIDARG: HResult = 0x8007_0057_u32 as i32;
pub const PATH_NOT_FOUND: HResult = 0x8007_0003_u32 as i32;
/// What Microsoft's compiler returns with X3536. It has no public name.
pub const SEMANTICS_CLASH: HResult = 0x8001_0064_u32 as i32;
pub const D3DXERR_INVALIDDATA: HResult = 0x8876_0b59_u32 as i32;
pub const D3DERR_INVALIDCALL: HResult = 0x8876_086c_u32 as i32;

/// The `HRESULT` that Windows gives for a failure of a file.
pub fn file_error(error: &io::Error) -> HResult {
    let code = match (error.raw_os_error(), error.kind()) {
        (Some(code), _) if cfg!(windows) => code,
        (_, io::ErrorKind::NotFound) => 2,
        (_, io::ErrorKind::PermissionDenied | io::ErrorKind::IsADirectory) => 5,
        (_, io::ErrorKind::AlreadyExists) => 80,
        (_, io::ErrorKind::StorageFull) => 112,
        _ => return E_FAIL,
    };
    0x8007_0000_u32 as i32 | code
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Guid(u32, u16, u16, [u8; 8]);

impl Guid {
    const UNKNOWN: Guid = Guid::new(0x00000000_0000_0000_c000_000000000046);

    pub const fn new(id: u128) -> Guid {
        Guid((id >> 96) as u32, (id >> 80) as u16, (id >> 64) as u16, (id as u64).to_be_bytes())
    }
}

/// The state of a counted object.
pub trait Class {
    fn implements(&self, interface: Guid) -> bool;

    /// The table of a further interface, whose methods take a [`TearOff`].
    fn tear_off(&self, _interface: Guid) -> Option<&'static [*const ()]> {
        None
    }
}

/// A table of methods, in the order of the interface's declaration.
#[repr(transparent)]
pub struct Methods<const N: usize>(pub [*const (); N]);

// SAFETY: it holds only pointers to functions, and never changes.
unsafe impl<const N: usize> Sync for Methods<N> {}

#[repr(C)]
pub struct Object<T> {
    methods: *const *const (),
    references: AtomicU32,
    pub state: T,
}

impl<T: Class> Object<T> {
    /// The table starts with `query_interface`, `add_ref` and `release` for `T`.
    pub fn create<const N: usize>(methods: &'static Methods<N>, state: T) -> *mut Object<T> {
        Box::into_raw(Box::new(Object::new(&methods.0, state)))
    }

    /// Unless the table lacks `release`, the object must go in a box.
    pub fn new(table: &'static [*const ()], state: T) -> Object<T> {
        Object { methods: table.as_ptr(), references: AtomicU32::new(1), state }
    }
}

/// An object's further interface. It holds a reference to the object, which answers its `QueryInterface`.
pub struct TearOff<T: Class>(pub *mut Object<T>);

impl<T: Class> Class for TearOff<T> {
    fn implements(&self, _interface: Guid) -> bool {
        false
    }
}

impl<T: Class> Drop for TearOff<T> {
    fn drop(&mut self) {
        // SAFETY: it gives up the reference that `query_interface` took for it.
        unsafe { native::release(self.0) };
    }
}

in_both_conventions! {
    pub fn query_interface<T: Class>(this: *mut Object<T>, interface: *const Guid, result: *mut *mut c_void) -> HResult {
        if result.is_null() {
            return E_POINTER;
        }
        // SAFETY: the caller holds a reference to `this`, `interface` is null or a GUID, and
        // `result` is not null.
        unsafe {
            if interface.as_ref().is_some_and(|&id| id == Guid::UNKNOWN || (*this).state.implements(id)) {
                add_ref(this);
                result.write(this.cast());
                return S_OK;
            }
            if let Some(table) = interface.as_ref().and_then(|&id| (*this).state.tear_off(id)) {
                add_ref(this);
                result.write(Box::into_raw(Box::new(Object::new(table, TearOff(this)))).cast());
                return S_OK;
            }
            result.write(std::ptr::null_mut());
        }
        E_NOINTERFACE
    }

    pub fn add_ref<T: Class>(this: *mut Object<T>) -> u32 {
        // SAFETY: the caller holds a reference, so the object is alive.
        unsafe { (*this).references.fetch_add(1, Ordering::Relaxed) + 1 }
    }

    pub fn release<T: Class>(this: *mut Object<T>) -> u32 {
        // SAFETY: the object is alive until the caller's reference is given up here.
        let left = unsafe { (*this).references.fetch_sub(1, Ordering::AcqRel) - 1 };
        if left == 0 {
            // SAFETY: `create` boxed it, and that was the last reference. `AcqRel` orders every
            // other thread's use before this.
            drop(unsafe { Box::from_raw(this) });
        }
        left
    }
}
