//! The reflection of libraries, functions and their parameters, for Direct3D 11 and 12.
//!
//! A function has the same buffers and bindings as a shader, so it is a [`Reflector`] with another table. It has no
//! reference count, and lives as long as its library. So do its parameters.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use ferrofx::desc::{FunctionDesc, FunctionParameterDesc, LibraryDesc};

use super::nodes::{Buffer, NO_BUFFER, NO_VARIABLE, Variable, c_string};
use super::{Interface, Reflector, This, version_token};
use crate::abi::Convention;
use crate::com::*;

pub const LIBRARY_REFLECTION: Guid = Guid::new(0x8e349d19_54db_4a56_9dc9_119d87bdb804);
const INTERFACES: [(Guid, Interface); 2] = [
    (Guid::new(0x54384f1b_5b3e_4bb7_ae01_60ba3097cbb6), Interface::D3d11),
    (LIBRARY_REFLECTION, Interface::D3d12),
];

pub struct Library {
    interface: Interface,
    creator: CString,
    flags: u32,
    functions: Vec<Function>,
}

/// It starts as a shader's reflector does, and so can use its methods.
#[repr(C)]
struct Function {
    reflector: This,
    /// The result, and then the parameters. DXIL has none.
    parameters: Vec<Parameter>,
    has_level_9: [bool; 2],
}

#[repr(C)]
struct Parameter {
    methods: &'static Methods<1>,
    name: CString,
    semantic: Option<CString>,
    record: FunctionParameterDesc,
}

#[repr(C)]
struct LibraryDescription {
    creator: *const c_char,
    flags: u32,
    functions: u32,
}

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
    parameters: u32,
    has_result: u32,
    has_level_9: [u32; 2],
}

/// `D3D11_PARAMETER_DESC`.
#[repr(C)]
pub struct ParameterDescription {
    pub name: *const c_char,
    pub semantic: *const c_char,
    /// Its base type, class, rows and columns.
    pub ty: [u32; 4],
    pub interpolation: u32,
    flags: u32,
    /// The first register and component, as an input and as an output.
    places: [[u32; 2]; 2],
}

/// What a lookup gives when it finds nothing. Its every method fails in turn.
#[repr(C)]
struct Absent<const N: usize>(&'static Methods<N>);

macro_rules! function_methods {
    ($convention:ident) => {
        methods![
            $convention::function_description,
            super::$convention::buffer_by_index,
            super::$convention::buffer_by_name,
            super::$convention::binding_by_index,
            super::$convention::variable_by_name,
            super::$convention::binding_by_name,
            $convention::parameter,
        ]
    };
}

static METHODS: [Methods<5>; 2] =
    methods_in_both_conventions![Library: library_description, function_by_index];
static FUNCTION_METHODS: [Methods<7>; 2] = [function_methods!(windows), function_methods!(native)];
static PARAMETER_METHODS: [Methods<1>; 2] = methods_in_both_conventions![parameter_description];
static NO_FUNCTION_METHODS: [Methods<7>; 2] = methods_in_both_conventions![
    no_description,
    no_buffer,
    no_buffer,
    no_binding,
    no_variable,
    no_binding,
    no_parameter
];
static NO_PARAMETER_METHODS: [Methods<1>; 2] = methods_in_both_conventions![no_description];
static NO_FUNCTION: [Absent<7>; 2] =
    [Absent(&NO_FUNCTION_METHODS[0]), Absent(&NO_FUNCTION_METHODS[1])];
static NO_PARAMETER: [Absent<1>; 2] =
    [Absent(&NO_PARAMETER_METHODS[0]), Absent(&NO_PARAMETER_METHODS[1])];

impl Class for Library {
    fn implements(&self, interface: Guid) -> bool {
        Library::interface(interface) == Some(self.interface)
    }
}

impl Library {
    pub fn interface(id: Guid) -> Option<Interface> {
        INTERFACES.iter().find(|known| known.0 == id).map(|known| known.1)
    }

    pub fn create(
        library: LibraryDesc,
        interface: Interface,
        convention: Convention,
    ) -> *mut Object<Library> {
        let parameter = |record: FunctionParameterDesc| Parameter {
            methods: convention.choose(&PARAMETER_METHODS),
            name: c_string(&record.name),
            semantic: record.semantic.as_deref().map(c_string),
            record,
        };
        let function = |function: FunctionDesc| {
            let version = version_token(function.kind, function.shader.profile.version);
            let reflector = Reflector::new(function.shader, interface, convention);
            let reflector = Reflector { version, name: c_string(&function.name), ..reflector };
            Function {
                reflector: Object::new(&convention.choose(&FUNCTION_METHODS).0, reflector),
                parameters: function
                    .result
                    .into_iter()
                    .chain(function.parameters)
                    .map(parameter)
                    .collect(),
                has_level_9: [function.has_level_9_vertex_code, function.has_level_9_pixel_code],
            }
        };
        let (creator, flags) = (c_string(&library.creator), library.flags);
        let functions = library.functions.into_iter().map(function).collect();
        Object::create(
            convention.choose(&METHODS),
            Library { interface, creator, flags, functions },
        )
    }
}

impl Function {
    fn description(&self) -> FunctionDescription {
        let (it, counts) = (&self.reflector.state, &self.reflector.state.shader.statistics);
        FunctionDescription {
            version: it.version,
            creator: it.creator.as_deref().map_or(ptr::null(), CStr::as_ptr),
            flags: it.shader.flags,
            buffers: it.buffers.len() as u32,
            bindings: it.bindings.len() as u32,
            // Microsoft's leaves the five counts of texture instructions at zero.
            #[rustfmt::skip]
            counters: [
                counts.instructions, counts.temps, counts.temp_arrays, counts.defs, counts.declarations, 0, 0, 0, 0, 0,
                counts.floats, counts.ints, counts.uints, counts.static_flow, counts.dynamic_flow, counts.macros,
                counts.array_moves, counts.moves, counts.selects, counts.conversions, counts.bitwise,
            ],
            // DXC reports none.
            feature_level: if self.parameters.is_empty() { 0 } else { it.shader.feature_level },
            requirements: it.shader.requirements,
            name: it.name.as_ptr(),
            parameters: self.parameters.len().saturating_sub(1) as u32,
            has_result: self
                .parameters
                .first()
                .is_some_and(|it| it.record.first_output.is_some())
                .into(),
            has_level_9: self.has_level_9.map(u32::from),
        }
    }
}

impl Parameter {
    fn description(&self) -> ParameterDescription {
        let it = &self.record;
        ParameterDescription {
            name: self.name.as_ptr(),
            semantic: self.semantic.as_deref().map_or(ptr::null(), CStr::as_ptr),
            ty: [it.base_type, it.class, it.rows, it.columns],
            interpolation: it.interpolation,
            flags: it.flags,
            places: [it.first_input, it.first_output]
                .map(|first| first.map_or([u32::MAX; 2], |it| [it, 0])),
        }
    }
}

unsafe fn describe<D>(place: *mut D, description: D) -> HResult {
    // SAFETY: it is null, or the caller promises room for the description.
    unsafe { crate::raw::store(place, || description) };
    if place.is_null() { E_INVALIDARG } else { S_OK }
}

fn found_or<T, U>(found: Option<&T>, absent: &U) -> *const c_void {
    found.map_or(ptr::from_ref(absent).cast(), |found| ptr::from_ref(found).cast())
}

in_both_conventions! {
    pub(super) fn library_description(this: &Object<Library>, place: *mut LibraryDescription) -> HResult {
        let Library { creator, flags, functions, .. } = &this.state;
        let description = LibraryDescription { creator: creator.as_ptr(), flags: *flags, functions: functions.len() as u32 };
        // SAFETY: `place` is null or has room for the description that this method declares.
        unsafe { describe(place, description) }
    }

    pub(super) fn function_by_index(this: &Object<Library>, index: u32) -> *const c_void {
        found_or(this.state.functions.get(index as usize), CONVENTION.choose(&NO_FUNCTION))
    }

    pub(super) fn function_description(this: &Function, place: *mut FunctionDescription) -> HResult {
        // SAFETY: as in `library_description`.
        unsafe { describe(place, this.description()) }
    }

    /// The result's index is -1.
    pub(super) fn parameter(this: &Function, index: u32) -> *const c_void {
        found_or(this.parameters.get(index.wrapping_add(1) as usize), CONVENTION.choose(&NO_PARAMETER))
    }

    pub(super) fn parameter_description(this: &Parameter, place: *mut ParameterDescription) -> HResult {
        // SAFETY: as in `library_description`.
        unsafe { describe(place, this.description()) }
    }

    pub(super) fn no_parameter(_this: *const c_void, _index: i32) -> *const Absent<1> {
        CONVENTION.choose(&NO_PARAMETER)
    }

    pub(super) fn no_description(_this: *const c_void, _place: *mut c_void) -> HResult {
        E_FAIL
    }

    pub(super) fn no_binding(_this: *const c_void, _index_or_name: usize, _place: *mut c_void) -> HResult {
        E_FAIL
    }

    pub(super) fn no_buffer(_this: *const c_void, _index_or_name: usize) -> *const Buffer {
        CONVENTION.choose(&NO_BUFFER)
    }

    pub(super) fn no_variable(_this: *const c_void, _name: *const c_char) -> *const Variable {
        CONVENTION.choose(&NO_VARIABLE)
    }
}
