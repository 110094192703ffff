//! `ID3D11ShaderReflection` and `ID3D12ShaderReflection`.

mod library;
mod nodes;

use std::ffi::{CString, c_char};
use std::mem::take;
use std::ptr;

use ferrofx::desc::{BindDesc, ParameterDesc, ShaderDesc};
use ferrofx::{Stage, Version};

pub use self::library::{LIBRARY_REFLECTION, Library, ParameterDescription};
use self::nodes::{Buffer, NO_BUFFER, NO_VARIABLE, Variable, c_string, is_named};
use crate::abi::Convention;
use crate::com::*;
use crate::raw;

/// The interfaces have the same methods, and differ in how long two structures are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interface {
    /// That of `d3dcompiler_43`, whose parameters have no precision.
    D3d11Old,
    D3d11,
    /// Its bindings have a space and an id.
    D3d12,
}

const INTERFACES: [(Guid, Interface); 3] = [
    (Guid::new(0x0a233719_3960_4578_9d7c_203b8b1d9cc1), Interface::D3d11Old),
    (Guid::new(0x8d536ca1_0cca_4956_a837_786963755584), Interface::D3d11),
    (Guid::new(0x5a58797d_a72c_478d_8ba2_efc6b0efe88e), Interface::D3d12),
];

impl Interface {
    pub fn find(id: Guid) -> Option<Interface> {
        INTERFACES.iter().find(|known| known.0 == id).map(|known| known.1)
    }
}

pub struct Reflector {
    interface: Interface,
    version: u32,
    /// A function's, in a library.
    name: CString,
    /// Its lists have moved to the fields below, which have C strings.
    shader: ShaderDesc,
    creator: Option<CString>,
    buffers: Vec<Buffer>,
    bindings: Vec<(CString, BindDesc)>,
    /// Inputs, outputs and patch constants.
    signatures: [Vec<(CString, ParameterDesc)>; 3],
}

type This = Object<Reflector>;

#[repr(C)]
struct ShaderDescription {
    version: u32,
    creator: *const c_char,
    /// The flags, then how many buffers, bindings, inputs and outputs there are.
    totals: [u32; 5],
    counters: [u32; 22],
    patch_constants: u32,
    later_counters: [u32; 8],
}

/// A name, then words of which only the first few are in an older structure.
#[repr(C)]
struct Named<const N: usize> {
    name: *const c_char,
    words: [u32; N],
}

impl<const N: usize> Named<N> {
    unsafe fn write(self, place: *mut Self, words: usize) -> HResult {
        if place.is_null() {
            return E_INVALIDARG;
        }
        let bytes = std::mem::offset_of!(Self, words) + 4 * words;
        // SAFETY: `place` has room for the name and `words` words, and no caller asks for more than
        // `N`.
        unsafe { place.cast::<u8>().copy_from_nonoverlapping(ptr::from_ref(&self).cast(), bytes) };
        S_OK
    }
}

impl Class for Reflector {
    fn implements(&self, interface: Guid) -> bool {
        // As with Microsoft's DLL, the structures keep the lengths of the interface that was first asked for.
        let is_old = |interface| interface == Interface::D3d11Old;
        Interface::find(interface).is_some_and(|it| is_old(it) == is_old(self.interface))
    }
}

static METHODS: [Methods<22>; 2] = methods_in_both_conventions![
    Reflector:
    description,
    buffer_by_index,
    buffer_by_name,
    binding_by_index,
    input,
    output,
    patch_constant,
    variable_by_name,
    binding_by_name,
    mov_count,
    movc_count,
    conversion_count,
    bitwise_count,
    input_primitive,
    is_per_sample,
    interface_slots,
    feature_level,
    thread_group,
    requirements,
];

impl Reflector {
    pub fn create(shader: ShaderDesc, interface: Interface, convention: Convention) -> *mut This {
        Object::create(convention.choose(&METHODS), Reflector::new(shader, interface, convention))
    }

    fn new(mut shader: ShaderDesc, interface: Interface, convention: Convention) -> Reflector {
        let signatures = take(&mut shader.signatures);
        let named = |all: Vec<ParameterDesc>| {
            all.into_iter().map(|it| (c_string(&it.semantic), it)).collect()
        };
        let bindings = take(&mut shader.bindings).into_iter();
        Reflector {
            interface,
            version: version_token(kind_of(shader.profile.stage), shader.profile.version),
            name: CString::default(),
            creator: shader.creator.as_deref().map(c_string),
            buffers: nodes::buffers(
                take(&mut shader.buffers),
                &take(&mut shader.types),
                convention,
            ),
            bindings: bindings.map(|it| (c_string(&it.name), it)).collect(),
            signatures: [signatures.inputs, signatures.outputs, signatures.patch_constants]
                .map(named),
            shader,
        }
    }

    unsafe fn binding(&self, found: Option<&(CString, BindDesc)>, place: *mut Named<9>) -> HResult {
        let Some((name, it)) = found else { return E_INVALIDARG };
        let words = [
            it.kind,
            it.register,
            it.count,
            it.flags,
            it.return_type,
            it.dimension,
            it.samples,
            it.space,
            it.id,
        ];
        let count = match self.interface {
            Interface::D3d12 => 9,
            // The space fits in the padding at the structure's end.
            Interface::D3d11 if cfg!(target_pointer_width = "64") => 8,
            _ => 7,
        };
        // SAFETY: `count` is the length of the structure in the interface that the caller asked
        // for.
        unsafe { Named { name: name.as_ptr(), words }.write(place, count) }
    }

    unsafe fn parameter(&self, signature: usize, index: u32, place: *mut Named<7>) -> HResult {
        let Some((name, it)) = self.signatures[signature].get(index as usize) else {
            return E_INVALIDARG;
        };
        let masks = u32::from_le_bytes([it.mask, it.read_write_mask, 0, 0]);
        let words = [
            it.semantic_index,
            it.register,
            it.system_value,
            it.component_type,
            masks,
            it.stream,
            it.min_precision,
        ];
        let count = if self.interface == Interface::D3d11Old { 6 } else { 7 };
        // SAFETY: `count` is the length of the structure in the interface that the caller asked
        // for.
        unsafe { Named { name: name.as_ptr(), words }.write(place, count) }
    }
}

fn version_token(kind: u32, Version(major, minor): Version) -> u32 {
    kind << 16 | u32::from(major) << 4 | u32::from(minor)
}

/// `D3D12_SHADER_VERSION_TYPE`.
fn kind_of(stage: Stage) -> u32 {
    match stage {
        Stage::Pixel | Stage::Effect | Stage::RootSignature | Stage::Texture => 0,
        Stage::Vertex => 1,
        Stage::Geometry => 2,
        Stage::Hull => 3,
        Stage::Domain => 4,
        Stage::Compute => 5,
        Stage::Library => 6,
        Stage::Mesh => 13,
        Stage::Amplification => 14,
    }
}

in_both_conventions! {
    pub(super) fn mov_count(this: &This) -> u32 { this.state.shader.statistics.moves }
    pub(super) fn movc_count(this: &This) -> u32 { this.state.shader.statistics.selects }
    pub(super) fn conversion_count(this: &This) -> u32 { this.state.shader.statistics.conversions }
    pub(super) fn bitwise_count(this: &This) -> u32 { this.state.shader.statistics.bitwise }
    pub(super) fn input_primitive(this: &This) -> u32 { this.state.shader.statistics.input_primitive }
    pub(super) fn is_per_sample(this: &This) -> u32 { this.state.shader.statistics.sample_frequency }

    pub(super) fn description(this: &This, place: *mut ShaderDescription) -> HResult {
        if place.is_null() {
            return E_FAIL;
        }
        let it = &this.state;
        let [inputs, outputs, patch_constants] = it.signatures.each_ref().map(|all| all.len() as u32);
        let counts = &it.shader.statistics;
        let counters = [
            counts.instructions, counts.temps, counts.temp_arrays, counts.defs, counts.declarations,
            counts.samples, counts.loads, counts.comparisons, counts.biased_samples, counts.gradient_samples,
            counts.floats, counts.ints, counts.uints, counts.static_flow, counts.dynamic_flow, counts.macros,
            counts.array_moves, counts.cuts, counts.emits, counts.output_topology, counts.max_output_vertices,
            counts.input_primitive,
        ];
        let later_counters = [
            counts.instances, counts.control_points, counts.tessellator_output, counts.partitioning, counts.domain,
            counts.barriers, counts.atomics, counts.stores,
        ];
        let description = ShaderDescription {
            version: it.version,
            creator: it.creator.as_ref().map_or(ptr::null(), |creator| creator.as_ptr()),
            totals: [it.shader.flags, it.buffers.len() as u32, it.bindings.len() as u32, inputs, outputs],
            counters,
            patch_constants,
            later_counters,
        };
        // SAFETY: it is not null, and the description has this layout in every version of the
        // interface.
        unsafe { place.write(description) };
        S_OK
    }

    pub(super) fn buffer_by_index(this: &This, index: u32) -> *const Buffer {
        this.state.buffers.get(index as usize).unwrap_or(CONVENTION.choose(&NO_BUFFER))
    }

    pub(super) fn buffer_by_name(this: &This, name: *const c_char) -> *const Buffer {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        this.state.buffers.iter().find(|buffer| unsafe { buffer.is_named(name) }).unwrap_or(CONVENTION.choose(&NO_BUFFER))
    }

    pub(super) fn variable_by_name(this: &This, name: *const c_char) -> *const Variable {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        this.state.buffers.iter().find_map(|buffer| unsafe { buffer.find(name) }).unwrap_or(CONVENTION.choose(&NO_VARIABLE))
    }

    pub(super) fn binding_by_index(this: &This, index: u32, place: *mut Named<9>) -> HResult {
        // SAFETY: `place` is null or has room for a binding's description.
        unsafe { this.state.binding(this.state.bindings.get(index as usize), place) }
    }

    pub(super) fn binding_by_name(this: &This, name: *const c_char, place: *mut Named<9>) -> HResult {
        // SAFETY: `name` is null or NUL-terminated, and `place` is null or has room for a binding.
        unsafe { this.state.binding(this.state.bindings.iter().find(|it| is_named(&it.0, name)), place) }
    }

    pub(super) fn input(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(0, index, place) }
    }

    pub(super) fn output(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(1, index, place) }
    }

    pub(super) fn patch_constant(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(2, index, place) }
    }

    pub(super) fn interface_slots(this: &This) -> u32 {
        this.state.shader.interface_slots
    }

    pub(super) fn feature_level(this: &This, place: *mut u32) -> HResult {
        // SAFETY: `place` is null or points to a `UINT`.
        unsafe { raw::store(place, || this.state.shader.feature_level) };
        if place.is_null() { E_INVALIDARG } else { S_OK }
    }

    pub(super) fn thread_group(this: &This, x: *mut u32, y: *mut u32, z: *mut u32) -> u32 {
        let sizes = this.state.shader.thread_group.unwrap_or_default();
        for (place, size) in [x, y, z].into_iter().zip(sizes) {
            // SAFETY: `place` is null or points to a `UINT`.
            unsafe { raw::store(place, || size) };
        }
        sizes.into_iter().fold(1, u32::wrapping_mul)
    }

    pub(super) fn requirements(this: &This) -> u64 {
        this.state.shader.requirements
    }
}
