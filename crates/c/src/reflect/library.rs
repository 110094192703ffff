//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`.
//!
//! A function has the same buffers and bindings as a shader, so it is a [`Reflector`] with another table. It has no
//! reference count, and lives as long as its library.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use ferrofx::desc::{FunctionDesc, LibraryDesc};

use super::nodes::{Buffer, NO_BUFFER, NO_VARIABLE, Variable, c_string};
use super::{Interface, Reflector, This, native as shader, version_token};
use crate::abi::Convention::Native;
use crate::com::native::{add_ref, query_interface, release};
use crate::com::*;

pub const LIBRARY_REFLECTION: Guid = Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804);

pub struct Library {
    creator: CString,
    functions: Vec<This>,
}

#[repr(C)]
struct LibraryDescription {
    creator: *const c_char,
    flags: u32,
    functions: u32,
}

/// What DXIL does not record is zero, as in DXC.
#[repr(C)]
struct FunctionDescription {
    version: u32,
    creator: *const c_char,
    flags: u32,
    buffers: u32,
    bindings: u32,
    counters: [u32; 21],
    feature_level: u32,
    requirements: u64,
    name: *const c_char,
    /// The count of parameters, and whether it has a result and code for level 9.
    signature: [u32; 4],
}

/// What a lookup gives when it finds nothing. Its every method fails in turn.
#[repr(C)]
struct Absent<const N: usize>(&'static Methods<N>);

static METHODS: Methods<5> = methods![
    query_interface::<Library>,
    add_ref::<Library>,
    release::<Library>,
    library_description,
    function_by_index,
];
static FUNCTION_METHODS: Methods<7> = methods![
    function_description,
    shader::buffer_by_index,
    shader::buffer_by_name,
    shader::binding_by_index,
    shader::variable_by_name,
    shader::binding_by_name,
    parameter,
];
static NO_FUNCTION: Absent<7> = Absent(&methods![
    no_description,
    no_buffer,
    no_buffer,
    no_binding,
    no_variable,
    no_binding,
    parameter
]);
static NO_PARAMETER: Absent<1> = Absent(&methods![no_description]);

impl Class for Library {
    fn implements(&self, interface: Guid) -> bool {
        interface == LIBRARY_REFLECTION
    }
}

impl Library {
    /// With the native convention.
    pub fn create(library: LibraryDesc) -> *mut Object<Library> {
        let function = |function: FunctionDesc| {
            let version = version_token(function.kind, function.shader.profile.version);
            let reflector = Reflector::new(function.shader, Interface::D3d12, Native);
            let name = c_string(&function.name);
            Object::new(&FUNCTION_METHODS.0, Reflector { version, name, ..reflector })
        };
        let functions = library.functions.into_iter().map(function).collect();
        Object::create(&METHODS, Library { creator: c_string(&library.creator), functions })
    }
}

native_abi! {
    fn library_description(this: &Object<Library>, place: *mut LibraryDescription) -> HResult {
        if place.is_null() {
            return E_INVALIDARG;
        }
        let Library { creator, functions } = &this.state;
        // SAFETY: it is not null, and the caller promises room for the description.
        unsafe { place.write(LibraryDescription { creator: creator.as_ptr(), flags: 0, functions: functions.len() as u32 }) };
        S_OK
    }

    fn function_by_index(this: &Object<Library>, index: u32) -> *const c_void {
        let function = this.state.functions.get(index as usize);
        function.map_or(ptr::from_ref(&NO_FUNCTION).cast(), |function| ptr::from_ref(function).cast())
    }

    fn function_description(this: &This, place: *mut FunctionDescription) -> HResult {
        if place.is_null() {
            return E_INVALIDARG;
        }
        let it = &this.state;
        let description = FunctionDescription {
            version: it.version,
            creator: it.creator.as_ref().map_or(ptr::null(), |creator| creator.as_ptr()),
            flags: 0,
            buffers: it.buffers.len() as u32,
            bindings: it.bindings.len() as u32,
            counters: [0; 21],
            feature_level: 0,
            requirements: it.shader.requirements,
            name: it.name.as_ptr(),
            signature: [0; 4],
        };
        // SAFETY: it is not null, and the caller promises room for the description.
        unsafe { place.write(description) };
        S_OK
    }

    fn parameter(_this: *const c_void, _index: i32) -> *const Absent<1> {
        &NO_PARAMETER
    }

    fn no_description(_this: *const c_void, _place: *mut c_void) -> HResult {
        E_FAIL
    }

    fn no_binding(_this: *const c_void, _index_or_name: usize, _place: *mut c_void) -> HResult {
        E_FAIL
    }

    fn no_buffer(_this: *const c_void, _index_or_name: usize) -> *const Buffer {
        Native.choose(&NO_BUFFER)
    }

    fn no_variable(_this: *const c_void, _name: *const c_char) -> *const Variable {
        Native.choose(&NO_VARIABLE)
    }
}
