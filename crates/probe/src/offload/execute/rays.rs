//! Makes a ray-tracing pipeline and its shader table, and launches the rays.

use ash::vk::{self, RayTracingShaderGroupTypeKHR as GroupType};

use super::resources::{Resources, words};
use super::stages::Stages;
use crate::Result;
use crate::gpu::{Buffer, Gpu, check};
use crate::offload::pipeline::{HitGroupType, Pipeline, ShaderRecord, Stage};

/// Vulkan fixes this size.
const HANDLE_BYTES: usize = 32;
/// A multiple of every device's alignments, with room for a record's own data.
const RECORD_BYTES: usize = 256;

pub fn trace(gpu: &Gpu, pipeline: &Pipeline, stages: &Stages, resources: &Resources) -> Result {
    if !gpu.has_offload_feature("raytracing-pipeline") {
        return Err("the device has no ray-tracing pipelines".into());
    }
    let (device, (names, groups)) = (&gpu.device, groups(pipeline));
    let tracer = ash::khr::ray_tracing_pipeline::Device::new(&device.instance, device);
    let made = stages.with_infos(|stages| {
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(stages)
            .groups(&groups)
            .layout(resources.layout());
        let info = [info.max_pipeline_ray_recursion_depth(
            pipeline.ray_tracing_pipeline_config.max_trace_recursion_depth,
        )];
        // SAFETY: `info` borrows live modules and their layout, and each group names only its stages.
        gpu.own_pipeline(unsafe {
            tracer.create_ray_tracing_pipelines(Default::default(), Default::default(), &info, None)
        })
    })?;
    // SAFETY: the pipeline has that many groups.
    let handles = unsafe {
        tracer.get_ray_tracing_shader_group_handles(
            made.handle,
            0,
            groups.len() as u32,
            groups.len() * HANDLE_BYTES,
        )
    };
    let handles = check("group handles", handles)?;
    let upload = |records: &[ShaderRecord]| {
        let mut bytes = vec![0; RECORD_BYTES * records.len().max(1)];
        for (place, ShaderRecord { shader_name, local_root_data }) in
            bytes.chunks_mut(RECORD_BYTES).zip(records)
        {
            let group = names
                .iter()
                .position(|it| it == shader_name)
                .ok_or_else(|| format!("there is no group `{shader_name}`"))?;
            let record =
                handles[group * HANDLE_BYTES..][..HANDLE_BYTES].iter().chain(local_root_data);
            place.iter_mut().zip(record).for_each(|(byte, &new)| *byte = new);
        }
        let buffer = Buffer::addressed(
            device,
            &words(&bytes),
            vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR,
        )?;
        let (stride, size) = (RECORD_BYTES as u64, (RECORD_BYTES * records.len()) as u64);
        Ok((
            vk::StridedDeviceAddressRegionKHR { device_address: buffer.address, stride, size },
            buffer,
        ))
    };
    let (table, [x, y, z]) =
        (&pipeline.shader_binding_table, pipeline.dispatch_parameters.dispatch_group_count);
    let parts =
        [std::slice::from_ref(&table.ray_gen), &table.miss, &table.hit_group, &table.callable];
    let parts = parts.into_iter().map(upload).collect::<Result<Vec<_>>>()?;
    device.run(|commands| {
        resources.bind(commands, vk::PipelineBindPoint::RAY_TRACING_KHR, made.handle);
        // SAFETY: the command buffer is recording, and the tables live until `run` has waited.
        unsafe {
            tracer.cmd_trace_rays(
                commands,
                &parts[0].0,
                &parts[1].0,
                &parts[2].0,
                &parts[3].0,
                x,
                y,
                z,
            )
        }
    })
}

/// Each shader that stands alone, and then the hit groups, with their names.
fn groups(
    pipeline: &Pipeline,
) -> (Vec<&str>, Vec<vk::RayTracingShaderGroupCreateInfoKHR<'static>>) {
    let index = |name: Option<&String>| {
        pipeline
            .shaders
            .iter()
            .position(|it| Some(&it.entry) == name)
            .map_or(vk::SHADER_UNUSED_KHR, |it| it as u32)
    };
    let group = |ty, [general, closest, any, intersection]: [Option<&String>; 4]| {
        let group =
            vk::RayTracingShaderGroupCreateInfoKHR::default().ty(ty).general_shader(index(general));
        group
            .closest_hit_shader(index(closest))
            .any_hit_shader(index(any))
            .intersection_shader(index(intersection))
    };
    let alone = pipeline
        .shaders
        .iter()
        .filter(|it| matches!(it.stage, Stage::RayGeneration | Stage::Miss | Stage::Callable));
    let alone = alone.map(|it| {
        (it.entry.as_str(), group(GroupType::GENERAL, [Some(&it.entry), None, None, None]))
    });
    let hits = pipeline.hit_groups.iter().map(|it| {
        let ty = match it.geometry {
            HitGroupType::Triangles => GroupType::TRIANGLES_HIT_GROUP,
            HitGroupType::Procedural => GroupType::PROCEDURAL_HIT_GROUP,
        };
        (
            it.name.as_str(),
            group(
                ty,
                [None, it.closest_hit.as_ref(), it.any_hit.as_ref(), it.intersection.as_ref()],
            ),
        )
    });
    alone.chain(hits).unzip()
}
