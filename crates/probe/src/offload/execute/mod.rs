//! Runs a linked pipeline on Vulkan, and reads back what it wrote.
#![allow(unsafe_code, reason = "Vulkan is a C interface")]

mod raster;
mod rays;
mod resources;
mod scene;
mod stages;

use ash::vk;

use self::resources::Resources;
use self::stages::Stages;
use super::link::Program;
use super::pipeline::{Pipeline, Stage};
use super::results::Memory;
use crate::Result;
use crate::gpu::Gpu;

pub fn run(gpu: &Gpu, pipeline: &Pipeline, program: &Program, memory: &mut Memory) -> Result {
    let resources = Resources::new(gpu, pipeline, program, memory)?;
    let stages = Stages::new(gpu, pipeline, program)?;
    match pipeline.shaders.first().ok_or("the pipeline has no shader")?.stage {
        Stage::Compute => dispatch(gpu, pipeline, &stages, &resources)?,
        Stage::Vertex
        | Stage::Hull
        | Stage::Domain
        | Stage::Geometry
        | Stage::Pixel
        | Stage::Amplification
        | Stage::Mesh => raster::draw(gpu, pipeline, program, &stages, &resources, memory)?,
        _ => rays::trace(gpu, pipeline, &stages, &resources)?,
    }
    resources.read_back(memory)
}

fn dispatch(gpu: &Gpu, pipeline: &Pipeline, stages: &Stages, resources: &Resources) -> Result {
    let (device, [x, y, z]) = (&gpu.device, pipeline.dispatch_parameters.dispatch_group_count);
    let made = stages.with_infos(|stages| {
        let info =
            [vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(resources.layout())];
        // SAFETY: `info` borrows a live module and the layout that was made for it.
        gpu.own_pipeline(unsafe {
            device.create_compute_pipelines(Default::default(), &info, None)
        })
    })?;
    device.run(|commands| {
        resources.bind(commands, vk::PipelineBindPoint::COMPUTE, made.handle);
        // SAFETY: the command buffer is recording, and what is bound lives until `run` has waited.
        unsafe { device.cmd_dispatch(commands, x, y, z) }
    })
}
