//! The extensions and features that a device is made with.

use std::ffi::CStr;

use ash::vk;
use ferrofx::spirv::Features;

use super::check;
use crate::Result;

/// Enabled where the device has them.
const EXTENSIONS: &[&CStr] = &[
    ash::ext::shader_demote_to_helper_invocation::NAME,
    ash::ext::fragment_shader_interlock::NAME,
    ash::ext::shader_stencil_export::NAME,
    ash::ext::shader_viewport_index_layer::NAME,
    ash::ext::descriptor_indexing::NAME,
    ash::khr::shader_float_controls::NAME,
    ash::khr::shader_non_semantic_info::NAME,
    ash::nv::compute_shader_derivatives::NAME,
    c"VK_KHR_compute_shader_derivatives",
    ash::ext::shader_image_atomic_int64::NAME,
    ash::khr::shader_float16_int8::NAME,
    ash::khr::shader_atomic_int64::NAME,
    ash::khr::shader_integer_dot_product::NAME,
    ash::khr::shader_subgroup_extended_types::NAME,
];

const OFFLOAD_EXTENSIONS: &[&CStr] = &[
    ash::ext::mesh_shader::NAME,
    ash::ext::shader_atomic_float::NAME,
    ash::khr::acceleration_structure::NAME,
    ash::khr::deferred_host_operations::NAME,
    ash::khr::fragment_shader_barycentric::NAME,
    ash::khr::fragment_shading_rate::NAME,
    ash::khr::ray_query::NAME,
    ash::khr::ray_tracing_pipeline::NAME,
    ash::khr::sampler_mirror_clamp_to_edge::NAME,
    ash::khr::shader_clock::NAME,
    ash::khr::shader_maximal_reconvergence::NAME,
    ash::khr::shader_quad_control::NAME,
    ash::nv::shader_subgroup_partitioned::NAME,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Probes,
    Offload,
}

pub(super) struct Opened {
    pub raw: ash::Device,
    pub missing: Features,
    /// By the names in a `.shader_test`.
    pub features: Vec<&'static str>,
    pub offload_features: Vec<String>,
}

macro_rules! offload_features {
    ($($field:ident: $ty:ident,)*) => {
        #[derive(Default)]
        struct OffloadFeatures { $($field: vk::$ty<'static>,)* }

        impl OffloadFeatures {
            fn chain<'a>(&'a mut self, all: vk::PhysicalDeviceFeatures2<'a>) -> vk::PhysicalDeviceFeatures2<'a> {
                all$(.push_next(&mut self.$field))*
            }
        }
    };
}

offload_features! {
    addresses: PhysicalDeviceBufferDeviceAddressFeatures,
    barycentrics: PhysicalDeviceFragmentShaderBarycentricFeaturesKHR,
    clock: PhysicalDeviceShaderClockFeaturesKHR,
    floats: PhysicalDeviceShaderAtomicFloatFeaturesEXT,
    images: PhysicalDeviceImageRobustnessFeatures,
    maintenance: PhysicalDeviceMaintenance4Features,
    memory: PhysicalDeviceVulkanMemoryModelFeatures,
    meshes: PhysicalDeviceMeshShaderFeaturesEXT,
    quads: PhysicalDeviceShaderQuadControlFeaturesKHR,
    queries: PhysicalDeviceRayQueryFeaturesKHR,
    rates: PhysicalDeviceFragmentShadingRateFeaturesKHR,
    rays: PhysicalDeviceRayTracingPipelineFeaturesKHR,
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
    scalars: PhysicalDeviceScalarBlockLayoutFeatures,
    structures: PhysicalDeviceAccelerationStructureFeaturesKHR,
    views: PhysicalDeviceMultiviewFeatures,
}

/// Makes a device with every feature on. Probes go without robust access, so that our own range checks are tested.
pub(super) fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    family: u32,
    purpose: Purpose,
) -> Result<Opened> {
    // SAFETY: the physical device was listed by this instance, which is alive.
    let offered = unsafe { instance.enumerate_device_extension_properties(physical) };
    let offered = check("extensions", offered)?;
    let has = |name: &CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
    let more = if purpose == Purpose::Offload { OFFLOAD_EXTENSIONS } else { &[] };
    let names = Vec::from_iter(EXTENSIONS.iter().chain(more).copied().filter(|it| has(it)));
    let extensions = Vec::from_iter(names.iter().map(|it| it.as_ptr()));

    let mut parameters = vk::PhysicalDeviceShaderDrawParametersFeatures::default();
    let mut demote = vk::PhysicalDeviceShaderDemoteToHelperInvocationFeatures::default();
    let mut interlock = vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT::default();
    let mut indexing = vk::PhysicalDeviceDescriptorIndexingFeatures::default();
    let mut derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV::default();
    let mut halves = vk::PhysicalDeviceShaderFloat16Int8Features::default();
    let mut storage = vk::PhysicalDevice16BitStorageFeatures::default();
    let mut atomics = vk::PhysicalDeviceShaderAtomicInt64Features::default();
    let mut dots = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default();
    let mut subgroups = vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default();
    let mut images = vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT::default();
    let mut all = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut halves)
        .push_next(&mut storage)
        .push_next(&mut atomics)
        .push_next(&mut dots)
        .push_next(&mut subgroups)
        .push_next(&mut parameters)
        .push_next(&mut demote)
        .push_next(&mut interlock)
        .push_next(&mut indexing)
        .push_next(&mut derivatives)
        .push_next(&mut images);
    let mut offload = OffloadFeatures::default();
    if purpose == Purpose::Offload {
        all = offload.chain(all);
    }
    // SAFETY: `physical` is this live instance's, and the chain holds borrowed structures for it to
    // fill.
    unsafe { instance.get_physical_device_features2(physical, &mut all) };
    all.features.robust_buffer_access &= u32::from(purpose == Purpose::Offload);
    let core = all.features;

    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut all);
    // SAFETY: every extension and feature is one that the device reported.
    let device = check("vkCreateDevice", unsafe { instance.create_device(physical, &info, None) })?;

    let mut missing = Features::empty();
    missing.set(Features::DEMOTE_TO_HELPER, demote.shader_demote_to_helper_invocation == vk::FALSE);
    missing.set(Features::DRAW_PARAMETERS, parameters.shader_draw_parameters == vk::FALSE);
    let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
    let mut waves = vk::PhysicalDeviceSubgroupProperties::default();
    let mut properties =
        vk::PhysicalDeviceProperties2::default().push_next(&mut floats).push_next(&mut waves);
    // SAFETY: the device is this instance's, and the chain outlives the call.
    unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
    let preserves = floats.shader_signed_zero_inf_nan_preserve_float32 == vk::TRUE
        && floats.shader_signed_zero_inf_nan_preserve_float64 >= core.shader_float64;
    missing.set(Features::FLOAT_CONTROLS, !preserves);
    let features = [
        ("clip-planes", core.shader_clip_distance),
        ("depth-bounds", core.depth_bounds),
        ("derivative-groups", derivatives.compute_derivative_group_quads),
        ("descriptor-indexing", indexing.shader_sampled_image_array_non_uniform_indexing),
        ("float64", core.shader_float64),
        ("fog", vk::TRUE),
        ("geometry-shader", core.geometry_shader),
        ("int64", core.shader_int64),
        (
            "int64-atomics",
            atomics.shader_buffer_int64_atomics & atomics.shader_shared_int64_atomics,
        ),
        (
            "native-16-bit",
            halves.shader_float16 & core.shader_int16 & storage.storage_buffer16_bit_access,
        ),
        ("int64-images", images.shader_image_int64_atomics),
        ("multisampled-uavs", core.shader_storage_image_multisample),
        ("packed-dots", dots.shader_integer_dot_product),
        (
            "wave-ops",
            waves
                .supported_operations
                .contains(vk::SubgroupFeatureFlags::ARITHMETIC | vk::SubgroupFeatureFlags::QUAD)
                .into(),
        ),
        ("point-size", core.large_points),
        ("rov", interlock.fragment_shader_pixel_interlock),
        ("rt-vp-array-index", has(ash::ext::shader_viewport_index_layer::NAME).into()),
        ("tessellation-shader", core.tessellation_shader),
    ];
    let features = features.iter().filter(|(_, has)| *has == vk::TRUE).map(|(name, _)| *name);
    let for_offload = [
        ("Int16", core.shader_int16),
        ("Half", halves.shader_float16),
        ("Double", core.shader_float64),
        ("Int64", core.shader_int64),
        ("Int64GroupSharedAtomics", atomics.shader_shared_int64_atomics),
        ("VulkanInt64BufferAtomics", atomics.shader_buffer_int64_atomics),
        ("Int64TypedResourceAtomics", images.shader_image_int64_atomics),
        ("DerivativesInCompute", derivatives.compute_derivative_group_quads),
        ("MeshShader", offload.meshes.mesh_shader),
        ("acceleration-structure", offload.structures.acceleration_structure),
        ("raytracing-pipeline", offload.rays.ray_tracing_pipeline),
    ];
    let mut offload_features =
        Vec::from_iter(for_offload.iter().filter(|it| it.1 == vk::TRUE).map(|it| it.0.to_owned()));
    offload_features.extend(names.iter().map(|it| it.to_string_lossy().into_owned()));
    offload_features.push(format!("WaveSize_{}", waves.subgroup_size));
    Ok(Opened { raw: device, missing, features: features.collect(), offload_features })
}
