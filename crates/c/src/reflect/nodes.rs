//! The constant buffers, variables and types of a reflector. They have no reference counts, and are
//! laid out alike in Direct3D 11 and 12.

use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ferrofx::desc::{BufferDesc, TypeDesc, VariableDesc};

use crate::abi::Convention;
use crate::com::{E_FAIL, HResult, Methods, S_FALSE, S_OK};

/// A lookup that finds nothing gives a node without data, whose every method fails in turn.
#[repr(C)]
pub struct Node<T, const N: usize> {
    methods: &'static Methods<N>,
    data: Option<T>,
}

pub type Buffer = Node<BufferData, 3>;
pub type Variable = Node<VariableData, 4>;
type Type = Node<TypeData, 11>;

static BUFFER_METHODS: [Methods<3>; 2] =
    methods_in_both_conventions![buffer_description, variable_by_index, variable_by_name];
static VARIABLE_METHODS: [Methods<4>; 2] = methods_in_both_conventions![
    variable_description,
    variable_type,
    variable_buffer,
    interface_slot
];
static TYPE_METHODS: [Methods<11>; 2] = methods_in_both_conventions![
    type_description,
    member_by_index,
    member_by_name,
    member_name,
    is_equal,
    sub_type,
    base_class,
    interface_count,
    interface_by_index,
    is_of_type,
    implements_interface,
];

pub static NO_BUFFER: [Buffer; 2] = Node::absent(&BUFFER_METHODS);
pub static NO_VARIABLE: [Variable; 2] = Node::absent(&VARIABLE_METHODS);
static NO_TYPE: [Type; 2] = Node::absent(&TYPE_METHODS);

pub struct BufferData {
    name: CString,
    /// Its kind, variable count, size and flags.
    numbers: [u32; 4],
    variables: Vec<Variable>,
}

pub struct VariableData {
    name: CString,
    record: VariableDesc,
    ty: Type,
    buffer: AtomicPtr<Buffer>,
}

struct TypeData {
    /// Its index among the shader's types.
    identity: usize,
    /// Its class, base type, rows, columns, elements, member count and offset.
    numbers: [u32; 7],
    name: Option<CString>,
    members: Vec<(CString, Type)>,
    pointee: Option<Box<Type>>,
    base_class: Option<Box<Type>>,
    interfaces: Vec<Type>,
}

#[repr(C)]
struct BufferDescription {
    name: *const c_char,
    numbers: [u32; 4],
}

#[repr(C)]
struct VariableDescription {
    name: *const c_char,
    offset: u32,
    size: u32,
    flags: u32,
    default: *const u32,
    object_registers: [[u32; 2]; 2],
}

#[repr(C)]
struct TypeDescription {
    numbers: [u32; 7],
    name: *const c_char,
}

/// Names in a file end at their NUL, so they hold none.
pub fn c_string(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

pub unsafe fn is_named(own: &CStr, wanted: *const c_char) -> bool {
    // SAFETY: it is not null, so it is the caller's NUL-terminated string.
    !wanted.is_null() && own == unsafe { CStr::from_ptr(wanted) }
}

pub fn buffers(
    records: Vec<BufferDesc>,
    types: &[TypeDesc],
    convention: Convention,
) -> Vec<Buffer> {
    let variable = |record: VariableDesc| {
        let (name, ty) = (c_string(&record.name), type_node(types, record.ty, 0, convention));
        let data = VariableData { name, record, ty, buffer: AtomicPtr::default() };
        Node { methods: convention.choose(&VARIABLE_METHODS), data: Some(data) }
    };
    let buffer = |record: BufferDesc| {
        let numbers = [record.kind, record.variables.len() as u32, record.size, record.flags];
        let variables = record.variables.into_iter().map(variable).collect();
        Node {
            methods: convention.choose(&BUFFER_METHODS),
            data: Some(BufferData { name: c_string(&record.name), numbers, variables }),
        }
    };
    let buffers: Vec<Buffer> = records.into_iter().map(buffer).collect();
    for buffer in &buffers {
        for variable in buffer.variables().iter().flat_map(|variable| &variable.data) {
            variable.buffer.store(ptr::from_ref(buffer).cast_mut(), Relaxed);
        }
    }
    buffers
}

fn type_node(types: &[TypeDesc], identity: usize, offset: u32, convention: Convention) -> Type {
    let ty = &types[identity];
    let part = |index| type_node(types, index, 0, convention);
    let data = TypeData {
        identity,
        numbers: [
            ty.class,
            ty.base_type,
            ty.rows,
            ty.columns,
            ty.elements,
            ty.members.len() as u32,
            offset,
        ],
        name: ty.name.as_deref().map(c_string),
        members: ty
            .members
            .iter()
            .map(|it| (c_string(&it.name), type_node(types, it.ty, it.offset, convention)))
            .collect(),
        pointee: ty.pointee.map(|index| Box::new(part(index))),
        base_class: ty.base_class.map(|index| Box::new(part(index))),
        interfaces: ty.interfaces.iter().copied().map(part).collect(),
    };
    Node { methods: convention.choose(&TYPE_METHODS), data: Some(data) }
}

impl<T, const N: usize> Node<T, N> {
    const fn absent([windows, native]: &'static [Methods<N>; 2]) -> [Self; 2] {
        [Node { methods: windows, data: None }, Node { methods: native, data: None }]
    }

    unsafe fn describe<D>(&self, place: *mut D, description: impl FnOnce(&T) -> D) -> HResult {
        let (Some(data), false) = (&self.data, place.is_null()) else { return E_FAIL };
        // SAFETY: it is not null, and the caller promises room for a `D`.
        unsafe { place.write(description(data)) };
        S_OK
    }
}

impl Buffer {
    pub unsafe fn is_named(&self, name: *const c_char) -> bool {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        self.data.as_ref().is_some_and(|data| unsafe { is_named(&data.name, name) })
    }

    fn variables(&self) -> &[Variable] {
        self.data.as_ref().map_or(&[], |data| &data.variables)
    }

    pub unsafe fn find(&self, name: *const c_char) -> Option<&Variable> {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        let fits = |data: &VariableData| unsafe { is_named(&data.name, name) };
        self.variables().iter().find(|variable| variable.data.as_ref().is_some_and(fits))
    }
}

impl Type {
    fn members(&self) -> &[(CString, Type)] {
        self.data.as_ref().map_or(&[], |data| &data.members)
    }

    fn interfaces(&self) -> &[Type] {
        self.data.as_ref().map_or(&[], |data| &data.interfaces)
    }

    fn identity(&self) -> Option<usize> {
        self.data.as_ref().map(|data| data.identity)
    }

    /// Itself, its base class, and so on.
    fn lineage(&self) -> impl Iterator<Item = &Type> {
        std::iter::successors(Some(self), |ty| ty.data.as_ref()?.base_class.as_deref())
    }

    /// Answers a question about two types.
    fn relate(&self, other: Option<&Type>, is_true: impl FnOnce(Option<usize>) -> bool) -> HResult {
        match other.and_then(Type::identity).filter(|_| self.data.is_some()) {
            None => E_FAIL,
            other if is_true(other) => S_OK,
            Some(_) => S_FALSE,
        }
    }
}

in_both_conventions! {
    pub(super) fn buffer_description(this: &Buffer, place: *mut BufferDescription) -> HResult {
        // SAFETY: `place` is null or has room for the description that this method declares.
        unsafe { this.describe(place, |data| BufferDescription { name: data.name.as_ptr(), numbers: data.numbers }) }
    }

    pub(super) fn variable_by_index(this: &Buffer, index: u32) -> *const Variable {
        this.variables().get(index as usize).unwrap_or(CONVENTION.choose(&NO_VARIABLE))
    }

    pub(super) fn variable_by_name(this: &Buffer, name: *const c_char) -> *const Variable {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        unsafe { this.find(name) }.unwrap_or(CONVENTION.choose(&NO_VARIABLE))
    }

    pub(super) fn variable_description(this: &Variable, place: *mut VariableDescription) -> HResult {
        let description = |VariableData { name, record, .. }: &VariableData| VariableDescription {
            name: name.as_ptr(),
            offset: record.offset,
            size: record.size,
            flags: record.flags,
            default: record.default.as_ref().map_or(ptr::null(), Vec::as_ptr),
            object_registers: [record.textures, record.samplers],
        };
        // SAFETY: `place` is null or has room for the description that this method declares.
        unsafe { this.describe(place, description) }
    }

    pub(super) fn variable_type(this: &Variable) -> *const Type {
        this.data.as_ref().map_or(CONVENTION.choose(&NO_TYPE), |data| &data.ty)
    }

    pub(super) fn variable_buffer(this: &Variable) -> *const Buffer {
        this.data.as_ref().map_or(CONVENTION.choose(&NO_BUFFER), |data| data.buffer.load(Relaxed).cast_const())
    }

    pub(super) fn interface_slot(this: &Variable, index: u32) -> u32 {
        this.data.as_ref().and_then(|data| data.record.interface_slot(index)).unwrap_or(u32::MAX)
    }

    pub(super) fn type_description(this: &Type, place: *mut TypeDescription) -> HResult {
        let name = |data: &TypeData| data.name.as_deref().map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: `place` is null or has room for the description that this method declares.
        unsafe { this.describe(place, |data| TypeDescription { numbers: data.numbers, name: name(data) }) }
    }

    pub(super) fn member_by_index(this: &Type, index: u32) -> *const Type {
        this.members().get(index as usize).map_or(CONVENTION.choose(&NO_TYPE), |member| &member.1)
    }

    pub(super) fn member_by_name(this: &Type, name: *const c_char) -> *const Type {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        this.members().iter().find(|member| unsafe { is_named(&member.0, name) }).map_or(CONVENTION.choose(&NO_TYPE), |member| &member.1)
    }

    pub(super) fn member_name(this: &Type, index: u32) -> *const c_char {
        match this.data {
            Some(_) => this.members().get(index as usize).map_or(ptr::null(), |member| member.0.as_ptr()),
            None => c"$Invalid".as_ptr(),
        }
    }

    pub(super) fn is_equal(this: &Type, other: Option<&Type>) -> HResult {
        match (this.identity(), other.map(Type::identity)) {
            (None, _) | (_, None) => E_FAIL,
            (own, Some(other)) => if own == other { S_OK } else { S_FALSE },
        }
    }

    pub(super) fn sub_type(this: &Type) -> *const Type {
        this.data.as_ref().map_or(CONVENTION.choose(&NO_TYPE), |data| data.pointee.as_deref().map_or(ptr::null(), ptr::from_ref))
    }

    pub(super) fn base_class(this: &Type) -> *const Type {
        this.data.as_ref().map_or(CONVENTION.choose(&NO_TYPE), |data| data.base_class.as_deref().map_or(ptr::null(), ptr::from_ref))
    }

    pub(super) fn interface_count(this: &Type) -> u32 {
        this.interfaces().len() as u32
    }

    pub(super) fn interface_by_index(this: &Type, index: u32) -> *const Type {
        this.interfaces().get(index as usize).unwrap_or(CONVENTION.choose(&NO_TYPE))
    }

    pub(super) fn is_of_type(this: &Type, other: Option<&Type>) -> HResult {
        this.relate(other, |other| this.lineage().any(|ty| ty.identity() == other))
    }

    pub(super) fn implements_interface(this: &Type, other: Option<&Type>) -> HResult {
        this.relate(other, |other| this.lineage().flat_map(Type::interfaces).any(|ty| ty.identity() == other))
    }
}
