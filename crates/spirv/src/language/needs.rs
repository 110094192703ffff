//! Which versions of GLSL and MSL have what.

use crate::Language;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Support {
    Core,
    Extension(&'static str),
    /// With the first version that has it.
    Absent(Option<Language>),
}

/// One language's column of the table.
#[derive(Clone, Copy)]
struct Since {
    core: u32,
    /// An extension, and the first version that it works in.
    extension: Option<(&'static str, u32)>,
}

const ALWAYS: Since = since(0);
const NEVER: Since = since(u32::MAX);

const fn since(core: u32) -> Since {
    Since { core, extension: None }
}

impl Since {
    const fn or(self, extension: &'static str) -> Since {
        self.or_from(0, extension)
    }

    const fn or_from(self, version: u32, extension: &'static str) -> Since {
        Since { extension: Some((extension, version)), ..self }
    }

    fn support(self, version: u32, language: fn(u32) -> Language) -> Support {
        match self.extension {
            _ if version >= self.core => Support::Core,
            Some((name, first)) if version >= first => Support::Extension(name),
            Some((_, first)) => Support::Absent(Some(language(first))),
            None => Support::Absent((self.core != u32::MAX).then(|| language(self.core))),
        }
    }
}

macro_rules! needs {
    ($($need:ident $what:literal: $glsl:expr, $es:expr, $msl:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Need { $($need,)* }

        impl Need {
            /// Words that follow "GLSL 330 has no".
            pub(super) fn what(self) -> &'static str {
                match self { $(Need::$need => $what,)* }
            }

            fn row(self) -> [Since; 3] {
                match self { $(Need::$need => [$glsl, $es, $msl],)* }
            }
        }
    };
}

// The extensions are those that Mesa's software driver has, since the tests hold us to it.
needs! {
    // variant  what: GLSL, GLSL ES, MSL
    Compute "compute shaders": since(430).or("GL_ARB_compute_shader"), since(310), ALWAYS;
    Geometry "geometry shaders": ALWAYS, since(320).or_from(310, "GL_EXT_geometry_shader"), NEVER;
    GeometryInstances "instanced geometry shaders": since(400).or("GL_ARB_gpu_shader5"), ALWAYS, NEVER;
    GeometryPointSize "point size in a geometry shader": ALWAYS, NEVER.or("GL_EXT_geometry_point_size"), NEVER;
    Streams "geometry streams but the first": since(400), NEVER, NEVER;
    Tessellation "tessellation": since(400).or("GL_ARB_tessellation_shader"), since(320).or_from(310, "GL_EXT_tessellation_shader"), since(120);
    DomainPointSize "point size in a domain shader": ALWAYS, NEVER.or("GL_EXT_tessellation_point_size"), ALWAYS;
    Isolines "tessellation into lines or points": ALWAYS, ALWAYS, NEVER;
    OtherStages "mesh, amplification or ray-tracing shaders": NEVER, NEVER, NEVER;
    Feedback "transform feedback that the shader sets up": since(440).or("GL_ARB_enhanced_layouts"), NEVER, NEVER;
    EarlyTests "`[earlydepthstencil]`": since(420).or("GL_ARB_shader_image_load_store"), since(310), ALWAYS;
    ComputeGradients "gradients in compute shaders": NEVER, NEVER, NEVER;

    MemoryBarriers "memory barriers": since(420).or("GL_ARB_shader_image_load_store"), since(310), ALWAYS;
    StorageBuffers "structured or raw buffers": since(430).or("GL_ARB_shader_storage_buffer_object"), since(310), ALWAYS;
    StorageImages "typed UAVs": since(420).or("GL_ARB_shader_image_load_store"), since(310), ALWAYS;
    ImageSize "size query of a typed UAV": since(430).or("GL_ARB_shader_image_size"), ALWAYS, ALWAYS;
    ImageAtomics "atomics on typed UAVs": ALWAYS, since(320).or("GL_OES_shader_image_atomic"), since(310);
    ExtendedFormats "UAVs of this format": ALWAYS, NEVER.or("GL_NV_image_formats"), ALWAYS;
    WideReadWrite "UAVs that are both read and written, unless their format is r32f, r32i or r32ui": ALWAYS, NEVER, ALWAYS;
    TexelBuffers "typed buffers": ALWAYS, since(320).or_from(310, "GL_EXT_texture_buffer"), ALWAYS;
    CubeArrays "arrays of cube maps": since(400).or("GL_ARB_texture_cube_map_array"), since(320).or_from(310, "GL_EXT_texture_cube_map_array"), ALWAYS;
    Multisampled "multisampled textures": ALWAYS, since(310), ALWAYS;
    MultisampledArrays "multisampled texture arrays": ALWAYS, since(320).or_from(310, "GL_OES_texture_storage_multisample_2d_array"), since(210);
    RowTextures "1D textures": ALWAYS, NEVER, ALWAYS;
    RowComparisons "comparisons with a 1D texture": ALWAYS, ALWAYS, NEVER;
    OrderedViews "rasterizer-ordered views": NEVER, NEVER, since(200);
    ResourceArrays "arrays of resources": ALWAYS, ALWAYS, since(200);
    SamplerArrays "arrays of samplers apart from their textures": NEVER, NEVER, since(200);
    UnboundedArrays "unbounded arrays of resources": NEVER, NEVER, since(200);
    IndexedTextures "run-time index into an array of textures or constant buffers": since(400).or("GL_ARB_gpu_shader5"), since(320).or_from(310, "GL_EXT_gpu_shader5"), ALWAYS;
    IndexedStorage "run-time index into an array of UAVs, or of structured or raw buffers": since(400).or("GL_ARB_gpu_shader5"), NEVER, ALWAYS;
    NonUniformIndex "`NonUniformResourceIndex`": NEVER, NEVER, ALWAYS;

    ClipDistance "clip distances": ALWAYS, NEVER.or("GL_EXT_clip_cull_distance"), ALWAYS;
    CullDistance "cull distances": since(450).or("GL_ARB_cull_distance"), NEVER.or("GL_EXT_clip_cull_distance"), NEVER;
    NoPerspective "`noperspective` interpolation": ALWAYS, NEVER.or("GL_NV_shader_noperspective_interpolation"), ALWAYS;
    Interpolation "interpolation at a sample or offset": since(400).or("GL_ARB_gpu_shader5"), since(320).or("GL_OES_shader_multisample_interpolation"), ALWAYS;
    Evaluation "`EvaluateAttribute` functions": ALWAYS, ALWAYS, since(230);
    SampleVariables "sample index or coverage": since(400).or("GL_ARB_sample_shading"), since(320).or("GL_OES_sample_variables"), ALWAYS;
    InputCoverage "coverage input": since(400).or("GL_ARB_gpu_shader5"), ALWAYS, ALWAYS;
    InnerCoverage "`SV_InnerCoverage`": NEVER, NEVER, NEVER;
    PixelPrimitive "`SV_PrimitiveID` in a pixel shader": ALWAYS, since(320).or_from(310, "GL_EXT_geometry_shader"), since(220);
    PixelLayer "`SV_RenderTargetArrayIndex` in a pixel shader": since(430).or("GL_ARB_fragment_layer_viewport"), since(320).or_from(310, "GL_EXT_geometry_shader"), ALWAYS;
    PixelViewport "`SV_ViewportArrayIndex` in a pixel shader": since(430).or("GL_ARB_fragment_layer_viewport"), NEVER.or_from(320, "GL_OES_viewport_array"), since(200);
    GeometryViewport "`SV_ViewportArrayIndex`": since(410).or("GL_ARB_viewport_array"), NEVER.or_from(320, "GL_OES_viewport_array"), NEVER;
    VertexLayer "layer or viewport output before the geometry stage": NEVER.or_from(410, "GL_ARB_shader_viewport_layer_array"), NEVER, since(200);
    StencilExport "`SV_StencilRef`": NEVER.or("GL_ARB_shader_stencil_export"), NEVER, since(210);
    DualSource "dual-source blending": ALWAYS, NEVER.or("GL_EXT_blend_func_extended"), since(120);
    Invariance "invariant positions": ALWAYS, ALWAYS, since(210);
    ConservativeDepth "conservative depth": NEVER, NEVER, ALWAYS;

    Doubles "doubles": since(400).or("GL_ARB_gpu_shader_fp64"), NEVER, NEVER;
    BitFunctions "functions on bits": since(400), since(310), ALWAYS;
    HalfPacking "`f16tof32` or `f32tof16`": since(420).or("GL_ARB_shading_language_packing"), ALWAYS, ALWAYS;
    MixedSignAtomics "atomics of another sign than their memory's": NEVER, NEVER, ALWAYS;
    Gather "`Gather`": since(400).or("GL_ARB_texture_gather"), since(310), ALWAYS;
    GatherOptions "`Gather` with a channel, an offset or a comparison": since(400), ALWAYS, ALWAYS;
    VariableOffset "`Gather` with an offset that is not constant": ALWAYS, since(320).or("GL_EXT_gpu_shader5"), ALWAYS;
    CubeArrayLevelZero "`SampleCmpLevelZero` for an array of cube maps": NEVER.or("GL_EXT_texture_shadow_lod"), NEVER.or("GL_EXT_texture_shadow_lod"), ALWAYS;
    ArrayComparisonOffset "`SampleCmp` with an offset for a texture array": since(440), NEVER, ALWAYS;
    QueryLod "`CalculateLevelOfDetail`": since(400).or("GL_ARB_texture_query_lod"), NEVER.or("GL_EXT_texture_query_lod"), since(220);
    QueryLevels "query of a texture's number of levels": since(430).or("GL_ARB_texture_query_levels"), NEVER, ALWAYS;
    QuerySamples "query of a texture's number of samples": since(450).or("GL_ARB_shader_texture_image_samples"), NEVER, ALWAYS;
    LevelClamp "clamp on a sample's level": NEVER, NEVER, since(220);
    Residency "residency status": NEVER, NEVER, NEVER;
}

impl Need {
    pub(super) fn support(self, language: Language) -> Support {
        let [glsl, es, msl] = self.row();
        match language {
            Language::Glsl(version) => glsl.support(version, Language::Glsl),
            Language::GlslEs(version) => es.support(version, Language::GlslEs),
            Language::Msl(version) => msl.support(version, Language::Msl),
            // It has an extension for all that Vulkan has, which SPIRV-Cross asks for, except in these cases.
            Language::VulkanGlsl => match self {
                Need::MixedSignAtomics | Need::ComputeGradients => Support::Absent(None),
                Need::CubeArrayLevelZero | Need::VertexLayer => glsl.support(450, Language::Glsl),
                _ => Support::Core,
            },
        }
    }
}
