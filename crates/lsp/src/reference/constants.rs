//! The values of shader model 6 that need no declaration.

use super::Row;

pub(super) const COMMON: &[Row] = rows! {
    6 6 "Resource ResourceDescriptorHeap"
        => "Indexes the bound heap of textures and buffers. An entry converts to any resource type.";
    6 6 "Sampler SamplerDescriptorHeap" => "Indexes the bound heap of samplers.";
    6 3 "uint RAY_FLAG_NONE" => "No flag of a ray.";
    6 3 "uint RAY_FLAG_FORCE_OPAQUE" => "Takes all geometry as opaque, so no any-hit shader runs.";
    6 3 "uint RAY_FLAG_FORCE_NON_OPAQUE" => "Takes no geometry as opaque.";
    6 3 "uint RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH" => "Stops at the first hit, which may not be the closest.";
    6 3 "uint RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" => "Runs no closest-hit shader.";
    6 3 "uint RAY_FLAG_CULL_BACK_FACING_TRIANGLES" => "Passes through the backs of triangles.";
    6 3 "uint RAY_FLAG_CULL_FRONT_FACING_TRIANGLES" => "Passes through the fronts of triangles.";
    6 3 "uint RAY_FLAG_CULL_OPAQUE" => "Passes through opaque geometry.";
    6 3 "uint RAY_FLAG_CULL_NON_OPAQUE" => "Passes through geometry that is not opaque.";
    6 5 "uint RAY_FLAG_SKIP_TRIANGLES" => "Passes through all triangles.";
    6 5 "uint RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => "Passes through all procedural primitives.";
    6 3 "uint HIT_KIND_NONE" => "The hit kind 0.";
    6 3 "uint HIT_KIND_TRIANGLE_FRONT_FACE" => "The ray hit the front of a triangle.";
    6 3 "uint HIT_KIND_TRIANGLE_BACK_FACE" => "The ray hit the back of a triangle.";
    6 5 "uint RAYQUERY_FLAG_NONE" => "No flag in the second argument of `RayQuery`.";
    6 5 "uint COMMITTED_NOTHING" => "The query has no hit.";
    6 5 "uint COMMITTED_TRIANGLE_HIT" => "The query's closest hit is a triangle.";
    6 5 "uint COMMITTED_PROCEDURAL_PRIMITIVE_HIT" => "The query's closest hit is a procedural primitive.";
    6 5 "uint CANDIDATE_NON_OPAQUE_TRIANGLE" => "The candidate is a triangle that is not opaque.";
    6 5 "uint CANDIDATE_PROCEDURAL_PRIMITIVE" => "The candidate is a procedural primitive's box.";
    6 3 "uint STATE_OBJECT_FLAG_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITIONS"
        => "A state object may use what another defines.";
    6 3 "uint STATE_OBJECT_FLAG_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS"
        => "Other state objects may use what this one defines.";
    6 3 "uint STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS" => "`AddToStateObject` may extend the state object.";
    6 5 "uint RAYTRACING_PIPELINE_FLAG_NONE" => "No flag of a pipeline.";
    6 5 "uint RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES" => "Every ray passes through all triangles.";
    6 5 "uint RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES"
        => "Every ray passes through all procedural primitives.";
    6 5 "uint SAMPLER_FEEDBACK_MIN_MIP" => "A feedback map of each region's most detailed mip level.";
    6 5 "uint SAMPLER_FEEDBACK_MIP_REGION_USED" => "A feedback map of which regions of each mip level are used.";
    6 8 "uint UAV_MEMORY" => "A `Barrier` for UAVs.";
    6 8 "uint GROUP_SHARED_MEMORY" => "A `Barrier` for `groupshared` memory.";
    6 8 "uint NODE_INPUT_MEMORY" => "A `Barrier` for a work graph's input records.";
    6 8 "uint NODE_OUTPUT_MEMORY" => "A `Barrier` for a work graph's output records.";
    6 8 "uint ALL_MEMORY" => "A `Barrier` for every kind of memory.";
    6 8 "uint GROUP_SYNC" => "A `Barrier` that waits for every thread of the group.";
    6 8 "uint GROUP_SCOPE" => "A `Barrier` that makes writes visible to the group.";
    6 8 "uint DEVICE_SCOPE" => "A `Barrier` that makes writes visible to the whole device.";
};

pub(super) const NEWER_DIALECTS: &[Row] = rows! {
    6 0 "uint vk::CrossDeviceScope" => "SPIR-V's scope of all devices.";
    6 0 "uint vk::DeviceScope" => "SPIR-V's scope of one device.";
    6 0 "uint vk::WorkgroupScope" => "SPIR-V's scope of a thread group.";
    6 0 "uint vk::SubgroupScope" => "SPIR-V's scope of a wave.";
    6 0 "uint vk::InvocationScope" => "SPIR-V's scope of one thread.";
    6 0 "uint vk::QueueFamilyScope" => "SPIR-V's scope of a queue family.";
};
