//! The version of SPIR-V that a target has, and the extensions that a module needs there.

use spirv::Capability;

use super::DxcOptions;
use crate::emitter::Emitter;

/// The values of `-fspv-target-env`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TargetEnvironment {
    #[default]
    Vulkan1_0,
    Vulkan1_1,
    Vulkan1_1Spirv1_4,
    Vulkan1_2,
    Vulkan1_3,
    Universal1_5,
}

impl TargetEnvironment {
    /// Each with its name, and the minor number of its version of SPIR-V.
    pub const ALL: [(TargetEnvironment, &str, u32); 6] = [
        (Self::Vulkan1_0, "vulkan1.0", 0),
        (Self::Vulkan1_1, "vulkan1.1", 3),
        (Self::Vulkan1_1Spirv1_4, "vulkan1.1spirv1.4", 4),
        (Self::Vulkan1_2, "vulkan1.2", 5),
        (Self::Vulkan1_3, "vulkan1.3", 6),
        (Self::Universal1_5, "universal1.5", 5),
    ];

    pub fn minor_version(self) -> u32 {
        Self::ALL[self as usize].2
    }
}

const NEVER: u32 = u32::MAX;
const DEMOTE: &str = "SPV_EXT_demote_to_helper_invocation";

/// The extensions that may be named, each with the minor version of SPIR-V that has it built in.
const EXTENSIONS: &[(&str, u32)] = &[
    ("SPV_AMD_gpu_shader_half_float", NEVER),
    ("SPV_AMD_shader_early_and_late_fragment_tests", NEVER),
    ("SPV_AMD_shader_explicit_vertex_parameter", NEVER),
    (DEMOTE, 6),
    ("SPV_EXT_descriptor_indexing", 5),
    ("SPV_EXT_fragment_fully_covered", NEVER),
    ("SPV_EXT_fragment_invocation_density", NEVER),
    ("SPV_EXT_fragment_shader_interlock", NEVER),
    ("SPV_EXT_mesh_shader", NEVER),
    ("SPV_EXT_shader_image_int64", NEVER),
    ("SPV_EXT_shader_stencil_export", NEVER),
    ("SPV_EXT_shader_viewport_index_layer", NEVER),
    ("SPV_GOOGLE_hlsl_functionality1", NEVER),
    ("SPV_GOOGLE_user_type", NEVER),
    ("SPV_KHR_16bit_storage", 3),
    ("SPV_KHR_compute_shader_derivatives", NEVER),
    ("SPV_KHR_device_group", 3),
    ("SPV_KHR_float_controls", 4),
    ("SPV_KHR_fragment_shader_barycentric", NEVER),
    ("SPV_KHR_fragment_shading_rate", NEVER),
    ("SPV_KHR_integer_dot_product", 6),
    ("SPV_KHR_maximal_reconvergence", NEVER),
    ("SPV_KHR_multiview", 3),
    ("SPV_KHR_non_semantic_info", 6),
    ("SPV_KHR_physical_storage_buffer", 5),
    ("SPV_KHR_post_depth_coverage", NEVER),
    ("SPV_KHR_quad_control", NEVER),
    ("SPV_KHR_ray_query", NEVER),
    ("SPV_KHR_ray_tracing", NEVER),
    ("SPV_KHR_shader_clock", NEVER),
    ("SPV_KHR_shader_draw_parameters", 3),
    ("SPV_KHR_vulkan_memory_model", 5),
    ("SPV_NV_compute_shader_derivatives", NEVER),
    ("SPV_NV_mesh_shader", NEVER),
    ("SPV_NV_ray_tracing", NEVER),
    ("SPV_NV_shader_subgroup_partitioned", NEVER),
];

/// The capabilities that Vulkan 1.1 has without an extension.
const BEFORE_1_3: &[(Capability, &str)] = &[
    (Capability::DeviceGroup, "SPV_KHR_device_group"),
    (Capability::DrawParameters, "SPV_KHR_shader_draw_parameters"),
    (Capability::MultiView, "SPV_KHR_multiview"),
    (Capability::StorageBuffer16BitAccess, "SPV_KHR_16bit_storage"),
    (Capability::StorageInputOutput16, "SPV_KHR_16bit_storage"),
    (Capability::StoragePushConstant16, "SPV_KHR_16bit_storage"),
    (Capability::UniformAndStorageBuffer16BitAccess, "SPV_KHR_16bit_storage"),
];

const SUBGROUPS: &[Capability] = &[
    Capability::GroupNonUniform,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformPartitionedNV,
    Capability::GroupNonUniformQuad,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformVote,
];

/// Whether `-fspv-extension` may name it.
pub fn is_known_extension(name: &str) -> bool {
    name == "KHR" || EXTENSIONS.iter().any(|it| it.0.eq_ignore_ascii_case(name))
}

impl DxcOptions {
    /// Whether `-fspv-extension` names it, alone or with its family.
    pub(crate) fn names(&self, extension: &str) -> bool {
        let is_it = |it: &String| {
            it.eq_ignore_ascii_case(extension) || it == "KHR" && extension.starts_with("SPV_KHR_")
        };
        self.extensions.iter().any(is_it)
    }

    pub(crate) fn allows(&self, extension: &str) -> bool {
        self.extensions.is_empty() || self.names(extension) || self.is_built_in(extension)
    }

    fn is_built_in(&self, extension: &str) -> bool {
        EXTENSIONS.iter().any(|it| it.0 == extension && it.1 <= self.environment.minor_version())
    }

    /// Otherwise `discard` ends the pixel at once.
    pub(crate) fn demotes(&self) -> bool {
        self.names(DEMOTE) || self.is_built_in(DEMOTE)
    }
}

impl Emitter<'_> {
    /// Before the walk.
    pub fn begin_for_dxc(&mut self, dxc: &DxcOptions) {
        let (minor, version) = (dxc.environment.minor_version(), self.shader.profile.version);
        (self.w.minor_version, self.w.is_1_4) = (Some(minor), minor >= 4);
        self.w.source = Some(100 * u32::from(version.0) + 10 * u32::from(version.1));
        if dxc.preserves_bindings {
            self.declare_all_resources();
        }
    }

    pub fn check_version(&mut self, dxc: &DxcOptions) {
        let (minor, span) = (dxc.environment.minor_version(), self.shader.interface.span);
        if minor < 3 && SUBGROUPS.iter().any(|&it| self.w.has_capability(it)) {
            self.refuse_options(span, "wave operations need -fspv-target-env=vulkan1.1 or later");
        } else if minor < 4 && self.w.is_1_4 {
            let profile = self.shader.profile;
            let message = format!("{profile} needs -fspv-target-env=vulkan1.1spirv1.4 or later");
            self.refuse_options(span, message);
        }
    }

    /// After the walk.
    pub fn fit_environment(&mut self, dxc: &DxcOptions) {
        let span = self.shader.interface.span;
        self.check_version(dxc);
        for &(capability, extension) in BEFORE_1_3 {
            if self.w.has_capability(capability) {
                self.w.extension(extension, capability);
            }
        }
        // The instruction that asks whether a pixel is a helper stayed in its extension.
        let asks = self.model6.asks_for_helpers;
        self.w.extensions.retain(|it| !dxc.is_built_in(it) || asks && *it == DEMOTE);
        if let Some(name) = self.w.extensions.iter().find(|it| !dxc.allows(it)) {
            let message = format!("the shader needs {name}, which no -fspv-extension allows");
            self.refuse_options(span, message);
        }
        if let Some(most) = dxc.most_ids.filter(|&most| self.w.id() > most) {
            self.refuse_options(
                span,
                format!("the module needs more than the {most} ids of -fspv-max-id"),
            );
        }
    }
}
