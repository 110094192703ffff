//! `D3DReflect`: `ID3D11ShaderReflection` and `ID3D12ShaderReflection`.

mod nodes;

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use ferrofx::{Error, Stage};
use ferrofx_base::Version;
use ferrofx_d3d::chunk::signature::Element;
use ferrofx_d3d::chunk::{Counter, Features, Signature, Statistics, rdef};
use ferrofx_d3d::sm4::{Declaration, GlobalFlags};
use ferrofx_d3d::{Container, Tag};

use self::nodes::{Buffer, NO_BUFFER, NO_VARIABLE, Variable, c_string, is_named};
use super::com::*;
use crate::raw;

/// The interfaces have the same methods, and differ in how long two structures are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interface {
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

/// `D3D_SHADER_REQUIRES_EARLY_DEPTH_STENCIL`, in the place of a feature that is not reported.
const REQUIRES_EARLY_DEPTH_STENCIL: u64 = 2;

struct Reflector {
    interface: (Guid, Interface),
    version: u32,
    feature_level: u32,
    requirements: u64,
    thread_group: [u32; 3],
    creator: Option<CString>,
    flags: u32,
    interface_slots: u32,
    statistics: Statistics,
    buffers: Vec<Buffer>,
    bindings: Vec<(CString, rdef::Binding)>,
    /// Inputs, outputs and patch constants.
    signatures: [Vec<(CString, Element)>; 3],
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
        interface == self.interface.0
    }
}

static METHODS: Methods<22> = methods![
    query_interface::<Reflector>,
    add_ref::<Reflector>,
    release::<Reflector>,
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
    fn read(container: &Container<'_>, interface: (Guid, Interface)) -> Result<Reflector, Error> {
        let shader = ferrofx_d3d::CompiledShader::read(container)?;
        let (program, rdef) = (&shader.program, shader.rdef.as_ref());
        let named = |signature: Option<Signature>| {
            let elements = signature.into_iter().flat_map(|signature| signature.elements);
            elements.map(|element| (c_string(&element.name), element)).collect()
        };
        let is_early = program.global_flags().contains(GlobalFlags::EARLY_DEPTH_STENCIL);
        let features = shader.features.difference(Features::RAW_AND_STRUCTURED_BUFFERS);
        let thread_group = program.declarations().find_map(|declaration| match declaration {
            Declaration::ThreadGroup(size) => Some(*size),
            _ => None,
        });
        Ok(Reflector {
            interface,
            version: version_token(program.stage, program.version),
            feature_level: least_feature_level(container, program.version, features),
            requirements: features.bits() | if is_early { REQUIRES_EARLY_DEPTH_STENCIL } else { 0 },
            thread_group: thread_group.unwrap_or_default(),
            creator: rdef.map(|rdef| c_string(&rdef.creator)),
            flags: rdef.map_or(0, |rdef| rdef.flags),
            interface_slots: rdef.map_or(0, |rdef| rdef.interface_slots),
            buffers: rdef.map(nodes::buffers).unwrap_or_default(),
            bindings: rdef
                .iter()
                .flat_map(|rdef| &rdef.bindings)
                .map(|it| (c_string(&it.name), it.clone()))
                .collect(),
            statistics: shader.statistics.unwrap_or_default(),
            signatures: [shader.inputs, shader.outputs, shader.patch_constants].map(named),
        })
    }

    unsafe fn binding(
        &self,
        found: Option<&(CString, rdef::Binding)>,
        place: *mut Named<9>,
    ) -> HResult {
        let Some((name, it)) = found else { return E_INVALIDARG };
        let (kind, return_type, dimension) =
            (it.kind as u32, it.return_type as u32, it.dimension as u32);
        let words = [
            kind,
            it.slot,
            it.count,
            it.flags.bits(),
            return_type,
            dimension,
            it.samples,
            it.space,
            it.id,
        ];
        let count = if self.interface.1 == Interface::D3d12 { 9 } else { 7 };
        // SAFETY: `count` is the length of the structure in the interface that the caller asked
        // for.
        unsafe { Named { name: name.as_ptr(), words }.write(place, count) }
    }

    unsafe fn parameter(&self, signature: usize, index: u32, place: *mut Named<7>) -> HResult {
        let Some((name, it)) = self.signatures[signature].get(index as usize) else {
            return E_INVALIDARG;
        };
        let masks = u32::from_le_bytes([it.mask.bits(), it.usage.bits(), 0, 0]);
        let (system_value, component_type) =
            (it.system_value_by_name() as u32, it.component_type as u32);
        let words = [
            it.index,
            it.register,
            system_value,
            component_type,
            masks,
            it.stream,
            it.precision as u32,
        ];
        let count = if self.interface.1 == Interface::D3d11Old { 6 } else { 7 };
        // SAFETY: `count` is the length of the structure in the interface that the caller asked
        // for.
        unsafe { Named { name: name.as_ptr(), words }.write(place, count) }
    }
}

fn version_token(stage: Stage, Version(major, minor): Version) -> u32 {
    let stages =
        [Stage::Pixel, Stage::Vertex, Stage::Geometry, Stage::Hull, Stage::Domain, Stage::Compute];
    let kind = stages.iter().position(|&other| other == stage).unwrap_or(0);
    (kind as u32) << 16 | u32::from(major) << 4 | u32::from(minor)
}

fn least_feature_level(container: &Container<'_>, version: Version, features: Features) -> u32 {
    // The chunk's second word is the version token of its Direct3D 9 code.
    match (container.find(&[Tag::AON9]).and_then(|chunk| chunk.data.get(4)), version) {
        (Some(0), _) => 0x9100,
        (Some(_), _) => 0x9300,
        (None, Version(4, 0)) => 0xa000,
        (None, Version(4, _)) => 0xa100,
        (None, _) if features.contains(Features::UAV_SLOTS_64) => 0xb100,
        (None, _) => 0xb000,
    }
}

macro_rules! counter_methods {
    ($($method:ident $counter:ident),*) => {
        windows_abi! { $(fn $method(this: &This) -> u32 { this.state.statistics[Counter::$counter] })* }
    };
}

counter_methods!(
    mov_count Mov, movc_count Movc, conversion_count Conversion, bitwise_count Bitwise,
    input_primitive InputPrimitive, is_per_sample SampleFrequency
);

windows_abi! {
    fn description(this: &This, place: *mut ShaderDescription) -> HResult {
        use Counter::*;
        if place.is_null() {
            return E_FAIL;
        }
        let it = &this.state;
        let [inputs, outputs, patch_constants] = it.signatures.each_ref().map(|all| all.len() as u32);
        let counters = [
            Instructions, Temps, TempArrays, Defs, Declarations, Sample, Load, Compare, Bias, Gradient,
            Float, Int, Uint, StaticFlow, DynamicFlow, Macro, Array, Cut, Emit, OutputTopology,
            MaxOutputVertices, InputPrimitive,
        ];
        let later = [GsInstances, ControlPoints, TessellatorOutput, Partitioning, Domain, Barrier, Atomic, Store];
        let description = ShaderDescription {
            version: it.version,
            creator: it.creator.as_ref().map_or(ptr::null(), |creator| creator.as_ptr()),
            totals: [it.flags, it.buffers.len() as u32, it.bindings.len() as u32, inputs, outputs],
            counters: counters.map(|counter| it.statistics[counter]),
            patch_constants,
            later_counters: later.map(|counter| it.statistics[counter]),
        };
        // SAFETY: it is not null, and the description has this layout in every version of the
        // interface.
        unsafe { place.write(description) };
        S_OK
    }

    fn buffer_by_index(this: &This, index: u32) -> *const Buffer {
        this.state.buffers.get(index as usize).unwrap_or(&NO_BUFFER)
    }

    fn buffer_by_name(this: &This, name: *const c_char) -> *const Buffer {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        this.state.buffers.iter().find(|buffer| unsafe { buffer.is_named(name) }).unwrap_or(&NO_BUFFER)
    }

    fn variable_by_name(this: &This, name: *const c_char) -> *const Variable {
        // SAFETY: `name` is null or the caller's NUL-terminated string.
        this.state.buffers.iter().find_map(|buffer| unsafe { buffer.find(name) }).unwrap_or(&NO_VARIABLE)
    }

    fn binding_by_index(this: &This, index: u32, place: *mut Named<9>) -> HResult {
        // SAFETY: `place` is null or has room for a binding's description.
        unsafe { this.state.binding(this.state.bindings.get(index as usize), place) }
    }

    fn binding_by_name(this: &This, name: *const c_char, place: *mut Named<9>) -> HResult {
        // SAFETY: `name` is null or NUL-terminated, and `place` is null or has room for a binding.
        unsafe { this.state.binding(this.state.bindings.iter().find(|it| is_named(&it.0, name)), place) }
    }

    fn input(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(0, index, place) }
    }

    fn output(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(1, index, place) }
    }

    fn patch_constant(this: &This, index: u32, place: *mut Named<7>) -> HResult {
        // SAFETY: `place` is null or has room for a parameter's description.
        unsafe { this.state.parameter(2, index, place) }
    }

    fn interface_slots(this: &This) -> u32 {
        this.state.interface_slots
    }

    fn feature_level(this: &This, place: *mut u32) -> HResult {
        // SAFETY: `place` is null or points to a `UINT`.
        unsafe { raw::store(place, || this.state.feature_level) };
        if place.is_null() { E_INVALIDARG } else { S_OK }
    }

    fn thread_group(this: &This, x: *mut u32, y: *mut u32, z: *mut u32) -> u32 {
        for (place, size) in [x, y, z].into_iter().zip(this.state.thread_group) {
            // SAFETY: `place` is null or points to a `UINT`.
            unsafe { raw::store(place, || size) };
        }
        this.state.thread_group.into_iter().fold(1, u32::wrapping_mul)
    }

    fn requirements(this: &This) -> u64 {
        this.state.requirements
    }
}

exports! {
    fn D3DReflect(data: *const u8, size: usize, interface: Option<&Guid>, result: *mut *mut c_void) -> HResult {
        // SAFETY: `data` is null or has `size` bytes, and the reflector copies what it keeps.
        let Ok(container) = Container::read(unsafe { raw::slice(data, size) }) else {
            return D3DERR_INVALIDCALL;
        };
        if result.is_null() {
            return E_FAIL;
        }
        let Some(&interface) = INTERFACES.iter().find(|known| Some(&known.0) == interface) else {
            return E_INVALIDARG;
        };
        match raw::guarded(|| Reflector::read(&container, interface)) {
            // SAFETY: `result` is not null, and the caller then owns the one reference.
            Ok(reflector) => unsafe { result.write(Object::create(&METHODS, reflector).cast()) },
            Err(_) => return E_INVALIDARG,
        }
        S_OK
    }
}
