//! The structures of `include/vkd3d_shader.h`, but for root signatures. Enums are plain numbers, as
//! a caller may pass any.

use std::ffi::{c_char, c_int, c_void};

use crate::raw;

/// A pointer with the count after it, as C lays them out in a structure. A following field of four
/// bytes would be in the padding of this one, so such structures spell both out.
#[repr(C)]
pub struct Array<T> {
    pub first: *const T,
    pub count: u32,
}

impl<T> Array<T> {
    pub const EMPTY: Self = Array { first: std::ptr::null(), count: 0 };

    pub unsafe fn items<'a>(&self) -> &'a [T] {
        // SAFETY: the caller promises that `first` is null or has `count` items that outlive `'a`.
        unsafe { raw::slice(self.first, self.count as usize) }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ShaderCode {
    pub bytes: *const u8,
    pub size: usize,
}

impl ShaderCode {
    pub const EMPTY: ShaderCode = ShaderCode { bytes: std::ptr::null(), size: 0 };

    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the caller promises that `bytes` is null or has `size` bytes that outlive `'a`.
        unsafe { raw::slice(self.bytes, self.size) }
    }
}

/// The head of every chained structure.
#[repr(C)]
pub struct Link {
    pub tag: u32,
    pub next: *mut Link,
}

pub trait Chained {
    const TAG: u32;
}

macro_rules! chained {
    ($($name:ident = $tag:literal { $($field:ident: $ty:ty),* $(,)? })*) => {
        $(#[repr(C)]
        #[cfg_attr(not(feature = "cross"), allow(dead_code))]
        pub struct $name {
            pub link: Link,
            $(pub $field: $ty,)*
        }

        impl Chained for $name {
            const TAG: u32 = $tag;
        })*

        pub const TAGS: &[u32] = &[$($tag),*];
    };
}

chained! {
    CompileInfo = 0 {
        source: ShaderCode,
        source_type: u32,
        target_type: u32,
        options: *const [u32; 2],
        option_count: u32,
        log_level: u32,
        source_name: *const c_char,
    }
    InterfaceInfo = 1 {
        bindings: Array<ResourceBinding>,
        push_constants: Array<PushConstantBuffer>,
        combined_samplers: Array<CombinedSampler>,
        counters: Array<CounterBinding>,
    }
    ScanDescriptors = 2 { descriptors: Array<DescriptorInfo> }
    DomainShaderInfo = 3 { output_primitive: u32, partitioning: u32 }
    SpirvTargetInfo = 4 {
        entry_point: *const c_char,
        environment: u32,
        extensions: Array<u32>,
        parameters: *const Parameter<[u32; 1]>,
        parameter_count: u32,
        dual_source_blending: u8,
        output_swizzles: Array<u32>,
    }
    FeedbackInfo = 5 { elements: Array<FeedbackElement>, strides: Array<u32> }
    HlslSourceInfo = 6 { entry_point: *const c_char, secondary_code: ShaderCode, profile: *const c_char }
    PreprocessInfo = 7 {
        macros: Array<raw::Macro>,
        open: Option<OpenInclude>,
        close: Option<unsafe extern "C" fn(*const ShaderCode, *mut c_void)>,
        context: *mut c_void,
    }
    DescriptorOffsetInfo = 8 {
        table_offset: u32,
        table_count: u32,
        binding_offsets: *const DescriptorOffset,
        counter_offsets: *const DescriptorOffset,
    }
    ScanSignatures = 9 { signatures: [Array<SignatureElement>; 3] }
    LinkMapInfo = 10 { entries: Array<LinkEntry> }
    ScanCombinedSamplers = 11 { pairs: Array<[u32; 4]> }
    ParameterInfo = 12 { parameters: Array<Parameter<WideValue>> }
    ScanTessellator = 13 { output_primitive: u32, partitioning: u32 }
    ScanThreadGroup = 14 { size: [u32; 3] }
    LegacySourceInfo = 15 { texture_dimensions: [u32; 6], shadow_samplers: u32 }
    ScanDenormals = 16 { modes: [u32; 3] }
    TextTargetInfo = 0x4658_0000 {
        version: *const c_char,
        entry_name: *const c_char,
        partner_entry_point: *const c_char,
        preset: *const c_char,
        shifts: *const c_char,
        uav_formats: *const c_char,
        flags: u32,
    }
    ScanTextBindings = 0x4658_0001 { entry_name: *const c_char, bindings: Array<TextBinding> }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TextBinding {
    /// In the HLSL, in the text, and of the sampler.
    pub names: [*const c_char; 3],
    pub register: RegisterName,
    pub table: u32,
    pub set: u32,
    pub index: u32,
    pub count: u32,
}

pub type OpenInclude =
    unsafe extern "C" fn(*const c_char, bool, *const u8, *mut c_void, *mut ShaderCode) -> c_int;

impl CompileInfo {
    /// The first `T` in the chain, or null.
    pub unsafe fn find_mut<T: Chained>(&self) -> *mut T {
        let mut link = self.link.next;
        // SAFETY: it is not null, and every structure in a chain starts with a `Link`.
        while !link.is_null() && unsafe { (*link).tag } != T::TAG {
            // SAFETY: as above.
            link = unsafe { (*link).next };
        }
        link.cast()
    }

    pub unsafe fn find<T: Chained>(&self) -> Option<&T> {
        // SAFETY: the result is null or has `T`'s tag, so it is a `T`, alive as long as the chain
        // is.
        unsafe { self.find_mut::<T>().as_ref() }
    }

    /// The tag of each structure in the chain.
    pub unsafe fn chain(&self) -> impl Iterator<Item = u32> {
        // SAFETY: each `next` is null or points to a structure that starts with a `Link`.
        std::iter::successors(Some(&self.link), |link| unsafe { link.next.as_ref() })
            .map(|it| it.tag)
    }

    /// Each name with its value.
    pub unsafe fn options(&self) -> &[[u32; 2]] {
        // SAFETY: the caller promises `option_count` options.
        unsafe { raw::slice(self.options, self.option_count as usize) }
    }

    /// The last value given for an option.
    pub unsafe fn option(&self, name: OptionName) -> Option<u32> {
        // SAFETY: the caller promises `option_count` options.
        let options = unsafe { self.options() };
        options.iter().rev().find(|option| option[0] == name as u32).map(|option| option[1])
    }
}

#[derive(Clone, Copy)]
pub enum OptionName {
    StripDebug = 1,
    BufferUav = 2,
    Formatting = 3,
    ApiVersion = 4,
    TypedUav = 5,
    WriteTessGeomPointSize = 6,
    PackMatrixOrder = 7,
    BackwardCompatibility = 8,
    FragmentOrigin = 9,
    Features = 10,
    ChildEffect = 11,
    WarnOfTruncation = 12,
    EmptyBuffersInEffects = 13,
    DenormalsOfHalf = 14,
    DenormalsOfFloat = 15,
    DenormalsOfDouble = 16,
}

/// For 16, 32 and 64 bits.
pub const DENORMAL_OPTIONS: [OptionName; 3] =
    [OptionName::DenormalsOfHalf, OptionName::DenormalsOfFloat, OptionName::DenormalsOfDouble];

pub mod source_type {
    pub const TPF: u32 = 1;
    pub const HLSL: u32 = 2;
    pub const D3D_BYTECODE: u32 = 3;
    pub const DXIL: u32 = 4;
    pub const FX: u32 = 5;
    pub const TX: u32 = 6;
}

pub mod target_type {
    pub const SPIRV: u32 = 1;
    pub const SPIRV_TEXT: u32 = 2;
    pub const ASM: u32 = 3;
    pub const D3D_BYTECODE: u32 = 4;
    pub const TPF: u32 = 5;
    pub const GLSL: u32 = 6;
    pub const FX: u32 = 7;
    pub const MSL: u32 = 8;
    pub const WGSL: u32 = 0x4658_0000;
    pub const TEXTS: [u32; 3] = [GLSL, MSL, WGSL];
}

pub mod resource_type {
    pub const NONE: u32 = 0;
    pub const TEXTURE_2D: u32 = 3;
    pub const TEXTURE_3D: u32 = 5;
    pub const CUBE: u32 = 6;
}

pub mod descriptor_type {
    pub const SRV: u32 = 0;
    pub const UAV: u32 = 1;
    pub const CBV: u32 = 2;
    pub const SAMPLER: u32 = 3;
}

pub mod descriptor_flag {
    pub const UAV_COUNTER: u32 = 1;
    pub const UAV_READ: u32 = 2;
    pub const COMPARISON: u32 = 4;
    pub const UAV_ATOMICS: u32 = 8;
    pub const RAW_BUFFER: u32 = 16;
}

/// A space, then an index.
pub type RegisterName = [u32; 2];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DescriptorBinding {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
}

#[repr(C)]
pub struct ResourceBinding {
    pub kind: u32,
    pub register: RegisterName,
    pub visibility: u32,
    pub flags: u32,
    pub binding: DescriptorBinding,
}

#[repr(C)]
pub struct CombinedSampler {
    pub resource: RegisterName,
    pub sampler: RegisterName,
    pub visibility: u32,
    pub flags: u32,
    pub binding: DescriptorBinding,
}

#[repr(C)]
pub struct CounterBinding {
    pub register: RegisterName,
    pub visibility: u32,
    pub binding: DescriptorBinding,
    pub offset: u32,
}

#[repr(C)]
pub struct PushConstantBuffer {
    pub register: RegisterName,
    pub visibility: u32,
    pub offset: u32,
    pub size: u32,
}

#[repr(C)]
pub struct DescriptorOffset {
    pub fixed: u32,
    pub dynamic_index: u32,
}

#[repr(C)]
pub struct FeedbackElement {
    pub stream: u32,
    pub semantic: *const c_char,
    pub semantic_index: u32,
    pub first_component: u8,
    pub component_count: u8,
    pub buffer: u8,
}

#[repr(C)]
pub struct Parameter<V> {
    pub name: u32,
    pub kind: u32,
    pub data_type: u32,
    pub value: V,
}

#[repr(C)]
pub struct WideValue {
    pub words: [u32; 4],
    alignment: [*const c_void; 0],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DescriptorInfo {
    pub kind: u32,
    pub register: RegisterName,
    pub resource_type: u32,
    pub data_type: u32,
    pub flags: u32,
    pub count: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SignatureElement {
    pub semantic: *const c_char,
    pub semantic_index: u32,
    pub stream: u32,
    pub system_value: u32,
    pub component_type: u32,
    pub register: u32,
    pub mask: u32,
    pub used: u32,
    pub precision: u32,
}

/// Where one input of the next stage comes from.
#[repr(C)]
pub struct LinkEntry {
    pub output_index: u32,
    pub input_register: u32,
    pub input_mask: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Section {
    pub tag: [u8; 4],
    pub data: ShaderCode,
}

#[repr(C)]
pub struct ContainerDescription {
    pub tag: [u8; 4],
    pub checksum: [u8; 16],
    pub version: u32,
    pub size: usize,
    pub section_count: usize,
    pub sections: *const Section,
}
