//! Metal Shading Language.
//!
//! Metal has no hull stage. A vertex shader that feeds one and the hull shader itself become compute kernels, which
//! pass their results on in buffers, and the domain shader becomes a post-tessellation vertex function.

use std::num::NonZero;
use std::str::FromStr;

use ferrofx::spirv::{
    Api, Conventions, Descriptor, Environment, Features, Language, Module, Options, Preset, Table,
};
use ferrofx::{Error, Message, Severity, Shader, Stage};
use spirv_cross2::Compiler;
use spirv_cross2::compile::msl::{
    ArgumentBuffersTier, BindTarget, CompilerOptions, MslVersion, ResourceBinding,
};
use spirv_cross2::spirv::Decoration;
use spirv_cross2::targets::Msl;

use crate::names::Reserved;
use crate::spirv_cross::{self, Refusal, Result};
use crate::{Binding, Translation};

/// The last minor version of each major one, from 1 on.
const LAST_MINOR_VERSIONS: [u32; 4] = [2, 4, 2, 0];

/// The buffers that the code may need besides the shader's own, whose default slots stay below these.
const CONTROL_POINTS_IN: u32 = 24;
const BUFFER_SIZES: u32 = 25;
const TESSELLATION_FACTORS: u32 = 26;
const PATCH_CONSTANTS: u32 = 27;
const CONTROL_POINTS_OUT: u32 = 28;
const PATCH_COUNTS: u32 = 29;

const RESERVED: Reserved = Reserved {
    keywords: "alignas alignof and and_eq auto bitand bitor catch char char16_t char32_t compl const_cast constexpr
        decltype delete dynamic_cast explicit export friend mutable new noexcept not_eq nullptr operator or or_eq private
        protected register reinterpret_cast signed static_assert static_cast thread_local throw try typeid typename
        virtual wchar_t xor xor_eq defined NULL metal uchar ushort ulong size_t ptrdiff_t threadgroup_imageblock ray_data
        object_data bool2 bool3 bool4 int2 int3 int4 uint2 uint3 uint4 float2 float3 float4 half2 half3 half4 float4x4",
    globals: "as_type select clamp rint rsqrt fast precise popcount clz ctz mulhi reverse_bits extract_bits insert_bits
        dfdx dfdy discard_fragment simd_is_helper_thread threadgroup_barrier simdgroup_barrier mem_flags array access
        component sampler texture1d texture2d texture3d texturecube texture_buffer depth2d depthcube atomic_int atomic_uint
        gradient2d gradient3d gradientcube min_lod_clamp interpolant interpolation powr fabs patchIn patchOut",
    prefixes: &["spv", "METAL_", "MTL", "packed_", "main0", "memory_order"],
};

/// How to write MSL. A major and a minor version, as in `[3, 1]`, convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MslOptions {
    /// The major and the minor version.
    pub version: [u32; 2],
    /// Writes a vertex shader as a kernel that fills the input buffer of a hull shader.
    pub feeds_hull_shader: bool,
}

impl Default for MslOptions {
    fn default() -> Self {
        [3, 1].into()
    }
}

impl From<[u32; 2]> for MslOptions {
    fn from(version: [u32; 2]) -> Self {
        MslOptions { version, feeds_hull_shader: false }
    }
}

/// Reads a version, such as `2.3`.
impl FromStr for MslOptions {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let parse = |(major, minor): (&str, &str)| Some([major.parse().ok()?, minor.parse().ok()?]);
        let options = MslOptions::from(
            text.split_once('.').and_then(parse).ok_or("write a version such as 2.3")?,
        );
        options.check().map(|()| options)
    }
}

impl MslOptions {
    fn check(self) -> std::result::Result<(), String> {
        let [major, minor] = self.version;
        match LAST_MINOR_VERSIONS.get(major.wrapping_sub(1) as usize) {
            Some(&last) if minor <= last => Ok(()),
            _ => Err(format!(
                "there is no MSL {major}.{minor}: the versions are 1.0 to 1.2, 2.0 to 2.4, 3.0 to 3.2 and 4.0"
            )),
        }
    }
}

/// Writes MSL. What the version lacks is an error at the declaration or expression that needs it.
pub fn to_msl(
    shader: &Shader,
    options: &Options,
    msl: impl Into<MslOptions>,
) -> std::result::Result<Translation, Error> {
    let msl @ MslOptions { version: [major, minor], .. } = msl.into();
    msl.check().map_err(|text| Message::new(Severity::Error, text))?;
    let (language, mut options) = (Language::Msl(major * 100 + minor * 10), options.clone());
    options.language = Some(language);
    options.api = Api::Metal;
    options.environment = Environment::Vulkan1_1;
    options.conventions.get_or_insert(Conventions::Engine);
    options.missing |= Features::FLOAT_CONTROLS | Features::FLOAT_IMAGE_ATOMICS;
    if msl.version < [2, 3] {
        options.missing |= Features::DEMOTE_TO_HELPER;
    }
    // SDL has no way to bind the sizes that range checks read.
    let is_for_sdl = options.layout.preset == Some(Preset::Sdl);
    options.robust_device |= is_for_sdl;
    let module = shader.to_spirv(&options)?;
    let stage = shader.profile().stage;
    let written =
        spirv_cross::run(shader, &module, language, || write(&module, stage, msl, is_for_sdl))?;
    let mut translation = Translation::new(shader, module, written.text, written.bindings);
    translation.layout.entry_points[0].name = written.entry_point;
    Ok(translation)
}

struct Written {
    text: String,
    bindings: Vec<Binding>,
    entry_point: String,
}

fn write(module: &Module, stage: Stage, msl: MslOptions, is_for_sdl: bool) -> Result<Written> {
    let words = RESERVED.rename_in(&module.words);
    let mut compiler = Compiler::<Msl>::new(spirv_cross2::Module::from_words(&words))?;
    let (variables, model) = (spirv_cross::variables(&compiler)?, compiler.execution_model()?);
    // Our slots repeat across Metal's tables, so each descriptor gets a binding of its own to be found by.
    for (binding, descriptor) in (0..).zip(&module.descriptors) {
        let (id, index) = (variables[&descriptor.id].handle, descriptor.slot.binding);
        compiler.set_decoration(id, Decoration::DescriptorSet, Some(0))?;
        compiler.set_decoration(id, Decoration::Binding, Some(binding))?;
        let count = NonZero::new(descriptor.count).filter(|_| descriptor.count != u32::MAX);
        let target = BindTarget { buffer: index, texture: index, sampler: index, count };
        compiler.add_resource_binding(
            model,
            ResourceBinding::from_qualified(0, binding),
            &target,
        )?;
    }
    let compiled = compiler.compile(&compiler_options(stage, msl))?;
    let needs_sizes = compiled.buffer_requirements().needs_buffer_size_buffer;
    if needs_sizes && is_for_sdl {
        return Err(Refusal("SDL cannot tell a shader the size of a buffer".into()));
    }
    let tessellation = match stage {
        Stage::Vertex if msl.feeds_hull_shader => &[CONTROL_POINTS_OUT][..],
        Stage::Hull => &[
            CONTROL_POINTS_IN,
            TESSELLATION_FACTORS,
            PATCH_CONSTANTS,
            CONTROL_POINTS_OUT,
            PATCH_COUNTS,
        ],
        Stage::Domain => &[CONTROL_POINTS_IN, TESSELLATION_FACTORS, PATCH_CONSTANTS],
        _ => &[],
    };
    let mut bindings = Vec::new();
    for descriptor in &module.descriptors {
        keep_clear(descriptor, tessellation, "tessellation")?;
        keep_clear(
            descriptor,
            needs_sizes.then_some(BUFFER_SIZES).as_slice(),
            "the sizes of buffers",
        )?;
        let name =
            compiled.name(variables[&descriptor.id].handle)?.as_deref().unwrap_or_default().into();
        bindings.push(Binding::new(descriptor, descriptor.table.name(), name));
    }
    let entry_point = compiled.cleansed_entry_point_name(&*module.entry_point, model)?;
    let entry_point = entry_point.as_deref().unwrap_or(&module.entry_point).into();
    Ok(Written { text: compiled.to_string(), bindings, entry_point })
}

fn keep_clear(descriptor: &Descriptor, taken: &[u32], purpose: &str) -> Result<()> {
    let length = if descriptor.count == u32::MAX { 1 } else { descriptor.count };
    let own = descriptor.slot.binding..descriptor.slot.binding.saturating_add(length);
    match taken.iter().find(|it| descriptor.table == Table::Buffer && own.contains(it)) {
        Some(index) => Err(Refusal(format!(
            "`{}` is at buffer {index}, which is needed for {purpose}",
            descriptor.name
        ))),
        None => Ok(()),
    }
}

fn compiler_options(stage: Stage, msl: MslOptions) -> CompilerOptions {
    let mut options = CompilerOptions::default();
    options.version = MslVersion::new(msl.version[0], msl.version[1], 0);
    options.texture_buffer_native = msl.version >= [2, 1];
    // Only an unbounded array becomes an argument buffer.
    options.argument_buffers_tier = ArgumentBuffersTier::Tier2;
    // Metal wants four components, whatever the target's format.
    options.pad_fragment_output_components = true;
    // Some of Apple's GPUs let a discarded pixel go on storing.
    options.check_discarded_frag_stores = true;
    options.buffer_size_buffer_index = BUFFER_SIZES;

    options.multi_patch_workgroup = true;
    options.raw_buffer_tese_input = true;
    options.vertex_for_tessellation = stage == Stage::Vertex && msl.feeds_hull_shader;
    options.capture_output_to_buffer = options.vertex_for_tessellation;
    options.shader_input_buffer_index = CONTROL_POINTS_IN;
    options.shader_output_buffer_index = CONTROL_POINTS_OUT;
    options.shader_patch_input_buffer_index = PATCH_CONSTANTS;
    options.shader_patch_output_buffer_index = PATCH_CONSTANTS;
    options.shader_tess_factor_output_buffer_index = TESSELLATION_FACTORS;
    options.indirect_params_buffer_index = PATCH_COUNTS;
    options
}
