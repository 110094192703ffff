//! Pointers to COM objects that need not be ours.

use std::ffi::c_void;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};

use crate::com::*;

/// The places of `IUnknown`'s methods in every table.
const QUERY_INTERFACE: usize = 0;
const ADD_REF: usize = 1;
const RELEASE: usize = 2;
/// The place of an interface's own first method.
pub const FIRST_METHOD: usize = 3;

/// A live object, which someone else holds. Only a caller's argument or a [`Reference`] makes one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Interface(NonNull<*const *const ()>);

/// One counted reference.
#[repr(transparent)]
pub struct Reference(Interface);

/// Where a call leaves a reference. It may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out(*mut Option<Reference>);

/// Calls the method at a place in an object's table. The object comes first, and then the arguments with their types.
macro_rules! call {
    ($object:expr, $place:expr, ($($argument:expr => $type:ty),*) -> $result:ty) => {{
        type Method = native_abi!(fn($crate::dxcompiler::foreign::Interface $(, $type)*) -> $result);
        let object: $crate::dxcompiler::foreign::Interface = $object;
        std::mem::transmute::<*const (), Method>(object.method($place))(object $(, $argument)*)
    }};
}
pub(super) use call;

impl Interface {
    pub fn table(self) -> *const *const () {
        // SAFETY: a live object starts with a pointer to its table.
        unsafe { self.0.read() }
    }

    pub unsafe fn method(self, place: usize) -> *const () {
        // SAFETY: the caller promises that the table is long enough.
        unsafe { self.table().add(place).read() }
    }

    pub fn keep(self) -> Reference {
        // SAFETY: the object is alive, and every object has this method.
        unsafe { call!(self, ADD_REF, () -> u32) };
        Reference(self)
    }

    pub fn query(self, interface: Option<&Guid>) -> Result<Reference, HResult> {
        let (interface, mut found) = (interface.ok_or(E_POINTER)?, None);
        // SAFETY: the object is alive, and every object has this method, which gives a reference or null.
        let result = unsafe {
            call!(self, QUERY_INTERFACE, (interface => &Guid, &mut found => &mut Option<Reference>) -> HResult)
        };
        found.filter(|_| result >= 0).ok_or(E_NOINTERFACE)
    }
}

impl Reference {
    pub fn new<T: Class, const N: usize>(methods: &'static Methods<N>, state: T) -> Reference {
        // SAFETY: the object is new, and its table has the native convention.
        unsafe { Reference::adopt(Object::create(methods, state)) }
    }

    /// Takes over a reference to an object whose table has the native convention.
    pub unsafe fn adopt<T>(object: *mut Object<T>) -> Reference {
        Reference(Interface(NonNull::new(object.cast()).expect("an object has an address")))
    }
}

impl Deref for Reference {
    type Target = Interface;

    fn deref(&self) -> &Interface {
        &self.0
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: this reference has kept the object alive, and every object has this method.
        unsafe { call!(self.0, RELEASE, () -> u32) };
    }
}

impl Out {
    pub const NULL: Out = Out(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub unsafe fn set(self, object: Option<Reference>) {
        // SAFETY: the pointer is null or the caller's place for an object, who then owns the reference.
        unsafe { crate::raw::store(self.0, || object) }
    }

    /// Leaves what `make` gives, or null if that fails or panics.
    pub unsafe fn give(self, make: impl FnOnce() -> Result<Reference, HResult>) -> HResult {
        if self.is_null() {
            return E_POINTER;
        }
        let made = catch_unwind(AssertUnwindSafe(make)).unwrap_or(Err(E_FAIL));
        let result = made.as_ref().err().copied().unwrap_or(S_OK);
        // SAFETY: `set` asks for no more than this function does.
        unsafe { self.set(made.ok()) };
        result
    }
}

/// Stores a plain value that the caller must have a place for.
pub unsafe fn answer<T>(place: *mut T, value: Result<T, HResult>) -> HResult {
    match value {
        _ if place.is_null() => E_POINTER,
        Ok(value) => {
            // SAFETY: it is not null, and the caller promises room for a `T`.
            unsafe { ptr::write(place, value) };
            S_OK
        }
        Err(error) => error,
    }
}

native_abi! {
    pub fn query_owner<T: Class>(this: &Object<TearOff<T>>, interface: *const Guid, out: *mut *mut c_void) -> HResult {
        // SAFETY: a tear-off keeps its owner alive, and the rest is as the caller gave it.
        unsafe { native::query_interface(this.state.0, interface, out) }
    }
}
